//! Puts the chosen registers into the instructions, and writes out copies, calls and convergence barriers.

use gpuc_base::Span;
use gpuc_middle::FuncId;
use rustc_hash::FxHashMap;

use super::frame::stack_access;
use super::{Block, Condition, past_join_of, start_of};
use crate::allocate::{Allocation, Location, Move, Step};
use crate::modern::abi::{self, Entry};
use crate::modern::convergence::{BlockPlan, Plan};
use crate::modern::draft::{Arg, fixed, load_uniform, move_from};
use crate::modern::family::{self, *};
use crate::modern::function::{Code, Setting};
use crate::modern::shape::Name;
use crate::modern::word::{Source, Word};

/// One end of a copy.
#[derive(Clone, Copy)]
enum Place {
    Word(Word),
    /// An offset in the frame.
    Stack(u32),
}

struct Lowering<'a> {
    setting: Setting<'a>,
    regs: &'a [RegInfo],
    allocation: &'a Allocation,
    /// The offset of the first spill slot in the frame.
    base: u32,
    /// The general registers that nothing uses. Spill slots, such as those of predicates, go there before they go to
    /// memory.
    spare: RegSet,
    in_registers: FxHashMap<u32, u8>,
    code: &'a mut Code,
    lines: Vec<Line>,
    span: Span,
    labels: Label,
    condition: Condition,
}

/// Returns the blocks, and the number of labels.
pub fn lower(
    body: Body,
    allocation: &Allocation,
    plan: &Plan,
    setting: Setting,
    code: &mut Code,
) -> (Vec<Block>, Label) {
    let base = body.frame_bytes.next_multiple_of(4);
    code.frame_bytes = base;
    let mut lowering = Lowering {
        setting,
        regs: &body.regs,
        allocation,
        base,
        spare: spare_registers(&body, allocation, setting.limit),
        in_registers: FxHashMap::default(),
        code,
        lines: Vec::new(),
        span: Span::NONE,
        labels: start_of(body.blocks.len()),
        condition: Condition::Predicate(ALWAYS),
    };
    let blocks =
        body.blocks.iter().enumerate().map(|(number, block)| lowering.lower_block(number, block, &plan.blocks[number]));
    (blocks.collect(), lowering.labels)
}

fn spare_registers(body: &Body, allocation: &Allocation, limit: u32) -> RegSet {
    if allocation.slots.count == 0 {
        return RegSet::EMPTY;
    }
    let in_operands = body.insts().flat_map(|inst| &inst.regs).map(|operand| operand.phys);
    let in_moves = allocation.steps.iter().flatten().filter_map(|step| match step {
        Step::Move(Move { to: Location::Register(phys), .. }) => Some(*phys),
        _ => None,
    });
    let first = abi::FIRST_ARGUMENT;
    let all = RegSet::range(R0.plus(first), (limit - abi::HIDDEN_REGISTERS) as usize - usize::from(first));
    all - in_operands.chain(in_moves).collect() - body.clobbered_by_calls()
}

/// A register's number within its file.
fn number_of(phys: PhysReg) -> u8 {
    (if phys >= P0 { phys.0 - P0.0 } else { phys.0 }) as u8
}

pub fn barriers_in(set: u16) -> impl Iterator<Item = u8> {
    (0..16 - set.leading_zeros() as u8).filter(move |number| set >> number & 1 != 0)
}

