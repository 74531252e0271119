//! From text to tokens: one scanner with a mode for each language, one preprocessor, and then the grouping of each
//! stretch of another language into one token.
//!
//! A *stretch* is a run of source in one language, after a marker such as `#PASCAL`, inside a file of another language.

mod condition;
mod directive;
mod expand;
mod include;
mod macros;
mod pascal_directive;
pub mod pascal_switches;
mod pragma;
mod predefined;
mod print;
mod scanner;
mod stretch;

use std::borrow::Cow;
use std::ops::Range;

use gpuc_base::limits::NESTING;
use gpuc_base::{Code, Diagnostic, FileId, Span};
use gpuc_stdlib::Headers;

use crate::context::{Context, Failed, Result};
use crate::names::n;
use crate::token::{FIRST_STRETCH, Mode, Stretch, Token, TokenKind};
use directive::Conditional;
use expand::Expansion;
use scanner::Scanner;

/// What the preprocessor keeps from one file to the next.
#[derive(Default)]
pub struct State<'a> {
    /// The user's macros, and the library's.
    macros: [macros::Table<'a>; 2],
    /// The built-in headers that the user has included.
    pub headers: Headers,
    /// The host's headers that the source included and that were not found.
    pub missing_headers: Vec<&'a str>,
    /// The preprocessor runs ahead of Pascal's parser, so it follows the directives by itself.
    pascal: pascal_directive::PascalFile<'a>,
    files: include::Known<'a>,
    library_files: Vec<Option<FileId>>,
    counter: u32,
    /// What each `#line` has set, by its offset in the source map: the shift of line numbers, and the file's name.
    line_directives: std::collections::BTreeMap<u32, (FileId, i64, Option<&'a str>)>,
    /// For each skipped group of C, by its offset in the source map, the offset in its file of the `#` that ends it.
    skipped: rustc_hash::FxHashMap<usize, usize>,
    /// Empty lists of tokens, which are kept for their capacity.
    buffers: Vec<Vec<Token>>,
    expanded_tokens: usize,
    pasted_bytes: usize,
}

/// A file that is being read.
struct Open<'a> {
    scanner: Scanner<'a>,
    file: FileId,
    /// How many conditionals were open at its start.
    conditionals: usize,
    /// What `#line` adds to line numbers. `shown_name` is the file name that it gave.
    line_shift: i64,
    shown_name: Option<&'a str>,
}

struct Preprocessor<'c, 'a> {
    cx: &'c mut Context<'a>,
    mode: Mode,
    is_library: bool,
    current: Open<'a>,
    includers: Vec<Open<'a>>,
    conditionals: Vec<Conditional>,
    expansions: Vec<Expansion<'a>>,
    /// The unread tokens of macro expansions, in reverse order.
    pending: Vec<Token>,
    /// See [`Self::settle_version`].
    shows_earlier_version: bool,
    /// A limit was exceeded, so nothing more is read.
    stopped: bool,
}

impl<'c, 'a> Preprocessor<'c, 'a> {
    fn new(cx: &'c mut Context<'a>, file: FileId, scanner: Scanner<'a>, mode: Mode) -> Self {
        Preprocessor {
            is_library: cx.sources.file(file).built_in,
            cx,
            mode,
            current: Open { scanner, file, conditionals: 0, line_shift: 0, shown_name: None },
            includers: Vec::new(),
            conditionals: Vec::new(),
            expansions: Vec::new(),
            pending: Vec::new(),
            shows_earlier_version: false,
            stopped: false,
        }
    }

    /// The next token of the files, after directives.
    #[inline]
    fn next_in_files(&mut self) -> Token {
        loop {
            let token = self.current.scanner.next(self.mode, false, &mut self.cx.names);
            let made = match token.kind {
                TokenKind::Punctuation if token.name == n::HASH && token.has(Token::STARTS_LINE) => {
                    self.directive(token)
                }
                TokenKind::Directive => self.pascal_directive(token),
                TokenKind::End => (!self.close_file()).then_some(token),
                _ => return token,
            };
            if let Some(token) = made {
                return token;
            }
        }
    }

    /// An empty list, which should go back through [`Self::recycle`].
    fn buffer(&mut self) -> Vec<Token> {
        self.cx.preprocessor.buffers.pop().unwrap_or_else(|| Vec::with_capacity(32))
    }

