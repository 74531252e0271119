//! Substitutes arguments into dependent types and lists. `substitute_expr` does so for expressions.
//!
//! Substitution rebuilds each node through the same checks that the parser uses. Those make a dependent node again if a
//! part is still dependent, so the arguments may themselves be dependent. All parameters are replaced at once.

use gpuc_base::{Code, Span, with_stack};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::cpp::Site;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::scope::{Callable, Symbol};
use gpuc_frontend_core::tree::ExprKind;
use gpuc_frontend_core::types::{FunctionType, Type, TypeKind};
use smallvec::SmallVec;

use super::{Arg, Args, Form, Kind, in_role, node_of};
use crate::name::Id;
use crate::{HasState, Parser, Symbol as Cpp};

/// The arguments of a substitution. A parameter past their end stays as it is.
#[derive(Clone, Copy)]
pub struct Env<'e, 'a> {
    pub args: &'e [Arg<'a>],
    /// The member of each pack that the innermost expansion is at.
    pub index: Option<usize>,
    pub span: Span,
}

impl<'e, 'a> Env<'e, 'a> {
    pub fn of(args: &'e [Arg<'a>], span: Span) -> Self {
        Env { args, index: None, span }
    }
}

/// What an expansion becomes.
pub(super) enum Extent {
    /// Copies of the pattern. Those that are marked come from members that are expansions themselves.
    Copies(SmallVec<[bool; 16]>),
    Unknown,
}

