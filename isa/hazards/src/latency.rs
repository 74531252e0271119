//! The cycles that must pass between two dependent instructions, if the first has a fixed latency.
//!
//! Each figure has two witnesses. One is the least distance that ptxas leaves between the two classes, which the example
//! `survey` of `gpuc-isa-listing` measures. The other is the tables of NAK, Mesa's compiler, which drives real cards.
//! They agree on nearly everything for sm_75 to sm_89. NAK has no table for sm_90, and from sm_100 on it
//! adds a margin to NVIDIA's figures.

use gpuc_base::Arch;
use gpuc_isa_modern::{File, Instruction, Opcode};

use crate::units::{Queue, Reader, Unit};

/// Which of the two witnesses to believe where they differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Margin {
    /// The shorter figure. The checker takes it, so that it never objects to what ptxas does.
    Least,
    /// The longer figure, for code that gpuc schedules.
    Safe,
}

/// No result takes longer than this, and no source is read later than that.
pub const LONGEST_WRITE: u8 = 40;
pub const LONGEST_READ: u8 = 14;
/// The longest stall of an instruction that does not yield.
pub const STALL_WITHOUT_YIELD: u8 = 11;
/// A scoreboard is not yet busy in the cycle after the instruction that sets it.
pub const SCOREBOARD_SETUP: u8 = 2;

/// A figure for sm_75, for sm_80 to sm_89, for sm_90, for sm_100 and for sm_120.
type Row = [u8; 5];

fn pick(arch: Arch, row: Row) -> u8 {
    row[[80, 90, 100, 120].partition_point(|&first| first <= arch.number)]
}

pub fn read_after_write(arch: Arch, margin: Margin, file: File, writer: Unit, reader: Reader) -> u8 {
    let on = |arch, writer, reader| match file {
        File::Register | File::Barrier => pick(arch, register_row(writer, reader)),
        File::Predicate => pick(arch, predicate_row(writer, reader)),
        File::Uniform => pick(arch, uniform_row(writer, reader)),
        File::UniformPredicate => uniform_predicate(writer, reader),
    };
    let least = |writer, reader| on(arch, writer, reader);
    if margin == Margin::Least {
        return least(writer, reader);
    }
    // Neither word of a wide product or of its addend is taken to be early, and no sum to be forwarded.
    let writer = if writer == Unit::WideLow { Unit::WideHigh } else { writer };
    let reader = match (reader, file, writer) {
        (Reader::By(Unit::WideLow | Unit::WideHigh), File::Register, _) => Reader::WideFactor,
        (Reader::By(Unit::Variable(Queue::Shared | Queue::Other(_))), File::Register | File::Uniform, _) => {
            Reader::By(Unit::Variable(Queue::Global))
        }
        (Reader::By(Unit::Half | Unit::HalfCompare), File::Predicate, _) => Reader::Guard,
        _ => reader,
    };
    // NAK has no table for sm_90, so its table for the chips before that stands in.
    let figure = if arch.number == 90 {
        least(writer, reader).max(on(Arch::sm(80), writer, reader))
    } else {
        least(writer, reader)
    };
    match (figure, writer, reader) {
        (_, Unit::Tensor(cycles), _) => pick(arch, [cycles + 1, cycles + 2, cycles + 2, 30, 36]),
        (figure, _, Reader::Accumulator | Reader::By(Unit::Tensor(_))) => figure + pick(arch, [2, 0, 0, 9, 9]),
        (figure, ..) => figure + u8::from(arch.number >= 100),
    }
}

