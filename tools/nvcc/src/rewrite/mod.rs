//! Rewrites a preprocessed CUDA source as plain C++, for the host's compiler.
//!
//! A kernel becomes a stub that launches it, the body of a device function goes, and `<<<>>>` becomes a call. This needs
//! no names to be looked up, so it works on tokens. Line markers keep the host compiler's errors at the user's lines.
//! The generated text uses what `gpuc/launch.h` declares.

mod declaration;
mod lambda;
mod launch;
mod parameter;

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

pub use declaration::{TAKES_BRACKETS, TYPE_WORDS, is_body};

use crate::Failure;
use crate::tokens::Tokens;

/// The name of the static variable in each stub, whose address stands for the kernel.
pub const KERNEL_HANDLE: &str = "__gpuc_kernel";
/// What goes before the name of a `__managed__` variable's stand-in. The variable's own name becomes a reference.
pub const MANAGED_PREFIX: &str = "__gpuc_managed_";

const QUALIFIERS: [&str; 6] = ["__global__", "__device__", "__host__", "__shared__", "__constant__", "__managed__"];
/// These are for the device's compiler alone.
const DEVICE_PRAGMAS: [&str; 5] = ["unroll", "nounroll", "nv_", "hd_warning_disable", "diag_"];

/// The captures of each device lambda, by its number in the file.
pub type Captures = FxHashMap<usize, Vec<String>>;

#[derive(Default)]
pub struct Rewritten {
    pub text: Vec<u8>,
    /// The names that may be those of device variables.
    pub variables: FxHashSet<String>,
    /// A device lambda has `[=]`, so only the device's compiler knows what it captures.
    pub has_default_captures: bool,
    pub has_kernel_templates: bool,
    /// A member's name is that of the template that it stands for, as in `using Scan = Scan<T>`. nvcc and clang accept
    /// this, and g++ only if it is asked to.
    pub changes_meanings: bool,
}

struct Rewriter<'t> {
    tokens: &'t Tokens<'t>,
    /// Each replaces a range of bytes. One that starts inside an earlier one is dropped.
    edits: Vec<(Range<usize>, Vec<u8>)>,
    captures: &'t Captures,
    kernels: FxHashSet<&'t [u8]>,
    /// The end of the declaration head or the device lambda that has been dealt with last.
    handled_until: usize,
    lambda_until: usize,
    /// The end of the device code whose body the host keeps.
    device_until: usize,
    /// For each device lambda so far, the start of the body of its function.
    lambda_homes: Vec<usize>,
    result: Rewritten,
}

pub fn rewrite(tokens: &Tokens, captures: &Captures) -> Result<Rewritten, Failure> {
    let mut rewriter = Rewriter {
        tokens,
        edits: Vec::new(),
        captures,
        kernels: FxHashSet::default(),
        handled_until: 0,
        lambda_until: 0,
        device_until: 0,
        lambda_homes: Vec::new(),
        result: Rewritten::default(),
    };
    // The tokens of a dropped body are not looked at.
    let mut dropped: Vec<Range<usize>> = Vec::new();
    let mut at = 0;
    while at < tokens.len() {
        if let Some(body) = dropped.pop_if(|body| body.start <= at) {
            at = body.end.max(at);
            continue;
        }
        dropped.extend(rewriter.token(at)?);
        at += 1;
    }
    rewriter.drop_device_pragmas();
    Ok(rewriter.finish())
}

