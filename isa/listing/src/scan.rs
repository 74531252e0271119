//! Cuts a listing into lines and arguments, and spells names and strings.

use std::borrow::Cow;
use std::fmt::Write;

use gpuc_base::{Code, Diagnostic, SourceFile, Span};

pub type Outcome<T> = Result<T, Diagnostic>;

/// A piece of the listing, without white space around it.
#[derive(Clone, Copy, Debug)]
pub struct Piece<'a> {
    pub text: &'a str,
    /// Its offset in the source map.
    pub start: u32,
}

/// The text with spaces in place of its comments, so that offsets stay as they are.
pub fn without_comments(file: &SourceFile) -> Outcome<String> {
    let text: &str = &file.text;
    let mut out = String::with_capacity(text.len());
    while let Some(found) = text[out.len()..].find(['/', '"']) {
        out.push_str(&text[out.len()..out.len() + found]);
        let rest = &text[out.len()..];
        let comment = if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if let Some(inside) = rest.strip_prefix("/*") {
            let start = file.start + out.len() as u32;
            let unclosed =
                || Diagnostic::error(Code::Syntax, Span::new(start, start + 2), "this comment is never closed");
            inside.find("*/").ok_or_else(unclosed)? + 4
        } else {
            out.push_str(&rest[..if rest.starts_with('"') { string_length(rest) } else { 1 }]);
            continue;
        };
        out.extend(rest[..comment].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
    }
    out.push_str(&text[out.len()..]);
    Ok(out)
}

/// The length of the string that starts here, with its quotes. One that is not closed ends with its line.
fn string_length(text: &str) -> usize {
    let mut is_escaped = false;
    for (at, byte) in text.bytes().enumerate().skip(1) {
        match byte {
            b'\n' => return at,
            b'"' if !is_escaped => return at + 1,
            _ => is_escaped = byte == b'\\' && !is_escaped,
        }
    }
    text.len()
}

pub fn lines(text: &str, start: u32) -> impl Iterator<Item = Piece<'_>> {
    let pieces = text.split_inclusive('\n').scan(start, |start, line| {
        let piece = Piece::new(line, *start);
        *start += line.len() as u32;
        Some(piece)
    });
    pieces.filter(|piece| !piece.text.is_empty())
}

pub fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '$' | '.')
}

/// Whether a name needs no quotes.
pub fn is_plain(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit()) && name.chars().all(is_name_character)
}

pub fn spell_name(name: &str) -> Cow<'_, str> {
    if is_plain(name) { name.into() } else { spell_string(name.as_bytes()).into() }
}

pub fn spell_string(bytes: &[u8]) -> String {
    let mut out = String::from('"');
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => out.extend(['\\', byte.into()]),
            b'\t' => out.push_str("\\t"),
            b' '..=b'~' => out.push(byte.into()),
            _ => _ = write!(out, "\\x{byte:02x}"),
        }
    }
    out + "\""
}

impl<'a> Piece<'a> {
    pub fn new(text: &'a str, start: u32) -> Piece<'a> {
        let rest = text.trim_start();
        Piece { text: rest.trim_end(), start: start + (text.len() - rest.len()) as u32 }
    }

    pub fn span(self) -> Span {
        Span::new(self.start, self.start + self.text.len() as u32)
    }

    pub fn error(self, code: Code, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(code, self.span(), message)
    }

    pub fn expected(self, what: &str) -> Diagnostic {
        self.error(Code::Syntax, format!("expected {what}"))
    }

    pub fn split_at(self, at: usize) -> (Piece<'a>, Piece<'a>) {
        (Piece::new(&self.text[..at], self.start), Piece::new(&self.text[at..], self.start + at as u32))
    }

    /// The name at the start, and the rest.
    pub fn split_word(self) -> (Piece<'a>, Piece<'a>) {
        self.split_at(self.text.find(|it| !is_name_character(it)).unwrap_or(self.text.len()))
    }

    /// What is before and after the first `separator` that is not in a string.
    pub fn split_once(self, separator: char) -> Option<(Piece<'a>, Piece<'a>)> {
        let mut at = 0;
        loop {
            at += self.text[at..].find([separator, '"'])?;
            if self.text[at..].starts_with(separator) {
                return Some((self.split_at(at).0, self.split_at(at + 1).1));
            }
            at += string_length(&self.text[at..]);
        }
    }

    pub fn strip_prefix(self, prefix: &str) -> Option<Piece<'a>> {
        self.text.starts_with(prefix).then(|| self.split_at(prefix.len()).1)
    }

