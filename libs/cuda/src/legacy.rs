//! The calls of CUDA 3.1 and earlier, which assembly and Delphi programs still use: launches that are set up one
//! call at a time, and device addresses and sizes of 32 bits.

use gpuc_api_compile::AddressSize;
use gpuc_emulator::limits;

use crate::driver::{Driver, Handle};
use crate::launches::{Attributes, KernelLaunch, Shape};
use crate::memory::arrays::{Format, Plane};
use crate::memory::copies::{copy, device, fill, host};
use crate::memory::transfer::{Copy3d, Endpoint, Location};
use crate::memory::{Allocation, PITCH_ALIGNMENT};
use crate::pointer::{In, Out, Text};
use crate::status::{Outcome, Status, require};
use crate::work::Work;

/// The shape and the parameters that have been set for a function's next launch.
#[derive(Default)]
pub struct Staged {
    block: Option<[u32; 3]>,
    shared_bytes: u32,
    parameters: Vec<u8>,
    parameter_bytes: usize,
}

/// The old `CUDA_ARRAY_DESCRIPTOR`.
#[derive(Clone, Copy)]
#[repr(C)]
struct NarrowPlane([u32; 2], Format);

impl NarrowPlane {
    fn widened(self) -> Plane {
        Plane(self.0.map(|extent| extent as usize), self.1)
    }
}

/// The old `CUDA_MEMCPY2D`. Its two ends differ in their padding, so it cannot be made of two equal parts.
#[derive(Clone, Copy)]
#[repr(C)]
struct NarrowCopy {
    from_origin: [u32; 2],
    from_kind: u32,
    from_host: u64,
    from_device: u32,
    from_array: Handle,
    from_pitch: u32,
    to_origin: [u32; 2],
    to_kind: u32,
    to_host: u64,
    to_device: u32,
    to_array: Handle,
    to_pitch: u32,
    extent: [u32; 2],
}

impl NarrowCopy {
    fn work(self) -> Work {
        let end = |origin: [u32; 2], kind, host, device: u32, array, pitch: u32| {
            Endpoint::plane(
                origin.map(|index| index as usize),
                Location { kind, host, device: device.into(), array },
                pitch as usize,
            )
        };
        Work::Copy(Copy3d {
            from: end(
                self.from_origin,
                self.from_kind,
                self.from_host,
                self.from_device,
                self.from_array,
                self.from_pitch,
            ),
            to: end(self.to_origin, self.to_kind, self.to_host, self.to_device, self.to_array, self.to_pitch),
            extent: [self.extent[0] as usize, self.extent[1] as usize, 1],
        })
    }
}

const NARROW: Allocation = Allocation::Device(AddressSize::Bits32);

impl Driver {
    fn staged(&mut self, function: Handle) -> Outcome<&mut Staged> {
        Ok(&mut self.functions.get_mut(function)?.staged)
    }

    fn set_parameter(&mut self, function: Handle, offset: u32, value: &[u8]) -> Outcome {
        let parameters = &mut self.staged(function)?.parameters;
        let end = offset as usize + value.len();
        require(end <= limits::PARAMETER_BYTES as usize)?;
        parameters.resize(end.max(parameters.len()), 0);
        parameters[offset as usize..end].copy_from_slice(value);
        Ok(())
    }

    fn launch_staged(&mut self, function: Handle, [width, height]: [u32; 2], stream: Handle) -> Outcome {
        let staged = self.staged(function)?;
        let shape = Shape {
            grid: [width, height, 1],
            block: staged.block.unwrap_or([1; 3]),
            shared_bytes: staged.shared_bytes,
        };
        let mut parameters = staged.parameters.clone();
        parameters.resize(staged.parameter_bytes, 0);
        let work =
            self.check_launch(KernelLaunch { function, shape, parameters, attributes: Attributes::default() })?;
        // SAFETY: a kernel reaches only the emulator's memory.
        unsafe { self.submit(stream, work) }
    }
}

