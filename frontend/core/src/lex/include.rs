//! Finding and opening included files.
//!
//! The user's headers take priority over the built-in ones. The exception is the built-in headers that stand in for the
//! compiler itself or for the C library: they take priority over files in the folders of a toolkit or of the system.

use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use gpuc_base::{Code, Diagnostic, FileId, Span};
use gpuc_stdlib::Headers;
use rustc_hash::FxHashMap;

use super::predefined::without_foreign_headers;
use super::scanner::Scanner;
use super::{Open, Preprocessor};
use crate::context::{Context, Result};
use crate::limits;
use crate::names::{Name, n};
use crate::token::{Mode, TokenKind};

#[derive(Default)]
pub struct Known<'a> {
    /// Each path that has been tried.
    paths: FxHashMap<PathBuf, Option<FileId>>,
    /// The file that the `-I` folders have given for each name.
    found: FxHashMap<&'a str, FileId>,
    files: FxHashMap<FileId, Included<'a>>,
    /// The files with `#pragma once`, keyed by their length.
    once: FxHashMap<usize, Vec<FileId>>,
    /// For each folder examined so far, whether it is a system folder.
    system_folders: FxHashMap<PathBuf, bool>,
    count: usize,
    bytes: usize,
}

#[derive(Clone, Copy)]
struct Included<'a> {
    scanner: Scanner<'a>,
    is_once: bool,
    /// The file's include guard, if it has one. The outer `None` means that it has not been looked for.
    guard: Option<Option<Name>>,
}

/// Files that only CUDA's toolkit, CCCL, a compiler or its C or C++ library has. A folder with one of them is a system folder.
const SYSTEM_FILES: [&str; 6] =
    ["driver_types.h", "nv/target", "gnu-versions.h", "bits/stl_algo.h", "__config", "iso646.h"];

/// The headers that stay built in beside a host's compiler, since its own would make device code call the host.
const DEVICE_HEADERS: [&str; 6] = ["math.h", "cmath", "tgmath.h", "assert.h", "cassert", "stdarg.h"];

