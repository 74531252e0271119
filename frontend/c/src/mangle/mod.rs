//! The symbols of C++ entities, by the Itanium C++ ABI, which nvcc follows.
//!
//! The mangler walks a declared entity's scopes, template arguments and parameter types. It keeps a list of the
//! components that it has written, and replaces a repeated one by a substitution (`S_`, `S0_`, ...). A function template
//! is mangled with its dependent signature.

mod expression;

use gpuc_base::with_stack;
use gpuc_frontend_core::context::Context;
use gpuc_frontend_core::entity::FunctionId;
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{ScopeId, ScopeKind};
use gpuc_frontend_core::types::{FunctionType, Type, TypeKind};
use gpuc_middle::Linkage;

use crate::HasState;
use crate::print::{enclosing, source_name};
use crate::template::{Arg, Form, TemplateId};

/// A function's symbol, and its name in the source where that differs.
pub fn function_names<'a>(cx: &Context<'a>, id: FunctionId<'a>) -> (String, Option<String>) {
    let function = &cx.functions[id];
    let plain = function.symbol.unwrap_or(cx.text(function.name));
    let is_seen =
        function.linkage != Linkage::Internal || matches!(function.body, gpuc_frontend_core::entity::Body::Missing);
    if !function.cpp.is_mangled || function.built_in || function.symbol.is_some() {
        return (plain.to_owned(), None);
    }
    if !is_seen && function.cpp.is_instantiated {
        return (plain.to_owned(), None);
    }
    let mut mangler = Mangler { cx, out: String::from("_Z"), seen: Vec::new() };
    mangler.function(id);
    (mangler.out, Some(source_name(cx, id)))
}

pub fn variable_symbol(cx: &Context, name: Name, home: ScopeId) -> String {
    let mut mangler = Mangler { cx, out: String::from("_ZN"), seen: Vec::new() };
    mangler.prefix(home);
    mangler.source_name(name);
    mangler.out + "E"
}

pub fn variable_instance_symbol<'a>(cx: &Context<'a>, template: TemplateId, args: &[Arg<'a>]) -> String {
    let mut mangler = Mangler { cx, out: String::from("_Z"), seen: Vec::new() };
    mangler.nested(cx.c().templates[template].home, 0, |this| this.instance_path(template, args));
    mangler.out
}

/// A component that a later part of the symbol can name by a substitution.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Seen {
    Namespace(ScopeId),
    Template(TemplateId),
    Type(Type),
}

struct Mangler<'c, 'a> {
    cx: &'c Context<'a>,
    out: String,
    seen: Vec<Seen>,
}

const BASIC_CODES: [&str; 26] = [
    "i", "v", "b", "c", "a", "h", "Du", "s", "t", "Ds", "w", "Di", "i", "j", "l", "m", "x", "y", "n", "o", "f", "d",
    "e", "Dn", "Da", "Dc",
];

/// Each operator, with its code for two operands and for one.
const OPERATORS: &str = "+ pl ps,- mi ng,* ml de,& an ad,/ dv,% rm,| or,^ eo,~ co,! nt,= aS,+= pL,-= mI,*= mL,/= dV,%= rM,&= aN,|= oR,^= eO,\
    << ls,>> rs,<<= lS,>>= rS,== eq,!= ne,< lt,> gt,<= le,>= ge,&& aa,|| oo,++ pp,-- mm,-> pt,() cl,[] ix,[ ix,<=> ss,->* pm,.* ds,? qu,new nw,new[] na,delete dl,delete[] da";

fn operator_code(sign: &str, operands: usize) -> &'static str {
    let row = OPERATORS.split(',').find_map(|row| row.strip_prefix(sign)?.strip_prefix(' ')).unwrap_or("cm");
    if operands == 1 { &row[row.len() - 2..] } else { &row[..2] }
}

fn param(at: u32) -> String {
    if at == 0 { "T_".to_owned() } else { format!("T{}_", at - 1) }
}

fn reference_code(qualifiers: u32) -> &'static str {
    match qualifiers & (FunctionType::LVALUE | FunctionType::RVALUE) {
        FunctionType::LVALUE => "R",
        FunctionType::RVALUE => "O",
        _ => "",
    }
}

