//! GNU `asm` statements: their operands are checked here, and their text by the PTX front end.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::asm::{Asm, AsmOperand};
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::tree::{Expr, ExprKind, Stmt};
use gpuc_frontend_core::types::{Repr, Type};

use super::Parser;

/// An operand as it was written.
struct Written<'a> {
    name: Name,
    constraint: &'a str,
    span: Span,
    expr: Expr<'a>,
}

impl<'a> Parser<'_, 'a> {
    pub(super) fn asm_statement(&mut self, out: &mut Vec<Stmt<'a>>) -> Result<()> {
        let start = self.bump().span;
        let is_volatile = self.eat(n::VOLATILE) || self.eat(n::GNU_VOLATILE);
        self.expect(n::LPAREN)?;
        let (text, text_span) = self.string_text()?;
        let mut section = 0;
        let mut written = Vec::new();
        let mut outputs = 0;
        let mut clobbers_memory = false;
        while !self.eat(n::RPAREN) {
            match (self.token.name, section) {
                (n::COLON | n::SCOPE, _) => section += if self.bump().name == n::COLON { 1 } else { 2 },
                (n::COMMA, 1..) => _ = self.bump(),
                (_, 1 | 2) => {
                    written.push(self.asm_operand()?);
                    outputs += usize::from(section == 1);
                }
                (_, 3) => clobbers_memory |= self.string_text()?.0 == "memory",
                _ => return Err(self.expected("`)`")),
            }
        }
        let mut operands = Vec::new();
        for (at, operand) in written.iter().enumerate() {
            operands.push(self.checked_operand(operand, at < outputs, &written[..outputs])?);
        }
        let text = self.numbered(text, &written, &mut operands, out);
        let span = self.since(start);
        let operands = self.list(&operands);
        let asm = Asm {
            text,
            text_span,
            span,
            is_volatile: is_volatile || outputs == 0,
            clobbers_memory,
            is_extended: section > 0,
            operands,
        };
        (self.front_ends.asm)(self.cx, &asm, out)?;
        self.expect(n::SEMICOLON).map(drop)
    }

    fn asm_operand(&mut self) -> Result<Written<'a>> {
        let name = if self.is(n::LBRACKET) {
            self.bracketed(n::LBRACKET, n::RBRACKET, Self::expect_name)?.name
        } else {
            n::EMPTY
        };
        let (constraint, span) = self.string_text()?;
        Ok(Written { name, constraint, span, expr: self.parenthesised(Self::expression)? })
    }

    fn checked_operand(
        &mut self,
        written: &Written<'a>,
        is_output: bool,
        outputs: &[Written<'a>],
    ) -> Result<AsmOperand<'a>> {
        let letter = |constraint: &'a str| constraint.trim_start_matches(['=', '+', '&']);
        let tied = written.constraint.parse().ok().and_then(|at: usize| outputs.get(at));
        let &[constraint @ (b'c' | b'h' | b'r' | b'l' | b'f' | b'd' | b'q' | b'n' | b'C')] =
            letter(tied.unwrap_or(written).constraint).as_bytes()
        else {
            return self.fail(
                Code::Operand,
                written.span,
                "a constraint is one of `h`, `r`, `l`, `f`, `d`, `q`, `n` and `C`",
            );
        };
        if is_output != written.constraint.starts_with(['=', '+']) || is_output && matches!(constraint, b'n' | b'C') {
            return self.fail(
                Code::Operand,
                written.span,
                "outputs, and only they, have constraints that start with `=` or `+`",
            );
        }
        if constraint == b'C' {
            return Ok(AsmOperand { constraint, reads: true, writes: false, expr: self.constant_text(written.expr)? });
        }
        let expr = if is_output {
            self.require_assignable(written.expr).map(|()| written.expr)
        } else {
            self.rvalue(written.expr)
        }?;
        let bytes = self.size_of(expr.ty);
        let fits = match constraint {
            _ if expr.ty.is_error() => return Err(gpuc_frontend_core::context::Failed),
            _ if matches!(self.repr(expr.ty), Repr::Aggregate | Repr::Void) => false,
            b'c' | b'h' => bytes <= 2,
            b'r' => bytes <= 4,
            b'f' => bytes == 4,
            b'q' => bytes == 16,
            b'n' => true,
            _ => bytes == 8,
        };
        if !fits {
            return self.fail(
                Code::Operand,
                expr.span,
                format!("`{}` does not suit the constraint `{}`", self.type_text(expr.ty), char::from(constraint)),
            );
        }
        let expr = if constraint == b'n' { self.constant(expr)? } else { expr };
        Ok(AsmOperand { constraint, reads: !written.constraint.starts_with('='), writes: is_output, expr })
    }

    /// The string held by a constant array of characters, or by the array that a constant pointer points to.
    fn constant_text(&mut self, operand: Expr<'a>) -> Result<Expr<'a>> {
        let pointer = self.rvalue(operand)?;
        let mut text = Vec::new();
        if self.pointee(pointer.ty).map(Type::unqualified) != Some(Type::CHAR) {
            return self.fail(Code::Operand, operand.span, "the constraint `C` takes a constant array of `char`");
        }
        let first = self.cx.deref(pointer, operand.span);
        loop {
            let letter = self.as_value(self.expr(ExprKind::Field(first, text.len() as u64), Type::CHAR, operand.span));
            match self.cx.evaluate(letter)?.as_int().ok_or(gpuc_frontend_core::context::Failed)? {
                0 => return Ok(self.cx.string(&text, operand.span)),
                code => text.push(code as u8),
            }
        }
    }

    /// Replaces each `%[name]` by its operand's number. An input that is tied to an output becomes that output's
    /// initial value.
    fn numbered(
        &mut self,
        text: &'a str,
        written: &[Written<'a>],
        operands: &mut [AsmOperand<'a>],
        out: &mut Vec<Stmt<'a>>,
    ) -> &'a str {
        let mut text = text;
        let mut copies = Vec::new();
        for (at, operand) in written.iter().enumerate() {
            if operand.name != n::EMPTY {
                text =
                    self.arena.alloc_str(&text.replace(&format!("%[{}]", self.text(operand.name)), &format!("%{at}")));
            }
            if let Ok(output) = operand.constraint.parse::<usize>() {
                operands[output].reads = true;
                copies.push((output, at));
            }
        }
        // The inputs are read before any output is set.
        for operand in
            operands.iter_mut().filter(|it| !copies.is_empty() && !it.writes && !matches!(it.constraint, b'n' | b'C'))
        {
            operand.expr = self.cx.hold(operand.expr, out);
        }
        for (output, input) in copies {
            let lvalue = operands[output].expr;
            let value = operands[input].expr;
            out.push(Stmt::Expr(self.assign(lvalue, self.convert(value, lvalue.ty), value.span)));
        }
        text
    }
}
