//! A libFuzzer target for the reader that `GPUC_FUZZ` names. `fuzz/run` builds and drives it.
#![no_main]

mod findings;
mod readers;
mod tokens;

use std::sync::LazyLock;

static READER: LazyLock<String> = LazyLock::new(|| std::env::var("GPUC_FUZZ").expect("GPUC_FUZZ names a reader"));

libfuzzer_sys::fuzz_target!(|input: &[u8]| findings::watch(&READER, input, || readers::read(&READER, input)));

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    if matches!(READER.as_str(), "cubin" | "fatbin" | "npy") || random.u8(..4) == 0 {
        return libfuzzer_sys::fuzzer_mutate(data, size, most);
    }
    let mutated = tokens::mutate(&data[..size], &mut random);
    let size = mutated.len().min(most);
    data[..size].copy_from_slice(&mutated[..size]);
    size
});
