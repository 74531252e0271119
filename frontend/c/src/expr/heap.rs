//! `new` and `delete`, after [expr.new] and [expr.delete] in the C++ standard.
//!
//! An array whose elements have a destructor keeps its length before its first element, as the Itanium ABI does.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::entity::FunctionId;
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{Callable, Symbol};
use gpuc_frontend_core::tree::{BinaryOp, Expr, ExprKind, Stmt};
use gpuc_frontend_core::types::{Type, TypeKind};

use super::{Choice, Overloads, Purpose, Untyped};
use crate::Parser;
use crate::decl::Initialiser;
use crate::template::{Arg, Args, Dependence, Form};

/// The alignment that the device's heap gives.
const HEAP_ALIGNMENT: u32 = 16;

pub fn heap_operator(is_new: bool, is_array: bool) -> Name {
    match (is_new, is_array) {
        (true, false) => n::NEW_OPERATOR,
        (true, true) => n::NEW_ARRAY_OPERATOR,
        (false, false) => n::DELETE_OPERATOR,
        (false, true) => n::DELETE_ARRAY_OPERATOR,
    }
}

#[derive(Clone, Copy)]
pub struct New<'a> {
    pub is_global: bool,
    pub placement: &'a [Expr<'a>],
    /// The type of the object, or of each element if there is a length.
    pub ty: Type,
    pub length: Option<Expr<'a>>,
    pub initialiser: Initialiser<'a>,
}

