//! Textures and surfaces that are named by a handle. Up to sm_89 the handle is among an instruction's general registers,
//! and from sm_90 on it is in a uniform one.

use gpuc_isa_ptx::{Mnemonic, Modifier, Ty};
use gpuc_middle::{OpaqueOperand, Scalar, Scope};
use smallvec::SmallVec;

use super::{PtxInst, lanes_of};
use crate::modern::abi;
use crate::modern::draft::{Address, Arg};
use crate::modern::family::{Extent, Order, PREDICATE, Role};
use crate::modern::select::Selector;
use crate::modern::select::emit::flag;
use crate::modern::select::logic::CHOICE;
use crate::modern::select::memory::{Run, size_name};
use crate::modern::word::*;

#[derive(Clone, Copy)]
struct Geometry {
    /// Its names for a texture and for a surface.
    names: [&'static str; 2],
    axes: usize,
    is_layered: bool,
}

const fn geometry(texture: &'static str, surface: &'static str, axes: usize, is_layered: bool) -> Geometry {
    Geometry { names: [texture, surface], axes, is_layered }
}

const GEOMETRIES: [(Modifier, Geometry); 7] = [
    (Modifier::N1d, geometry("1D", "1D", 1, false)),
    (Modifier::N2d, geometry("2D", "2D", 2, false)),
    (Modifier::N3d, geometry("3D", "3D", 3, false)),
    (Modifier::A1d, geometry("ARRAY_1D", "1D_ARRAY", 1, true)),
    (Modifier::A2d, geometry("ARRAY_2D", "2D_ARRAY", 2, true)),
    (Modifier::Cube, geometry("CUBE", "", 3, false)),
    (Modifier::Acube, geometry("ARRAY_CUBE", "", 3, true)),
];

/// The level of detail that ptxas asks for where PTX names none, before sm_100.
const BASE_LEVEL: Word = Word::float(-32.0);

type Args<'a> = SmallVec<[Arg<'a>; 10]>;

impl Selector<'_, '_> {
    pub fn expand_texture(&mut self, ptx: &PtxInst) -> Option<Words> {
        let mnemonic = ptx.opcode.mnemonic;
        let OpaqueOperand::Address(place, 0) =
            &ptx.opaque.operands[usize::from(!matches!(mnemonic, Mnemonic::Sust | Mnemonic::Sured))]
        else {
            return None;
        };
        let handle = self.opaque_source(place.first()?, ptx.args)?[0];
        let coordinates = match &place[1..] {
            [] => return self.query_extent(ptx, handle),
            [coordinates] => self.vector_words(coordinates, ptx, 1)?,
            _ => return None,
        };
        let geometry = ptx.opcode.choose(&GEOMETRIES)?;
        let coordinates = coordinates.get(..geometry.axes + usize::from(geometry.is_layered))?;
        match mnemonic {
            Mnemonic::Tex | Mnemonic::Tld4 => self.fetch(ptx, handle, geometry, coordinates),
            _ => self.access_surface(ptx, handle, geometry, coordinates),
        }
    }

    /// The operands that name a handle from sm_90 on. A texture's has a second word, for a sampler of its own.
    fn uniform_handle<'a>(&mut self, handle: Word, has_sampler: bool) -> Args<'a> {
        let mut args = Args::from_slice(&[Arg::In(self.in_uniform_scratch(handle))]);
        if has_sampler {
            self.effect(
                &["UMOV"],
                &[Word::uniform(abi::UNIFORM_SCRATCH + 1), Word::UNIFORM_ZERO].map(Arg::In),
                Order::Free,
            );
        }
        args.extend((self.arch < 100).then_some(Arg::Literal(0)));
        args
    }

