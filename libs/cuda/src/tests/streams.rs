//! The order among streams. A stream is held up by making it wait for a word of pinned memory.

use std::sync::atomic::{AtomicU32, Ordering};

use super::*;

const NON_BLOCKING: usize = 1;
const NOT_READY: i32 = 600;

/// Holds a stream up until the word that this returns is at least 1.
fn hold(stream: usize) -> &'static AtomicU32 {
    let word = made!(cuMemHostAlloc(4, 0));
    ok!(cuStreamWaitValue32(stream, word, 1, 0));
    // SAFETY: the memory is aligned, and is never freed.
    unsafe { AtomicU32::from_ptr(std::ptr::with_exposed_provenance_mut(word)) }
}

#[test]
fn the_legacy_stream_is_ordered_with_blocking_streams_only() {
    let (_, function) = start();
    let address = buffer([0; 4]);
    let [blocking, free] = [0, NON_BLOCKING].map(|flags| made!(cuStreamCreate(flags)));
    for (held, follower) in [(0, blocking), (blocking, 0)] {
        let gate = hold(held);
        launch(function, 1, follower, 1, address);
        launch(function, 1, free, 10, address + 4);
        ok!(cuStreamSynchronize(free));
        assert_eq!(call!(12090 cuStreamQuery(follower)), NOT_READY);
        gate.store(1, Ordering::Release);
        ok!(cuStreamSynchronize(follower));
    }
    assert_eq!(contents(address), [2, 20, 0, 0]);
}

#[test]
fn a_wait_is_for_the_record_that_came_before_it() {
    start();
    let [first, second, third] = [(); 3].map(|()| made!(cuStreamCreate(NON_BLOCKING)));
    let event = made!(cuEventCreate(0));
    let gate = hold(first);
    ok!(cuEventRecord(event, first));
    ok!(cuStreamWaitEvent(second, event, 0));
    ok!(cuEventRecord(event, third));
    assert_eq!([call!(12090 cuEventQuery(event)), call!(12090 cuStreamQuery(second))], [0, NOT_READY]);
    ok!(cuStreamWriteValue32(third, gate.as_ptr(), 7, 0));
    ok!(cuStreamSynchronize(second));
}

#[test]
fn queued_work_keeps_what_is_freed_after_it() {
    let (module, function) = start();
    let address = buffer([0; 4]);
    let gate = hold(0);
    let scratch = made!(cuMemAllocAsync(16, 0));
    let mut words = [1u32, 2, 3, 4];
    ok!(cuMemcpyHtoDAsync(scratch, words.as_mut_ptr(), 16, 0));
    words.fill(0);
    launch(function, 2, 0, 10, scratch);
    ok!(cuMemcpyDtoD(address, scratch, 16));
    ok!(cuMemFreeAsync(scratch, 0));
    ok!(cuModuleUnload(module));
    gate.store(1, Ordering::Release);
    assert_eq!(contents(address), [11, 12, 3, 4]);
}

#[test]
fn a_fault_stops_the_other_streams_and_reaches_callbacks() {
    extern "system" fn keep_status(_: usize, status: u32, kept: &AtomicU32) {
        kept.store(status, Ordering::Relaxed);
    }
    let (_, function) = start();
    let [first, second] = [(); 2].map(|()| made!(cuStreamCreate(0)));
    let kept = AtomicU32::new(0);
    hold(first);
    ok!(cuStreamAddCallback(first, keep_status as *const (), &raw const kept, 0));
    launch(function, 1, second, 1, 0);
    fails!(IllegalAddress, cuStreamSynchronize(first));
    assert_eq!(kept.load(Ordering::Relaxed), 700);
}

#[test]
fn a_pool_counts_its_memory_and_keeps_to_its_limit() {
    start();
    // Pinned memory on the device, and at most 100 bytes.
    let properties = [1, 1, 0, 100, 0, 0, 0, 0, 0, 0, 0usize];
    let pool = made!(cuMemPoolCreate(properties.as_ptr()));
    let address = made!(cuMemAllocFromPoolAsync(60, pool, 0));
    assert_eq!(made!(cuPointerGetAttribute(17, address + 8)), pool);
    fails!(OutOfMemory, cuMemAllocFromPoolAsync([0usize].as_mut_ptr(), 60, pool, 0));
    ok!(cuMemFree(address));
    made!(cuMemAllocFromPoolAsync(50, pool, 0));
    let mut used = [0u64; 2];
    ok!(cuMemPoolGetAttribute(pool, 7, &raw mut used[0]));
    ok!(cuMemPoolGetAttribute(pool, 8, &raw mut used[1]));
    assert_eq!(used, [50, 60]);
}
