//! Links the code of a cubin: gives each function an address, and one to each routine that only the driver has.

use gpuc_isa_cubin::{Cubin, Function, ImageError, Relocation, Segment, Space, Symbol, is_object_file};

use super::code::Code;
use super::kernel::{self, Linked};
use super::textures::Reference;
use crate::image::{Loader, Symbols};
use crate::launch::WORKSPACE_BYTES;
use crate::memory::{CODE_WINDOW, RESERVED_SHARED_BYTES};
use crate::{Error, Kernel, Settings, Watch};

/// The attributes of the info records that are read here.
const CLUSTER_SHAPE: u8 = 0x3d;
const EXPLICIT_CLUSTER: u8 = 0x3e;
const MOST_CLUSTER_BLOCKS: u8 = 0x3f;

const TABLE_ROW_SIZES: [&str; 2] = [".nv.unified.texrefDescSize", ".nv.surfrefDescSize"];

/// The words of a function's records with this attribute.
pub fn recorded(function: &Function, attribute: u8) -> Option<Vec<u32>> {
    let mut records = function.records.iter().filter(|record| record.attribute == attribute).peekable();
    records.peek()?;
    Some(records.flat_map(|record| record.data.as_chunks().0).map(|&word| u32::from_le_bytes(word)).collect())
}

fn segments(cubin: &Cubin) -> impl Iterator<Item = &Segment> {
    cubin.segments.iter().chain(cubin.functions.iter().flat_map(|function| &function.segments))
}

fn relocations(cubin: &Cubin) -> impl Iterator<Item = &Relocation> {
    let in_code = cubin.functions.iter().flat_map(|function| &function.relocations);
    segments(cubin).flat_map(|segment| &segment.relocations).chain(in_code)
}

/// The names that relocations use and that the cubin does not define.
fn undefined(cubin: &Cubin, defined: &Symbols) -> Vec<String> {
    let variables = segments(cubin).flat_map(|segment| &segment.variables).map(|variable| variable.name.as_str());
    let data: rustc_hash::FxHashSet<&str> =
        variables.chain(cubin.handles.iter().map(|handle| handle.name.as_str())).collect();
    let used = relocations(cubin).map(|relocation| &relocation.symbol);
    let is_undefined = |name: &&String| {
        !(name.is_empty() || name.starts_with('.') || defined.contains_key(*name) || data.contains(name.as_str()))
    };
    let mut names: Vec<String> = used.filter(is_undefined).cloned().collect();
    names.sort();
    names.dedup();
    names
}

/// Completes a cubin that was read from `bytes`. Its layout has the references' handles, and says whether it is
/// NVIDIA's and whether it is linked. For the checker, each global variable also gets a segment of its own.
pub fn prepare(cubin: Cubin, bytes: &[u8], settings: &Settings) -> Result<Cubin, ImageError> {
    let is_checked = settings.watch == Watch::Check;
    let needs_layout = is_checked || !cubin.handles.is_empty() || is_object_file(bytes);
    let mut cubin = if needs_layout { cubin.with_layout(bytes)? } else { cubin };
    if let Some(name) = cubin.unplaced_variable() {
        return Err(ImageError(format!(
            "it is an object file, in which `{name}` has no place yet: link it with nvlink"
        )));
    }
    // Code that counts from the start of a section needs its variables where they are.
    if is_checked && !relocations(&cubin).any(|relocation| relocation.symbol.starts_with(".nv.global")) {
        cubin.segments = std::mem::take(&mut cubin.segments).into_iter().flat_map(one_for_each_variable).collect();
    }
    Ok(cubin)
}

/// Splits a segment of global memory, unless its variables are empty or overlap.
fn one_for_each_variable(segment: Segment) -> Vec<Segment> {
    let variables = &segment.variables;
    let are_apart = variables.windows(2).all(|pair| pair[0].offset + pair[0].size <= pair[1].offset);
    let is_global = matches!(segment.space, Space::Global | Space::GlobalInit);
    if !is_global || !are_apart || variables.is_empty() || variables.iter().any(|variable| variable.size == 0) {
        return vec![segment];
    }
    let own_segment = |variable: &Symbol| Segment {
        size: variable.size,
        data: segment.data.iter().skip(variable.offset as usize).take(variable.size as usize).copied().collect(),
        variables: vec![Symbol { offset: 0, ..variable.clone() }],
        ..Segment::new(segment.space)
    };
    let mut parts: Vec<Segment> = variables.iter().map(own_segment).collect();
    for relocation in &segment.relocations {
        let position = variables.partition_point(|variable| variable.offset <= relocation.offset).saturating_sub(1);
        let offset = relocation.offset.wrapping_sub(variables[position].offset);
        parts[position].relocations.push(Relocation { offset, ..relocation.clone() });
    }
    parts
}

