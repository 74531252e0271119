//! Expands PTX's video instructions into ordinary arithmetic: of 64 bits for the scalar ones, and of 32 bits for each
//! lane of the packed ones. Later chips lack them, and Fermi's encodings have only one public source.

use gpuc_base::Arch;
use gpuc_isa_ptx::{Mnemonic, Modifier, Ty};
use gpuc_middle::*;

use super::{Writer, expand_where};

/// The scalar instruction that does the same to each lane, and the number of lanes. `Vavrg2` stands for both averages.
fn classify(mnemonic: Mnemonic) -> Option<(Mnemonic, u32)> {
    use Mnemonic::*;
    let rows = [
        [Vadd, Vadd2, Vadd4],
        [Vsub, Vsub2, Vsub4],
        [Vabsdiff, Vabsdiff2, Vabsdiff4],
        [Vmin, Vmin2, Vmin4],
        [Vmax, Vmax2, Vmax4],
        [Vset, Vset2, Vset4],
    ];
    match mnemonic {
        Vshl | Vshr | Vmad => Some((mnemonic, 1)),
        Vavrg2 => Some((Vavrg2, 2)),
        Vavrg4 => Some((Vavrg2, 4)),
        _ => rows.into_iter().find_map(|row| Some((row[0], 1 << row.iter().position(|&it| it == mnemonic)?))),
    }
}

/// Returns whether there were any.
pub fn expand_video(function: &mut Function, arch: Arch) -> bool {
    let is_video = |opaque: &Opaque| classify(opaque.opcode.mnemonic).is_some() && opaque.need.is_met_by(arch);
    let test = |function: &Function, inst: &Inst| matches!(inst.op, Op::Opaque(id) if is_video(function.opaque(id)));
    function.opaques.iter().any(|opaque| is_video(opaque))
        && expand_where(function, test, |writer, value, _| {
            let Inst { op: Op::Opaque(id), ty, args, .. } = writer.function[value].clone() else { return };
            let opaque = writer.function.opaque(id).clone();
            let Some((operation, lanes)) = classify(opaque.opcode.mnemonic) else { return };
            let operands = opaque.operands.iter().map(|operand| Operand::of(writer, operand, &args)).collect();
            let mut video = Video { writer, opaque: &opaque, operation, operands };
            let result = if lanes == 1 { video.scalar() } else { video.packed(lanes) };
            // The result may be an operand, and its place needs an instruction.
            let copy = writer.int_with(IntOp::Or, result, 0);
            writer.bitcast(copy, ty);
            writer.end_as(value);
        })
}

#[derive(Clone)]
struct Operand {
    /// It is zero for the result.
    word: Value,
    is_negated: bool,
    /// The width of the selected parts, and their numbers from the lowest lane up.
    bits: u32,
    parts: Vec<u32>,
}

impl Operand {
    fn of(writer: &mut Writer, operand: &OpaqueOperand, args: &[Value]) -> Operand {
        let word = match *operand {
            OpaqueOperand::Minus(ref inner) => return Operand { is_negated: true, ..Operand::of(writer, inner, args) },
            OpaqueOperand::Selected(ref inner, selector) => {
                let parts = selector.parts().iter().rev().map(|&part| part.into()).collect();
                return Operand { bits: selector.bits.into(), parts, ..Operand::of(writer, inner, args) };
            }
            OpaqueOperand::Arg(at) | OpaqueOperand::ArgOrConst(at) => writer.bitcast(args[at as usize], Type::I32),
            OpaqueOperand::Int(number) => writer.function.constant(Type::I32, (number as u32).into()),
            _ => writer.function.constant(Type::I32, 0),
        };
        Operand { word, is_negated: false, bits: 32, parts: Vec::new() }
    }

    /// The first bit of a scalar instruction's part.
    fn position(&self) -> u32 {
        self.parts.first().map_or(0, |part| part * self.bits % 32)
    }
}

