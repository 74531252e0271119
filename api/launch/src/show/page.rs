//! Prints a profile as one HTML page, which has no script and loads nothing else.

use std::collections::BTreeMap;

use gpuc_graph::{Edge, Graph, Line, Node, escaped};

use super::table::{cells, columns, describe, heading, summary};
use super::{SourceLines, counted, grouped};
use crate::{AccessKind, Figures, FlowNode, Histogram, Place, Profile};

const STYLE: &str = include_str!("page.css");
/// A line that did not run is shown only if it is within this many lines of one that did.
const CONTEXT_LINES: u32 = 12;
/// A box of the graph shows this many instructions at each end.
const INSTRUCTIONS_SHOWN: usize = 6;

pub fn profile_page(profile: &Profile, texts: &mut SourceLines) -> String {
    let title = escaped(&heading(profile));
    let summary: String =
        summary(profile).iter().map(|(name, text)| format!("<tr><th>{name}<td>{}\n", escaped(text))).collect();
    let histograms: String = profile.histograms.iter().map(histogram).collect();
    let keys: String =
        AccessKind::ALL.iter().map(|kind| format!("<span class={0}>\u{25a0} {0}s</span> ", kind.name())).collect();
    format!(
        "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n<meta name=viewport content=\"width=device-width\">\n\
         <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>Profile of {title}</title>\n<style>\n{STYLE}</style>\n<h1>Profile of {title}</h1>\n\
         <table class=summary>\n{summary}</table>\n\
         <h2>Source</h2>\n<p>The hotter a line, the more instructions it ran. Point at one for all its figures.\n{}\
         <h2>Accesses over addresses</h2>\n<p>{keys}\n<div class=histograms>\n{histograms}</div>\n\
         <h2>Control flow</h2>\n<p>The blocks that ran. Counts are of warps.\n<div class=graph>{}</div>\n",
        heat_map(profile, texts),
        graph(profile).svg().unwrap_or_else(|large| format!("<p>It is not drawn: {large}.")),
    )
}

fn heat_map(profile: &Profile, texts: &mut SourceLines) -> String {
    let mut files: BTreeMap<(bool, &str), BTreeMap<u32, &Figures>> = BTreeMap::new();
    for (place, figures) in &profile.lines {
        let (file, position) = match place {
            Place::Line { file, line } => ((false, &**file), *line),
            Place::Code { function, address } => ((true, &**function), *address),
        };
        files.entry(file).or_default().insert(position, figures);
    }
    let code: BTreeMap<&Place, &str> =
        profile.flow.iter().flat_map(|node| &node.instructions).map(|(place, text)| (place, &**text)).collect();
    let headings: String = columns(&profile.total)
        .iter()
        .map(|(name, meaning)| format!("<th title=\"{}\">{name}", escaped(meaning)))
        .collect();
    let table = |((is_code, name), lines): ((bool, &str), BTreeMap<u32, &Figures>)| {
        let source = if is_code { &[] } else { texts.lines(name) };
        let is_near =
            |number: &u32| lines.range(number.saturating_sub(CONTEXT_LINES)..=number + CONTEXT_LINES).next().is_some();
        let mut numbers: Vec<u32> = (1..=source.len() as u32).filter(is_near).chain(lines.keys().copied()).collect();
        numbers.sort_unstable();
        numbers.dedup();
        let rows = numbers.into_iter().map(|number| {
            let (label, place) = match is_code {
                true => (format!("{number:#06x}"), Place::Code { function: name.into(), address: number }),
                false => (number.to_string(), Place::Line { file: name.into(), line: number }),
            };
            let text = source.get((number as usize).wrapping_sub(1)).map(String::as_str).or(code.get(&place).copied());
            row(profile, &label, text.unwrap_or_default(), lines.get(&number).copied())
        });
        format!(
            "<table class=source>\n<tr>{headings}<th><th class=text>{}\n{}</table>\n",
            escaped(name),
            rows.collect::<String>()
        )
    };
    files.into_iter().map(table).collect()
}

