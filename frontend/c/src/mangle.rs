//! The names of C++ entities, both as the source writes them and as symbols.
//!
//! Symbols are mangled by the Itanium C++ ABI, which nvcc follows. The mangler walks a declared entity's scopes,
//! template arguments and parameter types. It keeps a list of the components that it has written, and replaces a
//! repeated one by a substitution (`S_`, `S0_`, ...). A function template is mangled with its signature as a pattern.
//!
//! A symbol can differ from nvcc's in two cases: it involves a local or unnamed type, or its template's signature has
//! an expression that is more than arithmetic.

use gpuc_base::with_stack;
use gpuc_frontend_core::context::Context;
use gpuc_frontend_core::entity::FunctionId;
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{ScopeId, ScopeKind};
use gpuc_frontend_core::types::{Type, TypeKind};
use gpuc_middle::Linkage;

use super::template::{Arg, ParamKind, Pattern, TemplateId};
use crate::HasState;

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
    let mut mangler = Mangler { cx, out: String::from("_Z"), seen: Vec::new(), template: None };
    mangler.function(id);
    (mangler.out, Some(source_name(cx, id)))
}

pub fn variable_symbol(cx: &Context, name: Name, home: ScopeId) -> String {
    let mut mangler = Mangler { cx, out: String::from("_ZN"), seen: Vec::new(), template: None };
    mangler.prefix(home);
    mangler.source_name(name);
    mangler.out + "E"
}

pub fn variable_instance_symbol<'a>(cx: &Context<'a>, template: TemplateId, args: &[Arg<'a>]) -> String {
    let mut mangler = Mangler { cx, out: String::from("_Z"), seen: Vec::new(), template: None };
    mangler.nested(cx.c().templates[template].home, 0, |this| this.instance_path(template, args));
    mangler.out
}

/// The namespace or class that a scope is or lies in, unless that is the file.
fn enclosing(cx: &Context, scope: ScopeId) -> Option<ScopeId> {
    let named = cx
        .scope_chain(scope)
        .find(|&it| matches!(cx.scopes.all[it].kind, ScopeKind::Namespace | ScopeKind::Members(_)));
    named.filter(|&it| it != cx.scopes.file && it != cx.scopes.library)
}

fn write_scope(cx: &Context, scope: ScopeId, out: &mut String) {
    let Some(data) = enclosing(cx, scope).map(|scope| &cx.scopes.all[scope]) else { return };
    match data.kind {
        ScopeKind::Members(ty) => cx.write_type(ty, out),
        _ => {
            if let Some(parent) = data.parent {
                with_stack(|| write_scope(cx, parent, out));
            }
            *out += cx.text(data.name);
        }
    }
    if !out.is_empty() && !out.ends_with("::") {
        *out += "::";
    }
}

fn write_arguments<'a>(cx: &Context<'a>, args: &[Arg<'a>], out: &mut String) {
    out.push('<');
    let flat = args.iter().flat_map(|arg| if let Arg::Pack(inner) = arg { inner } else { std::slice::from_ref(arg) });
    for (at, arg) in flat.enumerate() {
        *out += if at > 0 { ", " } else { "" };
        match *arg {
            Arg::Type(ty) => cx.write_type(ty, out),
            Arg::Value(bits, Type::BOOL) => *out += if bits != 0 { "true" } else { "false" },
            Arg::Value(bits, ty) if cx.is_signed(ty) => *out += &(bits as i64).to_string(),
            Arg::Value(bits, _) => *out += &bits.to_string(),
            Arg::Template(template) => *out += cx.text(cx.c().templates[template].name),
            Arg::Function(function) => *out += cx.text(cx.functions[function].name),
            Arg::Pack(_) => {}
        }
    }
    out.push('>');
}

