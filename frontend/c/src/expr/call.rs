//! Calls and their arguments.

use gpuc_base::{Code, Diagnostic, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::entity::FunctionId;
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::Callable;
use gpuc_frontend_core::tree::{Category, Expr, ExprKind, Intrinsic};
use gpuc_frontend_core::types::{FunctionType, Repr, Type};
use smallvec::SmallVec;

use super::overload::{Candidate, Candidates, Target};
use super::rank::{Grade, Rank};
use super::{Choice, Overloads, Purpose};
use crate::HasState;
use crate::Parser;
use crate::template::Form;

type Args<'a> = SmallVec<[Expr<'a>; 8]>;

/// The longest `memcpy` of a constant size that is expanded inline.
const LONGEST_INLINE_MEMCPY: u64 = 256;

impl<'a> Parser<'_, 'a> {
    pub(crate) fn call_value(&mut self, callee: Expr<'a>, args: &[Expr<'a>], span: Span) -> Result<Expr<'a>> {
        if self.is_dependent(callee.ty) || self.any_dependent(args) {
            let is_free = |it: &&Overloads<'a>| it.object.is_none() && !it.is_address;
            let callee = callee
                .overloads()
                .filter(is_free)
                .map_or(callee, |it| self.open_functions(&Overloads { is_qualified: true, ..*it }, span));
            return Ok(self.term(Form::Call, &[], &[&[callee], args].concat(), span));
        }
        if let Some(overloads) = callee.overloads() {
            return self.call_overloads(overloads, args, span);
        }
        if callee.ty.is_error() || args.iter().any(|arg| arg.ty.is_error()) {
            return Ok(self.error_expr(span));
        }
        if self.cpp && self.as_record(callee.ty).is_some() {
            return self.call_object(callee, args, span);
        }
        let mut pointer = self.rvalue(callee)?;
        let Some(mut signature) = self.pointee(pointer.ty).and_then(|target| self.as_function(target)) else {
            return self.fail(Code::Type, callee.span, format!("`{}` cannot be called", self.type_text(callee.ty)));
        };
        if !self.cpp && signature.params.is_empty() && !signature.variadic && !args.is_empty() {
            let ty = self.prototype_from(signature.result, args)?;
            pointer = self.convert(pointer, self.pointer_to(ty));
            signature = self.as_function(ty).ok_or(Failed)?;
        }
        self.check_count("this function", signature.params.len(), signature, args.len(), span, Span::NONE)?;
        let mut passed = Args::new();
        self.pass(args, signature.params, &mut passed)?;
        self.require_result(signature.result, span)?;
        Ok(self.call_result(self.call_through(pointer, &passed, span)))
    }

    /// Calls a class object: by its `operator()`, or through a pointer to a function that it converts to.
    fn call_object(&mut self, object: Expr<'a>, args: &[Expr<'a>], span: Span) -> Result<Expr<'a>> {
        let overloads = Overloads {
            object: Some(object),
            ..Overloads::of(n::CALL_OPERATOR, self.methods(object.ty, n::CALL_OPERATOR))
        };
        let mut viable = Candidates::new();
        // A closure's conversion can only win where its `operator()` is not `const`, and the closure is.
        let is_closure = self
            .as_record(object.ty)
            .and_then(|class| self.c().closures.get(&class))
            .is_some_and(|it| !it.is_mutable || !object.ty.is_const());
        for (conversion, result) in if is_closure { Default::default() } else { self.conversion_results(object) } {
            let target = self.referent(result).unwrap_or(result);
            let Some(signature) = self.as_function(self.pointee(target).unwrap_or(target)) else { continue };
            let own = self.rank(object, result, true).filter(|_| {
                args.len() == signature.params.len() || args.len() > signature.params.len() && signature.variadic
            });
            let rank = |(at, &arg): (usize, &Expr<'a>)| {
                signature.params.get(at).map_or(Some(Rank::of(Grade::Ellipsis)), |&param| self.rank(arg, param, true))
            };
            let ranks = std::iter::once(own)
                .chain(args.iter().enumerate().map(rank))
                .map(|rank| rank.map(Some))
                .collect::<Option<_>>();
            viable.extend(ranks.map(|ranks| Candidate::new(Target::Surrogate(conversion), ranks)));
        }
        if !viable.is_empty() {
            self.add_candidates(&overloads, args, Purpose::Call, |_, _| true, &mut viable);
            match self.best_of(&mut viable).map(|best| best.map(|at| viable[at].target)) {
                Some(Ok(Target::Surrogate(conversion))) => {
                    return self.call_conversion(conversion, object).and_then(|it| self.call_value(it, args, span));
                }
                Some(Ok(Target::Function(id))) => return self.call_function(id, Some(object), args, span),
                _ => {
                    return self.fail(
                        Code::AmbiguousName,
                        span,
                        format!("`{}` can be called in two equally good ways", self.type_text(object.ty)),
                    );
                }
            }
        }
        if overloads.callables.is_empty() {
            return self.fail(Code::Type, object.span, format!("`{}` cannot be called", self.type_text(object.ty)));
        }
        self.call_overloads(&overloads, args, span)
    }

    fn require_result(&mut self, result: Type, span: Span) -> Result<()> {
        if self.as_record(result).is_some() && !self.c().body.is_in_decltype {
            self.require_complete(result, span)
        } else {
            Ok(())
        }
    }

    /// A scalar result has no qualifiers, and a reference to a function is always an lvalue.
    fn call_result(&self, call: Expr<'a>) -> Expr<'a> {
        match call.category {
            Category::Prvalue if call.ty.qualifiers() != 0 && self.as_record(call.ty).is_none() => {
                self.retyped(call, call.ty.unqualified())
            }
            Category::Xvalue if self.as_function(call.ty).is_some() => self.in_category(call, Category::Lvalue),
            _ => call,
        }
    }

    /// The type of a C function that was declared with `()`, from the arguments of a call.
    fn prototype_from(&mut self, result: Type, args: &[Expr<'a>]) -> Result<Type> {
        let params = args
            .iter()
            .map(|arg| self.rvalue(arg).map(|value| self.argument_promotion(value.ty)))
            .collect::<Result<Vec<_>>>()?;
        Ok(self.function_type(result, &params, false))
    }

    pub(crate) fn call_overloads(
        &mut self,
        overloads: &Overloads<'a>,
        args: &[Expr<'a>],
        span: Span,
    ) -> Result<Expr<'a>> {
        if args.iter().any(|arg| arg.ty.is_error()) {
            return Ok(self.error_expr(span));
        }
        match (overloads.name, overloads.object) {
            (n::DOT_STAR, _) => return self.call_bound_method(overloads, args, span),
            (n::DESTRUCTOR, Some(object)) if overloads.callables.is_empty() && args.is_empty() => {
                return self.explicit_destruction(object, overloads.is_qualified);
            }
            _ => {}
        }
        let mut overloads = self.usable_from_c(overloads);
        let owner = overloads
            .callables
            .first()
            .and_then(|&first| self.owner_of(first))
            .map(|owner| overloads.naming_class.unwrap_or(self.record_type(owner)));
        let is_implicit = overloads.object.is_none() && owner.is_some();
        if is_implicit {
            // The object is only looked at for now. A lambda captures it if the chosen function needs it.
            overloads.object = self.unevaluated(|this| this.implicit_object(owner, span))?;
        }
        let id = match (overloads.callables, overloads.template_args) {
            (&[Callable::Function(only)], None)
                if !self.is_substituting() && self.functions[only].cpp.constraint.is_none() =>
            {
                only
            }
            _ => self.choose_or_report(&overloads, args, Purpose::Call, span)?,
        };
        if is_implicit {
            overloads.object = if self.functions[id].cpp.is_method { self.implicit_object(owner, span)? } else { None };
        }
        if self.functions[id].is_kernel && !self.c().host.is_skimming {
            return self.fail(
                Code::Misplaced,
                span,
                format!("`{}` is a kernel, and cannot be called", self.text(overloads.name)),
            );
        }
        let whole = overloads.object.map(|object| object.ty);
        let object = match overloads.object.zip(overloads.naming_class) {
            Some((object, class)) if overloads.is_qualified && self.functions[id].cpp.is_method => {
                Some(self.materialised(object).and_then(|it| self.checked_base(it, class))?)
            }
            _ => overloads.object,
        };
        self.check_function_access(id, overloads.naming_class.or(whole), whole, span)?;
        self.call_chosen(id, object, args, overloads.is_qualified, span)
    }

    pub(crate) fn choose_or_report(
        &mut self,
        overloads: &Overloads<'a>,
        args: &[Expr<'a>],
        purpose: Purpose,
        span: Span,
    ) -> Result<FunctionId<'a>> {
        match self.choose(overloads, args, purpose) {
            Choice::One(id) => Ok(id),
            Choice::Ambiguous(rivals) => {
                let is_built_in = rivals.iter().all(|&id| self.functions[id].built_in);
                let found =
                    is_built_in.then(|| self.choose_for_common_type(overloads, args, purpose).unwrap_or(rivals[0]));
                found.ok_or_else(|| self.ambiguous_call(overloads.name, args, rivals, span))
            }
            Choice::None => Err(self.no_overload(overloads, args, purpose, span)),
        }
    }

    /// Retries overload resolution with the arguments converted to their common type, or to `double`. The library has
    /// no overload for every mix of arithmetic types.
    fn choose_for_common_type(
        &mut self,
        overloads: &Overloads<'a>,
        args: &[Expr<'a>],
        purpose: Purpose,
    ) -> Option<FunctionId<'a>> {
        let numbers = args.iter().filter(|arg| self.is_number(arg.ty)).map(|arg| self.promoted(arg.ty));
        let common = numbers.reduce(|a, b| self.common_type(a, b))?;
        let sized =
            if common.is_float() { common } else { Type::integer(self.size_of(common), self.is_signed(common)) };
        [common, sized, Type::DOUBLE].into_iter().find_map(|ty| {
            let args: Args =
                args.iter().map(|&arg| if self.is_number(arg.ty) { self.convert(arg, ty) } else { arg }).collect();
            if let Choice::One(id) = self.choose(overloads, &args, purpose) { Some(id) } else { None }
        })
    }

    /// Checks that a function may be called or pointed to here.
    pub(crate) fn use_function(&mut self, id: FunctionId<'a>, span: Span) -> Result<()> {
        if let Some(diagnostics) = self.functions[id].cpp.parse_errors {
            return Err(self.report_unreadable(self.text(self.functions[id].name), diagnostics, span));
        }
        if self.functions[id].cpp.is_defaulted {
            self.examine(id);
        }
        let function = &self.functions[id];
        if function.cpp.is_deleted {
            let diagnostic =
                Diagnostic::error(Code::Misplaced, span, format!("`{}` is deleted", self.function_text(id)));
            let reason = if function.cpp.is_defaulted {
                "it is deleted implicitly, since a base, a member or another declaration of this class forbids it"
            } else {
                "here"
            };
            return Err(self.report(diagnostic.label(function.span, reason)));
        }
        if function.cpp.is_host && !self.c().body.is_unevaluated {
            return Err(self.report_host_use(&self.function_text(id), span, function.span));
        }
        if (function.cpp.is_instantiated || function.cpp.is_defaulted)
            && !self.c().body.is_unevaluated
            && matches!(function.body, gpuc_frontend_core::entity::Body::Deferred)
        {
            self.cx.c_mut().first_uses.entry(id).or_insert(span);
            self.count_body(id);
        }
        if self.cpp && self.has_auto(self.signature(id).result) { self.require_definition(id, span) } else { Ok(()) }
    }

    pub(crate) fn call_function(
        &mut self,
        id: FunctionId<'a>,
        object: Option<Expr<'a>>,
        args: &[Expr<'a>],
        span: Span,
    ) -> Result<Expr<'a>> {
        let class = object.map(|object| object.ty);
        self.check_function_access(id, class, class, span)?;
        self.call_chosen(id, object, args, false, span)
    }

    /// Calls a function whose access has been checked. `is_direct` bypasses virtual dispatch.
    pub(crate) fn call_chosen(
        &mut self,
        id: FunctionId<'a>,
        object: Option<Expr<'a>>,
        args: &[Expr<'a>],
        is_direct: bool,
        span: Span,
    ) -> Result<Expr<'a>> {
        if let Some(copy) = self.inline_memcpy(id, args, span)? {
            return Ok(copy);
        }
        if self.reports_failure_to_host(id) {
            return Ok(self.intrinsic(Intrinsic::Trap, &[], Type::VOID, span));
        }
        self.use_function(id, span)?;
        if let (Some(true), n::ASSIGN_OPERATOR, Some(object), &[value]) =
            (self.functions[id].cpp.is_trivial, self.functions[id].name, object, args)
        {
            return self.trivial_assignment(id, object, value, span);
        }
        if self.functions[id].cpp.lacks_prototype && self.signature(id).params.is_empty() {
            self.cx.functions[id].ty = self.prototype_from(self.signature(id).result, args)?;
        }
        let info = self.functions[id].cpp;
        let signature = self.signature(id);
        let mut passed = Args::new();
        let (this, params) = signature.params.split_at(usize::from(info.is_method));
        if let Some(target) = this.first().and_then(|&this| self.pointee(this)) {
            passed.push(self.object_pointer(id, object, target, span)?);
        }
        let required = info.params.iter().position(|param| param.default.is_some()).unwrap_or(params.len());
        if args.len() != params.len() {
            let name = format!("`{}`", self.function_text(id));
            self.check_count(
                &name,
                required,
                FunctionType { params, ..signature },
                args.len(),
                span,
                self.functions[id].span,
            )?;
        }
        self.pass(args, params, &mut passed)?;
        if signature.variadic && self.functions[id].built_in {
            // A device's `printf` reads a `double` for `%Lf`.
            for arg in passed.iter_mut().filter(|arg| arg.ty == Type::LONG_DOUBLE) {
                *arg = self.convert(arg, Type::DOUBLE);
            }
        }
        if self.cpp {
            self.copy_in_turn(id, &mut passed);
        }
        for (param, &ty) in info.params.iter().zip(params).skip(args.len()) {
            let site = param.default.ok_or_else(|| {
                self.error(Code::Arguments, param.span, "this parameter needs a default, as the one before has")
            })?;
            let site = info.instance.map_or(site, |(_, args)| self.instance_site(site, args));
            let read = |this: &mut Self| {
                this.nested(|this| {
                    this.visit(site, |this| this.value_or_braces().and_then(|value| this.converted(value, ty)))
                })
            };
            let describe = |_: &Self| Some("this call uses the default argument".to_owned());
            let value = self.reading_default(span, |this| this.instantiating(span, describe, read));
            passed.push(self.kept_for_call(value.map_err(|_| Failed)?)?);
        }
        self.require_result(signature.result, span)?;
        let call = match object.filter(|&object| info.is_virtual && !is_direct && !self.has_known_class(object, id)) {
            Some(_) => self.virtual_call(id, &passed, span)?,
            None => self.cx.call(id, &passed, span),
        };
        let call = if info.is_consteval && self.functions[id].name != n::CONSTRUCTOR {
            self.immediately(call)?
        } else {
            self.call_result(call)
        };
        object.filter(|_| !info.is_method).map_or(Ok(call), |object| self.after_object(object, call))
    }

    /// A `constexpr` function of the host's library, such as `std::array::at`, may serve device code too. It reports a
    /// failure by a host function that never returns, and on the device that call stops the kernel.
    fn reports_failure_to_host(&self, callee: FunctionId<'a>) -> bool {
        let info = &self.functions[callee].cpp;
        let is_shared = |caller: FunctionId<'a>| {
            self.functions[caller].cpp.is_constexpr && self.functions[caller].cpp.is_shared_with_host
        };
        info.is_host
            && info.never_returns
            && self.signature(callee).result.is_void()
            && self.frame.function.is_some_and(is_shared)
    }

    /// Runs `read` on a default, for the call or the construction at `span`.
    pub(crate) fn reading_default<T>(&mut self, span: Span, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.c().body.call_site;
        self.cx.c_mut().body.call_site = outer.or(Some(span));
        let result = read(self);
        self.cx.c_mut().body.call_site = outer;
        result
    }

    fn object_pointer(
        &mut self,
        id: FunctionId<'a>,
        object: Option<Expr<'a>>,
        target: Type,
        span: Span,
    ) -> Result<Expr<'a>> {
        let object = object.ok_or_else(|| {
            self.error(Code::Misplaced, span, format!("the method `{}` needs an object", self.function_text(id)))
        })?;
        if !self.is_kind_of(object.ty, target) || self.object_rank(object, id).is_none() {
            return self.fail(
                Code::Type,
                span,
                format!("`{}` cannot be called on `{}`", self.function_text(id), self.type_text(object.ty)),
            );
        }
        let lvalue = self.materialised(object).and_then(|lvalue| self.unique_base(lvalue, target))?;
        Ok(self.expr(ExprKind::AddressOf(lvalue), self.pointer_to(target), span))
    }

    fn check_count(
        &self,
        name: &str,
        required: usize,
        signature: FunctionType,
        given: usize,
        span: Span,
        declared: Span,
    ) -> Result<()> {
        let (bound, wanted) = match signature.params.len() {
            most if given < required => {
                (if signature.variadic || most > required { "at least " } else { "" }, required)
            }
            most if given > most && !signature.variadic => (if most > required { "at most " } else { "" }, most),
            _ => return Ok(()),
        };
        let message =
            format!("{name} takes {bound}{wanted} argument{}, not {given}", if wanted == 1 { "" } else { "s" });
        Err(self.report(self.with_user_label(
            Diagnostic::error(Code::Arguments, span, message),
            declared,
            "declared here",
        )))
    }

    fn pass(&mut self, args: &[Expr<'a>], params: &[Type], passed: &mut Args<'a>) -> Result<()> {
        for (at, &arg) in args.iter().enumerate() {
            let value = match params.get(at) {
                Some(&param) => self.converted(arg, param)?,
                None => self.further_argument(arg)?,
            };
            passed.push(self.kept_for_call(value)?);
        }
        Ok(())
    }

    /// The caller destroys an argument, at the end of its full expression.
    fn kept_for_call(&mut self, value: Expr<'a>) -> Result<Expr<'a>> {
        if self.cpp && self.declares_destructor(value.ty) && !value.is_glvalue() {
            let kept = self.materialised(value)?;
            return Ok(if self.needs_destruction(value.ty) { kept } else { value });
        }
        Ok(value)
    }

    fn further_argument(&mut self, arg: Expr<'a>) -> Result<Expr<'a>> {
        let value = self.rvalue(arg)?;
        match self.repr(value.ty) {
            Repr::Void => self.fail(Code::Type, value.span, "`void` cannot be passed"),
            Repr::Aggregate => Ok(value),
            _ => Ok(self.convert(value, self.argument_promotion(value.ty))),
        }
    }

    /// Turns a short `memcpy` of a known size into a copy that the optimiser understands, aligned as the pointers'
    /// types say.
    fn inline_memcpy(&mut self, id: FunctionId<'a>, args: &[Expr<'a>], span: Span) -> Result<Option<Expr<'a>>> {
        let (&[to, from, size], true) = (args, self.functions[id].built_in) else { return Ok(None) };
        let is_short = self.simplified(size).as_int().is_some_and(|bytes| bytes <= LONGEST_INLINE_MEMCPY);
        if !is_short || !self.functions[id].built_in || self.text(self.functions[id].name) != "memcpy" {
            return Ok(None);
        }
        let to = self.rvalue(to)?;
        let from = self.rvalue(from)?;
        let anything = self.pointer_to(Type::VOID);
        let are_pointers =
            self.pointee(to.ty).is_some_and(|target| !target.is_const()) && self.pointee(from.ty).is_some();
        Ok(are_pointers.then(|| self.intrinsic(Intrinsic::Copy, &[to, from, self.simplified(size)], anything, span)))
    }

    pub(crate) fn call_conversion(&mut self, function: FunctionId<'a>, object: Expr<'a>) -> Result<Expr<'a>> {
        self.call_function(function, Some(object), &[], object.span)
    }

    /// Calls `object.name()`, or `name(object)` as argument-dependent lookup finds it.
    pub(crate) fn range_bound(
        &mut self,
        object: Expr<'a>,
        name: Name,
        is_member: bool,
        span: Span,
    ) -> Result<Expr<'a>> {
        if let (true, callables) = (is_member, self.methods(object.ty, name)) {
            return self.call_overloads(
                &Overloads { object: Some(object), ..Overloads::of(name, callables) },
                &[],
                span,
            );
        }
        let found = self.with_associated(Overloads::of(name, &[]), &[object], span)?;
        if found.callables.is_empty() {
            return Err(self.no_member(object.ty, name, span));
        }
        self.call_overloads(&found, &[object], span)
    }

    /// Calls the library's function of this name.
    pub(super) fn call_built_in(&mut self, name: &str, args: &[Expr<'a>], span: Span) -> Result<Option<Expr<'a>>> {
        let name = self.cx.names.intern(name);
        match self.cx.find_own(self.cx.scopes.library, name).map(|found| found.symbol) {
            Some(gpuc_frontend_core::scope::Symbol::Functions(callables)) => {
                self.call_overloads(&Overloads::of(name, callables), args, span).map(Some)
            }
            _ => Ok(None),
        }
    }
}
