//! Memory pools, and the allocations that are ordered in a stream.
//!
//! A pool only counts its memory. Each allocation gets new addresses, so that a use after it is freed is a fault.

use std::collections::BTreeMap;

use super::{Allocation, WIDE};
use crate::devices;
use crate::driver::{Driver, Handle};
use crate::graphs::capture::Capture;
use crate::pointer::{In, Out};
use crate::status::{Outcome, Status, require, supported};

/// `CUmemLocation`
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
struct Location {
    kind: u32,
    id: i32,
}

/// Values of `CUmemLocationType` and of `CUmemAllocationType`.
const ANYWHERE: u32 = 0;
const DEVICE: u32 = 1;
const HOST: u32 = 2;
const HOST_NODE: u32 = 3;
const PINNED: u32 = 1;
const MANAGED: u32 = 2;

/// `CUmemAccess_flags`
const READ_AND_WRITE: u32 = 3;

/// `CUmemPoolProps`
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Properties {
    allocation: u32,
    /// The kinds of handle by which other processes may share the pool.
    handles: u32,
    location: Location,
    security: usize,
    /// Zero means no limit.
    most_bytes: usize,
    usage: u16,
    reserved: [[u8; 27]; 2],
}

impl Properties {
    fn of(location: Location, allocation: u32) -> Properties {
        let id = if matches!(location.kind, DEVICE | HOST_NODE) { location.id } else { 0 };
        Properties { allocation, location: Location { id, ..location }, ..Properties::default() }
    }

    fn of_device(device: i32) -> Properties {
        Properties::of(Location { kind: DEVICE, id: device }, PINNED)
    }

    fn key(&self) -> (Location, u32) {
        (Properties::of(self.location, self.allocation).location, self.allocation)
    }

    /// What such a pool allocates.
    pub fn kind(&self) -> Outcome<Allocation> {
        match self.location.kind {
            DEVICE => devices::check(self.location.id)?,
            HOST_NODE => require(self.location.id == 0)?,
            kind => require(kind == HOST || (kind == ANYWHERE && self.allocation == MANAGED))?,
        }
        supported(self.handles == 0 && self.usage == 0)?;
        match self.allocation {
            PINNED if self.location.kind == DEVICE => Ok(WIDE),
            PINNED => Ok(Allocation::Host(0)),
            MANAGED => Ok(Allocation::Managed),
            _ => Err(Status::InvalidValue),
        }
    }
}

struct Pool {
    properties: Properties,
    /// The three policies of reuse and the threshold of release, which are kept only so that they can be read back.
    reuses: [u32; 3],
    threshold: u64,
    used: u64,
    /// The high-water marks of reserved and of used memory.
    most: [u64; 2],
}

#[derive(Default)]
pub struct Pools {
    pools: BTreeMap<Handle, Pool>,
    /// For each location and type of allocation, the default pool and the current one.
    chosen: BTreeMap<(Location, u32), [Handle; 2]>,
    /// The pool and the size of each allocation.
    allocations: BTreeMap<u64, (Handle, u64)>,
}

const DEFAULT: usize = 0;
const CURRENT: usize = 1;

impl Pools {
    /// Returns null for memory that is not from a pool.
    pub fn pool_of(&self, address: u64) -> Handle {
        self.allocations.get(&address).map_or(Handle::NULL, |allocation| allocation.0)
    }

    pub fn release(&mut self, address: u64) {
        if let Some((pool, bytes)) = self.allocations.remove(&address)
            && let Some(pool) = self.pools.get_mut(&pool)
        {
            pool.used -= bytes;
        }
    }

    fn get(&mut self, pool: Handle) -> Outcome<&mut Pool> {
        self.pools.get_mut(&pool).ok_or(Status::InvalidValue)
    }

    fn create(&mut self, properties: Properties) -> Outcome<Handle> {
        properties.kind()?;
        let handle = Handle::fresh();
        self.pools.insert(handle, Pool { properties, reuses: [1; 3], threshold: 0, used: 0, most: [0; 2] });
        Ok(handle)
    }

    fn chosen(&mut self, properties: Properties) -> Outcome<[Handle; 2]> {
        if let Some(&chosen) = self.chosen.get(&properties.key()) {
            return Ok(chosen);
        }
        let pool = self.create(properties)?;
        Ok(*self.chosen.entry(properties.key()).or_insert([pool; 2]))
    }

    fn choose(&mut self, properties: Properties, pool: Handle) -> Outcome {
        let default = self.chosen(properties)?[DEFAULT];
        require(self.get(pool)?.properties.key() == properties.key())?;
        self.chosen.insert(properties.key(), [default, pool]);
        Ok(())
    }
}

impl Driver {
    fn allocate_from(&mut self, handle: Handle, address: Out<u64>, bytes: usize, stream: Handle) -> Outcome {
        self.context().and(require(!address.is_null())).and_then(|()| self.refuse_legacy_stream(stream))?;
        let graph = self.capture_of(stream)?.map(Capture::graph);
        let &mut Pool { properties, used, .. } = self.pools.get(handle)?;
        if bytes == 0 {
            return address.set(0);
        }
        let used = used.saturating_add(bytes as u64);
        if properties.most_bytes != 0 && used > properties.most_bytes as u64 {
            return Err(Status::OutOfMemory);
        }
        let allocated = self.allocate_in_order(properties.kind()?, bytes)?;
        if let Some(graph) = graph {
            self.allocated_in_capture(graph, allocated)?;
        } else {
            let pool = self.pools.get(handle)?;
            pool.used = used;
            pool.most = pool.most.map(|most| most.max(used));
            self.pools.allocations.insert(allocated, (handle, bytes as u64));
        }
        address.set(allocated)
    }
}

