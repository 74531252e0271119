//! What the shells' scripts are told may come next.

use gpuc_tests::Folder;

#[test]
fn words_are_completed_from_the_tables_of_flags() {
    let folder = Folder::with("a.c", "");
    for (typed, expected) in [
        (":ch", "check"),
        ("a.c :-maxr", "-maxrregcount"),
        ("a.c :--use", "--use_fast_math"),
        ("a.c -arch :sm_2", "sm_20 sm_21"),
        ("run a.c :--gpu-architecture=sm_2", "--gpu-architecture=sm_20 --gpu-architecture=sm_21"),
        ("a.c --emit :c", "cubin cfg"),
        ("a.c -x :p", "pas ptx"),
        ("a.c :-O", "-O -O0 -O1 -O2 -O3"),
        ("a.c :-M", "-MD -MMD -MF -MT -MP"),
        ("check :--wa", "--watch --warning-as-error"),
        ("run a.c --device :", "auto cpu gpu"),
        ("explain :unknown-n", "unknown-name"),
        ("completions :f", "fish"),
        ("a.c -I :", ""),
        ("exec -- gcc :-", ""),
    ] {
        let lines = folder.ok(&format!("completions bash -- {typed}"));
        let words: Vec<&str> = lines.lines().filter_map(|line| line.split('\t').next()).collect();
        assert_eq!(words.join(" "), expected, "after `{typed}`");
    }
}
