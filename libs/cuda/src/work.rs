//! The operations that a stream performs, or that a graph's node stands for.
//!
//! *Work* is an operation as the program gave it. Submitting it makes a *job*, which is checked and holds all that it
//! needs, so that it can run later and without the driver's lock.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use crate::driver::{Driver, Handle};
use crate::graphs::memory::AllocationNode;
use crate::graphs::objects::References;
use crate::launches::{KernelJob, KernelLaunch};
use crate::memory::transfer::{Copy3d, Fill, Transfer};
use crate::memory::words::{WordJob, WordOperation};
use crate::pointer::UserData;
use crate::queues::{Flags, Point, QueueId, Task};
use crate::status::{Outcome, Status};

/// A C++ function may throw, so it is called as one that may unwind. The exception goes no further than its job.
pub type HostFunction = unsafe extern "system-unwind" fn(UserData);
pub type Callback = unsafe extern "system-unwind" fn(Handle, i32, UserData);

#[derive(Clone)]
pub enum Work {
    Kernel(KernelLaunch),
    Copy(Copy3d),
    Fill(Fill),
    Host(HostFunction, UserData),
    /// A graph's nodes in the order in which they run, and the references that keep their memory and objects alive.
    Graph(Arc<(Vec<Work>, References)>),
    Nothing,
    Wait(Handle),
    Record(Handle),
    Allocate(AllocationNode),
    Free(u64),
    Word(WordOperation),
}

impl Work {
    /// Its `CUgraphNodeType`.
    pub fn node_type(&self) -> u32 {
        match self {
            Work::Kernel(_) => 0,
            Work::Copy(_) => 1,
            Work::Fill(_) => 2,
            Work::Host(..) => 3,
            Work::Graph(_) => 4,
            Work::Nothing => 5,
            Work::Wait(_) => 6,
            Work::Record(_) => 7,
            Work::Allocate(_) => 10,
            Work::Free(_) => 11,
            Work::Word(_) => 12,
        }
    }
}

pub enum Job {
    Kernel(Box<KernelJob>),
    Transfer(Box<Transfer>),
    Word(Box<WordJob>),
    Host(HostFunction, UserData),
    Callback(Callback, Handle, UserData),
    /// Notes the time of an event.
    Stamp(Arc<OnceLock<Instant>>),
    /// Ends a launch of a graph, which its references must outlive.
    EndGraph {
        _references: References,
    },
    Nothing,
}

/// A kernel's outcome, or the reason for which a job failed.
pub type JobResult = Outcome<Option<gpuc_emulator::Outcome>>;

impl Job {
    /// After a fault in the context, only callbacks and events still run.
    pub fn run(&self, flags: &Flags, fault: Option<Status>) -> JobResult {
        let run = || {
            match self {
                Job::Stamp(time) => _ = time.set(Instant::now()),
                Job::Callback(..) if fault == Some(Status::Deinitialized) => {}
                // SAFETY: whoever submitted the job promised that the function and its data are valid.
                Job::Callback(function, stream, data) => unsafe {
                    function(*stream, fault.unwrap_or(Status::Success) as i32, *data);
                },
                _ if fault.is_some() => {}
                Job::Kernel(kernel) => return kernel.run(flags).map(Some),
                // SAFETY: as above, for the host's memory.
                Job::Transfer(transfer) => unsafe { transfer.run() },
                Job::Word(word) => word.run(flags),
                // SAFETY: as above.
                Job::Host(function, data) => unsafe { function(*data) },
                Job::EndGraph { .. } | Job::Nothing => {}
            }
            Ok(None)
        };
        catch_unwind(AssertUnwindSafe(run)).unwrap_or(Err(Status::Unknown))
    }

    pub fn is_host_function(&self) -> bool {
        matches!(self, Job::Host(..) | Job::Callback(..))
    }

    /// Whether the job cannot wait for anything, so that the call that submits it may as well run it.
    fn is_prompt(&self) -> bool {
        matches!(self, Job::Transfer(_) | Job::Stamp(_) | Job::EndGraph { .. } | Job::Nothing)
    }
}

impl Driver {
    /// Adds the work to a stream, or to the graph that the stream is capturing. Nothing in the call may follow a copy.
    ///
    /// # Safety
    /// The host's memory and functions that the work names are valid whenever it is done.
    pub unsafe fn submit(&mut self, stream: Handle, work: Work) -> Outcome {
        // SAFETY: the caller's promise.
        unsafe { self.submit_as(stream, work, false) }
    }

    /// As [`Driver::submit`], for the copies and fills that have no `Async` in their names.
    ///
    /// # Safety
    /// As for [`Driver::submit`].
    pub unsafe fn submit_synchronously(&mut self, work: Work) -> Outcome {
        // SAFETY: the caller's promise.
        unsafe { self.submit_as(Handle::NULL, work, true) }
    }

