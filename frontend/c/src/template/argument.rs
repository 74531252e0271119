//! Parses template arguments, and converts them to their parameters.

use gpuc_base::{Code, Diagnostic, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::cpp::Site;
use gpuc_frontend_core::entity::{Storage, VariableId};
use gpuc_frontend_core::eval::{Base, ConstantData};
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::scope::{ScopeId, ScopeKind, Symbol};
use gpuc_frontend_core::tree::{Expr, ExprKind, Node};
use gpuc_frontend_core::types::{Repr, Type, TypeKind};

use super::substitute::Env;
use super::{Arg, Args, Dependence, Form, Kind, Sort, TemplateId, TemplateParam};
use crate::decl::Role;
use crate::{HasState, Parser, Symbol as Cpp};

/// Arguments with the members of their packs listed one by one.
pub fn flattened<'a>(args: &[Arg<'a>]) -> Args<'a> {
    args.iter()
        .flat_map(|arg| if let Arg::Pack(members) = arg { members } else { std::slice::from_ref(arg) })
        .copied()
        .collect()
}

impl<'a> Parser<'_, 'a> {
    pub(crate) fn template_arguments(&mut self) -> Result<&'a [Arg<'a>]> {
        self.expect(n::LT)?;
        let mut args = Args::new();
        let outer = std::mem::replace(&mut self.in_angles, true);
        let read = |this: &mut Self| this.tracked(Dependence::as_type, Self::template_argument);
        let result = self.nested(|this| {
            while !this.at_closing_angle() {
                this.expanded(read, |this, arg, is_open| {
                    args.push(if is_open { this.expansion_of(arg) } else { arg });
                    Ok(())
                })?;
                if !this.eat(n::COMMA) {
                    break;
                }
            }
            Ok(())
        });
        self.in_angles = outer;
        result.and_then(|()| self.close_angle()).map(|()| self.list(&args))
    }

    pub(crate) fn template_argument(&mut self) -> Result<Arg<'a>> {
        if self.is_name(self.token) || self.is(n::SCOPE) {
            let start = self.position();
            let mark = self.c().packs.mentions.len();
            if let Some(template) = self.template_name()? {
                return Ok(template);
            }
            self.go_to(start);
            self.cx.c_mut().packs.mentions.truncate(mark);
        }
        if self.starts_type()? {
            return self.type_name().map(Arg::Type);
        }
        let value = self.in_constant(|this| if this.is(n::LBRACE) { this.braces() } else { this.conditional() })?;
        if value.ty.is_error() { Err(Failed) } else { Ok(self.arg_of(value)) }
    }

    /// Parses a name, and returns it if it is a whole argument that names a template.
    fn template_name(&mut self) -> Result<Option<Arg<'a>>> {
        let id = self.id()?;
        let is_whole = self.at_closing_angle() || matches!(self.token.name, n::COMMA | n::ELLIPSIS);
        Ok(match id.symbol.filter(|_| is_whole && id.args.is_none()) {
            Some(Symbol::Cpp(Cpp::Template(template))) => Some(Arg::Template(template)),
            Some(Symbol::Cpp(Cpp::OpenTemplate(node))) => Some(Arg::OpenTemplate(node)),
            _ => None,
        })
    }

    /// The expression that an argument stands for.
    pub(crate) fn value_of(&mut self, arg: Arg<'a>, span: Span) -> Result<Expr<'a>> {
        Ok(match arg {
            Arg::Value(bits, ty) if ty.is_float() => self.float(f64::from_bits(bits), ty, span),
            Arg::Value(bits, ty) => self.int(bits, ty, span),
            Arg::Term(node) => self.open_expr(node, span),
            Arg::Variable(variable) => self.named_variable(variable, span)?,
            Arg::Expr(checked) => checked.0,
            Arg::Object(holder) => self.object_argument(holder, span),
            _ => return self.fail(Code::Type, span, "a value is needed here"),
        })
    }

    /// An address is spelled out again, so that a call through it is a direct one.
    fn object_argument(&mut self, holder: VariableId<'a>, span: Span) -> Expr<'a> {
        let ty = self.variables[holder].ty;
        let whole = self.expr(ExprKind::Variable(holder), ty, span);
        let target = self.pointee(ty).or(self.referent(ty));
        let addresses = self.variables[holder].constant_data.map_or(&[][..], |data| data.addresses);
        let (Some(target), &[(_, address)]) = (target, addresses) else {
            return if self.as_record(ty).is_some() { whole } else { self.as_value(whole) };
        };
        let lvalue = match address.base {
            Base::Function(function) => self.expr(ExprKind::Function(function), target, span),
            Base::Variable(variable) => {
                let variable = self.expr(ExprKind::Variable(variable), self.variables[variable].ty, span);
                self.expr(ExprKind::Field(variable, address.offset), target, span)
            }
            _ => return self.through_reference(whole),
        };
        self.through_reference(self.expr(ExprKind::AddressOf(lvalue), ty.unqualified(), span))
    }

    /// The type of a value argument.
    pub(crate) fn type_of_value(&self, arg: Arg<'a>) -> Option<Type> {
        match arg {
            Arg::Value(_, ty) => Some(ty),
            Arg::Object(holder) => Some(self.variables[holder].ty.unqualified()),
            _ => None,
        }
    }

    /// Converts an argument to a value parameter's type, as a converted constant expression.
    fn constant_argument(&mut self, arg: Arg<'a>, mut ty: Type, span: Span) -> Result<Arg<'a>> {
        if self.type_of_value(arg) == Some(ty) {
            return Ok(arg);
        }
        let value = self.unevaluated(|this| this.value_of(arg, span))?;
        let value = if value.span.is_none() { self.arena.alloc(Node { span, ..*value }) } else { value };
        if self.has_auto(ty) {
            ty = self.deduce_auto(ty, value)?;
        }
        let ty = self.decayed(ty);
        if !self.is_structural(ty) {
            let message = format!("`{}` has private or `mutable` fields, so no template takes it", self.type_text(ty));
            return self.fail(Code::Type, span, message);
        }
        self.refuse_narrowing(value, ty, true)?;
        let value = self.in_constant(|this| this.converted(value, ty))?;
        match self.repr(ty) {
            Repr::Int { bytes: ..=8, .. } | Repr::Bool | Repr::Float { .. }
                if self.pointee(ty).or(self.referent(ty)).is_none() =>
            {
                match self.constant(value)?.kind {
                    ExprKind::Float(number) => Ok(Arg::Value(number.to_bits(), ty)),
                    ExprKind::Int(bits) => Ok(Arg::Value(bits, ty)),
                    _ => self.shared_object(value, ty),
                }
            }
            _ => self.shared_object(value, ty),
        }
    }

    fn is_structural(&self, ty: Type) -> bool {
        if let Some(element) = self.element(ty) {
            return self.is_structural(element);
        }
        self.as_record(ty).map(|id| &self.records[id]).is_none_or(|record| {
            let bases = record.class.direct_bases.iter().map(|base| base.ty);
            let mut parts = bases.chain(record.fields.iter().map(|field| field.ty));
            !record.class.has_private_fields
                && record.class.mutables.is_empty()
                && parts.all(|part| gpuc_base::with_stack(|| self.is_structural(part)))
        })
    }

    fn shared_object(&mut self, value: Expr<'a>, ty: Type) -> Result<Arg<'a>> {
        let data = self.manifestly(|this| this.cx.constant_data(value))?;
        let bytes = &data.bytes[..data.bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
        if self.pointee(ty).is_some() && data.addresses.is_empty() && bytes.is_empty() {
            return Ok(Arg::Value(0, ty));
        }
        if data.addresses.iter().any(|(_, address)| matches!(address.base, Base::String(_))) {
            return self.fail(Code::NotConstant, value.span, "a template argument cannot point to a string literal");
        }
        let later_members = |data: &'a ConstantData<'a>| data.variants.iter().filter(|it| it.1 > 0);
        let is_equal = |&&known: &&VariableId<'a>| {
            self.variables[known]
                .constant_data
                .is_some_and(|it| it.addresses == data.addresses && later_members(it).eq(later_members(data)))
        };
        if let Some(&known) = self.c().templates.objects.get(&(ty, bytes)).and_then(|all| all.iter().find(is_equal)) {
            return Ok(Arg::Object(known));
        }
        let holder = self.cx.new_variable(n::EMPTY, self.qualified(ty, Type::CONST), Storage::Host, value.span);
        self.cx.variables[holder].constant_data = Some(data);
        self.cx.variables[holder].is_constant = true;
        self.cx.c_mut().templates.objects.entry((ty, bytes)).or_default().push(holder);
        Ok(Arg::Object(holder))
    }

    /// Checks an argument against its parameter. `env` holds the arguments before it.
    pub(super) fn converted_argument(
        &mut self,
        arg: Arg<'a>,
        param: &TemplateParam<'a>,
        env: Env<'_, 'a>,
    ) -> Result<Arg<'a>> {
        if let Some(pattern) = self.pattern_of(arg) {
            return self.converted_argument(pattern, param, Env { index: None, ..env }).map(|it| self.expansion_of(it));
        }
        let wanted = match (param.sort, arg) {
            (Sort::Type, Arg::Type(ty)) if !self.has_auto(ty) => return Ok(arg),
            (Sort::Template, Arg::OpenTemplate(_)) => return Ok(arg),
            (Sort::Template, Arg::Template(template)) if self.suits_template_param(template, param.params) => {
                return Ok(arg);
            }
            (Sort::Template, Arg::Term(node)) if matches!(self.kind(node), TypeKind::Dependent(Form::Member(_), _)) => {
                return Ok(Arg::OpenTemplate(node));
            }
            (Sort::Value, Arg::Term(_)) => return Ok(arg),
            (Sort::Value, Arg::Value(..) | Arg::Object(_) | Arg::Variable(_) | Arg::Expr(_)) => {
                let ty = self.substitute_type(param.ty, env)?;
                return if self.is_dependent(ty) {
                    Ok(self.folded_argument(arg))
                } else {
                    self.constant_argument(arg, ty, env.span)
                };
            }
            (Sort::Type, _) => "a type",
            (Sort::Value, _) => "a value",
            (Sort::Template, _) => "a template with these parameters",
        };
        let message = format!("the template's parameter `{}` needs {wanted}", self.text(param.name));
        let diagnostic = Diagnostic::error(Code::Arguments, env.span, message);
        let lacks_typename = param.sort == Sort::Type && matches!(self.form_of(arg), Some((Form::Member(_), _)));
        Err(self.report(if lacks_typename {
            diagnostic.help("write `typename` before a member type of a dependent class")
        } else {
            diagnostic
        }))
    }

    fn folded_argument(&self, arg: Arg<'a>) -> Arg<'a> {
        let Arg::Variable(id) = arg else { return arg };
        self.arg_of(self.simplified(self.expr(ExprKind::Variable(id), self.variables[id].ty, Span::NONE)))
    }

    /// Whether a template accepts every list of arguments that a template template parameter does.
    pub(super) fn suits_template_param(&self, template: TemplateId, wanted: &[TemplateParam<'a>]) -> bool {
        let mut own = self.template(template).header.params;
        for param in wanted {
            match own {
                _ if param.is_pack => return own.iter().all(|it| it.sort == param.sort),
                [first, rest @ ..] if first.sort == param.sort => own = if first.is_pack { own } else { rest },
                _ => return false,
            }
        }
        matches!(self.template(template).kind, Kind::Class | Kind::Alias)
            && own.iter().all(|it| it.is_pack || it.default.is_some())
    }

    /// Converts the members of a pack.
    pub(super) fn converted_pack(
        &mut self,
        members: &[Arg<'a>],
        param: &TemplateParam<'a>,
        env: Env<'_, 'a>,
    ) -> Result<Arg<'a>> {
        let has_own_types = param.sort == Sort::Value && self.has_unexpanded(Arg::Type(param.ty));
        let mut converted = Args::new();
        for (index, &member) in members.iter().enumerate() {
            converted.push(self.converted_argument(
                member,
                param,
                Env { index: has_own_types.then_some(index), ..env },
            )?);
        }
        Ok(Arg::Pack(self.list(&converted)))
    }

    /// The default of a parameter, given the arguments before it.
    pub(super) fn default_argument(
        &mut self,
        template: TemplateId,
        param: &TemplateParam<'a>,
        env: Env<'_, 'a>,
    ) -> Result<Option<Arg<'a>>> {
        let Some(default) = param.default else { return Ok(None) };
        let site = self.template(template).header.site;
        self.at_declaration(site, self.accessor_for(template), |this| {
            let arg = this.substitute(default, env)?;
            this.converted_argument(arg, param, env).map(Some)
        })
    }

    /// Gives each parameter its argument or its default, and a pack all that are left. The result is `None` if an
    /// expansion of unknown length hides which argument is whose.
    pub(crate) fn bind_arguments(
        &mut self,
        template: TemplateId,
        given: &[Arg<'a>],
        span: Span,
    ) -> Result<Option<Args<'a>>> {
        let params = self.template(template).header.params;
        let mut bound = Args::new();
        let mut rest = given;
        for param in params {
            let env = Env::of(&bound, span);
            let arg = match rest {
                _ if param.is_pack => self.converted_pack(std::mem::take(&mut rest), param, env)?,
                [first, ..] if self.pattern_of(*first).is_some() => return Ok(None),
                [first, others @ ..] => {
                    rest = others;
                    self.converted_argument(*first, param, env)?
                }
                [] => self
                    .default_argument(template, param, env)?
                    .ok_or_else(|| self.wrong_count(template, given.len(), span))?,
            };
            bound.push(arg);
        }
        match rest {
            [] => Ok(Some(bound)),
            _ if rest.iter().all(|&arg| self.pattern_of(arg).is_some()) => Ok(None),
            _ => Err(self.wrong_count(template, given.len(), span)),
        }
    }

    fn wrong_count(&self, template: TemplateId, given: usize, span: Span) -> Failed {
        let template = self.template(template);
        let params = template.header.params;
        let least = params.iter().filter(|param| param.default.is_none() && !param.is_pack).count();
        let (bound, wanted) = match given < least {
            _ if least == params.len() => ("", least),
            true => ("at least ", least),
            false => ("at most ", params.len()),
        };
        let plural = if wanted == 1 { "" } else { "s" };
        let message =
            format!("`{}` takes {bound}{wanted} template argument{plural}, not {given}", self.text(template.name));
        self.report(self.with_user_label(
            Diagnostic::error(Code::Arguments, span, message),
            template.span,
            "declared here",
        ))
    }

    /// Makes a scope in which the parameters' names mean their arguments.
    pub(crate) fn argument_scope(&mut self, params: &[TemplateParam<'a>], args: &[Arg<'a>], outer: ScopeId) -> ScopeId {
        let scope = self.cx.new_scope(ScopeKind::Template, outer);
        for (param, &arg) in params.iter().zip(args).filter(|(param, _)| param.name != n::EMPTY) {
            let symbol = match arg {
                Arg::Pack(members) => Symbol::Cpp(Cpp::Pack(param.sort, members)),
                _ => self.symbol_of(arg, param.span),
            };
            self.cx.bind(scope, param.name, symbol, param.span);
            if param.sort == Sort::Value {
                self.cx.set_dependence(scope, param.name, param.dependence);
            }
        }
        scope
    }

    /// A site in a function template's declaration, as an instance sees it.
    pub(crate) fn instance_site(&mut self, site: Site<'a>, args: &[Arg<'a>]) -> Site<'a> {
        let params = self.scope_chain(site.scope).find_map(|scope| self.c().templates.headers.get(&scope).copied());
        Site { scope: self.argument_scope(params.unwrap_or(&[]), args, site.scope), ..site }
    }

    /// Parses what a trait or a similar built-in takes: types, or for some an expression.
    pub(crate) fn type_or_value(&mut self) -> Result<Arg<'a>> {
        if self.starts_type_as(Role::Abstract)? {
            return self.type_name().map(Arg::Type);
        }
        self.assignment().map(|value| self.arg_of(value))
    }
}
