//! Streams that record their work as a graph, and the events that fork and join them.

use std::cell::Cell;
use std::collections::BTreeSet;

use super::{EdgeData, Graph};
use crate::boundary::{In, Out, Pointer};
use crate::driver::{Driver, Handle};
use crate::status::{Outcome, Status, require};
use crate::streams::is_default;
use crate::work::Work;

/// A graph's state while it is being captured.
pub struct Session {
    /// The stream that began it.
    origin: Handle,
    is_spoiled: bool,
}

/// Where a stream or an event stands in a graph that is being captured.
#[derive(Clone)]
pub struct Capture {
    graph: Handle,
    /// What the next node follows.
    last: Vec<Handle>,
}

impl Capture {
    fn also_after(&mut self, nodes: Vec<Handle>) {
        for node in nodes {
            if !self.last.contains(&node) {
                self.last.push(node);
            }
        }
    }
}

thread_local! {
    /// Only kept to be read back: no call is unsafe during a capture here.
    static MODE: Cell<u32> = const { Cell::new(0) };
}

/// The places that `cuStreamGetCaptureInfo` fills.
struct Places {
    id: Out<u64>,
    graph: Out<Handle>,
    nodes: Out<Pointer<Handle>>,
    count: Out<usize>,
}

impl Driver {
    pub fn capture_of(&self, stream: Handle) -> Outcome<Option<&Capture>> {
        if is_default(stream) { Ok(None) } else { Ok(self.streams.get(stream)?.capture.as_ref()) }
    }

    fn capture_mut(&mut self, stream: Handle) -> Outcome<&mut Capture> {
        self.capture_of(stream)?.ok_or(Status::IllegalState)?;
        self.streams.get_mut(stream)?.capture.as_mut().ok_or(Status::IllegalState)
    }

    fn session(&mut self, graph: Handle) -> Outcome<&mut Session> {
        self.graphs.get_mut(graph)?.capture.as_mut().ok_or(Status::IllegalState)
    }

    pub fn capture(&mut self, stream: Handle, work: Work) -> Outcome {
        let Capture { graph, last } = self.capture_mut(stream)?.clone();
        if self.session(graph)?.is_spoiled {
            return Err(Status::StreamCaptureInvalidated);
        }
        self.capture_mut(stream)?.last = vec![self.add_node(graph, last, work)?];
        Ok(())
    }

    /// For a call that cannot be recorded. On a stream that is capturing, it spoils the capture.
    pub fn refuse_in_capture(&mut self, stream: Handle) -> Outcome {
        let Some(&Capture { graph, .. }) = self.capture_of(stream)? else { return Ok(()) };
        self.session(graph)?.is_spoiled = true;
        Err(Status::StreamCaptureUnsupported)
    }

    /// Makes the stream's next work follow a captured event.
    pub fn join_capture(&mut self, stream: Handle, event: Capture) -> Outcome {
        if is_default(stream) {
            return Err(Status::StreamCaptureImplicit);
        }
        match &mut self.streams.get_mut(stream)?.capture {
            Some(own) if own.graph != event.graph => return Err(Status::StreamCaptureMerge),
            Some(own) => own.also_after(event.last),
            none => *none = Some(event),
        }
        Ok(())
    }

    /// Into a new graph, unless one is given.
    fn begin_capture(&mut self, stream: Handle, graph: Option<Handle>, last: Vec<Handle>, mode: u32) -> Outcome {
        self.context().and(require(mode <= 2))?;
        if is_default(stream) {
            return Err(Status::StreamCaptureUnsupported);
        }
        if self.capture_of(stream)?.is_some() || graph.is_some_and(|graph| self.session(graph).is_ok()) {
            return Err(Status::IllegalState);
        }
        let graph = graph.unwrap_or_else(|| self.graphs.add(Handle::NULL, Graph::default()));
        self.require_nodes_of(graph, &last)?;
        self.graphs.get_mut(graph)?.capture = Some(Session { origin: stream, is_spoiled: false });
        self.streams.get_mut(stream)?.capture = Some(Capture { graph, last });
        Ok(())
    }