    fn fetch(&mut self, ptx: &PtxInst, handle: Word, geometry: Geometry, given: &[Word]) -> Option<Words> {
        let operands = &ptx.opaque.operands;
        let (gathers, by_index) = (ptx.opcode.mnemonic == Mnemonic::Tld4, ptx.opcode.last_type() == Some(Ty::S32));
        let has_level = ptx.has(Modifier::Level);
        let extras = &operands[2 + usize::from(has_level)..];
        let (channels, resident) = match &operands[0] {
            OpaqueOperand::Pair(both) => (&both[0], Some(self.body.add_reg(PREDICATE))),
            channels => (channels, None),
        };
        let has_halves = ptx.has(Ty::F16) || ptx.has(Ty::F16x2);
        let mut coordinates = self.normalise_coordinates(geometry, given);
        let mut others = Run::from_slice(&[handle][..usize::from(self.arch < 90)]);
        let (opcode, level) = if ptx.has(Modifier::Grad) {
            let [along_x, along_y] = extras else { return None };
            let [along_x, along_y] = [self.vector_words(along_x, ptx, 1)?, self.vector_words(along_y, ptx, 1)?];
            // Here the handle comes first, and the layer last.
            coordinates.rotate_left(geometry.is_layered.into());
            coordinates.insert_from_slice(0, &std::mem::take(&mut others));
            others.extend(along_x.into_iter().zip(along_y).take(geometry.axes).flat_map(<[Word; 2]>::from));
            ("TXD", "")
        } else if gathers {
            ("TLD4", "")
        } else {
            let implied = (!by_index && self.arch < 100).then_some(BASE_LEVEL);
            let level = if has_level { Some(self.opaque_source(&operands[2], ptx.args)?[0]) } else { implied };
            others.extend(level);
            (if by_index { "TLD" } else { "TEX" }, if level.is_some() { "LL" } else { flag("LZ", by_index) })
        };
        let has_offsets = opcode != "TXD" && !extras.is_empty();
        if has_offsets {
            let [offsets @ OpaqueOperand::Vector(_)] = extras else { return None };
            let offsets = self.vector_words(offsets, ptx, 1)?;
            others.push(self.pack_offsets(offsets.get(..geometry.axes)?, if gathers { 8 } else { 4 }));
        }
        let is_spread = self.arch < 90 && opcode != "TXD" && coordinates.len() + others.len() <= 4;
        if is_spread {
            coordinates.append(&mut others);
            others.extend(coordinates.drain(coordinates.len().div_ceil(2)..));
        }
        let channel = ptx
            .opcode
            .choose(&[(Modifier::R, "R"), (Modifier::G, "G"), (Modifier::B, "B"), (Modifier::A, "A")])
            .unwrap_or_default();
        let name =
            [opcode, flag("SCR", is_spread), channel, flag("B", self.arch < 90), level, flag("AOFFI", has_offsets)];
        let is_used = |lane: &OpaqueOperand| matches!(*lane, OpaqueOperand::Result(at) if ptx.opaque.results.len() == 1 || self.used_parts >> at & 1 != 0);
        let mask = (0..)
            .zip(lanes_of(channels))
            .filter(|(_, lane)| gathers || is_used(lane))
            .fold(0, |all, (at, _)| all | 1 << at)
            .max(if has_halves { 0xf } else { 1u8 });
        let texels = self.generals(mask.count_ones() as usize);
        let (lower, upper) = texels.split_at(texels.len().min(2));
        let (first, second) = (self.registers(&coordinates), self.registers(&others));
        let mut args = Args::from_slice(&[Arg::Out(upper), Arg::Out(lower), Arg::Group(&first), Arg::Group(&second)]);
        args.insert_many(0, resident.map(Arg::Test));
        if self.arch >= 90 {
            args.extend(self.uniform_handle(handle, true));
        }
        args.extend([Arg::Name(geometry.names[0]), Arg::Mask(mask)]);
        self.effect(&name, &args, Order::Read(Extent::anywhere_in(Extent::GLOBAL))).role = Role::Effect;
        let mut texels = texels.iter().map(|&reg| Word::general(reg));
        let values =
            [0, 1, 2, 3].map(|at| narrow((mask >> at & 1 != 0).then(|| texels.next()).flatten().unwrap_or(Word::ZERO)));
        let mut values = match (ptx.has(Ty::F16x2), has_halves) {
            (true, _) => [0, 2].map(|at| narrow(self.halves_of(values[at][0], values[at + 1][0]))).to_vec(),
            (_, true) => values.map(|single| narrow(self.halves_of(single[0], Word::ZERO))).to_vec(),
            _ => values.to_vec(),
        };
        // The instruction's predicate says that a texel is missing.
        values.extend(resident.map(|reg| narrow(Word::predicate(reg).inverted())));
        self.deliver(&operands[0], ptx, &values)
    }

    fn pack_offsets(&mut self, offsets: &[Word], spacing: u32) -> Word {
        (0..).zip(offsets).fold(Word::ZERO, |packed, (axis, &offset)| {
            let moved = self.shift_left(offset, Word::number(axis * spacing));
            self.table([Word::number(((1 << spacing) - 1) << (axis * spacing)), moved, packed], CHOICE)
        })
    }

