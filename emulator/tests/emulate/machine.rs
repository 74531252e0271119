//! Machine code for sm_75 and later: where lanes rejoin, what they share, and what is refused.

use gpuc_base::{AddressSize, Arch};
use gpuc_emulator::{Fault, FaultKind, Launch, Memory, Module, Outcome, Settings, Watch};
use gpuc_isa_cubin::{Cubin, Function, Param};
use gpuc_isa_modern::sample::sample_words;
use gpuc_isa_modern::{Control, Opcode, encode, parse};

/// `R0` is the lane's number, and what the body leaves in `R4` is stored.
const PROLOGUE: &str = "S2R R0, SR_TID.X; MOV R4, RZ;";
const EPILOGUE: &str = "LDC.64 R2, c[0x0][0x210]; IMAD.WIDE R2, R0, 0x4, R2; STG.E [R2], R4; EXIT;";

/// Assembles for sm_90. `name:` is a label, and `#name` its address. `@@` is a word that is no instruction.
fn assemble(body: &str, control: impl Fn(&str) -> Control) -> Vec<u8> {
    let text = format!("{PROLOGUE} {body} {EPILOGUE}");
    let lines: Vec<(&str, &str)> =
        text.split_terminator(';').map(|line| line.split_once(':').unwrap_or(("", line))).collect();
    let word = |(position, &(_, line)): (usize, &(&str, &str))| {
        let mut line = line.trim().to_owned();
        for (target, (label, _)) in lines.iter().enumerate().filter(|(_, line)| !line.0.is_empty()) {
            line = line.replace(&format!("#{}", label.trim()), &format!("{:#x}", 16 * target));
        }
        if line == "@@" {
            return u128::MAX.to_le_bytes();
        }
        let parsed = parse(&format!("{line} ;"), 16 * position as u64, Arch::sm(90));
        let mut instruction = parsed.unwrap_or_else(|error| panic!("{line}: {error}")).instruction;
        instruction.control = control(&line);
        encode(&instruction, Arch::sm(90)).unwrap().to_le_bytes()
    };
    lines.iter().enumerate().flat_map(word).collect()
}

fn launch(code: Vec<u8>, watch: Watch) -> (Vec<u32>, Outcome) {
    launch_on(Arch::sm(90), 24, code, watch)
}

fn launch_on(arch: Arch, registers: u32, code: Vec<u8>, watch: Watch) -> (Vec<u32>, Outcome) {
    let params = vec![Param::new(0, 8)];
    let kernel =
        Function { name: "k".into(), is_kernel: true, code, registers, params, param_bytes: 8, ..Function::default() };
    let cubin = Cubin { functions: vec![kernel], ..Cubin::new(arch, AddressSize::Bits64) };
    let mut memory = Memory::default();
    let module =
        Module::from_cubin("k.cubin", &cubin.write(), &mut memory, &Settings { watch, ..Settings::default() }).unwrap();
    let out = memory.allocate("`out`", 132, AddressSize::Bits64).unwrap();
    let launch = Launch {
        block: [32, 1, 1],
        parameters: &out.to_le_bytes(),
        profile: watch == Watch::Observe,
        ..Launch::default()
    };
    let outcome = module.kernels[0].launch(&memory, &launch).unwrap();
    (memory.bytes(out, 128).unwrap().as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect(), outcome)
}

#[track_caller]
fn gives(body: &str, expected: impl Fn(u32) -> u32) {
    let (result, outcome) = launch(assemble(body, |_| Control::default()), Watch::Nothing);
    assert_eq!((outcome.fault, result), (None, (0..32).map(expected).collect()));
}

#[track_caller]
fn fault(body: &str, watch: Watch) -> Fault {
    launch(assemble(body, |_| Control::default()), watch).1.fault.expect("the kernel ran to its end")
}

const LOW_LANES: &str = "ISETP.LT.AND P0, PT, R0, 0x8, PT;";

#[test]
fn lanes_rejoin_only_where_the_code_says() {
    let meeting =
        |at: &str| format!("{LOW_LANES} BSSY B0, #end; @P0 BRA #join; NOP; join: {at}; end: VOTE.ANY R4, PT, PT;");
    gives(&meeting("NOP"), |lane| if lane < 8 { 0xff } else { !0xff });
    gives(&meeting("BSYNC B0"), |_| !0);
    gives(&meeting("WARPSYNC.ALL"), |_| !0);
}

