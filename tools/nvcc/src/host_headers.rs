//! The headers through which the host's compiler sees the device's built-ins.
//!
//! Code that the host keeps may name them: signatures, `__host__ __device__` templates, and bodies that decide a type.
//! In a header of `include/`, the line `#pragma gpuc FORM FILE` stands for that file of the built-in library, so that the
//! two sides cannot drift apart. The forms are those of [`Form`].

use std::ops::Range;
use std::path::Path;

use gpuc_stdlib::{Item, Kind};

use crate::tokens::Tokens;

pub const FALLBACK: &str = "gpuc/fallback";

macro_rules! headers {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../include/", $name)))),*] };
}

const HEADERS: &[(&str, &str)] = headers![
    "cooperative_groups.h",
    "cuComplex.h",
    "cuda_fp16.h",
    "cuda_fp8.h",
    "cuda_pipeline.h",
    "math_constants.h",
    "mma.h",
    "gpuc/built_ins.h",
    "gpuc/device_cmath.h",
    "gpuc/half.h",
    "gpuc/launch.h",
    "gpuc/maths.h",
    "gpuc/prelude.h",
    "gpuc/fallback/cuda/barrier",
    "gpuc/fallback/nv/target"
];

/// Further names of those headers. In device code each is built in under its own name.
const ALIASES: &[(&str, &str)] = &[
    ("cuda_bf16.h", "cuda_fp16.h"),
    ("cooperative_groups/reduce.h", "cooperative_groups.h"),
    ("cooperative_groups/scan.h", "cooperative_groups.h"),
    ("cooperative_groups/memcpy_async.h", "cooperative_groups.h"),
    ("cuda_pipeline_primitives.h", "cuda_pipeline.h"),
    ("cuda_awbarrier_primitives.h", "cuda_pipeline.h"),
    ("math_functions.h", "math.h"),
    ("gpuc/fallback/cuda/pipeline", "cuda/barrier"),
    ("gpuc/fallback/cuda/std/type_traits", "cuda/barrier"),
    ("gpuc/fallback/cuda/std/utility", "cuda/barrier"),
    ("gpuc/fallback/cuda/std/limits", "cuda/barrier"),
    ("gpuc/fallback/cuda/std/cstdint", "cuda/barrier"),
    ("gpuc/fallback/cuda/std/cstddef", "cuda/barrier"),
    ("gpuc/fallback/cuda/std/cmath", "cuda/barrier"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// Everything as it is. The host can run these functions.
    Definitions,
    /// Types and functions, with no body that is not `constexpr`.
    Declarations,
    /// Only functions, each as a template that stops the program. So any function of the host's own is preferred.
    Functions,
    /// As `Functions`, but only those whose names start with `__`. The C library has the others.
    Intrinsics,
}

/// Each header's name and text. `command` is where a program looks for the emulator, if gpuc is not on `PATH`.
pub fn all(command: &Path) -> Vec<(String, String)> {
    let escaped = crate::assembly::escaped(command);
    let line = |line: &str| match line.strip_prefix("#pragma gpuc ").and_then(|rest| rest.split_once(' ')) {
        Some(("definitions", file)) => library_file(file, Form::Definitions),
        Some(("declarations", file)) => library_file(file, Form::Declarations),
        Some(("functions", file)) => library_file(file, Form::Functions),
        Some(("intrinsics", file)) => library_file(file, Form::Intrinsics),
        Some(("command", name)) => format!("#define {name} \"{escaped}\"\n"),
        _ => format!("{line}\n"),
    };
    let written = HEADERS.iter().map(|&(name, text)| (name.to_owned(), text.lines().map(line).collect()));
    let alias = |&(name, target): &(&str, &str)| {
        let own = name.trim_start_matches(FALLBACK).trim_start_matches('/');
        (
            name.to_owned(),
            format!("#ifdef __GPUC_DEVICE__\n#include_next <{own}>\n#else\n#include <{target}>\n#endif\n"),
        )
    };
    written.chain(ALIASES.iter().map(alias)).collect()
}

/// The items of the library's files whose names start so, in their order. An enumeration has one for each of its names.
fn items_of(start: &str) -> Vec<&'static Item> {
    let name = format!("<built-in>/{start}");
    let mut items: Vec<&Item> =
        gpuc_stdlib::all_items().filter(|item| gpuc_stdlib::file(item.file).0.starts_with(&name)).collect();
    items.retain(|item| item.kind != Kind::Namespace);
    items.sort_by_key(|item| (item.file, item.head().start));
    items.dedup_by_key(|item| (item.file, item.head().start));
    items
}

