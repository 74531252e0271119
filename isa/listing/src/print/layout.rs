//! Prints the layout of the file, with the sections that gpuc does not interpret.

use std::fmt::Write;

use gpuc_isa_cubin::layout::{Body, Header, Layout, SectionEntry};

use super::put;
use crate::scan::{spell_name, spell_string};

const INTRODUCTION: &str = "
// The rest is how the cubin lies in its ELF file. It needs no change when the code above changes. If it is deleted, the
// assembler lays out a new file.
";
/// The length of a line of strings, after which another starts.
const LINE_WIDTH: usize = 100;

pub fn print(out: &mut String, layout: &Layout) {
    let Some(arch) = layout.arch else { return };
    let Header { os_abi, abi_version, kind, version, flags, table_align, joins_code, params_ascend } = layout.header;
    let joined = if joins_code { ", joined=1" } else { "" };
    let ascending = if params_ascend { ", ascending=1" } else { "" };
    out.push_str(INTRODUCTION);
    put!(
        out,
        ".elf arch={arch}, checksum={:#010x}, os_abi={os_abi:#x}, abi={abi_version}, type={kind}, version={version}, flags={flags:#x}, align={table_align}{joined}{ascending}",
        layout.checksum
    );
    for section in &layout.sections {
        print_section(out, section);
    }
    for symbol in &layout.symbols {
        _ = write!(out, ".elf_symbol {}", spell_name(&symbol.name));
        print_keys(
            out,
            &[
                ("info", symbol.info.into()),
                ("other", symbol.other.into()),
                ("value", symbol.value),
                ("size", symbol.size),
            ],
        );
        print_names(out, &[("section", symbol.section.as_ref())]);
        out.push('\n');
    }
}

fn print_keys(out: &mut String, keys: &[(&str, u64)]) {
    for (key, value) in keys.iter().filter(|row| row.1 != 0) {
        _ = write!(out, ", {key}={value:#x}");
    }
}

fn print_names(out: &mut String, keys: &[(&str, Option<&String>)]) {
    for (key, name) in keys.iter().filter_map(|&(key, name)| Some((key, name?))) {
        _ = write!(out, ", {key}={}", spell_name(name));
    }
}

fn print_section(out: &mut String, section: &SectionEntry) {
    _ = write!(out, ".elf_section {}", spell_name(&section.name));
    let (align, entry_size) = (section.align.into(), section.entry_size.into());
    print_keys(
        out,
        &[
            ("type", section.kind.into()),
            ("flags", section.flags),
            ("align", align),
            ("entry_size", entry_size),
            ("info", section.info.into()),
        ],
    );
    print_names(out, &[("link", section.link.as_ref()), ("target", section.target.as_ref())]);
    match &section.body {
        Body::Zeroed(size) => _ = write!(out, ", zeroed={size:#x}"),
        Body::Alias(name) => print_names(out, &[("alias", Some(name))]),
        _ => {}
    }
    out.push('\n');
    print_bytes(out, "gap", &section.gap);
    match &section.body {
        Body::Records(order) => {
            let spell = |(attribute, symbol): &(u8, Option<String>)| match symbol {
                Some(name) => format!("{attribute:#x} {}", spell_name(name)),
                None => format!("{attribute:#x}"),
            };
            print_list(out, "order", order.iter().map(spell));
        }
        Body::Relocations(offsets) => print_list(out, "offsets", offsets.iter().map(|offset| format!("{offset:#x}"))),
        Body::Bytes(bytes) if bytes.is_empty() => put!(out, "    .bytes"),
        Body::Bytes(bytes) => match bytes.strip_suffix(&[0]).filter(|text| is_text(text)) {
            Some(text) => print_list(out, "strings", text.split(|&byte| byte == 0).map(spell_string)),
            None => print_bytes(out, "bytes", bytes),
        },
        _ => {}
    }
}

fn is_text(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| matches!(byte, 0 | b'\t' | b' '..=b'~')) && bytes.iter().any(|&byte| byte != 0)
}

fn print_bytes(out: &mut String, directive: &str, bytes: &[u8]) {
    for row in bytes.chunks(LINE_WIDTH / 2) {
        put!(out, "    .{directive} {}", hex::encode(row));
    }
}

fn print_list(out: &mut String, directive: &str, items: impl Iterator<Item = String>) {
    let mut line = String::new();
    for item in items {
        if !line.is_empty() && line.len() + item.len() > LINE_WIDTH {
            put!(out, "    .{directive} {}", std::mem::take(&mut line));
        }
        line.extend([if line.is_empty() { "" } else { ", " }, &item]);
    }
    put!(out, "    .{directive} {line}");
}
