//! Finds the names that declarators declare, by the shape of their tokens.

use std::ops::Range;

use super::Rewriter;
use super::declaration::{TAKES_BRACKETS, TYPE_WORDS};
use crate::tokens::Tokens;

/// Words that are neither a type nor a declared name.
const SPECIFIERS: [&str; 17] = [
    "const",
    "volatile",
    "struct",
    "class",
    "union",
    "enum",
    "typename",
    "register",
    "__restrict",
    "__restrict__",
    "static",
    "extern",
    "inline",
    "template",
    "__device__",
    "__managed__",
    "__const",
];

/// Splits a list at its commas, but not at those between template arguments.
pub fn elements(tokens: &Tokens, list: Range<usize>) -> Vec<Range<usize>> {
    let positions: Vec<usize> = tokens.level(list.start).take_while(|&at| at < list.end).collect();
    let mut elements = Vec::new();
    let (mut start, mut angles) = (list.start, 0);
    for (index, &at) in positions.iter().enumerate() {
        // In a default value, a `<` that nothing closes before the next default is a comparison.
        let is_closed =
            || positions[index..].iter().take_while(|&&at| !tokens.is(at, "=")).any(|&at| tokens.is(at, ">"));
        match tokens.text(at) {
            b"<" if tokens.is_word(at - 1) && is_closed() => angles += 1,
            b">" if angles > 0 => angles -= 1,
            b"," if angles == 0 => elements.push(std::mem::replace(&mut start, at + 1)..at),
            _ => {}
        }
    }
    elements.extend((start < list.end).then_some(start..list.end));
    elements
}

struct Declarator {
    /// The position of the name, or else of the token that one would stand before.
    name: Result<usize, usize>,
    is_pack: bool,
}

/// `has_type` says that the specifiers came before `range`.
fn declarator(tokens: &Tokens, range: Range<usize>, mut has_type: bool) -> Declarator {
    let (mut angles, mut is_pack) = (0, false);
    for at in tokens.level(range.start).take_while(|&at| at < range.end) {
        match tokens.text(at) {
            b"<" => angles += 1,
            b">" => angles -= 1,
            _ if angles > 0 => {}
            b"..." => is_pack = true,
            b"[" if tokens.is(at + 1, "[") => {}
            b"(" if tokens.is_among(at - 1, &TAKES_BRACKETS) => {
                has_type |= !tokens.is_among(at - 1, &["__attribute__", "alignas"])
            }
            b"(" if (at + 1..tokens.partner(at))
                .take_while(|&at| !tokens.is(at, ","))
                .any(|at| tokens.is_among(at, &["*", "&"]) && matches!(tokens.before(at), b"(" | b"::")) =>
            {
                let inner = declarator(tokens, at + 1..tokens.partner(at), true);
                return Declarator { is_pack: is_pack || inner.is_pack, ..inner };
            }
            b"=" | b"[" | b"(" | b"{" => return Declarator { name: Err(at), is_pack },
            _ if !tokens.is_word(at) || tokens.is_among(at, &SPECIFIERS) || tokens.is_among(at, &TAKES_BRACKETS) => {}
            _ if tokens.is_among(at + 1, &["::", "<"]) && !tokens.is_among(at, &TYPE_WORDS) => has_type = true,
            _ if !has_type || tokens.is_among(at, &TYPE_WORDS) || tokens.before(at) == b"::" => has_type = true,
            _ => return Declarator { name: Ok(at), is_pack },
        }
    }
    Declarator { name: Err(range.end), is_pack }
}

impl Rewriter<'_> {
    /// The name of each parameter, with `...` if it is a pack. A parameter without a name is given one.
    pub(super) fn named_params(&mut self, open: usize) -> Vec<(String, &'static str)> {
        let tokens = self.tokens;
        let close = tokens.partner(open);
        if close == open + 2 && tokens.is(open + 1, "void") {
            return Vec::new();
        }
        let named = |(position, param): (usize, Range<usize>)| {
            let Declarator { name, is_pack } = declarator(tokens, param, false);
            let name = name.map(|at| String::from_utf8_lossy(tokens.text(at)).into_owned()).unwrap_or_else(|at| {
                let (name, start) = (format!("__gpuc_param{position}"), tokens.bytes(at..at).start);
                self.edits.push((start..start, format!(" {name} ").into_bytes()));
                name
            });
            (name, if is_pack { "..." } else { "" })
        };
        elements(tokens, open + 1..close).into_iter().enumerate().map(named).collect()
    }

    /// The positions of the names that a declaration of variables declares. `range` starts at a CUDA qualifier, which
    /// may come after the type.
    pub(super) fn declared_names(&self, range: Range<usize>) -> Vec<usize> {
        let tokens = self.tokens;
        let earlier = tokens.level_before(range.start).take_while(|&at| !tokens.is_among(at, &[";", "}"]));
        let start = earlier.last().map_or(range.start, |at| tokens.partner(at));
        let declarators = elements(tokens, start..range.end).into_iter().enumerate();
        declarators.filter_map(|(position, range)| declarator(tokens, range, position > 0).name.ok()).collect()
    }
}
