//! Contexts, and each thread's stack of them.

use std::cell::RefCell;

use gpuc_emulator::limits;

use crate::boundary::{In, Out};
use crate::devices;
use crate::driver::{Driver, Handle};
use crate::status::{Outcome, Status, require};

#[derive(Default)]
pub struct Context {
    pub fault: Option<Status>,
    flags: u32,
}

thread_local! {
    static STACK: RefCell<Vec<Handle>> = const { RefCell::new(Vec::new()) };
}

/// A program's own destructors may call in after the thread's storage is gone. It then has no context.
fn with_stack<R: Default>(work: impl FnOnce(&mut Vec<Handle>) -> R) -> R {
    STACK.try_with(|stack| work(&mut stack.borrow_mut())).unwrap_or_default()
}

pub fn current() -> Option<Handle> {
    with_stack(|stack| stack.last().copied())
}

/// By the numbers of `CUlimit`: the stack, `printf`'s buffer and the heap.
fn limit(number: i32) -> Outcome<usize> {
    let sizes = [limits::LOCAL_BYTES as usize, limits::PRINTED_BYTES, limits::HEAP_BYTES as usize];
    sizes.get(number as usize).copied().ok_or(Status::UnsupportedLimit)
}

impl Driver {
    fn create_context(&mut self, context: Out<Handle>, flags: u32, device: i32) -> Outcome {
        devices::check(device).and(require(!context.is_null() && flags < 0x100))?;
        let handle = self.contexts.add(Handle::NULL, Context { fault: None, flags });
        with_stack(|stack| stack.push(handle));
        context.set(handle)
    }

    fn known_context(&self, handle: Handle) -> Outcome<&Context> {
        self.contexts.get(handle).map_err(|_| Status::InvalidContext)
    }

    fn primary_context(&mut self, device: i32) -> Outcome<&mut Context> {
        devices::check(device)?;
        if self.primary.0 == Handle::NULL {
            self.primary.0 = self.contexts.add(Handle::NULL, Context::default());
        }
        self.contexts.get_mut(self.primary.0)
    }

    fn reset_primary_context(&mut self, device: i32) -> Outcome {
        self.primary_context(device)?.fault = None;
        self.clear(self.primary.0);
        Ok(())
    }
}

calls! {
    fn cuCtxCreate | cuCtxCreate_v2(driver, context: Out<Handle>, flags: u32, device: i32) {
        driver.create_context(context, flags, device)
    }

    fn cuCtxCreate_v3(driver, context: Out<Handle>, _affinities: In<u8>, _count: i32, flags: u32, device: i32) {
        driver.create_context(context, flags, device)
    }

    fn cuCtxCreate_v4(driver, context: Out<Handle>, _parameters: In<u8>, flags: u32, device: i32) {
        driver.create_context(context, flags, device)
    }

    fn cuCtxDestroy | cuCtxDestroy_v2 | cuCtxDetach(driver, context: Handle) {
        require(context != Handle::NULL)?;
        if context == driver.primary.0 || driver.contexts.remove(context).is_err() {
            return Err(Status::InvalidContext);
        }
        driver.clear(context);
        with_stack(|stack| stack.pop_if(|top| *top == context));
        Ok(())
    }

    fn cuCtxPushCurrent | cuCtxPushCurrent_v2(driver, context: Handle) {
        driver.known_context(context).map(|_| with_stack(|stack| stack.push(context)))
    }

    fn cuCtxPopCurrent | cuCtxPopCurrent_v2(_, context: Out<Handle>) {
        with_stack(Vec::pop).map(|popped| context.offer(popped)).ok_or(Status::InvalidContext)
    }

    fn cuCtxSetCurrent(driver, context: Handle) {
        let new = (context != Handle::NULL).then(|| driver.known_context(context).map(|_| context)).transpose()?;
        with_stack(|stack| {
            stack.pop();
            stack.extend(new);
        });
        Ok(())
    }

    fn cuCtxGetCurrent(_, context: Out<Handle>) {
        context.set(current().unwrap_or_default())
    }

    fn cuCtxGetDevice(_, device: Out<i32>) {
        current().ok_or(Status::InvalidContext).and_then(|_| device.set(0))
    }

    fn cuCtxGetDevice_v2(driver, device: Out<i32>, context: Handle) {
        driver.known_context(if context == Handle::NULL { driver.context()? } else { context }).and_then(|_| device.set(0))
    }

    fn cuCtxSynchronize(driver) {
        driver.context().map(drop)
    }

    fn cuCtxSynchronize_v2(driver, context: Handle) {
        driver.known_context(if context == Handle::NULL { driver.context()? } else { context })?.fault.map_or(Ok(()), Err)
    }

    fn cuCtxGetFlags(driver, flags: Out<u32>) {
        flags.set(driver.known_context(driver.context()?)?.flags)
    }

    fn cuCtxSetFlags(driver, flags: u32) {
        driver.contexts.get_mut(driver.context()?).map(|context| context.flags = flags)
    }

    fn cuCtxGetApiVersion(driver, context: Handle, version: Out<u32>) {
        driver.known_context(if context == Handle::NULL { driver.context()? } else { context }).and_then(|_| version.set(3020))
    }

    fn cuCtxGetId(driver, context: Handle, id: Out<u64>) {
        let context = if context == Handle::NULL { driver.context()? } else { context };
        driver.known_context(context).and_then(|_| id.set(context.0 as u64))
    }

    fn cuCtxGetLimit(driver, value: Out<usize>, number: i32) {
        driver.context().and_then(|_| value.set(limit(number)?))
    }

    /// The emulator's limits are fixed, so only less can be asked for.
    fn cuCtxSetLimit(driver, number: i32, value: usize) {
        driver.context()?;
        if value <= limit(number)? { Ok(()) } else { Err(Status::OutOfMemory) }
    }

    fn cuCtxGetCacheConfig | cuCtxGetSharedMemConfig(driver, choice: Out<i32>) {
        driver.context().and_then(|_| choice.set(0))
    }

    fn cuCtxSetCacheConfig | cuCtxSetSharedMemConfig(driver, choice: u32) {
        driver.context().and(require(choice < 4))
    }

    fn cuCtxGetStreamPriorityRange(driver, least: Out<i32>, greatest: Out<i32>) {
        driver.context().map(|_| [least, greatest].into_iter().for_each(|priority| priority.offer(0)))
    }

    fn cuDevicePrimaryCtxRetain(driver, context: Out<Handle>, device: i32) {
        driver.primary_context(device)?;
        context.set(driver.primary.0).map(|()| driver.primary.1 += 1)
    }

    fn cuDevicePrimaryCtxRelease | cuDevicePrimaryCtxRelease_v2(driver, device: i32) {
        devices::check(device)?;
        driver.primary.1 = driver.primary.1.checked_sub(1).ok_or(Status::InvalidContext)?;
        if driver.primary.1 == 0 { driver.reset_primary_context(device) } else { Ok(()) }
    }

    fn cuDevicePrimaryCtxReset | cuDevicePrimaryCtxReset_v2(driver, device: i32) {
        driver.reset_primary_context(device)
    }

    fn cuDevicePrimaryCtxSetFlags | cuDevicePrimaryCtxSetFlags_v2(driver, device: i32, flags: u32) {
        driver.primary_context(device).map(|context| context.flags = flags)
    }

    fn cuDevicePrimaryCtxGetState(driver, device: i32, flags: Out<u32>, is_active: Out<i32>) {
        flags.set(driver.primary_context(device)?.flags).and(is_active.set((driver.primary.1 > 0).into()))
    }
}
