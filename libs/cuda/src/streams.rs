//! Streams. Their work goes into a queue, or into a graph while they capture.

use std::collections::BTreeMap;

use crate::driver::{Driver, Handle};
use crate::graphs::capture::Capture;
use crate::launches::AttributeValue;
use crate::pointer::{In, Out, UserData};
use crate::queues::{Kind, Point, QueueId};
use crate::status::{Outcome, Status, require};
use crate::work::{Callback, HostFunction, Job, Work};

#[derive(Default)]
pub struct Stream {
    flags: u32,
    pub capture: Option<Capture>,
    /// These are hints, which are kept only so that they can be read back.
    attributes: BTreeMap<u32, AttributeValue>,
}

impl Stream {
    /// Whether it is ordered with the legacy stream.
    pub fn is_blocking(&self) -> bool {
        self.flags == 0
    }

    fn set_attribute(&mut self, id: u32, mut value: AttributeValue) {
        if id == PRIORITY {
            value[0] = (value[0] as i32).clamp(GREATEST_PRIORITY, 0) as u32;
        }
        self.attributes.insert(id, value);
    }

    fn attribute(&self, id: u32) -> AttributeValue {
        self.attributes.get(&id).copied().unwrap_or_default()
    }
}

/// The attributes that a stream has: its window of the cache, how threads wait for it, its priority, and its domains.
const ATTRIBUTES: [u32; 5] = [1, 3, PRIORITY, 9, 10];
const PRIORITY: u32 = 8;

/// The least priority is zero, and greater ones are negative.
pub const GREATEST_PRIORITY: i32 = -5;

thread_local! {
    static THREAD: Handle = Handle::fresh();
}

fn is_default(stream: Handle) -> bool {
    stream.0 <= 2
}

/// The default stream that is ordered with all blocking streams of its context.
pub fn is_legacy(stream: Handle) -> bool {
    stream.0 == 1 || (stream == Handle::NULL && !crate::boundary::is_per_thread())
}

/// A context has one legacy stream, and one other default stream for each thread.
fn key_of_default(stream: Handle) -> (Handle, Handle) {
    let thread = if is_legacy(stream) { Handle::NULL } else { THREAD.with(|thread| *thread) };
    (crate::contexts::current().unwrap_or_default(), thread)
}

impl Driver {
    /// The stream's handle in the table of streams. A default stream has none until it is first used.
    pub fn listed_stream(&self, stream: Handle) -> Option<Handle> {
        if is_default(stream) { self.own_streams.get(&key_of_default(stream)).copied() } else { Some(stream) }
    }

    /// As [`Driver::listed_stream`], but adds a default stream that is not in the table yet.
    pub fn list_stream(&mut self, stream: Handle) -> Outcome<Handle> {
        if let Some(listed) = self.listed_stream(stream) {
            return Ok(listed);
        }
        let context = self.context()?;
        let handle = Handle::fresh();
        self.own_streams.insert(key_of_default(stream), handle);
        Ok(self.streams.add_as(handle, context, Stream::default()))
    }

    fn create_stream(&mut self, place: Out<Handle>, flags: u32, priority: u32) -> Outcome {
        let context = self.context()?;
        require(flags <= 1 && !place.is_null())?;
        let mut stream = Stream { flags, ..Stream::default() };
        let mut value = AttributeValue::default();
        value[0] = priority;
        stream.set_attribute(PRIORITY, value);
        place.set(self.streams.add(context, stream))
    }

    fn stream(&mut self, stream: Handle) -> Outcome<&mut Stream> {
        let listed = self.list_stream(stream)?;
        self.streams.get_mut(listed)
    }

    pub fn queue_of(&mut self, stream: Handle) -> Outcome<QueueId> {
        let listed = self.list_stream(stream)?;
        let kind = match self.streams.get(listed)?.is_blocking() {
            _ if is_legacy(stream) => Kind::Legacy,
            true => Kind::Blocking,
            false => Kind::NonBlocking,
        };
        Ok(QueueId { stream: listed, context: self.streams.owner(listed)?, kind })
    }

    fn stream_context(&self, stream: Handle) -> Outcome<Handle> {
        if is_default(stream) { self.context() } else { self.streams.owner(stream) }
    }

