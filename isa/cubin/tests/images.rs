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

#[test]
fn a_concatenated_entry_is_split_into_its_members() {
    let entry = |ptx, number, bytes: &[u8]| fatbin::Entry {
        ptx,
        arch: Arch::sm(number),
        address_size: AddressSize::Bits64,
        bytes: bytes.to_vec(),
    };
    let members = [entry(Some(gpuc_base::PtxVersion(88)), 80, b"// text"), entry(None, 90, &[7; 8])];
    let mut table = Vec::new();
    let mut contents: Vec<u8> = Vec::new();
    for member in &members {
        let mut alone = fatbin::write(std::slice::from_ref(member)).split_off(16);
        let own = alone.split_off(alone[4].into());
        alone[4] = contents.len() as u8;
        table.extend(alone);
        contents.extend(own);
    }
    let mut image = fatbin::write(&[entry(None, 0, &[])]);
    image.extend([2, table.len() as u32 + 8].map(u32::to_le_bytes).as_flattened());
    image.extend(&table);
    // The kind, the header's size, the size of the contents, and the offset of the table.
    for (at, byte) in [(16, 0), (17, 1), (20, image.len() - 16), (24, contents.len()), (36, 64)] {
        image[at] = byte as u8;
    }
    image.extend(contents);
    image[8] = (image.len() - 16) as u8;
    assert_eq!(fatbin::read(&image), Ok(members.to_vec()));
    image[80] = 3;
    assert!(fatbin::read(&image).unwrap_err().0.contains("a concatenated entry"));
}
