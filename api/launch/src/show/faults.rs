//! Prints the checker's findings, and where the warps of a stopped kernel were.

use gpuc_api_compile::ErrorFormat;
use serde_json::{Value, json};

use super::json::with_place;
use super::{SourceLines, counted, triple};
use crate::{Finding, Place, Whereabouts};

/// The text formats list at most this many of the places where a stopped kernel's warps were.
const PLACES_SHOWN: usize = 10;

pub fn finding_json(Finding { fault, count, related, help, .. }: &Finding) -> Value {
    let object = json!({
        "severity": "error", "code": fault.kind.name(), "message": fault.message, "block": fault.block,
        "thread": fault.thread, "count": count,
    });
    let mut object = with_place(object, &fault.place);
    if let Some(other) = related {
        let related = json!({ "message": other.message, "block": other.block, "thread": other.thread });
        object["related"] = with_place(related, &other.place);
    }
    if let Some(help) = help {
        object["help"] = (*help).into();
    }
    object
}

/// Prints one message in gcc's format. The human format adds the source line under it.
fn entry(place: &Place, text: &str, format: ErrorFormat, texts: &mut SourceLines) -> String {
    let source = if format == ErrorFormat::Human { texts.at(place) } else { None };
    format!("{place}: {text}\n{}", source.map_or_else(String::new, |source| format!("    | {source}\n")))
}

fn in_thread(thread: [u32; 3], block: [u32; 3]) -> String {
    format!("in thread {} of block {}", triple(thread), triple(block))
}

pub fn findings(findings: &[Finding], format: ErrorFormat, texts: &mut SourceLines) -> String {
    let shown = |finding: &Finding| {
        if format == ErrorFormat::Json {
            return format!("{}\n", finding_json(finding));
        }
        let Finding { fault, count, related, help, .. } = finding;
        let again = if *count > 1 { format!(" ({} in all)", counted(*count, "time")) } else { String::new() };
        let error = format!("error: {}, {}{again}", fault.message, in_thread(fault.thread, fault.block));
        let mut text = entry(&fault.place, &error, format, texts);
        if let Some(other) = related {
            let note = format!("note: {}, {}", other.message, in_thread(other.thread, other.block));
            text += &entry(&other.place, &note, format, texts);
        }
        text + &help
            .filter(|_| format == ErrorFormat::Human)
            .map_or_else(String::new, |help| format!("    = help: {help}\n"))
    };
    findings.iter().map(shown).collect()
}

/// The first message is the error, and the others are its notes.
pub fn host_finding(messages: &[(Option<Place>, String)], help: &str, texts: &mut SourceLines) -> String {
    let mut text = String::new();
    for (position, (place, message)) in messages.iter().enumerate() {
        let message = format!("{}: {message}", if position == 0 { "error" } else { "note" });
        text += &match place {
            Some(place) => entry(place, &message, ErrorFormat::Human, texts),
            None => format!("gpuc: {message}\n"),
        };
    }
    text + &format!("    = help: {help}\n")
}

pub fn whereabouts(warps: &[Whereabouts], format: ErrorFormat, texts: &mut SourceLines) -> String {
    let shown = |Whereabouts { place, waits, count, block, warp }: &Whereabouts| {
        let verb = if *count == 1 { "was" } else { "were" };
        let doing = if *waits { "waiting at this barrier" } else { "running here" };
        let message = format!("{} {verb} {doing}", counted(*count, "warp"));
        if format == ErrorFormat::Json {
            let object = json!({
                "severity": "note", "code": "stopped", "message": message, "warps": count, "waiting": waits,
                "block": block, "warp": warp,
            });
            return format!("{}\n", with_place(object, place));
        }
        let first = if *count == 1 { "" } else { "the first being " };
        entry(place, &format!("note: {message}, {first}warp {warp} of block {}", triple(*block)), format, texts)
    };
    warps.iter().take(if format == ErrorFormat::Json { usize::MAX } else { PLACES_SHOWN }).map(shown).collect()
}
