//! The arguments of templates, and the tree of types and expressions that depend on their parameters.
//!
//! A node of that tree is interned in the table of types, as [`TypeKind::Dependent`](crate::types::TypeKind), whether
//! it stands for a type, an expression or a template. Two nodes are therefore equal exactly if their handles are.

use std::hash::{Hash, Hasher};

use crate::entity::VariableId;
use crate::names::Name;
use crate::scope::Callable;
use crate::tree::Expr;
use crate::types::Type;

/// A position in the C++ front end's list of templates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TemplateId(pub u32);

/// A template argument, or a part of a dependent node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arg<'a> {
    Type(Type),
    /// A scalar constant. A float is held as the bits of a `double`.
    Value(u64, Type),
    /// An address or a class object, held by a constant variable that all equal arguments share.
    Object(VariableId<'a>),
    Template(TemplateId),
    Pack(&'a [Arg<'a>]),
    /// A dependent node that is an expression.
    Term(Type),
    /// A dependent node that names a template.
    OpenTemplate(Type),
    /// The remaining three are expressions that depend on nothing, before their conversion to a parameter's type.
    Variable(VariableId<'a>),
    Functions(&'a [Callable<'a>]),
    Expr(Checked<'a>),
}

/// A checked expression, which is equal only to itself.
#[derive(Clone, Copy, Debug)]
pub struct Checked<'a>(pub Expr<'a>);

impl PartialEq for Checked<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Checked<'_> {}

impl Hash for Checked<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

/// How a construct in an instance depended on the template's parameters. A whole has the greatest of its parts'.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dependence {
    #[default]
    None,
    /// Its type did not depend on them, but its value may have.
    MaybeValue,
    Value,
    MaybeType,
    Type,
}

impl Dependence {
    /// The dependence of a value of a fixed type that is computed from this one, as by a cast.
    pub fn as_value(self) -> Self {
        match self {
            Dependence::Type => Dependence::Value,
            Dependence::MaybeType => Dependence::MaybeValue,
            other => other,
        }
    }

    /// The dependence of a type that has this one as a template argument or as a length.
    pub fn as_type(self) -> Self {
        match self {
            Dependence::Value => Dependence::Type,
            Dependence::MaybeValue => Dependence::MaybeType,
            other => other,
        }
    }

    /// The dependence of an expression's type alone.
    pub fn of_type(self) -> Self {
        if self >= Dependence::MaybeType { self } else { Dependence::None }
    }

    /// The dependence of something that may or may not take its type from this one.
    pub fn doubted(self) -> Self {
        self.as_type().min(Dependence::MaybeType)
    }
}

/// What a template's parameter stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Type,
    Value,
    Template,
}

/// What a dependent node means. The comments list its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// The parameter at this position of the innermost template. Those of enclosing templates are always known.
    Param(u32),
    ParamPack(u32),
    /// `[argument]`: something known, whose use is put off because an error in it must only fail a constraint.
    Held,
    /// `[members...]`: a known pack that has not been expanded.
    HeldPack,
    /// `[pattern]`
    Expansion,
    /// `[template, arguments...]`, for a class, an alias, a variable or a concept.
    Instance,
    /// `[owner]` or `[owner, pack of template arguments]`: `T::name`.
    Member(Name),
    /// `[element, length]`
    Array,
    /// `[expression]`
    Decltype,
    /// `[function type, condition]`: a function type with `noexcept(condition)`.
    NoexceptIf,
    /// `[arguments...]`: one of the compiler's traits or other built-ins that take types.
    Builtin(Name),
    /// `[template]`: a class whose arguments its initialiser gives. It is dependent only if the template is.
    DeducedClass,
    /// `[constraint on parameter 0, placeholder]`: `Concept auto`. It never counts as dependent.
    ConstrainedAuto,

    /// `[type]`: the function parameter at this position.
    Argument(u32),
    /// `[expression]`
    Parenthesised,
    /// `[operands...]`, of which there are one to three.
    Operator(Name),
    /// `[operand]`
    Postfix(Name),
    /// `[owner]` or `[owner, pack of template arguments]`: `&T::name`.
    MemberAddress(Name),
    /// `[callee, arguments...]`
    Call,
    /// `[functions]` or `[functions, pack of template arguments]`. A call adds those that its arguments' types bring,
    /// unless the name is qualified.
    Functions {
        name: Name,
        is_qualified: bool,
    },
    /// `[object, pack of the qualifying class or the conversion's type, pack of template arguments if given]`
    Access {
        name: Name,
        is_arrow: bool,
    },
    /// `[type, operand]`. The name is the cast's keyword, `(` for C's cast, or `{` for `T{...}`.
    Cast(Name),
    /// `[type, arguments...]`: `T(arguments)`.
    Construction,
    /// `[items...]`
    Braces,
    /// `[value]`: `.name = value`.
    Designated(Name),
    /// `[type or expression]`: `sizeof` or `alignof`.
    Size(Name),
    /// `[pack]`
    PackLength,
    /// `[expression]`
    Noexcept,
    /// `[pattern]` or `[pattern, initial value]`
    Fold {
        sign: Name,
        is_left: bool,
    },
    /// `[type, pack of placement arguments, pack of the length, initialiser if given]`
    New {
        is_global: bool,
    },
    /// `[pointer]`
    Delete {
        is_global: bool,
        is_array: bool,
    },
    /// `[pack of parameter types, requirements...]`. A requirement is a type, an expression or one of the next two.
    Requires,
    /// `[expression]` or `[expression, constraint]`. The constraint's first argument is the expression's type.
    Compound {
        is_noexcept: bool,
    },
    /// `[constraint]`
    Nested,
    /// `[arguments...]`: the lambda with this number, and what each dependent name in it stands for.
    Lambda(u32),
    /// `[earlier attribute or an empty pack, arguments...]`: an attribute of a function template.
    Attribute(Name),
}
