//! Sources as editors, other systems and web pages leave them.

use gpuc_tests::Folder;

const C: &str = r#"#include "part.h"
// café “quoted” – €
#define TWICE(x) \
    (2 * (x))
__global__ void k(int *p) { /* naïve */
    int x = TWICE(PART);
#PASCAL
    X := X + 1; { é }
#PTX
    add.s32 x, x, 1; // é
#C
    *p = x;
}
"#;

const PASCAL: &str = "unit K; // café “quoted”
interface
{$I part.inc}
implementation
procedure K(P: PInteger); kernel; { naïve }
begin
  P^ := 2 * Part + 2;
end;
end.
";

const PTX: &str = ".version 6.0 // café “quoted”
.target sm_50
.address_size 64
.visible .entry k(.param .u64 p) { /* naïve */
    .reg .u64 a;
    ld.param.u64 a, [p];
    st.global.u32 [a], 42;
}
";

const SASS: &str = "// café “quoted”
!Machine 64
!Kernel k
!Param 8
    MOV R2, c[0x0][0x20]; // naïve
    MOV R3, c[0x0][0x24];
    MOV32I R0, 0x2a;
    ST.E [R2], R0;
    EXIT;
!EndKernel
";

const SOURCES: [(&str, &str); 4] = [("k.c", C), ("k.pas", PASCAL), ("k.ptx", PTX), ("k.sass", SASS)];

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(bytes).collect()
}

fn windows_1252(text: &str) -> Vec<u8> {
    let byte = |letter| match letter {
        '“' => 0x93,
        '”' => 0x94,
        '–' => 0x96,
        '€' => 0x80,
        latin => latin as u8,
    };
    text.chars().map(byte).collect()
}

type Save = fn(&str) -> Vec<u8>;

const WAYS: [(&str, Save); 14] = [
    ("clean", |text| text.into()),
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("CR", |text| text.replace('\n', "\r").into()),
    ("byte-order mark", |text| format!("\u{feff}{text}").into()),
    ("UTF-16LE", |text| utf16(text, u16::to_le_bytes)),
    ("UTF-16BE", |text| utf16(text, u16::to_be_bytes)),
    ("Windows-1252", windows_1252),
    ("tabs", |text| text.replace(' ', "\t").into()),
    ("trailing spaces", |text| text.replace('\n', " \t\n").into()),
    ("no final newline", |text| text.trim_end().into()),
    ("NUL", |text| format!("{text}\0").into()),
    ("Ctrl-Z", |text| format!("{text}\x1a").into()),
    ("Ctrl-Z on a line", |text| format!("{text}\x1a\r\n").into()),
    ("non-breaking spaces", |text| text.replace(' ', "\u{a0}").into()),
];

#[test]
fn every_way_of_saving_gives_the_clean_files_result() {
    let mut wrong = Vec::new();
    for ((name, text), (way, save)) in SOURCES.iter().flat_map(|source| WAYS.iter().map(move |way| (source, way))) {
        let path = format!("my files/{}", name.to_uppercase());
        let folder = Folder::with(&path, save(text))
            .and("my files/part.h", save("#define PART 20 // é\n"))
            .and("my files/part.inc", save("const Part = 20; // é\n"));
        let output = folder.command("run --device cpu").args([&path, "i32x1"]).output().unwrap();
        if !output.stdout.ends_with(b"= 42\n") {
            wrong.push(format!("{name}, {way}: {}", String::from_utf8_lossy(&output.stderr)));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn an_error_is_on_the_same_line_however_lines_end() {
    for (way, save) in WAYS {
        let folder = Folder::with("k.c", save("// é\nint a;\nint b = c;\n"));
        assert!(folder.gpuc("check k.c --error-format short").stderr.starts_with("k.c:3:9: error"), "{way}");
    }
}

#[test]
fn pasted_punctuation_is_named() {
    let cases = [
        ("k.c", "char s[] = “a”;", "`“` is not `\"`"),
        ("k.pas", "const C = ‘a’;", "`‘` is not `'`"),
        ("k.ptx", ".global .s32 a = −1;", "`−` is not `-`"),
        ("k.sass", "IADD R0, R1, –R2;", "`–` is not `-`"),
    ];
    for (name, text, expected) in cases {
        for command in ["check", "run"] {
            let said = Folder::with(name, text).gpuc(&format!("{command} {name}")).stderr;
            assert!(said.contains(expected), "{command} {name}: {said}");
        }
    }
}

#[test]
fn a_fault_names_the_file_as_it_is_called() {
    let folder = Folder::with("größe's.c", "__global__ void k(int *p) {\np[9] = 1; }");
    for route in ["", "-arch sm_20"] {
        assert!(
            folder.gpuc(&format!("run größe's.c i32x1 --device cpu {route}")).stderr.contains("größe's.c:2"),
            "{route}"
        );
    }
}

#[test]
fn bytes_that_are_no_text_do_not_reach_the_terminal() {
    let folder =
        Folder::with("k.c", "#error \x1b[2J\n").and("program.c", [&b"\x7fELF"[..], &[0; 60], b"rest"].concat());
    let said = folder.gpuc("k.c").stderr;
    assert!(said.contains("k.c:1:1") && !said.contains('\x1b'), "{said}");
    assert!(folder.gpuc("program.c").stderr.contains("`program.c` is not text"));
}
