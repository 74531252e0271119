//! The values of numbers, characters and strings.

use gpuc_base::bytes::to_bytes;
use gpuc_base::{Code, Span};
use rustc_apfloat::ieee::{Double, Single};
use rustc_apfloat::{Float, Round};

use crate::Language;
use crate::context::{Context, Result};
use crate::token::{Token, TokenKind};
use crate::tree::{Category, Expr, ExprKind, Node};
use crate::types::Type;

/// The value of a `Number` or a `Character` token.
pub fn number<'a>(cx: &Context<'a>, token: Token) -> Result<Expr<'a>> {
    let mut text = cx.text(token.name);
    if let [digit @ b'0'..=b'9'] = text.as_bytes() {
        return Ok(written(cx, (digit - b'0').into(), Type::INT, token.span));
    }
    if token.kind == TokenKind::Character {
        return character(cx, text, token.span);
    }
    if text.contains('\'') {
        text = cx.arena.alloc_str(&text.replace('\'', ""));
    }
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let is_float = digits.bytes().any(|byte| byte == b'.' || byte | 0x20 == if radix == 16 { b'p' } else { b'e' });
    let value = if is_float { float(cx, text, radix, token.span) } else { integer(cx, digits, radix, token.span)? };
    value.ok_or_else(|| cx.error(Code::Syntax, token.span, format!("`{text}` is not a number")))
}

fn written<'a>(cx: &Context<'a>, value: u64, ty: Type, span: Span) -> Expr<'a> {
    cx.arena.alloc(Node {
        kind: ExprKind::Int(value),
        ty,
        category: Category::Prvalue,
        is_written: true,
        remark: crate::tree::Remark::None,
        span,
    })
}

fn float<'a>(cx: &Context<'a>, text: &str, radix: u32, span: Span) -> Option<Expr<'a>> {
    let (digits, ty) = match text.as_bytes().last()? | 0x20 {
        b'f' => (&text[..text.len() - 1], Type::FLOAT),
        b'l' => (&text[..text.len() - 1], Type::LONG_DOUBLE),
        _ => (text, Type::DOUBLE),
    };
    let value = match (radix, ty) {
        (16, Type::FLOAT) => {
            f32::from_bits(Single::from_str_r(digits, Round::NearestTiesToEven).ok()?.value.to_bits() as u32).into()
        }
        (16, _) => f64::from_bits(Double::from_str_r(digits, Round::NearestTiesToEven).ok()?.value.to_bits() as u64),
        (_, Type::FLOAT) => digits.parse::<f32>().ok()?.into(),
        _ => digits.parse().ok()?,
    };
    if f64::is_infinite(value) {
        cx.warn(Code::Range, span, format!("`{text}` is too large for `{}`, and becomes infinity", cx.type_text(ty)));
    }
    Some(cx.expr(ExprKind::Float(value), ty, span))
}

fn integer<'a>(cx: &Context<'a>, text: &str, radix: u32, span: Span) -> Result<Option<Expr<'a>>> {
    let (digits, suffix) = text.split_at(text.find(|letter: char| !letter.is_digit(radix)).unwrap_or(text.len()));
    let longs = suffix.strip_prefix(['u', 'U']).or_else(|| suffix.strip_suffix(['u', 'U']));
    let is_unsigned = longs.is_some();
    let longs = longs.unwrap_or(suffix);
    if digits.is_empty() || !matches!(longs, "" | "l" | "L" | "ll" | "LL") {
        return Ok(None);
    }
    let Ok(value) = u64::from_str_radix(digits, radix) else {
        return cx.fail(Code::Range, span, "this number does not fit in 64 bits");
    };
    let types = [Type::INT, Type::UINT, Type::LONG, Type::ULONG, Type::LONG_LONG, Type::ULONG_LONG];
    let is_allowed =
        |ty| if cx.is_signed(ty) { !is_unsigned && (value as i64) >= 0 } else { is_unsigned || radix != 10 };
    let ty = types[2 * longs.len()..].iter().copied().find(|&ty| is_allowed(ty) && cx.repr(ty).wrap(value) == value);
    Ok(Some(written(cx, value, ty.unwrap_or(Type::ULONG_LONG), span)))
}

fn unit_type(cx: &Context, text: &str) -> Type {
    let by_language = |cpp, c| if cx.request.language == Language::Cuda { cpp } else { c };
    match text.as_bytes() {
        [b'u', b'8', ..] if cx.request.standard >= 20 => by_language(Type::CHAR8, Type::CHAR),
        [b'u', b'8', ..] => Type::CHAR,
        [b'u', ..] => by_language(Type::CHAR16, Type::USHORT),
        [b'U', ..] => by_language(Type::CHAR32, Type::UINT),
        [b'L', ..] => by_language(Type::WCHAR, cx.c_wide_character()),
        _ => Type::CHAR,
    }
}

