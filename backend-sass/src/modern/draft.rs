//! Makes an instruction from a name and operands, if the table has a form that takes them as they are.

use gpuc_base::Arch;
use gpuc_isa_modern::URZ;
use smallvec::SmallVec;

use super::family::{Field, Op, Order, Reg, RegOperand, Tag};
use super::shape::{Kind, Name, Pattern, Shape, Slot};
use super::word::{Source, Word, Words};

pub const MOST_OPERANDS: usize = 10;

pub type RegOperands = SmallVec<[RegOperand; 5]>;

#[derive(Clone, Copy, Debug)]
pub enum Arg<'a> {
    /// General registers that are written, or `RZ` if there are none.
    Out(&'a [Reg]),
    /// A predicate that is written.
    Test(Reg),
    /// A source, or a destination that is not virtual.
    In(Word),
    /// The same with a selector, such as `H0_H0`.
    Part(Word, &'static str),
    /// A 64-bit integer, and a double. The signs are on the high word.
    Pair(Words),
    Double(Words),
    /// General registers that are read, or `RZ` if there are none.
    Group(&'a [Reg]),
    /// The same with a selector, such as `ROW`.
    Fragment(&'a [Reg], &'static str),
    At(&'a Address),
    /// A bank, the index for an instruction that has one, and an offset.
    Bank(u8, Option<Word>, i32),
    /// An immediate, even if it is zero.
    Literal(u32),
    /// The channels that a texture instruction writes.
    Mask(u8),
    Name(&'static str),
    Barrier(u8),
    /// A distance in the code, which is filled in later.
    Target,
}

#[derive(Clone, Debug)]
pub struct Address {
    /// General registers. With none, the base is `RZ`.
    pub base: SmallVec<[Word; 3]>,
    pub selector: &'static str,
    pub uniform: Option<u8>,
    pub descriptor: Option<u8>,
    pub offset: i32,
}

impl Address {
    pub fn new(base: &[Word], offset: i32) -> Address {
        Address { base: base.into(), selector: "", uniform: None, descriptor: None, offset }
    }
}

/// The one word that stands for a pair in an instruction, if there is one.
fn as_one_word([low, high]: Words, is_double: bool) -> Option<Word> {
    let is_whole = match (low.source, high.source) {
        (Source::Number(0), Source::Number(bits)) => return (bits == 0 || is_double).then_some(high),
        (Source::General(_), Source::General(_)) => true,
        (Source::Uniform(first), Source::Uniform(second)) => first % 2 == 0 && second == first + 1,
        (Source::Constant(bank, offset), second) => offset % 8 == 0 && second == Source::Constant(bank, offset + 4),
        _ => false,
    };
    is_whole.then(|| low.signed_as(high))
}

fn slot(is_open: bool) -> Slot {
    if is_open { Slot::Open } else { Slot::Constant }
}

fn pattern_of(word: Word, text: &'static str, arch: Arch) -> Option<Pattern> {
    let kind = match word.source {
        Source::General(_) | Source::Physical(_) => Kind::Register(Slot::Open),
        Source::Predicate(_) | Source::PhysicalPredicate(_) => Kind::Predicate(Slot::Open),
        Source::Uniform(number) => Kind::Uniform(slot(number != URZ)),
        Source::True => Kind::Predicate(Slot::Constant),
        Source::UniformTrue => Kind::UniformTrue,
        Source::Number(0) => Kind::Register(Slot::Constant),
        Source::Number(_) => Kind::Number,
        // ptxas has no arithmetic on constant banks from sm_90 on.
        Source::Constant(..) if arch.number >= 90 => return None,
        Source::Constant(bank, _) => Kind::Constant { bank, index: Slot::Absent },
    };
    Some(Pattern {
        kind,
        signs: u8::from(word.negate) | u8::from(word.absolute) << 1 | u8::from(word.invert) << 2,
        text,
    })
}

impl Arg<'_> {
    fn pattern(&self, arch: Arch) -> Option<Pattern> {
        let (kind, text) = match *self {
            Arg::In(word) => return pattern_of(word, "", arch),
            Arg::Part(word, selector) => return pattern_of(word, selector, arch),
            Arg::Pair(words) => return pattern_of(as_one_word(words, false)?, "", arch),
            Arg::Double(words) => return pattern_of(as_one_word(words, true)?, "", arch),
            Arg::Out(regs) | Arg::Group(regs) => (Kind::Register(slot(!regs.is_empty())), ""),
            Arg::Fragment(regs, selector) => (Kind::Register(slot(!regs.is_empty())), selector),
            Arg::Mask(bits) => (Kind::Mask(bits), ""),
            Arg::Test(_) => (Kind::Predicate(Slot::Open), ""),
            Arg::At(address) => {
                let of = |number: Option<u8>| number.map_or(Slot::Absent, |number| slot(number != URZ));
                let base = slot(!address.base.is_empty());
                (
                    Kind::Address { base, uniform: of(address.uniform), descriptor: of(address.descriptor) },
                    address.selector,
                )
            }
            Arg::Bank(bank, index, _) => {
                (Kind::Constant { bank, index: index.map_or(Slot::Absent, |index| slot(index != Word::ZERO)) }, "")
            }
            Arg::Literal(_) => (Kind::Number, ""),
            Arg::Name(name) => (Kind::Name, name),
            Arg::Barrier(_) => (Kind::Barrier, ""),
            Arg::Target => (Kind::Target, ""),
        };
        Some(Pattern { kind, signs: 0, text })
    }
}

/// An instruction whose operands are being filled in.
struct Draft {
    op: Op,
    regs: RegOperands,
    port: usize,
}

impl Draft {
    fn physical(&mut self, number: u8) {
        self.op.set_register(&self.op.shape.ports[self.port], number);
        self.port += 1;
    }

    fn virtual_run(&mut self, regs: impl ExactSizeIterator<Item = Reg>, is_def: bool) -> Option<()> {
        let width = regs.len() as u8;
        if width > 0 {
            let port = &self.op.shape.ports[self.port];
            (port.width == width && port.is_written == is_def).then_some(())?;
            for (lane, reg) in (0..).zip(regs) {
                let field = if lane == 0 { Field::Operand(self.port as u8) } else { Field::Implied };
                self.regs.push(RegOperand { lane, width, ..RegOperand::new(reg, field, is_def) });
            }
            self.port += 1;
        }
        Some(())
    }

    fn number(&mut self, position: usize, number: i64) -> Option<()> {
        self.op.word = self.op.shape.places[position].with_number(self.op.word, number)?;
        Some(())
    }

    fn word(&mut self, position: usize, word: Word) -> Option<()> {
        match word.source {
            Source::General(reg) | Source::Predicate(reg) => self.virtual_run(std::iter::once(reg), false)?,
            Source::Uniform(URZ) | Source::True | Source::UniformTrue | Source::Number(0) => {}
            Source::Physical(number) | Source::PhysicalPredicate(number) | Source::Uniform(number) => {
                self.physical(number)
            }
            Source::Number(bits) => self.number(position, bits.into())?,
            Source::Constant(_, offset) => self.number(position, offset.into())?,
        }
        Some(())
    }

    fn fill_all(&mut self, args: &[Arg]) -> Option<()> {
        args.iter().enumerate().try_for_each(|(position, arg)| self.fill(position, arg))
    }

    fn fill(&mut self, position: usize, arg: &Arg) -> Option<()> {
        match *arg {
            Arg::Out(regs) => self.virtual_run(regs.iter().copied(), true),
            Arg::Group(regs) | Arg::Fragment(regs, _) => self.virtual_run(regs.iter().copied(), false),
            Arg::Test(reg) => self.virtual_run(std::iter::once(reg), true),
            Arg::In(word) | Arg::Part(word, _) => self.word(position, word),
            Arg::Pair(words) | Arg::Double(words) => match words.map(Word::reg) {
                [Some(low), Some(high)] => self.virtual_run([low, high].into_iter(), false),
                _ => self.word(position, as_one_word(words, true)?),
            },
            Arg::At(address) => {
                match address.base[..] {
                    [only] => self.word(position, only)?,
                    ref words => {
                        self.virtual_run(words.iter().map(|word| word.reg().expect("a base is in registers")), false)?
                    }
                }
                for number in [address.uniform, address.descriptor].into_iter().flatten().filter(|&it| it != URZ) {
                    self.physical(number);
                }
                self.number(position, address.offset.into())
            }
            Arg::Bank(_, index, offset) => {
                index.map_or(Some(()), |index| self.word(position, index))?;
                self.number(position, offset.into())
            }
            Arg::Literal(bits) => self.number(position, bits.into()),
            Arg::Barrier(number) => {
                self.physical(number);
                Some(())
            }
            Arg::Mask(_) | Arg::Name(_) | Arg::Target => Some(()),
        }
    }
}

/// The instruction, and its virtual registers.
#[inline]
pub fn draft(arch: Arch, name: Name, args: &[Arg]) -> Option<(Op, RegOperands)> {
    let shape = shape_for(arch, name, args)?;
    let op = Op { shape, word: shape.word, order: Order::Free, tag: Tag::None };
    let mut draft = Draft { op, regs: RegOperands::new(), port: 0 };
    draft.fill_all(args).map(|()| (draft.op, draft.regs))
}

fn shape_for(arch: Arch, name: Name, args: &[Arg]) -> Option<&'static Shape> {
    let mut patterns = [Pattern { kind: Kind::Number, signs: 0, text: "" }; MOST_OPERANDS];
    for (position, arg) in args.iter().enumerate() {
        patterns[position] = arg.pattern(arch)?;
    }
    Shape::find(arch, name, &patterns[..args.len()])
}

/// An instruction without virtual registers, which the architecture is known to have.
pub fn fixed(arch: Arch, name: Name, args: &[Arg]) -> Op {
    draft(arch, name, args).unwrap_or_else(|| panic!("{arch} has no {name:?} for {args:?}")).0
}

/// The name and the source of the instruction that copies a word to a general register.
pub fn move_from(arch: Arch, word: Word) -> (Name<'static>, Arg<'static>) {
    match word.source {
        Source::Constant(bank, offset) if arch.number >= 90 => (&["LDC"], Arg::Bank(bank, Some(Word::ZERO), offset)),
        _ => (&["MOV"], Arg::In(word)),
    }
}

/// Loads one or two words of a constant bank into uniform registers.
pub fn load_uniform(arch: Arch, first: u8, count: usize, bank: u8, offset: i32) -> Op {
    let name = [if arch.number >= 100 { "LDCU" } else { "ULDC" }, if count == 2 { "64" } else { "" }];
    fixed(arch, &name, &[Arg::In(Word::uniform(first)), Arg::Bank(bank, None, offset)])
}