struct Video<'a, 'f> {
    writer: &'a mut Writer<'f>,
    opaque: &'a Opaque,
    operation: Mnemonic,
    operands: Vec<Operand>,
}

impl Video<'_, '_> {
    fn has(&self, modifier: Modifier) -> bool {
        self.opaque.opcode.has(modifier)
    }

    /// A comparison names no type for its result.
    fn is_signed(&self, operand: usize) -> bool {
        let position = operand.checked_sub((self.operation == Mnemonic::Vset).into());
        position.and_then(|position| self.opaque.opcode.types().nth(position)) == Some(Ty::S32)
    }

    fn field(&mut self, word: Value, position: u32, bits: u32, signed: bool) -> Value {
        if bits == 32 {
            return word;
        }
        let top = self.writer.int_with(IntOp::Shl, word, (32 - bits - position).into());
        self.writer.int_with(if signed { IntOp::SShr } else { IntOp::UShr }, top, (32 - bits).into())
    }

    fn insert(&mut self, into: Value, value: Value, position: u32, bits: u32) -> Value {
        let mask = ((1u64 << bits) - 1) << position;
        let moved = self.writer.int_with(IntOp::Shl, value, position.into());
        let parts = [(into, mask ^ u64::from(u32::MAX)), (moved, mask)];
        let [kept, new] = parts.map(|(word, mask)| self.writer.int_with(IntOp::And, word, mask));
        self.writer.int(IntOp::Or, kept, new)
    }

    fn clamp(&mut self, value: Value, bits: u32, signed: bool) -> Value {
        let least = if signed { -1i64 << (bits - 1) } else { 0 };
        let raised = self.writer.int_with(IntOp::SMax, value, least as u64);
        self.writer.int_with(IntOp::SMin, raised, (least + (1 << bits) - 1) as u64)
    }

    fn widen(&mut self, word: Value, signed: bool) -> Value {
        self.writer.emit(Op::Extend { signed }, Type::I64, &[word])
    }

    fn low_word(&mut self, value: Value) -> Value {
        self.writer.emit(Op::Truncate, Type::I32, &[value])
    }

    /// The operands are extended, so that nothing overflows.
    fn apply(&mut self, a: Value, b: Value) -> Value {
        let w = &mut *self.writer;
        match self.operation {
            Mnemonic::Vadd => w.int(IntOp::Add, a, b),
            Mnemonic::Vsub => w.int(IntOp::Sub, a, b),
            Mnemonic::Vmin => w.int(IntOp::SMin, a, b),
            Mnemonic::Vmax => w.int(IntOp::SMax, a, b),
            Mnemonic::Vabsdiff => {
                let [greatest, least] = [IntOp::SMax, IntOp::SMin].map(|op| w.int(op, a, b));
                w.int(IntOp::Sub, greatest, least)
            }
            // It rounds away from zero.
            Mnemonic::Vavrg2 => {
                let (sum, zero) = (w.int(IntOp::Add, a, b), w.function.constant(Type::I32, 0));
                let more = w.int_with(IntOp::Add, sum, 1);
                let rounded = w.choose(IntCond::SLt, [sum, zero], [sum, more]);
                w.int_with(IntOp::SShr, rounded, 1)
            }
            Mnemonic::Vset => {
                use Modifier::{Eq, Gt, Le, Lt, Ne};
                let conds =
                    [(Eq, IntCond::Eq), (Ne, IntCond::Ne), (Lt, IntCond::SLt), (Le, IntCond::SLe), (Gt, IntCond::SGt)];
                let results = [1, 0].map(|number| w.function.constant(w.function[a].ty, number));
                w.choose(self.opaque.opcode.choose(&conds).unwrap_or(IntCond::SGe), [a, b], results)
            }
            _ => self.shift(a, b),
        }
    }

