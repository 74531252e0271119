//! The three outcomes of a substitution: success, a failure in the immediate context, and a hard error.
//!
//! A failure's diagnostics are taken back. A hard error's stay, so the compile fails whatever the caller goes on to
//! choose. An error is hard if it says that gpuc lacks something or has reached a limit, or if it arises while the body
//! of a class, a function or a variable is instantiated.

use gpuc_base::{Code, Diagnostic, Label, Severity, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::limits;
use gpuc_frontend_core::names::Name;
use gpuc_frontend_core::types::Type;

use super::Arg;
use crate::{HasState, Parser};

/// The most labels that a chain of instantiations adds to one diagnostic.
const LONGEST_CHAIN: usize = 12;

/// Why the last candidate was not viable.
#[derive(Clone, Default)]
pub enum Rejection<'a> {
    #[default]
    Count,
    /// The argument at this position does not convert to this type.
    Conversion(usize, Type),
    Object,
    Explicit,
    NotTemplate,
    /// The argument at this position does not have the form of this dependent type.
    Shape(usize, Type),
    Conflict(Name, [Arg<'a>; 2]),
    Undeduced(Name),
    Substitution(Option<Box<Diagnostic>>),
    /// This atomic constraint is false.
    Constraint(Arg<'a>),
}

fn is_hard(diagnostic: &Diagnostic) -> bool {
    diagnostic.severity == Severity::Error
        && matches!(diagnostic.code, Code::Unsupported | Code::Limit | Code::Internal | Code::Syntax)
}

impl<'a> Parser<'_, 'a> {
    /// Runs `work` as an immediate context. On a failure it returns `None`, and notes the reason as the rejection.
    pub(crate) fn substitution<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let kept = self.diagnostics.borrow().as_slice().len();
        let errors = self.error_count();
        let state = self.cx.c_mut();
        let hard_errors = state.hard_errors;
        let explains = state.explains;
        let outer = (
            std::mem::replace(&mut state.is_substituting, true),
            std::mem::replace(&mut state.body.is_unevaluated, true),
            std::mem::take(&mut state.skips_access),
            std::mem::replace(&mut self.cx.omits_types, !explains),
            std::mem::replace(&mut self.cx.is_pedantic, true),
        );
        self.cx.tentative_depth += 1;
        let result = work(self);
        self.cx.tentative_depth -= 1;
        self.cx.omits_types = outer.3;
        self.cx.is_pedantic = outer.4;
        let state = self.cx.c_mut();
        state.is_substituting = outer.0;
        state.body.is_unevaluated = outer.1;
        state.skips_access = outer.2;
        let has_failed = self.error_count() > errors;
        if self.diagnostics.borrow().as_slice().len() > kept {
            let mut found = self.cx.diagnostics.get_mut().split_off(kept);
            // What follows a hard error only says that the candidate failed.
            let hard_end = found
                .iter()
                .rposition(is_hard)
                .map(|at| at + 1)
                .max((self.c().hard_errors != hard_errors).then(|| self.c().hard_end.saturating_sub(kept)));
            found.truncate(hard_end.unwrap_or(usize::MAX).max(1));
            found.retain(|diagnostic| diagnostic.severity == Severity::Error);
            if hard_end.is_some() {
                self.cx.diagnostics.get_mut().extend(found);
                self.note_hard_error();
            } else if has_failed {
                let reason = found.into_iter().next().filter(|_| explains).map(Box::new);
                self.cx.c_mut().rejection = Rejection::Substitution(reason);
            }
        }
        result.ok().filter(|_| !has_failed)
    }

    #[inline]
    pub(crate) fn is_substituting(&self) -> bool {
        self.c().is_substituting
    }

    /// Reports an error that no substitution may hide.
    pub(crate) fn report_hard(&mut self, diagnostic: Diagnostic) -> Failed {
        self.report(diagnostic);
        self.note_hard_error();
        Failed
    }

    /// Makes the errors so far hard ones.
    pub(crate) fn note_hard_error(&mut self) {
        let end = self.diagnostics.borrow().as_slice().len();
        let state = self.cx.c_mut();
        state.hard_errors += 1;
        state.hard_end = end;
    }

    pub(crate) fn reject<T>(&mut self, reason: Rejection<'a>) -> Option<T> {
        self.cx.c_mut().rejection = reason;
        None
    }

    /// Counts one more level of instantiation around `work`.
    pub(crate) fn deeper<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let templates = &mut self.cx.c_mut().templates;
        if templates.depth >= limits::TEMPLATE_DEPTH || templates.count > limits::TEMPLATE_INSTANCES {
            // From here on nothing is instantiated, so that the search among candidates cannot go on for ever.
            templates.count = u32::MAX;
            let depth = limits::TEMPLATE_DEPTH;
            let count = limits::TEMPLATE_INSTANCES;
            let message =
                format!("templates need one another more than {depth} deep, or have more than {count} instances");
            return Err(self.report_hard(Diagnostic::error(Code::Limit, span, message)));
        }
        templates.depth += 1;
        let result = gpuc_base::with_stack(|| work(self));
        self.cx.c_mut().templates.depth -= 1;
        result
    }

    pub(crate) fn count_instance(&mut self, arguments: usize) {
        let count = &mut self.cx.c_mut().templates.count;
        let weight = 1 + (arguments / limits::PACKED_PER_INSTANCE) as u32;
        *count = count.saturating_add(if arguments > limits::TEMPLATE_ARGUMENTS { u32::MAX } else { weight });
    }

    /// Counts the first use of an instantiated function. Its body is checked later, but lies one level deeper than the
    /// body that uses it.
    pub(crate) fn count_body(&mut self, id: gpuc_frontend_core::entity::FunctionId<'a>) {
        let user = self.frame.function;
        let state = self.cx.c_mut();
        let depth = 1 + user.and_then(|user| state.body_depths.get(&user).copied()).unwrap_or(0);
        if let std::collections::hash_map::Entry::Vacant(entry) = state.body_depths.entry(id) {
            entry.insert(depth);
            let weight = if depth > limits::TEMPLATE_DEPTH { u32::MAX } else { limits::INSTANCES_PER_BODY };
            state.templates.count = state.templates.count.saturating_add(weight);
        }
    }

    /// Runs `work` outside any immediate context. Its errors are hard, and each gets a label at `span`, with the text
    /// that `describe` gives. On an error, the result is the diagnostics that were reported.
    pub(crate) fn instantiating<T>(
        &mut self,
        span: Span,
        describe: impl FnOnce(&Self) -> Option<String>,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T, Vec<Diagnostic>> {
        let kept = self.diagnostics.borrow().as_slice().len();
        let errors = self.error_count();
        let omits_types = std::mem::take(&mut self.cx.omits_types);
        let rejects_overflow = std::mem::take(&mut self.cx.rejects_overflow);
        let is_pedantic = std::mem::take(&mut self.cx.is_pedantic);
        let state = self.cx.c_mut();
        let outer = (std::mem::take(&mut state.is_substituting), std::mem::take(&mut state.explains));
        let result = match self.deeper(span, work) {
            Ok(value) if self.error_count() == errors => Ok(value),
            _ => {
                let mut found = self.cx.diagnostics.get_mut().split_off(kept);
                // An error inside the library is the user's to mend, so it is reported at the user's line.
                for diagnostic in found.iter_mut().filter(|it| !self.is_users(it.span) && self.is_users(span)) {
                    diagnostic.span = span;
                }
                let has_room = |it: &Diagnostic| it.severity == Severity::Error && it.labels.len() < LONGEST_CHAIN;
                if let Some(text) = found.iter().any(has_room).then(|| describe(self)).flatten() {
                    for diagnostic in
                        found.iter_mut().filter(|it| has_room(it) && self.is_users(span) && it.span != span)
                    {
                        diagnostic.labels.push(Label { span, text: text.clone() });
                    }
                }
                self.cx.diagnostics.get_mut().extend(found.clone());
                self.note_hard_error();
                Err(found)
            }
        };
        let state = self.cx.c_mut();
        (state.is_substituting, state.explains) = outer;
        self.cx.omits_types = omits_types;
        self.cx.rejects_overflow = rejects_overflow;
        self.cx.is_pedantic = is_pedantic;
        result
    }

    /// Enforces a rule that nvcc only warns of, or that CUDA's own headers break. It holds in a substitution, where
    /// breaking it decides which overload is chosen.
    pub(crate) fn check_rule(
        &mut self,
        span: Span,
        message: &str,
        is_broken: impl FnOnce(&mut Self) -> bool,
    ) -> Result<()> {
        if self.is_substituting() && is_broken(self) { self.fail(Code::Type, span, message) } else { Ok(()) }
    }

    /// Enforces a rule of C++ that C lacks.
    pub(crate) fn check_cpp_rule(
        &mut self,
        span: Span,
        message: &str,
        is_broken: impl FnOnce(&mut Self) -> bool,
    ) -> Result<()> {
        if self.cpp && !self.is_library && is_broken(self) { self.fail(Code::Type, span, message) } else { Ok(()) }
    }
}
