//! GNU `asm()`. Each operand is copied through a register of its own, as the constraints say.

use std::fmt::Write;

use gpuc_base::{Code, Span};
use gpuc_frontend_core::asm::{Asm, AsmOperand};
use gpuc_frontend_core::context::{Context, Result};
use gpuc_frontend_core::entity::FunctionId;
use gpuc_frontend_core::scope::{ScopeKind, Symbol};
use gpuc_frontend_core::tree::{Expr, ExprKind, Stmt};
use gpuc_frontend_core::types::Repr;
use gpuc_isa_ptx::{Lexer, StateSpace, Token, Ty, parse_items, parse_statements};

use super::body::Checker;
use super::call::reinterpret;
use super::checked::{Inline, Role};
use super::variable::{Declared, scalar_type};
use crate::HasState;

/// A GNU `asm()` statement. Outside a function it has no operands, and `out` is dropped.
pub fn asm<'a>(cx: &mut Context<'a>, asm: &Asm<'a>, out: &mut Vec<Stmt<'a>>) -> Result<()> {
    let text = substitute(cx, asm)?;
    let tokens: Vec<_> = Lexer::new(text, 0).map(|(token, _)| (token, asm.text_span)).collect();
    let Some(function) = cx.frame.function else {
        let items = parse_items(cx.arena, &mut tokens.into_iter(), &mut cx.diagnostics.borrow_mut());
        super::module::items(cx, items, asm.text_span);
        return Ok(());
    };
    let mut write_backs = Vec::new();
    let registers = asm.operands.iter().map(|operand| register(cx, operand, out, &mut write_backs));
    let registers = registers.collect::<Result<Vec<_>>>()?;
    let fence = asm.clobbers_memory.then(|| Stmt::Ptx(cx.arena.alloc(Inline::Fence(asm.span))));
    out.extend(fence);
    let c_scope = cx.scope;
    body(cx, function, asm, &tokens, &registers, out);
    cx.scope = c_scope;
    out.extend(fence.filter(|_| !tokens.is_empty()));
    out.extend(write_backs);
    Ok(())
}

/// Replaces `%%`, `%=` and the constant operands. The others stay, as names.
fn substitute<'a>(cx: &mut Context<'a>, asm: &Asm<'a>) -> Result<&'a str> {
    if !asm.is_extended {
        return Ok(asm.text);
    }
    cx.ptx_mut().asm_count += 1;
    let mut text = bumpalo::collections::String::with_capacity_in(asm.text.len(), cx.arena);
    let mut rest = asm.text;
    while let Some((before, after)) = rest.split_once('%') {
        text.push_str(before);
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        rest = &after[if after.starts_with(['%', '=']) { 1 } else { digits }..];
        let _ = match after[..digits].parse().ok().map(|number: usize| asm.operands.get(number)) {
            None if after.starts_with('=') => write!(text, "{}", cx.ptx().asm_count),
            None => write!(text, "%{}", &after[..digits]),
            Some(None) => {
                return cx.fail(Code::Operand, asm.text_span, format!("there is no operand `%{}`", &after[..digits]));
            }
            Some(Some(&AsmOperand { constraint: b'n' | b'C', expr, .. })) => match expr.kind {
                ExprKind::String([part @ .., _]) => write!(text, "{}", String::from_utf8_lossy(part)),
                ExprKind::Int(bits) if cx.is_signed(expr.ty) => write!(text, "{}", bits as i64),
                ExprKind::Int(bits) => write!(text, "{bits}"),
                ExprKind::Float(value) if cx.size_of(expr.ty) == 4 => {
                    write!(text, "0f{:08X}", (value as f32).to_bits())
                }
                ExprKind::Float(value) => write!(text, "0d{:016X}", value.to_bits()),
                _ => return cx.fail(Code::NotConstant, expr.span, "the constraint `n` needs a constant"),
            },
            Some(Some(_)) => write!(text, "%{}", &after[..digits]),
        };
    }
    text.push_str(rest);
    Ok(text.into_bump_str())
}

