//! Logic, shifts and bit fields.

use gpuc_isa_modern::Opcode;

use super::current::Current;
use super::kernel::Decoder;
use crate::emit::compare::Join;
use crate::engine::Kind;
use crate::numeric::bits::{self, Int, lookup, low_bits};
use crate::program::{Cond, Reg};

/// The truth table of each source alone.
const INPUTS: [u32; 3] = [0xf0, 0xcc, 0xaa];

type Function = fn(u32, u32, u32) -> u32;

/// The functions that have a handler of their own, and how many operands each takes.
const HANDLED: [(Kind, usize, Function); 8] = [
    (Kind::Move, 1, |a, _, _| a),
    (Kind::And, 2, |a, b, _| a & b),
    (Kind::Or, 2, |a, b, _| a | b),
    (Kind::Xor, 2, |a, b, _| a ^ b),
    (Kind::AndNot, 2, |a, b, _| a & !b),
    (Kind::Xor3, 3, |a, b, c| a ^ b ^ c),
    (Kind::Choose, 3, |a, b, c| a & b | !a & c),
    (Kind::Majority, 3, |a, b, c| a & b | c & (a | b)),
];
const ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];

impl Decoder<'_> {
    fn looked_up(&mut self, sources: [Reg; 3], table: u32) -> Reg {
        let [a, b, c] = [0, 1, 2].map(|at| if sources[at] == Reg::ZERO { 0 } else { INPUTS[at] });
        let wanted = lookup(table, a, b, c) & 0xff;
        for (kind, count, function) in HANDLED {
            for order in ORDERS {
                let [a, b, c] = order.map(|at| INPUTS[at]);
                let difference = (function(a, b, c) ^ wanted) & 0xff;
                if difference == 0 || (difference == 0xff && count == 1) {
                    let result = self.builder.compute(kind, &order.map(|at| sources[at])[..count]);
                    return if difference == 0 { result } else { self.complement(result) };
                }
            }
        }
        let result = self.builder.scratch();
        self.builder.lookup(result, sources, table);
        result
    }

    /// Decodes `LOP3`. Its predicate result says whether the result is not zero, joined with its predicate source.
    pub fn logic(&mut self, it: &Current) -> Option<()> {
        it.allow(&["LUT"]);
        let [a, b, c, table] = self.plain_sources(it)?;
        let result = self.looked_up([a, b, c], self.builder.constant_value(table)?);
        let join = if it.has("PAND") { Join::And } else { Join::Or };
        match (self.predicate_targets(it)[0], self.nth_condition(it, 0)?) {
            (Reg::SINK, _) => {}
            (to, Cond::NEVER) if join == Join::Or => self.builder.compare(Kind::Equal, true, to, &[result, Reg::ZERO]),
            (to, other) => {
                let is_nonzero = self.builder.is_nonzero(result);
                self.builder.logic(to, [is_nonzero, other, Cond::NEVER], |a, b, _| join.apply(a, b));
            }
        }
        self.set_result(it, &[result])
    }

    /// A count of bits, which `.W` takes modulo `most`, and which is otherwise at most that.
    fn bounded(&mut self, it: &Current, count: Reg, most: u32) -> Reg {
        let wraps = it.has("W");
        match self.builder.constant_value(count) {
            Some(count) => self.builder.constant(if wraps { count % most } else { count.min(most) }),
            None if wraps => self.builder.compute_with(Kind::And, count, most - 1),
            None => self.builder.compute_with(Kind::MinUnsigned, count, most),
        }
    }

    fn rest_of_word(&mut self, count: Reg) -> Reg {
        let whole = self.builder.constant(32);
        self.builder.compute(Kind::Sub, &[whole, count])
    }

    /// Decodes `SHF`, which gives one word of a shifted pair.
    pub fn shift(&mut self, it: &Current) -> Option<()> {
        let [low, by, high] = self.plain_sources(it)?;
        let (most, signed) =
            it.choice(&[("U32", (32, false)), ("S32", (32, true)), ("U64", (64, false)), ("S64", (64, true))])?;
        let is_left = it.choice(&[("L", true), ("R", false)])?;
        let is_high = it.has("HI");
        let kind = match (is_left, signed) {
            (true, _) => Kind::ShiftLeft,
            (false, true) => Kind::ShiftRightSigned,
            (false, false) => Kind::ShiftRightUnsigned,
        };
        let result = if is_left != is_high {
            // No bit comes from the other word, and the plain shifts clamp their distance themselves.
            let by = if it.has("W") { self.bounded(it, by, most) } else { by };
            self.builder.compute(kind, &[if is_left { low } else { high }, by])
        } else {
            let by = self.bounded(it, by, most);
            if most == 64 || self.builder.constant_value(by).is_some() {
                self.builder.shift_pair(kind, [low, high], by)[usize::from(is_high)]
            } else {
                let by = if is_left { self.rest_of_word(by) } else { by };
                self.builder.compute(Kind::Funnel, &[low, high, by])
            }
        };
        self.set_result(it, &[result])
    }

    pub fn bit_field(&mut self, it: &Current) -> Option<()> {
        self.has_no_predicate_result(it)?;
        let values: Vec<Reg> = it.values().into_iter().map(|operand| self.integer(operand)).collect::<Option<_>>()?;
        let result = match (it.opcode, &values[..]) {
            (Opcode::PRMT, &[low, selector, high]) => match it.position_in(&bits::PERMUTE_MODES) {
                None => self.builder.compute(Kind::Permute, &[low, high, selector]),
                mode => self.computed(&[low, high, selector], move |[low, high, selector]| {
                    bits::permute(mode, low, high, selector)
                }),
            },
            (Opcode::SGXT, &[value, count]) => {
                let count = self.bounded(it, count, 32);
                let unused = self.rest_of_word(count);
                self.builder.compute(
                    if it.has("U32") { Kind::FieldUnsigned } else { Kind::FieldSigned },
                    &[value, unused, unused],
                )
            }
            (Opcode::BMSK, &[position, count]) => {
                let reads = [self.bounded(it, position, 32), self.bounded(it, count, 32)];
                self.computed(&reads, |[position, count, _]| (low_bits(count) << position) as u32)
            }
            (Opcode::FLO, [_]) => {
                let int = Int { width: 32, signed: !it.has("U32") };
                let as_shift = it.has("SH");
                self.computed(&values, move |[value, ..]| int.highest_bit(value.into(), as_shift))
            }
            (Opcode::BREV, [_]) => self.computed(&values, |[value, ..]| value.reverse_bits()),
            (Opcode::POPC, [_]) => self.builder.compute(Kind::CountOnes, &values),
            (Opcode::IABS, [_]) => self.builder.compute(Kind::Abs, &values),
            _ => return None,
        };
        self.set_result(it, &[result])
    }
}
