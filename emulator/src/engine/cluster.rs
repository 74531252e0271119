//! Clusters of blocks: where each block lies in its cluster, and the barrier and the memory that they share.
//!
//! One host thread runs all the blocks of a cluster, so the barrier needs no lock.

use super::{Context, Touch, Warp};
use crate::memory::{Span, WINDOW_BYTES};
use crate::program::Space;

/// The top byte of a shared address is a tag, which says in which block of the cluster it lies.
#[derive(Clone, Copy)]
pub struct BlockTags {
    /// The tag of the block that has rank 0. The others follow.
    pub first: u8,
    pub own: u8,
    count: u8,
}

impl BlockTags {
    /// In machine code the tag is the rank. In PTX a variable's address has the tag 0 in every block, and means that
    /// block's own variable, so ranks are counted from another number.
    pub const FIRST_IN_PTX: u8 = 0x40;

    pub(super) fn of(context: &Context<'_>, rank: u32) -> BlockTags {
        let first = if context.program.machine.is_some() { 0 } else { BlockTags::FIRST_IN_PTX };
        BlockTags { first, own: first + rank as u8, count: context.cluster_blocks() as u8 }
    }

    /// The space of a shared address that may be in any block of the cluster, and the offset there.
    pub fn resolve(self, address: u32) -> (Space, u64) {
        let offset = (address % WINDOW_BYTES).into();
        match (address / WINDOW_BYTES) as u8 {
            tag if tag == self.own => (Space::Shared, offset),
            tag if tag.wrapping_sub(self.first) < self.count => (Space::Remote(tag - self.first), offset),
            _ => (Space::Shared, address.into()),
        }
    }
}

/// A running cluster. Its barrier opens once every thread has arrived or finished.
pub struct Cluster {
    /// The shared memory of each block that has not finished, by rank.
    pub(super) shared: Vec<Span>,
    /// For each warp of the cluster, the lanes that have not finished.
    live: Vec<u32>,
    /// For each warp of the cluster, the lanes that have arrived since the barrier last opened.
    arrived: Vec<u32>,
}

impl Cluster {
    pub(super) fn new(context: &Context<'_>) -> Cluster {
        let warps = (0..context.thread_indices.len()).map(|warp| context.lanes_in(warp));
        let live = warps.collect::<Vec<u32>>().repeat(context.cluster_blocks() as usize);
        Cluster { shared: vec![Span::EMPTY; context.cluster_blocks() as usize], arrived: vec![0; live.len()], live }
    }

    fn open_if_complete(&mut self) {
        if self.live.iter().zip(&self.arrived).all(|(live, arrived)| live & !arrived == 0) {
            self.arrived.fill(0);
        }
    }
}

impl Context<'_> {
    pub fn cluster_blocks(&self) -> u32 {
        self.cluster.iter().product()
    }

    /// The number in the grid of the block that has this rank in this cluster.
    pub(super) fn block_in_cluster(&self, cluster: u64, rank: u32) -> u64 {
        if self.cluster == [1; 3] {
            return cluster;
        }
        let mut cluster = cluster;
        let mut rank = u64::from(rank);
        let mut number = 0;
        let mut stride = 1;
        for (blocks, extent) in self.launch.grid.map(u64::from).into_iter().zip(self.cluster.map(u64::from)) {
            let clusters = blocks / extent;
            number += stride * (cluster % clusters * extent + rank % extent);
            cluster /= clusters;
            rank /= extent;
            stride *= blocks;
        }
        number
    }

    /// The rank in its cluster of the block with this number.
    pub fn rank_in_cluster(&self, block: u64) -> u32 {
        let [x, y, z] = self.block_position(block);
        let [width, height, depth] = self.cluster;
        (z % depth * height + y % height) * width + x % width
    }

    /// The position of the cluster that holds the block with this number.
    pub fn cluster_of(&self, block: u64) -> [u32; 3] {
        let position = self.block_position(block);
        [0, 1, 2].map(|axis| position[axis] / self.cluster[axis])
    }
}

impl Warp<'_> {
    /// Calls `action` with the cluster's barrier and this warp's position in the cluster, if the kernel uses that
    /// barrier.
    fn at_cluster_barrier<R>(&self, action: impl FnOnce(&mut Cluster, usize) -> R) -> Option<R> {
        let barrier = self.cluster.as_ref()?;
        let first = self.context.rank_in_cluster(self.block) as usize * self.context.thread_indices.len();
        Some(action(&mut barrier.borrow_mut(), first + self.index))
    }

    /// The shared memory of the cluster's block with this rank.
    pub(super) fn shared_of(&self, rank: u8) -> Span {
        self.cluster.as_ref().map_or(Span::EMPTY, |cluster| cluster.borrow().shared[usize::from(rank)])
    }

    pub fn arrive_in_cluster(&mut self) {
        self.at_cluster_barrier(|barrier, position| {
            barrier.arrived[position] |= self.mask;
            barrier.open_if_complete();
        });
        self.touch(Touch::Changed);
    }

    /// The lanes that have arrived at the cluster's barrier since it last opened.
    pub fn waiting_in_cluster(&self) -> u32 {
        self.at_cluster_barrier(|barrier, position| barrier.arrived[position]).unwrap_or(0)
    }

    /// Stops the cluster's barrier from waiting for lanes that have finished. Returns whether any have finished since
    /// the last call.
    pub(super) fn retire_from_cluster(&self) -> bool {
        let retire = |barrier: &mut Cluster, position: usize| {
            let has_changed = std::mem::replace(&mut barrier.live[position], self.live) != self.live;
            if has_changed {
                barrier.open_if_complete();
            }
            has_changed
        };
        self.at_cluster_barrier(retire).unwrap_or(false)
    }
}
