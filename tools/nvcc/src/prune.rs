//! Drops the declarations of system headers that the source cannot reach, since parsing those is most of what the host's
//! compiler does for a small program.
//!
//! A declaration is *live* if live text spells its name. That keeps every overload and specialisation of a name together,
//! so no choice among them changes. A declaration is always live if it may matter without being named: an operator, a
//! variable that may have a constructor, a definition that other files may use, or anything whose shape is unclear.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::rewrite::{TAKES_BRACKETS, TYPE_WORDS, is_body};
use crate::tokens::Tokens;

/// The names that the language itself looks up.
const IMPLIED: [&str; 26] = [
    "begin",
    "end",
    "get",
    "tuple_size",
    "tuple_element",
    "initializer_list",
    "type_info",
    "align_val_t",
    "nothrow_t",
    "destroying_delete_t",
    "partial_ordering",
    "weak_ordering",
    "strong_ordering",
    "is_eq",
    "is_neq",
    "is_lt",
    "is_lteq",
    "is_gt",
    "is_gteq",
    "coroutine_traits",
    "coroutine_handle",
    "source_location",
    "bad_alloc",
    "terminate",
    "byte",
    "main",
];
const CLASS_KEYS: [&str; 3] = ["struct", "class", "union"];
/// These make a function matter though nothing names it.
const EAGER_ATTRIBUTES: [&str; 8] =
    ["constructor", "__constructor__", "destructor", "__destructor__", "used", "__used__", "alias", "__alias__"];

struct Declaration<'t> {
    tokens: Range<usize>,
    /// The declaration is live once all of these are: its name, and that of its class if it is defined outside one.
    names: Vec<&'t [u8]>,
}

struct Splitter<'s, 't> {
    tokens: &'s Tokens<'t>,
    declarations: Vec<Declaration<'t>>,
    classes: FxHashSet<&'t [u8]>,
}

