//! The calls as a C program makes them, each found by `cuGetProcAddress`.

use std::ffi::{CStr, CString, c_char};

use gpuc_api_compile::{Emit, ErrorFormat, Kind, Settings, Source};

unsafe extern "system" {
    fn cuGetProcAddress_v2(
        name: *const c_char,
        function: *mut usize,
        version: i32,
        flags: u64,
        missing: *mut i32,
    ) -> i32;
}

/// The function, and why there is none.
fn look_up(name: &str, version: i32, flags: u64) -> (usize, i32) {
    let mut function = 0;
    let mut missing = 0;
    let name = CString::new(name).unwrap();
    // SAFETY: the pointers are valid.
    assert_eq!(unsafe { cuGetProcAddress_v2(name.as_ptr(), &mut function, version, flags, &mut missing) }, 0);
    (function, missing)
}

fn find(name: &str, version: i32) -> usize {
    let (function, missing) = look_up(name, version, 0);
    assert!(function != 0 && missing == 0, "{name}");
    function
}

/// Every argument goes as a word, which is how the driver's integers and pointers are passed.
macro_rules! call {
    ($version:literal $name:ident($($argument:expr),*)) => {{
        match (find(stringify!($name), $version), [$($argument as usize),*]) {
            // SAFETY: each test gives the arguments that the call documents.
            (function, words) => unsafe { apply(function, &words) },
        }
    }};
}

/// # Safety
/// The function takes these words. It does not look at those that follow.
unsafe fn apply(function: usize, given: &[usize]) -> i32 {
    type Function =
        extern "system" fn(usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize) -> i32;
    let [a, b, c, d, e, f, g, h, i, j, k, l] = std::array::from_fn(|index| given.get(index).copied().unwrap_or(0));
    // SAFETY: the caller's promise.
    unsafe { std::mem::transmute::<usize, Function>(function)(a, b, c, d, e, f, g, h, i, j, k, l) }
}

macro_rules! ok {
    ($name:ident $arguments:tt) => {
        assert_eq!(call!(12090 $name $arguments), 0, stringify!($name))
    };
}

macro_rules! fails {
    ($status:ident, $name:ident $arguments:tt) => {
        assert_eq!(call!(12090 $name $arguments), crate::status::Status::$status as i32, stringify!($name))
    };
}

/// Makes a call, and returns the value that it writes through its first parameter.
macro_rules! made {
    ($name:ident($($argument:expr),*)) => {{
        let mut result = 0usize;
        ok!($name(&raw mut result $(, $argument)*));
        result
    }};
}

mod captures;
mod devices;
mod graphs;
mod launches;
mod legacy;
mod linking;
mod memory;
mod streams;

const ADD: &CStr = c".version 7.0 .target sm_75 .address_size 64 .global .u32 bias;
    .entry add(.param .u32 amount, .param .u64 buffer) { .reg .b32 a, b; .reg .b64 p;
    ld.param.u64 p, [buffer]; mov.u32 a, %tid.x; mad.wide.u32 p, a, 4, p; ld.param.u32 a, [amount]; ld.u32 b, [bias];
    add.u32 a, a, b; red.add.u32 [p], a; }";

/// A new context, and in it the module and its kernel.
fn start() -> (usize, usize) {
    let mut context = 0usize;
    let mut module = 0usize;
    let mut function = 0usize;
    ok!(cuInit(0));
    ok!(cuCtxCreate(&raw mut context, 0, 0, 0));
    ok!(cuModuleLoadData(&raw mut module, ADD.as_ptr()));
    ok!(cuModuleGetFunction(&raw mut function, module, c"add".as_ptr()));
    (module, function)
}

/// C source as an image, with a zero after it.
fn image(text: &str, emit: Emit) -> Vec<u8> {
    let mut settings = Settings::default();
    settings.relocatable = true;
    let compilation = gpuc_api_compile::compile(
        &[Source::new("k.cu", Kind::Cuda, format!("extern \"C\" {{ {text} }}"))],
        emit,
        &settings,
    );
    [
        compilation.output.unwrap_or_else(|| panic!("{}", compilation.messages.render(ErrorFormat::Short, false))),
        vec![0],
    ]
    .concat()
}

