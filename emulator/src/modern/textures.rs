//! Texture and surface instructions. There is one level of detail, so levels and gradients change nothing.
//!
//! A handle has 32 bits here. That of an object is the one that the host bound. That of a reference is a greater number,
//! which the driver puts into bank 0, after the kernel's parameters.

use gpuc_isa_modern::{Constant, Control, Opcode, Operand, RZ, Shown, Value};

use super::current::Current;
use super::kernel::Decoder;
use crate::emit::atomic::Update;
use crate::emit::texture::SurfaceUse;
use crate::engine::{Kind, lanes_of};
use crate::limits::TEXTURE_HANDLES;
use crate::numeric::bits::Int;
use crate::numeric::float::{Format, Rounding};
use crate::program::{Cond, Pair, Preset, Reg};
use crate::texture::{Fetch, Geometry, Outside, SurfaceAccess};

/// A texture or surface reference that a kernel uses.
#[derive(Clone, Copy)]
pub struct Reference {
    /// Where its handle is in bank 0.
    pub offset: u32,
    /// The address of its variable, to which the host binds a texture.
    pub variable: u64,
}

const HINTS: [&str; 12] = ["EF", "EL", "LU", "EU", "NA", "NODEP", "NDV", "STRONG", "CTA", "SM", "GPU", "SYS"];

pub fn three(words: &[Reg]) -> [Reg; 3] {
    [0, 1, 2].map(|axis| words.get(axis).copied().unwrap_or(Reg::ZERO))
}

/// The sources, without the marks that only the scheduler reads, which follow the mask of channels.
fn sources<'a>(it: &Current<'a>) -> Vec<&'a Operand> {
    let is_scheduling_mark = |operand: &Operand| operand.number_bit >= Some(Control::FIRST_BIT as u8);
    it.values().into_iter().filter(|operand| !is_scheduling_mark(operand)).collect()
}

/// The geometry, and whether a layer comes before the coordinates.
fn shape(name: &str) -> Option<(Geometry, bool)> {
    let geometry = match name.trim_start_matches("ARRAY_") {
        "1D" => Geometry::Flat(1),
        "2D" => Geometry::Flat(2),
        "3D" => Geometry::Flat(3),
        "CUBE" => Geometry::Cube,
        _ => return None,
    };
    Some((geometry, name.starts_with("ARRAY_")))
}

