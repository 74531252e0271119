//! The checker's findings about the host's calls, under `GPUC_CHECK`. The emulator finds those inside a launch.
//!
//! | file | finds |
//! |---|---|
//! | `order` | a missing synchronisation between streams |
//! | `guards` | the host's use of pinned or managed memory before it has synchronised |
//! | `buffers` | leaks, and copies that leave their buffers |

mod buffers;
#[cfg_attr(not(target_os = "linux"), path = "no_guards.rs")]
mod guards;
mod order;
mod sites;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use gpuc_api_compile::environment::{is_on, variable};
use gpuc_emulator::Place;
use order::Access;
pub use order::{Clock, Origin};
use sites::Site;

use crate::driver::{Driver, Handle};
use crate::queues::QueueId;

/// One line of a finding.
type Message = (Option<Place>, String);

#[derive(Default)]
pub struct Checker {
    pub has_findings: bool,
    /// The value of `GPUC_CHECK_LEAKS`, if it is set.
    finds_leaks: Option<bool>,
    /// For each stream, the work that its next task follows.
    clocks: BTreeMap<Handle, (QueueId, Clock)>,
    /// For each stream, the accesses of its finished tasks with which the host has not synchronised, oldest first.
    accesses: BTreeMap<Handle, VecDeque<Access>>,
    /// Where each live buffer was allocated.
    buffers: BTreeMap<u64, Site>,
    guards: guards::Guards,
    /// A finding that a loop repeats is printed once.
    reported: BTreeSet<String>,
}

impl Checker {
    pub fn from_environment() -> Result<Checker, String> {
        let finds_leaks = variable("GPUC_CHECK_LEAKS").map(|_| is_on("GPUC_CHECK_LEAKS")).transpose()?;
        Ok(Checker { finds_leaks, ..Checker::default() })
    }
}

impl Driver {
    /// Prints a finding, unless one with the same key has been printed.
    fn report_finding(&mut self, key: String, help: &str, messages: impl FnOnce(&Driver) -> Vec<Message>) {
        let Some(checker) = &mut self.checker else { return };
        checker.has_findings = true;
        if checker.reported.insert(key) {
            self.inspector.print_finding(&messages(self), help);
        }
    }
}
