//! A libFuzzer target for the cubins and listings of sm_75 and later. It tells the two apart by their first bytes.
//!
//! Besides not panicking, whatever is accepted must keep its code through a listing and through a file.
#![no_main]

#[path = "fuzzer/tokens.rs"]
mod tokens;

use gpuc_base::{Arch, Code, Diagnostics, ErrorFormat, Severity, SourceMap};
use gpuc_isa_cubin::{Cubin, is_cubin};
use gpuc_isa_hazards::Flow;
use gpuc_isa_listing::{Style, assemble, disassemble, read, report_hazards, uses};

fn assembled(text: String) -> Option<Cubin> {
    let (mut sources, mut diagnostics) = (SourceMap::default(), Diagnostics::default());
    let file = sources.add("input", text)?;
    let assembled = assemble(sources.file(file), Arch::sm(90), &mut diagnostics);
    if let Some(assembled) = &assembled {
        report_hazards(&assembled.cubin, &assembled.spans, Severity::Error, &mut diagnostics);
    }
    for diagnostic in diagnostics.as_slice().iter().take(3) {
        let message = gpuc_base::render(diagnostic, &sources, ErrorFormat::Human, false);
        assert!(diagnostic.code != Code::Internal, "{message}");
    }
    assert!(assembled.is_some() || diagnostics.has_errors(), "the listing is refused without a cause");
    Some(assembled?.cubin)
}

/// The assembler may fill a function up.
fn assert_same_code(first: &Cubin, second: &Cubin) {
    assert_eq!(first.functions.len(), second.functions.len());
    for function in &first.functions {
        let other = second.functions.iter().find(|other| other.name == function.name).expect("a function is lost");
        assert!(other.code.starts_with(&function.code), "the code of `{}` has changed", function.name);
    }
}

fn examine(cubin: &Cubin, shows_more: bool) {
    for function in cubin.functions.iter().filter(|_| shows_more) {
        uses(&Flow::of(function, cubin.arch));
    }
    let style = Style { encodings: shows_more, live_registers: shows_more, sources: &[] };
    if let Some(again) = assembled(disassemble(cubin, style)) {
        assert_same_code(cubin, &again);
    }
    // A layout may be damaged in ways that only a reader of the file would notice. A new one may not.
    _ = read(&cubin.write());
    // The variables of an object file have no places yet, which a new layout would need.
    if cubin.is_object_file() {
        return;
    }
    let bytes = Cubin { layout: None, ..cubin.clone() }.write();
    assert_same_code(cubin, &read(&bytes).expect("our own file is refused"));
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let cubin = if is_cubin(input) { read(input).ok() } else { assembled(String::from_utf8_lossy(input).into_owned()) };
    // A few bytes of a listing can declare a gigabyte of zeros, which only measures the host's memory.
    if let Some(cubin) = cubin.filter(|cubin| cubin.segments.iter().all(|segment| segment.data.len() < 1 << 20)) {
        examine(&cubin, input.len() % 4 == 0);
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    if is_cubin(&data[..size]) || random.u8(..4) == 0 {
        return libfuzzer_sys::fuzzer_mutate(data, size, most);
    }
    let mutated = tokens::mutate(&data[..size], &mut random);
    let size = mutated.len().min(most);
    data[..size].copy_from_slice(&mutated[..size]);
    size
});
