//! Moves matrices between memory and fragments.

use gpuc_isa_ptx::Ty;

use crate::emit::matrix::{Fragment, Layout, Role};
use crate::program::wide;
use crate::ptx::Decoded;
use crate::ptx::instruction::Current;
use crate::ptx::kernel::Decoder;

impl<'a> Decoder<'a> {
    /// Decodes `wmma.load` and `wmma.store`.
    pub(super) fn move_tile(&mut self, it: &Current<'a>, shape: [usize; 3]) -> Decoded {
        let role = it.opcode.choice(&["a", "b"]).map_or(Role::Sum, |factor| [Role::A, Role::B][factor]);
        let fragment = Fragment::new(role, Layout::Wmma, it.ty(), shape);
        let loads = it.has("load");
        let by_rows = it.has("row");
        if !fragment.fits() {
            return self.refuse(it);
        }
        let address = self.address(it.operand(loads.into()), it.opcode.space())?;
        let words = self.fragment_words(it, (!loads).into(), it.ty(), loads, Some(fragment.words()))?;
        let natural = if by_rows { fragment.columns } else { fragment.rows };
        let stride = if it.count() > 2 { self.word(it, 2)? } else { self.builder.constant(natural as u32) };
        let (to, stored) = if loads { (&words[..], &[][..]) } else { (&[][..], &words[..]) };
        self.builder.in_whole_warp(
            to,
            &[&address.base[..], &[stride], stored].concat(),
            move |warp, inputs, outputs| {
                let start = wide(inputs, 0, warp.first_lane()).wrapping_add_signed(address.offset.into());
                let bytes = fragment.ty.bytes();
                let stride = u64::from(inputs[2][warp.first_lane()]);
                for (lane, index) in fragment.elements() {
                    let (row, column) = fragment.position(lane, index);
                    let (major, minor) = if by_rows { (row, column) } else { (column, row) };
                    let bit = (major as u64 * stride + minor as u64) * u64::from(fragment.ty.bits());
                    if loads {
                        let bits = warp.read_number(address.space, lane, start.wrapping_add(bit / 8), bytes)?;
                        fragment.set_bits(outputs, lane, index, bits >> (bit % 8));
                    } else {
                        let bits = fragment.bits(&inputs[3..], lane, index).to_le_bytes();
                        warp.store(address.space, lane, start.wrapping_add(bit / 8), &bits[..bytes as usize])?;
                    }
                }
                Ok(())
            },
        );
        Ok(())
    }

    /// Decodes `ldmatrix`, `stmatrix` and `movmatrix`, on matrices of 8 by 8 halves.
    pub(super) fn move_rows(&mut self, it: &Current<'a>) -> Decoded {
        let count = it.opcode.choice(&["x1", "x2", "x4"]).map_or(1, |log| 1 << log);
        let loads = it.name() != "stmatrix";
        let words = self.fragment_words(it, (!loads).into(), Ty::B32, loads, Some(count))?;
        if it.name() == "movmatrix" {
            let source = self.word(it, 1)?;
            self.builder.transpose_matrix(words[0], source);
            return Ok(());
        }
        let address = self.address(it.operand(loads.into()), it.opcode.space())?;
        if loads {
            self.builder.load_matrices(&words, address, it.has("trans"));
        } else {
            self.builder.store_matrices(&words, address, it.has("trans"));
        }
        Ok(())
    }
}
