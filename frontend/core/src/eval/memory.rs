//! The constant evaluator's memory.
//!
//! An object is an array of bytes, with a flag for each that has been set, and a side table of the addresses stored in
//! it. An object of a scalar type keeps its value whole, until something looks at only a part of it.

use std::collections::BTreeMap;
use std::ops::Range;

use gpuc_base::Span;

use super::machine::{Fault, Lvalue, Machine, Run, Stop, unknown};
use super::view::UnionKey;
use super::{Address, Base, Value, scalar};
use crate::limits;
use crate::types::{Bits, Repr, Type};

/// A slot of the memory is used again after its object is released. The generation tells the objects apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectId {
    slot: u32,
    generation: u32,
}

pub(super) struct Object<'a> {
    pub ty: Type,
    size: u64,
    generation: u32,
    is_alive: bool,
    /// The call that allocated the object, if it is on the heap.
    allocated_at: Option<Span>,
    /// That call was of `operator new[]`.
    is_array: bool,
    /// The object is one scalar, with this value if it has been set. The other fields are then empty.
    whole: Option<(Repr, Option<Value<'a>>)>,
    /// The object's bytes, up to the last that was written. The rest are zero.
    pub bytes: Vec<u8>,
    /// Whether each of `bytes` has been set. `rest_is_set` tells it for the bytes after them.
    is_set: Vec<bool>,
    rest_is_set: bool,
    pub addresses: BTreeMap<u64, Address<'a>>,
    /// As [`super::ConstantData::variants`].
    pub variants: BTreeMap<UnionKey, u8>,
}

#[derive(Default)]
pub(super) struct Memory<'a> {
    objects: Vec<Object<'a>>,
    free_slots: Vec<u32>,
    /// The total length of the objects' `bytes`.
    bytes: u64,
}

/// A copy of some bytes of an object, with the offsets counted from the first.
#[derive(Default)]
struct Excerpt<'a> {
    bytes: Vec<u8>,
    is_set: Vec<bool>,
    rest_is_set: bool,
    addresses: Vec<(u64, Address<'a>)>,
}

/// The part of `range` that a slice of this length has.
fn within(range: Range<u64>, length: usize) -> Range<usize> {
    range.start.min(length as u64) as usize..range.end.min(length as u64) as usize
}

/// Reads bits that start in the byte at `offset`. Bytes past the end are zero.
pub(super) fn bits_at(bytes: &[u8], offset: u64, bits: Bits) -> u128 {
    let window = &bytes[within(offset..offset + size_in_bytes(bits), bytes.len())];
    let placed = |(at, &byte): (usize, &u8)| match (8 * at as u32).checked_sub(bits.shift.into()) {
        Some(left) => u128::from(byte).checked_shl(left).unwrap_or(0),
        None => u128::from(byte).checked_shr(u32::from(bits.shift) - 8 * at as u32).unwrap_or(0),
    };
    scalar::extend(window.iter().enumerate().map(placed).fold(0, |all, part| all | part), bits.width.into(), false)
}

fn size_in_bytes(bits: Bits) -> u64 {
    (u64::from(bits.shift) + u64::from(bits.width)).div_ceil(8)
}

/// All the bits of a scalar.
pub(super) fn whole_bits(repr: Repr) -> Bits {
    let bytes = if let Repr::Int { bytes, .. } | Repr::Float { bytes } = repr { bytes } else { 1 };
    Bits { shift: 0, width: bytes * 8 }
}

impl<'a> Object<'a> {
    fn empty(&mut self) {
        self.bytes.clear();
        self.is_set.clear();
        self.rest_is_set = false;
        if !self.addresses.is_empty() {
            self.addresses.clear();
        }
        if !self.variants.is_empty() {
            self.variants.clear();
        }
    }

    fn grow(&mut self, length: u64) {
        self.bytes.resize(length as usize, 0);
        self.is_set.resize(length as usize, self.rest_is_set);
    }

    /// Writes a scalar to bytes that exist.
    fn write(&mut self, offset: u64, bits: Bits, value: Value<'a>, repr: Repr) {
        if let Value::Address(address) = value {
            self.addresses.insert(offset, address);
        }
        let mask = scalar::extend(u128::MAX, bits.width.into(), false);
        let new = scalar::to_bits(value, repr).unwrap_or(0) & mask;
        let byte_of = |all: u128, at: u32| match (8 * at).checked_sub(bits.shift.into()) {
            Some(right) => all.checked_shr(right).unwrap_or(0) as u8,
            None => all.checked_shl(u32::from(bits.shift) - 8 * at).unwrap_or(0) as u8,
        };
        let range = offset as usize..(offset + size_in_bytes(bits)) as usize;
        for (at, byte) in (0..).zip(&mut self.bytes[range.clone()]) {
            *byte = *byte & !byte_of(mask, at) | byte_of(new, at);
        }
        self.is_set[range].fill(true);
    }
}

