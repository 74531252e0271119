//! The SIMT scheduler for Fermi: one program counter for the warp, and the hardware's reconvergence stack.
//!
//! `SSY`, `PBK`, `PCNT` and calls push the active lanes with the block where they will go on. A divergent branch pushes
//! the lanes that fall through, and runs the others first. When no lane is active, the top entry is popped.
//!
//! The code itself must say where lanes reconverge. The scheduler runs until the warp finishes, reaches a barrier,
//! spins or uses up its time slice.

use std::hash::{Hash, Hasher};

use super::warp::Tally;
use super::{POLL_LIMIT, Pause, TIME_SLICE, Warp};
use crate::fault::{FaultKind, Flow, Trap};
use crate::limits;
use crate::program::{BlockId, Exit, Tail, Token};

/// How many more basic blocks a warp may run after its time slice while it holds a lock, on which the other warps would
/// only spin.
const GRACE: u32 = 64;

#[derive(Hash)]
struct Entry {
    token: Token,
    lanes: u32,
    block: BlockId,
}

pub struct Stack {
    entries: Vec<Entry>,
    block: BlockId,
    active: u32,
    /// The lane that ran last, and its source location.
    pub last: (usize, u32),
}

impl Default for Stack {
    fn default() -> Stack {
        Stack { entries: Vec::new(), block: BlockId(0), active: 0, last: (0, 0) }
    }
}

impl Stack {
    pub fn start(&mut self, warp: &Warp<'_>) {
        self.entries.clear();
        self.block = warp.context.program.entry;
        self.active = warp.live;
    }

    /// Hashes everything that decides which lanes run next.
    pub fn hash_state(&self, hasher: &mut impl Hasher) {
        (&self.entries, self.block, self.active).hash(hasher);
    }

    pub fn run(&mut self, warp: &mut Warp<'_>) -> Flow<Pause> {
        let blocks = &warp.context.program.blocks[..];
        let mut tally = Tally::default();
        let mut grace = GRACE;
        warp.fuel = TIME_SLICE.into();
        loop {
            while self.active == 0 {
                let Some(entry) = self.entries.pop() else { return self.finish(warp) };
                self.block = entry.block;
                self.active = entry.lanes & warp.live;
            }
            warp.activate(self.active);
            let (block, taken) = loop {
                let block = &blocks[self.block.0 as usize];
                let taken = warp.run_block(block, &mut tally)?;
                self.block = block.tail.next;
                match block.tail.exit {
                    _ if taken == 0 => {}
                    Exit::Jump(target) if taken == self.active => self.block = target,
                    Exit::Push(token, target) if self.entries.len() < limits::CALL_DEPTH => {
                        self.entries.push(Entry { token, lanes: self.active, block: target });
                    }
                    _ => break (block, taken),
                }
                if warp.is_due(&tally) {
                    break (block, 0);
                }
            };
            warp.count(&mut tally, self.active);
            self.last = (warp.first_lane(), block.tail.source);
            if taken != 0 {
                // The hardware counts the whole warp, however few of its lanes are here.
                if let Exit::Barrier { .. } = block.tail.exit {
                    return Ok(Pause::Barrier(warp.arrival(block, taken)));
                }
                self.take_exit(warp, &block.tail, taken).map_err(|trap| trap.at(block.tail.source))?;
            }
            if warp.fuel <= 0 && warp.locking != 0 && grace > 0 {
                grace -= 1;
            } else if warp.is_due(&tally) {
                return Ok(if tally.polls >= POLL_LIMIT || (tally.polls > 0 && warp.fuel == 0) {
                    Pause::Spinning
                } else {
                    Pause::Preempted
                });
            }
        }
    }

    fn finish(&self, warp: &Warp<'_>) -> Flow<Pause> {
        if warp.live == 0 {
            return Ok(Pause::Finished);
        }
        let message = "the thread waits to rejoin its warp, but the reconvergence stack is empty";
        Err(Trap::new(FaultKind::Deadlock, warp.live.trailing_zeros() as usize, message).at(self.last.1))
    }

    #[inline(always)]
    fn push(&mut self, token: Token, lanes: u32, block: BlockId) -> Flow {
        if self.entries.len() >= limits::CALL_DEPTH {
            let message = format!("the reconvergence stack has more than {} entries", limits::CALL_DEPTH);
            return Err(Trap::new(FaultKind::StackOverflow, self.last.0, message));
        }
        if lanes != 0 {
            self.entries.push(Entry { token, lanes, block });
        }
        Ok(())
    }

    #[inline(always)]
    fn branch(&mut self, lanes: u32, target: BlockId) -> Flow {
        self.push(Token::Diverged, self.active & !lanes, self.block)?;
        self.block = target;
        self.active = lanes;
        Ok(())
    }

    #[inline(always)]
    fn take_exit(&mut self, warp: &mut Warp<'_>, tail: &Tail, mut taken: u32) -> Flow {
        match tail.exit {
            Exit::Jump(target) => self.branch(taken, target)?,
            Exit::Call(target) => {
                self.push(Token::Return, self.active, tail.next)?;
                self.block = target;
                self.active = taken;
            }
            Exit::Indirect { target, call } => {
                match call {
                    true => self.push(Token::Return, self.active, tail.next)?,
                    false => self.push(Token::Diverged, self.active & !taken, tail.next)?,
                }
                self.active = 0;
                while taken != 0 {
                    let (block, together) = warp.indirect_target(target, taken)?;
                    self.push(Token::Diverged, together, block)?;
                    taken &= !together;
                }
            }
            Exit::Push(token, block) => self.push(token, self.active, block)?,
            Exit::Pop(Token::Sync) => self.active &= !taken,
            Exit::Pop(token) => {
                self.active &= !taken;
                // The lanes are removed from every entry that was pushed after their own.
                match self.entries.iter().rposition(|entry| entry.token == token && entry.lanes & taken != 0) {
                    Some(own) => self.entries[own + 1..].iter_mut().for_each(|entry| entry.lanes &= !taken),
                    None if token == Token::Return => warp.live &= !taken,
                    None => {
                        let message = format!("the reconvergence stack has no {token:?} entry to go to");
                        return Err(Trap::new(FaultKind::BadTarget, taken.trailing_zeros() as usize, message));
                    }
                }
            }
            Exit::Finish => {
                self.active &= !taken;
                warp.live &= !taken;
            }
            _ => unreachable!("not an operation on the stack"),
        }
        Ok(())
    }
}
