//! Instruction selection, in one walk over the blocks. It expects prepared IR, and leaves machine instructions on
//! virtual registers.
//!
//! Every operation is selected where it stands. If it absorbs an operand's computation, as a multiply-add does, the
//! operand's own instruction is left for dead-code elimination. Constants and parameters become operands.

mod address;
mod atomic;
mod call;
mod compare;
mod convert;
mod emit;
mod float;
mod integer;
mod logic;
mod memory;
mod opaque;
mod special;
mod uniform;
mod wide;

use gpuc_base::{Code as Kind, Diagnostic, Span};
use gpuc_middle::analysis::defining_blocks;
use gpuc_middle::{Function, IntOp, Op, Requirement, Terminator, Type, Value, index};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::convergence::Plan;
use super::family::{Block, Body, End, Loop, PREDICATE, Reg, Role, Tag};
use super::function::{Code, Setting, Surroundings};
use super::graph::Graph;
use super::prepare::Marks;
use super::word::*;
use crate::calling::word_count;

pub use address::spaces_of;

struct Selector<'a, 'm> {
    around: Surroundings<'a, 'm>,
    setting: Setting<'a>,
    /// The architecture's number.
    arch: u32,
    function: &'a Function,
    marks: &'a Marks,
    code: &'a mut Code,
    body: Body,
    /// The position of the block that instructions go to.
    block: usize,
    /// The operation that is being selected, and its block.
    current: Value,
    home: gpuc_middle::Block,
    span: Span,
    values: Vec<Words>,
    /// The results of the last tuple, and a bit for each of them that is used.
    parts: SmallVec<[Words; 4]>,
    used_parts: u64,
    use_counts: Vec<u32>,
    homes: Vec<gpuc_middle::Block>,
    /// For each block in a loop, the block that runs once before the loop. That one counts the constants put there.
    preheaders: Vec<Option<usize>>,
    hoisted: Vec<u8>,
    /// The registers that hold constants, each with the position of its last use.
    loaded: FxHashMap<emit::Loaded, (Reg, usize)>,
    uniforms: uniform::Uniforms,
    shared_base: Option<Word>,
    /// The predicate under which the current operation accesses memory.
    guard: Option<Word>,
    /// Whether the plan has the whole warp together in this block, and whether it is known to be so at this point.
    is_together: bool,
    is_gathered: bool,
    /// How many more of the last instructions went to the integer pipe than to the multiplier's.
    imbalance: i32,
    /// The registers that have the place to return to.
    link: SmallVec<[Reg; 2]>,
    slot_offsets: Vec<Option<u32>>,
    param_offsets: Vec<u64>,
    errors: Vec<Diagnostic>,
}

pub fn select<'a>(
    function: &'a Function,
    graph: &Graph,
    plan: &Plan,
    marks: &'a Marks,
    around: Surroundings<'a, '_>,
    setting: Setting<'a>,
    code: &'a mut Code,
) -> Result<Body, Vec<Diagnostic>> {
    let Graph { cfg, dominators, loops, layout, .. } = graph;
    let blocks = layout.iter().map(|&block| Block {
        insts: Vec::with_capacity(function[block].insts.len() * 3 / 2 + usize::from(block == function.entry()) * 8 + 1),
        predecessors: cfg.predecessors(block).map(|from| graph.position(from)).collect(),
        innermost_loop: loops.innermost(block).map(|found| {
            let header = graph.position(loops.all[found].header);
            Loop { header, last: header + loops.all[found].blocks.len() - 1 }
        }),
        ..Block::default()
    });
    let preheader = |&block| {
        Some(graph.position(dominators.parent(graph.header_around(block)?)?)).filter(|_| !marks.cold.contains(&block))
    };
    let mut selector = Selector {
        around,
        setting,
        arch: setting.arch.number,
        function,
        marks,
        code,
        body: Body { blocks: blocks.collect(), regs: Vec::with_capacity(function.insts.len()), ..Body::default() },
        block: 0,
        current: gpuc_middle::id(0),
        home: function.entry(),
        span: function.span,
        values: vec![[Word::ZERO; 2]; function.insts.len()],
        parts: SmallVec::new(),
        used_parts: 0,
        use_counts: function.use_counts(layout),
        homes: defining_blocks(function, cfg),
        preheaders: layout.iter().map(preheader).collect(),
        hoisted: vec![0; layout.len()],
        loaded: FxHashMap::default(),
        uniforms: uniform::Uniforms::new(setting),
        shared_base: None,
        guard: None,
        is_together: false,
        is_gathered: false,
        imbalance: 0,
        link: SmallVec::new(),
        slot_offsets: vec![None; function.slots.len()],
        param_offsets: function.param_offsets(),
        errors: Vec::new(),
    };
    selector.enter(layout);
    for (position, &block) in layout.iter().enumerate() {
        (selector.block, selector.home, selector.imbalance) = (position, block, 0);
        selector.is_together = plan.blocks[position].is_together;
        selector.is_gathered = selector.is_together;
        selector.select_block(block);
        selector.select_end(block, graph);
    }
    selector.add_uniform_prologue();
    if selector.errors.is_empty() { Ok(selector.body) } else { Err(selector.errors) }
}

