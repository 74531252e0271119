//! The classes into which instructions fall by their timing.

use gpuc_base::Arch;
use gpuc_isa_modern::{File, Instruction, Opcode, Value};

use crate::latency::Margin;
use crate::register::Touch;

/// What carries an instruction out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unit {
    Alu,
    /// The simple operations that sm_120 may send down either of two pipes, and so never forwards early.
    Either,
    /// The pipe of `FFMA` and `IMAD`.
    Fma,
    /// The low and the high word of `IMAD.WIDE`.
    WideLow,
    WideHigh,
    Half,
    /// The half-precision comparisons.
    HalfCompare,
    /// Double precision, and `HFMA2.MMA`, on the chips where their latency is fixed.
    Double,
    /// `CLMAD`, where its latency is fixed.
    Carryless,
    /// `CS2R` and `LEPC`, which write a pair.
    Pair,
    /// A matrix product, with the cycles that its shape takes.
    Tensor(u8),
    Uniform,
    /// `UMOV`, `ULDC` and `VOTEU`, which pass the uniform pipe by.
    UniformMove,
    /// `R2UR`, where its latency is fixed.
    ToUniform,
    /// Branches, and others that have no result.
    Control,
    Variable(Queue),
}

/// Where an instruction of variable latency waits its turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Queue {
    /// Transcendental functions, conversions and bit counts.
    Special,
    Double,
    Matrix,
    /// The products of a whole warp group, which run beside the code that follows them.
    WarpGroup,
    Shared,
    Global,
    Texture,
    Constant,
    /// One for each other instruction.
    Other(Opcode),
}

impl Queue {
    /// Whether an instruction of this queue reads and writes only after an earlier one of `earlier` has written, or has
    /// read. These are the orders on which ptxas relies. Loads through a cache may overtake each other.
    pub(crate) fn follows(self, earlier: Queue, is_write: bool) -> bool {
        match (self, earlier) {
            (Queue::Shared | Queue::Global, Queue::Shared | Queue::Global) if !is_write => true,
            (Queue::Global | Queue::Constant, _) => false,
            _ => self == earlier,
        }
    }
}

/// How an instruction takes a source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reader {
    /// As a guard, or as the condition of a branch.
    Guard,
    /// The factors of `IMAD.WIDE`. The words of its addend are read by `WideLow` and `WideHigh`.
    WideFactor,
    /// The sum to which a matrix product adds.
    Accumulator,
    /// As an index into a constant bank.
    BankIndex,
    By(Unit),
}

impl Unit {
    /// The unit of an instruction. That of `IMAD.WIDE` is `WideHigh`.
    pub fn of(instruction: &Instruction, arch: Arch) -> Unit {
        use Opcode::*;
        let has_fast_doubles = matches!(arch.number, 80 | 90 | 100);
        match instruction.opcode {
            IMAD if instruction.one_of(&["WIDE", "HI"]).is_some() => Unit::WideHigh,
            FADD | FMUL | FFMA | FSWZADD | IMAD | IDP | FADD2 | FMUL2 | FFMA2 | FHADD | FHFMA => Unit::Fma,
            VIADD if arch.number < 120 => Unit::Fma,
            MOV | SEL | FSEL | IADD | VIADD | ISETP | FSETP | FSET | FMNMX | IMNMX | VIMNMX
                if arch.number >= 120 && instruction.one_of(&["64", "S64", "U64"]).is_none() =>
            {
                Unit::Either
            }
            HFMA2 if instruction.has("MMA") => Unit::Double,
            HADD2 | HMUL2 | HFMA2 => Unit::Half,
            HSET2 | HSETP2 | HMNMX2 if arch.number < 80 => Unit::Half,
            HSET2 | HSETP2 | HMNMX2 => Unit::HalfCompare,
            DADD | DMUL | DFMA | DSETP if has_fast_doubles => Unit::Double,
            DADD | DMUL | DFMA | DSETP => Unit::Variable(Queue::Double),
            CLMAD if arch.number == 90 => Unit::Carryless,
            DMMA if arch.number != 80 => Unit::Variable(Queue::Matrix),
            HMMA | IMMA | BMMA | DMMA | QMMA | OMMA => Unit::Tensor(tensor_cycles(instruction, arch)),
            CS2R if !instruction.has("32") => Unit::Pair,
            LEPC => Unit::Pair,
            UMOV | ULDC | VOTEU => Unit::UniformMove,
            R2UR if arch.number >= 90 => Unit::ToUniform,
            CREDUX => Unit::ToUniform,
            MUFU | F2F | F2I | I2F | FRND | POPC | FLO | BREV | FCHK => Unit::Variable(Queue::Special),
            LDS | STS | ATOMS | LDSM | STSM | SHFL | MOVM | SYNCS | BAR | STAS | REDAS => Unit::Variable(Queue::Shared),
            LD | ST | LDG | LDGMC | STG | LDL | STL | ATOM | ATOMG | RED | REDG | LDGSTS | CCTL => {
                Unit::Variable(Queue::Global)
            }
            TEX | TLD | TLD4 | TXD | TXQ | SULD | SUST | SURED => Unit::Variable(Queue::Texture),
            LDC | LDCU => Unit::Variable(Queue::Constant),
            HGMMA | IGMMA | QGMMA | BGMMA => Unit::Variable(Queue::WarpGroup),
            BRA | BRX | BRXU | JMP | JMX | CALL | RET | EXIT | KILL | BSSY | BSYNC | BREAK | WARPSYNC | NANOSLEEP => {
                Unit::Control
            }
            NOP | YIELD | BPT | DEPBAR | ENDCOLLECTIVE | WARPGROUP | PMTRIG => Unit::Control,
            BMSK | IABS | IADD | IADD3 | IMNMX | ISETP | LEA | LOP3 | MOV | P2R | PLOP3 | PRMT | R2P | SEL | SGXT
            | SHF => Unit::Alu,
            VABSDIFF | VABSDIFF4 | VIADD | VIADDMNMX | VIMNMX | VIMNMX3 | FMNMX | FMNMX3 | FSEL | FSET | FSETP => {
                Unit::Alu
            }
            F2FP | F2IP | I2FP | I2I | I2IP | VOTE | CS2R | RPCMOV | ELECT | VHMNMX => Unit::Alu,
            UBMSK | UBREV | UF2F | UF2I | UF2IP | UFHADD | UFHFMA | UFADD | UFFMA | UFLO | UFMNMX | UFMUL | UFRND
            | UFSEL | UFSET | UFSETP => Unit::Uniform,
            UI2F | UI2FP | UIABS | UIADD3 | UIMAD | UIMNMX | UISETP | ULEA | ULOP3 | UP2UR | UPLOP3 | UPOPC => {
                Unit::Uniform
            }
            UPRMT | UR2UP | USEL | USGXT | USHF | UVIADD | UVIMNMX | CS2UR => Unit::Uniform,
            other => Unit::Variable(Queue::Other(other)),
        }
    }

