//! The PTX front end: whole files, stretches and GNU `asm()`.

use std::marker::PhantomData;

use gpuc_base::{Code, Span};

use crate::c::Asm;
use crate::context::{Context, Result};
use crate::lower::Lowering;
use crate::token::Token;
use crate::tree::Stmt;

/// What lasts from one stretch of PTX to the next.
#[derive(Default)]
pub struct State<'a>(PhantomData<&'a ()>);

/// Checked instructions that stand among statements.
#[derive(Debug)]
pub struct Inline<'a>(Span, PhantomData<&'a ()>);

/// A whole file, or a stretch at the top level.
pub fn declarations<'a>(cx: &mut Context<'a>, tokens: &'a [Token]) {
    cx.error(Code::Unsupported, tokens[0].span, "PTX is not supported yet");
}

/// A stretch in a body.
pub fn statements<'a>(cx: &mut Context<'a>, tokens: &'a [Token], _out: &mut Vec<Stmt<'a>>) {
    declarations(cx, tokens);
}

/// A GNU `asm()` statement. Outside a function it has no operands, and `out` is dropped.
pub fn asm<'a>(cx: &mut Context<'a>, asm: &Asm<'a>, _out: &mut Vec<Stmt<'a>>) -> Result<()> {
    cx.fail(Code::Unsupported, asm.span, "`asm` is not supported yet")
}

/// Writes the IR of a `Stmt::Ptx`.
pub fn lower<'a>(lowering: &mut Lowering<'_, 'a>, inline: &'a Inline<'a>) {
    lowering.cx.error(Code::Unsupported, inline.0, "PTX is not supported yet");
}