    unsafe fn submit_as(&mut self, stream: Handle, work: Work, is_synchronous: bool) -> Outcome {
        self.context()?;
        self.refuse_legacy_stream(stream)?;
        if self.capture_of(stream)?.is_some() {
            return self.capture(stream, work);
        }
        let queue = self.queue_of(stream)?;
        let transfer = match &work {
            Work::Copy(copy) => self.copy_job(copy)?,
            Work::Fill(fill) => self.fill_job(fill)?,
            _ => return self.enqueue_work(queue, work),
        };
        let Some(mut transfer) = transfer else { return Ok(()) };
        if transfer.writes_pageable_memory() || (is_synchronous && transfer.involves_host()) {
            let point = self.enqueue(queue, Job::Transfer(transfer), &Point::default());
            return self.synchronise(queue.context, point);
        }
        // The program may reuse pageable memory as soon as the call returns.
        let is_busy = !self.point_after(|other| queue.follows(other)).marks.is_empty();
        // SAFETY: the caller's promise.
        let must_wait = is_busy && !unsafe { transfer.stage() };
        let point = self.enqueue(queue, Job::Transfer(transfer), &Point::default());
        if must_wait { self.after(point.marks, |_| Ok(())) } else { Ok(()) }
    }

    fn enqueue_work(&mut self, queue: QueueId, work: Work) -> Outcome {
        let job = match work {
            Work::Kernel(launch) => Job::Kernel(self.kernel_job(queue, launch)?),
            Work::Copy(copy) => self.copy_job(&copy)?.map_or(Job::Nothing, Job::Transfer),
            Work::Fill(fill) => self.fill_job(&fill)?.map_or(Job::Nothing, Job::Transfer),
            Work::Word(operation) => Job::Word(self.word_job(operation)?),
            Work::Host(function, data) => Job::Host(function, data),
            Work::Graph(graph) => {
                for node in &graph.0 {
                    gpuc_base::with_stack(|| self.enqueue_work(queue, node.clone()))?;
                }
                Job::EndGraph { _references: graph.1.clone() }
            }
            Work::Record(event) => return self.enqueue_record(queue, event, &Point::default()),
            Work::Wait(event) => {
                let point = self.events.get(event)?.point.clone();
                self.enqueue(queue, Job::Nothing, &point);
                return Ok(());
            }
            // A graph's memory is allocated when its node is made.
            Work::Nothing | Work::Allocate(_) | Work::Free(_) => return Ok(()),
        };
        self.enqueue(queue, job, &Point::default());
        Ok(())
    }

    /// Adds a job to a queue, in which it also follows `awaited`. Returns the point after it.
    pub fn enqueue(&mut self, queue: QueueId, job: Job, awaited: &Point) -> Point {
        let (task, point) = self.new_task(queue, job, awaited);
        if task.job.is_prompt() && self.can_start(&task) {
            let flags = Flags::default();
            let result = task.job.run(&flags, self.prepare(&task));
            self.complete(task, result, &flags);
        } else {
            self.queues.push(task);
        }
        point
    }

    /// Checks work that is recorded for later, so that its errors are reported now.
    pub fn validate(&mut self, work: &Work) -> Outcome {
        match work {
            Work::Copy(copy) => self.copy_job(copy).map(drop),
            Work::Fill(fill) => self.fill_job(fill).map(drop),
            Work::Word(operation) => self.word_job(*operation).map(drop),
            Work::Wait(event) | Work::Record(event) => self.events.get(*event).map(drop),
            _ => Ok(()),
        }
    }

    /// Gets ready for a task that is about to run. Returns the reason for which it must not do its work, if any.
    pub fn prepare(&mut self, task: &Task) -> Option<Status> {
        if task.job.is_host_function() {
            if crate::exit::is_under_way() {
                return Some(Status::Deinitialized);
            }
            self.print_kernels_output();
        }
        self.contexts.get(task.queue.context).map_or(Some(Status::ContextIsDestroyed), |context| context.first_fault)
    }

    pub fn complete(&mut self, task: Task, result: JobResult, flags: &Flags) {
        let mut footprints = Vec::new();
        let fault = match (&task.job, result) {
            (Job::Kernel(kernel), Ok(Some(mut outcome))) => {
                footprints = std::mem::take(&mut outcome.footprints);
                self.end_kernel(kernel.kernel(), outcome)
            }
            (_, result) => result.err(),
        };
        if let Ok(context) = self.contexts.get_mut(task.queue.context) {
            context.first_fault = context.first_fault.or(fault);
            if fault.is_some() {
                // Another kernel may be waiting for this one.
                self.queues.stop(Some(task.queue.context));
            } else if context.first_fault.is_none() {
                self.check_task(&task, footprints, flags.is_waiting.load(Ordering::Relaxed));
            }
        }
        if matches!(task.job, Job::EndGraph { .. }) {
            drop(task);
            self.free_unused_graph_memory();
        }
    }
}
