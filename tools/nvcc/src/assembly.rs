//! Reads and extends the assembly that the host's compiler makes of a CUDA source.
//!
//! Its symbols say which kernels and variables the host uses. The table that registers them with the runtime is added to
//! the same assembly, where it can name local symbols too. The additions are only data, which `gpuc/launch.h` reads.

use std::fmt::Write;
use std::path::Path;

use gpuc_api_compile::program::HostSymbol;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::rewrite::{KERNEL_HANDLE, MANAGED_PREFIX};
use crate::tokens::is_word_part;

/// The section of an object that holds its relocatable PTX, for the device link.
pub const RELOCATABLE_SECTION: &str = ".gpuc_relocatable";
/// With an object's id, this names the image that the device link makes for it.
pub const LINKED_PREFIX: &str = "__gpuc_linked_";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Kernel = 0,
    Variable = 1,
    Managed = 2,
}

/// Something that the host knows by its address, and the device by its name.
pub struct Entry<'t> {
    kind: Kind,
    /// The host's symbols for it. A kernel has its handle, and its stub unless that was inlined.
    symbols: Vec<&'t str>,
    size: u64,
    pub wanted: HostSymbol,
}

pub enum Image<'p> {
    /// The path of a fatbin.
    Whole(&'p Path),
    /// The path of what the device link reads.
    Relocatable(&'p Path),
}

/// The symbols that a `.type`, `.size` or `.comm` directive names, in their order, with the size of each that has one.
fn defined(assembly: &[u8]) -> (Vec<&str>, FxHashMap<&str, u64>) {
    let (mut order, mut sizes) = (Vec::new(), FxHashMap::default());
    for line in assembly.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_start) {
        let Some(rest) = [b".size", b".comm"].iter().find_map(|name| line.strip_prefix(*name)) else { continue };
        let mut parts = str::from_utf8(rest).unwrap_or_default().split([',', '#']).map(str::trim);
        let symbol = parts.next().unwrap_or_default();
        order.extend(
            sizes
                .insert(symbol, parts.next().and_then(|size| size.parse().ok()).unwrap_or(0))
                .is_none()
                .then_some(symbol),
        );
    }
    (order, sizes)
}

/// The identifiers in a mangled symbol, and perhaps some other text.
fn identifiers(symbol: &str) -> impl Iterator<Item = &str> {
    symbol.match_indices(|letter: char| letter.is_ascii_digit()).filter_map(|(at, _)| {
        let digits = symbol[at..].bytes().take_while(u8::is_ascii_digit).count();
        symbol[at + digits..].get(..symbol[at..at + digits].parse().ok()?)
    })
}

fn without_managed_prefix(symbol: &str) -> Option<String> {
    if let Some(name) = symbol.strip_prefix(MANAGED_PREFIX) {
        return Some(name.to_owned());
    }
    let own = identifiers(symbol).find(|name| name.starts_with(MANAGED_PREFIX))?;
    let name = &own[MANAGED_PREFIX.len()..];
    Some(symbol.replace(&format!("{}{own}", own.len()), &format!("{}{name}", name.len())))
}

/// The kernels in the assembly, and the variables that have one of these names.
pub fn entries<'t>(assembly: &'t [u8], variables: &FxHashSet<String>) -> Vec<Entry<'t>> {
    let (order, sizes) = defined(assembly);
    let handle = format!("E{}{KERNEL_HANDLE}", KERNEL_HANDLE.len());
    let entry = |symbol: &'t str| {
        let size = sizes[symbol];
        let made = |kind, symbols, name| Entry {
            kind,
            symbols,
            size,
            wanted: HostSymbol { name, is_kernel: kind == Kind::Kernel },
        };
        if let Some(kernel) = symbol.strip_prefix("_ZZ").and_then(|rest| rest.strip_suffix(&handle)) {
            let mangled = format!("_Z{kernel}");
            let plain = kernel.trim_start_matches(|letter: char| letter.is_ascii_digit());
            let stub = [&*mangled, plain].into_iter().find_map(|stub| Some(*sizes.get_key_value(stub)?.0));
            return Some(made(Kind::Kernel, [symbol].into_iter().chain(stub).collect(), mangled));
        }
        let is_other = size == 0 || ["_ZZ", "_ZT", "_ZG"].iter().any(|start| symbol.starts_with(start));
        if is_other {
            None
        } else if let Some(name) = without_managed_prefix(symbol) {
            Some(made(Kind::Managed, vec![symbol], name))
        } else {
            let is_named = variables.contains(symbol)
                || symbol.starts_with("_Z") && identifiers(symbol).any(|name| variables.contains(name));
            is_named.then(|| made(Kind::Variable, vec![symbol], symbol.to_owned()))
        }
    };
    order.into_iter().filter_map(entry).collect()
}

