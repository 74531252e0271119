//! The built-in headers, routines and Pascal units, with an index from each name to its text. Nothing is parsed
//! until it is named. README.md says how to write library code.
//!
//! The index holds offsets and no pointers, so that loading the program has nothing to relocate.
//! This crate is internal to gpuc. Its interface may change in any release.

mod hash;
mod host_headers;

use std::ops::Range;

pub use host_headers::{is_host_class, is_host_header, is_standard_header};

include!(concat!(env!("OUT_DIR"), "/index.rs"));

/// A set of built-in headers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Headers(pub u128);

/// A macro, a namespace or a declaration.
#[derive(Clone, Copy, Debug)]
pub struct Item {
    name: (u32, u8),
    namespace: (u32, u8),
    /// The bit of the header that declares the item, or `u8::MAX` if it needs none.
    header: u8,
    pub kind: Kind,
    /// The number of the item's file, for [`file`].
    pub file: u16,
    start: u32,
    body: u32,
    end: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A macro, whose text is what follows `#define`.
    Macro,
    Namespace,
    Declaration,
}

fn spelled((start, length): (u32, u8)) -> &'static str {
    &SPELLINGS[start as usize..][..length.into()]
}

impl Item {
    pub fn name(&self) -> &'static str {
        spelled(self.name)
    }

    /// The item's namespace, such as `nvcuda::wmma`. It is empty for a global item.
    pub fn namespace(&self) -> &'static str {
        spelled(self.namespace)
    }

    /// Whether a source that has included these headers sees the item. The library's own macros belong to no header.
    pub fn is_visible(&self, included: Headers) -> bool {
        if self.header == u8::MAX { self.kind != Kind::Macro } else { included.0 >> self.header & 1 != 0 }
    }

    /// The header that declares the item.
    pub fn header(&self) -> Option<&'static str> {
        HEADERS.get(usize::from(self.header)).copied()
    }

    /// The item's range in its file, without [`Self::body`].
    pub fn head(&self) -> Range<usize> {
        self.start as usize..self.body as usize
    }

    /// The range of the body, for a function that is not a template. For other items the range is empty.
    pub fn body(&self) -> Range<usize> {
        self.body as usize..self.end as usize
    }
}

fn bucket_of(name: &str) -> &'static [Item] {
    let bucket = hash::bucket(name);
    &ITEMS[BUCKET_STARTS[bucket].into()..BUCKET_STARTS[bucket + 1].into()]
}

/// All items of this name, in any namespace, in source order.
#[inline]
pub fn items(name: &str) -> impl Iterator<Item = &'static Item> {
    bucket_of(name).iter().filter(move |item| usize::from(item.name.1) == name.len() && item.name() == name)
}

/// The declared names that equal this one, ignoring case. A name may come more than once.
pub fn spellings(name: &str) -> impl Iterator<Item = &'static str> {
    let declared = bucket_of(name).iter().filter(|item| item.kind != Kind::Macro);
    declared.map(Item::name).filter(move |spelling| spelling.eq_ignore_ascii_case(name))
}

pub fn all_items() -> impl Iterator<Item = &'static Item> {
    ITEMS.iter()
}

/// The names that every source sees.
pub fn global_names() -> impl Iterator<Item = &'static str> {
    all_items().filter(|item| item.namespace.1 == 0 && item.is_visible(Headers::default())).map(Item::name)
}

/// A file's name and text.
pub fn file(number: u16) -> (&'static str, &'static str) {
    FILES[usize::from(number)]
}

/// The header of this name, with those that it includes.
pub fn header(name: &str) -> Option<Headers> {
    header_bits(name).map(|(_, with_includes)| Headers(with_includes))
}

/// The header of this name, without those that it includes.
pub fn header_alone(name: &str) -> Option<Headers> {
    header_bits(name).map(|(bit, _)| Headers(1 << bit))
}

/// The built-in headers that are only libraries, as are those under `cuda/`, `nv/` and `cooperative_groups/`.
pub const LIBRARY_HEADERS: [&str; 6] =
    ["cuda_fp16.h", "cuda_bf16.h", "cuda_fp8.h", "cuda_pipeline.h", "cooperative_groups.h", "cuComplex.h"];

/// Whether this is a built-in header that describes the compiler itself or the C library, so that a toolkit's or a
/// system's file of that name cannot replace it.
pub fn stands_in_for_compiler(name: &str) -> bool {
    let is_library = |bits| LIBRARY_HEADERS.iter().any(|library| header_bits(library) == Some(bits));
    header_bits(name).is_some_and(|bits| !name.starts_with("cuda/") && !name.starts_with("nv/") && !is_library(bits))
}

/// The names of the headers in `included` that have declarations, and not only macros.
pub fn declaring_headers(included: Headers) -> Vec<&'static str> {
    let declared = all_items().filter(|item| item.kind != Kind::Macro && item.is_visible(included));
    let mut names: Vec<&str> = declared.filter_map(Item::header).collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// The file number of a Pascal unit. The name's case does not matter.
pub fn pascal_unit(name: &str) -> Option<u16> {
    UNITS.iter().find(|unit| unit.0.eq_ignore_ascii_case(name)).map(|unit| unit.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_brings_its_macros() {
        let item = items("INT32_MAX").next().unwrap();
        assert_eq!(file(item.file).1[item.head()].trim(), "INT32_MAX 2147483647");
        assert!(item.is_visible(header("cstdint").unwrap()));
        assert!(!item.is_visible(header("float.h").unwrap()));
    }

    #[test]
    fn overloads_share_a_name_that_any_case_finds() {
        assert!(items("atomicAdd").count() >= 5);
        assert_eq!(spellings("ATOMICADD").next(), Some("atomicAdd"));
        assert_eq!(items("ATOMICADD").count(), 0);
    }
}
