//! When a device is given machine code, and when PTX.

use gpuc_isa_cubin::{Cubin, fatbin};
use gpuc_tests::Folder;

const PLAIN: &str = "__global__ void k(int *p) { *p = __CUDA_ARCH__; }";
const REFUSED: &str =
    "__global__ void k(int *p) {\nlong top; asm volatile(\"stacksave.u64 %0;\" : \"=l\"(top)); *p = 1; }";

/// Whether each entry of the fatbin is machine code.
fn entries(text: &str, words: &str) -> Vec<bool> {
    let folder = Folder::with("k.cu", text);
    folder.ok(&format!("k.cu --emit fatbin {words}"));
    fatbin::read(&folder.bytes("k.fatbin")).unwrap().iter().map(|entry| entry.ptx.is_none()).collect()
}

#[test]
fn unconfirmed_code_goes_into_a_fatbin_only_when_asked() {
    assert_eq!(entries(PLAIN, "-arch sm_90"), [false]);
    assert_eq!(entries(PLAIN, "-arch sm_90 GPUC_NATIVE=1"), [true, false]);
    assert_eq!(entries(PLAIN, "-arch sm_90 GPUC_NATIVE=try"), [true, false]);
    assert_eq!(entries(PLAIN, "-arch sm_70 GPUC_NATIVE=try"), [false]);
    assert_eq!(entries(PLAIN, "-arch sm_20"), [true, false]);
    assert_eq!(entries(PLAIN, "-arch sm_20 GPUC_NATIVE=0"), [false]);
}

#[test]
fn a_run_has_machine_code_only_when_asked() {
    let folder = Folder::with("k.cu", PLAIN);
    for (words, is_native) in
        [("", false), ("-arch sm_90", false), ("GPUC_NATIVE=1", true), ("GPUC_NATIVE=1 -arch sm_100f", true)]
    {
        folder.ok(&format!("run k.cu i32x1 --device cpu --stats stats.json {words}"));
        assert_eq!(
            String::from_utf8(folder.bytes("stats.json")).unwrap().contains("warp_cycles"),
            is_native,
            "{words}"
        );
    }
    let outcome = folder.gpuc("run k.cu i32x1 GPUC_NATIVE=maybe");
    assert!(outcome.status == Some(2) && outcome.stderr.contains("expected 1, 0 or `try`"), "{}", outcome.stderr);
}

#[test]
fn what_the_back_end_lacks_is_an_error_if_machine_code_was_asked_for_and_else_ptx() {
    let folder = Folder::with("k.cu", REFUSED);
    for words in ["k.cu --emit cubin", "k.cu --emit fatbin GPUC_NATIVE=1", "run k.cu i32x1 GPUC_NATIVE=1"] {
        let said = folder.gpuc(&format!("{words} -arch sm_90 --error-format short")).stderr;
        assert!(said.starts_with("k.cu:2:") && said.contains("cannot compile `stacksave.u64`"), "{words}: {said}");
    }
    assert_eq!(entries(REFUSED, "-arch sm_90 GPUC_NATIVE=try"), [false]);
    assert_eq!(folder.buffer::<i32>("k.cu i32x1 GPUC_NATIVE=try", 0), [1]);
}

#[test]
fn ptxas_takes_the_command_lines_of_triton_and_clang() {
    let folder = Folder::with("k.cu", PLAIN);
    folder.ok("k.cu -arch sm_80");
    for (words, arch, output) in [
        (
            "-lineinfo -suppress-debug-info --fmad=false -v --opt-level 0 --regAllocOptLevel=2 --gpu-name=sm_90a k.ptx -o k.o",
            "sm_90a",
            "k.o",
        ),
        ("-m64 -O3 --gpu-name sm_86 --output-file k.cubin k.ptx", "sm_86", "k.cubin"),
        ("-m64 -g --dont-merge-basicblocks --return-at-end k.ptx", "sm_80", "elf.o"),
    ] {
        folder.ok(&format!("ptxas {words}"));
        assert_eq!(Cubin::read(&folder.bytes(output)).unwrap().arch.to_string(), arch);
        assert_eq!(folder.buffer::<i32>(&format!("{output} -x cubin i32x1"), 0), [800]);
    }
    assert!(folder.ok("ptxas --version").contains("release 13.0"));
    for (words, message) in
        [("k.ptx -dlcm=cg", "does not have the flag `-dlcm=cg`"), ("k.ptx -o k.cu", "would replace"), ("", "no input")]
    {
        let outcome = folder.gpuc(&format!("ptxas {words}"));
        assert!(outcome.status == Some(2) && outcome.stderr.contains(message), "{words}: {}", outcome.stderr);
    }
}

#[test]
fn an_object_file_leaves_other_files_symbols_open_and_refuses_what_it_cannot_share() {
    let open = "extern __device__ int x, f(int); __global__ void k(int *p) { *p = f(x); }";
    let record = "struct S { int a, b; }; extern __device__ int f(S); __global__ void k(int *p) { *p = f(S{1, *p}); }";
    let folder = Folder::with("open.cu", open).and("record.cu", record);
    folder.ok("nvcc -rdc=true --cubin -arch sm_90 open.cu");
    assert!(gpuc_isa_cubin::is_object_file(&folder.bytes("open.cubin")));
    let listing = folder.ok("open.cubin --emit sass -o -");
    assert!(listing.contains("32@hi(x)") && listing.contains("CALL.ABS.NOINC `(_Z1fi)"), "{listing}");
    assert!(folder.gpuc("nvcc -rdc=true --cubin -arch sm_90 record.cu").stderr.contains("pass a record by value"));
}
