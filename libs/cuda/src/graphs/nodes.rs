//! Creates nodes of each kind, and reads and changes their parameters.

use super::EdgeData;
use crate::driver::{Driver, Handle};
use crate::launches::{AttributeValue, Attributes, Pointers, Shape};
use crate::memory::transfer::{Copy3d, Fill};
use crate::pointer::{In, Out, UserData};
use crate::status::{Outcome, Status, require};
use crate::work::{HostFunction, Work};

/// `CUDA_KERNEL_NODE_PARAMS`. Its second version adds a kernel, which is used if the function is null, and a context.
#[derive(Clone, Copy)]
#[repr(C)]
struct KernelNode<Parameters = Pointers> {
    function: Handle,
    shape: Shape,
    parameters: Parameters,
    extra: In<usize>,
}

/// The form in which the program reads a kernel node back. It points to the node's own array of addresses.
type BorrowedKernelNode = KernelNode<*const usize>;

#[derive(Clone, Copy)]
#[repr(C)]
struct HostNode(Option<HostFunction>, UserData);

/// `CUgraphNodeParams`: a type, and 16 bytes from its start, the parameters of that type.
type AnyNode = In<u8>;

impl Driver {
    /// # Safety
    /// `given` is of the second version if `may_name_kernel`, and its pointers are as `kernel_work` needs.
    unsafe fn kernel_node(&self, given: In<KernelNode>, may_name_kernel: bool) -> Outcome<Work> {
        let KernelNode { function, shape, parameters, extra } = given.get()?;
        let names_kernel = may_name_kernel && function == Handle::NULL;
        // SAFETY: the caller's promise.
        unsafe {
            let function = if names_kernel { given.at(1).cast().get()? } else { function };
            self.kernel_work(function, shape, Attributes::default(), parameters, extra)
        }
    }

    /// # Safety
    /// `given` is null, or a whole `CUgraphNodeParams`.
    #[allow(unsafe_op_in_unsafe_fn, reason = "every read relies on that one promise")]
    unsafe fn any_node(&self, given: AnyNode) -> Outcome<Work> {
        let parameters = given.at(16);
        Ok(match given.cast::<u32>().get()? {
            0 => self.kernel_node(parameters.cast(), true)?,
            // The copy's parameters come after flags and a context.
            1 => Work::Copy(parameters.at(16).cast().get()?),
            2 => Work::Fill(parameters.cast().get()?),
            3 => host_node(parameters.cast())?,
            4 => self.graph_as_work(parameters.cast().get()?)?,
            5 => Work::Nothing,
            6 => Work::Wait(parameters.cast().get()?),
            7 => Work::Record(parameters.cast().get()?),
            _ => return Err(Status::NotSupported),
        })
    }

    /// As [`Driver::any_node`], for a node that is being added. Only such a node may allocate or free memory.
    ///
    /// # Safety
    /// As for [`Driver::any_node`].
    #[allow(unsafe_op_in_unsafe_fn, reason = "every read relies on that one promise")]
    unsafe fn new_node(&mut self, graph: Handle, given: Out<u8>) -> Outcome<Work> {
        match given.cast::<u32>().get()? {
            10 => self.allocation_node(graph, given.at(16).cast()),
            11 => self.free_node(graph, given.at(16).cast().get()?),
            _ => self.any_node(given.read_only()),
        }
    }

    pub(super) fn add_into(&mut self, node: Out<Handle>, graph: Handle, after: Vec<Handle>, work: Work) -> Outcome {
        require(!node.is_null())?;
        node.set(self.add_node(graph, after, work)?)
    }

    fn change_node(&mut self, node: Handle, work: Work) -> Outcome {
        self.validate(&work)?;
        replace(&mut self.node_mut(node)?.work, work)
    }

    fn change_step(&mut self, instance: Handle, node: Handle, work: Work) -> Outcome {
        self.validate(&work)?;
        replace(&mut self.step(instance, node)?.work, work)
    }

    /// Returns a kernel node's parameters. They point to the node's own copy of the arguments, which lasts until the
    /// node changes.
    fn return_kernel_node(&mut self, node: Handle, place: Out<BorrowedKernelNode>) -> Outcome {
        let Work::Kernel(launch) = &self.node(node)?.work else { return Err(Status::InvalidValue) };
        let function = launch.function;
        let shape = launch.shape;
        let first = launch.parameters.as_ptr().expose_provenance();
        let addresses =
            self.kernel(function)?.parameters.iter().map(|parameter| first + parameter.offset as usize).collect();
        let arguments = &mut self.node_mut(node)?.arguments;
        if *arguments != addresses {
            *arguments = addresses;
        }
        place.set(KernelNode { function, shape, parameters: arguments.as_ptr(), extra: In::NULL })
    }
}

/// A kernel's node keeps the attributes of the launch that it was captured from.
fn replace(old: &mut Work, mut new: Work) -> Outcome {
    require(old.node_type() == new.node_type())?;
    if let (Work::Kernel(old), Work::Kernel(new)) = (&*old, &mut new) {
        new.attributes = old.attributes.clone();
    }
    *old = new;
    Ok(())
}

fn host_node(given: In<HostNode>) -> Outcome<Work> {
    let HostNode(function, data) = given.get()?;
    Ok(Work::Host(function.ok_or(Status::InvalidValue)?, data))
}

