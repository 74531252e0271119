//! What single instructions mean, and what their mistakes are called.

use gpuc_base::Arch;
use gpuc_isa_modern::{Control, File, Instruction, Opcode, Operand, RZ, Value, decode, encode, parse};

fn instruction(number: u32, text: &str) -> Instruction {
    parse(text, 0, Arch::sm(number)).unwrap().instruction
}

fn accesses(number: u32, text: &str) -> String {
    let describe = |access: gpuc_isa_modern::Access| {
        let file = match access.file {
            File::Register => "R",
            File::Uniform => "UR",
            File::Predicate => "P",
            File::UniformPredicate => "UP",
            File::Barrier => "B",
        };
        format!("{}{file}{}x{}", if access.is_written { "=" } else { "" }, access.first, access.count)
    };
    instruction(number, text).accesses().into_iter().map(describe).collect::<Vec<_>>().join(" ")
}

/// The part of the text that is blamed, and the message.
fn refusal(number: u32, text: &str) -> String {
    let error = parse(text, 0, Arch::sm(number)).err().unwrap();
    format!("{}: {error}", &text[error.range.clone().unwrap()])
}

#[test]
fn control_fields_lie_where_ptxas_puts_them() {
    let load = decode(0x001ea200_0c1e1900_00000004_02027981, Arch::sm(90)).unwrap();
    assert_eq!(load.text(0), "LDG.E R2, desc[UR4][R2.64] ;");
    let control = Control { stall: 1, yields: false, write_scoreboard: Some(2), read_scoreboard: None, wait_mask: 1 };
    assert_eq!(load.control, control);
    assert_eq!(Control { write_scoreboard: Some(6), ..control }.bits(), None);
}

#[test]
fn operands_that_the_text_leaves_out_are_there() {
    let values = |text| instruction(80, text).operands.iter().map(|operand| operand.value).collect::<Vec<_>>();
    let [d, a, b, c] = [0, 1, 2, RZ].map(Value::Register);
    assert_eq!(values("IADD3 R0, P1, R1, R2, RZ"), [d, Value::Predicate(1), Value::Predicate(7), a, b, c]);
    assert_eq!(values("MOV R0, R1"), [d, a, Value::Integer(15)]);
    let built = Instruction::new(Opcode::MOV, &[], [d, a].map(Operand::new));
    assert_eq!(encode(&built, Arch::sm(80)), encode(&instruction(80, "MOV R0, R1"), Arch::sm(80)));
}

#[test]
fn an_operand_covers_as_many_registers_as_its_modifiers_say() {
    assert_eq!(accesses(80, "@!P2 IMAD.WIDE R2, R0, R5, R6"), "P2x1 =R2x2 R0x1 R5x1 R6x2");
    assert_eq!(accesses(80, "LDG.E.128 R8, [R2.64+0x10] ; {desc=UR4}"), "=R8x4 R2x2 UR4x2");
    assert_eq!(accesses(75, "STG.E.64.SYS [R3.U32+UR6], R4"), "R3x1 UR6x2 R4x2");
    assert_eq!(accesses(90, "R2P PR, R4, 0x6"), "=P1x1 =P2x1 R4x1");
    assert_eq!(accesses(90, "HGMMA.64x32x16.F32 R24, gdesc[UR8], R24, gsb0"), "=R24x16 UR8x4 R24x16");
    assert_eq!(accesses(86, "TEX.SCR.LL R6, R4, R8, R10, 0x0, 0x58, 2D, 0x7"), "=R6x1 =R4x2 R8x2 R10x1");
}

#[test]
fn an_immediate_takes_the_type_of_its_instruction() {
    let last = |text| instruction(90, text).operands.last().unwrap().value;
    assert_eq!(last("FADD R0, R1, -1.5"), Value::Float(0xbfc0_0000));
    assert_eq!(last("DADD R0, R2, -1.5"), Value::Double(0xbff8 << 48));
    assert_eq!(last("HADD2 R0, R1, 1, -2"), Value::Halves(0x3c00_c000));
    assert_eq!(last("HADD2.BF16_V2 R0, R1, 1, -2"), Value::BFloats(0x3f80_c000));
    assert_eq!(last("FADD R0, R1, +QNAN ; {nan=0x7fffffff}"), Value::Float(0x7fff_ffff));
}

