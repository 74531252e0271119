//! `#pragma` and `_Pragma`. A pragma that can change a result or a layout is obeyed or refused. One that cannot is
//! dropped, and one that gpuc does not know gets a warning.

use gpuc_base::{Code, Diagnostic, Span};

use super::Preprocessor;
use super::macros::Slot;
use crate::extensions::{is_listed, only_tunes_speed};
use crate::names::n;
use crate::token::{Mode, Token, TokenKind};

/// The first words of pragmas that concern only diagnostics, speed, editors, or the host's compiler and linker.
/// OpenMP and OpenACC need a flag that gpuc lacks, and gcc too drops their pragmas without it.
const HARMLESS: &str = "warning message region endregion mark ident comment deprecated detect_mismatch intrinsic \
    function inline_depth inline_recursion auto_inline optimize runtime_checks check_stack ivdep loop vector novector \
    simd omp acc fenv_access diag_suppress diag_default diag_error diag_warning diag_remark diag_once diagnostic \
    nv_diag_suppress nv_diag_default nv_diag_error nv_diag_warning nv_diag_remark nv_diag_once nv_diagnostic \
    nv_exec_check_disable hd_warning_disable nv_abi nv_hdrstop hdrstop";

/// The second words of harmless pragmas that start with `GCC` or `clang`.
const HARMLESS_IN_GCC: &str = "diagnostic system_header visibility push_options pop_options reset_options target \
    ivdep novector unroll loop dependency deprecated assume_nonnull";

/// Pragmas that change a layout, a symbol or arithmetic in ways that gpuc does not support.
const REFUSED: &str = "ms_struct scalar_storage_order options align weak redefine_extname float_control \
    pointers_to_members vtordisp execution_character_set include_alias";

impl Preprocessor<'_, '_> {
    pub(super) fn pragma_operator(&mut self, operator: Token) -> Option<Token> {
        let [open, text, close] = [(); 3].map(|()| self.next_expanded());
        if open.name != n::LPAREN || text.kind != TokenKind::String || close.name != n::RPAREN {
            self.cx.error(Code::Preprocessor, operator.span, "`_Pragma` needs a string in brackets");
            return None;
        }
        let quoted = self.cx.text(text.name);
        let inner = &quoted[quoted.find('"')? + 1..quoted.len() - 1];
        // Libraries repeat such pragmas thousands of times.
        if inner.starts_with("GCC diagnostic ")
            || inner.starts_with("nv_") && is_listed(HARMLESS, inner.split(' ').next()?)
        {
            return None;
        }
        let inner = inner.replace("\\\"", "\"").replace("\\\\", "\\");
        let tokens = self.cx.lex_text(&inner, Mode::C, operator.span);
        self.pragma(&tokens, operator.span)
    }

    /// Handles a pragma, whose last token is `End`. Returns a token if the parser has to obey the pragma.
    pub(super) fn pragma(&mut self, tokens: &[Token], span: Span) -> Option<Token> {
        let words: Vec<&str> = tokens[..tokens.len() - 1].iter().map(|&token| self.spelling(token)).collect();
        match words[..] {
            [] => {}
            ["once"] => self.mark_once(),
            ["unroll" | "nounroll", ..] if self.mode != Mode::C => {}
            ["unroll" | "nounroll" | "pack", ..] => {
                let (&end, arguments) = tokens[1..].split_last()?;
                let expanded = [&tokens[..1], &self.expand_all(arguments, |_, token| token), &[end]].concat();
                return self.pragma_for_parser(&expanded, span);
            }
            ["STDC", "FP_CONTRACT", "ON" | "OFF" | "DEFAULT"]
            | ["clang", "fp", "contract", "(", "on" | "off" | "fast", ")"]
            | ["fp_contract", "(", "on" | "off", ")"] => return self.pragma_for_parser(tokens, span),
            [verb @ ("push_macro" | "pop_macro"), "(", name, ")"] => self.keep_macro(verb == "push_macro", name),
            ["GCC" | "clang", "poison", ..] => {
                for name in tokens[2..].iter().filter(|token| token.kind == TokenKind::Identifier) {
                    self.set_slot(name.name, Slot::Poisoned);
                }
            }
            ["GCC", kind @ ("error" | "warning"), ref text @ ..] => {
                let message = format!("#pragma GCC {kind} {}", text.join(" "));
                let make = if kind == "error" { Diagnostic::error } else { Diagnostic::warning };
                self.cx.report(make(Code::Preprocessor, span, message));
            }
            ["GCC", "optimize", ref options @ ..] if options.iter().all(|word| only_tunes_speed(word)) => {}
            // A device has no floating-point environment and no complex numbers, and its bytes have this order.
            ["STDC", "FENV_ACCESS" | "CX_LIMITED_RANGE", ..]
            | ["scalar_storage_order", "default" | "little", ..]
            | ["ms_struct", "off" | "reset"]
            | ["clang", "optimize", _] => {}
            ["GCC" | "clang", second, ..] if is_listed(HARMLESS_IN_GCC, second) => {}
            [first, ..] if is_listed(HARMLESS, first) => {}
            ["GCC", "optimize", ..] | ["clang", "fp" | "attribute", ..] | ["STDC" | "fp_contract", ..] => {
                self.refuse_pragma(&words, span)
            }
            [first, ..] if is_listed(REFUSED, first) => self.refuse_pragma(&words, span),
            [first, ..] => {
                let message = format!("`#pragma {}` is unknown, and is ignored", words.join(" "));
                let known = ["once", "unroll", "nounroll", "pack", "push_macro", "pop_macro"];
                self.cx.report(Diagnostic::warning(Code::UnknownName, span, message).likely_name(first, known));
            }
        }
        None
    }

    fn refuse_pragma(&self, words: &[&str], span: Span) {
        self.cx.error(Code::Unsupported, span, format!("`#pragma {}` is not supported", words.join(" ")));
    }

    fn pragma_for_parser(&mut self, tokens: &[Token], span: Span) -> Option<Token> {
        if self.mode != Mode::C {
            self.cx.error(Code::Misplaced, span, format!("this pragma is for C, and stands in {}", self.mode.name()));
            return None;
        }
        Some(self.cx.group_token(TokenKind::Pragma, Mode::C, tokens, span))
    }

    /// Obeys `push_macro` and `pop_macro`.
    fn keep_macro(&mut self, is_push: bool, quoted: &str) {
        let name = self.cx.names.intern(quoted.trim_matches('"'));
        if is_push {
            let slot = self.slot(name);
            self.table().pushed.push((name, slot));
        } else if let Some(at) = self.table().pushed.iter().rposition(|pushed| pushed.0 == name) {
            let (_, slot) = self.table().pushed.remove(at);
            self.set_slot(name, slot);
        }
    }
}