/// Makes an operand's register, and the statements that fill it and empty it.
fn register<'a>(
    cx: &mut Context<'a>,
    operand: &AsmOperand<'a>,
    out: &mut Vec<Stmt<'a>>,
    write_backs: &mut Vec<Stmt<'a>>,
) -> Result<Symbol<'a>> {
    let mut value = operand.expr;
    let span = operand.expr.span;
    let ty = match operand.constraint {
        b'c' => Ty::B8,
        b'h' => Ty::B16,
        b'r' => Ty::B32,
        b'l' => Ty::B64,
        b'q' => Ty::B128,
        b'f' => Ty::F32,
        b'd' => Ty::F64,
        _ => return Ok(Symbol::Error),
    };
    // A pointer keeps its type, so that a global access through it is known to start from a generic address.
    let is_pointer = cx.pointee(value.ty).is_some();
    let keeps_type = is_pointer && !operand.writes && cx.size_of(value.ty) == u64::from(ty.bytes()) && !ty.is_float();
    let held_as = if keeps_type { value.ty.unqualified() } else { scalar_type(ty) };
    let id = cx.new_local(gpuc_frontend_core::names::n::EMPTY, held_as, span);
    cx.ptx_mut().declared.insert(id, Declared { space: StateSpace::Reg, ty, lanes: 1, role: Role::Plain });
    if operand.reads && operand.writes && !matches!(value.kind, ExprKind::Variable(_)) {
        let address = cx.hold(cx.address_of(value), out);
        value = cx.deref(address, span);
    }
    let held = cx.variable(id, span);
    let may_resize = is_pointer || value.as_int().is_some();
    let pass = |from: Expr<'a>, to| match cx.repr(held_as) {
        Repr::Int { .. } if may_resize => Ok(cx.convert(from, to)),
        _ => reinterpret(cx, from, to).ok_or_else(|| {
            let letter = char::from(operand.constraint);
            let size = cx.size_of(value.ty);
            cx.error(
                Code::Type,
                span,
                format!("the constraint `{letter}` takes {} bytes, and this has {size}", ty.bytes()),
            )
        }),
    };
    if operand.reads {
        out.push(Stmt::Init(id, pass(value, held_as)?));
    }
    if operand.writes {
        write_backs.push(Stmt::Expr(cx.assign(value, pass(held, value.ty.unqualified())?, span)));
    }
    Ok(Symbol::Variable(id))
}

/// A function's `asm()` statements share scopes that C does not see, and one may close a brace that another opened.
fn body<'a>(
    cx: &mut Context<'a>,
    function: FunctionId<'a>,
    asm: &Asm<'a>,
    tokens: &[(Token<'a>, Span)],
    registers: &[Symbol<'a>],
    out: &mut Vec<Stmt<'a>>,
) {
    let home = cx.functions[function].home;
    cx.scope = cx.ptx().asm_scopes.get(&function).copied().unwrap_or_else(|| cx.new_scope(ScopeKind::Block, home));
    let mut start = 0;
    for end in unpaired_braces(tokens).into_iter().chain([tokens.len()]) {
        for (number, &register) in registers.iter().enumerate() {
            let name = cx.names.intern_kept(bumpalo::format!(in cx.arena, "%{}", number).into_bump_str());
            cx.bind(cx.scope, name, register, asm.span);
        }
        let part = &mut tokens[start..end].iter().copied();
        let statements = parse_statements(cx.arena, part, &mut cx.diagnostics.borrow_mut());
        let mut checker = Checker::new(cx, out);
        checker.volatile = asm.is_volatile;
        checker.run(statements);
        match (tokens.get(end), cx.scopes.all[cx.scope].parent) {
            (None, _) => {}
            (Some((Token::Mark('{'), _)), _) => _ = cx.open_scope(),
            (_, Some(outer)) if outer != home => cx.scope = outer,
            _ => _ = cx.error(Code::Syntax, asm.text_span, "this `}` closes nothing"),
        }
        start = end + 1;
    }
    let scope = cx.scope;
    cx.ptx_mut().asm_scopes.insert(function, scope);
}

fn unpaired_braces(tokens: &[(Token, Span)]) -> Vec<usize> {
    let mut unpaired: Vec<usize> = Vec::new();
    for (position, (token, _)) in tokens.iter().enumerate() {
        match token {
            Token::Mark('}') if unpaired.last().is_some_and(|&last| tokens[last].0 == Token::Mark('{')) => {
                _ = unpaired.pop()
            }
            Token::Mark('{' | '}') => unpaired.push(position),
            _ => {}
        }
    }
    unpaired
}