    /// Whether the work of every stream in the capture comes before `end`.
    fn is_joined(&self, end: &Capture) -> bool {
        let (mut reached, mut waiting) = (BTreeSet::new(), end.last.clone());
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

    fn end_capture(&mut self, stream: Handle) -> Outcome<Handle> {
        let end = self.capture_mut(stream)?.clone();
        let &mut Session { origin, is_spoiled } = self.session(end.graph)?;
        if origin != stream {
            return Err(Status::StreamCaptureUnmatched);
        }
        let is_joined = self.is_joined(&end);
        let streams = self.streams.values_mut().map(|stream| &mut stream.capture);
        for capture in streams.chain(self.events.values_mut().map(|event| &mut event.capture)) {
            capture.take_if(|capture| capture.graph == end.graph);
        }
        self.graphs.get_mut(end.graph)?.capture = None;
        if is_joined && !is_spoiled {
            return Ok(end.graph);
        }
        self.destroy_graph(end.graph)?;
        Err(if is_spoiled { Status::StreamCaptureInvalidated } else { Status::StreamCaptureUnjoined })
    }

    fn describe_capture(&mut self, stream: Handle, status: Out<u32>, places: Places) -> Outcome {
        let Some(Capture { graph, last }) = self.capture_of(stream)? else { return status.set(0) };
        places.id.offer(graph.0 as u64);
        places.graph.offer(*graph);
        places.nodes.offer(Pointer::lent(last));
        places.count.offer(last.len());
        status.set(1 + u32::from(self.session(*graph)?.is_spoiled))
    }

    fn set_capture_dependencies(&mut self, stream: Handle, nodes: Vec<Handle>, flags: u32) -> Outcome {
        const REPLACE: u32 = 1;
        let graph = self.capture_mut(stream)?.graph;
        require(flags <= REPLACE).and(self.require_nodes_of(graph, &nodes))?;
        let capture = self.capture_mut(stream)?;
        if flags == REPLACE {
            capture.last.clear();
        }
        capture.also_after(nodes);
        Ok(())
    }
}

calls! {
    fn cuStreamBeginCapture(driver, stream: Handle) + "_ptsz" {
        driver.begin_capture(stream, None, Vec::new(), 0)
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
        graph.offer(ended.unwrap_or_default());
        ended.map(drop)
    }

    fn cuStreamIsCapturing(driver, stream: Handle, status: Out<u32>) + "_ptsz" {
        driver.describe_capture(stream, status, Places { id: Out::NULL, graph: Out::NULL, nodes: Out::NULL, count: Out::NULL })
    }

    fn cuStreamGetCaptureInfo(driver, stream: Handle, status: Out<u32>, id: Out<u64>) + "_ptsz" {
        driver.describe_capture(stream, status, Places { id, graph: Out::NULL, nodes: Out::NULL, count: Out::NULL })
    }

    fn cuStreamGetCaptureInfo_v2(
        driver, stream: Handle, status: Out<u32>, id: Out<u64>, graph: Out<Handle>, nodes: Out<Pointer<Handle>>,
        count: Out<usize>,
    ) + "_ptsz" {
        driver.describe_capture(stream, status, Places { id, graph, nodes, count })
    }

    fn cuStreamGetCaptureInfo_v3(
        driver, stream: Handle, status: Out<u32>, id: Out<u64>, graph: Out<Handle>, nodes: Out<Pointer<Handle>>,
        data: Out<Pointer<EdgeData>>, count: Out<usize>,
    ) + "_ptsz" {
        let edges = driver.capture_of(stream)?.map_or(0, |capture| capture.last.len());
        driver.edge_data.resize(edges.max(driver.edge_data.len()), 0);
        data.offer(Pointer::lent(&driver.edge_data));
        driver.describe_capture(stream, status, Places { id, graph, nodes, count })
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
        require(mode.get()? <= 2).and_then(|()| mode.set(MODE.replace(mode.get()?)))
    }
}
