//! Fatbins: PTX and cubins for several chips in one image.

use std::io::Read;

use gpuc_base::{AddressSize, Arch, PtxVersion};

use crate::cubin::elf::{Cursor, put};
use crate::cubin::{ImageError, fault};
use crate::limits;

const MAGIC: u32 = 0xba55_ed50;
const HEADER_BYTES: usize = 16;
const ENTRY_HEADER_BYTES: usize = 64;
const KIND_PTX: u64 = 1;
const KIND_CUBIN: u64 = 2;
const FLAG_64_BITS: u64 = 0x1;
const FLAG_LINUX: u64 = 0x10;
const FLAG_ZLIB: u64 = 0x1000;
const FLAG_LZ4: u64 = 0x2000;
const FLAG_ZSTD: u64 = 0x8000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The version of the PTX, or none for a cubin.
    pub ptx: Option<PtxVersion>,
    pub arch: Arch,
    pub address_size: AddressSize,
    pub bytes: Vec<u8>,
}

pub fn is_fatbin(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_le_bytes())
}

pub fn write(entries: &[Entry]) -> Vec<u8> {
    let mut body = Vec::new();
    for entry in entries {
        // PTX ends with a zero.
        let size = (entry.bytes.len() + usize::from(entry.ptx.is_some())).next_multiple_of(8);
        let (kind, version) = entry.ptx.map_or((KIND_CUBIN, 17), |version| (KIND_PTX, u64::from(version.0)));
        let flags = FLAG_LINUX | if entry.address_size == AddressSize::Bits64 { FLAG_64_BITS } else { 0 };
        let end = body.len() + ENTRY_HEADER_BYTES + size;
        let fields = [
            (kind, 2),
            (0x101, 2),
            (ENTRY_HEADER_BYTES as u64, 4),
            (size as u64, 8),
            (0, 8),
            (version % 10, 2),
            (version / 10, 2),
        ];
        for (number, bytes) in
            fields.into_iter().chain([(entry.arch.number.into(), 4), (0, 8), (flags, 8), (0, 8), (0, 8)])
        {
            put(&mut body, number, bytes);
        }
        body.extend(&entry.bytes);
        body.resize(end, 0);
    }
    let mut out = Vec::new();
    [(MAGIC.into(), 4), (1, 2), (HEADER_BYTES as u64, 2), (body.len() as u64, 8)]
        .into_iter()
        .for_each(|(number, bytes)| put(&mut out, number, bytes));
    [out, body].concat()
}

/// The PTX and the cubins, unpacked. Entries of other kinds are left out.
pub fn read(bytes: &[u8]) -> Result<Vec<Entry>, ImageError> {
    if !is_fatbin(bytes) {
        return fault("this is not a fatbin: it does not start as one does");
    }
    let (mut file, mut entries, mut room) =
        (Cursor { rest: bytes, what: "the fatbin" }, Vec::new(), limits::IMAGE_BYTES);
    // A program's section holds one after another.
    while is_fatbin(file.rest) {
        let (_, header, size) = (file.take(6)?, file.number(2)? as usize, file.number(8)? as usize);
        file.take(header.saturating_sub(HEADER_BYTES))?;
        let mut body = Cursor { rest: file.take(size)?, ..file };
        while !body.rest.is_empty() {
            let entry = read_entry(&mut body, room)?;
            room -= entry.as_ref().map_or(0, |entry| entry.bytes.len().min(room));
            entries.extend(entry);
        }
    }
    Ok(entries)
}

fn read_entry(body: &mut Cursor, room: usize) -> Result<Option<Entry>, ImageError> {
    let (kind, _, header_size) = (body.number(2)?, body.number(2)?, body.word()? as usize);
    let header = body.take(header_size.max(48) - 8)?;
    let field = |at: usize, bytes: usize| header.get(at - 8..at - 8 + bytes).map_or(0, crate::word_at);
    let (stored, flags) = (body.take(field(8, 8) as usize)?, field(40, 8));
    if kind != KIND_PTX && kind != KIND_CUBIN {
        return Ok(None);
    }
    // Before CUDA 6 the packed size was left at zero.
    let packed = stored.get(..field(16, 4) as usize).filter(|packed| !packed.is_empty()).unwrap_or(stored);
    let size = field(56, 8) as usize;
    let mut bytes = if flags & (FLAG_ZLIB | FLAG_LZ4 | FLAG_ZSTD) == 0 {
        stored.to_vec()
    } else {
        unpack(packed, size, flags, room)?
    };
    if kind == KIND_PTX {
        bytes.truncate(bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len()));
    }
    Ok(Some(Entry {
        ptx: (kind == KIND_PTX).then(|| PtxVersion((field(26, 2) * 10 + field(24, 2)) as u8)),
        arch: Arch::sm(field(28, 4) as u32),
        address_size: if flags & FLAG_64_BITS == 0 { AddressSize::Bits32 } else { AddressSize::Bits64 },
        bytes,
    }))
}

fn unpack(packed: &[u8], size: usize, flags: u64, room: usize) -> Result<Vec<u8>, ImageError> {
    if size > room {
        return fault(format!("the fatbin unpacks to more than {} bytes", limits::IMAGE_BYTES));
    }
    let bytes = if flags & FLAG_LZ4 != 0 {
        // No byte of LZ4 stands for more than 255.
        lz4_flex::block::decompress(packed, size.min(255 * packed.len())).ok()
    } else if flags & FLAG_ZSTD != 0 {
        let mut bytes = Vec::new();
        let decoder = ruzstd::decoding::StreamingDecoder::new(packed).ok();
        decoder.and_then(|decoder| decoder.take(size as u64).read_to_end(&mut bytes).ok()).map(|_| bytes)
    } else {
        miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(packed, size).ok()
    };
    bytes.map_or_else(|| fault("a packed entry of the fatbin is damaged"), Ok)
}

/// The cubin for sm_20 or sm_21, if there is one.
pub fn fermi_cubin(entries: &[Entry]) -> Option<&Entry> {
    entries.iter().filter(|entry| entry.ptx.is_none() && entry.arch.is_fermi()).min_by_key(|entry| entry.arch)
}

/// The newest PTX that `arch` can run or, with none, the newest of all.
pub fn ptx_for(entries: &[Entry], arch: Option<Arch>) -> Option<&Entry> {
    entries
        .iter()
        .filter(|entry| entry.ptx.is_some() && arch.is_none_or(|arch| entry.arch.number <= arch.number))
        .max_by_key(|entry| entry.arch)
}
