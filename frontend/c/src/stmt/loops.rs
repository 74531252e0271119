//! `while`, `do` and both kinds of `for`.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::scope::Symbol;
use gpuc_frontend_core::tree::{Expr, Loop, LoopLabels, Stmt};
use gpuc_frontend_core::types::{Type, TypeKind};
use gpuc_middle::Unroll;

use super::Out;
use crate::Parser;
use crate::decl::Initialiser;

impl<'a> Parser<'_, 'a> {
    fn loop_body(
        &mut self,
        out: &mut Out<'a>,
        first: impl FnOnce(&mut Self, LoopLabels, &mut Out<'a>) -> Result<()>,
    ) -> Result<(LoopLabels, &'a [Stmt<'a>])> {
        let (labels, outer) = self.cx.enter_loop();
        let start = out.len();
        let result = self.guarded(out, |this, out| {
            first(this, labels, out)?;
            let body = this.inner_statement(out);
            out.push(Stmt::Block(body));
            Ok(())
        });
        self.cx.leave_loop(outer);
        result.map(|()| (labels, self.take_from(out, start)))
    }

    pub(super) fn loop_statement(&mut self, unroll: Unroll, out: &mut Out<'a>) -> Result<()> {
        let word = self.bump();
        self.scoped(out, |this, out| {
            let [mut before, mut step, mut after] = [None; 3];
            let (labels, body) = match word.name {
                n::DO => {
                    let body = this.loop_body(out, |_, _, _| Ok(()))?;
                    this.expect(n::WHILE)?;
                    after = this.header(|this| this.expression().and_then(|it| this.condition(it)))?;
                    this.expect(n::SEMICOLON).map(|_| body)?
                }
                n::WHILE => this.loop_body(out, |this, labels, out| {
                    let start = out.len();
                    let condition = this.test(out)?;
                    match out.len() == start {
                        true => before = Some(condition),
                        false => out.push(Stmt::If(condition, &[], this.list(&[Stmt::Goto(labels.exit, word.span)]))),
                    }
                    Ok(())
                })?,
                _ if let Some(colon) = this.range_colon() => this.range_loop(colon, [&mut before, &mut step], out)?,
                _ => {
                    let mut declaration = None;
                    (before, step) = this.header(|this| this.for_header(&mut declaration, out))?.unwrap_or_default();
                    match declaration {
                        Some(start) => this.loop_with_declaration(start, out)?,
                        None => this.loop_body(out, |_, _, _| Ok(()))?,
                    }
                }
            };
            out.push(Stmt::Loop(this.arena.alloc(Loop { before, body, step, after, labels, unroll, span: word.span })));
            Ok(())
        })
    }

    /// Parses the rest of a `for` whose condition, at `start`, declares a variable. The step can name that variable, so
    /// both go into the body.
    fn loop_with_declaration(&mut self, start: usize, out: &mut Out<'a>) -> Result<(LoopLabels, &'a [Stmt<'a>])> {
        self.seek(start);
        let (labels, outer) = self.cx.enter_loop();
        let first = out.len();
        let result = self.guarded(out, |this, out| {
            let condition = this.condition_value(out).and_then(|it| this.condition(it))?;
            out.push(Stmt::If(condition, &[], this.list(&[Stmt::Goto(labels.exit, condition.span)])));
            this.expect(n::SEMICOLON)?;
            let step =
                (!this.is(n::RPAREN)).then(|| this.expression().and_then(|it| this.discarded(it))).transpose()?;
            this.expect(n::RPAREN)?;
            let next = this.cx.new_label();
            this.cx.frame.in_loop = Some(LoopLabels { next, ..labels });
            let body = this.inner_statement(out);
            out.extend([Stmt::Block(body), Stmt::Label(next)].into_iter().chain(step.map(Stmt::Expr)));
            Ok(())
        });
        self.cx.leave_loop(outer);
        result.map(|()| (labels, self.take_from(out, first)))
    }

    fn for_header(
        &mut self,
        declaration: &mut Option<usize>,
        out: &mut Out<'a>,
    ) -> Result<(Option<Expr<'a>>, Option<Expr<'a>>)> {
        if self.is(n::SEMICOLON) || self.starts_declaration()? {
            let start = self.at;
            self.block_declaration(out).inspect_err(|_| self.silence_names(start))?;
        } else {
            out.push(Stmt::Expr(self.expression().and_then(|it| self.discarded(it))?));
            self.expect(n::SEMICOLON)?;
        }
        if self.cpp && self.starts_declaration()? {
            *declaration = Some(self.at);
            while !matches!(self.token.name, n::RPAREN | n::EMPTY | n::RBRACE) {
                self.skip_group();
            }
            return Ok((None, None));
        }
        let condition =
            (!self.is(n::SEMICOLON)).then(|| self.expression().and_then(|it| self.condition(it))).transpose()?;
        self.expect(n::SEMICOLON)?;
        Ok((condition, (!self.is(n::RPAREN)).then(|| self.expression().and_then(|it| self.discarded(it))).transpose()?))
    }

    /// The position of the `:` in `for (x : range)`.
    pub(crate) fn range_colon(&self) -> Option<usize> {
        let mut at = self.at + 1;
        let mut statements = 0;
        let mut has_value = false;
        while self.cpp && statements < 2 {
            match self.token_at(at).name {
                n::RPAREN | n::EMPTY => break,
                n::SEMICOLON => (statements, has_value) = (statements + 1, false),
                n::EQ | n::QUESTION => has_value = true,
                n::COLON if !has_value => return Some(at),
                _ => {}
            }
            at = self.group_end(at);
        }
        None
    }

    pub(crate) fn range_loop(
        &mut self,
        colon: usize,
        [before, step]: [&mut Option<Expr<'a>>; 2],
        out: &mut Out<'a>,
    ) -> Result<(LoopLabels, &'a [Stmt<'a>])> {
        self.bump();
        if self.has_init_statement() {
            self.independently(|this| this.statement(out))?;
        }
        let declaration = self.at;
        let span = self.tokens[colon].span;
        self.seek(colon + 1);
        let range = if self.is(n::LBRACE) { self.braces() } else { self.expression() }?;
        self.expect(n::RPAREN)?;
        let body = self.at;
        let range = self.hidden_variable(self.collapsed_reference(Type::AUTO, true), range, out)?;
        let [first, last] = self.range_bounds(range, span)?;
        let [current, last] =
            [self.hidden_variable(Type::AUTO, first, out)?, self.hidden_variable(Type::AUTO, last, out)?];
        *before = Some(self.binary(n::NE, current, last, span).and_then(|it| self.condition(it))?);
        *step = Some(self.unary(n::PLUS_PLUS, current, span).and_then(|it| self.discarded(it))?);
        self.loop_body(out, |this, _, out| {
            this.seek(declaration);
            let of_range = this.dependence.of_type();
            let specifiers = this.independently(Self::specifiers)?;
            let element = this.unary(n::STAR, current, span)?;
            if this.at_structured_binding(&specifiers) {
                this.structured_binding(&specifiers, |_| Ok(Initialiser::Copy(element)), out)?;
                this.seek(body);
                return Ok(());
            }
            let declarator = this.named_declarator(&specifiers)?;
            let id = this.cx.new_local(declarator.id.name, declarator.ty, declarator.id.span);
            this.cx.declare(declarator.id.name, Symbol::Variable(id), declarator.id.span)?;
            let dependence = if this.has_auto(declarator.ty) { of_range } else { declarator.dependence };
            this.cx.set_dependence(this.scope, declarator.id.name, dependence);
            this.expect(n::COLON)?;
            this.seek(body);
            this.initialise_local(id, Initialiser::Copy(element), false, out)
        })
    }

    fn hidden_variable(&mut self, ty: Type, value: Expr<'a>, out: &mut Out<'a>) -> Result<Expr<'a>> {
        let id = self.cx.new_local(n::EMPTY, ty, value.span);
        self.initialise_local(id, Initialiser::Copy(value), false, out)?;
        Ok(self.cx.variable(id, value.span))
    }

    fn range_bounds(&mut self, range: Expr<'a>, span: Span) -> Result<[Expr<'a>; 2]> {
        if let TypeKind::Array { length: Some(length), .. } = self.kind(range.ty) {
            return Ok([range, self.binary(n::PLUS, range, self.int(length, self.difference_type(), span), span)?]);
        }
        if self.as_record(range.ty).is_none() {
            return self.fail(Code::Type, range.span, format!("`{}` is not a range", self.type_text(range.ty)));
        }
        let are_members = [n::BEGIN, n::END].into_iter().all(|name| !self.methods(range.ty, name).is_empty());
        Ok([self.range_bound(range, n::BEGIN, are_members, span)?, self.range_bound(range, n::END, are_members, span)?])
    }
}