impl Rewriter<'_> {
    /// Rewrites what starts at this token, and returns the body that goes with it, if there is one.
    fn token(&mut self, at: usize) -> Result<Option<Range<usize>>, Failure> {
        let tokens = self.tokens;
        match tokens.text(at) {
            b"<<" if tokens.is(at + 1, "<") && tokens.before(at) != b"operator" => self.launch(at)?,
            b"__forceinline__" | b"__noinline__" | b"__inline_hint__" => self.inlining(at),
            b"using" => {
                self.result.changes_meanings |= tokens.is(at + 2, "=") && tokens.text(at + 1) == tokens.text(at + 3)
            }
            b"typedef" if tokens.is(at + 2, "<") => {
                let end = tokens.level(at).find(|&at| tokens.is(at, ";"));
                self.result.changes_meanings |= end.is_some_and(|end| tokens.before(end) == tokens.text(at + 1));
            }
            b"asm" | b"__asm__" | b"__asm" if at < self.device_until => self.drop_assembly(at),
            [b'_', b'_', ..] if let Some((_, end)) = self.qualifier(at) => {
                self.blank(at..end);
                if at >= self.handled_until {
                    return match self.lambda_around(at) {
                        Some(lambda) => self.lambda(lambda),
                        None => self.declaration(at),
                    };
                }
            }
            _ => {}
        }
        Ok(None)
    }

    /// The CUDA qualifier that starts here, and its end. `__attribute__((device))` is another spelling of one.
    fn qualifier(&self, at: usize) -> Option<(&'static str, usize)> {
        let tokens = self.tokens;
        if tokens.is(at, "__attribute__") && tokens.partner(at + 1) == at + 5 {
            let named = QUALIFIERS.into_iter().find(|name| tokens.is(at + 3, name.trim_matches('_')));
            return named.map(|name| (name, at + 6));
        }
        QUALIFIERS.into_iter().find(|name| tokens.is(at, name)).map(|name| (name, at + 1))
    }

    fn has_qualifier(&self, head: Range<usize>, wanted: &str) -> bool {
        let mut positions = self.tokens.level(head.start).take_while(|&at| at < head.end);
        positions.any(|at| self.qualifier(at).is_some_and(|found| found.0 == wanted))
    }

    fn error<T>(&self, at: usize, message: &str) -> Result<T, Failure> {
        Err(Failure::Source(format!("{}: error: {message}", self.tokens.place(at))))
    }

    /// Overwrites tokens with spaces, so that the columns after them stay.
    fn blank(&mut self, range: Range<usize>) {
        for at in range {
            let bytes = self.tokens.bytes(at..at + 1);
            self.edits.push((bytes.clone(), vec![b' '; bytes.len()]));
        }
    }

    /// Replaces tokens. The text after them keeps its line and column.
    fn replace(&mut self, range: Range<usize>, text: &[u8]) {
        let bytes = self.tokens.bytes(range.clone());
        let marker = self.tokens.marker(range.end - 1, bytes.end, false);
        self.edits.push((bytes, [text, &marker].concat()));
    }

    fn insert_before(&mut self, at: usize, text: &[u8], as_system_header: bool) {
        let start = self.tokens.bytes(at..at).start;
        self.edits.push((start..start, [text, &self.tokens.marker(at, start, as_system_header)].concat()));
    }

    /// Makes the rest of a declaration count as a system header's, so that what only device code uses is not reported as
    /// unused. This comes after the last qualifier in `head`, since the preprocessor has put a line marker after each.
    fn hide_warnings(&mut self, head: Range<usize>) {
        let end_of = |at| self.qualifier(at).map(|it| it.1).or(self.tokens.is(at, "__forceinline__").then_some(at + 1));
        if let Some(end) = self.tokens.level(head.start).take_while(|&at| at < head.end).filter_map(end_of).last() {
            self.insert_before(end, b"", true);
        }
    }

    fn insert_after(&mut self, at: usize, text: &[u8]) {
        let end = self.tokens.bytes(at..at + 1).end;
        self.edits.push((end..end, [text, &self.tokens.marker(at, end, false)].concat()));
    }

    /// `__noinline__` is also a name of gcc's attribute. `inline` must not be said twice.
    fn inlining(&mut self, at: usize) {
        let tokens = self.tokens;
        if matches!(tokens.before(at), b"(" | b"," | b"::") {
            return;
        }
        let is_end = |&at: &usize| tokens.is_among(at, &[";", "{", "}"]);
        let before = tokens.level_before(at).take_while(|at| !is_end(at));
        let after = tokens.level(at + 1).take_while(|at| !is_end(at)).filter(|&at| !tokens.is(at, "__forceinline__"));
        let is_inline =
            before.chain(after).any(|at| tokens.is_among(at, &["inline", "__inline", "__inline__", "__forceinline__"]));
        let text: &[u8] = if tokens.is(at, "__forceinline__") && !is_inline { b"inline" } else { b"" };
        let bytes = tokens.bytes(at..at + 1);
        self.edits.push((bytes.clone(), [text, &vec![b' '; bytes.len() - text.len()]].concat()));
    }

    /// The host's assembler knows no PTX.
    fn drop_assembly(&mut self, at: usize) {
        if let Some(open) = (at + 1..at + 4).find(|&at| self.tokens.is(at, "(")) {
            self.replace(at..self.tokens.after(open), b"(void)0");
        }
    }

    fn drop_device_pragmas(&mut self) {
        for range in &self.tokens.pragmas {
            let words = self.tokens.source[range.clone()]["#pragma".len()..].trim_ascii_start();
            if DEVICE_PRAGMAS.iter().any(|name| words.starts_with(name.as_bytes())) {
                self.edits.push((range.clone(), Vec::new()));
            }
        }
    }

    fn finish(mut self) -> Rewritten {
        let source = self.tokens.source;
        // An insertion comes before a replacement that starts where it stands.
        self.edits.sort_by_key(|(range, _)| (range.start, !range.is_empty(), std::cmp::Reverse(range.end)));
        let mut text = Vec::with_capacity(source.len() + source.len() / 8);
        let mut done = 0;
        for (range, replacement) in &self.edits {
            if range.start >= done {
                text.extend_from_slice(&source[done..range.start]);
                text.extend_from_slice(replacement);
                done = range.end;
            }
        }
        text.extend_from_slice(&source[done..]);
        Rewritten { text, ..self.result }
    }
}
