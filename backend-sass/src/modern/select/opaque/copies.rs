//! Asynchronous copies to shared memory.

use gpuc_isa_ptx::Modifier;
use gpuc_middle::{IntCond, IntOp, Space};

use super::PtxInst;
use crate::modern::draft::Arg;
use crate::modern::family::{Extent, Order, Role, Tag};
use crate::modern::select::Selector;
use crate::modern::select::address::Reach;
use crate::modern::select::emit::flag;
use crate::modern::select::memory::size_name;
use crate::modern::word::{Source, Word, Words, narrow};

/// The most groups that `DEPBAR` can leave pending.
const MOST_PENDING: u32 = 63;

impl Selector<'_, '_> {
    pub fn expand_copy(&mut self, ptx: &PtxInst) -> Option<Words> {
        if ptx.has(Modifier::Bulk) {
            return None;
        }
        // An arrival that is to follow the copies waits for them here.
        let waits_for_all = ptx.has(Modifier::WaitAll) || ptx.has(Modifier::Mbarrier);
        if ptx.has(Modifier::CommitGroup) || waits_for_all {
            self.effect(&["LDGDEPBAR"], &[], Order::Fence).machine.tag = Tag::Commit;
        }
        if ptx.has(Modifier::WaitGroup) || waits_for_all {
            let pending = ptx.word(0).as_number()?.min(MOST_PENDING);
            self.effect(&["DEPBAR.LE"], &[Arg::Name("SB0"), Arg::Literal(pending)], Order::Fence);
        }
        if ptx.has(Modifier::Noinc) {
            self.expand_arrival(ptx)?;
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
}