/// Without relocatable device code, each source has its own device variables, even where their names are the same. So
/// their stand-ins on the host must not clash or be merged.
fn with_private(assembly: &[u8], symbols: &FxHashSet<&str>, id: &str) -> (Vec<u8>, FxHashSet<String>) {
    let lines = || assembly.split_inclusive(|&byte| byte == b'\n');
    let named_by = |line: &[u8], directive: &str| {
        let rest = str::from_utf8(line.trim_ascii().strip_prefix(directive.as_bytes())?).ok()?;
        symbols.get(rest.trim()).copied()
    };
    let merged: FxHashSet<&str> =
        lines().filter_map(|line| named_by(line, ".weak")).filter(|it| it.starts_with("_Z")).collect();
    let mut text = Vec::with_capacity(assembly.len());
    for line in lines().filter(|line| named_by(line, ".globl").is_none()) {
        if merged.is_empty()
            || line.trim_ascii_start().starts_with(b".string")
            || line.trim_ascii_start().starts_with(b".asci")
        {
            text.extend_from_slice(line);
            continue;
        }
        for part in line.chunk_by(|&a, &b| (is_word_part(a) && a != b'$') == (is_word_part(b) && b != b'$')) {
            text.extend_from_slice(part);
            if str::from_utf8(part).is_ok_and(|word| merged.contains(word)) {
                text.extend_from_slice(format!("_{id}").as_bytes());
            }
        }
    }
    (text, merged.into_iter().map(str::to_owned).collect())
}

/// A path as the text of a string literal, in assembly or in C.
pub fn escaped(path: &Path) -> String {
    path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("\\{byte:03o}")).collect()
}

fn included(path: &Path) -> String {
    format!(".incbin \"{}\"\n", escaped(path))
}

/// An image as `gpuc/launch.h` declares it, under these labels: nvcc's wrapper of a fatbin, the runtime's handle, and
/// the count of its users.
fn image(labels: &[String], fatbin: &Path) -> String {
    const WRAPPER_MAGIC: u32 = 0x4662_43b1;
    let labels: String = labels.iter().map(|label| format!("{label}:\n")).collect();
    format!(
        ".section .nv_fatbin,\"a\"\n.balign 8\n.Lgpuc_fatbin:\n{}\
         .section .nvFatBinSegment,\"aw\"\n.balign 8\n.Lgpuc_wrapper:\n.long {WRAPPER_MAGIC}, 1\n.quad .Lgpuc_fatbin, 0\n\
         .data\n.balign 8\n{labels}.quad .Lgpuc_wrapper, 0, 0\n",
        included(fatbin)
    )
}

/// The whole assembly of the object that a device link makes for the objects with these ids.
pub fn linked(ids: &[String], fatbin: Option<&Path>) -> String {
    let labels: Vec<String> = ids.iter().map(|id| format!("{LINKED_PREFIX}{id}")).collect();
    let exports: String = labels.iter().map(|label| format!(".weak {label}\n.hidden {label}\n")).collect();
    let data = fatbin.map(|fatbin| image(&labels, fatbin)).unwrap_or_default();
    format!("{exports}{data}.section .note.GNU-stack,\"\",%progbits\n")
}

/// Adds the device code, and the table of the entries that have a name in it.
pub fn with_table(assembly: &[u8], entries: &[(&Entry, &str)], device: &Image, id: &str) -> Vec<u8> {
    let variables = entries.iter().filter(|it| it.0.kind != Kind::Kernel).flat_map(|it| it.0.symbols.iter().copied());
    let own: FxHashSet<&str> = variables.filter(|_| matches!(device, Image::Whole(_))).collect();
    let (mut text, renamed) =
        if own.is_empty() { (assembly.to_vec(), FxHashSet::default()) } else { with_private(assembly, &own, id) };
    let (mut added, label) = match *device {
        Image::Whole(fatbin) => (image(&[".Lgpuc_image".to_owned()], fatbin), ".Lgpuc_image".to_owned()),
        Image::Relocatable(code) => {
            (format!(".section {RELOCATABLE_SECTION},\"\"\n{}", included(code)), format!("{LINKED_PREFIX}{id}"))
        }
    };
    let rows = || {
        entries
            .iter()
            .enumerate()
            .flat_map(|(number, (entry, _))| entry.symbols.iter().map(move |symbol| (number, entry, symbol)))
    };
    added += ".section .rodata\n";
    for (number, (_, name)) in entries.iter().enumerate() {
        let _ = writeln!(added, ".Lgpuc_name{number}: .asciz \"{name}\"");
    }
    let count = rows().count();
    let _ = writeln!(
        added,
        ".data\n.balign 8\n__gpuc_unit: .quad {}, {count}, .Lgpuc_rows\n.Lgpuc_rows:",
        if count == 0 { "0" } else { &label }
    );
    for (number, entry, symbol) in rows() {
        let suffix = if renamed.contains(*symbol) { format!("_{id}") } else { String::new() };
        let _ = writeln!(added, ".quad {symbol}{suffix}, .Lgpuc_name{number}, {}, {}, 0", entry.size, entry.kind as u8);
    }
    text.extend_from_slice(format!("\n{added}").as_bytes());
    text
}
