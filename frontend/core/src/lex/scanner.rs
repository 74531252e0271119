//! Splits text into tokens, by the rules of one language at a time.

use gpuc_base::Span;

use crate::names::{Name, Names, n};
use crate::token::{Mode, Token, TokenKind};

#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    pub text: &'a str,
    pub at: usize,
    /// The offset, in the source map, of the text's first byte.
    pub base: u32,
    /// The flags of the next token, so far.
    pub flags: u8,
}

/// For each byte, whether it can be part of a name in every language, only in C and PTX, or in none.
static NAME_BYTES: [u8; 256] = {
    let mut table = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        table[byte] = if (byte as u8).is_ascii_alphanumeric() || byte as u8 == b'_' { 3 } else { 0 };
        byte += 1;
    }
    table[b'$' as usize] = 2;
    table
};

#[inline]
fn name_end(bytes: &[u8], mut at: usize, mode: Mode) -> usize {
    let class = if mode == Mode::Pascal { 1 } else { 2 };
    while at < bytes.len() && NAME_BYTES[usize::from(bytes[at])] & class != 0 {
        at += 1;
    }
    at
}

#[inline]
fn byte_at(bytes: &[u8], at: usize) -> u8 {
    bytes.get(at).copied().unwrap_or(0)
}

fn run_end(bytes: &[u8], from: usize, belongs: impl Fn(u8) -> bool) -> usize {
    from + bytes[from..].iter().take_while(|&&byte| belongs(byte)).count()
}

