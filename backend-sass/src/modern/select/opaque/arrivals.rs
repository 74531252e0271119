//! `mbarrier`: the barriers in shared memory that count arrivals. From sm_90 on, they have instructions of their own.
//!
//! Both words of a barrier count up to an overflow, and the top bit of the second is its phase.

use gpuc_isa_modern::URZ;
use gpuc_isa_ptx::Modifier::*;
use gpuc_middle::{IntOp, OpaqueOperand, Scope, Space};

use super::PtxInst;
use crate::modern::draft::{Address, Arg};
use crate::modern::family::{Order, PREDICATE, Tag};
use crate::modern::select::Selector;
use crate::modern::select::address::Reach;
use crate::modern::select::emit::words_of;
use crate::modern::word::{Word, Words, narrow, numbers};

const PHASE: u32 = 1 << 31;

impl Selector<'_, '_> {
    pub fn expand_arrival(&mut self, ptx: &PtxInst) -> Option<Words> {
        let operands = &ptx.opaque.operands;
        if ptx.has(PendingCount) && self.arch < 90 {
            let count = self.bitwise(IntOp::And, ptx.sources[0][1], Word::number(!PHASE));
            return Some(narrow(self.subtract(Word::number(PHASE), count)));
        } else if [CheckLayout, LayoutV1, PhaseTypeConditional].into_iter().any(|it| ptx.has(it)) {
            return None;
        }
        let place = operands.iter().find(|operand| matches!(operand, OpaqueOperand::Address(..)))?;
        let address = self.locate_operand(ptx, place, Space::Shared, Reach::PLAIN)?.address;
        let result =
            if self.arch < 90 { self.arrival_by_atomics(ptx, address)? } else { self.arrival_by_unit(ptx, address) };
        if ptx.opaque.results.is_empty() { Some(self.give(&[])) } else { self.deliver(&operands[0], ptx, &[result]) }
    }

    /// A word whose top bit is the phase that a wait is for the end of.
    fn awaited_phase(&mut self, ptx: &PtxInst) -> Word {
        if ptx.has(Parity) { self.shift_left(ptx.word(0), Word::number(31)) } else { ptx.sources[0][1] }
    }

    fn store_state(&mut self, address: &Address, state: Words) {
        let state = self.registers(&state);
        self.effect(&["STS.64"], &[Arg::At(address), Arg::Group(&state)], Order::Fence);
    }

    fn arrival_by_atomics(&mut self, ptx: &PtxInst, address: Address) -> Option<Words> {
        let second = Address { offset: address.offset + 4, ..address.clone() };
        if ptx.has(Init) {
            let state = [PHASE / 2, PHASE].map(|top| self.subtract(Word::number(top), ptx.word(0)));
            self.store_state(&address, state);
        } else if ptx.has(TestWait) {
            let found = self.general();
            self.effect(&["LDS"], &[Arg::Out(&[found]), Arg::At(&second)], Order::Fence);
            let awaited = self.awaited_phase(ptx);
            let change = self.bitwise(IntOp::Xor, Word::general(found), awaited);
            return Some(narrow(self.have_common_bit(change, Word::number(PHASE))));
        } else if ptx.has(NoComplete) {
            self.memory_barrier("ALL", Scope::Block);
            let (count, old) = (Arg::In(self.register(ptx.word(0))), self.general());
            if ptx.has(ArriveDrop) {
                self.effect(&["ATOMS.ADD"], &[Arg::Out(&[]), Arg::At(&address), count], Order::Fence);
            }
            self.effect(&["ATOMS.ADD"], &[Arg::Out(&[old]), Arg::At(&second), count], Order::Fence);
            return Some([Word::ZERO, Word::general(old)]);
        } else if !ptx.has(Inval) {
            ptx.sources.is_empty().then_some(())?;
            self.memory_barrier("ALL", Scope::Block);
            let (address, state) = (Address { uniform: Some(URZ), ..address }, self.generals(2));
            if ptx.has(ArriveDrop) {
                self.effect(&["ATOMS.POPC.INC.32"], &[Arg::Out(&[]), Arg::At(&address)], Order::Fence);
            }
            self.effect(&["ATOMS.ARRIVE.64"], &[Arg::Out(&state), Arg::At(&address)], Order::Fence);
            return Some(words_of(&state));
        }
        Some(numbers(0))
    }

    fn arrival_by_unit(&mut self, ptx: &PtxInst, address: Address) -> Words {
        let address = Address { uniform: Some(URZ), ..address };
        let (at, given) = (Arg::At(&address), ptx.word(0));
        let is_wide = ptx.has(Cluster) && !ptx.has(Relaxed);
        if ptx.has(Init) {
            let rest = self.subtract(Word::number(1 << 20), given);
            let state = [1, 11].map(|position| self.shift_left(rest, Word::number(position)));
            self.store_state(&address, state);
            self.effect(&["FENCE.VIEW.ASYNC.S"], &[], Order::Fence).machine.tag = Tag::Drain;
            self.effect(&["SYNCS.CCTL.IVALL"], &[], Order::Fence).machine.tag = Tag::Drain;
        } else if ptx.has(Inval) {
            self.effect(&["SYNCS.CCTL.IV"], &[at], Order::Fence);
        } else if ptx.has(TestWait) || ptx.has(TryWait) {
            let (phase, is_over) = (self.awaited_phase(ptx), self.body.add_reg(PREDICATE));
            let name = ["SYNCS.PHASECHK.TRANS64", ptx.flag(TryWait, "TRYWAIT")];
            self.effect(&name, &[Arg::Test(is_over), at, Arg::In(phase)], Order::Fence);
            if is_wide {
                self.last().machine.tag = Tag::Awaited;
                self.effect(&["CCTL.IVALL"], &[], Order::Fence);
            }
            return narrow(Word::predicate(is_over));
        } else if ptx.has(Arrive) || ptx.has(ArriveDrop) {
            if is_wide {
                self.memory_barrier("ALL", Scope::Cluster);
            }
            let counts = if ptx.sources.is_empty() { "A1T0" } else { "ART0" };
            let state = self.generals(if ptx.has(SharedCluster) { 0 } else { 2 });
            let kind = [ptx.flag(ArriveDrop, "OPTOUT"), ptx.flag(SharedCluster, "RED")];
            let name = ["SYNCS.ARRIVE.TRANS64", kind[0], kind[1], if ptx.has(ExpectTx) { "" } else { counts }];
            self.effect(&name, &[Arg::Out(&state), at, Arg::In(given)], Order::Fence);
            return words_of(&state);
        } else {
            let counts = if ptx.has(ExpectTx) { "A0TR" } else { "A0TX" };
            self.effect(&["SYNCS.ARRIVE.TRANS64.RED", counts], &[Arg::Out(&[]), at, Arg::In(given)], Order::Fence);
        }
        numbers(0)
    }
}
