//! Decides whether an output may replace the file that is already at its path.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use gpuc_isa_cubin::{fatbin, is_cubin};

use super::has_right_checksum;
use crate::machine::read_cubin;

/// The extensions of sources and of other inputs. A slip on the command line easily names one as an output.
const INPUT_EXTENSIONS: &[&str] = &[
    "c", "cu", "cuh", "cuda", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx", "inl", "pas", "pp", "dpr", "lpr", "pascal",
    "inc", "ptx", "sass", "asm", "s", "py", "rs", "cubin", "fatbin", "npy",
];

/// How much of a file is read to tell text from a binary.
const SAMPLE_BYTES: u64 = 4096;

/// A file that a command is about to write.
#[derive(Clone, Copy)]
pub struct Destination<'a> {
    /// `-` is standard output.
    pub path: &'a Path,
    /// What messages call the contents, such as "the output".
    pub what: &'a str,
    /// The option that names the path.
    pub option: &'a str,
    /// If this is set, only an earlier output may be replaced. It is set for a name that the user did not choose.
    pub replaces_only_earlier_output: bool,
    /// The extensions that these contents usually have. A file that the user names with one of them is replaced.
    pub extensions: &'a [&'a str],
    /// Recognises an earlier output of this kind.
    pub is_earlier_output: fn(&Path) -> bool,
}

/// Refuses a destination that is one of the files that were `read`, is a source, is somebody else's file under a
/// default name, or is the same as another destination.
pub fn check_destinations(destinations: &[Destination], read: &[PathBuf]) -> Result<(), String> {
    for (position, destination) in destinations.iter().enumerate() {
        destination.check(read)?;
        if let Some(other) = destinations[..position].iter().find(|other| is_same_place(other.path, destination.path)) {
            return Err(format!(
                "{} and {} would go to one place: name another with {}",
                other.what, destination.what, other.option
            ));
        }
    }
    Ok(())
}

impl Destination<'_> {
    fn check(&self, read: &[PathBuf]) -> Result<(), String> {
        let Destination { path, what, option, .. } = *self;
        let Some(old) = path.metadata().ok().filter(|old| old.is_file() && path != "-") else { return Ok(()) };
        if let Some(input) = read.iter().find(|input| is_same_file(input, path)) {
            return Err(format!("{what} would replace the input `{}`: name another with {option}", input.display()));
        }
        let is_source = !self.replaces_only_earlier_output && self.is_named_like_an_input();
        if old.len() == 0 || !(self.replaces_only_earlier_output || is_source) || (self.is_earlier_output)(path) {
            return Ok(());
        }
        let reason =
            if is_source { "is a source or an input" } else { "gpuc did not write, or which was edited since" };
        Err(format!(
            "{what} would replace `{}`, which {reason}: delete it, or name a file with {option}",
            path.display()
        ))
    }

    /// For a symbolic link, both its own name and its target's name are checked.
    fn is_named_like_an_input(&self) -> bool {
        let is_foreign = |path: &Path| has_extension(path, INPUT_EXTENSIONS) && !has_extension(path, self.extensions);
        is_foreign(self.path) || self.path.canonicalize().is_ok_and(|target| is_foreign(&target))
    }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

pub fn has_input_extension(path: &Path) -> bool {
    has_extension(path, INPUT_EXTENSIONS)
}

/// Only plain files are opened, since opening a pipe can block.
pub(crate) fn is_same_file(one: &Path, other: &Path) -> bool {
    one.is_file() && other.is_file() && same_file::is_same_file(one, other).unwrap_or(false)
}

/// Whether two outputs would go to one file, which need not exist yet. Any number of outputs may go to a device such as
/// `/dev/null`.
fn is_same_place(one: &Path, other: &Path) -> bool {
    if one == "-" || other == "-" {
        return one == other;
    }
    if one.exists() || other.exists() {
        return is_same_file(one, other);
    }
    let place = |path: &Path| {
        let path = std::path::absolute(path).ok()?;
        let folder = path.parent()?;
        Some(folder.canonicalize().unwrap_or_else(|_| folder.to_owned()).join(path.file_name()?))
    };
    place(one).is_some_and(|found| Some(found) == place(other))
}

fn start_of(path: &Path) -> Option<Vec<u8>> {
    let mut start = Vec::new();
    File::open(path).ok()?.take(SAMPLE_BYTES).read_to_end(&mut start).ok()?;
    Some(start)
}

pub fn file_starts_with(path: &Path, heading: &str) -> bool {
    start_of(path).is_some_and(|start| start.starts_with(heading.as_bytes()))
}

/// Whether the file is a text output that nobody has edited.
pub fn is_unedited_output(path: &Path) -> bool {
    fs::read(path).is_ok_and(|text| has_right_checksum(&text))
}

/// Whether the file is a cubin or a fatbin that gpuc wrote. Other tools lay their cubins out differently, so only
/// ours come out the same when they are read and written again.
pub fn is_our_image(path: &Path) -> bool {
    let is_our_cubin =
        |bytes: &[u8]| read_cubin(bytes).is_ok_and(|cubin| !cubin.has_foreign_layout() && cubin.write() == bytes);
    let is_our_entry = |entry: &fatbin::Entry| match entry.ptx {
        Some(_) => entry.bytes.starts_with(b"// Generated by gpuc"),
        None => is_our_cubin(&entry.bytes),
    };
    fs::read(path).is_ok_and(|bytes| match fatbin::read(&bytes) {
        Ok(entries) => !entries.is_empty() && entries.iter().all(is_our_entry),
        Err(_) => is_our_cubin(&bytes),
    })
}

/// Whether the file looks like the output of `--raw`: neither an image nor text. Machine code has control characters,
/// which text has only in UTF-16.
pub fn is_bare_code(path: &Path) -> bool {
    start_of(path).is_some_and(|start| {
        let is_utf16 = matches!(start[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
        // Some editors end a text with a NUL or a Ctrl-Z.
        let inner = &start[..start.len().saturating_sub(1)];
        !is_utf16 && !is_cubin(&start) && !fatbin::is_fatbin(&start) && inner.iter().any(|&byte| byte < b'\t')
    })
}
