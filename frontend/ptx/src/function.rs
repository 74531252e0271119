//! Kernels and functions: their signatures, directives and parameters.

use gpuc_base::{Code, Diagnostic, PtxVersion, Span};
use gpuc_frontend_core::context::{Context, Result};
use gpuc_frontend_core::entity::{Body, FunctionId};
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::scope::{Callable, Symbol};
use gpuc_frontend_core::token::Mode;
use gpuc_frontend_core::tree::{ExprKind, Part, Stmt};
use gpuc_frontend_core::types::Type;
use gpuc_isa_ptx::StateSpace;
use gpuc_isa_ptx::syntax::{self, Directive, Linkage, Statement};
use gpuc_middle::{self as ir, LaunchBounds};

use super::body::Checker;
use super::checked::Role;
use super::variable;
use crate::HasState;

type Params<'a> = Vec<&'a syntax::Variable<'a>>;

/// Before PTX 1.4, a kernel declares its parameters in its body.
fn params<'a>(cx: &Context, source: &'a syntax::Function<'a>) -> (Params<'a>, bool) {
    let in_body =
        source.is_kernel && source.params.is_empty() && cx.ptx().version.is_some_and(|it| it < PtxVersion(20));
    if !in_body {
        return (source.params.iter().collect(), false);
    }
    let declared = source.body.unwrap_or_default().iter().flat_map(|statement| match *statement {
        Statement::Variables(variables) => variables,
        _ => &[],
    });
    (declared.filter(|variable| variable.space == StateSpace::Param).collect(), true)
}

/// Several results are one record. This gives each one's offset in it, and then its size.
pub fn result_offsets(cx: &Context, types: impl Iterator<Item = Type>) -> Vec<u64> {
    let ends = types.scan(0, |end, ty| {
        *end += cx.size_of(ty).next_multiple_of(RESULT_ALIGN.into());
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}

const RESULT_ALIGN: u32 = 16;

pub fn results_type(cx: &mut Context, types: &[Type], span: Span) -> Type {
    match *types {
        [] => Type::VOID,
        [only] => only,
        _ => variable::blob(cx, result_offsets(cx, types.iter().copied())[types.len()], RESULT_ALIGN, span),
    }
}

pub fn type_of<'a>(cx: &mut Context<'a>, source: &'a syntax::Function<'a>) -> Result<Type> {
    let (params, _) = params(cx, source);
    let mut types = Vec::new();
    for param in params.iter().copied().chain(source.results) {
        let allowed = param.space == StateSpace::Param || param.space == StateSpace::Reg && !source.is_kernel;
        if !allowed || param.count.is_some() {
            let message = "a parameter is one `.param` variable or, for a function, one `.reg`";
            return cx.fail(Code::Declaration, param.name.span, message);
        }
        types.push(variable::type_of(cx, param)?);
    }
    if source.is_kernel && !source.results.is_empty() {
        return cx.fail(Code::Declaration, source.name.span, "a kernel has no result");
    }
    let result = results_type(cx, &types[params.len()..], source.name.span);
    Ok(cx.function_type(result, &types[..params.len()], false))
}

/// `is_library` says that nothing else here is visible, so that plain functions should be.
pub fn declare<'a>(cx: &mut Context<'a>, source: &'a syntax::Function<'a>, is_library: bool) -> Result<()> {
    let name = cx.names.intern_kept(source.name.text);
    let span = source.name.span;
    let ty = type_of(cx, source).inspect_err(|_| cx.bind(cx.scope, name, Symbol::Error, span))?;
    let id = match cx.bound_in(cx.scope, name).map(|binding| binding.symbol) {
        Some(Symbol::Functions(&[Callable::Function(earlier)])) => {
            check_agreement(cx, earlier, source, ty)?;
            earlier
        }
        _ => {
            let id = cx.new_function(name, ty, Mode::Ptx, span);
            cx.functions[id].symbol = Some(source.name.text);
            cx.functions[id].is_kernel = source.is_kernel;
            cx.declare(name, Symbol::Functions(cx.list(&[Callable::Function(id)])), span)?;
            id
        }
    };
    let Some(body) = source.body else { return Ok(()) };
    if source.linkage == Linkage::Extern {
        return cx.fail(Code::Declaration, span, "an `.extern` function cannot have a body");
    }
    let bounds = bounds(cx, source)?;
    let function = &mut cx.functions[id];
    function.span = span;
    function.wraps = true;
    function.bounds = bounds;
    function.is_merged = source.is_kernel && source.linkage == Linkage::Weak;
    function.is_file_local = source.is_kernel && source.linkage == Linkage::Internal;
    function.linkage = match source.linkage {
        _ if source.is_kernel => ir::Linkage::Exported,
        Linkage::Visible => ir::Linkage::Exported,
        Linkage::Weak | Linkage::Common => ir::Linkage::Weak,
        _ if is_library => ir::Linkage::Linkable,
        _ => function.linkage,
    };
    let outer_scope = cx.open_scope();
    let outer_frame = cx.enter_function(id);
    let mut out = Vec::new();
    let declared = define(cx, id, source, body, &mut out);
    cx.leave_function(outer_frame, &out);
    cx.scope = outer_scope;
    declared
}

