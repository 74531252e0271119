//! Checks a cubin against what the chips and the listing can hold.

use gpuc_base::{AddressSize, InstructionSet};
use gpuc_isa_cubin::{Cubin, Function, ImageError, Segment, Space, fault};
use gpuc_isa_modern::INSTRUCTION_BYTES;

pub mod limits {
    //! The limits that apply to these cubins and listings.

    /// The code of one function.
    pub const CODE_BYTES: usize = 64 << 20;
    /// The edges of a data-flow graph, and the instructions that are visited to find them.
    pub const GRAPH_EDGES: usize = 1_000_000;
    pub const GRAPH_VISITS: usize = 1 << 26;
    /// ELF numbers its sections with 16 bits, and keeps the highest numbers for itself.
    pub(crate) const SECTIONS: usize = 0xff00;
    /// An info record has 16 bits for its length, of which a symbol may take four bytes.
    pub(crate) const RECORD_BYTES: usize = 0xffff - 4;
}

const BANK_BYTES: u64 = 1 << 16;

/// Reads a cubin for sm_75 or later, with its layout.
pub fn read(bytes: &[u8]) -> Result<Cubin, ImageError> {
    let cubin = Cubin::read(bytes)?;
    if cubin.arch.instruction_set() != Some(InstructionSet::Modern) || cubin.arch.first_ptx_version().is_none() {
        return fault(format!("gpuc does not know the machine code of {}", cubin.arch));
    }
    validate(&cubin)?;
    cubin.with_layout(bytes)
}

pub fn validate(cubin: &Cubin) -> Result<(), ImageError> {
    if cubin.address_size != AddressSize::Bits64 {
        return fault(format!("a cubin for {} must have addresses of 64 bits", cubin.arch));
    }
    if cubin.functions.len() > gpuc_isa_cubin::limits::FUNCTIONS {
        return fault(format!("a cubin holds {} functions at most", gpuc_isa_cubin::limits::FUNCTIONS));
    }
    for function in &cubin.functions {
        validate_function(cubin, function).or_else(|cause| fault(format!("`{}` {cause}", function.name)))?;
    }
    let mut stored = 0;
    for segment in cubin.functions.iter().flat_map(|function| &function.segments).chain(&cubin.segments) {
        let name = segment.space.section_name();
        if segment.size > most_bytes(segment.space) {
            return fault(format!("the section `{name}` has more than {} bytes", most_bytes(segment.space)));
        }
        if segment.space.has_data() && segment.data.len() as u64 != segment.size {
            return fault(format!("the section `{name}` is not in the file"));
        }
        stored += segment.data.len();
        validate_variables(segment)?;
    }
    if stored > gpuc_isa_cubin::limits::IMAGE_BYTES {
        return fault(format!("a cubin holds {} bytes of data at most", gpuc_isa_cubin::limits::IMAGE_BYTES));
    }
    Ok(())
}

pub fn most_bytes(space: Space) -> u64 {
    match space {
        Space::Constant(_) => BANK_BYTES,
        Space::Shared | Space::Local => 1 << 24,
        Space::GlobalInit => gpuc_isa_cubin::limits::IMAGE_BYTES as u64,
        Space::Global => 1 << 40,
    }
}

/// In an object file, the offset of a shared variable is only its alignment.
fn validate_variables(segment: &Segment) -> Result<(), ImageError> {
    let end = |offset: u64, size: u64| if segment.space == Space::Shared { size } else { offset.saturating_add(size) };
    match segment.variables.iter().find(|variable| end(variable.offset, variable.size) > segment.size) {
        Some(variable) => fault(format!("the variable `{}` lies outside its section", variable.name)),
        None => Ok(()),
    }
}

fn validate_function(cubin: &Cubin, function: &Function) -> Result<(), String> {
    let target = cubin.arch.target();
    let length = function.code.len() as u64;
    let is_instruction = |offset: u64| offset.is_multiple_of(INSTRUCTION_BYTES) && offset < length;
    let rules = [
        (!function.name.is_empty(), "has no name".to_owned()),
        (length.is_multiple_of(INSTRUCTION_BYTES), format!("has {length} bytes of code, and an instruction has 16")),
        (function.code.len() <= limits::CODE_BYTES, format!("has more than {} bytes of code", limits::CODE_BYTES)),
        (function.registers <= target.thread_registers, format!("has more than {} registers", target.thread_registers)),
        (function.barriers <= 16, "has more than 16 barriers".to_owned()),
        (
            function.param_bytes <= target.parameter_bytes,
            format!("has more than {} bytes of parameters", target.parameter_bytes),
        ),
        (function.params.len() <= usize::from(u16::MAX), "has too many parameters".to_owned()),
        (
            function.routines.iter().all(|it| is_instruction(it.offset)),
            "has a routine that starts at no instruction".to_owned(),
        ),
        (
            function.lines.iter().all(|it| is_instruction(it.address.into())),
            "has a source line that starts at no instruction".to_owned(),
        ),
        (
            function.records.iter().all(|it| it.data.len() <= limits::RECORD_BYTES),
            "has an info record that is too long".to_owned(),
        ),
        (4 * function.externs.len() <= limits::RECORD_BYTES, "calls too many external routines".to_owned()),
    ];
    rules.into_iter().find(|rule| !rule.0).map_or(Ok(()), |rule| Err(rule.1))
}
