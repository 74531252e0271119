//! A function: blocks of instructions. An instruction is its own result, so a [`Value`] names both.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use gpuc_base::{AddressSize, Span};
use indexmap::IndexSet;
use la_arena::{Arena, Idx};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::{
    Effects, Inline, LaunchBounds, Linkage, Op, Opaque, OpaqueId, Order, Signature, SourceParam, Space, Type, id, index,
};

pub type Value = Idx<Inst>;
pub type Block = Idx<BlockData>;
pub type SlotId = Idx<Slot>;
pub type Variable = Idx<VariableData>;
pub type Args = SmallVec<[Value; 4]>;

/// A position in [`Function::signatures`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SignatureId(pub u32);

#[derive(Clone, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    /// On `Add`, `Sub`, `Mul`, `Shl` and `Neg`: the source leaves signed overflow undefined.
    pub no_overflow: bool,
    pub args: Args,
    pub span: Span,
}

impl Inst {
    #[inline]
    pub fn new(op: Op, ty: Type, args: &[Value], span: Span) -> Inst {
        // The usual few operands are copied without a call.
        let args = match *args {
            [] => Args::new(),
            [a] => Args::from_buf_and_len([a; 4], 1),
            [a, b] => Args::from_buf_and_len([a, b, b, b], 2),
            [a, b, c] => Args::from_buf_and_len([a, b, c, c], 3),
            _ => Args::from_slice(args),
        };
        Inst { op, ty, no_overflow: false, args, span }
    }

    /// A copy, on other operands.
    #[inline]
    pub fn mapped(&self, mut map: impl FnMut(Value) -> Value) -> Inst {
        let mut copy = Inst { no_overflow: self.no_overflow, ..Inst::new(self.op, self.ty, &self.args, self.span) };
        for arg in copy.args.iter_mut() {
            *arg = map(*arg);
        }
        copy
    }
}

/// A control-flow edge, with an argument for each parameter of the target block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub to: Block,
    pub args: Args,
}

impl Edge {
    pub fn new(to: Block) -> Edge {
        Edge { to, args: Args::new() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Terminator {
    Jump(Edge),
    /// Takes the first edge if the predicate is true.
    Branch(Value, [Edge; 2]),
    /// In a kernel, this ends the thread.
    Return(Args),
    /// Ends the thread, from any depth of calls.
    Exit,
    /// Ends the kernel with an error.
    Trap,
    /// Never reached. Back ends treat it as `Trap`.
    #[default]
    Unreachable,
}

impl Terminator {
    pub fn edges(&self) -> &[Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_ref(edge),
            Terminator::Branch(_, edges) => edges,
            _ => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_mut(edge),
            Terminator::Branch(_, edges) => edges,
            _ => &mut [],
        }
    }

    /// The condition or the returned values: what it uses, apart from its edges' arguments.
    pub fn operands(&self) -> &[Value] {
        match self {
            Terminator::Branch(condition, _) => std::slice::from_ref(condition),
            Terminator::Return(values) => values,
            _ => &[],
        }
    }

    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.operands().iter().chain(self.edges().iter().flat_map(|edge| &edge.args)).copied()
    }

    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        match self {
            Terminator::Branch(condition, _) => *condition = map(*condition),
            Terminator::Return(values) => {
                for value in values {
                    *value = map(*value);
                }
            }
            _ => {}
        }
        for edge in self.edges_mut() {
            for value in edge.args.iter_mut() {
                *value = map(*value);
            }
        }
    }
}

/// What `#pragma unroll` asked of the loop that this block heads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unroll {
    #[default]
    Auto,
    Never,
    Full,
    Times(u32),
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: Args,
    pub insts: Vec<Value>,
    pub end: Terminator,
    pub end_span: Span,
    pub unroll: Unroll,
}

/// A piece of the thread's local memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub size: u32,
    pub align: u32,
    /// Its name in the source, if it has one.
    pub declared: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VariableData {
    pub ty: Type,
    /// The variable is never promoted to SSA, so that it can be an
    /// [`OpaqueOperand::Pinned`](crate::OpaqueOperand::Pinned).
    pub pinned: bool,
    /// Its name in the source, or that of the record that it is a piece of.
    pub declared: Span,
}

/// A function without blocks is a declaration. The first block is the entry, and no edge leads to it. The arenas also
/// hold what passes have removed, so visit only the blocks that the entry reaches.
#[derive(Clone, Debug, Default)]
pub struct Function {
    /// The symbol, mangled where the language mangles.
    pub name: String,
    /// The name as the source spells it, where that differs: `scale<float>`.
    pub source_name: Option<String>,
    pub span: Span,
    pub linkage: Linkage,
    /// Every source that uses the function defines it, and linking keeps one copy, even of an internal function.
    pub is_merged: bool,
    /// The host may launch it, but other modules cannot name it: it is a `static` kernel, or lacks `.visible` in PTX.
    pub is_file_local: bool,
    pub is_kernel: bool,
    /// Part of gpuc's own library: its code takes the line of the call that it is inlined into.
    pub built_in: bool,
    pub inline: Inline,
    pub signature: Signature,
    /// One for each parameter, or none.
    pub source_params: Vec<SourceParam>,
    pub bounds: LaunchBounds,
    pub address_size: AddressSize,
    /// Where the body ends without a `return`, until a pass changes the graph.
    pub last_block: Option<Block>,

    pub insts: Arena<Inst>,
    pub blocks: Arena<BlockData>,
    pub slots: Arena<Slot>,
    pub variables: Arena<VariableData>,
    pub opaques: IndexSet<Arc<Opaque>, FxBuildHasher>,
    pub signatures: IndexSet<Signature, FxBuildHasher>,
    floating: FxHashMap<(Op, Type), Value>,
}

