//! Whole listings, cubins and fatbins.

use gpuc_base::{AddressSize, Arch, Diagnostics, ErrorFormat, PtxVersion, SourceMap};
use gpuc_isa_cubin::{Cubin, Param, Space, fatbin};
use gpuc_isa_fermi::decode_at;
use gpuc_isa_fermi::text::{self, Style};

/// The cubin, and the messages in their short form.
fn assemble(listing: &str) -> (Option<Cubin>, String) {
    let mut sources = SourceMap::default();
    let mut diagnostics = Diagnostics::default();
    let file = sources.add("a.sass", listing.to_owned()).unwrap();
    let cubin = text::assemble(sources.file(file), Arch::SM_20, AddressSize::Bits64, &mut diagnostics);
    (
        cubin,
        diagnostics.as_slice().iter().map(|it| gpuc_base::render(it, &sources, ErrorFormat::Short, false)).collect(),
    )
}

const RICH: &str = r#".file 1, "a b%22.c"
.texture picture
.constant 2, 10, 4
    .symbol 0, 10, table
    .data 0, 1, 2.5, 0xbeef
.constant 14, 8, 8
    .address 0, 1, counter
.global 4
    .symbol 0, 4, counter, local
.kernel k
    .param 1
    .param 8
    .param 8, 20, 4
    .maxntid 64
    .sync_stack 24
    .record 4, 2, picture, 0, 0, 0, 0
    .shared 64
    .loc 1, 7
    IADD32I R1, R1, -0x10;
again:
    CAL inner; JCAL vprintf
    .loc 1, 300
    @P0 BRA again;
    MOV_N R2, R3; EXIT_N;
    .word 0xffffffffffffffff
    .routine inner
inner:
    BAR.RED.POPC RZ, 0x2;
    RET;
.func other, weak
    RET;
"#;

#[test]
fn everything_survives_elf_and_the_listing() {
    for bits in [32, 64] {
        let (cubin, messages) = assemble(&format!(".address_size {bits}\n{RICH}"));
        let bytes = cubin.expect(&messages).write();
        let read = gpuc_isa_fermi::cubin::read(&bytes).unwrap();
        let kernel = &read.functions[0];
        assert_eq!((kernel.registers, kernel.barriers, kernel.frame_bytes, kernel.param_bytes), (4, 3, 16, 28));
        assert_eq!((kernel.line_at(0x18).unwrap().line, read.files[0].as_str()), (300, "a b\".c"));
        assert_eq!(read.segments[0].data, [1, 0, 0, 0, 0, 0, 0x20, 0x40, 0xef, 0xbe]);
        let (again, messages) =
            assemble(&text::disassemble(&read, Style { encodings: true, live_registers: true, sources: &[] }));
        assert_eq!((again.map(|cubin| cubin.write()), messages), (Some(bytes), String::new()));
    }
}

#[test]
fn a_damaged_image_is_refused_or_read_without_a_panic() {
    let cubin = assemble(RICH).0.unwrap().write();
    let bundle = fatbin::write(&[fatbin::Entry {
        ptx: None,
        arch: Arch::SM_20,
        address_size: AddressSize::Bits64,
        bytes: vec![1; 8],
    }]);
    let mut refused = 0;
    for (image, position) in
        [&cubin, &bundle].into_iter().flat_map(|image| (0..image.len()).map(move |position| (image, position)))
    {
        let mut damaged = image.clone();
        damaged[position] ^= [0x80, 0xff, 0x01][position % 3];
        refused += usize::from(fatbin::read(&damaged).is_err() && fatbin::is_fatbin(image));
        match gpuc_isa_fermi::cubin::read(&damaged) {
            Ok(read) => _ = (text::disassemble(&read, Style::default()), read.write()),
            Err(_) => refused += usize::from(!fatbin::is_fatbin(image)),
        }
    }
    assert!(refused > 300, "{refused}");
    assert!(gpuc_isa_fermi::cubin::read(&cubin[..cubin.len() / 2]).is_err());
}

