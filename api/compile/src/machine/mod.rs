//! The stages that read or write machine code. Only the module of an instruction set, such as `fermi`, knows that set.

mod fermi;
mod graphs;
mod link;
mod modern;
mod read;
mod resources;
mod toolchain;
mod write;

use gpuc_base::{Arch, Code, Diagnostic, InstructionSet, Span};

pub(crate) use link::{link, link_and_measure};
pub(crate) use read::{check_image, fatbin_with_kernel, ptx_without_cubin, read, read_cubin};
pub use resources::Resources;
pub(crate) use resources::thread_count;
pub(crate) use toolchain::ListingStyle;
use toolchain::Toolchain;
pub(crate) use write::{build, unless_ptx_will_do};

/// The tools for an architecture. One that has no machine code gets the default's, which refuse its cubins.
pub(crate) fn toolchain(arch: Arch) -> Box<dyn Toolchain> {
    match arch.instruction_set() {
        Some(InstructionSet::Fermi) => Box::new(fermi::Fermi),
        Some(InstructionSet::Modern) => Box::new(modern::Modern(arch)),
        None => toolchain(Arch::DEFAULT_FOR_MACHINE_CODE),
    }
}

/// Lists the architectures that gpuc has machine code for. `conjunction` comes before the last one.
fn list_readable(conjunction: &str) -> String {
    let known = Arch::all().filter(|arch| arch.instruction_set().is_some());
    let mut names: Vec<String> = known.map(|arch| arch.to_string()).collect();
    let last = names.pop().unwrap_or_default();
    format!("{} {conjunction} {last}", names.join(", "))
}

pub(crate) fn no_instruction_set(arch: Arch) -> Diagnostic {
    let message = format!("gpuc has machine code for {} only, not for {arch}", list_readable("and"));
    Diagnostic::error(Code::Architecture, Span::NONE, message).help("the driver turns PTX into code for any GPU")
}

fn input_error(message: String) -> Diagnostic {
    Diagnostic::error(Code::Input, Span::NONE, message)
}
