//! Linked operations, and how one leads to the next.
//!
//! Each handler ends by calling that of the next operation, which the optimiser turns into a jump: one that the
//! processor predicts far better than a single jump in a loop. A chain is short, so that the stack stays small
//! where the calls remain calls.

use super::simd::{Level, Portable, Simd};
use super::{Kind, Warp};
use crate::fault::{Flow, Trap};
use crate::program::{BlockId, Cond, Reg, Space};

/// The operation is one of a [`Chains`], and the host has the handler's vector instructions.
pub type Handler = unsafe fn(&mut Warp<'_>, *const Op) -> Flow;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Op {
    run: Handler,
    /// The results, then the operands.
    pub operands: [Reg; 8],
    pub immediate: u32,
    /// All ones if inactive lanes of the results may be overwritten.
    pub unmasked: u32,
    /// An index into the program's places.
    pub source: u32,
    pub space: Space,
    /// Where a warp remembers the allocation that this operation last used.
    pub cache_slot: u8,
    /// How many of the following operations belong to this one.
    members: u8,
    ends_chain: bool,
}

impl Op {
    pub const CACHE_SLOTS: usize = 32;

    pub fn new(kind: Kind, space: Space, level: Level) -> Op {
        Op::with(kind.handler(space, level), space)
    }

    fn with(run: Handler, space: Space) -> Op {
        Op {
            run,
            operands: [Reg::ZERO; 8],
            immediate: 0,
            unmasked: 0,
            source: 0,
            space,
            cache_slot: 0,
            members: 0,
            ends_chain: false,
        }
    }

    /// Runs its members in the lanes where the condition holds.
    pub fn guard(condition: Cond) -> Op {
        Op { operands: [condition.reg; 8], immediate: condition.flip, ..Op::with(guarded, Space::Generic) }
    }

    /// Stands for all of a block of a watched program.
    pub fn watched(block: BlockId) -> Op {
        unsafe fn run(warp: &mut Warp<'_>, op: *const Op) -> Flow {
            // SAFETY: as for every handler. The operation is alone in its chain.
            let block = BlockId(unsafe { (*op).immediate });
            warp.watched(|watcher, warp| watcher.run_block(warp, block)).unwrap_or(Ok(()))
        }

        Op { immediate: block.0, ..Op::with(run, Space::Generic) }
    }

    /// Its members are loads of one word from one base, which it tries to do all at once.
    pub fn batch(level: Level) -> Op {
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
        unsafe fn avx2(warp: &mut Warp<'_>, op: *const Op) -> Flow {
            // SAFETY: as for every handler.
            unsafe { batched::<super::simd::Avx2>(warp, op) }
        }

        let run: Handler = match level.has_avx2() {
            #[cfg(target_arch = "x86_64")]
            true => avx2,
            _ => batched::<Portable>,
        };
        Op::with(run, Space::Generic)
    }
}

/// A program's operations.
#[derive(Default)]
pub struct Chains {
    ops: Vec<Op>,
}

/// The start of a chain.
#[derive(Clone, Copy)]
pub struct Chain(u32);

impl Chains {
    /// The most operations in a chain, and the most members of one operation.
    pub const LONGEST: usize = 48;

    /// Adds a chain of operations, each with its members. It is not empty.
    pub fn add(&mut self, chain: &[(Op, Vec<Op>)]) -> Chain {
        assert!(!chain.is_empty());
        let start = Chain(self.ops.len() as u32);
        for (position, (op, members)) in chain.iter().enumerate() {
            self.push(Op { members: members.len() as u8, ..*op }, position + 1 == chain.len());
            members.iter().enumerate().for_each(|(position, member)| self.push(*member, position + 1 == members.len()));
        }
        start
    }

    fn push(&mut self, op: Op, ends_chain: bool) {
        self.ops.push(Op { ends_chain, cache_slot: (self.ops.len() % Op::CACHE_SLOTS) as u8, ..op });
    }