impl<'a> Memory<'a> {
    fn allocate(&mut self, ty: Type, size: u64, repr: Repr, allocated_at: Option<Span>) -> ObjectId {
        let whole = (repr != Repr::Aggregate).then_some((repr, None));
        let Some(slot) = self.free_slots.pop() else {
            self.objects.push(Object {
                ty,
                size,
                generation: 0,
                is_alive: true,
                allocated_at,
                is_array: false,
                whole,
                bytes: Vec::new(),
                is_set: Vec::new(),
                rest_is_set: false,
                addresses: BTreeMap::new(),
                variants: BTreeMap::new(),
            });
            return ObjectId { slot: self.objects.len() as u32 - 1, generation: 0 };
        };
        let object = &mut self.objects[slot as usize];
        object.ty = ty;
        object.size = size;
        object.is_alive = true;
        object.allocated_at = allocated_at;
        object.whole = whole;
        ObjectId { slot, generation: object.generation }
    }

    pub fn allocate_on_heap(&mut self, size: u64, is_array: bool, span: Span) -> ObjectId {
        let id = self.allocate(Type::VOID, size, Repr::Aggregate, Some(span));
        self.objects[id.slot as usize].is_array = is_array;
        id
    }

    /// Releases an object of the heap. Returns false if the address is not the start of one of this kind.
    pub fn free(&mut self, address: Address<'a>, is_array: bool) -> bool {
        let Address { base: Base::Object(id), offset: 0, .. } = address else { return false };
        let is_allocated =
            self.live(id).is_some_and(|object| object.allocated_at.is_some() && object.is_array == is_array);
        if is_allocated {
            self.release(id);
        }
        is_allocated
    }

    /// Where an object of the heap was allocated, if one has not been freed.
    pub fn leak(&self) -> Option<Span> {
        self.objects.iter().filter(|object| object.is_alive).find_map(|object| object.allocated_at)
    }

    pub fn release(&mut self, id: ObjectId) {
        const KEPT_CAPACITY: usize = 1024;
        let object = &mut self.objects[id.slot as usize];
        self.bytes -= object.bytes.len() as u64;
        object.empty();
        object.bytes.shrink_to(KEPT_CAPACITY);
        object.is_set.shrink_to(KEPT_CAPACITY);
        object.is_alive = false;
        object.generation += 1;
        self.free_slots.push(id.slot);
    }

    pub fn is_on_heap(&mut self, address: Address<'a>) -> bool {
        self.slot_at(address).is_some_and(|object| object.allocated_at.is_some())
    }

    pub fn slot_at(&mut self, address: Address<'a>) -> Option<&mut Object<'a>> {
        let Base::Object(id) = address.base else { return None };
        Some(&mut self.objects[id.slot as usize]).filter(|object| object.generation == id.generation)
    }

    /// Starts a new lifetime in an object that a call owns.
    pub fn renew(&mut self, address: Address<'a>) {
        if let Some(object) = self.slot_at(address) {
            object.is_alive = true;
            object.whole = object.whole.map(|(repr, _)| (repr, None));
            object.variants.clear();
        }
    }

    pub fn end_lifetime(&mut self, address: Address<'a>) {
        if let Some(object) = self.slot_at(address) {
            object.is_alive = false;
        }
    }

    #[inline]
    fn live(&mut self, id: ObjectId) -> Option<&mut Object<'a>> {
        Some(&mut self.objects[id.slot as usize]).filter(|object| object.is_alive && object.generation == id.generation)
    }

    /// The value of the object that starts at this address, if that object is one scalar of this representation.
    #[inline]
    fn scalar_at(&mut self, lvalue: Lvalue<'a>, wanted: Repr) -> Option<&mut Option<Value<'a>>> {
        let (Address { base: Base::Object(id), offset: 0, .. }, None) = lvalue else { return None };
        self.live(id)?.whole.as_mut().filter(|whole| whole.0 == wanted).map(|whole| &mut whole.1)
    }

    /// An object as bytes, of which those in `range` are about to be used.
    pub fn as_bytes(&mut self, id: ObjectId, range: Range<u64>, span: Span) -> Run<&mut Object<'a>> {
        let object = self.live(id).ok_or(Stop::At(span, Fault::Dangling))?;
        if range.end > object.size {
            return Err(Stop::At(span, Fault::OutOfBounds));
        }
        if let Some((repr, Some(value))) = object.whole.take() {
            let size = object.size;
            object.grow(size);
            object.is_set.fill(true);
            object.write(0, whole_bits(repr), value, repr);
            self.bytes += size;
        }
        Ok(&mut self.objects[id.slot as usize])
    }
}

