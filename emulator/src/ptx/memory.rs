//! PTX's moves, loads, stores, atomics and conversions of addresses.

use gpuc_base::AddressSize;
use gpuc_isa_ptx::{StateSpace, Ty};

use super::conversions::number;
use super::data::CONSTANT_BANK;
use super::instruction::Current;
use super::kernel::Decoder;
use super::operands::as_pair;
use super::scopes::Words;
use super::{Decoded, wrong};
use crate::emit::atomic::{Reduction, Update};
use crate::engine::{Kind, row};
use crate::memory::local::{is_tagged, owner_tag};
use crate::memory::{GLOBAL_START, LOCAL_WINDOW, PARAMETER_WINDOW, SHARED_WINDOW, WINDOW_BYTES};
use crate::numeric::bits::Int;
use crate::program::{Address, Builder, Mark, Pair, Preset, Reg, Space};

impl<'a> Decoder<'a> {
    /// Lays elements of `width` bits side by side in words.
    pub fn join_elements(&mut self, elements: &[Words], width: u32) -> Vec<Reg> {
        if width >= 32 || elements.len() == 1 {
            return elements.iter().flat_map(|words| words[..width.div_ceil(32) as usize].to_vec()).collect();
        }
        let parts: Vec<Reg> = elements.iter().map(|words| words[0]).collect();
        parts.chunks(32 / width as usize).map(|parts| self.builder.pack(parts, width)).collect()
    }

    /// Splits words into elements, each extended to fill its register. No register in `words` may be a target.
    pub fn split_elements(&mut self, targets: &[Words], words: &[Reg], element: Int, is_extended: bool) {
        for (target, position) in targets.iter().zip(0..) {
            let word = (position * element.width / 32) as usize;
            let shift = position * element.width % 32;
            let mut value = words[word..][..element.width.div_ceil(32) as usize].to_vec();
            if !is_extended {
                value[0] = self.builder.field(value[0], shift, element);
            }
            while value.len() < target.len() {
                let top = value[value.len() - 1];
                value.push(if element.signed {
                    self.builder.compute_with(Kind::ShiftRightSigned, top, 31)
                } else {
                    Reg::ZERO
                });
            }
            for (&to, from) in target.iter().zip(value) {
                self.builder.copy(to, from);
            }
        }
    }

    pub fn mov(&mut self, it: &Current<'a>) -> Decoded {
        if it.ty() == Ty::Pred {
            let to = self.destination(it)?[0];
            let from = match it.operand(1).name() {
                Some("%is_explicit_cluster") => {
                    let is_explicit = self.builder.preset(Preset::IsExplicitCluster);
                    self.builder.is_nonzero(is_explicit)
                }
                _ => self.condition(it.operand(1))?,
            };
            self.builder.copy_predicate(to, from);
            return Ok(());
        }
        let total = it.ty().bits() * u32::from(it.opcode.lanes());
        let mut side = |position: usize| {
            let operand = it.operand(position);
            let count = self.vector_length(it.operand(position))? as u32;
            if count == 0 || !count.is_power_of_two() || total / count < 8 {
                return wrong(operand.span, format!("this vector cannot hold {total} bits"));
            }
            let ty = if count == u32::from(it.opcode.lanes()) { it.ty() } else { Ty::untyped(total / count) };
            Ok((self.elements(operand, Some(ty), position == 0)?, ty.bits()))
        };
        let (targets, target_width) = side(0)?;
        let (sources, source_width) = side(1)?;
        if targets.len() as u32 * target_width != total || sources.len() as u32 * source_width != total {
            return wrong(it.syntax.span, format!("both sides must have {total} bits"));
        }
        let mut words = self.join_elements(&sources, source_width);
        if targets.len() > 1 || sources.len() > 1 {
            for word in words.iter_mut() {
                *word = self.builder.compute(Kind::Move, &[*word]);
            }
        }
        self.split_elements(&targets, &words, Int { width: target_width, signed: false }, targets.len() == 1);
        Ok(())
    }

    pub fn load(&mut self, it: &Current<'a>) -> Decoded {
        let targets = self.vector(it, 0, true)?;
        let address = self.accessed(it, 1)?;
        let element = Int { width: it.ty().bits(), signed: it.ty().is_signed() };
        let bytes = it.ty().bytes() * targets.len() as u32;
        let is_extended = targets.len() == 1 && !element.signed;
        if let Some(words) = self.parameter_words(address, bytes) {
            self.split_elements(&targets, &words, element, is_extended && bytes >= 4);
            return Ok(());
        }
        let volatile = it.opcode.choice(&["volatile", "relaxed", "acquire", "cv", "cg"]).is_some();
        let is_direct = bytes <= 16
            && (element.width >= 32 || is_extended)
            && targets.iter().all(|words| words.len() as u32 == element.width.div_ceil(32));
        let words: Vec<Reg> = match is_direct {
            true => targets.iter().flatten().copied().collect(),
            false => (0..bytes.div_ceil(4)).map(|_| self.builder.scratch()).collect(),
        };
        for (part, words) in words.chunks(4).enumerate() {
            self.builder.load(words, address.further(16 * part), bytes.min(16), volatile);
        }
        if !is_direct {
            self.split_elements(&targets, &words, element, is_extended);
        }
        if it.has("acquire") {
            self.builder.fence();
        }
        Ok(())
    }