impl<'t> Splitter<'_, 't> {
    fn split(&mut self, range: Range<usize>, depth: u32) {
        const DEEPEST: u32 = 64;
        let tokens = self.tokens;
        let mut start = range.start;
        while start < range.end {
            let is_container = tokens.is(start + usize::from(tokens.is(start, "inline")), "namespace")
                || tokens.is(start, "extern") && tokens.is(start + 2, "{");
            let open = tokens
                .level(start)
                .take_while(|_| is_container && depth < DEEPEST)
                .find(|&at| tokens.is_among(at, &["{", ";"]));
            if let Some(open) = open.filter(|&at| tokens.is(at, "{")) {
                self.split(open + 1..tokens.partner(open), depth + 1);
                start = tokens.after(open);
                continue;
            }
            let end = self.end_of(start).clamp(start + 1, range.end);
            let names = (start..end).all(|at| tokens.is_in_system_header(at)).then(|| self.names(start..end)).flatten();
            self.declarations.push(Declaration { tokens: start..end, names: names.unwrap_or_default() });
            start = end;
        }
    }

    fn end_of(&self, start: usize) -> usize {
        let tokens = self.tokens;
        let (mut has_params, mut has_value, mut end) = (false, false, start);
        for at in tokens.level(self.after_headers(start).unwrap_or(start)) {
            end = tokens.after(at);
            match tokens.text(at) {
                b";" => break,
                b"(" if !tokens.is_among(at - 1, &TAKES_BRACKETS) => has_params = true,
                b"=" if !matches!(tokens.before(at), b"operator" | b">") => has_value = true,
                b"{" if has_params && !has_value && is_body(tokens, at) && !tokens.is_among(end, &["catch", ";"]) => {
                    break;
                }
                _ => {}
            }
        }
        end
    }

    /// The positions from `start` on, without those inside template arguments. The `<` of those is among them.
    fn outline(&self, start: usize) -> impl Iterator<Item = usize> {
        let tokens = self.tokens;
        let mut depth = 0;
        tokens.level(start).filter(move |&at| {
            let is_outside = depth == 0 || tokens.is(at, ";");
            depth += i32::from(tokens.is(at, "<") && tokens.is_word(at - 1) && tokens.before(at) != b"operator");
            depth -= i32::from(depth > 0 && tokens.is(at, ">"));
            is_outside
        })
    }

    /// The position after each `template <...>` that a declaration starts with.
    fn after_headers(&self, mut start: usize) -> Option<usize> {
        let tokens = self.tokens;
        start += usize::from(tokens.is(start, "__extension__"));
        while tokens.is(start, "template") && tokens.is(start + 1, "<") {
            start = self.outline(start).nth(2).filter(|&at| !tokens.is(at, ";"))?;
        }
        Some(start)
    }

    /// The names that decide whether a declaration is live, or `None` if it always is.
    fn names(&mut self, range: Range<usize>) -> Option<Vec<&'t [u8]>> {
        let tokens = self.tokens;
        let start = self.after_headers(range.start)?;
        let is_template = start > range.start + 1 && !(tokens.is(start - 2, "<") && start == range.start + 3);
        let is_attribute = |at: usize| {
            let is_taker = |at| tokens.is_among(at, &TAKES_BRACKETS);
            is_taker(at) || tokens.is(at, "(") && is_taker(at - 1) || tokens.is(at, "[") && tokens.is(at + 1, "[")
        };
        let outline: Vec<usize> = self
            .outline(start)
            .take_while(|&at| at < range.end)
            .filter(|&at| !is_attribute(at) && !tokens.is(at, "<"))
            .collect();
        let stop =
            outline.iter().position(|&at| tokens.is_among(at, &["(", "{", "=", ";", ":", "[", ",", "operator"]))?;
        let (head, next) = (&outline[..stop], outline[stop]);
        let says = |words: &[&str]| head.iter().any(|&at| tokens.is_among(at, words));
        let has = |word| outline.iter().any(|&at| tokens.is(at, word));
        let is_eager = (range.start..outline.iter().copied().find(|&at| tokens.is(at, "{")).unwrap_or(range.end))
            .any(|at| tokens.is_among(at, &EAGER_ATTRIBUTES) || tokens.is(at, "requires"));
        if is_eager || says(&["template", "namespace", "enum"]) {
            return None;
        }
        if tokens.is(next, "operator") {
            return self.operator_names(head, next, is_template);
        }
        let head = if head.last().is_some_and(|&at| tokens.is(at, "final")) { &head[..stop - 1] } else { head };
        let names = self.path_names(head)?;
        let is_single = !outline.iter().take_while(|&&at| !tokens.is(at, ":")).any(|&at| tokens.is(at, ","));
        let is_inline = is_template || says(&["inline", "__inline", "__inline__", "static", "constexpr"]);
        let is_named_only = match tokens.text(next) {
            _ if says(&["typedef"]) => tokens.is(next, ";"),
            _ if says(&["using"]) => is_single,
            b"(" if tokens.is_among(next + 1, &["*", "&"])
                || tokens.is_among(next + 2, &[")"]) && tokens.is(tokens.after(next), "(") =>
            {
                false
            }
            b"(" if has("{") => is_inline,
            // Without a body, this could be a variable with a constructor's arguments.
            b"(" => is_single && (is_template || says(&["extern"]) || has("noexcept") || self.lists_params(next)),
            _ if tokens.is_among(head[0], &CLASS_KEYS) && self.is_path(&head[1..]) => {
                self.classes.insert(names[0]);
                let has_objects = range
                    .clone()
                    .any(|at| tokens.is(at, "inline") && (tokens.is(at - 1, "static") || tokens.is(at + 1, "static")));
                (tokens.is(next, ";") || tokens.is(range.end - 2, "}")) && (is_template || !has_objects)
            }
            _ => is_single && (is_template || says(&["constexpr"]) && !says(&["extern"]) && !says(&["::"])),
        };
        is_named_only.then_some(names)
    }

    /// Whether these brackets start as only a list of parameters can.
    fn lists_params(&self, open: usize) -> bool {
        let tokens = self.tokens;
        let is_keyword =
            tokens.is_among(open + 1, &TYPE_WORDS) || tokens.is_among(open + 1, &["const", "struct", "enum"]);
        tokens.is(open + 1, ")")
            || (is_keyword || tokens.is_word(open + 1) && tokens.is_word(open + 2))
                && !tokens.is_among(open + 2, &["(", "{"])
    }

    fn is_path(&self, positions: &[usize]) -> bool {
        positions.windows(2).all(|pair| self.tokens.is(pair[0], "::") != self.tokens.is(pair[1], "::"))
    }

    /// The last name of a head, and the class before it if there is one.
    fn path_names(&self, head: &[usize]) -> Option<Vec<&'t [u8]>> {
        let tokens = self.tokens;
        let name = *head.last().filter(|&&at| tokens.is_word(at) && !tokens.is_among(at, &TYPE_WORDS))?;
        let class = match *head {
            [.., class, scope, _] if tokens.is(scope, "::") => Some(class),
            [.., class, _, tilde, _] if tokens.is(tilde, "~") => Some(class),
            _ => None,
        };
        Some(
            [name]
                .into_iter()
                .chain(class.filter(|&at| self.classes.contains(tokens.text(at))))
                .map(|at| tokens.text(at))
                .collect(),
        )
    }

    /// A member belongs to its class. A template whose first parameter is an instance of a class template can be chosen
    /// only where there is such an instance.
    fn operator_names(&self, head: &[usize], keyword: usize, is_template: bool) -> Option<Vec<&'t [u8]>> {
        let tokens = self.tokens;
        let class = match *head {
            [.., class, scope] if tokens.is(scope, "::") => class,
            _ => {
                let open = (keyword + 1..keyword + 5).find(|&at| tokens.is(at, "("))?;
                Some(open + 1 + usize::from(tokens.is(open + 1, "const"))).filter(|&at| tokens.is(at + 1, "<"))?
            }
        };
        (is_template && self.classes.contains(tokens.text(class))).then(|| vec![tokens.text(class)])
    }
}

