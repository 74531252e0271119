//! Graphs. A node can depend only on earlier ones, so they run in the order in which they were added.

use std::ffi::c_void;

use crate::boundary::{In, Out, Pointer};
use crate::copies::Copy3d;
use crate::driver::{Driver, Handle};
use crate::launches::{Pointers, Shape};
use crate::status::{Outcome, Status, require};
use crate::work::{Work, fill};

/// By rising handle. An instance has the same handles as its graph.
#[derive(Clone, Default)]
pub struct Graph(Vec<(Handle, Work)>);

impl Graph {
    pub fn add(&mut self, work: Work) -> Handle {
        self.0.push_mut((Handle::fresh(), work)).0
    }

    fn node(&mut self, node: Handle) -> Outcome<&mut Work> {
        let position = self.0.binary_search_by_key(&node, |entry| entry.0).map_err(|_| Status::InvalidValue)?;
        Ok(&mut self.0[position].1)
    }

    fn as_work(&self) -> Work {
        Work::Graph(self.0.iter().map(|(_, work)| work.clone()).collect())
    }
}

/// `CUDA_KERNEL_NODE_PARAMS`. Its second version goes on with a kernel, for when there is no function.
#[derive(Clone, Copy)]
#[repr(C)]
struct KernelNode {
    function: Handle,
    shape: Shape,
    parameters: Pointers,
    extra: Pointers,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct FillNode {
    address: u64,
    pitch: usize,
    value: u32,
    element: u32,
    extent: [usize; 2],
}

#[derive(Clone, Copy)]
#[repr(C)]
struct HostNode(Option<extern "system" fn(Pointer<c_void>)>, Pointer<c_void>);

impl Driver {
    fn graph(&mut self, graph: Handle) -> Outcome<&mut Graph> {
        self.graphs.get_mut(graph).map_err(|_| Status::InvalidValue)
    }

    fn add_node(&mut self, node: Out<Handle>, graph: Handle, after: Vec<Handle>, work: Work) -> Outcome {
        let graph = self.graph(graph)?;
        require(!node.is_null() && after.into_iter().all(|earlier| graph.node(earlier).is_ok()))?;
        node.set(graph.add(work))
    }

    fn set_node(&mut self, instance: Handle, node: Handle, work: Work) -> Outcome {
        let old = self.graph(instance)?.node(node)?;
        require(std::mem::discriminant(old) == std::mem::discriminant(&work)).map(|()| *old = work)
    }

    fn kernel_node(&self, given: In<KernelNode>, may_name_kernel: bool) -> Outcome<Work> {
        let KernelNode { function, shape, parameters, extra } = given.get()?;
        let function = if may_name_kernel && function == Handle::NULL { given.at(1).cast().get()? } else { function };
        self.kernel_work(function, shape, parameters, extra)
    }
}

fn fill_node(given: In<FillNode>) -> Outcome<Work> {
    let FillNode { address, pitch, value, element, extent } = given.get()?;
    fill(address, pitch, value, element as usize, extent)
}

fn host_node(given: In<HostNode>) -> Outcome<Work> {
    let HostNode(function, data) = given.get()?;
    Ok(Work::Host(function.ok_or(Status::InvalidValue)?, data))
}

/// Each row is the call that adds a kind of node, and the one that changes it in an instance.
macro_rules! nodes {
    ($driver:ident; $($add:ident $set:ident($given:ident: $type:ty) $work:expr;)*) => {
        calls! {$(
            fn $add($driver, node: Out<Handle>, graph: Handle, after: In<Handle>, count: usize, $given: $type) {
                let work = $work;
                $driver.add_node(node, graph, after.list(count)?, work)
            }

            fn $set($driver, instance: Handle, node: Handle, $given: $type) {
                let work = $work;
                $driver.set_node(instance, node, work)
            }
        )*}
    };
}

pub mod nodes {
    use super::*;

    nodes! {
        driver;
        cuGraphAddKernelNode cuGraphExecKernelNodeSetParams(given: In<KernelNode>) driver.kernel_node(given, false)?;
        cuGraphAddKernelNode_v2 cuGraphExecKernelNodeSetParams_v2(given: In<KernelNode>) driver.kernel_node(given, true)?;
        cuGraphAddMemcpyNode cuGraphExecMemcpyNodeSetParams(given: In<Copy3d>) driver.copy_3d(given.get()?)?;
        cuGraphAddMemsetNode cuGraphExecMemsetNodeSetParams(given: In<FillNode>) fill_node(given)?;
        cuGraphAddHostNode cuGraphExecHostNodeSetParams(given: In<HostNode>) host_node(given)?;
        cuGraphAddChildGraphNode cuGraphExecChildGraphNodeSetParams(child: Handle) driver.graph(child)?.as_work();
    }
}

calls! {
    fn cuGraphCreate(driver, graph: Out<Handle>, flags: u32) {
        require(flags == 0).and_then(|()| graph.set(driver.graphs.add(Handle::NULL, Graph::default())))
    }

    fn cuGraphDestroy | cuGraphExecDestroy(driver, graph: Handle) {
        driver.graphs.remove(graph).map(drop).map_err(|_| Status::InvalidValue)
    }

    fn cuGraphAddEmptyNode(driver, node: Out<Handle>, graph: Handle, after: In<Handle>, count: usize) {
        driver.add_node(node, graph, after.list(count)?, Work::Nothing)
    }

    fn cuGraphGetNodes(driver, graph: Handle, nodes: Out<Handle>, count: Out<usize>) {
        let (all, room) = (&driver.graph(graph)?.0, if nodes.is_null() { usize::MAX } else { count.get()? });
        if !nodes.is_null() {
            (0..room).try_for_each(|index| nodes.at(index).set(all.get(index).map_or(Handle::NULL, |entry| entry.0)))?;
        }
        count.set(all.len().min(room))
    }

    fn cuGraphInstantiate | cuGraphInstantiate_v2 | cuGraphInstantiateWithFlags(driver, instance: Out<Handle>, graph: Handle) {
        let copy = driver.graph(graph)?.clone();
        instance.set(driver.graphs.add(Handle::NULL, copy))
    }

    fn cuGraphUpload(driver, instance: Handle, stream: Handle) {
        driver.graph(instance)?;
        driver.submit(stream, Work::Nothing)
    }

    fn cuGraphLaunch(driver, instance: Handle, stream: Handle) {
        let work = driver.graph(instance)?.as_work();
        driver.submit(stream, work)
    }
}
