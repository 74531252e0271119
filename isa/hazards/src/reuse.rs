//! Checks the reuse flags.
//!
//! A flag keeps a register's value in the operand cache, for the next instruction that reads the same register through
//! the same slot. Writing the register does not change the cache, so that instruction would get the old value.

use gpuc_isa_modern::{Access, File};

use crate::check::{Fault, Hazard};
use crate::flow::{Flow, Way};
use crate::register::Register;

/// The most instructions for which an entry is followed.
const REACH: usize = 32;

pub fn check(flow: &Flow) -> Vec<Hazard> {
    let accesses = |index: usize| flow.steps[index].instruction.iter().flat_map(|it| it.accesses());
    let mut hazards = Vec::new();
    for first in (0..flow.steps.len()).filter(|&index| flow.steps[index].word >> 122 & 0xf != 0) {
        if flow.steps[first].control.yields && accesses(first).any(|access| access.reuse) {
            hazards.push(Hazard { first, second: first, fault: Fault::ReuseWithYield });
        }
        for kept in accesses(first).filter(|access| access.reuse && access.slot.is_some()) {
            let overlaps = |other: &Access| {
                let [start, end] = [other.first, kept.first].map(u16::from);
                other.file == File::Register
                    && start < end + u16::from(kept.count)
                    && end < start + u16::from(other.count)
            };
            let mut writer = None;
            for second in first + 1..flow.steps.len().min(first + REACH) {
                // The cache is lost when the warp gives way to another, or jumps.
                let last = &flow.steps[second - 1];
                if last.control.yields || !last.successors.contains(&(second, Way::Next)) {
                    break;
                }
                if accesses(second - 1).any(|access| access.is_written && overlaps(&access)) {
                    writer = Some(second - 1);
                }
                // A slot has an entry for each of the two banks of registers.
                let shares_entry = |it: &Access| {
                    !it.is_written && it.slot == kept.slot && (it.first % 2 == kept.first % 2 || it.count > 1)
                };
                if let Some(read) = accesses(second).find(shares_entry) {
                    let register = Register { file: File::Register, number: kept.first };
                    let stale = writer.filter(|_| read.first == kept.first);
                    hazards.extend(stale.map(|writer| Hazard {
                        first,
                        second,
                        fault: Fault::StaleReuse { register, writer },
                    }));
                    break;
                }
            }
        }
    }
    hazards
}