impl Lowering<'_> {
    fn push(&mut self, op: Op) {
        self.lines.push(Line { op, span: self.span });
    }

    fn add(&mut self, name: Name, args: &[Arg], tag: Tag) {
        self.push(fixed(self.setting.arch, name, args).tagged(tag));
    }

    fn new_label(&mut self) -> Label {
        self.labels += 1;
        self.labels - 1
    }

    fn place_label(&mut self, label: Label) {
        self.add(&["NOP"], &[], Tag::Label(label));
    }

    fn lower_block(&mut self, number: usize, block: &family::Block, plan: &BlockPlan) -> Block {
        let steps = &self.allocation.steps[number];
        self.lines.reserve(steps.len());
        self.span = block.insts.first().map_or(block.end_span, |first| first.span);
        self.withdraw(plan.breaks_at_start);
        if let Some(barrier) = plan.joins_at {
            self.join(barrier, past_join_of(number));
        }
        if plan.yields {
            self.add(&["YIELD"], &[], Tag::None);
        }
        let mut next = 0;
        for &step in steps {
            self.span = block.insts.get(next).map_or(block.end_span, |inst| inst.span);
            match step {
                Step::Move(Move { to, from }) => {
                    let [to, from] = [to, from].map(|location| self.locate(location));
                    self.copy(to, from);
                }
                Step::Inst(position) => {
                    self.lower_inst(&block.insts[position]);
                    next = position + 1;
                }
            }
        }
        self.span = block.end_span;
        self.withdraw(plan.breaks_at_end);
        for &(barrier, join) in plan.opens.iter().rev() {
            self.enrol(barrier, past_join_of(join as usize));
        }
        Block {
            lines: std::mem::take(&mut self.lines),
            end: block.end,
            condition: self.condition,
            span: block.end_span,
            is_edge: block.insts.is_empty() && plan.joins_at.is_none() && plan.opens.is_empty() && !plan.yields,
            header: block.innermost_loop.map(|blocks| blocks.header),
        }
    }

    fn enrol(&mut self, barrier: u8, past_join: Label) {
        if self.setting.arch.number < 80 {
            self.add(&["BMOV.32.CLEAR"], &[Arg::In(Word::ZERO), Arg::Barrier(barrier)], Tag::None);
        }
        self.add(&["BSSY"], &[Arg::Barrier(barrier), Arg::Target], Tag::To(past_join));
    }

    fn withdraw(&mut self, barriers: u16) {
        for barrier in barriers_in(barriers) {
            self.add(&["BREAK"], &[Arg::Barrier(barrier)], Tag::None);
        }
    }

    fn join(&mut self, barrier: u8, past_join: Label) {
        self.add(&["BSYNC"], &[Arg::Barrier(barrier)], Tag::None);
        self.place_label(past_join);
    }

    fn lower_inst(&mut self, inst: &Inst) {
        let mut op = inst.machine;
        for operand in &inst.regs {
            match operand.field {
                Field::Guard => op = op.guarded((number_of(operand.phys), op.guard().1)),
                Field::Operand(port) => op.set_register(&op.shape.ports[usize::from(port)], number_of(operand.phys)),
                Field::Fixed | Field::Implied => {}
            }
        }
        match (inst.role, op.tag) {
            (Role::Boundary, _) | (_, Tag::Omitted) => {}
            (Role::Condition, Tag::Diverged) => self.condition = Condition::HasDiverged,
            (Role::Condition, _) => self.condition = Condition::Predicate(op.guard()),
            (Role::Call(callee), _) => self.call(callee),
            (_, Tag::Parting) => {
                let label = self.new_label();
                self.enrol(abi::SHORT_BARRIER, label);
            }
            (_, Tag::Parted) => self.join(abi::SHORT_BARRIER, self.labels - 1),
            _ => self.push(op),
        }
    }

    fn call(&mut self, id: FuncId) {
        let Setting { arch, entry, descriptor, callee, .. } = self.setting;
        let callee = callee(id);
        let regroups = entry == Entry::Launch && callee.summary.returns_apart;
        let [back, joined] = [self.new_label(), self.new_label()];
        if regroups {
            self.enrol(abi::SHORT_BARRIER, joined);
        }
        let set = |register| [Arg::In(Word::physical(register)), Arg::Literal(0)];
        if callee.entry == Entry::Inside {
            self.add(&["MOV"], &set(abi::LINK), Tag::Offset(back));
        } else if arch.number >= 90 {
            self.add(&["LEPC"], &[Arg::In(Word::physical(abi::FOREIGN_LINK)), Arg::Target], Tag::To(back));
        } else {
            for half in 0..2 {
                self.add(&["MOV"], &set(abi::FOREIGN_LINK + half), Tag::Address { of: back, is_high: half == 1 });
            }
        }
        let (name, target) = match callee.entry {
            Entry::Inside => ("CALL.REL.NOINC", Arg::Target),
            Entry::Driver => ("CALL.ABS.NOINC", Arg::In(Word::physical(abi::DRIVER_ROUTINE))),
            _ => ("CALL.ABS.NOINC", Arg::Literal(0)),
        };
        self.add(&[name], &[target], Tag::Call(id));
        self.place_label(back);
        if regroups {
            self.join(abi::SHORT_BARRIER, joined);
        }
        if callee.entry != Entry::Inside && descriptor == abi::FOREIGN_DESCRIPTOR && arch.number >= 80 {
            self.push(load_uniform(arch, descriptor, 2, abi::LAUNCH_BANK, abi::header(arch).descriptor));
        }
    }

    fn locate(&mut self, location: Location) -> Place {
        Place::Word(match location {
            Location::Register(phys) if phys >= P0 => Word::of(Source::PhysicalPredicate(number_of(phys))),
            Location::Register(phys) => Word::physical(number_of(phys)),
            Location::Constant(reg) => self.regs[reg.index()].constant.expect("only constants are made again"),
            Location::Memory(reg) => {
                let slot = self.allocation.slots.of(reg);
                if let Some(free) = self.spare.iter().next().filter(|_| !self.in_registers.contains_key(&slot)) {
                    self.in_registers.insert(slot, number_of(free));
                    self.spare.remove(free);
                }
                let Some(&number) = self.in_registers.get(&slot) else {
                    self.code.frame_bytes = self.code.frame_bytes.max(self.base + 4 * slot + 4);
                    return Place::Stack(self.base + 4 * slot);
                };
                Word::physical(number)
            }
        })
    }

    /// A copy that no single instruction can make goes through the scratch register.
    fn copy(&mut self, to: Place, from: Place) {
        let arch = self.setting.arch;
        let is_predicate = |word: Word| matches!(word.source, Source::PhysicalPredicate(_) | Source::True);
        let is_general = |word: Word| word.is_register() && !is_predicate(word);
        let [yes, zero] = [Word::TRUE, Word::ZERO].map(Arg::In);
        let op = match (to, from) {
            (Place::Word(to), Place::Word(from)) => match [to, from].map(is_predicate) {
                [true, true] => fixed(
                    arch,
                    &["PLOP3.LUT"],
                    &[Arg::In(to), yes, Arg::In(from), yes, yes, Arg::Literal(0x80), Arg::Literal(0)],
                ),
                [true, false] => fixed(arch, &["ISETP.NE.AND"], &[Arg::In(to), yes, Arg::In(from), zero, yes]),
                [false, true] => fixed(arch, &["SEL"], &[Arg::In(to), zero, Arg::Literal(1), Arg::In(from.inverted())]),
                [false, false] => {
                    let (name, source) = move_from(arch, from);
                    fixed(arch, name, &[Arg::In(to), source])
                }
            },
            (Place::Word(to), Place::Stack(offset)) if is_general(to) => {
                self.code.spills.loads += 4;
                stack_access(arch, false, to, offset)
            }
            (Place::Stack(offset), Place::Word(from)) if is_general(from) => {
                self.code.spills.stores += 4;
                stack_access(arch, true, from, offset)
            }
            _ => {
                let scratch = Place::Word(Word::physical(abi::SCRATCH));
                self.copy(scratch, from);
                return self.copy(to, scratch);
            }
        };
        self.push(op);
    }
}
