//! Streams that record their work as a graph, and the events that fork and join them.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::thread::{self, ThreadId};

use super::{EdgeData, Graph};
use crate::driver::{Driver, Handle};
use crate::pointer::{In, Out};
use crate::status::{Outcome, Status, require};
use crate::streams::is_legacy;
use crate::work::Work;

/// A graph's state while it is being captured.
pub struct Session {
    /// The stream that began the capture.
    pub origin: Handle,
    pub context: Handle,
    thread: ThreadId,
    mode: u32,
    is_invalidated: bool,
}

/// Values of `CUstreamCaptureMode`. The mode decides which captures forbid a thread to make calls that a graph could
/// not replay.
const GLOBAL: u32 = 0;
const RELAXED: u32 = 2;

/// The position of a stream or an event in a graph that is being captured.
#[derive(Clone)]
pub struct Capture {
    graph: Handle,
    /// The nodes on which the next node will depend.
    last: Vec<Handle>,
}

impl Capture {
    pub fn graph(&self) -> Handle {
        self.graph
    }

    fn add_dependencies(&mut self, nodes: Vec<Handle>) {
        for node in nodes {
            if !self.last.contains(&node) {
                self.last.push(node);
            }
        }
    }
}

thread_local! {
    static MODE: Cell<u32> = const { Cell::new(GLOBAL) };
}

/// The output parameters of `cuStreamGetCaptureInfo`.
struct CaptureInfo {
    id: Out<u64>,
    graph: Out<Handle>,
    nodes: Out<*const Handle>,
    count: Out<usize>,
}

impl Driver {
    pub fn capture_of(&self, stream: Handle) -> Outcome<Option<&Capture>> {
        let Some(stream) = self.listed_stream(stream) else { return Ok(None) };
        Ok(self.streams.get(stream)?.capture.as_ref())
    }

    fn capture_mut(&mut self, stream: Handle) -> Outcome<&mut Capture> {
        let stream = self.listed_stream(stream).ok_or(Status::IllegalState)?;
        self.streams.get_mut(stream)?.capture.as_mut().ok_or(Status::IllegalState)
    }

    fn session(&mut self, graph: Handle) -> Outcome<&mut Session> {
        self.graphs.get_mut(graph)?.capture.as_mut().ok_or(Status::IllegalState)
    }

    pub fn capture(&mut self, stream: Handle, work: Work) -> Outcome {
        let Capture { graph, last } = self.capture_mut(stream)?.clone();
        if self.session(graph)?.is_invalidated {
            return Err(Status::StreamCaptureInvalidated);
        }
        self.capture_mut(stream)?.last = vec![self.add_node(graph, last, work)?];
        Ok(())
    }

    /// Invalidates the capture, and fails with `status`. After that, the capture can only be ended.
    pub fn invalidate_capture(&mut self, graph: Handle, status: Status) -> Outcome {
        self.session(graph)?.is_invalidated = true;
        Err(status)
    }

    fn invalidate_captures(&mut self, graphs: Vec<Handle>, status: Status) -> Outcome {
        graphs.into_iter().map(|graph| self.invalidate_capture(graph, status)).fold(Ok(()), Outcome::and)
    }

    fn captures_where(&self, matches: impl Fn(&Session) -> bool) -> Vec<Handle> {
        let session = |graph: Handle| self.graphs.get(graph).ok()?.capture.as_ref();
        self.captures.iter().copied().filter(|&graph| session(graph).is_some_and(&matches)).collect()
    }

    /// Fails if the stream is capturing. This is for calls that cannot be captured.
    pub fn refuse_in_capture(&mut self, stream: Handle) -> Outcome {
        self.refuse_legacy_stream(stream)?;
        let Some(&Capture { graph, .. }) = self.capture_of(stream)? else { return Ok(()) };
        self.invalidate_capture(graph, Status::StreamCaptureUnsupported)
    }

    /// Fails if any stream of the context is capturing. This is for calls that wait for all streams.
    pub fn refuse_while_context_captures(&mut self, context: Handle) -> Outcome {
        self.invalidate_captures(
            self.captures_where(|session| session.context == context),
            Status::StreamCaptureUnsupported,
        )
    }

    /// Fails if a capture forbids a call that cuda.h describes as potentially unsafe. Such a call takes effect at once,
    /// and a graph would not replay it.
    pub fn refuse_unsafe_call(&mut self) -> Outcome {
        let forbids = |session: &Session| match MODE.get() {
            RELAXED => false,
            _ if session.thread == thread::current().id() => session.mode != RELAXED,
            own_mode => {
                own_mode == GLOBAL && session.mode == GLOBAL && Some(session.context) == crate::contexts::current()
            }
        };
        self.invalidate_captures(self.captures_where(forbids), Status::StreamCaptureUnsupported)
    }

