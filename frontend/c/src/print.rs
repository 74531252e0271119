//! The names of C++ entities and dependent nodes, as the source writes them.

use gpuc_base::with_stack;
use gpuc_frontend_core::context::Context;
use gpuc_frontend_core::entity::FunctionId;
use gpuc_frontend_core::eval::Base;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::scope::{ScopeId, ScopeKind};
use gpuc_frontend_core::types::{Type, TypeKind};

use crate::HasState;
use crate::template::{Arg, Form, TemplateId, TemplateParam};

/// Text past this length is left out, since templates can make a name grow exponentially.
const LONGEST: usize = 1000;

/// The namespace or class that a scope is or lies in, unless that is the file.
pub fn enclosing(cx: &Context, scope: ScopeId) -> Option<ScopeId> {
    let named = cx
        .scope_chain(scope)
        .find(|&it| matches!(cx.scopes.all[it].kind, ScopeKind::Namespace | ScopeKind::Members(_)));
    named.filter(|&it| it != cx.scopes.file && it != cx.scopes.library)
}

fn write_scope(cx: &Context, scope: ScopeId, out: &mut String) {
    let Some(data) = enclosing(cx, scope).map(|scope| &cx.scopes.all[scope]) else { return };
    let start = out.len();
    match data.kind {
        ScopeKind::Members(ty) => cx.write_type(ty, out),
        _ => {
            if let Some(parent) = data.parent {
                with_stack(|| write_scope(cx, parent, out));
            }
            *out += if data.is_inline { "" } else { cx.text(data.name) };
        }
    }
    if out.len() > start && !out.ends_with("::") {
        *out += "::";
    }
}

/// Writes arguments and dependent nodes. `params` gives the names of the template's parameters.
struct Printer<'c, 'a> {
    cx: &'c Context<'a>,
    params: &'c [TemplateParam<'a>],
    out: &'c mut String,
}

impl<'a> Printer<'_, 'a> {
    fn list(&mut self, open: &str, args: &[Arg<'a>], close: &str) {
        *self.out += open;
        for (at, arg) in crate::template::flattened(args).into_iter().enumerate() {
            *self.out += if at > 0 { ", " } else { "" };
            self.arg(arg);
        }
        *self.out += close;
    }

    /// Writes `template`, in which each `$` stands for the next part.
    fn parts(&mut self, template: &str, parts: &[Arg<'a>]) {
        for (at, piece) in template.split('$').enumerate() {
            if let Some(&part) = at.checked_sub(1).and_then(|at| parts.get(at)) {
                self.arg(part);
            }
            *self.out += piece;
        }
    }

    fn arg(&mut self, arg: Arg<'a>) {
        let cx = self.cx;
        match arg {
            _ if self.out.len() > LONGEST || cx.omits_types => {}
            Arg::Type(ty) | Arg::Term(ty) | Arg::OpenTemplate(ty) => with_stack(|| self.ty(ty)),
            Arg::Value(bits, Type::BOOL) => *self.out += if bits != 0 { "true" } else { "false" },
            Arg::Value(bits, ty) if ty.is_float() => *self.out += &f64::from_bits(bits).to_string(),
            Arg::Value(bits, ty) if cx.is_signed(ty) => *self.out += &(bits as i64).to_string(),
            Arg::Value(bits, _) => *self.out += &bits.to_string(),
            Arg::Template(template) => *self.out += cx.text(cx.c().templates[template].name),
            Arg::Variable(variable) => *self.out += cx.text(cx.variables[variable].name),
            Arg::Object(holder) => {
                match cx.variables[holder].constant_data.and_then(|data| data.addresses.first()).map(|it| it.1.base) {
                    Some(Base::Function(function)) => *self.out += &source_name(cx, function),
                    Some(Base::Variable(variable)) => {
                        *self.out += &["&", cx.text(cx.variables[variable].name)].concat()
                    }
                    _ => self.parts("${...}", &[Arg::Type(cx.variables[holder].ty.unqualified())]),
                }
            }
            Arg::Pack(members) => self.list("", members, ""),
            Arg::Functions(_) | Arg::Expr(_) => *self.out += "...",
        }
    }

    fn ty(&mut self, ty: Type) {
        let suffix = match self.cx.kind(ty) {
            TypeKind::Dependent(form, parts) => {
                *self.out += if ty.is_const() { "const " } else { "" };
                return self.node(form, parts);
            }
            _ if !self.cx.is_dependent(ty) => None,
            TypeKind::Pointer(to) => Some(("$ *", to)),
            TypeKind::Reference(to) => Some(("$ &", to)),
            TypeKind::RvalueReference(to) => Some(("$ &&", to)),
            _ => None,
        };
        match suffix {
            Some((template, inner)) => self.parts(template, &[Arg::Type(inner)]),
            None => self.cx.write_type(ty, self.out),
        }
    }

    fn node(&mut self, form: Form, parts: &[Arg<'a>]) {
        let text = |name| self.cx.text(name);
        match form {
            Form::Param(at) | Form::ParamPack(at) => {
                match self.params.get(at as usize).filter(|param| param.name != n::EMPTY) {
                    Some(param) => *self.out += text(param.name),
                    None => *self.out += &format!("T{}", at + 1),
                }
            }
            Form::Instance | Form::Call | Form::Construction => {
                self.arg(parts[0]);
                if form == Form::Instance { self.list("<", &parts[1..], ">") } else { self.list("(", &parts[1..], ")") }
            }
            Form::Member(name) | Form::MemberAddress(name) => {
                self.parts(&format!("$::{}{}", text(name), if parts.len() > 1 { "<$>" } else { "" }), parts)
            }
            Form::Operator(sign) if parts.len() == 2 => self.parts(&format!("$ {} $", text(sign)), parts),
            Form::Operator(sign) if parts.len() == 1 => self.parts(&format!("{}$", text(sign)), parts),
            Form::Operator(_) => self.parts("$ ? $ : $", parts),
            Form::Functions { name, .. } => *self.out += text(name),
            Form::Access { name, is_arrow } => {
                self.parts(&format!("${}{}", if is_arrow { "->" } else { "." }, text(name)), parts)
            }
            Form::Size(name) | Form::Builtin(name) | Form::Cast(name) => {
                self.list(&format!("{}(", text(name)), parts, ")")
            }
            Form::Expansion => self.parts("$...", parts),
            Form::Array => self.parts("$[$]", parts),
            Form::Decltype => self.parts("decltype($)", parts),
            Form::Parenthesised => self.parts("($)", parts),
            Form::PackLength => self.parts("sizeof...($)", parts),
            Form::Noexcept => self.parts("noexcept($)", parts),
            Form::Fold { sign, .. } => self.parts(&format!("($ {} ...)", text(sign)), parts),
            Form::Lambda(_) => *self.out += "[] { ... }",
            Form::Requires => *self.out += "requires { ... }",
            Form::ConstrainedAuto => *self.out += "auto",
            Form::Argument(at) => *self.out += &format!("(parameter {})", at + 1),
            _ => self.list("", parts, ""),
        }
    }
}

pub fn argument_text<'a>(cx: &Context<'a>, arg: Arg<'a>, params: &[TemplateParam<'a>]) -> String {
    let mut out = String::new();
    Printer { cx, params, out: &mut out }.arg(arg);
    out
}