impl Decoder<'_> {
    /// The word at a fixed place in a constant bank, which may be the handle of a reference.
    pub fn bank_word(&mut self, bank: u8, offset: u32) -> Reg {
        match self.references.iter().position(|reference| bank == 0 && reference.offset == offset) {
            Some(position) => self.builder.constant(TEXTURE_HANDLES + position as u32),
            None => self.builder.preset(Preset::Bank { bank, offset }),
        }
    }

    /// The handle in the operands that follow an instruction's registers.
    fn named_handle(&mut self, operands: &[&Operand]) -> Option<Reg> {
        let is_unused = |operand: &Operand| operand.shown == Shown::Omitted || operand.value == Value::Integer(0);
        match operands {
            [Operand { value: Value::Integer(bank), .. }, Operand { value: Value::Integer(word), .. }] => {
                let constant = Constant { bank: *bank as u8, index: None, uniform: None, offset: 4 * *word as i32 };
                self.raw(&Operand::new(Value::Constant(constant)), 0)
            }
            [handle, rest @ ..] if rest.iter().all(|operand| is_unused(operand)) => self.word(handle),
            _ => None,
        }
    }

    /// The key under which the host has bound the texture of a handle.
    pub fn binding(&mut self, handle: Reg) -> Pair {
        if self.references.is_empty() {
            return [handle, Reg::ZERO];
        }
        let references = self.references.clone();
        let key = self.builder.scratch_pair();
        self.builder.scalar(key, &[[handle, Reg::ZERO]], move |[handle, ..]| {
            let reference = references.get((handle as u32).wrapping_sub(TEXTURE_HANDLES) as usize);
            reference.map_or(handle, |found| found.variable)
        });
        key
    }

    fn all_words(&mut self, operand: &Operand) -> Option<Vec<Reg>> {
        self.words(operand, operand.width.into())
    }

    pub fn packed_halves(&mut self, singles: &[Reg], rounding: Rounding) -> Vec<Reg> {
        for &word in singles {
            self.builder.scalar32(word, &[word], move |[bits, ..]| {
                Format::F16.encode(f32::from_bits(bits).into(), rounding) as u32
            });
        }
        singles.chunks(2).map(|halves| self.builder.pack(halves, 16)).collect()
    }

    /// Writes the channels in the mask. The second destination gets the first of them.
    fn deliver(&mut self, it: &Current, channels: [Reg; 4], mask: &Operand) -> Option<()> {
        let mask = mask.value.bits()?;
        let mut words: Vec<Reg> = (0..4).filter(|channel| mask >> channel & 1 != 0).map(|at| channels[at]).collect();
        if it.has("F16") {
            words = self.packed_halves(&words, it.rounding());
        }
        let mut words = words.into_iter();
        let registers: Vec<_> =
            it.instruction.destinations().filter(|to| matches!(to.value, Value::Register(_))).collect();
        for operand in registers.into_iter().rev() {
            for (further, word) in words.by_ref().take(operand.width.into()).enumerate() {
                let to = self.target(operand, further);
                self.builder.copy(to, word);
            }
        }
        self.report_residency(it);
        Some(())
    }

    /// The predicate result says that a sparse texture has no memory at that place, which is never so here.
    fn report_residency(&mut self, it: &Current) {
        let [is_missing, _] = self.predicate_targets(it);
        if is_missing != Reg::SINK {
            self.builder.copy_predicate(is_missing, Cond::NEVER);
        }
    }

    pub fn texture(&mut self, it: &Current) -> Option<()> {
        it.allow(&HINTS);
        it.allow(&["SCR", "LZ", "CL"]);
        if it.has("DC") || it.has("MS") {
            return self.refuse("its textures have neither depths to compare nor several samples");
        }
        let channels = [("R", 0), ("G", 1), ("B", 2), ("A", 3)];
        let gather = if it.opcode == Opcode::TLD4 { it.choice(&channels) } else { None };
        let operands = sources(it);
        let [first, second, named @ .., Operand { value: Value::Name(name), .. }, mask] = &operands[..] else {
            return None;
        };
        let (geometry, is_layered) = shape(name)?;
        let mut words = [self.all_words(first)?, self.all_words(second)?].concat();
        let count = usize::from(is_layered) + geometry.coordinates();
        let handle = match named {
            [] => {
                it.allow(&["B"]);
                // Only `TXD` has the handle before its coordinates.
                let at = if it.opcode == Opcode::TXD { 0 } else { count };
                (at < words.len()).then(|| words.remove(at))?
            }
            _ => self.named_handle(named)?,
        };
        let (layer, place, packed_offsets) = if it.opcode == Opcode::TXD {
            // The word after the coordinates has the layer in its low half, and the offsets in its high half.
            let last = *words.get(geometry.coordinates())?;
            let offsets = self.builder.compute_with(Kind::ShiftRightUnsigned, last, 16);
            (last, three(&words[..geometry.coordinates()]), offsets)
        } else {
            let has_level = it.has("LL") || it.has("LB");
            let offsets = words.get(count + usize::from(has_level)).copied().unwrap_or(Reg::ZERO);
            (words[0], three(words.get(is_layered.into()..count)?), offsets)
        };
        let layer = if is_layered { self.builder.compute_with(Kind::And, layer, 0xffff) } else { Reg::ZERO };
        let (spacing, width) = if gather.is_some() { (8, 6) } else { (4, 4) };
        let offsets = [0, 1, 2].map(|axis| match it.has("AOFFI") && axis < geometry.coordinates() as u32 {
            true => self.builder.field(packed_offsets, axis * spacing, Int { width, signed: true }),
            false => Reg::ZERO,
        });
        let key = self.binding(handle);
        let fetch = Fetch { geometry, by_index: it.opcode == Opcode::TLD, gather };
        let texel = self.builder.fetch(fetch, key, layer, place, offsets);
        self.deliver(it, texel, mask)
    }

    pub fn texture_query(&mut self, it: &Current) -> Option<()> {
        it.allow(&["NODEP", "B"]);
        let operands = sources(it);
        let [first, query, named @ .., mask] = &operands[..] else { return None };
        let handle = if named.is_empty() { self.word(first)? } else { self.named_handle(named)? };
        let key = self.binding(handle);
        let is_extent = query.value == Value::Name("TEX_HEADER_DIMENSION");
        if !is_extent && (query.value, mask.value) != (Value::Name("TEX_HEADER_TEXTURE_TYPE"), Value::Integer(4)) {
            return self.refuse("it knows only a texture's extents and its numbers of levels and samples");
        }
        let answers = [0, 1, 2, 3].map(|channel| {
            let answer = self.builder.scratch();
            let extent = move |extent: [u32; 3]| extent.get(channel).copied().filter(|_| is_extent);
            self.builder.query_texture(answer, key, move |texture| extent(texture.extent).unwrap_or(1));
            answer
        });
        self.deliver(it, answers, mask)
    }

    /// Decodes a move to `MACTIVE`. With `.PQUAD` it wakes all four lanes of each quad that has an active one, and
    /// without it gives back the lanes that ran before. In between, code computes a level of detail by hand.
    pub fn set_active_lanes(&mut self, it: &Current) -> Option<()> {
        let fills_quads = it.has("PQUAD");
        if self.builder.guard != Cond::ALWAYS || fills_quads == self.has_filled_quads || self.collective.is_some() {
            return self.refuse("it changes the active lanes only to fill their quads for a while");
        }
        self.has_filled_quads = fills_quads;
        // The passes that tidy a block take its lanes to stay the same, so the filled quads get a block of their own.
        let next = self.builder.label();
        if fills_quads {
            self.builder.bind(next);
        }
        self.builder.custom(&[], &[], move |warp, _, _| {
            warp.fill_quads(fills_quads);
            Ok(())
        });
        if !fills_quads {
            self.builder.bind(next);
        }
        Some(())
    }

    /// The sums within a quad from which code computes a level of detail by hand. A pair of letters for each lane says
    /// how its two sources are taken: positive, negative or as zero.
    pub fn quad_addition(&mut self, it: &Current) -> Option<()> {
        it.allow(&["NDV"]);
        let [a, b, Operand { value: Value::Name(signs), .. }] = it.sources()? else { return None };
        let sources = [self.word(a)?, self.word(b)?];
        let signs = signs.as_bytes();
        let to = self.result(it)?;
        self.builder.custom(&[to], &sources, move |warp, inputs, outputs| {
            for lane in lanes_of(warp.mask) {
                let [a, b] = [0, 1].map(|source| match signs[lane % 4 * 2 + source] {
                    b'P' => f32::from_bits(inputs[source][lane]),
                    b'N' => -f32::from_bits(inputs[source][lane]),
                    _ => 0.0,
                });
                outputs[0][lane] = (a + b).to_bits();
            }
            Ok(())
        });
        Some(())
    }

    pub fn surface(&mut self, it: &Current) -> Option<()> {
        it.allow(&HINTS);
        if !(it.has("D") && it.has("BA")) {
            return self.refuse("its surfaces are addressed only in bytes, and convert nothing");
        }
        let operands = it.values();
        let (place, value, named) = match operands[..] {
            [place, ref named @ ..] if it.opcode == Opcode::SULD => (place, None, named),
            [place, value, ref named @ ..] => (place, Some(value), named),
            _ => return None,
        };
        let Value::Address(address) = place.value else { return None };
        let words =
            self.words(&Operand::new(Value::Register(address.base.unwrap_or(RZ))), address.base_width.into())?;
        let dimensions = [
            ("1D", false),
            ("1D_BUFFER", false),
            ("2D", false),
            ("3D", false),
            ("2D_ARRAY", false),
            ("1D_ARRAY", true),
        ];
        let place = if it.choice(&dimensions)? { [words[0], Reg::ZERO, words[1]] } else { three(&words) };
        let outside = it.choice(&[("IGN", Outside::Ignore), ("TRAP", Outside::Trap)]).unwrap_or(Outside::Clamp);
        let sizes = [("U8", 1), ("U16", 2), ("S32", 4), ("64", 8), ("U64", 8), ("S64", 8), ("128", 16)];
        let access = SurfaceAccess { bytes: it.choice(&sizes).unwrap_or(4), outside };
        let handle = self.named_handle(named)?;
        let key = self.binding(handle);
        let count = access.bytes.div_ceil(4) as usize;
        match value {
            None => {
                let words: Vec<Reg> = (0..count).map(|_| self.builder.scratch()).collect();
                self.builder.surface(access, key, place, SurfaceUse::Load(&words));
                self.set_result(it, &words)?;
                self.report_residency(it);
            }
            Some(value) if it.opcode == Opcode::SUST => {
                let words = self.words(value, count)?;
                self.builder.surface(access, key, place, SurfaceUse::Store(&words));
            }
            Some(value) => {
                let update = Update::ALL[it.position_in(&Update::NAMES)?];
                let int = Int { width: 8 * access.bytes, signed: it.has("S32") || it.has("S64") };
                let value = self.pair(value, count)?;
                let update = Box::new(move |old, value| update.integer(int, old, value, 0));
                self.builder.surface(access, key, place, SurfaceUse::Update(value, update));
            }
        }
        Some(())
    }
}
