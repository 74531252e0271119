//! The Pascal front end.

use std::marker::PhantomData;

use gpuc_base::Code;

use crate::context::Context;
use crate::entity::FunctionId;
use crate::token::Token;
use crate::tree::Stmt;

/// What lasts from one stretch of Pascal to the next.
#[derive(Default)]
pub struct State<'a>(PhantomData<&'a ()>);

/// A whole file, or a stretch at the top level.
pub fn declarations<'a>(cx: &mut Context<'a>, tokens: &'a [Token]) {
    cx.error(Code::Unsupported, tokens[0].span, "Pascal is not supported yet");
}

/// A stretch in a body.
pub fn statements<'a>(cx: &mut Context<'a>, tokens: &'a [Token], _out: &mut Vec<Stmt<'a>>) {
    declarations(cx, tokens);
}

/// Checks the body of a function that was left as `Body::Deferred`.
pub fn check_deferred<'a>(cx: &mut Context<'a>, function: FunctionId<'a>) {
    cx.error(Code::Unsupported, cx.functions[function].span, "Pascal is not supported yet");
}
