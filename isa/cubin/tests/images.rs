//! Cubins whose code is of no instruction set that gpuc knows.

use std::cell::Cell;

use gpuc_base::{AddressSize, Arch};
use gpuc_isa_cubin::*;

fn sample(address_size: AddressSize) -> Cubin {
    let kernel = Function {
        name: "k".into(),
        is_kernel: true,
        code: vec![0xff; 48],
        relocations: vec![
            Relocation { addend: 32, ..Relocation::new(16, 58, "vprintf".into()) },
            Relocation::new(32, 68, String::new()),
        ],
        externs: vec!["vprintf".into()],
        registers: 200,
        barriers: 2,
        params: vec![Param::new(0, 8), Param::new(8, 1)],
        param_bytes: 9,
        stack_bytes: Some(0),
        lines: vec![Line { address: 0, file: 0, line: 3 }, Line { address: 32, file: 0, line: 1 }],
        ..Function::default()
    };
    Cubin { functions: vec![kernel], files: vec!["k.cu".into()], ..Cubin::new(Arch::sm(61), address_size) }
}

#[test]
fn a_cubin_of_another_family_comes_back_whole() {
    for address_size in [AddressSize::Bits32, AddressSize::Bits64] {
        let cubin = sample(address_size);
        assert_eq!(Cubin::read(&cubin.write()), Ok(cubin));
    }
}

#[test]
fn metadata_leaves_out_the_code_and_its_lines() {
    let mut cubin = sample(AddressSize::Bits64);
    let metadata = Cubin::read_metadata(&cubin.write());
    cubin.files.clear();
    cubin.functions[0].code.clear();
    cubin.functions[0].relocations.clear();
    cubin.functions[0].lines.clear();
    assert_eq!(metadata, Ok(cubin));
}

#[test]
fn the_length_comes_from_the_header_alone() {
    let address_size = AddressSize::Bits32;
    let bytes = sample(address_size).write();
    let bundle = fatbin::write(&[fatbin::Entry { ptx: None, arch: Arch::sm(61), address_size, bytes: bytes.clone() }]);
    for (image, header) in [(bytes, 52), (sample(AddressSize::Bits64).write(), 64), (bundle, 16)] {
        let furthest = Cell::new(0);
        let length = image_length(|count| {
            furthest.set(furthest.get().max(count));
            image.get(..count)
        });
        assert_eq!((length, furthest.get()), (Some(image.len() as u64), header));
    }
    assert_eq!(image_length(|count| b".version 8.0".get(..count)), None);
}
