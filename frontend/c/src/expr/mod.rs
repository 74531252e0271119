//! Expressions. This file has the grammar of the operators; the others give each its meaning.

mod associated;
mod builtin;
mod call;
mod cast;
mod conditional;
mod constant;
mod conversion;
mod exception;
mod explain;
mod heap;
mod member;
mod member_pointer;
mod operator;
mod order;
mod ordering;
mod overload;
mod primary;
mod rank;
mod type_trait;
mod user_conversion;
mod user_literal;
mod user_operator;

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::Result;
pub use gpuc_frontend_core::cpp::{Overloads, Untyped};
use gpuc_frontend_core::limits;
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::token::TokenKind;
use gpuc_frontend_core::token::precedence;
use gpuc_frontend_core::tree::{Category, Expr, ExprKind, Node};
use gpuc_frontend_core::types::Type;

use super::Parser;
use crate::HasState;
use crate::template::{Arg, Dependence, Form};
pub use exception::add_statement_callees;
pub use heap::{New, heap_operator};
pub use member::MemberName;
pub use overload::{Candidates, Choice, Purpose};

impl<'a> Parser<'_, 'a> {
    pub(super) fn untyped(&self, untyped: Untyped<'a>, span: Span) -> Expr<'a> {
        self.expr(ExprKind::Untyped(self.arena.alloc(untyped)), Type::UNTYPED, span)
    }

    pub(super) fn unevaluated<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.cx.c_mut().body.is_unevaluated, true);
        let result = read(self);
        self.cx.c_mut().body.is_unevaluated = outer;
        result
    }

    pub(super) fn expression(&mut self) -> Result<Expr<'a>> {
        self.dependence_of(Self::comma_expression).0
    }

    fn comma_expression(&mut self) -> Result<Expr<'a>> {
        let mut left = self.assignment()?;
        let mut count = 0;
        while self.is(n::COMMA) && self.peek(1) != n::ELLIPSIS {
            self.count_operator(&mut count)?;
            let span = self.bump().span;
            let right = self.assignment()?;
            left = self.binary(n::COMMA, left, right, span)?;
        }
        Ok(left)
    }

    fn count_operator(&self, count: &mut u32) -> Result<()> {
        *count += 1;
        if *count > limits::OPERATOR_CHAIN {
            return self.fail(
                Code::Limit,
                self.token.span,
                format!("there are more than {} operators in a row", limits::OPERATOR_CHAIN),
            );
        }
        Ok(())
    }

    pub(super) fn assignment(&mut self) -> Result<Expr<'a>> {
        let read = |this: &mut Self| {
            let left = this.conditional()?;
            if !(n::EQ..=n::SHR_EQ).contains(&this.token.name) || this.in_angles {
                return Ok(left);
            }
            let operator = this.bump().name;
            let right = if this.cpp { this.value_or_braces() } else { this.assignment() }?;
            this.assignment_operator(operator, left, right, left.span.to(right.span))
        };
        self.dependence_of(|this| this.nested(read)).0
    }

    pub(crate) fn conditional(&mut self) -> Result<Expr<'a>> {
        let condition = self.operand(1)?;
        if !self.eat(n::QUESTION) {
            return Ok(condition);
        }
        let mut first = Vec::new();
        let (condition, yes) = if self.is(n::COLON) && !self.is_dependent(condition.ty) {
            let held = self.rvalue(condition).map(|value| self.cx.hold(value, &mut first))?;
            (held, held)
        } else {
            (condition, self.expression()?)
        };
        self.expect(n::COLON)?;
        let no = if self.cpp { self.assignment() } else { self.nested(Self::conditional) }?;
        let chosen = self.choice(condition, yes, no, condition.span.to(no.span))?;
        Ok(if first.is_empty() { chosen } else { self.sequence(&first, chosen) })
    }

    /// How tightly the binary operator here binds. C++ has two levels of its own among C's.
    #[inline]
    fn strength(&self) -> Option<u8> {
        let strength = match self.token.name {
            n::LE | n::DOT | n::ARROW => match self.operator_here() {
                n::SPACESHIP => Some(15),
                n::DOT_STAR | n::ARROW_STAR => Some(21),
                sign => precedence(sign).map(|level| 2 * level),
            },
            sign => precedence(sign).map(|level| 2 * level),
        };
        strength.filter(|_| !(self.in_angles && matches!(self.token.name, n::GT | n::SHR)))
    }

    /// Parses an expression whose operators have at least the precedence `least`.
    #[inline]
    fn operand(&mut self, least: u8) -> Result<Expr<'a>> {
        self.dependence_of(|this| this.cast_expression().and_then(|first| this.operators(first, least))).0
    }

    /// Parses the operators after `left` whose precedence is at least `least`.
    fn operators(&mut self, mut left: Expr<'a>, least: u8) -> Result<Expr<'a>> {
        let mut count = 0;
        while let Some(strength) = self.strength().filter(|&strength| strength >= least) {
            self.count_operator(&mut count)?;
            let operator = self.take_operator();
            if operator == n::SHL && self.is(n::LT) {
                return self.unsupported(left.span, "launching a kernel from device code is not supported");
            }
            let right = self.operand(strength + 1)?;
            left = self.binary(operator, left, right, left.span.to(right.span))?;
        }
        Ok(left)
    }

    /// The type in the brackets that open here, if they hold one.
    pub(super) fn bracketed_type(&mut self) -> Result<Option<Type>> {
        if !self.is(n::LPAREN)
            || self.at_fold()
            || !self.looking_ahead(|this| {
                this.bump();
                this.starts_type()
            })?
        {
            return Ok(None);
        }
        // `(T())` is a value, unless nothing but a type can stand here: no cast gives a function.
        let start = self.position();
        let mark = self.c().packs.mentions.len();
        let ty = self.nested(|this| this.parenthesised(Self::type_name))?;
        if self.cpp && self.as_function(ty).is_some() && self.tokens[self.at - 2].name == n::RPAREN {
            self.go_to(start);
            self.cx.c_mut().packs.mentions.truncate(mark);
            return Ok(None);
        }
        Ok(Some(ty))
    }

    pub(super) fn cast_expression(&mut self) -> Result<Expr<'a>> {
        let start = self.token.span;
        let operator = self.keyword();
        match operator {
            n::LPAREN if let Some(ty) = self.bracketed_type()? => {
                if self.is(n::LBRACE) {
                    return self.compound_literal(ty, start).and_then(|literal| self.postfix(literal));
                }
                let operand = self.tracked(Dependence::as_value, |this| this.nested(Self::cast_expression))?;
                self.cast(operand, ty, start.to(operand.span))
            }
            n::AMP if let Some(address) = self.qualified_address()? => Ok(address),
            n::NOEXCEPT => {
                self.bump();
                let read = |this: &mut Self| this.unevaluated(|this| this.parenthesised(Self::expression));
                let operand = self.tracked(Dependence::as_value, read)?;
                self.noexcept_of(operand, self.since(start))
            }
            n::PLUS | n::MINUS | n::STAR | n::AMP | n::TILDE | n::BANG | n::PLUS_PLUS | n::MINUS_MINUS => {
                self.bump();
                let operand = self.nested(Self::cast_expression)?;
                self.unary(operator, operand, start.to(operand.span))
            }
            n::SIZEOF | n::ALIGNOF | n::C_ALIGNOF | n::GNU_ALIGNOF | n::GNU_ALIGNOF_SHORT => {
                self.tracked(|own| own.of_type().as_value(), Self::size_or_alignment)
            }
            n::GNU_EXTENSION => {
                self.bump();
                self.nested(Self::cast_expression)
            }
            n::NEW | n::DELETE => self.nested(Self::heap_expression),
            n::SCOPE if matches!(self.peek(1), n::NEW | n::DELETE) => self.nested(Self::heap_expression),
            n::AMP_AMP => self.unsupported(start, "the address of a label is not supported"),
            _ => self.primary().and_then(|primary| self.postfix(primary)),
        }
    }

    /// Parses `&A::name`, if that stands here alone.
    fn qualified_address(&mut self) -> Result<Option<Expr<'a>>> {
        let start = self.position();
        let mark = self.c().packs.mentions.len();
        self.bump();
        if self.at_compound_id() && !self.is(n::OPERATOR) || self.cpp && self.is(n::DECLTYPE) {
            let id = self.id()?;
            let is_member = id.qualifier.is_some()
                || matches!(id.symbol, Some(gpuc_frontend_core::scope::Symbol::Cpp(crate::Symbol::OpenMember(_))));
            if is_member
                && !matches!(
                    self.token.name,
                    n::LPAREN | n::LBRACKET | n::DOT | n::ARROW | n::PLUS_PLUS | n::MINUS_MINUS | n::LBRACE
                )
            {
                return self.address_named(&id).map(Some);
            }
        }
        self.go_to(start);
        self.cx.c_mut().packs.mentions.truncate(mark);
        Ok(None)
    }

    fn size_or_alignment(&mut self) -> Result<Expr<'a>> {
        let word = self.bump();
        let name = if word.name == n::SIZEOF { n::SIZEOF } else { n::ALIGNOF };
        if self.eat(n::ELLIPSIS) {
            self.depend(Dependence::Type);
            return self.parenthesised(Self::pack_length);
        }
        let is_literal = self.is(n::LPAREN) && self.token_at(self.group_end(self.at)).name == n::LBRACE && !self.cpp;
        match if is_literal { None } else { self.bracketed_type()? } {
            Some(ty) => self.measure_type(name, ty, self.since(word.span)),
            None => self
                .unevaluated(|this| this.nested(Self::cast_expression))
                .and_then(|it| self.measure(name, it, self.since(word.span))),
        }
    }

    /// Checks `sizeof` or `alignof` of an expression.
    pub(crate) fn measure(&mut self, word: Name, operand: Expr<'a>, span: Span) -> Result<Expr<'a>> {
        if self.is_dependent(operand.ty) {
            return Ok(self.term(Form::Size(word), &[], &[operand], span));
        }
        match *self.unevaluated(|this| this.resolved(operand))? {
            Node { kind: ExprKind::BitField(..), span, .. } => {
                self.fail(Code::Type, span, "a bit-field has no size in bytes")
            }
            Node { kind: ExprKind::Variable(id), ty, .. }
                if word != n::SIZEOF && self.variables[id].align > self.align_of(ty) =>
            {
                Ok(self.int(self.variables[id].align.into(), self.size_type(), span))
            }
            Node { ty, .. } if word != n::SIZEOF && self.as_function(ty).is_some() && !self.is_substituting() => {
                self.unsupported(span, "the alignment of a function is not supported")
            }
            Node { ty, .. } => self.measure_type(word, ty, span),
        }
    }

    pub(crate) fn measure_type(&mut self, word: Name, ty: Type, span: Span) -> Result<Expr<'a>> {
        if self.is_dependent(ty) {
            return Ok(self.term(Form::Size(word), &[Arg::Type(ty)], &[], span));
        }
        let ty = self.referent(ty).unwrap_or(ty);
        let ty = self.element(ty).filter(|_| word != n::SIZEOF).unwrap_or(ty);
        if self.cpp || !ty.is_void() && self.as_function(ty).is_none() {
            self.require_complete(ty, span)?;
        }
        Ok(self.int(
            if word == n::SIZEOF { self.size_of(ty) } else { self.align_of(ty).into() },
            self.size_type(),
            span,
        ))
    }

    #[inline]
    fn postfix(&mut self, mut value: Expr<'a>) -> Result<Expr<'a>> {
        for _ in 0..limits::OPERATOR_CHAIN {
            value = match self.token.name {
                n::LBRACKET => {
                    let index = self.bracketed(n::LBRACKET, n::RBRACKET, |this| {
                        if this.cpp && this.is(n::LBRACE) { this.braces() } else { this.expression() }
                    })?;
                    self.subscript(value, index, self.since(value.span))?
                }
                n::LPAREN => {
                    let args = self.arguments()?;
                    self.call_value(value, args, self.since(value.span))?
                }
                n::DOT | n::ARROW if self.peek(1) != n::STAR => self.member_access(value)?,
                n::PLUS_PLUS | n::MINUS_MINUS => {
                    let token = self.bump();
                    self.step(token.name, value, true, value.span.to(token.span))?
                }
                _ => return Ok(value),
            };
        }
        self.fail(Code::Limit, value.span, format!("there are more than {} operators in a row", limits::OPERATOR_CHAIN))
    }

    pub(super) fn arguments(&mut self) -> Result<&'a [Expr<'a>]> {
        self.parenthesised(|this| this.expression_list(n::RPAREN)).map(|args| self.list(&args))
    }

    /// Parses elements up to `close`. Only braces allow a trailing comma.
    #[inline]
    pub(super) fn comma_list(&mut self, close: Name, mut element: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.is(close) {
            return Ok(());
        }
        loop {
            element(self)?;
            if !self.eat(n::COMMA) || close == n::RBRACE && self.is(close) {
                return Ok(());
            }
        }
    }

    /// Reads adjacent string literals as one text.
    pub(super) fn string_text(&mut self) -> Result<(&'a str, Span)> {
        if self.token.kind != TokenKind::String {
            return Err(self.expected("a string"));
        }
        let string = self.string_literal()?;
        let ExprKind::String([text @ .., _]) = string.kind else { return Ok(("", string.span)) };
        Ok((str::from_utf8(text).unwrap_or_else(|_| self.arena.alloc_str(&String::from_utf8_lossy(text))), string.span))
    }

    pub(super) fn string_literal(&mut self) -> Result<Expr<'a>> {
        let start = self.at;
        while self.token.kind == TokenKind::String {
            self.bump();
        }
        gpuc_frontend_core::literal::string(self.cx, &self.tokens[start..self.at], self.cpp)
    }

    /// The number that `bits` stands for in this type.
    pub(super) fn widened(&self, bits: u64, ty: Type) -> i128 {
        let repr = self.repr(ty);
        let bits = self.repr(ty).wrap(bits);
        if repr.is_signed() { (bits as i64).into() } else { bits.into() }
    }

    /// The expression as a prvalue, even if it names an object.
    pub(super) fn as_value(&self, expr: Expr<'a>) -> Expr<'a> {
        if expr.category == Category::Prvalue {
            expr
        } else {
            self.expr(ExprKind::Convert(expr), expr.ty.unqualified(), expr.span)
        }
    }
}
