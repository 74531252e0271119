//! A libFuzzer target for the reader that `GPUC_FUZZ` names. `fuzz/run` builds and drives it.
#![no_main]

mod findings;
mod readers;

use std::sync::LazyLock;

static READER: LazyLock<String> = LazyLock::new(|| std::env::var("GPUC_FUZZ").expect("GPUC_FUZZ names a reader"));

libfuzzer_sys::fuzz_target!(|input: &[u8]| findings::watch(&READER, input, || readers::read(&READER, input)));
