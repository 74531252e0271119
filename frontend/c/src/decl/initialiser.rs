//! Initialisers. A braced list is first parsed without a type. It is then matched to the object's type, following
//! designators and brace elision.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::cpp::{Designator, Item, Untyped};
use gpuc_frontend_core::entity::VariableId;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::tree::{Expr, ExprKind, Part, Stmt};
use gpuc_frontend_core::types::{Bits, Type, TypeKind};
use rustc_hash::FxHashMap;

use crate::template::Form;
use crate::{HasState, Parser};

#[derive(Clone, Copy, Debug)]
pub enum Initialiser<'a> {
    None,
    /// `= value` or `= {...}`
    Copy(Expr<'a>),
    /// `(values)`
    Direct(&'a [Expr<'a>]),
    /// `{...}`
    List(Expr<'a>),
}

/// The longest range that one designator may fill.
const RANGE_LENGTH: u64 = 1 << 20;

impl<'a> Initialiser<'a> {
    pub fn single(self) -> Option<Expr<'a>> {
        match self {
            Initialiser::Copy(value) | Initialiser::Direct(&[value]) => Some(value),
            Initialiser::List(list) => {
                list.braces().and_then(|items| if let [item] = items { Some(item.value) } else { None })
            }
            _ => None,
        }
    }
}

/// An aggregate that is being filled, and which of its members is next.
#[derive(Clone, Copy)]
struct Level {
    ty: Type,
    offset: u64,
    next: u64,
}

#[derive(Clone, Copy)]
struct Member {
    ty: Type,
    offset: u64,
    bits: Option<Bits>,
}

struct Filling<'a> {
    levels: Vec<Level>,
    parts: Vec<Part<'a>>,
    /// How many members of the outermost level have been reached.
    length: u64,
    /// For each union, keyed by its offset and type: the member that was initialised last, and the number of parts
    /// before it.
    active: FxHashMap<(u64, Type), (u64, usize)>,
    /// Where the furthest part ends.
    end: u64,
    /// The whole object, once a default member initialiser needs to be given it.
    object: Option<VariableId<'a>>,
    /// A default member initialiser uses the object, so the parts must be built in it one by one.
    is_built_in_place: bool,
    span: Span,
}

