//! The tools that a compile needs for one instruction set.

use gpuc_backend_sass::Compiled;
use gpuc_base::{Arch, FileId};
use gpuc_graph::Graph;
use gpuc_isa_cubin::{Cubin, Function, ImageError};
use gpuc_middle::Module;

use crate::job::Job;

/// What a listing shows beside the instructions.
#[derive(Clone, Copy)]
pub struct ListingStyle<'a> {
    pub encodings: bool,
    pub live_registers: bool,
    /// The text of each file that the cubin's line table names, where it is known.
    pub sources: &'a [Option<String>],
}

impl ListingStyle<'_> {
    pub fn of(job: &Job) -> ListingStyle<'static> {
        ListingStyle { encodings: job.settings.show_encoding, live_registers: job.settings.show_live, sources: &[] }
    }
}

/// Each instruction set has one module that implements this. A method that takes the job reports its errors there.
pub trait Toolchain {
    /// Runs the back end on an optimised module.
    fn compile(&self, job: &mut Job, module: Module) -> Option<Compiled>;

    /// Reads a cubin, and checks it against the limits of the instruction set.
    fn read(&self, bytes: &[u8]) -> Result<Cubin, ImageError>;

    /// `arch` applies unless the listing names its own.
    fn assemble(&self, job: &mut Job, file: FileId, arch: Arch) -> Option<Cubin>;
    fn assemble_raw(&self, job: &mut Job, file: FileId) -> Option<Vec<u8>>;
    /// Reports the scheduling hazards of a cubin from the input `name`, where the hardware leaves those to the code.
    fn check_hazards(&self, _job: &mut Job, _cubin: &Cubin, _name: &str) {}
    fn disassemble(&self, cubin: &Cubin, style: ListingStyle) -> String;
    fn disassemble_raw(&self, code: &[u8], style: ListingStyle) -> Result<String, String>;

    /// Removes the kernels whose symbols are not wanted.
    fn keep_kernels(&self, cubin: &mut Cubin, is_wanted: &dyn Fn(&str) -> bool);
    /// Whether anything in the cubin depends on the width of an address.
    fn has_generic_addresses(&self, cubin: &Cubin) -> bool;
    /// Binds the calls between functions, after cubins have been merged. `is_new` is false for a lone input.
    fn resolve_calls(&self, cubin: &mut Cubin, is_new: bool) -> Result<(), ImageError>;
    /// Finds a function that is called, and that neither the cubin nor the driver defines.
    fn undefined_call<'a>(&self, cubin: &'a Cubin) -> Option<&'a str>;

    fn control_flow(&self, function: &Function) -> Graph;
    /// Fails with a message if the graph would be too large.
    fn data_flow(&self, function: &Function) -> Result<Graph, String>;
}
