//! Instruction selection for Fermi, in one walk over the blocks. It expects legalised IR, and leaves machine
//! instructions on virtual registers.
//!
//! Every operation is selected where it stands. If it absorbs an operand's computation, as a multiply-add does, the
//! operand's own instruction is left for dead-code elimination. Constants and parameters become operands, and need no
//! instructions.

mod call;
mod compare;
mod emit;
mod float;
mod half;
mod integer;
mod memory;
mod opaque;
mod wide;
mod word;

use gpuc_base::{Arch, Code, Diagnostic, Span};
use gpuc_isa_fermi::{self as isa, Instruction, Opcode};
use gpuc_middle::analysis::{Cfg, Dominators, Loops, Uniformity};
use gpuc_middle::{Function, Module, Op, Requirement, Scope, Terminator, Type, Value, index};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use emit::Literals;
use emit::PLAIN;
use word::*;

use crate::calling::word_count;
use crate::fermi::family::*;
use crate::memory::{KernelMemory, ModuleMemory};

/// What lies outside the function.
pub struct Surroundings<'a, 'm> {
    pub module: &'a Module,
    pub memory: &'a mut ModuleMemory<'m>,
    pub kernel: &'a KernelMemory,
    /// For each function, the registers that a call of it may change.
    pub changes: &'a [RegSet],
}

struct Selector<'a, 'm> {
    around: Surroundings<'a, 'm>,
    function: &'a Function,
    literals: Option<&'a mut Literals>,
    body: Body,
    block: usize,
    span: Span,
    values: Vec<Words>,
    /// The results of the last tuple.
    parts: SmallVec<[Words; 4]>,
    use_counts: Vec<u32>,
    /// The latest definition of the condition code. `carry_holds` is the predicate, possibly inverted, that its carry
    /// equals.
    carry: Option<Reg>,
    carry_holds: Option<Word>,
    /// For each block in a loop, the last block that runs once before the loop.
    preheaders: Vec<Option<usize>>,
    loaded: FxHashMap<(usize, isa::Value, u64), Reg>,
    slot_offsets: Vec<Option<u32>>,
    param_offsets: Vec<u64>,
    errors: Vec<Diagnostic>,
}

pub fn select<'a>(
    function: &'a Function,
    around: Surroundings<'a, '_>,
    literals: Option<&'a mut Literals>,
) -> Result<Body, Vec<Diagnostic>> {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    let layout = loops.layout(&cfg);
    let mut positions = vec![0; cfg.block_bound()];
    for (position, &block) in layout.iter().enumerate() {
        positions[index(block)] = position;
    }
    let innermost = |block| loops.innermost(block).map(|found| &loops.all[found]);
    let blocks = layout.iter().map(|&block| Block {
        predecessors: cfg.predecessors(block).map(|from| positions[index(from)]).collect(),
        innermost_loop: innermost(block).map(|it| {
            let header = positions[index(it.header)];
            Loop { header, last: header + it.blocks.len() - 1 }
        }),
        ..Block::default()
    });
    let mut selector = Selector {
        around,
        function,
        literals,
        body: Body { blocks: blocks.collect(), ..Body::default() },
        block: 0,
        span: function.span,
        values: vec![[Word::ZERO; 2]; function.insts.len()],
        parts: SmallVec::new(),
        use_counts: function.use_counts(&layout),
        carry: None,
        carry_holds: None,
        preheaders: layout
            .iter()
            .map(|&block| Some(positions[index(dominators.parent(innermost(block)?.header)?)]))
            .collect(),
        loaded: FxHashMap::default(),
        slot_offsets: vec![None; function.slots.len()],
        param_offsets: function.param_offsets(),
        errors: Vec::new(),
    };
    selector.enter(&layout);
    let uniformity = (layout.len() > 1).then(|| Uniformity::new(function, &cfg, &loops));
    for (position, &block) in layout.iter().enumerate() {
        selector.block = position;
        selector.carry_holds = None;
        selector.select_block(block);
        selector.select_end(block, &positions, uniformity.as_ref().is_some_and(|it| it.is_divergent_branch(block)));
    }
    if selector.errors.is_empty() { Ok(selector.body) } else { Err(selector.errors) }
}

