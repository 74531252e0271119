//! Single registers of any file, and the ones that an instruction touches.

use std::fmt;

use gpuc_isa_modern::{File, Instruction};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register {
    pub file: File,
    pub number: u8,
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self.file {
            File::Register => "R",
            File::Uniform => "UR",
            File::Predicate => "P",
            File::UniformPredicate => "UP",
            File::Barrier => "B",
        };
        write!(f, "{prefix}{}", self.number)
    }
}

/// One register of one operand.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    pub register: Register,
    pub is_written: bool,
    /// The operand's index. The guard has none.
    pub operand: Option<u8>,
    /// Its position in a pair or a quad.
    pub part: u8,
}

/// The registers of an instruction. The hardware guards the convergence barriers itself, so they are left out.
pub fn touches(instruction: &Instruction) -> impl Iterator<Item = Touch> + use<> {
    instruction.accesses().into_iter().filter(|access| access.file != File::Barrier).flat_map(|access| {
        (0..access.count).filter_map(move |part| {
            let register = Register { file: access.file, number: access.first.checked_add(part)? };
            Some(Touch { register, is_written: access.is_written, operand: access.operand, part })
        })
    })
}
