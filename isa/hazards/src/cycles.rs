//! The cycle model: how long a warp would take if it had a multiprocessor to itself.
//!
//! An instruction waits for its scoreboards, issues, and then stalls for its count. A scoreboard is busy for the nominal
//! latency of the instruction that set it. Caches, bank conflicts and the width of pipes are not modelled.

use gpuc_base::Arch;
use gpuc_isa_modern::{Control, Instruction, Opcode, Value};

use crate::units::Unit;

/// The cycles until an instruction with a scoreboard has read its sources.
pub const READ_CYCLES: u8 = 10;
/// The cycles that it takes to drain the pipes after an instruction of fixed latency.
const DRAIN_CYCLES: u8 = 15;

/// What the cycle model needs of one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timing {
    stall: u8,
    wait_mask: u8,
    /// Each scoreboard that it sets, and the cycles for which that is busy.
    sets: [Option<(u8, u8)>; 2],
}

impl Timing {
    pub fn of(instruction: &Instruction, arch: Arch) -> Timing {
        let Control { stall, mut wait_mask, write_scoreboard, read_scoreboard, .. } = instruction.control;
        if instruction.opcode == Opcode::DEPBAR {
            wait_mask |= drained_scoreboards(instruction);
        }
        let latency = nominal_latency(instruction, arch);
        let sets = [(write_scoreboard, latency), (read_scoreboard, READ_CYCLES.min(latency))];
        let sets = sets.map(|(scoreboard, cycles)| Some((scoreboard.filter(|&number| number < 6)?, cycles)));
        let stall = match Unit::of(instruction, arch) {
            _ if !drains_pipes(instruction.control) => stall.max(1),
            Unit::Variable(_) => latency,
            _ => DRAIN_CYCLES,
        };
        Timing { stall, wait_mask, sets }
    }
}

/// A stall of 0 with the yield flag holds the warp until the instruction is over, and all those without a scoreboard
/// before it. ptxas uses it throughout at `-O0`.
pub fn drains_pipes(control: Control) -> bool {
    control.stall == 0 && control.yields
}

/// The scoreboard that `DEPBAR.LE` names first, and the count to which that must fall.
pub fn counted_scoreboard(depbar: &Instruction) -> Option<(u8, u64)> {
    let mut values = depbar.operands.iter().map(|operand| operand.value);
    let number = values.find_map(|value| if let Value::Name(name) = value { name.strip_prefix("SB") } else { None })?;
    Some((number.parse().ok().filter(|&number| number < 6)?, values.find_map(Value::bits)?))
}

/// The scoreboards that must be wholly free before a `DEPBAR` ends, a bit for each.
pub(crate) fn drained_scoreboards(depbar: &Instruction) -> u8 {
    let listed = depbar.operands.iter().map(|it| if let Value::Scoreboards(mask) = it.value { mask } else { 0 });
    let counted = counted_scoreboard(depbar).filter(|&(_, count)| count == 0).map_or(0, |(number, _)| 1 << number);
    listed.fold(counted, |all, mask| all | mask) & 0x3f
}

/// The cycles until a result with a scoreboard is written. These are round figures, which docs/modern.md lists.
pub fn nominal_latency(instruction: &Instruction, arch: Arch) -> u8 {
    use Opcode::*;
    match instruction.opcode {
        LD | LDG | ST | STG | ATOM | ATOMG | RED | REDG | LDGSTS | LDGDEPBAR | CCTL | MEMBAR => 200,
        TEX | TLD | TLD4 | TXD | TXQ | SULD | SUST | SURED => 200,
        UBLKCP | UBLKRED | UTMALDG | UTMASTG | UTMAREDG => 200,
        LDL | STL | LDS | STS | ATOMS | LDSM | STSM | LDC | LDCU | SHFL | SYNCS => 30,
        DADD | DFMA | DMUL | DSETP | DMMA if matches!(arch.number, 80 | 90 | 100) => 20,
        DADD | DFMA | DMUL | DSETP | DMMA => 50,
        _ => 20,
    }
}

/// One warp's time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct WarpClock {
    now: u64,
    /// When each scoreboard becomes free.
    free_at: [u64; 6],
}

impl WarpClock {
    /// Issues an instruction, and returns the cycles that it adds: its wait and its stall. An instruction takes the same
    /// time whichever lanes run it, and even if none does.
    #[inline]
    pub fn issue(&mut self, timing: &Timing) -> u64 {
        let before = self.now;
        let mut waits = timing.wait_mask;
        while waits != 0 {
            self.now = self.now.max(self.free_at[waits.trailing_zeros() as usize]);
            waits &= waits - 1;
        }
        for &(scoreboard, cycles) in timing.sets.iter().flatten() {
            let free_at = &mut self.free_at[usize::from(scoreboard)];
            *free_at = (self.now + u64::from(cycles)).max(*free_at);
        }
        self.now += u64::from(timing.stall);
        self.now - before
    }

    /// The same state of the scoreboards, with the time set back to zero.
    pub fn rewound(self) -> WarpClock {
        WarpClock { now: 0, free_at: self.free_at.map(|time| time.saturating_sub(self.now)) }
    }

    /// The cycles since the warp started.
    pub fn cycles(&self) -> u64 {
        self.now
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_between_a_load_and_its_use_hides_part_of_the_latency() {
        let timing =
            |opcode, control| Timing::of(&Instruction { control, ..Instruction::new(opcode, &[], []) }, Arch::SM_75);
        let mut clock = WarpClock::default();
        let load = timing(Opcode::LDG, Control { stall: 2, write_scoreboard: Some(3), ..Control::default() });
        let other = timing(Opcode::FADD, Control { stall: 8, ..Control::default() });
        let user = timing(Opcode::FADD, Control { stall: 4, wait_mask: 1 << 3, ..Control::default() });
        assert_eq!([load, other, user, user].map(|timing| clock.issue(&timing)), [2, 8, 194, 4]);
        assert_eq!(clock.cycles(), 208);
    }
}