pub fn write_type_name(cx: &Context, ty: Type, out: &mut String) {
    let (home, name, args) = match cx.kind(ty) {
        TypeKind::Record(id) => {
            (cx.records[id].home, cx.records[id].name, cx.records[id].class.instance.map(|it| it.1))
        }
        TypeKind::Enum(id) => (cx.enums[id].home, cx.enums[id].name, None),
        _ => return *out += "(dependent type)",
    };
    write_scope(cx, home, out);
    *out += cx.text(name);
    if let Some(args) = args {
        write_arguments(cx, args, out);
    }
}

pub fn source_name<'a>(cx: &Context<'a>, id: FunctionId<'a>) -> String {
    let function = &cx.functions[id];
    let mut out = String::new();
    write_scope(cx, function.home, &mut out);
    let class = function.cpp.owner.map_or("", |owner| cx.text(cx.records[owner].name));
    out += &match function.name {
        n::CONSTRUCTOR => class.to_owned(),
        n::DESTRUCTOR => format!("~{class}"),
        n::CONVERSION => format!("operator {}", cx.type_text(cx.signature(id).result)),
        name => cx.text(name).to_owned(),
    };
    if let Some((_, args)) = function.cpp.instance {
        write_arguments(cx, args, &mut out);
    }
    out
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
    /// The template whose parameters the patterns refer to.
    template: Option<TemplateId>,
}

const BASIC_CODES: [&str; 26] = [
    "i", "v", "b", "c", "a", "h", "Du", "s", "t", "Ds", "w", "Di", "i", "j", "l", "m", "x", "y", "n", "o", "f", "d",
    "e", "Dn", "Da", "Dc",
];

/// Each operator, with its code for two operands and for one.
const OPERATORS: &str = "+ pl ps,- mi ng,* ml de,& an ad,/ dv,% rm,| or,^ eo,~ co,! nt,= aS,+= pL,-= mI,*= mL,/= dV,%= rM,&= aN,|= oR,^= eO,\
    << ls,>> rs,<<= lS,>>= rS,== eq,!= ne,< lt,> gt,<= le,>= ge,&& aa,|| oo,++ pp,-- mm,-> pt,() cl,[] ix";

pub fn operator_code(sign: &str, operands: usize) -> &'static str {
    let row = OPERATORS.split(',').find_map(|row| row.strip_prefix(sign)?.strip_prefix(' ')).unwrap_or("cm");
    if operands == 1 { &row[row.len() - 2..] } else { &row[..2] }
}

pub fn param(at: u32) -> String {
    if at == 0 { "T_".to_owned() } else { format!("T{}_", at - 1) }
}

