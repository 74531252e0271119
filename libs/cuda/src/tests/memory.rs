//! Copies, fills, and memory that the host shares.

use super::*;

#[test]
fn a_copy_of_rows_keeps_to_its_pitches() {
    start();
    let address = buffer([1, 2, 3, 4]);
    let mut column = [0u32; 2];
    let copy = [4, 0, 2, 0, address, 0, 8, 0, 0, 1, column.as_mut_ptr() as usize, 0, 0, 4, 4, 2];
    ok!(cuMemcpy2D(copy.as_ptr()));
    assert_eq!(column, [2, 4]);
}

#[test]
fn rows_wider_than_their_pitch_or_their_buffer_are_refused() {
    start();
    let address = buffer([0; 4]);
    let mut host = [0u32; 16];
    for (x, width, height) in [(4, 8, 2), (0, 8, 3), (0, usize::MAX, usize::MAX)] {
        let copy = [x, 0, 2, 0, address, 0, 8, 0, 0, 1, host.as_mut_ptr() as usize, 0, 0, 16, width, height];
        fails!(InvalidValue, cuMemcpy2D(copy.as_ptr()));
    }
}

#[test]
fn a_box_is_copied_out_of_a_pitched_volume() {
    start();
    let mut pitch = 0usize;
    let mut corner = [0u16; 4];
    let volume = made!(cuMemAllocPitch(&raw mut pitch, 6, 3 * 3, 4));
    for row in 0..9 {
        ok!(cuMemsetD2D16(volume + row * pitch + 2, pitch, 100 + row, 1, 1));
    }
    let from = [2, 1, 1, 0, 2, 0, volume, 0, 0, pitch, 3];
    let to = [0, 0, 0, 0, 1, corner.as_mut_ptr() as usize, 0, 0, 0, 2, 2];
    let copy = [&from[..], &to, &[2, 2, 2]].concat();
    ok!(cuMemcpy3D(copy.as_ptr()));
    assert_eq!(corner, [104, 105, 107, 108]);
}

#[test]
fn managed_and_host_memory_have_one_address() {
    let (_, function) = start();
    for (address, is_managed) in [(made!(cuMemAllocManaged(16, 1)), true), (made!(cuMemHostAlloc(16, 2)), false)] {
        let words = std::ptr::with_exposed_provenance_mut::<[u32; 4]>(address);
        // SAFETY: the driver gave these 16 bytes to the host.
        unsafe { words.write([1, 2, 3, 4]) };
        launch(function, 2, 0, 10, address);
        ok!(cuCtxSynchronize());
        // SAFETY: as above.
        assert_eq!(unsafe { words.read() }, [11, 12, 3, 4]);
        assert_eq!(made!(cuPointerGetAttribute(8, address + 4)), usize::from(is_managed));
        assert_eq!(call!(8000 cuMemPrefetchAsync(address, 16, 0, 0)), i32::from(!is_managed));
        assert_eq!(call!(12090 cuMemFree(address)), i32::from(!is_managed));
    }
}

#[test]
fn kernels_and_copies_see_registered_memory_as_it_is_now() {
    let (_, function) = start();
    let mut words = [1u32, 2, 3, 4];
    let host = words.as_mut_ptr();
    ok!(cuMemHostRegister(host, 16, 2));
    fails!(HostMemoryAlreadyRegistered, cuMemHostRegister(host as usize + 8, 16, 0));
    let address = made!(cuMemHostGetDevicePointer(host, 0));
    // SAFETY: it is the array's first element.
    unsafe { host.write(50) };
    ok!(cuMemsetD32(address + 4, 60, 1));
    launch(function, 3, 0, 1, address);
    assert_eq!(contents(address), [51, 61, 4, 4]);
    ok!(cuMemHostUnregister(host));
    fails!(HostMemoryNotRegistered, cuMemHostUnregister(host));
    assert_eq!(words, [51, 61, 4, 4]);
}

#[test]
fn a_texture_reference_reads_what_is_bound_to_it() {
    start();
    let text = c".version 7.0 .target sm_75 .address_size 64 .global .texref t; .entry k(.param .u64 buffer) {
        .reg .b32 a, b, c, d; .reg .b64 p; ld.param.u64 p, [buffer]; mov.u32 a, 2;
        tex.1d.v4.u32.s32 {a, b, c, d}, [t, {a}]; st.u32 [p], a; }";
    let module = made!(cuModuleLoadData(text.as_ptr()));
    let function = made!(cuModuleGetFunction(module, c"k".as_ptr()));
    let reference = made!(cuModuleGetTexRef(module, c"t".as_ptr()));
    let address = buffer([5, 6, 7, 8]);
    ok!(cuTexRefSetAddress(0, reference, address, 16));
    ok!(cuTexRefSetFormat(reference, 3, 1));
    ok!(cuTexRefSetFlags(reference, 1));
    run(function, address);
    assert_eq!(contents(address), [7, 6, 7, 8]);
}

#[test]
fn the_host_reaches_a_managed_variable() {
    let (module, function) = start_with("__managed__ int count = 4; __global__ void k(int *) { count *= 3; }");
    let count = std::ptr::with_exposed_provenance_mut::<i32>(made!(cuModuleGetGlobal(0, module, c"count".as_ptr())));
    // SAFETY: the variable lives as long as its module.
    unsafe { *count += 1 };
    run(function, 0);
    ok!(cuCtxSynchronize());
    // SAFETY: as above.
    assert_eq!(unsafe { *count }, 15);
}

#[test]
fn a_texture_must_be_aligned() {
    start();
    let address = made!(cuMemAlloc(4096));
    let create = |kind: usize, start: usize, pitch: usize, flags: u32| {
        let resource = [kind, start, 3 | 1 << 32, 8, 2, pitch];
        let mut sampling = [0u32; 26];
        sampling[4] = flags;
        call!(12090 cuTexObjectCreate([0usize].as_mut_ptr(), resource.as_ptr(), sampling.as_ptr(), 0))
    };
    assert_eq!([address, address + 512, address + 256, 512].map(|start| create(2, start, 0, 0)), [0, 0, 1, 1]);
    assert_eq!([(0, 64), (32, 64), (0, 48), (0, 0)].map(|(at, pitch)| create(3, address + at, pitch, 0)), [0, 1, 1, 1]);
    assert_eq!([0x10, 0x80].map(|flags| create(2, address, 0, flags)), [801, 1]);

    let module = made!(cuModuleLoadData(c".version 7.0 .target sm_75 .address_size 64 .global .texref t;".as_ptr()));
    let reference = made!(cuModuleGetTexRef(module, c"t".as_ptr()));
    assert_eq!(made!(cuTexRefSetAddress(reference, address + 520, 16)), 8);
    fails!(InvalidValue, cuTexRefSetAddress(0, reference, address + 520, 16));
}

#[test]
fn every_attribute_of_a_list_is_given_for_any_pointer() {
    start();
    for (address, size) in [(buffer([0; 4]), 16), (12_345, 0)] {
        // The pool, the kinds of handle for sharing, and the size.
        let numbers = [17, 14, 12];
        let mut values = [9u64; 3];
        let info = values.each_mut().map(std::ptr::from_mut);
        ok!(cuPointerGetAttributes(3, numbers.as_ptr(), info.as_ptr(), address));
        assert_eq!(values, [0, 0, size]);
    }
}