fn row(profile: &Profile, label: &str, text: &str, figures: Option<&Figures>) -> String {
    let ending = format!("<td class=number>{label}<td class=text>{}\n", escaped(text));
    let Some(figures) = figures else { return format!("<tr><td colspan={}>{ending}", columns(&profile.total).len()) };
    let heat = figures.warp_instructions as f64 / profile.lines[0].1.warp_instructions.max(1) as f64;
    let all: String = describe(figures).iter().map(|(name, text)| format!("{name}: {}&#10;", escaped(text))).collect();
    let cells: String = cells(figures, &profile.total).iter().map(|cell| format!("<td>{cell}")).collect();
    format!("<tr style=\"--heat:{heat:.3}\" title=\"{all}\">{cells}{ending}")
}

fn histogram(it: &Histogram) -> String {
    let count = it.buckets[0].len();
    let sum = |bucket: usize| it.buckets.iter().map(|kind| kind[bucket]).sum::<u64>();
    let highest = (0..count).map(sum).max().unwrap_or(0).max(1);
    let mut bars = String::new();
    for bucket in 0..count {
        let mut top = 100.0;
        for (kind, accesses) in
            AccessKind::ALL.iter().zip(it.buckets.iter().map(|kind| kind[bucket])).filter(|pair| pair.1 > 0)
        {
            let height = (100.0 * accesses as f64 / highest as f64).max(0.5);
            let name = kind.name();
            top -= height;
            let hint = format!("{} from offset {}", counted(accesses, name), grouped(bucket as u64 * it.bucket_bytes));
            bars += &format!(
                "<rect class={name} x={bucket} y={top:.2} width=0.9 height={height:.2}><title>{hint}</title></rect>"
            );
        }
    }
    format!(
        "<figure><figcaption>{}: up to {} in {} bytes</figcaption>\n\
         <svg viewBox=\"0 0 {count} 100\" preserveAspectRatio=none role=img>{bars}</svg>\n\
         <div class=axis><span>0</span><span>{} bytes</span></div></figure>\n",
        escaped(&it.name),
        grouped(highest),
        grouped(it.bucket_bytes),
        grouped(it.bytes),
    )
}

fn node(node: &FlowNode, hottest: u64) -> Node {
    let line = |(place, text): &(Place, String)| match place {
        Place::Line { line, .. } => Line { text: format!("{line:>4}  {text}"), source_line: Some(*line) },
        Place::Code { address, .. } => Line { text: format!("{address:04x}  {text}"), source_line: None },
    };
    let mut lines: Vec<Line> = node.instructions.iter().map(line).collect();
    if let hidden @ 2.. = lines.len().saturating_sub(2 * INSTRUCTIONS_SHOWN) {
        let gap = Line { text: format!("      ... {hidden} more"), source_line: None };
        lines.splice(INSTRUCTIONS_SHOWN..INSTRUCTIONS_SHOWN + hidden, [gap]);
    }
    let title = format!("{}, {:.1} lanes", counted(node.runs.warps, "run"), node.runs.active_lanes());
    Node { title, lines, heat: Some(weight(node) as f32 / hottest as f32) }
}

fn weight(node: &FlowNode) -> u64 {
    node.runs.warps * node.instructions.len() as u64
}

fn graph(profile: &Profile) -> Graph {
    let hottest = profile.flow.iter().map(weight).max().unwrap_or(1);
    let edges = profile
        .flow
        .iter()
        .enumerate()
        .flat_map(|(from, node)| node.edges.iter().map(move |&(to, count)| (from, to, count)));
    let busiest = edges.clone().map(|edge| edge.2).max().unwrap_or(1);
    let edge = |(from, to, count)| Edge { from, to, label: grouped(count), heat: Some(count as f32 / busiest as f32) };
    let nodes = profile.flow.iter().map(|one| node(one, hottest)).collect();
    Graph { name: profile.kernel.clone(), nodes, edges: edges.map(edge).collect() }
}
