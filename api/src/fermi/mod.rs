//! The way to and from Fermi machine code.

use gpuc_base::{Code, Diagnostic, Span};
use gpuc_middle::Module;

use crate::job::Job;
use crate::{Emit, Source};

/// Gives the output when it, or an input, is machine code. `module` is what the other inputs gave, as read.
pub(crate) fn build(job: &mut Job, _module: Option<Module>, _machine: &[&Source], _emit: Emit) -> Option<Vec<u8>> {
    job.fail(Diagnostic::error(Code::Unsupported, Span::NONE, "Fermi machine code is not supported yet"))
}
