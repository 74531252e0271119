//! Finds the addresses of a loop that advance by the same number of bytes in every iteration. In the copies of an
//! unrolled body, each is then a pointer that steps on from that of the first copy.

use gpuc_middle::*;

use crate::legalise::Writer;

/// As many of these as a stage has copies fit in 31 bits.
const LARGEST_ELEMENT: u64 = 1 << 26;

/// A loop of one block, with a counter of 32 bits that does not wrap.
pub struct Counted<'a> {
    pub block: Block,
    pub counter: Value,
    /// Whether it stays in range as a signed number, or as an unsigned one.
    pub is_signed: bool,
    pub is_invariant: &'a dyn Fn(Value) -> bool,
}

/// An address whose stride is the product of the counter's step and of all the factors.
pub struct Strided {
    pub address: Value,
    factors: Args,
    element_bytes: u64,
}

impl Counted<'_> {
    /// Only an address that is accessed in every iteration counts, since the index of any other may overflow.
    pub fn strided_addresses(&self, function: &Function) -> Vec<Strided> {
        let mut found: Vec<Strided> = Vec::new();
        for inst in function[self.block].insts.iter().map(|&inst| &function[inst]) {
            if matches!(inst.op, Op::Load(_) | Op::Store(_)) && found.iter().all(|it| it.address != inst.args[0]) {
                found.extend(self.strided(function, inst.args[0]));
            }
        }
        found
    }

    fn strided(&self, function: &Function, address: Value) -> Option<Strided> {
        let (Op::PtrAdd, &[base, offset]) = (function[address].op, &function[address].args[..]) else { return None };
        let (Op::MulWide { signed }, &[mut term, size]) = (function[offset].op, &function[offset].args[..]) else {
            return None;
        };
        let element_bytes = function.as_constant(size).filter(|&bytes| bytes < LARGEST_ELEMENT)?;
        (signed == self.is_signed && (self.is_invariant)(base)).then_some(())?;
        let mut factors = Args::new();
        while term != self.counter {
            let inst = &function[term];
            (signed && inst.no_overflow && !(self.is_invariant)(term)).then_some(())?;
            let (varying, fixed) = match inst.args[..] {
                [a, b] if (self.is_invariant)(b) => (a, b),
                [a, b] if (self.is_invariant)(a) && inst.op != Op::Int(IntOp::Sub) => (b, a),
                _ => return None,
            };
            match inst.op {
                Op::Int(IntOp::Add | IntOp::Sub) => {}
                Op::Int(IntOp::Mul) => factors.push(fixed),
                _ => return None,
            }
            term = varying;
        }
        Some(Strided { address, factors, element_bytes })
    }
}

impl Writer<'_> {
    /// The address `rounds` iterations after `first`. Where three or more indices in a row fit in 32 bits, so does the
    /// distance between two neighbours.
    pub fn stepped(&mut self, strided: &Strided, first: Value, step: Value, rounds: u64) -> Value {
        let elements = strided.factors.iter().fold(step, |product, &factor| self.int(IntOp::Mul, product, factor));
        let bytes = self.function.constant(Type::I32, rounds * strided.element_bytes);
        let distance = self.emit(Op::MulWide { signed: true }, Type::I64, &[elements, bytes]);
        self.emit(Op::PtrAdd, Type::I64, &[first, distance])
    }
}
