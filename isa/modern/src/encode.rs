//! From an instruction to a word: finds the first form that takes its modifiers and operands.

use std::fmt;
use std::ops::Range;

use gpuc_base::Arch;

use crate::form::{Choice, Field, Form, GUARD_BIT, GUARD_INVERT_BIT, Kind, OperandForm, words};
use crate::{
    Access, Control, File, Guard, Instruction, Opcode, Operand, PT, RZ, Shown, URZ, Value, alias, decode, table,
};

/// Why an instruction has no word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub message: String,
    /// The bytes at fault, if the instruction came from text.
    pub range: Option<Range<usize>>,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

pub fn encode(instruction: &Instruction, arch: Arch) -> Result<u128, Error> {
    let Instruction { opcode, guard, ref modifiers, ref operands, control } = *instruction;
    Ok(Request { opcode, guard, modifiers, operands: &operands[..], control }.encode(arch)?.0)
}

/// The operands of an instruction, or of its text, in which a number has no type until a form gives it one.
pub(crate) trait Operands {
    fn count(&self) -> usize;
    /// The operand that starts at `position` if it is read as `form` asks, and how many positions it takes.
    fn read(&self, position: usize, form: &OperandForm) -> Option<(Operand, usize)>;
    fn range(&self, position: usize) -> Option<Range<usize>>;
}

impl Operands for [Operand] {
    fn count(&self) -> usize {
        self.len()
    }

    fn read(&self, position: usize, _: &OperandForm) -> Option<(Operand, usize)> {
        Some((*self.get(position)?, 1))
    }

    fn range(&self, _: usize) -> Option<Range<usize>> {
        None
    }
}

pub(crate) struct Request<'a, O: ?Sized> {
    pub opcode: Opcode,
    pub guard: Guard,
    pub modifiers: &'a [&'a str],
    pub operands: &'a O,
    pub control: Control,
}

/// How far the best form got. A later variant is further.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    NoForm,
    Modifier(usize),
    Guard,
    Operand(usize, Misfit),
    Combination,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Misfit {
    Extra,
    Kind,
    Value,
    Flag,
}

/// A word in the making. Two fields may share bits, if they agree on them.
#[derive(Clone, Copy)]
struct Draft {
    word: u128,
    known: u128,
    /// A bit for each of the form's operands that was left out.
    omitted: u32,
}

