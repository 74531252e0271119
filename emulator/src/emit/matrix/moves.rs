//! Moves of matrices of 8 by 8 halves, between a warp and memory or within a warp.

use crate::program::{Address, Builder, Reg};

/// The lane and the half of its register that hold an element.
fn holder(transposes: bool, row: usize, column: usize) -> (usize, usize) {
    if transposes { (4 * column + row / 2, row % 2) } else { (4 * row + column / 2, column % 2) }
}

impl Builder {
    pub fn transpose_matrix(&mut self, to: Reg, from: Reg) {
        self.in_whole_warp(&[to], &[from], move |_, inputs, outputs| {
            outputs[0] = [0; 32];
            for element in 0..64 {
                let (lane, half) = holder(true, element / 8, element % 8);
                outputs[0][lane] |= (inputs[0][element / 2] >> (element % 2 * 16) & 0xffff) << (16 * half);
            }
            Ok(())
        });
    }

    /// Loads a matrix into each register. Each of the first lanes has the address of one row.
    pub fn load_matrices(&mut self, to: &[Reg], address: Address, transposes: bool) {
        self.in_whole_warp(to, &address.base, move |warp, inputs, outputs| {
            outputs.fill([0; 32]);
            for giver in 0..8 * outputs.len() {
                let mut row = [[0; 2]; 8];
                warp.read(address.space, giver, address.of_lane(inputs, 0, giver), row.as_flattened_mut())?;
                for (column, bytes) in row.into_iter().enumerate() {
                    let (lane, half) = holder(transposes, giver % 8, column);
                    outputs[giver / 8][lane] |= u32::from(u16::from_le_bytes(bytes)) << (16 * half);
                }
            }
            Ok(())
        });
    }

    pub fn store_matrices(&mut self, from: &[Reg], address: Address, transposes: bool) {
        self.in_whole_warp(&[], &[&address.base[..], from].concat(), move |warp, inputs, _| {
            for giver in 0..8 * (inputs.len() - 2) {
                let row: [[u8; 2]; 8] = std::array::from_fn(|column| {
                    let (lane, half) = holder(transposes, giver % 8, column);
                    ((inputs[2 + giver / 8][lane] >> (16 * half)) as u16).to_le_bytes()
                });
                warp.store(address.space, giver, address.of_lane(inputs, 0, giver), row.as_flattened())?;
            }
            Ok(())
        });
    }
}