    fn shift(&mut self, a: Value, b: Value) -> Value {
        let (op, most) = if self.has(Modifier::Wrap) { (IntOp::And, 31) } else { (IntOp::UMin, 32) };
        let amount = self.low_word(b);
        let amount = self.writer.int_with(op, amount, most);
        if self.operation == Mnemonic::Vshr {
            return self.writer.int(IntOp::SShr, a, amount);
        }
        // The result has 34 bits.
        let moved = self.writer.int(IntOp::Shl, a, amount);
        let top = self.writer.int_with(IntOp::Shl, moved, 30);
        self.writer.int_with(IntOp::SShr, top, 30)
    }

    fn scalar(&mut self) -> Value {
        let [a, b] = [1, 2].map(|at| {
            let (operand, signed) = (self.operands[at].clone(), self.is_signed(at));
            let part = self.field(operand.word, operand.position(), operand.bits, signed);
            self.widen(part, signed)
        });
        if self.operation == Mnemonic::Vmad {
            return self.product(a, b);
        }
        let (target, signed) = (self.operands[0].clone(), self.is_signed(0));
        let mut result = self.apply(a, b);
        if self.has(Modifier::Sat) {
            result = self.clamp(result, target.bits, signed);
        }
        let c = self.operands.get(3).unwrap_or(&target).word;
        let second = [(Modifier::Min, IntOp::SMin), (Modifier::Max, IntOp::SMax), (Modifier::Add, IntOp::Add)];
        if let Some(op) = self.opaque.opcode.choose(&second) {
            let c = self.widen(c, signed);
            let combined = self.writer.int(op, result, c);
            return self.low_word(combined);
        }
        let low = self.low_word(result);
        if target.bits < 32 { self.insert(c, low, target.position(), target.bits) } else { low }
    }

    fn product(&mut self, a: Value, b: Value) -> Value {
        let has_signed_factor = self.is_signed(1) || self.is_signed(2);
        let negates_product = self.operands[1].is_negated != self.operands[2].is_negated;
        let negates_term = self.operands[3].is_negated;
        let signed = has_signed_factor || negates_product || negates_term;
        let mut product = self.writer.int(IntOp::Mul, a, b);
        if self.has(Modifier::Sat) && !has_signed_factor {
            // Any product this large saturates, and the limit keeps it from looking negative.
            product = self.writer.int_with(IntOp::UMin, product, 1 << 62);
        }
        let term = self.widen(self.operands[3].word, signed);
        let sum = match (negates_product, negates_term) {
            (true, _) => self.writer.int(IntOp::Sub, term, product),
            (_, true) => self.writer.int(IntOp::Sub, product, term),
            _ => self.writer.int(IntOp::Add, product, term),
        };
        let sum = self.writer.int_with(IntOp::Add, sum, self.has(Modifier::Po).into());
        let shift = self.opaque.opcode.choose(&[(Modifier::Shr7, 7), (Modifier::Shr15, 15)]).unwrap_or(0);
        let sum = self.writer.int_with(IntOp::SShr, sum, shift);
        let sum = if self.has(Modifier::Sat) { self.clamp(sum, 32, signed) } else { sum };
        self.low_word(sum)
    }

    /// A source's parts are numbered through both registers. The result's say which lanes are computed.
    fn packed(&mut self, lanes: u32) -> Value {
        let bits = 32 / lanes;
        let mut result = self.operands[3].word;
        for lane in 0..lanes {
            if !self.operands[0].parts.is_empty() && !self.operands[0].parts.contains(&lane) {
                continue;
            }
            let [a, b] = [1, 2].map(|at| {
                let part =
                    self.operands[at].parts.get(lane as usize).copied().unwrap_or(lane + lanes * (at as u32 - 1));
                let word = self.operands[1 + usize::from(part >= lanes)].word;
                self.field(word, part % lanes * bits, bits, self.is_signed(at))
            });
            let mut value = self.apply(a, b);
            if self.has(Modifier::Sat) {
                value = self.clamp(value, bits, self.is_signed(0));
            }
            result = match self.has(Modifier::Add) {
                true => self.writer.int(IntOp::Add, result, value),
                false => self.insert(result, value, lane * bits, bits),
            };
        }
        result
    }
}