impl<O: Operands + ?Sized> Request<'_, O> {
    /// The word, and a bit for each operand of its form that the request left out.
    pub fn encode(&self, arch: Arch) -> Result<(u128, u32), Error> {
        self.find_form(arch).map(|(_, word, omitted)| (word, omitted))
    }

    /// The same, after the form itself.
    pub fn find_form(&self, arch: Arch) -> Result<(&'static Form, u128, u32), Error> {
        let error = |message: &str| Error { message: message.into(), range: None };
        let control = self.control.bits().ok_or_else(|| error("a control field is out of its range"))?;
        if self.guard.predicate > PT {
            return Err(error("the guard is not a predicate"));
        }
        let guard = u128::from(self.guard.predicate) << GUARD_BIT | u128::from(self.guard.invert) << GUARD_INVERT_BIT;
        let mut best = Progress::NoForm;
        for form in table::forms_of_opcode(self.opcode, arch) {
            let draft = Draft { word: form.fixed | control | guard, known: form.mask, omitted: 0 };
            if let Some(draft) = self.fit_modifiers(form, &form.modifiers, 0, draft, &mut best) {
                // Some combinations are ruled out, although each of their fields is allowed.
                match decode::read_fields(form, draft.word).map(|instruction| instruction.misplaced_run()) {
                    Some(None) => return Ok((form, draft.word, draft.omitted)),
                    Some(Some(run)) => return Err(error(&misplaced(run))),
                    None => best = Progress::Combination,
                }
            }
        }
        Err(self.explain(best, arch))
    }

    fn plain_modifiers(&self) -> &[&str] {
        alias::strip(self.opcode, self.modifiers)
    }

    fn fit_modifiers(
        &self,
        form: &Form,
        choices: &[Choice<&'static str>],
        position: usize,
        draft: Draft,
        best: &mut Progress,
    ) -> Option<Draft> {
        *best = Progress::Modifier(position).max(*best);
        let rest = &self.plain_modifiers()[position..];
        let Some((choice, later)) = choices.split_first() else {
            if !rest.is_empty() {
                return None;
            }
            *best = Progress::Guard.max(*best);
            let guard_fits = self.guard.is_always() || self.guard.is_uniform == form.has_uniform_guard;
            return if guard_fits { self.fit_operands(form, 0, 0, draft, best) } else { None };
        };
        choice.iter().find_map(|(value, entry)| {
            let mut count = 0;
            for word in words(entry) {
                (*rest.get(count)? == word).then(|| count += 1)?;
            }
            self.fit_modifiers(form, later, position + count, draft.with(&choice.field, value)?, best)
        })
    }

    fn fit_operands(
        &self,
        form: &Form,
        index: usize,
        position: usize,
        draft: Draft,
        best: &mut Progress,
    ) -> Option<Draft> {
        let Some(wanted) = form.operands.get(index) else {
            *best = Progress::Operand(position, Misfit::Extra).max(*best);
            return (position == self.operands.count()).then_some(draft);
        };
        *best = Progress::Operand(position, Misfit::Kind).max(*best);
        if let Some((operand, taken)) = self.operands.read(position, wanted) {
            match draft.with_operand(wanted, &operand) {
                Ok(draft) => {
                    if let Some(finished) = self.fit_operands(form, index + 1, position + taken, draft, best) {
                        return Some(finished);
                    }
                }
                Err(misfit) => *best = Progress::Operand(position, misfit).max(*best),
            }
        }
        let (number, invert) = wanted.default?;
        let mut draft = draft.with(&wanted.number.field, number)?.with_flag(wanted.invert, invert)?;
        draft.omitted |= 1 << index;
        self.fit_operands(form, index + 1, position, draft, best)
    }

    fn explain(&self, progress: Progress, arch: Arch) -> Error {
        let opcode = self.opcode;
        let name = [&[opcode.name()], self.modifiers].concat().join(".");
        let mut range = None;
        let message = match progress {
            Progress::NoForm => format!("{arch} has no instruction `{opcode}`"),
            Progress::Modifier(position) => match self.plain_modifiers().get(position) {
                Some(word) => format!("`{opcode}` does not take `.{word}` in this place on {arch}"),
                None => format!("`{name}` lacks a modifier that it needs on {arch}"),
            },
            Progress::Combination => format!("`{name}` cannot have this combination of operands on {arch}"),
            Progress::Guard if self.guard.is_uniform => {
                format!("`{name}` cannot have a uniform predicate as its guard")
            }
            Progress::Guard => format!("the guard of `{name}` must be a uniform predicate"),
            Progress::Operand(position, _) if position >= self.operands.count() => {
                let forms = table::forms_of_opcode(opcode, arch);
                let note = forms.flat_map(|form| &form.operands).find_map(|operand| match operand.shown {
                    Shown::InNote(note) if operand.default.is_none() => Some(note),
                    _ => None,
                });
                let hint = note.map(|note| format!(", or `{{{note}=...}}` after its semicolon,")).unwrap_or_default();
                format!("`{name}` needs more operands{hint} on {arch}")
            }
            Progress::Operand(position, misfit) => {
                range = self.operands.range(position);
                let fault = match misfit {
                    Misfit::Extra => "is one too many",
                    Misfit::Kind => "is not of a kind or a size that can stand there",
                    Misfit::Value => "has a value that does not fit its field",
                    Misfit::Flag => "has a sign, a suffix or a reuse flag that it cannot take",
                };
                format!("operand {} of `{name}` {fault} on {arch}", position + 1)
            }
        };
        Error { message, range }
    }
}

fn misplaced(Access { file, first, count, .. }: Access) -> String {
    let name = format!("{}R{first}", if file == File::Uniform { "U" } else { "" });
    match count {
        _ if first.checked_add(count).is_none() => {
            format!("`{name}` starts a run of {count} registers, which passes the last one")
        }
        2 => format!("`{name}` starts a pair of registers here, so its number must be even"),
        _ => format!("`{name}` starts a run of {count} registers here, so its number must be a multiple of 4"),
    }
}

impl Draft {
    fn with(self, field: &Field, value: u64) -> Option<Draft> {
        let (bits, mask) = (field.place(value), field.mask());
        let fits = value <= field.all_ones() && (self.word ^ bits) & mask & self.known == 0;
        fits.then_some(Draft { word: self.word | bits, known: self.known | mask, ..self })
    }

