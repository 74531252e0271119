//! Finds a missing synchronisation between streams: two tasks use the same bytes, one of them writes, and nothing
//! orders them.
//!
//! This is a happens-before detector with vector clocks. A task's clock holds, for each stream, the last ticket that
//! the task follows. The host needs no clock: whatever it has synchronised with comes before all later work, so those
//! accesses are dropped. All of the host's threads count as one, since their own synchronisation cannot be seen.

use std::collections::BTreeMap;
use std::sync::Arc;

use gpuc_emulator::{ByteSet, Footprint, Usage};

use super::{Checker, Message, Site};
use crate::driver::{Driver, Handle};
use crate::queues::{QueueId, Task};
use crate::work::Job;

/// The most accesses that are kept for a stream. The oldest give way.
const MOST_ACCESSES: usize = 1024;

#[derive(Clone, Default)]
pub struct Clock(BTreeMap<Handle, u64>);

impl Clock {
    fn add(&mut self, stream: Handle, ticket: u64) {
        let known = self.0.entry(stream).or_default();
        *known = ticket.max(*known);
    }

    pub fn join(&mut self, other: &Clock) {
        for (&stream, &ticket) in &other.0 {
            self.add(stream, ticket);
        }
    }

    fn covers(&self, origin: &Origin) -> bool {
        self.0.get(&origin.stream).is_some_and(|&known| known >= origin.ticket)
    }
}

enum Operation {
    Kernel(String),
    Copy,
    Fill,
    Free,
    /// The task uses no memory that is checked.
    Other,
}

/// The call that submitted a task.
pub struct Origin {
    operation: Operation,
    stream: Handle,
    ticket: u64,
    clock: Clock,
    site: Option<Site>,
}

impl Origin {
    pub(super) fn name(&self) -> String {
        match &self.operation {
            Operation::Kernel(name) => format!("the kernel `{name}`"),
            Operation::Copy => "a copy".to_owned(),
            Operation::Fill => "a fill".to_owned(),
            Operation::Free | Operation::Other => "a call".to_owned(),
        }
    }
}

#[derive(Clone)]
pub struct Access {
    pub(super) origin: Arc<Origin>,
    pub(super) footprint: Arc<Footprint>,
}

impl Access {
    pub(super) fn writes(&self) -> bool {
        !matches!(self.footprint.usage, Usage::Read | Usage::Poll)
    }

    fn is_atomic(&self) -> bool {
        !matches!(self.footprint.usage, Usage::Read | Usage::Write)
    }

    pub(super) fn verb(&self) -> &'static str {
        match self.origin.operation {
            Operation::Free => "frees",
            _ if self.writes() => "writes",
            _ => "reads",
        }
    }

    /// The first address that both use, if one of them writes.
    fn clash(&self, other: &Access) -> Option<u64> {
        let start = self.footprint.start;
        let may_clash = start == other.footprint.start && (self.writes() || other.writes());
        may_clash.then(|| self.footprint.bytes.first_in_common(&other.footprint.bytes))?.map(|offset| start + offset)
    }

    /// Whether this access may be how its task learns that the earlier one's has got that far.
    fn receives_from(&self, earlier: &Access) -> bool {
        let usages = (earlier.footprint.usage, self.footprint.usage);
        let is_message = self.is_atomic() && earlier.is_atomic() && usages != (Usage::Update, Usage::Update);
        is_message && self.clash(earlier).is_some()
    }

    /// Tells findings apart without looking their sites up.
    pub(super) fn key(&self) -> String {
        format!("{} {} {:?}", self.origin.name(), self.verb(), self.footprint.place)
    }

    /// Places a message at the access. For a kernel, a second one says where it was launched.
    pub(super) fn messages(&self, text: String) -> Vec<Message> {
        let Origin { operation, site: Some(site), .. } = &*self.origin else { return vec![(None, text)] };
        match operation {
            Operation::Kernel(name) => {
                vec![
                    (self.footprint.place.clone(), text),
                    site.at_call(&format!("`{name}` is launched here"), Some(name)),
                ]
            }
            _ => vec![site.at_call(&text, None)],
        }
    }
}

impl Checker {
    pub fn clock_after(&self, is_chosen: &dyn Fn(QueueId) -> bool) -> Clock {
        let mut clock = Clock::default();
        for (_, other) in self.clocks.values().filter(|(queue, _)| is_chosen(*queue)) {
            clock.join(other);
        }
        clock
    }

    /// Notes a new task, and adds it to the clock of what it follows.
    pub fn submit(&mut self, queue: QueueId, ticket: u64, job: &Job, clock: &mut Clock) -> Arc<Origin> {
        let operation = match job {
            Job::Kernel(job) => {
                let symbol = &job.kernel().name;
                Operation::Kernel(gpuc_base::source_name(symbol).unwrap_or_else(|| symbol.clone()))
            }
            Job::Transfer(transfer) if transfer.is_fill() => Operation::Fill,
            Job::Transfer(_) => Operation::Copy,
            _ => Operation::Other,
        };
        let site = (!matches!(operation, Operation::Other)).then(Site::here);
        clock.add(queue.stream, ticket);
        self.clocks.insert(queue.stream, (queue, clock.clone()));
        Arc::new(Origin { operation, stream: queue.stream, ticket, clock: clock.clone(), site })
    }

