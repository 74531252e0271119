//! An opcode taken apart.

use smallvec::SmallVec;

use crate::{StateSpace, Ty};

/// `cvt.rn.sat.f32.s32` has the mnemonic `cvt`, the modifiers `rn` and `sat`, and the types `f32` and `s32`.
#[derive(Clone, Debug)]
pub struct Opcode<'a> {
    pub text: &'a str,
    /// Up to the first dot, so that of `cp.async` is `cp`.
    pub mnemonic: &'a str,
    /// In the order written, without their dots.
    pub modifiers: SmallVec<[&'a str; 4]>,
    pub types: SmallVec<[Ty; 8]>,
}

impl<'a> Opcode<'a> {
    pub fn new(text: &'a str) -> Opcode<'a> {
        let mut parts = text.split('.');
        let mnemonic = parts.next().unwrap_or(text);
        let mut opcode = Opcode { text, mnemonic, modifiers: SmallVec::new(), types: SmallVec::new() };
        for part in parts {
            match Ty::parse(part) {
                Some(ty) => opcode.types.push(ty),
                None => opcode.modifiers.push(part),
            }
        }
        opcode
    }

    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }

    /// The position in `choices` of the first modifier that is one of them.
    pub fn choice(&self, choices: &[&str]) -> Option<usize> {
        self.modifiers.iter().find_map(|modifier| choices.iter().position(|choice| choice == modifier))
    }

    /// The first state space named. With none, an address is generic.
    pub fn space(&self) -> Option<StateSpace> {
        self.modifiers.iter().find_map(|modifier| StateSpace::parse(modifier))
    }

    /// The N of `.vN`, or 1.
    pub fn lanes(&self) -> u8 {
        self.choice(&["v2", "v4", "v8"]).map_or(1, |position| 2 << position)
    }
}
