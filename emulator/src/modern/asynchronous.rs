//! Asynchronous, bulk and tensor copies, and the barriers in shared memory that count them.

use gpuc_isa_modern::{Instruction, Opcode, Operand, Value};

use super::current::Current;
use super::kernel::Decoder;
use super::memory::{ACCESS_HINTS, reduction, size};
use crate::emit::atomic::Update;
use crate::emit::bulk::{Completion, TensorBox};
use crate::engine::Kind;
use crate::program::{Address, Cond, Mark, Reg, Space};

/// The sources, without a cache policy.
fn without_policy<'a>(it: &Current<'a>) -> Vec<&'a Operand> {
    let is_policy = |operand: &&Operand| matches!(operand.value, Value::Address(address) if address.space == "desc");
    it.values().into_iter().filter(|operand| !is_policy(operand)).collect()
}

impl Decoder<'_> {
    /// Tells the checker of an instruction's wait for a scoreboard that counts groups of copies.
    pub fn await_copies(&mut self, it: &Instruction) {
        let mut drained = it.control.wait_mask;
        let values: Vec<Value> = it.operands.iter().map(|operand| operand.value).collect();
        for value in &values {
            drained |= if let Value::Scoreboards(mask) = value { *mask } else { 0 };
        }
        if drained & self.copy_scoreboards != 0 {
            self.builder.marker(Mark::AwaitCopies(0), &[]);
        } else if let (Opcode::DEPBAR, [Value::Name(name), Value::Integer(latest), ..]) = (it.opcode, &values[..])
            && name.trim_start_matches("SB").parse().is_ok_and(|number: u8| self.copy_scoreboards >> number & 1 != 0)
        {
            self.builder.marker(Mark::AwaitCopies(*latest as u32), &[]);
        }
    }

    /// Decodes `LDGSTS`. With `.ZFILL`, the low bits of the source's address say how many bytes are left unread.
    pub fn copy_async(&mut self, it: &Current) -> Option<()> {
        it.allow(&ACCESS_HINTS);
        let [to, from] = it.sources()?;
        let to = self.address(to, Space::Shared)?;
        let mut from = self.address(from, Space::Global)?;
        let bytes = size(it).0;
        let mut wanted = self.builder.constant(bytes);
        if it.has("ZFILL") {
            let offset = self.builder.constant_pair(from.offset as u64);
            let [low, high] = self.builder.compute_pair(Kind::Add64, [from.base, offset].as_flattened());
            let unread = self.builder.compute_with(Kind::And, low, bytes - 1);
            wanted = self.builder.compute(Kind::Sub, &[wanted, unread]);
            from = Address { base: [self.builder.compute(Kind::Sub, &[low, unread]), high], offset: 0, ..from };
        }
        let wanted = self.selected(self.nth_condition(it, 0)?, wanted, Reg::ZERO);
        self.builder.copy_async(to, from, bytes as usize, wanted);
        Some(())
    }

    /// Narrows the guard to one lane, for an instruction of the uniform datapath whose effect must happen once.
    fn run_once(&mut self) {
        let active = self.builder.compute(Kind::ActiveLanes, &[]);
        let earlier = self.builder.lane_mask(1);
        let before = self.builder.compute(Kind::And, &[active, earlier]);
        let is_first = self.builder.test(Kind::Equal, &[before, Reg::ZERO]);
        self.narrow_guard(is_first);
    }

    pub fn memory_barrier(&mut self, it: &Current) -> Option<()> {
        it.allow(&["64", "TRANS64", "LDGSTSBAR"]);
        if it.has("CCTL") {
            it.allow(&["IV", "IVALL", "WB", "WBALL"]);
            return Some(());
        }
        let operands = it.values();
        let address = self.address(operands.first()?, Space::Shared)?;
        let one = self.builder.constant(1);
        match operands[1..] {
            [] if it.opcode == Opcode::ARRIVES => {
                self.builder.track_copies(address);
                match it.choice(&[("ARVCNT", true), ("TRANSCNT", false)]) {
                    Some(true) => self.builder.change_mbarrier([Reg::SINK; 2], address, one, false, Reg::ZERO),
                    Some(false) => self.builder.complete_transaction(address, one),
                    None if self.linked.cubin.arch.number < 90 => self.arrive_as_ampere([Reg::SINK; 2], address),
                    None => return None,
                }
            }
            [] if it.has("LD") => {
                let to = self.results(it, 2)?;
                self.builder.load(&to, address, 8, true);
            }
            [state] if it.has("EXCH") => {
                let state = self.words(state, 2)?;
                let old = self.results(it, 2)?;
                self.run_once();
                if old != [Reg::SINK; 2] {
                    self.builder.load(&old, address, 8, true);
                }
                self.builder.store(&state, address, 8);
            }
            [phase] if it.has("PHASECHK") => {
                it.allow(&["TRYWAIT"]);
                let phase = self.word(phase)?;
                let to = self.predicate_targets(it)[0];
                self.builder.test_mbarrier(to, address, phase);
            }
            [count] if it.has("ARRIVE") => return self.arrive(it, address, count),
            _ => return None,
        }
        Some(())
    }

    /// Decodes `SYNCS.ARRIVE`. Its mode gives the arrivals after `A` and the expected bytes after `T`, where `R` is the
    /// register and `X` its negation.
    fn arrive(&mut self, it: &Current, address: Address, count: &Operand) -> Option<()> {
        let given = self.word(count)?;
        let one = self.builder.constant(1);
        let negated = self.builder.compute(Kind::Sub, &[Reg::ZERO, given]);
        let zero = Reg::ZERO;
        let modes = [
            ("A1T0", [one, zero]),
            ("A0T1", [zero, one]),
            ("A0TR", [zero, given]),
            ("A0TX", [zero, negated]),
            ("ART0", [given, zero]),
        ];
        let [arrivals, bytes] = it.choice(&modes).unwrap_or([one, given]);
        // Only the form without a result can reach another block.
        let address = if it.has("RED") { self.builder.in_cluster(address) } else { address };
        let mut old = self.builder.scratch_pair();
        self.builder.change_mbarrier(old, address, arrivals, it.has("OPTOUT"), bytes);
        if it.has("TMASK") {
            // Each lane learns which lanes came to its barrier, and the state before any of them.
            let reads = [self.builder.mbarrier_identity(address), old[1]];
            old = self.builder.scratch_pair();
            self.builder.custom(&old, &reads, |warp, inputs, outputs| {
                for lane in crate::engine::lanes_of(warp.mask) {
                    let alike = crate::engine::lanes_of(warp.mask).filter(|&other| inputs[0][other] == inputs[0][lane]);
                    outputs[0][lane] = alike.map(|other| 1 << other).sum();
                    outputs[1][lane] = inputs[1][outputs[0][lane].trailing_zeros() as usize];
                }
                Ok(())
            });
        }
        self.set_result(it, &old)
    }

    pub fn in_cluster(&mut self, base: Reg) -> Address {
        self.builder.in_cluster(Address { space: Space::Shared, base: [base, Reg::ZERO], offset: 0 })
    }

    /// Decodes `STAS` and `REDAS`. The base's second register has the address of the barrier.
    pub fn store_async(&mut self, it: &Current) -> Option<()> {
        let [address, value] = it.sources()?;
        let Address { base: [low, high], offset, .. } = self.address(address, Space::Shared)?;
        let address = Address { offset, ..self.in_cluster(low) };
        let bytes = if it.opcode == Opcode::STAS {
            let bytes = size(it).0;
            let words = self.words(value, bytes as usize / 4)?;
            self.builder.store(&words, address, bytes);
            bytes
        } else {
            let (reduction, _) = reduction(it)?;
            let value = self.pair(value, reduction.bytes as usize / 4)?;
            self.builder.reduce([Reg::SINK; 2], address, reduction, [value; 2]);
            reduction.bytes
        };
        let barrier = self.in_cluster(high);
        let bytes = self.builder.constant(bytes);
        self.builder.complete_transaction(barrier, bytes);
        Some(())
    }

    /// The run of uniform registers that an operand in brackets starts.
    fn uniform_run(&mut self, operand: &Operand, count: usize) -> Option<Vec<Reg>> {
        let Value::Address(address) = operand.value else { return None };
        Some((0..count).map(|further| self.uniform(address.uniform.unwrap_or(u8::MAX), further)).collect())
    }

    /// Decodes `UBLKCP`, `UBLKRED` and `UMEMSETS`. A size counts parts of 16 bytes, and has a multicast's mask above it.
    pub fn bulk_copy(&mut self, it: &Current) -> Option<()> {
        it.allow(&["STRONG", "SYS", "GPU", "SM"]);
        let [to, from, size] = without_policy(it)[..] else { return None };
        let size = self.word(size)?;
        if it.opcode == Opcode::UMEMSETS {
            it.allow(&["64"]);
            let to = self.address(to, Space::Shared).filter(|_| from.value == Value::Uniform(gpuc_isa_modern::URZ))?;
            let bytes = self.builder.compute_with(Kind::ShiftLeft, size, 3);
            self.run_once();
            self.builder.copy_bulk(to, None, bytes, None, None);
            return Some(());
        }
        let spaces = [("G", Space::Global), ("S", Space::Shared)];
        let [to_space, from_space] = [it.choice(&spaces)?, it.choice(&spaces)?];
        let [low, high] = self.uniform_run(to, 2)?[..] else { return None };
        let from = self.address(from, from_space)?;
        let parts = self.builder.compute_with(Kind::And, size, 0xffff);
        let bytes = self.builder.compute_with(Kind::ShiftLeft, parts, 4);
        let blocks = it.has("MULTICAST").then(|| self.builder.compute_with(Kind::ShiftRightUnsigned, size, 16));
        let (to, completion) = match to_space {
            Space::Shared => (self.in_cluster(low), Some(Completion { barrier: self.in_cluster(high), blocks })),
            space => (Address { space, base: [low, high], offset: 0 }, None),
        };
        let reduction = if it.opcode == Opcode::UBLKRED { Some(reduction(it)?.0) } else { None };
        self.run_once();
        self.builder.copy_bulk(to, Some(from), bytes, reduction, completion);
        Some(())
    }

    /// Decodes a tensor copy. Its first operand starts a run: the shared address, a load's barrier, and the corner.
    pub fn tensor_copy(&mut self, it: &Current) -> Option<()> {
        let rank = it.position_in(&["1d", "2d", "3d", "4d", "5d"])? + 1;
        let operands = without_policy(it);
        let loads = it.opcode == Opcode::UTMALDG;
        let mut run = self.uniform_run(operands.first()?, 1 + usize::from(loads) + rank)?;
        let corner = run.split_off(1 + usize::from(loads));
        // A third operand has an im2col copy's offsets in its low half, and a multicast's mask in its high one.
        let options = operands.get(2).map_or(Some(Reg::ZERO), |operand| self.word(operand))?;
        let offsets = it.has("IM2COL").then_some(options);
        let tensor = TensorBox {
            map: self.address(operands.get(1)?, Space::Generic)?,
            corner,
            shared: self.in_cluster(run[0]),
            offsets,
        };
        self.run_once();
        if loads {
            let blocks = it.has("MULTICAST").then(|| self.builder.compute_with(Kind::ShiftRightUnsigned, options, 16));
            let barrier = self.in_cluster(run[1]);
            self.builder.load_tensor(tensor, Completion { barrier, blocks });
        } else {
            self.builder.store_tensor(tensor, it.position_in(&Update::NAMES).map(|position| Update::ALL[position]));
        }
        Some(())
    }

    /// Makes the rest of the instruction run only where `condition` holds too.
    pub fn narrow_guard(&mut self, condition: Cond) {
        let guard = std::mem::replace(&mut self.builder.guard, Cond::ALWAYS);
        self.builder.guard = match guard {
            Cond::ALWAYS => condition,
            _ => self.builder.joined(guard, crate::emit::compare::Join::And, condition),
        };
    }
}
