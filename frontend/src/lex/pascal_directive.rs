//! Pascal's `{$IFDEF}`, `{$DEFINE}`, `{$I}` and their kin, on C's table of macros.

use gpuc_base::{AddressSize, Code};

use super::Preprocessor;
use super::directive::Branch;
use super::macros::Slot;
use super::scanner::Scanner;
use crate::names::{Name, n};
use crate::token::{Mode, Token, TokenKind};

impl<'a> Preprocessor<'_, 'a> {
    /// A directive's word in lower case, and the rest of it.
    fn parts(&self, token: Token) -> (String, &'a str) {
        let text = self.cx.text(token.name);
        let (word, rest) = text.split_at(text.find(|letter: char| !letter.is_ascii_alphabetic()).unwrap_or(text.len()));
        (word.to_ascii_lowercase(), rest.trim())
    }

    pub(super) fn pascal_branch(&self, token: Token) -> Option<Branch> {
        Some(match &*self.parts(token).0 {
            "if" | "ifdef" | "ifndef" | "ifopt" => Branch::If,
            "elseif" => Branch::ElseIf,
            "else" => Branch::Else,
            "endif" | "ifend" => Branch::EndIf,
            _ => return None,
        })
    }

    /// Obeys a directive, or gives it back for the parser.
    pub(super) fn pascal_directive(&mut self, token: Token) -> Option<Token> {
        if let Some(branch) = self.pascal_branch(token) {
            if !self.branch(branch, token.span, |this| this.pascal_condition(token)) {
                self.skip_groups();
            }
            return None;
        }
        let (word, rest) = self.parts(token);
        match &*word {
            "define" => self.pascal_define(token, rest),
            "undef" => {
                let name = self.symbol(rest);
                self.set_slot(name, Slot::Undefined);
            }
            "i" | "include" if !rest.starts_with(['+', '-']) => {
                self.pascal_include(rest.trim_matches('\''), token.span)
            }
            "error" | "fatal" | "stop" => _ = self.cx.error(Code::Preprocessor, token.span, rest),
            "warning" => self.cx.warn(Code::Preprocessor, token.span, rest),
            _ => return Some(token),
        }
        None
    }

    /// A symbol with no value stands for itself, so that it does not erase a variable of its name.
    fn pascal_define(&mut self, token: Token, rest: &str) {
        let (name, value) = rest.split_once(":=").unwrap_or((rest, rest));
        let text = self.cx.arena.alloc_str(&format!("{} {}", name.trim(), value.replace('\n', " ")));
        if let Ok((name, definition)) = self.parse_definition(&mut Scanner::new(text, 0), Some(token.span)) {
            self.define(name, definition);
        }
    }

    /// The macro that a conditional symbol names, in any case.
    fn symbol(&mut self, text: &str) -> Name {
        let name = self.cx.names.intern(text.split_whitespace().next().unwrap_or(""));
        for defined in std::mem::take(&mut self.table().unfolded) {
            let folded = self.cx.names.folded(defined);
            self.table().defined.insert(folded, defined);
        }
        let folded = self.cx.names.folded(name);
        if self.is_defined(name) { name } else { self.table().defined.get(&folded).copied().unwrap_or(name) }
    }

    fn is_symbol_defined(&mut self, text: &str) -> bool {
        let name = self.symbol(text);
        let width = if self.cx.options.address_size == AddressSize::Bits64 { "CPU64" } else { "CPU32" };
        self.is_defined(name) || ["GPUC", "ENDIAN_LITTLE", width].iter().any(|known| known.eq_ignore_ascii_case(text))
    }

    pub(super) fn pascal_condition(&mut self, token: Token) -> bool {
        match self.parts(token) {
            (word, rest) if word == "ifdef" || word == "ifndef" => self.is_symbol_defined(rest) == (word == "ifdef"),
            // Range, overflow and other checks are always off.
            (word, rest) if word == "ifopt" => rest.ends_with('-'),
            (_, rest) => {
                let tokens = self.cx.lex_text(rest, Mode::Pascal, token.span);
                self.condition_in_c(&tokens).is_some_and(|line| self.condition(&line))
            }
        }
    }

    fn condition_in_c(&mut self, tokens: &[Token]) -> Option<Vec<Token>> {
        let (mut line, mut at) = (Vec::new(), 0);
        while let Some(&token) = tokens.get(at) {
            at += 1;
            let text = self.cx.text(token.name);
            let number = |name| Token::new(TokenKind::Number, name, token.span);
            let sign = |name| Token::new(TokenKind::Punctuation, name, token.span);
            line.push(match &*text.to_ascii_lowercase() {
                "defined" if tokens.len() > at + 3 => {
                    at += 3;
                    number(if self.is_symbol_defined(self.cx.text(tokens[at - 2].name)) { n::ONE } else { n::ZERO })
                }
                "true" => number(n::ONE),
                "false" => number(n::ZERO),
                "not" => sign(n::BANG),
                "and" => sign(n::AMP_AMP),
                "or" => sign(n::PIPE_PIPE),
                "xor" => sign(n::CARET),
                "div" => sign(n::SLASH),
                "mod" => sign(n::PERCENT),
                "shl" => sign(n::SHL),
                "shr" => sign(n::SHR),
                "=" => sign(n::EQ_EQ),
                "<>" => sign(n::NE),
                _ if text.starts_with('$') => number(self.cx.names.intern(&text.replace('$', "0x"))),
                _ if token.kind == TokenKind::Identifier => {
                    let name = self.symbol(text);
                    if !self.is_defined(name) {
                        let message = format!("`{text}` is not a macro, and `{{$IF}}` cannot read Pascal's constants");
                        self.cx.error(Code::Unsupported, token.span, message);
                        return None;
                    }
                    Token { name, ..token }
                }
                _ => token,
            });
        }
        Some(line)
    }
}