    fn with_flag(self, bit: Option<u8>, is_set: bool) -> Option<Draft> {
        match bit {
            Some(bit) => self.with(&Field::run(bit, 1), is_set.into()),
            None => (!is_set).then_some(self),
        }
    }

    fn with_name(self, choice: Option<&Choice<&'static str>>, name: &str) -> Option<Draft> {
        match choice {
            Some(choice) => {
                choice.iter().filter(|entry| entry.1 == name).find_map(|entry| self.with(&choice.field, entry.0))
            }
            None => name.is_empty().then_some(self),
        }
    }

    fn with_uniform(self, form: &OperandForm, field: Option<&Field>, register: Option<u8>) -> Option<Draft> {
        match (field, register) {
            (None, None) => Some(self),
            (Some(field), Some(URZ)) => self.with(field, field.all_ones()),
            (Some(field), Some(number)) => {
                let number = u64::from(number.checked_sub(form.ahead)?);
                self.with(field, number).filter(|_| number < field.all_ones())
            }
            _ => None,
        }
    }

    /// The parts that an address and a constant share. Text leaves out a base that is `RZ`.
    fn with_place(self, form: &OperandForm, base: Option<u8>, uniform: Option<u8>, offset: i32) -> Option<Draft> {
        let draft = match &form.base {
            Some(field) => self.with(field, base.unwrap_or(RZ).into())?,
            None => base.is_none().then_some(self)?,
        };
        draft
            .with_uniform(form, form.uniform.as_ref(), uniform)?
            .with(&form.number.field, form.number.bits(offset.into())?)
    }

    fn with_operand(self, form: &OperandForm, operand: &Operand) -> Result<Draft, Misfit> {
        let draft = self.with_value(form, operand.value)?;
        let flags = [
            (form.negate, operand.negate),
            (form.absolute, operand.absolute),
            (form.invert, operand.invert),
            (form.reuse, operand.reuse),
        ];
        let draft = flags.into_iter().try_fold(draft, |draft, (bit, is_set)| draft.with_flag(bit, is_set));
        draft.and_then(|draft| draft.with_name(form.selector.as_ref(), operand.selector)).ok_or(Misfit::Flag)
    }

    fn with_value(self, form: &OperandForm, value: Value) -> Result<Draft, Misfit> {
        let field = &form.number.field;
        let draft = match (form.kind, value) {
            (Kind::Register, Value::Register(number))
            | (Kind::Predicate, Value::Predicate(number))
            | (Kind::UniformPredicate, Value::UniformPredicate(number))
            | (Kind::Barrier, Value::Barrier(number))
            | (Kind::Scoreboards, Value::Scoreboards(number)) => {
                self.with(field, u64::from(number) ^ if form.is_complemented { field.all_ones() } else { 0 })
            }
            (Kind::Uniform, Value::Uniform(number)) => self.with_uniform(form, Some(field), Some(number)),
            (Kind::Integer, Value::Integer(number)) | (Kind::Target, Value::Target(number)) => {
                form.number.bits(number).and_then(|bits| self.with(field, bits))
            }
            (Kind::Float, Value::Float(bits))
            | (Kind::Halves, Value::Halves(bits))
            | (Kind::BFloats, Value::BFloats(bits)) => self.with(field, bits.into()),
            (Kind::Half, Value::Half(bits)) | (Kind::BFloat, Value::BFloat(bits)) => self.with(field, bits.into()),
            (Kind::Double, Value::Double(bits)) => {
                let dropped = 64 - field.length();
                self.with(field, bits >> dropped).filter(|_| bits.trailing_zeros() >= dropped)
            }
            (Kind::Name, Value::Name(name)) => self.with_name(form.names.as_ref(), name),
            (Kind::Constant, Value::Constant(constant)) => (form.bank.as_ref())
                .and_then(|bank| self.with(bank, constant.bank.into()))
                .and_then(|draft| draft.with_place(form, constant.index, constant.uniform, constant.offset)),
            (Kind::Address(space), Value::Address(address)) if address.space == space => self
                .with_uniform(form, form.descriptor.as_ref(), address.descriptor)
                .and_then(|draft| draft.with_place(form, address.base, address.uniform, address.offset)),
            _ => return Err(Misfit::Kind),
        };
        draft.ok_or(Misfit::Value)
    }
}
