//! PTX's arithmetic on 16-bit floats, alone or two in a register.

use gpuc_isa_ptx::Ty;

use super::instruction::Current;
use super::kernel::Decoder;
use super::{Decoded, floats};
use crate::numeric::float::{Format, Rounding};
use crate::numeric::narrow::rectified;

/// The format of a float type's elements, and how many it packs.
pub fn format_of(ty: Ty) -> Option<(Format, u32)> {
    Some(match ty {
        Ty::F64 => (Format::F64, 1),
        Ty::F32 => (Format::F32, 1),
        Ty::F16 => (Format::F16, 1),
        Ty::Bf16 => (Format::BF16, 1),
        Ty::Tf32 => (Format::TF32, 1),
        Ty::E4m3 => (Format::E4M3, 1),
        Ty::E5m2 => (Format::E5M2, 1),
        Ty::F16x2 => (Format::F16, 2),
        Ty::Bf16x2 => (Format::BF16, 2),
        Ty::E4m3x2 => (Format::E4M3, 2),
        Ty::E5m2x2 => (Format::E5M2, 2),
        Ty::E3m2 => (Format::E3M2, 1),
        Ty::E2m3 => (Format::E2M3, 1),
        Ty::E2m1 => (Format::E2M1, 1),
        Ty::E3m2x2 => (Format::E3M2, 2),
        Ty::E2m3x2 => (Format::E2M3, 2),
        Ty::E2m1x2 => (Format::E2M1, 2),
        _ => return None,
    })
}

impl<'a> Decoder<'a> {
    pub fn half(&mut self, it: &Current<'a>) -> Decoded {
        let Some((format, count)) = format_of(it.ty()).filter(|_| !it.has("oob")) else { return self.refuse(it) };
        let to = self.destination(it)?;
        let operands = self.sources(it)?;
        let mode = it.mode();
        let compute: Box<dyn Fn([u64; 3]) -> u64 + Send + Sync> =
            match (it.name(), floats::operation(it.name()), floats::function(it.name())) {
                (_, Some(operation), _) => Box::new(move |values| format.compute(operation, values, Rounding::Nearest)),
                (_, _, Some(function)) => {
                    Box::new(move |[a, ..]| format.encode(function.exact(format.decode(a)), Rounding::Nearest))
                }
                ("abs", ..) => Box::new(move |[a, ..]| a & !format.sign()),
                ("neg", ..) => Box::new(move |[a, ..]| a ^ format.sign()),
                _ => {
                    let extreme = floats::extreme(it, format);
                    Box::new(move |[a, b, _]| extreme(a, b))
                }
            };
        let rectify = it.has("relu");
        let flushed = move |bits| if mode.flush { format.flush(bits) } else { bits };
        self.builder.scalar(to, &operands, move |[a, b, c, _]| {
            let element = |position: u32| {
                let result = flushed(compute([a, b, c].map(|bits| flushed(bits >> (16 * position) & 0xffff))));
                let result = if mode.saturate { format.saturate(result) } else { result };
                (if rectify { rectified(format, result) } else { result }) << (16 * position)
            };
            (0..count).map(element).sum()
        });
        Ok(())
    }
}
