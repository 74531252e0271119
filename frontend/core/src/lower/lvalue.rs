//! Lowers lvalues: finds where each one is, and reads, writes or initialises it.

use gpuc_base::with_stack;
use gpuc_middle::{self as ir, Access, IntOp, Op, Scalar, Space, Value};

use super::Lowering;
use super::symbols::scalar_of;
use crate::tree::{Expr, ExprKind, Part};
use crate::types::{Bits, Repr, Type, TypeKind};

#[derive(Clone, Copy, Debug)]
pub enum Lvalue {
    Register(ir::Variable),
    Memory(Memory),
}

#[derive(Clone, Copy, Debug)]
pub struct Memory {
    pub space: Space,
    /// An address in `space`, which is a multiple of `base_align`.
    pub base: Value,
    pub offset: i64,
    base_align: u32,
    ty: Type,
    pub(super) bits: Option<Bits>,
    read_only: bool,
}

impl Memory {
    fn align(&self) -> u32 {
        1 << (self.offset as u32 | self.base_align | 16).trailing_zeros()
    }

    pub fn is_aligned(&self, align: u32) -> bool {
        self.align() >= align.min(16)
    }

    /// The part at an offset. It is volatile if the whole is.
    pub fn part(self, offset: u64, ty: Type, bits: Option<Bits>) -> Memory {
        let ty = ty.with(self.ty.qualifiers() & Type::VOLATILE);
        Memory { offset: self.offset.wrapping_add(offset as i64), ty, bits, ..self }
    }

    pub fn read_only(self) -> Memory {
        Memory { read_only: true, ..self }
    }
}

impl Lvalue {
    pub fn at(base: Value, space: Space, ty: Type, align: u32) -> Lvalue {
        Lvalue::Memory(Memory { space, base, offset: 0, base_align: align, ty, bits: None, read_only: false })
    }
}

