//! Rewrites the declarations that have a CUDA qualifier: kernels, device functions and device variables.

use std::ops::Range;

use super::{KERNEL_HANDLE, MANAGED_PREFIX, Rewriter};
use crate::Failure;
use crate::tokens::Tokens;

/// The body of what the host can name but not run.
pub const DEVICE_ONLY: &[u8] = b"{ ::__gpuc_device_only(); }";

/// Brackets after one of these words hold no parameters.
pub const TAKES_BRACKETS: [&str; 12] = [
    "__attribute__",
    "__attribute",
    "decltype",
    "__decltype",
    "alignas",
    "typeof",
    "__typeof__",
    "__typeof",
    "explicit",
    "noexcept",
    "requires",
    "sizeof",
];

pub const TYPE_WORDS: [&str; 17] = [
    "void",
    "bool",
    "char",
    "short",
    "int",
    "long",
    "float",
    "double",
    "signed",
    "unsigned",
    "auto",
    "wchar_t",
    "char8_t",
    "char16_t",
    "char32_t",
    "__int128",
    "__signed__",
];

/// A declaration, from its first CUDA qualifier on.
pub struct Shape {
    /// The `(` of a function's parameters.
    pub params: Option<usize>,
    /// The `{` of a function's body.
    pub body: Option<usize>,
    /// The position of that `{`, or else of the `;`.
    pub end: usize,
}

/// Whether these braces are a function's body, and not a member's initialiser or a part of a template argument.
pub fn is_body(tokens: &Tokens, open: usize) -> bool {
    let next = tokens.after(open);
    let is_in_requirement = tokens.before(open) == b"requires"
        || tokens.before(open) == b")" && tokens.before(tokens.partner(open - 1)) == b"requires" && {
            let keyword = tokens.partner(open - 1) - 1;
            matches!(tokens.before(keyword), b"requires" | b"&&" | b"||")
        };
    !is_in_requirement
        && (next >= tokens.len() || tokens.is_word(next) || tokens.is_among(next, &[";", "}", "[", "~", "::"]))
}

fn opens_params(tokens: &Tokens, open: usize) -> bool {
    let before = open.wrapping_sub(1);
    let is_pointer = tokens.is_among(open + 1, &["*", "&"]);
    let is_value =
        tokens.text(open + 1).first().is_some_and(|first| matches!(first, b'0'..=b'9' | b'"' | b'\'' | b'-'));
    let follows_name =
        tokens.is_word(before) && !tokens.is_among(before, &TAKES_BRACKETS) && !tokens.is_among(before, &TYPE_WORDS);
    !is_pointer && !is_value && (follows_name || tokens.is_among(before, &[">", ")"]))
}

impl Shape {
    pub fn at(tokens: &Tokens, start: usize) -> Shape {
        let mut shape = Shape { params: None, body: None, end: start };
        let (mut angles, mut is_operator, mut has_value) = (0, false, false);
        for at in tokens.level(start) {
            shape.end = at;
            match tokens.text(at) {
                b";" => break,
                _ if has_value => {}
                b"operator" => is_operator = true,
                b"(" if is_operator && shape.params.is_none() => shape.params = Some(at),
                b"(" if angles == 0 && shape.params.is_none() && opens_params(tokens, at) => shape.params = Some(at),
                _ if is_operator && shape.params.is_none() => {}
                b"<" if shape.params.is_none() => angles += 1,
                b">" if angles > 0 => angles -= 1,
                b"=" => has_value = true,
                b"{" if shape.params.is_some() && is_body(tokens, at) => {
                    shape.body = Some(at);
                    break;
                }
                _ => {}
            }
        }
        shape
    }
}