fn register_row(writer: Unit, reader: Reader) -> Row {
    use Reader::By;
    use Unit::*;
    // A memory instruction reads its registers a cycle later than others of variable latency do.
    let is_memory = matches!(reader, By(Variable(Queue::Global | Queue::Shared)));
    match (writer, reader) {
        (Tensor(cycles), Reader::Accumulator) if cycles <= 13 => [4, 6, 6, 6, 6],
        (Tensor(cycles), Reader::Accumulator) => [cycles, cycles, cycles, 16, 26],
        (Tensor(cycles), By(Variable(_) | Control)) => {
            let early = cycles - 2 + u8::from(is_memory);
            [cycles, early, early, 17, 24]
        }
        (Tensor(cycles), By(WideHigh)) => [cycles - 2, cycles - 2, cycles - 2, 17, 24],
        (Tensor(cycles), _) => [cycles, cycles, cycles, 19, 26],
        (Carryless, By(Carryless)) => [8; 5],
        (Carryless, By(Variable(_) | Control)) => [8 + u8::from(is_memory); 5],
        (Carryless, By(WideHigh)) => [10; 5],
        (Carryless, _) => [12; 5],
        (Double, Reader::Accumulator | By(Tensor(_))) => [11; 5],
        (Double, By(Double)) => [6, 6, 8, 8, 8],
        (Double, By(Variable(_) | Control)) => [6 + u8::from(is_memory); 5],
        (Double, By(WideHigh)) => [8; 5],
        (Double, _) => [10; 5],
        (_, Reader::Accumulator | By(Tensor(_) | Variable(Queue::Matrix))) => [6, 7, 7, 7, 7],
        (_, By(Variable(Queue::Global))) => [8, 5, 5, 5, 5],
        (_, By(Variable(Queue::Shared))) => [8, 5, 4, 4, 4],
        (Half, By(Half)) => [6, 4, 4, 4, 4],
        (HalfCompare, By(HalfCompare)) => [4; 5],
        (Half, By(Double | Variable(Queue::Double))) => [8, 6, 6, 6, 6],
        (_, By(Double | Carryless | Variable(Queue::Double))) => [6; 5],
        (Half, By(Variable(_) | Control)) => [8, 4, 4, 4, 4],
        (_, By(Variable(_) | Control)) => [6, 4, 4, 4, 4],
        (Half, By(WideHigh)) => [6, 3, 3, 3, 3],
        (Half, _) => [8, 5, 5, 5, 5],
        (Pair, By(WideHigh)) => [4; 5],
        (Pair, _) => [6; 5],
        (Fma | WideLow | WideHigh, By(WideHigh)) => [2; 5],
        (_, By(WideHigh)) => [3; 5],
        (WideHigh, Reader::WideFactor) => [6; 5],
        (WideLow, Reader::WideFactor) => [4; 5],
        (WideLow, By(Fma | WideLow)) | (WideHigh, By(WideLow)) => [2; 5],
        (WideLow, By(Half)) => [6, 3, 3, 3, 3],
        (WideLow, _) => [3; 5],
        (Fma | WideHigh, By(Fma | WideLow) | Reader::WideFactor) | (Alu, By(Alu | ToUniform)) => [4; 5],
        (_, By(Half)) => [6, 5, 5, 5, 5],
        _ => [5; 5],
    }
}

fn predicate_row(writer: Unit, reader: Reader) -> Row {
    use Reader::By;
    use Unit::*;
    match (writer, reader) {
        (Double, By(Alu | Double | Fma | WideHigh)) => [6; 5],
        (Double, _) => [14; 5],
        (ToUniform, By(Alu | Either | Fma | WideHigh)) => [8; 5],
        (Half, By(Alu | Either | Fma | WideHigh)) => [8, 5, 5, 5, 5],
        (Half, By(Half)) => [6, 5, 5, 5, 5],
        (Half, _) => [14, 13, 13, 13, 13],
        (HalfCompare, By(HalfCompare)) => [4; 5],
        (Alu, By(Alu)) | (Fma | WideHigh, By(Fma)) | (Fma, By(WideHigh)) => [4; 5],
        (WideHigh, By(WideHigh)) => [2; 5],
        (_, By(Alu | Either | Fma | WideHigh)) => [5; 5],
        (_, By(HalfCompare)) => [12, 13, 13, 13, 5],
        _ => [12, 13, 13, 13, 13],
    }
}