    fn recycle(&mut self, mut buffer: Vec<Token>) {
        if (1..=4096).contains(&buffer.capacity()) {
            buffer.clear();
            self.cx.preprocessor.buffers.push(buffer);
        }
    }

    fn stop(&mut self, span: Span, message: String) {
        if !std::mem::replace(&mut self.stopped, true) {
            self.cx.error(Code::Limit, span, message);
        }
        self.includers.clear();
        self.conditionals.clear();
        self.current.scanner.at = self.current.scanner.text.len();
    }

    /// Returns all tokens, with the language markers still among them, and whether there is any marker.
    fn run(&mut self) -> (Vec<Token>, bool) {
        let mut tokens: Vec<Token> =
            Vec::with_capacity((self.current.scanner.text.len() - self.current.scanner.at) / 3 + 8);
        let mut is_mixed = false;
        loop {
            if self.mode == Mode::C && self.pending.is_empty() && self.expansions.is_empty() {
                self.take_plain_tokens(&mut tokens);
            }
            let token = self.next_expanded();
            match token.kind {
                TokenKind::Stray => self.report_stray(token),
                TokenKind::End => {
                    tokens.push(token);
                    return (tokens, is_mixed);
                }
                TokenKind::Identifier if token.name == n::PRAGMA_OPERATOR => tokens.extend(self.pragma_operator(token)),
                _ if token.mode != self.mode && self.glue(tokens.last_mut(), token) => {}
                _ => {
                    is_mixed |= token.kind == TokenKind::Marker;
                    tokens.push(token);
                }
            }
        }
    }

    /// The fast path: takes tokens up to the first that may need the preprocessor.
    fn take_plain_tokens(&mut self, tokens: &mut Vec<Token>) {
        let mut scanner = self.current.scanner;
        let table = &self.cx.preprocessor.macros[usize::from(self.is_library)];
        while let Some(token) = scanner.next_plain(&mut self.cx.names) {
            if token.kind == TokenKind::Identifier
                && (!table.is_known_plain(token.name) || token.name == n::PRAGMA_OPERATOR)
            {
                self.pending.push(token);
                break;
            }
            tokens.push(token);
        }
        self.current.scanner = scanner;
    }

    /// Macro bodies are scanned as C, which splits `:=` and `.reg` in two. This joins such a token to the one before
    /// it.
    fn glue(&mut self, last: Option<&mut Token>, token: Token) -> bool {
        let has_text = |token: Token| token.name.0 < FIRST_STRETCH && token.has(Token::FROM_MACRO);
        let Some(last) = last.filter(|last| has_text(**last) && has_text(token) && last.span == token.span) else {
            return false;
        };
        let joined = [self.cx.text(last.name), self.cx.text(token.name)].concat();
        let (kind, end, _) = scanner::shape(&joined, 0, self.mode);
        let is_one = !token.has(Token::SPACE_BEFORE) && end == joined.len() && kind != TokenKind::Stray;
        if is_one {
            *last = Token { kind, mode: self.mode, name: self.cx.names.intern(&joined), ..*last };
        }
        is_one
    }

    fn report_stray(&self, token: Token) {
        let text = self.cx.text(token.name);
        let first = text.chars().next().unwrap_or(' ');
        let span = Span::new(token.span.start, token.span.end.min(token.span.start + first.len_utf8() as u32));
        let error = |message: &str| Diagnostic::error(Code::Syntax, span, message);
        self.cx.report(match first {
            '/' | '{' | '(' => error("this comment never ends"),
            '"' | '\'' | 'L' | 'u' | 'U' | 'R' if text.len() > 1 || token.mode == Mode::C => {
                error("this quotation is not closed")
            }
            _ if let Some(error) = gpuc_base::look_alike(first, span) => error,
            _ => error(&format!(
                "`{}` (U+{:04X}) cannot stand here in {}",
                first.escape_debug(),
                u32::from(first),
                token.mode.name()
            )),
        });
    }

