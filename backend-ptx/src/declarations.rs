//! What stands outside the bodies: variables, the heads of functions, and the table of files.

use gpuc_base::{Arch, Code, Diagnostic, FileId, SourceMap};
use gpuc_middle::*;

use crate::text::{Hex, Offset, Text, comma, put};
use crate::{Needs, Unit, calls};

/// Marks the functions that are named before their definition.
pub fn find_forward_uses(module: &Module, forward: &mut [bool]) {
    if module.functions.len() > 1 {
        for (user, function) in module.functions.iter() {
            function.for_each_symbol(|symbol, _| {
                if let AddressTarget::Function(used) = symbol {
                    forward[index(used)] |= used > user;
                }
            });
        }
    }
    for address in module.globals.values().flat_map(|global| &global.addresses) {
        if let AddressTarget::Function(used) = address.target {
            forward[index(used)] = true;
        }
    }
}

fn linkage_word(linkage: Linkage, needs: &mut Needs) -> &'static str {
    match linkage {
        Linkage::Internal => "",
        Linkage::Linkable | Linkage::Exported => ".visible ",
        Linkage::Imported => ".extern ",
        Linkage::Weak => {
            needs.version(31);
            ".weak "
        }
    }
}

pub fn function_head(text: &mut Text, unit: &Unit, id: FuncId, has_body: bool, needs: &mut Needs) {
    let function = &unit.module.functions[id];
    let name = unit.names.function(id);
    let size = unit.module.address_size;
    let linkage = match function.linkage {
        _ if !has_body => Linkage::Imported,
        _ if function.is_file_local => Linkage::Internal,
        Linkage::Exported if function.is_merged => Linkage::Weak,
        linkage => linkage,
    };
    put!(*text, linkage_word(linkage, needs));
    put!(*text, if function.is_kernel { ".entry " } else { ".func " });
    if !function.signature.results.is_empty() {
        put!(*text, "(");
        calls::declare_results(text, &function.signature, size, calls::RESULT);
        put!(*text, ") ");
    }
    put!(*text, name, "(");
    for (position, &kind) in function.signature.params.iter().enumerate() {
        put!(*text, if position == 0 { "\n\t" } else { ",\n\t" });
        calls::declare_param(text, kind, size, function.is_kernel, |text| put!(*text, name, "_param_", position));
    }
    put!(*text, if function.signature.params.is_empty() { ")" } else { "\n)" });
}

/// Newer chips take more bytes of parameters, in newer PTX.
pub fn check_parameters(unit: &Unit, kernel: &Function, needs: &mut Needs) {
    const MAX_BYTES_BEFORE_SM_70: u64 = 4096;
    const MAX_BYTES: u64 = 32_764;
    let bytes = kernel.param_offsets().pop().unwrap_or(0);
    if bytes > MAX_BYTES {
        let message = format!("the parameters take {bytes} bytes, and a kernel can have {MAX_BYTES}");
        needs.errors.push(Diagnostic::error(Code::Resources, kernel.span, message));
    } else if bytes > MAX_BYTES_BEFORE_SM_70 {
        needs.version(81);
        needs.arch(unit.options, Arch::sm(70), "a kernel with over 4096 bytes of parameters", kernel.span);
    }
}

