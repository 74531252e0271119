//! Operations across the lanes of a warp, and barriers. An instruction takes the lanes that run it together, so those
//! that its mask names are gathered first, unless the whole warp is known to be here.

use gpuc_isa_ptx::{Mnemonic, Modifier, Ty};
use gpuc_middle::{IntCond, IntOp, Type};

use super::{PtxInst, as_predicate};
use crate::modern::abi::{self, Entry};
use crate::modern::draft::Arg;
use crate::modern::family::{Extent, Order, PREDICATE, Role, Tag};
use crate::modern::select::Selector;
use crate::modern::select::emit::flag;
use crate::modern::shape::Name;
use crate::modern::word::*;

/// It keeps its place among fences and barriers, and passes all else.
pub const AMONG_LANES: Order = Order::Read(Extent { spaces: 0, bytes: 0, base: 0, offset: 0 });
const BLOCK_BARRIERS: u32 = 16;

impl Selector<'_, '_> {
    fn synchronise(&mut self, mask: Word) {
        match mask {
            Word::ONES if self.arch >= 90 => self.effect(&["WARPSYNC.ALL"], &[], Order::Fence),
            _ => {
                // No form with a constant bank or a uniform register has been seen from ptxas.
                let mask = if mask.as_number().is_some() { mask } else { self.register(mask) };
                self.effect(&["WARPSYNC"], &[Arg::In(mask)], Order::Fence)
            }
        };
        self.is_gathered |= mask == Word::ONES;
    }

    /// Makes sure that the lanes of `mask` run the next instruction together.
    pub fn gather_lanes(&mut self, mask: Word) {
        if !self.is_gathered && !self.marks.checked.contains(&self.current) {
            self.synchronise(mask);
        }
    }

    fn across_lanes(&mut self, name: Name, args: &[Arg]) {
        self.effect(name, args, AMONG_LANES).machine.tag = Tag::Group;
    }

    /// Returns the lanes for which a predicate holds, and the vote's result.
    fn vote(&mut self, kind: &'static str, voted: Word) -> (Word, Word) {
        let (ballot, holds) = (self.general(), self.body.add_reg(PREDICATE));
        self.effect(&["VOTE", kind], &[Arg::Out(&[ballot]), Arg::Test(holds), Arg::In(voted)], AMONG_LANES).role =
            Role::Load;
        (Word::general(ballot), Word::predicate(holds))
    }

    fn ballot_among(&mut self, voted: Word, mask: Word) -> Word {
        let all = self.vote("ANY", voted).0;
        self.bitwise(IntOp::And, all, mask)
    }

    pub fn expand_lanes(&mut self, ptx: &PtxInst) -> Option<Words> {
        let mask = if ptx.has(Modifier::Sync) { ptx.last_word() } else { Word::ONES };
        if ptx.opcode.mnemonic == Mnemonic::Redux {
            return self.expand_reduction(ptx, mask).map(narrow);
        } else if ptx.has(Modifier::Sync) {
            self.gather_lanes(mask);
        }
        let results = match ptx.opcode.mnemonic {
            Mnemonic::Activemask => [self.vote("ANY", Word::TRUE).0; 2],
            Mnemonic::Vote => [self.expand_vote(ptx, mask)?; 2],
            Mnemonic::Shfl => {
                use Modifier::{Bfly, Down, Idx, Up};
                let mode = ptx.opcode.choose(&[(Idx, "IDX"), (Up, "UP"), (Down, "DOWN"), (Bfly, "BFLY")])?;
                let (value, is_within) = (self.general(), self.body.add_reg(PREDICATE));
                let [lane, bounds] = [(1, 0x1f), (2, 0x1f1f)]
                    .map(|(at, used)| ptx.word(at).as_number().map_or(ptx.word(at), |bits| Word::number(bits & used)));
                let [lane, bounds] = [lane, bounds]
                    .map(|word| Arg::In(if word.as_number().is_some() { word } else { self.register(word) }));
                let given = Arg::In(self.register(ptx.word(0)));
                self.across_lanes(&["SHFL", mode], &[Arg::Test(is_within), Arg::Out(&[value]), given, lane, bounds]);
                [Word::general(value), Word::predicate(is_within)]
            }
            Mnemonic::Match => {
                let is_wide = ptx.has(Ty::B64);
                let (value, alike) = (self.registers(&ptx.sources[0][..1 + usize::from(is_wide)]), self.general());
                self.across_lanes(&["MATCH.ANY", flag("U64", is_wide)], &[Arg::Out(&[alike]), Arg::Group(&value)]);
                let alike = self.bitwise(IntOp::And, Word::general(alike), mask);
                if ptx.has(Modifier::Any) {
                    [alike; 2]
                } else {
                    let present = self.ballot_among(Word::TRUE, mask);
                    let all_agree = self.compare(IntCond::Eq, alike, present);
                    [self.choose(all_agree, present, Word::ZERO), all_agree]
                }
            }
            // The lowest lane is elected.
            _ => {
                let present = self.ballot_among(Word::TRUE, mask);
                let reversed = self.op(&["BREV"], &[present]);
                let (leader, own) = (self.op(&["FLO.U32.SH"], &[reversed]), self.read_special("SR_LANEID"));
                [leader, self.compare(IntCond::Eq, leader, own)]
            }
        };
        self.deliver(&ptx.opaque.operands[0], ptx, &results.map(narrow))
    }

