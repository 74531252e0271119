//! Copies and fills, of one, two and three dimensions.

use crate::boundary::In;
use crate::driver::{Driver, Handle};
use crate::status::{Outcome, Status, require};
use crate::work::Side::{Device, Either, Host};
use crate::work::{Extent, Rows, Work, copy, fill};

/// The part of `CUDA_MEMCPY2D` and `CUDA_MEMCPY3D` that says which memory is meant.
#[derive(Clone, Copy)]
#[repr(C)]
struct Place {
    kind: u32,
    host: u64,
    device: u64,
    array: Handle,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct End2d {
    origin: [usize; 2],
    place: Place,
    pitch: usize,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct End3d {
    origin: [usize; 3],
    level: usize,
    place: Place,
    reserved: usize,
    pitch: usize,
    height: usize,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Copy2d {
    from: End2d,
    to: End2d,
    extent: [usize; 2],
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Copy3d {
    from: End3d,
    to: End3d,
    extent: Extent,
}

impl End2d {
    fn deepened(self) -> End3d {
        End3d {
            origin: [self.origin[0], self.origin[1], 0],
            level: 0,
            place: self.place,
            reserved: 0,
            pitch: self.pitch,
            height: 0,
        }
    }
}

impl Driver {
    fn rows(&self, end: End3d, extent: Extent) -> Outcome<Rows> {
        let (mut pitch, mut height) = (end.pitch as u64, end.height as u64);
        let (side, start) = match end.place.kind {
            1 => (Host, end.place.host),
            2 => (Device, end.place.device),
            4 => (Either, end.place.device),
            3 => {
                let array = self.arrays.get(end.place.array)?;
                (pitch, height) = (array.pitch, array.extent[1].into());
                let room = [pitch, height, array.extent[2].into()];
                require((0..3).all(|axis| end.origin[axis].saturating_add(extent[axis]) as u64 <= room[axis]))?;
                (Device, array.address)
            }
            _ => return Err(Status::InvalidValue),
        };
        let pitches = [pitch, pitch.saturating_mul(height)];
        let skipped =
            end.origin.iter().zip([1, pitches[0], pitches[1]]).map(|(&index, step)| step.saturating_mul(index as u64));
        Ok(Rows { side, address: skipped.fold(start, u64::saturating_add), pitches })
    }

    pub fn copy_3d(&self, Copy3d { from, to, extent }: Copy3d) -> Outcome<Work> {
        Ok(Work::Copy { to: self.rows(to, extent)?, from: self.rows(from, extent)?, extent })
    }

    fn copy_2d(&self, Copy2d { from, to, extent: [width, height] }: Copy2d) -> Outcome<Work> {
        self.copy_3d(Copy3d { from: from.deepened(), to: to.deepened(), extent: [width, height, 1] })
    }

    fn in_array(&self, array: Handle, offset: usize) -> Outcome<u64> {
        Ok(self.arrays.get(array)?.address.saturating_add(offset as u64))
    }
}

/// Each row is one call at once and one on a stream, which is the last parameter.
macro_rules! transfers {
    ($driver:ident; $($now:ident $later:ident($($parameter:ident: $type:ty),*) $work:expr;)*) => {
        calls! {$(
            fn $now($driver, $($parameter: $type),*) {
                $driver.submit(Handle::NULL, $work)
            }

            fn $later($driver, $($parameter: $type,)* stream: Handle) {
                $driver.submit(stream, $work)
            }
        )*}
    };
}

transfers! {
    driver;
    cuMemcpy cuMemcpyAsync(to: u64, from: u64, bytes: usize) copy((Either, to), (Either, from), bytes);
    cuMemcpyHtoD_v2 cuMemcpyHtoDAsync_v2(to: u64, from: u64, bytes: usize) copy((Device, to), (Host, from), bytes);
    cuMemcpyDtoH_v2 cuMemcpyDtoHAsync_v2(to: u64, from: u64, bytes: usize) copy((Host, to), (Device, from), bytes);
    cuMemcpyDtoD_v2 cuMemcpyDtoDAsync_v2(to: u64, from: u64, bytes: usize) copy((Device, to), (Device, from), bytes);
    cuMemcpyPeer cuMemcpyPeerAsync(to: u64, _to_context: Handle, from: u64, _from_context: Handle, bytes: usize)
        copy((Device, to), (Device, from), bytes);
    cuMemcpyHtoA_v2 cuMemcpyHtoAAsync_v2(array: Handle, offset: usize, from: u64, bytes: usize)
        copy((Device, driver.in_array(array, offset)?), (Host, from), bytes);
    cuMemcpyAtoH_v2 cuMemcpyAtoHAsync_v2(to: u64, array: Handle, offset: usize, bytes: usize)
        copy((Host, to), (Device, driver.in_array(array, offset)?), bytes);
    cuMemcpy2D_v2 cuMemcpy2DAsync_v2(given: In<Copy2d>) driver.copy_2d(given.get()?)?;
    cuMemcpy3D_v2 cuMemcpy3DAsync_v2(given: In<Copy3d>) driver.copy_3d(given.get()?)?;
    cuMemsetD8_v2 cuMemsetD8Async(to: u64, value: u32, count: usize) fill(to, 0, value, 1, [count, 1])?;
    cuMemsetD16_v2 cuMemsetD16Async(to: u64, value: u32, count: usize) fill(to, 0, value, 2, [count, 1])?;
    cuMemsetD32_v2 cuMemsetD32Async(to: u64, value: u32, count: usize) fill(to, 0, value, 4, [count, 1])?;
    cuMemsetD2D8_v2 cuMemsetD2D8Async(to: u64, pitch: usize, value: u32, width: usize, height: usize)
        fill(to, pitch, value, 1, [width, height])?;
    cuMemsetD2D16_v2 cuMemsetD2D16Async(to: u64, pitch: usize, value: u32, width: usize, height: usize)
        fill(to, pitch, value, 2, [width, height])?;
    cuMemsetD2D32_v2 cuMemsetD2D32Async(to: u64, pitch: usize, value: u32, width: usize, height: usize)
        fill(to, pitch, value, 4, [width, height])?;
}

pub mod unaligned {
    use super::*;

    calls! {
        fn cuMemcpy2DUnaligned_v2(driver, given: In<Copy2d>) {
            driver.submit(Handle::NULL, driver.copy_2d(given.get()?)?)
        }
    }
}
