//! Declares functions, and matches each declaration with earlier ones.

use gpuc_base::{Code, Diagnostic, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::cpp::{Access, Dependence, Friend, FunctionInfo};
use gpuc_frontend_core::entity::{Body, FunctionId};
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{Callable, ScopeId, ScopeKind, Symbol};
use gpuc_frontend_core::token::Mode;
use gpuc_frontend_core::types::{FunctionType, RecordId, Type, TypeKind};
use gpuc_middle::{Inline, LaunchBounds, Linkage};

use super::{Attributes, Declarator, Deferred, Param, Specifiers, StorageClass};
use crate::HasState;
use crate::{Parser, Site};

impl<'a> Parser<'_, 'a> {
    /// Declares a function, and returns whether a body followed.
    pub(crate) fn function(&mut self, specifiers: &Specifiers, declarator: &Declarator<'a>) -> Result<bool> {
        let mut declarator = *declarator;
        if declarator.is_old_style
            && !declarator.params.is_empty()
            && !matches!(self.token.name, n::SEMICOLON | n::COMMA)
        {
            self.old_style_parameters(&mut declarator)?;
        }
        // An `auto` among the parameters has made the function a template.
        if !self.header.params.is_empty() {
            let result = self.function_template(specifiers, &declarator);
            self.header = Default::default();
            return result.map(|_| true);
        }
        let id = self.declare_function(specifiers, &declarator)?;
        self.function_definition(id, &declarator)
    }

    pub(crate) fn at_body(&self) -> bool {
        self.is(n::LBRACE)
            || self.cpp && matches!(self.token.name, n::COLON | n::TRY)
            || self.library_body.is_some() && self.at_end()
    }

    pub(crate) fn function_definition(&mut self, id: FunctionId<'a>, declarator: &Declarator<'a>) -> Result<bool> {
        if self.cpp && self.is(n::EQ) {
            return self.function_with_equals(id, declarator).map(|()| false);
        }
        if !self.at_body() {
            return Ok(false);
        }
        let function = &self.functions[id];
        let span = declarator.id.span;
        let is_in_class = self.class_of_scope(self.home_scope()).is_some();
        let is_instantiated = self.is_in_instance() && function.cpp.instance.is_none();
        if self.frame.function.is_some() && !is_in_class {
            return self.fail(Code::Misplaced, span, "a function cannot be defined inside another");
        }
        let is_replaceable =
            function.cpp.is_instantiated && matches!(function.body, Body::Deferred) && function.cpp.deferred.is_none();
        if !matches!(function.body, Body::Missing) && !is_replaceable {
            if self.c().reads_outer_member {
                self.skip_body();
                return Ok(true);
            }
            let message = format!("`{}` is defined twice", self.text(function.name));
            return Err(self.report(
                Diagnostic::error(Code::Redefinition, span, message).label(function.span, "first defined here"),
            ));
        }
        let is_lazy = is_in_class
            || function.cpp.owner.is_some_and(|owner| !self.records[owner].class.virtual_bases.is_empty())
            || is_instantiated
            || self.is_library
            || function.cpp.is_host
            || function.cpp.is_shared_with_host;
        let function = &mut self.cx.functions[id];
        function.span = span;
        function.cpp.is_instantiated = is_instantiated;
        function.cpp.lacks_prototype = false;
        let site = Site { scope: declarator.scope, ..self.site() };
        let deferred = Deferred {
            site,
            params: declarator.params,
            empty_packs: declarator.empty_packs,
            library: self.library_body,
        };
        if is_lazy {
            let start = self.at;
            self.defer(id, deferred);
            self.skip_body();
            if is_in_class && self.functions[id].cpp.is_host && self.names_launcher(start..self.at) {
                self.search_later(id);
            }
        } else {
            self.within(declarator.scope, |this| this.function_body(id, &deferred));
        }
        Ok(true)
    }

    /// Parses `= default`, `= delete` or `= 0`.
    fn function_with_equals(&mut self, id: FunctionId<'a>, declarator: &Declarator<'a>) -> Result<()> {
        self.bump();
        let word = self.bump();
        let is_first = declarator.id.qualifier.is_none();
        match word.name {
            n::DELETE => {
                self.cx.functions[id].cpp.is_deleted = true;
                self.cx.functions[id].cpp.is_not_user_provided = true;
            }
            n::DEFAULT => self.default_function(id, is_first, word.span)?,
            n::ZERO if self.functions[id].cpp.is_virtual => self.cx.functions[id].cpp.is_pure = true,
            _ => {
                return self.fail(
                    Code::Syntax,
                    word.span,
                    "a function can be `= default`, `= delete` or, if it is virtual, `= 0`",
                );
            }
        }
        Ok(())
    }

    /// Parses the old-style declarations between `f(a, b)` and its body.
    fn old_style_parameters(&mut self, declarator: &mut Declarator<'a>) -> Result<()> {
        let mut params = declarator.params.to_vec();
        let mut untyped: Vec<Name> = params.iter().map(|param| param.name).collect();
        while !self.is(n::LBRACE) {
            let specifiers = self.specifiers()?;
            loop {
                let typed = self.named_declarator(&specifiers)?;
                let Some(param) = params.iter_mut().find(|param| param.name == typed.id.name) else {
                    return self.fail(
                        Code::Declaration,
                        typed.id.span,
                        format!("`{}` is not a parameter", self.text(typed.id.name)),
                    );
                };
                param.ty = self.adjusted_param(typed.ty);
                untyped.retain(|&name| name != typed.id.name);
                if !self.eat(n::COMMA) {
                    break;
                }
            }
            self.expect(n::SEMICOLON)?;
        }
        let note = if untyped.is_empty() { "" } else { ", and those with no type are `int`" };
        self.warn(Code::OldStyle, declarator.id.span, format!("the parameters are declared in the old style{note}"));
        let passed: Vec<Type> = params.iter().map(|param| self.argument_promotion(param.ty)).collect();
        let result = self.as_function(declarator.ty).map_or(Type::INT, |function| function.result);
        declarator.ty = self.function_type(result, &passed, false);
        declarator.params = self.list(&params);
        declarator.is_old_style = false;
        Ok(())
    }

    /// The scope that a function belongs to.
    pub(crate) fn function_home(&self, specifiers: &Specifiers, declarator: &Declarator<'a>) -> ScopeId {
        let home = self.home_scope();
        let is_outer = specifiers.is_friend || self.scopes.all[home].kind == ScopeKind::Block;
        declarator.id.qualifier.unwrap_or(if is_outer { self.namespace_around(home) } else { home })
    }

    /// A function's type with `this` before its parameters.
    pub(crate) fn method_type(&self, owner: RecordId<'a>, declarator: &Declarator<'a>) -> Type {
        let this = self.pointer_to(self.intern_type(TypeKind::Record(owner)).with(declarator.method_qualifiers));
        self.as_function(declarator.ty).map_or(Type::ERROR, |function| {
            self.function_type(function.result, &[&[this], function.params].concat(), function.variadic)
        })
    }

    /// Makes the function for a declaration, without binding its name.
    pub(crate) fn make_function(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator<'a>,
        home: ScopeId,
    ) -> FunctionId<'a> {
        let owner = self.class_of_scope(home);
        let is_heap_operator = declarator.id.name.is_among(n::NEW_OPERATOR, n::DELETE_ARRAY_OPERATOR);
        let is_method = owner.is_some() && specifiers.storage != StorageClass::Static && !is_heap_operator;
        let ty = owner.filter(|_| is_method).map_or(declarator.ty, |owner| self.method_type(owner, declarator));
        let id = self.cx.new_function(declarator.id.name, ty, Mode::C, declarator.id.span);
        let is_private = self.is_library
            || self.is_in_instance()
            || self.is_in_unnamed_namespace()
            || self.class_of_scope(self.home_scope()).is_some() && self.at_body();
        let cpp = FunctionInfo {
            is_mangled: self.cpp && !self.is_library && (!self.has_c_linkage || owner.is_some()),
            is_host: self.has_host() && (owner.is_none() || self.frame.function.is_none()),
            is_explicit: specifiers.is_explicit,
            lacks_prototype: declarator.is_old_style,
            is_method,
            needs_rvalue: declarator.needs_rvalue,
            is_final: declarator.is_final,
            // A member of an instance may be defined outside its class template.
            is_instantiated: owner.is_some_and(|owner| self.is_instantiated_class(owner)),
            access: owner.map_or(Access::Public, |owner| self.records[owner].class.access),
            exceptions: declarator.exceptions,
            constraint: declarator.constraint,
            owner,
            params: declarator.params,
            ..FunctionInfo::default()
        };
        let function = &mut self.cx.functions[id];
        function.home = home;
        function.cpp = cpp;
        if cpp.is_instantiated {
            function.body = Body::Deferred;
        }
        function.is_file_local = specifiers.storage == StorageClass::Static && owner.is_none();
        function.linkage = if is_private || function.is_file_local { Linkage::Internal } else { Linkage::Linkable };
        self.add_function_attributes(id, specifiers, declarator);
        id
    }

    pub(crate) fn add_function_attributes(
        &mut self,
        id: FunctionId<'a>,
        specifiers: &Specifiers,
        declarator: &Declarator<'a>,
    ) {
        let given = declarator.attributes;
        let has_host = self.has_host();
        let cpp = self.cpp;
        let function = &mut self.cx.functions[id];
        function.is_kernel |= given.is_kernel;
        function.is_merged |= cpp && function.is_kernel && specifiers.is_inline;
        function.symbol = declarator.symbol.or(function.symbol);
        function.cpp.is_constexpr |= specifiers.is_constexpr;
        function.cpp.never_returns |= given.never_returns;
        function.cpp.is_consteval |= specifiers.is_consteval;
        if given.is_kernel || given.is_device || specifiers.is_constexpr {
            function.cpp.is_host = false;
            function.cpp.is_shared_with_host = has_host && (given.is_host || !given.is_kernel && !given.is_device);
        } else if given.is_host && cpp {
            function.cpp.is_host = true;
        }
        if given.inline != Inline::Auto {
            function.inline = given.inline;
        }
        if function.is_kernel && !function.cpp.is_instantiated {
            function.linkage = Linkage::Exported;
        } else if specifiers.is_inline && (cpp || specifiers.storage != StorageClass::Extern)
            || specifiers.is_constexpr
            || function.cpp.is_host
        {
            function.linkage = if function.is_kernel { function.linkage } else { Linkage::Internal };
        }
        self.add_bounds(id, &given);
    }

    pub(super) fn add_bounds(&mut self, id: FunctionId<'a>, given: &Attributes) {
        if given.max_threads > 0 || given.max_registers > 0 || given.has_clusters {
            let has_clusters = self.cx.options.arch.target().cluster_blocks > 1;
            add_launch_bounds(self.cx.functions[id].bounds.get_or_insert_default(), given, has_clusters);
        }
    }

    /// A function's type as it is declared: without `this`, and with the qualifiers of a method.
    pub(crate) fn declared_signature(&self, id: FunctionId<'a>) -> FunctionType<'a> {
        let info = &self.functions[id].cpp;
        let signature = self.signature(id);
        let (this, params) = signature.params.split_at(usize::from(info.is_method));
        let own = this.first().and_then(|&this| self.pointee(this)).map_or(0, Type::qualifiers);
        let reference = info
            .needs_rvalue
            .map_or(0, |is_rvalue| if is_rvalue { FunctionType::RVALUE } else { FunctionType::LVALUE });
        FunctionType { params, qualifiers: own | reference, ..signature }
    }

    pub(crate) fn has_same_qualifiers(&self, id: FunctionId<'a>, declarator: &Declarator<'a>) -> bool {
        self.declared_signature(id).qualifiers & (Type::CONST | Type::VOLATILE) == declarator.method_qualifiers
            && self.functions[id].cpp.needs_rvalue == declarator.needs_rvalue
    }

    pub(super) fn check_kernel_type(&mut self, ty: Type, span: Span) -> Result<()> {
        if self.as_function(ty).is_some_and(|it| it.result.is_void() && !it.variadic) {
            return Ok(());
        }
        self.fail(Code::Declaration, span, "a kernel returns `void`, and takes a fixed list of parameters")
    }

    fn declare_function(&mut self, specifiers: &Specifiers, declarator: &Declarator<'a>) -> Result<FunctionId<'a>> {
        let id = declarator.id;
        let home = self.function_home(specifiers, declarator);
        if declarator.attributes.is_kernel {
            self.check_kernel_type(declarator.ty, id.span)?;
        }
        self.check_function(specifiers, declarator, home)?;
        self.uncover(home, id.name);
        if let (Some(class), true) = (self.class_of_scope(home), id.qualifier.is_some()) {
            self.declare_implicit_members(class);
        }
        let earlier = self.declared_before(home, id.name).or_else(|| self.c().externals.get(&id.name).copied());
        let function = match self.earlier_declaration(earlier, declarator, home)? {
            Some(function) => {
                if self.functions[function].is_kernel && !declarator.attributes.is_kernel && self.at_body() {
                    self.cx.c_mut().program.unmarked_kernels.push(id.span);
                }
                self.check_redeclaration(function, specifiers, declarator)?;
                self.add_function_attributes(function, specifiers, declarator);
                self.merge_defaults(function, declarator.params);
                function
            }
            None if id.qualifier.is_some() => {
                return self.fail(
                    Code::Declaration,
                    id.span,
                    format!("no `{}` with these parameters was declared there", self.text(id.name)),
                );
            }
            None => {
                let function = self.make_function(specifiers, declarator, home);
                self.check_overriding(function, specifiers.is_virtual, declarator.is_override)?;
                function
            }
        };
        self.check_trailing_defaults(self.functions[function].cpp.params)?;
        if specifiers.is_friend {
            self.befriend(Friend::Function(function));
        }
        if specifiers.is_friend && id.qualifier.is_none() {
            self.add_friend(home, id.name, Callable::Function(function), id.span)?;
            return Ok(function);
        }
        let is_in_block = self.scopes.all[self.scope].kind == ScopeKind::Block;
        if is_in_block && self.cpp {
            let block = self.scope;
            self.cx.c_mut().block_functions.insert((block, id.name));
        } else if is_in_block {
            let symbol = Symbol::Functions(self.list(&[Callable::Function(function)]));
            self.cx.c_mut().externals.insert(id.name, symbol);
        }
        for scope in
            [(!is_in_block || self.cpp).then_some(home), is_in_block.then_some(self.scope)].into_iter().flatten()
        {
            self.add_callable(scope, id.name, Callable::Function(function), id.span)?;
            if declarator.dependence == Dependence::Type {
                self.cx.set_dependence(scope, id.name, Dependence::Type);
            }
        }
        Ok(function)
    }

    /// What a new declaration of this name may declare again, including friends that only a class has declared.
    pub(crate) fn declared_before(&mut self, home: ScopeId, name: Name) -> Option<Symbol<'a>> {
        let mut bound = self.at_point_of_instantiation(|this| this.bound_in(home, name)).map(|binding| binding.symbol);
        if bound.is_none()
            && home != self.home_scope()
            && self.scopes.all[home].imports.iter().any(|&it| self.scopes.all[it].is_inline)
        {
            bound = self.meaning_in(home, name);
        }
        match (bound, self.c().hidden_friends.get(&(home, name))) {
            (_, None) => bound,
            (Some(Symbol::Functions(all)), Some(friends)) => {
                Some(Symbol::Functions(self.list(&[all, friends].concat())))
            }
            (_, Some(friends)) => Some(Symbol::Functions(self.list(friends))),
        }
    }

    /// Declares a friend of the current class. Ordinary lookup does not find it unless its namespace declares it too.
    pub(crate) fn add_friend(&mut self, home: ScopeId, name: Name, callable: Callable<'a>, span: Span) -> Result<()> {
        if let Some(known) = self.c().hidden_friends.get(&(home, name)).filter(|known| !known.contains(&callable)) {
            self.check_room_for_overload(known.len(), span)?;
        }
        let class = self.class_of_scope(self.home_scope());
        let state = self.cx.c_mut();
        let of_class = class.map(|class| state.friends.entry((class, name)).or_default());
        for list in of_class.into_iter().chain([state.hidden_friends.entry((home, name)).or_default()]) {
            if !list.contains(&callable) {
                list.push(callable);
            }
        }
        Ok(())
    }

    pub(crate) fn add_callable(
        &mut self,
        scope: ScopeId,
        name: Name,
        callable: Callable<'a>,
        span: Span,
    ) -> Result<()> {
        self.at_point_of_instantiation(|this| match this.bound_in(scope, name).map(|binding| binding.symbol) {
            Some(Symbol::Functions(all)) if all.contains(&callable) => Ok(()),
            _ => this.cx.add_overload(scope, name, callable, span),
        })
    }

    /// The function among `earlier` that this declarator redeclares.
    fn earlier_declaration(
        &mut self,
        earlier: Option<Symbol<'a>>,
        declarator: &Declarator<'a>,
        home: ScopeId,
    ) -> Result<Option<FunctionId<'a>>> {
        let (Some(Symbol::Functions(all)), Some(new)) = (earlier, self.as_function(declarator.ty)) else {
            return Ok(None);
        };
        for &callable in all {
            let Callable::Function(id) = callable else { continue };
            let function = &self.functions[id];
            let old = self.signature(id);
            let has_same_params = self.declared_signature(id).params == new.params && old.variadic == new.variadic;
            if self.cpp {
                let is_other_conversion = function.name == n::CONVERSION && old.result != new.result;
                let constraint = function.cpp.constraint;
                if function.cpp.parse_errors.is_some()
                    || !self.is_same_home(function.home, home)
                    || !has_same_params
                    || !self.has_same_qualifiers(id, declarator)
                    || is_other_conversion
                    || !self.is_same_arg(constraint, declarator.constraint, true)
                {
                    continue;
                }
            }
            let function = &self.functions[id];
            let is_open = function.cpp.lacks_prototype || declarator.is_old_style && !self.at_body();
            let params_agree = self.cpp
                || is_open
                || self.are_compatible(self.function_type(new.result, old.params, old.variadic), declarator.ty);
            if !params_agree || !self.are_compatible(old.result, new.result) && !self.has_auto(new.result) {
                return Err(self.conflict(
                    function.name,
                    [declarator.ty, function.ty],
                    [declarator.id.span, function.span],
                ));
            }
            if function.cpp.lacks_prototype && (!declarator.is_old_style || self.at_body()) {
                if !has_same_params && !old.params.is_empty() {
                    return Err(self.conflict(
                        function.name,
                        [declarator.ty, function.ty],
                        [declarator.id.span, function.span],
                    ));
                }
                let function = &mut self.cx.functions[id];
                function.ty = declarator.ty;
                function.cpp.lacks_prototype = false;
            }
            return Ok(Some(id));
        }
        Ok(None)
    }

    pub(crate) fn conflict(&self, name: Name, [new, old]: [Type; 2], [span, first]: [Span; 2]) -> Failed {
        let message = format!("`{}` is declared again, as `{}`", self.text(name), self.type_text(new));
        self.report(
            Diagnostic::error(Code::Redefinition, span, message)
                .label(first, format!("here it is `{}`", self.type_text(old))),
        )
    }

    fn merge_defaults(&mut self, id: FunctionId<'a>, params: &'a [Param<'a>]) {
        let known = self.functions[id].cpp.params;
        if params.iter().any(|param| param.default.is_some()) {
            let merged = params
                .iter()
                .enumerate()
                .map(|(at, new)| Param { default: new.default.or(known.get(at).and_then(|old| old.default)), ..*new });
            self.cx.functions[id].cpp.has_added_defaults = true;
            self.cx.functions[id].cpp.params = self.arena.alloc_slice_fill_iter(merged);
        }
    }
}

/// As under nvcc, a bound on the size of clusters means nothing on a target without them.
fn add_launch_bounds(bounds: &mut LaunchBounds, given: &Attributes, has_clusters: bool) {
    let positive = |number: u32| (number > 0).then_some(number);
    bounds.max_threads = positive(given.max_threads).map(|threads| [threads, 1, 1]).or(bounds.max_threads);
    bounds.min_blocks = positive(given.min_blocks).or(bounds.min_blocks);
    bounds.max_registers = positive(given.max_registers).or(bounds.max_registers);
    let [x, y, z] = given.cluster;
    bounds.explicit_cluster |= given.has_clusters;
    bounds.cluster_shape = (x > 0).then_some([x, y, z]).or(bounds.cluster_shape);
    let max_blocks = positive(given.max_cluster_blocks).filter(|_| has_clusters && x == 0);
    bounds.max_cluster_blocks = max_blocks.or(bounds.max_cluster_blocks);
}
