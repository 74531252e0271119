//! Streams and events. All work is done by the time its call returns, so they order nothing; but a stream may
//! capture a graph instead.

use std::ffi::c_void;
use std::time::Instant;

use crate::boundary::{Out, Pointer};
use crate::driver::{Driver, Handle};
use crate::graphs::Graph;
use crate::status::{Outcome, Status, require};
use crate::work::Work;

pub struct Stream {
    flags: u32,
    /// The graph that its work goes to.
    capture: Option<Handle>,
}

pub struct Event {
    is_timed: bool,
    recorded: Option<Instant>,
    /// The capture that a stream joins by waiting for this event.
    capture: Option<Handle>,
}

/// The null stream, `CU_STREAM_LEGACY` and `CU_STREAM_PER_THREAD`.
fn is_default(stream: Handle) -> bool {
    stream.0 <= 2
}

impl Driver {
    pub fn capture_of(&self, stream: Handle) -> Outcome<Option<Handle>> {
        if is_default(stream) { Ok(None) } else { Ok(self.streams.get(stream)?.capture) }
    }
}

calls! {
    fn cuStreamCreate | cuStreamCreateWithPriority(driver, stream: Out<Handle>, flags: u32) {
        let (context, ()) = (driver.context()?, require(flags <= 1)?);
        stream.set(driver.streams.add(context, Stream { flags, capture: None }))
    }

    fn cuStreamDestroy | cuStreamDestroy_v2(driver, stream: Handle) {
        driver.streams.remove(stream).map(drop)
    }

    fn cuStreamSynchronize | cuStreamQuery(driver, stream: Handle) {
        driver.context()?;
        driver.capture_of(stream)?.map_or(Ok(()), |_| Err(Status::StreamCaptureUnsupported))
    }

    fn cuStreamGetFlags(driver, stream: Handle, flags: Out<u32>) {
        flags.set(if is_default(stream) { 0 } else { driver.streams.get(stream)?.flags })
    }

    fn cuStreamGetPriority | cuStreamGetDevice(driver, stream: Handle, value: Out<i32>) {
        driver.capture_of(stream).and_then(|_| value.set(0))
    }

    fn cuStreamGetId(driver, stream: Handle, id: Out<u64>) {
        driver.capture_of(stream).and_then(|_| id.set(stream.0 as u64))
    }

    fn cuStreamGetCtx(driver, stream: Handle, context: Out<Handle>) {
        context.set(if is_default(stream) { driver.context()? } else { driver.streams.owner(stream)? })
    }

    fn cuStreamAttachMemAsync(driver, stream: Handle) {
        driver.submit(stream, Work::Nothing)
    }

    fn cuLaunchHostFunc(driver, stream: Handle, function: Option<extern "system" fn(Pointer<c_void>)>, data: Pointer<c_void>) {
        driver.submit(stream, Work::Host(function.ok_or(Status::InvalidValue)?, data))
    }

    fn cuStreamAddCallback(driver, stream: Handle, function: Option<extern "system" fn(Handle, i32, Pointer<c_void>)>, data: Pointer<c_void>) {
        driver.capture_of(stream)?.map_or(Ok(()), |_| Err(Status::StreamCaptureUnsupported))?;
        function.ok_or(Status::InvalidValue)?(stream, driver.context().err().unwrap_or(Status::Success) as i32, data);
        Ok(())
    }

    fn cuStreamWaitEvent(driver, stream: Handle, event: Handle) {
        driver.context().and(driver.capture_of(stream))?;
        if let Some(graph) = driver.events.get(event)?.capture {
            driver.streams.get_mut(stream).map_err(|_| Status::StreamCaptureUnsupported)?.capture = Some(graph);
        }
        Ok(())
    }

    fn cuStreamBeginCapture | cuStreamBeginCapture_v2(driver, stream: Handle) {
        match driver.capture_of(stream)? {
            _ if is_default(stream) => Err(Status::StreamCaptureUnsupported),
            Some(_) => Err(Status::IllegalState),
            None => {
                driver.streams.get_mut(stream)?.capture = Some(driver.graphs.add(Handle::NULL, Graph::default()));
                Ok(())
            }
        }
    }

    fn cuStreamEndCapture(driver, stream: Handle, graph: Out<Handle>) {
        let captured = driver.capture_of(stream)?.ok_or(Status::IllegalState)?;
        let streams = driver.streams.values_mut().map(|stream| &mut stream.capture);
        for capture in streams.chain(driver.events.values_mut().map(|event| &mut event.capture)) {
            capture.take_if(|graph| *graph == captured);
        }
        graph.set(captured)
    }

    fn cuStreamIsCapturing(driver, stream: Handle, status: Out<i32>) {
        status.set(driver.capture_of(stream)?.is_some().into())
    }

    fn cuEventCreate(driver, event: Out<Handle>, flags: u32) {
        const DISABLE_TIMING: u32 = 2;
        let (context, ()) = (driver.context()?, require(flags < 8)?);
        event.set(driver.events.add(context, Event { is_timed: flags & DISABLE_TIMING == 0, recorded: None, capture: None }))
    }

    fn cuEventDestroy | cuEventDestroy_v2(driver, event: Handle) {
        driver.events.remove(event).map(drop)
    }

    fn cuEventRecord | cuEventRecordWithFlags(driver, event: Handle, stream: Handle) {
        let (capture, event) = (driver.context().and(driver.capture_of(stream))?, driver.events.get_mut(event)?);
        (event.capture, event.recorded) = (capture, capture.is_none().then(Instant::now));
        Ok(())
    }

    fn cuEventSynchronize | cuEventQuery(driver, event: Handle) {
        driver.contexts.get(driver.events.owner(event)?)?.fault.map_or(Ok(()), Err)
    }

    fn cuEventElapsedTime | cuEventElapsedTime_v2(driver, milliseconds: Out<f32>, start: Handle, end: Handle) {
        let time = |event| driver.events.get(event).and_then(|event| event.recorded.filter(|_| event.is_timed).ok_or(Status::InvalidHandle));
        let (start, end) = (time(start)?, time(end)?);
        milliseconds.set(1000.0 * ((end - start).as_secs_f32() - (start - end).as_secs_f32()))
    }
}