/// Whether each declaration is live.
fn live(tokens: &Tokens, declarations: &[Declaration]) -> Vec<bool> {
    let mut missing: Vec<usize> = declarations.iter().map(|it| it.names.len()).collect();
    let mut waiting = FxHashMap::<&[u8], Vec<usize>>::default();
    for (number, declaration) in declarations.iter().enumerate() {
        for &name in &declaration.names {
            waiting.entry(name).or_default().push(number);
        }
    }
    let words =
        |number: usize| declarations[number].tokens.clone().filter(|&at| tokens.is_word(at)).map(|at| tokens.text(at));
    let mut named: Vec<&[u8]> = IMPLIED.iter().map(|name| name.as_bytes()).collect();
    named.extend((0..declarations.len()).filter(|&number| missing[number] == 0).flat_map(words));
    // A pragma, such as one of OpenMP's, may name something too.
    named.extend(
        tokens
            .pragmas
            .iter()
            .flat_map(|range| tokens.source[range.clone()].split(|&byte| !crate::tokens::is_word_part(byte))),
    );
    while let Some(name) = named.pop() {
        for number in waiting.remove(name).unwrap_or_default() {
            missing[number] -= 1;
            if missing[number] == 0 {
                named.extend(words(number));
            }
        }
    }
    missing.into_iter().map(|count| count == 0).collect()
}

pub fn pruned(text: &[u8]) -> Vec<u8> {
    let tokens = Tokens::new(text);
    let mut splitter = Splitter { tokens: &tokens, declarations: Vec::new(), classes: FxHashSet::default() };
    splitter.split(0..tokens.len(), 0);
    let is_live = live(&tokens, &splitter.declarations);
    let (mut kept, mut done) = (Vec::with_capacity(text.len() / 2), 0);
    for (declaration, _) in splitter.declarations.iter().zip(is_live).filter(|(_, is_live)| !is_live) {
        let bytes = tokens.bytes(declaration.tokens.clone());
        kept.extend_from_slice(&text[done..bytes.start]);
        // The lines stay, with their markers and the pragmas whose effect outlasts the declaration.
        for (number, line) in text[bytes.clone()].split(|&byte| byte == b'\n').enumerate() {
            kept.extend((number > 0).then_some(b'\n'));
            let lasts =
                ["# ", "#pragma GCC diagnostic", "#pragma clang diagnostic", "#pragma pack", "#pragma GCC visibility"];
            kept.extend(
                line.iter().filter(|_| line[0] == b'#' && lasts.iter().any(|start| line.starts_with(start.as_bytes()))),
            );
        }
        done = bytes.end;
    }
    kept.extend_from_slice(&text[done..]);
    kept
}
