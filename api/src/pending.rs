//! The front end's interface, which refuses everything until the front end is here.

use std::path::{Path, PathBuf};

use gpuc_base::{Code, Diagnostic, Diagnostics, FileId, Options, SourceMap, Span};

#[derive(Clone, Copy)]
pub enum Language {
    C,
    Cuda,
    Pascal,
    Ptx,
}

pub trait Files {
    fn read(&self, path: &Path) -> std::io::Result<String>;
}

#[derive(Default)]
pub struct Request<'a> {
    pub defines: &'a [String],
    pub undefines: &'a [String],
    pub include_folders: &'a [PathBuf],
    pub pre_includes: &'a [String],
    pub entries: &'a [String],
    pub device_by_default: bool,
}

impl Request<'_> {
    pub fn new(_: Language, _: Options) -> Self {
        Request::default()
    }
}

pub fn preprocess(_: &mut SourceMap, _: FileId, _: &Request, diagnostics: &mut Diagnostics) -> String {
    diagnostics.push(Diagnostic::error(Code::Unsupported, Span::NONE, "sources are not supported yet"));
    String::new()
}

pub fn compile_with_symbols(
    s: &mut SourceMap,
    f: FileId,
    r: &Request,
    d: &mut Diagnostics,
) -> Option<(gpuc_middle::Module, Vec<Option<String>>)> {
    preprocess(s, f, r, d);
    None
}