/// A new context, and in it the module and its kernel `k`.
fn start_with(text: &str) -> (usize, usize) {
    start();
    let image = image(text, Emit::Ptx);
    let module = made!(cuModuleLoadData(image.as_ptr()));
    (module, made!(cuModuleGetFunction(module, c"k".as_ptr())))
}

/// Runs one thread, with one pointer.
fn run(function: usize, address: usize) {
    let parameters = [&raw const address];
    ok!(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, parameters.as_ptr(), 0));
}

/// Launches blocks of one thread with one pointer and these attributes, and gives the status.
fn launch_with(function: usize, blocks: usize, address: usize, attributes: &[(usize, [usize; 2])]) -> i32 {
    let listed: Vec<[usize; 9]> =
        attributes.iter().map(|&(id, [low, high])| [id, low, high, 0, 0, 0, 0, 0, 0]).collect();
    let configuration = [blocks | 1 << 32, 1 | 1 << 32, 1 | 1 << 32, 0, 0, listed.as_ptr() as usize, listed.len()];
    let parameters = [&raw const address];
    call!(12090 cuLaunchKernelEx(configuration.as_ptr(), function, parameters.as_ptr(), 0))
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
fn wrong_arguments_get_the_drivers_codes() {
    let (module, function) = start();
    let address = buffer([0; 4]);
    let mut result = [0usize; 4];
    let out = result.as_mut_ptr();
    assert_eq!(call!(12090 cuMemcpyDtoH(out, address + 4, 16)), 1);
    assert_eq!(call!(12090 cuMemFree(address + 4)), 1);
    assert_eq!(call!(12090 cuMemAlloc(out, 1usize << 50)), 2);
    assert_eq!(call!(12090 cuDeviceGet(out, 1)), 101);
    assert_eq!(call!(12090 cuModuleGetFunction(out, module, c"none".as_ptr())), 500);
    assert_eq!(call!(12090 cuMemCreate(out, 0)), 801);
    ok!(cuModuleUnload(module));
    assert_eq!(call!(12090 cuLaunch(function)), 400);
}

#[test]
fn a_name_means_the_function_of_the_version_asked_for() {
    for (version, suffix) in [(11_030, "v2"), (11_080, "v3"), (12_080, "v4"), (13_000, "v4")] {
        assert_eq!(find("cuCtxCreate", version), find(&format!("cuCtxCreate_{suffix}"), 13_000), "{version}");
    }
    assert_ne!(find("cuMemAlloc", 3010), find("cuMemAlloc", 3020));
    assert_eq!([look_up("cuNoSuchCall", 13_000, 0), look_up("cuGraphCreate", 9000, 0)], [(0, 1), (0, 2)]);
    fails!(InvalidValue, cuGetProcAddress(c"cuInit".as_ptr(), [0usize].as_mut_ptr(), 13_010, 0, 0));
}

#[test]
fn every_code_has_a_name() {
    for (code, expected) in [(700, c"CUDA_ERROR_ILLEGAL_ADDRESS"), (803, c"CUDA_ERROR_SYSTEM_DRIVER_MISMATCH")] {
        let mut name: *const c_char = std::ptr::null();
        ok!(cuGetErrorName(code, &raw mut name));
        // SAFETY: the call gives a static C string.
        assert_eq!(unsafe { CStr::from_ptr(name) }, expected);
    }
}

#[test]
fn an_attached_context_ends_at_the_last_detach() {
    start();
    let context = made!(cuCtxAttach(0));
    ok!(cuCtxDetach(context));
    ok!(cuCtxSynchronize());
    ok!(cuCtxDetach(context));
    fails!(InvalidContext, cuCtxSynchronize());
}

#[test]
fn a_host_function_may_not_call_the_driver() {
    extern "system" fn synchronise(status: &mut i32) {
        // SAFETY: the address that was put there takes no arguments.
        *status = unsafe { apply(*SYNCHRONISE, &[]) };
    }
    static SYNCHRONISE: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| find("cuCtxSynchronize", 12_090));
    start();
    std::sync::LazyLock::force(&SYNCHRONISE);
    let mut status = 0;
    ok!(cuLaunchHostFunc(0, synchronise as *const (), &raw mut status));
    ok!(cuCtxSynchronize());
    assert_eq!(status, 800);
}
