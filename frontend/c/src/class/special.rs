//! Special member functions that are declared implicitly or as `= default`, after [special] in the C++ standard.
//!
//! They are declared when a lookup first asks for one. Whether one is deleted, trivial or `noexcept` follows from a trial
//! of the body that it would have. A trivial one is never called: its caller copies the bytes, or does nothing.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::cpp::{Access, FunctionInfo, Param, Special};
use gpuc_frontend_core::entity::{Body, FunctionId};
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::scope::{Callable, Symbol};
use gpuc_frontend_core::token::Mode;
use gpuc_frontend_core::tree::{Category, Expr, Stmt};
use gpuc_frontend_core::types::{RecordId, Type, TypeKind};
use smallvec::SmallVec;

use crate::expr::add_statement_callees;
use crate::{HasState, NO_TOKENS, Parser, Site};

impl<'a> Parser<'_, 'a> {
    pub(crate) fn special_of(&self, id: FunctionId<'a>) -> Option<Special> {
        let function = &self.functions[id];
        let owner = function.cpp.owner.filter(|_| {
            function.cpp.instance.is_none() && !function.cpp.is_pattern && function.cpp.parse_errors.is_none()
        })?;
        let params = self.declared_signature(id).params;
        let has_defaults = |from: usize| function.cpp.params.iter().skip(from).all(|param| param.default.is_some());
        let first = params
            .first()
            .filter(|&&ty| self.as_record(self.referent(ty).unwrap_or(ty)) == Some(owner) && has_defaults(1));
        let is_move = first.map(|&ty| matches!(self.kind(ty), TypeKind::RvalueReference(_)));
        Some(match (function.name, is_move) {
            (n::DESTRUCTOR, _) => Special::Destructor,
            (n::CONSTRUCTOR, Some(false)) => Special::CopyConstructor,
            (n::CONSTRUCTOR, Some(true)) => Special::MoveConstructor,
            (n::CONSTRUCTOR, None) if has_defaults(0) => Special::DefaultConstructor,
            (n::ASSIGN_OPERATOR, Some(false)) => Special::CopyAssignment,
            (n::ASSIGN_OPERATOR, Some(true)) => Special::MoveAssignment,
            _ => return None,
        })
    }

    /// Whether the function copies or moves its own class.
    pub(crate) fn is_transfer(&self, id: FunctionId<'a>) -> bool {
        self.special_of(id).is_some_and(|special| !matches!(special, Special::DefaultConstructor | Special::Destructor))
    }

    /// The special members that the class has so far.
    pub(super) fn specials(&self, class: RecordId<'a>) -> SmallVec<[(Special, FunctionId<'a>); 6]> {
        let all = [n::CONSTRUCTOR, n::ASSIGN_OPERATOR, n::DESTRUCTOR]
            .into_iter()
            .flat_map(|name| self.declared_functions(class, name));
        let own = |&callable: &Callable<'a>| {
            if let Callable::Function(id) = callable { self.special_of(id).zip(Some(id)) } else { None }
        };
        all.filter_map(own).filter(|it| self.functions[it.1].cpp.owner == Some(class)).collect()
    }

    /// Keeps only the best of several destructors with constraints.
    pub(super) fn choose_destructor(&mut self, class: RecordId<'a>) {
        if let (all @ [_, _, ..], Some(members)) =
            (self.declared_functions(class, n::DESTRUCTOR), self.records[class].members)
            && let crate::expr::Choice::One(best) =
                self.choose(&crate::expr::Overloads::of(n::DESTRUCTOR, all), &[], crate::expr::Purpose::Call)
        {
            self.cx.bind(
                members,
                n::DESTRUCTOR,
                Symbol::Functions(self.cx.list(&[Callable::Function(best)])),
                self.cx.functions[best].span,
            );
        }
    }

    /// Whether every base and field can be copied from a `const` object, as far as their declarations say.
    fn copies_const(&mut self, class: RecordId<'a>, special: Special) -> bool {
        self.part_types(class).into_iter().all(|ty| {
            let Some(part) = self.record_of(ty).filter(|&part| self.records[part].class.needs_copying) else {
                return true;
            };
            self.declare_implicit_members(part);
            let takes_const = |id| self.referent(self.signature(id).params[1]).is_none_or(Type::is_const);
            self.specials(part).into_iter().any(|(kind, id)| kind == special && takes_const(id))
        })
    }

    pub(crate) fn declare_implicit_members(&mut self, class: RecordId<'a>) {
        let record = &self.records[class];
        if record.class.has_implicit_members || !record.is_complete || !self.cpp || record.members.is_none() {
            return;
        }
        self.cx.records[class].class.has_implicit_members = true;
        let ty = self.record_type(class);
        let declared = self.specials(class);
        let has = |special| declared.iter().any(|it| it.0 == special);
        let declares_move = has(Special::MoveConstructor) || has(Special::MoveAssignment);
        let gets_moves = !declares_move
            && ![Special::CopyConstructor, Special::CopyAssignment, Special::Destructor].into_iter().any(has);
        let is_fixed_closure = self.records[class].class.is_closure
            && (self.request.standard < 20 || !self.records[class].fields.is_empty());
        if self.declared_functions(class, n::CONSTRUCTOR).is_empty() && !is_fixed_closure {
            self.add_implicit(class, n::CONSTRUCTOR, None, false);
        }
        for (name, copy) in [(n::CONSTRUCTOR, Special::CopyConstructor), (n::ASSIGN_OPERATOR, Special::CopyAssignment)]
        {
            let is_barred = is_fixed_closure && name == n::ASSIGN_OPERATOR;
            if !has(copy) {
                let qualifiers = if self.copies_const(class, copy) { Type::CONST } else { 0 };
                self.add_implicit(
                    class,
                    name,
                    Some(self.reference_to(ty.with(qualifiers))),
                    declares_move || is_barred,
                );
            }
            if gets_moves && !is_barred {
                self.add_implicit(class, name, Some(self.collapsed_reference(ty, true)), false);
            }
        }
        if !has(Special::Destructor) {
            let destructor = self.add_implicit(class, n::DESTRUCTOR, None, false);
            let _ = self.check_overriding(destructor, false, false);
        }
    }

    fn add_implicit(
        &mut self,
        class: RecordId<'a>,
        name: gpuc_frontend_core::names::Name,
        param: Option<Type>,
        is_deleted: bool,
    ) -> FunctionId<'a> {
        let ty = self.record_type(class);
        let span = self.records[class].span;
        let home = self.records[class].members.unwrap_or(self.scope);
        let result = if name == n::ASSIGN_OPERATOR { self.reference_to(ty) } else { Type::VOID };
        let params: SmallVec<[Type; 2]> = std::iter::once(self.pointer_to(ty)).chain(param).collect();
        let id = self.within(home, |this| {
            this.cx.new_function(name, this.cx.function_type(result, &params, false), Mode::C, span)
        });
        let params = self.arena.alloc_slice_fill_iter(param.into_iter().map(|ty| Param::unnamed(ty, span)));
        let function = &mut self.cx.functions[id];
        function.body = Body::Deferred;
        function.cpp = FunctionInfo {
            is_constexpr: true,
            is_mangled: !function.built_in,
            is_method: true,
            is_deleted,
            is_defaulted: true,
            is_not_user_provided: true,
            is_trivial: is_deleted.then_some(false),
            access: Access::Public,
            owner: Some(class),
            params,
            ..FunctionInfo::default()
        };
        let _ = self.cx.add_overload(home, name, Callable::Function(id), span);
        id
    }

    /// Handles `= default`. `is_first` says that it stands on the function's first declaration.
    pub(crate) fn default_function(&mut self, id: FunctionId<'a>, is_first: bool, span: Span) -> Result<()> {
        if self.special_of(id).is_none() && self.compared_class(id).is_none() {
            return self.fail(
                Code::Declaration,
                span,
                "only a special member function or a comparison can be `= default`",
            );
        }
        let function = &mut self.cx.functions[id];
        function.body = Body::Deferred;
        function.cpp.is_defaulted = true;
        function.cpp.is_not_user_provided = is_first;
        if is_first {
            function.cpp.is_constexpr = true;
            function.cpp.is_host = false;
            function.linkage = gpuc_middle::Linkage::Internal;
        } else {
            function.cpp.is_trivial = Some(false);
        }
        Ok(())
    }

    /// A defaulted move that is deleted takes no part in overload resolution, so the copy serves in its place.
    pub(crate) fn is_ignored_move(&mut self, id: FunctionId<'a>) -> bool {
        matches!(self.special_of(id), Some(Special::MoveConstructor | Special::MoveAssignment)) && {
            self.examine(id);
            self.functions[id].cpp.is_deleted
        }
    }

    /// Settles whether a defaulted function is deleted, and whether it is trivial.
    pub(crate) fn examine(&mut self, id: FunctionId<'a>) {
        if self.functions[id].cpp.is_trivial.is_some() {
            return;
        }
        self.cx.functions[id].cpp.is_trivial = Some(false);
        let callees = self.implicit_callees(id, false);
        let special = self.special_of(id);
        let Some(class) =
            self.functions[id].cpp.owner.filter(|_| special.is_some()).map(|owner| &self.records[owner].class)
        else {
            return self.cx.functions[id].cpp.is_deleted = callees.is_none();
        };
        let has_own_work = match special {
            Some(Special::Destructor) => self.functions[id].cpp.is_virtual,
            Some(Special::DefaultConstructor) => {
                class.is_dynamic || self.functions[id].cpp.owner.is_some_and(|owner| self.has_defaults(owner))
            }
            _ => class.is_dynamic,
        };
        let info = &mut self.cx.functions[id].cpp;
        info.is_deleted = callees.is_none();
        info.is_trivial = Some(callees.is_some_and(|callees| callees.is_empty()) && !has_own_work);
    }

    /// Whether the class, or an anonymous member of it, has a default member initialiser.
    pub(super) fn has_defaults(&self, class: RecordId<'a>) -> bool {
        let anonymous = self.records[class]
            .fields
            .iter()
            .filter(|field| field.name == n::EMPTY)
            .filter_map(|field| self.as_record(field.ty));
        !self.records[class].class.defaults.is_empty() || anonymous.into_iter().any(|inner| self.has_defaults(inner))
    }

    /// What the body that gpuc would write for a function calls, or `None` if that body is invalid. `with_defaults`
    /// includes the default member initialisers, which must not be read merely to see whether it is deleted.
    pub(crate) fn implicit_callees(&mut self, id: FunctionId<'a>, with_defaults: bool) -> Option<Vec<Expr<'a>>> {
        let span = self.functions[id].span;
        let scope =
            self.compared_class(id).and_then(|class| self.records[class].members).unwrap_or(self.functions[id].home);
        self.visit_outside(Site::apart(NO_TOKENS, scope), |this| {
            this.cx.c_mut().body.skips_defaults = !with_defaults;
            let params: SmallVec<[Expr<'a>; 2]> = this
                .signature(id)
                .params
                .iter()
                .map(|&ty| this.through_reference(this.expr(gpuc_frontend_core::tree::ExprKind::Error, ty, span)))
                .collect();
            let mut out = Vec::new();
            this.substitution(|this| this.deeper(span, |this| this.defaulted_statements(id, &params, &mut out)))?;
            let mut callees = Vec::new();
            add_statement_callees(&out, &mut callees);
            Some(callees)
        })
    }

    pub(crate) fn write_defaulted_body(&mut self, id: FunctionId<'a>) -> Result<()> {
        let scope =
            self.compared_class(id).and_then(|class| self.records[class].members).unwrap_or(self.functions[id].home);
        self.write_body(id, scope, |this, params, out| this.defaulted_statements(id, params, out))
    }

    /// Gives a function the body that `write` makes from its parameters.
    pub(super) fn write_body(
        &mut self,
        id: FunctionId<'a>,
        scope: gpuc_frontend_core::scope::ScopeId,
        write: impl FnOnce(&mut Parser<'_, 'a>, &[Expr<'a>], &mut Vec<Stmt<'a>>) -> Result<()>,
    ) -> Result<()> {
        let span = self.functions[id].span;
        self.visit_outside(Site::apart(NO_TOKENS, scope), |this| {
            let frame = this.cx.enter_function(id);
            this.cx.c_mut().body.placement = this.c().virtuals.originals.get(&id).map(|it| it.1);
            let variables: SmallVec<[_; 2]> =
                this.signature(id).params.iter().map(|&ty| this.cx.new_local(n::EMPTY, ty, span)).collect();
            this.cx.functions[id].params = this.list(&variables);
            let params: SmallVec<[Expr<'a>; 2]> =
                variables.iter().map(|&variable| this.cx.variable(variable, span)).collect();
            let mut out = Vec::new();
            let result = this.guarded(&mut out, |this, out| write(this, &params, out));
            this.cx.leave_function(frame, &out);
            result
        })
    }

    fn defaulted_statements(&mut self, id: FunctionId<'a>, params: &[Expr<'a>], out: &mut Vec<Stmt<'a>>) -> Result<()> {
        let span = self.functions[id].span;
        let Some(special) = self.special_of(id) else { return self.defaulted_comparison(id, params, out) };
        let object = self.cx.deref(params[0], span);
        let is_move = matches!(special, Special::MoveConstructor | Special::MoveAssignment);
        let source =
            params.get(1).map(|&source| if is_move { self.in_category(source, Category::Xvalue) } else { source });
        self.check_variants(object.ty, special, source, span)?;
        match (special, source) {
            (Special::DefaultConstructor, _) => self.build_members(object, &[], out),
            (Special::Destructor, _) => {
                self.set_tables(object, out)?;
                self.parts_destruction(object).map(|destruction| out.push(Stmt::Expr(destruction)))
            }
            (Special::CopyConstructor | Special::MoveConstructor, Some(source)) => {
                self.copy_members(object, source, out)
            }
            (_, Some(source)) => {
                self.assign_members(object, source, out)?;
                out.push(Stmt::Return(Some(self.retyped(params[0], self.signature(id).result)), span));
                Ok(())
            }
            _ => Err(Failed),
        }
    }

    /// A union's special member is deleted if that of any member would do something.
    fn check_variants(&mut self, ty: Type, special: Special, source: Option<Expr<'a>>, span: Span) -> Result<()> {
        let record = self.as_record(ty).ok_or(Failed)?;
        let is_union = self.records[record].is_union;
        if special == Special::DefaultConstructor && is_union && self.has_defaults(record) {
            return Ok(());
        }
        for field in self.records[record].fields.clone() {
            if field.name == n::EMPTY && self.as_record(field.ty).is_some() {
                self.check_variants(field.ty, special, source.map(|source| self.raw_field(source, &field)), span)?;
            } else if is_union && self.class_of(field.ty).is_some() {
                let part = self.declared_value(self.reference_to(field.ty), span);
                let from = source.map(|source| self.raw_field(source, &field));
                let mut work = Vec::new();
                match (special, from) {
                    (Special::Destructor, _) => work.push(Stmt::Expr(self.destruction(part)?)),
                    (Special::CopyConstructor | Special::MoveConstructor, Some(from)) => {
                        work.push(Stmt::Expr(self.copied(from)?))
                    }
                    (_, Some(from)) => self.assign_part(part, from, &mut work)?,
                    _ => work.extend(self.default_value(field.ty, span)?.map(Stmt::Expr)),
                }
                let mut callees = Vec::new();
                add_statement_callees(&work, &mut callees);
                if !callees.is_empty() {
                    return self.fail(Code::Type, field.span, "this member of a union needs a function of its own");
                }
            }
        }
        Ok(())
    }
}
