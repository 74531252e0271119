//! A stand-in for NVIDIA's driver, which `driver.rs` builds. Its device memory is the host's, it takes only PTX,
//! and its one kernel writes what the launch was given into the last parameter.

use std::ffi::{CStr, c_char};

macro_rules! calls {
    ($($name:ident($($parameter:tt: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> i32 {
            unsafe { $body }
        }
    )*};
}

calls! {
    cuInit(_: u32) { 0 }
    cuDeviceGet(device: *mut i32, _: i32) { *device = 5; 0 }
    cuDeviceGetName(name: *mut c_char, _: i32, device: i32) { name.copy_from(c"Mock".as_ptr(), 5); device - 5 }
    cuCtxCreate_v2(context: *mut usize, _: u32, device: i32) { *context = 1; device - 5 }
    cuCtxDestroy_v2(_: usize) { 0 }
    cuCtxSynchronize() { if std::env::var_os("MOCK_FAULT").is_some() { 700 } else { 0 } }
    cuGetErrorString(status: i32, text: *mut *const c_char) { *text = if status == 700 { c"illegal address" } else { c"no binary" }.as_ptr(); 0 }
    cuModuleLoadDataEx(module: *mut usize, image: *const c_char, _: u32, _: *const i32, _: *const usize) {
        *module = 2;
        if CStr::from_ptr(image).to_string_lossy().contains(".entry saxpy") { 0 } else { 209 }
    }
    cuModuleGetFunction(function: *mut usize, module: usize, name: *const c_char) {
        *function = 3;
        if module == 2 && CStr::from_ptr(name) == c"saxpy" { 0 } else { 500 }
    }
    cuMemAlloc_v2(address: *mut *mut u64, bytes: usize) { *address = vec![0; bytes].leak().as_mut_ptr(); 0 }
    cuMemcpyHtoD_v2(to: *mut u8, from: *const u8, bytes: usize) { to.copy_from(from, bytes); 0 }
    cuMemcpyDtoH_v2(to: *mut u8, from: *const u8, bytes: usize) { to.copy_from(from, bytes); 0 }
    cuEventCreate(event: *mut usize, _: u32) { *event = 4; 0 }
    cuEventRecord(_: usize, _: usize) { 0 }
    cuEventElapsedTime(milliseconds: *mut f32, _: usize, _: usize) { *milliseconds = 250.0; 0 }
    cuLaunchKernel(function: usize, _: u32, grid_y: u32, _: u32, block_x: u32, _: u32, _: u32, shared: u32, _: usize, parameters: *const *const u8, _: usize) {
        let [n, a, x, y] = *parameters.cast::<[*const u8; 4]>();
        let given = [*n.cast::<i32>() as f32, *a.cast::<f32>(), *(*x.cast::<*const f32>()).add(1), grid_y as f32, block_x as f32, shared as f32];
        (*y.cast::<*mut [f32; 6]>()).write(given);
        function as i32 - 3
    }
}
