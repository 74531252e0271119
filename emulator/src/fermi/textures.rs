//! Fermi's texture and surface instructions. A slot stands for one of the module's references.

use gpuc_isa_fermi::{Instruction, Key, Mod, Opcode, Operand, Value};

use super::kernel::Decoder;
use super::operands::immediate;
use crate::emit::atomic::Update;
use crate::emit::texture::SurfaceUse;
use crate::engine::Kind;
use crate::numeric::bits::Int;
use crate::program::{Pair, Reg};
use crate::texture::{Fetch, Geometry, Outside, SurfaceAccess};

/// The handles in a kernel's slots.
#[derive(Default)]
pub struct Slots {
    pub textures: Vec<u64>,
    pub surfaces: Vec<u64>,
}

impl Decoder<'_> {
    fn handle(&mut self, handles: &[u64], slot: Reg) -> Pair {
        if let Some(slot) = self.builder.constant_value(slot) {
            return self.builder.constant_pair(handles.get(slot as usize).copied().unwrap_or(0));
        }
        let (handles, handle) = (handles.to_vec(), self.builder.scratch_pair());
        self.builder
            .scalar(handle, &[[slot, Reg::ZERO]], move |[slot, ..]| handles.get(slot as usize).copied().unwrap_or(0));
        handle
    }

    /// With `.I`, the top nine bits of the first register are added to the slot.
    fn texture_handle(&mut self, it: &Instruction) -> Pair {
        let mut slot = self.word(&it.operands[3], 0);
        if it.has(Mod::I) {
            let first = self.word(&it.operands[1], 0);
            let more = self.builder.compute_with(Kind::ShiftRightUnsigned, first, 23);
            slot = self.builder.compute(Kind::Add, &[slot, more]);
        }
        self.handle(&self.slots.textures, slot)
    }

    /// The channels in the mask go to consecutive registers.
    fn deliver(&mut self, it: &Instruction, channels: [Reg; 4]) {
        let mask = immediate(&it.operands[6]);
        let wanted = channels.into_iter().zip(0..).filter(|(_, channel)| mask >> channel & 1 != 0);
        for (further, (value, _)) in wanted.enumerate() {
            self.builder.copy(self.target(&it.operands[0], further), value);
        }
    }

    pub fn texture(&mut self, it: &Instruction) -> Option<()> {
        let (Value::Name(shape), false) =
            (it.operands[5].value, it.has(Mod::Dc) || it.has(Mod::Ms) || it.has(Mod::Ptp))
        else {
            return None;
        };
        let (geometry, layered) = match shape {
            Mod::Dim1 | Mod::Array1 => (Geometry::Flat(1), shape == Mod::Array1),
            Mod::Dim2 | Mod::Array2 => (Geometry::Flat(2), shape == Mod::Array2),
            Mod::Dim3 => (Geometry::Flat(3), false),
            _ => (Geometry::Cube, shape == Mod::ArrayCube),
        };
        let (handle, first) = (self.texture_handle(it), self.word(&it.operands[1], 0));
        let layer = if layered { self.builder.compute_with(Kind::And, first, 0xffff) } else { Reg::ZERO };
        let place = [0, 1, 2].map(|axis| self.word(&it.operands[1], usize::from(layered || it.has(Mod::I)) + axis));
        let mut offsets = [Reg::ZERO; 3];
        if it.has(Mod::Aoffi) {
            let packed = self.word(&it.operands[2], usize::from(!matches!(it.get(Key::Mode), Mod::None | Mod::Lz)));
            let width = if it.opcode == Opcode::Tld4 { 8 } else { 4 };
            offsets = [0, 1, 2].map(|axis| self.builder.field(packed, axis * width, Int { width, signed: true }));
        }
        let gather = [Mod::R, Mod::G, Mod::B, Mod::A].iter().position(|&channel| channel == it.get(Key::Operation));
        let texel = self.builder.fetch(
            Fetch { geometry, by_index: it.opcode == Opcode::Tld, gather },
            handle,
            layer,
            place,
            offsets,
        );
        self.deliver(it, texel);
        Some(())
    }

    pub fn texture_query(&mut self, it: &Instruction) -> Option<()> {
        if it.operands[5].value != Value::Name(Mod::Dimension) {
            return None;
        }
        let handle = self.texture_handle(it);
        let answers = [0, 1, 2, 3].map(|axis| {
            let answer = self.builder.scratch();
            self.builder.query_texture(answer, handle, move |texture| texture.extent.get(axis).copied().unwrap_or(1));
            answer
        });
        self.deliver(it, answers);
        Some(())
    }

    pub fn surface(&mut self, it: &Instruction) -> Option<()> {
        let at = usize::from(it.opcode == Opcode::Suld);
        let (Value::Memory { base, .. }, true) = (it.operands[at].value, it.has(Mod::B) || it.opcode == Opcode::Sured)
        else {
            return None;
        };
        let axes = [Mod::Dim1, Mod::Dim2]
            .iter()
            .position(|&shape| shape == it.get(Key::Shape))
            .map_or(3, |position| position + 1);
        let mut place =
            [0, 1, 2].map(|axis| if axis < axes { self.word(&Operand::register(base), axis) } else { Reg::ZERO });
        let outside = match it.get(Key::Mode) {
            Mod::Ign => Outside::Ignore,
            Mod::Near => Outside::Clamp,
            _ => Outside::Trap,
        };
        let (slot, ty) = (self.word(&it.operands[2], 0), it.get(Key::Type));
        let (handle, access) = (self.handle(&self.slots.surfaces, slot), SurfaceAccess { bytes: ty.bytes(), outside });
        let words = 0..ty.bytes().div_ceil(4) as usize;
        if it.opcode == Opcode::Suld {
            let to: Vec<Reg> = words.map(|word| self.target(&it.operands[0], word)).collect();
            self.builder.surface(access, handle, place, SurfaceUse::Load(&to));
            let extended = self.builder.field(to[0], 0, super::operands::int(ty));
            self.builder.copy(to[0], extended);
        } else if it.opcode == Opcode::Sust {
            let values: Vec<Reg> = words.map(|word| self.word(&it.operands[1], word)).collect();
            self.builder.surface(access, handle, place, SurfaceUse::Store(&values));
        } else {
            // Its x counts texels of 32 bits.
            place[0] = self.builder.compute_with(Kind::ShiftLeft, place[0], 2);
            let position =
                Update::NAMES.iter().position(|name| name.eq_ignore_ascii_case(it.get(Key::Operation).name()))?;
            let (value, update) = (self.word(&it.operands[1], 0), move |old, value| {
                Update::ALL[position].integer(Int::U32, old, value, 0)
            });
            self.builder.surface(access, handle, place, SurfaceUse::Update([value, Reg::ZERO], Box::new(update)));
        }
        Some(())
    }
}
