//! The fixed latencies of the hazard checker, in tables that are filled as they are read.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use gpuc_base::Arch;
use gpuc_isa_hazards::{self as hazards, Margin, Reader, Unit};
use gpuc_isa_modern::File;

/// One side of a dependence: a register file, and what reads or writes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Party(u8);

static PARTIES: Mutex<Vec<(File, Reader)>> = Mutex::new(Vec::new());

impl Party {
    /// An instruction's guard.
    pub const GUARD: Party = Party(0);

    pub fn of(file: File, reader: Reader) -> Party {
        let mut parties = PARTIES.lock().unwrap_or_else(PoisonError::into_inner);
        if parties.is_empty() {
            parties.push((File::Predicate, Reader::Guard));
        }
        let known = parties.iter().position(|&party| party == (file, reader));
        let position = known.unwrap_or(parties.len());
        parties.extend(known.is_none().then_some((file, reader)));
        Party(position.try_into().expect("there are a few dozen units"))
    }

    fn parts(self) -> (File, Reader) {
        PARTIES.lock().unwrap_or_else(PoisonError::into_inner)[usize::from(self.0)]
    }

    pub fn unit(self) -> Unit {
        if let Reader::By(unit) = self.parts().1 { unit } else { Unit::Control }
    }
}

#[derive(Clone, Copy)]
pub enum Dependence {
    ReadAfterWrite,
    WriteAfterWrite,
    WriteAfterRead,
}

/// For each generation, dependence and two parties. Zero means that the figure has not been asked for yet.
static TABLES: [[[[AtomicU8; 256]; 256]; 3]; 5] =
    [const { [const { [const { [const { AtomicU8::new(0) }; _] }; _] }; _] }; _];

#[derive(Clone, Copy)]
pub struct Timing {
    arch: Arch,
    tables: &'static [[[AtomicU8; 256]; 256]; 3],
}

impl Timing {
    pub fn of(arch: Arch) -> Timing {
        Timing { arch, tables: &TABLES[[80, 90, 100, 120].partition_point(|&first| first <= arch.number)] }
    }

    #[inline]
    pub fn cycles(self, dependence: Dependence, first: Party, second: Party) -> u32 {
        let cell = &self.tables[dependence as usize][usize::from(first.0)][usize::from(second.0)];
        if cell.load(Relaxed) == 0 {
            cell.store(self.look_up(dependence, first, second), Relaxed);
        }
        cell.load(Relaxed).into()
    }

    #[cold]
    fn look_up(self, dependence: Dependence, first: Party, second: Party) -> u8 {
        let (arch, (file, _), unit) = (self.arch, first.parts(), first.unit());
        match dependence {
            Dependence::ReadAfterWrite => hazards::read_after_write(arch, Margin::Safe, file, unit, second.parts().1),
            Dependence::WriteAfterWrite => hazards::write_after_write(arch, Margin::Safe, file, unit, second.unit()),
            Dependence::WriteAfterRead => hazards::write_after_read(arch, Margin::Safe, file, unit, second.unit()),
        }
    }
}
