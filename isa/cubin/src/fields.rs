//! The kinds of relocation in cubins for sm_75 and later, and the bits that each one patches.

use gpuc_base::Arch;

use crate::Relocation;

/// A kind of relocation. The address is shifted right, and its bits then fill the pieces, lowest first.
#[derive(Debug)]
pub struct Field {
    pub kind: u32,
    /// The name that cuobjdump gives it, after `R_CUDA_`.
    pub name: &'static str,
    shift: u32,
    /// The first bit and the length of each piece. A kind without any only marks a place for the driver.
    pieces: &'static [(u32, u32)],
}

const fn field(kind: u32, name: &'static str, shift: u32, pieces: &'static [(u32, u32)]) -> Field {
    Field { kind, name, shift, pieces }
}

/// An address in a constant bank has the bank's number above its 16 bits of offset.
pub static FIELDS: [Field; 21] = [
    field(Relocation::ADDRESS_32, "32", 0, &[(0, 32)]),
    field(Relocation::ADDRESS_64, "64", 0, &[(0, 64)]),
    field(Relocation::GENERIC_32, "G32", 0, &[(0, 32)]),
    field(Relocation::GENERIC_64, "G64", 0, &[(0, 64)]),
    field(0x37, "ABS32_32", 0, &[(32, 32)]),
    field(0x38, "ABS32_LO_32", 0, &[(32, 32)]),
    field(0x39, "ABS32_HI_32", 32, &[(32, 32)]),
    field(0x3a, "ABS47_34", 2, &[(34, 47)]),
    field(0x3b, "ABS16_32", 0, &[(32, 16)]),
    field(0x40, "CONST_FIELD19_40", 2, &[(40, 19)]),
    field(0x42, "CONST_FIELD21_38", 0, &[(38, 21)]),
    field(0x44, "YIELD_OPCODE9_0", 0, &[]),
    field(0x45, "YIELD_CLEAR_PRED4_87", 0, &[]),
    field(0x49, "UNUSED_CLEAR64", 0, &[]),
    field(0x4a, "ABS24_40", 0, &[(40, 24)]),
    field(0x4b, "ABS55_16_34", 2, &[(16, 8), (34, 47)]),
    field(0x66, "UNIFIED", 0, &[(0, 64)]),
    field(0x70, "UNIFIED32_LO_32", 0, &[(32, 32)]),
    field(0x71, "UNIFIED32_HI_32", 32, &[(32, 32)]),
    field(0x72, "ABS56_16_34", 2, &[(16, 8), (34, 48)]),
    field(0x73, "CONST_FIELD22_37", 0, &[(37, 17), (54, 5)]),
];

impl Field {
    pub fn of_kind(kind: u32) -> Option<&'static Field> {
        FIELDS.iter().find(|field| field.kind == kind)
    }

    /// Whether it only marks a place, so that a loader has nothing to do.
    pub fn is_mark(&self) -> bool {
        self.pieces.is_empty()
    }

    /// Adds `address` to the field at the start of `bytes`. Returns false if they are too few to hold it.
    pub fn add(&self, bytes: &mut [u8], address: u64) -> bool {
        let length = self.pieces.last().map_or(0, |&(first, bits)| (first + bits).div_ceil(8)) as usize;
        let Some(bytes) = bytes.get_mut(..length) else { return false };
        let mut word = bytes.iter().rfold(0, |word, &byte| word << 8 | u128::from(byte));
        let mut rest = u128::from(address >> self.shift);
        if self.name == "CONST_FIELD22_37" {
            // Its offset has one more bit than the others' have.
            rest = rest & 0xffff | rest >> 16 << 17;
        }
        for &(first, bits) in self.pieces {
            let mask = (1 << bits) - 1;
            rest += word >> first & mask;
            word = word & !(mask << first) | (rest & mask) << first;
            rest >>= bits;
        }
        bytes.copy_from_slice(&word.to_le_bytes()[..length]);
        true
    }
}

impl Relocation {
    /// The kinds that put the low and the high word of an address in an immediate, on sm_75 and later.
    pub const LOW_WORD: u32 = 0x38;
    pub const HIGH_WORD: u32 = 0x39;
    /// The same for an address in shared memory, and for an offset in a constant bank.
    pub const SHARED_WORD: u32 = 0x37;
    pub const BANK_OFFSET: u32 = 0x3b;

    /// The kind that gives `CALL.ABS` its function.
    pub fn call_kind(arch: Arch) -> u32 {
        if arch.number < 90 { 0x3a } else { 0x4b }
    }

    /// Whether it gives an instruction of sm_75 or later the function to call.
    pub fn is_call(&self) -> bool {
        matches!(self.kind, 0x3a | 0x4b)
    }

    /// Applies a relocation of a cubin for sm_75 or later to its section's bytes. `address` is the symbol's, without the
    /// addend. Returns false if the kind is unknown or the field is outside the bytes.
    pub fn apply(&self, bytes: &mut [u8], address: u64) -> bool {
        let place = usize::try_from(self.offset).ok().and_then(|offset| bytes.get_mut(offset..));
        let address = address.wrapping_add_signed(self.addend);
        Field::of_kind(self.kind).zip(place).is_some_and(|(field, place)| field.add(place, address))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_split_between_the_pieces_of_a_field() {
        let mut bytes = 0x7943_u128.to_le_bytes();
        let call = Relocation { addend: 0x10, ..Relocation::new(0, 0x4b, "f".into()) };
        assert!(call.apply(&mut bytes, 0x1234_5670));
        assert_eq!(u128::from_le_bytes(bytes), 0x7943 | 0xa0 << 16 | 0x4_8d15 << 34);
        assert!(!call.apply(&mut bytes[..8], 0));
    }
}
