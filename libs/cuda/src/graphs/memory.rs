//! Memory that a graph allocates, in a capture or with a node.
//!
//! It is allocated at once, and keeps its address for every launch of the graph. So it is freed only when the program
//! or the graph has released it, and no graph or instance that uses it is left.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::objects::References;
use crate::driver::{Driver, Handle};
use crate::memory::pools::Properties;
use crate::pointer::{In, Out};
use crate::status::{Outcome, Status, require};
use crate::work::Work;

/// An allocation's address. Each graph and instance that uses the allocation holds a clone.
pub type Lease = Arc<u64>;

#[derive(Default)]
pub struct GraphMemory {
    /// Maps each address to the first lease on it, and to whether the allocation has been released.
    leases: BTreeMap<u64, (Lease, bool)>,
    most_bytes: u64,
}

/// `CUDA_MEM_ALLOC_NODE_PARAMS`
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AllocationNode {
    properties: Properties,
    /// The address and the length of a list of the peers that may access the memory.
    accesses: [usize; 2],
    bytes: usize,
    address: u64,
}

impl GraphMemory {
    /// Marks an allocation as released, and returns a lease on it. It returns `None` if no graph allocated the address.
    fn release(&mut self, address: u64) -> Option<Lease> {
        let (lease, is_released) = self.leases.get_mut(&address)?;
        *is_released = true;
        Some(lease.clone())
    }

    pub(super) fn release_all(&mut self, references: &References) {
        for lease in &references.allocated {
            self.release(**lease);
        }
    }

    pub fn is_released(&self, address: u64) -> bool {
        self.leases.get(&address).is_some_and(|lease| lease.1)
    }

    pub fn forget(&mut self, address: u64) {
        self.leases.remove(&address);
    }
}

impl Driver {
    pub fn allocated_in_capture(&mut self, graph: Handle, address: u64) -> Outcome {
        let lease = Lease::new(address);
        self.graphs.get_mut(graph)?.references.allocated.push(lease.clone());
        self.graph_memory.leases.insert(address, (lease, false));
        self.graph_memory.most_bytes = self.graph_memory.most_bytes.max(self.graph_bytes());
        Ok(())
    }

    /// A capture can free only what a capture has allocated.
    pub fn free_in_capture(&mut self, graph: Handle, address: u64) -> Outcome {
        let lease = self.graph_memory.release(address);
        require(lease.is_some() || address == 0)?;
        self.graphs.get_mut(graph)?.references.freed.extend(lease);
        Ok(())
    }

    /// Releases the address if a graph allocated it, and returns whether one did.
    pub fn release_graph_memory(&mut self, address: u64) -> bool {
        let is_known = self.graph_memory.release(address).is_some();
        if is_known {
            self.free_unused_graph_memory();
        }
        is_known
    }

    pub fn free_unused_graph_memory(&mut self) {
        let is_unused =
            |_: &u64, (lease, is_released): &mut (Lease, bool)| *is_released && Arc::strong_count(lease) == 1;
        for (address, _) in self.graph_memory.leases.extract_if(.., is_unused).collect::<Vec<_>>() {
            self.release(address);
        }
    }

    fn graph_bytes(&self) -> u64 {
        self.graph_memory.leases.keys().filter_map(|&address| self.memory.extent(address)).map(|extent| extent.1).sum()
    }

    /// Allocates a node's memory, and gives the program its address.
    pub(super) fn allocation_node(&mut self, graph: Handle, place: Out<AllocationNode>) -> Outcome<Work> {
        let given = place.get()?;
        self.graph(graph)?;
        let address = self.allocate_in_order(given.properties.kind()?, given.bytes)?;
        self.allocated_in_capture(graph, address)?;
        place.set(AllocationNode { address, ..given })?;
        Ok(Work::Allocate(AllocationNode { address, accesses: [0; 2], ..given }))
    }

    pub(super) fn free_node(&mut self, graph: Handle, address: u64) -> Outcome<Work> {
        self.graph(graph).and(require(address != 0))?;
        self.free_in_capture(graph, address).map(|()| Work::Free(address))
    }
}

calls! {
    fn cuGraphAddMemAllocNode(
        driver, node: Out<Handle>, graph: Handle, after: In<Handle>, count: usize, given: Out<AllocationNode>,
    ) {
        let work = driver.allocation_node(graph, given)?;
        driver.add_into(node, graph, after.list(count)?, work)
    }

    fn cuGraphAddMemFreeNode(driver, node: Out<Handle>, graph: Handle, after: In<Handle>, count: usize, address: u64) {
        let work = driver.free_node(graph, address)?;
        driver.add_into(node, graph, after.list(count)?, work)
    }

    fn cuGraphMemAllocNodeGetParams(driver, node: Handle, place: Out<AllocationNode>) {
        let Work::Allocate(allocation) = driver.node(node)?.work else { return Err(Status::InvalidValue) };
        place.set(allocation)
    }

    fn cuGraphMemFreeNodeGetParams(driver, node: Handle, place: Out<u64>) {
        let Work::Free(address) = driver.node(node)?.work else { return Err(Status::InvalidValue) };
        place.set(address)
    }

    /// The odd attributes are high-water marks. No more memory is reserved than is used.
    fn cuDeviceGetGraphMemAttribute(driver, device: i32, attribute: u32, value: Out<u64>) {
        crate::devices::check(device).and(require(attribute < 4))?;
        value.set(if attribute % 2 == 1 { driver.graph_memory.most_bytes } else { driver.graph_bytes() })
    }

    fn cuDeviceSetGraphMemAttribute(driver, device: i32, attribute: u32, value: In<u64>) {
        crate::devices::check(device).and(require(matches!(attribute, 1 | 3) && value.get()? == 0))?;
        driver.graph_memory.most_bytes = driver.graph_bytes();
        Ok(())
    }

    /// Memory that no graph uses has been freed already.
    fn cuDeviceGraphMemTrim(_, device: i32) {
        crate::devices::check(device)
    }
}