fn library_file(name: &str, form: Form) -> String {
    let (mut text, mut undefine) = (String::new(), String::new());
    for item in items_of(name) {
        let source = &gpuc_stdlib::file(item.file).1[item.head().start..item.body().end];
        if item.kind == Kind::Macro {
            let is_private = item.header().is_none_or(|header| header != name);
            let saved = if is_private {
                format!("#pragma push_macro(\"{0}\")\n#undef {0}\n", item.name())
            } else {
                String::new()
            };
            undefine += &if is_private { format!("#pragma pop_macro(\"{}\")\n", item.name()) } else { String::new() };
            text += &format!("{saved}#define {source}\n");
        } else if let Some(declaration) = declaration(item.name(), source, form) {
            let namespaces = item.namespace().rsplit("::").filter(|name| !name.is_empty());
            text += &(namespaces.fold(declaration, |inner, name| format!("namespace {name} {{ {inner} }}")) + "\n");
        }
    }
    text + &undefine
}

fn declaration(name: &str, source: &str, form: Form) -> Option<String> {
    let tokens = Tokens::new(source.as_bytes());
    let level: Vec<usize> = tokens.level(0).collect();
    let is_template = tokens.is(0, "template");
    let is_function = tokens.is(tokens.len() - 1, "}");
    let is_private = name.starts_with("__gpuc_");
    Some(match form {
        Form::Definitions if is_function && !is_template => format!("static inline {source}"),
        Form::Definitions => source.to_owned(),
        Form::Declarations if is_function && is_private => return None,
        Form::Declarations => without_bodies(&tokens, 0..tokens.len()),
        Form::Intrinsics if is_private || !name.starts_with("__") => return None,
        Form::Functions | Form::Intrinsics if is_function && !is_private && !name.starts_with("operator") => {
            let head =
                source[..tokens.bytes(*level.last()?..tokens.len()).start].trim().trim_start_matches("constexpr ");
            let header = if is_template { "" } else { "template <class = void> " };
            format!("{header}{} {{ ::__gpuc_device_only(); }}", head.replace("__noinline__ ", ""))
        }
        // Signatures may use these helpers.
        Form::Functions if is_private && is_template && !is_function => source.to_owned(),
        Form::Functions | Form::Intrinsics => return None,
    })
}

/// The text of declarations, in which each function is only declared, unless it is `constexpr`.
fn without_bodies(tokens: &Tokens, range: Range<usize>) -> String {
    let piece = |range: Range<usize>| String::from_utf8_lossy(&tokens.source[tokens.bytes(range)]).into_owned();
    let (mut text, mut start) = (String::new(), range.start);
    for at in tokens.level(range.start).take_while(|&at| at < range.end) {
        let head = || tokens.level(start).take_while(|&own| own < at);
        let says = |words: &[&str]| head().any(|own| tokens.is_among(own, words));
        let is_body = matches!(tokens.before(at), b")" | b"const" | b"volatile" | b"noexcept");
        match tokens.text(at) {
            b";" if says(&["static_assert"]) => {}
            b";" => text += &(piece(start..at + 1) + "\n"),
            b"{" if is_body && says(&["constexpr"]) => text += &(piece(start..tokens.after(at)) + "\n"),
            b"{" if is_body => {
                let end = head().find(|&own| tokens.is(own, ":") && tokens.before(own) == b")").unwrap_or(at);
                text += &(piece(start..end) + ";\n");
            }
            b"{" if says(&["struct", "class"]) && !says(&["enum", "="]) => {
                text += &format!("{} {{\n{}}}", piece(start..at), without_bodies(tokens, at + 1..tokens.partner(at)));
            }
            _ => continue,
        }
        start = tokens.after(at);
    }
    text
}