impl<'a> Parser<'_, 'a> {
    pub(super) fn heap_expression(&mut self) -> Result<Expr<'a>> {
        let is_global = self.eat(n::SCOPE);
        let word = self.bump();
        if word.name == n::NEW {
            return self.new_expression(is_global, word.span);
        }
        let is_array = self.is(n::LBRACKET) && self.peek(1) == n::RBRACKET;
        self.seek(self.at + 2 * usize::from(is_array));
        let pointer = self.cast_expression()?;
        self.deletion(pointer, is_global, is_array, self.since(word.span))
    }

    fn new_expression(&mut self, is_global: bool, start: Span) -> Result<Expr<'a>> {
        let mut bracketed = self.bracketed_type()?;
        let placement =
            if bracketed.is_none() && self.is(n::LPAREN) { self.independently(Self::arguments)? } else { &[] };
        if bracketed.is_none() {
            bracketed = self.bracketed_type()?;
        }
        let mut length = None;
        let ty = match bracketed {
            Some(ty) => ty,
            None => {
                let mut ty = self.specifiers().and_then(|specifiers| self.pointer_operators(specifiers.ty))?;
                let mut lengths = Vec::new();
                while self.is(n::LBRACKET) {
                    let length = self.bracketed(n::LBRACKET, n::RBRACKET, |this| {
                        let effect = if lengths.is_empty() { Dependence::as_value } else { Dependence::as_type };
                        (!this.is(n::RBRACKET)).then(|| this.tracked(effect, Self::expression)).transpose()
                    })?;
                    lengths.push(length);
                }
                while let Some(inner) = lengths.pop() {
                    match inner {
                        Some(outermost) if lengths.is_empty() => length = Some(outermost),
                        Some(inner) => ty = self.array_with_length(ty, inner)?,
                        None => ty = self.checked_array(ty, None, start)?,
                    }
                }
                ty
            }
        };
        let effect = if self.has_auto(ty) { Dependence::of_type } else { Dependence::as_value };
        let initialiser = self.tracked(effect, Self::initialiser_in_brackets)?;
        self.new_value(New { is_global, placement, ty, length, initialiser }, self.since(start))
    }

    fn open_new(&self, new: &New<'a>, span: Span) -> Option<Expr<'a>> {
        let pack = |values: &[Expr<'a>]| {
            Arg::Pack(self.arena.alloc_slice_fill_iter(values.iter().map(|value| self.arg_of(value))))
        };
        let mut parts: Args = smallvec::smallvec![Arg::Type(new.ty), pack(new.placement), pack(new.length.as_slice())];
        match new.initialiser {
            Initialiser::Direct(args) => parts.push(pack(args)),
            Initialiser::List(list) => parts.push(self.arg_of(list)),
            _ => {}
        }
        self.any_open(&parts).then(|| self.term(Form::New { is_global: new.is_global }, &parts, &[], span))
    }

    /// The allocation or deallocation functions that apply to objects of a type.
    fn heap_functions(&mut self, name: Name, ty: Type, is_global: bool) -> Overloads<'a> {
        let element = std::iter::successors(Some(ty), |&ty| self.element(ty)).last().unwrap_or(ty);
        match if is_global { &[] } else { self.methods(element, name) } {
            [] => match self.at_point_of_instantiation(|this| this.meaning_in(this.scopes.file, name)) {
                Some(Symbol::Functions(all)) => Overloads::of(name, all),
                _ => Overloads::of(name, &[]),
            },
            own => Overloads { naming_class: Some(element.unqualified()), ..Overloads::of(name, own) },
        }
    }

    /// The argument that tells an allocation function of an alignment above the heap's own.
    fn extended_alignment(&mut self, ty: Type, span: Span) -> Option<Expr<'a>> {
        let Some(Symbol::Type(tag)) =
            (self.align_of(ty) > HEAP_ALIGNMENT).then(|| self.standard_name("align_val_t"))?
        else {
            return None;
        };
        Some(self.int(self.align_of(ty).into(), tag, span))
    }

    fn cookie_size(&self, ty: Type) -> u64 {
        if self.needs_destruction(ty) { self.size_of(self.size_type()).max(self.align_of(ty).into()) } else { 0 }
    }

    fn moved_by(&self, pointer: Expr<'a>, bytes: i64, ty: Type) -> Expr<'a> {
        let moved = self.expr(
            ExprKind::Offset(pointer, self.int(1, Type::INT, pointer.span), bytes),
            pointer.ty.unqualified(),
            pointer.span,
        );
        self.convert(if bytes == 0 { pointer } else { moved }, ty)
    }

    fn cookie_of(&self, first: Expr<'a>) -> Expr<'a> {
        let size = self.size_type();
        self.cx.deref(self.moved_by(first, -(self.size_of(size) as i64), self.pointer_to(size)), first.span)
    }

    fn size_operation(&self, op: BinaryOp, a: Expr<'a>, bytes: u64) -> Expr<'a> {
        self.folded(ExprKind::Binary(op, a, self.int(bytes, self.size_type(), a.span)), self.size_type(), a.span)
    }

    pub(crate) fn new_value(&mut self, mut new: New<'a>, span: Span) -> Result<Expr<'a>> {
        if let Some(open) = self.open_new(&new, span) {
            return Ok(open);
        }
        if self.has_auto(new.ty) {
            (new.ty, new.initialiser) = self.deduced_type(new.ty, new.initialiser, span)?;
        }
        if let (TypeKind::Array { length, .. }, None) = (self.kind(new.ty), new.length) {
            let listed = if let (Initialiser::List(list), None) = (new.initialiser, length) {
                let whole = self.list_value(new.ty, list, false)?;
                Some(self.size_of(whole.ty) / self.element(new.ty).map_or(1, |it| self.size_of(it).max(1)))
            } else {
                None
            };
            let length = length.or(listed).ok_or_else(|| self.error(Code::Type, span, "this array needs a length"))?;
            new = New {
                ty: self.element(new.ty).ok_or(Failed)?,
                length: Some(self.int(length, self.size_type(), span)),
                ..new
            };
        }
        let ty = new.ty;
        self.checked_pointer(ty, span)?;
        self.require_concrete(ty, span)?;
        if matches!(new.initialiser, Initialiser::None) {
            self.check_const_has_value(ty, span)?;
        }
        let mut out = Vec::new();
        let length = new
            .length
            .map(|length| self.integer_operand(length).map(|it| self.convert(it, self.size_type())))
            .transpose()?;
        let length =
            length.map(|length| if length.as_int().is_some() { length } else { self.cx.hold(length, &mut out) });
        let is_in_place = matches!(new.placement, [only] if self.pointee(self.decayed(only.ty)).is_some())
            && self.heap_functions(heap_operator(true, length.is_some()), ty, new.is_global).naming_class.is_none();
        let cookie = if length.is_some() && !is_in_place { self.cookie_size(ty) } else { 0 };
        let bytes = length.map_or(self.int(self.size_of(ty), self.size_type(), span), |length| {
            self.size_operation(BinaryOp::Add, self.size_operation(BinaryOp::Mul, length, self.size_of(ty)), cookie)
        });
        let functions = self.heap_functions(heap_operator(true, length.is_some()), ty, new.is_global);
        let aligned = self.extended_alignment(ty, span).map(|alignment| [&[bytes, alignment], new.placement].concat());
        let aligned = aligned.filter(|args| !matches!(self.choose(&functions, args, Purpose::Call), Choice::None));
        let memory =
            self.call_overloads(&functions, &aligned.unwrap_or_else(|| [&[bytes], new.placement].concat()), span)?;
        let pointer = self.cx.hold(self.cx.convert(memory, self.cx.pointer_to(ty)), &mut out);
        let mut built = Vec::new();
        if let (Some(length), true) = (length, cookie > 0) {
            built.push(Stmt::Expr(self.assign(pointer, self.moved_by(pointer, cookie as i64, pointer.ty), span)));
            built.push(Stmt::Expr(self.assign(self.cookie_of(pointer), length, span)));
        }
        match length {
            Some(length) => self.build_elements(pointer, length, new.initialiser, &mut built)?,
            None => built.extend(
                self.initial_value(ty, new.initialiser, span)?
                    .map(|value| self.built_at(self.cx.deref(pointer, span), value)),
            ),
        }
        out.push(Stmt::If(pointer, self.list(&built), &[]));
        Ok(self.sequence(&out, self.as_value(pointer)))
    }

    fn build_elements(
        &mut self,
        first: Expr<'a>,
        length: Expr<'a>,
        initialiser: Initialiser<'a>,
        out: &mut Vec<Stmt<'a>>,
    ) -> Result<()> {
        let span = first.span;
        let ty = self.pointee(first.ty).ok_or(Failed)?;
        let mut given = 0;
        let rest = match initialiser {
            Initialiser::List(list) if let Some([_, ..]) = list.braces() => {
                let listed = self.list_value(self.array_of(ty, length.as_int(), span)?, list, false)?;
                given = self.size_of(listed.ty) / self.size_of(ty).max(1);
                out.push(self.built_at(self.cx.deref(self.convert(first, self.pointer_to(listed.ty)), span), listed));
                if length.as_int().is_some() {
                    return Ok(());
                }
                Initialiser::Copy(self.untyped(Untyped::Braces(&[]), span))
            }
            Initialiser::Direct([_, ..]) => {
                return self.unsupported(span, "`new[]` with values in round brackets is not supported");
            }
            other => other,
        };
        let Some(value) = self.initial_value(ty, rest, span)? else { return Ok(()) };
        let left = self.size_operation(BinaryOp::Sub, length, given);
        let start = self.moved_by(first, (given * self.size_of(ty)) as i64, first.ty.unqualified());
        self.counting(left, false, out, |this, index, body| {
            let element = this.subscript(start, index, span)?;
            body.push(this.built_at(element, value));
            Ok(())
        })
    }

    pub(crate) fn deletion(
        &mut self,
        pointer: Expr<'a>,
        is_global: bool,
        is_array: bool,
        span: Span,
    ) -> Result<Expr<'a>> {
        if self.is_dependent(pointer.ty) {
            return Ok(self.term(Form::Delete { is_global, is_array }, &[], &[pointer], span));
        }
        let pointer = self
            .rvalue(pointer)
            .and_then(|it| self.contextually_converted(it, |this, ty| this.pointee(ty).is_some()))?;
        let Some(ty) = self.pointee(pointer.ty).filter(|&ty| self.as_function(ty).is_none()) else {
            return self.fail(
                Code::Type,
                span,
                format!("`delete` needs a pointer, not `{}`", self.type_text(pointer.ty)),
            );
        };
        self.complete(ty, span)?;
        let mut first = Vec::new();
        let pointer = self.cx.hold(pointer, &mut first);
        let untyped = self.pointer_to(Type::VOID);
        let mut out = Vec::new();
        let mut bytes = self.int(self.size_of(ty), self.size_type(), span);
        let mut deallocator = None;
        let memory = if is_array && self.needs_destruction(ty) {
            let length = self.cx.hold(self.cookie_of(pointer), &mut out);
            self.counting(length, true, &mut out, |this, index, body| {
                let element = this.subscript(pointer, index, span)?;
                this.destruction(element).map(|destruction| body.push(Stmt::Expr(destruction)))
            })?;
            bytes = self.size_operation(
                BinaryOp::Add,
                self.size_operation(BinaryOp::Mul, length, self.size_of(ty)),
                self.cookie_size(ty),
            );
            self.moved_by(pointer, -(self.cookie_size(ty) as i64), untyped)
        } else if self.declares_destructor(ty) {
            let object = self.cx.deref(pointer, span);
            let whole = self.complete_object(object).unwrap_or(pointer);
            let memory = self.cx.hold(self.convert(whole, untyped), &mut out);
            deallocator = self.dynamic_deallocator(object).filter(|_| !is_global).map(|it| self.cx.hold(it, &mut out));
            out.push(Stmt::Expr(self.dynamic_destruction(object)?));
            memory
        } else {
            self.convert(pointer, untyped)
        };
        let usual = Stmt::Expr(self.deallocation(heap_operator(false, is_array), ty, is_global, [memory, bytes])?);
        out.push(deallocator.map_or(usual, |deallocator| {
            let own = Stmt::Expr(self.call_through(deallocator, &[memory], span));
            Stmt::If(deallocator, self.list(&[own]), self.list(&[usual]))
        }));
        first.push(Stmt::If(pointer, self.list(&out), &[]));
        Ok(self.sequence(&first, self.zero(Type::VOID, span)))
    }

    pub(crate) fn has_own_deallocation(&mut self, ty: Type) -> bool {
        self.align_of(ty) > HEAP_ALIGNMENT || !self.methods(ty, n::DELETE_OPERATOR).is_empty()
    }

    /// Calls the usual deallocation function: one that takes the alignment if the type needs it, and the size only if
    /// it must.
    pub(crate) fn deallocation(
        &mut self,
        name: Name,
        ty: Type,
        is_global: bool,
        [memory, bytes]: [Expr<'a>; 2],
    ) -> Result<Expr<'a>> {
        let span = memory.span;
        let functions = self.heap_functions(name, ty, is_global);
        let alignment = self.extended_alignment(ty, span);
        let lists = [
            alignment.map(|it| vec![memory, it]),
            alignment.map(|it| vec![memory, bytes, it]),
            Some(vec![memory]),
            Some(vec![memory, bytes]),
        ];
        let takes = |this: &Self, id: FunctionId<'a>, args: &[Expr<'a>]| {
            this.signature(id).params.iter().copied().eq(args.iter().map(|arg| arg.ty.unqualified()))
        };
        let is_usual = |args: &Vec<Expr<'a>>| {
            functions.callables.iter().any(|&it| matches!(it, Callable::Function(id) if takes(self, id, args)))
        };
        let args = lists.into_iter().flatten().find(is_usual).unwrap_or_else(|| vec![memory]);
        if args.len() > 1
            && functions.naming_class.is_some()
            && name == n::DELETE_ARRAY_OPERATOR
            && !self.needs_destruction(ty)
        {
            return self
                .unsupported(span, "a sized `operator delete[]` for a class without a destructor is not supported");
        }
        self.call_overloads(&functions, &args, span)
    }
}
