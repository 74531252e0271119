//! The expressions of `#if`, which are computed in 64 bits.

use gpuc_base::{Code, with_stack};

use super::Preprocessor;
use crate::context::{Context, Result};
use crate::names::{Name, n};
use crate::token::{Token, TokenKind, plain_operator, precedence};
use crate::{Language, extensions, literal};

#[derive(Clone, Copy)]
struct Number {
    bits: u64,
    is_unsigned: bool,
}

impl From<bool> for Number {
    fn from(truth: bool) -> Number {
        Number { bits: truth.into(), is_unsigned: false }
    }
}

impl Preprocessor<'_, '_> {
    /// Evaluates the condition in `line`, whose last token is `End`.
    pub(super) fn condition(&mut self, line: &[Token]) -> bool {
        // Most conditions are this one.
        if let [defined, open, name, close, _] = *line
            && [defined.name, open.name, close.name] == [n::DEFINED, n::LPAREN, n::RPAREN]
            && name.kind == TokenKind::Identifier
        {
            return self.is_defined(name.name);
        }
        let mut tokens = self.expand_all(&line[..line.len() - 1], Self::resolve_test);
        tokens.push(line[line.len() - 1]);
        let mut reader = Reader { cx: self.cx, tokens: &tokens, at: 0 };
        let value = reader.binary(0, true).and_then(|value| reader.expect(n::EMPTY).map(|()| value));
        self.recycle(tokens);
        value.is_ok_and(|value| value.bits != 0)
    }

    /// Replaces `defined X`, `__has_include(...)` and similar tests by their values.
    fn resolve_test(&mut self, token: Token) -> Token {
        let truth = match self.spelling(token) {
            "defined" => {
                let mut name = self.next_in_list();
                let is_bracketed = name.name == n::LPAREN;
                if is_bracketed {
                    name = self.next_in_list();
                }
                if name.kind != TokenKind::Identifier || is_bracketed && self.next_in_list().name != n::RPAREN {
                    self.cx.error(Code::Preprocessor, token.span, "`defined` needs the name of a macro");
                    return Token::new(TokenKind::Number, n::ZERO, token.span);
                }
                self.is_defined(name.name)
            }
            test if test.starts_with("__has_") => {
                let mut operand = String::new();
                loop {
                    match self.next_in_list() {
                        Token { name: n::RPAREN | n::EMPTY, .. } => break,
                        Token { name: n::LPAREN, .. } => {}
                        part => operand += self.spelling(part),
                    }
                }
                let value = match test {
                    "__has_include" | "__has_include_next" => {
                        self.has_include(&operand, test == "__has_include_next", token.span).into()
                    }
                    "__has_attribute" | "__has_declspec_attribute" => extensions::is_known_attribute(&operand).into(),
                    // NVRTC admits to this attribute only from C++20 on, and libraries choose their layouts by that.
                    "__has_cpp_attribute"
                        if operand.contains("no_unique_address")
                            && self.cx.request.is_nvrtc
                            && self.cx.request.standard < 20 =>
                    {
                        0
                    }
                    "__has_cpp_attribute" | "__has_c_attribute" => extensions::bracketed_attribute_version(&operand),
                    "__has_builtin" => extensions::is_known_builtin(&operand, self.cx.request.is_nvrtc).into(),
                    _ => 0,
                };
                return Token::new(TokenKind::Number, self.cx.names.intern(&value.to_string()), token.span);
            }
            _ => return token,
        };
        Token::new(TokenKind::Number, if truth { n::ONE } else { n::ZERO }, token.span)
    }
}

struct Reader<'r, 'a> {
    cx: &'r mut Context<'a>,
    tokens: &'r [Token],
    at: usize,
}

impl Reader<'_, '_> {
    fn expect(&mut self, name: Name) -> Result<()> {
        let token = self.tokens[self.at];
        if token.name != name {
            let wanted = if name == n::EMPTY { "an operator".to_owned() } else { format!("`{}`", self.cx.text(name)) };
            return self.cx.fail(Code::Preprocessor, token.span, format!("expected {wanted} in this condition"));
        }
        self.at += usize::from(name != n::EMPTY);
        Ok(())
    }

