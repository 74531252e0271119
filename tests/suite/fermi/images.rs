//! Cubins and fatbins in the forms that other tools write.

use gpuc_tests::Folder;

/// A fatbin with one packed entry: PTX for sm_75. `stated` is the packed size, as its header has it.
fn packed_fatbin(flag: u64, packed: &[u8], stated: usize, unpacked: usize) -> Vec<u8> {
    let stored = packed.len().next_multiple_of(8) as u64;
    let file = [0x0010_0001_ba55_ed50, 64 + stored];
    let entry = [0x40_0101_0001, stored, stated as u64, 75 << 32 | 7 << 16, 0, flag | 0x11, 0, unpacked as u64];
    let mut bytes: Vec<u8> = file.iter().chain(&entry).flat_map(|word| word.to_le_bytes()).collect();
    bytes.extend(packed);
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    bytes
}

fn from_hex(digits: &str) -> Vec<u8> {
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}

#[test]
fn a_fatbin_may_be_packed_in_any_of_three_ways() {
    let ptx = format!("\n.version 7.0\n.target sm_75\n.address_size 64\n.entry k() {{{} }}\n", " ret;".repeat(40));
    let zlib = from_hex(
        "789ce3d22b4b2d2acecccf5330d733e0d22b492c4a4f2d5128ce8d3737e5d24b4c49294a2d2e8e2fceac4a553033e1d24bcd2b29aa54\
         c8d6d054a856284a2db11e0e442d17030065f954b8",
    );
    let lz4 = [b"\xff\x2f", &ptx.as_bytes()[..62], b"\x05\x00\xaf\x50; }\n\0"].concat();
    let zstd = from_hex(
        "28b52ffd6005001d020012840e11907d900f493cc9eeff330e61c08f2dba16206c659fbaf621a0636ae59360907f7e75d5fab43546c2\
         492b56b7ef28b32414925cce57e95f120201001e0455a0",
    );
    for (flag, packed, stated) in [(0x1000, &zlib, 0), (0x2000, &lz4, lz4.len()), (0x8000, &zstd, zstd.len())] {
        let folder = Folder::with("a.fatbin", packed_fatbin(flag, packed, stated, ptx.len() + 1));
        assert_eq!(folder.ok("a.fatbin -o -"), ptx);
        let cut = folder.and("a.fatbin", packed_fatbin(flag, &packed[..30], 30, ptx.len() + 1)).gpuc("a.fatbin -o -");
        assert!(cut.stderr.contains("a packed entry of the fatbin is damaged"), "{}", cut.stderr);
    }
}

#[test]
fn calls_between_sections_stay_as_they_are() {
    let code =
        ".kernel k\n.param 4\n.registers 8\nMOV32I R4, 0x15; JCAL `(twice); MOV R0, c[0x0][0x20]; ST [R0], R4; EXIT;
                .func twice\n.no_stack\nIADD R4, R4, R4; RET;";
    let folder = Folder::with("a.sass", format!(".keep_calls\n{code}"));
    for words in ["a.sass --emit cubin", "a.cubin --emit sass -o b.sass", "b.sass --emit cubin"] {
        folder.ok(words);
    }
    let listing = folder.ok("b.cubin --emit sass -o -");
    assert!(listing.contains("JCAL `(twice);") && listing.contains(".no_stack"), "{listing}");
    assert!(folder.bytes("a.cubin") == folder.bytes("b.cubin"));
    assert_eq!(folder.buffer::<u32>("b.cubin u32x1", 0), [42]);
}

#[test]
fn an_atomic_that_gives_a_value_drops_its_line_from_the_cache() {
    let source = "__global__ void k(int *cells) { cells[0] = atomicAdd(cells + 1, 1); atomicAdd(cells + 2, 1); }";
    let listing = Folder::with("a.c", source).ok("a.c --emit sass -o -");
    let address = |mnemonic| {
        listing.lines().filter(move |line| line.contains(mnemonic)).map(|line| line.split(['[', ']']).nth(1))
    };
    assert_eq!(address("CCTL.E.IV").collect::<Vec<_>>(), address("ATOM.E").collect::<Vec<_>>());
    assert_eq!(address("CCTL.E.IV").count(), 1, "{listing}");
}

#[test]
fn a_kernel_may_be_picked_from_a_cubin() {
    let folder =
        Folder::with("a.cu", "__global__ void first(int *p) { *p = 1; } __global__ void second(int *p) { *p = 2; }");
    folder.ok("a.cu --emit fatbin");
    folder.ok("a.fatbin --emit cubin -e second");
    assert_eq!(folder.buffer::<i32>("a.cubin i32x1", 0), [2]);
    assert!(folder.gpuc("a.cubin --emit sass -e first").stderr.contains("there is no kernel `first`"));
}

#[test]
fn a_read_of_the_gap_between_parameters_is_pointed_out() {
    let folder =
        Folder::with("a.sass", ".kernel k\n.param 4\n.param 8\nMOV R2, c[0x0][0x24];\nMOV R3, c[0x0][0x28];\nEXIT;");
    assert_eq!(
        folder.gpuc("check a.sass --error-format short").stderr,
        "a.sass:4:1: warning: misaligned parameter: c[0x0][0x24] is padding, and the next starts at 0x28\n"
    );
}

#[test]
fn a_fence_beyond_the_block_empties_the_first_cache() {
    for (fence, wanted) in [("__threadfence_block", 0), ("__threadfence", 1), ("__threadfence_system", 1)] {
        let source = format!("__global__ void k(int *p) {{ p[0] = 1; {fence}(); p[2] = p[1]; }}");
        let listing = Folder::with("a.c", source).ok("a.c --emit sass -hex -o -");
        let between = &listing[listing.find("MEMBAR").unwrap()..listing.find("LD.E").unwrap()];
        assert_eq!(between.matches("0x9800000003f01cc5").count(), wanted, "{listing}");
    }
}
