//! The calls as a C program makes them, each found by `cuGetProcAddress`.

use std::ffi::{CStr, CString, c_char};

unsafe extern "system" {
    fn cuGetProcAddress_v2(
        name: *const c_char,
        function: *mut usize,
        version: i32,
        flags: u64,
        missing: *mut i32,
    ) -> i32;
}

fn find(name: &str, version: i32) -> usize {
    let (mut function, mut missing, name) = (0, 0, CString::new(name).unwrap());
    // SAFETY: the pointers are valid.
    assert_eq!(unsafe { cuGetProcAddress_v2(name.as_ptr(), &mut function, version, 0, &mut missing) }, 0);
    assert_eq!(missing, i32::from(function == 0));
    function
}

/// Every argument goes as a word, which is how the driver's integers and pointers are passed.
macro_rules! call {
    ($version:literal $name:ident($($argument:expr),*)) => {{
        let (function, words) = (find(stringify!($name), $version), [$($argument as usize),*]);
        // SAFETY: each test gives the arguments that the call documents.
        unsafe { apply(function, &words) }
    }};
}

/// # Safety
/// The function takes these words. It does not look at those that follow.
unsafe fn apply(function: usize, given: &[usize]) -> i32 {
    type Function =
        extern "system" fn(usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize) -> i32;
    let [a, b, c, d, e, f, g, h, i, j, k] = std::array::from_fn(|index| given.get(index).copied().unwrap_or(0));
    // SAFETY: the caller's promise.
    unsafe { std::mem::transmute::<usize, Function>(function)(a, b, c, d, e, f, g, h, i, j, k) }
}

macro_rules! ok {
    ($name:ident $arguments:tt) => {
        assert_eq!(call!(12090 $name $arguments), 0, stringify!($name))
    };
}

const ADD: &CStr = c".version 7.0 .target sm_75 .address_size 64 .global .u32 bias;
    .entry add(.param .u32 amount, .param .u64 buffer) { .reg .b32 a, b; .reg .b64 p;
    ld.param.u64 p, [buffer]; mov.u32 a, %tid.x; mad.wide.u32 p, a, 4, p; ld.param.u32 a, [amount]; ld.u32 b, [bias];
    add.u32 a, a, b; red.add.u32 [p], a; }";

/// A new context, and in it the module and its kernel.
fn start() -> (usize, usize) {
    let (mut context, mut module, mut function) = (0usize, 0usize, 0usize);
    ok!(cuInit(0));
    ok!(cuCtxCreate(&raw mut context, 0, 0));
    ok!(cuModuleLoadData(&raw mut module, ADD.as_ptr()));
    ok!(cuModuleGetFunction(&raw mut function, module, c"add".as_ptr()));
    (module, function)
}

fn buffer(words: [u32; 4]) -> usize {
    let mut address = 0usize;
    ok!(cuMemAlloc(&raw mut address, 16));
    ok!(cuMemcpyHtoD(address, words.as_ptr(), 16));
    address
}

fn contents(address: usize) -> [u32; 4] {
    let mut words = [0; 4];
    ok!(cuMemcpyDtoH(words.as_mut_ptr(), address, 16));
    words
}

fn launch(function: usize, threads: u32, stream: usize, amount: u32, address: usize) {
    let parameters = [(&raw const amount).cast::<u8>(), (&raw const address).cast()];
    ok!(cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, 0, stream, parameters.as_ptr(), 0));
}

#[test]
fn a_kernel_sees_its_parameters_and_the_modules_variables() {
    let ((module, function), address, mut bias) = (start(), buffer([1, 2, 3, 4]), 0usize);
    ok!(cuModuleGetGlobal(&raw mut bias, 0, module, c"bias".as_ptr()));
    ok!(cuMemsetD32(bias, 100, 1));
    launch(function, 3, 0, 10, address);
    assert_eq!(contents(address), [111, 112, 113, 4]);
}

