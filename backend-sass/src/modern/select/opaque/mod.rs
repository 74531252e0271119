//! The PTX instructions that the IR does not model.

mod access;
mod arrivals;
mod bits;
mod copies;
mod float;
mod matrix;
mod narrowing;
mod set;
mod texture;
mod tiles;
mod warp;

use gpuc_isa_ptx::{Mnemonic, Suffix, Ty, TypedOpcode};
use gpuc_middle::{Opaque, OpaqueOperand, Type, Value};
use smallvec::SmallVec;

use super::Selector;
use super::memory::Run;
use crate::calling::word_count;
use crate::modern::word::*;

/// An instruction, taken apart.
pub struct PtxInst<'a> {
    pub opaque: &'a Opaque,
    pub args: &'a [Value],
    pub opcode: &'a TypedOpcode,
    /// The operands that are single values and are read, in order.
    pub sources: SmallVec<[Words; 4]>,
}

impl PtxInst<'_> {
    pub fn has(&self, suffix: impl Into<Suffix>) -> bool {
        self.opcode.has(suffix)
    }

    pub fn word(&self, position: usize) -> Word {
        self.sources.get(position).map_or(Word::ZERO, |words| words[0])
    }

    pub fn last_word(&self) -> Word {
        self.word(self.sources.len().wrapping_sub(1))
    }

    fn is_signed(&self) -> bool {
        self.opcode.last_type().is_some_and(Ty::is_signed)
    }

    /// The modifier of the machine instruction, if the PTX has the suffix.
    fn flag(&self, suffix: impl Into<Suffix>, modifier: &'static str) -> &'static str {
        super::emit::flag(modifier, self.has(suffix))
    }
}

/// The operands that a vector, a pair or a lone operand is made of.
fn lanes_of(operand: &OpaqueOperand) -> &[OpaqueOperand] {
    match operand {
        OpaqueOperand::Vector(lanes) => lanes,
        OpaqueOperand::Pair(both) => &both[..],
        OpaqueOperand::Staged(inner) => lanes_of(inner),
        _ => std::slice::from_ref(operand),
    }
}

impl Selector<'_, '_> {
    pub fn select_opaque(&mut self, opaque: &Opaque, args: &[Value]) -> Words {
        let name =
            || opaque.special_register().map_or_else(|| format!("`{}`", opaque.opcode), |name| format!("`{name}`"));
        let ty = if let [ty] = opaque.results[..] { ty } else { Type::Void };
        if !opaque.need.is_met_by(self.setting.arch) {
            return self.refuse_newer(&name(), opaque.need.arch, ty);
        }
        let sources = opaque.operands.iter().filter_map(|operand| self.opaque_source(operand, args)).collect();
        let errors = self.errors.len();
        let result = self.expand(&PtxInst { opaque, args, opcode: &opaque.opcode, sources });
        // A form that the chip lacks is better named in the user's own terms.
        let lacks_form = self.errors[errors..].iter().any(|error| error.code == gpuc_base::Code::Unsupported);
        result.filter(|_| !lacks_form).unwrap_or_else(|| {
            self.errors.truncate(errors);
            self.refuse(&name(), ty)
        })
    }

    fn opaque_source(&mut self, operand: &OpaqueOperand, args: &[Value]) -> Option<Words> {
        match operand {
            OpaqueOperand::Arg(position) | OpaqueOperand::ArgOrConst(position) => {
                Some(self.words(args[*position as usize]))
            }
            OpaqueOperand::Int(number) => Some(numbers(*number as u64)),
            OpaqueOperand::Single(bits) => Some(numbers((*bits).into())),
            OpaqueOperand::Double(bits) => Some(numbers(*bits)),
            OpaqueOperand::Not(inner) => Some(narrow(as_predicate(self.opaque_source(inner, args)?[0]).inverted())),
            OpaqueOperand::Minus(inner) | OpaqueOperand::Selected(inner, _) | OpaqueOperand::Staged(inner) => {
                self.opaque_source(inner, args)
            }
            _ => None,
        }
    }

    /// The values of a vector's lanes.
    fn vector(&mut self, operand: &OpaqueOperand, ptx: &PtxInst) -> Option<SmallVec<[Words; 4]>> {
        lanes_of(operand).iter().map(|lane| self.opaque_source(lane, ptx.args)).collect()
    }

    /// The words of a vector whose lanes have `count` each.
    fn vector_words(&mut self, operand: &OpaqueOperand, ptx: &PtxInst, count: usize) -> Option<Run> {
        Some(self.vector(operand, ptx)?.iter().flat_map(|words| words.iter().copied().take(count)).collect())
    }

    /// Makes `values` the lanes of the operand that has the results.
    fn deliver(&mut self, operand: &OpaqueOperand, ptx: &PtxInst, values: &[Words]) -> Option<Words> {
        let mut results: SmallVec<[Words; 4]> = smallvec::smallvec![numbers(0); ptx.opaque.results.len()];
        let mut values = values.iter();
        let mut is_whole = true;
        operand.for_each_leaf(&mut |leaf| match (leaf, values.next()) {
            (&OpaqueOperand::Result(position), Some(&[low, high])) => {
                let is_wide = word_count(ptx.opaque.results[position as usize]) == 2;
                results[position as usize] = [low, if is_wide { high } else { Word::ZERO }];
            }
            (OpaqueOperand::Sink, _) => {}
            _ => is_whole = false,
        });
        is_whole.then(|| self.give(&results))
    }

    fn expand(&mut self, ptx: &PtxInst) -> Option<Words> {
        use Mnemonic::*;
        let is_float =
            |ty: Ty| matches!(ty, Ty::F16 | Ty::F16x2 | Ty::Bf16 | Ty::Bf16x2 | Ty::F32 | Ty::F32x2 | Ty::F64);
        match ptx.opcode.mnemonic {
            Mov => match ptx.opaque.operands[..] {
                [_, OpaqueOperand::Special(name, axis)] => self.expand_special(name, axis),
                _ => None,
            },
            Cvt => self.expand_conversion(ptx).map(narrow),
            Shfl | Vote | Match | Redux | Elect | Activemask => self.expand_lanes(ptx),
            Bar | Barrier => self.expand_barrier(ptx),
            Brkpt | Pmevent | Nanosleep | Griddepcontrol => self.expand_control(ptx),
            Ld | Ldu | St | Atom | Red => self.expand_access(ptx),
            Isspacep | Cvta | Mapa | Getctarank => self.expand_address(ptx),
            Prefetch | Prefetchu | Applypriority | Discard | Createpolicy => self.expand_hint(ptx),
            Fence | Membar => self.expand_fence(ptx),
            Cp => self.expand_copy(ptx),
            Mbarrier => self.expand_arrival(ptx),
            Set => self.expand_set(ptx).map(narrow),
            Lop3 if ptx.sources.len() == 5 => self.expand_tested_logic(ptx),
            Wmma => self.expand_tiles(ptx),
            Mma => self.expand_product(ptx),
            Ldmatrix | Stmatrix | Movmatrix => self.expand_matrix_move(ptx),
            Tex | Tld4 | Txq | Suld | Sust | Sured | Suq => self.expand_texture(ptx),
            _ if ptx.opcode.types().any(is_float) => self.expand_float(ptx),
            _ if matches!(ptx.opaque.results[..], [Type::I32 | Type::I16 | Type::F32]) => {
                self.expand_integer(ptx).map(narrow)
            }
            _ => None,
        }
    }
}

/// A predicate's source may be a literal number.
fn as_predicate(word: Word) -> Word {
    word.as_number().map_or(word, |number| Word::TRUE.inverted_if(number == 0))
}
