//! Splits preprocessed C++ into tokens, and matches their brackets.
//!
//! The text is bytes, since a host's source may be in any encoding. Directives are no tokens. Line markers give each
//! token its file and line, so that rewritten text can say where it came from.

use std::ops::Range;

#[derive(Clone, Copy)]
struct Token {
    start: usize,
    end: usize,
    line: u32,
    /// A position in [`Tokens::files`].
    file: u32,
    /// For a bracket, the position of its partner. For any other token, its own.
    partner: usize,
}

pub struct Tokens<'t> {
    pub source: &'t [u8],
    list: Vec<Token>,
    /// Each line marker's file name, in its quotation marks, and whether that is a system header.
    files: Vec<(&'t [u8], bool)>,
    /// Where each `#pragma` line lies.
    pub pragmas: Vec<Range<usize>>,
}

const LONGER_SIGNS: [&str; 21] = [
    "...", "<<=", "<=>", "->*", "::", "->", "<<", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=", "*=", "/=", "%=",
    "&=", "|=", "^=",
];

pub fn is_word_part(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

fn find(text: &[u8], wanted: &[u8]) -> Option<usize> {
    text.windows(wanted.len()).position(|window| window == wanted)
}

fn line_length(text: &[u8]) -> usize {
    text.iter().position(|&byte| byte == b'\n').unwrap_or(text.len())
}

/// The length of the string or character literal that `text` starts with.
fn quoted_length(text: &[u8]) -> usize {
    let mut at = 1;
    while at < text.len() && text[at] != text[0] && text[at] != b'\n' {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    (at + 1).min(text.len())
}

fn raw_length(text: &[u8]) -> Option<usize> {
    let open = text.iter().take(18).position(|&byte| byte == b'(')?;
    let close = [b")", &text[1..open], b"\""].concat();
    Some(open + find(&text[open..], &close)? + close.len())
}

fn number_length(text: &[u8]) -> usize {
    let goes_on = |at: &usize| {
        is_word_part(text[*at])
            || text[*at] == b'.'
            || text[*at] == b'\'' && text.get(at + 1).is_some_and(u8::is_ascii_alphanumeric)
            || matches!(text[*at], b'+' | b'-') && matches!(text[at - 1], b'e' | b'E' | b'p' | b'P')
    };
    (1..text.len()).find(|at| !goes_on(at)).unwrap_or(text.len())
}

/// `>` is always a token of its own unless `=` follows, since it may close a list of template arguments.
fn token_length(text: &[u8]) -> usize {
    match text[0] {
        b'"' | b'\'' => quoted_length(text),
        b'0'..=b'9' => number_length(text),
        first if is_word_part(first) => {
            let length = text.iter().take_while(|&&byte| is_word_part(byte)).count();
            let is_raw =
                text.get(length) == Some(&b'"') && matches!(&text[..length], b"R" | b"LR" | b"uR" | b"UR" | b"u8R");
            length + is_raw.then(|| raw_length(&text[length..])).flatten().unwrap_or(0)
        }
        b'(' | b')' | b',' | b';' | b'{' | b'}' => 1,
        _ => LONGER_SIGNS.iter().find(|sign| text.starts_with(sign.as_bytes())).map_or(1, |sign| sign.len()),
    }
}

impl<'t> Tokens<'t> {
    pub fn new(source: &'t [u8]) -> Tokens<'t> {
        let mut tokens = Tokens { source, list: Vec::new(), files: vec![(b"\"\"", false)], pragmas: Vec::new() };
        let (mut at, mut line, mut starts_line) = (0, 1u32, true);
        let mut open = Vec::new();
        while let Some(&byte) = source.get(at) {
            let rest = &source[at..];
            if byte.is_ascii_whitespace() {
                line = line.wrapping_add((byte == b'\n').into());
                starts_line |= byte == b'\n';
                at += 1;
            } else if byte == b'#' && starts_line || rest.starts_with(b"//") {
                let end = at + line_length(rest);
                line = tokens.directive(at..end).unwrap_or(line);
                at = end;
            } else {
                let (end, own) = (at + token_length(rest), tokens.list.len());
                let partner = if matches!(byte, b')' | b']' | b'}') { open.pop().unwrap_or(own) } else { own };
                open.extend(matches!(byte, b'(' | b'[' | b'{').then_some(own));
                tokens.list.push(Token { start: at, end, line, file: tokens.files.len() as u32 - 1, partner });
                tokens.list[partner].partner = own;
                line = line.wrapping_add(source[at..end].iter().filter(|&&byte| byte == b'\n').count() as u32);
                (at, starts_line) = (end, false);
            }
        }
        tokens
    }

    /// Notes a directive. For a line marker, it returns the number of the directive's own line.
    fn directive(&mut self, range: Range<usize>) -> Option<u32> {
        let text = &self.source[range.clone()];
        if text.starts_with(b"#pragma ") {
            self.pragmas.push(range);
            return None;
        }
        let quote = text.iter().position(|&byte| byte == b'"')?;
        let line: u32 = str::from_utf8(text.get(1..quote)?).ok()?.trim().parse().ok()?;
        let (name, flags) = text[quote..].split_at(quoted_length(&text[quote..]));
        self.files.push((name, flags.contains(&b'3')));
        Some(line.wrapping_sub(1))
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// A token's text. It is empty before the first token and after the last.
    pub fn text(&self, at: usize) -> &'t [u8] {
        self.list.get(at).map_or(b"", |token| &self.source[token.start..token.end])
    }

    pub fn before(&self, at: usize) -> &'t [u8] {
        self.text(at.wrapping_sub(1))
    }

    pub fn is(&self, at: usize, text: &str) -> bool {
        self.text(at) == text.as_bytes()
    }

    pub fn is_among(&self, at: usize, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(at, text))
    }

    /// Whether the token is an identifier or a keyword.
    pub fn is_word(&self, at: usize) -> bool {
        let text = self.text(at);
        text.first().is_some_and(|&first| is_word_part(first) && !first.is_ascii_digit()) && !text.ends_with(b"\"")
    }

    pub fn partner(&self, at: usize) -> usize {
        self.list.get(at).map_or(at, |token| token.partner)
    }

    /// The position after a token, or after the whole group if it opens one.
    pub fn after(&self, at: usize) -> usize {
        self.partner(at).max(at) + 1
    }

    /// The positions from `start` up to the bracket that closes their group, without those in inner brackets.
    pub fn level(&self, start: usize) -> impl Iterator<Item = usize> {
        let positions = std::iter::successors(Some(start), |&at| Some(self.after(at)));
        positions.take_while(|&at| at < self.len() && self.partner(at) >= at)
    }

    /// The positions before `end`, backwards up to the bracket that opens their group. A group counts as its last token.
    pub fn level_before(&self, end: usize) -> impl Iterator<Item = usize> {
        let positions = std::iter::successors(end.checked_sub(1), |&at| self.partner(at).checked_sub(1));
        positions.take_while(|&at| self.partner(at) <= at)
    }

    /// Where a range of tokens lies in the source.
    pub fn bytes(&self, range: Range<usize>) -> Range<usize> {
        let start = self.list.get(range.start).map_or(self.source.len(), |token| token.start);
        let last = self.list.get(range.end.min(self.len()).wrapping_sub(1));
        start..last.map_or(start, |token| token.end.max(start))
    }

    pub fn is_in_system_header(&self, at: usize) -> bool {
        self.list.get(at).is_some_and(|token| self.files[token.file as usize].1)
    }

    pub fn line(&self, at: usize) -> u32 {
        self.list.get(at).map_or(0, |token| token.line)
    }

    /// The file and the line of a token, as a message gives them.
    pub fn place(&self, at: usize) -> String {
        let file = self.files[self.list.get(at).map_or(0, |token| token.file as usize)].0;
        format!("{}:{}", String::from_utf8_lossy(file).trim_matches('"'), self.line(at))
    }

    /// A line marker, and spaces, after which text continues at this byte of a token's line. In a system header, the
    /// host's compiler gives no warnings.
    pub fn marker(&self, at: usize, byte: usize, as_system_header: bool) -> Vec<u8> {
        const WIDEST: usize = 200;
        let Some(token) = self.list.get(at) else { return Vec::new() };
        let (file, is_system) = self.files[token.file as usize];
        let column = self.source[..byte].iter().rev().take(WIDEST).take_while(|&&byte| byte != b'\n').count();
        let flag: &[u8] = if is_system || as_system_header { b" 3\n" } else { b"\n" };
        [format!("\n# {} ", token.line).as_bytes(), file, flag, &vec![b' '; column]].concat()
    }
}
