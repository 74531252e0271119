//! Inputs: their kinds, and their text in whatever encoding an editor saved it.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};
use gpuc_base::limits;
use gpuc_frontend::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    C,
    Cuda,
    Pascal,
    Ptx,
    Sass,
    Cubin,
    Fatbin,
}

impl Kind {
    /// From an extension or the word after `-x`, in any letter case.
    pub fn named(word: &str) -> Option<Kind> {
        Some(match word.to_ascii_lowercase().as_str() {
            "c" => Kind::C,
            "cu" | "cuh" | "cuda" => Kind::Cuda,
            "pas" | "pp" | "dpr" | "pascal" => Kind::Pascal,
            "ptx" => Kind::Ptx,
            "sass" => Kind::Sass,
            "cubin" => Kind::Cubin,
            "fatbin" => Kind::Fatbin,
            _ => return None,
        })
    }

    pub fn of_path(path: &Path) -> Option<Kind> {
        Kind::named(path.extension()?.to_str()?)
    }

    /// Machine code has none.
    pub(crate) fn language(self) -> Option<Language> {
        match self {
            Kind::C => Some(Language::C),
            Kind::Cuda => Some(Language::Cuda),
            Kind::Pascal => Some(Language::Pascal),
            Kind::Ptx => Some(Language::Ptx),
            Kind::Sass | Kind::Cubin | Kind::Fatbin => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Source {
    /// Shown in messages. Includes are looked for beside it.
    pub name: String,
    pub kind: Kind,
    pub bytes: Vec<u8>,
}

impl Source {
    pub fn new(name: impl Into<String>, kind: Kind, bytes: impl Into<Vec<u8>>) -> Source {
        Source { name: name.into(), kind, bytes: bytes.into() }
    }

    pub fn read(path: &Path, kind: Kind) -> io::Result<Source> {
        Ok(Source::new(path.to_string_lossy(), kind, read_file(path)?))
    }

    pub fn read_from(reader: impl Read, name: &str, kind: Kind) -> io::Result<Source> {
        Ok(Source::new(name, kind, read_bounded(reader, 0)?))
    }

    pub fn text(&self) -> Cow<'_, str> {
        decode(&self.bytes)
    }
}

pub(crate) fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let file = std::fs::File::open(path)?;
    let size = file.metadata()?.len();
    read_bounded(file, size)
}

/// A device or a pipe may never end, so the limit applies to what arrives as well.
fn read_bounded(reader: impl Read, expected: u64) -> io::Result<Vec<u8>> {
    let limit = limits::SOURCE_BYTES as u64;
    let too_large = || io::Error::other(format!("it is larger than the limit of {} MiB", limit >> 20));
    if expected > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(expected as usize + 1);
    reader.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// Reads UTF-8, UTF-16 and Windows-1252, and drops the marks that some editors put at either end.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let text = match (bytes, str::from_utf8(bytes)) {
        ([1..=255, 0, 1..=255, 0, ..], _) => UTF_16LE.decode(bytes).0,
        ([0, 1..=255, 0, 1..=255, ..], _) => UTF_16BE.decode(bytes).0,
        (_, Ok(text)) => Cow::Borrowed(text),
        // A byte-order mark overrides the encoding that is named.
        _ => WINDOWS_1252.decode(bytes).0,
    };
    match text {
        Cow::Borrowed(text) => Cow::Borrowed(without_marks(text)),
        Cow::Owned(text) => Cow::Owned(without_marks(&text).to_owned()),
    }
}

fn without_marks(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim_end_matches(['\0', '\x1a'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let text = "int a; // é\n";
        let marked: Vec<u16> = format!("\u{feff}{text}").encode_utf16().collect();
        let variants: [Vec<u8>; 5] = [
            format!("\u{feff}{text}\x1a").into(),
            marked.iter().flat_map(|unit| unit.to_le_bytes()).collect(),
            marked.iter().flat_map(|unit| unit.to_be_bytes()).collect(),
            marked[1..].iter().flat_map(|unit| unit.to_le_bytes()).collect(),
            b"int a; // \xe9\n\0".into(),
        ];
        variants.iter().for_each(|bytes| assert_eq!(decode(bytes), text));
    }
}
