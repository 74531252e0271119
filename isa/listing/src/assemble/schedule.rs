//! Works out the control fields of the instructions that have none.
//!
//! Such an instruction starts with the least stall and no scoreboard, and each hazard that it is part of is then mended.
//! Instructions keep their order. The written fields of their neighbours may gain a wait, a scoreboard or a longer
//! stall, and may lose a reuse flag. A hazard between two instructions whose fields are written is left to the user.

use gpuc_base::{Arch, Code, Diagnostic};
use gpuc_isa_hazards::{Fault, Flow, Hazard, Margin, Order, STALL_WITHOUT_YIELD, check, least_stall};
use gpuc_isa_modern::{Control, Opcode};

use super::function::{Encoded, Open};
use super::statement::{Statement, Word};
use crate::scan::Outcome;

/// A mended hazard can uncover another, such as a wait that comes too soon. This many rounds are never reached.
const ROUNDS: usize = 64;
const LONGEST_STALL: u8 = 15;

pub fn complete(open: &mut Open, arch: Arch) -> Outcome<Encoded> {
    let Some(automatic) =
        open.statements.iter().find(|statement| statement.is_automatic).map(|statement| statement.span)
    else {
        return open.encode(arch);
    };
    for statement in open.statements.iter_mut().filter(|statement| statement.is_automatic) {
        if let Word::Known(instruction) = &mut statement.word {
            instruction.control.stall = least_stall(instruction, arch, Margin::Safe);
            // ptxas always drains the pipes after these.
            if matches!(instruction.opcode, Opcode::ERRBAR | Opcode::USETMAXREG) {
                instruction.control = Control { yields: true, ..Control::default() };
            }
        }
    }
    // The statements that have been changed here, whose waits and stalls are no longer all the user's.
    let mut is_changed = vec![false; open.statements.len()];
    for _ in 0..ROUNDS {
        let encoded = open.encode(arch)?;
        let flow = Flow::of(&encoded.function, arch);
        let mut mender = Mender::new(&mut open.statements, &encoded.owners, &flow, &mut is_changed);
        let mut hazards = check(&flow, Margin::Safe);
        hazards.retain(|hazard| mender.is_ours(hazard));
        if hazards.is_empty() {
            return Ok(encoded);
        }
        for hazard in hazards {
            mender.mend(hazard)?;
        }
    }
    Err(Diagnostic::error(Code::Internal, automatic, "the control fields of this function could not be worked out"))
}

struct Mender<'s, 'a> {
    statements: &'s mut [Statement<'a>],
    owners: &'s [usize],
    is_changed: &'s mut [bool],
    /// The block of each instruction.
    blocks: Vec<usize>,
    /// The cycles that this round has added after each instruction.
    added: Vec<u8>,
    /// The scoreboards to give out in turn. One that a `DEPBAR` counts must not be set by anything else.
    free: Vec<u8>,
    turn: usize,
}

impl<'s, 'a> Mender<'s, 'a> {
    fn new(statements: &'s mut [Statement<'a>], owners: &'s [usize], flow: &Flow, is_changed: &'s mut [bool]) -> Self {
        let mut block = 0;
        let blocks = flow.block_starts().into_iter().map(|is_start| {
            block += usize::from(is_start);
            block
        });
        let counters =
            flow.steps.iter().filter(|step| step.is(Opcode::DEPBAR)).filter_map(|step| step.instruction.as_ref());
        let counted =
            counters.filter_map(gpuc_isa_hazards::counted_scoreboard).fold(0, |mask, (number, _)| mask | 1 << number);
        let mut free: Vec<u8> = (0..6).filter(|number| counted >> number & 1 == 0).collect();
        if free.is_empty() {
            free.push(5);
        }
        Mender { statements, owners, is_changed, blocks: blocks.collect(), added: vec![0; owners.len()], free, turn: 0 }
    }

    fn is_ours(&self, hazard: &Hazard) -> bool {
        let is_automatic = |index: usize| self.statements[self.owners[index]].is_automatic;
        is_automatic(hazard.first)
            || is_automatic(hazard.second)
            || match hazard.fault {
                Fault::StaleReuse { writer, .. } => is_automatic(writer),
                Fault::EarlyWait { .. } => {
                    [hazard.first, hazard.second].iter().any(|&index| self.is_changed[self.owners[index]])
                }
                _ => false,
            }
    }

    fn control(&mut self, index: usize) -> Option<&mut Control> {
        let position = self.owners[index];
        self.is_changed[position] = true;
        if let Word::Known(instruction) = &mut self.statements[position].word {
            Some(&mut instruction.control)
        } else {
            None
        }
    }

    fn mend(&mut self, Hazard { first, second, fault }: Hazard) -> Outcome<()> {
        match fault {
            Fault::Stall { needed, found, .. } => {
                // Within a block the stall goes just before the second, so that what lies between is not held up.
                let is_in_line = first < second && self.blocks[first] == self.blocks[second];
                let between = if is_in_line { first..second } else { first..first + 1 };
                let added: u8 = self.added[between.clone()].iter().fold(0, |sum, &cycles| sum.saturating_add(cycles));
                self.lengthen(between.end - 1, (needed - found).saturating_sub(added));
            }
            Fault::EarlyWait { .. } => self.lengthen(first, 1_u8.saturating_sub(self.added[first])),
            // An automatic instruction starts with the stall that it needs, and gets the yield flag only with a long one.
            Fault::OwnStall { .. } | Fault::LongStall => {}
            Fault::Wait { order, scoreboard, .. } | Fault::Unfinished { order, scoreboard, .. } => {
                let span = self.statements[self.owners[first]].span;
                let number = scoreboard.or_else(|| self.give_scoreboard(first, order));
                let (control, number) = self
                    .control(second)
                    .zip(number)
                    .ok_or_else(|| Diagnostic::error(Code::Hazard, span, "this needs a scoreboard"))?;
                control.wait_mask |= 1 << number;
            }
            Fault::StaleReuse { .. } | Fault::ReuseWithYield => self.drop_reuse(first),
        }
        Ok(())
    }

    fn give_scoreboard(&mut self, index: usize, order: Order) -> Option<u8> {
        let next = self.free[self.turn % self.free.len()];
        self.turn += 1;
        let control = self.control(index)?;
        Some(
            *if order == Order::WriteAfterRead { &mut control.read_scoreboard } else { &mut control.write_scoreboard }
                .get_or_insert(next),
        )
    }

    fn drop_reuse(&mut self, index: usize) {
        if let Word::Known(instruction) = &mut self.statements[self.owners[index]].word {
            for operand in &mut instruction.operands {
                operand.reuse = false;
            }
        }
    }

    /// Adds cycles after an instruction. What its stall has no room for goes into `NOP` instructions.
    fn lengthen(&mut self, index: usize, mut cycles: u8) {
        if cycles == 0 {
            return;
        }
        self.added[index] = self.added[index].saturating_add(cycles);
        if let Some(control) = self.control(index) {
            let stall = control.stall.max(1) + cycles;
            control.stall = stall.min(LONGEST_STALL);
            cycles = stall - control.stall;
            if control.stall > STALL_WITHOUT_YIELD {
                control.yields = true;
                self.drop_reuse(index);
            }
        }
        let padding = &mut self.statements[self.owners[index]].padding;
        let total = padding.drain(..).map(usize::from).sum::<usize>() + usize::from(cycles);
        padding.extend(
            (0..total).step_by(LONGEST_STALL.into()).map(|done| (total - done).min(LONGEST_STALL.into()) as u8),
        );
    }
}
