//! Prints faults and profiles as text, as JSON and as an HTML page, for the command, the driver library and the IDE.

mod faults;
mod json;
mod page;
mod table;

use std::collections::HashMap;
use std::path::Path;

use gpuc_api_compile::{Kind, Source};

use super::Place;
pub use faults::{finding_json, findings, host_finding, whereabouts};
pub use json::profile_json;
pub use page::profile_page;
pub use table::{cells, columns, profile_table, summary};

/// Source lines are cut to this length, because a generated file may be one huge line.
const LONGEST_LINE: usize = 200;

/// The lines of the source files that reports quote. Each file is read when it is first needed.
#[derive(Default)]
pub struct SourceLines(HashMap<String, Vec<String>>);

fn lines_of(text: &str) -> Vec<String> {
    let shown = |letter: char| if letter.is_control() { '\u{fffd}' } else { letter };
    gpuc_base::bytes::readable(text)
        .lines()
        .map(|line| line.replace('\t', "    ").chars().take(LONGEST_LINE).map(shown).collect())
        .collect()
}

impl SourceLines {
    /// Starts with a source that has been read already. It may have come from a pipe, which cannot be read again.
    pub fn with(source: &Source) -> SourceLines {
        let is_text = !source.kind.is_machine_code();
        SourceLines(is_text.then(|| (source.name.clone(), lines_of(&source.text()))).into_iter().collect())
    }

    /// Returns no lines if the file cannot be read.
    fn lines(&mut self, file: &str) -> &[String] {
        self.0.entry(file.to_owned()).or_insert_with(|| {
            let source = Path::new(file).is_file().then(|| Source::read(Path::new(file), Kind::C).ok()).flatten();
            source.map_or_else(Vec::new, |source| lines_of(&source.text()))
        })
    }

    fn at(&mut self, place: &Place) -> Option<&str> {
        let Place::Line { file, line } = place else { return None };
        Some(self.lines(file).get((*line as usize).checked_sub(1)?)?.trim())
    }
}

/// Prints a number with commas between the thousands.
fn grouped(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

fn triple([x, y, z]: [u32; 3]) -> String {
    format!("({x},{y},{z})")
}
