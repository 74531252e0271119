//! The way to a real GPU, against a mock of the driver.

#![cfg(target_os = "linux")]

use std::process::Command;

use gpuc_tests::Folder;

use super::SAXPY;

const KERNELS: &str = "#include <cooperative_groups.h>
    __device__ int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
    __device__ int twice(int n) { return 2 * n; }
    __device__ int (*chosen)(int) = twice;
    __global__ void plain() {}
    __global__ void together() { cooperative_groups::this_grid().sync(); }
    __global__ void deep(int *p) { *p = fib(*p); }
    __global__ void indirect(int *p) { *p = chosen(*p); }
    __global__ void talks() { printf(\"hello\"); }";

fn with_mock() -> Folder {
    let folder = Folder::with("k.c", SAXPY).and("k.cu", KERNELS).and("mock.rs", include_str!("mock_driver.rs"));
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc
        .args(["--edition=2024", "--crate-type=cdylib", "-Awarnings", "-o"])
        .arg(folder.path("libcuda.so.1"))
        .arg(folder.path("mock.rs"));
    assert!(rustc.status().unwrap().success());
    folder
}

/// The status, and then standard error and standard output. `settings` are the mock's, such as `ARCH=61 LOAD=218`.
fn run(folder: &Folder, words: &str, settings: &str) -> String {
    let mut command = folder.command(&format!("run {words}"));
    command.env("LD_LIBRARY_PATH", folder.path(""));
    for (name, value) in settings.split(' ').filter_map(|setting| setting.split_once('=')) {
        command.env(format!("MOCK_{name}"), value);
    }
    let output = command.output().unwrap();
    format!(
        "{}: {}",
        output.status.code().unwrap(),
        String::from_utf8([output.stderr, output.stdout].concat()).unwrap()
    )
}

#[track_caller]
fn assert_fails(said: &str, pieces: &[&str]) {
    let has_all = pieces.iter().all(|piece| said.contains(piece));
    assert!(said.starts_with("1: ") && has_all && !said.contains("ran on"), "{said}");
}

#[test]
fn the_card_is_asked_what_it_is_and_its_errors_are_shown() {
    let folder = with_mock();
    let saxpy = "k.c --grid 1,3 --block 4 --shared 5 1 2.5 f32x2=8,7 f32x6";
    let expected = "0: load .target sm_75\ngpuc: ran on Mock\ny: f32x6 = 1 2.5 7 3 4 5\n";
    assert_eq!(run(&folder, saxpy, ""), expected);
    assert!(run(&folder, &format!("{saxpy} --stats -"), "").ends_with("{\"device\":\"gpu\",\"seconds\":0.25}\n"));
    for (card, target) in [(21, 21), (61, 61), (120, 120), (130, 121)] {
        let said = run(&folder, "k.cu plain", &format!("ARCH={card}"));
        assert_eq!(said, format!("0: load .target sm_{target}\nlaunch\ngpuc: ran on Mock\n"));
    }
    assert!(run(&folder, "k.cu plain -arch sm_52", "ARCH=61").starts_with("0: load .target sm_52\n"));

    assert_fails(
        &run(&folder, saxpy, "LOAD=218"),
        &["cuModuleLoadDataEx: refused (error 218)\nthe log", "--device cpu"],
    );
    assert_fails(&run(&folder, saxpy, "INIT=803"), &["cuInit: refused (error 803)"]);
    assert_fails(&run(&folder, saxpy, "WAIT=700"), &["cuCtxSynchronize: illegal address (error 700)"]);
    assert_fails(&run(&folder, "k.cu plain --timeout 0.1", "WAIT=-1"), &["still on the GPU after 0.1 s"]);
    assert_fails(&run(&folder, "k.cu plain -m32", ""), &["without -m32"]);
    assert_fails(&run(&folder, "k.cu plain --device gpu", "INIT=100"), &["error 100"]);
    assert_eq!(run(&folder, "k.cu plain", "INIT=100"), "0: gpuc: ran on the emulator\n");
    assert!(run(&folder, "k.cu plain --device gpu --threads 2", "").starts_with("2: "));
}

#[test]
fn a_kernel_gets_the_launch_and_the_limits_that_it_needs() {
    let folder = with_mock();
    let calls = |words: &str| {
        let said = run(&folder, &format!("k.cu {words} --device gpu"), "");
        said.replace("0: ", "").replace("load .target sm_75", "load").trim().replace('\n', "; ")
    };
    assert_eq!(calls("together --grid 16"), "load; cooperative launch");
    // A quarter of a gigabyte, among 16 times 2,048 threads.
    assert_eq!(calls("deep i32x1"), "load; limit 0 is 8192; launch");
    assert_eq!(calls("indirect i32x1"), "load; limit 0 is 8192; launch");
    assert_eq!(calls("talks"), "limit 1 is 67108864; load; launch");
    assert_eq!(calls("plain --shared 60000"), "load; attribute 8 is 60000; launch");
    assert_fails(&calls("plain --shared 70000"), &["cuFuncSetAttribute"]);
    assert_fails(&calls("together --grid 17"), &["error 720"]);
    assert_fails(&run(&folder, "k.cu together", "ARCH=52"), &["sm_60"]);
}

#[test]
fn an_image_that_the_emulator_cannot_read_runs_on_a_card() {
    let ptx = ".version 8.0\n.target sm_90a\n.address_size 64\n.entry k(.param .u32 n) { unknown.to.us; }\n";
    let folder = with_mock().and("new.ptx", ptx);
    assert!(run(&folder, "new.ptx 1", "ARCH=90").ends_with("launch\ngpuc: ran on Mock\n"));
    folder.ok("k.c --emit cubin");
    let mut cubin = folder.bytes("k.cubin");
    const ARCHITECTURE_AT: usize = 48;
    cubin[ARCHITECTURE_AT] = 61;
    let folder = folder.and("new.cubin", &cubin).and("short.cubin", &cubin[..cubin.len() - 1]);
    let arguments = "--grid 1,3 --block 4 1 2.5 f32x2=8,7 f32x6";
    assert_fails(&run(&folder, &format!("new.cubin {arguments} --device cpu"), ""), &["sm_61"]);
    let said = run(&folder, &format!("new.cubin {arguments}"), "ARCH=61");
    assert!(said.starts_with("0: load a binary") && said.ends_with("= 1 2.5 7 3 4 0\n"), "{said}");
    assert_fails(&run(&folder, &format!("short.cubin {arguments}"), "ARCH=61"), &["damaged"]);
}
