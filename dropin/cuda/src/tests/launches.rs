//! Launches, their faults, and occupancy.

use super::*;

#[test]
fn a_kernel_sees_its_parameters_and_the_modules_variables() {
    let ((module, function), address, mut bias) = (start(), buffer([1, 2, 3, 4]), 0usize);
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
    let ((_, function), address) =
        (start_with("__global__ void __launch_bounds__(64) k(int *p) { *p = 1; }"), buffer([0; 4]));
    let (parameters, short) = ([&raw const address], 4usize);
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
    let cluster = [4usize, 2 | 1 << 32, 1, 0, 0, 0, 0, 0, 0];
    let configuration = [2 | 1 << 32, 1 | 1 << 32, 1 | 1 << 32, 0, 0, cluster.as_ptr() as usize, 1];
    fails!(NotSupported, cuLaunchKernelEx(configuration.as_ptr(), function, parameters.as_ptr(), 0));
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
    assert_eq!([blocks(32, 0), blocks(200, 0), blocks(512, 0), blocks(513, 0)], [16, 2048 / 224, 4, 0]);
    assert_eq!([blocks(32, 40 << 10), blocks(32, 41 << 10)], [227 / 48, 0]);
    let mut block = 0u32;
    assert_eq!((made!(cuOccupancyMaxPotentialBlockSize(&raw mut block, function, 0, 0, 0)), block), (4 * 4, 512));
}
