//! The table of macros. Built-in ones are looked up, and read, only when their name is first seen.

use std::cell::Cell;

use gpuc_base::{Code, Diagnostic, Span};
use gpuc_stdlib::{Item, Kind};

use super::Preprocessor;
use super::scanner::Scanner;
use crate::Language;
use crate::context::Result;
use crate::names::{Name, n};
use crate::token::{Mode, Token, TokenKind};

#[derive(Debug)]
pub struct Macro<'a> {
    pub params: Option<&'a [Name]>,
    /// The last parameter takes all further arguments.
    pub is_variadic: bool,
    pub body: &'a [Token],
    /// The macro is being expanded.
    pub is_active: Cell<bool>,
    /// The macro's definition, or `NONE` if it is built in.
    pub span: Span,
}

#[derive(Clone, Copy, Default)]
pub enum Slot<'a> {
    #[default]
    Unseen,
    Undefined,
    Defined(&'a Macro<'a>),
    /// The macro becomes defined when a built-in header that has it is included.
    InHeader,
    /// `#pragma GCC poison` has forbidden the name.
    Poisoned,
    /// The macro's value depends on where it is used, as with `__LINE__`.
    Dynamic,
}

#[derive(Default)]
pub struct Table<'a> {
    slots: Vec<Slot<'a>>,
    /// The names that have been defined, for Pascal's case-insensitive search.
    pub defined: rustc_hash::FxHashMap<Name, Name>,
    pub unfolded: Vec<Name>,
    pub pushed: Vec<(Name, Slot<'a>)>,
}

impl Table<'_> {
    #[inline]
    pub(crate) fn is_known_plain(&self, name: Name) -> bool {
        matches!(self.slots.get(name.0 as usize), Some(Slot::Undefined))
    }
}

const ASSERT: &str = "(...) ((__VA_ARGS__) ? (void)0 : __gpuc_assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __func__))";

