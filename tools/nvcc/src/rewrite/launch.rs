//! Rewrites `kernel<<<shape>>>(arguments)` as two calls: one that notes the shape, and one of the kernel's stub.

use super::Rewriter;
use crate::Failure;

/// Words that may stand before an expression, and are no part of it.
const STATEMENT_WORDS: [&str; 10] =
    ["if", "else", "for", "while", "do", "switch", "return", "constexpr", "case", "co_return"];

impl Rewriter<'_> {
    pub(super) fn launch(&mut self, open: usize) -> Result<(), Failure> {
        let tokens = self.tokens;
        let mut has_comma = false;
        let is_close = |&at: &usize| {
            has_comma |= tokens.is(at, ",");
            has_comma && (at..at + 3).all(|at| tokens.is(at, ">")) && tokens.is(at + 3, "(")
        };
        let Some(close) = tokens.level(open + 2).take_while(|&at| !tokens.is(at, ";")).find(is_close) else {
            return self.error(open, "a launch is written `kernel<<<grid, block>>>(arguments)`");
        };
        let Some(callee) = self.operand_start(open) else { return self.error(open, "`<<<` needs a kernel before it") };
        if callee + 1 == open && self.is_plain_function(callee) {
            let name = String::from_utf8_lossy(tokens.text(callee));
            return self.error(callee, &format!("`{name}` is not `__global__`, so it cannot be launched"));
        }
        let shape = tokens.bytes(open + 2..close);
        let marker = tokens.marker(open + 2, shape.start, false);
        let push = [b"(__cudaPushCallConfiguration(", &marker[..], &tokens.source[shape], b") ? (void)0 :"].concat();
        self.insert_before(callee, &push, false);
        self.replace(open..close + 3, b"");
        self.insert_after(tokens.partner(close + 3), b")");
        Ok(())
    }

    /// Whether the latest declaration of this name is that of a function which is no kernel.
    fn is_plain_function(&self, name: usize) -> bool {
        let tokens = self.tokens;
        let text = tokens.text(name);
        let declares = |&at: &usize| {
            tokens.text(at) == text && (tokens.is_word(at - 1) || matches!(tokens.before(at), b"*" | b"&"))
        };
        !self.kernels.contains(text)
            && (1..name).rfind(declares).is_some_and(|at| tokens.is(at + 1, "(") && tokens.before(at) == b"void")
    }

    /// Whether the token can be the last of an operand, so that what follows it goes on with that operand.
    fn ends_operand(&self, at: usize) -> bool {
        let tokens = self.tokens;
        match tokens.text(at) {
            b")" => !tokens.is_among(tokens.partner(at).wrapping_sub(1), &STATEMENT_WORDS),
            b"]" | b">" => true,
            _ => tokens.is_word(at) && !tokens.is_among(at, &STATEMENT_WORDS),
        }
    }

    /// Where the postfix expression that ends before `end` starts.
    fn operand_start(&self, mut end: usize) -> Option<usize> {
        let tokens = self.tokens;
        loop {
            let last = end.checked_sub(1)?;
            if tokens.is_among(last, &[")", "]"]) {
                end = tokens.partner(last);
            } else {
                end = self.name_before(end)?;
                end -= usize::from(tokens.before(end) == b"template");
                if !matches!(tokens.before(end), b"::" | b"." | b"->") {
                    return Some(end);
                }
                end -= 1;
            }
            if !self.ends_operand(end.wrapping_sub(1)) {
                return Some(end);
            }
        }
    }
}
