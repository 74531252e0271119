//! Records which bytes of global memory a launch uses, and notices when it waits for something outside it.
//!
//! The driver compares footprints to find a missing synchronisation between streams, or with the host.

use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;

use super::Checker;
use crate::engine::Warp;
use crate::memory::ByteSet;
use crate::program::Mark;
use crate::watch::piece::Piece;
use crate::watch::regions::{Regions, entry};
use crate::watch::request::Request;
use crate::{AccessKind, Place};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Usage {
    #[default]
    Read,
    Write,
    /// A volatile or an atomic load.
    Poll,
    /// An atomic that only accumulates.
    Update,
    /// A write that others may wait for: a volatile or an atomic store, an exchange, or any atomic after a fence.
    Signal,
}

/// The bytes of one allocation that one source line uses in one way.
#[derive(Clone, Debug)]
pub struct Footprint {
    /// The allocation's address.
    pub start: u64,
    pub usage: Usage,
    /// A copy or a fill has no place in device code.
    pub place: Option<Place>,
    pub bytes: ByteSet,
}

/// How often loads must poll the same address, while no block ends, before the launch counts as waiting.
const POLLS_OF_A_WAIT: u32 = 1 << 14;

/// What an instruction did last.
#[derive(Clone, Copy, Default)]
struct Latest {
    /// Its region, which is never zero for global memory, its usage, and the position of their footprint.
    footprint: (usize, Usage, usize),
    offset: u64,
    changes: u64,
}

#[derive(Default)]
pub struct Footprints {
    pub list: Vec<Footprint>,
    positions: FxHashMap<(u32, usize, Usage), usize>,
    latest: Vec<Latest>,
    pub polls: u32,
}

impl Checker<'_> {
    #[inline]
    pub(super) fn add_to_footprint(
        &mut self,
        warp: &Warp<'_>,
        regions: &Regions,
        request: &Request<'_>,
        piece: &Piece,
    ) {
        let usage = match (request.kind, request.mark) {
            (AccessKind::Read, Mark::Volatile | Mark::Strong | Mark::Locked) => Usage::Poll,
            (AccessKind::Read, _) => Usage::Read,
            (_, Mark::Exchange) | (AccessKind::Write, Mark::Volatile | Mark::Strong) => Usage::Signal,
            (AccessKind::Write, mark) if !matches!(mark, Mark::Locked | Mark::Swap) => Usage::Write,
            _ if self.blocks[warp.block_slot].order.is_fenced(warp.index) => Usage::Signal,
            _ => Usage::Update,
        };
        let source = request.source as usize;
        let Footprints { list, positions, latest, polls } = &mut self.footprints;
        let latest = entry(latest, source);
        if (latest.footprint.0, latest.footprint.1) != (piece.region, usage) {
            let position = positions.entry((self.script.lines[source], piece.region, usage)).or_insert_with(|| {
                let place = Some(self.context.program.places[source].clone());
                list.push(Footprint { start: regions[piece.region].start, usage, place, bytes: ByteSet::default() });
                list.len() - 1
            });
            latest.footprint = (piece.region, usage, *position);
        }
        let bytes = &mut list[latest.footprint.2].bytes;
        piece.for_each_range(|offset, len, _| bytes.insert(offset, len));

        let Some(is_waiting) = self.context.launch.is_waiting else { return };
        let is_poll = usage == Usage::Poll || (request.kind == AccessKind::Update && latest.changes == self.changes);
        *polls = polls.saturating_add((is_poll && latest.offset == piece.base).into());
        latest.offset = piece.base;
        latest.changes = self.changes;
        if *polls == POLLS_OF_A_WAIT {
            is_waiting.store(true, Relaxed);
        }
    }

    /// Whether other work may have run beside this launch. What it has written there is not known.
    #[inline]
    pub(super) fn has_waited(&self) -> bool {
        self.context.launch.is_waiting.is_some_and(|is_waiting| is_waiting.load(Relaxed))
    }
}