fn write_arguments<'a>(cx: &Context<'a>, args: &[Arg<'a>], out: &mut String) {
    Printer { cx, params: &[], out }.list("<", args, ">");
}

pub fn instance_text<'a>(cx: &Context<'a>, template: TemplateId, args: &[Arg<'a>]) -> String {
    let mut out = cx.text(cx.c().templates[template].name).to_owned();
    write_arguments(cx, args, &mut out);
    out
}

pub fn write_type_name(cx: &Context, ty: Type, out: &mut String) {
    let (home, name, args) = match cx.kind(ty) {
        TypeKind::Record(id) => {
            (cx.records[id].home, cx.records[id].name, cx.records[id].class.instance.map(|it| it.1))
        }
        TypeKind::Enum(id) => (cx.enums[id].home, cx.enums[id].name, None),
        _ => return Printer { cx, params: &[], out }.ty(ty.unqualified()),
    };
    write_scope(cx, home, out);
    *out += cx.text(name);
    if let Some(args) = args {
        write_arguments(cx, args, out);
    }
}

/// A function's name without its scope and its template arguments.
pub fn own_name<'a>(cx: &Context<'a>, id: FunctionId<'a>) -> String {
    let function = &cx.functions[id];
    let class = function.cpp.owner.map_or("", |owner| cx.text(cx.records[owner].name));
    match function.name {
        n::CONSTRUCTOR => class.to_owned(),
        n::DESTRUCTOR => format!("~{class}"),
        n::CONVERSION => format!("operator {}", cx.type_text(cx.signature(id).result)),
        name => cx.text(name).to_owned(),
    }
}

pub fn source_name<'a>(cx: &Context<'a>, id: FunctionId<'a>) -> String {
    let mut out = String::new();
    write_scope(cx, cx.functions[id].home, &mut out);
    out += &own_name(cx, id);
    if let Some((_, args)) = cx.functions[id].cpp.instance {
        write_arguments(cx, args, &mut out);
    }
    out
}

/// `__PRETTY_FUNCTION__`, in the form that nvcc and gcc share. Libraries read the names of types out of it.
pub fn pretty_name<'a>(cx: &Context<'a>, id: FunctionId<'a>) -> String {
    let function = &cx.functions[id];
    let signature = cx.signature(id);
    let mut out = if function.name.is_among(n::CONSTRUCTOR, n::CONVERSION) {
        String::new()
    } else {
        cx.type_text(signature.result) + " "
    };
    write_scope(cx, function.home, &mut out);
    let params: Vec<String> =
        signature.params.iter().skip(function.cpp.is_method.into()).map(|&ty| cx.type_text(ty)).collect();
    out += &format!("{}({})", own_name(cx, id), params.join(", "));
    let instances =
        function.cpp.instance.into_iter().chain(function.cpp.owner.and_then(|owner| cx.records[owner].class.pattern));
    let bindings = instances.flat_map(|(template, args)| cx.c().templates[template].header.params.iter().zip(args));
    let bindings: Vec<String> =
        bindings.map(|(param, &arg)| format!("{} = {}", cx.text(param.name), argument_text(cx, arg, &[]))).collect();
    if bindings.is_empty() { out } else { format!("{out} [with {}]", bindings.join("; ")) }
}
