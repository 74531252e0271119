//! Macro expansion, by rescanning with a stack of active macros, as in gcc's preprocessor.
//!
//! The input is the tokens of the open files, after directives. A macro's replacement is pushed on a stack of pending
//! tokens and read again. The macro stays active until a token beyond its replacement is asked for. If an active
//! macro's name is met, that token is marked `NEVER_EXPANDS` for good, so recursion ends. Each argument is expanded
//! once, when first needed, unless it is an operand of `#` or `##`.
//!
//! The output has no macro left to expand. Tokens from a macro's body take the span of the macro's use.

use gpuc_base::{Code, Span, with_stack};
use smallvec::SmallVec;

use super::macros::{Macro, Slot};
use super::{Preprocessor, scanner};
use crate::limits;
use crate::names::n;
use crate::token::{FIRST_STRETCH, Mode, Token, TokenKind};

pub struct Expansion<'a> {
    definition: &'a Macro<'a>,
    /// How many pending tokens lie beneath the macro's replacement.
    floor: usize,
}

/// The arguments of one use of a macro.
#[derive(Default)]
struct Arguments {
    tokens: Vec<Token>,
    ends: SmallVec<[usize; 8]>,
    /// The arguments that have been expanded, each with its position.
    expanded: SmallVec<[(usize, Vec<Token>); 4]>,
}

impl Arguments {
    fn raw(&self, position: usize) -> &[Token] {
        &self.tokens[position.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[position]]
    }
}

