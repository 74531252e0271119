//! A profile as JSON. docs/profiling.md describes it, and a field once there keeps its name and its meaning.

use serde_json::{Value, json};

use crate::{AccessKind, Class, Figures, Histogram, MemorySpace, Place, Profile, Requests};

const VERSION: u32 = 1;

pub(super) fn with_place(mut object: Value, place: &Place) -> Value {
    match place {
        Place::Line { file, line } => {
            object["file"] = file[..].into();
            object["line"] = (*line).into();
        }
        Place::Code { function, address } => {
            object["function"] = function[..].into();
            object["address"] = (*address).into();
        }
    }
    object
}

fn requests(it: Requests) -> Value {
    json!({
        "requests": it.requests, "accesses": it.accesses, "bytes": it.bytes, "segments": it.segments,
        "segments_per_request": it.segments_per_request(), "bank_conflicts": it.bank_conflicts,
    })
}

/// The figures of a source line leave out the instruction classes and memory spaces that it did not use.
fn figures(it: &Figures, is_line: bool) -> Value {
    let classes = Class::ALL.iter().zip(it.classes).filter(|(_, count)| count.warps > 0 || !is_line).map(|(class, count)| {
        let counts = json!({
            "warp_instructions": count.warps, "thread_instructions": count.threads, "active_lanes": count.active_lanes(),
        });
        (class.name(), counts)
    });
    let spaces = MemorySpace::ALL.iter().zip(it.memory).filter(|(_, traffic)| traffic.working_set > 0 || !is_line);
    let spaces = spaces.map(|(space, traffic)| {
        let mut object = requests(traffic.sum());
        object["working_set"] = traffic.working_set.into();
        for (kind, own) in AccessKind::ALL.iter().zip(traffic.kinds) {
            object[kind.name()] = requests(own);
        }
        (space.name(), object)
    });
    let mut object = json!({
        "warp_instructions": it.warp_instructions,
        "thread_instructions": it.thread_instructions,
        "active_lanes": it.active_lanes(),
        "classes": classes.collect::<Value>(),
        "branches": it.branches,
        "divergent_branches": it.divergent_branches,
        "memory": spaces.collect::<Value>(),
        "other_block_loads": it.other_block_loads,
        "block_parallelism": it.block_parallelism(),
    });
    if it.warp_cycles > 0 {
        object["warp_cycles"] = it.warp_cycles.into();
    }
    object
}

fn histogram(it: &Histogram) -> Value {
    let mut object =
        json!({ "name": it.name, "space": it.space.name(), "bytes": it.bytes, "bucket_bytes": it.bucket_bytes });
    for (kind, buckets) in AccessKind::ALL.iter().zip(&it.buckets) {
        object[kind.name()] = buckets[..].into();
    }
    object
}

pub fn profile_json(profile: &Profile) -> Value {
    let occupancy = profile.occupancy;
    json!({
        "version": VERSION,
        "kernel": profile.kernel,
        "grid": profile.grid,
        "block": profile.block,
        "total": figures(&profile.total, false),
        "lines": profile.lines.iter().map(|(place, line)| with_place(figures(line, true), place)).collect::<Value>(),
        "occupancy": {
            "target": format!("sm_{}", occupancy.target), "fraction": occupancy.fraction(), "blocks": occupancy.blocks,
            "warps": occupancy.warps, "most_warps": occupancy.most_warps, "limit": occupancy.limit,
            "shared_bytes": occupancy.shared_bytes, "registers": occupancy.registers,
        },
        "histograms": profile.histograms.iter().map(histogram).collect::<Value>(),
    })
}
