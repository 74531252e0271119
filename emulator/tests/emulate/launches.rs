//! Cooperative launches, clusters, and the limits of a launch.

use gpuc_emulator::{FaultKind, Kernel, Launch, Memory, Module, Settings};

use crate::{Test, kernel};

fn load(text: &str) -> (Kernel, Memory) {
    let mut memory = Memory::default();
    (Module::from_ptx("a.ptx", text, &mut memory, &Settings::default()).unwrap().kernels.remove(0), memory)
}

fn refusal(test: &Test, launch: Launch) -> Option<String> {
    let (kernel, _) = load(&test.text());
    kernel.check(&Launch { parameters: &[0; 8], ..launch }).err()
}

/// Each thread adds itself to the counter in the workspace, and waits for all.
const GRID_BARRIER: &str = "mov.u32 %r1, %envreg1; mov.u32 %r0, %envreg2; mov.b64 %d0, {%r0, %r1};
    setp.eq.u64 %p0, %d0, 0; @%p0 trap; mov.u32 %r2, %nctaid.x; atom.add.u32 %r0, [%d0+4], 1;
    wait: ld.acquire.gpu.u32 %x, [%d0+4]; setp.lt.u32 %p0, %x, %r2; @%p0 bra wait;";

#[test]
fn only_a_cooperative_launch_has_a_workspace_and_keeps_all_blocks_resident() {
    let test = kernel(1, GRID_BARRIER).in_blocks(600);
    assert_eq!(test.fault().kind, FaultKind::Trap);
    assert!(load(&test.text()).0.needs_cooperative_launch());
    assert!(!load(&kernel(1, "mov.u32 %x, %envreg3;").text()).0.needs_cooperative_launch());
    let too_large = Launch { cooperative: true, grid: [513, 1, 1], block: [1024, 1, 1], ..Launch::default() };
    assert!(refusal(&test, too_large).unwrap().contains("may have 512 of this size"));
    test.launched(|launch| launch.cooperative = true).gives(|_| 600);
}

#[test]
fn a_cooperative_block_that_waits_through_its_barrier_gives_way() {
    let body = "atom.add.u32 %r0, [arrived], 1;
        wait: bar.sync 0; ld.volatile.u32 %x, [arrived]; setp.lt.u32 %p0, %x, 5; @%p0 bra wait;";
    let test = kernel(1, body).in_blocks(5).declaring(".global .u32 arrived;");
    test.launched(|launch| launch.cooperative = true).gives(|_| 5);
}

#[test]
fn the_cluster_registers_place_each_block() {
    let reading = |register: &str| {
        let body = format!(
            "mov.u32 %r0, %ctaid.y; mad.lo.u32 %r0, %r0, 4, %me; mad.wide.u32 %cell, %r0, 4, %out; mov.u32 %x, {register};"
        );
        let test = Test { directives: ".reqnctapercluster 2, 3", ..kernel(1, &body).in_blocks(24) };
        test.launched(|launch| launch.grid = [4, 6, 1])
    };
    reading("%cluster_ctarank").gives(|block| block / 4 % 3 * 2 + block % 2);
    reading("%cluster_nctarank").gives(|_| 6);
    reading("%cluster_ctaid.y").gives(|block| block / 4 % 3);
    reading("%cluster_nctaid.y").gives(|_| 3);
    reading("%clusterid.x").gives(|block| block % 4 / 2);
    reading("%nclusterid.y").gives(|_| 2);
    let explicit = kernel(1, "mov.pred %p0, %is_explicit_cluster; selp.u32 %x, 1, 0, %p0;");
    explicit.gives(|_| 0);
    explicit.launched(|launch| launch.cluster = Some([1; 3])).gives(|_| 1);
}

#[test]
fn the_cluster_barrier_waits_for_every_thread_that_has_not_left() {
    let body = "mov.u32 %r0, %tid.x; setp.ge.u32 %p0, %r0, 35; @%p0 exit;
        st.u32 [%cell], %me; barrier.cluster.arrive; barrier.cluster.wait;
        xor.b32 %r0, %me, 192; mad.wide.u32 %d0, %r0, 4, %out; ld.u32 %x, [%d0];
        barrier.cluster.arrive; barrier.cluster.wait;";
    let test = Test { directives: ".reqnctapercluster 4", ..kernel(64, body).in_blocks(12) };
    test.gives(|me| if me % 64 < 35 { me ^ 192 } else { 0 });
}

