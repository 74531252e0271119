//! Compiles the source after an edit, and makes the outputs to download.

use std::time::Instant;

use gpuc_api_compile::output::{Comment, append_checksum};
use gpuc_api_compile::{Arch, Emit, Entry, ErrorFormat, Inspection, Kind, Listing, Messages};
use serde_json::{Value, json};

use super::request::Request;
use super::{Session, graphs, run};
use crate::http::RequestError;
use crate::limits;

pub fn compile(session: &Session, request: &Request) -> Result<Value, RequestError> {
    let source = request.source()?;
    let settings = request.settings(session, &source)?;
    let start = Instant::now();
    let inspection = gpuc_api_compile::inspect(&source, &settings);
    let Inspection { messages, ptx, sass, ir, sass_messages, entries, .. } = &inspection;
    let wanted = request.text("kernel").ok();
    let chosen =
        entries.iter().find(|entry| Some(entry.name.as_str()) == wanted || Some(entry.symbol.as_str()) == wanted);
    let chosen = chosen.or(entries.first());
    let kernel = chosen.map(|entry| {
        let name = run_name(entry, entries);
        let parameters = run::parameters(&source, name, &settings).filter(|_| !messages.has_errors());
        Ok(json!({
            "name": name, "symbol": entry.symbol, "parameters": parameters, "maxThreads": entry.max_threads,
            "sharedBytes": entry.shared_bytes, "resources": resources(entry, request)?,
        }))
    });
    let text = request.text("text")?;
    let graphs =
        request.text("graphs").ok().map(|of| graphs::draw(&inspection, chosen, (of == "source").then_some(text)));
    Ok(json!({
        "problems": problems(messages),
        "sassProblems": problems(sass_messages),
        "ptx": ptx.as_ref().map(listing),
        "sass": sass.as_ref().map(listing),
        "ir": ir.as_ref().map(listing),
        "graphs": graphs,
        "kernels": entries.iter().map(|entry| run_name(entry, entries)).take(limits::KERNELS_LISTED).collect::<Vec<_>>(),
        "kernel": kernel.transpose()?,
        "seconds": start.elapsed().as_secs_f64(),
    }))
}

/// The kernel's name in the source, or its symbol if the name is overloaded.
fn run_name<'a>(entry: &'a Entry, all: &[Entry]) -> &'a str {
    if all.iter().filter(|other| other.name == entry.name).count() == 1 { &entry.name } else { &entry.symbol }
}

/// The diagnostics, in the form of `--error-format json`.
fn problems(messages: &Messages) -> Vec<Value> {
    messages.render(ErrorFormat::Json, false).lines().filter_map(|line| line.parse().ok()).collect()
}

fn listing(Listing { text, origins }: &Listing) -> Value {
    match text.match_indices('\n').nth(limits::LISTING_LINES) {
        Some((end, _)) => json!({
            "text": format!("{}\n// The rest is left out here. Download has it all.\n", &text[..end]),
            "origins": origins[..limits::LISTING_LINES],
        }),
        None => json!({ "text": text, "origins": origins }),
    }
}

fn resources(entry: &Entry, request: &Request) -> Result<Option<Value>, RequestError> {
    let Some(resources) = &entry.resources else { return Ok(None) };
    Ok(Some(json!({
        "arch": resources.arch.to_string(),
        "registers": resources.registers,
        "spills": resources.spills,
        "stackBytes": resources.stack_bytes,
        "codeBytes": resources.code_bytes,
        "occupancy": resources.occupancy(request.number("threads")?.min(1 << 16), request.number("shared")?),
    })))
}

pub fn describe_output(emit: Emit) -> Value {
    json!({ "name": emit.name(), "extension": emit.extension() })
}

/// What `--emit` writes. Machine code is for the architecture that the page shows.
pub fn output(session: &Session, request: &Request) -> Result<Vec<u8>, RequestError> {
    let name = request.text("emit")?;
    let source = request.source()?;
    let mut settings = request.settings(session, &source)?;
    let emit = Emit::ALL.iter().copied().find(|emit| emit.name() == name);
    let emit = emit.ok_or_else(|| RequestError::bad(format!("there is no output `{name}`")))?;
    if source.kind != Kind::Sass && matches!(emit, Emit::Cubin | Emit::Sass) {
        settings.arch.get_or_insert(Arch::DEFAULT_FOR_PTX);
    }
    let compilation = gpuc_api_compile::compile(&[source], emit, &settings);
    let refusal = || RequestError::bad(compilation.messages.render(ErrorFormat::Short, false));
    let mut bytes = compilation.output.ok_or_else(refusal)?;
    if let Some(comment) = Comment::of(emit) {
        append_checksum(&mut bytes, comment);
    }
    Ok(bytes)
}
