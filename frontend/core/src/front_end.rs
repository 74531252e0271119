//! How the core calls a language, and one language another, without depending on its crate.

pub use better_any::{Tid, TidExt, tid};
use gpuc_base::Span;

use crate::asm::Asm;
use crate::context::{Context, Result};
use crate::entity::{FunctionId, VariableId};
use crate::names::Name;
use crate::scope::{Callable, ScopeId};
use crate::token::{Mode, Token};
use crate::tree::{Expr, Stmt};
use crate::types::Type;

/// What a language keeps for the whole of one compile. Only its own crate knows the type.
pub type State<'a> = Box<dyn Tid<'a>>;

/// What every language provides.
pub struct FrontEnd {
    pub new_state: for<'a> fn(&'a bumpalo::Bump) -> State<'a>,
    /// Parses and checks a whole file, or a stretch at the top level.
    pub declarations: for<'a> fn(&mut Context<'a>, &'a [Token]),
    /// Parses and checks a stretch inside a function's body.
    pub statements: for<'a> fn(&mut Context<'a>, &'a [Token], &mut Vec<Stmt<'a>>),
    /// Checks a body that the language left as `Body::Deferred`.
    pub check_deferred: for<'a> fn(&mut Context<'a>, FunctionId<'a>),
}

type Call = for<'a> fn(&mut Context<'a>, &'a [Callable<'a>], &[Expr<'a>], Span) -> Result<Expr<'a>>;

/// The name of a function or a variable in the module.
pub struct Symbol {
    pub name: String,
    /// The name in the source, where that differs.
    pub source_name: Option<String>,
    pub sharing: Sharing,
}

/// How a definition relates to those of the same symbol in other files.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    /// No other file may define it.
    Unique,
    /// The linker keeps one of them.
    Merged,
    /// They are different things.
    FileLocal,
}

/// The three languages, and the services that one of them gives to all.
pub struct FrontEnds {
    pub c: FrontEnd,
    pub pascal: FrontEnd,
    pub ptx: FrontEnd,
    /// Reads the built-in library's declarations of a name into one of its scopes. The library is written in C++.
    pub load_from_library: fn(&mut Context, ScopeId, Name),
    /// A function's symbol, mangled if it is C++'s.
    pub function_symbol: for<'a> fn(&Context<'a>, FunctionId<'a>) -> Symbol,
    /// A variable's symbol, if it is one that C++ lets several files define.
    pub variable_symbol: for<'a> fn(&Context<'a>, VariableId<'a>) -> Option<Symbol>,
    /// Writes the name of a record or an enumeration, with its namespaces and template arguments.
    pub write_type_name: fn(&Context, Type, &mut String),
    /// Calls the best of these functions and templates, by C++'s rules.
    pub call: Call,
    /// Checks the PTX in a GNU `asm` statement.
    pub asm: for<'a> fn(&mut Context<'a>, &Asm<'a>, &mut Vec<Stmt<'a>>) -> Result<()>,
}

impl FrontEnds {
    pub fn of(&self, mode: Mode) -> &FrontEnd {
        match mode {
            Mode::C => &self.c,
            Mode::Pascal => &self.pascal,
            Mode::Ptx => &self.ptx,
        }
    }
}

/// Declares the trait `HasState` in a language's crate. Its two methods reach that language's state from a `Context`.
#[macro_export]
macro_rules! language_state {
    ($state:ident, $mode:expr, $shared:ident, $mutable:ident) => {
        $crate::front_end::tid!($state<'a>);

        trait HasState<'a> {
            fn $shared(&self) -> &$state<'a>;
            fn $mutable(&mut self) -> &mut $state<'a>;
        }

        impl<'a> HasState<'a> for $crate::context::Context<'a> {
            #[inline]
            fn $shared(&self) -> &$state<'a> {
                let state = &*self.states[$mode as usize];
                $crate::front_end::TidExt::downcast_ref(state).expect("the language made its own state")
            }

            #[inline]
            fn $mutable(&mut self) -> &mut $state<'a> {
                let state = &mut *self.states[$mode as usize];
                $crate::front_end::TidExt::downcast_mut(state).expect("the language made its own state")
            }
        }
    };
}