impl<'a> Preprocessor<'_, 'a> {
    pub(super) fn table(&mut self) -> &mut Table<'a> {
        &mut self.cx.preprocessor.macros[usize::from(self.is_library)]
    }

    pub(super) fn set_slot(&mut self, name: Name, slot: Slot<'a>) {
        let slots = &mut self.table().slots;
        let at = name.0 as usize;
        if slots.len() <= at {
            slots.resize((at + 1).next_power_of_two().max(512), Slot::Unseen);
        }
        slots[at] = slot;
    }

    /// Finds a macro's definition in the built-in headers that have been included. A later header's definition replaces
    /// an earlier one, as a later standard's does. The library sees the macros of every header, after its own.
    fn header_macro(&self, name: Name) -> Option<&'static Item> {
        let definitions = gpuc_stdlib::items(self.cx.text(name)).filter(|item| item.kind == Kind::Macro);
        definitions.filter(|item| self.is_library || item.is_visible(self.cx.preprocessor.headers)).last()
    }

    /// Resolves a name to `Undefined`, `Defined`, `Dynamic` or `Poisoned`.
    #[inline]
    pub(super) fn slot(&mut self, name: Name) -> Slot<'a> {
        match self.table().slots.get(name.0 as usize).copied().unwrap_or_default() {
            Slot::Unseen => {
                let slot = self.built_in(name);
                self.set_slot(name, slot);
                self.slot(name)
            }
            Slot::InHeader if let Some(item) = self.header_macro(name) => {
                let slot = self.parse_built_in(&gpuc_stdlib::file(item.file).1[item.head()]);
                self.set_slot(name, slot);
                slot
            }
            Slot::InHeader => Slot::Undefined,
            slot => slot,
        }
    }

    pub(super) fn is_defined(&mut self, name: Name) -> bool {
        // CUDA's qualifiers are macros in nvcc, and portable code tests for them.
        !matches!(self.slot(name), Slot::Undefined)
            || (n::GLOBAL..=n::ALIGN).contains(&name)
            || matches!(
                self.cx.text(name),
                "__has_include"
                    | "__has_include_next"
                    | "__has_attribute"
                    | "__has_builtin"
                    | "__has_cpp_attribute"
                    | "__has_c_attribute"
            )
    }

    pub(super) fn is_cpp(&self) -> bool {
        self.is_library || self.cx.request.language == Language::Cuda
    }

    fn built_in(&mut self, name: Name) -> Slot<'a> {
        if name <= if self.is_cpp() { n::XOR_EQ_WORD } else { n::PRAGMA_OPERATOR } {
            return Slot::Undefined;
        }
        let text = self.cx.text(name);
        if text.starts_with("__") || matches!(text, "NULL" | "assert" | "_WIN64") {
            if matches!(text, "__LINE__" | "__FILE__" | "__COUNTER__" | "__INCLUDE_LEVEL__" | "assert") {
                return Slot::Dynamic;
            }
            if let Some(rest) = self.predefined(text) {
                return self.parse_built_in(self.cx.arena.alloc_str(&[text, &rest].concat()));
            }
        }
        if gpuc_stdlib::items(text).any(|item| item.kind == Kind::Macro) { Slot::InHeader } else { Slot::Undefined }
    }

    /// The definition that a `Dynamic` macro has at this token.
    pub(super) fn dynamic_macro(&mut self, token: Token) -> Option<&'a Macro<'a>> {
        let name = self.cx.text(token.name);
        let rest = match name {
            "assert" if self.mode != Mode::C => return None,
            "assert" => {
                let switch = self.cx.names.intern_kept("NDEBUG");
                if self.is_defined(switch) { "(...) ((void)0)" } else { ASSERT }.to_owned()
            }
            "__LINE__" => {
                let line = self.cx.sources.line(token.span).map_or(0, |(_, line)| line);
                format!(" {}", i64::from(line) + self.current.line_shift)
            }
            "__INCLUDE_LEVEL__" => format!(" {}", self.includers.len()),
            "__FILE__" => {
                let file = self.current.shown_name.unwrap_or(&self.cx.sources.file(self.current.file).name);
                format!(" \"{}\"", file.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
            }
            _ => {
                self.cx.preprocessor.counter += 1;
                format!(" {}", self.cx.preprocessor.counter - 1)
            }
        };
        match self.parse_built_in(self.cx.arena.alloc_str(&[name, &rest].concat())) {
            Slot::Defined(definition) => Some(definition),
            _ => None,
        }
    }

    /// From 12.3 on, NVRTC has the functions of NVIDIA's headers for 16-bit floats in a library of its own, and those
    /// headers then leave the definitions out. gpuc has no such library, so it shows them the version before.
    pub(super) fn settle_version(&mut self) {
        let file = &self.cx.sources.file(self.current.file).name;
        let is_earlier = self.cx.request.is_nvrtc && (file.ends_with("cuda_fp16.h") || file.ends_with("cuda_bf16.h"));
        if std::mem::replace(&mut self.shows_earlier_version, is_earlier) != is_earlier {
            let name = self.cx.names.intern_kept("__CUDACC_VER_MINOR__");
            let slot = if is_earlier { self.parse_built_in("__CUDACC_VER_MINOR__ 2") } else { Slot::Unseen };
            self.set_slot(name, slot);
        }
    }

    fn parse_built_in(&mut self, text: &'a str) -> Slot<'a> {
        let parsed = self.parse_definition(&mut Scanner::new(text, 0), Some(Span::NONE));
        parsed.map_or(Slot::Undefined, |(_, definition)| Slot::Defined(definition))
    }

    /// Parses what follows `#define`. `location` replaces the spans of text that is in no file.
    pub(super) fn parse_definition(
        &mut self,
        scanner: &mut Scanner<'a>,
        location: Option<Span>,
    ) -> Result<(Name, &'a Macro<'a>)> {
        let mut line = self.line_tokens(scanner);
        for &span in location.iter() {
            for token in line.iter_mut() {
                token.span = span;
            }
        }
        let name = line[0];
        if name.kind != TokenKind::Identifier || name.name == n::DEFINED {
            return self.cx.fail(Code::Preprocessor, name.span, "a macro needs a name");
        }
        let mut params = None;
        let mut is_variadic = false;
        let mut body = &line[1..line.len() - 1];
        if line[1].name == n::LPAREN && !line[1].has(Token::SPACE_BEFORE) {
            let (names, length) = self.parse_params(&line[2..], &mut is_variadic)?;
            params = Some(names);
            body = &body[1 + length..];
        }
        if let Some(paste) = [body.first(), body.last()].into_iter().flatten().find(|it| it.name == n::HASH_HASH) {
            return self.cx.fail(Code::Preprocessor, paste.span, "`##` needs a token on each side");
        }
        let definition =
            Macro { params, is_variadic, body: self.cx.list(body), is_active: Cell::new(false), span: name.span };
        self.recycle(line);
        Ok((name.name, self.cx.arena.alloc(definition)))
    }

    /// Parses a macro's parameters, and also returns how many tokens they take, counting the `)`.
    fn parse_params(&self, tokens: &[Token], is_variadic: &mut bool) -> Result<(&'a [Name], usize)> {
        let mut names = Vec::new();
        let mut at = 0;
        while tokens[at].name != n::RPAREN || at > 0 {
            let token = tokens[at];
            if token.name == n::ELLIPSIS {
                names.push(n::VA_ARGS);
            } else if token.kind == TokenKind::Identifier && names.len() < 1000 && !names.contains(&token.name) {
                names.push(token.name);
                at += 1;
            } else {
                return self.cx.fail(Code::Preprocessor, token.span, "expected a new name for a macro's parameter");
            }
            *is_variadic = tokens[at].name == n::ELLIPSIS;
            at += usize::from(*is_variadic);
            match tokens[at].name {
                n::RPAREN => break,
                n::COMMA if !*is_variadic => at += 1,
                _ => return self.cx.fail(Code::Preprocessor, tokens[at].span, "expected `,` or `)` after a parameter"),
            }
        }
        Ok((self.cx.list(&names), at + 1))
    }

    pub(super) fn define(&mut self, name: Name, definition: &'a Macro<'a>) {
        let spelled = |it: &Macro<'a>| (it.params, it.body.iter().map(|token| token.name).collect::<Vec<_>>());
        if let Some(&Slot::Defined(old)) = self.table().slots.get(name.0 as usize)
            && !old.span.is_none()
            && spelled(old) != spelled(definition)
        {
            let message = format!("the macro `{}` is defined again, differently", self.cx.text(name));
            self.cx.report(
                Diagnostic::warning(Code::Redefinition, definition.span, message).label(old.span, "first defined here"),
            );
        }
        self.set_slot(name, Slot::Defined(definition));
        self.table().unfolded.push(name);
    }

    /// Applies `-D` and `-U`, and queues the files that are included before the main one.
    pub(super) fn apply_command_line(&mut self) {
        let request = self.cx.request;
        for define in request.defines {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            let text = self.cx.arena.alloc_str(&format!("{name} {value}"));
            if let Ok((name, definition)) = self.parse_definition(&mut Scanner::new(text, 0), Some(Span::NONE)) {
                self.define(name, definition);
            }
        }
        for name in request.undefines {
            let name = self.cx.names.intern(name);
            self.set_slot(name, Slot::Undefined);
        }
        for name in request.pre_includes.iter().rev() {
            self.include(name, true, false, Span::NONE);
        }
    }
}