fn check_agreement<'a>(
    cx: &mut Context<'a>,
    earlier: FunctionId<'a>,
    source: &syntax::Function,
    ty: Type,
) -> Result<()> {
    let function = &cx.functions[earlier];
    let span = source.name.span;
    if source.body.is_some() && !matches!(function.body, Body::Missing) {
        return Err(cx.redefinition(function.name, span, function.span));
    }
    let old = cx.signature(earlier);
    let new = cx.as_function(ty).unwrap_or(cx.signature(earlier));
    let alike = |a: Type, b: Type| {
        (cx.size_of(a), a.is_void(), a.is_float(), cx.as_record(a).is_some())
            == (cx.size_of(b), b.is_void(), b.is_float(), cx.as_record(b).is_some())
    };
    let agrees = function.is_kernel == source.is_kernel
        && alike(old.result, new.result)
        && old.params.len() == new.params.len()
        && old.params.iter().zip(new.params).all(|(&a, &b)| alike(a, b));
    if !agrees {
        let message = format!("this declaration of `{}` disagrees with an earlier one", source.name.text);
        return Err(
            cx.report(Diagnostic::error(Code::Redefinition, span, message).label(function.span, "the earlier one"))
        );
    }
    Ok(())
}

fn define<'a>(
    cx: &mut Context<'a>,
    id: FunctionId<'a>,
    source: &'a syntax::Function<'a>,
    body: &'a [Statement<'a>],
    out: &mut Vec<Stmt<'a>>,
) -> Result<()> {
    let (params, in_body) = params(cx, source);
    if params.len() > u16::MAX.into() {
        return cx.fail(Code::Limit, source.name.span, "there are too many parameters");
    }
    let role = |position| if source.is_kernel { Role::KernelInput(position) } else { Role::Input };
    let inputs = (0..=u16::MAX).zip(&params).map(|(position, param)| variable::declare_as(cx, param, role(position)));
    let inputs = inputs.collect::<Result<Vec<_>>>()?;
    let results = source.results.iter().map(|result| variable::declare_as(cx, result, Role::Plain));
    let results = results.collect::<Result<Vec<_>>>()?;
    let texts = params.iter().map(|param| bumpalo::format!(in cx.arena, ".{}", param.ty.name()).into_bump_str());
    cx.functions[id].param_type_texts = cx.arena.alloc_slice_fill_iter(texts);
    cx.functions[id].params = cx.list(&inputs);
    match results[..] {
        [] => {}
        [only] => cx.functions[id].result = Some(only),
        _ => {
            let values: Vec<_> = results.iter().map(|&result| cx.variable(result, source.end)).collect();
            let offsets = result_offsets(cx, values.iter().map(|value| value.ty));
            let parts = values.into_iter().zip(offsets).map(|(value, offset)| Part { offset, bits: None, value });
            let all = ExprKind::Aggregate(cx.arena.alloc_slice_fill_iter(parts));
            let all = cx.expr(all, cx.signature(id).result, source.end);
            cx.ptx_mut().results.insert(id, all);
        }
    }
    // A body may hide a parameter with a register of the same name.
    cx.open_scope();
    Checker::new(cx, out).skipping_params(in_body).run(body);
    out.push(Stmt::Return(cx.ptx().results.get(&id).copied(), source.end));
    Ok(())
}

/// Returns `new`, which has no body, one that calls `old`.
pub fn forward<'a>(cx: &mut Context<'a>, new: Callable<'a>, old: Callable<'a>, span: Span) -> Result<()> {
    let (Callable::Function(new), Callable::Function(old)) = (new, old) else {
        return cx.fail(Code::Declaration, span, "a template cannot have an alias");
    };
    if cx.functions[new].ty != cx.functions[old].ty || !matches!(cx.functions[new].body, Body::Missing) || new == old {
        return cx.fail(
            Code::Declaration,
            span,
            "an alias has no body, and the signature of the function that it names",
        );
    }
    let outer = cx.enter_function(new);
    let signature = cx.signature(new);
    let params: Vec<_> = signature.params.iter().map(|&ty| cx.new_local(n::EMPTY, ty, span)).collect();
    let args: Vec<_> = params.iter().map(|&param| cx.variable(param, span)).collect();
    cx.functions[new].params = cx.list(&params);
    cx.functions[new].linkage = cx.functions[old].linkage;
    let call = cx.call(old, &args, span);
    cx.leave_function(
        outer,
        &[if signature.result.is_void() { Stmt::Expr(call) } else { Stmt::Return(Some(call), span) }],
    );
    Ok(())
}

fn bounds(cx: &Context, source: &syntax::Function) -> Result<Option<Box<LaunchBounds>>> {
    let mut bounds = LaunchBounds::default();
    for &Directive { name, values } in source.directives {
        let sides = [0, 1, 2].map(|axis| values.get(axis).copied().unwrap_or(1));
        let is_positive = !values.contains(&0);
        match (name.text, values.len(), source.is_kernel) {
            ("noreturn", 0, false) | ("abi_preserve" | "abi_preserve_control", 1, false) => {}
            ("maxntid", 1..=3, true) if is_positive => bounds.max_threads = Some(sides),
            ("reqntid", 1..=3, true) if is_positive => bounds.required_threads = Some(sides),
            ("minnctapersm" | "maxnctapersm", 1, true) => bounds.min_blocks = Some(values[0]),
            ("maxnreg", 1, true) => bounds.max_registers = Some(values[0]),
            ("explicitcluster", 0, true) => bounds.explicit_cluster = true,
            ("maxclusterrank", 1, true) => bounds.max_cluster_blocks = Some(values[0]),
            ("reqnctapercluster", 1..=3, true) => bounds.cluster_shape = Some(sides),
            _ => {
                let message = format!("`.{}` does not belong here, or has the wrong numbers", name.text);
                return cx.fail(Code::Declaration, name.span, message);
            }
        }
    }
    Ok((bounds != LaunchBounds::default()).then(|| Box::new(bounds)))
}