    fn expand_vote(&mut self, ptx: &PtxInst, mask: Word) -> Option<Word> {
        use Modifier::{All, Any, Ballot, Uni};
        let voted = as_predicate(ptx.word(0));
        if ptx.has(Ballot) {
            return Some(self.ballot_among(voted, mask));
        } else if mask == Word::ONES {
            return Some(self.vote(ptx.opcode.choose(&[(All, "ALL"), (Any, "ANY"), (Uni, "EQ")])?, voted).1);
        }
        let [any, not_all] = [voted, voted.inverted()].map(|voted| {
            let lanes = self.vote("ANY", voted).0;
            self.have_common_bit(lanes, mask)
        });
        let differ = self.combine(IntOp::And, any, not_all);
        ptx.opcode.choose(&[(All, not_all.inverted()), (Any, any), (Uni, differ.inverted())])
    }

    /// The result is in a uniform register, so each group of lanes with its own mask must run alone.
    fn expand_reduction(&mut self, ptx: &PtxInst, mask: Word) -> Option<Word> {
        use Modifier::{Add, And, Max, Min, Or, Xor};
        let operation = ptx
            .opcode
            .choose(&[(Add, "SUM"), (Min, "MIN"), (Max, "MAX"), (And, ""), (Or, "OR"), (Xor, "XOR")])
            .filter(|_| !ptx.has(Ty::F32))?;
        let (value, scratch) = (self.register(ptx.word(0)), Word::uniform(abi::UNIFORM_SCRATCH));
        let regroups = mask != Word::ONES && self.setting.entry == Entry::Launch;
        if regroups {
            self.effect(&["NOP"], &[], Order::Wall).machine.tag = Tag::Parting;
        }
        if mask == Word::ONES {
            self.gather_lanes(mask);
        } else {
            let mask = self.register(mask);
            self.effect(&["WARPSYNC.EXCLUSIVE"], &[Arg::In(mask)], Order::Fence);
            self.is_gathered = self.is_together;
        }
        self.across_lanes(&["REDUX", operation, flag("S32", ptx.is_signed())], &[scratch, value].map(Arg::In));
        let result = self.op(&["MOV"], &[scratch]);
        self.last().machine.order = AMONG_LANES;
        if regroups {
            self.effect(&["NOP"], &[], Order::Wall).machine.tag = Tag::Parted;
        }
        Some(result)
    }

    pub fn select_barrier(&mut self) -> Words {
        self.block_barrier(&["BAR.SYNC"], Word::ZERO, None, None);
        self.give(&[])
    }

