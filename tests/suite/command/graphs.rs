//! `--emit cfg` and `--emit dfg`.

use std::collections::HashMap;

use gpuc_tests::Folder;

/// Each edge as `FROM -> TO: LABEL`, with the first line of each end.
fn edges(dot: &str) -> Vec<String> {
    let label = |line: &str| Some(line.split_once("label=\"")?.1.split(['\\', '"']).next()?.to_owned());
    let lines = || dot.lines().map(str::trim).filter(|line| line.starts_with('n') && line.contains('_'));
    let nodes: HashMap<&str, String> = lines()
        .filter(|line| !line.contains(" -> "))
        .map(|it| (it.split(' ').next().unwrap(), label(it).unwrap()))
        .collect();
    let ends = lines().filter_map(|line| Some((line.split_once(" -> ")?, label(line))));
    let mut edges: Vec<String> = ends
        .map(|((from, rest), label)| {
            let to = &nodes[rest.split([' ', ';']).next().unwrap()];
            format!("{} -> {to}{}", nodes[from], label.map_or(String::new(), |label| format!(": {label}")))
        })
        .collect();
    edges.sort();
    edges
}

fn of_listing(body: &str, kind: &str) -> Vec<String> {
    edges(&Folder::with("a.sass", format!(".kernel k\n{body}")).ok(&format!("a.sass --emit {kind} -o -")))
}

/// With each end as its address alone.
fn by_address(edges: &[String]) -> Vec<String> {
    let short = |edge: &String| {
        let ((from, to), label) = (edge.split_once(" -> ").unwrap(), edge.split_once(": ").map_or("", |it| it.1));
        format!("{} {} {label}", &from[2..4], &to[2..4]).trim_end().to_owned()
    };
    edges.iter().map(short).collect()
}

const LOOP: &str = "__global__ void k(int *out, int n) { int sum = 7; do sum *= sum; while (--n); *out = sum; }";

#[test]
fn a_loop_of_a_source_has_its_edges_back() {
    let folder = Folder::with("a.c", LOOP);
    folder.ok("a.c --emit cfg -O1");
    let flow = edges(str::from_utf8(&folder.bytes("a.cfg.dot")).unwrap());
    let is_back = |edge: &&String| edge.split_once(" -> ").is_some_and(|(from, to)| to.starts_with(from));
    assert_eq!((flow.len(), flow.iter().filter(is_back).count()), (3, 1), "{flow:?}");
    let data = edges(&folder.ok("a.c --emit dfg -O1 -o -"));
    let has = |from: &str, to: &str| {
        data.iter().any(|it| it.split_once(" -> ").is_some_and(|it| it.0.contains(from) && it.1.contains(to)))
    };
    assert!(has("mul", "parameter") && has("mul", "store") && has("param1", "parameter"), "{data:?}");
    assert!(data.iter().any(|edge| edge.starts_with("7 -> ")) && !has("store", ""), "{data:?}");
}

#[test]
fn every_kind_of_input_has_both_graphs() {
    let folder = Folder::with("a.c", LOOP);
    for words in
        ["a.c", "a.c --emit cubin", "a.c --emit sass", "a.c --emit fatbin", "a.c --emit fatbin -arch sm_80 -o b.fatbin"]
    {
        folder.ok(words);
    }
    for kind in ["cfg", "dfg"] {
        let graph = |input: &str| folder.ok(&format!("{input} --emit {kind} -o -"));
        assert!(graph("a.cubin").contains("IMUL"));
        ["a.sass", "a.fatbin", "a.c -arch sm_20"].iter().for_each(|input| assert_eq!(graph(input), graph("a.cubin")));
        ["a.ptx", "b.fatbin"].iter().for_each(|input| assert!(graph(input).contains("= mul"), "{input}"));
    }
}

#[test]
fn machine_code_follows_the_reconvergence_stack() {
    let body = "PBK out; top: SSY on; @P0 BRK; @P1 BRA low; NOP.S; low: NOP.S; on: BRA top; out: @P2 EXIT; EXIT;";
    let expected = ["00 08", "08 18", "08 38 break", "18 20", "18 28 taken", "20 30 join", "28 30 join", "30 08 taken"];
    assert_eq!(by_address(&of_listing(body, "cfg")), expected);
}

#[test]
fn a_routine_returns_to_each_caller_and_a_table_reaches_each_case() {
    let calls = by_address(&of_listing("CAL f; CAL f; EXIT; f: RET;", "cfg"));
    assert_eq!(calls, ["00 08", "00 18 call", "08 10", "08 18 call", "18 08 return", "18 10 return"]);
    assert_eq!(by_address(&of_listing("BRX R0; EXIT; EXIT;", "cfg")), ["00 08 indirect", "00 10 indirect"]);
}

#[test]
fn a_guarded_write_lets_the_older_value_through() {
    let body = "MOV R0, RZ; MOV R0, RZ; @P0 MOV R0, RZ; IADD R2.CC, R0, R0; IADD.X R3, RZ, RZ; DADD R4, R2, R2; EXIT;";
    assert_eq!(by_address(&of_listing(body, "dfg")), ["08 18 R0", "10 18 R0", "18 20 CC", "18 28 R2", "20 28 R3"]);
}

#[test]
fn names_stay_text() {
    let dot = Folder::with("a.sass", ".kernel \"a%22]; x -> y \\N &lt;%0a\"\nEXIT;").ok("a.sass --emit cfg -o -");
    assert!(dot.contains(r#"label="a\"]; x -> y \\N &amp;lt; ";"#), "{dot}");
}