    pub fn strip_suffix(self, suffix: &str) -> Option<Piece<'a>> {
        self.text.ends_with(suffix).then(|| self.split_at(self.text.len() - suffix.len()).0)
    }

    pub fn is_number(self) -> bool {
        self.text.starts_with(|first: char| first.is_ascii_digit() || first == '-')
    }

    pub fn number<T: TryFrom<i128>>(self) -> Outcome<T> {
        let (sign, digits) = self.text.strip_prefix('-').map_or((1, self.text), |digits| (-1, digits));
        let (radix, digits) = digits.strip_prefix("0x").map_or((10, digits), |digits| (16, digits));
        if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
            return Err(self.expected("a number"));
        }
        let number = u64::from_str_radix(digits, radix).ok().and_then(|it| T::try_from(sign * i128::from(it)).ok());
        number
            .ok_or_else(|| self.error(Code::Range, format!("this number does not fit in {} bits", 8 * size_of::<T>())))
    }

    pub fn at_most(self, most: u64) -> Outcome<u64> {
        let number = self.number()?;
        if number <= most {
            Ok(number)
        } else {
            Err(self.error(Code::Range, format!("this number may be {most} at most")))
        }
    }

    pub fn string(self) -> Outcome<Vec<u8>> {
        let is_whole = string_length(self.text) == self.text.len();
        let inside = self.text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).filter(|_| is_whole);
        let mut rest = inside.ok_or_else(|| self.expected("a string in double quotes"))?.as_bytes();
        let mut bytes = Vec::new();
        while !rest.is_empty() {
            let (byte, length) = match *rest {
                [b'\\', b't', ..] => (Some(b'\t'), 2),
                [b'\\', escaped @ (b'"' | b'\\'), ..] => (Some(escaped), 2),
                [b'\\', b'x', high, low, ..] => (hex::decode([high, low]).ok().map(|it| it[0]), 4),
                _ => (Some(rest[0]).filter(|&byte| byte != b'\\'), 1),
            };
            bytes.push(byte.ok_or_else(|| self.expected(r#"only the escapes \t, \", \\ and \xNN in a string"#))?);
            rest = &rest[length..];
        }
        Ok(bytes)
    }

    /// A plain name, or any name in quotes.
    pub fn name(self) -> Outcome<String> {
        if !self.text.starts_with('"') {
            return if is_plain(self.text) { Ok(self.text.into()) } else { Err(self.expected("a name")) };
        }
        let name = String::from_utf8(self.string()?).ok().filter(|name| !name.contains('\0'));
        name.ok_or_else(|| self.expected("a name in UTF-8 without a zero byte"))
    }

    /// The value in the row of `choices` that this word names.
    pub fn choice<T: Copy>(self, what: &str, choices: &[(&str, T)]) -> Outcome<T> {
        let names = || choices.iter().map(|row| row.0);
        let unknown = || {
            let error = self.error(Code::UnknownName, format!("`{}` is not {what}", self.text));
            error
                .help(format!("the choices are {}", Vec::from_iter(names()).join(", ")))
                .likely_name(self.text, names())
        };
        choices.iter().find(|row| row.0 == self.text).map(|row| row.1).ok_or_else(unknown)
    }

    pub fn arguments(self) -> Arguments<'a> {
        Arguments { rest: (!self.text.is_empty()).then_some(self), end: self.split_at(self.text.len()).1 }
    }
}

/// Pieces with commas between them.
pub struct Arguments<'a> {
    rest: Option<Piece<'a>>,
    end: Piece<'a>,
}

impl<'a> Iterator for Arguments<'a> {
    type Item = Piece<'a>;

    fn next(&mut self) -> Option<Piece<'a>> {
        let rest = self.rest.take()?;
        let Some((first, after)) = rest.split_once(',') else { return Some(rest) };
        self.rest = Some(after);
        Some(first)
    }
}

impl<'a> Arguments<'a> {
    pub fn require(&mut self, what: &str) -> Outcome<Piece<'a>> {
        self.next().ok_or_else(|| self.end.expected(what))
    }

    pub fn number<T: TryFrom<i128>>(&mut self, what: &str) -> Outcome<T> {
        self.require(what)?.number()
    }

    pub fn next_if(&mut self, accepts: impl FnOnce(Piece) -> bool) -> Option<Piece<'a>> {
        if self.rest.is_some_and(accepts) { self.next() } else { None }
    }

    pub fn finish(mut self) -> Outcome<()> {
        self.next().map_or(Ok(()), |extra| Err(extra.error(Code::Arguments, "this argument is one too many")))
    }
}