pub fn launch_bounds(text: &mut Text, unit: &Unit, bounds: &LaunchBounds, needs: &mut Needs) {
    for (name, shape) in [(".maxntid", bounds.max_threads), (".reqntid", bounds.required_threads)] {
        if let Some([x, y, z]) = shape {
            put!(*text, "\n", name, " ", x, ", ", y, ", ", z);
        }
    }
    if let Some(blocks) = bounds.min_blocks {
        put!(*text, "\n.minnctapersm ", blocks);
    }
    // As with ptxas, a kernel's own bounds come before the flag.
    let has_shape = bounds.max_threads.or(bounds.required_threads).is_some();
    if let Some(registers) = bounds.max_registers.or(unit.options.max_registers.filter(|_| !has_shape)) {
        put!(*text, "\n.maxnreg ", registers);
    }
    if bounds.explicit_cluster || bounds.cluster_shape.is_some() || bounds.max_cluster_blocks.is_some() {
        needs.version(78);
    }
    if bounds.explicit_cluster {
        put!(*text, "\n.explicitcluster");
    }
    if let Some([x, y, z]) = bounds.cluster_shape {
        put!(*text, "\n.reqnctapercluster ", x, ", ", y, ", ", z);
    }
    if let Some(blocks) = bounds.max_cluster_blocks {
        put!(*text, "\n.maxclusterrank ", blocks);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Waiting,
    Open,
    /// Part of a cycle of addresses, which an `.extern` declaration has broken.
    Announced,
    Written,
}

/// Writes each variable after those whose addresses it holds.
pub fn globals(text: &mut Text, unit: &Unit, needs: &mut Needs) {
    let globals = &unit.module.globals;
    let mut states = vec![State::Waiting; globals.len()];
    let mut open = Vec::new();
    for (root, global) in globals.iter() {
        if states[index(root)] == State::Waiting {
            states[index(root)] = State::Open;
            open.push((root, global.addresses.iter()));
        }
        while let Some((id, addresses)) = open.last_mut() {
            match addresses.next().map(|address| address.target) {
                None => {
                    let is_announced = std::mem::replace(&mut states[index(*id)], State::Written) == State::Announced;
                    let linkage = match &globals[*id] {
                        global if global.is_merged && global.linkage != Linkage::Internal => Linkage::Weak,
                        _ if is_announced => Linkage::Exported,
                        global if global.is_file_local => Linkage::Internal,
                        global => global.linkage,
                    };
                    variable(text, unit, *id, linkage, needs);
                    open.pop();
                }
                Some(AddressTarget::Generic(used) | AddressTarget::InSpace(used)) => match states[index(used)] {
                    State::Waiting => {
                        states[index(used)] = State::Open;
                        open.push((used, globals[used].addresses.iter()));
                    }
                    State::Open => {
                        states[index(used)] = State::Announced;
                        variable(text, unit, used, Linkage::Imported, needs);
                    }
                    State::Announced | State::Written => {}
                },
                Some(AddressTarget::Function(_)) => {}
            }
        }
    }
    put!(*text, if globals.is_empty() { "" } else { "\n" });
}

fn variable(text: &mut Text, unit: &Unit, id: GlobalId, linkage: Linkage, needs: &mut Needs) {
    let global = &unit.module.globals[id];
    let name = unit.names.global(id);
    let is_private = global.space == Space::Shared && !matches!(linkage, Linkage::Imported | Linkage::Weak);
    put!(*text, if is_private { "" } else { linkage_word(linkage, needs) }, ".", global.space.name());
    if let Some(handle) = &global.handle {
        let kind = match handle.kind {
            HandleKind::Texture => "texref",
            HandleKind::Sampler => "samplerref",
            HandleKind::Surface => "surfref",
        };
        put!(*text, " .", kind, " ", name);
        for (position, (field, value)) in handle.fields.iter().enumerate() {
            put!(*text, if position == 0 { " = { " } else { ", " }, field.as_str(), " = ", value.as_str());
        }
        return put!(*text, if handle.fields.is_empty() { ";\n" } else { " };\n" });
    }
    if global.managed {
        needs.version(40);
        needs.arch(unit.options, Arch::sm(30), "a managed variable", global.span);
        put!(*text, " .attribute(.managed)");
    }
    let word = u64::from(unit.module.address_size.bytes());
    let is_aligned = |bytes: u64| bytes.is_multiple_of(word);
    let in_words = !global.addresses.is_empty()
        && is_aligned(global.size | u64::from(global.align))
        && global.addresses.iter().all(|address| is_aligned(address.offset));
    let (element, ty) = match (in_words, global.addresses.is_empty()) {
        (true, _) => (word, Scalar::unsigned(word as u32).name()),
        (false, no_addresses) => (1, if no_addresses { "b8" } else { "u8" }),
    };
    let is_unsized = linkage == Linkage::Imported && (global.size == 0 || global.space == Space::Shared);
    let count = (!is_unsized).then_some((global.size / element).max(1));
    put!(*text, " .align ", global.align.max(1), " .", ty, " ", name, "[", count, "]");
    if linkage != Linkage::Imported {
        initial_value(text, unit, global, element, needs);
    }
    put!(*text, ";\n");
}

fn initial_value(text: &mut Text, unit: &Unit, global: &Global, element: u64, needs: &mut Needs) {
    let word = u64::from(unit.module.address_size.bytes());
    let data_end = global.bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last as u64 + 1);
    let end = data_end.max(global.addresses.last().map_or(0, |address| address.offset + word));
    if end == 0 {
        return;
    }
    put!(*text, " = {");
    let mut addresses = global.addresses.iter().peekable();
    for offset in (0..end).step_by(element as usize) {
        put!(*text, comma(offset as usize));
        addresses.next_if(|address| address.offset + word <= offset);
        match addresses.peek().filter(|address| address.offset <= offset) {
            Some(address) if element == word => address_value(text, unit, address, needs),
            Some(address) => {
                needs.version(71);
                let byte = (offset - address.offset) as u32;
                put!(*text, "0x", Hex(0xff << (8 * byte), 2 * byte + 2), "(");
                address_value(text, unit, address, needs);
                put!(*text, ")");
            }
            None => {
                let bytes = global.bytes.iter().skip(offset as usize).take(element as usize);
                put!(*text, bytes.rev().fold(0u64, |value, &byte| value << 8 | u64::from(byte)));
            }
        }
    }
    put!(*text, "}");
}

fn address_value(text: &mut Text, unit: &Unit, address: &AddressInit, needs: &mut Needs) {
    needs.version(31);
    match address.target {
        AddressTarget::Generic(global) => put!(*text, "generic(", unit.names.global(global), ")"),
        AddressTarget::InSpace(global) => put!(*text, unit.names.global(global)),
        AddressTarget::Function(function) => put!(*text, unit.names.function(function)),
    }
    put!(*text, Offset(address.addend));
}

pub fn files(text: &mut Text, sources: &SourceMap, mut files: Vec<FileId>) {
    files.sort_unstable();
    files.dedup();
    for file in files {
        put!(*text, ".file ", file.0 + 1, " \"");
        // ptxas takes only ASCII, and has no escape for a quote but the octal one.
        for byte in sources.file(file).name.bytes() {
            match byte {
                b'\\' if cfg!(windows) => put!(*text, '/'),
                b' '..=b'~' if !matches!(byte, b'"' | b'\\') => put!(*text, char::from(byte)),
                _ => put!(*text, &*format!("\\{byte:03o}")),
            }
        }
        put!(*text, "\"\n");
    }
}
