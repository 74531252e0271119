//! The events that a user's own analysis gets.

use super::piece::Piece;
use super::regions::Regions;
use super::request::Request;
use crate::engine::{Context, Warp, lanes_of};
use crate::program::{BlockScript, Script, Space};
use crate::{Class, Place};

/// Follows a launch. An event stands for all the active lanes of one warp, and events come from one host thread, in
/// the order in which things happen.
#[allow(unused_variables)]
pub trait Analysis {
    /// Called for every instruction, even one that its guard turns off in some or all of the lanes.
    fn instruction(&mut self, event: &Event<'_>) {}

    /// Called for a load, a store or an atomic update, once for each buffer that it touches.
    fn memory(&mut self, event: &Event<'_>, access: &MemoryEvent<'_>) {}

    /// Called for a conditional or an indirect branch.
    fn branch(&mut self, event: &Event<'_>, branch: &BranchEvent) {}

    /// Once this returns true, the launch is stopped.
    fn is_finished(&self) -> bool {
        false
    }
}

/// One instruction in one warp.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Event<'a> {
    /// The block's position in the grid, counting along x first.
    pub block: u64,
    /// Lane N of this warp is thread `32 * warp + N` of the block, counting along x first.
    pub warp: u32,
    /// A bit for each lane that takes part.
    pub lanes: u32,
    /// The instruction's position among those of the kernel and its functions.
    pub instruction: u32,
    pub place: &'a Place,
    pub class: Class,
    pub opcode: &'a str,
}

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MemoryEvent<'a> {
    pub space: MemorySpace,
    pub kind: AccessKind,
    /// The bytes that each lane accesses.
    pub bytes: u32,
    /// The name of the buffer or of the space, as faults give it.
    pub buffer: &'a str,
    /// The buffer's address in its space.
    pub start: u64,
    /// Where in the buffer each lane's access starts.
    pub offsets: [u64; 32],
}

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BranchEvent {
    /// A bit for each lane that takes the branch.
    pub taken: u32,
    /// Whether the lanes go more than one way.
    pub diverges: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemorySpace {
    Global,
    Shared,
    Local,
    Constant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessKind {
    Read,
    Write,
    /// An atomic update.
    Update,
}

impl MemorySpace {
    pub const ALL: [MemorySpace; 4] = [Self::Global, Self::Shared, Self::Local, Self::Constant];

    /// The name as profiles and traces spell it.
    pub fn name(self) -> &'static str {
        match self {
            MemorySpace::Global => "global",
            MemorySpace::Shared => "shared",
            MemorySpace::Local => "local",
            MemorySpace::Constant => "constant",
        }
    }

    pub(crate) fn of(space: Space) -> MemorySpace {
        match space {
            Space::Generic | Space::Global => MemorySpace::Global,
            Space::Shared | Space::Remote(_) => MemorySpace::Shared,
            Space::Local => MemorySpace::Local,
            Space::Bank(_) => MemorySpace::Constant,
        }
    }
}

impl AccessKind {
    pub const ALL: [AccessKind; 3] = [Self::Read, Self::Write, Self::Update];

    /// The name as profiles and traces spell it.
    pub fn name(self) -> &'static str {
        match self {
            AccessKind::Read => "load",
            AccessKind::Write => "store",
            AccessKind::Update => "atomic",
        }
    }

    /// The noun that faults use.
    pub(crate) fn noun(self) -> &'static str {
        match self {
            AccessKind::Read => "read",
            AccessKind::Write => "write",
            AccessKind::Update => "atomic update",
        }
    }

    pub(crate) fn of_bytes(self, bytes: u32) -> String {
        format!("{} of {bytes} byte{}", self.noun(), if bytes == 1 { "" } else { "s" })
    }
}

pub(super) struct Reporter<'a> {
    context: &'a Context<'a>,
    script: &'a Script,
    analysis: &'a mut dyn Analysis,
    /// The source locations of the current block's instructions that are still to be reported.
    unreported: &'a [u32],
}

impl<'a> Reporter<'a> {
    pub fn new(context: &'a Context<'a>, script: &'a Script, analysis: &'a mut dyn Analysis) -> Reporter<'a> {
        Reporter { context, script, analysis, unreported: &[] }
    }

    fn event(&self, warp: &Warp<'_>, source: u32, lanes: u32) -> Event<'a> {
        let known = &self.script.facts.instructions[source as usize];
        let place = &self.context.program.places[source as usize];
        let block = warp.block;
        let warp = warp.index as u32;
        Event { block, warp, lanes, instruction: known.number, place, class: known.class, opcode: &known.opcode }
    }

    fn report_up_to(&mut self, warp: &Warp<'_>, last: u32) {
        while let [source, rest @ ..] = self.unreported
            && *source <= last
        {
            self.analysis.instruction(&self.event(warp, *source, warp.mask));
            self.unreported = rest;
        }
    }

    pub fn is_finished(&self) -> bool {
        self.analysis.is_finished()
    }

    pub fn enter(&mut self, block_script: &'a BlockScript) {
        self.unreported = &block_script.instructions;
    }

    pub fn access(&mut self, warp: &Warp<'_>, regions: &Regions, request: &Request<'_>, piece: &Piece) {
        self.report_up_to(warp, request.source);
        let region = &regions[piece.region];
        let mut offsets = [0; 32];
        for lane in lanes_of(piece.lanes) {
            offsets[lane] = piece.offset(lane);
        }
        let space = MemorySpace::of(region.space);
        let kind = request.kind;
        let bytes = request.bytes;
        let access = MemoryEvent { space, kind, bytes, buffer: region.name, start: region.start, offsets };
        self.analysis.memory(&self.event(warp, request.source, piece.lanes), &access);
    }

    pub fn leave(&mut self, warp: &Warp<'_>, source: u32, branch: Option<BranchEvent>) {
        self.report_up_to(warp, u32::MAX);
        if let Some(branch) = branch {
            self.analysis.branch(&self.event(warp, source, warp.mask), &branch);
        }
    }
}