enum Found {
    File(FileId),
    BuiltIn(Headers),
    /// The header was not found, but only host code could use it.
    HostOnly,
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

impl<'a> Context<'a> {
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
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory) =>
            {
                None
            }
            Err(error) => return self.fail(Code::Input, span, format!("cannot read {}: {error}", path.display())),
        };
        self.preprocessor.files.paths.insert(tidy, file);
        Ok(file)
    }

    fn read_beside(&mut self, name: &str, span: Span) -> Result<Option<FileId>> {
        let includer = self.sources.file_of(span).map_or("", |file| &self.sources.file(file).name);
        let folder = Path::new(includer).parent().unwrap_or(Path::new("")).to_owned();
        if self.prefers_built_in(name) && self.is_system_folder(&folder) {
            return Ok(None);
        }
        self.read_path(&folder.join(name), span)
    }

    fn prefers_built_in(&self, name: &str) -> bool {
        match self.request.host {
            Some(_) => DEVICE_HEADERS.contains(&name),
            None => gpuc_stdlib::stands_in_for_compiler(name),
        }
    }

    fn is_system_folder(&mut self, folder: &Path) -> bool {
        let known = &mut self.preprocessor.files.system_folders;
        if let Some(&is_system) = known.get(folder) {
            return is_system;
        }
        let is_system = SYSTEM_FILES.iter().any(|marker| self.request.files.exists(&folder.join(marker)));
        known.insert(folder.to_owned(), is_system);
        is_system
    }

    /// Searches the `-I` folders. With `after`, the search starts after that file's folder, as `#include_next` does.
    fn read_in_folders(&mut self, name: &str, after: Option<FileId>, span: Span) -> Result<Option<FileId>> {
        let mut found = None;
        let is_built_in = self.prefers_built_in(name);
        for folder in self.request.include_folders {
            if is_built_in && self.is_system_folder(folder) {
                continue;
            }
            let file = self.read_path(&folder.join(name), span)?;
            if file.is_some() && file == after {
                found = None;
            } else if file.is_some() && after.is_none() {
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

    pub(super) fn has_include(&mut self, operand: &str, is_next: bool, span: Span) -> bool {
        match self.find_header(operand.trim_matches(['"', '<', '>']), !operand.starts_with('<'), is_next, span) {
            Ok(Some(Found::HostOnly)) => {
                !self.cx.request.is_nvrtc && gpuc_stdlib::is_standard_header(operand.trim_matches(['"', '<', '>']))
            }
            found => matches!(found, Ok(Some(_))),
        }
    }

    fn find_header(&mut self, name: &str, is_quoted: bool, is_next: bool, span: Span) -> Result<Option<Found>> {
        if is_quoted
            && !is_next
            && let Some(file) = self.cx.read_beside(name, span)?
        {
            return Ok(Some(Found::File(file)));
        }
        if !is_next && let Some(&file) = self.cx.preprocessor.files.found.get(name) {
            return Ok(Some(Found::File(file)));
        }
        if let Some(file) = self.cx.read_in_folders(name, is_next.then_some(self.current.file), span)? {
            if !is_next {
                self.cx.preprocessor.files.found.insert(self.cx.arena.alloc_str(name), file);
            }
            return Ok(Some(Found::File(file)));
        }
        if let Some(headers) = gpuc_stdlib::header(name) {
            return Ok(Some(Found::BuiltIn(headers)));
        }
        // NVRTC's named headers, and absolute paths, belong to no folder.
        if !is_quoted
            && !is_next
            && let Some(file) = self.cx.read_path(Path::new(name), span)?
            && !self.is_open(file)
        {
            return Ok(Some(Found::File(file)));
        }
        Ok((self.cx.request.host.is_none() && gpuc_stdlib::is_host_header(name)).then_some(Found::HostOnly))
    }

    pub(super) fn include(&mut self, name: &str, is_quoted: bool, is_next: bool, span: Span) {
        let name = &name.replace('\\', "/");
        match self.find_header(name, is_quoted, is_next, span) {
            Ok(Some(Found::File(file))) => self.open(file, span),
            Ok(Some(Found::BuiltIn(headers))) => self.include_built_in(name, headers, span),
            Ok(Some(Found::HostOnly)) => self.cx.preprocessor.missing_headers.push(self.cx.arena.alloc_str(name)),
            Ok(None) => {
                let error = Diagnostic::error(Code::Input, span, format!("cannot find `{name}`"));
                self.cx.report(
                    error.help("name its folder with `-I`; if only the host needs it, put it under `#ifndef __GPUC__`"),
                );
            }
            Err(_) => {}
        }
    }

    fn include_built_in(&mut self, name: &str, headers: Headers, span: Span) {
        let mut added = without_foreign_headers(self.cx.request, headers).0;
        // The header may include library headers, of which the user may have a copy too.
        for library in gpuc_stdlib::LIBRARY_HEADERS {
            let bit = gpuc_stdlib::header_alone(library).unwrap_or_default().0;
            if added & bit != 0
                && let Ok(Some(file)) = self.cx.read_in_folders(library, None, span)
                && gpuc_stdlib::header_alone(name) != Some(Headers(bit))
            {
                added &= !bit;
                self.open(file, span);
            }
        }
        let namespace = name.starts_with("cuda/").then_some("cuda/barrier");
        let named = namespace.into_iter().chain([name]).filter_map(gpuc_stdlib::header_alone);
        self.cx.preprocessor.headers.0 |= named.fold(added, |all, header| all | header.0);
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
        let known = &mut self.cx.preprocessor.files;
        let file = self.current.file;
        if let Some(included) = known.files.get_mut(&file).filter(|included| !included.is_once) {
            included.is_once = true;
            known.once.entry(included.scanner.text.len()).or_default().push(file);
        }
    }

    /// Whether a file with `#pragma once` has been read under another path, through a link or another folder.
    fn is_once_already(&self, file: FileId, text: &str) -> bool {
        let known = &self.cx.preprocessor.files;
        let path = |file| Path::new(&*self.cx.sources.file(file).name);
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
        self.settle_version();
    }

    fn find_guard(&mut self, mut scanner: Scanner<'a>) -> Option<Name> {
        let names = &mut self.cx.names;
        let [hash, word, guard] = [(); 3].map(|()| scanner.next(Mode::C, false, names));
        let mut depth = i32::from(hash.name == n::HASH && word.name == n::IFNDEF);
        if depth == 0 {
            return None;
        }
        while depth > 0 {
            scanner.skip_to_directive(names);
            if scanner.next(Mode::C, false, names).name != n::HASH {
                return None;
            }
            match scanner.next(Mode::C, true, names).name {
                n::IF | n::IFDEF | n::IFNDEF => depth += 1,
                n::ENDIF => depth -= 1,
                n::ELSE | n::ELIF | n::ELIFDEF | n::ELIFNDEF if depth == 1 => return None,
                _ => {}
            }
        }
        (scanner.next(Mode::C, false, names).kind == TokenKind::End).then_some(guard.name)
    }
}
