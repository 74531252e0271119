//! `cuGetProcAddress`, which finds the function that a name meant in a given version of CUDA.

use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::LazyLock;

use crate::boundary::{Call, log};
use crate::pointer::{Out, Text};
use crate::status::{Outcome, Status, require};
use crate::*;

const ALL: &[&[Call]] = &[
    CALLS,
    contexts::CALLS,
    devices::CALLS,
    events::CALLS,
    functions::CALLS,
    graphs::CALLS,
    graphs::capture::CALLS,
    graphs::instances::CALLS,
    graphs::memory::CALLS,
    graphs::nodes::CALLS,
    graphs::nodes::kinds::CALLS,
    graphs::objects::CALLS,
    launches::CALLS,
    legacy::CALLS,
    legacy::transfers::CALLS,
    limits::CALLS,
    linker::CALLS,
    memory::CALLS,
    memory::arrays::CALLS,
    memory::copies::CALLS,
    memory::pointers::CALLS,
    memory::pools::CALLS,
    memory::registered::CALLS,
    memory::words::CALLS,
    modules::CALLS,
    occupancy::CALLS,
    runtime::CALLS,
    status::CALLS,
    streams::CALLS,
    tensor_maps::CALLS,
    textures::CALLS,
    unsupported::CALLS,
];

/// Returns the version of CUDA that introduced a function. Each line of versions.txt has a version and its new
/// functions. Functions that are not listed came with 2.0, or with 3.2 if they end in `_v2`.
fn first_version(exported: &str) -> i32 {
    static VERSIONS: LazyLock<HashMap<&str, i32>> = LazyLock::new(|| {
        let rows = include_str!("versions.txt").lines().filter_map(|line| line.split_once(' '));
        rows.flat_map(|(version, names)| names.split(' ').map(move |name| (name, version.parse().unwrap_or(0))))
            .collect()
    });
    VERSIONS.get(exported).copied().unwrap_or(if exported.ends_with("_v2") { 3020 } else { 2000 })
}

/// `CUdriverProcAddressQueryResult`
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(i32)]
enum QueryResult {
    Found,
    Unknown,
    TooNew,
}

fn look_up(name: Text, function: Out<*const c_void>, version: i32, flags: u64) -> Outcome<QueryResult> {
    const PER_THREAD_STREAM: u64 = 2;
    let name = name.text()?;
    function.set(std::ptr::null())?;
    require(flags <= PER_THREAD_STREAM && version <= devices::VERSION)?;
    let is_variant = |call: &&Call| matches!(call.name.strip_prefix(&name), Some("" | "_v2" | "_v3" | "_v4"));
    let variants: Vec<&Call> = ALL.iter().copied().flatten().filter(is_variant).collect();
    let Some(meant) = variants.iter().filter(|call| first_version(call.name) <= version).max_by_key(|call| call.name)
    else {
        log(format_args!("cuGetProcAddress has no {name} in version {version}"));
        return Ok(if variants.is_empty() { QueryResult::Unknown } else { QueryResult::TooNew });
    };
    function
        .set(if flags == PER_THREAD_STREAM { meant.per_thread } else { meant.function })
        .map(|()| QueryResult::Found)
}

calls! {
    fn cuGetProcAddress(_, name: Text, function: Out<*const c_void>, version: i32, flags: u64) {
        if look_up(name, function, version, flags)? == QueryResult::Found { Ok(()) } else { Err(Status::NotFound) }
    }

    fn cuGetProcAddress_v2(_, name: Text, function: Out<*const c_void>, version: i32, flags: u64, result: Out<QueryResult>) {
        look_up(name, function, version, flags).map(|found| result.set_optional(found))
    }
}
