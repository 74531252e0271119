//! Moves, special registers and operations on predicates.

use gpuc_isa_modern::{Opcode, Operand, PT, Value};

use super::current::Current;
use super::kernel::Decoder;
use super::operands::unselected;
use crate::emit::special::LANE_MASKS;
use crate::engine::Kind;
use crate::memory::CLUSTER_WINDOW;
use crate::memory::local::STACK_FLOOR;
use crate::numeric::bits::lookup;
use crate::program::{Cond, Preset, Reg};

const BYTES: [(&str, u32); 4] = [("", 0), ("B1", 8), ("B2", 16), ("B3", 24)];

impl Decoder<'_> {
    pub fn movement(&mut self, it: &Current) -> Option<()> {
        let count = if it.has("64") { 2 } else { 1 };
        it.allow(&["32"]);
        let words = match (it.opcode, &it.values()[..]) {
            (Opcode::SEL, [yes, no]) => {
                let condition = self.nth_condition(it, 0)?;
                let choices = self.words(yes, count)?.into_iter().zip(self.words(no, count)?);
                choices.map(|(yes, no)| self.selected(condition, yes, no)).collect()
            }
            (Opcode::MOV, [value] | [value, Operand { value: Value::Integer(0xf), .. }]) => self.words(value, count)?,
            (Opcode::MOV, [value, Operand { value: Value::Integer(lanes), .. }]) => {
                // The mask has a bit for each lane of a quad.
                let own = self.builder.lane_mask(0);
                let chosen = self.builder.compute_with(Kind::And, own, (*lanes as u32 & 0xf) * 0x1111_1111);
                let is_chosen = self.builder.is_nonzero(chosen);
                self.narrow_guard(is_chosen);
                self.words(value, count)?
            }
            (Opcode::BMOV, _) if it.result()?.value == Value::Name("MACTIVE") => return self.set_active_lanes(it),
            (Opcode::RPCMOV | Opcode::BMOV, [value]) => return self.move_state(it, value),
            _ => return None,
        };
        self.set_result(it, &words)
    }

    pub fn selected(&mut self, condition: Cond, yes: Reg, no: Reg) -> Reg {
        let result = self.builder.scratch();
        self.builder.select(result, condition, yes, no);
        result
    }

    /// Decodes a move to or from a convergence barrier, or another part of the warp's state.
    fn move_state(&mut self, it: &Current, from: &Operand) -> Option<()> {
        let counter = self.return_counter;
        let named = |name| ["Rpc.LO", "Rpc.HI"].iter().position(|&half| half == name).map(|half| counter[half]);
        let value = match from.value {
            Value::Name("MACTIVE") => self.builder.compute(Kind::ActiveLanes, &[]),
            Value::Name(name) => named(name)?,
            _ => self.word(from)?,
        };
        let to = match it.result()?.value {
            Value::Name(name) => named(name)?,
            _ => self.result(it)?,
        };
        self.builder.copy(to, value);
        if matches!(from.value, Value::Barrier(_)) && it.has("CLEAR") {
            self.builder.copy(value, Reg::ZERO);
        }
        Some(())
    }

    pub fn special(&mut self, it: &Current) -> Option<()> {
        let [&Operand { value: Value::Name(name), .. }] = it.sources()? else { return None };
        let name = name.trim_start_matches("SR_");
        let is_wide = it.opcode == Opcode::CS2R && !it.has("32");
        let words = match name {
            "CLOCKLO" | "GLOBALTIMERLO" => self.builder.clock(),
            // The counters of performance events stay at zero, as they do for PTX.
            _ if name == "SRZ" || name.starts_with("PM") => [Reg::ZERO; 2],
            _ if is_wide => return None,
            _ => [self.special_word(name)?, Reg::ZERO],
        };
        self.set_result(it, &words[..1 + usize::from(is_wide)])
    }

    fn special_word(&mut self, name: &str) -> Option<Reg> {
        let builder = &mut self.builder;
        if let Some(which) = LANE_MASKS
            .iter()
            .position(|relation| name.strip_suffix("MASK").is_some_and(|it| it.eq_ignore_ascii_case(relation)))
        {
            return Some(builder.lane_mask(which));
        }
        let axis = |axis: &str| ["X", "Y", "Z"].iter().position(|&one| one == axis).map(|axis| axis as u8);
        let preset = match name.split_once('.').unwrap_or((name, "")) {
            ("TID", along) => Preset::Thread(axis(along)?),
            ("CTAID", along) => Preset::Block(axis(along)?),
            ("LANEID", _) => Preset::Lane,
            ("CLOCKHI" | "GLOBALTIMERHI", _) => return Some(builder.clock()[1]),
            ("CgaCtaId", _) => Preset::RankInCluster,
            ("VIRTID", _) => {
                let reads = [Preset::Warp, Preset::Constant(8), Preset::Lane].map(|preset| builder.preset(preset));
                return Some(builder.compute(Kind::ShiftAdd, &reads));
            }
            ("SMEMSZ", _) => {
                let parts = [Preset::StaticShared, Preset::DynamicShared].map(|part| builder.preset(part));
                return Some(builder.compute(Kind::Add, &parts));
            }
            ("VIRTCFG", _) => Preset::Constant(self.linked.cubin.arch.target().multiprocessor_warps << 8 | 32),
            ("SWINHI", _) => Preset::Constant(CLUSTER_WINDOW),
            ("LMEMHIOFF", _) => Preset::Constant(STACK_FLOOR),
            // The size picks one of several copies of the cluster's figures in bank 0, and the first is the one filled.
            ("VIRTUALSMID" | "CgaSize", _) => Preset::Constant(0),
            _ => return None,
        };
        Some(builder.preset(preset))
    }

    /// The numbers of the predicates that a mask selects, and whether they are the uniform ones.
    fn masked_predicates(set: &Operand, mask: &Operand) -> Option<(Vec<u8>, bool)> {
        let mask = mask.value.bits()?;
        Some(((0..PT).filter(|number| mask >> number & 1 != 0).collect(), set.value == Value::Name("UPR")))
    }

    pub fn gather_predicates(&mut self, it: &Current) -> Option<()> {
        let [set, old, mask] = it.sources()?;
        let shift = it.choice(&BYTES).unwrap_or(0);
        let (numbers, is_uniform) = Self::masked_predicates(set, mask)?;
        let old = self.word(old)?;
        let mut all = self.builder.compute_with(Kind::And, old, !((mask.value.bits()? as u32 & 0xff) << shift));
        for number in numbers {
            let bit = self.builder.number_if(self.predicate(number, is_uniform), 1 << number << shift);
            all = self.builder.compute(Kind::Or, &[all, bit]);
        }
        self.set_result(it, &[all])
    }

    pub fn scatter_predicates(&mut self, it: &Current) -> Option<()> {
        let [value, mask] = it.sources()?;
        let shift = BYTES.iter().find(|byte| byte.0 == value.selector)?.1;
        let (numbers, is_uniform) = Self::masked_predicates(it.result()?, mask)?;
        let value = self.word(&unselected(value))?;
        for number in numbers {
            let to = self.target(
                &Operand::new(if is_uniform { Value::UniformPredicate(number) } else { Value::Predicate(number) }),
                0,
            );
            let bit = self.builder.compute_with(Kind::And, value, 1 << number << shift);
            self.builder.compare(Kind::Equal, true, to, &[bit, Reg::ZERO]);
        }
        Some(())
    }

    pub fn predicate_logic(&mut self, it: &Current) -> Option<()> {
        it.allow(&["LUT"]);
        let [a, b, c, first, second] = it.instruction.sources().collect::<Vec<_>>()[..] else { return None };
        let mut input = |operand: &Operand| match operand.selector {
            "SIGN" => {
                self.word(&unselected(operand)).map(|word| self.builder.test(Kind::LessSigned, &[word, Reg::ZERO]))
            }
            _ => self.condition(operand),
        };
        let inputs = [input(a)?, input(b)?, input(c)?];
        let [first, second] = [first.value.bits()? as u32, second.value.bits()? as u32];
        let to = self.predicate_targets(it);
        let held = (to[1] != Reg::SINK).then(|| self.builder.scratch());
        if let Some(held) = held {
            self.builder.logic(held, inputs, |a, b, c| lookup(second, a, b, c));
        }
        self.builder.logic(to[0], inputs, |a, b, c| lookup(first, a, b, c));
        if let Some(held) = held {
            self.builder.copy_predicate(to[1], Cond::of(held));
        }
        Some(())
    }
}
