//! Templates.
//!
//! Everything in a template's *immediate context* is parsed once, into the tree of dependent nodes: its parameters and
//! their defaults, a function's signature, a specialisation's arguments, an alias, and every constraint. Deduction,
//! partial ordering, redeclaration and mangling compare those nodes, and `substitute` instantiates them. So a construct
//! that gpuc cannot read is found when the template is declared, and can never pass for a failed substitution.
//!
//! The bodies of classes and functions stay as tokens until an instance needs them, and are then read with the
//! parameters bound to their arguments. Every error there is a hard one. It follows that only the parameters of the
//! innermost template are ever unknown.

mod alias_guide;
mod argument;
mod constraint;
mod declare;
mod deduce;
mod dependence;
mod function;
mod guide;
mod instantiate;
mod lambda;
mod member;
mod order;
mod outcome;
mod pack;
mod parameter;
mod rules;
mod substitute;
mod substitute_expr;

pub use argument::flattened;
use gpuc_base::Span;
pub use gpuc_frontend_core::cpp::{Arg, Dependence, Form, Sort, TemplateId};
use gpuc_frontend_core::cpp::{Checked, Deferred, Site, Untyped};
use gpuc_frontend_core::entity::{FunctionId, VariableId};
use gpuc_frontend_core::names::Name;
use gpuc_frontend_core::scope::{Callable, ScopeId, Symbol};
use gpuc_frontend_core::tree::{Expr, ExprKind};
use gpuc_frontend_core::types::{RecordId, Type, TypeKind};
pub use order::WHOLE_TYPE;
pub use outcome::Rejection;
pub use pack::{Mention, Packs};
pub use parameter::OpenHeader;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
pub use substitute::Env;

use crate::{HasState, Parser};

pub type Args<'a> = SmallVec<[Arg<'a>; 6]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Class,
    Function,
    Variable,
    Alias,
    Concept,
}

#[derive(Clone, Copy, Debug)]
pub struct TemplateParam<'a> {
    pub name: Name,
    pub span: Span,
    pub sort: Sort,
    pub is_pack: bool,
    /// A value parameter's type.
    pub ty: Type,
    /// A template template parameter's own parameters.
    pub params: &'a [TemplateParam<'a>],
    pub default: Option<Arg<'a>>,
    /// The dependence of a use of the parameter.
    pub dependence: Dependence,
}

/// One `template <...>`, with its constraints.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    pub params: &'a [TemplateParam<'a>],
    pub constraint: Option<Arg<'a>>,
    /// Where the declaration after the header starts. Its scope is the one around the header.
    pub site: Site<'a>,
}

/// A template, or a partial specialisation of one.
pub struct Template<'a> {
    pub kind: Kind,
    pub name: Name,
    pub span: Span,
    pub home: ScopeId,
    /// The first declaration's header, with the defaults of all.
    pub header: Header<'a>,
    /// The header of a class's or a variable's definition.
    pub definition: Option<Header<'a>>,
    /// An alias's type, a concept's constraint, or the pack of a partial specialisation's arguments.
    pub target: Option<Arg<'a>>,
    /// An alias's type may not depend on all of its arguments.
    pub drops_arguments: bool,
    pub function: Option<FunctionTemplate<'a>>,
    pub partials: Vec<TemplateId>,
    pub guides: Vec<Callable<'a>>,
    /// The guides that the constructors imply, once a deduction has needed them.
    pub implied_guides: Option<&'a [Callable<'a>]>,
    /// The instances, by their arguments as written and as converted.
    pub instances: FxHashMap<&'a [Arg<'a>], Symbol<'a>>,
    /// If a declaration or a specialisation could not be parsed, the index of the kept diagnostics.
    pub parse_errors: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct FunctionTemplate<'a> {
    /// The declaration that each instance copies.
    pub pattern: FunctionId<'a>,
    /// The function's type, without `this`.
    pub ty: Type,
    pub body: Option<&'a Deferred<'a>>,
    /// The condition of `explicit(...)`.
    pub explicit_if: Option<Type>,
    /// The attributes whose arguments are dependent.
    pub attributes: Option<Type>,
}

/// The definition of a member outside its class template.
#[derive(Clone, Copy)]
pub struct OuterMember<'a> {
    pub header: Header<'a>,
    /// The class's arguments, as the definition writes them.
    pub args: &'a [Arg<'a>],
}

