//! Contexts, and each thread's stack of them.

use std::cell::RefCell;

use crate::devices;
use crate::driver::{Driver, Handle};
use crate::limits::Limits;
use crate::pointer::{In, Out};
use crate::status::{Outcome, Status, require, supported};

#[derive(Default)]
pub struct Context {
    /// The first fault of a kernel. No later work runs.
    pub first_fault: Option<Status>,
    /// That fault, once a call has waited for work or asked about it. Every later call returns it.
    pub fault: Option<Status>,
    pub limits: Limits,
    flags: u32,
    /// How many calls of `cuCtxAttach` are still to be undone.
    attached: u32,
}

thread_local! {
    static STACK: RefCell<Vec<Handle>> = const { RefCell::new(Vec::new()) };
}

/// A program's destructors may call the driver after the thread's local storage is gone. The thread then has no
/// context.
fn with_stack<R: Default>(work: impl FnOnce(&mut Vec<Handle>) -> R) -> R {
    STACK.try_with(|stack| work(&mut stack.borrow_mut())).unwrap_or_default()
}

pub fn current() -> Option<Handle> {
    with_stack(|stack| stack.last().copied())
}

/// `CUctxCreateParams`
#[derive(Clone, Copy)]
#[repr(C)]
struct Parameters {
    affinities: usize,
    affinity_count: i32,
    /// For a context inside a graphics client's.
    graphics: usize,
}

/// At most one scheduling flag may be set.
fn check_flags(flags: u32) -> Outcome {
    const CORE_DUMPS: u32 = 0x20 | 0x40;
    require(flags < 0x100 && (flags & 7).count_ones() <= 1).and(supported(flags & CORE_DUMPS == 0))
}

fn refuse_affinities(count: i32) -> Outcome {
    if count == 0 { Ok(()) } else { Err(Status::UnsupportedExecAffinity) }
}

impl Driver {
    fn create_context(&mut self, context: Out<Handle>, flags: u32, device: i32) -> Outcome {
        devices::check(device).and(check_flags(flags)).and(require(!context.is_null()))?;
        let handle = self.contexts.add(Handle::NULL, Context { flags, ..Context::default() });
        with_stack(|stack| stack.push(handle));
        context.set(handle)
    }

    fn known_context(&self, handle: Handle) -> Outcome<&Context> {
        self.contexts.get(handle).map_err(|_| Status::InvalidContext)
    }

    /// A null handle means the calling thread's context.
    pub fn given_context(&self, handle: Handle) -> Outcome<Handle> {
        let handle = if handle == Handle::NULL { current().unwrap_or_default() } else { handle };
        self.known_context(handle).map(|_| handle)
    }

    fn destroy_context(&mut self, context: Handle) -> Outcome {
        require(context != Handle::NULL)?;
        if context == self.primary_context || self.contexts.get(context).is_err() {
            return Err(Status::InvalidContext);
        }
        self.when_idle(context, move |driver| {
            driver.clear(context);
            with_stack(|stack| stack.pop_if(|top| *top == context));
            driver.contexts.remove(context).map(drop).map_err(|_| Status::InvalidContext)
        })
    }

    /// Fails if a kernel of the context has faulted, as every later call then does.
    pub fn show_fault(&mut self, context: Handle) -> Outcome {
        let context = self.contexts.get_mut(context).map_err(|_| Status::ContextIsDestroyed)?;
        context.fault = context.first_fault;
        context.fault.map_or(Ok(()), Err)
    }

    fn synchronise_context(&mut self, context: Handle) -> Outcome {
        self.refuse_while_context_captures(context)?;
        self.when_idle(context, move |driver| driver.show_fault(context))
    }

    fn primary_context(&mut self, device: i32) -> Outcome<&mut Context> {
        devices::check(device)?;
        if self.primary_context == Handle::NULL {
            self.primary_context = self.contexts.add(Handle::NULL, Context::default());
        }
        self.contexts.get_mut(self.primary_context)
    }

    fn reset_primary_context(&mut self, device: i32) -> Outcome {
        self.primary_context(device)?;
        self.when_idle(self.primary_context, move |driver| {
            driver.clear(driver.primary_context);
            // All contexts share a library's variables here, so they stay as they are while there is another.
            if driver.contexts.values().count() == 1 && driver.queues.is_empty() {
                driver.reset_libraries();
            }
            let context = driver.primary_context(device)?;
            *context = Context { flags: context.flags, attached: context.attached, ..Context::default() };
            Ok(())
        })
    }
}