#[test]
fn an_alias_follows_from_the_operands() {
    assert_eq!(instruction(75, "IMAD.U32 R0, RZ, RZ, R1").text(0), "IMAD.MOV.U32 R0, RZ, RZ, R1 ;");
    assert_eq!(instruction(75, "IMAD.SHL.U32 R0, R1, 0x3, RZ").text(0), "IMAD.U32 R0, R1, 0x3, RZ ;");
}

#[test]
fn a_symbol_stands_for_the_number_of_an_operand() {
    for (text, operand, symbol) in [
        ("@P0 BRA `(.L_x_1) ;", 1, "`(.L_x_1)"),
        ("MOV R2, 32@lo((table + 0x8)) ;", 1, "32@lo((table + 0x8))"),
        ("LDS R0, [R1+`(cells)] ;", 1, "`(cells)"),
    ] {
        let parsed = parse(text, 0x40, Arch::sm(86)).unwrap();
        let [found] = &parsed.symbols[..] else { panic!("{text}") };
        assert_eq!((found.operand, &text[found.range.clone()]), (operand, symbol));
        assert_eq!(parsed.instruction.text_with(0x40, &|index, _| (index == operand).then(|| symbol.into())), text);
    }
    assert_eq!(parse("BRA 0x20", 0x40, Arch::sm(120)).unwrap().instruction.target(0x100), Some(0xe0));
}

#[test]
fn a_mistake_is_named_with_its_place() {
    let refusals = [
        (90, "FOO R0"),
        (75, "REDUX UR4, R0"),
        (90, "FADD.WIDE R0, R1, R2"),
        (90, "ISETP.LT P0, PT, R0, R1, PT"),
        (90, "FADD R0, R1"),
        (90, "FADD R0, R1, R2, R3"),
        (120, "FADD R0, R1, c[0x0][0x10]"),
        (90, "FADD R0, R1, 1e50"),
        (90, "DADD R0, R2, 0.1"),
        (90, "DADD R0, R3, R4"),
        (90, "LDS.128 R252, [R0]"),
        (90, "LDS R0, [R1+0x1000000]"),
        (90, "LOP3.LUT R0, -R1, R2, R3, 0xc0, !PT"),
        (90, "MOV R0, [R1"),
        (90, "@P0 UMOV UR4, 0x1"),
        (80, "LDG.E R0, [R2.64]"),
        (90, "FADD R0, R1, R2 ; {nan=0x1}"),
    ];
    insta::assert_snapshot!(refusals.map(|(number, text)| refusal(number, text)).join("\n"), @"
    FOO: there is no instruction `FOO`
    REDUX: sm_75 has no instruction `REDUX`
    FADD.WIDE: `FADD` does not take `.WIDE` in this place on sm_90
    ISETP.LT: `ISETP.LT` lacks a modifier that it needs on sm_90
    FADD: `FADD` needs more operands on sm_90
    R3: operand 4 of `FADD` is one too many on sm_90
    c[0x0][0x10]: operand 3 of `FADD` is not of a kind or a size that can stand there on sm_120
    1e50: operand 3 of `FADD` is not of a kind or a size that can stand there on sm_90
    0.1: operand 3 of `DADD` has a value that does not fit its field on sm_90
    DADD: `R3` starts a pair of registers here, so its number must be even
    LDS.128: `R252` starts a run of 4 registers, which passes the last one
    [R1+0x1000000]: operand 2 of `LDS` has a value that does not fit its field on sm_90
    -R1: operand 2 of `LOP3.LUT` has a sign, a suffix or a reuse flag that it cannot take on sm_90
    [R1: cannot read the operand `[R1`
    UMOV: the guard of `UMOV` must be a uniform predicate
    LDG.E: `LDG.E` needs more operands, or `{desc=...}` after its semicolon, on sm_80
    nan=0x1: the instruction has no NaN for these bits to belong to
    ");
}