impl<'a> Preprocessor<'_, 'a> {
    #[inline]
    fn next_raw(&mut self) -> Token {
        while let Some(done) = self.expansions.pop_if(|it| self.pending.len() <= it.floor) {
            done.definition.is_active.set(false);
        }
        self.pending.pop().unwrap_or_else(|| self.next_in_files())
    }

    #[inline]
    pub(super) fn next_expanded(&mut self) -> Token {
        loop {
            let mut token = self.next_raw();
            if token.kind != TokenKind::Identifier || token.has(Token::NEVER_EXPANDS) {
                return token;
            }
            let definition = match self.slot(token.name) {
                Slot::Defined(definition) => definition,
                Slot::Dynamic if let Some(definition) = self.dynamic_macro(token) => definition,
                Slot::Poisoned if !token.has(Token::FROM_MACRO) => {
                    let message = format!("`#pragma GCC poison` has forbidden `{}`", self.cx.text(token.name));
                    self.cx.error(Code::Preprocessor, token.span, message);
                    return token;
                }
                _ => return token,
            };
            // The built-in headers' macros are meant for C. Pascal has its own `NAN` and `true`.
            let is_foreign = self.mode != Mode::C && definition.span.is_none() && self.hides_foreign_name(token);
            if definition.is_active.get() || is_foreign || self.stopped {
                token.flags |= Token::NEVER_EXPANDS;
                return token;
            }
            if !self.expand(token, definition) {
                return token;
            }
        }
    }

    fn hides_foreign_name(&self, token: Token) -> bool {
        (n::BOOL..=n::XOR_EQ_WORD).contains(&token.name) || matches!(self.cx.text(token.name), "NAN" | "INFINITY")
    }

    /// Pushes the macro's replacement. Returns false if the macro is function-like and no `(` follows.
    fn expand(&mut self, name: Token, definition: &'a Macro<'a>) -> bool {
        let mut arguments = Arguments::default();
        if definition.params.is_some() {
            let next = self.next_raw();
            if next.name != n::LPAREN {
                self.pending.push(next);
                return false;
            }
            arguments.tokens = self.buffer();
            if !self.read_arguments(name, definition, &mut arguments) {
                return true;
            }
        }
        let mut result = self.buffer();
        self.substitute(definition, definition.body, &mut arguments, name.span, &mut result);
        if let Some(first) = result.first_mut() {
            let spacing = Token::SPACE_BEFORE | Token::STARTS_LINE;
            first.flags = first.flags & !spacing | name.flags & spacing;
        }
        if self.count_tokens(result.len() + 1, name.span) {
            definition.is_active.set(true);
            self.expansions.push(Expansion { definition, floor: self.pending.len() });
            self.pending.extend(result.iter().rev());
        }
        self.recycle(result);
        self.recycle(arguments.tokens);
        for (_, expanded) in arguments.expanded {
            self.recycle(expanded);
        }
        true
    }

    /// Counts `count` more expanded tokens, and returns whether the total is within the limit.
    fn count_tokens(&mut self, count: usize, span: Span) -> bool {
        self.cx.preprocessor.expanded_tokens += count;
        if self.cx.preprocessor.expanded_tokens > limits::EXPANDED_TOKENS {
            self.stop(span, format!("macros make more than {} tokens", limits::EXPANDED_TOKENS));
        }
        !self.stopped
    }

    fn read_arguments(&mut self, name: Token, definition: &Macro<'a>, arguments: &mut Arguments) -> bool {
        let wanted = definition.params.map_or(0, <[_]>::len);
        let text = self.cx.text(name.name);
        let mut depth = 0;
        loop {
            let mut token = self.next_raw();
            match token.name {
                _ if token.kind == TokenKind::End => {
                    self.cx.error(
                        Code::Preprocessor,
                        name.span,
                        format!("the arguments of the macro `{text}` never end"),
                    );
                    self.pending.push(token);
                    return false;
                }
                n::RPAREN if depth == 0 => break,
                n::COMMA if depth == 0 && !(definition.is_variadic && arguments.ends.len() + 1 == wanted) => {
                    arguments.ends.push(arguments.tokens.len());
                    continue;
                }
                n::LPAREN => depth += 1,
                n::RPAREN => depth -= 1,
                _ if token.kind == TokenKind::Identifier
                    && matches!(self.slot(token.name), Slot::Defined(it) if it.is_active.get()) =>
                {
                    token.flags |= Token::NEVER_EXPANDS;
                }
                _ => {}
            }
            arguments.tokens.push(token);
        }
        if wanted > 0 || !arguments.tokens.is_empty() || !arguments.ends.is_empty() {
            arguments.ends.push(arguments.tokens.len());
        }
        if definition.is_variadic && arguments.ends.len() + 1 == wanted {
            arguments.ends.push(arguments.tokens.len());
        }
        let given = arguments.ends.len();
        if given != wanted {
            self.cx.error(
                Code::Preprocessor,
                name.span,
                format!("the macro `{text}` takes {wanted} arguments, not {given}"),
            );
        }
        given == wanted && self.count_tokens(arguments.tokens.len(), name.span)
    }

    /// Expands a list of tokens in isolation from the text that follows it.
    pub(super) fn expand_all(
        &mut self,
        tokens: &[Token],
        mut step: impl FnMut(&mut Self, Token) -> Token,
    ) -> Vec<Token> {
        let mut result = self.buffer();
        let span = tokens.first().map_or(Span::NONE, |first| first.span);
        if self.stopped || self.cx.descend(span).is_err() {
            self.stopped = true;
            return result;
        }
        self.pending.push(Token::new(TokenKind::End, n::EMPTY, span));
        self.pending.extend(tokens.iter().rev());
        with_stack(|| {
            loop {
                match self.next_expanded() {
                    token if token.kind == TokenKind::End => break,
                    token => result.push(step(self, token)),
                }
            }
        });
        self.cx.ascend();
        result
    }

    /// Reads the next token without expanding it. The `End` of the list being expanded is not consumed.
    pub(super) fn next_in_list(&mut self) -> Token {
        let token = self.next_raw();
        if token.kind == TokenKind::End {
            self.pending.push(token);
        }
        token
    }

    fn substitute(
        &mut self,
        definition: &Macro<'a>,
        body: &[Token],
        arguments: &mut Arguments,
        span: Span,
        out: &mut Vec<Token>,
    ) {
        let params = definition.params.unwrap_or(&[]);
        let position =
            |token: Option<&Token>| token.and_then(|token| params.iter().position(|&name| name == token.name));
        // `operand_start` is where the left operand of a `##` starts in `out`.
        let mut at = 0;
        let mut operand_start = out.len();
        let mut is_pasted = false;
        while let Some(&token) = body.get(at).filter(|_| !self.stopped) {
            at += 1;
            if token.name == n::HASH_HASH {
                is_pasted = true;
                continue;
            }
            let start = out.len();
            let own = Token { span, flags: token.flags & Token::SPACE_BEFORE | Token::FROM_MACRO, ..token };
            if let (n::HASH, Some(param)) = (token.name, position(body.get(at))) {
                at += 1;
                let quoted = self.quote(arguments.raw(param));
                out.push(self.made_token(TokenKind::String, &quoted, own));
            } else if let Some(param) = position(Some(&token)) {
                let is_raw = is_pasted || body.get(at).is_some_and(|next| next.name == n::HASH_HASH);
                out.extend_from_slice(if is_raw {
                    arguments.raw(param)
                } else {
                    self.expanded_argument(arguments, param)
                });
                if let Some(first) = out.get_mut(start) {
                    first.flags = first.flags & !Token::SPACE_BEFORE | token.flags & Token::SPACE_BEFORE;
                }
                // GNU's `, ## __VA_ARGS__` drops the comma if there are no arguments, and pastes nothing.
                if is_pasted && definition.is_variadic && param + 1 == params.len() && body[at - 3].name == n::COMMA {
                    out.truncate(out.len() - usize::from(out.len() == start));
                    is_pasted = false;
                }
            } else if token.name == n::VA_OPT && definition.is_variadic {
                let length = bracketed_length(&body[at..]);
                if length >= 2
                    && !self.expanded_argument(arguments, params.len() - 1).is_empty()
                    && self.cx.descend(span).is_ok()
                {
                    with_stack(|| self.substitute(definition, &body[at + 1..at + length - 1], arguments, span, out));
                    self.cx.ascend();
                }
                at += length;
            } else {
                out.push(own);
            }
            if !std::mem::take(&mut is_pasted) {
                operand_start = start;
            } else if operand_start < start && start < out.len() {
                let right = out.remove(start);
                out[start - 1] = self.paste(out[start - 1], right, span);
            }
            if out.len() > limits::EXPANDED_TOKENS {
                self.count_tokens(out.len(), span);
            }
        }
    }

    fn expanded_argument<'t>(&mut self, arguments: &'t mut Arguments, position: usize) -> &'t [Token] {
        if let Some(at) = arguments.expanded.iter().position(|expanded| expanded.0 == position) {
            return &arguments.expanded[at].1;
        }
        let table = self.table();
        if arguments.raw(position).iter().all(|it| it.kind != TokenKind::Identifier || table.is_known_plain(it.name)) {
            return arguments.raw(position);
        }
        let expanded = self.expand_all(arguments.raw(position), |_, token| token);
        arguments.expanded.push((position, expanded));
        &arguments.expanded[arguments.expanded.len() - 1].1
    }

    pub(super) fn spelling(&self, token: Token) -> &'a str {
        if token.name.0 < FIRST_STRETCH { self.cx.text(token.name) } else { "" }
    }

    fn quote(&self, tokens: &[Token]) -> String {
        let mut text = String::from('"');
        for (at, &token) in tokens.iter().enumerate() {
            if at > 0 && token.has(Token::SPACE_BEFORE) {
                text.push(' ');
            }
            match token.kind {
                TokenKind::String | TokenKind::Character => {
                    for letter in self.spelling(token).chars() {
                        if matches!(letter, '\\' | '"') {
                            text.push('\\');
                        }
                        text.push(letter);
                    }
                }
                _ => text += self.spelling(token),
            }
        }
        text + "\""
    }

    fn paste(&mut self, left: Token, right: Token, span: Span) -> Token {
        let mut joined = String::with_capacity(self.spelling(left).len() + self.spelling(right).len());
        joined += self.spelling(left);
        joined += self.spelling(right);
        match (!joined.is_empty()).then(|| scanner::shape(&joined, 0, Mode::C)) {
            Some((kind, end, _)) if end == joined.len() => {
                let flags = left.flags & !Token::NEVER_EXPANDS | Token::FROM_MACRO;
                self.made_token(kind, &joined, Token { flags, span, ..left })
            }
            _ => {
                self.cx.error(Code::Preprocessor, span, format!("`##` makes `{joined}`, which is not one token"));
                left
            }
        }
    }

    fn made_token(&mut self, kind: TokenKind, text: &str, like: Token) -> Token {
        self.cx.preprocessor.pasted_bytes += text.len();
        if self.cx.preprocessor.pasted_bytes > limits::PASTED_BYTES {
            self.stop(like.span, format!("`#` and `##` make more than {} bytes", limits::PASTED_BYTES));
        }
        Token { kind, mode: Mode::C, name: self.cx.names.intern(text), ..like }
    }
}

/// How many tokens a leading pair of round brackets takes.
fn bracketed_length(tokens: &[Token]) -> usize {
    let mut depth = 0;
    let closes = |token: &Token| {
        depth += i32::from(token.name == n::LPAREN) - i32::from(token.name == n::RPAREN);
        depth <= 0
    };
    tokens.iter().position(closes).map_or(0, |last| last + 1)
}
