//! Events, each of which stands for the point in a stream at which it was last recorded.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use crate::driver::{Driver, Handle};
use crate::graphs::capture::Capture;
use crate::pointer::Out;
use crate::queues::{Kind, Point, QueueId};
use crate::status::{Outcome, Status, require};
use crate::work::{Job, Work};

#[derive(Default)]
pub struct Event {
    is_timed: bool,
    /// This is `None` until the event is recorded, and is set when the stream gets there.
    time: Option<Arc<OnceLock<Instant>>>,
    pub point: Point,
    /// The capture that a stream joins by waiting for this event.
    pub capture: Option<Capture>,
}

/// In a capture, this flag makes a record or a wait a node of the graph.
const EXTERNAL: u32 = 1;

impl Driver {
    pub fn record_event(&mut self, event: Handle, stream: Handle, flags: u32) -> Outcome {
        require(flags <= EXTERNAL).and(self.context())?;
        match self.capture_of(stream)?.cloned() {
            Some(capture) if flags != EXTERNAL => self.events.get_mut(event).map(|event| event.capture = Some(capture)),
            None if flags == EXTERNAL => Err(Status::IllegalState),
            // SAFETY: this work names nothing of the host's.
            _ => unsafe { self.submit(stream, Work::Record(event)) },
        }
    }

    pub fn enqueue_record(&mut self, queue: QueueId, event: Handle, awaited: &Point) -> Outcome {
        let is_timed = self.events.get(event)?.is_timed;
        let time = Arc::<OnceLock<Instant>>::default();
        let point = self.enqueue(queue, Job::Stamp(time.clone()), awaited);
        self.events.get_mut(event).map(|event| *event = Event { is_timed, time: Some(time), point, capture: None })
    }

    /// Returns the event's context and point. A captured event stands for work that has not run, so asking for it
    /// invalidates the capture.
    fn point_of(&mut self, event: Handle) -> Outcome<(Handle, Point)> {
        let context = self.events.owner(event)?;
        self.contexts.get(context)?.fault.map_or(Ok(()), Err)?;
        if let Some(graph) = self.events.get(event)?.capture.as_ref().map(Capture::graph) {
            self.invalidate_capture(graph, Status::CapturedEvent)?;
        }
        Ok((context, self.events.get(event)?.point.clone()))
    }

    fn time_of(&mut self, event: Handle) -> Outcome<Instant> {
        let (context, point) = self.point_of(event)?;
        let event = self.events.get(event)?;
        let time = event.time.clone().filter(|_| event.is_timed).ok_or(Status::InvalidHandle)?;
        self.query(context, point)?;
        time.get().copied().ok_or(Status::NotReady)
    }
}

calls! {
    fn cuEventCreate(driver, event: Out<Handle>, flags: u32) {
        const DISABLE_TIMING: u32 = 2;
        const INTERPROCESS: u32 = 4;
        let context = driver.context()?;
        let is_timed = flags & DISABLE_TIMING == 0;
        require(flags < 8 && !event.is_null() && !(is_timed && flags & INTERPROCESS != 0))?;
        event.set(driver.events.add(context, Event { is_timed, ..Event::default() }))
    }

    fn cuEventDestroy | cuEventDestroy_v2(driver, event: Handle) {
        driver.events.remove(event).map(drop)
    }

    fn cuEventRecord(driver, event: Handle, stream: Handle) + "_ptsz" {
        driver.record_event(event, stream, 0)
    }

    fn cuEventRecordWithFlags(driver, event: Handle, stream: Handle, flags: u32) + "_ptsz" {
        driver.record_event(event, stream, flags)
    }

    fn cuStreamWaitEvent(driver, stream: Handle, event: Handle, flags: u32) + "_ptsz" {
        require(flags <= EXTERNAL).and(driver.context()).and(driver.capture_of(stream))?;
        driver.refuse_legacy_stream(stream)?;
        let Event { capture, time, .. } = driver.events.get(event)?;
        match (capture.clone(), driver.capture_of(stream)?.map(Capture::graph)) {
            (_, None) if flags == EXTERNAL => Err(Status::IllegalState),
            (Some(capture), _) if flags != EXTERNAL => driver.join_capture(stream, capture),
            (None, Some(graph)) if flags != EXTERNAL => match time {
                Some(_) => driver.invalidate_capture(graph, Status::StreamCaptureIsolation),
                None => Ok(()),
            },
            _ => driver.submit(stream, Work::Wait(event)),
        }
    }

    /// The record has a queue of its own, so that it holds no stream up.
    fn cuCtxRecordEvent(driver, context: Handle, event: Handle) {
        let context = driver.given_context(context)?;
        driver.refuse_while_context_captures(context)?;
        let queue = QueueId { stream: event, context, kind: Kind::NonBlocking };
        driver.enqueue_record(queue, event, &driver.point_after(|queue| queue.context == context))
    }

    /// The host waits in the context's place, so all later work follows the event.
    fn cuCtxWaitEvent(driver, context: Handle, event: Handle) {
        driver.refuse_while_context_captures(driver.given_context(context)?)?;
        let (context, point) = driver.point_of(event)?;
        driver.synchronise(context, point)
    }

    fn cuEventSynchronize(driver, event: Handle) {
        let (context, point) = driver.point_of(event)?;
        driver.refuse_unsafe_call()?;
        driver.synchronise(context, point)
    }

    fn cuEventQuery(driver, event: Handle) {
        let (context, point) = driver.point_of(event)?;
        driver.refuse_unsafe_call()?;
        driver.query(context, point)
    }

    fn cuEventElapsedTime | cuEventElapsedTime_v2(driver, milliseconds: Out<f32>, start: Handle, end: Handle) {
        let start = driver.time_of(start)?;
        let end = driver.time_of(end)?;
        milliseconds.set(1000.0 * ((end - start).as_secs_f32() - (start - end).as_secs_f32()))
    }
}
