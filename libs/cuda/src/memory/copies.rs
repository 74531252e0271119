//! The calls that copy and fill, in one, two and three dimensions.

use super::transfer::{Copy3d, DEVICE, Endpoint, Fill, HOST, Location, UNIFIED};
use crate::driver::Handle;
use crate::pointer::In;
use crate::work::Work;

#[derive(Clone, Copy)]
#[repr(C)]
struct Endpoint2d {
    origin: [usize; 2],
    place: Location,
    pitch: usize,
}

/// `CUDA_MEMCPY2D`
#[derive(Clone, Copy)]
#[repr(C)]
struct Copy2d {
    from: Endpoint2d,
    to: Endpoint2d,
    extent: [usize; 2],
}

fn copy_2d(Copy2d { from, to, extent: [width, height] }: Copy2d) -> Work {
    let [from, to] = [from, to].map(|end| Endpoint::plane(end.origin, end.place, end.pitch));
    Work::Copy(Copy3d { from, to, extent: [width, height, 1] })
}

pub fn copy(to: Endpoint, from: Endpoint, bytes: usize) -> Work {
    Work::Copy(Copy3d { from, to, extent: [bytes, 1, 1] })
}

pub fn fill(address: u64, pitch: usize, value: u32, element_bytes: u32, extent: [usize; 2]) -> Work {
    Work::Fill(Fill { address, pitch, value, element_bytes, extent })
}

pub fn host(address: u64) -> Endpoint {
    Endpoint::line(HOST, address)
}

pub fn device(address: u64) -> Endpoint {
    Endpoint::line(DEVICE, address)
}

/// Each row defines a synchronous call. A second name defines its asynchronous form, whose last parameter is a stream.
macro_rules! transfers {
    ($($($now:ident)|+ $(, $($later:ident)|+)? ($($parameter:ident: $type:ty),*) $work:expr;)*) => {
        transfers!(@rows $([$($now)+] [$($($later)+)?] ($($parameter: $type),*) $work;)*);
    };
    (@rows $([$($now:ident)+] [$($later:ident)*] ($($parameter:ident: $type:ty),*) $work:expr;)*) => {
        calls! {$(
            fn $($now)|+(driver, $($parameter: $type),*) + "_ptds" {
                driver.submit_synchronously($work)
            }

            fn $($later)|*(driver, $($parameter: $type,)* stream: Handle) + "_ptsz" {
                driver.submit(stream, $work)
            }
        )*}
    };
}

transfers! {
    cuMemcpy, cuMemcpyAsync(to: u64, from: u64, bytes: usize) copy(Endpoint::line(UNIFIED, to), Endpoint::line(UNIFIED, from), bytes);
    cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2(to: u64, from: u64, bytes: usize) copy(device(to), host(from), bytes);
    cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2(to: u64, from: u64, bytes: usize) copy(host(to), device(from), bytes);
    cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2(to: u64, from: u64, bytes: usize) copy(device(to), device(from), bytes);
    cuMemcpyPeer, cuMemcpyPeerAsync(to: u64, _to_context: Handle, from: u64, _from_context: Handle, bytes: usize)
        copy(device(to), device(from), bytes);
    cuMemcpyHtoA_v2, cuMemcpyHtoAAsync_v2(array: Handle, offset: usize, from: u64, bytes: usize)
        copy(Endpoint::in_array(array, offset), host(from), bytes);
    cuMemcpyAtoH_v2, cuMemcpyAtoHAsync_v2(to: u64, array: Handle, offset: usize, bytes: usize)
        copy(host(to), Endpoint::in_array(array, offset), bytes);
    cuMemcpyDtoA_v2(array: Handle, offset: usize, from: u64, bytes: usize)
        copy(Endpoint::in_array(array, offset), device(from), bytes);
    cuMemcpyAtoD_v2(to: u64, array: Handle, offset: usize, bytes: usize)
        copy(device(to), Endpoint::in_array(array, offset), bytes);
    cuMemcpyAtoA_v2(to: Handle, to_offset: usize, from: Handle, from_offset: usize, bytes: usize)
        copy(Endpoint::in_array(to, to_offset), Endpoint::in_array(from, from_offset), bytes);
    cuMemcpy2D_v2 | cuMemcpy2DUnaligned_v2, cuMemcpy2DAsync_v2(given: In<Copy2d>) copy_2d(given.get()?);
    cuMemcpy3D_v2 | cuMemcpy3DPeer, cuMemcpy3DAsync_v2 | cuMemcpy3DPeerAsync(given: In<Copy3d>) Work::Copy(given.get()?);
    cuMemsetD8_v2, cuMemsetD8Async(to: u64, value: u32, count: usize) fill(to, 0, value, 1, [count, 1]);
    cuMemsetD16_v2, cuMemsetD16Async(to: u64, value: u32, count: usize) fill(to, 0, value, 2, [count, 1]);
    cuMemsetD32_v2, cuMemsetD32Async(to: u64, value: u32, count: usize) fill(to, 0, value, 4, [count, 1]);
    cuMemsetD2D8_v2, cuMemsetD2D8Async(to: u64, pitch: usize, value: u32, width: usize, height: usize)
        fill(to, pitch, value, 1, [width, height]);
    cuMemsetD2D16_v2, cuMemsetD2D16Async(to: u64, pitch: usize, value: u32, width: usize, height: usize)
        fill(to, pitch, value, 2, [width, height]);
    cuMemsetD2D32_v2, cuMemsetD2D32Async(to: u64, pitch: usize, value: u32, width: usize, height: usize)
        fill(to, pitch, value, 4, [width, height]);
}
