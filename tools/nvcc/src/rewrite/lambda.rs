//! Rewrites the `__device__` lambdas of host code.
//!
//! Each is wrapped in a class whose template arguments give its position in its function. The symbol of a kernel that
//! takes the lambda then says which one it is. `[=]` becomes the list of what the device's compiler has captured, so
//! that both sides lay the closure out alike.

use std::ops::Range;

use super::Rewriter;
use super::declaration::DEVICE_ONLY;
use super::parameter::elements;
use crate::Failure;

impl Rewriter<'_> {
    /// The start of the lambda in whose head this qualifier stands.
    pub(super) fn lambda_around(&self, qualifier: usize) -> Option<usize> {
        let tokens = self.tokens;
        let mut last = qualifier.checked_sub(1)?;
        last -= usize::from(tokens.is(last, "mutable"));
        if tokens.is(last, ")") {
            last = tokens.partner(last).checked_sub(1)?;
        }
        let open = tokens.partner(last);
        (tokens.is(last, "]") && !tokens.is(open + 1, "[") && tokens.before(open) != b"operator").then_some(open)
    }

    pub(super) fn lambda(&mut self, start: usize) -> Result<Option<Range<usize>>, Failure> {
        let tokens = self.tokens;
        let Some(open) =
            tokens.level(start).find(|&at| tokens.is_among(at, &["{", ";"])).filter(|&at| tokens.is(at, "{"))
        else {
            return self.error(start, "this lambda has no body");
        };
        let body = open..tokens.after(open);
        self.handled_until = open;
        if !self.has_qualifier(start..open, "__device__") || start < self.lambda_until.max(self.device_until) {
            return Ok(None);
        }
        self.lambda_until = body.end;
        let home = self.function_around(start);
        let (number, position) =
            (self.lambda_homes.len(), self.lambda_homes.iter().rev().take_while(|&&it| it == home).count());
        self.lambda_homes.push(home);
        self.insert_before(start, format!("::__gpuc_wrap<{number}, {position}>(").as_bytes(), true);
        self.hide_warnings(start..open);
        self.list_captures(start, number)?;
        self.insert_after(body.end - 1, b")");
        if self.has_qualifier(start..open, "__host__") {
            return Ok(None);
        }
        // The host needs the body only to know the type of the result.
        let states_result =
            tokens.level(start).take_while(|&at| at < open).any(|at| tokens.is(at, "->") && !tokens.is(at + 1, "auto"));
        if !states_result && body.clone().any(|at| tokens.is(at, "return") && !tokens.is(at + 1, ";")) {
            self.device_until = body.end;
            return Ok(None);
        }
        self.replace(body.clone(), DEVICE_ONLY);
        Ok(Some(body))
    }

    fn list_captures(&mut self, open: usize, number: usize) -> Result<(), Failure> {
        let tokens = self.tokens;
        let listed = elements(tokens, open + 1..tokens.partner(open));
        if let Some(capture) = listed.iter().find(|capture| tokens.is(capture.start, "&")) {
            return self.error(capture.start, "a `__device__` lambda cannot capture the host's variables by reference");
        }
        let Some((_, explicit)) = listed.split_first().filter(|_| tokens.is(open + 1, "=")) else { return Ok(()) };
        self.result.has_default_captures = true;
        let Some(names) = self.captures.get(&number) else { return Ok(()) };
        let written = explicit.iter().map(|capture| &tokens.source[tokens.bytes(capture.clone())]);
        let all: Vec<&[u8]> = written.chain(names.iter().skip(explicit.len()).map(String::as_bytes)).collect();
        self.edits.push((tokens.bytes(open + 1..tokens.partner(open)), all.join(&b", "[..])));
        Ok(())
    }

    /// The `{` of the outermost function's body around a token.
    fn function_around(&self, mut at: usize) -> usize {
        let tokens = self.tokens;
        let mut outermost = 0;
        while let Some(open) = tokens.level_before(at).last().map_or(at, |first| tokens.partner(first)).checked_sub(1) {
            if tokens.is(open, "{") && !self.holds_declarations(open) {
                outermost = open;
            }
            at = open;
        }
        outermost
    }

    /// Whether these braces are those of a namespace, a class or `extern "C"`.
    fn holds_declarations(&self, open: usize) -> bool {
        let tokens = self.tokens;
        let head: Vec<usize> = tokens.level_before(open).take_while(|&at| !tokens.is_among(at, &[";", "}"])).collect();
        let is_key = |&at: &usize| {
            tokens.is_among(at, &["struct", "class", "union"]) && !matches!(tokens.before(at), b"<" | b",")
        };
        let ends_declarator =
            tokens.is_among(open.wrapping_sub(1), &[")", "const", "noexcept", "override", "try", "&"]);
        tokens.before(open).starts_with(b"\"")
            || head.iter().any(|&at| tokens.is(at, "namespace"))
            || head.iter().any(is_key) && !ends_declarator && !head.iter().any(|&at| tokens.is(at, "->"))
    }
}
