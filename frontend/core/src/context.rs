//! Everything that the three front ends share during one compile.

use std::cell::RefCell;

use bumpalo::Bump;
use gpuc_base::{Code, Diagnostic, Diagnostics, Options, SourceMap, Span, limits, with_stack};
use gpuc_middle::Module;
use la_arena::Arena;

use crate::entity::{Frame, Function, LabelData, Variable};
use crate::front_end::{self, FrontEnds};
use crate::names::{Name, Names};
use crate::scope::{ScopeId, Scopes};
use crate::token::{FIRST_STRETCH, Mode, Stretch, Token};
use crate::tree::Stmt;
use crate::types::{Enum, Record, TypeTable};
use crate::{Request, lex, lint, lower};

/// Proof that an error has been reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failed;

pub type Result<T, E = Failed> = std::result::Result<T, E>;

pub struct Context<'a> {
    pub arena: &'a Bump,
    pub request: &'a Request<'a>,
    pub options: Options,
    pub sources: &'a mut SourceMap,
    pub diagnostics: RefCell<Diagnostics>,
    /// How many tentative parses are open. Their diagnostics may be dropped, so no costly help is computed for them.
    pub tentative_depth: u32,
    /// A substitution is open whose errors nobody will read, so no time is spent on the names of types in them.
    pub omits_types: bool,
    depth: u32,
    /// Signed arithmetic that overflows is not constant. Otherwise it wraps.
    pub rejects_overflow: bool,
    /// A constant expression must also keep the rules that static initialisers may break, such as that against
    /// `reinterpret_cast`.
    pub is_pedantic: bool,

    pub names: Names<'a>,
    pub preprocessor: lex::State<'a>,
    pub stretches: Vec<Stretch<'a>>,

    pub types: TypeTable<'a>,
    pub records: Arena<Record<'a>>,
    pub enums: Arena<Enum>,
    pub variables: Arena<Variable<'a>>,
    pub functions: Arena<Function<'a>>,
    pub labels: Arena<LabelData>,
    pub scopes: Scopes<'a>,
    /// The current scope.
    pub scope: ScopeId,
    pub frame: Frame<'a>,

    pub module: Module,
    pub lowering: lower::State<'a>,
    pub lints: lint::State<'a>,
    pub front_ends: &'static FrontEnds,
    /// Each language's own state, by [`Mode`].
    pub states: [front_end::State<'a>; 3],
}

impl<'a> Context<'a> {
    pub fn new(
        arena: &'a Bump,
        sources: &'a mut SourceMap,
        request: &'a Request<'a>,
        front_ends: &'static FrontEnds,
    ) -> Context<'a> {
        let scopes = Scopes::new();
        Context {
            arena,
            request,
            options: request.options,
            sources,
            diagnostics: RefCell::default(),
            tentative_depth: 0,
            omits_types: false,
            depth: 0,
            rejects_overflow: false,
            is_pedantic: false,
            names: Names::new(arena),
            preprocessor: lex::State::default(),
            stretches: Vec::new(),
            types: TypeTable::new(&request.options),
            records: Arena::new(),
            enums: Arena::new(),
            variables: Arena::with_capacity(48),
            functions: Arena::with_capacity(8),
            labels: Arena::with_capacity(16),
            scope: scopes.file,
            scopes,
            frame: Frame::default(),
            module: Module { address_size: request.options.address_size, ..Module::default() },
            lowering: lower::State::default(),
            lints: lint::State::default(),
            front_ends,
            states: [Mode::C, Mode::Pascal, Mode::Ptx].map(|mode| (front_ends.of(mode).new_state)(arena)),
        }
    }

    #[inline]
    pub fn text(&self, name: Name) -> &'a str {
        self.names.text(name)
    }

    /// Copies `items` into the arena, which lives as long as the compile.
    #[inline]
    pub fn list<T: Copy>(&self, items: &[T]) -> &'a [T] {
        self.arena.alloc_slice_copy(items)
    }

    #[cold]
    pub fn report(&self, diagnostic: Diagnostic) -> Failed {
        let diagnostic = self.with_foreign_declarations(diagnostic);
        self.diagnostics.borrow_mut().push(diagnostic);
        Failed
    }

    #[cold]
    pub fn error(&self, code: Code, span: Span, message: impl Into<String>) -> Failed {
        self.report(Diagnostic::error(code, span, message))
    }

    #[cold]
    pub fn fail<T>(&self, code: Code, span: Span, message: impl Into<String>) -> Result<T> {
        Err(self.error(code, span, message))
    }

    #[cold]
    pub fn warn(&self, code: Code, span: Span, message: impl Into<String>) {
        self.report(Diagnostic::warning(code, span, message));
    }

    pub fn error_count(&self) -> usize {
        self.diagnostics.borrow().error_count()
    }

    /// Whether a new diagnostic is unlikely to be read.
    pub fn is_quiet(&self) -> bool {
        self.tentative_depth > 0 || self.diagnostics.borrow().is_full()
    }

    /// Counts one more level of nesting, which [`Self::ascend`] ends.
    #[inline]
    pub fn descend(&mut self, span: Span) -> Result<()> {
        if self.depth >= limits::NESTING {
            return self.fail(Code::Limit, span, format!("this is nested more than {} deep", limits::NESTING));
        }
        self.depth += 1;
        Ok(())
    }

    #[inline]
    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    /// Runs `work` with the count of nesting reset.
    pub fn with_no_nesting<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let depth = self.suspend_nesting();
        let result = with_stack(|| work(self));
        self.resume_nesting(depth);
        result
    }

    /// Resets the count of nesting, and returns it for [`Self::resume_nesting`]. Template instantiation uses this,
    /// since it has a depth limit of its own.
    pub fn suspend_nesting(&mut self) -> u32 {
        std::mem::take(&mut self.depth)
    }

    pub fn resume_nesting(&mut self, depth: u32) {
        self.depth = depth;
    }

    /// What a `Stretch` or `Pragma` token stands for.
    pub fn stretch(&self, token: Token) -> Stretch<'a> {
        self.stretches[(token.name.0 - FIRST_STRETCH) as usize]
    }

    /// Parses and checks a stretch of declarations, in the current scope.
    pub fn declarations(&mut self, stretch: Stretch<'a>) {
        (self.front_ends.of(stretch.mode).declarations)(self, stretch.tokens);
    }

    /// Parses and checks a stretch of statements. What it declares stays in the current scope.
    pub fn statements(&mut self, stretch: Stretch<'a>, out: &mut Vec<Stmt<'a>>) {
        if self.descend(stretch.tokens[0].span).is_ok() {
            with_stack(|| (self.front_ends.of(stretch.mode).statements)(self, stretch.tokens, out));
            self.ascend();
        }
    }
}
