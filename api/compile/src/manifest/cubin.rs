//! Reads the manifest of a cubin for any architecture, from its symbols and the records in its `.nv.info` sections.

use gpuc_isa_cubin::{Cubin, Function, ImageError, Param, Space};

use super::{Cooperation, Kernel, Manifest, Needs, Parameter, ParameterKind, Variable};

pub fn read(bytes: &[u8]) -> Result<Manifest, ImageError> {
    let cubin = Cubin::read_metadata(bytes)?;
    let kernels = cubin.kernels().map(kernel).collect();
    let mut manifest = Manifest { address_size: cubin.address_size, kernels, ..Manifest::default() };
    for segment in cubin.segments.into_iter().filter(|segment| !matches!(segment.space, Space::Shared | Space::Local)) {
        for variable in segment.variables {
            if let Space::Constant(_) = segment.space {
                manifest.constant_bytes = manifest.constant_bytes.saturating_add(variable.size);
            }
            manifest.variables.push(Variable { name: variable.name, bytes: variable.size });
        }
    }
    Ok(manifest)
}

fn kernel(function: &Function) -> Kernel {
    let mut needs = Needs { has_dynamic_stack: function.stack_bytes.is_none(), ..Needs::default() };
    if function.synchronises_groups() {
        needs.cooperation = Cooperation::Possible;
    }
    for name in &function.externs {
        needs |= Needs::of_system_call(name);
    }
    let parameter = |&Param { offset, size, .. }: &Param| Parameter {
        name: String::new(),
        kind: ParameterKind::Bits,
        offset,
        bytes: size,
    };
    Kernel { name: function.name.clone(), parameters: function.params.iter().map(parameter).collect(), needs }
}
