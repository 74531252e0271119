//! The stages that read or write machine code. Only the module of an instruction set, such as `fermi`, knows that set.

mod fermi;
mod link;
mod read;
mod resources;
mod toolchain;
mod write;

use gpuc_base::{Arch, Code, Diagnostic, InstructionSet, Span};

pub(crate) use link::link_and_measure;
pub(crate) use read::{ptx_without_cubin, read, read_cubin};
pub use resources::Resources;
pub(crate) use resources::thread_count;
pub(crate) use toolchain::ListingStyle;
use toolchain::Toolchain;
pub(crate) use write::build;

/// The tools for an architecture. One that has no machine code gets the default's, which refuse its cubins.
pub(crate) fn toolchain(arch: Arch) -> &'static dyn Toolchain {
    match arch.instruction_set() {
        Some(InstructionSet::Fermi) => &fermi::Fermi,
        Some(InstructionSet::Modern) | None => toolchain(Arch::DEFAULT_FOR_MACHINE_CODE),
    }
}

/// Lists the architectures that have machine code, for a message. `conjunction` comes before the last one.
pub(crate) fn list_architectures(conjunction: &str) -> String {
    let mut names: Vec<String> = Arch::all().filter(|arch| arch.has_back_end()).map(|arch| arch.to_string()).collect();
    let last = names.pop().unwrap_or_default();
    format!("{} {conjunction} {last}", names.join(", "))
}

fn input_error(message: String) -> Diagnostic {
    Diagnostic::error(Code::Input, Span::NONE, message)
}