    /// The queue of an instruction that needs a scoreboard.
    ///
    /// Some have a fixed latency as well. Their code also runs on a smaller chip of the same family, which lacks their
    /// pipe and sends them to a queue. For doubles on sm_100, ptxas does not always provide for that.
    pub fn queue(self, instruction: &Instruction, arch: Arch, margin: Margin) -> Option<Queue> {
        let is_double = self == Unit::Double && instruction.opcode != Opcode::HFMA2;
        match (self, arch.number, instruction.opcode) {
            (Unit::Variable(queue), ..) => Some(queue),
            _ if arch.suffix == Some('a') => None,
            (_, 80, _) if is_double => Some(Queue::Double),
            (_, 100, _) if is_double && margin == Margin::Safe => Some(Queue::Double),
            (Unit::Tensor(_), 75, _) => Some(Queue::Shared),
            (_, 80, Opcode::DMMA) | (_, 100, Opcode::IMMA) => Some(Queue::Matrix),
            _ => None,
        }
    }

    /// The unit that writes one of an instruction's results.
    pub fn writing(self, instruction: &Instruction, touch: Touch) -> Unit {
        let is_low_word = touch.register.file == File::Register && touch.part == 0 && instruction.has("WIDE");
        if self == Unit::WideHigh && is_low_word { Unit::WideLow } else { self }
    }

    pub fn reading(self, instruction: &Instruction, touch: Touch) -> Reader {
        let Some(index) = touch.operand.map(usize::from) else { return Reader::Guard };
        let operand = &instruction.operands[index];
        let is_data = |value: Value| !matches!(value, Value::Predicate(_) | Value::UniformPredicate(_));
        let source = instruction.operands[..index].iter().filter(|it| !it.is_written && is_data(it.value)).count();
        match (self, touch.register.file) {
            (Unit::Control, File::Predicate) => Reader::Guard,
            (_, File::Uniform) if matches!(operand.value, Value::Constant(_)) => Reader::BankIndex,
            (Unit::WideHigh, File::Register) if source < 2 => Reader::WideFactor,
            (Unit::WideHigh, File::Register) if touch.part == 0 => Reader::By(Unit::WideLow),
            (Unit::Tensor(_), File::Register) if source == 2 => Reader::Accumulator,
            _ => Reader::By(self),
        }
    }
}

/// The cycles after which an ordinary instruction may read a matrix product.
fn tensor_cycles(instruction: &Instruction, arch: Arch) -> u8 {
    let has = |words: &[&str]| instruction.one_of(words).is_some();
    // A shape such as `16816` is M, N and K in a row. A sparse product has half as many terms as its K says.
    let shape = instruction.modifiers.iter().find_map(|word| word.strip_prefix("168")?.parse::<u32>().ok());
    let bits = match instruction.opcode {
        Opcode::HMMA if has(&["TF32"]) => 32,
        Opcode::HMMA => 16,
        Opcode::BMMA => 1,
        _ if has(&["S4", "U4"]) => 4,
        _ => 8,
    };
    let is_long = shape.is_none_or(|depth| (depth * bits) >> u32::from(has(&["SP"])) > 128);
    let is_short = has(&["884", "8816", "8832", "88128"]) && instruction.opcode != Opcode::DMMA;
    match (arch.number, is_short, is_long) {
        (75, true, _) => 10,
        (75, false, false) => 14,
        (75, false, true) => 22,
        (_, true, _) => 13,
        (_, false, false) => 16,
        (_, false, true) => 24,
    }
}

/// Whether an instruction of variable latency reads its sources of this file after it has issued.
pub fn reads_late(instruction: &Instruction, file: File) -> bool {
    use Opcode::*;
    match file {
        File::Register => true,
        File::Uniform => {
            matches!(instruction.opcode, UBLKCP | UBLKPF | UBLKRED | UTMALDG | UTMAPF | UTMAREDG | UTMASTG)
        }
        _ => false,
    }
}
