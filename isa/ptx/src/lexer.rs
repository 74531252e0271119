//! Cuts plain PTX, with no macros and no other language, into tokens.

use gpuc_base::Span;

use crate::Token;

pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
    /// The offset of `text` in the source map.
    start: u32,
}

const IN_NAME: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
        byte += 1;
    }
    table
};

fn in_name(byte: u8) -> bool {
    IN_NAME[usize::from(byte)]
}

impl<'a> Lexer<'a> {
    /// `start` is the offset of `text` in the source map.
    pub fn new(text: &'a str, start: u32) -> Lexer<'a> {
        Lexer { text, at: if text.starts_with('\u{feff}') { 3 } else { 0 }, start }
    }

    fn peek(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(0)
    }

    fn skip_name(&mut self) {
        while in_name(self.peek(0)) {
            self.at += 1;
        }
    }

    /// From a dot to the end of its word, as in `.L2::128B`.
    fn skip_dotted(&mut self) {
        self.at += 1;
        self.skip_name();
        while self.peek(0) == b':' && self.peek(1) == b':' && in_name(self.peek(2)) {
            self.at += 2;
            self.skip_name();
        }
    }

    fn skip_line(&mut self) {
        self.at += self.text[self.at..].find('\n').unwrap_or(self.text.len() - self.at);
    }

    /// Stops at a comment that never ends.
    fn skip_blanks(&mut self) {
        loop {
            match self.peek(0) {
                b' ' | b'\t'..=b'\r' => self.at += 1,
                // PTX that was a C string ends in its terminator.
                0 if self.at + 1 == self.text.len() => self.at += 1,
                b'/' if self.peek(1) == b'/' => self.skip_line(),
                b'/' if self.peek(1) == b'*' => match self.text[self.at + 2..].find("*/") {
                    Some(length) => self.at += length + 4,
                    None => return,
                },
                b'@' if self.text[self.at..].starts_with("@@DWARF") => self.skip_line(),
                _ => return,
            }
        }
    }

    fn word(&mut self) -> Token<'a> {
        let first = self.at;
        self.at += 1;
        self.skip_name();
        while self.peek(0) == b'.' && in_name(self.peek(1)) {
            self.skip_dotted();
        }
        Token::Word(&self.text[first..self.at])
    }

    fn number(&mut self) -> Token<'a> {
        let first = self.at;
        let decimal = !(self.peek(0) == b'0' && matches!(self.peek(1) | 32, b'x' | b'f' | b'd' | b'b'));
        loop {
            let byte = self.peek(0);
            let signed_exponent = decimal && byte | 32 == b'e' && matches!(self.peek(1), b'+' | b'-');
            if !(in_name(byte) || decimal && byte == b'.') {
                return Token::Number(&self.text[first..self.at]);
            }
            self.at += 1 + usize::from(signed_exponent);
        }
    }

    fn string(&mut self) -> Token<'a> {
        let first = self.at + 1;
        self.at = first;
        while self.at < self.text.len() && self.peek(0) != b'\n' {
            if self.peek(0) == b'"' {
                self.at += 1;
                return Token::Text(&self.text[first..self.at - 1]);
            }
            self.at += 1 + usize::from(self.peek(0) == b'\\' && matches!(self.peek(1), b'"' | b'\\'));
        }
        Token::Invalid("\"")
    }

    fn punctuation(&mut self) -> Token<'a> {
        let rest = &self.text[self.at..];
        if let Some(token) = rest.get(..2).and_then(Token::punctuation) {
            self.at += 2;
            return token;
        }
        let one = &rest[..rest.ceil_char_boundary(1)];
        self.at += one.len();
        Token::punctuation(one).unwrap_or(Token::Invalid(one))
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = (Token<'a>, Span);

    fn next(&mut self) -> Option<(Token<'a>, Span)> {
        self.skip_blanks();
        let first = self.at;
        let token = match *self.text.as_bytes().get(first)? {
            mark @ (b',' | b';' | b'[' | b']') => {
                self.at += 1;
                Token::Mark(mark.into())
            }
            b'0'..=b'9' => self.number(),
            b'.' if self.peek(1).is_ascii_digit() => self.number(),
            b'.' if in_name(self.peek(1)) => {
                self.skip_dotted();
                Token::dotted(&self.text[first + 1..self.at])
            }
            b'%' if in_name(self.peek(1)) => self.word(),
            byte if in_name(byte) => self.word(),
            b'"' => self.string(),
            b'/' if self.peek(1) == b'*' => {
                self.at = self.text.len();
                Token::Invalid("/*")
            }
            _ => self.punctuation(),
        };
        Some((token, Span::new(self.start + first as u32, self.start + self.at as u32)))
    }
}
