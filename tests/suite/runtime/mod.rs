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
        folder.ok(&format!("nvcc app.cu -g -o app {flags}"));
        let driver = Path::new(folder.ok("toolkit --driver").trim_end()).parent().unwrap().to_owned();
        Program { folder, driver }
    }

    fn run(&self, words: &[&str], variables: &[(&str, &str)]) -> Outcome {
        let mut command = Command::new(self.folder.path("app"));
        command.args(words).current_dir(self.folder.path("")).env("LD_LIBRARY_PATH", &self.driver);
        let output = command.envs(variables.iter().copied()).output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).replace(&*self.folder.path("").to_string_lossy(), "");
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
    for variables in [&[], CHECK] {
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
    insta::assert_snapshot!(messages, @"");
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
