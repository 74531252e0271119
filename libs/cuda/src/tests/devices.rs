//! What follows the device's architecture, and the limits of a context.

use super::*;

/// Returns whether this process has these environment variables. If it does not, the calling test is run again in a
/// process that does.
fn is_under(variables: &[(&str, &str)]) -> bool {
    let is_again = std::env::var_os("GPUC_TEST_AGAIN").is_some();
    if !is_again {
        let mut command = std::process::Command::new(std::env::current_exe().unwrap());
        command.args(["--exact", std::thread::current().name().unwrap()]).env("GPUC_TEST_AGAIN", "1");
        let output = command.envs(variables.iter().copied()).output().unwrap();
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(said.contains("1 passed"), "{variables:?}: {said}");
    }
    is_again
}

/// The grid's width, the threads and the shared memory of a multiprocessor, a block's opt-in shared memory and its
/// registers, the alignment of textures, and whether there are cooperative and cluster launches.
fn attributes() -> [usize; 8] {
    ok!(cuInit(0));
    [5, 39, 81, 97, 12, 14, 95, 120].map(|number| made!(cuDeviceGetAttribute(number, 0)))
}

fn ptx_for(target: &str, directives: &str) -> CString {
    let body = ".reg .b64 p; .reg .b32 n; ld.param.u64 p, [out]; mov.u32 n, %cluster_nctarank; st.u32 [p], n;";
    let head = format!(".version 8.0\n.target {target}\n.address_size 64\n");
    CString::new(format!("{head}.entry k(.param .u64 out) {directives} {{ {body} }}")).unwrap()
}

#[test]
fn the_default_device_is_turing() {
    assert_eq!(attributes(), [i32::MAX as usize, 1024, 64 << 10, 64 << 10, 64 << 10, 512, 1, 0]);
    let (_, function) = start();
    fails!(InvalidValue, cuFuncSetAttribute(function, 8, 200 << 10));
    let ptx = ptx_for("sm_90a", "");
    let mut module = 0usize;
    let fatbin = gpuc_api_compile::foreign::fatbin_of(ptx.to_str().unwrap());
    fails!(InvalidPtx, cuModuleLoadData(&raw mut module, ptx.as_ptr()));
    fails!(NoBinaryForGpu, cuModuleLoadData(&raw mut module, fatbin.as_ptr()));
}

