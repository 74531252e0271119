//! Expressions that have no type until they are used: lists in braces, and the names of overloaded functions.

use gpuc_base::Span;

use super::Arg;
use crate::names::Name;
use crate::scope::Callable;
use crate::tree::{Expr, ExprKind, Node};
use crate::types::Type;

#[derive(Clone, Copy, Debug)]
pub enum Untyped<'a> {
    Braces(&'a [Item<'a>]),
    Overloads(Overloads<'a>),
    /// An expression that depends on a template's parameters. The node's type is the dependent node.
    Dependent,
}

/// The functions that a name may mean.
#[derive(Clone, Copy, Debug)]
pub struct Overloads<'a> {
    pub name: Name,
    pub callables: &'a [Callable<'a>],
    pub template_args: Option<&'a [Arg<'a>]>,
    /// The object on which a member function is called.
    pub object: Option<Expr<'a>>,
    /// The class in which the name was looked up, which decides access.
    pub naming_class: Option<Type>,
    /// The name has a `::`, so a virtual function is called directly.
    pub is_qualified: bool,
    /// `&` stands before the name.
    pub is_address: bool,
}

impl<'a> Overloads<'a> {
    pub fn of(name: Name, callables: &'a [Callable<'a>]) -> Self {
        Overloads {
            name,
            callables,
            template_args: None,
            object: None,
            naming_class: None,
            is_qualified: false,
            is_address: false,
        }
    }
}

impl<'a> Node<'a> {
    pub fn braces(&self) -> Option<&'a [Item<'a>]> {
        if let ExprKind::Untyped(&Untyped::Braces(items)) = self.kind { Some(items) } else { None }
    }

    pub fn overloads(&self) -> Option<&'a Overloads<'a>> {
        if let ExprKind::Untyped(Untyped::Overloads(overloads)) = self.kind { Some(overloads) } else { None }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Item<'a> {
    pub designators: &'a [Designator],
    pub value: Expr<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum Designator {
    Field(Name, Span),
    /// A range of indices, with both ends included.
    Range(u64, u64, Span),
}
