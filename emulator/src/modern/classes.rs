//! What a watcher is told of each instruction.

use gpuc_base::notes;
use gpuc_isa_modern::{Instruction, Opcode, Value};

use super::current::Current;
use super::kernel::Decoder;
use crate::engine::Kind;
use crate::program::{Class, Mark, Reg, Scope};

const STACK_POINTER: u8 = 1;

fn class(it: &Current) -> Class {
    use Opcode::*;
    match it.opcode {
        IMAD if it.instruction.has("MOV") => Class::Move,
        MOV | SEL | FSEL | PRMT | S2R | CS2R | B2R | LEPC | P2R | R2P | R2UR | RPCMOV => Class::Move,
        F2F | F2FP | F2I | F2IP | FRND | I2F | I2FP | I2I | I2IP => Class::Convert,
        ISETP | FSET | FSETP | FCHK | DSETP | HSET2 | HSETP2 | QSPC => Class::Compare,
        FADD | FMUL | FFMA | FADD2 | FMUL2 | FFMA2 | FHADD | FHFMA | FMNMX | FMNMX3 | FSWZADD => Class::Float,
        HADD2 | HMUL2 | HFMA2 | HMNMX2 | VHMNMX => Class::Float,
        DADD | DMUL | DFMA => Class::Double,
        MUFU => Class::Special,
        LD | LDG | LDL | LDS | LDC | LDSM | LDGSTS | UBLKCP | UTMALDG => Class::Load,
        ST | STG | STL | STS | STSM | STAS | UTMASTG | UMEMSETS => Class::Store,
        ATOM | ATOMG | ATOMS | RED | REDG | REDAS | UBLKRED | UTMAREDG => Class::Atomic,
        BRA | BRX | BRXU | JMP | JMX | CALL | RET | EXIT | KILL | BPT => Class::Control,
        BSSY | BSYNC | BREAK | BMOV | YIELD | ENDCOLLECTIVE => Class::Control,
        BAR | WARPSYNC | MEMBAR | FENCE | SYNCS | ARRIVES | UCGABAR_ARV | UCGABAR_WAIT => Class::Barrier,
        SHFL | VOTE | MATCH | REDUX | CREDUX | ELECT => Class::Warp,
        TEX | TLD | TLD4 | TXD | TXQ | SULD | SUST | SURED => Class::Texture,
        HMMA | IMMA | BMMA | DMMA | QMMA | OMMA | HGMMA | IGMMA | BGMMA | QGMMA | MOVM => Class::Matrix,
        IADD | IADD3 | IMAD | LEA | IABS | IDP | IMNMX | LOP3 | PLOP3 | SHF | SGXT | BMSK | BREV | POPC | FLO => {
            Class::Integer
        }
        VIADD | VIADDMNMX | VIMNMX | VIMNMX3 | VABSDIFF | VABSDIFF4 => Class::Integer,
        _ => Class::Other,
    }
}

/// Whether an instruction neither branches nor waits for other lanes, and reaches memory only through a texture.
pub fn only_computes(instruction: &Instruction) -> bool {
    use Class::*;
    let it = Current::new(instruction);
    matches!(class(&it), Move | Convert | Compare | Float | Special | Integer | Warp)
        || matches!(it.opcode, Opcode::TEX | Opcode::BMOV | Opcode::DEPBAR | Opcode::NOP)
}

fn mark(it: &Current) -> Mark {
    use Opcode::*;
    match it.opcode {
        LD | LDG | ST | STG if it.instruction.one_of(&["STRONG", "MMIO"]).is_some() => Mark::Strong,
        LDG if it.instruction.has("CONSTANT") => Mark::ReadOnly,
        SYNCS => Mark::Strong,
        // A shuffle's result has nothing to do with the lane's own operand.
        PRMT | P2R | SHFL | F2FP | I2IP | HADD2 | HMUL2 | HFMA2 => Mark::Merging,
        _ => Mark::Plain,
    }
}

impl Decoder<'_> {
    /// Names the registers, so that the checker watches them. Code that was compiled for checking has notes on its
    /// variables instead.
    pub fn name_registers(&mut self) {
        let mut variables = self.linked.cubin.segments.iter().flat_map(|segment| &segment.variables);
        if !variables.any(|variable| variable.name == notes::TABLE) {
            for (&reg, number) in self.registers.iter().zip(0..) {
                self.builder.name_register(reg, format_args!("R{number}"));
            }
        }
    }

    /// Describes an instruction that has begun. If it moves the stack pointer, this returns a copy of the old pointer.
    pub fn describe(&mut self, it: &Current, offset: u32) -> Option<Reg> {
        if !self.builder.is_watched() {
            return None;
        }
        let instruction = it.instruction;
        let words: Vec<&str> =
            std::iter::once(instruction.opcode.name()).chain(instruction.modifiers.iter().copied()).collect();
        let text = instruction.text(offset.into());
        let described = self.builder.describe(
            class(it),
            words.join("."),
            text.split(';').next().unwrap_or_default().trim_end().to_owned(),
        );
        described.is_loose_barrier = self.has_loose_barriers;
        if instruction.one_of(&["CTA", "SM"]).is_some() {
            described.scope = Scope::Block;
        }
        self.builder.mark = if self.flag_accesses.contains(&self.here) { Mark::Volatile } else { mark(it) };
        let is_addition = matches!(it.opcode, Opcode::IADD | Opcode::IADD3 | Opcode::VIADD);
        let moves_stack = is_addition && it.result()?.value == Value::Register(STACK_POINTER);
        moves_stack.then(|| self.builder.compute(Kind::Move, &[self.stack_pointer()]))
    }

    pub fn stack_pointer(&self) -> Reg {
        self.register(STACK_POINTER, 0, Reg::ZERO)
    }
}
