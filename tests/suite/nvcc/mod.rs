//! `gpuc nvcc` and `gpuc toolkit`. These tests need g++ or clang++, and run their programs on the emulator.
#![cfg(target_os = "linux")]

mod command_line;
mod linking;

use std::process::{Command, Output};

use gpuc_tests::Folder;

/// The tests share one cache, since writing the toolkit copies the command twice.
fn output(folder: &Folder, command: &mut Command) -> Output {
    command.current_dir(folder.path("")).env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")).output().unwrap()
}

/// The exit status, and all that was printed.
fn nvcc(folder: &Folder, words: &str) -> (i32, String) {
    let done = output(folder, &mut folder.command(&format!("nvcc {words}")));
    (done.status.code().unwrap(), String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned())
}

#[track_caller]
fn build(folder: &Folder, words: &str) {
    assert_eq!(nvcc(folder, words), (0, String::new()));
}

#[track_caller]
fn refusal(folder: &Folder, words: &str) -> String {
    let (status, said) = nvcc(folder, words);
    assert_ne!(status, 0, "{said}");
    said
}

#[track_caller]
fn run(folder: &Folder) -> String {
    let done = output(folder, &mut Command::new(folder.path("a.out")));
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8(done.stdout).unwrap()
}

macro_rules! programs {
    ($($name:ident: $flags:literal,)*) => {$(
        #[test]
        fn $name() {
            let folder = Folder::with("a.cu", include_str!(concat!("programs/", stringify!($name), ".cu")))
                .and("check.h", include_str!("programs/check.h"));
            build(&folder, concat!("a.cu ", $flags));
            assert_eq!(run(&folder), "");
        }
    )*};
}

programs! {
    halves: "-arch=sm_80",
    lambdas: "--extended-lambda -w",
    launches: "-O1",
    standard: "--expt-relaxed-constexpr",
    variables: "-Xcompiler -Wall,-Wextra",
}

#[test]
fn errors_of_both_compilers_are_at_the_users_lines() {
    let text = "__global__ void k(int *p)\n{\n    *p = DEVICE;\n}\nint main() {\n    k<<<1,\n        1>>>(nullptr); HOST;\n}\n";
    let folder = Folder::with("a.cu", text);
    let said = refusal(&folder, "a.cu -DDEVICE=1");
    assert!(said.contains("a.cu:7:") && said.contains("HOST"), "{said}");
    let said = refusal(&folder, "a.cu -DHOST=");
    assert!(said.contains("a.cu:3:10") && said.contains("`DEVICE` is not declared"), "{said}");
    assert!(!folder.path("a.out").exists());
}

#[test]
fn an_alias_that_changes_a_meaning_lets_no_other_invalid_code_pass() {
    let text = "template <class T> struct Box {};\nstruct User { using Box = Box<int>; };\nint main() { int *p = VALUE; return !!p; }";
    let folder = Folder::with("a.cu", text);
    build(&folder, "a.cu -w -c -DVALUE=0");
    assert!(refusal(&folder, "a.cu -w -c -DVALUE=1").contains("a.cu:3:"));
}

#[test]
fn what_would_run_on_the_wrong_side_is_refused() {
    let call = "template <class F> __global__ void k(F f) { f(); }\n";
    for (text, expected) in [
        ("void f() {}\nint main() { f<<<1, 1>>>(); }".to_owned(), "a.cu:2: error: `f` is not `__global__`"),
        ("__global__ void k();\nvoid k() {}".to_owned(), "its definition needs `__global__` too"),
        ("int f() { return 1; }\n__global__ void k(int *p) { *p = f(); }".to_owned(), "is a host function"),
        ("__device__ int f();\n__global__ void k(int *p) { *p = f(); }".to_owned(), "`-rdc=true`"),
        (format!("{call}void f(int x) {{ k<<<1, 1>>>([&] __device__ {{ x++; }}); }}"), "by reference"),
        (format!("{call}void f() {{ k<<<1, 1>>>([] {{}}); }}"), "mark the lambda `__device__`"),
        (format!("{call}void f() {{ static int x; k<<<1, 1>>>([] __device__ {{ x++; }}); }}"), "`x`"),
        (
            format!(
                "{call}void f() {{\n#ifdef __CUDA_ARCH__\nint x = 0;\n#else\nlong x = 0;\n#endif\nk<<<1, 1>>>([x] __device__ {{}}); }}"
            ),
            "one size on the host and another on the device",
        ),
    ] {
        let said = refusal(&Folder::with("a.cu", &text), "-c a.cu");
        assert!(said.contains(expected), "{text}\n{said}");
    }
}