    /// The words of a kernel's parameter as presets, since they are known before the kernel starts.
    fn parameter_words(&mut self, address: Address, bytes: u32) -> Option<Vec<Reg>> {
        let offset = u32::try_from(address.offset).ok().filter(|offset| offset + bytes <= self.parameter_bytes)?;
        let is_fixed = address.space == Space::Bank(0) && address.base == [Reg::ZERO; 2];
        let word = |at| self.builder.preset(Preset::Bank { bank: 0, offset: offset + at });
        is_fixed.then(|| (0..bytes).step_by(4).map(word).collect())
    }

    pub fn store(&mut self, it: &Current<'a>) -> Decoded {
        if it.has("bulk") {
            return self.clear_bulk(it);
        }
        let address = self.accessed(it, 0)?;
        let values = self.vector(it, 1, false)?;
        let bytes = it.ty().bytes() * values.len() as u32;
        if it.has("release") {
            self.builder.fence();
        }
        let is_volatile = it.opcode.choice(&["volatile", "relaxed", "release", "wt", "cg"]).is_some();
        let store = if is_volatile { Builder::volatile_store } else { Builder::store };
        for (part, words) in self.join_elements(&values, it.ty().bits()).chunks(4).enumerate() {
            store(&mut self.builder, words, address.further(16 * part), bytes.min(16));
        }
        self.complete_async(it, bytes)
    }

    pub fn atomic(&mut self, it: &Current<'a>) -> Decoded {
        if it.ty() == Ty::B128 {
            return self.exchange_quad(it);
        }
        let Some(number) = number(it.ty()) else { return self.refuse(it) };
        let update = Update::ALL[it.opcode.choice(&Update::NAMES).unwrap_or(0)];
        let at = usize::from(it.name() == "atom");
        let address = self.accessed(it, at)?;
        let values = self.vector(it, at + 1, false)?;
        let second = if update == Update::CompareAndSwap { self.source(it, at + 2)? } else { [Reg::ZERO; 2] };
        let bytes = it.ty().bytes();
        if it.has("release") || it.has("acq_rel") {
            self.builder.fence();
        }
        let mut olds = Vec::new();
        for (position, value) in values.iter().enumerate() {
            let old = self.builder.scratch_pair();
            let address = address.further(position * bytes as usize);
            let flush = address.space != Space::Shared && !it.has("noftz");
            let reduction = Reduction { update, number, bytes, flush };
            self.builder.reduce(old, address, reduction, [as_pair(value, Reg::ZERO), second]);
            olds.push(old);
        }
        if at == 1 {
            for (target, old) in self.vector(it, 0, true)?.iter().zip(olds) {
                for (&to, from) in target.iter().zip(old).take(bytes.div_ceil(4) as usize) {
                    self.builder.copy(to, from);
                }
            }
        }
        self.complete_async(it, bytes)
    }

    fn exchange_quad(&mut self, it: &Current<'a>) -> Decoded {
        let old = self.target(it.operand(0), Ty::B128)?;
        let address = self.accessed(it, 1)?;
        let first = self.words(it.operand(2), Ty::B128)?;
        if it.has("release") || it.has("acq_rel") {
            self.builder.fence();
        }
        if it.has("cas") {
            let new = self.words(it.operand(3), Ty::B128)?;
            self.builder.exchange_quad(&old, address, Some(&first), &new);
        } else {
            self.builder.exchange_quad(&old, address, None, &first);
        }
        Ok(())
    }

    /// Tells the `mbarrier` of a `st.async` or a `red.async` that its bytes are written.
    fn complete_async(&mut self, it: &Current<'a>, bytes: u32) -> Decoded {
        if it.has("mbarrier::complete_tx::bytes") {
            let barrier = self.accessed(it, 2)?;
            let bytes = self.builder.constant(bytes);
            self.builder.complete_transaction(barrier, bytes);
        }
        Ok(())
    }