#[test]
fn lanes_that_leave_a_region_must_break_from_its_barrier() {
    let nested = |leaving: &str| {
        format!(
            "{LOW_LANES} BSSY B0, #end; BSSY B1, #outer; {leaving}; @P0 BRA #outer; BSYNC B1; outer: BSYNC B0; end: VOTE.ANY R4, PT, PT;"
        )
    };
    gives(&nested("@P0 BREAK B1"), |_| !0);
    assert_eq!(fault(&nested("NOP"), Watch::Nothing).kind, FaultKind::Deadlock);
}

#[test]
fn a_barrier_does_not_wait_for_lanes_that_yield() {
    let waiting = |pause: &str| {
        format!(
            "{LOW_LANES} LDC.64 R2, c[0x0][0x210]; BSSY B0, #end; @P0 BRA #join; again: {pause}; LDG.E.STRONG.GPU R4, [R2+0x80];
            ISETP.EQ.AND P1, PT, R4, RZ, PT; @P1 BRA #again; join: BSYNC B0; end: MOV R5, 0x7; @P0 STG.E.STRONG.GPU [R2+0x80], R5;"
        )
    };
    gives(&waiting("YIELD"), |lane| if lane < 8 { 0 } else { 7 });
    assert!(fault(&waiting("NOP"), Watch::Check).message.ends_with("only if the loop has a `YIELD`"));
}

#[test]
fn divergent_lanes_may_not_change_a_uniform_register_that_the_others_need() {
    let writing = |name: &str| {
        format!(
            "{LOW_LANES} UMOV UR4, 0x1; BSSY B0, #end; @P0 BRA #join; UMOV {name}, 0x2; join: BSYNC B0; end: MOV R4, UR4;"
        )
    };
    gives(&writing("UR5"), |_| 1);
    let fault = fault(&writing("UR4"), Watch::Nothing);
    assert_eq!((fault.kind, fault.place.to_string()), (FaultKind::DivergentWarp, "k+0x0080".into()));
    assert!(fault.message.ends_with("this reads UR4, which other lanes have changed at k+0x0060"), "{fault}");
}

#[test]
fn lanes_that_enter_a_loop_at_two_places_count_as_they_expect_with_a_warning() {
    let body = format!(
        "{LOW_LANES} UMOV UR4, URZ; @P0 BRA #middle; again: IADD3 R4, R4, 0x1, RZ; middle: UIADD3 UR4, UR4, 0x1, URZ;
        ISETP.LT.AND P1, PT, RZ, UR4, PT; MOV R5, UR4; ISETP.LT.AND P1, PT, R5, 0x5, P1; @P1 BRA #again;"
    );
    let (result, outcome) = launch(assemble(&body, |_| Control::default()), Watch::Nothing);
    assert_eq!((outcome.fault, result), (None, (0..32).map(|lane| if lane < 8 { 4 } else { 5 }).collect()));
    assert!(outcome.warnings[0].contains("reads UR4, which other lanes have changed"), "{:?}", outcome.warnings);
    assert_eq!(fault(&body, Watch::Check).kind, FaultKind::DivergentWarp);
}

#[test]
fn the_checker_follows_a_shuffle_from_a_lane_that_is_not_there() {
    let kinds = |distance: u32| {
        let body = format!("{LOW_LANES} @!P0 EXIT; SHFL.BFLY PT, R4, R0, {distance:#x}, 0x1f;");
        let findings = launch(assemble(&body, |_| Control::default()), Watch::Check).1.findings;
        findings.iter().map(|finding| finding.fault.kind).collect::<Vec<_>>()
    };
    assert_eq!((kinds(4), kinds(8)), (vec![], vec![FaultKind::WarpMask]));
}

#[test]
fn a_whole_quad_computes_for_its_one_active_lane() {
    let filled = |work: &str| {
        format!(
            "LOP3.LUT P0, RZ, R0, 0x3, RZ, 0xc0, !PT; BSSY B0, #end; @P0 BRA #join; BMOV.32 B15, MACTIVE;
            BMOV.32.PQUAD MACTIVE, B15; {work}; SHFL.BFLY PT, R5, R5, 0x3, 0x1f; BMOV.32 MACTIVE, B15; MOV R4, R5;
            join: BSYNC B0; end: MOV R4, 0x9, 0x4;"
        )
    };
    gives(&filled("IADD3 R5, R0, R0, RZ"), |lane| [2 * lane + 6, 0, 9, 0][lane as usize % 4]);
    assert_eq!(fault(&filled("EXIT"), Watch::Nothing).kind, FaultKind::Unsupported);
}

