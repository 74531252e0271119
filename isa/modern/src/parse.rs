//! From the text of one instruction to the instruction.

use std::ops::Range;

use gpuc_base::Arch;

use crate::encode::{Operands, Request};
use crate::form::{Choice, Kind, OperandForm};
use crate::{
    Address, Constant, Control, Error, Guard, INSTRUCTION_BYTES, Instruction, Opcode, Operand, PT, RZ, Shown, Value,
    decode, float,
};

pub struct Parsed {
    /// As the decoder would give it, with default control fields.
    pub instruction: Instruction,
    pub symbols: Vec<Symbol>,
}

/// A label or a relocation that stands for the [number](Value::number) of an operand, which is left at zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    pub operand: usize,
    /// The bytes of the text that spell it: `` `(...) ``, or a word such as `32@lo` and what it has in parentheses.
    pub range: Range<usize>,
}

/// Reads an instruction that stands at `address`, from its guard to the note after its semicolon.
pub fn parse(text: &str, address: u64, arch: Arch) -> Result<Parsed, Error> {
    let source = Source(text);
    let (body, note) = text.split_once(';').unwrap_or((text, &text[text.len()..]));
    let mut parts = split(body);
    let mut first = parts.next().ok_or_else(|| source.error(text, "expected an instruction".into()))?;
    let mut guard = Guard::ALWAYS;
    if first.starts_with('@') {
        guard = read_guard(first).ok_or_else(|| source.error(first, format!("`{first}` is not a guard")))?;
        first = parts.next().ok_or_else(|| source.error(first, "expected an instruction after the guard".into()))?;
    }
    let words: Vec<_> = first.split('.').collect();
    let opcode = Opcode::named(words[0]);
    let opcode = opcode.ok_or_else(|| source.error(words[0], format!("there is no instruction `{}`", words[0])))?;

    let mut operands = Pieces { source, address, pieces: Vec::new(), nan: None };
    for part in parts {
        operands.pieces.push(source.piece(part, None)?);
    }
    operands.read_note(note.trim())?;
    let request = Request { opcode, guard, modifiers: &words[1..], operands: &operands, control: Control::default() };
    let (word, omitted) =
        request.encode(arch).map_err(|error| Error { range: error.range.or(Some(source.range(first))), ..error })?;
    let instruction = decode(word, arch).expect("the encoder gives only words that decode");
    if let Some((part, _)) = operands.nan
        && !instruction.operands.iter().any(|operand| float::print(operand.value).concat().contains("NAN"))
    {
        return Err(source.error(part, "the instruction has no NaN for these bits to belong to".into()));
    }
    let symbols = operands.symbols(&instruction, omitted);
    Ok(Parsed { instruction, symbols })
}

/// Parts a text at the commas and spaces that are outside all brackets. nvdisasm may put a space between `]` and `[`.
fn split(mut rest: &str) -> impl Iterator<Item = &str> {
    let is_separator = |c: char| c.is_whitespace() || c == ',';
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(is_separator);
        let mut depth = 0isize;
        let end = rest.char_indices().find(|&(at, c)| {
            depth += isize::from(matches!(c, '(' | '[' | '{')) - isize::from(matches!(c, ')' | ']' | '}'));
            depth <= 0 && is_separator(c) && !(rest[..at].ends_with(']') && rest[at..].starts_with(" ["))
        });
        let part;
        (part, rest) = rest.split_at(end.map_or(rest.len(), |(at, _)| at));
        (!part.is_empty()).then_some(part)
    })
}

fn read_guard(text: &str) -> Option<Guard> {
    let name = text[1..].strip_prefix('!').unwrap_or(&text[1..]);
    let invert = text.starts_with("@!");
    match register(name)? {
        Value::Predicate(predicate) => Some(Guard { predicate, invert, is_uniform: false }),
        Value::UniformPredicate(predicate) => Some(Guard { predicate, invert, is_uniform: true }),
        _ => None,
    }
}

fn register(text: &str) -> Option<Value> {
    let (file, digits) = text.split_at_checked(if text.starts_with('U') { 2 } else { 1 })?;
    let number = |constant: &str, end: u8| match digits {
        _ if digits == constant => Some(end),
        _ => digits.parse().ok().filter(|&number| number < end && !digits.starts_with('+')),
    };
    match file {
        "R" => number("Z", RZ).map(Value::Register),
        "UR" => number("Z", RZ).map(Value::Uniform),
        "P" => number("T", PT).map(Value::Predicate),
        "UP" => number("T", PT).map(Value::UniformPredicate),
        "B" => digits.parse().ok().map(Value::Barrier),
        _ => None,
    }
}