/// Each row has the calls that add a kind of node, that change one in a graph, and that change one in an instance.
macro_rules! kinds {
    ($driver:ident; $([$($add:ident)*] [$($change:ident)*] [$($change_step:ident)*] ($given:ident: $type:ty) $work:expr;)*) => {
        calls! {$(
            fn $($add)|*($driver, node: Out<Handle>, graph: Handle, after: In<Handle>, count: usize, $given: $type) {
                $driver.add_into(node, graph, after.list(count)?, $work)
            }

            fn $($change)|*($driver, node: Handle, $given: $type) {
                $driver.change_node(node, $work)
            }

            fn $($change_step)|*($driver, instance: Handle, node: Handle, $given: $type) {
                $driver.change_step(instance, node, $work)
            }
        )*}
    };
}

pub mod kinds {
    use super::*;

    kinds! {
        driver;
        [cuGraphAddKernelNode] [cuGraphKernelNodeSetParams] [cuGraphExecKernelNodeSetParams]
            (given: In<KernelNode>) driver.kernel_node(given, false)?;
        [cuGraphAddKernelNode_v2] [cuGraphKernelNodeSetParams_v2] [cuGraphExecKernelNodeSetParams_v2]
            (given: In<KernelNode>) driver.kernel_node(given, true)?;
        [cuGraphAddMemcpyNode] [cuGraphMemcpyNodeSetParams] [cuGraphExecMemcpyNodeSetParams]
            (given: In<Copy3d>) Work::Copy(given.get()?);
        [cuGraphAddMemsetNode] [cuGraphMemsetNodeSetParams] [cuGraphExecMemsetNodeSetParams]
            (given: In<Fill>) Work::Fill(given.get()?);
        [cuGraphAddHostNode] [cuGraphHostNodeSetParams] [cuGraphExecHostNodeSetParams]
            (given: In<HostNode>) host_node(given)?;
        [cuGraphAddChildGraphNode] [] [cuGraphExecChildGraphNodeSetParams] (child: Handle) driver.graph_as_work(child)?;
        [cuGraphAddEventWaitNode] [cuGraphEventWaitNodeSetEvent] [cuGraphExecEventWaitNodeSetEvent]
            (event: Handle) Work::Wait(event);
        [cuGraphAddEventRecordNode] [cuGraphEventRecordNodeSetEvent] [cuGraphExecEventRecordNodeSetEvent]
            (event: Handle) Work::Record(event);
        [] [cuGraphNodeSetParams cuGraphNodeSetParams_v2] [cuGraphExecNodeSetParams]
            (given: AnyNode) driver.any_node(given)?;
    }
}

calls! {
    fn cuGraphAddEmptyNode(driver, node: Out<Handle>, graph: Handle, after: In<Handle>, count: usize) {
        driver.add_into(node, graph, after.list(count)?, Work::Nothing)
    }

    fn cuGraphAddNode_v2 | cuGraphAddNode_v3(
        driver, node: Out<Handle>, graph: Handle, after: In<Handle>, _data: In<EdgeData>, count: usize, given: Out<u8>,
    ) {
        let work = driver.new_node(graph, given)?;
        driver.add_into(node, graph, after.list(count)?, work)
    }

    fn cuGraphAddNode(driver, node: Out<Handle>, graph: Handle, after: In<Handle>, count: usize, given: Out<u8>) {
        let work = driver.new_node(graph, given)?;
        driver.add_into(node, graph, after.list(count)?, work)
    }

    fn cuGraphKernelNodeSetAttribute(driver, node: Handle, id: u32, value: In<AttributeValue>) {
        let Work::Kernel(mut launch) = driver.node(node)?.work.clone() else { return Err(Status::InvalidValue) };
        launch.attributes.set(id, value.get()?)?;
        driver.node_mut(node)?.work = driver.check_launch(launch)?;
        Ok(())
    }

    fn cuGraphKernelNodeGetParams(driver, node: Handle, place: Out<BorrowedKernelNode>) {
        driver.return_kernel_node(node, place)
    }

    fn cuGraphKernelNodeGetParams_v2(driver, node: Handle, place: Out<BorrowedKernelNode>) {
        driver.return_kernel_node(node, place)?;
        place.at(1).cast().set([Handle::NULL, crate::contexts::current().unwrap_or_default()])
    }

    fn cuGraphMemcpyNodeGetParams(driver, node: Handle, place: Out<Copy3d>) {
        let Work::Copy(copy) = driver.node(node)?.work else { return Err(Status::InvalidValue) };
        place.set(copy)
    }

    fn cuGraphMemsetNodeGetParams(driver, node: Handle, place: Out<Fill>) {
        let Work::Fill(fill) = driver.node(node)?.work else { return Err(Status::InvalidValue) };
        place.set(fill)
    }

    fn cuGraphHostNodeGetParams(driver, node: Handle, place: Out<HostNode>) {
        let Work::Host(function, data) = driver.node(node)?.work else { return Err(Status::InvalidValue) };
        place.set(HostNode(Some(function), data))
    }

    fn cuGraphEventWaitNodeGetEvent(driver, node: Handle, place: Out<Handle>) {
        let Work::Wait(event) = driver.node(node)?.work else { return Err(Status::InvalidValue) };
        place.set(event)
    }

    fn cuGraphEventRecordNodeGetEvent(driver, node: Handle, place: Out<Handle>) {
        let Work::Record(event) = driver.node(node)?.work else { return Err(Status::InvalidValue) };
        place.set(event)
    }
}