/// The end of a backslash and newline that start here.
fn splice_end(bytes: &[u8], at: usize) -> Option<usize> {
    if byte_at(bytes, at) != b'\\' {
        return None;
    }
    let after = run_end(bytes, at + 1, |byte| matches!(byte, b' ' | b'\t' | b'\r'));
    (byte_at(bytes, after) == b'\n').then_some(after + 1)
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, base: u32) -> Scanner<'a> {
        Scanner { text, at: 0, base, flags: Token::STARTS_LINE }
    }

    fn span(&self, start: usize, end: usize) -> Span {
        Span::new(self.base + start as u32, self.base + end as u32)
    }

    /// The next token of C, if it is a plain name or punctuation that needs no second look, as most tokens are.
    #[inline(always)]
    pub(crate) fn next_plain(&mut self, names: &mut Names<'a>) -> Option<Token> {
        let bytes = self.text.as_bytes();
        let mut start = self.at;
        while let Some(&blank @ (b' ' | b'\n')) = bytes.get(start) {
            self.flags |= if blank == b' ' { Token::SPACE_BEFORE } else { Token::SPACE_BEFORE | Token::STARTS_LINE };
            start += 1;
        }
        self.at = start;
        let (kind, end, name) = match *bytes.get(start)? {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => {
                let end = name_end(bytes, start + 1, Mode::C);
                if matches!(byte_at(bytes, end), b'"' | b'\'' | b'\\') {
                    return None;
                }
                (TokenKind::Identifier, end, names.intern_kept(&self.text[start..end]))
            }
            sign @ (b'(' | b')' | b'[' | b']' | b'{' | b'}' | b',' | b';') => {
                (TokenKind::Punctuation, start + 1, single(sign)?)
            }
            sign @ (b'=' | b'+' | b'-' | b'*' | b'<' | b'>' | b'&' | b'?') if byte_at(bytes, start + 1) == b' ' => {
                (TokenKind::Punctuation, start + 1, single(sign)?)
            }
            _ => return None,
        };
        self.at = end;
        Some(Token { kind, mode: Mode::C, flags: std::mem::take(&mut self.flags), name, span: self.span(start, end) })
    }

    /// Reads the next token. With `one_line`, a newline gives `End` and is not consumed.
    pub fn next(&mut self, mode: Mode, one_line: bool, names: &mut Names<'a>) -> Token {
        let unclosed_comment = self.skip_blanks(mode, one_line);
        let bytes = self.text.as_bytes();
        let start = self.at;
        if start == bytes.len() || bytes[start] == b'\n' {
            return Token {
                kind: TokenKind::End,
                mode,
                flags: self.flags,
                name: n::EMPTY,
                span: self.span(start, start),
            };
        }
        let (mut kind, mut end, mut name) =
            if unclosed_comment { (TokenKind::Stray, bytes.len(), n::EMPTY) } else { shape(self.text, start, mode) };
        if byte_at(bytes, end) == b'\\' && splice_end(bytes, end).is_some() {
            (kind, end, name) = self.spliced(mode, kind == TokenKind::Stray, names);
        } else if name == n::EMPTY {
            let inner = if kind == TokenKind::Directive {
                directive_text(&self.text[start..end])
            } else {
                &self.text[start..end]
            };
            name = names.intern_kept(inner);
        }
        self.at = end;
        Token { kind, mode, flags: std::mem::take(&mut self.flags), name, span: self.span(start, end) }
    }

    /// Skips C up to the next `#` that starts a line, or to the end. Only literals are read as tokens.
    pub(crate) fn skip_to_directive(&mut self, names: &mut Names<'a>) {
        let bytes = self.text.as_bytes();
        while !self.skip_blanks(Mode::C, false) && self.at < bytes.len() {
            if bytes[self.at] == b'#' && self.flags & Token::STARTS_LINE != 0 {
                return;
            }
            let stop = run_end(bytes, self.at, |byte| !matches!(byte, b'\n' | b'"' | b'\'' | b'/' | b'\\'));
            if matches!(byte_at(bytes, stop), b'"' | b'\'') {
                // The quote may follow a prefix, or be a separator in a number.
                let is_in_word = |byte: &&u8| NAME_BYTES[usize::from(**byte)] != 0 || **byte == b'.';
                self.at = stop - bytes[self.at..stop].iter().rev().take_while(is_in_word).count();
                while self.at <= stop {
                    match shape(self.text, self.at, Mode::C).1 {
                        end if byte_at(bytes, end) == b'\\' => _ = self.next(Mode::C, true, names),
                        end => self.at = end,
                    }
                }
            } else {
                self.at = stop.max(self.at + 1);
            }
            self.flags = 0;
        }
    }

    /// Reads a token that touches a backslash and newline, from a copy without them.
    #[cold]
    fn spliced(&self, mode: Mode, is_string: bool, names: &mut Names<'a>) -> (TokenKind, usize, Name) {
        let mut joined = String::new();
        let mut ends = Vec::new();
        let mut at = self.at;
        while let Some(letter) = self.text[at..].chars().next() {
            if let Some(after) = splice_end(self.text.as_bytes(), at) {
                at = after;
                continue;
            }
            at += letter.len_utf8();
            joined.push(letter);
            ends.resize(joined.len(), at);
            let may_be_whole = if is_string { letter == '"' } else { joined.len().is_power_of_two() };
            if letter == '\n' || may_be_whole && shape(&joined, 0, mode).1 + 2 < joined.len() {
                break;
            }
        }
        let (kind, end, _) = shape(&joined, 0, mode);
        (kind, ends[end - 1], names.intern(&joined[..end]))
    }

    /// Skips spaces and comments. Returns true if it stopped at a comment that never ends.
    #[inline]
    fn skip_blanks(&mut self, mode: Mode, one_line: bool) -> bool {
        let bytes = self.text.as_bytes();
        while let Some(&byte) = bytes.get(self.at) {
            let after = match byte {
                b' ' | b'\t' | b'\r' | 0x0b | 0x0c => self.at + 1,
                b'\n' if !one_line => {
                    self.flags |= Token::STARTS_LINE;
                    self.at + 1
                }
                b'/' | b'{' | b'(' => match self.comment_end(mode) {
                    Ok(Some(end)) => end,
                    Ok(None) => break,
                    Err(()) => return true,
                },
                b'\\' => match splice_end(bytes, self.at) {
                    Some(end) => {
                        self.at = end;
                        continue;
                    }
                    None => break,
                },
                0x80.. if let Some(length) = gpuc_base::foreign_space(&self.text[self.at..]) => self.at + length,
                _ => break,
            };
            self.flags |= Token::SPACE_BEFORE;
            self.at = after;
        }
        false
    }

    /// The end of a comment that starts here.
    #[inline]
    fn comment_end(&self, mode: Mode) -> Result<Option<usize>, ()> {
        let bytes = self.text.as_bytes();
        let at = self.at;
        let until = |skip: usize, close: &str| {
            self.text[at + skip..].find(close).map(|end| Some(at + skip + end + close.len())).ok_or(())
        };
        match (bytes[at], byte_at(bytes, at + 1), mode) {
            (b'/', b'/', _) => Ok(Some(self.line_end(mode))),
            (b'/', b'*', Mode::C | Mode::Ptx) => until(2, "*/"),
            (b'{', next, Mode::Pascal) if next != b'$' => until(1, "}"),
            (b'(', b'*', Mode::Pascal) if byte_at(bytes, at + 2) != b'$' => until(2, "*)"),
            _ => Ok(None),
        }
    }

    /// The offset of this line's newline. In C a backslash continues the line.
    pub(crate) fn line_end(&self, mode: Mode) -> usize {
        let mut from = self.at;
        while let Some(length) = self.text[from..].find('\n') {
            if mode != Mode::C || !self.text[from..from + length].trim_end_matches(['\r', ' ', '\t']).ends_with('\\') {
                return from + length;
            }
            from += length + 1;
        }
        self.text.len()
    }

    /// Reads the `<name>` or `"name"` of an `#include`, with its brackets, if one comes next.
    pub(crate) fn header_name(&mut self) -> Option<&'a str> {
        self.skip_blanks(Mode::C, true);
        let line = &self.text[self.at..self.line_end(Mode::C)];
        let close = match line.bytes().next()? {
            b'<' => '>',
            b'"' => '"',
            _ => return None,
        };
        let length = line[1..].find(close)? + 2;
        self.at += length;
        Some(&line[..length])
    }
}