impl<'a> Parser<'_, 'a> {
    /// Runs `work` as if it stood at a template's declaration, which decides what names it finds and may access.
    pub(crate) fn at_declaration<R>(
        &mut self,
        site: Site<'a>,
        member: Option<Callable<'a>>,
        work: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let state = self.cx.c_mut();
        let outer_state =
            (std::mem::replace(&mut state.accessor, member), state.body.this.take(), state.body.closure.take());
        let outer = (
            std::mem::replace(&mut self.cx.scope, site.scope),
            std::mem::replace(&mut self.cx.scopes.point_of_definition, site.point_of_definition),
            self.cx.frame.function.take(),
            std::mem::replace(&mut self.cpp, true),
        );
        let depth = self.cx.suspend_nesting();
        let result = self.unevaluated(work);
        self.cx.resume_nesting(depth);
        (self.cx.scope, self.cx.scopes.point_of_definition, self.cx.frame.function, self.cpp) = outer;
        let state = self.cx.c_mut();
        (state.accessor, state.body.this, state.body.closure) = outer_state;
        result
    }

    /// Calls `visit` on each pack that `arg` names and does not expand.
    pub(super) fn each_pack(&self, arg: Arg<'a>, visit: &mut impl FnMut(Form, &'a [Arg<'a>])) {
        self.each_node(arg, &mut |form, parts| match form {
            Form::ParamPack(_) | Form::HeldPack => {
                visit(form, parts);
                &[]
            }
            Form::Expansion | Form::PackLength => &[],
            Form::Fold { .. } => &parts[1..],
            _ => parts,
        });
    }

    pub(crate) fn has_unexpanded(&self, arg: Arg<'a>) -> bool {
        let mut is_found = false;
        self.each_pack(arg, &mut |_, _| is_found = true);
        is_found
    }

    pub(super) fn extent(&mut self, pattern: Arg<'a>, env: Env<'_, 'a>) -> Result<Extent> {
        let mut packs = SmallVec::<[Option<&'a [Arg<'a>]>; 4]>::new();
        self.each_pack(pattern, &mut |form, parts| {
            packs.push(match form {
                Form::ParamPack(at) if let Some(&Arg::Pack(members)) = env.args.get(at as usize) => Some(members),
                Form::ParamPack(_) => None,
                _ => Some(parts),
            })
        });
        let shape = |members: &'a [Arg<'a>]| members.iter().map(|&member| self.pattern_of(member).is_some());
        let Some(first) = packs.first().copied().flatten().filter(|_| !packs.contains(&None)) else {
            return Ok(Extent::Unknown);
        };
        if packs.iter().flatten().all(|other| shape(other).eq(shape(first))) {
            return Ok(Extent::Copies(shape(first).collect()));
        }
        if packs.iter().flatten().any(|other| shape(other).any(|is_open| is_open)) {
            return Ok(Extent::Unknown);
        }
        self.fail(Code::Arguments, env.span, "the packs of one expansion differ in length")
    }

    /// Substitutes into a list, and expands the expansions in it.
    pub(crate) fn substitute_list(&mut self, args: &[Arg<'a>], env: Env<'_, 'a>) -> Result<Args<'a>> {
        let mut out = Args::new();
        for &arg in args {
            let Some(pattern) = self.pattern_of(arg) else {
                out.push(self.substitute(arg, env)?);
                continue;
            };
            match self.extent(pattern, env)? {
                Extent::Copies(copies) => {
                    for (index, is_open) in copies.into_iter().enumerate() {
                        let copy = self.substitute(pattern, Env { index: Some(index), ..env })?;
                        out.push(if is_open { self.expansion_of(copy) } else { copy });
                    }
                }
                Extent::Unknown => {
                    let pattern = self.substitute(pattern, Env { index: None, ..env })?;
                    out.push(self.expansion_of(pattern));
                }
            }
        }
        Ok(out)
    }

    pub(crate) fn substitute(&mut self, arg: Arg<'a>, env: Env<'_, 'a>) -> Result<Arg<'a>> {
        match arg {
            Arg::Type(ty) => self.substitute_type(ty, env).map(Arg::Type),
            Arg::Pack(members) => self.substitute_list(members, env).map(|members| Arg::Pack(self.list(&members))),
            Arg::Term(node) if let Some(given) = self.given_for(arg, node, env)? => Ok(given),
            Arg::Term(_) => self.in_constant(|this| this.substitute_expr(arg, env)).map(|value| self.arg_of(value)),
            Arg::OpenTemplate(node) => self.substitute_template(node, env),
            _ => Ok(arg),
        }
    }

    /// What a node stands for, if it is a parameter or something held.
    pub(super) fn given_for(&mut self, role: Arg<'a>, node: Type, env: Env<'_, 'a>) -> Result<Option<Arg<'a>>> {
        let TypeKind::Dependent(form, parts) = self.kind(node) else { return Ok(None) };
        let same = in_role(role, node.unqualified());
        let member = |this: &Self, members: &[Arg<'a>], index: usize| {
            let member =
                *members.get(index).ok_or_else(|| this.error(Code::Arguments, env.span, "this pack is too short"))?;
            Ok(this.pattern_of(member).unwrap_or(member))
        };
        Ok(Some(match (form, env.index) {
            (Form::Param(at), _) => env.args.get(at as usize).copied().unwrap_or(same),
            (Form::ParamPack(at), index) => match (env.args.get(at as usize), index) {
                (Some(&Arg::Pack(members)), Some(index)) => member(self, members, index)?,
                (Some(&Arg::Pack(members)), None) => in_role(role, self.node(Form::HeldPack, members)),
                _ => same,
            },
            (Form::Held, _) if self.c().holds_names => same,
            (Form::Held, _) => parts[0],
            (Form::HeldPack, Some(index)) => {
                let member = member(self, parts, index)?;
                self.substitute(member, Env { index: None, ..env })?
            }
            (Form::HeldPack, None) => {
                self.substitute_list(parts, env).map(|all| in_role(role, self.node(form, &all)))?
            }
            _ => return Ok(None),
        }))
    }

    fn substitute_template(&mut self, node: Type, env: Env<'_, 'a>) -> Result<Arg<'a>> {
        if let Some(given) = self.given_for(Arg::OpenTemplate(node), node, env)? {
            return Ok(given);
        }
        let id = self.substitute_name(node, env)?;
        match id.symbol {
            Some(Symbol::Cpp(Cpp::Template(template))) => Ok(Arg::Template(template)),
            Some(Symbol::Cpp(Cpp::OpenMember(node))) => Ok(Arg::OpenTemplate(node)),
            _ => Err(self.unusable(&id)),
        }
    }

    /// Substitutes into `T::name` or into a template's instance, and looks up the result.
    pub(super) fn substitute_name(&mut self, node: Type, env: Env<'_, 'a>) -> Result<Id<'a>> {
        match self.kind(node) {
            TypeKind::Dependent(Form::Member(name) | Form::MemberAddress(name), &[Arg::Type(owner), ref rest @ ..]) => {
                let owner = self.substitute_type(owner, env)?;
                let args = self.substitute_optional(rest.first(), env)?;
                self.member_of(owner, name, args, env.span)
            }
            TypeKind::Dependent(Form::Instance, &[template, ref args @ ..]) => {
                let template = self.substitute(template, env)?;
                let args = self.substitute_list(args, env)?;
                Ok(Id { symbol: Some(self.applied(template, &args, env.span)?), ..Id::plain(n::EMPTY, env.span) })
            }
            _ => self.fail(Code::Internal, env.span, "this dependent name has an unknown form"),
        }
    }

    /// Substitutes into a pack of template arguments that may be absent.
    pub(super) fn substitute_optional(
        &mut self,
        args: Option<&Arg<'a>>,
        env: Env<'_, 'a>,
    ) -> Result<Option<&'a [Arg<'a>]>> {
        let Some(&Arg::Pack(args)) = args else { return Ok(None) };
        self.substitute_list(args, env).map(|args| Some(self.list(&args)))
    }

    #[inline]
    pub(crate) fn substitute_type(&mut self, ty: Type, env: Env<'_, 'a>) -> Result<Type> {
        if !self.is_dependent(ty) {
            return Ok(ty);
        }
        let bare = with_stack(|| self.rebuild_type(ty.unqualified(), env))?;
        Ok(self.qualified(bare, ty.qualifiers()))
    }

    fn rebuild_type(&mut self, ty: Type, env: Env<'_, 'a>) -> Result<Type> {
        let span = env.span;
        match self.kind(ty) {
            TypeKind::Pointer(to) => self.substitute_type(to, env).and_then(|to| self.checked_pointer(to, span)),
            kind @ (TypeKind::Reference(to) | TypeKind::RvalueReference(to)) => {
                let to = self.substitute_type(to, env)?;
                self.checked_reference(to, matches!(kind, TypeKind::RvalueReference(_)), span)
            }
            TypeKind::Array { element, length, .. } => {
                self.substitute_type(element, env).and_then(|element| self.checked_array(element, length, span))
            }
            TypeKind::MemberPointer(class, member) => {
                let member = self.substitute_type(member, env)?;
                self.substitute_type(class, env).and_then(|class| self.checked_member_pointer(class, member, span))
            }
            TypeKind::Function(function) => self.substitute_function(function, env),
            TypeKind::Dependent(Form::Array, &[Arg::Type(element), length]) => {
                let element = self.substitute_type(element, env)?;
                let length = self.in_constant(|this| this.substitute_expr(length, env))?;
                self.array_with_length(element, length)
            }
            TypeKind::Dependent(Form::Decltype, &[operand]) => {
                let operand = self.in_decltype(|this| this.substitute_expr(operand, env))?;
                self.declared_type(operand)
            }
            TypeKind::Dependent(Form::NoexceptIf, &[Arg::Type(function), condition]) => {
                let function = self.substitute_type(function, env)?;
                self.substitute_expr(condition, env).and_then(|condition| self.noexcept_if(function, condition))
            }
            TypeKind::Dependent(Form::Builtin(name), args) => {
                self.substitute_list(args, env).and_then(|args| self.builtin_type(name, &args, span))
            }
            TypeKind::Dependent(Form::DeducedClass, &[template]) => {
                self.substitute(template, env).map(|template| self.node(Form::DeducedClass, &[template]))
            }
            _ => match self.given_for(Arg::Type(ty), ty, env)? {
                Some(Arg::Type(given)) => Ok(given),
                Some(_) => self.fail(Code::Type, span, "a type is needed here"),
                None => self.substitute_name(ty, env).and_then(|id| self.type_named(&id)),
            },
        }
    }

    fn substitute_function(&mut self, function: FunctionType<'a>, env: Env<'_, 'a>) -> Result<Type> {
        // The parts are substituted in the order of the source, where a `decltype` result comes last.
        let is_trailing = matches!(self.kind(function.result), TypeKind::Dependent(Form::Decltype, _));
        let leading = (!is_trailing).then(|| self.substitute_type(function.result, env)).transpose()?;
        let written: Args = function.params.iter().copied().map(Arg::Type).collect();
        let mut params = SmallVec::<[Type; 8]>::new();
        for param in self.substitute_list(&written, env)? {
            let param = node_of(param).ok_or(Failed)?;
            if param.is_void() {
                return self.fail(Code::Type, env.span, "a parameter cannot be `void`");
            }
            params.push(self.checked_param(param, env.span)?.unqualified());
        }
        let result = leading.map_or_else(|| self.substitute_type(function.result, env), Ok)?;
        self.checked_function(FunctionType { result, params: self.list(&params), ..function }, env.span)
    }

    /// Replaces an alias template's dependent instance by the type that it stands for, as often as that is possible.
    pub(crate) fn without_alias(&mut self, mut ty: Type) -> Type {
        while let TypeKind::Dependent(Form::Instance, &[Arg::Template(alias), ref args @ ..]) = self.kind(ty)
            && let (Kind::Alias, Some(Arg::Type(target))) = (self.template(alias).kind, self.template(alias).target)
        {
            let site = self.template(alias).header.site;
            let expanded = self.substitution(|this| {
                let args = this.bind_arguments(alias, args, Span::NONE)?.ok_or(Failed)?;
                this.at_declaration(site, None, |this| this.substitute_type(target, Env::of(&args, Span::NONE)))
            });
            let Some(expanded) = expanded else { break };
            ty = self.qualified(expanded, ty.qualifiers());
        }
        ty
    }

    /// The form in which equivalent dependent types are equal: aliases are replaced, and a name that is looked up again
    /// at each call keeps only its spelling.
    pub(crate) fn canonical(&mut self, ty: Type) -> Type {
        if !self.is_dependent(ty) {
            return ty;
        }
        if let Some(&known) = self.c().templates.canonical.get(&ty) {
            return known;
        }
        let plain = self.without_alias(ty);
        let rebuilt = with_stack(|| match self.kind(plain) {
            TypeKind::Pointer(to) => {
                let to = self.canonical(to);
                self.pointer_to(to)
            }
            kind @ (TypeKind::Reference(to) | TypeKind::RvalueReference(to)) => {
                let to = self.canonical(to);
                self.collapsed_reference(to, matches!(kind, TypeKind::RvalueReference(_)))
            }
            TypeKind::Array { element, length, .. } => {
                let element = self.canonical(element);
                self.array_of(element, length, Span::NONE).unwrap_or(plain)
            }
            TypeKind::MemberPointer(class, member) => {
                let kind = TypeKind::MemberPointer(self.canonical(class), self.canonical(member));
                self.intern_type(kind)
            }
            TypeKind::Function(function) => {
                let params: SmallVec<[Type; 8]> =
                    function.params.iter().map(|&it| self.canonical(it).unqualified()).collect();
                let result = self.canonical(function.result);
                self.intern_type(TypeKind::Function(FunctionType { result, params: self.list(&params), ..function }))
            }
            TypeKind::Dependent(form, parts) => {
                let parts: Args = parts.iter().map(|&part| self.canonical_arg(part)).collect();
                match (form, &parts[..]) {
                    (Form::Instance, &[Arg::Template(class), ref args @ ..])
                        if self.template(class).kind == Kind::Class
                            && !self.any_open(args)
                            && let Some(Symbol::Type(ty)) =
                                self.substitution(|this| this.instance(class, args, Span::NONE)) =>
                    {
                        ty
                    }
                    _ => self.node(form, &parts),
                }
            }
            _ => plain,
        });
        let rebuilt = self.qualified(rebuilt, plain.qualifiers());
        self.cx.c_mut().templates.canonical.insert(ty, rebuilt);
        rebuilt
    }

    pub(crate) fn canonical_arg(&mut self, arg: Arg<'a>) -> Arg<'a> {
        match arg {
            Arg::Type(node) | Arg::Term(node) | Arg::OpenTemplate(node) => in_role(arg, self.canonical(node)),
            Arg::Pack(members) => {
                let members: Args = members.iter().map(|&member| self.canonical_arg(member)).collect();
                Arg::Pack(self.list(&members))
            }
            Arg::Functions(_) => Arg::Functions(&[]),
            Arg::Expr(checked) => match self.cx.try_evaluate(checked.0).map(|value| value.kind) {
                Some(ExprKind::Int(bits)) => Arg::Value(bits, checked.0.ty.unqualified()),
                Some(ExprKind::Float(number)) => Arg::Value(number.to_bits(), checked.0.ty.unqualified()),
                _ => Arg::Value(0, checked.0.ty),
            },
            _ => arg,
        }
    }
}
