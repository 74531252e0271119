//! Textures and surfaces, by the formulas of the CUDA programming guide.

use gpuc_emulator::{Addressing, Channel, Fault, Settings, Texture};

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
