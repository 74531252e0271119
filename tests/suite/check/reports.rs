//! The form of the checker's reports, and what a stopped kernel says.

use gpuc_tests::Folder;
use serde_json::Value;

const RACE: &str = "__global__ void k(int *p) {
    __shared__ int s[64];
    s[threadIdx.x] = 1;
    p[threadIdx.x] = s[threadIdx.x ^ 1];
}";

const ENDLESS: &str = "__global__ void k(volatile int *p) {
    if (threadIdx.x < 32)
        for (int i = 1; i; i |= 1) p[threadIdx.x] = i += 2;
    __syncthreads();
}";

#[test]
fn a_report_has_each_format() {
    let folder = Folder::with("k.c", RACE);
    let report = |format: &str| {
        folder.gpuc(&format!("run k.c --block 64 i32x64 --check --device cpu --out out --error-format {format}")).stderr
    };
    insta::assert_snapshot!(report("human"), @r"
    k.c:4: error: data race: read at offset 4 of `s`, with no order between it and another thread's write, in thread (0,0,0) of block (0,0,0) (64 times in all)
        | p[threadIdx.x] = s[threadIdx.x ^ 1];
    k.c:3: note: the other write is here, in thread (1,0,0) of block (0,0,0)
        | s[threadIdx.x] = 1;
        = help: the lanes of a warp need not run in step: put a barrier (`__syncwarp` will do) between the two, or use an atomic
    gpuc: the check found 1 fault
    ");
    assert_eq!(report("short").lines().map(|line| &line[..11]).collect::<Vec<_>>(), ["k.c:4: erro", "k.c:3: note"]);
    let json: Value = serde_json::from_str(&report("json")).unwrap();
    assert_eq!((&json["count"], &json["related"]["thread"][0], &json["file"]), (&64.into(), &1.into(), &"k.c".into()));
    assert!(!folder.path("out").exists());
}

#[test]
fn one_fault_in_many_threads_is_one_report() {
    let folder = Folder::with("k.c", "__global__ void k(int *p) { p[8 + blockIdx.x * 256 + threadIdx.x] = 1; }");
    let outcome = folder.gpuc("run k.c --grid 64 --block 256 i32x8 --check --device cpu --error-format short");
    assert_eq!((outcome.status, outcome.stderr.lines().count()), (Some(1), 1));
    assert!(outcome.stderr.ends_with("(16,384 times in all)\n"), "{}", outcome.stderr);
}

#[test]
fn machine_code_is_checked_as_it_is() {
    let listing = ".kernel k\n.param 8\n.registers 8\nMOV R2, c[0x0][0x20];\nMOV R3, c[0x0][0x24];\nIADD R0, R5, 0x1;\nST.E [R2], R0;\nEXIT;\n.end\n";
    let outcome = Folder::with("k.sass", listing).gpuc("run k.sass i32x1 --check");
    assert!(outcome.stderr.contains("k+0x0010: error: read of `R5`, which nothing has written"), "{}", outcome.stderr);
    // A cubin shows no `__syncwarp`, so its lanes may rely on running in step. Its warps may not.
    let folder = Folder::with("k.c", RACE).and("far.c", RACE.replace("^ 1", "^ 32"));
    folder.ok("k.c --emit cubin -lineinfo");
    folder.ok("run k.cubin --block 64 i32x64 --check");
    folder.ok("far.c --emit cubin -lineinfo");
    assert!(folder.gpuc("run far.cubin --block 64 i32x64 --check").stderr.contains("error: data race"));
}

#[test]
fn checking_needs_the_emulator() {
    let outcome = Folder::with("k.c", RACE).gpuc("run k.c i32x64 --check --device gpu");
    assert_eq!(outcome.status, Some(2));
    assert!(outcome.stderr.contains("need the emulator"));
}

#[test]
fn a_timeout_says_where_the_warps_were() {
    for flags in ["", "--check", "-arch sm_20"] {
        let outcome =
            Folder::with("k.c", ENDLESS).gpuc(&format!("run k.c --block 96 i32x32 --device cpu --timeout 0.7 {flags}"));
        assert_eq!(outcome.status, Some(1));
        for text in ["k.c:4: note: 2 warps were waiting at this barrier", "k.c:3: note: 1 warp was running here"] {
            assert!(outcome.stderr.contains(text), "{flags}: {}", outcome.stderr);
        }
    }
}

#[cfg(unix)]
#[test]
fn an_interrupt_stops_a_kernel_and_leaves_its_trace() {
    use std::io::Read;
    use std::process::{Command, Stdio};

    let folder = Folder::with("k.c", ENDLESS);
    let mut command = folder.command("run k.c --block 32 i32x32 --trace memory --trace-threads 0 --trace-file -");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // The trace shows that the kernel runs.
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));
    assert!(String::from_utf8_lossy(&output.stderr).contains("k.c:3: note: 1 warp was running here"));
    assert!(output.stdout.ends_with(b",4,\n"));
}
