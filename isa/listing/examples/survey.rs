//! Takes cubins from NVIDIA's tools through the assembler and the hazard checker.
//!
//! Usage: `survey MODE FILE.cubin...`, where the mode is one of
//! - `round-trip`: the listing must assemble to the same file, byte for byte;
//! - `hazards`: the checker must find nothing;
//! - `automatic`: with every control field left off, the listing must assemble to code without a hazard;
//! - `latencies`: prints the least distance between each pair of classes, beside the table's figure.

use std::collections::BTreeMap;
use std::process::ExitCode;

use gpuc_base::{Diagnostics, Severity, SourceMap};
use gpuc_isa_cubin::Cubin;
use gpuc_isa_hazards::{Flow, Margin, dependences};
use gpuc_isa_listing::{Style, assemble, disassemble, instruction_text, read, report_hazards};

fn messages(diagnostics: Diagnostics, sources: &SourceMap) -> String {
    let render = |diagnostic| gpuc_base::render(diagnostic, sources, gpuc_base::ErrorFormat::Short, false);
    diagnostics.as_slice().iter().filter(|it| it.severity == Severity::Error).map(render).collect()
}

fn assembled(listing: String, cubin: &Cubin) -> Result<Cubin, String> {
    let (mut sources, mut diagnostics) = (SourceMap::default(), Diagnostics::default());
    let file = sources.add("listing", listing).ok_or("the listing is too long")?;
    let again = assemble(sources.file(file), cubin.arch, &mut diagnostics);
    again.map(|assembled| assembled.cubin).ok_or_else(|| messages(diagnostics, &sources))
}

fn has_no_hazard(cubin: &Cubin) -> Result<(), String> {
    let mut diagnostics = Diagnostics::default();
    report_hazards(cubin, &[], Severity::Error, &mut diagnostics);
    if diagnostics.has_errors() { Err(messages(diagnostics, &SourceMap::default())) } else { Ok(()) }
}

fn without_control_fields(listing: &str) -> String {
    let strip = |line: &str| match line
        .split_once("[stall=")
        .and_then(|(before, rest)| Some((before, rest.split_once(']')?.1)))
    {
        Some((before, after)) => format!("{before}{after}\n"),
        None => format!("{line}\n"),
    };
    listing.lines().map(strip).collect()
}

/// For each pair of classes: the least distance, the table's figure, how often it was seen, and an example.
type Distances = BTreeMap<String, (u8, u8, usize, String)>;

fn measure(cubin: &Cubin, path: &str, distances: &mut Distances) {
    for function in &cubin.functions {
        let flow = Flow::of(function, cubin.arch);
        dependences(&flow, &mut |it| {
            let key =
                format!("sm_{} {:?} {:?} {:?} {:?}", cubin.arch.number, it.order, it.register.file, it.from, it.to);
            let row = distances.entry(key).or_insert((u8::MAX, 0, 0, String::new()));
            if it.distance < row.0 {
                let [first, second] = [it.first, it.second].map(|index| instruction_text(&flow, index));
                *row = (
                    it.distance,
                    it.latency(&flow, Margin::Least),
                    0,
                    format!("{first} -> {second} ({path} {:#x})", 16 * it.second),
                );
            }
            row.2 += usize::from(it.distance == row.0);
        });
    }
}

fn survey(mode: &str, path: &str, distances: &mut Distances) -> Result<usize, String> {
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    let cubin = read(&bytes).map_err(|error| error.0)?;
    let listing = || disassemble(&cubin, Style::default());
    match mode {
        "round-trip" if assembled(listing(), &cubin)?.write() != bytes => return Err("the file differs".into()),
        "round-trip" => {}
        "hazards" => has_no_hazard(&cubin)?,
        "automatic" => has_no_hazard(&assembled(without_control_fields(&listing()), &cubin)?)?,
        "latencies" => measure(&cubin, path, distances),
        _ => return Err(format!("there is no mode `{mode}`")),
    }
    Ok(cubin.functions.iter().map(|function| function.code.len() / 16).sum())
}

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    let mode = arguments.next().unwrap_or_default();
    let mut distances = Distances::new();
    let (mut files, mut wrong, mut instructions) = (0, 0, 0);
    for path in arguments {
        files += 1;
        match survey(&mode, &path, &mut distances) {
            Ok(count) => instructions += count,
            Err(message) => {
                wrong += 1;
                for line in message.lines() {
                    println!("{path}: {line}");
                }
            }
        }
    }
    for (pair, (least, figure, count, example)) in distances {
        println!("{pair}\t{least}\t{figure}\t{count}\t{example}");
    }
    println!("{mode}: {} of {files} cubins are right, with {instructions} instructions", files - wrong);
    if wrong == 0 && files > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
