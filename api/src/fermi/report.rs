//! What `-v` says of each function of a cubin.

use gpuc_backend_sass::Spills;
use gpuc_isa_fermi::cubin::{Function, Space};
use gpuc_isa_fermi::{Cubin, abi, occupancy};

/// `spills` is for the first functions, which gpuc compiled.
pub fn report(cubin: &Cubin, spills: &[Spills]) -> String {
    cubin
        .functions
        .iter()
        .enumerate()
        .map(|(position, function)| describe(cubin, function, spills.get(position)))
        .collect()
}

fn describe(cubin: &Cubin, function: &Function, spills: Option<&Spills>) -> String {
    let (name, shared) = (&function.name, function.bytes_of(Space::Shared));
    let mut text = format!(
        "{name}: {} registers, {} barriers, {} bytes of code\n",
        function.registers,
        function.barriers,
        function.code.len()
    );
    let stack = function.stack_bytes.map_or("a stack that recursion leaves open".into(), |bytes| {
        format!("{} bytes of stack", u64::from(bytes) + function.bytes_of(Space::Local))
    });
    let spilled = spills.map_or(String::new(), |spills| {
        format!(", {} bytes of spill stores, {} bytes of spill loads", spills.stores, spills.loads)
    });
    text += &format!("  {stack}{spilled}\n");
    let banks =
        cubin.segments.iter().chain(&function.segments).filter(|segment| matches!(segment.space, Space::Constant(_)));
    let constant = banks.map(|segment| segment.size).sum::<u64>() + u64::from(abi::PARAMS + function.param_bytes);
    text += &format!("  {shared} bytes of shared memory, {constant} bytes of constant memory\n");
    if function.is_kernel {
        let bound = function
            .required_threads
            .or(function.max_threads)
            .map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul));
        let percent = |threads: u32| {
            let warps = occupancy::resident_warps(threads, function.registers, shared as u32);
            format!("{}% with {threads}", (100 * warps + occupancy::WARPS / 2) / occupancy::WARPS)
        };
        let sizes: Vec<String> =
            bound.map_or(vec![128, 256, 512, 1024], |threads| vec![threads]).into_iter().map(percent).collect();
        text += &format!("  occupancy: {} threads in a block\n", sizes.join(", "));
    }
    text
}