    pub(super) fn all_accesses(&self) -> impl Iterator<Item = &Access> {
        self.accesses.values().flatten()
    }

    /// Drops the accesses that the host now knows to have finished.
    fn forget(&mut self, clock: &Clock) {
        self.accesses.retain(|_, accesses| {
            accesses.retain(|access| !clock.covers(&access.origin));
            !accesses.is_empty()
        });
    }

    /// Drops the accesses of a task and of the work before it, once the host's use of one has been reported.
    #[cfg(target_os = "linux")]
    pub(super) fn forget_task(&mut self, origin: &Origin) {
        self.forget(&origin.clock);
    }

    fn keep(&mut self, access: Access) {
        let accesses = self.accesses.entry(access.origin.stream).or_default();
        let new = &access.footprint;
        // Whatever clashes with such an older access also clashes with this one.
        accesses.retain(|Access { footprint: old, .. }| {
            (old.start, old.usage, &old.place) != (new.start, new.usage, &new.place) || !old.bytes.is_subset(&new.bytes)
        });
        if accesses.len() == MOST_ACCESSES {
            accesses.pop_front();
        }
        accesses.push_back(access);
    }
}

impl Driver {
    /// The host has waited for all the work that a clock covers.
    pub fn note_synchronised(&mut self, clock: &Clock) {
        self.print_kernels_output();
        let Some(checker) = &mut self.checker else { return };
        checker.forget(clock);
        if self.queues.is_empty() {
            // Clocks would otherwise grow with every stream that has ever existed.
            let Checker { clocks, accesses, .. } = checker;
            clocks.retain(|_, (_, clock)| {
                clock.0.retain(|stream, _| accesses.contains_key(stream));
                !clock.0.is_empty()
            });
        }
    }

    /// Checks a task that has finished. A kernel has recorded its own footprints.
    pub fn check_task(&mut self, task: &Task, footprints: Vec<Footprint>, has_waited: bool) {
        let (Some(checker), Some(origin)) = (&mut self.checker, &task.origin) else { return };
        let footprints = match &task.job {
            // What it waited for is not known, so it may have learnt of any earlier work, and told the host.
            _ if has_waited => return checker.accesses.clear(),
            // These may tell the host that the stream has got this far.
            Job::Host(..) | Job::Callback(..) | Job::Word(_) => return checker.forget(&origin.clock),
            Job::Transfer(transfer) => transfer.footprints(),
            _ => footprints,
        };
        let signals_host = footprints.iter().any(|one| one.usage == Usage::Signal && self.is_mapped(one.start));
        let access = |footprint| Access { origin: origin.clone(), footprint: Arc::new(footprint) };
        let accesses: Vec<Access> = footprints.into_iter().map(access).collect();
        let clock = self.report_clashes(origin, &accesses);
        let Some(checker) = &mut self.checker else { return };
        if let Some((_, later)) = checker.clocks.get_mut(&origin.stream) {
            later.join(&clock);
        }
        if signals_host {
            return checker.forget(&clock);
        }
        for access in accesses {
            checker.keep(access);
        }
    }

    /// Freeing a buffer in a stream's order counts as writing all of it.
    pub fn check_ordered_free(&mut self, queue: QueueId, start: u64) {
        let (Some(checker), Some((_, len))) = (&self.checker, self.memory.extent(start)) else { return };
        let clock = checker.clock_after(&|other| queue.follows(other));
        let site = Some(Site::here());
        let origin = Arc::new(Origin { operation: Operation::Free, stream: queue.stream, ticket: 0, clock, site });
        let mut bytes = ByteSet::default();
        bytes.insert(0, len);
        let footprint = Arc::new(Footprint { start, usage: Usage::Write, place: None, bytes });
        self.report_clashes(&origin, &[Access { origin: origin.clone(), footprint }]);
    }

    /// Returns the task's clock, with what the task has learnt through atomics.
    fn report_clashes(&mut self, origin: &Origin, accesses: &[Access]) -> Clock {
        let mut clock = origin.clock.clone();
        let Some(checker) = &self.checker else { return clock };
        let mut unordered: Vec<&Access> = checker.all_accesses().filter(|other| !clock.covers(&other.origin)).collect();
        for other in unordered.iter().filter(|other| accesses.iter().any(|own| own.receives_from(other))) {
            clock.join(&other.origin.clock);
        }
        unordered.retain(|other| !clock.covers(&other.origin));
        let mut pairs = unordered.iter().rev().flat_map(|&other| accesses.iter().map(move |own| (own, other)));
        let found = pairs.find_map(|(own, other)| {
            let address = if own.is_atomic() && other.is_atomic() { None } else { own.clash(other) };
            Some((own, other.clone(), address?))
        });
        if let Some((own, other, address)) = found {
            let help = "order the two streams with an event, or synchronise the first one before the second call";
            self.report_finding(own.key() + &other.key(), help, |driver| {
                let [this, that] = [own, &other].map(|access| format!("{} {}", access.origin.name(), access.verb()));
                let place = driver.memory.describe(address);
                let error = format!("missing synchronisation: {this} memory that {that} in another stream, {place}");
                [own.messages(error), other.messages(format!("{that} it here"))].concat()
            });
        }
        clock
    }
}
