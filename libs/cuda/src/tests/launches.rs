//! Launches, their faults, and occupancy.

use super::*;

#[test]
fn a_kernel_sees_its_parameters_and_the_modules_variables() {
    let (module, function) = start();
    let address = buffer([1, 2, 3, 4]);
    let mut bias = 0usize;
    ok!(cuModuleGetGlobal(&raw mut bias, 0, module, c"bias".as_ptr()));
    ok!(cuMemsetD32(bias, 100, 1));
    launch(function, 3, 0, 10, address);
    assert_eq!(contents(address), [111, 112, 113, 4]);
}

#[test]
fn a_fault_spoils_its_own_context_only() {
    let (_, function) = start();
    launch(function, 5, 0, 1, buffer([0; 4]));
    assert_eq!([call!(12090 cuCtxSynchronize()), call!(12090 cuMemFree(0))], [700; 2]);
    start();
    assert_eq!(contents(buffer([5; 4])), [5; 4]);
}

#[test]
fn each_kind_of_fault_has_its_code() {
    for (statement, status) in
        [("p[4] = 0", 700), ("*(int *)((char *)p + *p) = 0", 716), ("assert(!*p)", 710), ("__trap()", 719)]
    {
        let (_, function) = start_with(&format!("__global__ void k(int *p) {{ {statement}; }}"));
        run(function, buffer([1; 4]));
        assert_eq!(call!(12090 cuStreamSynchronize(0)), status, "{statement}");
    }
}

#[test]
fn a_launch_that_cannot_start_spoils_nothing() {
    let (_, function) = start_with("__global__ void __launch_bounds__(64) k(int *p) { *p = 1; }");
    let address = buffer([0; 4]);
    let parameters = [&raw const address];
    let short = 4usize;
    let extra = [1, &raw const address as usize, 2, &raw const short as usize, 0];
    fails!(InvalidValue, cuLaunchKernel(function, 1, 1, 1, 65, 1, 1, 0, 0, parameters.as_ptr(), 0));
    fails!(InvalidValue, cuLaunchKernel(function, 0, 1, 1, 1, 1, 1, 0, 0, parameters.as_ptr(), 0));
    fails!(InvalidValue, cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 65_536, 0, parameters.as_ptr(), 0));
    fails!(InvalidValue, cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0));
    fails!(InvalidValue, cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, 0, extra.as_ptr()));
    fails!(
        CooperativeLaunchTooLarge,
        cuLaunchCooperativeKernel(function, 65, 1, 1, 1, 1, 1, 0, 0, parameters.as_ptr())
    );
    // A cluster, a node that the device may update, and an attribute that does not exist.
    let refused = [(4, [2 | 1 << 32, 1]), (13, [1, 0]), (99, [0, 0])];
    assert_eq!(refused.map(|attribute| launch_with(function, 2, address, &[attribute])), [912, 801, 1]);
    assert_eq!(contents(address), [0; 4]);
    ok!(cuFuncSetAttribute(function, 8, 65_536));
    ok!(cuLaunchKernel(function, 1, 1, 1, 64, 1, 1, 65_536, 0, parameters.as_ptr(), 0));
    assert_eq!(contents(address)[0], 1);
}

#[test]
fn occupancy_is_bounded_by_threads_blocks_and_shared_memory() {
    let (_, function) = start_with(
        "__global__ void __launch_bounds__(512) k(int *p) { __shared__ int s[2048]; s[*p] = 1; *p = s[3]; }",
    );
    let blocks =
        |threads: usize, shared: usize| made!(cuOccupancyMaxActiveBlocksPerMultiprocessor(function, threads, shared));
    assert_eq!([blocks(32, 0), blocks(200, 0), blocks(512, 0), blocks(513, 0)], [64 / 8, 1024 / 224, 2, 0]);
    assert_eq!([blocks(32, 40 << 10), blocks(32, 41 << 10)], [1, 0]);
    let mut block = 0u32;
    assert_eq!((made!(cuOccupancyMaxPotentialBlockSize(&raw mut block, function, 0, 0, 0)), block), (4 * 2, 512));
}

#[test]
fn only_a_cooperative_launch_can_synchronise_its_grid() {
    let (_, function) = start_with(
        "}\n#include <cooperative_groups.h>\nextern \"C\" { __global__ void k(int *p) {
            p[blockIdx.x] += blockIdx.x + 1; cooperative_groups::this_grid().sync(); p[2 + blockIdx.x] = p[1 - blockIdx.x]; }",
    );
    let address = buffer([0; 4]);
    let parameters = [&raw const address];
    ok!(cuLaunchCooperativeKernel(function, 2, 1, 1, 1, 1, 1, 0, 0, parameters.as_ptr()));
    assert_eq!(contents(address), [1, 2, 2, 1]);
    assert_eq!((launch_with(function, 2, address, &[(2, [1, 0])]), contents(address)), (0, [2, 4, 4, 2]));
    assert_eq!([launch_with(function, 2, address, &[]), call!(12090 cuCtxSynchronize())], [0, 719]);
}

#[test]
fn a_launch_records_the_events_among_its_attributes() {
    let (_, function) = start_with("__global__ void k(int *p) {}");
    let address = buffer([0; 4]);
    let first = made!(cuEventCreate(0));
    let second = made!(cuEventCreate(0));
    assert_eq!(launch_with(function, 1, address, &[(7, [first, 0]), (12, [second, 0])]), 0);
    ok!(cuEventSynchronize(second));
    made!(cuEventElapsedTime(first, second));
}

#[test]
fn a_kernel_reports_its_local_and_constant_memory() {
    let (_, function) = start_with(
        "__constant__ int table[10]; __global__ void k(int *p) { volatile int own[100]; own[*p] = table[*p]; *p = own[1]; }",
    );
    assert_eq!([2, 3].map(|number| made!(cuFuncGetAttribute(number, function))), [40, 400]);
}
