//! Literals, and the literal operators that a suffix calls.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::literal;
use gpuc_frontend_core::scope::{Callable, Symbol};
use gpuc_frontend_core::token::{Token, TokenKind};
use gpuc_frontend_core::tree::Expr;
use gpuc_frontend_core::types::Type;

use super::Overloads;
use crate::Parser;
use crate::template::{Arg, Args};

/// Where the suffix of a number starts.
fn suffix_start(text: &str) -> usize {
    let is_hex = text.starts_with("0x") || text.starts_with("0X");
    let start = if is_hex || text.starts_with("0b") || text.starts_with("0B") { 2 } else { 0 };
    let bytes = text.as_bytes();
    let is_exponent = |at: usize| {
        bytes[at] | 0x20 == if is_hex { b'p' } else { b'e' }
            && bytes.get(at + 1).is_some_and(|next| next.is_ascii_digit() || b"+-".contains(next))
    };
    let is_number = |at: usize| {
        bytes[at].is_ascii_digit()
            || b".'+-".contains(&bytes[at])
            || is_hex && bytes[at].is_ascii_hexdigit()
            || is_exponent(at)
    };
    (start..bytes.len()).find(|&at| !is_number(at)).unwrap_or(bytes.len())
}

impl<'a> Parser<'_, 'a> {
    fn literal_operators(&mut self, suffix: &str) -> Option<Overloads<'a>> {
        let name = self.literal_operator(suffix);
        if let Symbol::Functions(all) = self.meaning(name)? { Some(Overloads::of(name, all)) } else { None }
    }

    /// The operators for the name that touches the literal before it, if one does.
    fn adjacent_suffix(&mut self) -> Option<Overloads<'a>> {
        let is_adjacent = self.cpp && self.is_name(self.token) && !self.token.has(Token::SPACE_BEFORE);
        is_adjacent.then(|| self.literal_operators(self.text(self.token.name)))?.inspect(|_| _ = self.bump())
    }

    pub(super) fn number_literal(&mut self) -> Result<Expr<'a>> {
        let token = self.bump();
        let text = self.text(token.name);
        if token.kind == TokenKind::Character {
            let value = literal::number(self.cx, token)?;
            return self
                .adjacent_suffix()
                .map_or(Ok(value), |operators| self.call_overloads(&operators, &[value], token.span));
        }
        let (digits, suffix) = text.split_at(if self.cpp && text.len() > 1 { suffix_start(text) } else { text.len() });
        let is_standard = suffix.bytes().all(|letter| b"uUlLfF".contains(&letter));
        match (!is_standard).then(|| self.literal_operators(suffix)).flatten() {
            Some(operators) => self.user_number(&operators, digits, token),
            None if suffix.starts_with('_') => {
                self.fail(Code::UnknownName, token.span, format!("there is no literal operator for `{suffix}`"))
            }
            None => literal::number(self.cx, token),
        }
    }

    /// Calls the operator that takes the number, or else the one that takes its text, or else the template.
    fn user_number(&mut self, operators: &Overloads<'a>, digits: &'a str, token: Token) -> Result<Expr<'a>> {
        let span = token.span;
        let takes = |this: &Self, ty: Type| {
            operators
                .callables
                .iter()
                .any(|&it| matches!(it, Callable::Function(id) if this.signature(id).params == [ty]))
        };
        let is_hex = digits.starts_with("0x") || digits.starts_with("0X");
        let ty = if digits.contains(if is_hex { ['.', 'p', 'P'] } else { ['.', 'e', 'E'] }) {
            Type::LONG_DOUBLE
        } else {
            Type::ULONG_LONG
        };
        if takes(self, ty) {
            let name = self.cx.names.intern(&[digits, if ty.is_float() { "L" } else { "ULL" }].concat());
            return literal::number(self.cx, Token { name, ..token })
                .and_then(|value| self.call_overloads(operators, &[value], span));
        }
        if takes(self, self.pointer_to(Type::CHAR.with(Type::CONST))) {
            return self.call_overloads(operators, &[self.string(digits.as_bytes(), span)], span);
        }
        let letters: Args = digits.bytes().map(|letter| Arg::Value(letter.into(), Type::CHAR)).collect();
        self.call_overloads(&Overloads { template_args: Some(self.list(&letters)), ..*operators }, &[], span)
    }

    pub(super) fn string_expression(&mut self) -> Result<Expr<'a>> {
        let string = self.string_literal()?;
        let Some(operators) = self.adjacent_suffix() else { return Ok(string) };
        let span: Span = self.since(string.span);
        if operators.callables.iter().all(|it| matches!(it, Callable::Template(_))) {
            return self.call_overloads(
                &Overloads { template_args: Some(self.list(&[self.arg_of(string)])), ..operators },
                &[],
                span,
            );
        }
        let length = self.size_of(string.ty) / self.element(string.ty).map_or(1, |unit| self.size_of(unit)) - 1;
        self.call_overloads(&operators, &[string, self.int(length, self.size_type(), span)], span)
    }
}
