//! Checks the bodies of functions, at once or when they are first needed.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::cpp::Deferred;
use gpuc_frontend_core::entity::{Body, FunctionId, VariableId};
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::Symbol;
use gpuc_frontend_core::tree::{Expr, Stmt};
use gpuc_frontend_core::types::Type;
use gpuc_middle::Linkage;
use smallvec::SmallVec;

use super::{Attributes, Param};
use crate::HasState;
use crate::template::{Arg, Env, Sort};
use crate::{BodyState, Parser, Site, Symbol as Cpp};

impl<'a> Parser<'_, 'a> {
    pub(crate) fn defer(&mut self, id: FunctionId<'a>, deferred: Deferred<'a>) {
        let function = &mut self.cx.functions[id];
        function.body = Body::Deferred;
        function.cpp.deferred = Some(&*self.cx.arena.alloc(deferred));
    }

    /// Skips a function's body, including a constructor's initialisers.
    pub(crate) fn skip_body(&mut self) {
        let has_initialisers = self.is(n::COLON);
        while !self.at_end() && !self.is(n::SEMICOLON) {
            let before = self.tokens[self.at.saturating_sub(1)].name;
            let is_body =
                self.is(n::LBRACE) && (!has_initialisers || matches!(before, n::RPAREN | n::RBRACE | n::ELLIPSIS));
            self.skip_group();
            if is_body && !self.is(n::CATCH) {
                return;
            }
        }
    }

    /// The body that an instance takes from its template, or a member from a definition outside its class template.
    pub(crate) fn deferred_body(&mut self, id: FunctionId<'a>) -> Result<Option<Deferred<'a>>> {
        if !self.has_definition(id) {
            return Ok(None);
        }
        let info = self.functions[id].cpp;
        match (info.deferred, info.instance.and_then(|(template, _)| self.template(template).function?.body)) {
            (None, Some(body)) => self.for_instance(id, body).map(Some),
            (own, _) => Ok(own.copied()),
        }
    }

    pub(crate) fn has_definition(&mut self, id: FunctionId<'a>) -> bool {
        let is_known = |this: &Self| {
            let info = &this.functions[id].cpp;
            info.deferred.is_some()
                || info.is_defaulted
                || info.instance.and_then(|(template, _)| this.template(template).function?.body).is_some()
        };
        if let (false, Some(owner)) = (is_known(self), self.functions[id].cpp.owner) {
            let _ = self.read_outer_members(owner, self.functions[id].name);
        }
        is_known(self)
    }

    /// Gives an instance what later declarations of its template have added, and its dependent attributes.
    pub(crate) fn update_instance(&mut self, id: FunctionId<'a>) -> Result<()> {
        let Some((template, args)) = self.functions[id].cpp.instance.filter(|_| self.functions[id].cpp.is_instantiated)
        else {
            return Ok(());
        };
        let function = self.template(template).function.ok_or(Failed)?;
        self.cx.functions[id].inline = self.functions[function.pattern].inline;
        // The symbol is made from the signature without its aliases.
        self.canonical(function.ty);
        self.cx.functions[id].bounds = self.functions[function.pattern].bounds.clone();
        let Some(kept) = function.attributes else { return Ok(()) };
        let mut given = Attributes::default();
        let env = Env::of(args, self.functions[id].span);
        self.at_declaration(self.template(template).header.site, None, |this| {
            this.instance_attributes(Arg::Term(kept), env, &mut given)
        })?;
        self.add_bounds(id, &given);
        Ok(())
    }

    pub(crate) fn check_deferred(&mut self, id: FunctionId<'a>) {
        let function = &self.functions[id];
        let ty = function.ty;
        let span = self.c().first_uses.get(&id).copied().unwrap_or(function.span);
        let describe = |this: &Self| {
            let function = &this.functions[id];
            let verb = if function.cpp.is_defaulted { "is defined implicitly" } else { "is instantiated" };
            (function.cpp.is_instantiated || function.built_in || function.cpp.is_defaulted)
                .then(|| format!("`{}` {verb} here", this.function_text(id)))
        };
        if self.instantiating(span, describe, |this| this.read_deferred(id)).is_err() {
            // A tentative parse may drop its diagnostics, so the body stays deferred, and the next use finds them again.
            let function = &mut self.cx.functions[id];
            function.body = if self.cx.tentative_depth > 0 { Body::Deferred } else { Body::Unfinished };
            function.ty = ty;
        }
    }

    fn read_deferred(&mut self, id: FunctionId<'a>) -> Result<()> {
        let original = self.c().virtuals.originals.get(&id).map_or(id, |it| it.0);
        if self.has_definition(original) && self.functions[original].cpp.is_defaulted {
            return self.write_defaulted_body(id);
        }
        if let (n::CONVERSION, Some(closure)) =
            (self.functions[id].name, self.functions[id].cpp.owner.filter(|&it| self.records[it].class.is_closure))
        {
            return self.write_function_conversion(id, closure);
        }
        let Some(mut deferred) = self.deferred_body(original)? else {
            if original != id && self.c().is_finished {
                return self.unsupported(
                    self.functions[id].span,
                    "a base with virtual bases, whose constructor or destructor another file defines, is not supported",
                );
            }
            // The definition may still come. If it does not, another file must instantiate it.
            if self.c().is_finished {
                self.cx.functions[id].body = Body::Missing;
            }
            return Ok(());
        };
        if let Some(item) = deferred.library {
            deferred.site.tokens = self.cx.tokenize_library(item.file, item.body())?;
        }
        self.update_instance(id)?;
        let point = self.point_of_use(id, deferred.site);
        let outer = std::mem::replace(&mut self.cx.c_mut().point_of_use, point);
        self.visit_outside(deferred.site, |this| this.function_body(id, &deferred));
        self.cx.c_mut().point_of_use = outer;
        Ok(())
    }

    /// Where C++ reads a body that is no template's: where it stands, or at the end of the classes around it.
    fn point_of_use(&self, id: FunctionId<'a>, site: Site<'a>) -> Option<u32> {
        let function = &self.functions[id];
        let classes = self.scope_chain(site.scope).filter_map(|scope| self.class_of_scope(scope));
        let ends = classes
            .map(|class| &self.records[class].class)
            .map(|it| if it.is_open { u32::MAX } else { it.completed_at });
        (!function.built_in && !function.cpp.is_instantiated).then(|| ends.fold(site.point_of_definition, u32::max))
    }

    /// Checks the bodies that device code does not use, but whose errors should be reported or that may be linked with.
    pub(crate) fn check_unused_bodies(&mut self) {
        let mut next = 0;
        while next < self.functions.len() {
            let id = gpuc_middle::id(next);
            let function = &self.functions[id];
            next += 1;
            if !matches!(function.body, Body::Deferred)
                || function.built_in
                || function.cpp.is_pattern
                || function.cpp.is_defaulted && function.linkage == Linkage::Internal
                || function.cpp.owner.is_some_and(|owner| self.records[owner].class.is_closure)
                || function.cpp.is_host
                || function.cpp.is_instantiated && function.linkage == Linkage::Internal
            {
                continue;
            }
            if !function.cpp.is_shared_with_host {
                self.cx.require_body(id);
            } else if function.linkage == Linkage::Linkable
                && self.tentative(|this| this.require_definition(id, Span::NONE)).is_err()
            {
                self.cx.functions[id].linkage = Linkage::Internal;
            }
        }
    }

    /// Checks a body now, as when its result type is deduced.
    pub(crate) fn require_definition(&mut self, id: FunctionId<'a>, span: Span) -> Result<()> {
        let errors = self.error_count();
        self.cx.require_body(id);
        if self.error_count() > errors || errors > 0 && self.has_auto(self.signature(id).result) {
            return Err(Failed);
        }
        if self.has_auto(self.signature(id).result) {
            return self.fail(
                Code::Type,
                span,
                format!("`{}` is used before its result type is known", self.text(self.functions[id].name)),
            );
        }
        Ok(())
    }

    pub(crate) fn function_body(&mut self, id: FunctionId<'a>, definition: &Deferred<'a>) {
        let frame = self.cx.enter_function(id);
        let state = std::mem::take::<BodyState>(&mut self.cx.c_mut().body);
        let start = self.position();
        let mut out = Vec::with_capacity(16);
        let forbids_contraction = self.c().pragmas.forbids_contraction;
        self.note_contraction();
        let outer = (
            std::mem::take(&mut self.header),
            std::mem::take(&mut self.needs_type),
            std::mem::take(&mut self.has_c_linkage),
        );
        // A host function's body is read only for the type of its result.
        self.cx.c_mut().body.is_unevaluated = self.functions[id].cpp.is_host;
        self.cx.c_mut().body.placement = self.c().virtuals.originals.get(&id).map(|it| it.1);
        self.cx.c_mut().body.closure =
            self.functions[id].cpp.owner.filter(|&owner| self.records[owner].class.is_closure);
        let result = self.in_new_scope(|this| {
            if this.cpp && !this.is_library {
                let scope = this.scope;
                this.cx.c_mut().function_scopes.insert(scope, id);
            }
            this.receive_params(id, definition)?;
            this.guarded(&mut out, |this, out| {
                for length in definition.params.iter().filter_map(|param| param.length) {
                    let site = Site { tokens: length.tokens, ..this.site() };
                    out.push(Stmt::Expr(this.visit(site, |this| this.decayed_length())?));
                }
                this.member_initialisers(id, out)?;
                this.expect(n::LBRACE)?;
                this.statements_until(n::RBRACE, out);
                this.expect(n::RBRACE).map(drop)
            })
        });
        (self.header, self.needs_type, self.has_c_linkage) = outer;
        if result.is_err() {
            self.go_to(start);
            self.skip_body();
        }
        let signature = self.signature(id);
        if self.has_auto(signature.result) {
            self.cx.functions[id].ty = self.function_type(Type::VOID, signature.params, signature.variadic);
        } else if self.functions[id].name == n::MAIN && signature.result == Type::INT {
            out.push(Stmt::Return(Some(self.int(0, Type::INT, self.token.span)), self.since(self.token.span)));
        }
        // A kernel instance's type is checked only here, where an error cannot be mistaken for a substitution failure.
        if self.functions[id].is_kernel {
            let _ = self.check_kernel_type(self.functions[id].ty, self.functions[id].span);
        }
        self.cx.c_mut().body = state;
        self.cx.c_mut().pragmas.forbids_contraction = forbids_contraction;
        self.cx.leave_function(frame, &out);
    }

    /// Parses the brackets of an array parameter, and returns its length.
    fn decayed_length(&mut self) -> Result<Expr<'a>> {
        self.bracketed(n::LBRACKET, n::RBRACKET, |this| {
            while this.is(n::STATIC) || this.qualifier().is_some() {
                this.bump();
            }
            this.assignment().and_then(|length| this.integer_operand(length))
        })
    }

    fn receive_params(&mut self, id: FunctionId<'a>, definition: &Deferred<'a>) -> Result<()> {
        let signature = self.signature(id);
        let span = self.functions[id].span;
        let mut variables = SmallVec::<[VariableId<'a>; 8]>::new();
        if self.functions[id].cpp.is_method {
            variables.push(self.cx.new_local(n::THIS, signature.params[0], span));
            self.cx.c_mut().body.this = Some(self.cx.variable(variables[0], span));
        }
        variables.extend(self.declare_params(definition.params, definition.empty_packs));
        // A function that a typedef declares has no names for its parameters.
        let unnamed = signature.params.iter().skip(variables.len());
        variables.extend(unnamed.map(|&ty| self.cx.new_local(n::EMPTY, ty, span)));
        self.cx.functions[id].params = self.list(&variables);
        for (param, &variable) in definition.params.iter().zip(&variables).filter(|(param, _)| param.is_grid_constant) {
            if !self.functions[id].is_kernel {
                return self.fail(Code::Declaration, param.span, "only a kernel has `__grid_constant__` parameters");
            }
            self.cx.variables[variable].is_grid_constant = true;
        }
        definition.params.iter().try_for_each(|param| self.require_concrete(param.ty, param.span))?;
        if signature.result.is_void() || self.has_auto(signature.result) {
            Ok(())
        } else {
            self.require_complete(signature.result, span)
        }
    }

    pub(crate) fn declare_params(
        &mut self,
        params: &[Param<'a>],
        empty_packs: &[Name],
    ) -> SmallVec<[VariableId<'a>; 8]> {
        let variables: SmallVec<[VariableId<'a>; 8]> =
            params.iter().map(|param| self.cx.new_local(param.name, param.ty, param.span)).collect();
        for (at, param) in params.iter().enumerate().filter(|(_, param)| param.name != n::EMPTY) {
            if !param.is_in_pack {
                let _ = self.cx.declare(param.name, Symbol::Variable(variables[at]), param.span);
                self.cx.set_dependence(self.scope, param.name, param.dependence);
            } else if at == 0 || params[at - 1].name != param.name {
                let count = params[at..].iter().take_while(|next| next.name == param.name).count();
                let members = self.arena.alloc_slice_fill_with(count, |member| Arg::Variable(variables[at + member]));
                self.cx.bind(self.cx.scope, param.name, Symbol::Cpp(Cpp::Pack(Sort::Value, members)), param.span);
            }
        }
        self.bind_empty_packs(empty_packs);
        variables
    }
}
