//! Constructs objects: chooses constructors, and builds the bases and members before a constructor's body.

use gpuc_base::{Code, Diagnostic, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::entity::FunctionId;
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::Symbol;
use gpuc_frontend_core::tree::{Expr, ExprKind, Part, Stmt};
use gpuc_frontend_core::types::{Field, RecordId, Type, TypeKind};

use crate::decl::Initialiser;
use crate::expr::{Candidates, Choice, Overloads, Purpose};
use crate::{HasState, Parser, Symbol as Cpp};

/// What one entry of a constructor's member initialiser list initialises.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Target {
    Class(Type),
    Field(Name),
}

/// A base that is being constructed.
#[derive(Clone, Copy)]
pub struct Subobject<'a> {
    /// The derived class, through which protected constructors are used.
    whole: Type,
    placement: Option<super::Placement<'a>>,
}

type Given<'a> = [(Target, Initialiser<'a>, Span)];

impl<'a> Parser<'_, 'a> {
    /// Makes an expression for an object that statements build. `build` gets an lvalue for the object.
    pub(super) fn constructed(
        &mut self,
        ty: Type,
        span: Span,
        build: impl FnOnce(&mut Self, Expr<'a>, &mut Vec<Stmt<'a>>) -> Result<()>,
    ) -> Result<Expr<'a>> {
        let id = self.cx.new_local(n::EMPTY, ty.unqualified(), span);
        let mut out = Vec::new();
        let object = self.cx.variable(id, span);
        self.nested(|this| build(this, object, &mut out))?;
        Ok(self.expr(ExprKind::Constructed(id, self.list(&out)), ty.unqualified(), span))
    }

    /// The statement that builds a value in memory that holds no object yet.
    pub(crate) fn built_at(&mut self, lvalue: Expr<'a>, value: Expr<'a>) -> Stmt<'a> {
        Stmt::Build(self.retyped(lvalue, lvalue.ty.unqualified()), value)
    }

    /// An empty class may share its byte with another subobject, so a value of one must not write that byte.
    pub(crate) fn without_bytes_if_empty(&mut self, value: Expr<'a>) -> Result<Expr<'a>> {
        if !self.is_empty_class(value.ty)
            || matches!(value.kind, ExprKind::Constructed(..))
            || self.is_passed_by_reference(value.ty) && !value.is_glvalue() && matches!(value.kind, ExprKind::Call(..))
        {
            return Ok(value);
        }
        self.constructed(value.ty, value.span, |this, _, out| {
            out.extend((!this.only_reads(value)).then_some(Stmt::Expr(value)));
            Ok(())
        })
    }

    /// Constructs an object: `T x(args)` if `is_direct`, and otherwise `T x = arg`.
    pub(crate) fn construct(&mut self, ty: Type, args: &[Expr<'a>], is_direct: bool, span: Span) -> Result<Expr<'a>> {
        let ty = ty.unqualified();
        let record = self.as_record(ty).ok_or(Failed)?;
        let whole = self.cx.c_mut().body.derived.take();
        self.require_complete(ty, span)?;
        let is_simple = !self.records[record].class.needs_copying;
        let purpose = match *args {
            _ if args.iter().any(|arg| arg.ty.is_error()) => return Err(Failed),
            [arg] if arg.ty.unqualified() == ty && !arg.is_glvalue() => return Ok(arg),
            // C++ refuses to copy a `volatile` object, but CUDA's own headers allow it for their vectors.
            [arg] if arg.ty.unqualified() == ty && is_simple && !(arg.ty.is_volatile() && self.is_substituting()) => {
                return Ok(arg);
            }
            [arg] if arg.braces().is_some() && self.is_aggregate(ty) && is_simple => {
                return self.list_value(ty, arg, is_direct);
            }
            [arg] if self.records[record].members.is_none() || !self.cpp && !self.is_library_class(ty) => {
                return Err(self.mismatch(arg, ty));
            }
            _ if is_direct => Purpose::Call,
            [arg] if self.is_kind_of(arg.ty, ty) => Purpose::Copy,
            _ => Purpose::Conversion,
        };
        let choice = if purpose == Purpose::Conversion {
            self.user_conversion(args[0], ty, false)
        } else {
            self.choose_constructor(record, args, purpose)
        };
        let choice = match (choice, args) {
            // A conversion function that gives the class makes a copy needless, and may be explicit here.
            (Choice::One(id), &[arg]) if purpose == Purpose::Call && self.is_transfer(id) => {
                self.eliding_conversion(arg, ty).unwrap_or(choice)
            }
            (Choice::None | Choice::Ambiguous(_), &[arg]) if purpose == Purpose::Call && self.may_transfer(choice) => {
                self.eliding_conversion(arg, ty).unwrap_or(choice)
            }
            _ => choice,
        };
        match (choice, args) {
            (Choice::One(id), &[arg]) if self.functions[id].name == n::CONVERSION => {
                let value = self.call_conversion(id, arg)?;
                self.nested(|this| this.construct(ty, &[value], true, span))
            }
            (Choice::One(id), _) => self.by_constructor(record, id, args, whole, span),
            (Choice::Ambiguous(rivals), &[arg]) if !is_direct && !self.functions[rivals[0]].built_in => {
                Err(self.ambiguous_conversion(arg, ty, rivals))
            }
            (Choice::None, [_, ..]) if is_direct && self.is_aggregate(ty) && self.request.standard >= 20 => {
                self.aggregate_from_arguments(ty, args, span)
            }
            (Choice::None, &[arg]) if !is_direct && (self.is_aggregate(ty) || self.is_substituting()) => {
                Err(self.mismatch(arg, ty))
            }
            (Choice::None, &[arg]) if !is_direct => {
                let message = format!("`{}` does not convert to `{}`", self.argument_text(arg), self.type_text(ty));
                let constructors = self.constructors(record);
                let diagnostic = self.with_candidates(
                    Diagnostic::error(Code::Type, arg.span, message),
                    &constructors,
                    args,
                    purpose,
                );
                Err(self.report(diagnostic))
            }
            _ => {
                let constructors = self.constructors(record);
                self.choose_or_report(&constructors, args, purpose, span)
                    .and_then(|id| self.by_constructor(record, id, args, whole, span))
            }
        }
    }

    fn may_transfer(&self, choice: Choice<'a>) -> bool {
        !matches!(choice, Choice::Ambiguous(rivals) if !rivals.iter().any(|&id| self.is_transfer(id)))
    }

    fn eliding_conversion(&mut self, arg: Expr<'a>, ty: Type) -> Option<Choice<'a>> {
        self.as_record(arg.ty).filter(|_| !self.is_kind_of(arg.ty, ty))?;
        let choice = self.user_conversion(arg, ty, true);
        matches!(choice, Choice::One(id) if self.signature(id).result.unqualified() == ty).then_some(choice)
    }

    /// A class's own constructors, and those that it inherits.
    pub(super) fn constructors(&mut self, record: RecordId<'a>) -> Overloads<'a> {
        self.declare_implicit_members(record);
        let mut callables = self.declared_functions(record, n::CONSTRUCTOR);
        for base in self.records[record].class.inherits_constructors.clone() {
            let inherited = gpuc_base::with_stack(|| self.constructors(base)).callables;
            callables = self.list(&[callables, inherited].concat());
        }
        Overloads::of(self.records[record].name, callables)
    }

    pub(crate) fn add_constructors(
        &mut self,
        record: RecordId<'a>,
        args: &[Expr<'a>],
        purpose: Purpose,
        viable: &mut Candidates<'a>,
    ) -> Option<FunctionId<'a>> {
        self.add_constructors_where(record, args, purpose, |_, _| true, viable)
    }

    pub(super) fn add_constructors_where(
        &mut self,
        record: RecordId<'a>,
        args: &[Expr<'a>],
        purpose: Purpose,
        is_wanted: impl Fn(&mut Self, FunctionId<'a>) -> bool,
        viable: &mut Candidates<'a>,
    ) -> Option<FunctionId<'a>> {
        let ty = self.record_type(record);
        let is_kept = |this: &mut Self, id: FunctionId<'a>| {
            let param = this.signature(id).params.get(1).copied().filter(|_| args.len() == 1);
            let owner = this.functions[id].cpp.owner;
            // A constructor template is never instantiated to take its own class by value, since it would need itself.
            let needs_itself = param.is_some_and(|param| this.as_record(param) == owner);
            // A constructor that would copy the class, or one of its bases, is not inherited.
            let is_base_copy = owner != Some(record)
                && param.and_then(|param| this.referent(param)).is_some_and(|it| {
                    this.is_kind_of(ty, it) && owner.is_some_and(|owner| this.is_kind_of(it, this.record_type(owner)))
                });
            !needs_itself && !is_base_copy && is_wanted(this, id)
        };
        let constructors = self.constructors(record);
        self.add_candidates(&constructors, args, purpose, is_kept, viable)
    }

    pub(crate) fn choose_constructor(
        &mut self,
        record: RecordId<'a>,
        args: &[Expr<'a>],
        purpose: Purpose,
    ) -> Choice<'a> {
        let mut viable = Candidates::new();
        let unreadable = self.add_constructors(record, args, purpose, &mut viable);
        self.choice_of(&mut viable, unreadable)
    }

    /// Builds an object by the constructor `id`. `whole` is the derived class, if the object is a base.
    pub(super) fn by_constructor(
        &mut self,
        record: RecordId<'a>,
        id: FunctionId<'a>,
        args: &[Expr<'a>],
        whole: Option<Subobject<'a>>,
        span: Span,
    ) -> Result<Expr<'a>> {
        let ty = self.record_type(record);
        self.check_function_access(id, None, Some(whole.map_or(ty, |it| it.whole)), span)?;
        let value = self.unchecked_construction(record, id, args, whole.and_then(|it| it.placement), span)?;
        if self.functions[id].cpp.is_consteval { self.immediately(value) } else { Ok(value) }
    }

    /// An inherited constructor builds its base, and the other subobjects get their defaults.
    fn unchecked_construction(
        &mut self,
        record: RecordId<'a>,
        id: FunctionId<'a>,
        args: &[Expr<'a>],
        placement: Option<super::Placement<'a>>,
        span: Span,
    ) -> Result<Expr<'a>> {
        let ty = self.record_type(record);
        self.use_function(id, span)?;
        let owner = self.functions[id].cpp.owner.ok_or(Failed)?;
        if owner != record {
            let base = self.records[record]
                .class
                .inherits_constructors
                .clone()
                .into_iter()
                .find(|&base| self.is_kind_of(self.record_type(base), self.record_type(owner)));
            let base = base.ok_or(Failed)?;
            let base_type = self.record_type(base);
            let class = &self.records[record].class;
            let is_shared = class.bases.iter().all(|it| it.0 != base_type);
            let offset = class.bases.iter().chain(&class.virtual_bases).find(|it| it.0 == base_type).ok_or(Failed)?.1;
            if is_shared && placement.is_some() {
                return self
                    .unsupported(span, "a constructor that a base inherits from a virtual base is not supported");
            }
            let members = self.records[record].members.ok_or(Failed)?;
            let outer = std::mem::replace(&mut self.cx.c_mut().body.placement, placement);
            let inner = self.placement_of(ty, base_type, offset);
            self.cx.c_mut().body.placement = outer;
            let value = self.nested(|this| this.unchecked_construction(base, id, args, inner, span))?;
            let given = [(Target::Class(base_type), Initialiser::Copy(value), span)];
            self.cx.c_mut().body.placement = placement;
            let built = self.constructed(ty, span, |this, object, out| {
                this.within(members, |this| this.build_members(object, &given, out))
            });
            self.cx.c_mut().body.placement = outer;
            return built;
        }
        let id = self.variant(id, placement);
        match (self.functions[id].cpp.is_trivial, args) {
            (Some(true), []) => self.constructed(ty, span, |_, _, _| Ok(())),
            (Some(true), &[arg]) => {
                let source = self.nested(|this| this.bound_object(arg, this.signature(id).params[1]))?;
                Ok(if self.is_passed_by_reference(ty) || self.declares_destructor(ty) {
                    self.as_value(source)
                } else {
                    source
                })
            }
            _ => self.constructed(ty, span, |this, object, out| {
                this.call_chosen(id, Some(object), args, true, span).map(|call| out.push(Stmt::Expr(call)))
            }),
        }
    }

    /// Default-initialises an object, as `T x;` does. Returns `None` if that does nothing.
    pub(crate) fn default_value(&mut self, ty: Type, span: Span) -> Result<Option<Expr<'a>>> {
        if !self.needs_construction(ty) {
            self.cx.c_mut().body.derived = None;
            return Ok(None);
        }
        let built = match self.as_record(ty) {
            Some(_) => self.construct(ty, &[], true, span)?,
            None => {
                let Some(value) = self.default_value(self.element(ty).ok_or(Failed)?, span)? else { return Ok(None) };
                self.repeated(ty, value)?
            }
        };
        Ok(Some(built).filter(|built| !matches!(built.kind, ExprKind::Constructed(_, []))))
    }

    /// Refuses a `const` object without an initialiser, unless its class gives every member a value.
    pub(crate) fn check_const_has_value(&mut self, ty: Type, span: Span) -> Result<()> {
        if ty.is_const() && !self.gives_all_values(ty) {
            return self.fail(
                Code::Declaration,
                span,
                format!("an object of type `{}` needs a value", self.type_text(ty)),
            );
        }
        Ok(())
    }

    fn gives_all_values(&mut self, ty: Type) -> bool {
        let Some(record) = self.record_of(ty) else { return false };
        let choice = if self.needs_construction(ty) {
            self.choose_constructor(record, &[], Purpose::Call)
        } else {
            Choice::None
        };
        let bases = self.records[record].class.bases.len();
        let has_value = |this: &mut Self, (at, (part, is_base)): (usize, (Field, bool))| {
            !is_base && this.has_default(record, at - bases) || gpuc_base::with_stack(|| this.gives_all_values(part.ty))
        };
        matches!(choice, Choice::One(id) if !self.functions[id].cpp.is_not_user_provided)
            || self.records[record].is_union && self.has_defaults(record)
            || self.parts(record, Span::NONE).into_iter().enumerate().all(|part| has_value(self, part))
    }

    /// An array whose every element is built by `value`.
    fn repeated(&mut self, ty: Type, value: Expr<'a>) -> Result<Expr<'a>> {
        self.constructed(ty, value.span, |this, array, out| {
            this.for_each_element([array; 2], false, out, |this, [element, _], out| {
                out.push(this.built_at(element, value));
                Ok(())
            })
        })
    }

    /// Zero-initialises an object, in which a pointer to a data member is -1.
    pub(crate) fn zero_value(&self, ty: Type, span: Span) -> Expr<'a> {
        let part = |offset, ty| Part { offset, bits: None, value: self.zero_value(ty, span) };
        let parts: Vec<Part<'a>> = match self.kind(ty) {
            _ if !self.has_member_pointers(ty) => return self.zero(ty.unqualified(), span),
            TypeKind::Array { element, length, .. } => {
                (0..length.unwrap_or(0)).map(|at| part(at * self.size_of(element), element)).collect()
            }
            TypeKind::Record(id) => {
                let parts =
                    self.parts(id, span).into_iter().take(if self.records[id].is_union { 1 } else { usize::MAX });
                parts.filter(|it| self.has_member_pointers(it.0.ty)).map(|it| part(it.0.offset, it.0.ty)).collect()
            }
            _ => return self.null_member_pointer(ty, span),
        };
        self.expr(ExprKind::Aggregate(self.list(&parts)), ty.unqualified(), span)
    }

    /// Value-initialises an object, as `T()` does. It is zeroed first, unless it has a user-provided constructor.
    pub(crate) fn empty_value(&mut self, ty: Type, span: Span) -> Result<Expr<'a>> {
        if self.referent(ty).is_some() {
            return self.fail(Code::Type, span, "a reference needs something to refer to");
        }
        if !ty.is_void() {
            let whole = self.cx.c_mut().body.derived.take();
            if whole.is_none() {
                self.require_concrete(ty, span)?
            } else {
                self.require_complete(ty, span)?
            }
            self.cx.c_mut().body.derived = whole;
        }
        let zeros = match self.c().body.derived.and(self.class_of(ty)).filter(|class| class.is_dynamic) {
            Some(class) if !class.has_member_pointers => self
                .zero(self.array_of(Type::UCHAR, Some(class.as_base.map_or(class.data_size, |it| it.0)), span)?, span),
            _ => self.zero_value(ty, span),
        };
        if let Some(element) = self.element(ty).filter(|_| self.needs_construction(ty)) {
            return self.empty_value(element, span).and_then(|value| self.repeated(ty, value));
        }
        let Some(built) = self.default_value(ty, span)? else { return Ok(zeros) };
        let is_provided = matches!(self.as_record(ty).map(|record| self.choose_constructor(record, &[], Purpose::Call)), Some(Choice::One(id)) if !self.functions[id].cpp.is_not_user_provided);
        if is_provided || self.is_empty_class(ty) {
            return Ok(built);
        }
        self.constructed(ty, span, |this, object, out| {
            out.extend(
                [zeros, built].map(|value| this.built_at(this.expr(ExprKind::Field(object, 0), value.ty, span), value)),
            );
            Ok(())
        })
    }

    /// Evaluates a default member initialiser for the object that `this` points to.
    pub(crate) fn default_member_value(
        &mut self,
        record: RecordId<'a>,
        position: usize,
        this: Expr<'a>,
    ) -> Result<Expr<'a>> {
        let site = self.records[record].class.defaults.iter().find(|default| default.0 == position).ok_or(Failed)?.1;
        let field = self.records[record].fields[position];
        let body = &mut self.cx.c_mut().body;
        let outer = (body.this.replace(this), body.closure.take());
        let read = |this: &mut Self| {
            this.nested(|this| {
                this.visit(site, |this| this.initialiser().and_then(|it| this.initial_value(field.ty, it, field.span)))
            })
        };
        let value = self.reading_default(this.span, |this| this.instantiating(Span::NONE, |_| None, read));
        let body = &mut self.cx.c_mut().body;
        (body.this, body.closure) = outer;
        value.ok().flatten().ok_or(Failed)
    }

    /// Adds what a constructor runs before its body, or what a destructor runs around its body.
    pub(crate) fn member_initialisers(&mut self, id: FunctionId<'a>, out: &mut Vec<Stmt<'a>>) -> Result<()> {
        let name = self.functions[id].name;
        let span = self.functions[id].span;
        let Some(this) = self.c().body.this.filter(|_| matches!(name, n::CONSTRUCTOR | n::DESTRUCTOR)) else {
            return Ok(());
        };
        let object = self.cx.deref(this, span);
        if name == n::DESTRUCTOR {
            self.set_tables(object, out)?;
            return self.parts_destruction(object).map(|cleanup| self.guard(cleanup, out));
        }
        let mut given = Vec::new();
        let mut targets = rustc_hash::FxHashSet::default();
        if self.eat(n::COLON) {
            let read = |this: &mut Self| {
                this.initialiser_target(object.ty)
                    .and_then(|(target, span)| Ok((target, this.initialiser_in_brackets()?, span)))
            };
            self.comma_list(n::LBRACE, |this| {
                this.expanded(read, |this, entry: (Target, Initialiser<'a>, Span), _| {
                    if !targets.insert(entry.0) {
                        return this.fail(Code::Redefinition, entry.2, "this is given a value twice");
                    }
                    given.push(entry);
                    Ok(())
                })
            })?;
        }
        if let [(Target::Class(ty), initialiser, span)] = given[..]
            && ty == object.ty.unqualified()
        {
            self.cx.c_mut().body.derived = Some(Subobject { whole: ty, placement: self.c().body.placement });
            let value = self.initial_value(ty, initialiser, span)?;
            let value = value.map(|value| self.without_bytes_if_empty(value)).transpose()?;
            out.extend(value.map(|value| self.built_at(object, value)));
            return Ok(());
        }
        self.build_members(object, &given, out)
    }

    fn initialiser_target(&mut self, class: Type) -> Result<(Target, Span)> {
        let record = self.as_record(class).ok_or(Failed)?;
        if self.peek(1) != n::SCOPE && self.find_field(record, self.token.name).is_some() {
            return self.expect_name().map(|name| (Target::Field(name.name), name.span));
        }
        // A base's own name is found here even if the base is dependent.
        let is_inherited = self.is_name(self.token)
            && matches!(self.peek(1), n::LPAREN | n::LBRACE)
            && !matches!(self.meaning(self.token.name), Some(Symbol::Type(_) | Symbol::Cpp(Cpp::Pack(..))));
        let id = if is_inherited {
            self.without_access(|this| this.id_part(this.records[record].members))?
        } else {
            self.id_after_typename(true)?
        };
        match id.symbol {
            Some(Symbol::Type(ty) | Symbol::Cpp(Cpp::OpenMember(ty)))
                if self.is_dependent(ty)
                    || ty.unqualified() == class.unqualified()
                    || self.direct_bases(record).contains(&ty.unqualified())
                    || self.records[record].class.virtual_bases.iter().any(|base| base.0 == ty.unqualified()) =>
            {
                Ok((Target::Class(ty.unqualified()), id.span))
            }
            Some(Symbol::Type(_) | Symbol::Cpp(Cpp::Field(_))) => self.fail(
                Code::Declaration,
                id.span,
                "only a class's own fields and direct bases are given values here",
            ),
            _ => Err(self.no_member(class, id.name, id.span)),
        }
    }

    /// Runs `make` for a subobject of `whole`. A base's protected constructors may then be used.
    pub(super) fn for_part<T>(
        &mut self,
        whole: Type,
        (part, is_base): (Field, bool),
        make: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.cx.c_mut().body.derived =
            is_base.then(|| Subobject { whole, placement: self.placement_of(whole, part.ty, part.offset) });
        let made = self.nested(make);
        self.cx.c_mut().body.derived = None;
        made
    }

    pub(super) fn build_part(
        &mut self,
        object: Expr<'a>,
        (part, is_base): (Field, bool),
        value: Expr<'a>,
        out: &mut Vec<Stmt<'a>>,
    ) -> Result<()> {
        let value = if is_base { self.without_bytes_if_empty(value)? } else { value };
        if !matches!(value.kind, ExprKind::Constructed(_, [])) {
            out.push(self.built_at(self.raw_field(object, &part), value));
        }
        Ok(())
    }

    pub(super) fn build_members(&mut self, object: Expr<'a>, given: &Given<'a>, out: &mut Vec<Stmt<'a>>) -> Result<()> {
        let record = self.as_record(object.ty).ok_or(Failed)?;
        let find = |target| given.iter().find(|it| it.0 == target).map(|it| (it.1, it.2));
        for (base, _) in self.built_parts(record, object.span).into_iter().filter(|part| part.1) {
            let (initialiser, span) = find(Target::Class(base.ty)).unwrap_or((Initialiser::None, object.span));
            if let Some(value) =
                self.for_part(object.ty, (base, true), |this| this.initial_value(base.ty, initialiser, span))?
            {
                self.build_part(object, (base, true), value, out)?;
            }
        }
        self.set_tables(object, out)?;
        let is_union = self.records[record].is_union;
        let is_given = |this: &Self, record| {
            this.named_fields(record).iter().any(|other| find(Target::Field(other.name)).is_some())
        };
        for (position, field) in self.records[record].fields.clone().into_iter().enumerate() {
            let value = match find(Target::Field(field.name)) {
                _ if let Some(inner) = self.as_record(field.ty).filter(|_| field.name == n::EMPTY) => {
                    if !is_union || is_given(self, inner) || !is_given(self, record) && self.has_defaults(inner) {
                        self.nested(|this| this.build_members(this.raw_field(object, &field), given, out))?;
                    }
                    continue;
                }
                Some((initialiser, span)) => self.initial_value(field.ty, initialiser, span)?,
                None if is_union && is_given(self, record) => None,
                None if self.has_default(record, position) && self.c().body.skips_defaults => None,
                None if self.has_default(record, position) => {
                    Some(self.default_member_value(record, position, self.address_of(object))?)
                }
                None if is_union => None,
                None if field.ty.is_const() && !self.is_library && !self.gives_all_values(field.ty) => {
                    return self.fail(
                        Code::Declaration,
                        object.span,
                        format!("the `const` field `{}` needs a value", self.text(field.name)),
                    );
                }
                None => self.initial_value(field.ty, Initialiser::None, object.span)?,
            };
            if let Some(value) = value {
                self.build_part(object, (field, false), value, out)?;
            }
        }
        Ok(())
    }
}
