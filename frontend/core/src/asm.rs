//! A GNU `asm` statement, as C's front end hands it to PTX's.

use gpuc_base::Span;

use crate::tree::Expr;

/// A GNU `asm` statement.
#[derive(Clone, Copy, Debug)]
pub struct Asm<'a> {
    /// The template, with `%0` and `%%` still in it. Each `%[name]` has been replaced by its operand's number.
    pub text: &'a str,
    pub text_span: Span,
    pub span: Span,
    /// The statement is marked `volatile`, or has no outputs.
    pub is_volatile: bool,
    pub clobbers_memory: bool,
    /// A colon follows the template. Without one, `%` is an ordinary character.
    pub is_extended: bool,
    /// The outputs, followed by the inputs.
    pub operands: &'a [AsmOperand<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct AsmOperand<'a> {
    /// One of `c`, `h`, `r`, `l`, `q`, `f`, `d`, `n` and `C`.
    pub constraint: u8,
    pub reads: bool,
    pub writes: bool,
    /// A scalar of the constraint's size; for `r` it may be narrower. An output is an lvalue, an `n` operand is a
    /// literal, and a `C` operand is a string.
    pub expr: Expr<'a>,
}