fn uniform_row(writer: Unit, reader: Reader) -> Row {
    use Reader::By;
    use Unit::*;
    match (writer, reader) {
        (ToUniform, Reader::BankIndex) => [13, 13, 13, 14, 14],
        (ToUniform, By(Variable(Queue::Other(_)))) => [13, 13, 13, 11, 13],
        (ToUniform, _) => [13; 5],
        (Uniform, By(Uniform)) => [4; 5],
        (Uniform, By(UniformMove)) => [7; 5],
        (Uniform, Reader::BankIndex) => [12; 5],
        (Uniform, By(Variable(_))) => [9; 5],
        (Uniform, By(Control)) => [9, 10, 10, 10, 10],
        (Uniform, By(Half | HalfCompare)) => [9, 9, 6, 6, 6],
        (Uniform, _) => [6; 5],
        (_, Reader::BankIndex) => [5; 5],
        (_, By(Control)) => [2, 3, 3, 3, 3],
        _ => [2; 5],
    }
}

fn uniform_predicate(writer: Unit, reader: Reader) -> u8 {
    match (writer, reader) {
        (Unit::Uniform, Reader::By(Unit::Uniform)) => 4,
        (Unit::Uniform, Reader::By(Unit::Control)) => 9,
        (Unit::Uniform, Reader::Guard | Reader::By(Unit::Variable(_) | Unit::Tensor(_) | Unit::UniformMove)) => 11,
        (Unit::Uniform, _) => 6,
        (_, Reader::Guard | Reader::By(Unit::Variable(_) | Unit::Tensor(_))) => 5,
        (_, Reader::By(Unit::Control)) => 2,
        _ => 1,
    }
}

/// A quick instruction must not write before a slow one that was issued earlier.
pub fn write_after_write(arch: Arch, margin: Margin, file: File, first: Unit, second: Unit) -> u8 {
    use Unit::*;
    match (margin, first, second) {
        (_, Alu | Either | Fma, Alu | Either | Fma) => 1,
        (_, Uniform, UniformMove) => 7,
        (Margin::Least, Tensor(cycles), Alu | Either | Fma) => (cycles - 5).min(pick(arch, [19, 19, 19, 14, 19])),
        (Margin::Least, Double, Alu | Fma) if file == File::Register => 3,
        (Margin::Least, ..) => 1,
        (Margin::Safe, Uniform, Uniform) | (Margin::Safe, UniformMove, Uniform | UniformMove) => 1,
        (Margin::Safe, ..) => {
            let slowest = [Reader::By(Alu), Reader::By(Variable(Queue::Global)), Reader::BankIndex];
            let readers = &slowest[..if file == File::Uniform { 3 } else { 2 }];
            readers.iter().map(|&reader| read_after_write(arch, margin, file, first, reader)).fold(5, u8::max) + 1
        }
    }
}

/// A matrix product reads its sources over several cycles, and the uniform pipe reads late.
pub fn write_after_read(arch: Arch, margin: Margin, file: File, reader: Unit, writer: Unit) -> u8 {
    use Unit::*;
    match (margin, reader, writer) {
        (_, Uniform, UniformMove) => 3 - u8::from(file == File::UniformPredicate),
        (Margin::Least, Tensor(14), Alu | Fma) => 5,
        (Margin::Least, ..) => 1,
        (Margin::Safe, Tensor(_), _) => pick(arch, [LONGEST_READ, 7, 7, LONGEST_READ, LONGEST_READ]),
        (Margin::Safe, _, Alu | Either | Fma | Uniform) => 1,
        (Margin::Safe, ..) => 2,
    }
}

/// The stall that an instruction needs, whatever follows it. Only that of `MEMBAR` has both witnesses.
pub fn least_stall(instruction: &Instruction, arch: Arch, margin: Margin) -> u8 {
    use Opcode::*;
    match instruction.opcode {
        MEMBAR => pick(arch, [5, 6, 6, 6, 6]),
        _ if margin == Margin::Least => 1,
        BRA | BRX | BRXU | JMP | JMX | CALL | RET | EXIT | KILL | BPT | BSYNC | BREAK | BMOV | WARPSYNC
        | ENDCOLLECTIVE => 5,
        NANOSLEEP | YIELD => 5,
        BAR | CGAERRBAR | UCGABAR_ARV | UCGABAR_WAIT => 6,
        DEPBAR => 4,
        PREEXIT => 8,
        CCTL => 11,
        _ => 1,
    }
}
