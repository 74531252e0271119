//! PTX's instructions on matrices that are spread over a warp.

mod moves;
mod multiply;

use gpuc_isa_ptx::Ty;

use super::instruction::Current;
use super::kernel::Decoder;
use super::{Decoded, wrong};
use crate::program::Reg;

/// The numbers in a modifier such as `m16n8k16`.
fn shape(it: &Current) -> Option<[usize; 3]> {
    it.opcode.modifiers.iter().find_map(|word| {
        let (m, rest) = word.strip_prefix('m')?.split_once('n')?;
        let bounded = |text: &str| text.parse().ok().filter(|&extent| extent <= 256);
        let (n, k) = rest.split_once('k')?;
        Some([bounded(m)?, bounded(n)?, bounded(k)?])
    })
}

fn is_sparse(it: &Current) -> bool {
    it.has("sp") || it.has("sp::ordered_metadata")
}

impl<'a> Decoder<'a> {
    pub fn matrix(&mut self, it: &Current<'a>) -> Decoded {
        self.builder.branch_on_guard();
        match (it.name(), shape(it)) {
            ("mma" | "wmma", Some(shape))
                if it.count() == 4 + 2 * usize::from(is_sparse(it)) + 4 * usize::from(it.has("block_scale")) =>
            {
                self.multiply(it, shape)
            }
            ("wmma", Some(shape)) => self.move_tile(it, shape),
            ("ldmatrix" | "stmatrix" | "movmatrix", _) if it.has("m8n8") => self.move_rows(it),
            _ => self.refuse(it),
        }
    }

    /// The words of a fragment, which must be `wanted` in number if that is known.
    fn fragment_words(
        &mut self,
        it: &Current<'a>,
        position: usize,
        ty: Ty,
        written: bool,
        wanted: Option<usize>,
    ) -> Decoded<Vec<Reg>> {
        let ty = if matches!(ty, Ty::F32 | Ty::F64) { ty } else { Ty::B32 };
        let elements = self.elements(it.operand(position), Some(ty), written)?;
        let words: Vec<Reg> = elements.iter().flat_map(|words| words[..ty.bytes() as usize / 4].to_vec()).collect();
        match wanted {
            Some(wanted) if wanted != words.len() => {
                wrong(it.operand(position).span, format!("this fragment must have {} bits", 32 * wanted))
            }
            _ => Ok(words),
        }
    }
}
