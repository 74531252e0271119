//! The way to a real GPU, against a mock of the driver.

#![cfg(target_os = "linux")]

use std::process::Command;

use gpuc_tests::Folder;

use super::SAXPY;

#[test]
fn a_launch_goes_to_the_driver_if_that_takes_the_module() {
    let folder = Folder::with("k.c", SAXPY).and("mock.rs", include_str!("mock_driver.rs"));
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc
        .args(["--edition=2024", "--crate-type=cdylib", "-Awarnings", "-o"])
        .arg(folder.path("libcuda.so.1"))
        .arg(folder.path("mock.rs"));
    assert!(rustc.status().unwrap().success());
    let run = |flags: &str, variable: &str| {
        let mut command =
            folder.command(&format!("run k.c --grid 1,3 --block 4 --shared 5 1 2.5 f32x2=8,7 f32x6 {flags}"));
        let output = command.env("LD_LIBRARY_PATH", folder.path("")).env(variable, "1").output().unwrap();
        String::from_utf8([output.stderr, output.stdout].concat()).unwrap()
    };
    let expected = "gpuc: ran on Mock\ny: f32x6 = 1 2.5 7 3 4 5\n{\"device\":\"gpu\",\"seconds\":0.25}\n";
    assert_eq!(run("--stats -", "MOCK"), expected);
    assert!(run("-arch sm_20", "MOCK").starts_with("gpuc: ran on the emulator\n"));
    assert!(run("-arch sm_20 --device gpu", "MOCK").contains("cuModuleLoadDataEx: no binary (error 209)"));
    assert!(run("--device gpu", "MOCK_FAULT").contains("cuCtxSynchronize: illegal address (error 700)"));
}