fn directive_text(whole: &str) -> &str {
    if whole.starts_with('{') { &whole[2..whole.len() - 1] } else { &whole[3..whole.len() - 2] }
}

/// The kind and the end of the token at `start`, and its name if it is punctuation.
#[inline]
pub fn shape(text: &str, start: usize, mode: Mode) -> (TokenKind, usize, Name) {
    let bytes = text.as_bytes();
    let first = bytes[start];
    let second = byte_at(bytes, start + 1);
    let (kind, end) = match (first, mode) {
        (b'a'..=b'z' | b'A'..=b'Z' | b'_', _) | (b'$', Mode::C | Mode::Ptx) => {
            let end = name_end(bytes, start + 1, mode);
            match byte_at(bytes, end) {
                b'"' | b'\'' if mode == Mode::C => prefixed_literal(text, start, end),
                _ => (TokenKind::Identifier, end),
            }
        }
        (b'0'..=b'9', Mode::Pascal) => (TokenKind::Number, pascal_number_end(bytes, start)),
        (b'0'..=b'9', _) => (TokenKind::Number, c_number_end(bytes, start)),
        (b'.', Mode::Ptx) if name_end(bytes, start + 1, mode) > start + 1 => dotted(bytes, start),
        (b'.', Mode::C) if second.is_ascii_digit() => (TokenKind::Number, c_number_end(bytes, start)),
        (b'%', Mode::Ptx) if NAME_BYTES[usize::from(second)] != 0 => {
            (TokenKind::Identifier, name_end(bytes, start + 1, mode))
        }
        (b'"', Mode::C | Mode::Ptx) | (b'\'', Mode::C) => quoted(bytes, start),
        (b'\'' | b'#' | b'$' | b'%' | b'&' | b'{' | b'(', Mode::Pascal)
            if let Some(found) = pascal_special(text, start) =>
        {
            found
        }
        _ => match punctuation(first, second, byte_at(bytes, start + 2), mode) {
            Some((name, length)) => return (TokenKind::Punctuation, start + length, name),
            None => (TokenKind::Stray, text.ceil_char_boundary(start + 1)),
        },
    };
    (kind, end, n::EMPTY)
}

