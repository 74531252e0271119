//! The descriptor of an access to global memory on sm_80 to sm_89, which nvdisasm's text leaves out.
//!
//! An instruction without `{desc=...}` gets the uniform register into which the code has last loaded the usual one.

use gpuc_base::Code;
use gpuc_isa_modern::{Constant, File, Opcode, Value};

use super::statement::{Statement, Word};
use crate::scan::Outcome;

/// Where the driver keeps the usual descriptor.
const USUAL: Constant = Constant { bank: 0, index: None, uniform: None, offset: 0x118 };

impl Statement<'_> {
    /// The uniform register that it loads with the usual descriptor.
    fn loaded_descriptor(&self) -> Option<u8> {
        let Word::Known(instruction) = &self.word else { return None };
        let is_load = instruction.opcode == Opcode::ULDC && instruction.has("64") && instruction.guard.is_always();
        match instruction.operands[..] {
            [to, from] if is_load && from.value == Value::Constant(USUAL) => {
                if let Value::Uniform(number) = to.value {
                    Some(number)
                } else {
                    None
                }
            }
            _ => None,
        }
    }

    /// Whether it puts something else into the pair of uniform registers from `first`.
    fn spoils_descriptor(&self, first: u8) -> bool {
        let Word::Known(instruction) = &self.word else { return false };
        let mut writes = instruction.accesses().into_iter().filter(|it| it.is_written && it.file == File::Uniform);
        self.loaded_descriptor() != Some(first)
            && writes.any(|it| it.first <= first.saturating_add(1) && first < it.first.saturating_add(it.count))
    }

    /// The register that holds the descriptor after this statement, if `before` did before it.
    pub fn descriptor_after(&self, before: Option<u8>) -> Option<u8> {
        self.loaded_descriptor().or(before.filter(|&first| !self.spoils_descriptor(first)))
    }
}

/// Checks that no branch can bring another value to an implied descriptor. `has_label` takes a statement's position.
pub fn check(statements: &[Statement], has_label: impl Fn(usize) -> bool) -> Outcome<()> {
    let mut is_ever_spoiled = [None; 256];
    let mut is_after_label = false;
    for (position, statement) in statements.iter().enumerate() {
        is_after_label = (is_after_label || has_label(position)) && statement.loaded_descriptor().is_none();
        if let Some(first) = statement.implied_descriptor.filter(|_| is_after_label)
            && *is_ever_spoiled[usize::from(first)]
                .get_or_insert_with(|| statements.iter().any(|other| other.spoils_descriptor(first)))
        {
            let message = format!("UR{first} may not hold the descriptor of global memory here");
            let help = format!("name the register after the semicolon, as in `{{desc=UR{first}}}`");
            return Err(gpuc_base::Diagnostic::error(Code::Operand, statement.span, message).help(help));
        }
    }
    Ok(())
}