    /// The stream's context, and the point at which the stream has nothing left to do.
    fn end_of(&mut self, stream: Handle) -> Outcome<(Handle, Point)> {
        let queue = self.queue_of(stream)?;
        self.refuse_in_capture(stream)?;
        self.refuse_unsafe_call()?;
        let is_awaited =
            |other: QueueId| other.stream == queue.stream || (queue.kind == Kind::Legacy && queue.follows(other));
        Ok((queue.context, self.point_after(is_awaited)))
    }

    /// As [`Driver::synchronise`], but fails where that would wait.
    pub fn query(&mut self, context: Handle, point: Point) -> Outcome {
        if self.queues.have_finished(&point.marks) { self.synchronise(context, point) } else { Err(Status::NotReady) }
    }
}

calls! {
    fn cuStreamCreate(driver, stream: Out<Handle>, flags: u32) {
        driver.create_stream(stream, flags, 0)
    }

    fn cuStreamCreateWithPriority(driver, stream: Out<Handle>, flags: u32, priority: u32) {
        driver.create_stream(stream, flags, priority)
    }

    /// The stream's queue lasts until its work has finished.
    fn cuStreamDestroy | cuStreamDestroy_v2(driver, stream: Handle) {
        driver.abandon_captures(|session| session.origin == stream);
        driver.streams.remove(stream).map(drop)
    }

    fn cuStreamSynchronize(driver, stream: Handle) + "_ptsz" {
        let (context, point) = driver.end_of(stream)?;
        driver.synchronise(context, point)
    }

    fn cuStreamQuery(driver, stream: Handle) + "_ptsz" {
        let (context, point) = driver.end_of(stream)?;
        driver.query(context, point)
    }

    fn cuStreamGetFlags(driver, stream: Handle, flags: Out<u32>) + "_ptsz" {
        flags.set(if is_default(stream) { 0 } else { driver.streams.get(stream)?.flags })
    }

    fn cuStreamGetPriority(driver, stream: Handle, priority: Out<u32>) + "_ptsz" {
        priority.set(driver.stream(stream)?.attribute(PRIORITY)[0])
    }

    fn cuStreamGetDevice(driver, stream: Handle, value: Out<i32>) + "_ptsz" {
        driver.stream_context(stream).and_then(|_| value.set(0))
    }

    fn cuStreamGetId(driver, stream: Handle, id: Out<u64>) + "_ptsz" {
        id.set(driver.queue_of(stream)?.stream.0 as u64)
    }

    fn cuStreamGetCtx(driver, stream: Handle, context: Out<Handle>) + "_ptsz" {
        context.set(driver.stream_context(stream)?)
    }

    fn cuStreamGetCtx_v2(driver, stream: Handle, context: Out<Handle>, green_context: Out<Handle>) + "_ptsz" {
        context.set_optional(driver.stream_context(stream)?);
        green_context.set_optional(Handle::NULL);
        Ok(())
    }

    fn cuStreamGetAttribute(driver, stream: Handle, id: u32, value: Out<AttributeValue>) + "_ptsz" {
        require(ATTRIBUTES.contains(&id))?;
        value.set(driver.stream(stream)?.attribute(id))
    }

    fn cuStreamSetAttribute(driver, stream: Handle, id: u32, value: In<AttributeValue>) + "_ptsz" {
        require(ATTRIBUTES.contains(&id))?;
        driver.stream(stream)?.set_attribute(id, value.get()?);
        Ok(())
    }

    fn cuStreamCopyAttributes(driver, to: Handle, from: Handle) + "_ptsz" {
        let attributes = driver.stream(from)?.attributes.clone();
        driver.stream(to).map(|stream| stream.attributes = attributes)
    }

    /// The second version adds a mode that says how the thread that runs the function idles, which is only a hint.
    fn cuLaunchHostFunc | cuLaunchHostFunc_v2(
        driver, stream: Handle, function: Option<HostFunction>, data: UserData,
    ) + "_ptsz" {
        driver.submit(stream, Work::Host(function.ok_or(Status::InvalidValue)?, data))
    }

    fn cuStreamAddCallback(driver, stream: Handle, function: Option<Callback>, data: UserData, flags: u32) + "_ptsz" {
        require(flags == 0).and_then(|()| driver.refuse_in_capture(stream))?;
        let queue = driver.queue_of(stream)?;
        driver.enqueue(queue, Job::Callback(function.ok_or(Status::InvalidValue)?, stream, data), &Point::default());
        Ok(())
    }
}