impl<'a> Parser<'_, 'a> {
    pub(crate) fn initialiser(&mut self) -> Result<Initialiser<'a>> {
        Ok(match self.token.name {
            n::EQ => {
                self.bump();
                Initialiser::Copy(self.value_or_braces()?)
            }
            n::LPAREN if self.cpp => Initialiser::Direct(self.arguments()?),
            n::LBRACE if self.cpp => Initialiser::List(self.braces()?),
            _ => Initialiser::None,
        })
    }

    #[inline]
    pub(crate) fn value_or_braces(&mut self) -> Result<Expr<'a>> {
        if self.is(n::LBRACE) { self.braces() } else { self.assignment() }
    }

    pub(crate) fn braces(&mut self) -> Result<Expr<'a>> {
        let start = self.token.span;
        let mut items = Vec::new();
        self.nested(|this| {
            this.bracketed(n::LBRACE, n::RBRACE, |this| {
                this.comma_list(n::RBRACE, |this| {
                    let designators = this.designators()?;
                    this.expanded(Self::value_or_braces, |this, value, is_open| {
                        items.push(Item {
                            designators,
                            value: if is_open { this.term(Form::Expansion, &[], &[value], value.span) } else { value },
                        });
                        Ok(())
                    })
                })
            })
        })?;
        self.braced_list(&items, self.since(start))
    }

    pub(crate) fn braced_list(&mut self, items: &[Item<'a>], span: Span) -> Result<Expr<'a>> {
        if !items.iter().any(|item| self.is_dependent(item.value.ty)) {
            return Ok(self.untyped(Untyped::Braces(self.list(items)), span));
        }
        let part = |item: &Item<'a>| match *item.designators {
            [] => Ok(item.value),
            [Designator::Field(name, _)] => Ok(self.term(Form::Designated(name), &[], &[item.value], span)),
            _ => self.unsupported(span, "this designator is not supported in a template's signature"),
        };
        items.iter().map(part).collect::<Result<Vec<_>>>().map(|parts| self.term(Form::Braces, &[], &parts, span))
    }

    fn designators(&mut self) -> Result<&'a [Designator]> {
        if self.is_name(self.token) && self.peek(1) == n::COLON {
            let name = self.bump();
            self.bump();
            return Ok(self.list(&[Designator::Field(name.name, name.span)]));
        }
        let mut found = Vec::new();
        loop {
            let start = self.token.span;
            if self.eat(n::DOT) {
                found.push(Designator::Field(self.expect_name()?.name, self.since(start)));
            } else if self.is(n::LBRACKET) && (!self.cpp || self.token_at(self.group_end(self.at)).name == n::EQ) {
                let (first, last) = self.bracketed(n::LBRACKET, n::RBRACKET, |this| {
                    let first = this.integer_constant()?.0;
                    Ok((first, if this.eat(n::ELLIPSIS) { this.integer_constant()?.0 } else { first }))
                })?;
                if first < 0 || last < first || last - first > RANGE_LENGTH.into() {
                    return self.fail(Code::Range, self.since(start), "this index is out of range");
                }
                found.push(Designator::Range(first as u64, last as u64, self.since(start)));
            } else if found.is_empty() {
                return Ok(&[]);
            } else {
                if !self.cpp || !self.is(n::LBRACE) {
                    self.expect(n::EQ)?;
                }
                return Ok(self.list(&found));
            }
        }
    }

    /// The value that an initialiser gives an object of this type, if there is anything to do.
    pub(crate) fn initial_value(
        &mut self,
        ty: Type,
        initialiser: Initialiser<'a>,
        span: Span,
    ) -> Result<Option<Expr<'a>>> {
        match initialiser {
            Initialiser::None if self.referent(ty).is_some() => {
                self.fail(Code::Declaration, span, "a reference needs something to refer to")
            }
            Initialiser::None if self.cpp => self.default_value(ty, span),
            Initialiser::None => Ok(None),
            Initialiser::Copy(value) => self.converted(value, ty).map(Some),
            Initialiser::Direct(args) => self.direct_value(ty, args, span).map(Some),
            Initialiser::List(list) => self.list_value(ty, list, true).map(Some),
        }
    }

    /// Checks direct initialisation, as in `T(args)`.
    pub(crate) fn direct_value(&mut self, ty: Type, args: &[Expr<'a>], span: Span) -> Result<Expr<'a>> {
        match args {
            [] => self.empty_value(ty, span),
            _ if self.as_record(ty).is_some() => self.construct(ty, args, true, span),
            _ if self.element(ty).is_some()
                && self.request.standard >= 20
                && !matches!(args[0].kind, ExprKind::String(_)) =>
            {
                self.aggregate_from_arguments(ty, args, span)
            }
            [value] => self.directly_converted(value, ty),
            _ => self.fail(
                Code::Arguments,
                span,
                format!("`{}` takes one value, not {}", self.type_text(ty), args.len()),
            ),
        }
    }

    pub(crate) fn is_aggregate(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Array { .. } => true,
            TypeKind::Record(id) => !self.cpp || !self.records[id].class.is_not_aggregate,
            _ => false,
        }
    }

    /// Initialises an aggregate from values in round brackets, as C++20 allows.
    pub(crate) fn aggregate_from_arguments(&mut self, ty: Type, args: &[Expr<'a>], span: Span) -> Result<Expr<'a>> {
        let mut items = Vec::new();
        for (next, &arg) in args.iter().enumerate() {
            let member = self.member_at(Level { ty, offset: 0, next: next as u64 });
            let member = member.ok_or_else(|| {
                self.error(Code::Arguments, arg.span, format!("there are too many values for `{}`", self.type_text(ty)))
            })?;
            // The conversion is made here, since no braces are elided and narrowing is allowed.
            let is_plain = self.referent(member.ty).is_none()
                && (member.ty.is_arithmetic() || self.rank(arg, member.ty, true).is_none());
            items.push(Item { designators: &[], value: if is_plain { self.converted(arg, member.ty)? } else { arg } });
        }
        // The sequence keeps a variable from prolonging a temporary that a member refers to, as braces would.
        self.nested(|this| this.aggregate(ty, this.list(&items), span)).map(|value| self.sequence(&[], value))
    }

    /// Converts a braced list to a value of type `ty`, after [dcl.init.list].
    pub(crate) fn list_value(&mut self, ty: Type, list: Expr<'a>, is_direct: bool) -> Result<Expr<'a>> {
        let items = list.braces().unwrap_or(&[]);
        if self.referent(ty).is_some() {
            return self.converted(list, ty);
        }
        if let Some(element) = self.list_element(ty) {
            return self.initializer_list_value(ty, element, list);
        }
        match self.c().body.derived {
            _ if self.class_of(ty).is_none() => {}
            None => self.require_concrete(self.element(ty).unwrap_or(ty), list.span)?,
            Some(_) if self.is_aggregate(ty) => self.cx.c_mut().body.derived = None,
            Some(_) => {}
        }
        match items {
            [Item { designators: [], value }]
                if self.is_aggregate(ty)
                    && (self.is_kind_of(value.ty, ty) && self.as_record(ty).is_some()
                        || self.is_string_for(ty, value)) =>
            {
                if is_direct {
                    self.direct_value(ty, &[value], list.span)
                } else {
                    self.converted(value, ty)
                }
            }
            _ if self.is_aggregate(ty) => self.nested(|this| this.aggregate(ty, items, list.span)),
            _ if items.iter().any(|item| !item.designators.is_empty()) => {
                self.fail(Code::Type, list.span, format!("`{}` has no members to designate", self.type_text(ty)))
            }
            _ if self.as_record(ty).is_some() => self.nested(|this| this.construct_from_list(ty, list, is_direct)),
            [] => self.empty_value(ty, list.span),
            [item] if item.value.braces().is_some() && self.cpp && self.is_substituting() => {
                Err(self.mismatch(item.value, ty))
            }
            [item]
                if is_direct
                    && let TypeKind::Enum(id) = self.kind(ty)
                    && self.enums[id].is_fixed
                    && self.is_integral(item.value.ty) =>
            {
                self.refuse_narrowing(item.value, self.enums[id].storage, false)?;
                self.cast(item.value, ty, list.span)
            }
            [item] if self.refuse_narrowing(item.value, ty, false).is_err() => Err(Failed),
            [item] if is_direct => self.nested(|this| this.direct_value(ty, &[item.value], list.span)),
            [item] => self.nested(|this| this.converted(item.value, ty)),
            [_, extra, ..] => {
                self.fail(Code::Type, extra.value.span, format!("`{}` takes one value", self.type_text(ty)))
            }
        }
    }

    pub(crate) fn is_string_for(&self, ty: Type, value: Expr<'a>) -> bool {
        matches!(value.kind, ExprKind::String(_)) && self.element(ty).is_some_and(Type::is_integer)
    }

    /// Whether a value is for a whole aggregate, and not for its first member.
    fn fills_whole(&mut self, ty: Type, value: Expr<'a>) -> bool {
        match (self.kind(ty), value.kind) {
            (TypeKind::Array { element, .. }, ExprKind::String(_)) => element.is_integer(),
            (TypeKind::Record(_), _) if value.ty.unqualified() == ty.unqualified() => true,
            (TypeKind::Record(_), _) => {
                self.cpp && self.as_record(value.ty).is_some() && self.rank(value, ty, true).is_some()
            }
            _ => false,
        }
    }

    /// Initialises an array of characters from a string.
    pub(crate) fn string_value(&mut self, ty: Type, string: Expr<'a>) -> Result<Expr<'a>> {
        let (TypeKind::Array { element, length, .. }, ExprKind::String(bytes)) = (self.kind(ty), string.kind) else {
            return self.fail(Code::Type, string.span, "an array takes a list in braces");
        };
        let unit = self.size_of(element);
        if !element.is_integer() || self.element(string.ty).map(|own| self.size_of(own)) != Some(unit) {
            return Err(self.mismatch(string, ty));
        }
        let own_length = bytes.len() as u64 / unit;
        let length = length.unwrap_or(own_length);
        if length + u64::from(!self.cpp) < own_length {
            return self.fail(Code::Range, string.span, format!("this string does not fit in {length} characters"));
        }
        let kept = length.min(own_length);
        let value = self.expr(
            ExprKind::String(&bytes[..(kept * unit) as usize]),
            self.array_of(element, Some(kept), string.span)?,
            string.span,
        );
        let whole = self.array_of(element, Some(length), string.span)?;
        Ok(self.expr(ExprKind::Aggregate(self.list(&[Part { offset: 0, bits: None, value }])), whole, string.span))
    }

    fn aggregate(&mut self, ty: Type, items: &'a [Item<'a>], span: Span) -> Result<Expr<'a>> {
        let mut filling = Filling {
            levels: vec![Level { ty, offset: 0, next: 0 }],
            parts: Vec::with_capacity(items.len()),
            length: 0,
            active: FxHashMap::default(),
            end: 0,
            object: None,
            is_built_in_place: false,
            span,
        };
        self.check_designator_order(ty, items)?;
        for item in items {
            if !item.designators.is_empty() {
                self.close_levels(&mut filling, 1)?;
            }
            self.designate(&mut filling, item.designators, item.value)?;
        }
        let ty = match self.kind(ty) {
            TypeKind::Array { element, length: None, .. } => self.array_of(element, Some(filling.length), span)?,
            _ => ty.unqualified(),
        };
        filling.levels[0].ty = ty;
        self.close_levels(&mut filling, 0)?;
        match filling.object.filter(|_| filling.is_built_in_place) {
            Some(object) => self.built_in_place(object, ty, &filling.parts, span),
            None => Ok(self.expr(ExprKind::Aggregate(self.list(&filling.parts)), ty, span)),
        }
    }

    fn built_in_place(&mut self, id: VariableId<'a>, ty: Type, parts: &[Part<'a>], span: Span) -> Result<Expr<'a>> {
        self.cx.variables[id].ty = ty;
        let object = self.cx.variable(id, span);
        let mut out = vec![Stmt::Build(object, self.expr(ExprKind::Aggregate(&[]), ty, span))];
        for &Part { offset, bits, value } in parts {
            if self.referent(value.ty).is_some_and(|target| self.needs_destruction(target))
                && self.lowering.destroys_temporaries
            {
                let message = "a reference member to a class with a destructor is not supported in braces that leave \
                               another member to a default that uses the object";
                return self.unsupported(value.span, message);
            }
            let kind = bits.map_or(ExprKind::Field(object, offset), |bits| ExprKind::BitField(object, offset, bits));
            out.push(Stmt::Build(self.expr(kind, value.ty.unqualified(), span), value));
        }
        Ok(self.expr(ExprKind::Constructed(id, self.list(&out)), ty, span))
    }

    /// The member that `level` is at. A record's members are its bases, then its fields.
    fn member_at(&self, level: Level) -> Option<Member> {
        match self.kind(level.ty) {
            TypeKind::Array { element, length, .. } if length.is_none_or(|length| level.next < length) => {
                Some(Member {
                    ty: element,
                    offset: level.offset.saturating_add(level.next.saturating_mul(self.size_of(element))),
                    bits: None,
                })
            }
            TypeKind::Record(id) => {
                let record = &self.records[id];
                let next = level.next as usize;
                let base = record.class.bases.get(next).map(|&(ty, offset)| Member { ty, offset, bits: None });
                let field = || {
                    record.fields.get(next - record.class.bases.len()).map(|it| Member {
                        ty: it.ty,
                        offset: it.offset,
                        bits: it.bits,
                    })
                };
                base.or_else(field).map(|member| Member { offset: level.offset + member.offset, ..member })
            }
            _ => None,
        }
    }

    /// Moves the innermost level past its current member. A union takes one value.
    fn advance(&self, filling: &mut Filling<'a>) {
        if let Some(level) = filling.levels.last_mut() {
            let is_union = self.as_record(level.ty).is_some_and(|id| self.records[id].is_union);
            level.next = if is_union { u32::MAX.into() } else { level.next + 1 };
        }
    }

    /// Makes the innermost level's next member the active one. In a union, this drops the values of any other member.
    fn activate(&mut self, filling: &mut Filling<'a>, span: Span) -> Result<()> {
        let Level { ty, offset, next } = filling.levels[filling.levels.len() - 1];
        if !self.as_record(ty).is_some_and(|id| self.records[id].is_union) {
            return Ok(());
        }
        let (earlier, since) = filling.active.get(&(offset, ty)).copied().unwrap_or((next, 0));
        let holds_it = |part: &Part<'a>| {
            let is_around =
                part.offset <= offset && offset + self.size_of(ty) <= part.offset + self.size_of(part.value.ty);
            is_around && self.is_aggregate(part.value.ty) && !matches!(part.value.kind, ExprKind::Aggregate([]))
        };
        if offset < filling.end && filling.parts[since..].iter().any(holds_it) {
            return self.unsupported(
                span,
                "a value for a member of a union that has been given a whole value is not supported",
            );
        }
        if earlier != next {
            filling.parts.push(Part { offset, bits: None, value: self.expr(ExprKind::Aggregate(&[]), ty, span) });
        }
        filling.active.insert((offset, ty), (next, filling.parts.len()));
        Ok(())
    }

    fn close_levels(&mut self, filling: &mut Filling<'a>, kept: usize) -> Result<()> {
        while filling.levels.len() > kept {
            self.skip_to(filling, u64::MAX)?;
            filling.levels.pop();
            self.advance(filling);
        }
        Ok(())
    }

    /// Moves to a member. In C++, the members that are skipped may need default initialisers or constructors, not just
    /// zeros.
    fn skip_to(&mut self, filling: &mut Filling<'a>, position: u64) -> Result<()> {
        let depth = filling.levels.len() - 1;
        let level = filling.levels[depth];
        let is_union = self.as_record(level.ty).is_some_and(|id| self.records[id].is_union);
        if self.cpp && self.needs_more_than_zeros(level.ty) && !(is_union && position != u64::MAX) {
            for next in level.next..position.min(level.next + RANGE_LENGTH) {
                let Some(member) = self.member_at(Level { next, ..level }) else { break };
                let field = self
                    .as_record(level.ty)
                    .and_then(|id| Some((id, (next as usize).checked_sub(self.records[id].class.bases.len())?)));
                if let Some((record, field)) = field
                    && self.has_default(record, field)
                {
                    filling.levels[depth].next = next;
                    self.add_default_member(filling, record, field, member, level)?;
                } else if (self.needs_more_than_zeros(member.ty) || self.referent(member.ty).is_some())
                    && (!is_union
                        || next == 0
                            && self.as_record(level.ty).is_some_and(|id| self.records[id].class.defaults.is_empty()))
                {
                    let empty = self.untyped(Untyped::Braces(&[]), filling.span);
                    let value = if self.referent(member.ty).is_some() {
                        self.empty_value(member.ty, filling.span)
                    } else {
                        self.converted(empty, member.ty)
                    }?;
                    filling.parts.push(Part {
                        offset: member.offset,
                        bits: None,
                        value: self.without_bytes_if_empty(value)?,
                    });
                }
            }
        }
        filling.levels[depth].next = position;
        Ok(())
    }

    fn add_default_member(
        &mut self,
        filling: &mut Filling<'a>,
        record: gpuc_frontend_core::types::RecordId<'a>,
        field: usize,
        member: Member,
        level: Level,
    ) -> Result<()> {
        let span = filling.span;
        let whole = filling.levels[0].ty.unqualified();
        let id = *filling.object.get_or_insert_with(|| self.cx.new_local(n::EMPTY, whole, span));
        let object = self.cx.variable(id, span);
        let this = self.address_of(self.expr(ExprKind::Field(object, level.offset), level.ty.unqualified(), span));
        let uses = self.c().uses_of_this;
        let value = self.default_member_value(record, field, this)?;
        filling.is_built_in_place |= self.c().uses_of_this != uses;
        filling.parts.push(Part { offset: member.offset, bits: member.bits, value });
        self.mark_variants(filling)
    }

    /// Tells the constant evaluator which member is active in each union around the part that has just been added.
    fn mark_variants(&self, filling: &mut Filling<'a>) -> Result<()> {
        for level in filling.levels.iter().filter(|level| self.cpp && level.next > 0) {
            if let Some(union) = self.as_record(level.ty).filter(|&id| self.records[id].is_union) {
                let nothing = self.zero(self.array_of(level.ty.unqualified(), Some(0), filling.span)?, filling.span);
                let value = self.as_variant(nothing, union, level.next as usize);
                filling.parts.push(Part { offset: level.offset, bits: None, value });
            }
        }
        Ok(())
    }

    fn designate(&mut self, filling: &mut Filling<'a>, designators: &[Designator], value: Expr<'a>) -> Result<()> {
        let Some((&first, rest)) = designators.split_first() else { return self.place_value(filling, value) };
        let depth = filling.levels.len();
        let ty = filling.levels[depth - 1].ty;
        let (positions, rest) = match (first, self.kind(ty)) {
            (Designator::Range(first, last, _), TypeKind::Array { length, .. })
                if length.is_none_or(|length| last < length) =>
            {
                (first..=last, rest)
            }
            (Designator::Field(name, span), TypeKind::Record(id)) => {
                let record = &self.records[id];
                let at = self.field_position(id, name).ok_or_else(|| self.no_member(ty, name, span))?;
                let position = (at + record.class.bases.len()) as u64;
                (position..=position, if record.fields[at].name == name { rest } else { designators })
            }
            (Designator::Field(_, span) | Designator::Range(.., span), _) => {
                return self.fail(Code::Range, span, format!("`{}` has no such member", self.type_text(ty)));
            }
        };
        for position in positions {
            filling.levels.truncate(depth);
            self.skip_to(filling, position)?;
            if let (false, Some(member)) = (rest.is_empty(), self.member_at(filling.levels[depth - 1])) {
                self.activate(filling, value.span)?;
                filling.levels.push(Level { ty: member.ty, offset: member.offset, next: 0 });
            }
            self.nested(|this| this.designate(filling, rest, value))?;
        }
        Ok(())
    }

    fn place_value(&mut self, filling: &mut Filling<'a>, value: Expr<'a>) -> Result<()> {
        loop {
            let depth = filling.levels.len();
            let Some(member) = self.member_at(filling.levels[depth - 1]) else {
                if depth > 1 {
                    self.close_levels(filling, depth - 1)?;
                    continue;
                }
                let message = format!("there are too many values for `{}`", self.type_text(filling.levels[0].ty));
                if self.cpp {
                    return self.fail(Code::Type, value.span, message);
                }
                self.warn(Code::Type, value.span, message);
                return Ok(());
            };
            if matches!(self.kind(member.ty), TypeKind::Array { length: None, .. }) {
                return self.unsupported(value.span, "giving values to a flexible array member is not supported");
            }
            self.activate(filling, value.span)?;
            filling.length = filling.length.max(filling.levels[0].next.saturating_add(1));
            if value.braces().is_none()
                && !value.ty.is_error()
                && self.is_aggregate(member.ty)
                && !self.fills_whole(member.ty, value)
            {
                if self.size_of(member.ty) == 0 || self.is_empty_class(member.ty) {
                    return Err(self.mismatch(value, member.ty));
                }
                filling.levels.push(Level { ty: member.ty, offset: member.offset, next: 0 });
                continue;
            }
            self.refuse_narrowing(value, member.ty, false)?;
            let value = self.converted(value, member.ty).and_then(|value| self.without_bytes_if_empty(value))?;
            if !(self.is_empty_class(member.ty) && matches!(value.kind, ExprKind::Constructed(_, []))) {
                filling.parts.push(Part { offset: member.offset, bits: member.bits, value });
                let Level { ty, offset, .. } = filling.levels[depth - 1];
                filling.active.entry((offset, ty)).and_modify(|active| active.1 = filling.parts.len());
                filling.end = filling.end.max(member.offset.saturating_add(self.size_of(member.ty)));
            }
            self.mark_variants(filling)?;
            self.advance(filling);
            return Ok(());
        }
    }
}
