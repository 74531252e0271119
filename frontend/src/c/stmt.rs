//! Statements.

use std::collections::BTreeMap;

use gpuc_base::{Code, Diagnostic, Span};
use gpuc_middle::Unroll;

use super::decl::{Attributes, Initialiser};
use super::{Cases, Parser, Site};
use crate::context::Result;
use crate::entity::Storage;
use crate::names::{Name, n};
use crate::scope::Symbol;
use crate::token::TokenKind;
use crate::tree::{Category, Expr, ExprKind, Loop, LoopLabels, Stmt, Switch};
use crate::types::{Type, TypeKind};

type Out<'a> = Vec<Stmt<'a>>;

impl<'a> Parser<'_, 'a> {
    pub(super) fn statements_until(&mut self, close: Name, out: &mut Out<'a>) {
        while !self.is(close) && !self.at_end() {
            self.recovering_statement(out);
        }
    }

    fn recovering_statement(&mut self, out: &mut Out<'a>) {
        let start = self.at;
        if self.nested(|this| this.statement(out)).is_err() {
            self.recover(start);
        }
    }

    /// From here to the end of the innermost [`Self::guarded`], every way out evaluates `cleanup`.
    pub(super) fn guard(&mut self, cleanup: Expr<'a>, out: &[Stmt<'a>]) {
        self.cx.c.body.guards.push((out.len(), cleanup));
        self.cx.frame.guards += 1;
    }

    #[inline]
    pub(super) fn guarded<T>(
        &mut self,
        out: &mut Out<'a>,
        read: impl FnOnce(&mut Self, &mut Out<'a>) -> Result<T>,
    ) -> Result<T> {
        let outer = self.c.body.guards.len();
        let result = read(self, out);
        while self.c.body.guards.len() > outer
            && let Some((start, cleanup)) = self.cx.c.body.guards.pop()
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

    /// The statement that another controls.
    fn inner_statement(&mut self, out: &mut Out<'a>) -> &'a [Stmt<'a>] {
        let start = out.len();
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
            n::TRY | n::THROW => return self.unsupported(span, "exceptions are"),
            n::ELSE => return self.fail(Code::Syntax, span, "this `else` follows no `if`"),
            n::RETURN => self.return_statement(out)?,
            n::BREAK | n::CONTINUE | n::GOTO => self.jump(out)?,
            n::LBRACKET if self.peek(1) == n::LBRACKET => {
                let start = self.at;
                self.attributes(&mut Attributes::default())?;
                if !self.starts_type()? {
                    return self.nested(|this| this.statement(out));
                }
                // They belong to the declaration.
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
            let (name, _) = (self.bump(), self.bump());
            out.extend(self.cx.place_label(name.name, name.span));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn pragma_statement(&mut self, out: &mut Out<'a>) -> Result<()> {
        let pragma = self.bump();
        let words = self.stretch(pragma).tokens;
        let unroll = match words[0].name {
            n::PACK => return self.pack_pragma(pragma),
            n::NOUNROLL => Unroll::Never,
            _ if words.len() == 2 => Unroll::Full,
            _ => match self
                .visit(Site { tokens: &words[1..], ..self.site() }, |this| this.trial(|this| this.integer_constant()))
            {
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

    /// Reads what stands in a statement's brackets. After a fault it goes on behind them.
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

    /// An expression; or in C++ a declaration, or a statement before either.
    fn controlling_value(&mut self, out: &mut Out<'a>) -> Result<Expr<'a>> {
        if !self.cpp {
            return self.expression();
        }
        loop {
            let value = if self.starts_type()? {
                let specifiers = self.specifiers()?;
                let declarator = self.named_declarator(&specifiers)?;
                let id = self.variable_declaration(&specifiers, &declarator, out)?;
                self.cx.variable(id, declarator.id.span)
            } else {
                self.expression()?
            };
            if !self.eat(n::SEMICOLON) {
                return Ok(value);
            }
            out.push(Stmt::Expr(self.discarded(value)?));
        }
    }

    fn test(&mut self, out: &mut Out<'a>) -> Result<Expr<'a>> {
        let span = self.token.span;
        let condition = self.header(|this| this.controlling_value(out).and_then(|it| this.condition(it)))?;
        Ok(condition.unwrap_or_else(|| self.error_expr(span)))
    }

    fn if_statement(&mut self, out: &mut Out<'a>) -> Result<()> {
        self.bump();
        if self.cpp && self.eat(n::CONSTEXPR) {
            let condition = self.test(out)?;
            let truth = self.cx.evaluate(self.cx.convert(condition, Type::BOOL)).ok().map(|it| it.as_int() != Some(0));
            self.constant_branch(truth == Some(true), out);
            if self.eat(n::ELSE) {
                self.constant_branch(truth == Some(false), out);
            }
            return Ok(());
        }
        // A chain of `else if` is no nesting, however long.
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
                this.starts_type()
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

    /// Passes a statement without checking it.
    pub(super) fn skip_statement(&mut self) {
        // The `if` and `do` statements whose inner statement is being passed.
        let mut open = Vec::new();
        loop {
            match self.token.name {
                word @ (n::IF | n::FOR | n::WHILE | n::SWITCH) => {
                    open.extend((word == n::IF).then_some(word));
                    self.seek(self.group_end(self.at + 1 + usize::from(self.peek(1) == n::CONSTEXPR)));
                    continue;
                }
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

    fn loop_body(
        &mut self,
        out: &mut Out<'a>,
        first: impl FnOnce(&mut Self, LoopLabels, &mut Out<'a>) -> Result<()>,
    ) -> Result<(LoopLabels, &'a [Stmt<'a>])> {
        let ((labels, outer), start) = (self.cx.enter_loop(), out.len());
        let result = self.guarded(out, |this, out| {
            first(this, labels, out)?;
            let body = this.inner_statement(out);
            out.push(Stmt::Block(body));
            Ok(())
        });
        self.cx.leave_loop(outer);
        result.map(|()| (labels, self.take_from(out, start)))
    }

    fn loop_statement(&mut self, unroll: Unroll, out: &mut Out<'a>) -> Result<()> {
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
                    (before, step) = this.header(|this| this.for_header(out))?.unwrap_or_default();
                    this.loop_body(out, |_, _, _| Ok(()))?
                }
            };
            out.push(Stmt::Loop(this.arena.alloc(Loop { before, body, step, after, labels, unroll, span: word.span })));
            Ok(())
        })
    }

    fn for_header(&mut self, out: &mut Out<'a>) -> Result<(Option<Expr<'a>>, Option<Expr<'a>>)> {
        if self.is(n::SEMICOLON) || self.starts_declaration()? {
            let start = self.at;
            self.block_declaration(out).inspect_err(|_| self.silence_names(start))?;
        } else {
            out.push(Stmt::Expr(self.expression().and_then(|it| self.discarded(it))?));
            self.expect(n::SEMICOLON)?;
        }
        let condition =
            (!self.is(n::SEMICOLON)).then(|| self.expression().and_then(|it| self.condition(it))).transpose()?;
        self.expect(n::SEMICOLON)?;
        Ok((condition, (!self.is(n::RPAREN)).then(|| self.expression().and_then(|it| self.discarded(it))).transpose()?))
    }

    /// The position of the `:` in `for (x : range)`.
    fn range_colon(&self) -> Option<usize> {
        let mut at = self.at + 1;
        while self.cpp && !matches!(self.token_at(at).name, n::SEMICOLON | n::RPAREN | n::EQ | n::QUESTION | n::EMPTY) {
            if self.token_at(at).name == n::COLON {
                return Some(at);
            }
            at = self.group_end(at);
        }
        None
    }

    fn range_loop(
        &mut self,
        colon: usize,
        [before, step]: [&mut Option<Expr<'a>>; 2],
        out: &mut Out<'a>,
    ) -> Result<(LoopLabels, &'a [Stmt<'a>])> {
        let (declaration, span) = (self.at + 1, self.tokens[colon].span);
        self.seek(colon + 1);
        let mut range = if self.is(n::LBRACE) { self.braces() } else { self.expression() }?;
        if let Some([first, ..]) = range.braces() {
            let element = self.rvalue(first.value)?.ty.unqualified();
            range = self.list_value(self.array_of(element, None, span)?, range, true)?;
        }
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
            let (specifiers, element) = (this.specifiers()?, this.unary(n::STAR, current, span)?);
            let declarator = this.named_declarator(&specifiers)?;
            let id = this.cx.new_local(declarator.id.name, declarator.ty, declarator.id.span);
            this.cx.declare(declarator.id.name, Symbol::Variable(id), declarator.id.span)?;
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
            return Ok([range, self.binary(n::PLUS, range, self.int(length, Type::LONG, span), span)?]);
        }
        if self.as_record(range.ty).is_none() {
            return self.fail(Code::Type, range.span, format!("`{}` is not a range", self.type_text(range.ty)));
        }
        Ok([self.call_member_or_free(range, n::BEGIN, span)?, self.call_member_or_free(range, n::END, span)?])
    }

    fn switch_statement(&mut self, out: &mut Out<'a>) -> Result<()> {
        let span = self.bump().span;
        let value = self.header(|this| {
            let value = this.controlling_value(out)?;
            if matches!(this.kind(value.ty), TypeKind::Enum(id) if this.enums[id].is_scoped) {
                Ok(value)
            } else {
                this.integer_operand(value)
            }
        })?;
        let (value, exit) = (value.unwrap_or_else(|| self.error_expr(span)), self.cx.new_label());
        let outer_exit = self.cx.frame.break_to.replace(exit);
        let outer = self.cx.c.body.switch.replace(Cases { ty: value.ty, ranges: BTreeMap::new(), default: None });
        let body = self.inner_statement(out);
        self.cx.frame.break_to = outer_exit;
        if let Some(found) = std::mem::replace(&mut self.cx.c.body.switch, outer) {
            let cases = self.arena.alloc_slice_fill_iter(
                found.ranges.iter().map(|(&first, &(last, label, _))| (first as u64, last as u64, label)),
            );
            let switch =
                self.arena.alloc(Switch { value, cases, default: found.default.map_or(exit, |(label, _)| label) });
            out.extend([Stmt::Switch(switch), Stmt::Block(body), Stmt::Label(exit)]);
        }
        Ok(())
    }

    fn case_value(&mut self, ty: Type) -> Result<i128> {
        let value = self.conditional()?;
        let value = if value.ty.unqualified() == ty.unqualified() { value } else { self.integer_operand(value)? };
        self.integer_value(self.convert(value, ty))
    }

    fn case_label(&mut self, out: &mut Out<'a>) -> Result<()> {
        let word = self.bump();
        let Some(ty) = self.c.body.switch.as_ref().map(|switch| switch.ty) else {
            return self.fail(Code::Misplaced, word.span, format!("this `{}` is in no `switch`", self.text(word.name)));
        };
        let first = (word.name == n::CASE).then(|| self.case_value(ty)).transpose()?;
        let last = if self.eat(n::ELLIPSIS) { Some(self.case_value(ty)?) } else { first };
        let (label, span) = (self.cx.new_label(), self.since(word.span));
        out.push(Stmt::Label(label));
        let earlier = self.cx.c.body.switch.as_mut().and_then(|switch| match first.zip(last) {
            None => switch.default.replace((label, span)).map(|earlier| earlier.1),
            Some((first, last)) if first > last => None,
            Some((first, last)) => match switch.ranges.range(..=last).next_back() {
                Some((_, earlier)) if earlier.0 >= first => Some(earlier.2),
                _ => switch.ranges.insert(first, (last, label, span)).map(|earlier| earlier.2),
            },
        });
        if let Some(earlier) = earlier {
            self.report(
                Diagnostic::error(Code::Redefinition, span, "this `switch` has that case already")
                    .label(earlier, "here"),
            );
        }
        self.expect(n::COLON).map(drop)
    }

    fn jump(&mut self, out: &mut Out<'a>) -> Result<()> {
        let word = self.bump();
        let target = match word.name {
            n::BREAK => self.frame.break_to,
            n::CONTINUE => self.frame.in_loop.map(|labels| labels.next),
            _ if self.is(n::STAR) => return self.unsupported(word.span, "`goto` through a pointer is"),
            _ => Some(self.expect_name().map(|name| self.cx.named_label(name.name, name.span))?),
        };
        let target = target.ok_or_else(|| {
            self.error(Code::Misplaced, word.span, format!("this `{}` is in no loop", self.text(word.name)))
        })?;
        out.push(Stmt::Goto(target, word.span));
        Ok(())
    }

    fn return_statement(&mut self, out: &mut Out<'a>) -> Result<()> {
        let span = self.bump().span;
        let Some(function) = self.frame.function else {
            return self.fail(Code::Misplaced, span, "this `return` is in no function");
        };
        let is_name = self.peek(1) == n::SEMICOLON;
        let value = match self.token.name {
            n::SEMICOLON => None,
            n::LBRACE if self.cpp => Some(self.braces()?),
            _ => Some(self.expression()?),
        };
        let signature = self.signature(function);
        let mut result = signature.result;
        if self.has_auto(result) {
            result = match value {
                Some(value) if result == Type::DECLTYPE_AUTO => self.declared_type(value, is_name),
                Some(value) if !value.ty.is_void() => self.deduce_auto(result, value)?,
                _ => Type::VOID,
            };
            self.cx.functions[function].ty = self.function_type(result, signature.params, signature.variadic);
        }
        let value = match value {
            Some(value) if result.is_void() => {
                if !value.ty.is_void() && !value.ty.is_error() {
                    self.complain(Code::Type, value.span, "this function returns no value".to_owned())?;
                }
                Some(self.discarded(value)?)
            }
            Some(value) => Some(self.converted(self.movable(value, result), result)?),
            None if result.is_void() || self.functions[function].result.is_some() => None,
            None => self
                .complain(Code::Type, span, format!("this function must return `{}`", self.type_text(result)))
                .map(|()| None)?,
        };
        out.push(Stmt::Return(value, span));
        Ok(())
    }

    /// A local object that is returned may be moved from.
    fn movable(&self, value: Expr<'a>, result: Type) -> Expr<'a> {
        let is_local =
            matches!(value.kind, ExprKind::Variable(id) if matches!(self.variables[id].storage, Storage::Local(_)));
        if is_local && self.cpp && self.as_record(result).is_some() {
            self.in_category(value, Category::Expiring)
        } else {
            value
        }
    }

    /// An error in C++, and a warning in C.
    pub(super) fn complain(&self, code: Code, span: Span, message: String) -> Result<()> {
        if self.cpp {
            return self.fail(code, span, message);
        }
        self.warn(code, span, message);
        Ok(())
    }
}
