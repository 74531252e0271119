//! What gpuc cannot read is an error, and never a reason to take another overload or specialisation.

use gpuc_tests::{Folder, assert_result, errors};

const KERNEL: &str = "__global__ void k(int *o)";

#[test]
fn a_signature_that_cannot_be_read_is_no_failed_substitution() {
    let fallback = "template <class T> __device__ int pick(T, long) { return 2; }
        struct S { __device__ void reset() {} };
        template <class T> struct Inner { typedef typename T::missing type; };";
    for test in [
        "typeid(t)",
        "throw t",
        "std::unknown_trait<T>()",
        "__builtin_unknown(t)",
        "typename Inner<T>::type()",
        "static_cast<_Complex float>(t)",
    ] {
        let text = format!(
            "{fallback}\ntemplate <class T> __device__ auto pick(T t, int) -> decltype({test}, 1) {{ return 1; }}
            {KERNEL} {{ *o = pick(S(), 0); }}"
        );
        let outcome = Folder::with("k.cu", text).gpuc("check k.cu --error-format short");
        assert!(outcome.status == Some(1) && outcome.stderr.starts_with("k.cu:"), "{test}");
    }
}

#[test]
fn a_declaration_that_cannot_be_read_stays_among_its_rivals() {
    let point = "struct P { int x; };";
    for (declarations, call) in [
        ("__host__ __device__ int f(long); __host__ __device__ int f(int, _Complex float = 0);", "f(0)"),
        ("__host__ __device__ int f(int, _Complex float = 0); __host__ __device__ int f(long);", "f(0)"),
        (
            "struct S { __host__ __device__ int f(long); __host__ __device__ int f(int, _Complex float = 0); };",
            "S().f(0)",
        ),
        ("struct S { int v; __host__ __device__ S(long); __host__ __device__ S(int, _Complex float = 0); };", "S(0).v"),
        (
            "template <class T> struct S { enum { v }; }; template <> struct S<mystery_t> { enum { v = 1 }; };",
            "S<int>::v",
        ),
    ] {
        assert!(
            errors("k.cu", &format!("{point}\n{declarations}\n{KERNEL} {{ *o = {call}; }}")).starts_with("k.cu:2:")
        );
    }
}

#[test]
fn a_rival_that_cannot_win_is_no_obstacle() {
    let text = "#include <string>
        __host__ __device__ int exact(int) { return 1; }
        __host__ __device__ int exact(_Complex float) { return 0; }
        __host__ __device__ int other(long) { return 2; }
        __host__ __device__ int other(const std::string &) { return 0; }
        template <class T> struct S { enum { v = 3 }; };
        template <> struct S<std::string> { enum { v }; };
        __global__ void k(int *o) { o[0] = exact(0); o[1] = other(0); o[2] = S<int>::v; }";
    assert_result(&["-O3"], "k.cu", text, "i32x3", &[1, 2, 3]);
}
