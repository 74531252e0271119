//! Finding and opening included files. A built-in header wins over the `-I` folders.

use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use gpuc_base::{Code, FileId, Span};
use rustc_hash::FxHashMap;

use super::scanner::Scanner;
use super::{Open, Preprocessor};
use crate::context::{Context, Result};
use crate::names::{Name, n};
use crate::token::{Mode, TokenKind};
use crate::{Language, limits};

#[derive(Default)]
pub struct Known<'a> {
    /// Each path that has been tried.
    paths: FxHashMap<PathBuf, Option<FileId>>,
    files: FxHashMap<FileId, Included<'a>>,
    /// Those with `#pragma once`, by their lengths.
    once: FxHashMap<usize, Vec<FileId>>,
    count: usize,
    bytes: usize,
}

#[derive(Clone, Copy)]
struct Included<'a> {
    scanner: Scanner<'a>,
    is_once: bool,
    /// The macro whose `#ifndef` surrounds the whole file, once that has been looked for.
    guard: Option<Option<Name>>,
}

/// Drops `.`, and `..` with the name before it, so that one file has one name.
fn tidied(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => _ = tidy.pop(),
            _ => tidy.push(part),
        }
    }
    tidy
}

impl Context<'_> {
    fn read_path(&mut self, path: &Path, span: Span) -> Result<Option<FileId>> {
        let tidy = tidied(path);
        if let Some(&known) = self.preprocessor.files.paths.get(&tidy) {
            return Ok(known);
        }
        let file = match self.request.files.read(path) {
            Ok(text) => match self.sources.add(path.to_string_lossy().into_owned(), text) {
                None => {
                    return self.fail(
                        Code::Limit,
                        span,
                        format!("the sources pass {} bytes", gpuc_base::limits::SOURCE_BYTES),
                    );
                }
                file => file,
            },
            Err(fault)
                if matches!(fault.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory) =>
            {
                None
            }
            Err(fault) => return self.fail(Code::Input, span, format!("cannot read {}: {fault}", path.display())),
        };
        self.preprocessor.files.paths.insert(tidy, file);
        Ok(file)
    }

    fn read_beside(&mut self, name: &str, span: Span) -> Result<Option<FileId>> {
        let includer = self.sources.file_of(span).map_or("", |file| &self.sources.file(file).name);
        let path = Path::new(includer).parent().unwrap_or(Path::new("")).join(name);
        self.read_path(&path, span)
    }

    fn read_in_folders(&mut self, name: &str, unless: Option<FileId>, span: Span) -> Result<Option<FileId>> {
        let mut found = None;
        for folder in self.request.include_folders {
            let file = self.read_path(&folder.join(name), span)?;
            if file.is_some() && file == unless {
                found = None;
            } else if file.is_some() && unless.is_none() {
                return Ok(file);
            } else {
                found = found.or(file);
            }
        }
        Ok(found)
    }

    /// Looks for a file beside the one that `span` is in, and then in the `-I` folders.
    pub fn read_source(&mut self, name: &str, span: Span) -> Result<Option<FileId>> {
        match self.read_beside(name, span)? {
            None => self.read_in_folders(name, None, span),
            found => Ok(found),
        }
    }
}

