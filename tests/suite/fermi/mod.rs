//! Fermi machine code.

mod arithmetic;
mod control;
mod images;
mod table;
mod textures;
mod toolchain;

/// The sets of flags with which a generated program must give the same result.
const ROUTES: [&str; 6] = [
    "-arch sm_20",
    "-arch sm_20 -O0",
    "-arch sm_20 -maxrregcount 16",
    "-arch sm_20 -O0 -maxrregcount 16",
    "GPUC_NATIVE=1 -arch sm_80",
    "GPUC_NATIVE=1 -arch sm_100 -O0",
];

/// SplitMix64.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn below(&mut self, bound: usize) -> usize {
        (self.next() % bound as u64) as usize
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

/// `GPUC_TEST_SEEDS=first..end` asks for other seeds, or more.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    let range =
        |text: String| text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    std::env::var("GPUC_TEST_SEEDS").ok().and_then(range).unwrap_or(0..usual)
}