fn integer(text: &str) -> Option<i64> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let magnitude =
        digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| u64::from_str_radix(hex, 16)).ok()?;
    if text.starts_with('-') { 0i64.checked_sub_unsigned(magnitude) } else { Some(magnitude as i64) }
}

fn is_symbol(text: &str) -> bool {
    text.ends_with(')') && text.split_once('(').is_some_and(|(head, _)| head == "`" || head.contains('@'))
}

/// One operand as the text has it. A number or a name has no value until a form says what it is.
struct Piece<'a> {
    text: &'a str,
    note: Option<&'a str>,
    /// It has the flags, and the value too if `is_typed`.
    operand: Operand,
    is_typed: bool,
    space: &'a str,
    selector: String,
    symbol: Option<&'a str>,
}

/// The whole text, of which every other text here is a slice.
#[derive(Clone, Copy)]
struct Source<'a>(&'a str);

impl<'a> Source<'a> {
    fn range(self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.0.as_ptr().addr();
        start..start + part.len()
    }

    fn error(self, part: &str, message: String) -> Error {
        Error { message, range: Some(self.range(part)) }
    }

    fn piece(self, text: &'a str, note: Option<&'a str>) -> Result<Piece<'a>, Error> {
        let operand = Operand::new(Value::Integer(0));
        let mut piece =
            Piece { text, note, operand, is_typed: false, space: "", selector: String::new(), symbol: None };
        match piece.read() {
            Some(()) => Ok(piece),
            None => Err(self.error(text, format!("cannot read the operand `{text}`"))),
        }
    }
}

impl<'a> Piece<'a> {
    fn read(&mut self) -> Option<()> {
        if is_symbol(self.text) {
            self.symbol = Some(self.text);
            return Some(());
        }
        let mut rest = self.text;
        let mut take = |signs: &[char]| rest.strip_prefix(signs).map(|after| rest = after).is_some();
        let (invert, negate, absolute) = (take(&['~', '!']), take(&['-']), take(&['|']));
        let end = rest.rfind([']', '}']).map(|at| at + 1).or(rest.find(['.', '|'])).unwrap_or(rest.len());
        let (core, suffix) = rest.split_at(end);
        let value = match core.split_once('[') {
            Some((head, inside)) => self.bracketed(head, inside.strip_suffix(']')?)?,
            None if core.starts_with('{') => {
                let bit = |number: &str| number.trim().parse::<u8>().ok().filter(|&n| n < 6).map(|n| 1 << n);
                let mut numbers = core[1..].strip_suffix('}')?.split_terminator(',');
                Value::Scoreboards(numbers.try_fold(0, |mask, number| Some(mask | bit(number)?))?)
            }
            None => match register(core) {
                Some(value) => value,
                None => return Some(()),
            },
        };
        (suffix.matches('|').count() == usize::from(absolute)).then_some(())?;
        let words = suffix.split(['.', '|']).filter(|word| !word.is_empty());
        let (reuse, selectors): (Vec<_>, Vec<_>) = words.partition(|&word| word == "reuse");
        self.selector += &selectors.join(".");
        self.operand = Operand { invert, negate, absolute, reuse: !reuse.is_empty(), ..Operand::new(value) };
        self.is_typed = true;
        Some(())
    }

    /// Reads `head[inside]`, where the inside of `c[0x0][0x10]` is `0x0][0x10`.
    fn bracketed(&mut self, head: &'a str, inside: &'a str) -> Option<Value> {
        let Some((first, second)) = inside.split_once(']') else {
            self.space = head;
            return self.sum(inside).map(Value::Address);
        };
        let sum = self.sum(second.trim_start().strip_prefix('[')?)?;
        match (head, register(first)) {
            ("desc", Some(Value::Uniform(number))) => Some(Value::Address(Address { descriptor: Some(number), ..sum })),
            ("c", None) => {
                let bank = integer(first)?.try_into().ok()?;
                Some(Value::Constant(Constant { bank, index: sum.base, uniform: sum.uniform, offset: sum.offset }))
            }
            _ => None,
        }
    }

    fn sum(&mut self, text: &'a str) -> Option<Address> {
        let mut sum = Address { space: "", descriptor: None, base: None, base_width: 1, uniform: None, offset: 0 };
        let mut rest = text.trim();
        while rest.starts_with(['R', 'U']) {
            let (term, after) = rest.split_at(rest.find(['+', '-']).unwrap_or(rest.len()));
            let (name, selector) = term.trim().split_once('.').unwrap_or((term.trim(), ""));
            match register(name)? {
                Value::Register(number) if sum.base.is_none() => sum.base = Some(number),
                Value::Uniform(number) if sum.uniform.is_none() => sum.uniform = Some(number),
                _ => return None,
            }
            self.selector += selector;
            rest = after.strip_prefix('+').unwrap_or(after).trim_start();
        }
        if is_symbol(rest) {
            self.symbol = Some(rest);
        } else if !rest.is_empty() {
            sum.offset = integer(rest)?.try_into().ok()?;
        }
        Some(sum)
    }
}