calls! {
    fn cuCtxCreate | cuCtxCreate_v2(driver, context: Out<Handle>, flags: u32, device: i32) {
        driver.create_context(context, flags, device)
    }

    fn cuCtxCreate_v3(driver, context: Out<Handle>, _affinities: In<u8>, count: i32, flags: u32, device: i32) {
        refuse_affinities(count)?;
        driver.create_context(context, flags, device)
    }

    fn cuCtxCreate_v4(driver, context: Out<Handle>, parameters: In<Parameters>, flags: u32, device: i32) {
        if let Ok(parameters) = parameters.get() {
            refuse_affinities(parameters.affinity_count).and(supported(parameters.graphics == 0))?;
        }
        driver.create_context(context, flags, device)
    }

    fn cuCtxDestroy | cuCtxDestroy_v2(driver, context: Handle) {
        driver.destroy_context(context)
    }

    fn cuCtxAttach(driver, context: Out<Handle>, flags: u32) {
        let current = require(flags == 0).and(driver.context())?;
        context.set(current).and_then(|()| driver.contexts.get_mut(current)).map(|context| context.attached += 1)
    }

    fn cuCtxDetach(driver, context: Handle) {
        match driver.known_context(context)?.attached {
            0 => driver.destroy_context(context),
            count => driver.contexts.get_mut(context).map(|context| context.attached = count - 1),
        }
    }

    fn cuCtxPushCurrent | cuCtxPushCurrent_v2(driver, context: Handle) {
        driver.known_context(context).map(|_| with_stack(|stack| stack.push(context)))
    }

    fn cuCtxPopCurrent | cuCtxPopCurrent_v2(_, context: Out<Handle>) {
        with_stack(Vec::pop).map(|popped| context.set_optional(popped)).ok_or(Status::InvalidContext)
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
        driver.given_context(context).and_then(|_| device.set(0))
    }

    fn cuCtxSynchronize(driver) {
        driver.synchronise_context(driver.context()?)
    }

    fn cuCtxResetPersistingL2Cache(driver) {
        driver.context().map(drop)
    }

    fn cuCtxSynchronize_v2(driver, context: Handle) {
        driver.synchronise_context(driver.given_context(context)?)
    }

    fn cuCtxGetFlags(driver, flags: Out<u32>) {
        flags.set(driver.known_context(driver.context()?)?.flags)
    }

    fn cuCtxSetFlags(driver, flags: u32) {
        driver.contexts.get_mut(check_flags(flags).and(driver.context())?).map(|context| context.flags = flags)
    }

    fn cuCtxGetApiVersion(driver, context: Handle, version: Out<u32>) {
        driver.given_context(context).and_then(|_| version.set(3020))
    }

    fn cuCtxGetId(driver, context: Handle, id: Out<u64>) {
        id.set(driver.given_context(context)?.0 as u64)
    }

    fn cuCtxGetCacheConfig | cuCtxGetSharedMemConfig(driver, choice: Out<i32>) {
        driver.context().and_then(|_| choice.set(0))
    }

    fn cuCtxSetCacheConfig | cuCtxSetSharedMemConfig(driver, choice: u32) {
        driver.context().and(require(choice < 4))
    }

    fn cuCtxGetStreamPriorityRange(driver, least: Out<i32>, greatest: Out<i32>) {
        driver.context()?;
        least.set_optional(0);
        greatest.set_optional(crate::streams::GREATEST_PRIORITY);
        Ok(())
    }

    /// There is only one device, so it has no peers.
    fn cuCtxEnablePeerAccess(driver, peer: Handle, flags: u32) {
        driver.context().and(driver.known_context(peer)).and(require(flags == 0)).and(Err(Status::PeerAccessUnsupported))
    }

    fn cuCtxDisablePeerAccess(driver, peer: Handle) {
        driver.context().and(driver.known_context(peer)).and(Err(Status::PeerAccessNotEnabled))
    }

    fn cuDevicePrimaryCtxRetain(driver, context: Out<Handle>, device: i32) {
        driver.primary_context(device)?;
        context.set(driver.primary_context).map(|()| driver.primary_retains += 1)
    }

    fn cuDevicePrimaryCtxRelease | cuDevicePrimaryCtxRelease_v2(driver, device: i32) {
        devices::check(device)?;
        driver.primary_retains = driver.primary_retains.checked_sub(1).ok_or(Status::InvalidContext)?;
        if driver.primary_retains == 0 { driver.reset_primary_context(device) } else { Ok(()) }
    }

    fn cuDevicePrimaryCtxReset | cuDevicePrimaryCtxReset_v2(driver, device: i32) {
        driver.reset_primary_context(device)
    }

    fn cuDevicePrimaryCtxSetFlags | cuDevicePrimaryCtxSetFlags_v2(driver, device: i32, flags: u32) {
        check_flags(flags).and(driver.primary_context(device)).map(|context| context.flags = flags)
    }

    fn cuDevicePrimaryCtxGetState(driver, device: i32, flags: Out<u32>, is_active: Out<i32>) {
        flags.set(driver.primary_context(device)?.flags).and(is_active.set((driver.primary_retains > 0).into()))
    }
}
