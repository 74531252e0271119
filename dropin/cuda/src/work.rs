//! What a stream does, or a graph's node stands for.

use std::ffi::c_void;

use crate::boundary::Pointer;
use crate::driver::{Driver, Handle};
use crate::launches::KernelLaunch;
use crate::status::{Outcome, Status, require};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Host,
    Device,
    /// The device's, if it has that address.
    Either,
}

/// Rows in memory.
#[derive(Clone, Copy)]
pub struct Rows {
    pub side: Side,
    pub address: u64,
    /// From one row to the next, and from one slice to the next.
    pub pitches: [u64; 2],
}

impl Rows {
    pub fn line(side: Side, address: u64) -> Rows {
        Rows { side, address, pitches: [0; 2] }
    }
}

/// Bytes in a row, rows, and slices.
pub type Extent = [usize; 3];

#[derive(Clone)]
pub enum Work {
    Nothing,
    Kernel(KernelLaunch),
    Copy { to: Rows, from: Rows, extent: Extent },
    Fill { to: Rows, element: Vec<u8>, extent: Extent },
    Host(extern "system" fn(Pointer<c_void>), Pointer<c_void>),
    Graph(Vec<Work>),
}

/// Each row's distance from the first.
fn offsets(rows: Rows, [_, height, depth]: Extent) -> impl Iterator<Item = usize> {
    (0..depth as u64)
        .flat_map(move |z| (0..height as u64).map(move |y| (y * rows.pitches[0] + z * rows.pitches[1]) as usize))
}

impl Driver {
    /// The host's pointer to the first row, once all the device's rows are known to be in one allocation.
    fn locate(&mut self, rows: Rows, extent: Extent) -> Outcome<*mut u8> {
        let reach = |axis: usize| rows.pitches[axis].saturating_mul(extent[axis + 1] as u64 - 1);
        let len = reach(0).saturating_add(reach(1)).saturating_add(extent[0] as u64);
        require(
            rows.address != 0 && len <= isize::MAX as u64 && (extent[1] == 1 || rows.pitches[0] >= extent[0] as u64),
        )?;
        // The emulator's own addresses lie above any that the host has.
        if rows.side == Side::Device
            || rows.address >> 56 != 0
            || (rows.side == Side::Either && self.memory.extent(rows.address).is_some())
        {
            require(rows.side != Side::Host)?;
            return Ok(self.memory.bytes(rows.address, len as usize)?.as_mut_ptr());
        }
        Ok(std::ptr::with_exposed_provenance_mut(rows.address as usize))
    }

    /// Does the work now, or adds it to the graph that the stream is capturing.
    pub fn submit(&mut self, stream: Handle, work: Work) -> Outcome {
        self.context()?;
        match self.capture_of(stream)? {
            Some(graph) => self.graphs.get_mut(graph).map(|graph| _ = graph.add(work)),
            None => self.perform(&work),
        }
    }

    fn perform(&mut self, work: &Work) -> Outcome {
        match *work {
            Work::Copy { extent, .. } | Work::Fill { extent, .. } if extent.contains(&0) => {}
            Work::Copy { to, from, extent } => {
                let (target, source) = (self.locate(to, extent)?, self.locate(from, extent)?);
                for (to, from) in offsets(to, extent).zip(offsets(from, extent)) {
                    // SAFETY: `locate` has checked the device's rows, and the caller answers for the host's.
                    unsafe { target.add(to).copy_from(source.add(from), extent[0]) };
                }
            }
            Work::Fill { to, ref element, extent } => {
                require(to.address.is_multiple_of(element.len() as u64))?;
                let target = self.locate(to, extent)?;
                for offset in offsets(to, extent) {
                    // SAFETY: as above.
                    let row = unsafe { std::slice::from_raw_parts_mut(target.add(offset), extent[0]) };
                    match element[..] {
                        [first, ..] if element.iter().all(|&byte| byte == first) => row.fill(first),
                        _ => row.chunks_exact_mut(element.len()).for_each(|place| place.copy_from_slice(element)),
                    }
                }
            }
            Work::Kernel(ref launch) => self.run_kernel(launch)?,
            Work::Host(function, data) => function(data),
            Work::Graph(ref nodes) => {
                for node in nodes {
                    // A kernel's fault ends the graph, and shows at the next call.
                    if self.context().is_ok() {
                        gpuc_base::with_stack(|| self.perform(node))?;
                    }
                }
            }
            Work::Nothing => {}
        }
        Ok(())
    }
}

pub fn fill(address: u64, pitch: usize, value: u32, element: usize, [width, height]: [usize; 2]) -> Outcome<Work> {
    let extent = [width.checked_mul(element).ok_or(Status::InvalidValue)?, height, 1];
    require(matches!(element, 1 | 2 | 4))?;
    let to = Rows { side: Side::Device, address, pitches: [pitch as u64, 0] };
    Ok(Work::Fill { to, element: value.to_le_bytes()[..element].to_vec(), extent })
}

pub fn copy(to: (Side, u64), from: (Side, u64), bytes: usize) -> Work {
    Work::Copy { to: Rows::line(to.0, to.1), from: Rows::line(from.0, from.1), extent: [bytes, 1, 1] }
}
