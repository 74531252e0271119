//! The parser's cursor: moving through tokens, tentative parsing, and error recovery.

use gpuc_base::{Code, Diagnostic, Span, with_stack};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::Symbol;
use gpuc_frontend_core::token::plain_operator;
use gpuc_frontend_core::token::{Token, TokenKind};

use super::{HasState, Parser};

#[derive(Clone, Copy, Debug)]
pub struct Position {
    /// How many tokens are left. Unlike an index, this is the same for every site in one token list.
    left: usize,
    token: Token,
}

impl<'a> Parser<'_, 'a> {
    #[inline]
    pub(super) fn seek(&mut self, at: usize) {
        self.at = at.min(self.tokens.len() - 1);
        self.token = self.tokens[self.at];
        if (n::AND_WORD..=n::XOR_EQ_WORD).contains(&self.token.name) && self.cpp {
            self.token.kind = TokenKind::Punctuation;
            self.token.name = plain_operator(self.token.name);
        }
    }

    #[inline]
    pub(super) fn bump(&mut self) -> Token {
        let token = self.token;
        self.seek(self.at + 1);
        token
    }

    #[inline]
    pub(super) fn token_at(&self, at: usize) -> Token {
        self.tokens[at.min(self.tokens.len() - 1)]
    }

    /// The token before a position. Before the first, that is the one that ends the tokens.
    pub(super) fn token_before(&self, at: usize) -> Token {
        self.token_at(at.wrapping_sub(1))
    }

    #[inline]
    pub(super) fn peek(&self, ahead: usize) -> Name {
        self.token_at(self.at + ahead).name
    }

    #[inline]
    pub(super) fn is(&self, name: Name) -> bool {
        self.token.name == name
    }

    #[inline]
    pub(super) fn eat(&mut self, name: Name) -> bool {
        let is_here = self.is(name);
        if is_here {
            self.bump();
        }
        is_here
    }

    #[inline]
    pub(super) fn expect(&mut self, name: Name) -> Result<Span> {
        if self.is(name) { Ok(self.bump().span) } else { Err(self.missing(name)) }
    }

    #[cold]
    fn missing(&self, name: Name) -> Failed {
        let text = self.text(name);
        if name != n::SEMICOLON || self.at == 0 {
            return self.expected(&format!("`{text}`"));
        }
        let last = self.token_before(self.at).span;
        let message = format!("expected `;` before {}", self.describe(self.token));
        let location = if self.token.has(Token::STARTS_LINE) { Span::new(last.end, last.end) } else { self.token.span };
        self.report(Diagnostic::error(Code::Syntax, location, message).fix(Span::new(last.end, last.end), text))
    }

    #[cold]
    pub(super) fn expected(&self, what: &str) -> Failed {
        self.error(Code::Syntax, self.token.span, format!("expected {what}, not {}", self.describe(self.token)))
    }

    fn describe(&self, token: Token) -> String {
        match token.kind {
            TokenKind::End => "the end of the text".to_owned(),
            TokenKind::Stretch => format!("a switch to {}", token.mode.name()),
            TokenKind::Pragma => "a pragma".to_owned(),
            _ => format!("`{}`", self.text(token.name)),
        }
    }

    #[cold]
    pub(super) fn unsupported<T>(&self, span: Span, message: &str) -> Result<T> {
        self.fail(Code::Unsupported, span, message)
    }

    /// Whether the token is an identifier that is not a keyword.
    #[inline]
    pub(super) fn is_name(&self, token: Token) -> bool {
        token.kind == TokenKind::Identifier && token.name > self.last_keyword
    }

    /// Whether the current token is this word, and the chosen standard has it as a keyword.
    #[inline]
    pub(super) fn is_keyword(&self, word: Name) -> bool {
        self.is(word) && word <= self.last_keyword
    }

    /// The operator here. The scanner gives `<=>`, `.*` and `->*` as two tokens.
    #[inline]
    pub(super) fn operator_here(&self) -> Name {
        match (self.token.name, self.token_at(self.at + 1)) {
            (name, next) if !self.cpp || next.has(Token::SPACE_BEFORE) => name,
            (n::LE, Token { name: n::GT, .. }) if self.request.standard >= 20 || self.is_library => n::SPACESHIP,
            (n::DOT, Token { name: n::STAR, .. }) => n::DOT_STAR,
            (n::ARROW, Token { name: n::STAR, .. }) => n::ARROW_STAR,
            (name, _) => name,
        }
    }

    #[inline]
    pub(super) fn take_operator(&mut self) -> Name {
        let sign = self.operator_here();
        self.seek(self.at + 1 + usize::from(sign != self.token.name));
        sign
    }

    #[inline]
    pub(super) fn looking_ahead<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.position();
        let mark = self.c().packs.mentions.len();
        let result = self.independently(read);
        self.go_to(start);
        self.cx.c_mut().packs.mentions.truncate(mark);
        result
    }

    /// The current token's name for matching keywords. It is empty for an identifier, which in C includes C++'s
    /// keywords.
    #[inline]
    pub(super) fn keyword(&self) -> Name {
        if self.is_name(self.token) { n::EMPTY } else { self.token.name }
    }

    pub(super) fn expect_name(&mut self) -> Result<Token> {
        if self.is_name(self.token) { Ok(self.bump()) } else { Err(self.expected("a name")) }
    }

    pub(super) fn at_end(&self) -> bool {
        self.token.kind == TokenKind::End
    }

    pub(super) fn rest(&self) -> &'a [Token] {
        &self.tokens[self.at..]
    }

    /// The span from `start` to the end of the last token read.
    #[inline]
    pub(super) fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at.saturating_sub(1)].span)
    }

    pub(super) fn position(&self) -> Position {
        Position { left: self.tokens.len() - self.at, token: self.token }
    }

    pub(super) fn go_to(&mut self, position: Position) {
        self.at = self.tokens.len() - position.left;
        self.token = position.token;
    }

    pub(super) fn at_closing_angle(&self) -> bool {
        matches!(self.token.name, n::GT | n::SHR | n::GE | n::SHR_EQ)
    }

    /// Reads a `>`, which may be the first part of a token.
    pub(super) fn close_angle(&mut self) -> Result<()> {
        self.token.name = match self.token.name {
            n::SHR => n::GT,
            n::GE => n::EQ,
            n::SHR_EQ => n::GE,
            _ => return self.expect(n::GT).map(drop),
        };
        Ok(())
    }

    /// The position after the bracket that closes the one at `open`. If that token is not a bracket, it is `open + 1`.
    pub(super) fn group_end(&self, open: usize) -> usize {
        let mut depth = 0;
        for (at, token) in self.tokens.iter().enumerate().skip(open) {
            match token.name {
                n::LPAREN | n::LBRACKET | n::LBRACE => depth += 1,
                n::RPAREN | n::RBRACKET | n::RBRACE => depth -= 1,
                _ => {}
            }
            if depth <= 0 {
                return (at + 1).min(self.tokens.len() - 1);
            }
        }
        self.tokens.len() - 1
    }

    pub(super) fn skip_group(&mut self) {
        self.seek(self.group_end(self.at));
    }

    /// Parses between two brackets, where `>` is an operator again.
    #[inline]
    pub(super) fn bracketed<T>(
        &mut self,
        open: Name,
        close: Name,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.expect(open)?;
        let outer = std::mem::take(&mut self.in_angles);
        let result = read(self);
        self.in_angles = outer;
        result.and_then(|value| self.expect(close).map(|_| value))
    }

    #[inline]
    pub(super) fn parenthesised<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.bracketed(n::LPAREN, n::RPAREN, read)
    }

    /// Runs `read` one level deeper. Every recursion of the grammar passes through here, which limits its depth.
    #[inline]
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.cx.descend(self.token.span)?;
        let result = with_stack(|| read(self));
        self.cx.ascend();
        result
    }

    /// Parses tentatively. If `read` reports an error, the cursor goes back, and the diagnostics are returned instead
    /// of reported.
    pub(super) fn tentative<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T, Vec<Diagnostic>> {
        let start = self.position();
        let kept = self.diagnostics.borrow().as_slice().len();
        let errors = self.error_count();
        let mark = self.c().packs.mentions.len();
        self.cx.tentative_depth += 1;
        let result = read(self);
        self.cx.tentative_depth -= 1;
        match result {
            Ok(value) if self.error_count() == errors => Ok(value),
            _ => {
                self.go_to(start);
                self.cx.c_mut().packs.mentions.truncate(mark);
                Err(self.cx.diagnostics.get_mut().split_off(kept))
            }
        }
    }

    /// Where the declaration or simple statement that starts at `at` ends.
    pub(super) fn statement_end(&self, mut at: usize) -> usize {
        let mut has_params = false;
        let mut needs_semicolon = false;
        loop {
            let token = self.token_at(at);
            let before = self.token_at(at.saturating_sub(1)).name;
            match token.name {
                n::SEMICOLON => return at + 1,
                n::RBRACE | n::EMPTY => return at,
                _ if token.kind == TokenKind::Stretch => return at,
                n::LBRACE if !needs_semicolon => {
                    let end = self.group_end(at);
                    let next = self.token_at(end).name;
                    // The declaration goes on after the braces of a constructor's `: x{0}, y{0} {`, or of a type such
                    // as `Array<int{2}>`.
                    if !(matches!(next, n::COMMA | n::GT | n::SHR) || next == n::LBRACE && has_params) {
                        return end + usize::from(next == n::SEMICOLON);
                    }
                }
                // The braces of a `requires` expression are no body.
                n::REQUIRES
                    if self.last_keyword == n::REQUIRES
                        && matches!(before, n::REQUIRES | n::AMP_AMP | n::PIPE_PIPE) =>
                {
                    at = if self.token_at(at + 1).name == n::LPAREN { self.group_end(at + 1) } else { at + 1 };
                }
                n::TEMPLATE if self.token_at(at + 1).name == n::LT => at = self.angles_end(at + 1) - 1,
                n::LPAREN if !(n::VOID..=n::GNU_EXTENSION).contains(&before) && before != n::ALIGNAS => {
                    needs_semicolon &= has_params || self.token_at(self.group_end(at)).name != n::LBRACE;
                    has_params = true;
                }
                n::EQ if before != n::OPERATOR => (needs_semicolon, has_params) = (true, true),
                n::STRUCT | n::UNION | n::ENUM | n::CLASS | n::TYPEDEF | n::RETURN if !has_params => {
                    needs_semicolon = true
                }
                _ => {}
            }
            at = self.group_end(at);
        }
    }

    /// The position after the `>` that closes the `<` at `open`, assuming that every `<` after a word opens a list.
    pub(super) fn angles_end(&self, open: usize) -> usize {
        let mut at = open + 1;
        let mut depth = 1;
        while depth > 0 {
            match self.token_at(at).name {
                n::LT
                    if self.token_before(at).kind == TokenKind::Identifier
                        && self.token_at(at + 1).kind != TokenKind::Number
                        && !self.is_compared(at - 1) =>
                {
                    depth += 1
                }
                n::LT if self.is_template_name(at - 1) => depth += 1,
                n::GT => depth -= 1,
                n::SHR => depth -= 2,
                n::SEMICOLON | n::RBRACE | n::EMPTY => break,
                _ => {}
            }
            at = self.group_end(at);
        }
        at
    }

    /// Whether the name at `at` is surely a value, so that a `<` after it compares.
    fn is_compared(&self, at: usize) -> bool {
        let name = self.tokens[at].name;
        let after = self.token_at(at + 2).name;
        name == n::OPERATOR
            || name == n::VALUE && self.token_before(at).name == n::SCOPE
            || self.is_name(self.tokens[at])
                && !self.is_template_name(at)
                && (after == n::SIZEOF || self.is_bound_value(name))
    }

    fn is_bound_value(&self, name: Name) -> bool {
        let nearest = self.scope_chain(self.scope).find_map(|scope| self.bound_in(scope, name));
        nearest.is_some_and(|it| matches!(it.symbol, Symbol::Value(_) | Symbol::Variable(_)))
    }

    /// Skips the rest of the statement or declaration that began at `start` and had an error.
    pub(super) fn recover(&mut self, start: usize) {
        let lacks_semicolon = self.at > start
            && self.token.has(Token::STARTS_LINE)
            && self
                .diagnostics
                .borrow()
                .as_slice()
                .last()
                .is_some_and(|last| last.fix.as_ref().is_some_and(|fix| fix.replacement == ";"));
        let end = self.statement_end(start).max(start + 1);
        if self.diagnostics.borrow().is_full() {
            self.seek(self.tokens.len());
        } else if !lacks_semicolon || self.is_inside_brackets(start) {
            self.seek(end.max(self.at));
        }
    }

    fn is_inside_brackets(&self, mut at: usize) -> bool {
        while at < self.at {
            at = self.group_end(at);
        }
        at > self.at
    }
}
