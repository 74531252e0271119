//! What a stream does, or a graph's node stands for.

use std::ffi::c_void;
use std::sync::Arc;

use crate::boundary::Pointer;
use crate::driver::{Driver, Handle};
use crate::graphs::objects::References;
use crate::launches::KernelLaunch;
use crate::memory::transfer::{Copy3d, Fill};
use crate::status::Outcome;

pub type HostFunction = extern "system" fn(Pointer<c_void>);

#[derive(Clone)]
pub enum Work {
    Kernel(KernelLaunch),
    Copy(Copy3d),
    Fill(Fill),
    Host(HostFunction, Pointer<c_void>),
    /// Its nodes in the order in which they run, and what they need alive.
    Graph(Arc<(Vec<Work>, References)>),
    Nothing,
    Wait(Handle),
    Record(Handle),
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
        }
    }
}

impl Driver {
    /// Does the work now, or adds it to the graph that the stream is capturing.
    pub fn submit(&mut self, stream: Handle, work: Work) -> Outcome {
        self.context()?;
        if self.capture_of(stream)?.is_some() { self.capture(stream, work) } else { self.perform(&work) }
    }

    /// Finds, for work that is kept for later, the mistakes that would stop it.
    pub fn validate(&mut self, work: &Work) -> Outcome {
        match work {
            Work::Copy(copy) => self.check_copy(copy),
            Work::Fill(fill) => self.check_fill(fill),
            Work::Wait(event) | Work::Record(event) => self.events.get(*event).map(drop),
            _ => Ok(()),
        }
    }

    fn perform(&mut self, work: &Work) -> Outcome {
        match work {
            Work::Kernel(launch) => self.with_mirrors(|driver| driver.run_kernel(launch))?,
            Work::Copy(copy) => self.copy(copy)?,
            Work::Fill(fill) => self.fill(fill)?,
            Work::Host(function, data) => function(*data),
            Work::Graph(graph) => {
                for node in &graph.0 {
                    // A kernel's fault ends the graph, and shows at the next call.
                    if self.context().is_ok() {
                        gpuc_base::with_stack(|| self.perform(node))?;
                    }
                }
            }
            Work::Record(event) => self.events.get_mut(*event)?.record(),
            Work::Nothing | Work::Wait(_) => {}
        }
        Ok(())
    }
}
