//! The round trip, and what follows an edit.

use gpuc_isa_cubin::Space;
use gpuc_isa_cubin::fatbin::Entry;

use super::*;

/// Thread N adds 100 to element N through a routine, if N is odd, and otherwise subtracts 1. A jump table chooses.
const TOUR: &str = r#".arch sm_90
.file 1, "a \"quoted\" name.cu"
.kernel tour
.param 8
.constant 2, 8
.data 0, even, odd
    .loc 1, 3
    S2R R0, SR_TID.X ;
    LDC.64 R2, c[0x0][0x210] ;
    ULDC.64 UR4, c[0x0][0x208] ;
    IMAD.WIDE.U32 R2, R0, 0x4, R2 ;
    LDG.E R4, desc[UR4][R2.64] ; @unused_bytes(0xf0)
    LOP3.LUT R6, R0, 0x1, RZ, 0xc0, !PT ;
    IMAD.SHL.U32 R6, R6, 0x4, RZ ;
    LDC R6, c[0x2][R6] ;
    MOV R7, RZ ;
    BSSY B0, `(joined) ;
    BRX R6 0x0 ; @distance(tour) @targets(even, odd)
odd:
    .loc 1, 4
    MOV R8, 0x0 ; @offset(back)
    CALL.REL.NOINC `(add) ;
back:
    BRA `(done) ;
even:
    IADD3 R4, R4, -0x1, RZ ;
done:
    BSYNC B0 ;
joined:
    STG.E desc[UR4][R2.64], R4 ;
    EXIT ;
.routine add, local
    IADD3 R4, R4, 0x64, RZ ;
    MOV R9, RZ ;
    RET.REL.NODEC R8 `(tour) ;
.end
.global_init 12, 8
.symbol 0, 8, pointer
.symbol 8, 4, value, local
.data 8, 0x12345678
.address 0, R_CUDA_G64, value
"#;

fn words(function: &Function, attribute: u8) -> Vec<u32> {
    function.records.iter().find(|record| record.attribute == attribute).unwrap().all_words()
}

#[test]
fn a_listing_assembles_to_the_file_that_it_came_from() {
    let bare = ".kernel k\n.param 4\n.shared 2048\nBAR.SYNC.DEFER_BLOCKING 0x2 ;\nEXIT ;\n";
    let others = ["sm_80", "sm_89", "sm_90a", "sm_100", "sm_120a"].map(|arch| format!(".arch {arch}\n{bare}"));
    for text in others.iter().map(String::as_str).chain([TOUR, INCREMENT]) {
        let folder = Folder::with("k.sass", text);
        folder.ok("k.sass --emit cubin");
        folder.ok("k.cubin --emit sass -hex -plr -o again.sass");
        assert_eq!(folder.gpuc("again.sass --emit cubin").stderr, "");
        assert!(folder.bytes("again.cubin") == folder.bytes("k.cubin"), "{text}");
        let cubin = Cubin::read(&folder.bytes("k.cubin")).unwrap();
        assert!(text.contains(&format!(".arch {}\n", cubin.arch)));
        assert_eq!(cubin.functions[0].barriers, if text.contains("BAR") { 3 } else { 0 });
    }
}

#[test]
fn every_offset_follows_an_insertion() {
    let listing = relisted(TOUR);
    let edited = listing.replace("    /*0010*/", "MOV R40, RZ ;\n    /*0010*/");
    let (before, after) = (assemble(&listing), assemble(&edited));
    let (old, new) = (&before.functions[0], &after.functions[0]);
    let moved = |offsets: &[u32]| offsets.iter().map(|offset| offset + 16).collect::<Vec<_>>();
    assert_eq!((old.registers, new.registers), (12, 43));
    assert_eq!((words(old, 0x1c), words(new, 0x1c)), (vec![0x110], vec![0x120]));
    assert_eq!(words(new, 0x44), [0x50, 0xf0]);
    assert_eq!(new.indirect_branches(), [(0xb0, moved(&old.indirect_branches()[0].1))]);
    assert_eq!(new.segment(Space::Constant(2)).unwrap().data, [0xf0, 0, 0, 0, 0xc0, 0, 0, 0]);
    assert_eq!((new.routines[0].offset, new.lines[1].address), (0x130, 0xc0));
    assert_eq!(after.files, ["a \"quoted\" name.cu"]);
    for text in [listing, edited] {
        assert_result(&[""], "k.sass", &text, "--block 4 i32x4=iota", &[-1, 101, 1, 103]);
    }
}

