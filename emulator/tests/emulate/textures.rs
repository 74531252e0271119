//! Textures and surfaces, by the formulas of the CUDA programming guide.

use gpuc_base::{AddressSize, Arch};
use gpuc_emulator::{Addressing, Channel, Fault, Launch, Memory, Module, Settings, Texture};
use gpuc_isa_cubin::{Cubin, Function};
use gpuc_isa_modern::{encode, parse};

use crate::kernel;

/// Runs `body` with `image` bound to two rows of four floats, 0 10 20 30 and 40 50 60 70.
fn run(texture: Texture, body: &str) -> Result<u32, Fault> {
    let words: Vec<u32> = [0, 0].into_iter().chain((0..8).map(|position| (10.0 * position as f32).to_bits())).collect();
    let test = kernel(1, body).declaring(".global .texref image;").on(&words);
    let (buffer, outcome) = test.launch(&Settings::default(), &|memory, module, out| {
        memory.textures.insert(module.variables[0].address, Texture { address: out + 8, ..texture });
    });
    outcome.fault.map_or(Ok(buffer[0]), Err)
}

fn plain() -> Texture {
    Texture { extent: [4, 2, 1], pitch: 16, channels: 1, ..Texture::default() }
}

fn fetched(texture: Texture, place: &str) -> f32 {
    f32::from_bits(run(texture, &format!("tex.2d.v4.f32.f32 {{%x, %r1, %r2, %r3}}, [image, {{{place}}}];")).unwrap())
}

#[test]
fn coordinates_beyond_the_edge_follow_the_addressing_mode() {
    let with =
        |addressing| Texture { addressing: [addressing; 3], normalised_coordinates: true, border: [9.0; 4], ..plain() };
    let modes = [Addressing::Clamp, Addressing::Wrap, Addressing::Mirror, Addressing::Border];
    assert_eq!(modes.map(|mode| fetched(with(mode), "1.3, 0.6")), [70.0, 50.0, 60.0, 9.0]);
}

#[test]
fn a_linear_filter_blends_from_the_centres_of_texels() {
    assert_eq!(fetched(plain(), "1.75, 1.0"), 50.0);
    assert_eq!(fetched(Texture { filters_linearly: true, ..plain() }, "1.75, 1.0"), 32.5);
}

#[test]
fn integers_are_normalised_on_request() {
    let bytes = Texture { channel: Channel::U8, extent: [16, 2, 1], normalised_values: true, ..plain() };
    assert_eq!(fetched(bytes, "7.0, 0.0"), 65.0 / 255.0);
}

#[test]
fn a_fetch_by_index_gives_zero_outside() {
    let at = |index: i32| run(plain(), &format!("tex.1d.v4.f32.s32 {{%x, %r1, %r2, %r3}}, [image, {{{index}}}];"));
    assert_eq!([3, 4, -1].map(at), [Ok(30f32.to_bits()), Ok(0), Ok(0)]);
}

#[test]
fn a_surface_is_addressed_in_bytes() {
    let load = |mode: &str| {
        run(plain(), &format!("sust.b.2d.b32.trap [image, {{12, 1}}], 7; suld.b.2d.b32.{mode} %x, [image, {{16, 1}}];"))
    };
    assert_eq!((load("clamp"), load("zero")), (Ok(7), Ok(0)));
    assert!(load("trap").unwrap_err().message.starts_with("out-of-bounds access at (16,1,0)"));
}

/// Runs machine code for sm_86 with the same image as the object whose handle is in `R10`. The result is `R4`.
fn run_machine_code(body: &str) -> Result<f32, Fault> {
    let arch = Arch::sm(86);
    let text = format!("MOV R10, 0x30; {body}; MOV R2, c[0x0][0x160]; MOV R3, c[0x0][0x164]; STG.E [R2], R4; EXIT");
    let word = |line: &str| encode(&parse(line, 0, arch).unwrap().instruction, arch).unwrap().to_le_bytes();
    let code = text.split(';').flat_map(word).collect();
    let kernel =
        Function { name: "k".into(), is_kernel: true, code, registers: 16, param_bytes: 8, ..Function::default() };
    let image = Cubin { functions: vec![kernel], ..Cubin::new(arch, AddressSize::Bits64) }.write();
    let mut memory = Memory::default();
    let module = Module::from_cubin("k.cubin", &image, &mut memory, &Settings::default()).unwrap();
    let address = memory.allocate("`image`", 32, AddressSize::Bits64).unwrap();
    let texels: Vec<u8> = (0..8).flat_map(|position| (10.0 * position as f32).to_le_bytes()).collect();
    memory.bytes(address, 32).unwrap().copy_from_slice(&texels);
    memory.textures.insert(0x30, Texture { address, ..plain() });
    let launch = Launch { parameters: &address.to_le_bytes(), ..Launch::default() };
    let fault = module.kernels[0].launch(&memory, &launch).unwrap().fault;
    fault.map_or(Ok(f32::from_le_bytes(memory.bytes(address, 4).unwrap()[..].try_into().unwrap())), Err)
}

#[test]
fn machine_code_has_the_handle_and_the_offsets_after_the_coordinates() {
    let fetch = "MOV R8, 0x1; MOV R9, RZ; MOV R11, 0x12; TLD.SCR.B.LZ.AOFFI RZ, R4, R8, R10, 2D, 0x1";
    assert_eq!(run_machine_code(fetch), Ok(70.0));
    let gather = "MOV R8, 0x3f800000; MOV R9, R8; TLD4.SCR.R.B R4, R6, R8, R10, 2D";
    assert_eq!(run_machine_code(gather), Ok(10.0));
    let gradient =
        "MOV R8, R10; MOV R9, 0x3f800000; MOV R10, RZ; MOV R11, 0x110000; TXD.B.AOFFI RZ, R4, R8, R12, 2D, 0x1";
    assert_eq!(run_machine_code(gradient), Ok(60.0));
    let comparison = run_machine_code("TEX.SCR.B.LZ.DC RZ, R4, R8, R10, 2D, 0x1").unwrap_err();
    assert!(comparison.message.contains("neither depths to compare"), "{}", comparison.message);
}

#[test]
fn machine_code_stores_to_a_surface_in_bytes() {
    let body = "MOV R8, 0xc; MOV R9, 0x1; MOV R5, 0x3f800000; SUST.D.BA.2D.STRONG.SM.TRAP [R8], R5, R10; MOV R8, 0x10;
        SULD.D.BA.2D.STRONG.SM R4, [R8], R10";
    assert_eq!(run_machine_code(body), Ok(1.0));
}