    fn block_barrier(&mut self, name: Name, number: Word, threads: Option<Word>, voted: Option<Word>) {
        self.code.block_barriers = self
            .code
            .block_barriers
            .max(number.as_number().map_or(BLOCK_BARRIERS, |number| number % BLOCK_BARRIERS + 1));
        let literal = |word: Word| word.as_number().map(Arg::Literal);
        let count = threads.map_or(Some(Arg::Literal(0)), literal);
        let operands = match (literal(number), count, threads) {
            (Some(number), None, Some(threads)) => [number, Arg::In(self.register(threads))],
            // One register has the count of threads above the barrier's number.
            (None, None, Some(threads)) => [Arg::In(self.pack(2, &[number, threads].map(narrow))[0]); 2],
            (literal, count, _) => {
                [literal.unwrap_or_else(|| Arg::In(self.register(number))), count.unwrap_or(Arg::Literal(0))]
            }
        };
        self.gather_lanes(Word::ONES);
        let blocking = flag("DEFER_BLOCKING", self.arch >= 80 && name != ["BAR.ARV"]);
        let args: Vec<Arg> = operands.into_iter().chain(voted.map(Arg::In)).collect();
        self.effect(&[name, &[blocking]].concat(), &args, Order::Fence);
    }

    pub fn expand_barrier(&mut self, ptx: &PtxInst) -> Option<Words> {
        if ptx.has(Modifier::Cluster) {
            return self.expand_cluster_barrier(ptx);
        } else if ptx.has(Modifier::Warp) {
            match ptx.word(0) {
                Word::ONES if self.is_gathered => _ = self.effect(&["NOP"], &[], Order::Fence),
                mask => self.synchronise(mask),
            }
            self.last().machine.tag = if ptx.word(0) == Word::ONES { Tag::Group } else { Tag::None };
            return Some(self.give(&[]));
        }
        let reduces = ptx.has(Modifier::Red);
        let threads = (ptx.sources.len() > 1 + usize::from(reduces)).then(|| ptx.word(1));
        let operation = ptx.opcode.choose(&[
            (Modifier::And, "BAR.RED.AND"),
            (Modifier::Or, "BAR.RED.OR"),
            (Modifier::Popc, "BAR.RED.POPC"),
            (Modifier::Arrive, "BAR.ARV"),
        ]);
        self.block_barrier(
            &[operation.unwrap_or("BAR.SYNC")],
            ptx.word(0),
            threads,
            reduces.then(|| as_predicate(ptx.last_word())),
        );
        // A launcher learns from this record that the kernel may synchronise its grid.
        if ptx.opcode.mnemonic == Mnemonic::Barrier && !ptx.has(Modifier::Aligned) {
            self.last().machine.tag = Tag::Group;
        }
        if !reduces {
            return Some(self.give(&[]));
        }
        let (count, holds) = (self.general(), self.body.add_reg(PREDICATE));
        self.effect(&["B2R.RESULT"], &[Arg::Out(&[count]), Arg::Test(holds)], Order::Fence);
        Some(narrow(if ptx.opaque.results == [Type::Pred] { Word::predicate(holds) } else { Word::general(count) }))
    }

    /// Preparation has put a block's barrier in its place for a launch without clusters.
    fn expand_cluster_barrier(&mut self, ptx: &PtxInst) -> Option<Words> {
        let arrives = ptx.has(Modifier::Arrive);
        self.gather_lanes(Word::ONES);
        if arrives && !ptx.has(Modifier::Relaxed) {
            self.memory_barrier("ALL", gpuc_middle::Scope::Cluster);
        }
        self.effect(&[if arrives { "UCGABAR_ARV" } else { "UCGABAR_WAIT" }], &[], Order::Fence);
        if !arrives {
            self.effect(&["CCTL.IVALL"], &[], Order::Fence);
        }
        Some(self.give(&[]))
    }

    pub fn expand_control(&mut self, ptx: &PtxInst) -> Option<Words> {
        match ptx.opcode.mnemonic {
            Mnemonic::Brkpt => self.effect(&["BPT.TRAP"], &[Arg::Literal(1)], Order::Wall),
            Mnemonic::Pmevent => {
                let number = ptx.word(0).as_number()?;
                let events = if ptx.has(Modifier::Mask) { number } else { 1 << (number % 16) };
                self.effect(&["PMTRIG"], &[Arg::Literal(events & 0xffff)], Order::Wall)
            }
            Mnemonic::Nanosleep => {
                self.is_gathered = false;
                self.effect(&["NANOSLEEP", flag("WARP", self.arch < 80)], &[Arg::In(ptx.word(0))], Order::Fence)
            }
            _ => self.effect(&[if ptx.has(Modifier::Wait) { "ACQBULK" } else { "PREEXIT" }], &[], Order::Fence),
        };
        Some(self.give(&[]))
    }
}