    /// If `stream` is the legacy stream, returns the captures that it would have to wait for.
    fn captures_blocking(&self, stream: Handle) -> Vec<Handle> {
        if self.captures.is_empty() || !is_legacy(stream) {
            return Vec::new();
        }
        let blocking = self.streams.values().filter(|stream| stream.is_blocking());
        let graphs: Vec<Handle> = blocking.filter_map(|stream| stream.capture.as_ref()).map(Capture::graph).collect();
        let mut of_context = self.captures_where(|session| Some(session.context) == crate::contexts::current());
        of_context.retain(|graph| graphs.contains(graph));
        of_context
    }

    pub fn refuse_legacy_stream(&mut self, stream: Handle) -> Outcome {
        self.invalidate_captures(self.captures_blocking(stream), Status::StreamCaptureImplicit)
    }

    /// Makes the stream's next work follow a captured event.
    pub fn join_capture(&mut self, stream: Handle, event: Capture) -> Outcome {
        if is_legacy(stream) {
            return self.invalidate_capture(event.graph, Status::StreamCaptureImplicit);
        }
        let stream = self.list_stream(stream)?;
        match &mut self.streams.get_mut(stream)?.capture {
            Some(own) if own.graph != event.graph => {
                let both = vec![own.graph, event.graph];
                return self.invalidate_captures(both, Status::StreamCaptureMerge);
            }
            Some(own) => own.add_dependencies(event.last),
            none => *none = Some(event),
        }
        Ok(())
    }

    /// Begins to capture into `graph`, or into a new graph if none is given.
    fn begin_capture(&mut self, stream: Handle, graph: Option<Handle>, last: Vec<Handle>, mode: u32) -> Outcome {
        let context = require(mode <= RELAXED).and(self.context())?;
        if is_legacy(stream) {
            return Err(Status::StreamCaptureUnsupported);
        }
        let stream = self.list_stream(stream)?;
        if self.capture_of(stream)?.is_some() || graph.is_some_and(|graph| self.session(graph).is_ok()) {
            return Err(Status::IllegalState);
        }
        let graph = graph.unwrap_or_else(|| self.graphs.add(Handle::NULL, Graph::default()));
        self.require_nodes_of(graph, &last)?;
        self.graphs.get_mut(graph)?.capture =
            Some(Session { origin: stream, context, thread: thread::current().id(), mode, is_invalidated: false });
        self.captures.push(graph);
        self.streams.get_mut(stream)?.capture = Some(Capture { graph, last });
        Ok(())
    }

    /// Whether the work of every stream in the capture comes before `end`.
    fn is_joined(&self, end: &Capture) -> bool {
        let mut reached = BTreeSet::new();
        let mut waiting = end.last.clone();
        while let Some(node) = waiting.pop() {
            if reached.insert(node) {
                waiting.extend(self.node(node).into_iter().flat_map(|node| &node.after));
            }
        }
        let captures = self.streams.values().filter_map(|stream| stream.capture.as_ref());
        captures
            .filter(|capture| capture.graph == end.graph)
            .flat_map(|capture| &capture.last)
            .all(|node| reached.contains(node))
    }

    /// Takes all streams and events out of a capture.
    fn close_session(&mut self, graph: Handle) {
        let streams = self.streams.values_mut().map(|stream| &mut stream.capture);
        for capture in streams.chain(self.events.values_mut().map(|event| &mut event.capture)) {
            capture.take_if(|capture| capture.graph == graph);
        }
        self.captures.retain(|&other| other != graph);
        if let Ok(graph) = self.graphs.get_mut(graph) {
            graph.capture = None;
        }
    }

    /// Ends a capture without producing a graph, and releases the memory that it allocated.
    fn discard_capture(&mut self, graph: Handle) {
        self.close_session(graph);
        if let Ok(graph) = self.graphs.get(graph) {
            self.graph_memory.release_all(&graph.references);
        }
        _ = self.destroy_graph(graph);
    }

    /// Discards the captures whose stream or context is being destroyed.
    pub fn abandon_captures(&mut self, matches: impl Fn(&Session) -> bool) {
        for graph in self.captures_where(matches) {
            self.discard_capture(graph);
        }
    }

    fn end_capture(&mut self, stream: Handle) -> Outcome<Handle> {
        let end = self.capture_mut(stream)?.clone();
        let &mut Session { origin, thread, mode, is_invalidated, .. } = self.session(end.graph)?;
        let failure = if Some(origin) != self.listed_stream(stream) {
            return Err(Status::StreamCaptureUnmatched);
        } else if mode != RELAXED && thread != thread::current().id() {
            return Err(Status::StreamCaptureWrongThread);
        } else if is_invalidated {
            Status::StreamCaptureInvalidated
        } else if !self.is_joined(&end) {
            Status::StreamCaptureUnjoined
        } else {
            self.close_session(end.graph);
            return Ok(end.graph);
        };
        self.discard_capture(end.graph);
        Err(failure)
    }

