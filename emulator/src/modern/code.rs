//! A function's decoded instructions, and what can be read off them before they are given a meaning.

use gpuc_base::Arch;
use gpuc_isa_cubin::Function;
use gpuc_isa_modern::{Access, INSTRUCTION_BYTES, Instruction, Opcode, decode};
use rustc_hash::{FxHashMap, FxHashSet};

use super::image::recorded;

/// The attribute of the record that lists each indirect branch with its targets.
const BRANCH_TARGETS: u8 = 0x34;
/// Those of the records that list the instructions with a mask of lanes, and where each mask is.
const GROUP_INSTRUCTIONS: u8 = 0x28;
const GROUP_MASKS: u8 = 0x29;
/// What is added to the number of a register that holds a mask.
const MASK_IN_REGISTER: u32 = 0x500_0000;

/// A function's instructions. A word that is not an instruction is kept as it is.
pub struct Code<'a> {
    pub function: &'a Function,
    pub start: u32,
    pub instructions: Vec<Result<Instruction, u128>>,
}

impl<'a> Code<'a> {
    pub fn read(function: &'a Function, start: u32, bytes: &[u8], arch: Arch) -> Code<'a> {
        let words = bytes.as_chunks().0.iter().map(|&bytes| u128::from_le_bytes(bytes));
        Code { function, start, instructions: words.map(|word| decode(word, arch).ok_or(word)).collect() }
    }

    pub fn addresses(&self) -> impl Iterator<Item = u32> + use<> {
        (self.start..).step_by(INSTRUCTION_BYTES as usize).take(self.instructions.len())
    }

    pub fn valid(&self) -> impl Iterator<Item = (u32, &Instruction)> {
        self.addresses().zip(&self.instructions).filter_map(|(address, it)| Some((address, it.as_ref().ok()?)))
    }

    pub fn has(&self, test: impl Fn(&Instruction) -> bool) -> bool {
        self.valid().any(|(_, it)| test(it))
    }

    /// The recorded targets of each indirect branch, by the branch's address.
    pub fn branch_targets(&self) -> FxHashMap<u32, Vec<u32>> {
        let words = recorded(self.function, BRANCH_TARGETS).unwrap_or_default();
        let mut rest = &words[..];
        let mut found = FxHashMap::default();
        while let [offset, _, count, more @ ..] = rest
            && let Some((targets, after)) = more.split_at_checked(*count as usize)
        {
            found.insert(
                self.start.wrapping_add(*offset),
                targets.iter().map(|target| self.start.wrapping_add(*target)).collect(),
            );
            rest = after;
        }
        found
    }

    /// The register that has the mask of each listed instruction, if the record names one.
    pub fn group_masks(&self) -> FxHashMap<u32, Option<u8>> {
        let [offsets, masks] =
            [GROUP_INSTRUCTIONS, GROUP_MASKS].map(|it| recorded(self.function, it).unwrap_or_default());
        let register = |mask: u32| u8::try_from(mask ^ MASK_IN_REGISTER).ok();
        offsets.into_iter().zip(masks).map(|(offset, mask)| (self.start.wrapping_add(offset), register(mask))).collect()
    }

    /// The accesses to shared memory that look like those to a volatile flag, which the instructions do not say. They are
    /// a load from a fixed address in a loop that does little else, a copy of that load just before the loop, and the
    /// first store after a fence.
    pub fn flag_accesses(&self) -> FxHashSet<u32> {
        const LONGEST_WAIT: u32 = 8;
        let mut found = FxHashSet::default();
        let mut is_fenced = false;
        for (address, it) in self.valid() {
            match (it.opcode, it.target(address.into())) {
                (Opcode::MEMBAR, _) => is_fenced = true,
                (Opcode::STS, _) if std::mem::take(&mut is_fenced) => _ = found.insert(address),
                (Opcode::BAR | Opcode::EXIT, _) => is_fenced = false,
                (Opcode::BRA, Some(head))
                    if address.wrapping_sub(head as u32) <= LONGEST_WAIT * INSTRUCTION_BYTES as u32 =>
                {
                    let body: Vec<(u32, &Instruction)> = (head as u32..address)
                        .step_by(INSTRUCTION_BYTES as usize)
                        .filter_map(|at| Some((at, self.at(at)?)))
                        .collect();
                    let is_written = |read: &Access| {
                        let mut accesses = body.iter().flat_map(|(_, it)| it.accesses());
                        accesses.any(|other| other.is_written && (other.file, other.first) == (read.file, read.first))
                    };
                    let is_fixed =
                        |it: &Instruction| !it.accesses().iter().any(|read| !read.is_written && is_written(read));
                    if body.iter().all(|(_, it)| !matches!(it.opcode, Opcode::ATOMS | Opcode::STS)) {
                        for &(at, poll) in body.iter().filter(|(_, it)| it.opcode == Opcode::LDS && is_fixed(it)) {
                            let before = (1..=LONGEST_WAIT)
                                .map(|back| (head as u32).wrapping_sub(back * INSTRUCTION_BYTES as u32));
                            let is_copy = |it: &Instruction| {
                                it.opcode == Opcode::LDS
                                    && it.sources().map(|it| it.value).eq(poll.sources().map(|it| it.value))
                            };
                            found.extend(before.filter(|&at| self.at(at).is_some_and(is_copy)).chain([at]));
                        }
                    }
                }
                _ => {}
            }
        }
        found
    }

    fn at(&self, address: u32) -> Option<&Instruction> {
        self.instructions.get(address.wrapping_sub(self.start) as usize / INSTRUCTION_BYTES as usize)?.as_ref().ok()
    }

    /// Where a jump, a call or a return may lead. That is anywhere, if an indirect branch has no record.
    pub fn landings(&self) -> Vec<u32> {
        use Opcode::*;
        let recorded = self.branch_targets();
        if self.valid().any(|(address, it)| matches!(it.opcode, BRX | BRXU | JMX) && !recorded.contains_key(&address)) {
            return self.addresses().collect();
        }
        let routines = self.function.routines.iter().map(|routine| self.start.wrapping_add(routine.offset as u32));
        let mut landings: Vec<u32> = recorded.into_values().flatten().chain(routines).chain([self.start]).collect();
        for (address, it) in self.valid() {
            if matches!(it.opcode, BRA | CALL | LEPC) {
                landings.extend(it.target(address.into()).map(|target| target as u32));
            }
            if matches!(it.opcode, CALL | JMP) {
                landings.extend(it.operands.last().and_then(|last| last.value.bits()).map(|target| target as u32));
            }
            if matches!(it.opcode, BRA | BRX | BRXU | CALL | EXIT | JMP | JMX | RET) {
                landings.push(address + INSTRUCTION_BYTES as u32);
            }
        }
        landings
    }
}