    fn finish(&mut self) -> Result<&'a [Token]> {
        let errors = self.cx.error_count();
        let mode = self.mode;
        let (tokens, is_mixed) = self.run();
        if self.cx.error_count() > errors || self.stopped {
            return Err(Failed);
        }
        self.check_brackets(&tokens)?;
        if is_mixed { stretch::group(self.cx, &tokens, mode) } else { Ok(self.cx.list(&tokens)) }
    }

    /// Refuses brackets that are nested far past the limit. The parsers count nesting exactly, but they look ahead at
    /// each level, which would be slow on such input.
    fn check_brackets(&self, tokens: &[Token]) -> Result<()> {
        const FAR_PAST: u32 = 4 * NESTING;
        let mut depth = 0u32;
        let is_too_deep = |token: &&Token| {
            depth += u32::from(matches!(token.name, n::LPAREN | n::LBRACKET | n::LBRACE));
            depth = depth.saturating_sub(matches!(token.name, n::RPAREN | n::RBRACKET | n::RBRACE).into());
            depth > FAR_PAST
        };
        match (tokens.len() > FAR_PAST as usize).then(|| tokens.iter().find(is_too_deep)).flatten() {
            Some(token) => self.cx.fail(Code::Limit, token.span, format!("this is nested more than {NESTING} deep")),
            None => Ok(()),
        }
    }
}

impl<'a> Context<'a> {
    fn scanner_of(&self, file: FileId) -> Scanner<'a> {
        let source = self.sources.file(file);
        let text = match &source.text {
            Cow::Borrowed(text) => text,
            Cow::Owned(text) => &*self.arena.alloc_str(text),
        };
        Scanner::new(text, source.start)
    }

    fn main_preprocessor(&mut self, main: FileId) -> Preprocessor<'_, 'a> {
        let request = self.request;
        let scanner = self.scanner_of(main);
        self.preprocessor.headers = predefined::first_headers(request);
        let mut preprocessor = Preprocessor::new(self, main, scanner, request.language.mode());
        preprocessor.apply_command_line();
        preprocessor
    }

    /// As [`Self::tokenize`], after the request's defines.
    pub fn tokenize_main(&mut self, main: FileId) -> Result<&'a [Token]> {
        self.main_preprocessor(main).finish()
    }

    /// Preprocesses a file into tokens. Each stretch of another language becomes one token.
    pub(crate) fn tokenize(&mut self, file: FileId, mode: Mode) -> Result<&'a [Token]> {
        let scanner = self.scanner_of(file);
        Preprocessor::new(self, file, scanner, mode).finish()
    }

    fn library_file(&mut self, number: u16) -> FileId {
        let files = &mut self.preprocessor.library_files;
        let at = usize::from(number);
        files.resize(files.len().max(at + 1), None);
        let (name, text) = gpuc_stdlib::file(number);
        *files[at].get_or_insert_with(|| self.sources.add_built_in(name, text))
    }

    /// Tokenizes the library's Pascal unit of this name. The name's case does not matter.
    pub fn tokenize_unit(&mut self, name: &str) -> Option<Result<&'a [Token]>> {
        let file = self.library_file(gpuc_stdlib::pascal_unit(name)?);
        Some(self.tokenize(file, Mode::Pascal))
    }

    /// The tokens of a part of one of the library's files.
    pub fn tokenize_library(&mut self, number: u16, part: Range<usize>) -> Result<&'a [Token]> {
        let file = self.library_file(number);
        let whole = self.scanner_of(file);
        let scanner = Scanner { text: &whole.text[..part.end], at: part.start, ..whole };
        Preprocessor::new(self, file, scanner, Mode::C).finish()
    }

    /// Splits text into tokens without preprocessing, and adds an `End`. All tokens get `span`, and some may be
    /// `Stray`.
    pub fn lex_text(&mut self, text: &str, mode: Mode, span: Span) -> Vec<Token> {
        let mut scanner = Scanner::new(self.arena.alloc_str(text), 0);
        let mut tokens = Vec::new();
        while tokens.last().is_none_or(|last: &Token| last.kind != TokenKind::End) {
            tokens.push(Token { span, ..scanner.next(mode, false, &mut self.names) });
        }
        tokens
    }

    /// Makes the single token that stands for `tokens`, whose last is `End`.
    fn group_token(&mut self, kind: TokenKind, mode: Mode, tokens: &[Token], span: Span) -> Token {
        self.stretches.push(Stretch { mode, tokens: self.list(tokens) });
        let name = crate::names::Name(FIRST_STRETCH + self.stretches.len() as u32 - 1);
        Token { kind, mode, flags: Token::STARTS_LINE, name, span }
    }
}
