//! Conversions, and those that pack their results into a register.

use gpuc_isa_modern::{Opcode, Operand};

use super::current::Current;
use super::kernel::Decoder;
use super::operands::unselected;
use crate::emit::convert::{Conversion, Number};
use crate::engine::Kind;
use crate::numeric::bits::{Int, low_bits};
use crate::numeric::float::Format;
use crate::numeric::narrow::{Element, Narrowing};
use crate::program::{Pair, Reg};

const FLOATS: [(&str, Format); 4] =
    [("F16", Format::F16), ("BF16", Format::BF16), ("F32", Format::F32), ("F64", Format::F64)];

/// Takes a modifier such as `U8` or `S64`.
pub fn int_type(it: &Current) -> Option<Int> {
    it.take(|modifier| {
        let signed = modifier.starts_with('S');
        Some(Int { width: modifier.strip_prefix(['S', 'U'])?.parse().ok()?, signed })
    })
}

fn element(it: &Current) -> Option<Element> {
    let narrow = [
        ("TF32", Format::TF32),
        ("E5M2", Format::E5M2),
        ("E4M3", Format::E4M3),
        ("E3M2", Format::E3M2),
        ("E2M3", Format::E2M3),
        ("E2M1", Format::E2M1),
    ];
    let floats = FLOATS.into_iter().chain(narrow).map(|(name, format)| (name, Element::Float(format)));
    it.choice(&floats.chain([("E8", Element::Scale)]).collect::<Vec<_>>())
}

fn words_of(number: Number) -> usize {
    if matches!(number, Number::Int(Int { width: 64, .. }) | Number::Float(Format::F64)) { 2 } else { 1 }
}

impl Decoder<'_> {
    /// The operand's word, shifted so that the byte or half that it selects is lowest. `.24` and `.28` count low bits.
    fn selected_part(&mut self, operand: &Operand) -> Option<Reg> {
        let parts =
            [("", 0), ("H0", 0), ("B0", 0), ("B1", 8), ("B2", 16), ("H1", 16), ("B3", 24), ("24", 0), ("28", 0)];
        let word = self.word(&unselected(operand))?;
        match parts.iter().find(|part| part.0 == operand.selector)?.1 {
            0 => Some(word),
            shift => Some(self.builder.compute_with(Kind::ShiftRightUnsigned, word, shift)),
        }
    }

    fn converted_source(&mut self, operand: &Operand, from: Number) -> Option<Pair> {
        let word = match from {
            Number::Float(Format::F64) => return self.double(operand),
            Number::Int(Int { width: 64, .. }) => return self.pair(operand, 2),
            Number::Float(Format::F32) => self.float(operand)?,
            Number::Int(_) => self.selected_part(operand)?,
            Number::Float(format) => {
                let half = self.selected_part(&Operand { negate: false, absolute: false, ..*operand })?;
                let half = self.builder.compute_with(Kind::And, half, if operand.absolute { 0x7fff } else { 0xffff });
                self.builder.compute_with(Kind::Xor, half, if operand.negate { format.sign() as u32 } else { 0 })
            }
        };
        Some([word, Reg::ZERO])
    }

    pub fn conversion(&mut self, it: &Current) -> Option<()> {
        let float = || Number::Float(it.choice(&FLOATS).unwrap_or(Format::F32));
        let int = || Number::Int(int_type(it).unwrap_or(Int::S32));
        let (to, from) = match it.opcode {
            Opcode::F2F => (float(), float()),
            Opcode::F2I => (int(), float()),
            Opcode::I2F | Opcode::I2FP => (float(), int()),
            Opcode::I2I => (int(), int()),
            _ => [float(); 2].into(),
        };
        let conversion = Conversion { to, from, mode: it.mode(), whole: it.opcode == Opcode::FRND };
        let [operand] = it.sources()?;
        let value = self.converted_source(operand, from)?;
        let result = self.result_pair(it, words_of(to))?;
        match (to, from) {
            // A NaN gives zero with `.NTZ`, and otherwise the top bit alone. PTX fixes that by the types.
            (Number::Int(int), Number::Float(format))
                if it.has("NTZ") == (int.width == 64 || format == Format::F64) =>
            {
                let of_nan = if it.has("NTZ") { 0 } else { int.value(1 << (int.width - 1)) as u64 };
                self.builder.scalar(result, &[value], move |[bits, ..]| {
                    if format.decode(bits).is_nan() { of_nan } else { conversion.apply(bits) }
                });
            }
            _ => self.builder.convert(result, value, conversion),
        }
        Some(())
    }

    /// Decodes `F2FP`. With `MERGE_C`, the last source is moved up to lie above the result.
    pub fn pack_floats(&mut self, it: &Current) -> Option<()> {
        let to = element(it).unwrap_or(Element::Float(Format::F16));
        let from = element(it).unwrap_or(Element::Float(Format::F32));
        let narrowing = Narrowing {
            to,
            from,
            rounding: it.rounding(),
            rectifies: it.has("RELU"),
            stays_finite: it.has("SATFINITE"),
        };
        let reads: Vec<Reg> =
            it.values().into_iter().map(|operand| self.selected_part(operand)).collect::<Option<_>>()?;
        let merged = move |bits: u64, count: u32, rest: u32| (u64::from(rest) << (count * to.width()) | bits) as u32;
        let result = match (
            it.take(|modifier| (modifier.contains("PACK") || modifier == "MERGE_C").then_some(modifier))?,
            reads.len(),
        ) {
            ("PACK_AB", 2) | ("PACK_AB_MERGE_C", 3) => {
                self.computed(&reads, move |[a, b, c]| merged(narrowing.two(a.into(), b.into()), 2, c))
            }
            ("UNPACK_B", 1) | ("UNPACK_B_MERGE_C", 2) => {
                self.computed(&reads, move |[b, c, _]| merged(narrowing.packed(b.into()), 2, c))
            }
            // The second source has a scale for each part, and those are both 1 here.
            ("UNPACK_B", 2)
                if it.values()[1].selector == "H0" && self.builder.constant_value(reads[1]) == Some(0x7f7f) =>
            {
                self.computed(&reads, move |[b, ..]| narrowing.packed(b.into()) as u32)
            }
            ("PACK_B", 1) | ("MERGE_C", 2) => {
                self.computed(&reads, move |[b, c, _]| merged(narrowing.one(b.into()), 1, c))
            }
            _ => return None,
        };
        self.set_result(it, &[result])
    }

    /// Decodes `I2IP` and `F2IP`, which saturate two values and put the last source above them.
    pub fn pack_integers(&mut self, it: &Current) -> Option<()> {
        let part = int_type(it)?;
        let [a, b, c] = it.sources()?;
        let rest = self.selected_part(c)?;
        let reads = [self.word(a)?, self.word(b)?, rest];
        let is_float = it.opcode == Opcode::F2IP;
        it.allow(&["S32", "F32"]);
        let rounding = it.rounding();
        let rectifies = it.has("SATRELU") || it.has("RELU");
        if !(rectifies || it.has("SAT") || it.has("NTZ")) || (is_float && !it.has("NTZ")) {
            return None;
        }
        let narrow = move |bits: u32| {
            let value = if is_float {
                rounding.to_integer(f32::from_bits(bits).into()) as i128
            } else {
                Int::S32.value(bits.into())
            };
            part.saturate(if rectifies { value.max(0) } else { value }) as u64 & low_bits(part.width)
        };
        let result = self.computed(&reads, move |[a, b, c]| {
            ((u64::from(c) << part.width | narrow(a)) << part.width | narrow(b)) as u32
        });
        self.set_result(it, &[result])
    }
}
