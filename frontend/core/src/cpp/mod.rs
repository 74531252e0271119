//! The facts that only C++ has about shared entities: classes, functions, symbols, types and expressions.
//!
//! They are data. The code that makes and reads them is in the crate for C and C++.

mod class;
mod expr;
mod function;
mod template;

use crate::scope::ScopeId;
use crate::token::Token;
use crate::types::Type;
pub use class::{Access, Base, Class, Friend, Shape, Special};
pub use expr::{Designator, Item, Overloads, Untyped};
pub use function::{Deferred, Exceptions, FunctionInfo, NamedResult, Param};
pub use template::{Arg, Checked, Dependence, Form, Sort, TemplateId};

/// A meaning of a name that only C++ can use.
#[derive(Clone, Copy, Debug)]
pub enum Symbol<'a> {
    /// A class template, a variable template, an alias template or a concept.
    Template(TemplateId),
    /// A field of this class.
    Field(Type),
    /// A pack whose members are known.
    Pack(Sort, &'a [Arg<'a>]),
    /// A template that depends on a parameter.
    OpenTemplate(Type),
    /// A member of a dependent class. It is a type only where the grammar or `typename` says so.
    OpenMember(Type),
    /// A name that several bases of this class declare, or for `void` several used namespaces.
    Ambiguous(Type),
    /// The declaration could not be parsed. The number is the index of the kept diagnostics that say why.
    Unreadable(u32),
}

/// Tokens to be parsed later, with the scope and the pragmas that applied where they were written.
#[derive(Clone, Copy, Debug)]
pub struct Site<'a> {
    /// The tokens from the first one to be parsed up to the end of the enclosing token list.
    pub tokens: &'a [Token],
    pub scope: ScopeId,
    pub point_of_definition: u32,
    /// The same for the blocks around the site, whose later declarations it must not see either.
    pub point_in_blocks: (u32, ScopeId),
    pub pragmas: Pragmas,
}

impl<'a> Site<'a> {
    /// Tokens that no pragma affects, and that see every declaration in and around their scope.
    pub fn apart(tokens: &'a [Token], scope: ScopeId) -> Site<'a> {
        Site {
            tokens,
            scope,
            point_of_definition: u32::MAX,
            point_in_blocks: (u32::MAX, scope),
            pragmas: Pragmas::default(),
        }
    }
}

/// What the pragmas so far have set.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pragmas {
    /// The greatest alignment of a field.
    pub pack: Option<u32>,
    /// A multiply and an add must not become one fused operation.
    pub forbids_contraction: bool,
}
