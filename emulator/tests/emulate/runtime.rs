//! `printf`, `assert` and the heap.

use gpuc_emulator::FaultKind;

use crate::kernel;

const IMPORTS: &str = ".extern .func (.reg .b32 r) vprintf(.reg .b64 format, .reg .b64 arguments);
    .extern .func (.reg .b64 r) malloc(.reg .b64 size); .extern .func free(.reg .b64 piece);
    .extern .func __assertfail(.reg .b64 text, .reg .b64 file, .reg .b32 line, .reg .b64 function, .reg .b64 size);";

fn string(name: &str, text: &str) -> String {
    format!(".global .b8 {name}[] = {{{}0}};", text.bytes().map(|byte| format!("{byte},")).collect::<String>())
}

/// Each argument takes eight bytes, so a narrow one comes last.
fn printed(format: &str, arguments: &[u64]) -> String {
    let listed: String = arguments.iter().map(|bits| format!("{bits}U,")).collect();
    let declarations = format!("{IMPORTS} {} .global .u64 arguments[] = {{{listed}0}};", string("format", format));
    let test = kernel(1, "mov.u64 %d0, format; mov.u64 %d1, arguments; call (%x), vprintf, (%d0, %d1);");
    String::from_utf8(test.declaring(&declarations).outcome().printed).unwrap()
}

#[test]
fn formats_give_what_glibc_gives() {
    for (format, bits, expected) in [
        ("%+05d|", 42, "+0042|"),
        ("%-6.3d|", -7i64 as u64, "-007  |"),
        ("%#llx", 1 << 40, "0x10000000000"),
        ("%hhu %%", 0x1ff, "255 %"),
        ("%#o", 8, "010"),
        ("%3c", 65, "  A"),
        ("%*d|", 5 << 32 | 0xffff_fffd, "5  |"),
        ("%s", 0, "(null)"),
        ("%08.2f", (-2.345f64).to_bits(), "-0002.35"),
        ("%.0f", 2.5f64.to_bits(), "2"),
        ("%E", 12345.678f64.to_bits(), "1.234568E+04"),
        ("%g", 100000f64.to_bits(), "100000"),
        ("%g", 999999.5f64.to_bits(), "1e+06"),
        ("%g", 0.00012345f64.to_bits(), "0.00012345"),
        ("%a", 0.75f64.to_bits(), "0x1.8p-1"),
        ("%5f", f64::INFINITY.to_bits(), "  inf"),
    ] {
        assert_eq!(printed(format, &[bits]), expected, "{format}");
    }
}

#[test]
fn output_comes_in_the_order_of_the_blocks() {
    let body = ".local .u32 me; st.local.u32 [me], %me; cvta.local.u64 %d1, me; mov.u64 %d0, format; call (%x), vprintf, (%d0, %d1);";
    let outcome = kernel(3, body).in_blocks(200).declaring(&format!("{IMPORTS} {}", string("format", "%d "))).outcome();
    assert_eq!(String::from_utf8(outcome.printed).unwrap(), (0..600).map(|me| format!("{me} ")).collect::<String>());
}

#[test]
fn a_failed_assertion_quotes_itself() {
    let declarations = format!("{IMPORTS} {} {}", string("text", "n > 0"), string("file", "a.c"));
    let body = "mov.u64 %d0, text; mov.u64 %d1, file; call __assertfail, (%d0, %d1, 12, 0, 1);";
    let fault = kernel(1, body).declaring(&declarations).fault();
    assert_eq!((fault.kind, fault.message.as_str()), (FaultKind::Assertion, "assertion `n > 0` failed at a.c:12"));
}

#[test]
fn each_piece_of_the_heap_has_its_own_bounds_and_life() {
    let with_piece = |rest: &str| kernel(32, &format!("call (%d0), malloc, (8); {rest}")).declaring(IMPORTS);
    with_piece("st.u32 [%d0+4], %me; bar.sync 0; ld.u32 %x, [%d0+4]; call free, (%d0);").gives(|me| me);
    with_piece("call (%d0), malloc, (9000000); cvt.u32.u64 %x, %d0;").gives(|_| 0);
    assert!(
        with_piece("st.u32 [%d0+8], 1;")
            .fault()
            .message
            .ends_with("offset 8 of a piece from `malloc`, which has 8 bytes")
    );
    assert!(with_piece("call free, (%d0); ld.u32 %x, [%d0];").fault().message.contains("freed"));
    assert!(with_piece("call free, (%d0); call free, (%d0);").fault().message.contains("free already"));
}
