//! Variables that only their own file can name.

use gpuc_tests::Folder;

#[test]
fn each_file_has_its_own_static_variable() {
    let folder = Folder::with("a.cu", "static __device__ int n = 10; __device__ int next() { return ++n; }")
        .and("b.cu", "extern __device__ int n; __device__ int shared_one() { return n; }")
        .and("c.cu", "__device__ int n = 3000;")
        .and(
            "d.cu",
            "static __device__ int n = 200; __device__ int next(), shared_one();
            __global__ void k(int *p) { *p = next() + n++ + shared_one(); }",
        );
    for name in ["a", "b", "c", "d"] {
        folder.ok(&format!("{name}.cu -o {name}.ptx"));
    }
    for inputs in ["a.cu b.cu c.cu d.cu", "d.cu c.cu b.cu a.cu", "a.ptx b.ptx c.ptx d.ptx"] {
        for arch in ["sm_75", "sm_20"] {
            folder.ok(&format!("{inputs} -arch {arch} --emit fatbin -o all.fatbin"));
            assert_eq!(folder.buffer::<i32>(&format!("all.fatbin -arch {arch} i32x1"), 0), [3211], "{inputs}");
        }
    }
}

const INLINE: &str = "inline __device__ int counter() { static int n; return ++n; }
    inline __device__ int total = 100;
    template <class T> __device__ T scale = 10;
    template <class T> __global__ void fill(T *p) { *p = 1; }
    template __global__ void fill(int *);
    static __global__ void own(int *p) { *p = 2; }
    namespace { __device__ int hidden = 1000; }
    __device__ const int fixed = 5;";

#[test]
fn inline_definitions_are_one_across_files() {
    let first = "__device__ int step() { return total++, scale<int>++, hidden++, counter(); }";
    let second = "__device__ int step();
        __global__ void k(int *p) { step(); p[0] = counter(), p[1] = total, p[2] = scale<int>, p[3] = hidden; }";
    let folder = Folder::with("a.cu", [INLINE, first].concat()).and("b.cu", [INLINE, second].concat());
    for (inputs, arch) in [("a.cu b.cu", "sm_75"), ("b.cu a.cu", "sm_20")] {
        folder.ok(&format!("{inputs} -arch {arch} --emit fatbin -o all.fatbin"));
        assert_eq!(folder.buffer::<i32>(&format!("all.fatbin k -arch {arch} i32x4"), 0), [2, 101, 11, 1000]);
    }
}
