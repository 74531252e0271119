//! Whole programs on our runtime and driver: their calls, their streams, and the checker's findings about them.

#![cfg(target_os = "linux")]

use std::path::{Path, PathBuf};
use std::process::Command;

use gpuc_tests::{Folder, Outcome};

struct Program {
    folder: Folder,
    /// The folder of our libcuda.
    driver: PathBuf,
}

impl Program {
    fn build(source: &str, flags: &str) -> Program {
        let folder = Folder::with("app.cu", source).and("expect.h", include_str!("expect.h"));
        // The tests share one cache, since writing the toolkit copies the command.
        let gpuc = |words: &str| {
            let output = folder.command(words).env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR")).output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            String::from_utf8(output.stdout).unwrap()
        };
        gpuc(&format!("nvcc app.cu -g -lineinfo -o app {flags}"));
        let driver = Path::new(gpuc("toolkit --driver").trim_end()).parent().unwrap().to_owned();
        Program { folder, driver }
    }

    fn run(&self, words: &[&str], variables: &[(&str, &str)]) -> Outcome {
        let mut command = Command::new(self.folder.path("app"));
        command.args(words).current_dir(self.folder.path("")).env("LD_LIBRARY_PATH", &self.driver);
        let output = command.envs(variables.iter().copied()).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace(&*self.folder.path("").to_string_lossy(), "");
        Outcome { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    fn assert_clean(&self, words: &[&str], variables: &[(&str, &str)], expected: &str) {
        let Outcome { status, stdout, stderr } = self.run(words, variables);
        assert_eq!((status, stdout.as_str(), stderr.as_str()), (Some(0), expected, ""), "{words:?} {variables:?}");
    }
}

const CHECK: &[(&str, &str)] = &[("GPUC_CHECK", "1")];

#[test]
fn each_area_of_the_runtime_gives_its_results_and_its_errors() {
    let program = Program::build(include_str!("calls.cu"), "--default-stream per-thread");
    program.assert_clean(&[], CHECK, "right\n");
    let faulty = program.run(&["fault"], &[]);
    assert_eq!((faulty.status, faulty.stdout.as_str()), (Some(0), "right\n"));
    assert!(faulty.stderr.contains("through a null pointer"), "{}", faulty.stderr);
}

#[test]
fn streams_run_beside_the_host_and_each_other() {
    let program = Program::build(include_str!("streams.cu"), "");
    for variables in [&CHECK[..0], CHECK] {
        program.assert_clean(&[], variables, "host 1\nkernel 1\nhost 2\nkernel 2\n");
    }
}

#[test]
fn each_mistake_in_host_code_is_a_finding_with_its_places() {
    let program = Program::build(include_str!("findings.cu"), "");
    let mut messages = String::new();
    for mistake in ["streams", "legacy", "free", "managed", "pinned", "overrun", "symbol", "leak", "kernel"] {
        let outcome = program.run(&[mistake], CHECK);
        assert_eq!(outcome.status, Some(1), "{mistake}: {}", outcome.stderr);
        messages.extend(outcome.stderr.split_inclusive('\n').filter(|line| line.starts_with("app.cu")));
        program.assert_clean(&[mistake, "mended"], CHECK, if mistake == "managed" { "0\n" } else { "" });
    }
    insta::assert_snapshot!(messages, @r"
    app.cu:7: error: missing synchronisation: the kernel `consume` reads memory that the kernel `produce` writes in another stream, at offset 124 of a buffer from cudaMalloc, which has 8192 bytes
    app.cu:24: note: `consume` is launched here
    app.cu:6: note: the kernel `produce` writes it here
    app.cu:20: note: `produce` is launched here
    app.cu:7: error: missing synchronisation: the kernel `consume` reads memory that a fill writes in another stream, at offset 0 of a buffer from cudaMalloc, which has 8192 bytes
    app.cu:27: note: `consume` is launched here
    app.cu:26: note: a fill writes it here
    app.cu:32: error: missing synchronisation: a call frees memory that the kernel `produce` writes in another stream, at offset 0 of a buffer from cudaMalloc, which has 128 bytes
    app.cu:6: note: the kernel `produce` writes it here
    app.cu:31: note: `produce` is launched here
    app.cu:36: error: missing synchronisation: the host uses memory that the kernel `consume` writes, at offset 0 of a buffer from cudaMallocManaged, which has 8 bytes
    app.cu:7: note: the kernel `consume` writes it here
    app.cu:34: note: `consume` is launched here
    app.cu:41: error: missing synchronisation: the host writes memory that a copy reads, at offset 12 of a buffer from cudaMallocHost, which has 8192 bytes
    app.cu:38: note: a copy reads it here
    app.cu:43: error: out of bounds: a copy of 20 bytes at offset 8176 of a buffer from cudaMalloc, which has 8192 bytes
    app.cu:45: error: out of bounds: a copy of 20 bytes at offset 0 of `table`, which has 16 bytes
    app.cu:15: error: leak: a buffer of 8192 bytes is allocated here and never freed
    app.cu:6: error: out-of-bounds write of 4 bytes at offset 8192 of a buffer from cudaMalloc, which has 8192 bytes, in thread (8,0,0) of block (0,0,0) (24 times in all)
    ");
    program.assert_clean(&["leak"], &[CHECK[0], ("GPUC_CHECK_LEAKS", "0")], "");
}

#[test]
fn the_device_has_the_architecture_that_the_program_was_built_for() {
    let source = r#"#include "expect.h"
        int main() {
            cudaDeviceProp properties;
            OK(cudaGetDeviceProperties(&properties, 0));
            int *values = zeros(1);
            add<<<1, 1>>>(values, properties.major);
            printf("%d\n", first(values));
        }"#;
    let program = Program::build(source, "-arch sm_86");
    program.assert_clean(&[], &[], "8\n");
    program.assert_clean(&[], &[("GPUC_ARCH", "sm_90")], "9\n");
}