#[derive(Default)]
pub struct Templates<'a> {
    all: Vec<Template<'a>>,
    /// The parameters that each header's scope declares.
    pub headers: FxHashMap<ScopeId, &'a [TemplateParam<'a>]>,
    pub outer_members: FxHashMap<(TemplateId, Name), Vec<OuterMember<'a>>>,
    /// The definitions among those that have been read for an instance, by their position.
    pub read_members: FxHashSet<(RecordId<'a>, Name, usize)>,
    /// The initialisers of instances' variables that no use has needed yet.
    pub unread_values: FxHashMap<VariableId<'a>, crate::decl::UnreadValue<'a>>,
    /// The template and the arguments of each variable template's instance.
    pub variable_instances: FxHashMap<VariableId<'a>, (TemplateId, &'a [Arg<'a>])>,
    /// The variables that hold the arguments of type [`Arg::Object`], by their type and their bytes.
    pub objects: FxHashMap<(Type, &'a [u8]), Vec<VariableId<'a>>>,
    /// The results of [`Parser::canonical`].
    pub canonical: FxHashMap<Type, Type>,
    /// Whether the first template is more specialised than the second, for a call with this many arguments.
    pub orders: FxHashMap<(TemplateId, TemplateId, usize), bool>,
    /// The lambdas in signatures and constraints, each with the dependent names in it.
    pub lambdas: Vec<(Site<'a>, &'a [Name])>,
    /// How many closure types those have given.
    pub closures: u32,
    /// For each guide of an alias, the guide of the class that it was made from.
    pub guide_origins: FxHashMap<TemplateId, TemplateId>,
    /// While [`crate::State::reads_outer_member`] holds, the parameters that stand for the class template's.
    pub outer_params: &'a [TemplateParam<'a>],
    pub depth: u32,
    pub count: u32,
}

impl<'a> Templates<'a> {
    pub fn values(&self) -> impl Iterator<Item = &Template<'a>> {
        self.all.iter()
    }
}

impl<'a> std::ops::Index<TemplateId> for Templates<'a> {
    type Output = Template<'a>;

    fn index(&self, id: TemplateId) -> &Template<'a> {
        &self.all[id.0 as usize]
    }
}

impl<'a> std::ops::IndexMut<TemplateId> for Templates<'a> {
    fn index_mut(&mut self, id: TemplateId) -> &mut Template<'a> {
        &mut self.all[id.0 as usize]
    }
}

/// The dependent node that an argument is, if it is one.
pub fn node_of(arg: Arg) -> Option<Type> {
    if let Arg::Type(node) | Arg::Term(node) | Arg::OpenTemplate(node) = arg { Some(node) } else { None }
}

/// Another node, in the role of `like`.
pub fn in_role<'a>(like: Arg<'a>, node: Type) -> Arg<'a> {
    match like {
        Arg::Type(_) => Arg::Type(node),
        Arg::OpenTemplate(_) | Arg::Template(_) => Arg::OpenTemplate(node),
        _ => Arg::Term(node),
    }
}

pub fn of_sort<'a>(sort: Sort, node: Type) -> Arg<'a> {
    match sort {
        Sort::Type => Arg::Type(node),
        Sort::Value => Arg::Term(node),
        Sort::Template => Arg::OpenTemplate(node),
    }
}

