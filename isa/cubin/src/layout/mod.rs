//! How a cubin for sm_75 or later lies in its ELF file, and what else that file holds.
//!
//! A [`Cubin`] says what a program is. Its [`Layout`] has the rest: the header, the order of sections, symbols and
//! records, and the sections that gpuc does not interpret. With both, the writer gives back the file that was read. If
//! the cubin has changed since, the writer adds and removes entries to match, and leaves out the sections that describe
//! the old code. A cubin without a layout is written as ptxas 12.9 would write it.

mod adapt;
mod fresh;
mod object;
mod parts;
mod read;
mod write;

use gpuc_base::Arch;

use crate::Cubin;
use crate::format::SHARED_VARIABLE;

pub use self::object::Unplaced;

type IndexMap<K, V> = indexmap::IndexMap<K, V, rustc_hash::FxBuildHasher>;
type IndexSet<T> = indexmap::IndexSet<T, rustc_hash::FxBuildHasher>;

/// The type of a variable's symbol in an object file.
const VARIABLE_IN_OBJECT: u8 = 13;
/// The section in which an object file from gpuc has its PTX.
const OWN_PTX: &str = ".gpuc_ptx";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// The architecture that the header names. The layout does not apply to a cubin for another.
    pub arch: Option<Arch>,
    /// What [`Cubin::checksum`] gave when the file was read.
    pub checksum: u32,
    pub header: Header,
    /// All but the null section.
    pub sections: Vec<SectionEntry>,
    /// All but the null symbol. Sections that hold numbers of symbols count from 1 in this list.
    pub symbols: Vec<SymbolEntry>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header {
    pub os_abi: u8,
    pub abi_version: u8,
    /// `e_type`
    pub kind: u16,
    pub version: u32,
    pub flags: u32,
    /// The alignment of the table of section headers.
    pub table_align: u8,
    /// Code and constants share a program header, as they always do before sm_90, and as nvlink has them for sm_90.
    pub joins_code: bool,
    /// The records of parameters go from the first to the last, as nvlink leaves them.
    pub params_ascend: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SectionEntry {
    pub name: String,
    /// `sh_type`
    pub kind: u32,
    pub flags: u64,
    pub align: u32,
    pub entry_size: u32,
    /// The section that `sh_link` refers to.
    pub link: Option<String>,
    /// The section that `sh_info` refers to.
    pub target: Option<String>,
    /// `sh_info`, where it refers to no section.
    pub info: u32,
    /// Bytes before the section that belong to none.
    pub gap: Vec<u8>,
    pub body: Body,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Body {
    /// The writer makes it from the cubin.
    #[default]
    Contents,
    /// The same for info records, which go in the order of these attributes and symbols.
    Records(Vec<(u8, Option<String>)>),
    /// The same for relocations of code that go in the order of these offsets, and not from the last to the first.
    Relocations(Vec<u64>),
    Bytes(Vec<u8>),
    /// It has this size, and takes no room in the file.
    Zeroed(u64),
    /// It shares the bytes of an earlier section.
    Alias(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SymbolEntry {
    pub name: String,
    /// `st_info` and `st_other`
    pub info: u8,
    pub other: u8,
    pub section: Option<String>,
    /// These two are zero for a function, a routine or a variable of the cubin, which has them itself.
    pub value: u64,
    pub size: u64,
}

impl SectionEntry {
    /// Whether it says something about the instructions that would be wrong after an edit: debugging information, or
    /// the second copy of the program that ptxas adds for sm_100 and later.
    fn describes_code(&self) -> bool {
        let name = self.name.strip_prefix(".rela").or_else(|| self.name.strip_prefix(".rel")).unwrap_or(&self.name);
        [".debug_", ".nv_debug_", ".nv.merc", ".nv.capmerc", OWN_PTX].iter().any(|prefix| name.starts_with(prefix))
    }
}

impl Cubin {
    /// Sums up everything but the layout.
    pub fn checksum(&self) -> u32 {
        crc32fast::hash(&write::write(self, &adapt::adapt(self, fresh::layout(self.arch))))
    }

    fn own_layout(&self) -> Option<&Layout> {
        self.layout.as_ref().filter(|layout| layout.arch == Some(self.arch))
    }

    /// Whether it is still to be linked, as `ptxas -c` leaves it.
    pub fn is_object_file(&self) -> bool {
        self.layout.as_ref().is_some_and(|layout| layout.header.kind == ::object::elf::ET_REL.0)
    }

    /// A variable of an object file that only a linker can give an address: one of another file, or in shared memory.
    pub fn unplaced_variable(&self) -> Option<&str> {
        let symbols = &self.layout.as_ref().filter(|_| self.is_object_file())?.symbols;
        let is_unplaced = |symbol: &&SymbolEntry| {
            symbol.info & 0xf == VARIABLE_IN_OBJECT && (symbol.section.is_none() || symbol.other & SHARED_VARIABLE != 0)
        };
        symbols.iter().find(is_unplaced).map(|symbol| symbol.name.as_str())
    }

    /// Whether it was read from a file of NVIDIA's tools, all of which describe their stack frames. gpuc does not.
    pub fn has_foreign_layout(&self) -> bool {
        self.layout.iter().flat_map(|layout| &layout.sections).any(|section| section.name == ".debug_frame")
    }

    /// Whether it differs from the file that its layout came from.
    pub fn is_edited(&self) -> bool {
        self.own_layout().is_none_or(|layout| layout.checksum != self.checksum())
    }

    /// The sections that the writer will leave out, because the cubin has changed. The line table is written anew.
    pub fn outdated_sections(&self) -> Vec<&str> {
        let sections = self.layout.iter().filter(|_| self.is_edited()).flat_map(|layout| &layout.sections);
        let names = sections.filter(|section| section.describes_code()).map(|section| section.name.as_str());
        names.filter(|name| *name != parts::LINE_TABLE && !name.starts_with(".rel")).collect()
    }

    /// The sections that its file would have if it were edited.
    pub fn section_count(&self) -> usize {
        self.adapted_layout().sections.len() + 1
    }

    pub(crate) fn adapted_layout(&self) -> Layout {
        adapt::adapt(self, self.own_layout().cloned().unwrap_or_else(|| fresh::layout(self.arch)))
    }

    pub(crate) fn write_with_layout(&self) -> Vec<u8> {
        match self.own_layout() {
            Some(layout) if !self.is_edited() && adapt::is_complete(self, layout) => write::write(self, layout),
            _ => write::write(self, &self.adapted_layout()),
        }
    }
}