    /// A layer has 16 bits, and the longest axis of a direction in a cube has the length 1.
    fn normalise_coordinates(&mut self, geometry: Geometry, given: &[Word]) -> Run {
        let mut words = Run::from_slice(given);
        if geometry.is_layered {
            words[0] = self.extreme(given[0], Word::number(0xffff), false, true);
        }
        if let ("", [.., x, y, z]) = (geometry.names[1], &mut words[..]) {
            let longer = self.single_extreme(&["FMNMX"], false, x.float_absolute(), y.float_absolute());
            let longest = self.single_extreme(&["FMNMX"], false, longer, z.float_absolute());
            let scale = self.op(&["MUFU.RCP"], &[longest]);
            for axis in [x, y, z] {
                *axis = self.times(*axis, scale, false);
            }
        }
        words
    }

    fn query_extent(&mut self, ptx: &PtxInst, handle: Word) -> Option<Words> {
        let mask = ptx.opcode.choose(&[
            (Modifier::Width, 1),
            (Modifier::Height, 2),
            (Modifier::Depth, 4),
            (Modifier::NumMipmapLevels, 8),
        ]);
        let mask = mask.filter(|_| ptx.opcode.mnemonic == Mnemonic::Txq)?;
        let sources = self.registers(&[handle, ptx.word(0)][usize::from(self.arch >= 90)..]);
        let answer = self.generals(1);
        let mut args = Args::from_slice(&[
            Arg::Out(&[]),
            Arg::Out(&answer),
            Arg::Group(&sources),
            Arg::Name("TEX_HEADER_DIMENSION"),
        ]);
        if self.arch >= 90 {
            args.extend([self.uniform_handle(handle, true)[0], Arg::Literal(0)]);
        }
        args.push(Arg::Mask(mask));
        self.effect(&["TXQ", flag("B", self.arch < 90)], &args, Order::Read(Extent::anywhere_in(Extent::GLOBAL)));
        Some(narrow(Word::general(answer[0])))
    }

    fn access_surface(&mut self, ptx: &PtxInst, handle: Word, geometry: Geometry, given: &[Word]) -> Option<Words> {
        use Modifier::{Add, And, Max, Min, Or, Trap, Zero};
        ptx.has(Modifier::B).then_some(())?;
        let (mnemonic, ty, operands) = (ptx.opcode.mnemonic, ptx.opcode.last_type()?, &ptx.opaque.operands);
        let mut coordinates = Run::from_slice(given);
        coordinates.rotate_left(geometry.is_layered.into());
        let coordinates: Run = self.registers(&coordinates).into_iter().map(Word::general).collect();
        let address = Address::new(&coordinates, 0);
        let bytes = ty.bytes() * ptx.lanes();
        let edge = ptx.opcode.choose(&[(Trap, "TRAP"), (Zero, "IGN")]).unwrap_or_default();
        let named = if self.arch >= 90 {
            self.uniform_handle(handle, false)
        } else {
            Args::from_slice(&[Arg::In(self.register(handle))])
        };
        let everywhere = Extent::anywhere_in(Extent::GLOBAL);
        let strength = self.strong(ptx.caching().coherence.unwrap_or(Scope::Block));
        if mnemonic == Mnemonic::Suld {
            let regs = self.generals(bytes.div_ceil(4) as usize);
            let args = [&[Arg::Out(&regs), Arg::At(&address)], &named[..]].concat();
            self.effect(
                &["SULD.D.BA", geometry.names[1], size_name(bytes, false), strength, edge],
                &args,
                Order::Read(everywhere),
            );
            let words: Run = regs.into_iter().map(Word::general).collect();
            let values = self.unpack(Scalar::unsigned(ty.bytes()), ptx.lanes() as usize, &words);
            return self.deliver(&operands[0], ptx, &values);
        }
        let values = self.vector(&operands[1], ptx)?;
        let words = self.pack(ty.bytes(), &values);
        let regs = self.registers(&words);
        let args = [&[Arg::At(&address), Arg::Group(&regs)], &named[..]].concat();
        let name = match ptx.opcode.choose(&[(Add, "ADD"), (Min, "MIN"), (Max, "MAX"), (And, "AND"), (Or, "OR")]) {
            None => ["SUST.D.BA", geometry.names[1], "", size_name(bytes, false), strength, edge],
            Some(operation) => {
                let ty = [["", "S32"], ["U64", "S64"]][bytes as usize / 8][usize::from(ty.is_signed())];
                ["SURED.D.BA", geometry.names[1], operation, ty, self.strong(Scope::System), edge]
            }
        };
        self.effect(&name, &args, Order::Write(everywhere));
        Some(self.give(&[]))
    }
}