calls! {
    fn cuFuncSetBlockShape(driver, function: Handle, x: u32, y: u32, z: u32) {
        require((1..=limits::BLOCK_THREADS).contains(&x.saturating_mul(y).saturating_mul(z)))?;
        driver.staged(function).map(|staged| staged.block = Some([x, y, z]))
    }

    fn cuFuncSetSharedSize(driver, function: Handle, bytes: u32) {
        driver.staged(function).map(|staged| staged.shared_bytes = bytes)
    }

    fn cuParamSetSize(driver, function: Handle, bytes: u32) {
        require(bytes <= limits::PARAMETER_BYTES)?;
        driver.staged(function).map(|staged| staged.parameter_bytes = bytes as usize)
    }

    fn cuParamSeti(driver, function: Handle, offset: u32, value: u32) {
        driver.set_parameter(function, offset, &value.to_le_bytes())
    }

    fn cuParamSetf(driver, function: Handle, offset: u32, value: f32) {
        driver.set_parameter(function, offset, &value.to_le_bytes())
    }

    fn cuParamSetv(driver, function: Handle, offset: u32, value: In<u8>, bytes: u32) {
        driver.set_parameter(function, offset, value.bytes(bytes as usize)?)
    }

    /// A kernel sees all of its module's textures anyway.
    fn cuParamSetTexRef(driver, function: Handle) {
        driver.staged(function).map(drop)
    }

    fn cuLaunch(driver, function: Handle) {
        driver.launch_staged(function, [1, 1], Handle::NULL)
    }

    fn cuLaunchGrid(driver, function: Handle, width: u32, height: u32) {
        driver.launch_staged(function, [width, height], Handle::NULL)
    }

    fn cuLaunchGridAsync(driver, function: Handle, width: u32, height: u32, stream: Handle) {
        driver.launch_staged(function, [width, height], stream)
    }

    fn cuDeviceTotalMem(_, bytes: Out<u32>, device: i32) {
        crate::devices::check(device).and_then(|()| bytes.set(u32::MAX))
    }

    fn cuMemGetInfo(driver, free: Out<u32>, total: Out<u32>) {
        driver.context()?;
        free.set(driver.memory.available().min(u32::MAX.into()) as u32).and(total.set(u32::MAX))
    }

    fn cuMemAlloc(driver, address: Out<u32>, bytes: u32) {
        require(!address.is_null())?;
        address.set(driver.allocate(NARROW, bytes as usize)? as u32)
    }

    fn cuMemAllocPitch(driver, address: Out<u32>, pitch: Out<u32>, width: u32, height: u32) {
        let padded = width.checked_next_multiple_of(PITCH_ALIGNMENT as u32).ok_or(Status::InvalidValue)?;
        require(!address.is_null()).and(pitch.set(padded))?;
        address.set(driver.allocate(NARROW, padded as usize * height as usize)? as u32)
    }

    fn cuMemAllocHost(driver, address: Out<u64>, bytes: u32) {
        driver.allocate_or_null(address, Allocation::Host(0), bytes as usize)
    }

    fn cuMemFree(driver, address: u32) {
        driver.free(address.into(), false)
    }

    /// Only a 32-bit module's variables have addresses that fit.
    fn cuModuleGetGlobal(driver, address: Out<u32>, bytes: Out<u32>, module: Handle, name: Text) {
        let found = driver.variable(module, name)?;
        address.set_optional(found.0.try_into().map_err(|_| Status::InvalidContext)?);
        bytes.set_optional(found.1 as u32);
        Ok(())
    }

    fn cuMemGetAddressRange(driver, start: Out<u32>, len: Out<u32>, address: u32) {
        let extent = driver.context().and(driver.memory.extent(address.into()).ok_or(Status::NotFound))?;
        start.set_optional(extent.0 as u32);
        len.set_optional(extent.1 as u32);
        Ok(())
    }

    fn cuArrayCreate(driver, array: Out<Handle>, descriptor: In<NarrowPlane>) {
        driver.create_plane(array, descriptor.get()?.widened())
    }

    fn cuTexRefSetAddress(driver, offset: Out<u32>, reference: u64, address: u32, bytes: u32) {
        driver.bind_line(reference, address.into(), bytes as usize, !offset.is_null()).map(|bytes| offset.set_optional(bytes as u32))
    }

    fn cuTexRefSetAddress2D(driver, reference: u64, plane: In<NarrowPlane>, address: u32, pitch: u32) {
        driver.bind_plane(reference, plane.get()?.widened(), address.into(), pitch as usize)
    }
}

/// Each row defines a synchronous call. A second name defines its asynchronous form, whose last parameter is a stream.
macro_rules! narrow_transfers {
    ($($($now:ident)|+ $(, $later:ident)? ($($parameter:ident: $type:ty),*) $work:expr;)*) => {
        calls! {$(
            fn $($now)|+(driver, $($parameter: $type),*) {
                driver.submit_synchronously($work)
            }

            fn $($later)?(driver, $($parameter: $type,)* stream: Handle) {
                driver.submit(stream, $work)
            }
        )*}
    };
}

pub mod transfers {
    use super::*;

    fn fill_rows(to: u32, pitch: u32, value: u32, element_bytes: u32, extent: [u32; 2]) -> Work {
        fill(to.into(), pitch as usize, value, element_bytes, extent.map(|extent| extent as usize))
    }

    narrow_transfers! {
        cuMemcpyHtoD, cuMemcpyHtoDAsync(to: u32, from: u64, bytes: u32) copy(device(to.into()), host(from), bytes as usize);
        cuMemcpyDtoH, cuMemcpyDtoHAsync(to: u64, from: u32, bytes: u32) copy(host(to), device(from.into()), bytes as usize);
        cuMemcpyDtoD, cuMemcpyDtoDAsync(to: u32, from: u32, bytes: u32)
            copy(device(to.into()), device(from.into()), bytes as usize);
        cuMemcpyHtoA, cuMemcpyHtoAAsync(array: Handle, offset: u32, from: u64, bytes: u32)
            copy(Endpoint::in_array(array, offset as usize), host(from), bytes as usize);
        cuMemcpyAtoH, cuMemcpyAtoHAsync(to: u64, array: Handle, offset: u32, bytes: u32)
            copy(host(to), Endpoint::in_array(array, offset as usize), bytes as usize);
        cuMemcpy2D | cuMemcpy2DUnaligned, cuMemcpy2DAsync(given: In<NarrowCopy>) given.get()?.work();
        cuMemsetD8(to: u32, value: u32, count: u32) fill_rows(to, 0, value, 1, [count, 1]);
        cuMemsetD16(to: u32, value: u32, count: u32) fill_rows(to, 0, value, 2, [count, 1]);
        cuMemsetD32(to: u32, value: u32, count: u32) fill_rows(to, 0, value, 4, [count, 1]);
        cuMemsetD2D8(to: u32, pitch: u32, value: u32, width: u32, height: u32) fill_rows(to, pitch, value, 1, [width, height]);
        cuMemsetD2D16(to: u32, pitch: u32, value: u32, width: u32, height: u32) fill_rows(to, pitch, value, 2, [width, height]);
        cuMemsetD2D32(to: u32, pitch: u32, value: u32, width: u32, height: u32) fill_rows(to, pitch, value, 4, [width, height]);
    }
}
