//! `gpuc exec`: the libraries that a program finds, and the folder that they are unpacked to.

#![cfg(target_os = "linux")]

use std::process::Output;

use gpuc_tests::Folder;

fn exec(folder: &Folder, cache: &str, flags: &str, script: &str) -> Output {
    let mut command = folder.command(&format!("exec {flags} sh -c"));
    command.arg(script).env("XDG_CACHE_HOME", folder.path(cache)).output().unwrap()
}

/// The names of the files under the cache that a program has loaded.
fn loaded(folder: &Folder, cache: &str, flags: &str) -> Vec<String> {
    let output = exec(folder, cache, flags, "cat /proc/self/maps");
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    let maps = String::from_utf8(output.stdout).unwrap();
    let ours = maps.lines().filter(|line| line.contains(folder.path(cache).to_str().unwrap()));
    let mut names: Vec<String> = ours.map(|line| line.rsplit('/').next().unwrap().to_owned()).collect();
    names.sort();
    names.dedup();
    names
}

#[test]
fn a_program_gets_all_libraries_or_only_some() {
    let folder = Folder::with("empty", "");
    assert_eq!(loaded(&folder, "cache", "--"), ["libcuda.so.1", "libcudart.so.13", "libnvrtc.so.12"]);
    assert_eq!(loaded(&folder, "cache", "--nvrtc-only --"), ["libnvrtc.so.12"]);
    assert_eq!(loaded(&folder, "cache", "--driver-only --"), ["libcuda.so.1", "libcudart.so.13"]);
    assert_eq!(loaded(&folder, "with space", ""), ["libcuda.so.1", "libcudart.so.13", "libnvrtc.so.12"]);
}

#[test]
fn nvcc_is_ours_unless_the_compilers_or_the_driver_stay() {
    let folder = Folder::with("empty", "");
    let is_ours = |flags| exec(&folder, "cache", flags, "nvcc --version | grep gpuc").status.success();
    assert_eq!(["--", "--nvrtc-only --", "--driver-only --"].map(is_ours), [true, false, false]);
}

#[test]
fn a_damaged_library_is_written_again() {
    let folder = Folder::with("empty", "");
    let script = "cd \"${LD_LIBRARY_PATH%%:*}\" && echo bad > new && mv new libnvrtc.so.12";
    assert!(exec(&folder, "cache", "--nvrtc-only --", script).status.success());
    assert_eq!(loaded(&folder, "cache", "--nvrtc-only --"), ["libnvrtc.so.12"]);
}

#[test]
fn a_program_whose_heap_is_low_shares_no_address_with_the_device() {
    let folder = Folder::with("low.c", include_str!("low_addresses.c"));
    let output = exec(&folder, "cache", "--", "cc -no-pie low.c -lcuda -o low && ./low");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn the_trace_of_a_program_replaces_only_a_trace() {
    let program = "int cuInit(unsigned); int main(void) { return cuInit(0); }";
    let folder = Folder::with("init.c", program).and("n.txt", "mine");
    let traced = |file: &str| {
        exec(
            &folder,
            "cache",
            "--",
            &format!("cc init.c -lcuda -o init && GPUC_TRACE=memory GPUC_TRACE_FILE={file} ./init"),
        )
    };
    let refused = traced("n.txt");
    assert!(!refused.status.success() && String::from_utf8_lossy(&refused.stderr).contains("GPUC_TRACE_FILE"));
    assert_eq!(folder.bytes("n.txt"), b"mine");
    assert!(traced("t.csv").status.success() && traced("t.csv").status.success());
}

#[test]
fn the_program_keeps_its_flags_and_its_status() {
    let folder = Folder::with("file", "");
    let mut command = folder.command("exec --nvrtc-only sh -c");
    command.args(["echo $0 $1; exit 7", "-O3", "--help"]).env("XDG_CACHE_HOME", folder.path("cache"));
    let output = command.output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(7), &b"-O3 --help\n"[..]));
    let unusable = exec(&folder, "file", "--", "true");
    assert!(String::from_utf8_lossy(&unusable.stderr).contains("set XDG_CACHE_HOME"));
    assert_eq!(unusable.status.code(), Some(1));
}

#[test]
fn each_library_exports_its_own_interface_alone() {
    let program = r#"#define _GNU_SOURCE
        #include <dlfcn.h>
        #include <stdio.h>
        static int has(void *library, const char *name) { return dlsym(library, name) != 0; }
        int main(void) {
            void *nvrtc = dlopen("libnvrtc.so.12", RTLD_NOW);
            printf("%d%d %d", has(nvrtc, "nvrtcVersion"), has(nvrtc, "cuInit"), has(RTLD_DEFAULT, "cuInit"));
        }"#;
    let folder = Folder::with("ask.c", program);
    let asked = |flags| exec(&folder, "cache", flags, "cc ask.c -ldl -o ask && ./ask").stdout;
    assert_eq!([asked("--nvrtc-only --"), asked("--")], [b"10 0", b"10 1"]);
}

#[test]
#[cfg(all(target_arch = "x86_64", target_env = "gnu"))]
fn the_command_holds_the_compiler_once() {
    let command = std::fs::read(Folder::with("empty", "").command("").get_program()).unwrap();
    let library_text = b"int vprintf(const char *format, void *arguments);";
    assert_eq!(String::from_utf8_lossy(&command).matches(str::from_utf8(library_text).unwrap()).count(), 1);
}