impl<'a> Preprocessor<'_, 'a> {
    pub(super) fn include_directive(&mut self, is_next: bool, span: Span) {
        let written = self.current.scanner.header_name();
        let mut line = self.rest_of_line();
        let span = line.pop().map_or(span, |end| span.to(end.span));
        let name = written.map_or_else(
            || self.expand_all(&line, |_, token| token).into_iter().map(|token| self.spelling(token)).collect(),
            str::to_owned,
        );
        match name.as_bytes() {
            [b'"', _, .., b'"'] | [b'<', _, .., b'>'] => {
                self.include(&name[1..name.len() - 1], name.starts_with('"'), is_next, span)
            }
            _ => _ = self.cx.error(Code::Preprocessor, span, "`#include` needs a \"file\" or a <file>"),
        }
    }

    pub(super) fn has_include(&mut self, operand: &str, span: Span) -> bool {
        let name = operand.trim_matches(['"', '<', '>']);
        gpuc_stdlib::header(name).is_some() || matches!(self.cx.read_source(name, span), Ok(Some(_)))
    }

    pub(super) fn include(&mut self, name: &str, is_quoted: bool, is_next: bool, span: Span) {
        let name = &name.replace('\\', "/");
        let mut found = if is_quoted && !is_next { self.cx.read_beside(name, span) } else { Ok(None) };
        if found == Ok(None) {
            if let Some(headers) = gpuc_stdlib::header(name) {
                self.cx.preprocessor.headers.0 |= headers.0;
                return;
            }
            found = self.cx.read_in_folders(name, is_next.then_some(self.current.file), span);
        }
        if found == Ok(None) && !is_quoted && !is_next {
            // NVRTC's named headers, and absolute paths, belong to no folder.
            found = self.cx.read_path(Path::new(name), span).map(|file| file.filter(|&file| !self.is_open(file)));
        }
        match found {
            Ok(Some(file)) => self.open(file, span),
            Ok(None) if self.cx.request.language == Language::Cuda => {
                if is_quoted {
                    self.cx.warn(
                        Code::Input,
                        span,
                        format!("cannot find `{name}`; it is taken to be for the host alone"),
                    );
                }
                self.cx.preprocessor.missing_headers.push(self.cx.arena.alloc_str(name));
            }
            Ok(None) => _ = self.cx.error(Code::Input, span, format!("cannot find `{name}`")),
            Err(_) => {}
        }
    }

    fn is_open(&self, file: FileId) -> bool {
        let path = |file| tidied(Path::new(&*self.cx.sources.file(file).name));
        path(self.current.file) == path(file)
    }

    pub(super) fn pascal_include(&mut self, name: &str, span: Span) {
        for spelling in [name.to_owned(), name.to_lowercase()] {
            for extension in ["", ".inc", ".pp", ".pas"] {
                match self.cx.read_source(&format!("{}{extension}", spelling.replace('\\', "/")), span) {
                    Ok(Some(file)) => return self.open(file, span),
                    Ok(None) => {}
                    Err(_) => return,
                }
            }
        }
        self.cx.error(Code::Input, span, format!("cannot find `{name}`"));
    }

    pub(super) fn mark_once(&mut self) {
        let (known, file) = (&mut self.cx.preprocessor.files, self.current.file);
        if let Some(included) = known.files.get_mut(&file).filter(|included| !included.is_once) {
            included.is_once = true;
            known.once.entry(included.scanner.text.len()).or_default().push(file);
        }
    }

    /// Whether a file with `#pragma once` has been read under another path, through a link or another folder.
    fn is_once_already(&self, file: FileId, text: &str) -> bool {
        let (known, path) = (&self.cx.preprocessor.files, |file| Path::new(&*self.cx.sources.file(file).name));
        known.once.get(&text.len()).into_iter().flatten().any(|other| {
            known.files[other].scanner.text == text && self.cx.request.files.is_same(path(*other), path(file))
        })
    }

    fn open(&mut self, file: FileId, span: Span) {
        let included = match self.cx.preprocessor.files.files.get(&file).copied() {
            Some(known) => Included { guard: known.guard.or_else(|| Some(self.find_guard(known.scanner))), ..known },
            None => {
                let scanner = self.cx.scanner_of(file);
                Included { scanner, is_once: self.is_once_already(file, scanner.text), guard: None }
            }
        };
        self.cx.preprocessor.files.files.insert(file, included);
        if included.is_once || included.guard.flatten().is_some_and(|guard| self.is_defined(guard)) {
            return;
        }
        let known = &mut self.cx.preprocessor.files;
        known.count += 1;
        known.bytes += included.scanner.text.len();
        if known.count > limits::INCLUDES || known.bytes > gpuc_base::limits::SOURCE_BYTES / 4 {
            let most = gpuc_base::limits::SOURCE_BYTES / 4;
            return self.stop(span, format!("more than {} files or {most} bytes are included", limits::INCLUDES));
        }
        if self.includers.len() >= limits::INCLUDE_DEPTH {
            return self.stop(span, format!("files include one another more than {} deep", limits::INCLUDE_DEPTH));
        }
        let open = Open {
            scanner: included.scanner,
            file,
            conditionals: self.conditionals.len(),
            line_shift: 0,
            shown_name: None,
        };
        self.includers.push(std::mem::replace(&mut self.current, open));
    }

    fn find_guard(&mut self, mut scanner: Scanner<'a>) -> Option<Name> {
        let mut next = || scanner.next(Mode::C, false, &mut self.cx.names);
        let [hash, word, guard] = [(); 3].map(|()| next());
        let mut depth = i32::from(hash.name == n::HASH && word.name == n::IFNDEF);
        if depth == 0 {
            return None;
        }
        while depth > 0 {
            match next() {
                token if token.kind == TokenKind::End => return None,
                token if token.name != n::HASH => {}
                _ => match next().name {
                    n::IF | n::IFDEF | n::IFNDEF => depth += 1,
                    n::ENDIF => depth -= 1,
                    n::ELSE | n::ELIF | n::ELIFDEF | n::ELIFNDEF if depth == 1 => return None,
                    _ => {}
                },
            }
        }
        (next().kind == TokenKind::End).then_some(guard.name)
    }
}
