//! Function templates: their declarations, and the declarations of their instances.

use gpuc_base::{Code, Diagnostic, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::cpp::{Deferred, Friend, Overloads, Param, Site};
use gpuc_frontend_core::entity::{Body, FunctionId};
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{Callable, ScopeId, Symbol};
use gpuc_frontend_core::tree::Expr;
use gpuc_frontend_core::types::{FunctionType, Type, TypeKind};
use gpuc_middle::Linkage;
use smallvec::SmallVec;

use super::deduce::{Deduction, Slack};
use super::{Arg, Args, Env, Form, FunctionTemplate, Header, Kind, Rejection, TemplateId, node_of};
use crate::decl::{Declarator, Specifiers};
use crate::{HasState, Parser};

impl<'a> Parser<'_, 'a> {
    /// The function that access checks take for the current one, while a template's signature is substituted.
    pub(crate) fn accessor_for(&self, template: TemplateId) -> Option<Callable<'a>> {
        Some(Callable::Template(template))
    }

    /// The open header, with the parameters that `auto` added to it.
    pub(crate) fn current_header(&mut self) -> Header<'a> {
        let params = self.list(&self.header.params);
        Header { params, constraint: self.header.constraint, site: Site { scope: self.scope, ..self.site() } }
    }

    /// Declares the function template whose header is open, with its body if one follows.
    pub(crate) fn function_template(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator<'a>,
    ) -> Result<TemplateId> {
        let mut header = self.current_header();
        header.site.scope = declarator.scope;
        if declarator.id.qualifier.is_some() {
            self.cx.c_mut().templates.headers.insert(declarator.scope, header.params);
        }
        let id = declarator.id;
        let home = self.function_home(specifiers, declarator);
        self.check_function(specifiers, declarator, home)?;
        self.uncover(home, id.name);
        let template = match self.earlier_template(home, &header, declarator) {
            Some(template) => {
                self.merge_header(template, &header);
                template
            }
            None if id.qualifier.is_some() => {
                return self.fail(
                    Code::Declaration,
                    id.span,
                    format!("no template `{}` with these parameters was declared there", self.text(id.name)),
                );
            }
            None => self.new_function_template(specifiers, declarator, home, header),
        };
        let pattern = self.template(template).function.ok_or(Failed)?.pattern;
        self.add_function_attributes(pattern, specifiers, declarator);
        self.cx.functions[pattern].linkage = Linkage::Internal;
        if let Some(function) = self.template_mut(template).function.as_mut() {
            function.attributes = declarator.attributes.dependent.or(function.attributes);
        }
        if specifiers.is_friend {
            self.befriend(Friend::Template(template));
        }
        match id.qualifier {
            None if specifiers.is_friend => self.add_friend(home, id.name, Callable::Template(template), id.span)?,
            None => self.add_callable(home, id.name, Callable::Template(template), id.span)?,
            Some(_) => {}
        }
        self.template_body(template, pattern, declarator).map(|()| template)
    }

    pub(crate) fn new_function_template(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator<'a>,
        home: ScopeId,
        header: Header<'a>,
    ) -> TemplateId {
        let pattern = self.make_function(specifiers, declarator, home);
        self.cx.functions[pattern].cpp.is_pattern = true;
        self.cx.functions[pattern].cpp.is_mangled = !self.is_library;
        self.cx.functions[pattern].linkage = Linkage::Internal;
        let template = self.new_template(Kind::Function, declarator.id.name, declarator.id.span, home, header);
        self.template_mut(template).function = Some(FunctionTemplate {
            pattern,
            ty: declarator.ty,
            body: None,
            explicit_if: specifiers.explicit_if,
            attributes: None,
        });
        template
    }

    fn template_body(
        &mut self,
        template: TemplateId,
        pattern: FunctionId<'a>,
        declarator: &Declarator<'a>,
    ) -> Result<()> {
        if self.is(n::EQ) && self.peek(1) == n::DELETE {
            self.seek(self.at + 2);
            self.cx.functions[pattern].cpp.is_deleted = true;
        }
        if !self.at_body() {
            return if self.library_body.is_some() || self.at_end() {
                Ok(())
            } else {
                self.expect(n::SEMICOLON).map(drop)
            };
        }
        let site = Site { scope: declarator.scope, ..self.site() };
        let body = &*self.arena.alloc(Deferred {
            site,
            params: declarator.params,
            empty_packs: declarator.empty_packs,
            library: self.library_body,
        });
        self.skip_body();
        // A member's explicit specialisation replaces the definition that its class's instance came with.
        let is_replacement = declarator.id.qualifier.is_some()
            && self.functions[pattern].cpp.owner.is_some_and(|it| self.is_instantiated_class(it));
        let is_instantiated = self.c().reads_outer_member;
        match self.template_mut(template).function.as_mut().ok_or(Failed)? {
            FunctionTemplate { body: Some(_), .. } if is_instantiated => Ok(()),
            FunctionTemplate { body: Some(_), .. } if !is_replacement => {
                let message = format!("`{}` is defined twice", self.text(declarator.id.name));
                let diagnostic = Diagnostic::error(Code::Redefinition, declarator.id.span, message);
                Err(self.report(diagnostic.label(self.template(template).span, "first declared here")))
            }
            function => {
                function.body = Some(body);
                Ok(())
            }
        }
    }

    /// The template that this declaration declares again.
    fn earlier_template(
        &mut self,
        home: ScopeId,
        header: &Header<'a>,
        declarator: &Declarator<'a>,
    ) -> Option<TemplateId> {
        let Symbol::Functions(all) = self.declared_before(home, declarator.id.name)? else { return None };
        let defines = self.at_body();
        [false, true].into_iter().find_map(|is_loose| {
            all.iter().find_map(|&callable| {
                let Callable::Template(id) = callable else { return None };
                let known = self.template(id);
                let function = known.function.filter(|_| self.is_same_home(known.home, home))?;
                let known = known.header;
                // Two definitions whose canonical forms agree may still differ in which substitutions fail.
                let is_rival = is_loose && defines && function.body.is_some() && declarator.id.qualifier.is_none();
                let is_same = !is_rival
                    && known.params.len() == header.params.len()
                    && self.has_same_qualifiers(function.pattern, declarator)
                    && self.is_same_arg(Some(Arg::Type(function.ty)), Some(Arg::Type(declarator.ty)), is_loose)
                    && self.are_same_params(known.params, header.params, is_loose)
                    && self.is_same_arg(known.constraint, header.constraint, is_loose)
                    && self.is_same_arg(
                        self.functions[function.pattern].cpp.constraint,
                        declarator.constraint,
                        is_loose,
                    )
                    && (!is_loose || self.fail_alike(function.ty, declarator.ty));
                is_same.then_some(id)
            })
        })
    }

    /// Whether two types with one canonical form also name the same members and expressions, which an alias may drop.
    fn fail_alike(&mut self, own: Type, other: Type) -> bool {
        let [own, other] = [own, other].map(|ty| {
            let mut found = Vec::new();
            self.dropped_parts(Arg::Type(ty), &mut found);
            found
        });
        own == other
    }

    fn dropped_parts(&mut self, arg: Arg<'a>, found: &mut Vec<Arg<'a>>) {
        let Some(ty) = node_of(arg).filter(|&ty| self.is_dependent(ty)) else { return };
        match self.kind(ty) {
            TypeKind::Pointer(to) | TypeKind::Reference(to) | TypeKind::RvalueReference(to) => {
                self.dropped_parts(Arg::Type(to), found)
            }
            TypeKind::Function(it) => {
                it.params.iter().chain([&it.result]).for_each(|&part| self.dropped_parts(Arg::Type(part), found))
            }
            TypeKind::Dependent(Form::Instance, parts) => {
                let plain = self.without_alias(ty);
                if !self.is_dependent(plain) {
                    found.extend(parts[1..].iter().map(|&part| self.canonical_arg(part)));
                }
            }
            _ => {}
        }
    }

    /// Starts a deduction with the explicit arguments of a call.
    fn explicit_deduction(&mut self, template: TemplateId, explicit: &[Arg<'a>], span: Span) -> Option<Deduction<'a>> {
        let mut found = Deduction::new(self.template(template).header.params);
        if explicit.is_empty() {
            return Some(found);
        }
        let site = self.template(template).header.site;
        let convert = |this: &mut Self| {
            let mut bound = Args::new();
            for (at, &arg) in explicit.iter().enumerate() {
                let Some(param) = found.params.get(at) else {
                    return this.fail(Code::Arguments, span, "there are too many template arguments");
                };
                if param.is_pack {
                    let Arg::Pack(prefix) = this.converted_pack(&explicit[at..], param, Env::of(&bound, span))? else {
                        break;
                    };
                    found.prefix = prefix;
                    break;
                }
                bound.push(this.converted_argument(arg, param, Env::of(&bound, span))?);
                found.slots[at] = Some(bound[at]);
            }
            found.given = bound.len();
            Ok(())
        };
        self.substitution(|this| this.at_declaration(site, this.accessor_for(template), convert)).map(|()| found)
    }

    /// The instance that a call with these arguments would use. `by_user` allows user-defined conversions.
    pub(crate) fn deduce_call(
        &mut self,
        template: TemplateId,
        explicit: &[Arg<'a>],
        args: &[Expr<'a>],
        by_user: bool,
        span: Span,
    ) -> Option<FunctionId<'a>> {
        let function = self.template(template).function?;
        let signature = self.as_function(function.ty)?;
        let declared = self.functions[function.pattern].cpp.params;
        let is_pack = |this: &Self, ty| this.pattern_of(Arg::Type(ty)).is_some();
        let least = signature
            .params
            .iter()
            .zip(declared)
            .filter(|(ty, param)| param.default.is_none() && !is_pack(self, **ty))
            .count();
        let is_open = signature.variadic || signature.params.iter().any(|&ty| is_pack(self, ty));
        if args.len() < least || args.len() > signature.params.len() && !is_open {
            return self.reject(Rejection::Count);
        }
        let mut found = self.explicit_deduction(template, explicit, span)?;
        let class_params = self.c().guide_params.get(&template).copied().unwrap_or(0);
        let outer = std::mem::replace(&mut self.cx.c_mut().class_params, class_params);
        let pairs = self.deduce_arguments(signature.params, args, &mut found);
        self.cx.c_mut().class_params = outer;
        let pairs = pairs?;
        // A parameter that depends on nothing is checked before any substitution, which might be a hard error.
        for &(at, param) in pairs
            .iter()
            .filter(|_| found.params.iter().any(|it| it.default.is_some()) || found.has_gaps || found.given > 0)
        {
            if !self.is_dependent(param) && !args[at].ty.is_error() && self.rank(args[at], param, by_user).is_none() {
                return self.reject(Rejection::Conversion(at, param));
            }
        }
        let deduced = self.deduced_arguments(template, &found, span)?;
        let instance = self.function_instance(template, &deduced, span)?;
        let made = self.signature(instance).params;
        let made = &made[usize::from(self.functions[instance].cpp.is_method)..];
        // A class that was deduced in part must be the argument's own or a base of it. No conversion makes up for that.
        for &(at, param) in pairs.iter().filter(|_| found.has_gaps) {
            let written = self.without_alias(self.referent(param).unwrap_or(param));
            let is_deduced = matches!(self.kind(written), TypeKind::Dependent(Form::Instance, _))
                && args[at].ty != Type::UNTYPED
                && self.can_deduce(Arg::Type(written), found.given);
            if is_deduced
                && made.get(at).is_some_and(|&ty| !self.is_kind_of(args[at].ty, self.referent(ty).unwrap_or(ty)))
            {
                return self.reject(Rejection::Shape(at, param));
            }
        }
        Some(instance)
    }

    /// Deduces from all arguments, and returns the position and the parameter of each that is in no pack.
    fn deduce_arguments(
        &mut self,
        params: &[Type],
        args: &[Expr<'a>],
        found: &mut Deduction<'a>,
    ) -> Option<SmallVec<[(usize, Type); 8]>> {
        let mut pairs = SmallVec::new();
        let mut next = 0;
        for (position, &param) in params.iter().enumerate() {
            self.cx.c_mut().rejection = Rejection::Shape(next, param);
            let Some(Arg::Type(pattern)) = self.pattern_of(Arg::Type(param)) else {
                let Some(&arg) = args.get(next) else { continue };
                if !arg.ty.is_error() && !self.deduce_argument(param, arg, found) {
                    return None;
                }
                pairs.push((next, param));
                next += 1;
                continue;
            };
            if position + 1 < params.len() {
                // A pack that is not last takes only its explicit members.
                let mut length = 0;
                self.each_pack(Arg::Type(pattern), &mut |form, members| match form {
                    Form::ParamPack(at) if at as usize == found.given => length = found.prefix.len(),
                    _ => length = length.max(members.len()),
                });
                next += length;
                continue;
            }
            let rest = args.get(next..).unwrap_or(&[]);
            let unify_one = |this: &mut Self, index: usize, found: &mut Deduction<'a>| {
                this.deduce_argument(pattern, rest[index], found).then_some(false)
            };
            if !self.unify_expansion(Arg::Type(pattern), rest.len(), found, unify_one) {
                return None;
            }
        }
        Some(pairs)
    }

    /// The instance whose type, without `this`, is `ty`. With no type, the explicit arguments and defaults must suffice.
    pub(crate) fn deduce_function(
        &mut self,
        template: TemplateId,
        explicit: &[Arg<'a>],
        ty: Option<Type>,
        span: Span,
    ) -> Option<FunctionId<'a>> {
        let pattern = self.as_function(self.template(template).function?.ty)?;
        let mut found = self.explicit_deduction(template, explicit, span)?;
        if let Some(actual) = ty.and_then(|ty| self.as_function(ty)) {
            let [own, other] = [pattern, actual].map(|it| it.params.iter().copied().map(Arg::Type).collect::<Args>());
            // An explicit argument may differ from the parameter's type by the adjustments that parameters get.
            let mut blind = Deduction {
                slots: smallvec::smallvec![None; found.slots.len()],
                given: found.slots.len(),
                ..found.clone()
            };
            let fits = (self.has_auto(pattern.result)
                || self.unify(pattern.result, actual.result, Slack::default(), &mut blind))
                && self.unify_lists(&own, &other, &mut blind);
            if !fits {
                return self.reject(Rejection::Count);
            }
            for (slot, deduced) in found.slots.iter_mut().zip(blind.slots) {
                *slot = slot.or(deduced);
            }
        }
        let deduced = self.deduced_arguments(template, &found, span)?;
        self.function_instance(template, &deduced, span)
    }

    /// The instance of a conversion function template that gives `to`, after [temp.deduct.conv].
    pub(crate) fn deduce_conversion(&mut self, template: TemplateId, to: Type, span: Span) -> Option<FunctionId<'a>> {
        let result = self.as_function(self.template(template).function?.ty)?.result;
        let result = self.without_alias(result);
        let mut pattern = self.referent(result).unwrap_or(result);
        let mut actual = self.referent(to).unwrap_or(to.unqualified());
        if self.referent(to).is_none() {
            pattern = self.decayed(pattern);
        } else if self.referent(result).is_none() {
            actual = actual.unqualified();
        }
        let params = self.template(template).header.params;
        let less_qualified =
            self.pointee(actual).map_or(actual.unqualified(), |target| self.pointer_to(target.unqualified()));
        let found = [actual, less_qualified].into_iter().find_map(|actual| {
            let mut found = Deduction::new(params);
            (!self.is_dependent(pattern) || self.unify(pattern, actual, Slack::default(), &mut found)).then_some(found)
        })?;
        let deduced = self.deduced_arguments(template, &found, span)?;
        self.function_instance(template, &deduced, span)
    }

    /// The instance with exactly these arguments, one for each parameter.
    pub(crate) fn instance_with(&mut self, template: TemplateId, args: &[Arg<'a>]) -> Option<FunctionId<'a>> {
        let (Header { params, site, .. }, span) = (self.template(template).header, self.template(template).span);
        let convert = |this: &mut Self| {
            let mut bound = Args::new();
            for (param, &arg) in params.iter().zip(args) {
                bound.push(match arg {
                    Arg::Pack(members) if param.is_pack => {
                        this.converted_pack(members, param, Env::of(&bound, span))?
                    }
                    _ if param.is_pack => return Err(Failed),
                    _ => this.converted_argument(arg, param, Env::of(&bound, span))?,
                });
            }
            if params.len() == args.len() { Ok(bound) } else { Err(Failed) }
        };
        let bound = self.substitution(|this| this.at_declaration(site, this.accessor_for(template), convert))?;
        self.function_instance(template, &bound, span)
    }

    /// Declares an instance, unless its constraints or the substitution into its type fail.
    fn function_instance(&mut self, template: TemplateId, args: &[Arg<'a>], span: Span) -> Option<FunctionId<'a>> {
        let known = |this: &Self| match this.template(template).instances.get(args) {
            Some(&Symbol::Functions(&[Callable::Function(known)])) => Some(known),
            _ => None,
        };
        if let Some(known) = known(self) {
            return Some(known);
        }
        if !self.meets_constraints(template, args, span) {
            return None;
        }
        let function = self.template(template).function?;
        let site = self.template(template).header.site;
        let env = Env::of(args, span);
        let substitute = |this: &mut Self| {
            let ty = this.substitute_type(function.ty, env)?;
            let is_explicit = function
                .explicit_if
                .map(|it| this.substitute_expr(Arg::Term(it), env).and_then(|it| this.constant_truth(it)))
                .transpose()?;
            let params = this.instance_params(this.functions[function.pattern].cpp.params, env)?.0;
            Ok((this.as_function(ty).ok_or(Failed)?, is_explicit, params))
        };
        let (signature, is_explicit, params) = self.substitution(|this| {
            this.deeper(span, |this| this.at_declaration(site, this.accessor_for(template), substitute))
        })?;
        if let Some(known) = known(self) {
            return Some(known);
        }
        let args = self.list(args);
        let mut made = self.functions[function.pattern].clone();
        let this = self.signature(function.pattern).params.first().filter(|_| made.cpp.is_method);
        let all: SmallVec<[Type; 8]> = this.into_iter().chain(signature.params).copied().collect();
        made.ty = self.intern_type(TypeKind::Function(FunctionType { params: self.list(&all), ..signature }));
        made.body = Body::Deferred;
        made.cpp.is_pattern = false;
        made.cpp.is_instantiated = true;
        made.cpp.is_explicit = is_explicit.unwrap_or(made.cpp.is_explicit);
        made.cpp.constraint = None;
        made.cpp.instance = Some((template, args));
        made.cpp.params = params;
        let id = self.cx.functions.alloc(made);
        self.count_instance(super::flattened(args).len());
        let symbol = Symbol::Functions(self.list(&[Callable::Function(id)]));
        self.template_mut(template).instances.insert(args, symbol);
        Some(id)
    }

    /// An instance's parameters, and the names of the packs among them that are empty.
    pub(crate) fn instance_params(
        &mut self,
        patterns: &[Param<'a>],
        env: Env<'_, 'a>,
    ) -> Result<(&'a [Param<'a>], Vec<Name>)> {
        let mut params = SmallVec::<[Param<'a>; 8]>::new();
        let mut empty_packs = Vec::new();
        for pattern in patterns {
            let is_in_pack = pattern.is_in_pack || self.pattern_of(Arg::Type(pattern.ty)).is_some();
            let types = self.substitute_list(&[Arg::Type(pattern.ty)], env)?;
            empty_packs.extend(types.is_empty().then_some(pattern.name));
            params.extend(types.into_iter().filter_map(node_of).map(|ty| Param {
                ty: self.adjusted_param(ty),
                is_in_pack,
                ..*pattern
            }));
        }
        Ok((self.list(&params), empty_packs))
    }

    /// A body or a condition of a template's declaration, as one of its instances sees it.
    pub(crate) fn for_instance(&mut self, id: FunctionId<'a>, deferred: &Deferred<'a>) -> Result<Deferred<'a>> {
        let Some((template, args)) = self.functions[id].cpp.instance.filter(|_| self.functions[id].cpp.is_instantiated)
        else {
            return Ok(*deferred);
        };
        let env = Env::of(args, self.functions[id].span);
        let (params, mut empty_packs) = self.at_declaration(deferred.site, self.accessor_for(template), |this| {
            this.instance_params(deferred.params, env)
        })?;
        empty_packs.extend(deferred.empty_packs);
        Ok(Deferred {
            site: self.instance_site(deferred.site, args),
            params,
            empty_packs: self.list(&empty_packs),
            ..*deferred
        })
    }

    /// The instance, or the member of a class's instance, that an explicit specialisation, an explicit instantiation or
    /// a friend declaration names.
    pub(crate) fn named_instance(&mut self, declarator: &Declarator<'a>) -> Result<FunctionId<'a>> {
        let id = declarator.id;
        let symbol = match id.qualifier {
            Some(scope) => self.meaning_in(scope, id.name),
            None if id.args.is_some() && id.symbol.is_some() => id.symbol,
            None => self.meaning(id.name),
        };
        let callables = if let Some(Symbol::Functions(all)) = symbol { all } else { &[] };
        let overloads = Overloads { template_args: id.args, ..Overloads::of(id.name, callables) };
        let suits = |this: &mut Self, function: FunctionId<'a>| {
            let own = this.declared_signature(function);
            let wanted = this.as_function(declarator.ty).unwrap_or(own);
            (own.params, own.variadic) == (wanted.params, wanted.variadic)
                && (own.result == wanted.result || this.has_auto(wanted.result))
                && this.has_same_qualifiers(function, declarator)
                && (id.qualifier.is_some() || this.functions[function].cpp.instance.is_some())
        };
        self.function_where(&overloads, Some(declarator.ty), suits).ok_or_else(|| {
            self.error(
                Code::Declaration,
                id.span,
                format!("no one template `{}` has an instance of this type", self.text(id.name)),
            )
        })
    }
}
