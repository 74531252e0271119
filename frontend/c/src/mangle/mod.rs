//! The symbols of C++ entities, by the Itanium C++ ABI, which nvcc follows.
//!
//! The mangler walks a declared entity's scopes, template arguments and parameter types. It keeps a list of the
//! components that it has written, and replaces a repeated one by a substitution (`S_`, `S0_`, ...). A function template
//! is mangled with its dependent signature.

mod expression;
mod local;

use gpuc_base::with_stack;
use gpuc_frontend_core::context::Context;
use gpuc_frontend_core::entity::{FunctionId, VariableId};
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{ScopeId, ScopeKind};
use gpuc_frontend_core::types::{FunctionType, Type, TypeKind};
use rustc_hash::FxHashMap;

use crate::HasState;
use crate::print::enclosing;
use crate::template::{Arg, Form, TemplateId};

pub use local::function_around;

pub struct Mangled {
    pub text: String,
    /// The symbol names something that only this file has, so the same text in another file means another thing.
    pub is_private: bool,
}

fn mangled<'a>(cx: &Context<'a>, write: impl FnOnce(&mut Mangler<'_, 'a>)) -> Mangled {
    let mut mangler = Mangler {
        cx,
        out: String::from("_Z"),
        seen: FxHashMap::default(),
        count: 0,
        is_private: false,
        is_in_params: false,
        is_in_decltype: false,
    };
    write(&mut mangler);
    Mangled { text: mangler.out, is_private: mangler.is_private }
}

pub fn function<'a>(cx: &Context<'a>, id: FunctionId<'a>) -> Mangled {
    mangled(cx, |mangler| mangler.function(id))
}

/// The symbol of a static variable. One at file scope has its plain name, unless it is a template's instance.
pub fn variable<'a>(cx: &Context<'a>, id: VariableId<'a>) -> Mangled {
    let symbol = mangled(cx, |mangler| mangler.variable(id));
    let name = cx.text(cx.variables[id].name);
    if symbol.text == format!("_Z{}{name}", name.len()) { Mangled { text: name.to_owned(), ..symbol } } else { symbol }
}

/// A component that a later part of the symbol can name by a substitution.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Seen {
    Namespace(ScopeId),
    Template(TemplateId),
    Type(Type),
}

struct Mangler<'c, 'a> {
    cx: &'c Context<'a>,
    out: String,
    /// The number of each component that has been written, and how many there have been.
    seen: FxHashMap<Seen, usize>,
    count: usize,
    is_private: bool,
    /// The mangler is among a function template's parameters, and no longer in its result's type.
    is_in_params: bool,
    is_in_decltype: bool,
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

/// The sign of the operator that a symbol spells with these two letters.
pub fn operator_sign(code: &str) -> Option<&'static str> {
    OPERATORS
        .split(',')
        .filter_map(|row| row.split_once(' '))
        .find(|row| row.1.split(' ').any(|it| it == code))
        .map(|row| row.0)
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
        let Some(position) = self.seen.get(&part).copied() else {
            with_stack(|| write(self));
            self.seen.insert(part, self.count);
            return self.count += 1;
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
        let Some(scope) = self.named_scope(home) else { return };
        let data = &self.cx.scopes.all[scope];
        match data.kind {
            ScopeKind::Members(ty) => self.once(Seen::Type(ty), |this| this.type_path(ty)),
            _ if self.is_std(scope) => self.out += "St",
            _ => self.once(Seen::Namespace(scope), |this| {
                if let Some(parent) = data.parent {
                    this.prefix(parent);
                }
                this.is_private |= data.name == n::EMPTY;
                if data.name == n::EMPTY { this.out += "12_GLOBAL__N_1" } else { this.source_name(data.name) }
            }),
        }
    }

