//! What C and C++ add to a function.

use gpuc_base::Span;

use super::{Access, Arg, Dependence, Site, TemplateId};
use crate::names::{Name, n};
use crate::types::{RecordId, Type};

/// What C and C++ know of a function, beyond what all languages do.
#[derive(Clone, Copy, Debug, Default)]
pub struct FunctionInfo<'a> {
    pub is_constexpr: bool,
    pub is_consteval: bool,
    pub is_mangled: bool,
    /// Only host code can call the function.
    pub is_host: bool,
    /// The function is `__host__ __device__`, so errors in it count only if device code uses it.
    pub is_shared_with_host: bool,
    /// `#pragma STDC FP_CONTRACT OFF` applies somewhere in the body.
    pub forbids_contraction: bool,
    /// If the function is a placeholder for an overload that could not be parsed, the index of the kept diagnostics.
    pub parse_errors: Option<u32>,
    pub never_returns: bool,
    pub is_explicit: bool,
    pub is_deleted: bool,
    /// gpuc writes the body: the function is implicitly declared, or declared `= default`.
    pub is_defaulted: bool,
    /// The function is implicitly declared, or its first declaration says `= default` or `= delete`.
    pub is_not_user_provided: bool,
    /// Whether a defaulted function is trivial, once that is known. Whether it is deleted is then known too.
    pub is_trivial: Option<bool>,
    pub is_virtual: bool,
    pub is_pure: bool,
    pub is_final: bool,
    /// This is a function template's own declaration, with a dependent type. Its instances are copies of it.
    pub is_pattern: bool,
    pub access: Access,
    pub exceptions: Exceptions<'a>,
    /// The trailing `requires` clause.
    pub constraint: Option<Arg<'a>>,
    /// Every declaration so far has had C's form `f()`, which says nothing of the parameters.
    pub lacks_prototype: bool,
    /// A later declaration has added a default argument.
    pub has_added_defaults: bool,
    /// The first parameter is `this`.
    pub is_method: bool,
    /// A method's ref-qualifier: `Some(true)` for `&&`, and `Some(false)` for `&`.
    pub needs_rvalue: Option<bool>,
    /// The definition was instantiated from a template, so an explicit specialisation may replace it.
    pub is_instantiated: bool,
    pub owner: Option<RecordId<'a>>,
    /// The declared parameters, with their default arguments.
    pub params: &'a [Param<'a>],
    pub instance: Option<(TemplateId, &'a [Arg<'a>])>,
    pub deferred: Option<&'a Deferred<'a>>,
    pub named_result: Option<NamedResult<'a>>,
}

/// A local object that every `return` names, and that can therefore be built in the result's place.
#[derive(Clone, Copy, Debug)]
pub struct NamedResult<'a> {
    pub variable: crate::entity::VariableId<'a>,
    /// The call of its destructor, which a `return` leaves out.
    pub cleanup: Option<crate::tree::Expr<'a>>,
}

/// A function's exception specification.
#[derive(Clone, Copy, Debug, Default)]
pub enum Exceptions<'a> {
    /// None is written. A destructor or a defaulted function then takes it from what it calls.
    #[default]
    Unstated,
    Never,
    Possible,
    /// `noexcept(condition)`, which is read when it is first needed.
    Unread(&'a Deferred<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct Param<'a> {
    pub name: Name,
    /// The adjusted type, in which an array or a function has become a pointer.
    pub ty: Type,
    pub span: Span,
    pub default: Option<Site<'a>>,
    /// The parameter comes from the expansion of a pack. All such parameters have the pack's name.
    pub is_in_pack: bool,
    /// `__grid_constant__`: the kernel works on the launch's own copy.
    pub is_grid_constant: bool,
    /// In C, the length of an array that became a pointer, if it may have side effects.
    pub length: Option<Site<'a>>,
    pub dependence: Dependence,
}

impl Param<'_> {
    pub fn unnamed(ty: Type, span: Span) -> Self {
        Param {
            name: n::EMPTY,
            ty,
            span,
            default: None,
            is_in_pack: false,
            is_grid_constant: false,
            length: None,
            dependence: Dependence::MaybeType,
        }
    }
}

/// A body or a condition that has not been checked, with the parameters that it can name.
#[derive(Clone, Copy, Debug)]
pub struct Deferred<'a> {
    pub site: Site<'a>,
    pub params: &'a [Param<'a>],
    /// The names of the parameter packs that expanded to nothing.
    pub empty_packs: &'a [Name],
    /// A library function's source, if its body has not yet been split into tokens.
    pub library: Option<&'static gpuc_stdlib::Item>,
}
