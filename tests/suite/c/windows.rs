//! `-abi windows`. The sizes are those that clang gives by Visual C++'s rules, and the symbol is NVRTC's on Windows.

use gpuc_tests::Folder;

#[test]
fn types_and_records_have_the_sizes_of_windows() {
    let text = "#include <limits.h>\n#include <stdint.h>\n
        struct Bits { char a : 3; int b : 5; short c; };
        struct One {}; struct Two {}; struct Both : One, Two { int x; };
        struct Built { int a; char b; __device__ Built() {} }; struct After : Built { char c; };
        enum Colour { RED, GREEN, BLUE, GREY }; struct Paint { Colour colour : 2; };
        __global__ void k(int *p) {
            int facts[] = {sizeof(long), sizeof(wchar_t), sizeof(size_t), sizeof(p - p), sizeof(int64_t), sizeof(long2),
                sizeof(Bits), sizeof(Both), sizeof(After), Paint{GREY}.colour, LONG_MAX == INT_MAX, SIZE_MAX >> 63, _WIN64};
            for (int fact : facts) *p++ = fact;
        }";
    let facts = Folder::with("k.cu", text).buffer::<i32>("k.cu i32x13 -abi windows", 0);
    assert_eq!(facts, [4, 2, 8, 8, 8, 8, 12, 8, 12, -1, 1, 1, 1]);
}

#[test]
fn a_symbol_spells_the_types_of_windows() {
    let folder = Folder::with("k.cu", "__global__ void k(size_t, ptrdiff_t, long, clock_t, decltype(sizeof 1)) {}");
    assert!(folder.ok("k.cu -abi=windows -o -").contains(".entry _Z1kyxlly("));
    assert!(folder.ok("k.cu -o -").contains(".entry _Z1kmlllm("));
}

#[test]
fn printf_takes_a_long_of_32_bits() {
    let folder =
        Folder::with("k.c", r#"__global__ void k() { printf("%ld %ld %zu %lld", -1L, 2L, sizeof 1L, -3LL); }"#);
    assert!(folder.ok("run k.c --device cpu -abi windows").contains("-1 2 4 -3"));
}
