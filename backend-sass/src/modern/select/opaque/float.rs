//! The approximate functions, and the rarer forms of arithmetic on floats.

use gpuc_isa_ptx::{Mnemonic, Modifier, Ty};
use gpuc_middle::{FloatCond, FloatMode, FloatOp, IntOp, Rounding, Type};

use super::PtxInst;
use crate::calling::word_count;
use crate::modern::draft::Arg;
use crate::modern::select::Selector;
use crate::modern::select::emit::flag;
use crate::modern::select::logic::CHOICE;
use crate::modern::word::*;

/// It takes any denormal into the range of normal singles.
const UP: f32 = (1 << 24) as f32;

impl PtxInst<'_> {
    pub fn rounding(&self) -> Rounding {
        let named = [(Modifier::Rz, Rounding::Zero), (Modifier::Rm, Rounding::Down), (Modifier::Rp, Rounding::Up)];
        self.opcode.choose(&named).unwrap_or_default()
    }

    fn float_type(&self) -> Type {
        if self.has(Ty::F64) { Type::F64 } else { Type::F32 }
    }
}

impl Selector<'_, '_> {
    pub fn expand_float(&mut self, ptx: &PtxInst) -> Option<Words> {
        use Mnemonic::*;
        let (mnemonic, ty) = (ptx.opcode.mnemonic, ptx.opcode.types().next()?);
        let is_brain = matches!(ty, Ty::Bf16 | Ty::Bf16x2);
        let (kind, flush) = (flag("BF16_V2", is_brain), ptx.flag(Modifier::Ftz, "FTZ"));
        Some(narrow(match (mnemonic, ty) {
            (Sin | Cos | Ex2 | Lg2 | Rcp | Rsqrt | Sqrt | Div | Tanh, Ty::F32) => self.approximate(ptx)?,
            (Rcp | Rsqrt, Ty::F64) if ptx.has(Modifier::Approx) && ptx.has(Modifier::Ftz) => {
                return Some([
                    Word::ZERO,
                    self.op(&["MUFU", if mnemonic == Rcp { "RCP64H" } else { "RSQ64H" }], &ptx.sources[0][1..]),
                ]);
            }
            (Ex2 | Tanh, _) => {
                let name =
                    ["MUFU", if mnemonic == Ex2 { "EX2" } else { "TANH" }, if is_brain { "BF16" } else { "F16" }];
                let source = self.register(ptx.word(0));
                let low = self.op(&name, &[source]);
                let high = (ty.bits() == 32).then(|| self.produce(&name, 1, &[Arg::Part(source, "H1")])[0]);
                high.map_or(low, |high| self.pack(2, &[low, high].map(narrow))[0])
            }
            (Testp, _) => self.expand_float_test(ptx),
            (Copysign, _) => {
                let top = word_count(ptx.float_type()) - 1;
                let mut result = ptx.sources[1];
                result[top] = self.table([Word::number(1 << 31), ptx.sources[0][top], result[top]], CHOICE);
                return Some(result);
            }
            (Min | Max, _) if ty != Ty::F64 => {
                let name = [
                    if ty == Ty::F32 { "FMNMX" } else { "HMNMX2" },
                    kind,
                    flush,
                    ptx.flag(Modifier::NaN, "NAN"),
                    ptx.flag(Modifier::Xorsign, "XORSIGN"),
                ];
                let sources: Vec<Word> = ptx
                    .sources
                    .iter()
                    .map(|words| Word { absolute: ptx.has(Modifier::Abs), ..self.register(words[0]) })
                    .collect();
                sources.into_iter().reduce(|a, b| self.single_extreme(&name, mnemonic == Min, a, b))?
            }
            (Add | Sub | Mul | Fma, Ty::F32x2 | Ty::F32) => return self.expand_singles(ptx),
            (Fma, _) if ptx.has(Modifier::Relu) && !ptx.has(Modifier::Oob) => {
                self.op(&["HFMA2", kind, flush, "RELU"], &[0, 1, 2].map(|position| ptx.word(position)))
            }
            _ => return None,
        }))
    }

    /// Arithmetic on a pair of singles, or on singles some of which are given as halves.
    fn expand_singles(&mut self, ptx: &PtxInst) -> Option<Words> {
        let mode = FloatMode {
            ftz: ptx.has(Modifier::Ftz),
            saturate: ptx.has(Modifier::Sat),
            ..FloatMode::rounded(ptx.rounding())
        };
        let mut results = numbers(0);
        for (lane, result) in results.iter_mut().enumerate().take(if ptx.has(Ty::F32x2) { 2 } else { 1 }) {
            let mut sources: Vec<Words> = ptx.sources.iter().map(|words| narrow(words[lane])).collect();
            for source in sources.split_last_mut()?.1 {
                source[0] = match ptx.opcode.last_type()? {
                    Ty::F16 => self.single_of(source[0], "H0_H0"),
                    Ty::Bf16 => self.shift_left(source[0], Word::number(16)),
                    _ => source[0],
                };
            }
            let op = match ptx.opcode.mnemonic {
                Mnemonic::Mul => FloatOp::Mul,
                Mnemonic::Fma => FloatOp::Fma,
                _ => FloatOp::Add,
            };
            if ptx.opcode.mnemonic == Mnemonic::Sub {
                sources[1][0] = sources[1][0].float_negated();
            }
            *result = self.arithmetic(op, mode, Type::F32, &sources)[0];
        }
        Some(results)
    }

