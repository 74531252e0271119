//! C and CUDA C++.

mod literal;

use std::marker::PhantomData;

use gpuc_base::{Code, Span};

use crate::context::{Context, Result};
use crate::entity::FunctionId;
use crate::names::{Name, n};
use crate::scope::{Callable, ScopeId};
use crate::token::Token;
use crate::tree::{Expr, Stmt};
use crate::types::{Type, TypeKind};
pub use literal::number;

#[derive(Default)]
pub struct State<'a>(PhantomData<&'a ()>);
#[derive(Debug, Default)]
pub struct Class<'a> {
    pub stays_in_place: bool,
    marker: PhantomData<&'a ()>,
}
#[derive(Debug, Default)]
pub struct FunctionInfo<'a> {
    pub is_constexpr: bool,
    marker: PhantomData<&'a ()>,
}
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pattern<'a>(PhantomData<&'a ()>);
pub type Symbol<'a> = Pattern<'a>;
pub type TemplateId<'a> = Pattern<'a>;
pub type Untyped<'a> = Pattern<'a>;

/// A GNU `asm` statement.
#[derive(Clone, Copy, Debug)]
pub struct Asm<'a> {
    /// With `%0` and `%%` still in it. `%[name]` has become a number.
    pub text: &'a str,
    pub text_span: Span,
    pub span: Span,
    /// Also set if there are no outputs.
    pub is_volatile: bool,
    pub clobbers_memory: bool,
    /// There is a colon after the text. Without one, `%` is an ordinary character.
    pub is_extended: bool,
    /// Outputs first.
    pub operands: &'a [AsmOperand<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct AsmOperand<'a> {
    /// One of `c`, `h`, `r`, `l`, `f`, `d` and `n`.
    pub constraint: u8,
    pub reads: bool,
    pub writes: bool,
    /// A scalar of the constraint's size, or for `r` narrower. A place if it is written; for `n`, a literal.
    pub expr: Expr<'a>,
}

pub fn declarations<'a>(cx: &mut Context<'a>, tokens: &'a [Token]) {
    for &token in tokens {
        match token.kind {
            crate::token::TokenKind::Stretch => cx.declarations(cx.stretch(token)),
            crate::token::TokenKind::End => {}
            _ => {
                cx.error(Code::Unsupported, token.span, "C is not supported yet");
                return;
            }
        }
    }
}
pub fn statements<'a>(cx: &mut Context<'a>, tokens: &'a [Token], _: &mut Vec<Stmt<'a>>) {
    cx.error(Code::Unsupported, tokens[0].span, "C is not supported yet");
}
/// Calls the best of these functions and templates, by C++'s rules.
pub fn call<'a>(cx: &mut Context<'a>, _: &'a [Callable<'a>], _: &[Expr<'a>], span: Span) -> Result<Expr<'a>> {
    cx.fail(Code::Unsupported, span, "C is not supported yet")
}
pub fn check_deferred<'a>(_: &mut Context<'a>, _: FunctionId<'a>) {}
pub fn load_from_library(_: &mut Context, _: ScopeId, _: Name) {}
pub fn export_from_library(cx: &mut Context, _: &str) {
    cx.error(Code::Unsupported, Span::NONE, "C is not supported yet");
}
pub fn built_ins_named<'a>(_: &mut Context<'a>, _: Name) -> Vec<FunctionId<'a>> {
    Vec::new()
}
pub fn finish(_: &mut Context) -> Vec<Option<String>> {
    Vec::new()
}
pub fn function_names<'a>(cx: &Context<'a>, id: FunctionId<'a>) -> (String, Option<String>) {
    (cx.functions[id].symbol.unwrap_or(cx.text(cx.functions[id].name)).to_owned(), None)
}
pub fn write_type_name(cx: &Context, ty: Type, out: &mut String) {
    match cx.kind(ty) {
        TypeKind::Record(id) => *out += cx.text(cx.records[id].name),
        TypeKind::Enum(id) => *out += cx.text(cx.enums[id].name),
        _ => {}
    }
}

/// The sign that a word such as `and` stands for; any other name unchanged.
pub fn plain_operator(name: Name) -> Name {
    const SIGNS: [Name; 11] = [
        n::AMP_AMP,
        n::PIPE_PIPE,
        n::BANG,
        n::CARET,
        n::AMP,
        n::PIPE,
        n::TILDE,
        n::NE,
        n::AMP_EQ,
        n::PIPE_EQ,
        n::CARET_EQ,
    ];
    SIGNS.get(name.0.wrapping_sub(n::AND_WORD.0) as usize).copied().unwrap_or(name)
}

/// How tightly a binary operator binds.
pub fn precedence(operator: Name) -> Option<u8> {
    Some(match operator {
        n::PIPE_PIPE => 1,
        n::AMP_AMP => 2,
        n::PIPE => 3,
        n::CARET => 4,
        n::AMP => 5,
        n::EQ_EQ | n::NE => 6,
        n::LT | n::GT | n::LE | n::GE => 7,
        n::SHL | n::SHR => 8,
        n::PLUS | n::MINUS => 9,
        n::STAR | n::SLASH | n::PERCENT => 10,
        _ => return None,
    })
}
