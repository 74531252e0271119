//! PTX's `cvt`.

use gpuc_isa_ptx::Ty;
use gpuc_isa_ptx::syntax::OperandKind;

use super::Decoded;
use super::halves::format_of;
use super::instruction::Current;
use super::kernel::Decoder;
use super::operands::int;
use crate::emit::convert::{Conversion, Number};
use crate::engine::Kind;
use crate::numeric::bits::{Int, low_bits};
use crate::numeric::float::Format;
use crate::numeric::narrow::{Element, Narrowing};

pub fn number(ty: Ty) -> Option<Number> {
    if ty.is_int() || ty.is_untyped() { Some(Number::Int(int(ty))) } else { Some(Number::Float(format_of(ty)?.0)) }
}

/// What a float type's parts hold, and how many it packs.
fn element(ty: Ty) -> Option<(Element, u32)> {
    match ty {
        Ty::Ue8m0x2 => Some((Element::Scale, 2)),
        _ => format_of(ty).map(|(format, count)| (Element::Float(format), count)),
    }
}

impl<'a> Decoder<'a> {
    pub fn conversion(&mut self, it: &Current<'a>) -> Decoded {
        let wanted = it.ty();
        let given = it.opcode.types[1];
        if it.has("pack") {
            return self.pack_integers(it);
        }
        if it.has("rs") || it.has("scaled::n2::ue8m0") {
            return self.refuse(it);
        }
        if let (Some(wanted), Some(given)) = (element(wanted), element(given))
            && (wanted.1 > 1 || wanted.0 == Element::Float(Format::TF32) || it.has("relu") || it.has("satfinite"))
        {
            return self.narrow_floats(it, wanted, given);
        }
        let (Some(to), Some(from)) = (number(wanted), number(given)) else { return self.refuse(it) };
        let result = self.destination(it)?;
        let mut value = self.source(it, 1)?;
        if let OperandKind::Selected([_, selector]) = it.operand(1).kind
            && let Some(part) = ["b0", "b1", "b2", "b3", "h0", "", "h1"].iter().position(|part| part == selector)
        {
            value[0] = self.builder.compute_with(Kind::ShiftRightUnsigned, value[0], part as u32 % 4 * 8);
        }
        let whole = it.opcode.choice(&["rni", "rzi", "rmi", "rpi"]).is_some();
        self.builder.convert(result, value, Conversion { to, from, mode: it.mode(), whole });
        Ok(())
    }

    /// Decodes the conversions to narrow floats for machine learning. Of two operands, the first goes to the upper
    /// half.
    fn narrow_floats(
        &mut self,
        it: &Current<'a>,
        (to, count): (Element, u32),
        (from, packed): (Element, u32),
    ) -> Decoded {
        let result = self.destination(it)?;
        let operands = self.sources(it)?;
        let rounding = it.mode().rounding;
        let narrowing = Narrowing { to, from, rounding, rectifies: it.has("relu"), stays_finite: it.has("satfinite") };
        self.builder.scalar(result, &operands, move |[a, b, ..]| match (count, packed) {
            (1, _) => narrowing.one(a),
            (_, 1) => narrowing.two(a, b),
            _ => narrowing.packed(a),
        });
        Ok(())
    }

    fn pack_integers(&mut self, it: &Current<'a>) -> Decoded {
        let result = self.destination(it)?;
        let operands = self.sources(it)?;
        let part = Int { width: it.ty().bits(), signed: matches!(it.ty(), Ty::S2 | Ty::S4 | Ty::S8 | Ty::S16) };
        self.builder.scalar(result, &operands, move |[a, b, rest, _]| {
            let narrow = |bits| part.saturate(Int::S32.value(bits)) as u64 & low_bits(part.width);
            (rest << part.width | narrow(a)) << part.width | narrow(b)
        });
        Ok(())
    }
}