struct Pieces<'a> {
    source: Source<'a>,
    address: u64,
    pieces: Vec<Piece<'a>>,
    /// The note that gives the bits of an immediate with a NaN in it.
    nan: Option<(&'a str, u64)>,
}

impl<'a> Pieces<'a> {
    fn read_note(&mut self, note: &'a str) -> Result<(), Error> {
        if note.is_empty() {
            return Ok(());
        }
        let source = self.source;
        let wrong = |part| source.error(part, "only `{name=value, ...}` may follow the semicolon".into());
        for part in split(note.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).ok_or_else(|| wrong(note))?) {
            match part.split_once('=').ok_or_else(|| wrong(part))? {
                ("nan", bits) => self.nan = Some((part, integer(bits).ok_or_else(|| wrong(part))? as u64)),
                (name, value) => self.pieces.push(source.piece(value, Some(name))?),
            }
        }
        Ok(())
    }

    fn untyped_value(&self, position: usize, form: &OperandForm) -> Option<(Value, usize)> {
        let piece = &self.pieces[position];
        let value = match (form.kind, piece.symbol) {
            (Kind::Integer, Some(_)) => Value::Integer(0),
            (Kind::Target, Some(_)) => Value::Target(0),
            (Kind::Integer, None) => Value::Integer(integer(split_selector(piece.text, form).0)?),
            (Kind::Target, None) => {
                Value::Target(integer(piece.text)?.wrapping_sub_unsigned(self.address.wrapping_add(INSTRUCTION_BYTES)))
            }
            (Kind::Name, _) => Value::Name(spelled(form.names.as_ref(), piece.text)?),
            (kind, _) => {
                let texts = self.pieces[position..].iter().map(|piece| split_selector(piece.text, form).0);
                let (plain, count) = float::parse(kind, texts)?;
                let exact = self.nan.map_or(Some(plain), |(_, bits)| float::from_bits(kind, bits))?;
                return (exact == plain || float::print(exact) == float::print(plain)).then_some((exact, count));
            }
        };
        Some((value, 1))
    }

    fn symbols(&self, instruction: &Instruction, omitted: u32) -> Vec<Symbol> {
        let mut pieces = self.pieces.iter();
        let written = instruction.operands.iter().enumerate().filter(|(index, _)| omitted >> index & 1 == 0);
        let symbols = written.filter_map(|(index, operand)| {
            let piece = pieces.nth(usize::from(matches!(operand.value, Value::Halves(_) | Value::BFloats(_))))?;
            Some(Symbol { operand: index, range: self.source.range(piece.symbol?) })
        });
        symbols.collect()
    }
}

/// The table's own copy of a name.
fn spelled(choice: Option<&Choice<&'static str>>, text: &str) -> Option<&'static str> {
    choice?.iter().map(|(_, name)| name).find(|&name| name == text)
}

/// Parts an immediate such as `1.5.H1` from its selector.
fn split_selector<'a>(text: &'a str, form: &OperandForm) -> (&'a str, &'static str) {
    let parts = text.rsplit_once('.').and_then(|(number, last)| Some((number, spelled(form.selector.as_ref(), last)?)));
    parts.unwrap_or((text, ""))
}

impl Operands for Pieces<'_> {
    fn count(&self) -> usize {
        self.pieces.len()
    }

    fn read(&self, position: usize, form: &OperandForm) -> Option<(Operand, usize)> {
        let piece = self.pieces.get(position)?;
        let note = if let Shown::InNote(name) = form.shown { Some(name) } else { None };
        if piece.note != note {
            return None;
        }
        if !piece.is_typed || form.kind == Kind::Name {
            let (value, count) = self.untyped_value(position, form)?;
            return Some((Operand { selector: split_selector(piece.text, form).1, ..Operand::new(value) }, count));
        }
        let mut operand = piece.operand;
        if !piece.selector.is_empty() {
            // No form has a selector with this name, so the encoder reports it.
            operand.selector = spelled(form.selector.as_ref(), &piece.selector).unwrap_or("?");
        }
        if let (Value::Address(address), Kind::Address(space)) = (&mut operand.value, form.kind) {
            address.space = Some(space).filter(|&space| space == piece.space)?;
        }
        Some((operand, 1))
    }

    fn range(&self, position: usize) -> Option<Range<usize>> {
        Some(self.source.range(self.pieces.get(position)?.text))
    }
}