#[test]
fn a_tensor_core_needs_the_whole_warp() {
    let fault = fault(&format!("{LOW_LANES} @P0 BRA #next; NOP; next: MOVM.16.MT88 R4, R0;"), Watch::Nothing);
    assert_eq!(fault.kind, FaultKind::DivergentWarp);
}

#[test]
fn a_call_returns_to_the_address_in_a_register() {
    let body = "MOV R20, #back; MOV R21, RZ; CALL.REL.NOINC #routine; back: BRA #end;
        routine: IADD3 R4, R0, 0x5, RZ; RET.REL.NODEC R20 0x0; end: NOP;";
    gives(body, |lane| lane + 5);
    assert_eq!(fault(&body.replace("MOV R20, #back", "MOV R20, 0x8"), Watch::Nothing).kind, FaultKind::BadTarget);
}

#[test]
fn a_sum_of_three_can_carry_two() {
    gives("MOV R6, 0xffffffff; IADD3 R5, P0, P1, R0, R6, R6; IADD3.X R4, RZ, RZ, RZ, P0, P1;", |lane| {
        if lane < 2 { 1 } else { 2 }
    });
    gives("IADD3 R5, P0, R0, -0x8, RZ; SEL R4, R5, 0x63, P0;", |lane| lane.checked_sub(8).unwrap_or(99));
}

#[test]
fn what_is_not_modelled_is_a_fault_that_names_it() {
    for (body, expected) in [
        ("@@;", "0xffffffffffffffffffffffffffffffff is no instruction that gpuc knows for sm_90"),
        ("LDC.IL R4, c[0x3][R0];", "the emulator cannot run `LDC.IL R4, c[0x3][R0]`: it does not model `.IL`"),
        ("S2R R4, SR_REGALLOC;", "the emulator cannot run `S2R R4, SR_REGALLOC`"),
        ("MOV R4, c[0x0][0x1f0];", "what the driver keeps at that place in bank 0 is not known"),
    ] {
        let fault = fault(body, Watch::Nothing);
        assert!(fault.kind == FaultKind::Unsupported && fault.message.ends_with(expected), "{fault}");
    }
    gives("ISETP.LT.AND P0, PT, R0, RZ, PT; @P0 LDC.IL R4, c[0x3][R0];", |_| 0);
    assert_eq!(fault("MOV R30, RZ;", Watch::Nothing).message, "R30 is used, but the kernel has 24 registers");
}

#[test]
fn a_wait_for_a_load_is_charged_to_the_instruction_that_waits() {
    let body = "LDC.64 R2, c[0x0][0x210]; again: LDG.E R5, [R2]; IADD3 R4, R4, 0x1, R5; ISETP.LT.AND P0, PT, R4, 0x3, PT; @P0 BRA #again;";
    let control = |line: &str| Control {
        stall: 2,
        write_scoreboard: line.starts_with("LDG").then_some(0),
        wait_mask: line.starts_with("IADD3").into(),
        ..Control::default()
    };
    // Seven instructions run once, and three turns of four each wait 198 cycles.
    let expected = 2 * 7 + 3 * (2 * 4 + 198);
    assert_eq!(launch(assemble(body, control), Watch::Nothing).1.statistics.warp_cycles, expected);
    let profile = launch(assemble(body, control), Watch::Observe).1.profile.unwrap();
    let (place, slowest) = profile.lines.iter().max_by_key(|line| line.1.warp_cycles).unwrap();
    assert_eq!((profile.total.warp_cycles, place.to_string(), slowest.warp_cycles), (expected, "k+0x0040".into(), 600));
}

#[test]
fn any_word_of_the_table_runs_or_faults() {
    let mut state = 0x2545_f491_4f6c_dd1d_9e37_79b9_7f4a_7c15u128;
    let mut random = || {
        state = state.wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645).wrapping_add(1);
        state ^ state >> 64
    };
    let mut finished = 0;
    for arch in [75, 90, 120].map(Arch::sm) {
        let exit = encode(&parse("EXIT ;", 0, arch).unwrap().instruction, arch).unwrap();
        for word in Opcode::ALL.iter().flat_map(|&opcode| sample_words(opcode, arch, 2, &mut random)).flatten() {
            let code = [word, exit].map(u128::to_le_bytes).concat();
            finished += u32::from(launch_on(arch, 255, code, Watch::Check).1.fault.is_none());
        }
    }
    assert!(finished > 1000, "{finished}");
}
