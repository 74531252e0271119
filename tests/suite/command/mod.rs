//! The command line, and the examples that the README points to.

mod advice;
mod building;
mod completions;
mod exec;
mod flags;
mod graphs;
mod overwriting;
mod saved;
mod whole;

use std::path::Path;

use gpuc_tests::Folder;

const KERNEL: &str = "__global__ void k(int *p) { *p = 1; }\n";

#[test]
fn every_example_runs_as_its_first_line_says() {
    let expected = [
        ("collatz.pas", "0 1 7 2 5 8 16 3"),
        ("mandelbrot.pas", "i32x160x240 = 1 1 1"),
        ("mixed.c", "0 101 801 2704 6401 12506 21604 34306"),
        ("saxpy.c", "0 2.5 5 7.5"),
        ("softplus.cu", "2017.21"),
        ("squares.ptx", "0 1 4 9 16 25 36 49"),
        ("transpose.cu", "0 32 64 96"),
    ];
    for (name, result) in expected {
        let text = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name)).unwrap();
        let command = text.lines().next().unwrap().strip_prefix("// gpuc ").unwrap();
        let printed = Folder::with(name, &text).ok(&format!("{command} --device cpu"));
        assert!(printed.contains(result), "{name}: {printed}");
    }
}

#[test]
fn the_output_goes_beside_the_input_and_is_the_same_each_time() {
    let folder = Folder::with("sub/K.C", KERNEL);
    folder.ok("sub/K.C");
    assert_eq!(folder.bytes("sub/K.ptx"), folder.ok("sub/K.C -o -").as_bytes());
    folder.ok("sub/K.C --emit cubin");
    assert!(folder.bytes("sub/K.cubin").starts_with(b"\x7fELF"));
}

#[test]
fn a_failed_compile_leaves_the_earlier_output() {
    let folder = Folder::with("k.c", "int f( {").and("k.ptx", "earlier");
    assert_eq!(folder.gpuc("k.c").status, Some(1));
    assert_eq!(folder.bytes("k.ptx"), b"earlier");
}

#[test]
fn wrong_usage_is_status_2_and_replaces_no_input() {
    let folder = Folder::with("k.c", KERNEL).and("k.ptx", "input").and("k.txt", KERNEL);
    for words in ["k.ptx", "k.c -o ./k.c", "k.c -arch sm_76", "k.c --emit exe", "k.txt", "k.c --nonsense", "k.c --raw"]
    {
        assert_eq!(folder.gpuc(words).status, Some(2), "{words}");
    }
    assert_eq!((folder.bytes("k.ptx"), folder.bytes("k.c")), (b"input".into(), KERNEL.into()));
    folder.ok("-x c k.txt -o -");
}

#[test]
fn a_cubin_for_a_chip_without_a_back_end_points_to_ptx() {
    let outcome = Folder::with("k.c", KERNEL).gpuc("k.c --emit cubin -arch sm_70");
    assert!(outcome.status == Some(1) && outcome.stderr.contains("the driver turns PTX"), "{outcome:?}");
}

#[test]
fn the_version_is_the_lowest_that_the_target_and_the_code_allow() {
    let folder = Folder::with("k.c", KERNEL).and("mask.c", "__global__ void k(int *p) { *p = __activemask(); }");
    for (words, version) in
        [("k.c", "6.3"), ("k.c -arch sm_20", "2.3"), ("k.c -arch sm_50", "4.0"), ("mask.c -arch sm_50", "6.2")]
    {
        assert!(folder.ok(&format!("{words} -o -")).contains(&format!(".version {version}\n")), "{words}");
    }
}

#[test]
fn each_error_format_names_the_place() {
    let folder = Folder::with("k.c", "int f(int count)\n{\n    return conut + other;\n}\n");
    let report = |format: &str| folder.gpuc(&format!("check k.c --error-format {format}")).stderr;
    assert!(report("human").contains("k.c:3:12") && report("human").contains("return conut + other;"));
    assert!(report("short").starts_with("k.c:3:12: error: ") && report("short").contains("\nk.c:3:20: error: "));
    let first: serde_json::Value = serde_json::from_str(report("json").lines().next().unwrap()).unwrap();
    assert_eq!((&first["code"], &first["span"]["end_column"]), (&"unknown-name".into(), &17.into()));
    assert_eq!(first["fix"]["replacement"], "count");
}

#[test]
fn warnings_can_be_hidden_or_made_errors() {
    let folder = Folder::with("k.c", "#warning careful\nint f(void) { return 1; }");
    let outcomes = ["", "-w", "-Werror"].map(|flag| folder.gpuc(&format!("check k.c {flag}")));
    assert_eq!(
        outcomes.map(|outcome| (outcome.status, outcome.stderr.contains("careful"))),
        [(Some(0), true), (Some(0), false), (Some(1), true)]
    );
}

#[test]
fn sources_of_different_languages_link_and_entries_are_chosen() {
    let folder = Folder::with(
        "main.c",
        "int Twice(int); __global__ void a(int *p) { *p = Twice(21); } __global__ void b(void) {}",
    )
    .and("twice.pas", "function Twice(X: Integer): Integer; begin Result := 2 * X end;");
    folder.ok("main.c twice.pas -e a -o both.ptx");
    assert_eq!(folder.buffer::<i32>("both.ptx i32x1", 0), [42]);
    assert!(folder.gpuc("twice.pas twice.pas -o -").stderr.contains("`Twice` is defined twice"));
}

#[test]
fn large_parameters_need_newer_ptx_and_have_a_limit() {
    let folder =
        Folder::with("k.c", "struct S { char c[N]; }; __global__ void k(struct S s, char *p) { *p = s.c[*p]; }");
    assert!(folder.ok("k.c -DN=5000 -o -").contains(".version 8.1"));
    assert!(folder.gpuc("k.c -DN=5000 -arch sm_60").stderr.contains("needs sm_70"));
    assert!(folder.gpuc("k.c -DN=40000").stderr.contains("a kernel can have 32764"));
}

#[test]
fn a_file_of_kernel_templates_alone_says_how_to_get_a_kernel() {
    let folder = Folder::with("k.cu", "template <class T> __global__ void k(T *p) { *p = 1; }");
    let outcome = folder.gpuc("k.cu -w");
    assert!(outcome.status == Some(1) && outcome.stderr.contains("-e 'k<...>'"), "{outcome:?}");
    assert!(!folder.path("k.ptx").exists());
    let folder = folder.and("other.c", KERNEL);
    for words in ["check k.cu", "k.cu other.c"] {
        let outcome = folder.gpuc(words);
        assert!(outcome.status == Some(0) && outcome.stderr.contains("no-kernel"), "{outcome:?}");
    }
    assert_eq!(folder.gpuc("k.cu -e k<int>").stderr, "");
}

#[test]
fn a_word_that_means_nothing_is_named_whole() {
    let folder = Folder::with("k.c", KERNEL);
    let cases = [
        ("k.c -cubin", "`--emit cubin`"),
        ("k.c -Xptxas", "no flag `-Xptxas`"),
        ("rnu k.c", "no command or file `rnu`"),
    ];
    for (words, expected) in cases {
        let outcome = folder.gpuc(words);
        assert!(outcome.status == Some(2) && outcome.stderr.contains(expected), "{words}: {}", outcome.stderr);
    }
}