#[test]
fn the_shared_memory_of_a_block_that_has_finished_is_gone() {
    let body = "mov.u32 %r0, s; mapa.shared::cluster.u32 %r0, %r0, 0; ld.shared::cluster.u32 %x, [%r0];";
    let test = kernel(1, body).declaring(".shared .u32 s;");
    let fault = Test { directives: ".reqnctapercluster 2", ..test.in_blocks(2) }.fault();
    assert_eq!((fault.kind, fault.block), (FaultKind::OutOfBounds, [1, 0, 0]));
    assert!(fault.message.ends_with("the cluster's block 0, which has finished"), "{fault}");
}

#[test]
fn a_cluster_must_fit_its_kernel_and_its_grid() {
    for (directives, cluster, expected) in [
        (".reqnctapercluster 4", None, "not a multiple"),
        (".reqnctapercluster 2", Some([3, 1, 1]), "needs a cluster of 2,1,1"),
        (".explicitcluster", None, "must be launched with a cluster"),
        (".maxclusterrank 2", Some([3, 1, 1]), "1 to 2 blocks"),
        ("", Some([18, 1, 1]), "1 to 8 blocks"),
        ("", Some([0, 1, 1]), "1 to 8 blocks"),
    ] {
        let launch = Launch { grid: [18, 1, 1], cluster, ..Launch::default() };
        let message = refusal(&Test { directives, ..kernel(1, "") }, launch).unwrap();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_launch_sets_its_stack_heap_and_printf_limits() {
    let allocating = |bytes: u32| {
        let body = format!("call (%d0), malloc, ({bytes}); setp.ne.u64 %p0, %d0, 0; selp.u32 %x, 1, 0, %p0;");
        kernel(1, &body).declaring(".extern .func (.param .b64 r) malloc(.param .b64 n);")
    };
    allocating(4096).launched(|launch| launch.limits.heap_bytes = 4096).gives(|_| 1);
    allocating(4097).launched(|launch| launch.limits.heap_bytes = 4096).gives(|_| 0);
    allocating(50 << 20).launched(|launch| launch.limits.heap_bytes = 64 << 20).gives(|_| 1);

    let growing = kernel(1, "alloca.u64 %d0, 2000;");
    growing.gives(|_| 0);
    assert_eq!(growing.launched(|launch| launch.limits.stack_bytes = 1024).fault().kind, FaultKind::StackOverflow);

    let printing = kernel(4, "cvta.global.u64 %d0, text; call (%r0), vprintf, (%d0, 0);").declaring(
        ".global .b8 text[3] = {97, 98, 0}; .extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);",
    );
    let outcome = printing.launched(|launch| launch.limits.printed_bytes = 5).outcome();
    assert_eq!((&outcome.printed[..], outcome.printed_too_much), (&b"abab"[..], true));
}

#[test]
fn a_kernels_local_bytes_cover_its_deepest_calls() {
    let functions = ".func leaf() { .local .b8 a[1000]; } .func small() { .local .b8 a[100]; call leaf; }
        .func large() { .local .b8 a[2000]; call leaf; }";
    let test = kernel(1, ".local .b8 own[500]; call small; call large;").declaring(functions);
    let (loaded, _) = load(&test.text());
    assert!((3500..3600).contains(&loaded.local_bytes) && !loaded.has_dynamic_stack);
    test.launched(|launch| launch.limits.stack_bytes = 0).gives(|_| 0);
    assert!(load(&kernel(1, "call again;").declaring(".func again() { call again; }").text()).0.has_dynamic_stack);
}

#[test]
fn grids_and_shared_memory_are_limited_by_the_architecture() {
    let on = |target, launch| refusal(&Test { target, ..kernel(1, "") }, launch);
    let wide = Launch { grid: [70_000, 1, 1], ..Launch::default() };
    assert!(on(20, wide).unwrap().starts_with("on sm_20, a grid of 70000,1,1"));
    assert_eq!(on(30, wide), None);
    let roomy = Launch { shared_bytes: 200 << 10, ..Launch::default() };
    assert!(on(75, roomy).unwrap().ends_with("on sm_75 a block has at most 65536"));
    assert_eq!(on(90, roomy), None);
    assert_eq!(on(75, Launch { device: gpuc_base::Arch::parse("sm_90"), ..roomy }), None);
}