#[test]
fn a_deleted_line_takes_its_tags_and_its_registers_along() {
    let listing = relisted(&TOUR.replace("    EXIT ;", "    MOV R30, RZ ; @warp_wide\n@P0 EXIT ;\nEXIT ;"));
    let kept: Vec<&str> = listing.lines().filter(|line| !line.contains("R30") && !line.contains("@P0 EXIT")).collect();
    let kernel = &assemble(&kept.join("\n")).functions[0];
    assert_eq!((kernel.registers, words(kernel, 0x1c)), (12, vec![0x110]));
    assert!(kernel.records.iter().all(|record| record.attribute != 0x31));
}

#[test]
fn relocations_move_and_a_kernel_gets_the_registers_of_its_callee() {
    let text = ".arch sm_86\n.kernel k\nMOV R20, 32@lo((k + back@srel)) ;\nMOV R21, 32@hi((k + back@srel)) ;
        CALL.ABS.NOINC `(f) ;\nback: EXIT ;\n.func f\nMOV R50, RZ ;\nRET.ABS.NODEC R20 0x0 ;\n";
    let listing = relisted(text);
    assert!(listing.contains("32@hi((k + .L_0@srel))") && listing.contains("CALL.ABS.NOINC `(f)"), "{listing}");
    let kernel = &assemble(&listing.replacen("    /*0000*/", "NOP ;\n", 1)).functions[0];
    let relocations = kernel.relocations.iter().map(|it| (it.offset, it.kind, it.symbol.as_str(), it.addend));
    assert_eq!(Vec::from_iter(relocations), [(0x30, 0x3a, "f", 0), (0x20, 0x39, "k", 0x40), (0x10, 0x38, "k", 0x40)]);
    assert_eq!(kernel.registers, 53);
}

#[test]
fn a_section_about_the_old_code_goes_with_the_first_edit() {
    let extra = ".elf_section .nv.capmerc.text.increment, type=0x70000016\n.bytes c0ffee\n.elf_section .mine, type=1\n.bytes facade\n";
    let listing = relisted(INCREMENT) + extra;
    let folder = Folder::with("same.sass", &listing).and("edited.sass", listing.replace("R4, 0x1, RZ", "R4, 0x2, RZ"));
    let has = |name: &str, part: &[u8]| folder.bytes(name).windows(3).any(|window| window == part);
    assert_eq!(folder.gpuc("same.sass --emit cubin").stderr, "");
    assert!(folder.gpuc("edited.sass --emit cubin").stderr.contains("left out: .nv.merc.*, .nv.capmerc.*"));
    assert!(
        has("same.cubin", b"\xc0\xff\xee")
            && !has("edited.cubin", b"\xc0\xff\xee")
            && has("edited.cubin", b"\xfa\xca\xde")
    );
}

#[test]
fn an_unknown_word_survives() {
    let word = ".word 0x0123456789abcfff, 0x000fc00000000000";
    let listing = relisted(&INCREMENT.replace("    EXIT ;", &format!("{word}\nEXIT ;")));
    assert!(listing.contains(word), "{listing}");
    assert_eq!(assemble(&listing).functions[0].code[0x70..0x78], 0x0123_4567_89ab_cfff_u64.to_le_bytes());
    assert!(Folder::with("k.sass", listing).gpuc("check k.sass").stderr.contains("not a known instruction"));
}

