//! Parses pack expansions.
//!
//! The name of a pack that no expansion has claimed is a dependent node, so an element of a list can be parsed before
//! it is known whether `...` follows. The parser keeps a stack of those *mentions*. At `...` it takes the element's. If
//! the members of all their packs are known, the element is parsed again for each, so that each copy has temporaries
//! and closures of its own. Otherwise the expansion becomes a node.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::Symbol;
use gpuc_frontend_core::token::{Token, TokenKind};
use gpuc_frontend_core::tree::Expr;
use gpuc_frontend_core::types::Type;
use smallvec::SmallVec;

use super::{Arg, Form, Sort, of_sort};
use crate::cursor::Position;
use crate::{HasState, Parser, Symbol as Cpp};

/// The name of a pack that waits for its `...`.
#[derive(Clone, Copy, Debug)]
pub struct Mention {
    token: *const Token,
    name: Name,
    span: Span,
    /// The number of members, if they are known.
    length: Option<usize>,
}

#[derive(Default)]
pub struct Packs {
    pub mentions: Vec<Mention>,
    /// The member that each mention stands for, in the copies that are being parsed.
    chosen: Vec<(*const Token, usize)>,
}

impl<'a> Parser<'_, 'a> {
    /// The meaning of the name at `at`, which lookup found to be `symbol`, if that is a pack.
    #[inline]
    pub(crate) fn mention(&mut self, at: usize, symbol: Symbol<'a>) -> Symbol<'a> {
        let node = match symbol {
            Symbol::Cpp(Cpp::Pack(sort, members)) => return self.mention_known(at, sort, members),
            Symbol::Type(node) | Symbol::Cpp(Cpp::OpenTemplate(node)) => node,
            Symbol::Value(value) => value.ty,
            _ => return symbol,
        };
        if self.is_dependent(node) && self.has_unexpanded(Arg::Type(node)) {
            self.push_mention(at, None);
        }
        symbol
    }

    fn chosen_member(&self, at: usize) -> Option<usize> {
        let token = std::ptr::from_ref(&self.tokens[at]);
        self.c().packs.chosen.iter().rev().find(|chosen| chosen.0 == token).map(|chosen| chosen.1)
    }

    fn mention_known(&mut self, at: usize, sort: Sort, members: &'a [Arg<'a>]) -> Symbol<'a> {
        let span = self.tokens[at].span;
        if let Some(&member) = self.chosen_member(at).and_then(|index| members.get(index)) {
            return self.symbol_of(member, span);
        }
        self.push_mention(at, (!self.c().holds_names).then_some(members.len()));
        self.symbol_of(of_sort(sort, self.node(Form::HeldPack, members)), span)
    }

    fn push_mention(&mut self, at: usize, length: Option<usize>) {
        let token = &self.tokens[at];
        let mention = Mention { token, name: token.name, span: token.span, length };
        self.cx.c_mut().packs.mentions.push(mention);
    }

    /// Mentions the packs that these tokens name and do not expand, and returns whether there were any. A lambda's body
    /// cannot be parsed until it is known which member each of those stands for.
    pub(crate) fn mention_packs_among(&mut self, range: std::ops::Range<usize>) -> bool {
        // Each open bracket has the packs that were named in it, and whether it has had a `...`.
        let mut levels = vec![(Vec::new(), false)];
        for at in range {
            let token = self.tokens[at];
            let is_plain = self.is_name(token) && !matches!(self.token_before(at).name, n::DOT | n::ARROW | n::SCOPE);
            match token.name {
                n::LPAREN | n::LBRACKET | n::LBRACE => levels.push((Vec::new(), false)),
                n::RPAREN | n::RBRACKET | n::RBRACE => {
                    if let (Some((inner, false)), Some(outer)) = (levels.pop(), levels.last_mut()) {
                        outer.0.extend(inner);
                    }
                }
                n::ELLIPSIS if self.token_before(at).name == n::SIZEOF => {}
                _ if at >= 3 && self.tokens[at - 3].name == n::SIZEOF && self.tokens[at - 2].name == n::ELLIPSIS => {}
                n::ELLIPSIS if let Some(level) = levels.last_mut() => level.1 = true,
                _ if is_plain
                    && let Some(Symbol::Cpp(Cpp::Pack(_, members))) =
                        self.cx.lookup(token.name).map(|it| it.symbol)
                    && self.chosen_member(at).is_none()
                    && let Some(level) = levels.last_mut() =>
                {
                    level.0.push((at, members.len()))
                }
                _ => {}
            }
        }
        let found = levels.pop().map_or(Vec::new(), |level| level.0);
        for &(at, length) in &found {
            self.push_mention(at, Some(length));
        }
        !found.is_empty()
    }

    /// Parses one element of a list, which `...` may follow, and gives `take` each element that results. Its second
    /// argument says that the element is the pattern of an expansion whose length is not known.
    #[inline]
    pub(crate) fn expanded<T>(
        &mut self,
        mut read: impl FnMut(&mut Self) -> Result<T>,
        mut take: impl FnMut(&mut Self, T, bool) -> Result<()>,
    ) -> Result<()> {
        if !self.cpp {
            return read(self).and_then(|element| take(self, element, false));
        }
        let start = self.position();
        let mark = self.c().packs.mentions.len();
        let first = read(self).inspect_err(|_| self.cx.c_mut().packs.mentions.truncate(mark))?;
        if !self.eat(n::ELLIPSIS) {
            return take(self, first, false);
        }
        if self.repeat(start, mark, |this| read(this).and_then(|element| take(this, element, false)))? {
            return Ok(());
        }
        take(self, first, true)
    }

    /// Takes the mentions after `mark`, and runs `read` from `start` once for each member of their packs. Returns
    /// false, without running it, if their length is not known.
    pub(crate) fn repeat(
        &mut self,
        start: Position,
        mark: usize,
        mut read: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<bool> {
        let end = self.position();
        let mentions: SmallVec<[Mention; 4]> = self.cx.c_mut().packs.mentions.drain(mark..).collect();
        let Some(first) = mentions.first() else {
            return self.fail(Code::Misplaced, self.token_before(self.at).span, "this `...` has no pack to expand");
        };
        let Some(length) = first.length.filter(|_| mentions.iter().all(|it| it.length.is_some())) else {
            return Ok(false);
        };
        if let Some(other) = mentions.iter().find(|it| it.length != first.length) {
            let [one, another] = [first, other].map(|it| self.text(it.name));
            return self.fail(
                Code::Arguments,
                other.span,
                format!("the packs `{one}` and `{another}` differ in length"),
            );
        }
        let outer = self.c().packs.chosen.len();
        let result = (0..length).try_for_each(|index| {
            let state = self.cx.c_mut();
            state.packs.chosen.truncate(outer);
            state.packs.chosen.extend(mentions.iter().map(|it| (it.token, index)));
            state.last_id = None;
            self.go_to(start);
            read(self)
        });
        let state = self.cx.c_mut();
        state.packs.chosen.truncate(outer);
        state.last_id = None;
        self.go_to(end);
        result.map(|()| true)
    }

    /// Reports a pack that was named after `mark`, and that nothing expanded.
    #[inline]
    pub(crate) fn check_expanded(&mut self, mark: usize) -> Result<()> {
        let Some(&Mention { name, span, .. }) = self.c().packs.mentions.get(mark) else { return Ok(()) };
        self.cx.c_mut().packs.mentions.truncate(mark);
        self.fail(Code::Misplaced, span, format!("the pack `{}` must be expanded with `...`", self.text(name)))
    }

    /// Parses expressions up to `close`, with their expansions.
    pub(crate) fn expression_list(&mut self, close: Name) -> Result<SmallVec<[Expr<'a>; 8]>> {
        let mut all = SmallVec::new();
        self.comma_list(close, |this| {
            this.expanded(
                |this| if this.cpp { this.value_or_braces() } else { this.assignment() },
                |this, value, is_open| {
                    all.push(if is_open { this.term(Form::Expansion, &[], &[value], value.span) } else { value });
                    Ok(())
                },
            )
        })?;
        Ok(all)
    }

    /// Parses the name in `sizeof...(name)`.
    pub(crate) fn pack_length(&mut self) -> Result<Expr<'a>> {
        let token = self.expect_name()?;
        let pack = match self.meaning(token.name) {
            Some(Symbol::Cpp(Cpp::Pack(_, members))) if !self.c().holds_names => {
                return Ok(self.int(members.len() as u64, self.size_type(), token.span));
            }
            Some(Symbol::Cpp(Cpp::Pack(sort, members))) => Some(of_sort(sort, self.node(Form::HeldPack, members))),
            Some(Symbol::Type(node)) => Some(Arg::Type(node)),
            Some(Symbol::Cpp(Cpp::OpenTemplate(node))) => Some(Arg::OpenTemplate(node)),
            Some(Symbol::Value(value)) => Some(self.arg_of(value)),
            _ => None,
        };
        match pack.filter(|&pack| self.has_unexpanded(pack)) {
            Some(pack) => Ok(self.term(Form::PackLength, &[pack], &[], token.span)),
            None => self.fail(Code::Misplaced, token.span, format!("`{}` is not a pack", self.text(token.name))),
        }
    }

    /// Whether the brackets that open here hold a fold expression: they have a `...` beside an operator.
    pub(crate) fn at_fold(&self) -> bool {
        if !self.cpp || !self.c().has_packs {
            return false;
        }
        let is_sign = |token: Token| {
            let name = gpuc_frontend_core::token::plain_operator(token.name);
            name == n::COMMA || name.is_among(n::PLUS, n::SHR_EQ)
        };
        let mut at = self.at + 1;
        while !matches!(self.token_at(at).name, n::RPAREN | n::EMPTY | n::RBRACE | n::RBRACKET) {
            if self.tokens[at].name == n::ELLIPSIS {
                let [before, after] = [self.token_before(at), self.token_at(at + 1)];
                let is_left = at == self.at + 1 && is_sign(after);
                let is_right = is_sign(before) && after.name == n::RPAREN;
                let is_binary = is_sign(before) && before.name == after.name;
                // In `A<B<T>...>` the closing brackets are no operators.
                if is_left || (is_right || is_binary) && !self.closes_arguments(at - 1) {
                    return true;
                }
            }
            at = self.group_end(at);
        }
        false
    }

    /// Whether the token at `at` lies in, or ends, a list of template arguments that began in the brackets here.
    fn closes_arguments(&self, at: usize) -> bool {
        let mut scan = self.at + 1;
        while scan <= at {
            let opens = self.tokens[scan].name == n::LT && self.is_template_name(scan - 1);
            scan = if opens { self.angles_end(scan) } else { self.group_end(scan) };
            if opens && scan > at {
                return true;
            }
        }
        false
    }

    fn fold_sign(&mut self) -> Result<Name> {
        if self.token.kind != TokenKind::Punctuation {
            return Err(self.expected("an operator"));
        }
        Ok(self.take_operator())
    }

    pub(crate) fn fold_expression(&mut self) -> Result<Expr<'a>> {
        let span = self.token.span;
        self.parenthesised(|this| {
            let mark = this.c().packs.mentions.len();
            let mut start = this.position();
            let first = (!this.is(n::ELLIPSIS)).then(|| this.cast_expression()).transpose()?;
            let is_left = this.c().packs.mentions.len() == mark;
            let mut sign = if first.is_some() { this.fold_sign()? } else { n::EMPTY };
            this.expect(n::ELLIPSIS)?;
            let mut second = None;
            if !this.is(n::RPAREN) {
                sign = this.fold_sign()?;
                start = if is_left { this.position() } else { start };
                second = Some(this.cast_expression()?);
            }
            let (pattern, initial) = if is_left { (second, first) } else { (first, second) };
            let mut operands = Vec::new();
            if this.repeat(start, mark, |this| this.cast_expression().map(|operand| operands.push(operand)))? {
                return this.fold_operands(sign, is_left, operands, initial, span);
            }
            let parts: Vec<Expr<'a>> = pattern.into_iter().chain(initial).collect();
            Ok(this.term(Form::Fold { sign, is_left }, &[], &parts, span))
        })
    }

    pub(super) fn fold_operands(
        &mut self,
        sign: Name,
        is_left: bool,
        mut operands: Vec<Expr<'a>>,
        initial: Option<Expr<'a>>,
        span: Span,
    ) -> Result<Expr<'a>> {
        if !is_left {
            operands.reverse();
        }
        let mut operands = initial.into_iter().chain(operands);
        let Some(first) = operands.next() else {
            return match sign {
                n::AMP_AMP | n::PIPE_PIPE => Ok(self.int((sign == n::AMP_AMP).into(), Type::BOOL, span)),
                n::COMMA => Ok(self.zero(Type::VOID, span)),
                _ => {
                    self.fail(Code::Arguments, span, format!("an empty pack cannot be folded by `{}`", self.text(sign)))
                }
            };
        };
        operands.try_fold(first, |all, next| {
            let (a, b) = if is_left { (all, next) } else { (next, all) };
            self.binary_or_assignment(sign, a, b, span)
        })
    }

    /// The position of the `,`, `;` or closing bracket that ends the element of a list that starts at `at`.
    pub(crate) fn element_end(&self, mut at: usize) -> usize {
        loop {
            at = match self.token_at(at).name {
                n::COMMA | n::SEMICOLON | n::RPAREN | n::RBRACKET | n::RBRACE | n::EMPTY => return at,
                n::LT if at > 0 && self.is_template_name(at - 1) => self.angles_end(at),
                _ => self.group_end(at),
            };
        }
    }
}