calls! {
    fn cuMemAllocAsync(driver, address: Out<u64>, bytes: usize, stream: Handle) + "_ptsz" {
        let pool = driver.pools.chosen(Properties::of_device(0))?[CURRENT];
        driver.allocate_from(pool, address, bytes, stream)
    }

    fn cuMemAllocFromPoolAsync(driver, address: Out<u64>, bytes: usize, pool: Handle, stream: Handle) + "_ptsz" {
        driver.allocate_from(pool, address, bytes, stream)
    }

    fn cuMemFreeAsync(driver, address: u64, stream: Handle) + "_ptsz" {
        driver.context().and_then(|_| driver.refuse_legacy_stream(stream))?;
        let graph = driver.capture_of(stream)?.map(Capture::graph);
        if address == 0 {
            return Ok(());
        }
        driver.check_free(address, false)?;
        if let Some(graph) = graph {
            return driver.free_in_capture(graph, address);
        }
        let queue = driver.queue_of(stream)?;
        driver.check_ordered_free(queue, address);
        driver.free_in_order(address);
        Ok(())
    }

    fn cuMemPoolCreate(driver, pool: Out<Handle>, properties: In<Properties>) {
        require(!pool.is_null())?;
        pool.set(driver.pools.create(properties.get()?)?)
    }

    /// The pool's allocations stay until they are freed.
    fn cuMemPoolDestroy(driver, pool: Handle) {
        let Pools { pools, chosen, .. } = &mut driver.pools;
        require(chosen.values().all(|chosen| chosen[DEFAULT] != pool) && pools.remove(&pool).is_some())?;
        for chosen in chosen.values_mut().filter(|chosen| chosen[CURRENT] == pool) {
            chosen[CURRENT] = chosen[DEFAULT];
        }
        Ok(())
    }

    /// A pool holds no memory that is not in use.
    fn cuMemPoolTrimTo(driver, pool: Handle) {
        driver.pools.get(pool).map(drop)
    }

    fn cuMemPoolGetAttribute(driver, pool: Handle, attribute: u32, value: Out<u32>) {
        let pool = driver.pools.get(pool)?;
        match attribute {
            1..=3 => value.set(pool.reuses[attribute as usize - 1]),
            4 => value.cast().set(pool.threshold),
            5 | 7 => value.cast().set(pool.used),
            6 | 8 => value.cast().set(pool.most[attribute as usize / 8]),
            9 => value.set(pool.properties.allocation),
            10 => value.set(pool.properties.handles),
            11 => value.cast().set(pool.properties.location.id),
            12 => value.set(pool.properties.location.kind),
            13 => value.cast().set(pool.properties.most_bytes),
            14 => value.set(pool.properties.usage.into()),
            _ => Err(Status::InvalidValue),
        }
    }

    fn cuMemPoolSetAttribute(driver, pool: Handle, attribute: u32, value: In<u32>) {
        let pool = driver.pools.get(pool)?;
        match attribute {
            1..=3 => pool.reuses[attribute as usize - 1] = value.get()?,
            4 => pool.threshold = value.cast().get()?,
            6 | 8 if value.cast::<u64>().get()? == 0 => pool.most[attribute as usize / 8] = pool.used,
            _ => return Err(Status::InvalidValue),
        }
        Ok(())
    }

    /// The device reaches every pool, and the host every pool that is not the device's.
    fn cuMemPoolGetAccess(driver, flags: Out<u32>, pool: Handle, location: In<Location>) {
        let from_device = Properties::of(location.get()?, PINNED).kind()? == WIDE;
        flags.set(if from_device || driver.pools.get(pool)?.properties.kind()? != WIDE { READ_AND_WRITE } else { 0 })
    }

    fn cuMemPoolSetAccess(driver, pool: Handle, accesses: In<[u32; 3]>, count: usize) {
        let kind = driver.pools.get(pool)?.properties.kind()?;
        for [location, id, flags] in accesses.list(count)? {
            let from_device = Properties::of(Location { kind: location, id: id as i32 }, PINNED).kind()? == WIDE;
            require(from_device || kind != WIDE).and(supported(flags == READ_AND_WRITE))?;
        }
        Ok(())
    }

    fn cuDeviceGetDefaultMemPool(driver, pool: Out<Handle>, device: i32) {
        pool.set(driver.pools.chosen(Properties::of_device(device))?[DEFAULT])
    }

    fn cuDeviceGetMemPool(driver, pool: Out<Handle>, device: i32) {
        pool.set(driver.pools.chosen(Properties::of_device(device))?[CURRENT])
    }

    fn cuDeviceSetMemPool(driver, device: i32, pool: Handle) {
        driver.pools.choose(Properties::of_device(device), pool)
    }

    fn cuMemGetDefaultMemPool(driver, pool: Out<Handle>, location: In<Location>, allocation: u32) {
        pool.set(driver.pools.chosen(Properties::of(location.get()?, allocation))?[DEFAULT])
    }

    fn cuMemGetMemPool(driver, pool: Out<Handle>, location: In<Location>, allocation: u32) {
        pool.set(driver.pools.chosen(Properties::of(location.get()?, allocation))?[CURRENT])
    }

    fn cuMemSetMemPool(driver, location: In<Location>, allocation: u32, pool: Handle) {
        driver.pools.choose(Properties::of(location.get()?, allocation), pool)
    }
}