impl<'a> Machine<'_, 'a> {
    pub(super) fn allocate(&mut self, ty: Type) -> ObjectId {
        self.memory.allocate(ty, self.cx.size_of(ty), self.cx.repr(ty), None)
    }

    /// The size of what an address points into, if that is known.
    pub(super) fn size_of_base(&self, base: Base<'a>) -> Option<u64> {
        match base {
            Base::Object(id) => Some(&self.memory.objects[id.slot as usize])
                .filter(|object| object.generation == id.generation)
                .map(|object| object.size),
            Base::String(bytes) => Some(bytes.len() as u64),
            Base::Variable(id) => Some(self.cx.size_of(self.cx.variables[id].ty)).filter(|&size| size > 0),
            Base::Null | Base::Function(_) => None,
        }
    }

    fn pointer_bytes(&self) -> u64 {
        self.cx.options.address_size.bytes().into()
    }

    /// The offsets at which a stored address would overlap these bytes.
    fn near(&self, range: &Range<u64>) -> Range<u64> {
        range.start.saturating_sub(self.pointer_bytes() - 1)..range.end
    }

    /// The bytes of a string or a constant variable, and the stored addresses that overlap `range`.
    fn constant_bytes(&self, base: Base<'a>, range: &Range<u64>, span: Span) -> Run<super::ConstantData<'a>> {
        let data = match base {
            Base::String(bytes) => Some(super::ConstantData::of(bytes, &[])),
            Base::Variable(id) => {
                let variable = &self.cx.variables[id];
                if self.is_pedantic && variable.lacks_constexpr {
                    return Err(Stop::At(span, Fault::LacksConstexpr));
                }
                variable.constant_data.copied().filter(|_| variable.is_constant || variable.is_literal)
            }
            Base::Null if range.start == 0 => return Err(Stop::At(span, Fault::NullPointer)),
            _ => None,
        };
        let data = data.ok_or(unknown(span))?;
        if range.end > self.size_of_base(base).unwrap_or(0) {
            return Err(Stop::At(span, Fault::OutOfBounds));
        }
        let near = self.near(range);
        let [first, last] = [near.start, near.end].map(|bound| data.addresses.partition_point(|it| it.0 < bound));
        Ok(super::ConstantData { addresses: &data.addresses[first..last], ..data })
    }

    #[inline]
    pub(super) fn load(&mut self, lvalue: Lvalue<'a>, ty: Type, span: Span) -> Run<Value<'a>> {
        let repr = self.cx.repr(ty);
        if self.is_strict && ty.is_volatile() {
            return Err(unknown(span));
        }
        match self.memory.scalar_at(lvalue, repr) {
            _ if matches!(repr, Repr::Aggregate | Repr::Void) => Ok(Value::Address(lvalue.0)),
            _ if ty.unqualified() == Type::NULLPTR => Ok(Value::Int(0)),
            Some(value) => value.ok_or(Stop::At(span, Fault::Uninitialised)),
            None => self.load_bytes(lvalue, repr, span),
        }
    }

    fn load_bytes(&mut self, (at, bits): Lvalue<'a>, repr: Repr, span: Span) -> Run<Value<'a>> {
        self.check_use(at, false, span)?;
        let bits = bits.unwrap_or(whole_bits(repr));
        let range = at.offset..at.offset.saturating_add(size_in_bytes(bits));
        let near = self.near(&range);
        let (number, address) = if let Base::Object(id) = at.base {
            let object = self.memory.as_bytes(id, range.clone(), span)?;
            let is_within = range.end <= object.bytes.len() as u64;
            let flags = &object.is_set[within(range.clone(), object.bytes.len())];
            if flags.contains(&false) || !is_within && !object.rest_is_set {
                return Err(Stop::At(span, Fault::Uninitialised));
            }
            (bits_at(&object.bytes, at.offset, bits), object.addresses.range(near).next().map(|(&at, &to)| (at, to)))
        } else {
            let data = self.constant_bytes(at.base, &range, span)?;
            (bits_at(data.bytes, at.offset, bits), data.addresses.first().copied())
        };
        match address {
            None => Ok(scalar::from_bits(scalar::extend(number, bits.width.into(), repr.is_signed()), repr)),
            Some((offset, address)) if offset == at.offset && range.end - offset == self.pointer_bytes() => {
                Ok(Value::Address(address))
            }
            Some(_) => Err(unknown(span)),
        }
    }

    /// Returns the object at `at`, ready for a write of `size` bytes. Addresses stored in that range are dropped, and
    /// the object's bytes reach to `stored` bytes past `at`, if that is given.
    fn prepare(&mut self, at: Address<'a>, size: u64, stored: Option<u64>, span: Span) -> Run<&mut Object<'a>> {
        let id = match at.base {
            Base::Object(id) => id,
            Base::Null if at.offset == 0 => return Err(Stop::At(span, Fault::NullPointer)),
            _ => return Err(unknown(span)),
        };
        let range = at.offset..at.offset.saturating_add(size);
        let near = self.near(&range);
        let length = self.memory.as_bytes(id, range, span)?.bytes.len() as u64;
        let added = stored.map_or(0, |stored| (at.offset + stored).saturating_sub(length));
        self.memory.bytes += added;
        if self.memory.bytes > limits::CONSTANT_BYTES {
            return Err(Stop::TooMuch);
        }
        self.spend((added / 256) as u32)?;
        let object = &mut self.memory.objects[id.slot as usize];
        object.grow(length + added);
        while let Some((&offset, _)) = object.addresses.range(near.clone()).next().filter(|_| size > 0) {
            object.addresses.remove(&offset);
        }
        Ok(object)
    }

    #[inline]
    pub(super) fn store(&mut self, lvalue: Lvalue<'a>, ty: Type, value: Value<'a>, span: Span) -> Run<()> {
        let repr = self.cx.repr(ty);
        let at = lvalue.0;
        match (self.memory.scalar_at(lvalue, repr), value) {
            (Some(held), _) => *held = Some(value),
            (None, Value::Address(from)) if repr == Repr::Aggregate => {
                if !self.cx.holds_no_data(ty) {
                    self.check_use(from, false, span)?;
                    self.copy(at, from, self.cx.size_of(ty), span)?;
                }
            }
            (None, _) => {
                let bits = lvalue.1.unwrap_or(whole_bits(repr));
                let size = size_in_bytes(bits);
                self.prepare(at, size, Some(size), span)?.write(at.offset, bits, value, repr);
            }
        }
        Ok(())
    }

    fn excerpt(&mut self, from: Address<'a>, size: u64, span: Span) -> Run<Excerpt<'a>> {
        let range = from.offset..from.offset.saturating_add(size);
        let near = self.near(&range);
        let mut excerpt = if let Base::Object(id) = from.base {
            let object = self.memory.as_bytes(id, range.clone(), span)?;
            let kept = within(range, object.bytes.len());
            Excerpt {
                bytes: object.bytes[kept.clone()].to_vec(),
                is_set: object.is_set[kept].to_vec(),
                rest_is_set: object.rest_is_set,
                addresses: object.addresses.range(near).map(|(&at, &to)| (at, to)).collect(),
            }
        } else {
            let data = self.constant_bytes(from.base, &range, span)?;
            let bytes = data.bytes[within(range, data.bytes.len())].to_vec();
            Excerpt { is_set: vec![true; bytes.len()], bytes, rest_is_set: true, addresses: data.addresses.to_vec() }
        };
        for (offset, _) in &mut excerpt.addresses {
            *offset = offset.wrapping_sub(from.offset);
            if offset.saturating_add(self.pointer_bytes()) > size {
                return Err(unknown(span));
            }
        }
        self.spend((4 + excerpt.bytes.len() / 64 + 2 * excerpt.addresses.len()) as u32)?;
        Ok(excerpt)
    }

    pub(super) fn copy(&mut self, to: Address<'a>, from: Address<'a>, size: u64, span: Span) -> Run<()> {
        if size == 0 {
            return Ok(());
        }
        let excerpt = self.excerpt(from, size, span)?;
        self.copy_variants(to, Some(from), size)?;
        let length = excerpt.bytes.len() as u64;
        self.fill(to.plus(length), size - length, excerpt.rest_is_set, span)?;
        let object = self.prepare(to, length, (length > 0).then_some(length), span)?;
        let range = within(to.offset..to.offset + length, object.bytes.len());
        object.bytes[range.clone()].copy_from_slice(&excerpt.bytes);
        object.is_set[range].copy_from_slice(&excerpt.is_set);
        object.addresses.extend(excerpt.addresses.into_iter().map(|(offset, address)| (to.offset + offset, address)));
        Ok(())
    }

    pub(super) fn clear(&mut self, at: Address<'a>, size: u64, span: Span) -> Run<()> {
        self.copy_variants(at, None, size)?;
        self.fill(at, size, true, span)
    }

    /// Writes zeros, which count as set or as unset. They take no room if they are at the object's end.
    pub(super) fn fill(&mut self, at: Address<'a>, size: u64, is_set: bool, span: Span) -> Run<()> {
        if size == 0 {
            return Ok(());
        }
        let object = self.prepare(at, size, None, span)?;
        let is_tail = at.offset + size == object.size;
        let stored = (object.rest_is_set != is_set).then_some(if is_tail { 0 } else { size });
        let object = self.prepare(at, size, stored, span)?;
        if is_tail {
            object.rest_is_set = is_set;
        }
        let range = within(at.offset..at.offset + size, object.bytes.len());
        object.bytes[range.clone()].fill(0);
        object.is_set[range.clone()].fill(is_set);
        self.spend((range.len() / 256) as u32)
    }
}
