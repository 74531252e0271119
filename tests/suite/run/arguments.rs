//! Arguments, and the choice of a kernel.

use gpuc_tests::{ALL_ROUTES, Folder};

use super::{SAXPY, refusal};

#[test]
fn scalars_take_their_parameters_types() {
    let source = "struct Pair { short low; int high; };
        __global__ void k(double *out, signed char a, unsigned long long b, float c, double d, struct Pair e) {
            out[0] = a; out[1] = b; out[2] = c; out[3] = d; out[4] = e.low + e.high;
        }";
    let folder = Folder::with("k.c", source);
    for route in ALL_ROUTES {
        let words = format!("k.c f64x5 -3 0x10000000000 2 -1e-5 raw:ffff000010000000 {route}");
        assert_eq!(folder.buffer::<f64>(&words, 0), [-3.0, 2f64.powi(40), 2.0, -1e-5, 15.0], "{route}");
    }
}

#[test]
fn buffers_are_filled_as_asked() {
    let folder = Folder::with("k.c", "__global__ void k(void *a, void *b) {}");
    assert_eq!(folder.buffer::<i16>("k.c i16x3=-1,0x10,7 u8x1", 0), [-1, 16, 7]);
    assert_eq!(folder.buffer::<f64>("k.c f64x2x2=iota u8x1", 0), [0.0, 1.0, 2.0, 3.0]);
    assert_eq!(folder.buffer::<u8>("k.c u8x3=9 u8x0", 0), [9, 9, 9]);
    let random = |position| folder.buffer::<f32>("k.c f32x99=random f32x99=random", position);
    assert_eq!(random(0), random(0));
    assert_ne!(random(0), random(1));
    assert!(random(0).iter().all(|value| (0.0..1.0).contains(value)));
}

#[test]
fn a_wrong_argument_shows_the_signature() {
    let folder = Folder::with("k.c", SAXPY);
    for (arguments, problem) in [
        ("1 2", "`saxpy` takes 4 arguments, not 2"),
        ("1.5 2 f32x1 f32x1", "argument 0 does not fit `int n`: `1.5` is not a whole number"),
        ("3000000000 2 f32x1 f32x1", "3000000000 does not fit in i32"),
        ("1 i32:2 f32x1 f32x1", "it takes a number of type f32"),
        ("1 1e39 f32x1 f32x1", "1e39 is too large for f32"),
        ("f32x1 2 f32x1 f32x1", "it takes a number of type i32"),
        ("1 2 3 f32x1", "it takes a buffer, such as f32x1024"),
    ] {
        let message = refusal(&folder, &format!("run k.c {arguments}"), 2);
        assert!(
            message.contains(problem) && message.contains("saxpy(int n, float a, const float *x, float *y)"),
            "{message}"
        );
    }
}

#[test]
fn a_malformed_word_or_launch_is_wrong_usage() {
    let folder = Folder::with("k.c", SAXPY);
    for (rest, problem) in [
        ("f32x3=1,2", "2 values are listed for 3 elements"),
        ("f32x", "expected a count"),
        ("f32x99999999999999", "at most 16 GB"),
        ("raw:abc", "pairs of hex digits"),
        ("f33x4", "expected one like 42"),
        ("f32x1 --block 1025", "a block of 1025,1,1 is not within"),
        ("f32x1 --block 64,32", "a block of 2048 threads is too large"),
        ("f32x1 --grid 0", "positive numbers"),
        ("f32x1 --shared 300000", "300000 bytes of shared memory"),
    ] {
        let message = refusal(&folder, &format!("run k.c 1 2 f32x1 {rest}"), 2);
        assert!(message.contains(problem), "{message}");
    }
}

#[test]
fn a_buffer_of_another_type_is_warned_of() {
    let outcome = Folder::with("k.c", SAXPY).gpuc("run k.c 1 2 f64x1 f32x1 --device cpu");
    assert_eq!(outcome.stderr, "gpuc: warning: argument 2 holds f64, but `const float *x` points to f32\n");
}

#[test]
fn a_compiled_kernel_is_found_by_its_source_name_or_its_symbol() {
    let source = "namespace n { __global__ void one(int *p) { *p = 1; } } __global__ void two(int *p) { *p = 2; }";
    let folder = Folder::with("k.cu", source);
    for kind in ["ptx", "cubin", "fatbin"] {
        folder.ok(&format!("k.cu --emit {kind}"));
        assert_eq!(folder.buffer::<i32>(&format!("k.{kind} one i32x1"), 0), [1]);
        assert_eq!(folder.buffer::<i32>(&format!("k.{kind} _Z3twoPi i32x1"), 0), [2]);
        assert!(refusal(&folder, &format!("run k.{kind} i32x1"), 1).contains("name one of"));
    }
}
