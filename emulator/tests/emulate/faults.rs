//! What is reported for a faulty kernel or module.

use std::sync::atomic::AtomicBool;

use gpuc_emulator::{FaultKind, Launch, Memory, Module, Settings};

use crate::kernel;

#[test]
fn a_bad_access_names_the_line_the_thread_and_the_buffer() {
    let fault = kernel(64, "ld.u32 %x, [%cell+8];").in_blocks(3).fault();
    let expected = "test.ptx:2: thread (62,0,0) of block (2,0,0): \
                    out-of-bounds read of 4 bytes at offset 768 of `out`, which has 768 bytes";
    assert_eq!(fault.to_string(), expected);
}

#[test]
fn the_earliest_faulty_block_is_reported_at_its_source_line() {
    let test =
        kernel(32, ".loc 1 17 3\nsetp.ge.u32 %p0, %me, 100; @%p0 st.u8 [%out-1], 0;").declaring(".file 1 \"a.c\"");
    let fault = test.in_blocks(50).fault();
    assert_eq!((fault.place.to_string(), fault.block, fault.thread), ("a.c:17".to_owned(), [3, 0, 0], [4, 0, 0]));
    assert_eq!(fault.message, "out-of-bounds write of 1 byte at offset -1 of `out`, which has 6400 bytes");
}

#[test]
fn every_space_has_bounds() {
    let declarations = ".shared .u32 tile[4]; .const .u32 table[2]; .local .u32 own[3];";
    for (body, ending) in [
        ("ld.shared.u32 %x, [tile+16];", "of shared memory, which has 16 bytes"),
        ("cvta.shared.u64 %d0, tile; st.u32 [%d0+16], 1;", "of shared memory, which has 16 bytes"),
        ("ld.const.u32 %x, [table+8];", "of constant memory, which has 8 bytes"),
        ("st.local.u32 [own+12], 1;", "of local memory, which has 12 bytes"),
        ("ld.param.u32 %x, [out+8];", "of the read-only parameter bank, which has 8 bytes"),
        ("ld.u32 %x, [0];", "through a null pointer"),
        ("and.b64 %d0, %out, 0xffffffff; ld.u32 %x, [%d0];", "which is in no buffer"),
    ] {
        let fault = kernel(32, body).declaring(declarations).fault();
        assert!(fault.kind == FaultKind::OutOfBounds && fault.message.ends_with(ending), "{body}: {fault}");
    }
}

#[test]
fn each_kind_of_fault_is_told_apart() {
    let declarations = ".func forever() { call forever; } .extern .func missing();";
    for (body, kind) in [
        ("ld.u32 %x, [%out+2];", FaultKind::Misaligned),
        ("call forever;", FaultKind::StackOverflow),
        ("alloca.u64 %d0, 600000;", FaultKind::StackOverflow),
        ("shape: .callprototype _ (); call %out, shape;", FaultKind::BadTarget),
        ("shr.u32 %r0, %me, 5; bar.sync %r0;", FaultKind::Deadlock),
        ("setp.eq.u32 %p0, %me, 0; @%p0 bar.warp.sync 3; bar.sync 0;", FaultKind::Deadlock),
        ("trap;", FaultKind::Trap),
        ("call missing;", FaultKind::Unsupported),
    ] {
        assert_eq!(kernel(64, body).declaring(declarations).fault().kind, kind, "{body}");
    }
}

#[test]
fn an_instruction_that_is_not_emulated_is_refused_by_name() {
    let fault = kernel(1, "tcgen05.wait::ld.sync.aligned;").fault();
    assert_eq!(fault.message, "the emulator cannot run `tcgen05.wait::ld.sync.aligned`");
}

#[test]
fn an_endless_kernel_stops_when_told() {
    let mut memory = Memory::default();
    let module =
        Module::from_ptx("a.ptx", ".entry k() {\nspin: bra spin; }", &mut memory, &Settings::default()).unwrap();
    let launch = Launch { stop: Some(&AtomicBool::new(true)), ..Launch::default() };
    let fault = module.kernels[0].launch(&memory, &launch).unwrap().fault.unwrap();
    assert_eq!((fault.kind, fault.place.to_string()), (FaultKind::Stopped, "a.ptx:2".to_owned()));
}

#[test]
fn a_wrong_module_is_refused_at_its_line() {
    for (body, expected) in [
        ("add.u32 %x, %r20, 1;", "`%r20` is not declared"),
        ("add.u64 %x, %d0, 1;", "this register is .b32, but .u64 is needed"),
        ("@%x bra nowhere;", "a guard must be a predicate"),
        ("ld.v2.u32 {%r0}, [%out];", "`ld.v2.u32` needs 2 values here"),
        (".shared .b8 huge[99999999999];", "with `huge`, .shared variables take more than 232448 bytes"),
    ] {
        let loaded = Module::from_ptx("a.ptx", &kernel(1, body).text(), &mut Memory::default(), &Settings::default());
        let error = loaded.err().unwrap().to_string();
        assert!(error.starts_with("a.ptx:2:") && error.contains(expected), "{error}");
    }
}

#[test]
fn a_block_that_waits_for_a_faulty_one_gives_up() {
    let body =
        "setp.eq.u32 %p0, %me, 1; @%p0 trap; wait: ld.volatile.u32 %x, [%out]; setp.eq.u32 %p0, %x, 0; @%p0 bra wait;";
    assert_eq!(kernel(1, body).in_blocks(2).fault().block, [1, 0, 0]);
}

#[test]
fn a_stop_is_heeded_before_a_wide_printf_is_formatted() {
    static STOP: AtomicBool = AtomicBool::new(true);
    let format = ".global .b8 text[9] = {37, 57, 57, 57, 57, 57, 57, 100, 0};
        .extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);";
    let test = kernel(1, "cvta.global.u64 %d0, text; call (%r0), vprintf, (%d0, %out);").declaring(format);
    assert_eq!(test.outcome().printed.len(), 999_999);
    let outcome = test.launched(|launch| launch.stop = Some(&STOP)).outcome();
    assert_eq!((outcome.fault.unwrap().kind, outcome.printed.len()), (FaultKind::Stopped, 0));
}