fn prefixed_literal(text: &str, start: usize, quote: usize) -> (TokenKind, usize) {
    match &text[start..quote] {
        "L" | "u" | "U" | "u8" => quoted(text.as_bytes(), quote),
        "R" | "LR" | "uR" | "UR" | "u8R" if text.as_bytes()[quote] == b'"' => {
            let open = run_end(text.as_bytes(), quote + 1, |byte| byte.is_ascii_graphic() && byte != b'(');
            let close = format!("){}\"", &text[quote + 1..open]);
            text[open..]
                .find(&close)
                .map_or((TokenKind::Stray, text.len()), |end| (TokenKind::String, open + end + close.len()))
        }
        _ => (TokenKind::Identifier, quote),
    }
}

/// Scans a quoted literal. An unclosed one is a `Stray` token that runs to the end of the line or to a line splice.
fn quoted(bytes: &[u8], open: usize) -> (TokenKind, usize) {
    let mut at = open + 1;
    while at < bytes.len() && bytes[at] != b'\n' && (bytes[at] != b'\\' || splice_end(bytes, at).is_none()) {
        if bytes[at] == bytes[open] {
            return (if bytes[open] == b'"' { TokenKind::String } else { TokenKind::Character }, at + 1);
        }
        at += 1 + usize::from(bytes[at] == b'\\' && matches!(byte_at(bytes, at + 1), b'\\' | b'"' | b'\''));
    }
    (TokenKind::Stray, at)
}

fn c_number_end(bytes: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    loop {
        match byte_at(bytes, at) {
            b'+' | b'-' if matches!(bytes[at - 1] | 0x20, b'e' | b'p') => {}
            b'\'' if byte_at(bytes, at + 1).is_ascii_alphanumeric() => {}
            byte if byte == b'.' || NAME_BYTES[usize::from(byte)] & 1 != 0 => {}
            _ => return at,
        }
        at += 1;
    }
}

fn pascal_number_end(bytes: &[u8], start: usize) -> usize {
    let digits = |from| run_end(bytes, from, |byte| byte.is_ascii_digit() || byte == b'_');
    let mut at = digits(start);
    if byte_at(bytes, at) == b'.' && byte_at(bytes, at + 1).is_ascii_digit() {
        at = digits(at + 1);
    }
    let exponent = at + 1 + usize::from(matches!(byte_at(bytes, at + 1), b'+' | b'-'));
    if byte_at(bytes, at) | 0x20 == b'e' && byte_at(bytes, exponent).is_ascii_digit() { digits(exponent) } else { at }
}

fn dotted(bytes: &[u8], start: usize) -> (TokenKind, usize) {
    let mut end = name_end(bytes, start + 1, Mode::Ptx);
    if bytes[start + 1..end].iter().all(u8::is_ascii_digit) {
        return (TokenKind::Number, c_number_end(bytes, start));
    }
    while bytes[end..].starts_with(b"::") && name_end(bytes, end + 2, Mode::Ptx) > end + 2 {
        end = name_end(bytes, end + 2, Mode::Ptx);
    }
    (TokenKind::Dotted, end)
}

/// Scans Pascal's strings, numbers with a radix, escaped names and directives.
fn pascal_special(text: &str, start: usize) -> Option<(TokenKind, usize)> {
    let bytes = text.as_bytes();
    let second = byte_at(bytes, start + 1);
    let directive = |close: &str| match text[start + 2..].find(close) {
        Some(length) => (TokenKind::Directive, start + 2 + length + close.len()),
        None => (TokenKind::Stray, text.len()),
    };
    Some(match bytes[start] {
        b'{' => directive("}"),
        b'(' if second == b'*' => directive("*)"),
        b'$' if second.is_ascii_hexdigit() => {
            (TokenKind::Number, run_end(bytes, start + 1, |byte| byte.is_ascii_hexdigit() || byte == b'_'))
        }
        b'%' | b'&' if second.is_ascii_digit() => (TokenKind::Number, name_end(bytes, start + 1, Mode::Pascal)),
        b'&' if second.is_ascii_alphabetic() => (TokenKind::Identifier, name_end(bytes, start + 1, Mode::Pascal)),
        b'\'' => pascal_string(bytes, start),
        b'#' if second.is_ascii_digit() || second == b'$' => pascal_string(bytes, start),
        _ => return None,
    })
}

