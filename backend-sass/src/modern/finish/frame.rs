//! Counts a function's registers, and adds the code that sets up its frame, saves registers and returns.

use gpuc_base::{Arch, Span};
use gpuc_isa_modern::Opcode;

use super::Block;
use crate::modern::abi::{self, Entry};
use crate::modern::draft::{Address, Arg, fixed, move_from};
use crate::modern::family::*;
use crate::modern::function::{Code, Setting};
use crate::modern::word::{Source, Word};

const FRAME_ALIGN: u32 = 16;
const STACK: Word = Word::physical(abi::STACK_POINTER);

pub fn stack_access(arch: Arch, stores: bool, register: Word, offset: u32) -> Op {
    let address = Address::new(&[STACK], offset as i32);
    match stores {
        true => fixed(arch, &["STL"], &[Arg::At(&address), Arg::In(register)]),
        false => fixed(arch, &["LDL"], &[Arg::In(register), Arg::At(&address)]),
    }
}

fn move_stack(arch: Arch, bytes: i32) -> Option<Op> {
    let words = [STACK, Word::TRUE, Word::TRUE, STACK, Word::number(bytes as u32), Word::ZERO];
    (bytes != 0).then(|| fixed(arch, &["IADD3"], &words.map(Arg::In)))
}

/// Saves a convergence barrier and clears it, or restores it.
fn transfer_barrier(arch: Arch, stores: bool, barrier: u8, offset: u32) -> [Op; 2] {
    let scratch = Word::physical(abi::SCRATCH);
    let access = stack_access(arch, stores, scratch, offset);
    match stores {
        true => [fixed(arch, &["BMOV.32.CLEAR"], &[Arg::In(scratch), Arg::Barrier(barrier)]), access],
        false => [access, fixed(arch, &["BMOV.32"], &[Arg::Barrier(barrier), Arg::In(scratch)])],
    }
}

pub fn add_frame(blocks: &mut [Block], has_calls: bool, barriers: u16, setting: Setting, code: &mut Code) {
    let Setting { arch, entry, .. } = setting;
    let mut highest = R0.plus(if entry == Entry::Inside { abi::LINK + 1 } else { abi::STACK_POINTER });
    for line in blocks.iter().flat_map(|block| &block.lines) {
        line.op.for_each_register(|phys, port, _| {
            if port.is_written {
                code.written.insert(phys);
            }
            highest = if phys < UR0 { highest.max(phys) } else { highest };
        });
    }
    if barriers != 0 {
        code.written.insert(R0.plus(abi::SCRATCH));
    }
    if entry == Entry::Inside {
        code.written |= RegSet::range(R0.plus(abi::LINK), 2);
    }
    code.registers = u32::from(highest.0) + 1 + abi::HIDDEN_REGISTERS;
    let owed =
        if entry == Entry::Outside { (code.written | setting.written_by_others) - CALLER_SAVED } else { RegSet::EMPTY };
    let saved = (code.frame_bytes..).step_by(4).zip(owed.iter().filter(|&phys| phys < UR0));
    let saved: Vec<(u32, Word)> = saved.map(|(offset, phys)| (offset, Word::physical(phys.0 as u8))).collect();
    let end = code.frame_bytes + 4 * saved.len() as u32;
    let barriers = || (end..).step_by(4).zip(super::lower::barriers_in(barriers));
    code.frame_bytes = (end + 4 * barriers().count() as u32).next_multiple_of(FRAME_ALIGN);
    let frame = code.frame_bytes as i32;
    for line in blocks.iter_mut().flat_map(|block| &mut block.lines) {
        if let Tag::CallerFrame(offset) = line.op.tag {
            line.op.set_number(usize::from(line.op.is(Opcode::STL)), (frame + offset).into());
        }
    }
    let in_lines = |ops: Vec<Op>, span: Span| ops.into_iter().map(move |op| Line { op, span });
    let transfers = |stores| {
        let registers = saved.iter().map(move |&(offset, register)| stack_access(arch, stores, register, offset));
        barriers().flat_map(move |(offset, barrier)| transfer_barrier(arch, stores, barrier, offset)).chain(registers)
    };
    let first = &mut blocks[0];
    let span = first.lines.first().map_or(first.span, |line| line.span);
    // A kernel moves its stack pointer as late as it can, since that must first be loaded.
    let at =
        if entry == Entry::Launch { first.lines.iter().take_while(|line| !needs_stack(&line.op)).count() } else { 0 };
    first.lines.splice(at..at, in_lines(move_stack(arch, -frame).into_iter().chain(transfers(true)).collect(), span));
    if entry == Entry::Launch
        && (has_calls || frame > 0 || blocks.iter().flat_map(|block| &block.lines).any(|line| needs_stack(&line.op)))
    {
        let (name, source) = move_from(arch, Word::of(Source::Constant(abi::LAUNCH_BANK, abi::header(arch).stack_top)));
        blocks[0].lines.insert(0, Line { op: fixed(arch, name, &[Arg::In(STACK), source]), span });
    }
    for block in blocks.iter_mut().filter(|block| block.end == End::Return) {
        let ops = transfers(false).chain(move_stack(arch, frame)).chain(return_from(arch, entry));
        block.lines.extend(in_lines(ops.collect(), block.span));
    }
}

fn needs_stack(op: &Op) -> bool {
    op.is(Opcode::CALL) || op.shape.ports.iter().any(|port| op.register_in(port) == Some(R0.plus(abi::STACK_POINTER)))
}

fn return_from(arch: Arch, entry: Entry) -> Vec<Op> {
    let register = |number| Arg::In(Word::physical(number));
    match entry {
        Entry::Inside => vec![
            fixed(arch, &["MOV"], &[register(abi::LINK + 1), Arg::Literal(0)]),
            fixed(arch, &["RET.REL.NODEC"], &[register(abi::LINK), Arg::Target]).tagged(Tag::Return),
        ],
        _ => vec![fixed(arch, &["RET.ABS.NODEC"], &[register(abi::FOREIGN_LINK), Arg::Literal(0)])],
    }
}