    pub fn window(&mut self, it: &Current<'a>) -> Decoded {
        let to = self.destination(it)?;
        let (start, len) = match it.opcode.space() {
            Some(StateSpace::Param) => (PARAMETER_WINDOW.into(), WINDOW_BYTES.into()),
            space => match self.space(space) {
                Space::Shared => (SHARED_WINDOW.into(), WINDOW_BYTES.into()),
                Space::Local => (LOCAL_WINDOW.into(), WINDOW_BYTES.into()),
                Space::Bank(CONSTANT_BANK) => (self.unit.constants, self.unit.constant_bytes.into()),
                _ => (0, u64::MAX - GLOBAL_START),
            },
        };
        if it.name() == "isspacep" && self.unit.target >= 90 && (start == 0 || start == u64::from(SHARED_WINDOW)) {
            let address = self.computed(it.operand(1))?;
            let is_global = start == 0;
            let is_any_block = it.has("shared::cluster");
            self.builder.test_space(to[0], address, move |space, offset| match space {
                Space::Global => is_global && offset >= GLOBAL_START,
                Space::Shared => !is_global,
                Space::Remote(_) => is_any_block,
                _ => false,
            });
            return Ok(());
        }
        if it.name() == "isspacep" {
            let address = self.computed(it.operand(1))?;
            let address = self.untagged(address);
            let start = if len > WINDOW_BYTES.into() { GLOBAL_START } else { start };
            let offset = self.offset_by(address, start.wrapping_neg() as i64);
            let len = self.builder.constant_pair(len);
            self.builder.emit(Kind::LessUnsigned64, &to[..1], [offset, len].as_flattened());
            return Ok(());
        }
        let address = self.source(it, 1)?;
        if start == u64::from(SHARED_WINDOW) && self.unit.target >= 90 && it.ty().bytes() == 8 {
            self.shared_window(it, to, address);
            return Ok(());
        }
        let is_local = start == u64::from(LOCAL_WINDOW);
        let address = if is_local && it.has("to") { self.untagged(address) } else { address };
        let mut moved = self.offset_by(address, if it.has("to") { start.wrapping_neg() } else { start } as i64);
        if is_local && !it.has("to") && self.tags_local_addresses() {
            moved[1] = self.builder.scratch();
            self.builder.custom(&moved[1..], &[], |warp, _, outputs| {
                outputs[0] = row!(lane => owner_tag(warp.block, 32 * warp.index + lane));
                Ok(())
            });
        }
        self.builder.copy_pair(to, moved);
        Ok(())
    }

    fn tags_local_addresses(&self) -> bool {
        self.builder.is_checked() && self.unit.address_size == AddressSize::Bits64
    }

    /// A generic address without the checker's [`owner_tag`].
    fn untagged(&mut self, address: Pair) -> Pair {
        if !self.tags_local_addresses() {
            return address;
        }
        let plain = self.builder.scratch_pair();
        self.builder.scalar(
            plain,
            &[address],
            |[address, ..]| if is_tagged(address) { address & 0xffff_ffff } else { address },
        );
        plain
    }

    pub fn stack(&mut self, it: &Current<'a>) -> Decoded {
        if it.name() == "stackrestore" {
            let end = self.word(it, 0)?;
            self.builder.copy(Reg::LOCAL_END, end);
            return Ok(());
        }
        let to = self.destination(it)?;
        let mut address = Reg::LOCAL_END;
        if it.name() == "alloca" {
            let alignment = if it.count() > 2 { it.immediate(2)?.clamp(8, 1 << 23) as u32 } else { 8 };
            let bytes = self.word(it, 1)?;
            self.has_dynamic_stack = true;
            address = self.builder.scratch();
            self.grow_stack(address, bytes, alignment);
        }
        self.builder.copy_pair(to, [address, Reg::ZERO]);
        Ok(())
    }

    /// Decodes `cp.async`. The copy happens at once, so only the checker has anything to wait for.
    pub fn copy_async(&mut self, it: &Current<'a>) -> Decoded {
        if it.opcode.choice(&["ca", "cg"]).is_none() {
            if !it.has("wait_group") {
                self.builder.marker(Mark::CommitCopies, &[]);
            }
            if !it.has("commit_group") {
                let latest = if it.has("wait_group") { it.immediate(0)?.min(u32::MAX.into()) as u32 } else { 0 };
                self.builder.marker(Mark::AwaitCopies(latest), &[]);
            }
            return Ok(());
        }
        let to = self.address(it.operand(0), Some(StateSpace::Shared))?;
        let from = self.address(it.operand(1), Some(StateSpace::Global))?;
        let bytes @ (4 | 8 | 16) = it.immediate(2)? as usize else {
            return wrong(it.operand(2).span, "the size is 4, 8 or 16");
        };
        let wanted = if it.count() - usize::from(it.has("L2::cache_hint")) < 4 {
            self.builder.constant(bytes as u32)
        } else if let (None, Ok(ignore)) = (it.operand(3).int(), self.condition(it.operand(3))) {
            self.builder.number_if(ignore.negated_if(true), bytes as u32)
        } else {
            self.word(it, 3)?
        };
        self.builder.copy_async(to, from, bytes, wanted);
        Ok(())
    }
}