impl Rewriter<'_> {
    /// The positions of a declaration's head, outside brackets. It starts before its first qualifier.
    fn head(&self, qualifier: usize, end: usize) -> Vec<usize> {
        let tokens = self.tokens;
        let before = tokens.level_before(qualifier).take_while(|&at| !tokens.is_among(at, &[";", "}", ":"]));
        before.chain(tokens.level(qualifier).take_while(|&at| at < end)).collect()
    }

    pub(super) fn declaration(&mut self, start: usize) -> Result<Option<Range<usize>>, Failure> {
        let tokens = self.tokens;
        let shape = Shape::at(tokens, start);
        let head_end = shape
            .params
            .unwrap_or_else(|| tokens.level(start).find(|&at| at == shape.end || tokens.is(at, "=")).unwrap_or(start));
        self.handled_until = head_end;
        let has = |qualifier| self.has_qualifier(start..head_end, qualifier);
        let (is_kernel, is_host, is_managed) = (has("__global__"), has("__host__"), has("__managed__"));
        if is_kernel {
            return self.kernel(start, &shape);
        }
        if is_host {
            return Ok(None);
        }
        self.hide_warnings(start..head_end);
        let Some(open) = shape.body else {
            let names = (start..shape.end).filter(|&at| tokens.is_word(at));
            self.result.variables.extend(names.map(|at| String::from_utf8_lossy(tokens.text(at)).into_owned()));
            if is_managed {
                self.managed_variables(start, shape.end)?;
            }
            self.insert_after(shape.end, b"");
            return Ok(None);
        };
        let body = open..tokens.after(open);
        let head = self.head(start, open);
        let says = |words: &[&str]| {
            head.iter().any(|&at| tokens.is_among(at, words) && !matches!(tokens.before(at), b"<" | b","))
        };
        let deduces =
            head.iter().any(|&at| tokens.is(at, "(") && tokens.is(at + 1, "auto") && tokens.before(at) == b"decltype")
                || says(&["auto"])
                    && (!says(&["->"]) || head.iter().any(|&at| tokens.is(at, "->") && tokens.is(at + 1, "auto")));
        // The host's types may depend on such a body.
        if deduces || says(&["constexpr", "consteval"]) {
            self.device_until = self.device_until.max(body.end);
            self.insert_after(body.end - 1, b"");
            return Ok(None);
        }
        self.replace(body.clone(), DEVICE_ONLY);
        Ok(Some(body))
    }

    fn kernel(&mut self, start: usize, shape: &Shape) -> Result<Option<Range<usize>>, Failure> {
        let tokens = self.tokens;
        let Some(params) = shape.params else { return self.error(start, "only a function can be `__global__`") };
        self.kernels.extend(self.name_before(params).map(|at| tokens.text(at)));
        let is_template = self.head(start, params).iter().any(|&at| tokens.is(at, "template"));
        self.result.has_kernel_templates |=
            is_template || (params..tokens.after(params)).any(|at| tokens.is(at, "auto"));
        let Some(open) = shape.body else { return Ok(None) };
        self.hide_warnings(start..params);
        let params = self.named_params(params);
        let types: Vec<String> = params.iter().map(|(name, dots)| format!("decltype({name}){dots}")).collect();
        let values: String = params.iter().map(|(name, dots)| format!(", {name}{dots}")).collect();
        let types = types.join(", ");
        let stub = format!("{{ static char {KERNEL_HANDLE}; ::__gpuc_launch<{types}>(&{KERNEL_HANDLE}{values}); }}");
        let body = open..tokens.after(open);
        self.replace(body.clone(), stub.as_bytes());
        Ok(Some(body))
    }

    /// The position of the name that ends before `end`, and may have template arguments.
    pub(super) fn name_before(&self, end: usize) -> Option<usize> {
        let tokens = self.tokens;
        let mut depth = 0;
        let is_outside = |&at: &usize| {
            depth += i32::from(tokens.is(at, ">"));
            let is_outside = depth == 0;
            depth -= i32::from(tokens.is(at, "<"));
            is_outside || tokens.is(at, ";")
        };
        tokens.level_before(end).find(is_outside).filter(|&at| tokens.is_word(at))
    }

    /// The host reaches a managed variable through a reference of its name. The declaration itself makes a stand-in
    /// with the same type, whose address the runtime knows the variable by.
    fn managed_variables(&mut self, start: usize, end: usize) -> Result<(), Failure> {
        let tokens = self.tokens;
        let head = self.head(start, end);
        let says = |word| head.iter().any(|&at| tokens.is(at, word));
        if says("template") {
            return self.error(start, "a `__managed__` variable template is not supported");
        }
        let is_defined = !says("extern") || says("=");
        let storage = ["static", "inline"].into_iter().find(|word| says(word)).unwrap_or_default();
        let mut references = String::new();
        for at in self.declared_names(start..end) {
            let name = String::from_utf8_lossy(tokens.text(at));
            let own = format!("{MANAGED_PREFIX}{name}");
            references += &match is_defined {
                true => format!(
                    " {storage} decltype({own}) &{name} = *(decltype({own}) *)::__gpuc_managed((const void *)&{own});"
                ),
                false => format!(" extern decltype({own}) &{name};"),
            };
            let bytes = tokens.bytes(at..at + 1);
            self.edits.push((bytes, own.into_bytes()));
        }
        let after = tokens.bytes(end..end + 1).end;
        self.edits.push((after..after, references.into_bytes()));
        Ok(())
    }
}