impl<'a> Selector<'a, '_> {
    fn select_block(&mut self, block: gpuc_middle::Block) {
        let function = self.function;
        for &param in function[block].params.iter().filter(|_| block != function.entry()) {
            let words = self.fresh(function[param].ty);
            self.body.blocks[self.block].params.extend(words.iter().filter_map(|word| word.reg));
            self.values[index(param)] = words;
        }
        for &inst in &function[block].insts {
            self.span = function[inst].span;
            self.values[index(inst)] = self.select_inst(inst);
        }
    }

    /// New registers for a value of this type.
    fn fresh(&mut self, ty: Type) -> Words {
        if ty == Type::Pred {
            return narrow(Word::predicate(self.body.add_reg(PREDICATE)));
        }
        [0, 1].map(|lane| if lane < word_count(ty) { Word::general(self.general()) } else { Word::ZERO })
    }

    fn select_end(&mut self, block: gpuc_middle::Block, positions: &[usize], divergent: bool) {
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
                End::Jump(positions[index(edge.to)])
            }
            Terminator::Branch(condition, edges) => {
                let condition = self.word(*condition);
                self.push(Instruction::new(Opcode::Nop, PLAIN, &[]), SmallVec::new(), Role::Condition);
                self.guard(condition);
                End::Branch { to: edges.each_ref().map(|edge| positions[index(edge.to)]), divergent }
            }
            Terminator::Return(results) if !self.function.is_kernel => {
                self.leave(results);
                End::Return
            }
            Terminator::Return(_) | Terminator::Exit => End::Exit,
            Terminator::Trap | Terminator::Unreachable => End::Trap,
        };
    }

    fn select_inst(&mut self, value: Value) -> Words {
        let inst = &self.function[value];
        let args = &inst.args[..];
        let ty = inst.ty;
        let from = args.last().map_or(Type::Void, |&arg| self.ty(arg));
        // Fermi's one kind of fence is the strongest, so it serves for every order.
        let is_plain_fence = matches!(inst.op, Op::Fence(_, scope) if scope != Scope::Cluster);
        if let Some(Requirement { need, feature }) = inst.op.requirement(ty, from).filter(|_| !is_plain_fence) {
            return self.refuse_newer(feature, need.arch, ty);
        }
        match inst.op {
            Op::Extract(position) => self.parts.get(position as usize).copied().unwrap_or_else(|| self.fresh(ty)),
            Op::Int(op) if ty == Type::Pred => narrow(self.select_logic(op, args)),
            Op::Int(op) if op.is_division() => self.missing_routine(ty),
            Op::Int(op) if ty == Type::I64 => self.select_wide(op, args),
            Op::Int(op) => narrow(self.select_integer(op, args)),
            Op::PtrAdd if ty == Type::I64 => self.select_wide(gpuc_middle::IntOp::Add, args),
            Op::PtrAdd => narrow(self.select_integer(gpuc_middle::IntOp::Add, args)),
            Op::IntUnary(_) if ty == Type::Pred => narrow(self.word(args[0]).inverted()),
            Op::IntUnary(op) if self.ty(args[0]) == Type::I64 => self.select_wide_unary(op, args[0]),
            Op::IntUnary(op) => narrow(self.select_unary(op, args[0])),
            Op::MulWide { signed } => self.multiply_wide(signed, args),
            Op::AddCarry | Op::SubBorrow => self.select_carrying(inst.op == Op::SubBorrow, args),
            Op::Compare(_) | Op::FloatCompare { .. } => {
                narrow(self.select_comparison(value, isa::Mod::And, Word::TRUE))
            }
            Op::Float(..) | Op::IntToFloat { .. } | Op::FloatToInt { .. } | Op::FloatResize(_)
                if ty == Type::F16 || from == Type::F16 =>
            {
                self.select_half_conversion(inst.op, ty, args[0])
            }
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
            Op::IntToFloat { .. } | Op::FloatToInt { .. } | Op::FloatResize(_) => {
                self.select_conversion(inst.op, ty, args[0])
            }
            Op::ToGeneric(space) => self.select_to_generic(space, args[0]),
            Op::FromGeneric(space) => self.select_from_generic(space, args[0]),
            Op::Load(access) => self.select_load(access, args[0]),
            Op::Store(access) => self.select_store(access, args),
            Op::Atomic(op, access) => self.select_atomic(op, access, args, self.use_counts[index(value)] > 0),
            Op::Special(special) => narrow(self.select_special(special)),
            Op::Fence(_, scope) => self.select_fence(scope),
            Op::CompilerFence => self.give(&[]),
            Op::LoadAndLock(scalar) => self.select_lock(scalar.value_type(), args[0]),
            Op::StoreAndUnlock => self.select_unlock(args),
            Op::Barrier => self.barrier(),
            Op::Call(callee) => self.select_call(callee, args),
            Op::Opaque(id) => self.select_opaque(self.function.opaque(id), args),
            // Variables remain only for the asynchronous instructions of later chips, which are refused where they
            // stand.
            Op::Get(_) | Op::Set(_) => self.fresh(ty),
            op => self.fail(Code::Internal, ty, format!("the Fermi back end met {op:?}")),
        }
    }

    fn fail(&mut self, code: Code, ty: Type, message: String) -> Words {
        let span = if self.span.is_none() { self.function.span } else { self.span };
        self.errors.push(Diagnostic::error(code, span, message));
        self.parts.clear();
        self.fresh(ty)
    }

    /// Reports that `feature` needs the newer architecture `arch`.
    fn refuse_newer(&mut self, feature: &str, arch: Arch, ty: Type) -> Words {
        self.fail(Code::Architecture, ty, format!("{feature} needs {arch} or later, and a cubin is for sm_20 or sm_21"))
    }

    fn missing_routine(&mut self, ty: Type) -> Words {
        self.fail(Code::Internal, ty, "the library routine for this operation is not linked in".into())
    }

    fn ty(&self, value: Value) -> Type {
        self.function[value].ty
    }

    fn words(&mut self, value: Value) -> Words {
        let inst = &self.function[value];
        match inst.op {
            Op::Const(0) | Op::Undef if inst.ty == Type::Pred => narrow(Word::TRUE.inverted()),
            Op::Const(_) if inst.ty == Type::Pred => narrow(Word::TRUE),
            Op::Const(bits) => numbers(bits),
            Op::Undef => numbers(0),
            Op::FuncAddr(function) => numbers(crate::memory::function_number(function).into()),
            Op::GlobalAddr(global) => self.global_address(global),
            Op::SlotAddr(slot) => narrow(self.slot_address(slot)),
            Op::ParamAddr(position) => numbers(self.param_offsets[position as usize] + u64::from(isa::abi::PARAMS)),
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

    fn is_used_once(&self, value: Value) -> bool {
        self.use_counts[index(value)] == 1
    }
}
