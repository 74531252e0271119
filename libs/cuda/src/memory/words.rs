//! A stream's operations on one word of memory: it writes the word, or waits until the word has some value.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::time::Duration;

use gpuc_emulator::Memory;

use super::transfer::host_pointer;
use crate::driver::{Driver, Handle};
use crate::queues::Flags;
use crate::status::{Outcome, Status, require};
use crate::work::Work;

#[derive(Clone, Copy)]
enum Action {
    Write,
    /// The comparison is cyclic: the difference must not be negative.
    AwaitAtLeast,
    AwaitEqual,
    AwaitAnd,
    AwaitNor,
}

#[derive(Clone, Copy)]
pub struct WordOperation {
    address: u64,
    bytes: usize,
    value: u64,
    action: Action,
}

pub struct WordJob {
    operation: WordOperation,
    host: u64,
    /// This keeps the word alive.
    memory: Memory,
}

impl WordJob {
    fn is_satisfied(&self) -> bool {
        let WordOperation { bytes, value, action, .. } = self.operation;
        let host = host_pointer(self.host);
        // SAFETY: `word_job` has checked the bounds and the alignment.
        let found = unsafe {
            match bytes {
                4 => AtomicU32::from_ptr(host.cast()).load(Ordering::Acquire).into(),
                _ => AtomicU64::from_ptr(host.cast()).load(Ordering::Acquire),
            }
        };
        let unused_bits = 64 - 8 * bytes;
        match action {
            Action::AwaitAtLeast => (found.wrapping_sub(value) << unused_bits) as i64 >= 0,
            Action::AwaitAnd => found & value != 0,
            Action::AwaitNor => !(found | value) << unused_bits != 0,
            Action::AwaitEqual | Action::Write => found == value,
        }
    }

    pub fn run(&self, flags: &Flags) {
        let WordOperation { address, bytes, value, action } = self.operation;
        if matches!(action, Action::Write) {
            self.memory.note_written(address, bytes);
            let host = host_pointer(self.host);
            // SAFETY: as in `is_satisfied`.
            return unsafe {
                match bytes {
                    4 => AtomicU32::from_ptr(host.cast()).store(value as u32, Ordering::Release),
                    _ => AtomicU64::from_ptr(host.cast()).store(value, Ordering::Release),
                }
            };
        }
        flags.is_waiting.store(true, Ordering::Relaxed);
        while !self.is_satisfied() && !flags.stop.load(Ordering::Relaxed) {
            std::thread::sleep(Duration::from_micros(50));
        }
    }
}

impl Driver {
    pub fn word_job(&mut self, operation: WordOperation) -> Outcome<Box<WordJob>> {
        require(operation.address.is_multiple_of(operation.bytes as u64))?;
        let host = self.locate(operation.address, operation.bytes)?.expose_provenance() as u64;
        // SAFETY: the driver takes no slice of memory that work may be using.
        Ok(Box::new(WordJob { operation, host, memory: unsafe { self.memory.snapshot() } }))
    }
}

fn work<Word: Into<u64>>(address: u64, value: Word, action: Action) -> Work {
    Work::Word(WordOperation { address, bytes: size_of::<Word>(), value: value.into(), action })
}

fn write(address: u64, value: impl Into<u64>, flags: u32) -> Outcome<Work> {
    require(flags <= 1).map(|()| work(address, value, Action::Write))
}

fn wait(address: u64, value: impl Into<u64>, flags: u32) -> Outcome<Work> {
    let actions = [Action::AwaitAtLeast, Action::AwaitEqual, Action::AwaitAnd, Action::AwaitNor];
    Ok(work(address, value, *actions.get(flags as usize).ok_or(Status::InvalidValue)?))
}

/// Each row has a call's names, the type of its word, and the function that makes its work.
macro_rules! operations {
    ($($($name:ident)|+: $word:ty, $work:ident;)*) => {
        calls! {$(
            fn $($name)|+(driver, stream: Handle, address: u64, value: $word, flags: u32) + "_ptsz" {
                driver.submit(stream, $work(address, value, flags)?)
            }
        )*}
    };
}

operations! {
    cuStreamWriteValue32 | cuStreamWriteValue32_v2: u32, write;
    cuStreamWriteValue64 | cuStreamWriteValue64_v2: u64, write;
    cuStreamWaitValue32 | cuStreamWaitValue32_v2: u32, wait;
    cuStreamWaitValue64 | cuStreamWaitValue64_v2: u64, wait;
}
