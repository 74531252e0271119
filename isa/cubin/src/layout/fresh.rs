//! What ptxas 12.9 puts in every cubin, whatever the program is. It writes the oldest ABI that an architecture allows.

use gpuc_base::Arch;
use object::elf;

use super::parts::{SECTION_NAMES, SYMBOL_NAMES, SYMBOL_TABLE, linked_section, section, symbol_info};
use super::{Body, Header, Layout, SectionEntry, SymbolEntry};
use crate::format::*;
use crate::{Binding, Record, records};

/// CUDA 12.9, as headers and records give a version.
const TOOLKIT: u32 = 129;
const TOOL_NOTE: &str = ".note.nv.tkinfo";

fn with_bytes(entry: SectionEntry, bytes: impl Into<Vec<u8>>) -> SectionEntry {
    SectionEntry { body: Body::Bytes(bytes.into()), ..entry }
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn layout(arch: Arch) -> Layout {
    let mut sections = vec![
        with_bytes(section(SECTION_NAMES, elf::SHT_STRTAB.0, 1), [0]),
        with_bytes(section(SYMBOL_NAMES, elf::SHT_STRTAB.0, 1), [0]),
        SectionEntry {
            link: Some(SYMBOL_NAMES.into()),
            info: 1,
            ..linked_section(SYMBOL_TABLE, elf::SHT_SYMTAB.0, 8, 24)
        },
    ];
    let mut symbols = Vec::new();
    if arch.number >= 100 {
        sections.extend(notes(arch));
    }
    // The call graph has four lists, each of which starts with a mark.
    let marks = words(&[0, !0, 0, !1, 0, !2, 0, !3]);
    sections.push(with_bytes(linked_section(CALL_GRAPH, SHT_CALL_GRAPH.0, 4, 8), marks));
    if arch.number < 90 {
        let entry = SectionEntry { entry_size: 8, ..section(".nv.rel.action", SHT_RELOCATION_ACTIONS.0, 8) };
        sections.push(with_bytes(entry, words(&[0x73, 0, 0x1100_0000, 0x3605_0025])));
    } else {
        let name = format!("{RESERVED_SHARED}0");
        let value = if arch.number >= 100 { 0x40 } else { 0 };
        let weak = |name: &str, kind| SymbolEntry {
            name: name.into(),
            info: symbol_info(Binding::Weak, kind),
            value,
            ..SymbolEntry::default()
        };
        symbols.push(SymbolEntry { size: 4, ..weak(".nv.reservedSmem.offset0", elf::STT_OBJECT) });
        let alias = weak("__nv_reservedSMEM_offset_0_alias", elf::STT_NOTYPE);
        symbols.push(SymbolEntry { other: 0xa0, section: Some(name.clone()), ..alias });
        let flags = (elf::SHF_ALLOC | elf::SHF_WRITE).0;
        sections.push(SectionEntry { flags, body: Body::Zeroed(value), ..section(&name, elf::SHT_NOBITS.0, 1) });
    }
    Layout { arch: Some(arch), checksum: 0, header: header(arch), sections, symbols }
}

fn header(arch: Arch) -> Header {
    let is_specific = arch.suffix == Some('a');
    let header = Header { kind: elf::ET_EXEC.0, table_align: 8, ..Header::default() };
    if arch.number >= 100 {
        let flags = FLAG_ONLY_MACHINE_CODE | arch.number << 8 | if is_specific { FLAG_SPECIFIC_ABI_8 } else { 0 };
        return Header { os_abi: 0x41, abi_version: ABI_VERSION + 1, version: 1, flags, ..header };
    }
    let flags = arch.number << PTX_ARCH_SHIFT | FLAG_64_BITS | FLAG_UNIFIED_TEXTURES | arch.number;
    let flags = flags | if is_specific { FLAG_SPECIFIC } else { 0 };
    Header { os_abi: OS_ABI.0, abi_version: ABI_VERSION, version: TOOLKIT, flags, ..header }
}

/// The sections in which ABI 8 names the tool, the PTX's target and the cards that may load the code.
fn notes(arch: Arch) -> [SectionEntry; 3] {
    let note = |name, flags, kind: u32, description: Vec<u8>| {
        let bytes = [words(&[12, description.len() as u32, kind]), b"NVIDIA Corp\0".into(), description].concat();
        with_bytes(SectionEntry { flags, ..section(name, elf::SHT_NOTE.0, 4) }, bytes)
    };
    // The offsets of five strings follow the version: the file, the tool, its version, its build and its options.
    let tool = [words(&[TOOLKIT, 0, 1, 0, 0, 0]), b"\0gpuc\0\0\0".into()].concat();
    let version =
        note(VERSION_NOTES[0], 0x100_0000 | elf::SHF_INFO_LINK.0, 1000, words(&[arch.number << 16 | 1, 1, 1]));
    let compatibility = [(2, 1), (5, 5), (3, 0), (6, 1)].map(|(attribute, value)| Record::byte(attribute, value));
    [
        note(TOOL_NOTE, 0x200_0000, 2000, tool),
        SectionEntry { link: Some(TOOL_NOTE.into()), target: Some(COMPATIBILITY.into()), ..version },
        with_bytes(section(COMPATIBILITY, SHT_COMPATIBILITY.0, 4), records::write(&compatibility, &|_| 0)),
    ]
}

impl Record {
    /// The records that ptxas 12.9 gives every kernel. Whoever makes a kernel adds them, and the offsets of its exits.
    pub fn usual_for_kernel(arch: Arch) -> Vec<Record> {
        let workarounds = |bits: u32| Record::words(records::WORKAROUNDS, None, &[bits]);
        let mut list =
            vec![Record::words(records::API_VERSION, None, &[TOOLKIT]), Record::half(records::REGISTER_LIMIT, 255)];
        match arch.number {
            75 => list.push(workarounds(1)),
            80 | 86 => list.push(Record { format: 1, ..Record::half(records::WORKAROUND_2861232, 0) }),
            90.. => list.extend([
                Record::half(records::SPARSE_MMA_MASK, 0),
                workarounds(if arch.number < 120 { 8 } else { 0 }),
            ]),
            _ => {}
        }
        if arch.number >= 100 {
            list.push(Record::byte(records::VIRTUAL_RESOURCES, 0));
        }
        list
    }
}
