//! A profile as a short table. The page has the same summary and the same columns.

use super::{SourceLines, counted, grouped, triple};
use crate::{Class, Figures, MemorySpace, Profile};

const LINES_SHOWN: usize = 10;
const SOURCE_WIDTH: usize = 48;

/// The headings of [`cells`], each with what it means.
const COLUMNS: [(&str, &str); 7] = [
    ("instructions", "executed by warps"),
    ("share", "of the kernel's instructions"),
    ("lanes", "active, on average"),
    ("diverged", "branches that diverged, of all"),
    ("segments", "of 128 bytes, for each request to global memory"),
    ("conflicts", "further passes over shared memory's banks"),
    ("cycles", "that warps would take here, each alone"),
];

/// The columns that a profile has. Only machine code for sm_75 and later has cycles.
pub fn columns(total: &Figures) -> &'static [(&'static str, &'static str)] {
    &COLUMNS[..COLUMNS.len() - usize::from(total.warp_cycles == 0)]
}

pub(super) fn percent(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}

pub fn cells(line: &Figures, total: &Figures) -> Vec<String> {
    let [global, shared] = [MemorySpace::Global, MemorySpace::Shared].map(|space| line.traffic(space).sum());
    let unless_none = |count: u64, text: String| if count == 0 { String::new() } else { text };
    let cells = [
        grouped(line.warp_instructions),
        percent(line.warp_instructions, total.warp_instructions),
        format!("{:.1}", line.active_lanes()),
        unless_none(line.branches, format!("{}/{}", grouped(line.divergent_branches), grouped(line.branches))),
        unless_none(global.requests, format!("{:.2}", global.segments_per_request())),
        unless_none(shared.requests, grouped(shared.bank_conflicts)),
        grouped(line.warp_cycles),
    ];
    cells[..columns(total).len()].to_vec()
}

pub(super) fn heading(profile: &Profile) -> String {
    format!("{}, grid {}, block {}", profile.kernel, triple(profile.grid), triple(profile.block))
}

/// Returns a name and a sentence for each figure. Memory spaces that were not used are left out.
pub(super) fn describe(figures: &Figures) -> Vec<(&'static str, String)> {
    let warps = figures.warp_instructions;
    let threads = figures.thread_instructions;
    let mut classes: Vec<_> =
        Class::ALL.into_iter().zip(figures.classes).filter(|(_, count)| count.warps > 0).collect();
    classes.sort_by_key(|(_, count)| std::cmp::Reverse(count.warps));
    let classes: Vec<String> =
        classes.iter().map(|(class, count)| format!("{} {}", class.name(), grouped(count.warps))).collect();
    let mut rows = vec![
        ("instructions", format!("{} by warps, {} by threads", grouped(warps), grouped(threads))),
        ("by class", classes.join(", ")),
        (
            "branches",
            format!("{}, of which {} diverged", grouped(figures.branches), grouped(figures.divergent_branches)),
        ),
    ];
    if figures.warp_cycles > 0 {
        rows.insert(1, ("cycles", format!("{} for all warps, each alone", grouped(figures.warp_cycles))));
    }
    for (space, traffic) in
        MemorySpace::ALL.into_iter().zip(figures.memory).filter(|(_, traffic)| traffic.working_set > 0)
    {
        let sum = traffic.sum();
        let [loaded, stored, updated] = traffic.kinds.map(|kind| kind.bytes);
        let cost = match space {
            MemorySpace::Shared => counted(sum.bank_conflicts, "bank conflict"),
            _ => format!("{:.2} segments each", sum.segments_per_request()),
        };
        let moved = [(loaded, "loaded"), (stored, "stored"), (updated, "updated"), (traffic.working_set, "different")];
        let moved: Vec<String> =
            moved.iter().filter(|part| part.0 > 0).map(|(bytes, how)| format!("{} {how}", grouped(*bytes))).collect();
        rows.push((space.name(), format!("{}, {cost}; bytes: {}", counted(sum.requests, "request"), moved.join(", "))));
    }
    rows.push((
        "between blocks",
        format!("{} of what another block stored", counted(figures.other_block_loads, "load")),
    ));
    let blocks = figures.block_parallelism();
    let lanes = figures.active_lanes();
    rows.push(("parallelism", format!("{blocks:.1} among blocks, {lanes:.1} of 32 lanes within warps")));
    rows
}

pub fn summary(profile: &Profile) -> Vec<(&'static str, String)> {
    let mut rows = describe(&profile.total);
    let it = profile.occupancy;
    let share = percent(it.warps.into(), it.most_warps.into());
    let caveat = if it.registers.is_none() { ", if the registers suffice" } else { "" };
    let text = format!(
        "{share}: {} of {} warps on sm_{}, limited by {}{caveat}",
        it.warps, it.most_warps, it.target, it.limit
    );
    rows.push(("occupancy", text));
    rows
}

pub fn profile_table(profile: &Profile, texts: &mut SourceLines) -> String {
    let mut text = format!("profile of {}\n", heading(profile));
    text.extend(summary(profile).iter().map(|(name, sentence)| format!("  {name:<16}{sentence}\n")));
    let mut rows: Vec<(String, Vec<String>, String)> = vec![(
        "line".to_owned(),
        columns(&profile.total).iter().map(|column| column.0.to_owned()).collect(),
        String::new(),
    )];
    for (place, line) in profile.lines.iter().take(LINES_SHOWN) {
        let source = texts.at(place).unwrap_or_default().chars().take(SOURCE_WIDTH).collect();
        let name = place.to_string().rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        rows.push((name, cells(line, &profile.total), source));
    }
    let first = rows.iter().map(|row| row.0.chars().count()).max().unwrap_or(0);
    let width = |column: usize| rows.iter().map(|row| row.1[column].len()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].1.len()).map(width).collect();
    for (name, cells, source) in &rows {
        let cells: String = cells.iter().zip(&widths).map(|(cell, width)| format!("  {cell:>width$}")).collect();
        text += format!("\n{name:<first$}{cells}  {source}").trim_end();
    }
    match profile.lines.len().saturating_sub(LINES_SHOWN) {
        0 => text + "\n",
        rest => format!("{text}\nand {}\n", counted(rest as u64, "cooler line")),
    }
}
