//! Branches, calls, convergence barriers and a block's barriers.

use gpuc_isa_modern::{INSTRUCTION_BYTES, Opcode, Value};

use super::current::Current;
use super::kernel::Decoder;
use crate::FaultKind;
use crate::emit::compare::Join;
use crate::engine::{ALL_LANES, Kind};
use crate::program::{Cond, Exit, Mark, Reg};

impl Decoder<'_> {
    /// Makes the instruction's predicate sources part of its guard.
    fn guard_by_conditions(&mut self, it: &Current) -> Option<()> {
        for operand in it.conditions() {
            self.narrow_guard(self.condition(operand)?);
        }
        Some(())
    }

    fn jump_to(&mut self, address: u32, is_call: bool) {
        match self.labels.get(&address) {
            Some(&block) => self.builder.exit(if is_call { Exit::Call(block) } else { Exit::Jump(block) }),
            None => {
                self.builder.trap(FaultKind::BadTarget, "a jump or a call to where no instruction starts".to_owned());
                self.builder.exit(Exit::Finish);
            }
        }
    }

    pub fn branch(&mut self, it: &Current) -> Option<()> {
        self.guard_by_conditions(it)?;
        let guard = std::mem::replace(&mut self.builder.guard, Cond::ALWAYS);
        self.builder.guard = if let Some(if_converged) = it.choice(&[("DIV", false), ("CONV", true)]) {
            let members = match it.values()[..] {
                [members, _] => self.integer(members)?,
                _ => self.builder.constant(ALL_LANES),
            };
            // All active lanes go the same way. One that fails the guard counts as having diverged.
            let are_here = self.builder.test(Kind::HasDiverged, &[members]).negated_if(true);
            let agree = if guard == Cond::ALWAYS { guard } else { self.builder.unanimous(guard) };
            self.builder.joined(are_here, Join::And, agree).negated_if(!if_converged)
        } else if it.has("U") && it.has("ANY") {
            self.builder.unanimous(guard.negated_if(true)).negated_if(true)
        } else if it.has("U") && !it.instruction.guard.is_always() {
            self.builder.unanimous(guard)
        } else {
            guard
        };
        self.jump_to(it.instruction.target(self.here.into())? as u32, false);
        Some(())
    }

    /// Decodes the other jumps, and calls and returns. Only a register keeps where a call returns to.
    pub fn jump(&mut self, it: &Current) -> Option<()> {
        it.allow(&["REL", "NOINC", "NODEC"]);
        self.guard_by_conditions(it)?;
        let is_absolute = it.has("ABS") || matches!(it.opcode, Opcode::JMP | Opcode::JMX);
        let is_call = it.opcode == Opcode::CALL;
        let operands = it.values();
        let origin = if is_absolute { 0 } else { self.here + INSTRUCTION_BYTES as u32 };
        let address = origin.wrapping_add(operands.last()?.value.number()? as u32);
        let [base, _] = operands[..] else {
            match self.linked.routines.iter().find(|routine| is_call && routine.1 == address) {
                Some((name, _)) => self.call_driver(name),
                None => self.jump_to(address, is_call),
            }
            return Some(());
        };
        let base = self.word(base)?;
        let target = self.builder.variable();
        let address = self.builder.constant(address);
        self.builder.emit(Kind::Add, &[target], &[base, address]);
        if is_call && is_absolute {
            self.builder.branch_on_guard();
            for (name, address) in self.linked.routines {
                let address = self.builder.constant(*address);
                self.builder.guard = self.builder.test(Kind::Equal, &[target, address]);
                self.call_driver(name);
                self.builder.guard = Cond::ALWAYS;
            }
        }
        if let Some(targets) = self.branch_targets.get(&self.here) {
            self.builder.may_reach(targets.iter().filter_map(|address| self.labels.get(address).copied()).collect());
        }
        self.builder.exit(if it.opcode == Opcode::RET {
            Exit::Return(target)
        } else {
            Exit::Indirect { target, call: is_call }
        });
        Some(())
    }

    pub fn convergence(&mut self, it: &Current) -> Option<()> {
        it.allow(&["RECONVERGENT", "RELIABLE"]);
        self.guard_by_conditions(it)?;
        match it.opcode {
            Opcode::BSSY => {
                let barrier = self.result(it)?;
                self.builder.emit(Kind::ActiveLanes, &[barrier], &[]);
            }
            Opcode::BSYNC | Opcode::BREAK => {
                let barrier =
                    it.instruction.operands.iter().find(|operand| matches!(operand.value, Value::Barrier(_)))?;
                let barrier = self.word(barrier)?;
                if it.opcode == Opcode::BSYNC {
                    self.builder.exit(Exit::Join(barrier))
                } else {
                    self.builder.emit(Kind::Break, &[barrier], &[])
                }
            }
            Opcode::WARPSYNC => return self.synchronise_warp(it),
            Opcode::ENDCOLLECTIVE => self.collective = None,
            // This sleep ends with a barrier's phase, and lanes do not part at it.
            Opcode::NANOSLEEP if it.has("SYNCS") || it.has("WARP") => {}
            Opcode::NANOSLEEP => {
                it.allow(&["RAND"]);
                self.builder.custom(&[], &[], |_, _, _| Ok(()));
                self.builder.mark_polling();
                self.builder.exit(Exit::Yield);
            }
            _ => self.builder.exit(Exit::Yield),
        }
        Some(())
    }

    /// With `.EXCLUSIVE` or `.COLLECTIVE`, each set of lanes that gives the same mask goes on alone. Until the
    /// `ENDCOLLECTIVE`, such a set takes part in one operation across lanes, even from different places in the code.
    fn synchronise_warp(&mut self, it: &Current) -> Option<()> {
        self.builder.branch_on_guard();
        let given = if it.has("ALL") { self.builder.constant(ALL_LANES) } else { self.word(it.values().first()?)? };
        let is_known = self.builder.constant_value(given).is_some();
        let members = if is_known { given } else { self.builder.variable() };
        if !is_known {
            self.builder.copy(members, given);
        }
        self.collective = it.has("COLLECTIVE").then_some(members);
        if (it.has("EXCLUSIVE") || self.collective.is_some()) && !is_known {
            self.builder.exit(Exit::Split(members));
        }
        self.builder.collective(members, &[], 0, |_, _, _| Ok(()));
        Some(())
    }

    pub fn barrier(&mut self, it: &Current) -> Option<()> {
        let [count, holds] = self.barrier_result;
        match it.opcode {
            Opcode::BAR => return self.block_barrier(it),
            Opcode::B2R if it.has("RESULT") => {
                self.set_result(it, &[count])?;
                let to = self.predicate_targets(it)[0];
                self.builder.copy_predicate(to, Cond::of(holds));
                return Some(());
            }
            Opcode::UCGABAR_ARV => self.builder.arrive_in_cluster(),
            Opcode::UCGABAR_WAIT => {
                self.builder.branch_on_guard();
                self.builder.wait_for_cluster();
            }
            _ => return None,
        }
        self.uses.cluster_barrier = true;
        Some(())
    }

    fn block_barrier(&mut self, it: &Current) -> Option<()> {
        it.allow(&["SYNC", "DEFER_BLOCKING"]);
        self.builder.branch_on_guard();
        let [id, threads] = it.sources()?;
        // One register has the count of threads above the barrier's number.
        let is_packed = matches!(id.value, Value::Register(_)) && id.value == threads.value;
        let [mut id, mut threads] = [self.word(id)?, self.word(threads)?];
        if is_packed {
            threads = self.builder.compute_with(Kind::ShiftRightUnsigned, threads, 16);
            id = self.builder.compute_with(Kind::And, id, 0xf);
        }
        let vote = self.nth_condition(it, 0).unwrap_or(Cond::NEVER);
        self.builder.exit(Exit::Barrier { id, threads, vote, wait: !it.has("ARV") });
        if it.has("RED") {
            let [count, holds] = self.barrier_result;
            let [yes, cast] = self.builder.barrier_votes();
            let test =
                if it.has("AND") { self.builder.test(Kind::Equal, &[yes, cast]) } else { self.builder.is_nonzero(yes) };
            it.allow(&["OR"]);
            let value = if it.has("POPC") { yes } else { self.builder.number_if(test, !0) };
            self.builder.copy(count, value);
            self.builder.copy_predicate(holds, test);
        }
        Some(())
    }

    /// ptxas leaves a `NOP` for each `__syncwarp`, and lists it in a record with the register that has its mask.
    fn mark_warp_barrier(&mut self) {
        if let Some(&register) = self.group_masks.get(&self.here) {
            let members = register.map(|number| self.register(number, 0, Reg::ZERO));
            let members = members.unwrap_or_else(|| self.builder.constant(ALL_LANES));
            self.builder.marker(Mark::WarpBarrier, &[members]);
        }
    }

    /// Decodes the remaining instructions that have a meaning here. Most concern only timing and caches.
    pub fn plain_control(&mut self, it: &Current) -> Option<()> {
        use Opcode::*;
        match it.opcode {
            EXIT | KILL => {
                it.allow(&["KEEPREFCOUNT", "NO_ATEXIT"]);
                self.guard_by_conditions(it)?;
                self.builder.exit(Exit::Finish);
            }
            LEPC => {
                let address =
                    self.builder.constant_pair(it.instruction.target(self.here.into()).unwrap_or(self.here.into()));
                self.set_result(it, &address)?;
            }
            // With no number, `BPT.TRAP` is a breakpoint, which continues when no debugger is attached.
            BPT if it.has("TRAP") && it.values().first()?.value.bits()? != 0 => {
                self.builder.trap(FaultKind::Trap, "the kernel executed `trap`".to_owned());
            }
            BPT => it.allow(&["INT"]),
            LDGDEPBAR => self.builder.marker(Mark::CommitCopies, &[]),
            USETMAXREG => {
                it.allow(&["DEALLOC", "TRY_ALLOC", "CTAPOOL"]);
                let granted = self.predicate_targets(it)[0];
                self.builder.copy_predicate(granted, Cond::ALWAYS);
            }
            DEPBAR | WARPGROUP => it.allow(&["LE", "ARRIVE", "DEPBAR", "WAIT"]),
            UBLKPF | UTMAPF | UTMACCTL => it.allow(&it.instruction.modifiers),
            NOP => self.mark_warp_barrier(),
            PMTRIG | ACQBULK | PREEXIT | UTMACMDFLUSH => {}
            _ => return None,
        }
        Some(())
    }
}