#[test]
fn fermi_refuses_what_its_card_refuses() {
    if is_under(&[("GPUC_ARCH", "sm_20")]) {
        assert_eq!(attributes(), [65_535, 1536, 48 << 10, 48 << 10, 32 << 10, 512, 0, 0]);
        ok!(cuCtxSetCurrent(made!(cuDevicePrimaryCtxRetain(0))));
        let text = "__global__ void k(volatile int *p) { int v[50];
            _Pragma(\"unroll\") for (int i = 0; i < 50; i++) v[i] = p[0];
            _Pragma(\"unroll\") for (int i = 0; i < 50; i++) p[1] = v[i]; }";
        let image = image(text, Emit::Fatbin);
        let module = made!(cuModuleLoadData(image.as_ptr()));
        let function = made!(cuModuleGetFunction(module, c"k".as_ptr()));
        let address = buffer([0; 4]);
        let parameters = [&raw const address];
        assert!(made!(cuFuncGetAttribute(4, function)) > 50 && made!(cuFuncGetAttribute(0, function)) < 1024);
        fails!(LaunchOutOfResources, cuLaunchKernel(function, 1, 1, 1, 1024, 1, 1, 0, 0, parameters.as_ptr(), 0));
        fails!(InvalidValue, cuLaunchKernel(function, 70_000, 1, 1, 1, 1, 1, 0, 0, parameters.as_ptr(), 0));
        fails!(NotSupported, cuLaunchCooperativeKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, parameters.as_ptr()));
        ok!(cuLaunchKernel(function, 1, 1, 1, 512, 1, 1, 0, 0, parameters.as_ptr(), 0));
    }
}

#[test]
fn hopper_launches_clusters() {
    if is_under(&[("GPUC_ARCH", "sm_90")]) {
        assert_eq!(attributes(), [i32::MAX as usize, 2048, 228 << 10, 227 << 10, 64 << 10, 512, 1, 1]);
        start();
        let [free, fixed] = ["", ".reqnctapercluster 4"].map(|directives| {
            let ptx = ptx_for("sm_90a", directives);
            let module = made!(cuModuleLoadData(ptx.as_ptr()));
            made!(cuModuleGetFunction(module, c"k".as_ptr()))
        });
        let address = buffer([0; 4]);
        let blocks_in_cluster = |function, grid, width: usize| {
            let status = launch_with(function, grid, address, &[(4, [width | 1 << 32, 1])]);
            if status == 0 { Ok(contents(address)[0]) } else { Err(status) }
        };
        assert_eq!(
            [(4, 2), (5, 2), (16, 16)].map(|(grid, width)| blocks_in_cluster(free, grid, width)),
            [Ok(2), Err(912), Err(912)]
        );
        assert_eq!([4, 2].map(|width| blocks_in_cluster(fixed, 8, width)), [Ok(4), Err(912)]);
        assert_eq!([8, 6].map(|grid| launch_with(fixed, grid, address, &[])), [0, 912]);
        ok!(cuFuncSetAttribute(free, 14, 1));
        assert_eq!(blocks_in_cluster(free, 16, 16), Ok(16));
        let configuration = [8 | 1 << 32, 1 | 1024usize << 32, 1 | 1 << 32, 0, 0, 0, 0];
        assert_eq!(made!(cuOccupancyMaxActiveClusters(fixed, configuration.as_ptr())), 4 * 2 / 4);
    }
}

#[test]
fn a_variable_that_cannot_be_read_is_an_error() {
    for variable in [("GPUC_ARCH", "sm90"), ("GPUC_ARCH", "sm_76"), ("GPUC_LOG", "perhaps")] {
        if is_under(&[variable]) {
            fails!(InvalidValue, cuInit(0));
        }
    }
}

#[test]
fn a_lower_heap_holds_until_a_kernel_uses_it() {
    let (_, function) = start_with("__global__ void k(int *p) { p[0] = !!malloc(1000); p[1] = !!malloc(2 << 20); }");
    let address = buffer([9; 4]);
    ok!(cuCtxSetLimit(2, 1 << 20));
    run(function, address);
    assert_eq!((contents(address), made!(cuCtxGetLimit(2))), ([1, 0, 9, 9], 1 << 20));
    fails!(InvalidValue, cuCtxSetLimit(2, 4 << 20));
    ok!(cuCtxSetLimit(1, 4 << 20));
    ok!(cuCtxSetLimit(5, 32));
    ok!(cuCtxSetLimit(6, 1 << 20));
    assert_eq!([1, 5, 6].map(|number| made!(cuCtxGetLimit(number))), [4 << 20, 32, 0]);
    fails!(UnsupportedLimit, cuCtxSetLimit(99, 0));
}

#[test]
fn a_request_that_cannot_be_honoured_is_refused() {
    let (_, function) = start();
    let mut result = 0usize;
    let load_with = |option: u32, value: usize| {
        let mut module = 0usize;
        let status =
            call!(12090 cuModuleLoadDataEx(&raw mut module, ADD.as_ptr(), 1, [option].as_ptr(), [value].as_mut_ptr()));
        if status == 0 { Ok(made!(cuModuleGetFunction(module, c"add".as_ptr()))) } else { Err(status) }
    };
    // The optimisation level, the target twice, host symbols, link-time optimisation, and flushing denormals.
    let refused = [(7, 5), (9, 90), (9, 76), (19, 1), (20, 1), (21, 1)].map(|(option, value)| load_with(option, value));
    assert_eq!(refused, [1, 209, 1, 801, 801, 801].map(Err));
    assert_eq!(made!(cuFuncGetAttribute(0, load_with(32, 64).unwrap())), 64);
    fails!(InvalidValue, cuFuncSetAttribute(function, 9, 101));
    fails!(InvalidValue, cuFuncSetAttribute(function, 11, 2));
    fails!(NotSupported, cuCtxSetFlags(0x20));
    assert_eq!(call!(11040 cuCtxCreate(&raw mut result, [0u64].as_ptr(), 1, 0, 0)), 224);
    fails!(NotSupported, cuMemHostRegister(&raw mut result, 8, 8));
}

#[test]
fn a_tensor_map_describes_an_array_to_a_kernel() {
    if is_under(&[("GPUC_ARCH", "sm_90")]) {
        start();
        let ptx = c".version 8.0 .target sm_90 .address_size 64 .entry k(.param .align 64 .b8 map[128]) {
            .shared .align 128 .b32 s[4]; .reg .b64 at; st.shared.v4.b32 [s], {5, 6, 7, 8}; cvta.param.u64 at, map;
            cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [at, {0, 1}], [s]; }";
        let function = made!(cuModuleGetFunction(made!(cuModuleLoadData(ptx.as_ptr())), c"k".as_ptr()));
        let address = buffer([0; 4]);
        let mut map = [0u32; 32];
        let place = map.as_mut_ptr();
        let [extents, strides] = [[3u64, 2].as_slice(), [16].as_slice()];
        let encode = |width: u32| {
            let [shape, ones] = [[width, 1], [1, 1]];
            call!(12090 cuTensorMapEncodeTiled(place, 2, 2, 0x100, extents.as_ptr(), strides.as_ptr(), shape.as_ptr(), ones.as_ptr(), 0, 0, 0, 0))
        };
        assert_eq!([encode(3), encode(4)], [crate::status::Status::InvalidValue as i32, 0]);
        ok!(cuTensorMapReplaceAddress(place, address - 16));
        let parameters = [place];
        ok!(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, parameters.as_ptr(), 0));
        assert_eq!(contents(address), [5, 6, 7, 0]);
    }
}
