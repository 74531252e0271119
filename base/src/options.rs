//! The target and the choices that every stage of a compile may read.

use std::fmt;

/// An NVIDIA architecture, such as sm_75 or sm_90a.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Arch {
    /// 75 for sm_75.
    pub number: u32,
    /// `a` or `f`, for features that later chips need not have.
    pub suffix: Option<char>,
}

/// Each architecture, with the first PTX version that knows it plain, with `a` and with `f`.
const ARCHITECTURES: &[(u32, [u8; 3])] = &[
    (20, [20, 0, 0]),
    (21, [20, 0, 0]),
    (30, [30, 0, 0]),
    (32, [40, 0, 0]),
    (35, [31, 0, 0]),
    (37, [41, 0, 0]),
    (50, [40, 0, 0]),
    (52, [41, 0, 0]),
    (53, [42, 0, 0]),
    (60, [50, 0, 0]),
    (61, [50, 0, 0]),
    (62, [50, 0, 0]),
    (70, [60, 0, 0]),
    (72, [61, 0, 0]),
    (75, [63, 0, 0]),
    (80, [70, 0, 0]),
    (86, [71, 0, 0]),
    (87, [74, 0, 0]),
    (88, [90, 0, 0]),
    (89, [78, 0, 0]),
    (90, [78, 80, 0]),
    (100, [86, 86, 88]),
    (101, [86, 86, 88]),
    (103, [88, 88, 88]),
    (110, [90, 90, 90]),
    (120, [87, 87, 88]),
    (121, [88, 88, 88]),
];

impl Arch {
    pub const SM_20: Arch = Arch::sm(20);
    pub const SM_75: Arch = Arch::sm(75);

    pub const fn sm(number: u32) -> Arch {
        Arch { number, suffix: None }
    }

    /// Reads `sm_75` or `compute_75`, if gpuc can emit code for it.
    pub fn parse(text: &str) -> Option<Arch> {
        let rest = text.strip_prefix("sm_").or_else(|| text.strip_prefix("compute_"))?;
        let suffix = rest.chars().next_back().filter(|last| matches!(last, 'a' | 'f'));
        let arch = Arch { number: rest[..rest.len() - usize::from(suffix.is_some())].parse().ok()?, suffix };
        arch.first_ptx_version().map(|_| arch)
    }

    pub fn all() -> impl Iterator<Item = Arch> {
        ARCHITECTURES.iter().map(|&(number, _)| Arch::sm(number))
    }

    pub fn is_fermi(self) -> bool {
        matches!(self.number, 20 | 21)
    }

    /// The oldest PTX that can name this architecture as its target.
    pub fn first_ptx_version(self) -> Option<PtxVersion> {
        let (_, versions) = ARCHITECTURES.iter().find(|(number, _)| *number == self.number)?;
        let version = versions[[None, Some('a'), Some('f')].iter().position(|suffix| *suffix == self.suffix)?];
        (version != 0).then_some(PtxVersion(version))
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}", self.number)?;
        self.suffix.map_or(Ok(()), |suffix| write!(f, "{suffix}"))
    }
}

/// A version of PTX, times ten: 63 is 6.3.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PtxVersion(pub u8);

impl fmt::Display for PtxVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0 / 10, self.0 % 10)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum AddressSize {
    Bits32,
    #[default]
    Bits64,
}

impl AddressSize {
    pub fn bytes(self) -> u32 {
        match self {
            AddressSize::Bits32 => 4,
            AddressSize::Bits64 => 8,
        }
    }
}

/// The host system whose C types and layouts a source has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Abi {
    #[default]
    Linux,
    Windows,
}

impl Abi {
    pub fn long_bytes(self, address_size: AddressSize) -> u32 {
        if self == Abi::Windows { 4 } else { address_size.bytes() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub arch: Arch,
    pub address_size: AddressSize,
    pub abi: Abi,
    /// 0 to 3.
    pub opt_level: u8,
    /// A multiply and an add in C or Pascal may become one fused operation.
    pub fmad: bool,
    /// Single-precision operations flush denormals to zero.
    pub flush_denormals: bool,
    pub precise_division: bool,
    pub precise_sqrt: bool,
    /// `sinf`, `expf` and their kin become the hardware's approximations.
    pub fast_functions: bool,
    pub line_info: bool,
    pub max_registers: Option<u32>,
}

impl Options {
    pub fn long_holds_an_address(&self) -> bool {
        self.abi.long_bytes(self.address_size) == self.address_size.bytes()
    }
}

impl Default for Options {
    fn default() -> Options {
        Options {
            arch: Arch::SM_75,
            address_size: AddressSize::Bits64,
            abi: Abi::Linux,
            opt_level: 3,
            fmad: true,
            flush_denormals: false,
            precise_division: true,
            precise_sqrt: true,
            fast_functions: false,
            line_info: false,
            max_registers: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_architectures_parse() {
        assert_eq!(Arch::parse("compute_75"), Some(Arch::SM_75));
        assert_eq!(Arch::parse("sm_90a").unwrap().to_string(), "sm_90a");
        for wrong in ["sm_75a", "sm_76", "sm_", "75", "sm_13"] {
            assert_eq!(Arch::parse(wrong), None, "{wrong}");
        }
    }
}
