//! Variables, functions and labels, and the state of the function that is being checked.

use std::cell::Cell;

use gpuc_base::{Code, Diagnostic, Span};
use gpuc_middle::{FuncId, GlobalId, Inline, LaunchBounds, Linkage, Space};
use la_arena::Idx;
use rustc_hash::FxHashMap;

use crate::context::{Context, Result};
use crate::cpp;
use crate::eval::ConstantData;
use crate::names::{Name, n};
use crate::scope::ScopeId;
use crate::token::Mode;
use crate::tree::{Expr, LoopLabels, Stmt};
use crate::types::{FunctionType, Type};

pub type VariableId<'a> = Idx<Variable<'a>>;
pub type FunctionId<'a> = Idx<Function<'a>>;
pub type Label = Idx<LabelData>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage<'a> {
    /// A local variable of this function, which lives in a register or in local memory.
    Local(Option<FunctionId<'a>>),
    /// `Global`, `Shared` or `Const`.
    Static(Space),
    /// A variable of a CUDA program's host half. Device code can use only its value, if that is a constant.
    Host,
}

#[derive(Debug)]
pub struct Variable<'a> {
    pub name: Name,
    pub ty: Type,
    pub span: Span,
    pub storage: Storage<'a>,
    /// An alignment above the type's own, or 0.
    pub align: u32,
    /// The variable's address is needed, so it cannot live in a register.
    pub in_memory: Cell<bool>,
    /// See [`gpuc_middle::VariableData::pinned`].
    pub pinned: Cell<bool>,
    /// The initial value, if it is known at compile time. A static variable without one starts as zeros.
    pub constant_data: Option<&'a ConstantData<'a>>,
    /// The variable never changes, so constant expressions may read its initial value.
    pub is_constant: bool,
    /// The variable is `const`, but C++ would let a constant expression read it only if it were `constexpr`.
    pub lacks_constexpr: bool,
    /// A `__grid_constant__` parameter: the kernel works on the launch's own copy.
    pub is_grid_constant: bool,
    pub uses: Uses,

    // The remaining fields apply only to static variables.
    pub linkage: Linkage,
    /// See [`gpuc_middle::Global::is_file_local`].
    pub is_file_local: bool,
    pub is_managed: bool,
    /// The variable is a compound literal at file scope. As in gcc, static initialisers may copy it.
    pub is_literal: bool,
    /// The variable's name in the module, if that is not `name`.
    pub symbol: Option<&'a str>,
    /// Set by [`Context::global_id`].
    pub ir: Option<GlobalId>,
}

/// How often the source names a variable, and how many of those only assign to it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Uses {
    pub is_watched: bool,
    pub mentions: u32,
    pub(crate) assignments: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Body<'a> {
    /// The function is only declared. It is imported if it is used.
    Missing,
    /// The function's own front end checks the body when it is first needed.
    Deferred,
    /// The body is being checked, or the check failed.
    Unfinished,
    Checked(&'a [Stmt<'a>]),
}

#[derive(Clone, Debug)]
pub struct Function<'a> {
    pub name: Name,
    pub span: Span,
    /// A function type.
    pub ty: Type,
    pub mode: Mode,
    pub home: ScopeId,
    /// The function's name in the module. `None` means `name`, or C++'s mangling of it.
    pub symbol: Option<&'a str>,
    /// `Exported` and `Linkable` functions are always lowered; others only if they are used.
    pub linkage: Linkage,
    /// The function is an inline kernel, or `.weak` in PTX, so several files may define it.
    pub is_merged: bool,
    /// See [`gpuc_middle::Function::is_file_local`].
    pub is_file_local: bool,
    pub is_kernel: bool,
    /// The function belongs to the built-in library, where operators never fuse or flush, whatever the options.
    pub built_in: bool,
    /// Signed overflow wraps.
    pub wraps: bool,
    pub inline: Inline,
    pub bounds: Option<Box<LaunchBounds>>,
    /// Local variables of the parameters' types.
    pub params: &'a [VariableId<'a>],
    /// Each parameter's type as the source spells it. If the list is empty, the types are printed in C's syntax.
    pub param_type_texts: &'a [&'a str],
    /// The variable that is returned by a bare `Return` and at the end of the body.
    pub result: Option<VariableId<'a>>,
    pub body: Body<'a>,
    /// The enclosing routine, whose variables this one may use. Calls pass their addresses as hidden parameters.
    pub parent: Option<FunctionId<'a>>,
    pub captures: Vec<VariableId<'a>>,
    pub nested_callees: Vec<FunctionId<'a>>,
    pub cpp: cpp::FunctionInfo<'a>,
    /// Set by [`Context::function_id`].
    pub ir: Option<FuncId>,
}

#[derive(Clone, Copy, Debug)]
pub struct LabelData {
    pub name: Name,
    /// Where the label is defined, or else where it is first named.
    pub span: Span,
    pub is_defined: bool,
    /// How many `Guarded` statements surround the label.
    pub guards: u32,
}

/// What statements of every language share while one function is checked.
#[derive(Debug, Default)]
pub struct Frame<'a> {
    pub function: Option<FunctionId<'a>>,
    /// The labels that the source names, by their exact spelling.
    pub labels: FxHashMap<Name, Label>,
    /// The innermost loop.
    pub in_loop: Option<LoopLabels>,
    /// Where C's `break` goes: after the innermost loop or switch.
    pub break_to: Option<Label>,
    /// How many `Guarded` statements are open.
    pub guards: u32,
}

