//! Converts the outcome of a run to JSON for the page.

use gpuc_api_compile::ErrorFormat;
use gpuc_api_launch::{Buffer, FaultKind, Figures, Finding, Outcome, Place, Profile, show};
use serde_json::{Value, json};

use crate::limits;

pub fn describe(outcome: &Outcome, file: &str) -> Value {
    let printed = &outcome.printed[..outcome.printed.len().min(limits::PRINTED_BYTES_SHOWN)];
    let cut = if printed.len() < outcome.printed.len() { "\n[The rest is left out.]\n" } else { "" };
    json!({
        "device": outcome.gpu.as_deref().unwrap_or("the emulator"),
        "seconds": outcome.time.as_secs_f64(),
        "warpInstructions": outcome.statistics.map(|counts| counts.warp_instructions),
        "isStopped": outcome.fault.as_ref().is_some_and(|fault| fault.kind == FaultKind::Stopped),
        "printed": String::from_utf8_lossy(printed) + cut,
        "warnings": outcome.warnings,
        "findings": findings(outcome),
        "profile": outcome.profile.as_ref().map(|it| profile(it, file)),
        "buffers": buffers(outcome),
    })
}

/// Lists the faults. If the user stopped the run, only the positions of the warps are listed.
fn findings(outcome: &Outcome) -> Vec<Value> {
    // Without the checker, there is at most the fault that ended the run.
    let alone = outcome.fault.clone().filter(|_| outcome.findings.is_empty()).map(Finding::from);
    let faults = outcome.findings.iter().chain(&alone).filter(|finding| finding.fault.kind != FaultKind::Stopped);
    let warps = show::whereabouts(&outcome.warps, ErrorFormat::Json, &mut show::SourceLines::default());
    faults.map(show::finding_json).chain(warps.lines().filter_map(|line| line.parse().ok())).collect()
}

fn profile(profile: &Profile, own_file: &str) -> Value {
    let row = |(place, figures): &(Place, Figures)| {
        let (span, name) = match place {
            Place::Line { file, line } if **file == *own_file => {
                (json!({ "file": own_file, "line": line }), line.to_string())
            }
            Place::Line { file, line } => (json!({ "file": **file, "line": line }), place.to_string()),
            Place::Code { .. } => (Value::Null, place.to_string()),
        };
        let share = figures.warp_instructions as f64 / profile.total.warp_instructions.max(1) as f64;
        json!({ "span": span, "place": name, "share": share, "cells": show::cells(figures, &profile.total) })
    };
    let rows: Vec<Value> = profile.lines.iter().take(limits::PROFILE_LINES).map(row).collect();
    json!({ "columns": show::columns(&profile.total), "rows": rows, "totals": show::summary(profile) })
}

fn buffers(outcome: &Outcome) -> Vec<Value> {
    let describe = |name: &str, buffer: &Buffer, changed: bool| {
        let element = buffer.element().to_string();
        let count = buffer.bytes().len() / buffer.element().bytes();
        json!({ "name": name, "element": element, "shape": buffer.shape(), "count": count, "changed": changed })
    };
    let given = outcome.buffers.iter().map(|given| match given.name.as_str() {
        "" => describe(&format!("arg{}", given.position), &given.buffer, given.changed),
        name => describe(name, &given.buffer, given.changed),
    });
    given.chain(outcome.results.iter().map(|result| describe("result", result, true))).collect()
}