fn character<'a>(cx: &Context<'a>, text: &str, span: Span) -> Result<Expr<'a>> {
    let ty = unit_type(cx, text);
    let mut bytes = Vec::new();
    let size = cx.size_of(ty) as usize;
    decode(cx, text, size, span, &mut bytes)?;
    match bytes.len() {
        0 => cx.fail(Code::Syntax, span, "there is no character between these quotes"),
        length if length == size => {
            let value = cx.int(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)), ty, span);
            Ok(if ty == Type::CHAR && cx.request.language == Language::C {
                cx.convert(value, Type::INT)
            } else {
                value
            })
        }
        2..=4 if size == 1 => {
            Ok(cx.int(bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)), Type::INT, span))
        }
        _ => cx.fail(Code::Syntax, span, "there are too many characters between these quotes"),
    }
}

/// Joins adjacent string literals into one array.
pub fn string<'a>(cx: &Context<'a>, tokens: &[Token], is_const: bool) -> Result<Expr<'a>> {
    let unit = tokens
        .iter()
        .map(|token| unit_type(cx, cx.text(token.name)))
        .find(|&ty| ty != Type::CHAR)
        .unwrap_or(Type::CHAR);
    let size = cx.size_of(unit) as usize;
    let span = tokens[0].span.to(tokens[tokens.len() - 1].span);
    let mut bytes = Vec::new();
    for token in tokens {
        decode(cx, cx.text(token.name), size, token.span, &mut bytes)?;
    }
    bytes.resize(bytes.len() + size, 0);
    let ty = cx.array_of(unit.with(if is_const { Type::CONST } else { 0 }), Some((bytes.len() / size) as u64), span)?;
    Ok(cx.expr(ExprKind::String(cx.list(&bytes)), ty, span))
}

/// Appends a literal's characters as units of `size` bytes.
fn decode(cx: &Context, text: &str, size: usize, span: Span, out: &mut Vec<u8>) -> Result<()> {
    let quote = text.find(['"', '\'']).unwrap_or(0);
    let mut rest = &text[quote + 1..text.len() - 1];
    if text[..quote].ends_with('R') {
        let delimiter = rest.find('(').map_or(0, |open| open + 1);
        let inner = rest.get(delimiter..rest.len().saturating_sub(delimiter)).unwrap_or("");
        return append_plain(cx, &inner.replace("\r\n", "\n"), size, span, out);
    }
    while let Some((plain, escaped)) = rest.split_once('\\') {
        append_plain(cx, plain, size, span, out)?;
        let letter = escaped.chars().next().unwrap_or('\\');
        let (skipped, radix, most) = match letter {
            '0'..='7' => (0, 8, 3),
            'x' => (1, 16, usize::MAX),
            'u' => (1, 16, 4),
            'U' => (1, 16, 8),
            _ => {
                let control = "abtnvfr".find(letter).map(|at| char::from(7 + at as u8));
                let meant = control.unwrap_or(if matches!(letter, 'e' | 'E') { '\x1b' } else { letter });
                append_plain(cx, meant.encode_utf8(&mut [0; 4]), size, span, out)?;
                rest = escaped.get(letter.len_utf8()..).unwrap_or("");
                continue;
            }
        };
        let digits = &escaped[skipped..];
        let length = digits.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        match (u32::from_str_radix(&digits[..length], radix), letter) {
            (Ok(code), 'u' | 'U') if let Some(named) = char::from_u32(code).filter(|_| length == most) => {
                encode(named, size, out)
            }
            (Ok(code), '0'..='7' | 'x') if u64::from(code) >> (8 * size) == 0 => {
                out.extend(&code.to_le_bytes()[..size])
            }
            _ => {
                return cx.fail(Code::Syntax, span, format!("`\\{}` is not a character", &escaped[..skipped + length]));
            }
        }
        rest = &digits[length..];
    }
    append_plain(cx, rest, size, span, out)
}

/// Appends text that has no backslash escapes. A narrow literal keeps the source's bytes, and a wide one needs UTF-8.
fn append_plain(cx: &Context, text: &str, size: usize, span: Span, out: &mut Vec<u8>) -> Result<()> {
    let bytes = to_bytes(text);
    if size == 1 {
        out.extend_from_slice(&bytes);
        return Ok(());
    }
    let Ok(text) = str::from_utf8(&bytes) else {
        return cx.fail(
            Code::Syntax,
            span,
            "a wide literal must be UTF-8, and this one is not; save the file as UTF-8",
        );
    };
    for letter in text.chars() {
        encode(letter, size, out);
    }
    Ok(())
}

fn encode(letter: char, size: usize, out: &mut Vec<u8>) {
    match size {
        1 => out.extend(letter.encode_utf8(&mut [0; 4]).as_bytes()),
        2 => out.extend(letter.encode_utf16(&mut [0; 2]).iter().flat_map(|unit| unit.to_le_bytes())),
        _ => out.extend(u32::from(letter).to_le_bytes()),
    }
}

/// The digits of Pascal's `$FF`, `%101`, `&17` or `12`, and their radix.
pub fn pascal_digits(text: &str) -> (&str, u32) {
    match text.as_bytes().first() {
        Some(b'$') => (&text[1..], 16),
        Some(b'%') => (&text[1..], 2),
        Some(b'&') => (&text[1..], 8),
        _ => (text, 10),
    }
}