#[test]
fn a_fatbin_gives_back_its_entries() {
    let entry = |ptx, number, bytes: &[u8]| fatbin::Entry {
        ptx,
        arch: Arch::sm(number),
        address_size: AddressSize::Bits64,
        bytes: bytes.into(),
    };
    let entries = [
        entry(None, 20, &[7; 16]),
        entry(Some(PtxVersion(23)), 20, b"old"),
        entry(Some(PtxVersion(63)), 75, b"12345678"),
    ];
    let read = fatbin::read(&fatbin::write(&entries)).unwrap();
    assert_eq!(read, entries);
    assert_eq!(fatbin::ptx_for(&read, Some(Arch::sm(52))), Some(&entries[1]));
}

#[test]
fn code_that_contradicts_its_declarations_is_reported_at_the_line() {
    for (body, expected) in [
        (
            ".param 4\nMOV R0, c[0x0][0x24];",
            "a.sass:3:1: error: this reads c[0x0][0x24], beyond the declared parameters",
        ),
        (".param 4\n.param 8, 4", "a.sass:3:1: error: misaligned parameter"),
        (".barriers 1\nBAR.RED.POPC RZ, 0x1;", "a.sass:3:1: error: this needs 2 barriers, and 1 are declared"),
        (".shared 16\nSTS.64 [0x10], R2;", "a.sass:3:1: error: this reaches beyond the 16 bytes of shared memory"),
        ("LDS R0, [R0];", "a.sass:2:1: warning: this uses shared memory, and none is declared"),
    ] {
        let messages = assemble(&format!(".kernel k\n{body}\nEXIT;")).1;
        assert!(messages.starts_with(expected), "{messages}");
    }
}

#[test]
fn a_pasted_listing_gets_its_parameters_and_follows_an_edit() {
    let listing = "Fatbin elf code:\n================\narch = sm_20\n\tcode for sm_20\n\t\tFunction : k
\t.headerflags    @\"EF_CUDA_SM20 EF_CUDA_PTX_SM(EF_CUDA_SM20)\"
        /*0000*/         ISETP.GE.AND P0, PT, R0, c[0x0][0x20], PT;  /* 0x1b0e40008001dc23 */
        /*0008*/     @P0 BRA 0x28;                                   /* 0x40000000600001e7 */
        /*0010*/         MOV R2, c[0x0][0x28];
                         NOP;
        /*0018*/         MOV R3, c[0x0][0x2c];
        /*0020*/         ST.E [R2], R0;
        /*0028*/         EXIT;
\t\t..................\n\tcode for sm_50\n\t\tFunction : k\n /*0008*/ { XMAD R0, R1; }\n";
    let (cubin, messages) = assemble(listing);
    let kernel = &cubin.expect(&messages).functions[0];
    assert_eq!(kernel.params, [Param::new(0, 4), Param::new(8, 8)]);
    assert_eq!(decode_at(&kernel.code, 8).unwrap().target(), Some(0x30));
    assert!(
        messages.contains("note: `k` declares no parameters, so their sizes are inferred from its reads: 4, 8"),
        "{messages}"
    );
}

#[test]
fn asfermis_directives_are_read() {
    let source = "!Constant2 0x10\n!Constant mixed 0x4\n7, F-1.5, FH2\n!EndConstant
!Kernel k\n!Param 4 2\n!Shared 0x80;\n!Local 16\n!RegCount 12\n!Label top
MOV R0_address, c [0x0] [0x24] // no semicolon\nFADD R2, R2, F0.1; ST [R0], R2;\n!Align 0\n@!P0 BRA !top;
!RawInstruction 0x00001de7 0x80000000\n!EndKernel";
    let (cubin, messages) = assemble(source);
    let cubin = cubin.expect(&messages);
    let kernel = &cubin.functions[0];
    assert_eq!(cubin.address_size, AddressSize::Bits32);
    assert_eq!(cubin.segments[0].data[4..], [7, 0, 0, 0, 0, 0, 0xc0, 0xbf, 0, 0, 0, 0x40]);
    assert_eq!(
        (kernel.registers, kernel.param_bytes, kernel.bytes_of(Space::Shared), kernel.bytes_of(Space::Local)),
        (12, 8, 128, 16)
    );
    let texts = [0x18, 0x20, 0x28].map(|address| decode_at(&kernel.code, address).unwrap().to_string());
    assert_eq!(texts, ["NOP", "@!P0 BRA 0x0", "EXIT"]);
}