    fn describe_capture(&mut self, stream: Handle, status: Out<u32>, info: CaptureInfo) -> Outcome {
        if !self.captures_blocking(stream).is_empty() {
            return Err(Status::StreamCaptureImplicit);
        }
        let Some(Capture { graph, last }) = self.capture_of(stream)? else { return status.set(0) };
        info.id.set_optional(graph.0 as u64);
        info.graph.set_optional(*graph);
        info.nodes.set_optional(last.as_ptr());
        info.count.set_optional(last.len());
        status.set(1 + u32::from(self.session(*graph)?.is_invalidated))
    }

    fn set_capture_dependencies(&mut self, stream: Handle, nodes: Vec<Handle>, flags: u32) -> Outcome {
        const REPLACE: u32 = 1;
        let graph = self.capture_mut(stream)?.graph;
        require(flags <= REPLACE).and(self.require_nodes_of(graph, &nodes))?;
        let capture = self.capture_mut(stream)?;
        if flags == REPLACE {
            capture.last.clear();
        }
        capture.add_dependencies(nodes);
        Ok(())
    }
}

calls! {
    fn cuStreamBeginCapture(driver, stream: Handle) + "_ptsz" {
        driver.begin_capture(stream, None, Vec::new(), GLOBAL)
    }

    fn cuStreamBeginCapture_v2(driver, stream: Handle, mode: u32) + "_ptsz" {
        driver.begin_capture(stream, None, Vec::new(), mode)
    }

    fn cuStreamBeginCaptureToGraph(
        driver, stream: Handle, graph: Handle, after: In<Handle>, _data: In<EdgeData>, count: usize, mode: u32,
    ) + "_ptsz" {
        driver.begin_capture(stream, Some(graph), after.list(count)?, mode)
    }

    fn cuStreamEndCapture(driver, stream: Handle, graph: Out<Handle>) + "_ptsz" {
        let ended = driver.end_capture(stream);
        graph.set_optional(ended.unwrap_or_default());
        ended.map(drop)
    }

    fn cuStreamIsCapturing(driver, stream: Handle, status: Out<u32>) + "_ptsz" {
        driver.describe_capture(stream, status, CaptureInfo { id: Out::NULL, graph: Out::NULL, nodes: Out::NULL, count: Out::NULL })
    }

    fn cuStreamGetCaptureInfo(driver, stream: Handle, status: Out<u32>, id: Out<u64>) + "_ptsz" {
        driver.describe_capture(stream, status, CaptureInfo { id, graph: Out::NULL, nodes: Out::NULL, count: Out::NULL })
    }

    fn cuStreamGetCaptureInfo_v2(
        driver, stream: Handle, status: Out<u32>, id: Out<u64>, graph: Out<Handle>, nodes: Out<*const Handle>,
        count: Out<usize>,
    ) + "_ptsz" {
        driver.describe_capture(stream, status, CaptureInfo { id, graph, nodes, count })
    }

    fn cuStreamGetCaptureInfo_v3(
        driver, stream: Handle, status: Out<u32>, id: Out<u64>, graph: Out<Handle>, nodes: Out<*const Handle>,
        data: Out<*const EdgeData>, count: Out<usize>,
    ) + "_ptsz" {
        let edges = driver.capture_of(stream)?.map_or(0, |capture| capture.last.len());
        driver.edge_data.resize(edges.max(driver.edge_data.len()), 0);
        data.set_optional(driver.edge_data.as_ptr());
        driver.describe_capture(stream, status, CaptureInfo { id, graph, nodes, count })
    }

    fn cuStreamUpdateCaptureDependencies(driver, stream: Handle, nodes: In<Handle>, count: usize, flags: u32) + "_ptsz" {
        driver.set_capture_dependencies(stream, nodes.list(count)?, flags)
    }

    fn cuStreamUpdateCaptureDependencies_v2(
        driver, stream: Handle, nodes: In<Handle>, _data: In<EdgeData>, count: usize, flags: u32,
    ) + "_ptsz" {
        driver.set_capture_dependencies(stream, nodes.list(count)?, flags)
    }

    fn cuThreadExchangeStreamCaptureMode(_, mode: Out<u32>) {
        require(mode.get()? <= RELAXED).and_then(|()| mode.set(MODE.replace(mode.get()?)))
    }
}