    /// Parses operators whose precedence is at least `least`. An error of arithmetic is reported only if the value
    /// `matters`, which it does not in an operand that is skipped.
    fn binary(&mut self, least: u8, matters: bool) -> Result<Number> {
        self.cx.descend(self.tokens[self.at].span)?;
        let result = with_stack(|| self.operators(least, matters));
        self.cx.ascend();
        result
    }

    fn operators(&mut self, least: u8, matters: bool) -> Result<Number> {
        let mut left = self.unary(matters)?;
        loop {
            let token = self.tokens[self.at];
            let operator = plain_operator(token.name);
            let is_true = left.bits != 0;
            if operator == n::QUESTION && least == 0 {
                self.at += 1;
                let yes = self.binary(0, matters && is_true)?;
                self.expect(n::COLON)?;
                let no = self.binary(0, matters && !is_true)?;
                return Ok(Number {
                    bits: if is_true { yes.bits } else { no.bits },
                    is_unsigned: yes.is_unsigned || no.is_unsigned,
                });
            }
            let Some(strength) = precedence(operator).filter(|&strength| strength >= least) else { return Ok(left) };
            self.at += 1;
            let matters = matters && !(operator == n::AMP_AMP && !is_true || operator == n::PIPE_PIPE && is_true);
            let right = self.binary(strength + 1, matters)?;
            left = match apply(operator, left, right) {
                None if matters => return self.cx.fail(Code::Preprocessor, token.span, "this divides by zero"),
                result => result.unwrap_or(left),
            };
        }
    }

    fn unary(&mut self, matters: bool) -> Result<Number> {
        let token = self.tokens[self.at];
        self.at += usize::from(token.kind != TokenKind::End);
        match (token.kind, plain_operator(token.name)) {
            (_, n::LPAREN) => {
                let inner = self.binary(0, matters)?;
                self.expect(n::RPAREN).map(|()| inner)
            }
            (_, sign @ (n::PLUS | n::MINUS | n::TILDE | n::BANG)) => {
                let operand = self.binary(u8::MAX, matters)?;
                Ok(match sign {
                    n::MINUS => Number { bits: operand.bits.wrapping_neg(), ..operand },
                    n::TILDE => Number { bits: !operand.bits, ..operand },
                    n::BANG => (operand.bits == 0).into(),
                    _ => operand,
                })
            }
            (TokenKind::Identifier, name) => Ok((name == n::TRUE && self.cx.request.language != Language::C).into()),
            (TokenKind::Number | TokenKind::Character, _)
                if let Some(bits) = literal::number(self.cx, token)?.as_int() =>
            {
                let is_number = token.kind == TokenKind::Number;
                Ok(Number {
                    bits,
                    is_unsigned: is_number && ((bits as i64) < 0 || self.cx.text(token.name).contains(['u', 'U'])),
                })
            }
            _ => self.cx.fail(Code::Preprocessor, token.span, "expected an integer in this condition"),
        }
    }
}

fn apply(operator: Name, left: Number, right: Number) -> Option<Number> {
    let a = left.bits;
    let b = right.bits;
    let is_unsigned = left.is_unsigned || right.is_unsigned;
    let widened = |bits: u64| if is_unsigned { i128::from(bits) } else { i128::from(bits as i64) };
    let x = widened(a);
    let y = widened(b);
    let bits = match operator {
        n::PLUS => a.wrapping_add(b),
        n::MINUS => a.wrapping_sub(b),
        n::STAR => a.wrapping_mul(b),
        n::SLASH => x.checked_div(y)? as u64,
        n::PERCENT => x.checked_rem(y)? as u64,
        n::AMP => a & b,
        n::PIPE => a | b,
        n::CARET => a ^ b,
        n::SHL => return Some(Number { bits: if b < 64 { a << b } else { 0 }, ..left }),
        n::SHR if left.is_unsigned => return Some(Number { bits: if b < 64 { a >> b } else { 0 }, ..left }),
        n::SHR => return Some(Number { bits: (a as i64 >> b.min(63)) as u64, ..left }),
        n::LT => return Some((x < y).into()),
        n::GT => return Some((x > y).into()),
        n::LE => return Some((x <= y).into()),
        n::GE => return Some((x >= y).into()),
        n::EQ_EQ => return Some((a == b).into()),
        n::NE => return Some((a != b).into()),
        n::AMP_AMP => return Some((a != 0 && b != 0).into()),
        _ => return Some((a != 0 || b != 0).into()),
    };
    Some(Number { bits, is_unsigned })
}