pub fn literal(number: gpuc_frontend_core::tree::Expr) -> Option<String> {
    Some(format!("L{}{}E", BASIC_CODES[number.ty.position()], number.as_int()?))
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
            TypeKind::Pattern(Pattern::Instance(template, _)) => self.cx.c().templates[template].home,
            _ => self.cx.scopes.file,
        }
    }

    fn type_path(&mut self, ty: Type) {
        let name = match self.cx.kind(ty) {
            TypeKind::Record(id) if let Some((template, args)) = self.cx.records[id].class.instance => {
                return self.instance_path(template, args);
            }
            TypeKind::Pattern(Pattern::Instance(template, args)) => return self.instance_path(template, args),
            TypeKind::Pattern(Pattern::Param(at)) => return self.out += &param(at),
            TypeKind::Pattern(Pattern::Applied(at, args)) => {
                self.ty(self.cx.intern_type(TypeKind::Pattern(Pattern::Param(at))));
                return self.arguments("I", args);
            }
            TypeKind::Pattern(Pattern::Member(owner, name)) => {
                self.once(Seen::Type(owner), |this| this.type_path(owner));
                return self.source_name(name);
            }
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
        self.arguments("I", args);
    }

    /// The mangled form of a pattern that stands for a value.
    fn expression(&self, ty: Type) -> Option<String> {
        match self.cx.kind(ty) {
            TypeKind::Pattern(Pattern::Unknown(hash)) => self.cx.c().mangled_expressions.get(&hash).cloned(),
            TypeKind::Pattern(Pattern::Param(at)) => {
                let kind = self.cx.c().templates[self.template?].declaration.params[at as usize].kind;
                matches!(kind, ParamKind::Value(_)).then(|| param(at))
            }
            _ => None,
        }
    }

    fn arguments(&mut self, open: &str, args: &[Arg<'a>]) {
        self.out += open;
        for &arg in args {
            match arg {
                Arg::Type(ty) if let Some(value) = self.expression(ty) => self.out += &format!("X{value}E"),
                Arg::Type(ty) => self.ty(ty),
                Arg::Value(bits, ty) => {
                    self.out.push('L');
                    self.ty(ty);
                    let is_negative = self.cx.is_signed(ty) && (bits as i64) < 0;
                    self.out += &if is_negative { format!("n{}E", bits.wrapping_neg()) } else { format!("{bits}E") };
                }
                Arg::Template(template) => {
                    self.nested(self.cx.c().templates[template].home, 0, |this| this.template_path(template))
                }
                Arg::Function(function) => {
                    self.out += "XadL_Z";
                    self.function(function);
                    self.out += "EE";
                }
                Arg::Pack(members) => self.arguments("J", members),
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
            TypeKind::Pattern(Pattern::Array(element, length)) => {
                this.wrapped(&format!("A{}_", this.expression(length).unwrap_or_default()), element.with(qualifiers));
            }
            _ if qualifiers != 0 => {
                this.wrapped(["", "K", "V", "VK", "r", "rK", "rV", "rVK"][qualifiers as usize], ty.unqualified())
            }
            TypeKind::Pointer(inner) => this.wrapped("P", inner),
            TypeKind::Reference(inner) => this.wrapped("R", inner),
            TypeKind::RvalueReference(inner) => this.wrapped("O", inner),
            TypeKind::Pattern(Pattern::Expansion(inner)) => this.wrapped("Dp", inner),
            TypeKind::Subrange { storage, .. } | TypeKind::Set { storage, .. } => this.ty(storage),
            TypeKind::Function(function) => {
                this.wrapped("F", function.result);
                this.params(function.params, function.variadic);
                this.out.push('E');
            }
            TypeKind::Pattern(Pattern::Member(..)) => {
                this.out.push('N');
                this.type_path(ty);
                this.out.push('E');
            }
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
        let sign = self
            .cx
            .text(name)
            .strip_prefix("operator")
            .filter(|sign| sign.starts_with(|letter: char| letter.is_ascii_punctuation() && letter != '_'));
        match (name, sign) {
            (n::CONSTRUCTOR, _) => self.out += "C1",
            (n::DESTRUCTOR, _) => self.out += "D1",
            (n::CONVERSION, _) => self.wrapped("cv", signature.result),
            (_, Some(sign)) => self.out += operator_code(sign, signature.params.len()),
            _ => self.source_name(name),
        }
    }

    fn function(&mut self, id: FunctionId<'a>) {
        let function = &self.cx.functions[id];
        let concrete = self.cx.signature(id);
        let (this, params) = concrete.params.split_at(usize::from(function.cpp.is_method));
        let qualifiers = this.first().and_then(|&this| self.cx.pointee(this)).map_or(0, Type::qualifiers);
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
        // If the signature has an expression that is more than arithmetic, the instance's concrete types are mangled
        // instead.
        let pattern = Some(self.cx.c().templates[template].signature)
            .filter(|&it| !self.has_expression(it))
            .and_then(|it| self.cx.as_function(it));
        let outer = self.template.replace(template);
        if !matches!(function.name, n::CONSTRUCTOR | n::CONVERSION) {
            self.ty(pattern.map_or(concrete.result, |it| it.result));
        }
        self.params(pattern.map_or(params, |it| it.params), concrete.variadic);
        self.template = outer;
    }

    fn has_expression(&self, ty: Type) -> bool {
        super::template::contains(
            self.cx,
            ty,
            &mut |_, pattern| matches!(pattern, Some(Pattern::Unknown(hash)) if !self.cx.c().mangled_expressions.contains_key(&hash)),
        )
    }
}
