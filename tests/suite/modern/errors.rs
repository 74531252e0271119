//! Listings and cubins that must be refused.

use super::*;

#[test]
fn an_error_in_a_listing_names_its_line_and_its_cause() {
    let cases = [
        ("BRA `(nowhere) ;", "no label `nowhere`"),
        ("a: NOP ;\na: NOP ;", "`a` is defined twice"),
        ("BRA done ;", "a label is written as `(done)"),
        ("nop ;", "did you mean `NOP`"),
        ("NOP", "ends with `;`"),
        ("NOP ; NOP ;", "control fields in brackets"),
        ("NOP ; [stall=16]", "15 at most"),
        ("NOP ; [stall=1 wait=6]", "5 at most"),
        ("NOP ; [wait=1]", "no `stall`"),
        ("NOP ; [stal=1]", "`stal` is not a control field"),
        ("NOP ; @offset(k)", "no immediate"),
        ("NOP ; @groop(1)", "`groop` is not a tag"),
        ("MOV R253, RZ ;", "last register is R252"),
        (".word 1", "the high 64 bits"),
        (".loc 1, 1", "no `.file`"),
        (".constant 2, 4\n.data 0, 1, 2", "outside the segment"),
        (".constant 2, 65537", "65536 at most"),
        (".shared 4, 3", "power of two"),
        (".info MAXREG_COUNT, 1, 2", "one too many"),
        (".record 4, 0x17, 1", "directive of its own"),
        (".parm 4", "no directive `.parm`"),
        (".arch sm_80", "before the first function"),
        ("/* NOP ;", "never closed"),
    ];
    for (code, message) in cases {
        let said = errors("k.sass", &format!(".arch sm_90\n.kernel k\n{code}\nEXIT ;\n"));
        assert!(
            said.starts_with(&format!("k.sass:{}:", 2 + code.lines().count())) && said.contains(message),
            "{code}: {said}"
        );
    }
    assert!(
        errors("k.sass", ".arch sm_90\n.kernel k\nCALL.ABS.NOINC `(f) ;").contains("`f` is called, and never defined")
    );
    assert!(
        errors("k.sass", ".arch sm_90\n.kernel k\n.shared 8\n.symbol 4, 8, s\nEXIT ;").contains("`s` lies outside")
    );
    assert!(errors("k.sass", ".arch sm_90\n.kernel k\n.param 40000\nEXIT ;").contains("32764 bytes of parameters"));
}

#[test]
fn code_for_an_unknown_or_a_second_architecture_is_refused() {
    let folder = Folder::with("k.sass", INCREMENT).and("k.c", "__global__ void other() {}");
    let folder = folder
        .and("old.sass", ".arch sm_20\n.kernel old\nEXIT;")
        .and("next.sass", INCREMENT.replace("increment", "next"));
    for (words, message) in [
        ("k.c -arch sm_70", "sm_100 and sm_120 only, not for sm_70"),
        ("k.c -arch sm_90 -m32", "has 64-bit addresses"),
        ("k.c k.sass", "add `-arch sm_90`"),
        ("k.sass old.sass", "one input is for sm_90, and another for sm_20"),
    ] {
        let outcome = folder.gpuc(&format!("{words} --emit cubin -o out.cubin"));
        assert!(outcome.status == Some(1) && outcome.stderr.contains(message), "{words}: {}", outcome.stderr);
    }
    folder.ok("k.sass next.sass --emit cubin -o out.cubin");
    assert_eq!(Cubin::read(&folder.bytes("out.cubin")).unwrap().kernels().count(), 2);
}

#[test]
fn a_damaged_cubin_is_listed_or_refused() {
    let whole = assemble(INCREMENT).write();
    let folder = Folder::with("cut.cubin", &whole[..whole.len() - 100]);
    assert!(folder.gpuc("cut.cubin --emit sass -o -").stderr.contains("the ELF file is damaged"));
    let mut refused = 0;
    for position in (0..whole.len()).step_by(3) {
        let mut damaged = whole.clone();
        damaged[position] ^= 0x84;
        match gpuc_isa_listing::read(&damaged) {
            Ok(cubin) => assert!(
                gpuc_isa_listing::disassemble(&cubin, Default::default()).starts_with(".arch")
                    && !cubin.write().is_empty()
            ),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 20, "{refused}");
}

#[test]
fn a_listing_may_be_saved_with_a_byte_order_mark_and_dos_line_ends() {
    let saved =
        format!("\u{feff}{}", INCREMENT.split_once('\n').unwrap().1.replace('\n', "\r\n").replace("    ", "\t"));
    assert_eq!(assemble(&saved), assemble(INCREMENT));
}