fn pascal_string(bytes: &[u8], mut at: usize) -> (TokenKind, usize) {
    loop {
        at = match (byte_at(bytes, at), byte_at(bytes, at + 1)) {
            (b'\'', _) => match run_end(bytes, at + 1, |byte| byte != b'\'' && byte != b'\n') {
                close if byte_at(bytes, close) == b'\'' => close + 1,
                end => return (TokenKind::Stray, end),
            },
            (b'#', b'$') => run_end(bytes, at + 2, |byte| byte.is_ascii_hexdigit()),
            (b'#', b'0'..=b'9') => run_end(bytes, at + 1, |byte| byte.is_ascii_digit()),
            _ => return (TokenKind::String, at),
        };
    }
}

#[inline]
fn punctuation(first: u8, second: u8, third: u8, mode: Mode) -> Option<(Name, usize)> {
    let c = mode == Mode::C;
    let pascal = mode == Mode::Pascal;
    let pair = match (first, second) {
        (b'.', b'.') if third == b'.' && !pascal => return Some((n::ELLIPSIS, 3)),
        (b'<', b'<') if third == b'=' && c => return Some((n::SHL_EQ, 3)),
        (b'>', b'>') if third == b'=' && c => return Some((n::SHR_EQ, 3)),
        (b'.', b'.') if pascal => n::DOT_DOT,
        (b':', b'=') if pascal => n::BECOMES,
        (b'<', b'>') if pascal => n::DIFFERS,
        (b'>', b'<') if pascal => n::SYMMETRIC_DIFFERENCE,
        (b'*', b'*') if pascal => n::STAR_STAR,
        (b'<', b'<') => n::SHL,
        (b'>', b'>') => n::SHR,
        (b'<', b'=') => n::LE,
        (b'>', b'=') => n::GE,
        (b'=', b'=') if !pascal => n::EQ_EQ,
        (b'!', b'=') if !pascal => n::NE,
        (b'&', b'&') if !pascal => n::AMP_AMP,
        (b'|', b'|') if !pascal => n::PIPE_PIPE,
        (b'+', b'=') => n::PLUS_EQ,
        (b'-', b'=') => n::MINUS_EQ,
        (b'*', b'=') => n::STAR_EQ,
        (b'/', b'=') => n::SLASH_EQ,
        (b'%', b'=') if c => n::PERCENT_EQ,
        (b'&', b'=') if c => n::AMP_EQ,
        (b'|', b'=') if c => n::PIPE_EQ,
        (b'^', b'=') if c => n::CARET_EQ,
        (b'+', b'+') if c => n::PLUS_PLUS,
        (b'-', b'-') if c => n::MINUS_MINUS,
        (b'-', b'>') if c => n::ARROW,
        (b':', b':') if c => n::SCOPE,
        (b'#', b'#') if c => n::HASH_HASH,
        (b'<', b'%') if c => n::LBRACE,
        (b'%', b'>') if c => n::RBRACE,
        (b'<', b':') if c && third != b':' => n::LBRACKET,
        (b':', b'>') if c => n::RBRACKET,
        _ => return single(first).map(|name| (name, 1)),
    };
    Some((pair, 2))
}

#[inline]
fn single(byte: u8) -> Option<Name> {
    Some(match byte {
        b'(' => n::LPAREN,
        b')' => n::RPAREN,
        b'[' => n::LBRACKET,
        b']' => n::RBRACKET,
        b'{' => n::LBRACE,
        b'}' => n::RBRACE,
        b',' => n::COMMA,
        b';' => n::SEMICOLON,
        b':' => n::COLON,
        b'?' => n::QUESTION,
        b'.' => n::DOT,
        b'#' => n::HASH,
        b'@' => n::AT,
        b'+' => n::PLUS,
        b'-' => n::MINUS,
        b'*' => n::STAR,
        b'/' => n::SLASH,
        b'%' => n::PERCENT,
        b'&' => n::AMP,
        b'|' => n::PIPE,
        b'^' => n::CARET,
        b'~' => n::TILDE,
        b'!' => n::BANG,
        b'<' => n::LT,
        b'>' => n::GT,
        b'=' => n::EQ,
        _ => return None,
    })
}
