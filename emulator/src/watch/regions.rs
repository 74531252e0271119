//! The regions of memory that a launch has touched, numbered so that observers can keep tables of their own.

use std::ops::Index;

use rustc_hash::FxHashMap;

use crate::engine::Context;
use crate::memory::{Heap, Span, WINDOW_BYTES};
use crate::program::{Declared, Script, Space};

/// One allocation, the whole heap, a bank of constants, or all of a block's or a thread's own memory.
pub struct Region<'a> {
    pub space: Space,
    pub name: &'a str,
    pub start: u64,
    pub len: u64,
    /// The region's host memory, or null where each block or thread has its own.
    pub host: *const u8,
    /// The region is a constant bank, seen through generic addresses.
    pub is_constant: bool,
    /// The variables that have gaps after them, by rising address. A thread's local variables are not here.
    pub variables: Vec<Declared>,
}

pub struct Regions<'a> {
    context: &'a Context<'a>,
    script: &'a Script,
    list: Vec<Region<'a>>,
    global: FxHashMap<u64, usize>,
    /// For each source location, the region that it used last.
    recent: Vec<u32>,
}

pub const SHARED: usize = 0;
pub const LOCAL: usize = 1;
const FIRST_BANK: usize = 2;

impl<'a> Index<usize> for Regions<'a> {
    type Output = Region<'a>;

    #[inline]
    fn index(&self, index: usize) -> &Region<'a> {
        &self.list[index]
    }
}

impl Region<'_> {
    pub fn is_heap(&self) -> bool {
        self.space == Space::Global && Heap::owns(self.start)
    }

    pub fn declare(&mut self, variable: Declared) {
        let position = self.variables.partition_point(|other| other.start < variable.start);
        self.variables.insert(position, variable);
    }

    /// The last variable that starts at or before `address`.
    #[inline]
    pub fn variable_before(&self, address: u64) -> Option<&Declared> {
        self.variables[..self.variables.partition_point(|variable| variable.start <= address)].last()
    }
}

impl<'a> Regions<'a> {
    pub fn new(context: &'a Context<'a>, script: &'a Script) -> Regions<'a> {
        let recent = vec![0; context.program.places.len()];
        let mut regions = Regions { context, script, list: Vec::new(), global: FxHashMap::default(), recent };
        regions.add(Space::Shared, "shared memory", Span { len: context.shared_bytes.into(), ..Span::EMPTY });
        regions.add(Space::Local, "local memory", Span { len: WINDOW_BYTES.into(), ..Span::EMPTY });
        for (bank, &span) in (0..).zip(context.banks()) {
            regions.add(Space::Bank(bank), if bank == 0 { "the parameters" } else { "constant memory" }, span);
        }
        regions
    }

    fn add(&mut self, space: Space, name: &'a str, span: Span) -> usize {
        let is_inside = |variable: &&Declared| variable.space == space && span.contains(variable.start);
        let variables = self.script.facts.variables.iter().filter(is_inside).filter(|_| space != Space::Local);
        let variables = variables.cloned().collect();
        let Span { start, len, host } = span;
        let is_constant = space == Space::Global && self.context.banks().iter().any(|bank| bank.host == host);
        self.list.push(Region { space, name, start, len, host, is_constant, variables });
        self.list.len() - 1
    }

    pub fn iter(&self) -> impl Iterator<Item = &Region<'a>> {
        self.list.iter()
    }

    pub fn get_mut(&mut self, index: usize) -> &mut Region<'a> {
        &mut self.list[index]
    }

    /// The region that may hold an address in a space other than generic. `source` is the location of the access.
    #[inline]
    pub fn find(&mut self, source: u32, space: Space, address: u64) -> Option<usize> {
        match space {
            Space::Shared => Some(SHARED),
            Space::Local => Some(LOCAL),
            Space::Remote(_) => None,
            Space::Bank(bank) => Some(FIRST_BANK + usize::from(bank)),
            Space::Generic | Space::Global => {
                let recent = self.recent[source as usize] as usize;
                let region = &self.list[recent];
                if region.space == Space::Global && address.wrapping_sub(region.start) < region.len {
                    return Some(recent);
                }
                self.find_global(address).inspect(|&found| self.recent[source as usize] = found as u32)
            }
        }
    }

    pub fn find_global(&mut self, address: u64) -> Option<usize> {
        let memory = self.context.memory;
        let span = if Heap::owns(address) { memory.heap().arena() } else { memory.span(address)? };
        if !span.contains(address) {
            return None;
        }
        Some(self.global.get(&span.start).copied().unwrap_or_else(|| {
            let index = self.add(Space::Global, memory.name_at(span.start).unwrap_or("the heap"), span);
            self.global.insert(span.start, index);
            index
        }))
    }
}

/// The entry for a region in an observer's table, which grows as regions are found.
#[inline]
pub fn entry<T: Default>(table: &mut Vec<T>, index: usize) -> &mut T {
    if index >= table.len() {
        std::hint::cold_path();
        table.resize_with(index + 1, T::default);
    }
    &mut table[index]
}