    pub fn times(&mut self, a: Word, b: Word, flushes: bool) -> Word {
        self.op(&["FMUL", flag("FTZ", flushes)], &register_first(a, b))
    }

    /// `a`, times `factor` where `condition` holds.
    fn scale_if(&mut self, condition: Word, a: Word, factor: f32) -> Word {
        let scaled = self.times(a, Word::float(factor), false);
        self.choose(condition, scaled, a)
    }

    pub fn magnitude_is(&mut self, cond: FloatCond, a: Word, limit: f32) -> Word {
        self.compare_floats(cond, Type::F32, narrow(a.float_absolute()), narrow(Word::float(limit)))
    }

    /// The special function unit flushes denormals. Without `.ftz`, they are scaled out of its way.
    fn approximate(&mut self, ptx: &PtxInst) -> Option<Word> {
        let flushes = ptx.has(Modifier::Ftz);
        let a = ptx.word(0);
        let function = match ptx.opcode.mnemonic {
            Mnemonic::Div if ptx.has(Modifier::Approx) || ptx.has(Modifier::Full) => {
                return Some(self.approximate_quotient(a, ptx.word(1), flushes, ptx.has(Modifier::Full)));
            }
            _ if !ptx.has(Modifier::Approx) => return None,
            mnemonic @ (Mnemonic::Sin | Mnemonic::Cos) => {
                let per_turn = Word::float(1.0 / std::f32::consts::TAU);
                let turns =
                    if ptx.has(Modifier::N2pi) { a } else { self.op(&["FMUL.RZ"], &register_first(a, per_turn)) };
                return Some(self.op(&["MUFU", if mnemonic == Mnemonic::Sin { "SIN" } else { "COS" }], &[turns]));
            }
            Mnemonic::Tanh => return Some(self.op(&["MUFU.TANH"], &[a])),
            Mnemonic::Rcp if !flushes => return Some(self.approximate_quotient(Word::float(1.0), a, false, true)),
            Mnemonic::Rcp => "RCP",
            Mnemonic::Ex2 => "EX2",
            Mnemonic::Lg2 => "LG2",
            Mnemonic::Sqrt => "SQRT",
            _ => "RSQ",
        };
        if flushes {
            let absorbed = ptx.args.first().map_or(a, |&arg| self.float_operand(arg, true)[0]);
            return Some(self.op(&["MUFU", function], &[absorbed]));
        }
        let (is_tiny, factor) = match function {
            "EX2" => (self.compare_floats(FloatCond::Lt, Type::F32, narrow(a), narrow(Word::float(-126.0))), 0.5),
            _ => (self.magnitude_is(FloatCond::Lt, a, f32::MIN_POSITIVE), UP),
        };
        let scaled = self.scale_if(is_tiny, a, factor);
        let result = self.op(&["MUFU", function], &[scaled]);
        let rescaled = match function {
            "EX2" => self.times(result, result, false),
            "LG2" => self.op(&["FADD"], &[result, Word::float(-24.0)]),
            _ => self.times(result, Word::float(if function == "SQRT" { 1.0 / 4096.0 } else { 4096.0 }), false),
        };
        Some(self.choose(is_tiny, rescaled, result))
    }

    fn approximate_quotient(&mut self, mut a: Word, mut b: Word, flushes: bool, takes_huge: bool) -> Word {
        let mut factor = Word::float(1.0);
        for (wanted, cond, limit, by) in [
            (takes_huge, FloatCond::Gt, 1.0 / f32::MIN_POSITIVE, 0.25),
            (!flushes, FloatCond::Lt, f32::MIN_POSITIVE, UP),
        ] {
            if wanted {
                let outside = self.magnitude_is(cond, b, limit);
                factor = self.choose(outside, Word::float(by), factor);
            }
        }
        if factor.reg().is_some() {
            [a, b] = [a, b].map(|word| self.times(word, factor, flushes));
        }
        let inverse = self.op(&["MUFU.RCP"], &[b]);
        self.times(a, inverse, flushes)
    }

    fn expand_float_test(&mut self, ptx: &PtxInst) -> Word {
        let ty = ptx.float_type();
        let mut a = ptx.sources[0];
        a[word_count(ty) - 1] = a[word_count(ty) - 1].float_absolute();
        let (infinity, least) = match ty {
            Type::F32 => (f32::INFINITY.to_bits().into(), f32::MIN_POSITIVE.to_bits().into()),
            _ => (f64::INFINITY.to_bits(), f64::MIN_POSITIVE.to_bits()),
        };
        let mut is = |cond, bits| self.compare_floats(cond, ty, a, numbers(bits));
        use Modifier::{Finite, Infinite, Notanumber, Number};
        if let Some(cond) = ptx.opcode.choose(&[
            (Finite, FloatCond::Lt),
            (Infinite, FloatCond::Eq),
            (Number, FloatCond::Le),
            (Notanumber, FloatCond::Gtu),
        ]) {
            return is(cond, infinity);
        }
        let [is_small, is_nonzero, is_finite] =
            [is(FloatCond::Lt, least), is(FloatCond::Gt, 0), is(FloatCond::Lt, infinity)];
        let subnormal = self.combine(IntOp::And, is_small, is_nonzero);
        // PTX counts zero as normal.
        if ptx.has(Modifier::Normal) { self.combine(IntOp::And, is_finite, subnormal.inverted()) } else { subnormal }
    }
}