impl<'a> Context<'a> {
    /// Makes a variable without binding its name. A static variable starts with internal linkage.
    pub fn new_variable(&mut self, name: Name, ty: Type, storage: Storage<'a>, span: Span) -> VariableId<'a> {
        self.variables.alloc(Variable {
            name,
            ty,
            span,
            storage,
            align: 0,
            in_memory: Cell::new(false),
            pinned: Cell::new(false),
            constant_data: None,
            is_constant: false,
            lacks_constexpr: false,
            is_grid_constant: false,
            uses: Default::default(),
            linkage: Linkage::Internal,
            is_file_local: false,
            is_managed: false,
            is_literal: false,
            symbol: None,
            ir: None,
        })
    }

    /// Makes a local variable of the current function.
    #[inline]
    pub fn new_local(&mut self, name: Name, ty: Type, span: Span) -> VariableId<'a> {
        self.new_variable(name, ty, Storage::Local(self.frame.function), span)
    }

    /// Adds a statement to `out` that evaluates `value` once, and returns an expression that reads the result.
    pub fn hold(&mut self, value: Expr<'a>, out: &mut Vec<Stmt<'a>>) -> Expr<'a> {
        let held = self.new_local(n::EMPTY, value.ty.unqualified(), value.span);
        out.push(Stmt::Init(held, value));
        self.variable(held, value.span)
    }

    /// Makes a function with internal linkage and no body, without binding its name.
    pub fn new_function(&mut self, name: Name, ty: Type, mode: Mode, span: Span) -> FunctionId<'a> {
        let built_in = self.in_library();
        self.functions.alloc(Function {
            name,
            span,
            ty,
            mode,
            home: self.scope,
            symbol: None,
            linkage: Linkage::Internal,
            is_merged: false,
            is_file_local: false,
            is_kernel: false,
            built_in,
            wraps: mode != Mode::C || built_in,
            inline: Inline::Auto,
            bounds: None,
            params: &[],
            param_type_texts: &[],
            result: None,
            body: Body::Missing,
            parent: None,
            captures: Vec::new(),
            nested_callees: Vec::new(),
            cpp: cpp::FunctionInfo::default(),
            ir: None,
        })
    }

    #[inline]
    pub fn signature(&self, function: FunctionId<'a>) -> FunctionType<'a> {
        let unknown = FunctionType { result: Type::ERROR, params: &[], variadic: false, qualifiers: 0 };
        self.as_function(self.functions[function].ty).unwrap_or(unknown)
    }

    /// Enters a function's body. Call this before making its parameters, and pass the result to
    /// [`Self::leave_function`].
    pub fn enter_function(&mut self, function: FunctionId<'a>) -> Frame<'a> {
        self.functions[function].body = Body::Unfinished;
        std::mem::replace(&mut self.frame, Frame { function: Some(function), ..Frame::default() })
    }

    /// Gives the current function its body, and reports the labels that were named and never defined.
    pub fn leave_function(&mut self, outer: Frame<'a>, body: &[Stmt<'a>]) {
        let frame = std::mem::replace(&mut self.frame, outer);
        let mut missing: Vec<LabelData> =
            frame.labels.values().map(|&label| self.labels[label]).filter(|label| !label.is_defined).collect();
        missing.sort_by_key(|label| (label.span, label.name));
        for label in missing.into_iter().take(gpuc_base::limits::ERRORS) {
            let written = self.text(label.name);
            let placed = frame.labels.iter().filter(|&(_, &other)| self.labels[other].is_defined);
            let error = Diagnostic::error(Code::Undefined, label.span, format!("there is no label `{written}` here"));
            self.report(error.likely_name(written, placed.map(|(&name, _)| self.text(name))));
        }
        if let Some(function) = frame.function {
            self.functions[function].body = Body::Checked(self.list(body));
        }
    }

    /// Checks a deferred body, if the function has one.
    pub fn require_body(&mut self, function: FunctionId<'a>) {
        if let Body::Deferred = self.functions[function].body {
            (self.front_ends.of(self.functions[function].mode).check_deferred)(self, function);
        }
    }

    /// Makes an unnamed label, for a `Stmt::Label` among the current statements.
    pub fn new_label(&mut self) -> Label {
        self.labels.alloc(LabelData { name: n::EMPTY, span: Span::NONE, is_defined: true, guards: self.frame.guards })
    }

    /// The current function's label of this spelling, which may be defined later.
    pub fn named_label(&mut self, name: Name, span: Span) -> Label {
        let fresh = LabelData { name, span, is_defined: false, guards: 0 };
        *self.frame.labels.entry(name).or_insert_with(|| self.labels.alloc(fresh))
    }

    pub fn define_label(&mut self, name: Name, span: Span) -> Result<Stmt<'a>> {
        let label = self.named_label(name, span);
        if self.labels[label].is_defined {
            let message = format!("the label `{}` is placed twice", self.text(name));
            let first = self.labels[label].span;
            return Err(self.report(Diagnostic::error(Code::Redefinition, span, message).label(first, "first here")));
        }
        self.labels[label] = LabelData { name, span, is_defined: true, guards: self.frame.guards };
        Ok(Stmt::Label(label))
    }

    /// Enters a loop's body. Pass the second result to [`Self::leave_loop`].
    pub fn enter_loop(&mut self) -> (LoopLabels, OuterLoop) {
        let labels = LoopLabels { next: self.new_label(), exit: self.new_label() };
        (labels, OuterLoop(self.frame.in_loop.replace(labels), self.frame.break_to.replace(labels.exit)))
    }

    pub fn leave_loop(&mut self, outer: OuterLoop) {
        self.frame.in_loop = outer.0;
        self.frame.break_to = outer.1;
    }
}

pub struct OuterLoop(Option<LoopLabels>, Option<Label>);