impl<'a> Mangler<'_, 'a> {
    /// Writes a substitution if `part` has been written before. Otherwise it writes `part`, and remembers it.
    fn once(&mut self, part: Seen, write: impl FnOnce(&mut Self)) {
        let Some(position) = self.seen.iter().position(|seen| *seen == part) else {
            with_stack(|| write(self));
            return self.seen.push(part);
        };
        let digits = std::iter::successors(position.checked_sub(1), |rest| (*rest >= 36).then_some(rest / 36));
        let digits: Vec<char> = digits.filter_map(|rest| char::from_digit((rest % 36) as u32, 36)).collect();
        self.out.extend(
            ['S'].into_iter().chain(digits.into_iter().rev().map(|digit| digit.to_ascii_uppercase())).chain(['_']),
        );
    }

    fn source_name(&mut self, name: Name) {
        let text = self.cx.text(name);
        self.out += &format!("{}{text}", text.len());
    }

    fn is_std(&self, scope: ScopeId) -> bool {
        let data = &self.cx.scopes.all[scope];
        data.name == n::STD && data.parent.is_some_and(|parent| enclosing(self.cx, parent).is_none())
    }

    fn prefix(&mut self, home: ScopeId) {
        let Some(scope) = enclosing(self.cx, home) else { return };
        let data = &self.cx.scopes.all[scope];
        match data.kind {
            ScopeKind::Members(ty) => self.once(Seen::Type(ty), |this| this.type_path(ty)),
            _ if self.is_std(scope) => self.out += "St",
            _ => self.once(Seen::Namespace(scope), |this| {
                if let Some(parent) = data.parent {
                    this.prefix(parent);
                }
                if data.name == n::EMPTY { this.out += "12_GLOBAL__N_1" } else { this.source_name(data.name) }
            }),
        }
    }

    /// Writes a path, between `N` and `E` if it starts in a namespace or a class.
    fn nested(&mut self, home: ScopeId, qualifiers: u32, path: impl FnOnce(&mut Self)) {
        let is_nested = enclosing(self.cx, home).is_some_and(|scope| !self.is_std(scope));
        self.out += if is_nested { ["N", "NK", "NV", "NVK"][qualifiers as usize & 3] } else { "" };
        self.out += reference_code(qualifiers);
        path(self);
        self.out += if is_nested { "E" } else { "" };
    }

    fn template_path(&mut self, template: TemplateId) {
        let data = &self.cx.c().templates[template];
        self.once(Seen::Template(template), |this| {
            this.prefix(data.home);
            this.source_name(data.name);
        });
    }

    fn home_of(&self, ty: Type) -> ScopeId {
        match self.cx.kind(ty) {
            TypeKind::Record(id) => self.cx.records[id].home,
            TypeKind::Enum(id) => self.cx.enums[id].home,
            TypeKind::Dependent(Form::Instance, &[Arg::Template(template), ..]) => self.cx.c().templates[template].home,
            _ => self.cx.scopes.file,
        }
    }

    fn type_path(&mut self, ty: Type) {
        let name = match self.cx.kind(ty) {
            TypeKind::Record(id) if let Some((template, args)) = self.cx.records[id].class.instance => {
                return self.instance_path(template, args);
            }
            TypeKind::Dependent(form, parts) => return self.dependent_path(form, parts),
            TypeKind::Record(id) => self.cx.records[id].name,
            TypeKind::Enum(id) => self.cx.enums[id].name,
            _ => n::EMPTY,
        };
        let home = self.home_of(ty);
        self.prefix(home);
        // A type that no other source can name needs only to differ from the rest.
        if name == n::EMPTY || self.cx.scopes.all[home].kind == ScopeKind::Block {
            self.out += &format!("Ut{}_", ty.position())
        } else {
            self.source_name(name)
        }
    }

    fn instance_path(&mut self, template: TemplateId, args: &[Arg<'a>]) {
        self.template_path(template);
        let fixed = self.cx.c().templates[template].header.params.iter().position(|param| param.is_pack);
        match fixed.filter(|&at| at <= args.len() && !matches!(args.get(at), Some(Arg::Pack(_)))) {
            Some(at) => self.arguments("I", &[&args[..at], &[Arg::Pack(self.cx.list(&args[at..]))]].concat()),
            None => self.arguments("I", args),
        }
    }

    fn arguments(&mut self, open: &str, args: &[Arg<'a>]) {
        self.out += open;
        for &arg in args {
            match arg {
                Arg::Type(ty) | Arg::OpenTemplate(ty) => self.ty(ty),
                Arg::Template(template) => {
                    self.nested(self.cx.c().templates[template].home, 0, |this| this.template_path(template))
                }
                Arg::Pack(members) => self.arguments("J", members),
                Arg::Value(..) => self.expression(arg),
                _ => {
                    self.out.push('X');
                    self.expression(arg);
                    self.out.push('E');
                }
            }
        }
        self.out.push('E');
    }

    fn wrapped(&mut self, code: &str, inner: Type) {
        self.out += code;
        self.ty(inner);
    }

    fn ty(&mut self, ty: Type) {
        let kind = self.cx.kind(ty);
        let qualifiers = ty.qualifiers();
        if kind == TypeKind::Basic && qualifiers == 0 {
            return self.out += BASIC_CODES.get(ty.position()).unwrap_or(&"v");
        }
        self.once(Seen::Type(ty), |this| match kind {
            TypeKind::Array { element, length, .. } => this
                .wrapped(&format!("A{}_", length.map_or(String::new(), |it| it.to_string())), element.with(qualifiers)),
            TypeKind::Dependent(Form::Array, &[Arg::Type(element), length]) => {
                this.out.push('A');
                this.expression(length);
                this.wrapped("_", element.with(qualifiers));
            }
            _ if qualifiers != 0 => {
                this.wrapped(["", "K", "V", "VK", "r", "rK", "rV", "rVK"][qualifiers as usize], ty.unqualified())
            }
            TypeKind::Pointer(inner) => this.wrapped("P", inner),
            TypeKind::Reference(inner) => this.wrapped("R", inner),
            TypeKind::RvalueReference(inner) => this.wrapped("O", inner),
            TypeKind::MemberPointer(class, member) => {
                this.wrapped("M", class);
                this.ty(member);
            }
            TypeKind::Subrange { storage, .. } | TypeKind::Set { storage, .. } => this.ty(storage),
            TypeKind::Function(function) => {
                this.out += ["", "K", "V", "VK"][function.qualifiers as usize & 3];
                this.wrapped(
                    if function.qualifiers & FunctionType::NOEXCEPT != 0 { "DoF" } else { "F" },
                    function.result,
                );
                this.params(function.params, function.variadic);
                this.out += reference_code(function.qualifiers);
                this.out.push('E');
            }
            TypeKind::Dependent(form, parts) if this.dependent_type(form, parts) => {}
            _ => this.nested(this.home_of(ty), 0, |this| this.type_path(ty)),
        });
    }

    fn params(&mut self, params: &[Type], variadic: bool) {
        for &param in params.iter() {
            self.ty(param);
        }
        self.out += if variadic {
            "z"
        } else if params.is_empty() {
            "v"
        } else {
            ""
        };
    }

    fn own_name(&mut self, id: FunctionId<'a>) {
        let name = self.cx.functions[id].name;
        let signature = self.cx.signature(id);
        match name {
            n::CONSTRUCTOR => self.out += "C1",
            n::DESTRUCTOR => self.out += "D1",
            n::CONVERSION => self.wrapped("cv", signature.result),
            _ => self.plain_name(name, signature.params.len()),
        }
    }

    /// Writes an identifier, or the name of an operator with this many operands.
    fn plain_name(&mut self, name: Name, operands: usize) {
        let sign = self
            .cx
            .text(name)
            .strip_prefix("operator")
            .filter(|sign| sign.starts_with(|letter: char| !letter.is_alphanumeric() && letter != '_'));
        match sign {
            Some(sign) if let Some(suffix) = sign.strip_prefix("\"\"") => {
                self.out += &format!("li{}{suffix}", suffix.len())
            }
            Some(sign) => self.out += operator_code(sign.trim_start(), operands),
            None => self.source_name(name),
        }
    }

    fn function(&mut self, id: FunctionId<'a>) {
        let function = &self.cx.functions[id];
        let concrete = self.cx.signature(id);
        let (this, params) = concrete.params.split_at(usize::from(function.cpp.is_method));
        let qualifiers = this.first().and_then(|&this| self.cx.pointee(this)).map_or(0, Type::qualifiers)
            | function
                .cpp
                .needs_rvalue
                .map_or(0, |is_rvalue| if is_rvalue { FunctionType::RVALUE } else { FunctionType::LVALUE });
        let path = |this: &mut Self| {
            this.prefix(function.home);
            this.own_name(id);
        };
        let Some((template, args)) = function.cpp.instance else {
            self.nested(function.home, qualifiers, path);
            return self.params(params, concrete.variadic);
        };
        self.nested(function.home, qualifiers, |this| {
            this.once(Seen::Template(template), path);
            this.arguments("I", args);
        });
        let pattern = self.cx.c().templates[template]
            .function
            .map(|it| self.cx.c().templates.canonical.get(&it.ty).copied().unwrap_or(it.ty));
        let pattern = pattern.and_then(|ty| self.cx.as_function(ty)).unwrap_or(concrete);
        if !matches!(function.name, n::CONSTRUCTOR | n::CONVERSION) {
            self.ty(pattern.result);
        }
        self.params(pattern.params, pattern.variadic);
    }
}
