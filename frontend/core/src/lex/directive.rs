//! Lines that start with `#`, and the stack of conditionals, which Pascal's directives share.

use gpuc_base::{Code, Span};

use super::Preprocessor;
use super::macros::Slot;
use super::scanner::Scanner;
use crate::names::{Name, n};
use crate::token::{Mode, Token, TokenKind};

pub struct Conditional {
    span: Span,
    /// One of the conditional's groups has been taken.
    is_done: bool,
    has_else: bool,
}

/// What a directive means for the conditionals.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Branch {
    If,
    ElseIf,
    Else,
    EndIf,
}

fn branch_of(name: Name) -> Option<Branch> {
    Some(match name {
        n::IF | n::IFDEF | n::IFNDEF => Branch::If,
        n::ELIF | n::ELIFDEF | n::ELIFNDEF => Branch::ElseIf,
        n::ELSE => Branch::Else,
        n::ENDIF => Branch::EndIf,
        _ => return None,
    })
}

impl<'a> Preprocessor<'_, 'a> {
    /// Reads the rest of the line as C tokens, including the final `End`.
    pub(super) fn line_tokens(&mut self, scanner: &mut Scanner<'a>) -> Vec<Token> {
        let mut tokens = self.buffer();
        while tokens.last().is_none_or(|last: &Token| last.kind != TokenKind::End) {
            tokens.push(scanner.next(Mode::C, true, &mut self.cx.names));
        }
        tokens
    }

    pub(super) fn rest_of_line(&mut self) -> Vec<Token> {
        let mut scanner = self.current.scanner;
        let tokens = self.line_tokens(&mut scanner);
        self.current.scanner = scanner;
        tokens
    }

    fn skip_line(&mut self) {
        while self.directive_word().kind != TokenKind::End {}
    }

    pub(super) fn directive_word(&mut self) -> Token {
        self.current.scanner.next(Mode::C, true, &mut self.cx.names)
    }

    /// Obeys the directive after this `#`. Returns a token if it is a language marker, or a pragma for the parser.
    pub(super) fn directive(&mut self, hash: Token) -> Option<Token> {
        let word = self.directive_word();
        let span = hash.span.to(word.span);
        match word.name {
            _ if let Some(branch) = branch_of(word.name) => {
                if !self.branch(branch, span, |this| this.c_condition(word)) {
                    self.skip_groups();
                } else if branch != Branch::If {
                    self.skip_line();
                }
            }
            n::DEFINE => {
                let mut scanner = self.current.scanner;
                let parsed = self.parse_definition(&mut scanner, None);
                self.current.scanner = scanner;
                if let Ok((name, definition)) = parsed {
                    self.define(name, definition);
                }
            }
            n::UNDEF => {
                let name = self.macro_name()?;
                self.set_slot(name, Slot::Undefined);
            }
            n::INCLUDE | n::INCLUDE_NEXT => self.include_directive(word.name == n::INCLUDE_NEXT, span),
            n::ERROR | n::WARNING => self.message_directive(word, span),
            n::PRAGMA => {
                let tokens = self.rest_of_line();
                return self.pragma(&tokens, span);
            }
            n::LINE => self.line_directive(None),
            _ if word.kind == TokenKind::Number => self.line_directive(Some(word)),
            n::EMPTY => {}
            _ => return self.marker(word, span),
        }
        None
    }

    fn marker(&mut self, word: Token, span: Span) -> Option<Token> {
        let text = self.cx.text(word.name);
        let Some(mode) =
            [Mode::C, Mode::Pascal, Mode::Ptx].into_iter().find(|mode| mode.name().eq_ignore_ascii_case(text))
        else {
            self.rest_of_line();
            if !matches!(text, "ident" | "sccs") {
                let known = "define undef include if ifdef ifndef elif else endif error warning pragma line PASCAL PTX";
                let error =
                    gpuc_base::Diagnostic::error(Code::Preprocessor, span, format!("there is no directive `#{text}`"));
                self.cx.report(error.likely_name(text, known.split(' ')));
            }
            return None;
        };
        // A comment of either language may follow.
        let before = self.current.scanner;
        if self.current.scanner.next(mode, true, &mut self.cx.names).kind != TokenKind::End {
            self.current.scanner = before;
            let extra = self.current.scanner.next(self.mode, true, &mut self.cx.names);
            if extra.kind != TokenKind::End {
                self.cx.error(Code::Preprocessor, extra.span, format!("`#{text}` must stand alone on its line"));
            }
        }
        self.mode = mode;
        Some(Token { mode, ..Token::new(TokenKind::Marker, n::EMPTY, span) })
    }

    fn macro_name(&mut self) -> Option<Name> {
        let name = self.directive_word();
        self.skip_line();
        if name.kind != TokenKind::Identifier {
            self.cx.error(Code::Preprocessor, name.span, "expected the name of a macro");
            return None;
        }
        Some(name.name)
    }

    fn c_condition(&mut self, word: Token) -> bool {
        if matches!(word.name, n::IF | n::ELIF) {
            let line = self.rest_of_line();
            let truth = self.condition(&line);
            self.recycle(line);
            return truth;
        }
        self.macro_name().is_some_and(|name| self.is_defined(name) == matches!(word.name, n::IFDEF | n::ELIFDEF))
    }

    /// Updates the stack of conditionals, and returns whether the text that follows is to be read.
    pub(super) fn branch(&mut self, branch: Branch, span: Span, test: impl FnOnce(&mut Self) -> bool) -> bool {
        if branch == Branch::If {
            let is_done = test(self);
            self.conditionals.push(Conditional { span, is_done, has_else: false });
            return is_done;
        }
        let is_open = self.conditionals.len() > self.current.conditionals;
        let Some(mut open) = self.conditionals.pop_if(|_| is_open) else {
            self.cx.error(Code::Preprocessor, span, "no conditional is open here");
            return true;
        };
        if branch == Branch::EndIf {
            return true;
        }
        if std::mem::replace(&mut open.has_else, branch == Branch::Else) {
            self.cx.error(Code::Preprocessor, span, "this conditional has had its `else`");
        }
        let is_taken = !open.is_done && (branch == Branch::Else || test(self));
        open.is_done |= is_taken;
        self.conditionals.push(open);
        is_taken
    }

    /// Skips text up to the next group that is taken, or the end of the conditional.
    pub(super) fn skip_groups(&mut self) {
        let mut depth = 0u32;
        let mut group = self.jump_over_known_group();
        loop {
            if self.mode == Mode::C {
                self.current.scanner.skip_to_directive(&mut self.cx.names);
            }
            let start = self.current.scanner.at;
            let token = self.current.scanner.next(self.mode, false, &mut self.cx.names);
            let (word, branch) = match token.kind {
                TokenKind::End => return,
                TokenKind::Directive => (token, self.pascal_branch(token)),
                TokenKind::Punctuation if token.name == n::HASH && token.has(Token::STARTS_LINE) => {
                    let word = self.directive_word();
                    (word, branch_of(word.name))
                }
                _ => continue,
            };
            let is_pascal = token.kind == TokenKind::Directive;
            let test = |this: &mut Self| if is_pascal { this.pascal_condition(word) } else { this.c_condition(word) };
            match branch {
                Some(Branch::If) => depth += 1,
                Some(Branch::EndIf) if depth > 0 => depth -= 1,
                Some(branch) if depth == 0 => {
                    self.cx.preprocessor.skipped.extend(group.map(|group| (group, start)));
                    if self.branch(branch, token.span.to(word.span), test) {
                        if !is_pascal {
                            self.skip_line();
                        }
                        return;
                    }
                    group = self.jump_over_known_group();
                }
                _ => {}
            }
        }
    }

    /// Moves to the end of the group that starts here, if it has been skipped before, since some headers are included
    /// hundreds of times. Otherwise returns the key under which its end is to be noted.
    fn jump_over_known_group(&mut self) -> Option<usize> {
        let scanner = &mut self.current.scanner;
        let key = (self.mode == Mode::C && !self.is_library).then_some(scanner.base as usize + scanner.at)?;
        let Some(&end) = self.cx.preprocessor.skipped.get(&key) else { return Some(key) };
        scanner.at = end;
        scanner.flags = Token::STARTS_LINE;
        None
    }

    /// Ends the current file, and returns whether there is an including file to go on with.
    pub(super) fn close_file(&mut self) -> bool {
        for open in self.conditionals.drain(self.current.conditionals.min(self.conditionals.len())..) {
            self.cx.error(Code::Preprocessor, open.span, "this conditional never ends");
        }
        let Some(includer) = self.includers.pop() else { return false };
        self.current = includer;
        self.settle_version();
        true
    }

    fn message_directive(&mut self, word: Token, span: Span) {
        let scanner = &mut self.current.scanner;
        let end = scanner.line_end(Mode::C);
        let message = format!("#{} {}", self.cx.text(word.name), scanner.text[scanner.at..end].trim());
        scanner.at = end;
        if word.name == n::ERROR {
            self.cx.error(Code::Preprocessor, span, message);
        } else {
            self.cx.warn(Code::Preprocessor, span, message);
        }
    }

    /// Obeys `#line`, which changes `__LINE__` and `__FILE__`. Diagnostics keep the true location.
    fn line_directive(&mut self, number: Option<Token>) {
        let mut line = self.rest_of_line();
        let end = line.pop().map_or(Span::NONE, |end| end.span);
        line.splice(0..0, number);
        let line = self.expand_all(&line, |_, token| token);
        let Some(number) = line.first().and_then(|token| self.spelling(*token).parse::<u32>().ok()) else {
            self.cx.error(Code::Preprocessor, end, "`#line` needs a number");
            return;
        };
        self.current.line_shift =
            i64::from(number) - self.cx.sources.line(end).map_or(0, |(_, line)| i64::from(line) + 1);
        if let Some(name) = line.get(1).filter(|token| token.kind == TokenKind::String) {
            self.current.shown_name = Some(self.cx.text(name.name).trim_matches('"'));
        }
        let setting = (self.current.file, self.current.line_shift, self.current.shown_name);
        self.cx.preprocessor.line_directives.insert(end.start, setting);
    }
}

impl crate::context::Context<'_> {
    /// The name of a span's file and its line, as `__FILE__` and `__LINE__` would give them there.
    pub fn presumed_location(&self, span: Span) -> Option<(&str, i64)> {
        let (file, line) = self.sources.line(span)?;
        let last = self.preprocessor.line_directives.range(..span.start).next_back().map(|it| *it.1);
        let (_, shift, name) = last.filter(|it| it.0 == file).unwrap_or((file, 0, None));
        Some((name.unwrap_or(&self.sources.file(file).name), i64::from(line) + shift))
    }
}