#[test]
fn the_old_calls_launch_on_32_bit_addresses() {
    let ((_, function), mut address, mut words) = (start(), [0u32, 0xdead], [0u32; 2]);
    assert_eq!(call!(2000 cuMemAlloc(address.as_mut_ptr(), 8)), 0);
    ok!(cuParamSeti(function, 0, 7));
    ok!(cuParamSeti(function, 8, address[0]));
    ok!(cuParamSetSize(function, 16));
    ok!(cuFuncSetBlockShape(function, 2, 1, 1));
    ok!(cuLaunchGrid(function, 3, 1));
    assert_eq!(call!(2000 cuMemcpyDtoH(words.as_mut_ptr(), address[0], 8)), 0);
    assert_eq!((words, address[1]), ([21, 21], 0xdead));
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
fn a_captured_graph_runs_only_when_launched() {
    let ((_, function), address) = (start(), buffer([0; 4]));
    let (mut stream, mut graph, mut instance) = (0usize, 0usize, 0usize);
    ok!(cuStreamCreate(&raw mut stream, 0));
    ok!(cuStreamBeginCapture(stream, 0));
    launch(function, 2, stream, 3, address);
    ok!(cuStreamEndCapture(stream, &raw mut graph));
    ok!(cuGraphInstantiateWithFlags(&raw mut instance, graph, 0));
    assert_eq!(contents(address), [0; 4]);
    ok!(cuGraphLaunch(instance, stream));
    ok!(cuGraphLaunch(instance, stream));
    assert_eq!(contents(address), [6, 6, 0, 0]);
}

#[test]
fn a_copy_of_rows_keeps_to_its_pitches() {
    start();
    let (address, mut column) = (buffer([1, 2, 3, 4]), [0u32; 2]);
    let copy = [4, 0, 2, 0, address, 0, 8, 0, 0, 1, column.as_mut_ptr() as usize, 0, 0, 4, 4, 2];
    ok!(cuMemcpy2D(copy.as_ptr()));
    assert_eq!(column, [2, 4]);
}

#[test]
fn wrong_arguments_get_the_drivers_codes() {
    let ((module, function), address, mut result) = (start(), buffer([0; 4]), [0usize; 4]);
    let out = result.as_mut_ptr();
    assert_eq!(call!(12090 cuMemcpyDtoH(out, address + 4, 16)), 1);
    assert_eq!(call!(12090 cuMemFree(address + 4)), 1);
    assert_eq!(call!(12090 cuMemAlloc(out, 1usize << 50)), 2);
    assert_eq!(call!(12090 cuDeviceGet(out, 1)), 101);
    assert_eq!(call!(12090 cuModuleGetFunction(out, module, c"none".as_ptr())), 500);
    assert_eq!(call!(12090 cuMemPoolCreate(out, 0)), 801);
    ok!(cuModuleUnload(module));
    assert_eq!(call!(12090 cuLaunch(function)), 400);
}

#[test]
fn a_wrong_module_is_explained_in_the_log() {
    start();
    let (mut log, mut module) = ([0u8; 200], 0usize);
    let (options, mut values) = ([5, 6], [log.as_mut_ptr() as usize, log.len()]);
    let text = c".version 7.0\n.entry k() { nonsense; }";
    assert_eq!(
        call!(12090 cuModuleLoadDataEx(&raw mut module, text.as_ptr(), 2, options.as_ptr(), values.as_mut_ptr())),
        218
    );
    assert!(String::from_utf8_lossy(&log[..values[1]]).starts_with("<module>:2:"));
}

#[test]
fn a_name_means_the_function_of_the_version_asked_for() {
    assert_eq!(find("cuCtxCreate", 12_090), find("cuCtxCreate_v2", 12_090));
    assert_eq!(find("cuCtxCreate", 13_000), find("cuCtxCreate_v4", 13_000));
    assert_ne!(find("cuMemAlloc", 3010), find("cuMemAlloc", 3020));
    assert_eq!(find("cuNoSuchCall", 13_000), 0);
}
