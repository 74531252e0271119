//! nvcc's flags, and the toolkit's folder.

use std::process::Command;

use gpuc_tests::Folder;

use super::{build, nvcc, output, refusal, run};

#[test]
fn a_flag_that_gpuc_cannot_honour_is_an_error() {
    let folder = Folder::with("a.cu", "").and("loop", "--options-file loop");
    for (flags, expected) in [
        ("-Wall", "`-Xcompiler` passes one"),
        ("-m32", "expected one of 64"),
        ("-arch=sm_77", "no architecture `sm_77`"),
        ("-Xptxas -dlcm=cg", "not supported"),
        ("-Xcompiler -O2,-fshort-enums", "lay out types differently"),
        ("-Xcompiler -funsigned-char", "`char` is unsigned"),
        ("--optix-ir", "which gpuc lacks"),
        ("-ccbin no-such-compiler", "no such compiler"),
        ("--ptx -gencode arch=compute_80,code=sm_80 -arch sm_90", "one architecture"),
        ("-o a.cu", "would replace"),
        ("-optf loop", "files of options"),
    ] {
        let said = refusal(&folder, &format!("a.cu {flags}"));
        assert!(said.contains(expected), "{flags}: {said}");
    }
    let done = output(&folder, folder.command("nvcc a.cu").env("PATH", ""));
    assert!(String::from_utf8_lossy(&done.stderr).contains("install g++"));
}

#[test]
fn flags_come_from_files_and_variables_too() {
    let folder = Folder::with("a.cu", "FIRST SECOND THIRD LAST __CUDA_ARCH__")
        .and("flags", "\u{feff}-DSECOND=two,THIRD='\"a, b\"'\r\n-arch=sm_86\r\n");
    let mut command = folder.command("nvcc -E --options-file flags -DLAST=1 a.cu");
    let done = output(&folder, command.env("NVCC_PREPEND_FLAGS", "-DFIRST=one").env("NVCC_APPEND_FLAGS", "-ULAST"));
    let words: Vec<String> = String::from_utf8_lossy(&done.stdout).split_whitespace().map(str::to_owned).collect();
    assert!(words.join(" ").ends_with("one two \"a, b\" LAST 860"), "{:?}", words.last_chunk::<8>());
}

#[test]
fn ptx_has_the_instances_and_the_dependencies_of_both_sides() {
    let text = "#ifdef __CUDA_ARCH__\n#include \"device.h\"\n#else\n#include \"host.h\"\n#endif
        template <int N> __global__ void k(float *p) { *p /= N; }\nvoid f() { k<3><<<1, 1>>>(0); }";
    let folder = Folder::with("a.cu", text).and("device.h", "").and("host.h", "");
    build(&folder, "--ptx -MMD -arch=compute_89 --use_fast_math a.cu");
    let [ptx, rule] = ["a.ptx", "a.d"].map(|name| String::from_utf8(folder.bytes(name)).unwrap());
    assert!(ptx.contains(".target sm_89") && ptx.contains(".entry _Z1kILi3EEvPf") && ptx.contains(".ftz"), "{ptx}");
    assert_eq!(
        rule.replace("\\\n", "").split_whitespace().collect::<Vec<_>>(),
        ["a.ptx:", "a.cu", "host.h", "device.h"]
    );
}

#[test]
fn a_dry_run_shows_its_steps_and_writes_nothing() {
    let folder = Folder::with("a.cu", "int main() {}");
    let (status, said) = nvcc(&folder, "--dryrun a.cu");
    assert!(status == 0 && said.contains("-arch compute_75") && said.contains("-lcudart_static"), "{said}");
    assert!(!folder.path("a.out").exists());
}

#[test]
fn a_toolkit_builds_programs_and_replaces_no_other_files() {
    let folder = Folder::with(
        "a.cu",
        "__global__ void k() { printf(\"%d\", __CUDA_ARCH__); }\nint main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); }",
    );
    let done = output(&folder, &mut folder.command("toolkit ."));
    assert!(String::from_utf8_lossy(&done.stderr).contains("holds other files"));
    assert!(output(&folder, folder.command("toolkit").arg("a kit's")).status.success());
    assert!(
        output(&folder, Command::new(folder.path("a kit's/bin/nvcc")).args(["a.cu", "-arch=sm_70"])).status.success()
    );
    assert_eq!(run(&folder), "700");
}