impl<'a> Selector<'a, '_> {
    fn select_block(&mut self, block: gpuc_middle::Block) {
        let function = self.function;
        for &param in function[block].params.iter().filter(|_| block != function.entry()) {
            let words = self.fresh(function[param].ty);
            self.body.blocks[self.block].params.extend(words.iter().filter_map(|word| word.reg()));
            self.values[index(param)] = words;
        }
        let insts = &function[block].insts;
        for (position, &inst) in insts.iter().enumerate() {
            (self.current, self.span) = (inst, function[inst].span);
            if function[inst].ty == Type::Tuple {
                let part = |&next: &Value| {
                    if let Op::Extract(part) = function[next].op { Some(1 << part.min(63)) } else { None }
                };
                self.used_parts = insts[position + 1..].iter().map_while(part).fold(0, |all, bit| all | bit);
            }
            self.guard =
                self.marks.guards.get(&inst).map(|&(condition, truth)| self.word(condition).inverted_if(!truth));
            self.values[index(inst)] = self.select_inst(inst);
        }
        self.guard = None;
    }

    /// New registers for a value of this type.
    fn fresh(&mut self, ty: Type) -> Words {
        if ty == Type::Pred {
            return narrow(Word::predicate(self.body.add_reg(PREDICATE)));
        }
        [0, 1].map(|lane| if lane < word_count(ty) { Word::general(self.general()) } else { Word::ZERO })
    }

    fn select_end(&mut self, block: gpuc_middle::Block, graph: &Graph) {
        let data = &self.function[block];
        self.span = data.end_span;
        self.body.blocks[self.block].end_span = data.end_span;
        self.body.blocks[self.block].end = match &data.end {
            Terminator::Jump(edge) => {
                for &arg in &edge.args {
                    for &word in &self.words(arg)[..word_count(self.ty(arg))] {
                        let reg = self.passed(word);
                        self.body.blocks[self.block].args.push(reg);
                    }
                }
                End::Jump(graph.position(edge.to))
            }
            Terminator::Branch(condition, edges) => {
                let word = self.word(*condition);
                let tag = if self.function[*condition].op == Op::HasDiverged { Tag::Diverged } else { Tag::None };
                self.mark(Role::Condition).machine.tag = tag;
                self.guard_last(word);
                End::Branch { to: edges.each_ref().map(|edge| graph.position(edge.to)), divergent: true }
            }
            Terminator::Return(results) => {
                self.leave(results);
                End::Return
            }
            Terminator::Exit => End::Exit,
            Terminator::Trap | Terminator::Unreachable => End::Trap,
        };
    }

    fn select_inst(&mut self, value: Value) -> Words {
        let inst = &self.function[value];
        let (args, ty) = (&inst.args[..], inst.ty);
        let from = args.last().map_or(Type::Void, |&arg| self.ty(arg));
        if let Some(Requirement { need, feature }) =
            inst.op.requirement(ty, from).filter(|it| !it.need.is_met_by(self.setting.arch))
        {
            return self.refuse_newer(feature, need.arch, ty);
        }
        match inst.op {
            Op::Extract(position) => self.parts.get(position as usize).copied().unwrap_or_else(|| self.fresh(ty)),
            Op::Int(op) if ty == Type::Pred => narrow(self.select_predicate_logic(op, value)),
            Op::Int(IntOp::And | IntOp::Or | IntOp::Xor) => self.select_logic(value),
            Op::Int(op) if ty == Type::I64 => self.select_wide(op, args),
            Op::Int(op) => narrow(self.select_integer(op, args)),
            Op::PtrAdd if ty == Type::I64 => self.select_wide(IntOp::Add, args),
            Op::PtrAdd => narrow(self.select_integer(IntOp::Add, args)),
            Op::IntUnary(_) if ty == Type::Pred => narrow(self.word(args[0]).inverted()),
            Op::IntUnary(gpuc_middle::IntUnary::Not) => self.select_logic(value),
            Op::IntUnary(op) if from == Type::I64 => self.select_wide_unary(op, args[0]),
            Op::IntUnary(op) => narrow(self.select_unary(op, args[0])),
            Op::MulWide { signed } => {
                let [a, b] = [args[0], args[1]].map(|arg| self.word(arg));
                self.multiply_wide(signed, a, b, numbers(0))
            }
            Op::AddCarry | Op::SubBorrow => self.select_carrying(inst.op == Op::SubBorrow, args),
            Op::FloatCompare { cond, ftz } if from.is_half() => self.compare_halves(cond, ftz, args),
            Op::Compare(_) | Op::FloatCompare { .. } => narrow(self.select_comparison(value, compare::UNCOMBINED)),
            Op::Float(op, mode) if ty.is_half() => narrow(self.select_half(op, mode, ty, args)),
            Op::Float(op, mode) => self.select_float(op, mode, ty, args),
            Op::Select => self.select_choice(ty, args),
            Op::Extend { signed } => self.select_extend(signed, ty, args[0]),
            Op::Truncate => narrow(self.word(args[0])),
            Op::SignExtendLow(bits) => {
                let word = self.word(args[0]);
                narrow(self.extend_low(word, bits.into(), true))
            }
            Op::Pack => [self.word(args[0]), self.word(args[1])],
            Op::High => narrow(self.words(args[0])[1]),
            Op::Bitcast => self.words(args[0]),
            Op::IntToFloat { signed, mode } => self.select_to_float(signed, mode, ty, args[0]),
            Op::FloatToInt { signed, mode } => self.select_to_integer(signed, mode, ty, args[0]),
            Op::FloatResize(mode) => self.select_resize(mode, ty, args),
            Op::ToGeneric(space) => {
                let address = self.words(args[0]);
                self.make_generic(space, address)
            }
            Op::FromGeneric(space) => {
                let address = self.words(args[0]);
                self.narrow_to(space, address)
            }
            Op::Load(access) => self.select_load(access, args[0]),
            Op::Store(access) => self.select_store(access, args),
            Op::Atomic(op, access) => self.select_atomic(op, access, args),
            Op::Special(special) => narrow(self.select_special(special)),
            Op::Fence(order, scope) => self.select_fence(order, scope),
            Op::CompilerFence => self.keep_order(),
            Op::IsHardQuotient => narrow(self.select_quotient_test(args)),
            Op::HasDiverged => narrow(Word::TRUE),
            Op::Barrier => self.select_barrier(),
            Op::Call(callee) => self.select_call(callee, args),
            Op::Opaque(id) => self.select_opaque(self.function.opaque(id), args),
            // Variables remain only for the asynchronous products, which are refused where they stand.
            Op::Get(_) | Op::Set(_) => self.fresh(ty),
            op => self.fail(Kind::Internal, ty, format!("the back end met {op:?}")),
        }
    }

    fn fail(&mut self, code: Kind, ty: Type, message: String) -> Words {
        let span = if self.span.is_none() { self.function.span } else { self.span };
        self.errors.push(Diagnostic::error(code, span, message));
        self.parts.clear();
        self.fresh(ty)
    }

    /// Reports that `feature` needs the newer architecture `arch`.
    fn refuse_newer(&mut self, feature: &str, arch: gpuc_base::Arch, ty: Type) -> Words {
        self.fail(
            Kind::Architecture,
            ty,
            format!("{feature} needs {arch} or later, and the target is {}", self.setting.arch),
        )
    }

    /// Reports that the back end lacks `feature`.
    fn refuse(&mut self, feature: &str, ty: Type) -> Words {
        self.fail(
            Kind::Unsupported,
            ty,
            format!("gpuc cannot compile {feature} to machine code for {} yet", self.setting.arch),
        )
    }

    fn ty(&self, value: Value) -> Type {
        self.function[value].ty
    }

    fn words(&mut self, value: Value) -> Words {
        let inst = &self.function[value];
        match inst.op {
            Op::Const(0) | Op::Undef if inst.ty == Type::Pred => narrow(Word::FALSE),
            Op::Const(_) if inst.ty == Type::Pred => narrow(Word::TRUE),
            Op::Const(bits) => numbers(bits),
            Op::Undef => numbers(0),
            Op::FuncAddr(function) => numbers(crate::memory::function_number(function).into()),
            Op::GlobalAddr(global) => self.global_address(global),
            Op::SlotAddr(slot) => narrow(self.slot_address(slot)),
            Op::ParamAddr(position) => {
                numbers(self.param_offsets[position as usize] + u64::from(self.setting.arch.target().parameter_offset))
            }
            _ => self.values[index(value)],
        }
    }

    fn word(&mut self, value: Value) -> Word {
        self.words(value)[0]
    }

    /// The operation behind a value, and its operands.
    fn source(&self, value: Value) -> (Op, &'a [Value]) {
        let inst = &self.function[value];
        (inst.op, &inst.args)
    }

    /// Whether this block computes a value into a register. Absorbing any other would do its work more often.
    fn is_here(&self, value: Value) -> bool {
        self.homes[index(value)] == self.home && self.values[index(value)][0].reg().is_some()
    }

    /// Whether absorbing a value's computation saves its instruction.
    fn can_absorb(&self, value: Value) -> bool {
        self.use_counts[index(value)] == 1 && self.is_here(value)
    }

    /// Makes these the results of the operation, however many it has.
    fn give(&mut self, results: &[Words]) -> Words {
        self.parts = results.into();
        results.first().copied().unwrap_or(numbers(0))
    }
}
