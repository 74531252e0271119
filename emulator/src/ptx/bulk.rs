//! PTX's bulk and tensor copies, and its changes to tensor maps.

use gpuc_isa_ptx::syntax::OperandKind;
use gpuc_isa_ptx::{StateSpace, Ty};

use super::conversions::number;
use super::instruction::Current;
use super::kernel::Decoder;
use super::{Decoded, wrong};
use crate::emit::atomic::{Reduction, Update};
use crate::emit::bulk::{Completion, TensorBox, offset_bits, read_tensor_map};
use crate::engine::lanes_of;
use crate::program::{Address, Mark, Reg, Space, wide};
use crate::tensor_map::{Field, TensorElement};

fn update(it: &Current) -> Option<Update> {
    it.opcode.choice(&Update::NAMES).map(|position| Update::ALL[position])
}

impl<'a> Decoder<'a> {
    /// An address of a copy. `side` is 0 for the space of the destination, and 1 for that of the source.
    fn copied_address(&mut self, it: &Current<'a>, position: usize, side: usize) -> Decoded<Address> {
        let mut spaces = it.opcode.modifiers.iter().copied().filter(|word| StateSpace::parse(word).is_some());
        let space = spaces.nth(side).unwrap_or_default();
        let address = self.address(it.operand(position), StateSpace::parse(space))?;
        Ok(if space == "shared::cluster" { self.builder.in_cluster(address) } else { address })
    }

    fn completion(&mut self, it: &Current<'a>, position: usize) -> Decoded<Completion> {
        let barrier = self.copied_address(it, position, 0)?;
        let mask = it
            .has("multicast::cluster")
            .then(|| self.words(it.operand(position + 1 + usize::from(it.has("im2col"))), Ty::B16));
        Ok(Completion { barrier, blocks: mask.transpose()?.map(|words| words[0]) })
    }

    pub fn bulk_copy(&mut self, it: &Current<'a>) -> Decoded {
        if it.opcode.choice(&["prefetch", "commit_group", "wait_group"]).is_some() {
            return Ok(());
        }
        let is_unmodelled = |word: &&str| {
            word.starts_with("im2col::")
                || word.starts_with("tile::")
                || ["ignore_oob", "cp_mask", "cta_group::2"].contains(word)
        };
        if it.opcode.modifiers.iter().any(is_unmodelled) {
            return self.refuse(it);
        }
        if it.has("tensor") {
            return self.tensor_copy(it);
        }
        let to = self.copied_address(it, 0, 0)?;
        let from = self.copied_address(it, 1, 1)?;
        let bytes = self.word(it, 2)?;
        let completion = (!it.has("bulk_group")).then(|| self.completion(it, 3)).transpose()?;
        let reduction = update(it).zip(number(it.ty()));
        let reduction =
            reduction.map(|(update, number)| Reduction { update, number, bytes: it.ty().bytes(), flush: true });
        self.builder.copy_bulk(to, Some(from), bytes, reduction, completion);
        Ok(())
    }

    fn tensor_copy(&mut self, it: &Current<'a>) -> Decoded {
        let loads = !it.has("bulk_group");
        let tensor = it.operand(loads.into());
        let OperandKind::Address([map, corner]) = tensor.kind else {
            return wrong(tensor.span, "a tensor map and coordinates in square brackets are needed here");
        };
        let map = Address { space: Space::Generic, base: self.computed(map)?, offset: 0 };
        let corner: Vec<_> = self.elements(corner, Some(Ty::B32), false)?.iter().map(|words| words[0]).collect();
        let rank = it.opcode.choice(&["1d", "2d", "3d", "4d", "5d"]).unwrap_or(0) + 1;
        if corner.len() != rank {
            return wrong(tensor.span, format!("`{}` needs {rank} coordinates here", it.opcode.text));
        }
        let side = usize::from(!loads);
        let mut offsets = it.has("im2col_no_offs").then_some(Reg::ZERO);
        if it.has("im2col") {
            if it.count() < 4 + usize::from(it.has("multicast::cluster")) {
                return wrong(it.syntax.span, format!("`{}` needs offsets", it.opcode.text));
            }
            let parts: Vec<Reg> =
                self.elements(it.operand(3), Some(Ty::B16), false)?.iter().map(|words| words[0]).collect();
            if parts.len() + 2 != rank {
                return wrong(it.operand(3).span, "there must be two offsets fewer than coordinates");
            }
            offsets = Some(self.builder.pack(&parts, offset_bits(rank)));
        }
        let tensor = TensorBox { map, corner, shared: self.copied_address(it, side, side)?, offsets };
        if loads {
            let completion = self.completion(it, 2)?;
            self.builder.load_tensor(tensor, completion);
        } else {
            self.builder.store_tensor(tensor, update(it));
        }
        Ok(())
    }

