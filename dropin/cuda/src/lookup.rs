//! `cuGetProcAddress`: the function that a name meant in a given version of CUDA.

use std::ffi::c_void;

use crate::boundary::{Call, Out, Text, log};
use crate::status::{Outcome, Status, require};
use crate::*;

const ALL: &[&[Call]] = &[
    CALLS,
    contexts::CALLS,
    devices::CALLS,
    graphs::CALLS,
    graphs::capture::CALLS,
    graphs::instances::CALLS,
    graphs::nodes::CALLS,
    graphs::nodes::kinds::CALLS,
    graphs::objects::CALLS,
    launches::CALLS,
    legacy::CALLS,
    legacy::transfers::CALLS,
    linker::CALLS,
    memory::CALLS,
    memory::arrays::CALLS,
    memory::copies::CALLS,
    memory::pointers::CALLS,
    memory::registered::CALLS,
    modules::CALLS,
    occupancy::CALLS,
    status::CALLS,
    streams::CALLS,
    textures::CALLS,
    unsupported::CALLS,
];

/// The version of CUDA from which a name means its variant with a suffix. For the others that end in `_v2` it is 3.2.
const SUCCESSIONS: &[(i32, &str)] = &[
    (4000, "cuCtxDestroy_v2 cuCtxPushCurrent_v2 cuCtxPopCurrent_v2 cuStreamDestroy_v2 cuEventDestroy_v2"),
    (4010, "cuTexRefSetAddress2D_v3"),
    (6050, "cuLinkCreate_v2 cuLinkAddData_v2 cuLinkAddFile_v2 cuMemHostRegister_v2"),
    (6050, "cuGraphicsResourceSetMapFlags_v2 cuGLGetDevices_v2"),
    (10_010, "cuStreamBeginCapture_v2"),
    (11_000, "cuDevicePrimaryCtxRelease_v2 cuDevicePrimaryCtxReset_v2 cuDevicePrimaryCtxSetFlags_v2"),
    (11_000, "cuGraphInstantiate_v2 cuIpcOpenMemHandle_v2"),
    (11_030, "cuStreamGetCaptureInfo_v2"),
    (11_040, "cuDeviceGetUuid_v2"),
    (11_070, "cuStreamWriteValue32_v2 cuStreamWriteValue64_v2 cuStreamWaitValue32_v2 cuStreamWaitValue64_v2"),
    (11_070, "cuStreamBatchMemOp_v2"),
    (12_000, "cuGetProcAddress_v2 cuGraphExecUpdate_v2 cuGraphAddKernelNode_v2 cuGraphKernelNodeGetParams_v2"),
    (12_000, "cuGraphKernelNodeSetParams_v2 cuGraphExecKernelNodeSetParams_v2"),
    (12_020, "cuMemPrefetchAsync_v2 cuMemAdvise_v2"),
    (12_030, "cuGraphGetEdges_v2 cuGraphNodeGetDependencies_v2 cuGraphNodeGetDependentNodes_v2 cuGraphAddNode_v2"),
    (12_030, "cuGraphAddDependencies_v2 cuGraphRemoveDependencies_v2"),
    (12_030, "cuStreamGetCaptureInfo_v3 cuStreamUpdateCaptureDependencies_v2"),
    (12_050, "cuStreamGetCtx_v2"),
    (12_080, "cuEventElapsedTime_v2"),
    (13_000, "cuCtxSynchronize_v2 cuCtxGetDevice_v2 cuMemcpyBatchAsync_v2 cuMemcpy3DBatchAsync_v2"),
    (13_010, "cuMulticastBindMem_v2 cuMulticastBindAddr_v2 cuLaunchHostFunc_v2"),
    (13_040, "cuGraphAddNode_v3 cuGraphNodeSetParams_v2"),
];

/// Whether a request for this version of a name gets the function with a suffix.
fn is_meant(exported: &str, version: i32) -> bool {
    match exported {
        // Until CUDA 13, these two go only to those who ask for just their version.
        "cuCtxCreate_v3" => version == 11_040,
        "cuCtxCreate_v4" => version == 12_050 || version >= 13_000,
        _ if !exported.contains("_v") => true,
        _ => {
            let row = SUCCESSIONS.iter().find(|(_, names)| names.split(' ').any(|name| name == exported));
            version >= row.map_or(3020, |row| row.0)
        }
    }
}

fn find(name: &str, version: i32) -> Option<*const c_void> {
    let is_variant = |exported: &str| matches!(exported.strip_prefix(name), Some("" | "_v2" | "_v3" | "_v4"));
    let variants =
        ALL.iter().copied().flatten().filter(|(exported, _)| is_variant(exported) && is_meant(exported, version));
    variants.max_by_key(|(exported, _)| *exported).map(|&(_, function)| function)
}

/// Whether there is such a function. Every stream is synchronous, so the flags do not matter.
fn look_up(name: Text, function: Out<*const c_void>, version: i32, flags: u64) -> Outcome<bool> {
    let name = name.text()?;
    let found = find(&name, version);
    if found.is_none() {
        log(format_args!("cuGetProcAddress has no {name}"));
    }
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