#[test]
fn a_kernel_is_chosen_from_concatenated_fatbins() {
    let fatbin = |text: &str| {
        let cubin = assemble(text);
        let entry = Entry { ptx: None, arch: cubin.arch, address_size: cubin.address_size, bytes: cubin.write() };
        gpuc_isa_cubin::fatbin::write(&[entry])
    };
    let older = fatbin(".arch sm_80\n.kernel older\nEXIT ;");
    let folder = Folder::with("all.fatbin", [fatbin(TOUR), vec![0; 8], fatbin(INCREMENT), older].concat());
    assert!(folder.ok("all.fatbin -arch sm_90 -e increment --emit sass -o -").contains(".kernel increment"));
    assert!(folder.gpuc("all.fatbin -arch sm_90 --emit sass -o -").stderr.contains("holds 2 cubins for sm_90"));
    assert!(folder.ok("run all.fatbin increment i32x1=4 --device cpu").contains("= 5"));
    assert!(folder.ok("all.fatbin -arch sm_86 --emit sass -o -").contains(".kernel older"));
    assert!(folder.gpuc("all.fatbin -arch sm_75 --emit sass -o -").stderr.contains("holds no cubin for sm_75"));
}

#[test]
fn bare_code_has_addresses_in_place_of_labels() {
    let folder = Folder::with("k.sass", "top: NOP ;\n@P0 BRA `(top) ;\nBRA 0x10 ;\n");
    folder.ok("k.sass -arch sm_75 --raw --emit cubin");
    assert_eq!(folder.bytes("k.cubin").len(), 48);
    let listing = folder.ok("k.cubin -arch sm_75 --raw --emit sass -o -");
    assert!(listing.contains("@P0 BRA 0x0 ;") && listing.contains("BRA 0x10 ;"), "{listing}");
}

#[test]
fn graphs_follow_tables_calls_and_registers() {
    let folder = Folder::with("k.sass", TOUR);
    let control = folder.ok("k.sass --emit cfg -o -");
    let count = |label: &str| control.matches(&format!("label=\"{label}\"")).count();
    assert_eq!([count("indirect"), count("call"), count("return"), count("taken")], [2, 1, 1, 1], "{control}");
    assert!(!control.contains("NOP"));
    // The load reaches both additions, and each of those reaches the store.
    assert_eq!(folder.ok("k.sass --emit dfg -o -").matches("label=\"R4\"").count(), 4);
}

#[test]
fn a_function_pointer_follows_its_routine() {
    let text = ".arch sm_90\n.kernel k\nMOV R6, 0x30 ;\nCALL.REL.NOINC R6 `(k) ;\nEXIT ;\n.routine f, local
        RET.REL.NODEC R20 `(k) ;\n.end\n.global_init 16\n.data 0, 0x30, 0, 0x30, 1\n";
    let cubin = assemble(&relisted(text).replacen("    /*0020*/", "NOP ;\n", 1));
    assert_eq!((cubin.functions[0].code[4], cubin.segments[0].data[0], cubin.segments[0].data[8]), (0x40, 0x40, 0x30));
}

#[test]
fn an_access_without_a_descriptor_gets_the_one_that_the_code_has_loaded() {
    let text = |between: &str, after: &str| {
        format!(".arch sm_86\n.kernel k\nULDC.64 UR6, c[0x0][0x118] ;\n{between}\nLDG.E R0, [R2.64] ;\n{after}\nEXIT ;")
    };
    assert!(relisted(&text("again:", "@P0 BRA `(again) ;")).contains("LDG.E R0, [R2.64] ; {desc=UR6}"));
    assert!(errors("k.sass", &text("UMOV UR7, URZ ;", "")).contains("`{desc=...}`"));
    assert!(errors("k.sass", &text("again:", "UMOV UR7, URZ ;\n@P0 BRA `(again) ;")).contains("UR6 may not hold"));
}

#[test]
fn the_architecture_is_not_taken_from_a_comment() {
    assemble(&format!("/*\n.arch sm_20\n*/\n{INCREMENT}"));
    assert!(errors("k.sass", ".kernel k\nEXIT ; [stall=5]").contains("names no architecture"));
}