impl Function {
    pub fn new(name: impl Into<String>, signature: Signature, address_size: AddressSize) -> Function {
        Function { name: name.into(), signature, address_size, ..Function::default() }
    }

    pub fn has_body(&self) -> bool {
        !self.blocks.is_empty()
    }

    pub fn entry(&self) -> Block {
        id(0)
    }

    pub fn address_type(&self, space: Space) -> Type {
        space.address_type(self.address_size)
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.alloc(BlockData::default())
    }

    pub fn add_block_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.insts.alloc(Inst::new(Op::BlockParam, ty, &[], Span::NONE));
        self.blocks[block].params.push(param);
        param
    }

    pub fn add_variable(&mut self, ty: Type) -> Variable {
        self.variables.alloc(VariableData { ty, pinned: false, declared: Span::NONE })
    }

    /// The value of a floating operation (see [`Op::is_floating`]). Equal operations share one value.
    pub fn floating(&mut self, op: Op, ty: Type) -> Value {
        debug_assert!(op.is_floating());
        if self.floating.capacity() == 0 {
            // With this capacity, most functions never have to grow the table.
            self.floating.reserve(24);
        }
        *self.floating.entry((op, ty)).or_insert_with(|| self.insts.alloc(Inst::new(op, ty, &[], Span::NONE)))
    }

    /// Bits beyond the type's width are dropped.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.floating(Op::Const(bits & ty.mask()), ty)
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.floating(Op::Undef, ty)
    }

    pub fn as_constant(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn as_signed_constant(&self, value: Value) -> Option<i64> {
        self.as_constant(value).map(|bits| self[value].ty.signed(bits))
    }

    pub fn add_opaque(&mut self, opaque: impl Into<Arc<Opaque>>) -> OpaqueId {
        OpaqueId(self.opaques.insert_full(opaque.into()).0 as u32)
    }

    pub fn opaque(&self, id: OpaqueId) -> &Opaque {
        &self.opaques[id.0 as usize]
    }

    pub fn add_signature(&mut self, signature: Signature) -> SignatureId {
        SignatureId(self.signatures.insert_full(signature).0 as u32)
    }

    pub fn indirect_signature(&self, id: SignatureId) -> &Signature {
        &self.signatures[id.0 as usize]
    }

    pub fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator {
        self[block].end.edges().iter().map(|edge| edge.to)
    }

    /// The effects of an operation. Every pass takes them from here.
    #[inline]
    pub fn effects(&self, op: Op) -> Effects {
        let none = Effects::NONE;
        match op {
            // Even an invariant load may be out of bounds, so it is not free to move as a pure operation is.
            Op::Load(access) => {
                Effects { writes: access.order != Order::Weak, reads: true, volatile: access.volatile, ..none }
            }
            Op::Store(access) => Effects { writes: true, volatile: access.volatile, ..none },
            Op::Clear { .. } => Effects { writes: true, ..none },
            Op::Copy { .. } => Effects { reads: true, writes: true, ..none },
            Op::Atomic(..) | Op::Fence(..) | Op::CompilerFence => Effects { convergent: false, ..Effects::ALL },
            Op::Get(_) | Op::Set(_) => Effects { volatile: true, ..none },
            Op::HasDiverged => Effects { convergent: true, ..none },
            Op::Barrier | Op::LoadAndLock(_) | Op::StoreAndUnlock | Op::Call(_) | Op::CallIndirect(_) => Effects::ALL,
            Op::Opaque(id) => self.opaque(id).effects,
            _ => none,
        }
    }

    /// Where each of a kernel's parameters starts, and then where the last one ends.
    pub fn param_offsets(&self) -> Vec<u64> {
        let mut end = 0u64;
        let starts = self.signature.params.iter().map(|kind| {
            let (size, align) = kind.layout(self.address_size);
            let start = end.next_multiple_of(align.into());
            end = start + u64::from(size);
            start
        });
        let mut offsets: Vec<u64> = starts.collect();
        offsets.push(end);
        offsets
    }

    /// How often each value is used in `blocks`, by [`index`].
    pub fn use_counts(&self, blocks: &[Block]) -> Vec<u32> {
        let mut counts = vec![0; self.insts.len()];
        for &block in blocks {
            for &inst in &self[block].insts {
                for &arg in self[inst].args.iter() {
                    counts[index(arg)] += 1;
                }
            }
            for value in self[block].end.uses() {
                counts[index(value)] += 1;
            }
        }
        counts
    }

    /// Drops the blocks and all that they refer to, leaving a declaration.
    pub fn take_body(&mut self) -> Function {
        Function {
            address_size: self.address_size,
            insts: std::mem::take(&mut self.insts),
            blocks: std::mem::take(&mut self.blocks),
            slots: std::mem::take(&mut self.slots),
            variables: std::mem::take(&mut self.variables),
            opaques: std::mem::take(&mut self.opaques),
            signatures: std::mem::take(&mut self.signatures),
            floating: std::mem::take(&mut self.floating),
            ..Function::default()
        }
    }

    /// Changes what floating operations refer to, as when modules are linked.
    pub fn map_floating(&mut self, mut map: impl FnMut(Op) -> Op) {
        for ((op, ty), value) in std::mem::take(&mut self.floating) {
            let op = map(op);
            self.insts[value].op = op;
            self.floating.entry((op, ty)).and_modify(|kept| *kept = value.min(*kept)).or_insert(value);
        }
    }
}

impl Index<Value> for Function {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.insts[value]
    }
}

impl IndexMut<Value> for Function {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.insts[value]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    #[inline]
    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Function {
    #[inline]
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}
