//! Asynchronous copies to shared memory, and the barriers there that count arrivals.

use gpuc_isa_modern::URZ;
use gpuc_isa_ptx::Modifier;
use gpuc_middle::{IntCond, IntOp, OpaqueOperand, Scope, Space};

use super::PtxInst;
use crate::modern::draft::{Address, Arg};
use crate::modern::family::{Extent, Order, PREDICATE, Role, Tag};
use crate::modern::select::Selector;
use crate::modern::select::address::Reach;
use crate::modern::select::emit::{flag, words_of};
use crate::modern::select::memory::size_name;
use crate::modern::word::*;

/// The most groups that `DEPBAR` can leave pending.
const MOST_PENDING: u32 = 63;

impl Selector<'_, '_> {
    pub fn expand_copy(&mut self, ptx: &PtxInst) -> Option<Words> {
        if ptx.has(Modifier::Bulk) || ptx.has(Modifier::Mbarrier) {
            return None;
        }
        if ptx.has(Modifier::CommitGroup) || ptx.has(Modifier::WaitAll) {
            self.effect(&["LDGDEPBAR"], &[], Order::Fence).machine.tag = Tag::Commit;
        }
        if ptx.has(Modifier::WaitGroup) || ptx.has(Modifier::WaitAll) {
            let pending = ptx.word(0).as_number()?.min(MOST_PENDING);
            self.effect(&["DEPBAR.LE"], &[Arg::Name("SB0"), Arg::Literal(pending)], Order::Fence);
        }
        if ptx.has(Modifier::Global) {
            self.start_copy(ptx)?;
        }
        Some(self.give(&[]))
    }

    /// With `.ZFILL`, the low bits of the source's address say how many bytes are left unread.
    fn start_copy(&mut self, ptx: &PtxInst) -> Option<()> {
        let bytes = ptx.word(0).as_number()?;
        let operands = &ptx.opaque.operands;
        let to = self.locate_operand(ptx, &operands[0], Space::Shared, Reach::PLAIN)?.address;
        let reach = Reach { bits: 12, ..Reach::USUAL };
        let mut from = self.locate_operand(ptx, &operands[1], Space::Global, reach)?.address;
        let limit = (ptx.sources.len() > 1 + usize::from(ptx.has(Modifier::L2CacheHint))).then(|| ptx.word(1));
        let (reads, fills) = match limit {
            None => (Word::TRUE, false),
            Some(ignores @ Word { source: Source::Predicate(_) | Source::True, .. }) => (ignores.inverted(), false),
            Some(wanted) if wanted.as_number() == Some(bytes) => (Word::TRUE, false),
            Some(wanted) => {
                let unread = self.subtract(Word::number(bytes), wanted);
                let unread = self.bitwise(IntOp::And, unread, Word::number(bytes - 1));
                let moved = self.add_wide([from.base[0], from.base[1]], narrow(unread));
                from = self.wide_address(moved, from.offset.into(), reach);
                (self.compare(IntCond::Ne, wanted, Word::ZERO), true)
            }
        };
        // ptxas pads the first copy after other accesses to shared memory.
        let follows_copy =
            self.body.blocks[self.block].insts.iter().rev().take(64).find(|inst| inst.machine.order != Order::Free);
        if !follows_copy.is_some_and(|inst| inst.machine.is(gpuc_isa_modern::Opcode::LDGSTS)) {
            self.pad_shared_queue(3);
        }
        let name = [
            "LDGSTS.E",
            ptx.flag(Modifier::Cg, "BYPASS"),
            ptx.caching().prefetch,
            size_name(bytes, false),
            flag("ZFILL", fills),
        ];
        let order = Order::Write(Extent::anywhere_in(Extent::GLOBAL | Extent::SHARED));
        self.access(&name, &[Arg::At(&to), Arg::At(&from), Arg::In(reads)], order, Role::Effect);
        Some(())
    }

    /// `mbarrier`, as sm_90 and later have it.
    pub fn expand_arrival(&mut self, ptx: &PtxInst) -> Option<Words> {
        use Modifier::*;
        let operands = &ptx.opaque.operands;
        let place = operands.iter().find(|operand| matches!(operand, OpaqueOperand::Address(..)))?;
        if self.arch < 90
            || [SharedCluster, NoComplete, CheckLayout, LayoutV1, PhaseTypeConditional]
                .into_iter()
                .any(|it| ptx.has(it))
        {
            return None;
        }
        let address =
            Address { uniform: Some(URZ), ..self.locate_operand(ptx, place, Space::Shared, Reach::PLAIN)?.address };
        let (at, given) = (Arg::At(&address), ptx.word(0));
        let is_wide = ptx.has(Cluster) && !ptx.has(Relaxed);
        let mut result = numbers(0);
        if ptx.has(Init) {
            self.initialise_barrier(&address, given);
        } else if ptx.has(Inval) {
            self.effect(&["SYNCS.CCTL.IV"], &[at], Order::Fence);
        } else if ptx.has(TestWait) || ptx.has(TryWait) {
            let phase = if ptx.has(Parity) { self.shift_left(given, Word::number(31)) } else { ptx.sources[0][1] };
            let is_over = self.body.add_reg(PREDICATE);
            self.effect(
                &["SYNCS.PHASECHK.TRANS64", ptx.flag(TryWait, "TRYWAIT")],
                &[Arg::Test(is_over), at, Arg::In(phase)],
                Order::Fence,
            );
            if is_wide {
                self.last().machine.tag = Tag::Awaited;
                self.effect(&["CCTL.IVALL"], &[], Order::Fence);
            }
            result[0] = Word::predicate(is_over);
        } else if ptx.has(Arrive) || ptx.has(ArriveDrop) {
            if is_wide {
                self.memory_barrier("ALL", Scope::Cluster);
            }
            let counts = if ptx.has(ExpectTx) {
                ""
            } else if ptx.sources.is_empty() {
                "A1T0"
            } else {
                "ART0"
            };
            let state = self.generals(2);
            self.effect(
                &["SYNCS.ARRIVE.TRANS64", ptx.flag(ArriveDrop, "OPTOUT"), counts],
                &[Arg::Out(&state), at, Arg::In(given)],
                Order::Fence,
            );
            result = words_of(&state);
        } else {
            let counts = if ptx.has(ExpectTx) { "A0TR" } else { "A0TX" };
            self.effect(&["SYNCS.ARRIVE.TRANS64.RED", counts], &[Arg::Out(&[]), at, Arg::In(given)], Order::Fence);
        }
        if ptx.opaque.results.is_empty() { Some(self.give(&[])) } else { self.deliver(&operands[0], ptx, &[result]) }
    }

    /// Both words of the state count up from 2^20 less the number of arrivals.
    fn initialise_barrier(&mut self, address: &Address, count: Word) {
        let rest = self.subtract(Word::number(1 << 20), count);
        let state = [1, 11].map(|position| self.shift_left(rest, Word::number(position)));
        let state = self.registers(&state);
        self.effect(&["STS.64"], &[Arg::At(address), Arg::Group(&state)], Order::Fence);
        self.effect(&["FENCE.VIEW.ASYNC.S"], &[], Order::Fence).machine.tag = Tag::Drain;
        self.effect(&["SYNCS.CCTL.IVALL"], &[], Order::Fence).machine.tag = Tag::Drain;
    }
}