impl<'a> Parser<'_, 'a> {
    #[inline]
    pub(crate) fn template(&self, id: TemplateId) -> &Template<'a> {
        &self.c().templates[id]
    }

    pub(crate) fn template_mut(&mut self, id: TemplateId) -> &mut Template<'a> {
        &mut self.cx.c_mut().templates[id]
    }

    fn new_template(&mut self, kind: Kind, name: Name, span: Span, home: ScopeId, header: Header<'a>) -> TemplateId {
        let state = self.cx.c_mut();
        state.template_names.insert(name);
        state.templates.all.push(Template {
            kind,
            name,
            span,
            home,
            header,
            definition: None,
            target: None,
            drops_arguments: false,
            function: None,
            partials: Vec::new(),
            guides: Vec::new(),
            implied_guides: None,
            instances: FxHashMap::default(),
            parse_errors: None,
        });
        TemplateId(state.templates.all.len() as u32 - 1)
    }

    pub(crate) fn node(&self, form: Form, parts: &[Arg<'a>]) -> Type {
        self.intern_type(TypeKind::Dependent(form, self.list(parts)))
    }

    /// The dependent expression that a node stands for.
    pub(crate) fn open_expr(&self, node: Type, span: Span) -> Expr<'a> {
        self.expr(ExprKind::Untyped(&Untyped::Dependent), node, span)
    }

    /// Makes a dependent expression from leading parts and operands.
    pub(crate) fn term(&self, form: Form, leading: &[Arg<'a>], operands: &[Expr<'a>], span: Span) -> Expr<'a> {
        if operands.iter().any(|operand| operand.ty.is_error()) {
            return self.error_expr(span);
        }
        let parts: Args = leading.iter().copied().chain(operands.iter().map(|operand| self.arg_of(operand))).collect();
        self.open_expr(self.node(form, &parts), span)
    }

    #[inline]
    pub(crate) fn any_dependent(&self, operands: &[Expr<'a>]) -> bool {
        operands.iter().any(|operand| self.is_dependent(operand.ty))
    }

    /// An expression as a template argument, or as a part of a node.
    pub(crate) fn arg_of(&self, expr: Expr<'a>) -> Arg<'a> {
        match expr.kind {
            ExprKind::Untyped(Untyped::Dependent) => Arg::Term(expr.ty),
            ExprKind::Int(bits) => Arg::Value(bits, expr.ty.unqualified()),
            ExprKind::Variable(id) if expr.ty == self.variables[id].ty => Arg::Variable(id),
            _ => Arg::Expr(Checked(expr)),
        }
    }

    pub(crate) fn is_open_arg(&self, arg: Arg<'a>) -> bool {
        match arg {
            Arg::Type(ty) => self.is_dependent(ty),
            Arg::Pack(members) => self.any_open(members),
            _ => matches!(arg, Arg::Term(_) | Arg::OpenTemplate(_)),
        }
    }

    pub(crate) fn any_open(&self, args: &[Arg<'a>]) -> bool {
        args.iter().any(|&arg| self.is_open_arg(arg))
    }

    /// The form and the parts of an argument that is a dependent node.
    #[inline]
    pub(crate) fn form_of(&self, arg: Arg<'a>) -> Option<(Form, &'a [Arg<'a>])> {
        if let TypeKind::Dependent(form, parts) = self.kind(node_of(arg)?) { Some((form, parts)) } else { None }
    }

    /// The pattern of an argument that is a pack expansion.
    pub(crate) fn pattern_of(&self, arg: Arg<'a>) -> Option<Arg<'a>> {
        if let (Form::Expansion, &[pattern]) = self.form_of(arg)? { Some(pattern) } else { None }
    }

    pub(crate) fn expansion_of(&self, pattern: Arg<'a>) -> Arg<'a> {
        in_role(pattern, self.node(Form::Expansion, &[pattern]))
    }

    /// The node that stands for a parameter inside its template.
    pub(crate) fn param_arg(&self, param: &TemplateParam, at: usize) -> Arg<'a> {
        of_sort(
            param.sort,
            self.node(if param.is_pack { Form::ParamPack(at as u32) } else { Form::Param(at as u32) }, &[]),
        )
    }

    /// A template's own parameters as its arguments, numbered from `first`. A pack is one expansion.
    pub(crate) fn own_arguments(&self, params: &[TemplateParam], first: usize) -> Args<'a> {
        let own = |(at, param): (usize, &TemplateParam)| match self.param_arg(param, first + at) {
            arg if param.is_pack => Arg::Pack(self.list(&[self.expansion_of(arg)])),
            arg => arg,
        };
        params.iter().enumerate().map(own).collect()
    }

    /// Whether the current scope is inside a template or its instance.
    pub(crate) fn is_in_instance(&self) -> bool {
        self.cpp && self.is_templated(self.scope)
    }

    pub(crate) fn is_templated(&self, scope: ScopeId) -> bool {
        self.scopes.all[scope].is_templated
    }

    /// Whether a type has a placeholder that its initialiser must replace.
    #[inline]
    pub(crate) fn has_auto(&self, ty: Type) -> bool {
        self.placeholder_in(ty).is_some()
    }

    #[inline]
    pub(crate) fn placeholder_in(&self, mut ty: Type) -> Option<Type> {
        while ty.position() > Type::UNTYPED.position() {
            match self.kind(ty) {
                TypeKind::Pointer(inner)
                | TypeKind::Reference(inner)
                | TypeKind::RvalueReference(inner)
                | TypeKind::MemberPointer(_, inner) => ty = inner,
                TypeKind::Dependent(Form::DeducedClass | Form::ConstrainedAuto, _) => return Some(ty.unqualified()),
                _ => return None,
            }
        }
        matches!(ty.unqualified(), Type::AUTO | Type::DECLTYPE_AUTO).then_some(ty.unqualified())
    }
}