    /// Writes a path, between `N` and `E` if it starts in a namespace or a class. The function that it is local to, if
    /// there is one, comes first.
    fn nested(&mut self, home: ScopeId, qualifiers: u32, path: impl FnOnce(&mut Self)) {
        self.local_prefix(home);
        let is_nested = self.named_scope(home).is_some_and(|scope| !self.is_std(scope));
        self.out += if is_nested { ["N", "NK", "NV", "NVK"][qualifiers as usize & 3] } else { "" };
        self.out += reference_code(qualifiers);
        path(self);
        self.out += if is_nested { "E" } else { "" };
        self.class_discriminator(home);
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
        if name == n::EMPTY { self.unnamed_type(ty, home) } else { self.source_name(name) }
    }

    fn instance_path(&mut self, template: TemplateId, args: &[Arg<'a>]) {
        self.template_path(template);
        self.instance_arguments(template, args);
    }

    fn instance_arguments(&mut self, template: TemplateId, args: &[Arg<'a>]) {
        let fixed = self.cx.c().templates[template].header.params.iter().position(|param| param.is_pack);
        let is_open = |arg: &Arg<'a>| matches!(self.form_of(*arg), Some((Form::Expansion, _)));
        let starts_pack = |&at: &usize| {
            at <= args.len() && !matches!(args.get(at), Some(Arg::Pack(_))) && !args[..at].iter().any(is_open)
        };
        match fixed.filter(starts_pack) {
            Some(at) => self.arguments("I", &[&args[..at], &[Arg::Pack(self.cx.list(&args[at..]))]].concat()),
            None => self.arguments("I", args),
        }
    }

    fn variable(&mut self, id: VariableId<'a>) {
        let name = self.cx.variables[id].name;
        let Some(home) = self.cx.c().static_homes.get(&id) else {
            self.is_private = true;
            return self.source_name(name);
        };
        self.is_private |= home.is_private;
        self.nested(home.scope, 0, |this| match this.cx.c().templates.variable_instances.get(&id) {
            Some(&(template, args)) => this.instance_path(template, args),
            None => {
                this.prefix(home.scope);
                this.source_name(name);
            }
        });
        self.variable_discriminator(id, home.scope);
    }

    fn arguments(&mut self, open: &str, args: &[Arg<'a>]) {
        self.out += open;
        let outer = std::mem::take(&mut self.is_in_decltype);
        for &arg in args {
            match arg {
                Arg::Type(ty) | Arg::OpenTemplate(ty) => self.ty(ty),
                Arg::Template(template) => {
                    self.nested(self.cx.c().templates[template].home, 0, |this| this.template_path(template))
                }
                Arg::Pack(members) => self.arguments("J", members),
                Arg::Value(..) => self.expression(arg),
                Arg::Term(_) if matches!(self.form_of(arg), Some((Form::Instance, _))) => self.expression(arg),
                Arg::Object(holder) if self.is_literal(holder) => self.expression(arg),
                _ => {
                    self.out.push('X');
                    self.expression(arg);
                    self.out.push('E');
                }
            }
        }
        self.is_in_decltype = outer;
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
                this.member_type(member);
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
            _ => {
                this.nested(this.home_of(ty), 0, |this| this.type_path(ty));
                this.type_discriminator(ty);
            }
        });
    }

    /// The type of a method is a component of its own, which nothing else can stand for.
    fn member_type(&mut self, ty: Type) {
        if self.cx.as_function(ty).is_none() {
            return self.ty(ty);
        }
        let plain = self.seen.remove(&Seen::Type(ty));
        self.ty(ty);
        self.seen.remove(&Seen::Type(ty));
        self.seen.extend(plain.map(|position| (Seen::Type(ty), position)));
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
            n::CONVERSION => {
                let template = self.cx.functions[id].cpp.instance.and_then(|it| self.cx.c().templates[it.0].function);
                self.wrapped("cv", template.and_then(|it| self.cx.as_function(it.ty)).unwrap_or(signature).result)
            }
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
        self.is_private |= function.is_file_local;
        if !function.cpp.is_mangled && !function.built_in {
            return self.source_name(function.name);
        }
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
        let outer = std::mem::take(&mut self.is_in_params);
        if !matches!(function.name, n::CONSTRUCTOR | n::CONVERSION) {
            self.ty(pattern.result);
        }
        self.is_in_params = true;
        self.params(pattern.params, pattern.variadic);
        self.is_in_params = outer;
    }
}
