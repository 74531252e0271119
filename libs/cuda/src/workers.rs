//! Runs the queues' tasks, and lets calls wait for them.
//!
//! A task runs without the driver's lock. Workers are started as they are needed. A call that waits for a task runs it
//! by itself if no worker has taken it yet, so a launch that is followed by a wait does not pass between threads.

use std::sync::{Condvar, PoisonError};
use std::time::Duration;

use crate::boundary::{Locked, inside, lock};
use crate::driver::{Driver, Handle};
use crate::queues::{Mark, Point, Task};
use crate::status::Outcome;

/// The most tasks that workers run at once.
const MOST_WORKERS: usize = 32;
/// A worker ends when it has had nothing to do for this long.
const IDLE_TIME: Duration = Duration::from_secs(5);
/// Host functions run on the workers, and expect as much stack as a C program's threads have.
const STACK_BYTES: usize = 8 << 20;

static TASK_IS_READY: Condvar = Condvar::new();
static TASK_HAS_FINISHED: Condvar = Condvar::new();

#[derive(Default)]
pub struct Workers {
    all: usize,
    idle: usize,
    /// The calls that sleep until a task finishes.
    waiting_calls: usize,
}

type Step = Box<dyn FnOnce(&mut Driver) -> Outcome + Send>;

/// The part of a call that runs once some tasks have finished.
pub struct Continuation(Vec<Mark>, Step);

impl Driver {
    /// Ends the present call with `rest`, once the marked tasks have finished. Nothing in the call may follow this.
    pub fn after(&mut self, marks: Vec<Mark>, rest: impl FnOnce(&mut Driver) -> Outcome + Send + 'static) -> Outcome {
        if self.queues.have_finished(&marks) {
            return rest(self);
        }
        self.continuation = Some(Continuation(marks, Box::new(rest)));
        Ok(())
    }

    /// Ends the present call by synchronising the host with a point in a context's work.
    pub fn synchronise(&mut self, context: Handle, point: Point) -> Outcome {
        self.after(point.marks, move |driver| {
            driver.note_synchronised(&point.clock);
            driver.show_fault(context)
        })
    }

    /// Ends the present call with `rest`, once a context's work has finished or faulted. A null context means all.
    pub fn when_idle(
        &mut self,
        context: Handle,
        rest: impl FnOnce(&mut Driver) -> Outcome + Send + 'static,
    ) -> Outcome {
        let point = self.point_after(|queue| context == Handle::NULL || queue.context == context);
        self.after(point.marks, move |driver| {
            driver.note_synchronised(&point.clock);
            rest(driver)
        })
    }

    /// Makes sure that every task that can start has a worker on its way.
    fn wake_workers(&mut self) {
        let ready = self.queues.ready().count();
        let workers = &mut self.workers;
        for _ in 0..ready.min(workers.idle) {
            TASK_IS_READY.notify_one();
        }
        while workers.idle < ready && workers.all < MOST_WORKERS {
            let thread = std::thread::Builder::new().name("gpuc stream".to_owned()).stack_size(STACK_BYTES);
            // If the system has no more threads to give, the calls that wait do the work.
            let Ok(_) = thread.spawn(|| inside(work)) else { break };
            workers.all += 1;
            workers.idle += 1;
        }
    }
}

/// Runs a wanted task, if one can start. It gives the lock up meanwhile.
fn run_one(mut driver: Locked, is_wanted: impl Fn(&Task) -> bool) -> (Locked, bool) {
    let Some((task, flags)) = driver.queues.start(is_wanted) else { return (driver, false) };
    driver.wake_workers();
    let fault = driver.prepare(&task);
    drop(driver);
    let result = task.job.run(&flags, fault);
    let mut driver = lock();
    driver.queues.finish(task.queue.stream);
    driver.complete(task, result, &flags);
    if driver.workers.waiting_calls > 0 {
        TASK_HAS_FINISHED.notify_all();
    }
    (driver, true)
}

fn work() -> Outcome {
    let mut driver = lock();
    driver.workers.idle -= 1;
    let mut has_idled = false;
    loop {
        let has_run;
        (driver, has_run) = run_one(driver, |_| true);
        if has_run {
            has_idled = false;
        } else if has_idled {
            driver.workers.all -= 1;
            return Ok(());
        } else {
            driver.workers.idle += 1;
            let woken = TASK_IS_READY.wait_timeout(driver, IDLE_TIME).unwrap_or_else(PoisonError::into_inner);
            driver = woken.0;
            has_idled = woken.1.timed_out();
            driver.workers.idle -= 1;
        }
    }
}

/// Sleeps until a task finishes, or at most for the given time.
fn sleep(mut driver: Locked, longest: Duration) -> Locked {
    driver.wake_workers();
    driver.workers.waiting_calls += 1;
    let (mut driver, _) = TASK_HAS_FINISHED.wait_timeout(driver, longest).unwrap_or_else(PoisonError::into_inner);
    driver.workers.waiting_calls -= 1;
    driver
}

/// Waits for a condition that may come to hold with no task finishing.
pub fn poll(mut driver: Locked, is_done: impl Fn(&Driver) -> bool) -> Locked {
    while !is_done(&driver) {
        driver = sleep(driver, Duration::from_millis(2));
    }
    driver
}

fn wait_for(mut driver: Locked, marks: &[Mark]) -> Locked {
    let is_awaited = |task: &Task| marks.iter().any(|mark| mark.0 == task.queue.stream && task.ticket <= mark.1);
    while !driver.queues.have_finished(marks) {
        let has_run;
        (driver, has_run) = run_one(driver, is_awaited);
        if !has_run {
            driver = sleep(driver, IDLE_TIME);
        }
    }
    driver
}

/// Does whatever waiting a call has asked for, and leaves the rest of the queues to the workers.
pub fn finish_call(mut driver: Locked, mut outcome: Outcome) -> Outcome {
    let backlog = driver.queues.backlog.take();
    while let Some(Continuation(marks, rest)) = driver.continuation.take() {
        driver = wait_for(driver, &marks);
        driver.lift_guards();
        outcome = rest(&mut driver);
    }
    driver = wait_for(driver, backlog.as_slice());
    // The checker's findings must not depend on timing, so under it a call leaves only work that is waiting.
    if driver.checker.is_some() {
        driver = poll(driver, |driver| driver.queues.are_at_rest());
        driver.set_guards();
    }
    driver.wake_workers();
    outcome
}