pub fn load(loader: &mut Loader<'_>, cubin: &Cubin, settings: &Settings) -> Result<(), Error> {
    let mut next = u64::from(CODE_WINDOW);
    let mut starts = Vec::new();
    for function in &cubin.functions {
        starts.push(next as u32);
        loader.symbols.insert(function.name.clone(), [next; 2]);
        for routine in &function.routines {
            loader.symbols.entry(routine.name.clone()).or_insert([next.wrapping_add(routine.offset); 2]);
        }
        next += (function.code.len() as u64 + 1).next_multiple_of(128);
    }
    // A linker would put its table of function pointers here. Without one, a pointer is the function's own address.
    loader.symbols.entry("__UFT_OFFSET".to_owned()).or_insert([0; 2]);
    let routines: Vec<(String, u32)> =
        undefined(cubin, &loader.symbols).into_iter().zip((next as u32..).step_by(16)).collect();
    loader.symbols.extend(routines.iter().map(|(name, address)| (name.clone(), [u64::from(*address); 2])));
    // Some queries read the driver's table of textures, whose rows have these sizes. They fault when they run.
    loader.symbols.extend(TABLE_ROW_SIZES.map(|name| (name.to_owned(), [0; 2])));
    let places = loader.place_module(cubin)?;
    let functions = || cubin.functions.iter().zip(starts.iter().copied());
    let library = functions().filter(|(function, _)| !function.is_kernel);
    let library = library.map(|(function, start)| code(loader, cubin, function, start, &Symbols::default()));
    let library = library.collect::<Result<Vec<Code>, Error>>()?;
    let linked = Linked { cubin, library: &library, routines: &routines, settings };
    for (function, start) in functions().filter(|(function, _)| function.is_kernel) {
        let kernel = kernel(loader, &linked, function, start, &places)?;
        loader.module.kernels.push(kernel);
    }
    Ok(())
}

fn code<'f>(
    loader: &Loader<'_>,
    cubin: &Cubin,
    function: &'f Function,
    start: u32,
    own: &Symbols,
) -> Result<Code<'f>, Error> {
    let mut bytes = function.code.clone();
    loader.relocate(&mut bytes, &function.relocations, own)?;
    Ok(Code::read(function, start, &bytes, cubin.arch))
}

fn references(loader: &Loader<'_>, cubin: &Cubin, kernel: &Function) -> Result<Vec<Reference>, Error> {
    let reference = |(offset, name): (u32, &str)| match loader.symbols.get(name) {
        Some(&[_, variable]) => Ok(Reference { offset, variable }),
        None => Err(loader.error(format!("`{name}` is used but not defined"))),
    };
    cubin.launch_references(kernel).into_iter().map(reference).collect()
}

fn kernel(
    loader: &mut Loader<'_>,
    linked: &Linked<'_>,
    function: &Function,
    start: u32,
    common: &[(Space, u64)],
) -> Result<Kernel, Error> {
    let cubin = linked.cubin;
    if let Some(offset) = function.unusual_param_offset {
        let usual = cubin.arch.target().parameter_offset;
        return Err(
            loader.error(format!("the parameters of `{}` start at {offset:#x}, and not at {usual:#x}", function.name))
        );
    }
    let mut own = Symbols::default();
    let places = loader.place(&function.segments, &mut own)?;
    loader.fill(&function.segments, &own, &places)?;
    let decoded =
        kernel::decode(linked, &code(loader, cubin, function, start, &own)?, references(loader, cubin, function)?)?;
    let mut kernel = loader.describe(cubin, function, decoded.program, &[common, &places].concat())?;
    if cubin.arch.number >= 90 || decoded.uses.reserved_shared {
        kernel.reserved_shared_bytes = RESERVED_SHARED_BYTES;
    }
    // From sm_90 on, the kernel's own shared memory follows the reserved part, and the cubin counts both.
    if cubin.arch.number >= 90 {
        kernel.static_shared_bytes = kernel.static_shared_bytes.saturating_sub(RESERVED_SHARED_BYTES);
    }
    kernel.required_cluster = recorded(function, CLUSTER_SHAPE).and_then(|shape| shape.try_into().ok());
    kernel.most_cluster_blocks = recorded(function, MOST_CLUSTER_BLOCKS).and_then(|words| words.first().copied());
    kernel.needs_cluster = recorded(function, EXPLICIT_CLUSTER).is_some();
    kernel.has_cluster_barrier = decoded.uses.cluster_barrier;
    if decoded.uses.workspace {
        kernel.workspace =
            Some(loader.module.allocate(loader.memory, "the grid's workspace", WORKSPACE_BYTES.into())?);
    }
    Ok(kernel)
}
