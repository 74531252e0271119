//! The queues of streams that have work left, and the order among them.
//!
//! A *task* is one piece of a stream's work. Its *ticket* numbers it among all tasks, in the order of the calls. A task
//! starts once the one before it in its queue has finished, and so have the tasks in other queues that it follows.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::check::{Clock, Origin};
use crate::driver::{Driver, Handle};
use crate::work::Job;

/// How a stream is ordered with the others of its context.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The default stream, which waits for all blocking streams, as they do for it.
    Legacy,
    Blocking,
    NonBlocking,
}

/// Identifies a stream's queue.
#[derive(Clone, Copy)]
pub struct QueueId {
    pub stream: Handle,
    pub context: Handle,
    pub kind: Kind,
}

impl QueueId {
    /// Whether new work here waits for the work in `other`.
    pub fn follows(self, other: QueueId) -> bool {
        let is_implied =
            matches!((self.kind, other.kind), (Kind::Legacy, Kind::Blocking) | (Kind::Blocking, Kind::Legacy));
        self.stream == other.stream || (self.context == other.context && is_implied)
    }
}

/// A stream and the ticket of one of its tasks.
pub type Mark = (Handle, u64);

/// A point in the device's work, which an event stands for, or which the host waits for.
#[derive(Clone, Default)]
pub struct Point {
    /// The last tasks before the point, of those that had not finished.
    pub marks: Vec<Mark>,
    /// For the checker, all the work before the point.
    pub clock: Clock,
}

pub struct Task {
    pub queue: QueueId,
    pub ticket: u64,
    after: Vec<Mark>,
    pub job: Job,
    pub origin: Option<Arc<Origin>>,
}

/// What a running task shares with the driver.
#[derive(Default)]
pub struct Flags {
    pub stop: AtomicBool,
    /// The task seems to wait for the host or for another stream.
    pub is_waiting: AtomicBool,
}

struct Running {
    ticket: u64,
    flags: Arc<Flags>,
    /// When the task began, if it gives no sign of waiting by itself, as a host function does not.
    began: Option<Instant>,
}

/// How long a host function may run before it counts as waiting.
const LONGEST_CALL: Duration = Duration::from_millis(50);

struct Queue {
    id: QueueId,
    running: Option<Running>,
    tasks: VecDeque<Task>,
    last_ticket: u64,
}

impl Queue {
    fn first_ticket(&self) -> Option<u64> {
        self.running.as_ref().map(|running| running.ticket).or(self.tasks.front().map(|task| task.ticket))
    }
}

/// The most tasks in a queue. A call that adds more waits until half have finished.
const DEPTH: usize = 1024;

#[derive(Default)]
pub struct Queues {
    /// A queue is here only while it has work.
    active: BTreeMap<Handle, Queue>,
    last_ticket: u64,
    /// The task in the middle of a queue that the present call has filled.
    pub backlog: Option<Mark>,
}

impl Queues {
    pub fn is_empty(&self) -> bool {
        self.active.is_empty()
    }

    pub fn have_finished(&self, marks: &[Mark]) -> bool {
        let first_ticket = |stream| self.active.get(stream).and_then(Queue::first_ticket);
        marks.iter().all(|(stream, ticket)| first_ticket(stream).is_none_or(|first| first > *ticket))
    }

    /// The first task of each queue, where it can start.
    pub fn ready(&self) -> impl Iterator<Item = &Task> {
        let idle = self.active.values().filter(|queue| queue.running.is_none());
        idle.filter_map(|queue| queue.tasks.front()).filter(|task| self.have_finished(&task.after))
    }

    /// Whether nothing will happen before the host acts: no task can start, and those that run are waiting.
    pub fn are_at_rest(&self) -> bool {
        let is_waiting = |running: &Running| {
            running.flags.is_waiting.load(Ordering::Relaxed)
                || running.began.is_some_and(|began| began.elapsed() > LONGEST_CALL)
        };
        self.ready().next().is_none() && self.active.values().filter_map(|queue| queue.running.as_ref()).all(is_waiting)
    }

    pub fn push(&mut self, task: Task) {
        let id = task.queue;
        let new = || Queue { id, running: None, tasks: VecDeque::new(), last_ticket: 0 };
        let queue = self.active.entry(id.stream).or_insert_with(new);
        queue.last_ticket = task.ticket;
        queue.tasks.push_back(task);
        if queue.tasks.len() > DEPTH {
            self.backlog = Some((id.stream, queue.tasks[queue.tasks.len() - DEPTH / 2].ticket));
        }
    }

    /// Takes the oldest of the wanted tasks that can start.
    pub fn start(&mut self, is_wanted: impl Fn(&Task) -> bool) -> Option<(Task, Arc<Flags>)> {
        let stream = self.ready().filter(|task| is_wanted(task)).min_by_key(|task| task.ticket)?.queue.stream;
        let queue = self.active.get_mut(&stream)?;
        let task = queue.tasks.pop_front()?;
        let flags = Arc::<Flags>::default();
        let began = task.job.is_host_function().then(Instant::now);
        queue.running = Some(Running { ticket: task.ticket, flags: flags.clone(), began });
        Some((task, flags))
    }

    pub fn finish(&mut self, stream: Handle) {
        let Some(queue) = self.active.get_mut(&stream) else { return };
        queue.running = None;
        if queue.tasks.is_empty() {
            self.active.remove(&stream);
        }
    }

    /// Tells the running tasks of a context, or of all, to stop.
    pub fn stop(&self, context: Option<Handle>) {
        let queues = self.active.values().filter(|queue| context.is_none_or(|context| context == queue.id.context));
        for running in queues.filter_map(|queue| queue.running.as_ref()) {
            running.flags.stop.store(true, Ordering::Relaxed);
        }
    }

    /// Drops the tasks that have not started.
    pub fn abandon(&mut self) {
        self.active.retain(|_, queue| {
            queue.tasks.clear();
            queue.running.is_some()
        });
    }
}

impl Driver {
    /// The point after all present work in the chosen queues.
    pub fn point_after(&self, is_chosen: impl Fn(QueueId) -> bool) -> Point {
        let queues = self.queues.active.values().filter(|queue| is_chosen(queue.id));
        Point {
            marks: queues.map(|queue| (queue.id.stream, queue.last_ticket)).collect(),
            clock: self.checker.as_ref().map(|checker| checker.clock_after(&is_chosen)).unwrap_or_default(),
        }
    }

    /// Makes the next task of a queue, and returns the point after it. The task also follows `awaited`.
    pub fn new_task(&mut self, queue: QueueId, job: Job, awaited: &Point) -> (Task, Point) {
        let Point { mut marks, mut clock } = self.point_after(|other| queue.follows(other));
        marks.extend(&awaited.marks);
        self.queues.last_ticket += 1;
        let ticket = self.queues.last_ticket;
        let origin = self.checker.as_mut().map(|checker| {
            clock.join(&awaited.clock);
            checker.submit(queue, ticket, &job, &mut clock)
        });
        (Task { queue, ticket, after: marks, job, origin }, Point { marks: vec![(queue.stream, ticket)], clock })
    }

    pub fn can_start(&self, task: &Task) -> bool {
        self.queues.have_finished(&task.after)
    }
}