impl<'a> Lowering<'_, 'a> {
    /// Finds where an lvalue is. A prvalue is first stored in a temporary.
    pub fn lvalue(&mut self, expr: Expr<'a>) -> Lvalue {
        use ExprKind::*;
        match expr.kind {
            Variable(id) => match self.variable_lvalue(id) {
                Lvalue::Memory(memory) => Lvalue::Memory(memory.part(0, expr.ty, None)),
                register => register,
            },
            Deref(pointer) => {
                let address = self.value(pointer);
                self.pointed_to(address, expr.ty)
            }
            String(bytes) => {
                let global = self.cx.string_id(bytes);
                Lvalue::at(
                    self.builder.global_address(global, Space::Global),
                    Space::Global,
                    expr.ty,
                    self.cx.align_of(expr.ty),
                )
            }
            Field(whole, offset) => Lvalue::Memory(self.memory(whole).part(offset, expr.ty, None)),
            BitField(whole, offset, bits) => Lvalue::Memory(self.memory(whole).part(offset, expr.ty, Some(bits))),
            Index(array, index) => Lvalue::Memory(self.element(array, self.narrow_count(index), expr)),
            Temporary(id, value, cleanup) => {
                let lvalue = self.variable_lvalue(id);
                self.initialise(lvalue, value);
                if let Some(cleanup) = cleanup {
                    self.destroy_later(cleanup);
                }
                lvalue
            }
            Sequence(statements, last) if expr.is_glvalue() => {
                self.steps(statements);
                with_stack(|| self.lvalue(last))
            }
            Conditional(condition, yes, no) if expr.is_glvalue() => {
                let address =
                    self.choose(condition, [yes, no], self.builder.address_type(Space::Generic), Self::address_of);
                self.pointed_to(address, expr.ty)
            }
            Assign(..) | Update { .. } if expr.is_glvalue() || self.cx.repr(expr.ty) == Repr::Aggregate => {
                self.modify(expr).0
            }
            Convert(inner) if self.cx.repr(expr.ty) == Repr::Aggregate => {
                Lvalue::Memory(self.memory(inner).part(0, expr.ty, None))
            }
            _ => {
                let lvalue = self.new_memory(expr.ty.unqualified(), self.cx.align_of(expr.ty), expr.span);
                self.initialise(lvalue, expr);
                lvalue
            }
        }
    }

    pub(super) fn pointed_to(&self, address: Value, ty: Type) -> Lvalue {
        let is_doubtful = self.cx.lowering.has_misaligned_pointers.get() && !(self.is_library && ty.is_volatile());
        Lvalue::at(address, Space::Generic, ty, if is_doubtful { 1 } else { self.cx.align_of(ty) })
    }

    pub(super) fn memory(&mut self, expr: Expr<'a>) -> Memory {
        let lvalue = with_stack(|| self.lvalue(expr));
        self.in_memory(lvalue, expr.ty)
    }

    /// Gives an lvalue an address, by copying it if it is a register. The copy is only read, because the front ends
    /// keep a variable in memory if its address is taken.
    pub(super) fn in_memory(&mut self, lvalue: Lvalue, ty: Type) -> Memory {
        match lvalue {
            Lvalue::Memory(memory) => memory,
            Lvalue::Register(register) => {
                let copy = self.new_memory(ty, self.cx.align_of(ty), self.builder.span);
                let value = self.builder.get(register);
                self.write(copy, value);
                self.in_memory(copy, ty)
            }
        }
    }

    fn element(&mut self, array: Expr<'a>, index: Expr<'a>, whole: Expr<'a>) -> Memory {
        let low = if let TypeKind::Array { low, .. } = self.cx.kind(array.ty) { low as u64 } else { 0 };
        let start = self.memory(array);
        let stride = self.cx.size_of(whole.ty);
        if let Some(position) = self.cx.simplified(index).as_int() {
            return start.part(position.wrapping_sub(low).wrapping_mul(stride), whole.ty, None);
        }
        let position = self.value(index);
        self.builder.span = whole.span;
        let base = self.moved(start.base, position, index.ty, stride as i64);
        let base_align = 1 << (stride as u32 | start.base_align).trailing_zeros().min(31);
        Memory { base, base_align, ..start.part(low.wrapping_neg().wrapping_mul(stride), whole.ty, None) }
    }

    /// An address plus `count`, an integer of type `ty`, times `stride`.
    pub(super) fn moved(&mut self, address: Value, count: Value, ty: Type, stride: i64) -> Value {
        let width = self.builder.ty(address);
        if let Some(bits) = self.builder.function.as_constant(count) {
            return self.builder.ptr_offset(address, (self.cx.repr(ty).wrap(bits) as i64).wrapping_mul(stride));
        }
        let mut bytes = match self.cx.repr(ty) {
            Repr::Bool => self.builder.pred_to_int(count, width),
            repr => self.builder.resize(count, width, repr.is_signed()),
        };
        if stride != 1 {
            let stride = self.builder.constant(width, stride as u64);
            bytes = self.builder.int(IntOp::Mul, bytes, stride);
        }
        self.builder.ptr_add(address, bytes)
    }

    /// The address of memory in its own space.
    pub(crate) fn address_in_space(&mut self, memory: Memory) -> Value {
        self.builder.ptr_offset(memory.base, memory.offset)
    }

    pub fn address(&mut self, memory: Memory) -> Value {
        let base = self.builder.to_generic(memory.space, memory.base);
        self.builder.ptr_offset(base, memory.offset)
    }

    /// The generic address of an lvalue or a function.
    pub fn address_of(&mut self, expr: Expr<'a>) -> Value {
        if let ExprKind::Function(id) = expr.kind {
            let function = self.cx.callee_id(id);
            return self.builder.function_address(function);
        }
        let memory = self.memory(expr);
        self.address(memory)
    }

    fn access(&mut self, memory: Memory, scalar: Scalar) -> (Access, Value) {
        let align = memory.align() as u8;
        let volatile = memory.ty.is_volatile();
        let access = Access { align, volatile, read_only: memory.read_only, ..Access::new(memory.space, scalar) };
        match i32::try_from(memory.offset) {
            Ok(offset) if offset.unsigned_abs() < 1 << 23 => (Access { offset, ..access }, memory.base),
            _ => (access, self.address_in_space(memory)),
        }
    }

    /// The bits of a bit-field or a misaligned scalar, which one access cannot reach.
    fn scattered(&self, memory: Memory, scalar: Scalar) -> Option<Bits> {
        memory
            .bits
            .or_else(|| (memory.align() < scalar.bytes()).then(|| Bits { shift: 0, width: scalar.bytes() as u8 * 8 }))
    }

    /// A scalar's value, or an aggregate's generic address.
    pub fn read(&mut self, lvalue: Lvalue) -> Value {
        let memory = match lvalue {
            Lvalue::Register(register) => return self.builder.get(register),
            Lvalue::Memory(memory) => memory,
        };
        let repr = self.cx.lowered_repr(memory.ty);
        if matches!(repr, Repr::Aggregate | Repr::Void) {
            return self.address(memory);
        }
        let value = match self.scattered(memory, scalar_of(repr)) {
            Some(bits) => self.read_pieces(memory, bits, scalar_of(repr)),
            None => {
                let (access, address) = self.access(memory, scalar_of(repr));
                self.builder.load(access, address)
            }
        };
        if repr == Repr::Bool { self.builder.is_nonzero(value) } else { value }
    }

    /// Writes a scalar, and returns the value that the lvalue then holds.
    pub fn write(&mut self, lvalue: Lvalue, value: Value) -> Value {
        let memory = match lvalue {
            Lvalue::Register(register) => {
                self.builder.set(register, value);
                return value;
            }
            Lvalue::Memory(memory) => memory,
        };
        let repr = self.cx.repr(memory.ty);
        let stored = if repr == Repr::Bool { self.builder.pred_to_int(value, ir::Type::I32) } else { value };
        match self.scattered(memory, scalar_of(repr)) {
            Some(bits) => self.write_pieces(memory, bits, stored),
            None => {
                let (access, address) = self.access(memory, scalar_of(repr));
                self.builder.store(access, address, stored);
            }
        }
        match memory.bits {
            Some(bits) if repr != Repr::Bool => self.low_bits(value, bits.width, repr.is_signed()),
            _ => value,
        }
    }

    /// Splits `bits` into aligned pieces of up to four bytes that cover only its own bytes, so that no neighbour is
    /// touched. Each piece comes with its size, and with the position of its lowest bit in the value.
    fn pieces(memory: Memory, bits: Bits) -> impl Iterator<Item = (Memory, Scalar, i32)> {
        let mut at = u32::from(bits.shift) / 8;
        let end = (u32::from(bits.shift) + u32::from(bits.width)).div_ceil(8);
        std::iter::from_fn(move || {
            let piece = memory.part(at.into(), memory.ty, None);
            let size = piece.align().min(1 << (end - at).checked_ilog2()?).min(4);
            let position = 8 * at as i32 - i32::from(bits.shift);
            at += size;
            Some((piece, Scalar::unsigned(size), position))
        })
    }

    fn shifted(&mut self, value: Value, left: i32) -> Value {
        let op = if left < 0 { IntOp::UShr } else { IntOp::Shl };
        if left == 0 { value } else { self.builder.int_with(op, value, left.unsigned_abs().into()) }
    }

    fn low_bits(&mut self, value: Value, width: u8, signed: bool) -> Value {
        let unused = self.builder.ty(value).bits() - u32::from(width);
        if unused == 0 {
            return value;
        }
        if !signed {
            return self.builder.int_with(IntOp::And, value, (1 << width) - 1);
        }
        let top = self.builder.int_with(IntOp::Shl, value, unused.into());
        self.builder.int_with(IntOp::SShr, top, unused.into())
    }

    fn read_pieces(&mut self, memory: Memory, bits: Bits, scalar: Scalar) -> Value {
        let wide = scalar.value_type().as_int();
        let mut whole = None;
        for (piece, size, position) in Self::pieces(memory, bits) {
            let (access, address) = self.access(piece, size);
            let loaded = self.builder.load(access, address);
            let loaded = self.builder.resize(loaded, wide, false);
            let placed = self.shifted(loaded, position);
            whole = Some(whole.map_or(placed, |whole| self.builder.int(IntOp::Or, whole, placed)));
        }
        let whole = whole.unwrap_or_else(|| self.builder.constant(wide, 0));
        let value = self.low_bits(whole, bits.width, scalar.is_signed());
        self.builder.bitcast(value, scalar.value_type())
    }

    fn write_pieces(&mut self, memory: Memory, bits: Bits, value: Value) {
        let value = self.builder.bitcast(value, self.builder.ty(value).as_int());
        let ones = u64::MAX >> (64 - bits.width);
        for (piece, size, position) in Self::pieces(memory, bits) {
            let (access, address) = self.access(piece, size);
            let all = u64::MAX >> (64 - 8 * size.bytes());
            let mask = if position < 0 { ones << -position } else { ones >> position } & all;
            let placed = self.shifted(value, -position);
            let mut stored = self.builder.resize(placed, ir::Type::I32, false);
            if mask != all {
                let old = self.builder.load(access, address);
                let kept = self.builder.int_with(IntOp::And, old, !mask);
                stored = self.builder.int_with(IntOp::And, stored, mask);
                stored = self.builder.int(IntOp::Or, kept, stored);
            }
            self.builder.store(access, address, stored);
        }
    }

    pub(super) fn copy(&mut self, to: Memory, from: Memory, size: u32) {
        if self.cx.holds_no_data(to.ty) && size <= self.checked_size(to.ty, self.builder.span) {
            return;
        }
        let align = to.align().min(from.align());
        // The IR's `Copy` cannot be volatile or read-only, so such a copy goes word by word.
        if (from.read_only || to.ty.is_volatile() || from.ty.is_volatile()) && size <= 1024 {
            let word =
                (1 << (size | align).trailing_zeros()).min(if from.read_only { self.word_of(from.ty) } else { 8 });
            let ty = Type::integer(word.into(), false);
            let offsets = || (0..u64::from(size)).step_by(word as usize);
            let words: Vec<Value> = offsets().map(|at| self.read(Lvalue::Memory(from.part(at, ty, None)))).collect();
            for (at, word) in offsets().zip(words) {
                self.write(Lvalue::Memory(to.part(at, ty, None)), word);
            }
        } else if size > 0 {
            let addresses = [self.address_in_space(to), self.address_in_space(from)];
            self.builder.emit(
                Op::Copy { size, align: align as u16, to: to.space, from: from.space },
                ir::Type::Void,
                &addresses,
            );
        }
    }

    /// The size of a vector's lanes.
    fn word_of(&self, ty: Type) -> u32 {
        let first = self.cx.as_record(ty).and_then(|id| self.cx.records[id].fields.first());
        first.map_or(4, |field| self.cx.align_of(field.ty).min(8))
    }

    /// Builds the value of `expr` directly in `lvalue`, which `expr` must not read.
    pub(crate) fn initialise(&mut self, lvalue: Lvalue, expr: Expr<'a>) {
        if let (Lvalue::Memory(memory), true) = (lvalue, self.is_wide(expr.ty)) {
            let halves = self.wide(expr);
            self.write_wide(memory, halves, self.cx.is_signed(expr.ty));
            return;
        }
        let (Lvalue::Memory(memory), Repr::Aggregate) = (lvalue, self.cx.repr(expr.ty)) else {
            let value = self.value(expr);
            if !expr.ty.is_void() {
                self.write(lvalue, value);
            }
            return;
        };
        self.builder.span = expr.span;
        with_stack(|| match expr.kind {
            ExprKind::Aggregate(parts) => self.aggregate(memory, parts, expr),
            ExprKind::Constructed(id, statements) => {
                self.set_home(id, lvalue);
                self.steps(statements);
            }
            ExprKind::Call(callee, args) if memory.is_aligned(self.cx.align_of(expr.ty)) => {
                self.call(callee, args, Some(memory), expr.span);
            }
            ExprKind::Conditional(condition, yes, no) => {
                self.either(condition, [yes, no], |this, arm| this.initialise(lvalue, arm))
            }
            ExprKind::Sequence(statements, last) => {
                self.steps(statements);
                self.initialise(lvalue, last);
            }
            ExprKind::Intrinsic(_, [pointer]) => {
                let address = self.value(pointer);
                let from = self.read_only_memory(address, expr.ty);
                self.copy(memory, from, self.checked_size(expr.ty, expr.span));
            }
            ExprKind::Error | ExprKind::Untyped(_) => {}
            _ => {
                let from = self.memory(expr);
                self.builder.span = expr.span;
                self.copy(memory, from, self.checked_size(expr.ty, expr.span));
            }
        })
    }

    pub(super) fn read_only_memory(&mut self, address: Value, ty: Type) -> Memory {
        let global = self.builder.to_space(Space::Global, address);
        self.in_memory(Lvalue::at(global, Space::Global, ty, self.cx.align_of(ty)), ty).read_only()
    }

    fn aggregate(&mut self, memory: Memory, parts: &'a [Part<'a>], whole: Expr<'a>) {
        let size = self.checked_size(whole.ty, whole.span);
        let filled = parts.iter().try_fold(0, |end, part| {
            (part.offset == end && part.bits.is_none()).then(|| end + self.cx.size_of(part.value.ty))
        });
        if filled != Some(size.into()) && !self.cx.holds_no_data(whole.ty) {
            let address = self.address_in_space(memory);
            self.builder.emit(
                Op::Clear { size, align: memory.align() as u16, space: memory.space },
                ir::Type::Void,
                &[address],
            );
        }
        for part in parts {
            self.initialise(
                Lvalue::Memory(memory.part(part.offset, part.value.ty.unqualified(), part.bits)),
                part.value,
            );
        }
    }
}
