//! What a caller asks of the front end.

use std::io;
use std::path::{Path, PathBuf};

use gpuc_base::{Options, Span};

use crate::token::Mode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cuda,
    Pascal,
    Ptx,
}

impl Language {
    pub fn mode(self) -> Mode {
        match self {
            Language::C | Language::Cuda => Mode::C,
            Language::Pascal => Mode::Pascal,
            Language::Ptx => Mode::Ptx,
        }
    }
}

/// Where included files and units come from.
pub trait Files {
    /// Reads a file, in the encoding of [`gpuc_base::bytes`]. An error of kind `NotFound` sends the search on to the
    /// next folder.
    fn read(&self, path: &Path) -> io::Result<String>;

    /// Whether a file exists. The file is not read, so it does not become a dependency of the compile.
    fn exists(&self, _: &Path) -> bool {
        false
    }

    /// Whether two paths that have given the same text lead to one file.
    fn is_same(&self, _: &Path, _: &Path) -> bool {
        false
    }
}

/// Finds no file.
pub struct NoFiles;

impl Files for NoFiles {
    fn read(&self, _: &Path) -> io::Result<String> {
        Err(io::ErrorKind::NotFound.into())
    }
}

/// What the host's compiler has made of a whole program's source. Its headers and macros are among the request's.
#[derive(Clone, Debug, Default)]
pub struct HostHalf {
    /// The kernels that it uses, and the variables that may belong to the device.
    pub symbols: Vec<HostSymbol>,
    pub is_clang: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostSymbol {
    pub name: String,
    pub is_kernel: bool,
}

/// What a `__device__` lambda captures. The host's half must capture the same, in the same order.
#[derive(Clone, Debug)]
pub struct LambdaCaptures {
    /// The number that the host's half gave the lambda.
    pub number: usize,
    pub names: Vec<String>,
    pub has_hosts_size: bool,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub language: Language,
    pub options: Options,
    /// Macro definitions in the form that `-D` takes: `N`, `N=16` or `F(x)=x`.
    pub defines: &'a [String],
    /// Macros to remove, after `defines` has been applied.
    pub undefines: &'a [String],
    pub include_folders: &'a [PathBuf],
    /// Files that are read before the main one.
    pub pre_includes: &'a [String],
    pub files: &'a dyn Files,
    /// What `-e` names. In CUDA C++, `name<arguments>` instantiates a kernel template.
    pub entries: &'a [String],
    /// In CUDA C++, functions and variables with no execution space belong to the device.
    pub device_by_default: bool,
    /// The year of the C++ standard whose macros are defined: 3, 11, 14, 17 or 20.
    pub standard: u8,
    /// The source gets the macros that NVRTC predefines, in place of those of nvcc and the host's compiler.
    pub is_nvrtc: bool,
    /// The module will be linked with others, by this compile or by a later one.
    pub is_linked: bool,
    /// The module gets the types that host code needs.
    pub describes_types: bool,
    /// If this is set, the source is the device's half of a whole program.
    pub host: Option<&'a HostHalf>,
}

impl Request<'_> {
    pub fn new(language: Language, options: Options) -> Request<'static> {
        Request {
            language,
            options,
            defines: &[],
            undefines: &[],
            include_folders: &[],
            pre_includes: &[],
            files: &NoFiles,
            entries: &[],
            device_by_default: false,
            standard: 17,
            is_nvrtc: false,
            is_linked: false,
            describes_types: false,
            host: None,
        }
    }
}
