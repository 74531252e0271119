//! The driver's state, which all calls share.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use gpuc_api_launch::Inspector;
use gpuc_emulator::Memory;

use crate::check::Checker;
use crate::contexts::{self, Context};
use crate::devices::Capability;
use crate::events::Event;
use crate::functions::Function;
use crate::graphs::instances::Instance;
use crate::graphs::memory::GraphMemory;
use crate::graphs::objects::Objects;
use crate::graphs::{Graph, Node};
use crate::linker::Link;
use crate::memory::Allocation;
use crate::memory::arrays::Array;
use crate::memory::pools::Pools;
use crate::memory::registered::Registered;
use crate::modules::Loaded;
use crate::queues::Queues;
use crate::status::{Outcome, Status};
use crate::streams::Stream;
use crate::workers::{Continuation, Workers};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Handle(pub usize);

impl Handle {
    pub const NULL: Handle = Handle(0);

    /// Returns a handle that has never been used for any object. It is above the small numbers that name the default
    /// streams.
    pub fn fresh() -> Handle {
        static NEXT: AtomicUsize = AtomicUsize::new(0x1000);
        Handle(NEXT.fetch_add(16, Ordering::Relaxed))
    }
}

/// The objects of one kind, by handle. Each has an owner, with which it is destroyed: a context, or for a node its
/// graph.
pub struct Table<T>(BTreeMap<Handle, (Handle, T)>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Table(BTreeMap::new())
    }
}

impl<T> Table<T> {
    pub fn add(&mut self, context: Handle, object: T) -> Handle {
        self.add_as(Handle::fresh(), context, object)
    }

    pub fn add_as(&mut self, handle: Handle, context: Handle, object: T) -> Handle {
        self.0.insert(handle, (context, object));
        handle
    }

    pub fn get(&self, handle: Handle) -> Outcome<&T> {
        self.0.get(&handle).map(|entry| &entry.1).ok_or(Status::InvalidHandle)
    }

    pub fn get_mut(&mut self, handle: Handle) -> Outcome<&mut T> {
        self.0.get_mut(&handle).map(|entry| &mut entry.1).ok_or(Status::InvalidHandle)
    }

    pub fn owner(&self, handle: Handle) -> Outcome<Handle> {
        self.0.get(&handle).map(|entry| entry.0).ok_or(Status::InvalidHandle)
    }

    pub fn remove(&mut self, handle: Handle) -> Outcome<T> {
        self.0.remove(&handle).map(|entry| entry.1).ok_or(Status::InvalidHandle)
    }

    pub fn remove_all_of(&mut self, context: Handle) -> Vec<(Handle, T)> {
        self.0.extract_if(.., |_, entry| entry.0 == context).map(|(handle, entry)| (handle, entry.1)).collect()
    }

    pub fn handles_of(&self, context: Handle) -> impl Iterator<Item = Handle> {
        self.0.iter().filter(move |(_, entry)| entry.0 == context).map(|(&handle, _)| handle)
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.0.values().map(|entry| &entry.1)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.values_mut().map(|entry| &mut entry.1)
    }
}

#[derive(Default)]
pub struct Driver {
    pub is_initialised: bool,
    pub capability: Capability,
    pub memory: Memory,
    /// Whether gpuc's runtime library is among the callers.
    pub serves_runtime: bool,
    pub inspector: Arc<Inspector>,
    /// This exists under `GPUC_CHECK`.
    pub checker: Option<Checker>,
    pub queues: Queues,
    pub workers: Workers,
    /// The rest of the present call, if it must wait first.
    pub continuation: Option<Continuation>,
    /// What kernels have printed since the host last synchronised.
    pub printed: Vec<u8>,
    pub contexts: Table<Context>,
    /// This is null until the primary context is first used.
    pub primary_context: Handle,
    pub primary_retains: u32,
    /// The handle of an allocation is its address.
    pub allocations: Table<Allocation>,
    pub pools: Pools,
    pub registered: Table<Registered>,
    pub modules: Table<Loaded>,
    pub functions: Table<Function>,
    pub links: Table<Link>,
    pub streams: Table<Stream>,
    /// The default stream of each thread that has used one, by its context and the thread's own number.
    pub own_streams: BTreeMap<(Handle, Handle), Handle>,
    pub events: Table<Event>,
    pub graphs: Table<Graph>,
    /// The graphs that are being captured.
    pub captures: Vec<Handle>,
    pub graph_memory: GraphMemory,
    pub nodes: Table<Node>,
    pub instances: Table<Instance>,
    pub objects: Objects,
    /// Zeros, which `cuStreamGetCaptureInfo_v3` returns as the data of a capture's edges.
    pub edge_data: Vec<u64>,
    pub arrays: Table<Array>,
}

impl Driver {
    /// Returns the calling thread's context. Once a kernel's fault has shown, it always returns that fault.
    pub fn context(&self) -> Outcome<Handle> {
        let handle = contexts::current().ok_or(Status::InvalidContext)?;
        self.contexts.get(handle).map_err(|_| Status::ContextIsDestroyed)?.fault.map_or(Ok(handle), Err)
    }

    /// Frees everything that a context owns. Its work must have ended.
    pub fn clear(&mut self, context: Handle) {
        self.abandon_captures(|session| session.context == context);
        self.report_leaks(context);
        for address in self.allocations.handles_of(context).collect::<Vec<_>>() {
            self.graph_memory.forget(address.0 as u64);
            self.release(address.0 as u64);
        }
        for (_, array) in self.arrays.remove_all_of(context) {
            self.release(array.texture.address);
        }
        for (_, range) in self.registered.remove_all_of(context) {
            self.release(range.address);
        }
        self.own_streams.retain(|key, _| key.0 != context);
        for (_, loaded) in self.modules.remove_all_of(context) {
            self.unload(loaded);
        }
        self.streams.remove_all_of(context);
        self.events.remove_all_of(context);
        self.instances.remove_all_of(context);
    }
}