    #[inline(always)]
    pub fn run(&self, chain: Chain, warp: &mut Warp<'_>) -> Flow {
        debug_assert!((chain.0 as usize) < self.ops.len());
        // SAFETY: `add` gave the start of a chain whose last operation says so, and handlers are chosen for the host.
        unsafe { enter(warp, self.ops.as_ptr().add(chain.0 as usize)) }
    }
}

/// # Safety
/// As for a [`Handler`], here and in the functions below.
#[inline(always)]
unsafe fn enter(warp: &mut Warp<'_>, op: *const Op) -> Flow {
    // SAFETY: the caller's promise.
    unsafe { ((*op).run)(warp, op) }
}

#[inline(always)]
unsafe fn go_on(warp: &mut Warp<'_>, op: *const Op, members: usize) -> Flow {
    // SAFETY: an operation that does not end its chain has another after its members.
    unsafe { if (*op).ends_chain { Ok(()) } else { enter(warp, op.add(1 + members)) } }
}

unsafe fn guarded(warp: &mut Warp<'_>, op: *const Op) -> Flow {
    // SAFETY: the members are a chain of their own.
    unsafe {
        let outer = warp.mask;
        let passing = outer & warp.holds(Cond { reg: (*op).operands[0], flip: (*op).immediate });
        if passing != 0 {
            warp.activate(passing);
            enter(warp, op.add(1))?;
            warp.activate(outer);
        }
        go_on(warp, op, (*op).members.into())
    }
}

#[inline(always)]
unsafe fn batched<S: Simd>(warp: &mut Warp<'_>, op: *const Op) -> Flow {
    // SAFETY: the members follow the operation, and are a chain of their own.
    unsafe {
        let members = std::slice::from_raw_parts(op.add(1), (*op).members.into());
        if !super::access::load_batch::<S>(warp, &*op, members) {
            enter(warp, op.add(1))?;
        }
        go_on(warp, op, members.len())
    }
}

/// An operation that is compiled once for each level. Its functions must be inlined, to take on the level's features.
pub trait Vectorised {
    /// The usual cases. Where it gives false, it has done nothing.
    fn run<S: Simd>(warp: &mut Warp<'_>, op: &Op) -> bool;

    /// The other cases, kept apart so that the usual ones need no stack frame.
    fn otherwise<S: Simd>(_: &mut Warp<'_>, _: &Op) -> Flow {
        unreachable!("this operation has no other cases")
    }
}

#[cold]
fn locate(trap: Box<Trap>, op: &Op) -> Flow {
    Err(trap.at(op.source))
}

macro_rules! handlers {
    ($usual:ident, $other:ident, $simd:ty $(, #[$features:meta])?) => {
        $(#[$features])?
        unsafe fn $usual<V: Vectorised>(warp: &mut Warp<'_>, op: *const Op) -> Flow {
            // SAFETY: as for every handler.
            unsafe { if V::run::<$simd>(warp, &*op) { go_on(warp, op, 0) } else { $other::<V>(warp, op) } }
        }

        #[inline(never)]
        $(#[$features])?
        unsafe fn $other<V: Vectorised>(warp: &mut Warp<'_>, op: *const Op) -> Flow {
            // SAFETY: as for every handler.
            unsafe {
                match V::otherwise::<$simd>(warp, &*op) {
                    Ok(()) => go_on(warp, op, 0),
                    Err(trap) => locate(trap, &*op),
                }
            }
        }
    };
}

handlers!(portable, portable_otherwise, Portable);
#[cfg(target_arch = "x86_64")]
handlers!(avx2, avx2_otherwise, super::simd::Avx2, #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]);

pub fn handler<V: Vectorised>(level: Level) -> Handler {
    match level.has_avx2() {
        #[cfg(target_arch = "x86_64")]
        true => avx2::<V>,
        _ => portable::<V>,
    }
}

/// The handler of an operation that has no use for vector instructions.
pub fn scalar_handler<V: Vectorised>() -> Handler {
    portable_otherwise::<V>
}
