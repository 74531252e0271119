//! Errors and warnings, as data.

use crate::{Span, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        }
    }
}

/// What every internal error ends with.
pub const OUR_FAULT: &str = "this is a fault in gpuc, not in your program. Please report it where you got gpuc, with the \
                             output of `gpuc --version`, the command line and the input";

macro_rules! codes {
    ($($variant:ident $name:literal,)*) => {
        /// The kind of a diagnostic, which docs/diagnostics.md explains.
        /// Users' tools match on the names, so a name never changes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Code {
            $($variant,)*
        }

        impl Code {
            pub const ALL: &[Code] = &[$(Code::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Code::$variant => $name,)* }
            }
        }
    };
}

codes! {
    Input "input",
    Syntax "syntax",
    Preprocessor "preprocessor",
    UnknownName "unknown-name",
    AmbiguousName "ambiguous-name",
    Redefinition "redefinition",
    Undefined "undefined",
    Type "type",
    Arguments "arguments",
    NotConstant "not-constant",
    Range "range",
    Declaration "declaration",
    Misplaced "misplaced",
    StaticAssertion "static-assertion",
    OldStyle "old-style",
    UnknownInstruction "unknown-instruction",
    Operand "operand",
    Architecture "architecture",
    Resources "resources",
    Hazard "hazard",
    NoKernel "no-kernel",
    Suspicious "suspicious",
    UnusedVariable "unused-variable",
    UnsetVariable "unset-variable",
    DivergentBarrier "divergent-barrier",
    AccidentalDouble "accidental-double",
    Unsupported "unsupported",
    Limit "limit",
    Internal "internal",
}

impl Code {
    pub fn named(name: &str) -> Option<Code> {
        Code::ALL.iter().copied().find(|code| code.name() == name)
    }

    /// Whether this is advice on valid code. New releases add more advice, so a plain `-Werror` leaves it a warning.
    pub fn is_advice(self) -> bool {
        matches!(self, Code::UnusedVariable | Code::UnsetVariable | Code::DivergentBarrier | Code::AccidentalDouble)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

/// An edit that probably fixes the error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub span: Span,
    pub replacement: String,
}

/// An error or a warning. It is boxed, so that a `Result` with this error type stays small.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Details {
    pub severity: Severity,
    pub code: Code,
    pub span: Span,
    pub message: String,
    pub labels: Vec<Label>,
    pub help: Option<String>,
    pub fix: Option<Fix>,
}

impl std::ops::Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl std::ops::DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

impl Diagnostic {
    #[cold]
    pub fn new(severity: Severity, code: Code, span: Span, message: impl Into<String>) -> Diagnostic {
        let message = message.into();
        let help = (code == Code::Internal).then(|| OUR_FAULT.to_owned());
        Diagnostic(Box::new(Details { severity, code, span, message, labels: Vec::new(), help, fix: None }))
    }

    pub fn error(code: Code, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Error, code, span, message)
    }

    pub fn warning(code: Code, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Warning, code, span, message)
    }

    /// Points at another place that is involved.
    pub fn label(mut self, span: Span, text: impl Into<String>) -> Diagnostic {
        self.labels.push(Label { span, text: text.into() });
        self
    }

    pub fn help(mut self, text: impl Into<String>) -> Diagnostic {
        self.help = Some(text.into());
        self
    }

    pub fn fix(mut self, span: Span, replacement: impl Into<String>) -> Diagnostic {
        self.fix = Some(Fix { span, replacement: replacement.into() });
        self
    }
}

/// What one run has to report, in the order found.
#[derive(Debug, Default)]
pub struct Diagnostics {
    list: Vec<Diagnostic>,
    errors: usize,
}

impl Diagnostics {
    pub fn push(&mut self, diagnostic: Diagnostic) {
        if self.is_full() {
            return;
        }
        self.errors += usize::from(diagnostic.severity == Severity::Error);
        self.list.push(diagnostic);
        if self.is_full() {
            let message = format!("stopped reporting after {} errors", limits::ERRORS);
            self.list.push(Diagnostic::new(Severity::Note, Code::Limit, Span::NONE, message));
        }
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub fn error_count(&self) -> usize {
        self.errors
    }

    /// Whether further diagnostics are dropped, so that a parser may as well stop.
    pub fn is_full(&self) -> bool {
        self.errors >= limits::ERRORS
    }

    pub fn as_slice(&self) -> &[Diagnostic] {
        &self.list
    }

    /// Removes and returns all but the first `kept` diagnostics, as after a tentative parse.
    pub fn split_off(&mut self, kept: usize) -> Vec<Diagnostic> {
        let taken = self.list.split_off(kept);
        self.errors -= taken.iter().filter(|diagnostic| diagnostic.severity == Severity::Error).count();
        taken
    }

    pub fn into_vec(self) -> Vec<Diagnostic> {
        self.list
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, diagnostics: I) {
        for diagnostic in diagnostics {
            self.push(diagnostic);
        }
    }
}
