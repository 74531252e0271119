//! The calls of CUDA 3.1 and earlier, which assembly and Delphi programs still use: launches that are set up one
//! call at a time, and device addresses and sizes of 32 bits.

use gpuc_api::AddressSize;
use gpuc_emulator::limits;

use crate::boundary::{In, Out, Text};
use crate::driver::{Driver, Handle};
use crate::launches::{KernelLaunch, Shape};
use crate::memory::{Allocation, PITCH_ALIGNMENT};
use crate::status::{Outcome, Status, require};
use crate::work::Side::{Device, Host};
use crate::work::{Work, copy, fill};

/// What a function's next launch will get.
#[derive(Default)]
pub struct Staged {
    block: Option<[u32; 3]>,
    shared_bytes: u32,
    parameters: Vec<u8>,
    parameter_bytes: usize,
}

const NARROW: Allocation = Allocation::Device(AddressSize::Bits32);

impl Driver {
    fn staged(&mut self, function: Handle) -> Outcome<&mut Staged> {
        Ok(&mut self.functions.get_mut(function)?.staged)
    }

    fn set_parameter(&mut self, function: Handle, offset: u32, value: &[u8]) -> Outcome {
        let (parameters, end) = (&mut self.staged(function)?.parameters, offset as usize + value.len());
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
        self.submit(stream, Work::Kernel(KernelLaunch { function, shape, parameters }))
    }
}

calls! {
    fn cuFuncSetBlockShape(driver, function: Handle, x: u32, y: u32, z: u32) {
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
        require(!address.is_null())?;
        address.set(driver.allocate(Allocation::Host, bytes as usize)?)
    }

    fn cuMemFree(driver, address: u32) {
        driver.free(address.into(), false)
    }

    /// Only a 32-bit module's variables have addresses that fit.
    fn cuModuleGetGlobal(driver, address: Out<u32>, bytes: Out<u32>, module: Handle, name: Text) {
        let found = driver.variable(module, name)?;
        address.offer(found.0.try_into().map_err(|_| Status::InvalidContext)?);
        bytes.offer(found.1 as u32);
        Ok(())
    }

    fn cuMemcpyHtoD | cuMemcpyHtoDAsync(driver, to: u32, from: u64, bytes: u32) {
        driver.submit(Handle::NULL, copy((Device, to.into()), (Host, from), bytes as usize))
    }

    fn cuMemcpyDtoH | cuMemcpyDtoHAsync(driver, to: u64, from: u32, bytes: u32) {
        driver.submit(Handle::NULL, copy((Host, to), (Device, from.into()), bytes as usize))
    }

    fn cuMemcpyDtoD | cuMemcpyDtoDAsync(driver, to: u32, from: u32, bytes: u32) {
        driver.submit(Handle::NULL, copy((Device, to.into()), (Device, from.into()), bytes as usize))
    }

    fn cuMemsetD8(driver, to: u32, value: u32, count: u32) {
        driver.submit(Handle::NULL, fill(to.into(), 0, value, 1, [count as usize, 1])?)
    }

    fn cuMemsetD16(driver, to: u32, value: u32, count: u32) {
        driver.submit(Handle::NULL, fill(to.into(), 0, value, 2, [count as usize, 1])?)
    }

    fn cuMemsetD32(driver, to: u32, value: u32, count: u32) {
        driver.submit(Handle::NULL, fill(to.into(), 0, value, 4, [count as usize, 1])?)
    }
}
