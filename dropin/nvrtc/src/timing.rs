//! The files of `--time` and `--fdevice-time-trace`. A compile is one phase in both.

use std::io::{self, Write};
use std::time::Duration;

const HEADING: &str = "File name, phase name, metric, unit\n";

/// Adds a row to the table in `file`. The name `-` stands for the log.
pub fn add_row(file: &str, program: &str, time: Duration, log: &mut String) -> io::Result<()> {
    let row = format!("{program}, gpuc, {:.3}, ms\n", 1000.0 * time.as_secs_f64());
    if file == "-" {
        log.extend([HEADING, &row]);
        return Ok(());
    }
    let mut table = std::fs::File::options().append(true).create(true).open(file)?;
    let heading = if table.metadata()?.len() == 0 { HEADING } else { "" };
    table.write_all([heading, &row].concat().as_bytes())
}

/// In the format that browsers' trace viewers read.
pub fn write_trace(file: &str, time: Duration) -> io::Result<()> {
    let event = format!(r#"{{"name":"gpuc","ph":"X","pid":0,"tid":0,"ts":0,"dur":{}}}"#, time.as_micros());
    let extension = if file.ends_with(".json") { "" } else { ".json" };
    std::fs::write([file, extension].concat(), format!("{{\"traceEvents\":[{event}]}}\n"))
}
