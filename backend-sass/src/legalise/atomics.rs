//! The parts of a loop that stands for an atomic operation which a chip lacks.

use gpuc_middle::*;

use super::Writer;

impl Writer<'_> {
    pub fn start_loop(&mut self) -> Block {
        let head = self.function.add_block();
        self.jump(head, &[]);
        self.block = head;
        head
    }

    pub fn end_loop(&mut self, head: Block, done: Value, join: Block, old: Value) {
        self.end(Terminator::Branch(done, [Edge { to: join, args: Args::from_slice(&[old]) }, Edge::new(head)]));
    }

    /// The address of an access, with its offset added.
    pub fn whole_address(&mut self, base: Value, access: Access) -> Value {
        let offset = self.function.constant(self.function[base].ty, access.offset as u64);
        self.emit(Op::PtrAdd, self.function[base].ty, &[base, offset])
    }

    /// Updates a word or a pair of words by compare-and-swap, and passes the old value to `join`.
    pub fn compare_and_swap_loop(&mut self, op: AtomicOp, access: Access, operands: &[Value], join: Block) {
        let head = self.start_loop();
        let ty = self.function[operands[1]].ty;
        let scalar = Scalar::unsigned(access.scalar.bytes());
        let load = Op::Load(Access { scalar, volatile: true, order: Order::Weak, ..access });
        let expected = self.emit(load, ty.as_int(), &operands[..1]);
        let old = self.bitcast(expected, ty);
        let new = self.update(op, access.scalar, old, &operands[1..]);
        let new = self.bitcast(new, ty.as_int());
        let swap = Op::Atomic(AtomicOp::CompareSwap, Access { scalar, ..access });
        let found = self.emit(swap, ty.as_int(), &[operands[0], expected, new]);
        let done = self.emit(Op::Compare(IntCond::Eq), Type::Pred, &[found, expected]);
        self.end_loop(head, done, join, old);
    }

    /// What the atomic operation leaves in memory.
    pub fn update(&mut self, op: AtomicOp, scalar: Scalar, old: Value, operands: &[Value]) -> Value {
        let ty = self.function[old].ty;
        let operand = operands[0];
        let signed = |signed, unsigned| Op::Int(if scalar.is_signed() { signed } else { unsigned });
        let simple = match op {
            AtomicOp::Add if ty.is_float() => Op::Float(FloatOp::Add, FloatMode::PLAIN),
            AtomicOp::Add => Op::Int(IntOp::Add),
            AtomicOp::Min => signed(IntOp::SMin, IntOp::UMin),
            AtomicOp::Max => signed(IntOp::SMax, IntOp::UMax),
            AtomicOp::And => Op::Int(IntOp::And),
            AtomicOp::Or => Op::Int(IntOp::Or),
            AtomicOp::Xor => Op::Int(IntOp::Xor),
            AtomicOp::Exchange => return operand,
            AtomicOp::CompareSwap => return self.choose(IntCond::Eq, [old, operand], [operands[1], old]),
            AtomicOp::Inc | AtomicOp::Dec => {
                let [zero, one] = [0, 1].map(|number| self.function.constant(ty, number));
                let next =
                    self.emit(Op::Int(if op == AtomicOp::Inc { IntOp::Add } else { IntOp::Sub }), ty, &[old, one]);
                return match op {
                    AtomicOp::Inc => self.choose(IntCond::UGe, [old, operand], [zero, next]),
                    // Zero minus one wraps to the greatest number, so the minimum also covers an old value of zero.
                    _ => self.emit(Op::Int(IntOp::UMin), ty, &[next, operand]),
                };
            }
        };
        self.emit(simple, ty, &[old, operand])
    }
}
