//! Statements: blocks, their cleanups, labels and `if`.

mod bypass;
mod jumps;
mod loops;

pub use bypass::Objects;
use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::token::TokenKind;
use gpuc_frontend_core::tree::{Expr, Stmt};
use gpuc_middle::Unroll;

use super::decl::Attributes;
use super::{Parser, Site};
use crate::HasState;

type Out<'a> = Vec<Stmt<'a>>;

impl<'a> Parser<'_, 'a> {
    pub(super) fn statements_until(&mut self, close: Name, out: &mut Out<'a>) {
        while !self.is(close) && !self.at_end() {
            self.recovering_statement(out);
        }
    }

    fn recovering_statement(&mut self, out: &mut Out<'a>) {
        let start = self.at;
        let mark = self.c().packs.mentions.len();
        if self.independently(|this| this.nested(|this| this.statement(out))).is_err() {
            self.cx.c_mut().packs.mentions.truncate(mark);
            self.recover(start);
        }
        let _ = self.check_expanded(mark);
    }

    /// From here to the end of the innermost [`Self::guarded`], every way out evaluates `cleanup`.
    pub(super) fn guard(&mut self, cleanup: Expr<'a>, out: &[Stmt<'a>]) {
        self.cx.c_mut().body.guards.push((out.len(), cleanup));
        self.cx.frame.guards += 1;
    }

    #[inline]
    pub(super) fn guarded<T>(
        &mut self,
        out: &mut Out<'a>,
        read: impl FnOnce(&mut Self, &mut Out<'a>) -> Result<T>,
    ) -> Result<T> {
        let outer = self.c().body.guards.len();
        let objects = self.c().body.objects.live.len();
        let result = read(self, out);
        self.cx.c_mut().body.objects.live.truncate(objects);
        while self.c().body.guards.len() > outer
            && let Some((start, cleanup)) = self.cx.c_mut().body.guards.pop()
        {
            let inside = self.take_from(out, start.min(out.len()));
            out.push(Stmt::Guarded(inside, cleanup));
            self.cx.frame.guards -= 1;
        }
        result
    }

    pub(super) fn scoped<T>(
        &mut self,
        out: &mut Out<'a>,
        read: impl FnOnce(&mut Self, &mut Out<'a>) -> Result<T>,
    ) -> Result<T> {
        self.in_new_scope(|this| this.guarded(out, read))
    }

    fn take_from(&self, out: &mut Out<'a>, start: usize) -> &'a [Stmt<'a>] {
        let taken = self.list(&out[start..]);
        out.truncate(start);
        taken
    }

    pub(super) fn block(&mut self, out: &mut Out<'a>) -> Result<()> {
        self.scoped(out, |this, out| {
            this.bracketed(n::LBRACE, n::RBRACE, |this| {
                this.statements_until(n::RBRACE, out);
                Ok(())
            })
        })
    }

    /// Parses the statement that an `if`, a loop or a `switch` controls.
    fn inner_statement(&mut self, out: &mut Out<'a>) -> &'a [Stmt<'a>] {
        let start = out.len();
        let scope = self.scope;
        let outer = self.cx.c_mut().body.controlling_scope.replace(scope);
        if matches!(self.token.name, n::RBRACE | n::EMPTY) {
            self.expected("a statement");
        } else if self.is(n::LBRACE) || !self.cpp {
            self.recovering_statement(out);
        } else {
            let _ = self.scoped(out, |this, out| {
                this.recovering_statement(out);
                Ok(())
            });
        }
        self.cx.c_mut().body.controlling_scope = outer;
        self.take_from(out, start)
    }

    fn statement(&mut self, out: &mut Out<'a>) -> Result<()> {
        while self.label(out)? {
            if matches!(self.token.name, n::RBRACE | n::EMPTY) {
                return Ok(());
            }
        }
        let span = self.token.span;
        match self.keyword() {
            n::LBRACE => return self.block(out),
            n::IF => return self.scoped(out, Self::if_statement),
            n::FOR | n::WHILE | n::DO => return self.loop_statement(Unroll::Auto, out),
            n::SWITCH => return self.scoped(out, Self::switch_statement),
            n::ASM | n::GNU_ASM | n::GNU_ASM_SHORT => return self.asm_statement(out),
            n::C_STATIC_ASSERT | n::STATIC_ASSERT | n::USING | n::NAMESPACE | n::SEMICOLON => {
                return self.block_declaration(out);
            }
            n::TRY | n::THROW => return self.unsupported(span, "exceptions are not supported"),
            n::ELSE => return self.fail(Code::Syntax, span, "this `else` follows no `if`"),
            n::RETURN => self.return_statement(out)?,
            n::BREAK | n::CONTINUE | n::GOTO => self.jump(out)?,
            n::LBRACKET if self.peek(1) == n::LBRACKET => {
                let start = self.at;
                self.attributes(&mut Attributes::default())?;
                if !self.starts_declaration()? {
                    return self.nested(|this| this.statement(out));
                }
                // The attributes belong to the declaration, so it parses them again.
                self.seek(start);
                return self.block_declaration(out);
            }
            _ if self.token.kind == TokenKind::Pragma => return self.pragma_statement(out),
            _ if self.token.kind == TokenKind::Stretch => {
                let token = self.bump();
                self.cx.statements(self.cx.stretch(token), out);
                return Ok(());
            }
            _ if self.starts_declaration()? => {
                let start = self.at;
                return self.block_declaration(out).inspect_err(|_| self.silence_names(start));
            }
            _ => out.push(Stmt::Expr(self.expression().and_then(|it| self.discarded(it))?)),
        }
        self.expect(n::SEMICOLON).map(drop)
    }

    /// Reads a label of any kind, if one is here.
    #[inline]
    fn label(&mut self, out: &mut Out<'a>) -> Result<bool> {
        if matches!(self.token.name, n::CASE | n::DEFAULT) {
            self.case_label(out)?;
        } else if self.peek(1) == n::COLON && self.is_name(self.token) {
            let name = self.bump();
            self.bump();
            out.extend(self.cx.define_label(name.name, name.span));
            let label = self.cx.named_label(name.name, name.span);
            self.check_label(label);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn pragma_statement(&mut self, out: &mut Out<'a>) -> Result<()> {
        let pragma = self.bump();
        let words = self.stretch(pragma).tokens;
        let unroll = match words[0].name {
            n::NOUNROLL => Unroll::Never,
            name if name != n::UNROLL => return self.obey_pragma(pragma),
            _ if words.len() == 2 => Unroll::Full,
            _ => match self.visit(Site { tokens: &words[1..], ..self.site() }, |this| {
                this.tentative(|this| this.integer_constant())
            }) {
                Ok((1, _)) => Unroll::Never,
                Ok((count @ 2..=0x7fff_ffff, _)) => Unroll::Times(count as u32),
                _ => {
                    self.warn(
                        Code::NotConstant,
                        pragma.span,
                        "`#pragma unroll` takes a positive constant, and is ignored",
                    );
                    Unroll::Auto
                }
            },
        };
        match self.token.name {
            n::FOR | n::WHILE | n::DO => self.loop_statement(unroll, out),
            n::RBRACE | n::EMPTY => Ok(()),
            _ => self.nested(|this| this.statement(out)),
        }
    }

    /// Parses what stands in a statement's brackets. After an error, parsing goes on after the closing bracket.
    fn header<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        let open = self.at;
        match self.parenthesised(read) {
            Ok(value) => Ok(Some(value)),
            Err(_)
                if self.tokens[open].name == n::LPAREN && self.token_at(self.group_end(open) - 1).name == n::RPAREN =>
            {
                self.seek(self.group_end(open));
                Ok(None)
            }
            Err(failed) => Err(failed),
        }
    }

    /// Parses a condition. It is an expression, or in C++ a declaration, and in C++ a statement may come before either.
    fn controlling_value(&mut self, out: &mut Out<'a>) -> Result<Expr<'a>> {
        if !self.cpp {
            return self.expression();
        }
        if self.has_init_statement() {
            self.statement(out)?;
        }
        self.condition_value(out)
    }

    /// Whether a statement comes before the condition in the brackets that the parser is in.
    fn has_init_statement(&self) -> bool {
        let mut positions =
            std::iter::successors(Some(self.at), |&at| Some(self.group_end(at))).map(|at| self.token_at(at).name);
        positions.find(|name| matches!(*name, n::SEMICOLON | n::RPAREN | n::RBRACE | n::EMPTY)) == Some(n::SEMICOLON)
    }

    /// Parses an expression, or in C++ the declaration of a variable.
    fn condition_value(&mut self, out: &mut Out<'a>) -> Result<Expr<'a>> {
        if !self.cpp || !self.starts_declaration()? {
            return self.expression();
        }
        let specifiers = self.specifiers()?;
        let declarator = self.named_declarator(&specifiers)?;
        let id = self.variable_declaration(&specifiers, &declarator, out)?;
        Ok(self.cx.variable(id, declarator.id.span))
    }

    fn test(&mut self, out: &mut Out<'a>) -> Result<Expr<'a>> {
        let span = self.token.span;
        let condition = self.header(|this| this.controlling_value(out).and_then(|it| this.condition(it)))?;
        Ok(condition.unwrap_or_else(|| self.error_expr(span)))
    }

    fn if_statement(&mut self, out: &mut Out<'a>) -> Result<()> {
        self.bump();
        if self.cpp && self.eat(n::CONSTEXPR) {
            let condition = self.header(|this| {
                if this.has_init_statement() {
                    this.statement(out)?;
                }
                let condition = this.in_constant(|this| this.condition_value(out))?;
                this.constant_truth(condition)
            });
            let truth = condition?;
            self.constant_branch(truth == Some(true), out);
            if self.eat(n::ELSE) {
                self.constant_branch(truth == Some(false), out);
            }
            return Ok(());
        }
        // A chain of `else if` does not count as nesting, however long it is.
        let mut arms = vec![(self.test(out)?, self.inner_statement(out))];
        let mut rest: &'a [Stmt<'a>] = &[];
        while self.eat(n::ELSE) {
            if !(self.is(n::IF) && self.has_plain_condition()?) {
                rest = self.inner_statement(out);
                break;
            }
            self.bump();
            arms.push((self.test(out)?, self.inner_statement(out)));
        }
        for &(condition, then) in arms[1..].iter().rev() {
            rest = self.list(&[Stmt::If(condition, then, rest)]);
        }
        out.push(Stmt::If(arms[0].0, arms[0].1, rest));
        Ok(())
    }

    /// Whether the `if` here has only an expression in its brackets.
    fn has_plain_condition(&mut self) -> Result<bool> {
        let has_statement =
            self.tokens[self.at..self.group_end(self.at + 1)].iter().any(|token| token.name == n::SEMICOLON);
        Ok(self.peek(1) == n::LPAREN
            && !has_statement
            && !self.looking_ahead(|this| {
                this.seek(this.at + 2);
                this.starts_declaration()
            })?)
    }

    fn constant_branch(&mut self, is_taken: bool, out: &mut Out<'a>) {
        if is_taken {
            let taken = self.inner_statement(out);
            out.push(Stmt::Block(taken));
        } else {
            let start = self.at;
            self.skip_statement();
            let tokens = self.tokens;
            self.cx.note_skipped(&tokens[start..self.at]);
        }
    }

    /// Skips a statement without checking it.
    pub(super) fn skip_statement(&mut self) {
        // The `if` and `do` statements whose inner statement is being skipped.
        let mut open = Vec::new();
        loop {
            match self.token.name {
                word @ (n::IF | n::FOR | n::WHILE | n::SWITCH) => {
                    open.extend((word == n::IF).then_some(word));
                    self.seek(self.group_end(self.at + 1 + usize::from(self.peek(1) == n::CONSTEXPR)));
                    continue;
                }
                n::LBRACKET if self.peek(1) == n::LBRACKET => self.skip_group(),
                n::DO => open.push(self.bump().name),
                _ if self.token.kind == TokenKind::Pragma => _ = self.bump(),
                _ => {
                    self.skip_simple_statement();
                    loop {
                        match open.pop() {
                            None => return,
                            Some(n::DO) => self.skip_simple_statement(),
                            Some(_) if self.eat(n::ELSE) => break,
                            Some(_) => {}
                        }
                    }
                }
            }
        }
    }

    fn skip_simple_statement(&mut self) {
        if self.is(n::LBRACE) {
            return self.skip_group();
        }
        while !matches!(self.token.name, n::RBRACE | n::EMPTY) && !self.eat(n::SEMICOLON) {
            self.skip_group();
        }
    }

    /// Reports an error in C++, and a warning in C.
    pub(super) fn complain(&self, code: Code, span: Span, message: String) -> Result<()> {
        if self.cpp {
            return self.fail(code, span, message);
        }
        self.warn(code, span, message);
        Ok(())
    }
}
