//! The hazard checker, and the control fields that the assembler works out.

use super::*;

/// Each has a hazard with the first text in place of `%`, and none with the second.
const CASES: &[(&str, [&str; 2], &str)] = &[
    ("MOV R1, R2 ; [%]\nMOV R3, R1 ; [stall=1]", ["stall=3", "stall=4"], "reads R1 3 cycles after"),
    ("MOV R1, R2 ; [%]\nFADD R3, R1, R1 ; [stall=1]", ["stall=4", "stall=5"], "and 5 are needed"),
    ("MOV R1, R2 ; [%]\nMOV R3, R1 ; [stall=1]", ["stall=0", "stall=0 yield"], "reads R1 1 cycle after"),
    ("ISETP.NE.AND P0, PT, R1, RZ, PT ; [% yield]\n@P0 EXIT ; [stall=5]", ["stall=12", "stall=13"], "reads P0"),
    ("UIADD3 UR4, UR5, 0x1, URZ ; [%]\nMOV R0, UR4 ; [stall=1]", ["stall=5", "stall=6"], "reads UR4"),
    ("top: MOV R3, R1 ; [stall=1]\nMOV R1, R2 ; [stall=1]\n@P0 BRA `(top) ; [%]", ["stall=2", "stall=3"], "reads R1"),
    ("LDS.64 R0, [R2] ; [stall=2 write=3]\nMOV R4, R1 ; [stall=1 %]", ["wait=2", "wait=3"], "reads R1 without waiting"),
    ("LDS R0, [R2] ; [stall=2 write=3]\nMOV R0, RZ ; [stall=1 %]", ["", "wait=3"], "overwrites R0 without waiting"),
    ("STS [R2], R0 ; [stall=2 read=1]\nMOV R0, RZ ; [stall=1 %]", ["", "wait=1"], "has read it"),
    ("LDS R0, [R2] ; [stall=2 %=1]\nMOV R4, R0 ; [stall=1 wait=1]", ["read", "write"], "has written it"),
    ("S2R R0, SR_TID.X ; [% write=0]\nMOV R4, R0 ; [stall=1 wait=0]", ["stall=1", "stall=2"], "too soon"),
    // Only a later instruction of the same queue covers an earlier one.
    (
        "LDS R0, [R2] ; [stall=1]\n% ; [stall=2 write=0]\nMOV R4, R0 ; [stall=1 wait=0]",
        ["MUFU.RCP R1, R3", "LDS R1, [R3]"],
        "reads R0",
    ),
    (
        "LDS R0, [R2] ; [stall=1 write=5]\nLDS R1, [R3] ; [stall=2 write=5]\nDEPBAR.LE SB5, 0x1 ; [stall=4]\nMOV R4, % ; [stall=1]",
        ["R1", "R0"],
        "reads R1",
    ),
    ("@P0 LDS R0, [R2] ; [stall=2 write=0]\n% MOV R0, RZ ; [stall=1]", ["@P1", "@!P0"], "overwrites R0"),
    (
        "LDS R0, [R2] ; [stall=2 write=0]\n@P0 BRA `(on) ; [stall=5 %]\nNOP ; [stall=1 wait=0]\non: MOV R1, R0 ; [stall=1]",
        ["", "wait=0"],
        "reads R0",
    ),
    (
        "CALL.REL.NOINC `(f) ; [stall=5]\nMOV R1, R0 ; [stall=1 %]\nEXIT ; [stall=5]\nf: LDS R0, [R2] ; [stall=2 write=4]\nRET.REL.NODEC R8 `(k) ; [stall=5]",
        ["", "wait=4"],
        "reads R0",
    ),
    ("LDS R0, [R2] ; [stall=2 write=4]\nCALL.ABS.NOINC R6 ; [stall=5 %]", ["", "wait=4"], "leaves R2 to other code"),
    ("FADD R0, R0%, R1 ; [stall=4]\nFADD R2, R0, R3 ; [stall=1]", [".reuse", ""], "gets the old value of R0"),
    ("FADD R2, R0.reuse, R1 ; [stall=4 %]", ["yield", ""], "exclude each other"),
    ("NOP ; [stall=12 %]", ["", "yield"], "without `yield`"),
];

fn kernel(code: &str) -> String {
    format!(".arch sm_86\n.kernel k\n{code}\nEXIT ; [stall=5]\n")
}

#[test]
fn each_hazard_is_found_and_its_cure_accepted() {
    for (code, [wrong, right], message) in CASES {
        let folder = Folder::with("wrong.sass", kernel(&code.replace('%', wrong)))
            .and("right.sass", kernel(&code.replace('%', right)));
        let outcome = folder.gpuc("check wrong.sass --error-format short");
        assert!(outcome.status == Some(1) && outcome.stderr.contains(message), "{code}\n{}", outcome.stderr);
        folder.ok("check -Werror right.sass");
    }
}

#[test]
fn a_hazard_warns_the_assembler_and_fails_a_check_of_any_form() {
    let text = relisted(INCREMENT).replace("[stall=5 wait=", "[stall=1 wait=");
    let folder = Folder::with("k.sass", text);
    let assembled = folder.gpuc("k.sass --emit cubin");
    assert!(assembled.status == Some(0) && assembled.stderr.starts_with("warning[hazard]"), "{}", assembled.stderr);
    folder.ok("k.cubin --emit fatbin");
    for words in [
        "check k.cubin",
        "check k.fatbin",
        "run k.cubin i32x1 --check --device cpu",
        "run k.sass i32x1 --check --device cpu",
    ] {
        let outcome = folder.gpuc(words);
        assert!(outcome.status == Some(1) && outcome.stderr.contains("`stall="), "{words}: {}", outcome.stderr);
    }
}

/// The instructions of a listing with their control fields.
fn scheduled(code: &str) -> String {
    let listing = relisted(&kernel(code));
    let lines = listing.lines().filter_map(|line| line.split_once("*/")).take_while(|line| !line.1.contains("EXIT"));
    lines.map(|line| line.1.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect()
}

#[test]
fn fields_that_are_left_off_are_worked_out() {
    let code = "LDS R0, [R2] ;\nMOV R3, RZ ;\nFADD R1, R0, R3 ;\nSTS [R2], R1 ;\nMOV R1, RZ ;
        HMMA.16816.F32 R4, R8, R12, R4 ;\nMOV R0, R4 ;";
    insta::assert_snapshot!(scheduled(code), @r"
    LDS R0, [R2] ; [stall=1 write=0]
    MOV R3, RZ ; [stall=5]
    FADD R1, R0, R3 ; [stall=5 wait=0]
    STS [R2], R1 ; [stall=2 read=1]
    MOV R1, RZ ; [stall=1 wait=1]
    HMMA.16816.F32 R4, R8, R12, R4 ; [stall=15 yield]
    NOP ; [stall=11 yield]
    MOV R0, R4 ; [stall=1]
    ");
}

#[test]
fn the_neighbours_of_a_new_instruction_only_gain() {
    let code = "FADD R1, R0.reuse, R3 ; [stall=1]\nLDS R0, [R1] ;\nFADD R2, R0, R3 ; [stall=7 wait=5]";
    insta::assert_snapshot!(scheduled(code), @r"
    FADD R1, R0, R3 ; [stall=5]
    LDS R0, [R1] ; [stall=2 write=0]
    FADD R2, R0, R3 ; [stall=7 wait=0,5]
    ");
}
