//! Turns a new cubin into an object file for nvlink, as `ptxas -c` would write it.

use object::elf;

use super::parts::{self, SYMBOL_TABLE, symbol_info};
use super::{Body, Layout, OWN_PTX, SectionEntry, SymbolEntry, VARIABLE_IN_OBJECT, adapt, fresh};
use crate::format::{RESERVED_SHARED, SHARED_VARIABLE, SHT_RELOCATION_ACTIONS};
use crate::{Binding, Cubin, Record, Space};

/// The section of the shared variables that belong to no one kernel.
const MODULE_SHARED: &str = ".nv_debug.shared";
const MOST_STACK: u8 = 0x23;

/// A variable that only the linker gives an address: one in shared memory, or one that another file defines.
pub struct Unplaced {
    pub name: String,
    pub space: Space,
    pub size: u64,
    pub align: u32,
    /// It is `None` if the file does not define the variable.
    pub binding: Option<Binding>,
}

/// The type of a space's section in an object file, and what marks its variables in `st_other`.
fn marks_of(space: Space) -> (u32, u8) {
    match space {
        Space::Global => (0x7000_0007, 0x20),
        Space::GlobalInit => (0x7000_0008, 0x20),
        Space::Shared | Space::Local => (0x7000_000a, SHARED_VARIABLE),
        Space::Constant(bank) => (0x7000_0064 + u32::from(bank), 0x80),
    }
}

impl Cubin {
    /// The linker adds up the frames along the call graph, so each function's frame must include its own routines'.
    pub fn make_object(&mut self, unplaced: &[Unplaced]) {
        for function in &mut self.functions {
            (function.lacks_stack_record, function.sync_stack_bytes) = (true, None);
            function.frame_bytes = function.stack_bytes.unwrap_or(function.frame_bytes);
            self.records.push(Record::words(MOST_STACK, Some(function.name.clone()), &[0]));
        }
        let mut layout = adapt::adapt(self, start(fresh::layout(self.arch), unplaced));
        for segment in &self.segments {
            let (name, (kind, mark)) = (segment.space.section_name(), marks_of(segment.space));
            layout.sections.iter_mut().filter(|section| section.name == name).for_each(|section| section.kind = kind);
            for symbol in layout.symbols.iter_mut().filter(|it| it.section.as_ref() == Some(&name) && !it.is_section())
            {
                (symbol.info, symbol.other) = (symbol.info & 0xf0 | VARIABLE_IN_OBJECT, mark);
            }
        }
        for section in &mut layout.sections {
            if section.name.starts_with(".nv.constant0.") {
                section.kind = marks_of(Space::Constant(0)).0;
            } else if section.name == MODULE_SHARED {
                section.kind = marks_of(Space::Shared).0;
            }
        }
        self.layout = Some(Layout { checksum: self.checksum(), ..layout });
    }

    /// Writes an object file with its PTX inside, for gpuc's own driver, which links PTX and not objects.
    pub fn write_with_ptx(&self, ptx: String) -> Vec<u8> {
        let (mut layout, section) = (self.adapted_layout(), parts::section(OWN_PTX, elf::SHT_PROGBITS.0, 1));
        layout.sections.push(SectionEntry { body: Body::Bytes(ptx.into()), ..section });
        super::write::write(self, &layout)
    }

    pub fn attached_ptx(&self) -> Option<&[u8]> {
        let sections = &self.layout.as_ref().filter(|_| self.is_object_file())?.sections;
        match &sections.iter().find(|section| section.name == OWN_PTX)?.body {
            Body::Bytes(ptx) => Some(ptx),
            _ => None,
        }
    }
}

/// Takes out what only a linked file has, and adds the variables.
fn start(mut layout: Layout, unplaced: &[Unplaced]) -> Layout {
    layout.header.kind = elf::ET_REL.0;
    layout.sections.retain(|it| it.kind != SHT_RELOCATION_ACTIONS.0 && !it.name.starts_with(RESERVED_SHARED));
    layout.symbols.retain(|symbol| symbol.section.is_none());
    let mut shared =
        SectionEntry { flags: Space::Shared.section_flags().0, ..parts::section(MODULE_SHARED, elf::SHT_NOBITS.0, 1) };
    let mut size = 0u64;
    for variable in unplaced {
        let is_defined = variable.binding.is_some();
        if is_defined {
            size = size.next_multiple_of(variable.align.max(1).into()) + variable.size;
            shared.align = shared.align.max(variable.align);
        }
        // A shared variable's value is its alignment.
        layout.symbols.push(SymbolEntry {
            name: variable.name.clone(),
            info: symbol_info(variable.binding.unwrap_or_default(), elf::SymbolType(VARIABLE_IN_OBJECT)),
            other: marks_of(variable.space).1,
            section: is_defined.then(|| MODULE_SHARED.into()),
            value: if is_defined { variable.align.into() } else { 0 },
            size: variable.size,
        });
    }
    if unplaced.iter().any(|variable| variable.binding.is_some()) {
        layout.sections.push(SectionEntry { body: Body::Zeroed(size), ..shared });
        let (name, info) = (MODULE_SHARED.to_owned(), symbol_info(Binding::Local, elf::STT_SECTION));
        layout.symbols.insert(0, SymbolEntry { section: Some(name.clone()), name, info, ..SymbolEntry::default() });
    }
    layout.symbols.sort_by_key(|symbol| !symbol.is_local());
    let locals = layout.symbols.partition_point(SymbolEntry::is_local) as u32;
    layout.sections.iter_mut().filter(|it| it.name == SYMBOL_TABLE).for_each(|table| table.info = 1 + locals);
    layout
}
