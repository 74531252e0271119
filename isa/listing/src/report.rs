//! Says what is wrong with a schedule, and what to change.

use gpuc_base::{Code, Diagnostic, Diagnostics, Severity, Span};
use gpuc_isa_cubin::Cubin;
use gpuc_isa_hazards::{Fault, Flow, Hazard, Margin, Order, check};
use gpuc_isa_modern::INSTRUCTION_BYTES;

use crate::instruction_text;

/// Reports the hazards of a cubin. `spans` has the line of each instruction of each function, or is empty.
///
/// With `Severity::Error`, the user has asked for the check, and is also told of the words that it cannot cover.
pub fn report_hazards(cubin: &Cubin, spans: &[Vec<Span>], severity: Severity, diagnostics: &mut Diagnostics) {
    let mut room = gpuc_base::limits::ERRORS;
    for (position, function) in cubin.functions.iter().enumerate() {
        let flow = Flow::of(function, cubin.arch);
        let place = Place { flow: &flow, name: &function.name, spans: spans.get(position).map_or(&[], Vec::as_slice) };
        for hazard in check(&flow, Margin::Least).into_iter().take(room) {
            diagnostics.push(place.describe(hazard, severity));
            room -= 1;
        }
        if let Some(index) =
            flow.steps.iter().position(|step| step.instruction.is_none()).filter(|_| severity == Severity::Error)
        {
            let message = format!(
                "in `{}`, {} is not a known instruction, so its hazards are not checked",
                place.name,
                place.name_of(index)
            );
            diagnostics.push(Diagnostic::warning(Code::UnknownInstruction, place.span(index), message));
        }
    }
}

struct Place<'a> {
    flow: &'a Flow,
    name: &'a str,
    spans: &'a [Span],
}

impl Place<'_> {
    fn span(&self, index: usize) -> Span {
        self.spans.get(index).copied().unwrap_or_default()
    }

    fn address(index: usize) -> String {
        format!("{:#06x}", index as u64 * INSTRUCTION_BYTES)
    }

    fn name_of(&self, index: usize) -> String {
        format!("`{}` at {}", instruction_text(self.flow, index), Place::address(index))
    }

    fn describe(&self, Hazard { first, second, fault }: Hazard, severity: Severity) -> Diagnostic {
        let (earlier, later) = (self.name_of(first), self.name_of(second));
        let (first_at, second_at) = (Place::address(first), Place::address(second));
        let stall = self.flow.steps[first].control.stall.max(1);
        let verbs = |order| match order {
            Order::ReadAfterWrite => ("reads", "writes", "written"),
            Order::WriteAfterWrite => ("overwrites", "writes", "written"),
            Order::WriteAfterRead => ("overwrites", "reads", "read"),
        };
        let (message, label, help) = match fault {
            Fault::Stall { register, order, needed, found } => {
                let (does, did, done) = verbs(order);
                let (cycles, lacking) = (if found == 1 { "cycle" } else { "cycles" }, needed - found);
                let help = match stall + lacking {
                    enough @ ..=11 => format!("give the instruction at {first_at} `stall={enough}`"),
                    enough @ 12..=15 => format!("give the instruction at {first_at} `stall={enough} yield`"),
                    _ => format!("add `NOP` instructions after {first_at}, whose stalls add up to {lacking}"),
                };
                let message = format!(
                    "{later} {does} {register} {found} {cycles} after {earlier} {did} it, and {needed} are needed"
                );
                (message, format!("{register} is {done} here"), help)
            }
            Fault::Wait { register, order, scoreboard } | Fault::Unfinished { register, order, scoreboard } => {
                let (does, _, done) = verbs(order);
                let act = if matches!(fault, Fault::Wait { .. }) {
                    format!("{does} {register}")
                } else {
                    format!("leaves {register} to other code")
                };
                let field = if order == Order::WriteAfterRead { "read" } else { "write" };
                let help = match scoreboard {
                    Some(number) => format!("add {number} to the `wait` field of the instruction at {second_at}"),
                    None => format!(
                        "give the instruction at {first_at} a scoreboard with `{field}=N`, and add N to the `wait` field of the one at {second_at}"
                    ),
                };
                (
                    format!("{later} {act} without waiting until {earlier} has {done} it"),
                    format!("{register} is {done} here"),
                    help,
                )
            }
            Fault::EarlyWait { scoreboard } => (
                format!(
                    "{later} waits for scoreboard {scoreboard} only 1 cycle after {earlier} sets it, which is too soon to see it"
                ),
                "the scoreboard is set here".to_owned(),
                format!("give the instruction at {first_at} `stall=2`"),
            ),
            Fault::OwnStall { needed } => (
                format!("{earlier} stalls for {stall}, and needs {needed} cycles"),
                String::new(),
                format!("give it `stall={needed}`"),
            ),
            Fault::LongStall => (
                format!("{earlier} stalls for {stall} without `yield`, and then 11 is the most"),
                String::new(),
                "add `yield`".into(),
            ),
            Fault::ReuseWithYield => (
                format!("{earlier} has both `.reuse` and `yield`, which exclude each other"),
                String::new(),
                "remove one of them".into(),
            ),
            Fault::StaleReuse { register, writer } => (
                format!(
                    "{later} gets the old value of {register}, which {earlier} keeps for reuse, though the instruction at {} writes it",
                    Place::address(writer)
                ),
                format!("{register} is kept here"),
                format!("remove `.reuse` from {register} at {first_at}"),
            ),
        };
        let diagnostic =
            Diagnostic::new(severity, Code::Hazard, self.span(second), format!("in `{}`, {message}", self.name))
                .help(help);
        if first == second || self.spans.is_empty() { diagnostic } else { diagnostic.label(self.span(first), label) }
    }
}
