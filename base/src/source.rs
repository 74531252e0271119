//! Source files and locations in them. All files share one range of offsets, so a span needs no file number.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use crate::limits;

/// A range of bytes in a [`SourceMap`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The span of nothing. No file starts at offset 0.
    pub const NONE: Span = Span { start: 0, end: 0 };

    pub const fn new(start: u32, end: u32) -> Span {
        Span { start, end }
    }

    pub fn is_none(self) -> bool {
        self.start == 0
    }

    /// The span from the start of this one to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: self.end.max(last.end) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub u32);

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub name: Cow<'static, str>,
    pub text: Cow<'static, str>,
    /// The offset of the file's first byte.
    pub start: u32,
    /// Whether this is part of gpuc's own library, which line tables leave out.
    pub built_in: bool,
    /// The file started with a byte-order mark, which `text` lacks.
    pub is_marked_unicode: bool,
    line_starts: OnceLock<Vec<u32>>,
}

impl SourceFile {
    /// Where each line starts in `text`. It is computed on first use, since a compile without diagnostics never asks.
    pub fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect()
        })
    }

    /// The line, from 0, that holds byte `at` of `text`.
    pub fn line_index(&self, at: usize) -> usize {
        self.line_starts().partition_point(|&start| start as usize <= at) - 1
    }

    /// The bytes of line `index`, from 0, with its newline.
    pub fn line_range(&self, index: usize) -> Option<Range<usize>> {
        let starts = self.line_starts();
        Some(*starts.get(index)? as usize..starts.get(index + 1).map_or(self.text.len(), |&end| end as usize))
    }

    /// The part of `span` that lies in this file, as whole characters of `text`.
    pub fn range(&self, span: Span) -> Range<usize> {
        let local = |offset: u32| self.text.floor_char_boundary(offset.saturating_sub(self.start) as usize);
        local(span.start)..local(span.end.max(span.start))
    }
}

/// A location as people write it: line and column count from 1, and a column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    files: Vec<SourceFile>,
}

impl SourceMap {
    /// Adds a user's file. `None` means that the sources would pass [`limits::SOURCE_BYTES`].
    pub fn add(&mut self, name: impl Into<Cow<'static, str>>, text: impl Into<Cow<'static, str>>) -> Option<FileId> {
        let text = as_lexers_expect(text.into());
        (self.next_start() as usize + text.len() <= limits::SOURCE_BYTES).then(|| self.push(name.into(), text, false))
    }

    /// Adds a piece of gpuc's own library.
    pub fn add_built_in(&mut self, name: &'static str, text: &'static str) -> FileId {
        self.push(name.into(), text.into(), true)
    }

    fn next_start(&self) -> u32 {
        // The gap lets a span point at the end of a file.
        self.files.last().map_or(1, |file| file.start + file.text.len() as u32 + 1)
    }

    fn push(&mut self, name: Cow<'static, str>, mut text: Cow<'static, str>, built_in: bool) -> FileId {
        let start = self.next_start();
        let is_marked_unicode = text.starts_with('\u{feff}');
        if is_marked_unicode {
            text.to_mut().remove(0);
        }
        self.files.push(SourceFile { name, text, start, built_in, is_marked_unicode, line_starts: OnceLock::new() });
        FileId(self.files.len() as u32 - 1)
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0 as usize]
    }

    pub fn files(&self) -> impl Iterator<Item = (FileId, &SourceFile)> {
        (0..).map(FileId).zip(&self.files)
    }

    pub fn file_of(&self, span: Span) -> Option<FileId> {
        let after = self.files.partition_point(|file| file.start <= span.start);
        Some(FileId(after.checked_sub(1)? as u32))
    }

    pub fn text(&self, span: Span) -> &str {
        self.file_of(span).map(|id| self.file(id)).map_or("", |file| &file.text[file.range(span)])
    }

    /// The file and the line, from 1, where `span` starts. Unlike [`Self::location`], it never scans the line.
    pub fn line(&self, span: Span) -> Option<(FileId, u32)> {
        let id = self.file_of(span)?;
        let file = self.file(id);
        Some((id, file.line_index((span.start - file.start) as usize) as u32 + 1))
    }

    pub fn location(&self, span: Span) -> Option<Location> {
        let (id, line) = self.line(span)?;
        let file = self.file(id);
        let before = &file.text[file.line_starts()[line as usize - 1] as usize..file.range(span).start];
        Some(Location { file: id, line, column: before.chars().count() as u32 + 1 })
    }
}

/// Turns each lone carriage return into a newline, and drops a final NUL or DOS end-of-file mark. Offsets do not
/// change.
fn as_lexers_expect(mut text: Cow<'static, str>) -> Cow<'static, str> {
    let body = text.trim_end_matches(['\0', '\x1a', '\r', '\n']).len();
    if let Some(mark) = text[body..].find(['\0', '\x1a']) {
        text.to_mut().truncate(body + mark);
    }
    // A file that was converted to DOS line endings twice has two carriage returns before each newline.
    let without_ending = |line: &str| line.trim_end_matches(['\r', '\n']).len();
    let has_lone = |line: &str| !line.ends_with('\n') || line[..without_ending(line)].contains('\r');
    if !text.contains('\r') || !text.split_inclusive('\n').any(has_lone) {
        return text;
    }
    let mended = |line: &str| {
        let (content, ending) = line.split_at(without_ending(line));
        content.replace('\r', "\n") + ending
    };
    text.split_inclusive('\n').map(mended).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_finds_its_file_line_and_column() {
        let mut sources = SourceMap::default();
        sources.add("a.c", "int a;\n");
        let second = sources.add("b.c", "\n/* é */ b").unwrap();
        let at = sources.file(second).start + 10;
        let span = Span::new(at, at + 1);
        assert_eq!(sources.text(span), "b");
        assert_eq!(sources.location(span), Some(Location { file: second, line: 2, column: 9 }));
        assert_eq!(sources.location(Span::NONE), None);
    }
}