    /// Decodes `st.bulk`, which writes zeros.
    pub fn clear_bulk(&mut self, it: &Current<'a>) -> Decoded {
        let to = self.accessed(it, 0)?;
        let bytes = self.word(it, 1)?;
        self.builder.copy_bulk(to, None, bytes, None, None);
        Ok(())
    }

    pub fn change_tensor_map(&mut self, it: &Current<'a>) -> Decoded {
        if it.has("cp_fenceproxy") {
            return self.publish_tensor_map(it);
        }
        let address = self.accessed(it, 0)?;
        let value = self.source(it, it.count() - 1)?;
        let axis = if it.count() > 2 { it.immediate(1)? } else { 0 };
        if axis > 4 - u64::from(it.has("global_stride")) {
            return wrong(it.operand(1).span, "a tensor map has no such axis");
        }
        let axis = axis as u32;
        let fields = [
            ("global_address", Field::Address),
            ("rank", Field::Rank),
            ("global_stride", Field::Stride(axis)),
            ("elemtype", Field::Element),
            ("interleave_layout", Field::Interleave),
            ("swizzle_mode", Field::Swizzle),
            ("fill_mode", Field::Fill),
            ("box_dim", Field::BoxExtent(axis)),
            ("global_dim", Field::Extent(axis)),
            ("element_stride", Field::Step(axis)),
        ];
        let constant = self.builder.constant_value(value[0]);
        let field = match (fields.into_iter().find(|(name, _)| it.has(name)), constant) {
            (None, Some(0)) => return Ok(()),
            (None, _) | (Some((_, Field::Element)), Some(13..)) | (Some((_, Field::Swizzle)), Some(4..)) => {
                return self.refuse(it);
            }
            (Some((_, field)), _) => field,
        };
        self.builder.custom(&[], &[address.base, value].concat(), move |warp, inputs, _| {
            for lane in lanes_of(warp.mask) {
                let start = address.of_lane(inputs, 0, lane);
                let old = read_tensor_map(warp, address.space, lane, start)?;
                let mut words = old;
                match (field, wide(inputs, 2, lane)) {
                    // PTX numbers the two kinds of TF32 after the other types.
                    (Field::Element, kind @ 11..) => {
                        field.set(&mut words, TensorElement::F32 as u64 + kind - 11);
                        Field::Tf32.set(&mut words, 1);
                    }
                    (_, value) => field.set(&mut words, value),
                }
                for (position, word) in (0..).zip(words).filter(|&(position, word)| word != old[position as usize]) {
                    warp.store(address.space, lane, start + 4 * position, &word.to_le_bytes())?;
                }
            }
            Ok(())
        });
        self.builder.mark_last(Mark::BulkStore);
        Ok(())
    }

    /// Copies a map from shared to global memory, once the whole warp is here.
    fn publish_tensor_map(&mut self, it: &Current<'a>) -> Decoded {
        self.builder.branch_on_guard();
        let to = self.copied_address(it, 0, 0)?;
        let from = self.copied_address(it, 1, 1)?;
        self.builder.in_whole_warp(&[], &[to.base, from.base].concat(), move |warp, inputs, _| {
            let lane = warp.first_lane();
            let words = read_tensor_map(warp, from.space, lane, from.of_lane(inputs, 2, lane))?;
            (0..).step_by(4).zip(words).try_for_each(|(offset, word)| {
                warp.store(to.space, lane, to.of_lane(inputs, 0, lane).wrapping_add(offset), &word.to_le_bytes())
            })
        });
        self.builder.fence();
        Ok(())
    }
}
