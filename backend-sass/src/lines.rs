//! Collects the line table of a cubin.

use gpuc_base::{FileId, Options, SourceMap, Span};
use gpuc_isa_cubin::{Cubin, Function, Line};
use indexmap::IndexSet;

pub struct LineTable {
    is_wanted: bool,
    files: IndexSet<FileId>,
}

impl LineTable {
    pub fn new(options: &Options) -> LineTable {
        LineTable { is_wanted: options.line_info, files: IndexSet::new() }
    }

    /// Says where the instruction at `address` comes from.
    pub fn note(&mut self, sources: &SourceMap, span: Span, address: u32, made: &mut Function) {
        let found = self.is_wanted.then(|| sources.line(span)).flatten();
        let Some((id, line)) = found.filter(|&(id, _)| !sources.file(id).built_in) else { return };
        let file = self.files.insert_full(id).0 as u32;
        if made.lines.last().is_none_or(|last| (last.file, last.line) != (file, line)) {
            made.lines.push(Line { address, file, line });
        }
    }

    pub fn finish(self, sources: &SourceMap, cubin: &mut Cubin) {
        cubin.files = self.files.iter().map(|&id| sources.file(id).name.to_string()).collect();
    }
}
