//! What can go wrong: before a launch, and inside a running kernel.

use std::fmt;
use std::sync::Arc;

/// A module that cannot be loaded, memory that cannot be had, or a launch that cannot start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    Module(String),
    Memory(String),
    Launch(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Error::Module(message) | Error::Memory(message) | Error::Launch(message)) = self;
        f.write_str(message)
    }
}

impl std::error::Error for Error {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FaultKind {
    OutOfBounds,
    Misaligned,
    StackOverflow,
    /// A jump or a call to where there is no code.
    BadTarget,
    /// A barrier or a warp's mask waits for threads that never come.
    Deadlock,
    Assertion,
    Trap,
    /// An instruction or a function that the emulator does not have.
    Unsupported,
    /// The launch was told to stop.
    Stopped,
    /// The host has no memory left for the threads' own state.
    OutOfMemory,
    /// An instruction that needs the whole warp runs in only some of its lanes, or such lanes have spoiled a uniform
    /// register.
    DivergentWarp,
    /// Only the checker finds this and the following kinds.
    UseAfterFree,
    UnsetRead,
    DataRace,
    DivergentBarrier,
    WarpMask,
    /// An access that its memory space does not allow.
    InvalidAccess,
    /// An integer division by zero, or one whose quotient does not fit.
    Division,
    /// A call of `printf` that a GPU does not support.
    PrintfFormat,
}

impl FaultKind {
    /// The fault's code. Users' tools match on these, so a name never changes.
    pub fn name(self) -> &'static str {
        match self {
            FaultKind::OutOfBounds => "out-of-bounds",
            FaultKind::Misaligned => "misaligned",
            FaultKind::StackOverflow => "stack-overflow",
            FaultKind::BadTarget => "bad-target",
            FaultKind::Deadlock => "deadlock",
            FaultKind::Assertion => "assertion",
            FaultKind::Trap => "trap",
            FaultKind::Unsupported => "unsupported",
            FaultKind::Stopped => "stopped",
            FaultKind::OutOfMemory => "out-of-memory",
            FaultKind::DivergentWarp => "divergent-warp",
            FaultKind::UseAfterFree => "use-after-free",
            FaultKind::UnsetRead => "unset-read",
            FaultKind::DataRace => "data-race",
            FaultKind::DivergentBarrier => "divergent-barrier",
            FaultKind::WarpMask => "warp-mask",
            FaultKind::InvalidAccess => "invalid-access",
            FaultKind::Division => "division",
            FaultKind::PrintfFormat => "printf-format",
        }
    }
}

/// The source location of an instruction.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Place {
    Line {
        file: Arc<str>,
        line: u32,
    },
    /// A byte offset in a function's machine code.
    Code {
        function: Arc<str>,
        address: u32,
    },
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Line { file, line } => write!(f, "{file}:{line}"),
            Place::Code { function, address } => write!(f, "{function}+{address:#06x}"),
        }
    }
}

/// Why a kernel did not finish.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
    pub place: Place,
    pub block: [u32; 3],
    pub thread: [u32; 3],
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [tx, ty, tz] = self.thread;
        let [bx, by, bz] = self.block;
        write!(f, "{}: thread ({tx},{ty},{tz}) of block ({bx},{by},{bz}): {}", self.place, self.message)
    }
}

impl std::error::Error for Fault {}

/// The warps that were at one source location when a launch was stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Whereabouts {
    pub place: Place,
    /// Whether the warps wait at a barrier.
    pub waits: bool,
    pub count: u64,
    /// The block of the first of these warps. `warp` is its position there.
    pub block: [u32; 3],
    pub warp: u32,
}

/// A fault as an operation sees it. The schedulers add the instruction, the warp and the block.
#[derive(Debug)]
pub(crate) struct Trap {
    pub kind: FaultKind,
    pub lane: usize,
    pub message: String,
    /// An index into the program's source locations.
    pub source: u32,
}

pub(crate) type Flow<T = ()> = Result<T, Box<Trap>>;

impl Trap {
    #[cold]
    pub fn new(kind: FaultKind, lane: usize, message: impl Into<String>) -> Box<Trap> {
        Box::new(Trap { kind, lane, message: message.into(), source: 0 })
    }

    #[cold]
    pub fn stopped(lane: usize) -> Box<Trap> {
        Trap::new(FaultKind::Stopped, lane, "the kernel was stopped here")
    }

    #[cold]
    pub fn out_of_memory(lane: usize, purpose: &str) -> Box<Trap> {
        Trap::new(FaultKind::OutOfMemory, lane, format!("the host has no memory left for {purpose}"))
    }

    #[cold]
    pub fn at(mut self: Box<Trap>, source: u32) -> Box<Trap> {
        self.source = source;
        self
    }
}
