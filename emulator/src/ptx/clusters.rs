//! PTX's instructions for clusters of blocks: their barrier, and addresses in their shared memory.

use super::Decoded;
use super::instruction::Current;
use super::kernel::Decoder;
use crate::engine::{BlockTags, Kind};
use crate::memory::{CLUSTER_WINDOW, SHARED_WINDOW, WINDOW_BYTES};
use crate::program::{Pair, Preset, Reg};

impl<'a> Decoder<'a> {
    /// Decodes `barrier.cluster`. Its guard must have been turned into a branch.
    pub fn cluster_barrier(&mut self, it: &Current<'a>) {
        self.has_cluster_barrier = true;
        if !it.has("arrive") {
            return self.builder.wait_for_cluster();
        }
        if !it.has("relaxed") {
            self.builder.fence();
        }
        self.builder.arrive_in_cluster();
    }

    /// Decodes `mapa` and `getctarank`. The low word of a generic address from `mapa` is also its shared address.
    pub fn cluster_address(&mut self, it: &Current<'a>) -> Decoded {
        let to = self.destination(it)?;
        let address = self.source(it, 1)?;
        let first = u32::from(BlockTags::FIRST_IN_PTX);
        if it.name() == "getctarank" {
            let own = self.builder.preset(Preset::RankInCluster);
            self.builder.scalar32(to[0], &[address[0], own], move |[address, own, ..]| {
                (address / WINDOW_BYTES).checked_sub(first).unwrap_or(own)
            });
            return Ok(());
        }
        let rank = self.word(it, 2)?;
        self.builder.scalar32(to[0], &[address[0], rank], move |[address, rank, ..]| {
            (first + rank.min(first)) * WINDOW_BYTES + address % WINDOW_BYTES
        });
        let high = self.builder.constant(if it.has("shared::cluster") { 0 } else { CLUSTER_WINDOW });
        self.builder.copy(to[1], high);
        Ok(())
    }

    /// Decodes `cvta` to or from shared memory, where the address may have come from `mapa`.
    pub fn shared_window(&mut self, it: &Current<'a>, to: Pair, address: Pair) {
        let builder = &mut self.builder;
        let first = builder.constant(u32::from(BlockTags::FIRST_IN_PTX) * WINDOW_BYTES);
        let is_mapped = builder.test(Kind::LessSigned, &[address[0], first]).negated_if(true);
        let window = builder.number_if(is_mapped.negated_if(true), SHARED_WINDOW);
        let high = if it.has("to") { Reg::ZERO } else { builder.number_if(is_mapped, CLUSTER_WINDOW) };
        builder.emit(if it.has("to") { Kind::Sub } else { Kind::Add }, &to[..1], &[address[0], window]);
        builder.copy(to[1], high);
    }
}
