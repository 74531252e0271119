//! The PTX instructions that the IR does not model. Those of later chips are expanded where Fermi can express them.

mod bits;
mod float;
mod texture;
mod warp;

use gpuc_base::{Arch, Code};
use gpuc_isa_fermi::{Mod, Opcode};
use gpuc_isa_ptx::{Mnemonic, Modifier, Suffix, Ty, TypedOpcode};
use gpuc_middle::{Opaque, OpaqueOperand, Space, Type, Value};
use smallvec::SmallVec;

use super::emit::PLAIN;
use super::word::*;
use super::{Selector, word_count};
use crate::fermi::family::Role;

/// An instruction, taken apart.
pub struct PtxInst<'a> {
    pub opaque: &'a Opaque,
    pub args: &'a [Value],
    pub opcode: &'a TypedOpcode,
    /// The operands that are read, in order.
    pub sources: SmallVec<[Words; 4]>,
}

impl PtxInst<'_> {
    pub fn has(&self, suffix: impl Into<Suffix>) -> bool {
        self.opcode.has(suffix)
    }

    pub fn word(&self, position: usize) -> Word {
        self.sources.get(position).map_or(Word::ZERO, |words| words[0])
    }

    fn is_signed(&self) -> bool {
        self.opcode.last_type().is_some_and(Ty::is_signed)
    }

    fn float_type(&self) -> Type {
        if self.has(Ty::F64) { Type::F64 } else { Type::F32 }
    }
}

impl Selector<'_, '_> {
    pub fn select_opaque(&mut self, opaque: &Opaque, args: &[Value]) -> Words {
        let mut ptx = PtxInst { opaque, args, opcode: &opaque.opcode, sources: SmallVec::new() };
        for operand in &opaque.operands {
            let source = self.opaque_source(operand, args);
            ptx.sources.extend(source);
        }
        let first = self.body.blocks[self.block].insts.len();
        let Some(result) = self.expand(&ptx) else { return self.refuse(opaque) };
        if !opaque.effects.is_pure() {
            let added = &mut self.body.blocks[self.block].insts[first..];
            let is_move = |opcode| matches!(opcode, Opcode::Mov | Opcode::Mov32i);
            for inst in added.iter_mut().filter(|inst| !is_move(inst.machine.opcode)) {
                inst.role = Role::Effect;
            }
        }
        result
    }

    fn refuse(&mut self, opaque: &Opaque) -> Words {
        let name = opaque.special_register().map_or_else(|| format!("`{}`", opaque.opcode), |name| format!("`{name}`"));
        let ty = if let [ty] = opaque.results[..] { ty } else { Type::Void };
        if opaque.need.is_met_by(Arch::SM_20) {
            return self.fail(Code::Unsupported, ty, format!("gpuc cannot compile {name} to Fermi machine code yet"));
        }
        self.refuse_newer(&name, opaque.need.arch, ty)
    }

    pub fn opaque_source(&mut self, operand: &OpaqueOperand, args: &[Value]) -> Option<Words> {
        match operand {
            OpaqueOperand::Arg(position) | OpaqueOperand::ArgOrConst(position) => {
                Some(self.words(args[*position as usize]))
            }
            OpaqueOperand::Int(number) => Some(numbers(*number as u64)),
            OpaqueOperand::Single(bits) => Some(numbers((*bits).into())),
            OpaqueOperand::Double(bits) => Some(numbers(*bits)),
            OpaqueOperand::Not(inner) => Some(narrow(self.opaque_source(inner, args)?[0].inverted())),
            OpaqueOperand::Minus(inner) | OpaqueOperand::Selected(inner, _) => self.opaque_source(inner, args),
            _ => None,
        }
    }

    fn expand(&mut self, ptx: &PtxInst) -> Option<Words> {
        use Mnemonic::*;
        match ptx.opcode.mnemonic {
            Mov => self.expand_special(ptx),
            Sin | Cos | Ex2 | Lg2 | Rcp | Rsqrt | Sqrt | Div if ptx.has(Ty::F32) => self.approximate(ptx).map(narrow),
            Rcp | Rsqrt if ptx.has(Modifier::Approx) && ptx.has(Modifier::Ftz) && ptx.has(Ty::F64) => {
                let function = if ptx.opcode.mnemonic == Rcp { Mod::Rcp64h } else { Mod::Rsq64h };
                Some([Word::ZERO, self.special_function(function, ptx.sources[0][1])])
            }
            Testp => Some(narrow(self.expand_float_test(ptx))),
            Copysign => {
                let top = word_count(ptx.float_type()) - 1;
                let mut result = ptx.sources[1];
                result[top] = self.op(Opcode::Bfi, PLAIN, &[result[top], Word::number(31 << 8), ptx.sources[0][top]]);
                Some(result)
            }
            Isspacep => {
                let space = ptx.opcode.choose(&[
                    (Modifier::Global, Space::Global),
                    (Modifier::Shared, Space::Shared),
                    (Modifier::Local, Space::Local),
                    (Modifier::Const, Space::Const),
                ])?;
                Some(narrow(self.is_in_space(space, ptx.sources[0])))
            }
            Vote | Activemask | Bar | Barrier => self.expand_collective(ptx),
            Brkpt | Pmevent | Prefetch | Prefetchu | Nanosleep => self.expand_effect(ptx),
            Tex | Tld4 | Suld | Sust => self.expand_texture(ptx),

            _ if matches!(ptx.opaque.results[..], [Type::I32 | Type::I16]) => self.expand_integer(ptx).map(narrow),
            _ => None,
        }
    }
}
