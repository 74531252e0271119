//! `cuGetProcAddress`: the function that a name meant in a given version of CUDA.

use std::ffi::c_void;

use crate::boundary::{Call, Out, Text};
use crate::status::{Outcome, Status, require};
use crate::*;

const ALL: &[&[Call]] = &[
    CALLS,
    arrays::CALLS,
    contexts::CALLS,
    copies::CALLS,
    copies::unaligned::CALLS,
    devices::CALLS,
    graphs::CALLS,
    graphs::nodes::CALLS,
    launches::CALLS,
    legacy::CALLS,
    linker::CALLS,
    memory::CALLS,
    modules::CALLS,
    status::CALLS,
    streams::CALLS,
    textures::CALLS,
    unsupported::CALLS,
];

/// Whether a request for this version of a name gets the function with a suffix.
fn is_meant(exported: &str, version: i32) -> bool {
    let since = match exported {
        // Until CUDA 13, these two go only to those who ask for just their version.
        "cuCtxCreate_v3" => return version == 11_040,
        "cuCtxCreate_v4" => return version == 12_050 || version >= 13_000,
        "cuCtxDestroy_v2"
        | "cuCtxPushCurrent_v2"
        | "cuCtxPopCurrent_v2"
        | "cuStreamDestroy_v2"
        | "cuEventDestroy_v2" => 4000,
        "cuTexRefSetAddress2D_v3" => 4010,
        "cuLinkCreate_v2" | "cuLinkAddData_v2" | "cuLinkAddFile_v2" | "cuMemHostRegister_v2" => 6050,
        "cuStreamBeginCapture_v2" => 10_010,
        "cuDevicePrimaryCtxRelease_v2" | "cuDevicePrimaryCtxReset_v2" | "cuDevicePrimaryCtxSetFlags_v2" => 11_000,
        "cuGraphInstantiate_v2" => 11_000,
        "cuDeviceGetUuid_v2" => 11_040,
        "cuGetProcAddress_v2" | "cuGraphAddKernelNode_v2" | "cuGraphExecKernelNodeSetParams_v2" => 12_000,
        "cuMemPrefetchAsync_v2" | "cuMemAdvise_v2" => 12_020,
        "cuEventElapsedTime_v2" => 12_080,
        "cuCtxSynchronize_v2" | "cuCtxGetDevice_v2" => 13_000,
        _ if exported.ends_with("_v2") => 3020,
        _ => 0,
    };
    version >= since
}

fn find(name: &str, version: i32) -> Option<*const c_void> {
    let is_variant = |exported: &str| matches!(exported.strip_prefix(name), Some("" | "_v2" | "_v3" | "_v4"));
    let variants =
        ALL.iter().copied().flatten().filter(|(exported, _)| is_variant(exported) && is_meant(exported, version));
    variants.max_by_key(|(exported, _)| *exported).map(|&(_, function)| function)
}

/// Whether there is such a function. Every stream is synchronous, so the flags do not matter.
fn look_up(name: Text, function: Out<*const c_void>, version: i32, flags: u64) -> Outcome<bool> {
    let found = find(&name.text()?, version);
    require(flags <= 2).and(function.set(found.unwrap_or(std::ptr::null())))?;
    Ok(found.is_some())
}

calls! {
    fn cuGetProcAddress(_, name: Text, function: Out<*const c_void>, version: i32, flags: u64) {
        if look_up(name, function, version, flags)? { Ok(()) } else { Err(Status::NotFound) }
    }

    fn cuGetProcAddress_v2(_, name: Text, function: Out<*const c_void>, version: i32, flags: u64, missing: Out<i32>) {
        look_up(name, function, version, flags).map(|found| missing.offer((!found).into()))
    }
}
