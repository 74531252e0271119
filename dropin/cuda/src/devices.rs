//! The one device, and what it says of itself.

use gpuc_api::Arch;
use gpuc_emulator::limits;

use crate::boundary::{Out, Text};
use crate::status::{Outcome, Status, require};

pub const VERSION: i32 = 13_000;

const BUS_ID: &str = "0000:00:00.0";

/// What a block gets without asking for more.
pub const DEFAULT_SHARED_BYTES: u32 = 48 << 10;
pub const MULTIPROCESSORS: u32 = 4;
pub const MULTIPROCESSOR_THREADS: u32 = 2048;
pub const MULTIPROCESSOR_BLOCKS: u32 = 16;

/// Clients choose their code by this. The emulator runs PTX for any architecture.
pub fn capability() -> u32 {
    std::env::var("GPUC_ARCH").ok().and_then(|name| Arch::parse(&name)).unwrap_or(Arch::SM_75).number
}

pub fn check(device: i32) -> Outcome {
    if device == 0 { Ok(()) } else { Err(Status::InvalidDevice) }
}

/// By the numbers of `CUdevice_attribute`. A feature that is not named is absent.
fn attribute(number: i32) -> Outcome<u32> {
    Ok(match number {
        1 => limits::BLOCK_THREADS,
        2..=4 => limits::BLOCK_SHAPE[number as usize - 2],
        5..=7 => limits::GRID_SHAPE[number as usize - 5],
        8 => DEFAULT_SHARED_BYTES,
        // Constant memory, and registers for a block and for a multiprocessor.
        9 | 12 | 82 => 1 << 16,
        // The warp's size, and the alignment of a texture's pitch.
        10 | 51 => 32,
        // The greatest pitch.
        11 | 72 => i32::MAX as u32,
        // The clocks of the processor and of memory, in kHz.
        13 | 36 => 1_000_000,
        // The alignments of textures and surfaces, and the memory bus's width.
        14 | 30 | 37 => 256,
        16 => MULTIPROCESSORS,
        // Mapped host memory, unified addresses, gathers, managed memory and its concurrent use, cooperative launches,
        // registered host memory.
        19 | 41 | 44 | 83 | 89 | 95 | 99 => 1,
        // The extents of textures and surfaces.
        21..=29 | 42 | 43 | 45..=49 | 52..=68 | 70 | 71 | 73 | 74 | 77 => 1 << 15,
        69 => 1 << 28,
        // The second-level cache.
        38 => 1 << 20,
        39 => MULTIPROCESSOR_THREADS,
        75 => capability() / 10,
        76 => capability() % 10,
        // Shared memory for a multiprocessor, and for a block that asks.
        81 | 97 => limits::SHARED_BYTES,
        // Single precision's speed over double's.
        87 => 2,
        106 => MULTIPROCESSOR_BLOCKS,
        ..=0 | 162.. => return Err(Status::InvalidValue),
        _ => 0,
    })
}

calls! {
    fn cuInit(driver, flags: u32) {
        require(flags == 0)?;
        if !driver.is_initialised {
            let inspector = gpuc_api::launch::Inspector::from_environment();
            let inspector = inspector.inspect_err(|error| crate::boundary::report(format_args!("error: {error}")));
            (*driver.inspector.get_mut(), driver.is_initialised) = (inspector.map_err(|_| Status::InvalidValue)?, true);
        }
        Ok(())
    }

    fn cuDriverGetVersion(_, version: Out<i32>) {
        version.set(VERSION)
    }

    fn cuDeviceGetCount(_, count: Out<i32>) {
        count.set(1)
    }

    fn cuDeviceGet(_, device: Out<i32>, ordinal: i32) {
        check(ordinal).and_then(|()| device.set(0))
    }

    fn cuDeviceGetName(_, name: Text, room: i32, device: i32) {
        check(device)?;
        name.write(room.max(0) as usize, "gpuc emulator").map(drop)
    }

    fn cuDeviceGetPCIBusId(_, id: Text, room: i32, device: i32) {
        check(device)?;
        id.write(room.max(0) as usize, BUS_ID).map(drop)
    }

    /// The domain and the function may be left out.
    fn cuDeviceGetByPCIBusId(_, device: Out<i32>, id: Text) {
        let id = id.text()?;
        require(id.contains(':'))?;
        if id.chars().all(|c| BUS_ID.contains(c)) { device.set(0) } else { Err(Status::InvalidDevice) }
    }

    fn cuDeviceGetUuid | cuDeviceGetUuid_v2(_, uuid: Out<[u8; 16]>, device: i32) {
        check(device).and_then(|()| uuid.set(*b"gpuc emulator\0\0\0"))
    }

    fn cuDeviceTotalMem_v2(_, bytes: Out<usize>, device: i32) {
        check(device).and_then(|()| bytes.set(limits::GLOBAL_BYTES as usize))
    }

    fn cuDeviceGetAttribute(_, value: Out<u32>, number: i32, device: i32) {
        check(device).and_then(|()| value.set(attribute(number)?))
    }

    fn cuDeviceComputeCapability(_, major: Out<u32>, minor: Out<u32>, device: i32) {
        check(device)?;
        major.set(capability() / 10).and(minor.set(capability() % 10))
    }

    fn cuDeviceGetProperties(_, properties: Out<u32>, device: i32) {
        check(device)?;
        (1..=14).try_for_each(|number| properties.at(number as usize - 1).set(attribute(number)?))
    }

    fn cuDeviceCanAccessPeer(_, can: Out<i32>, device: i32, peer: i32) {
        check(device).and(check(peer)).and_then(|()| can.set(0))
    }

    fn cuProfilerStart | cuProfilerStop(driver) {
        driver.context().map(drop)
    }
}
