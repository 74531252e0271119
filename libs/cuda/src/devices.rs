//! The one device and its attributes.

use gpuc_api_compile::Arch;
use gpuc_api_compile::environment::is_on;
use gpuc_api_launch::Inspector;
use gpuc_emulator::limits;

use crate::boundary::report;
use crate::driver::Driver;
use crate::pointer::{Out, Text};
use crate::status::{Outcome, Status, require};

pub const VERSION: i32 = 13_000;

const BUS_ID: &str = "0000:00:00.0";

pub const MULTIPROCESSORS: u32 = 4;

/// The device's architecture. It has no suffix, so `GPUC_ARCH=sm_90a` means the card that runs sm_90a code.
#[derive(Clone, Copy)]
pub struct Capability(pub Arch);

impl Default for Capability {
    fn default() -> Capability {
        Capability(Arch::SM_75)
    }
}

impl Capability {
    fn from_environment(preferred: Capability) -> Result<Capability, String> {
        let Some(name) = std::env::var_os("GPUC_ARCH").filter(|name| !name.is_empty()) else {
            return Ok(preferred);
        };
        let wrong = || format!("GPUC_ARCH is `{}`: expected an architecture, such as sm_75 or sm_90", name.display());
        name.to_str().and_then(Arch::parse).map(|arch| Capability(Arch::sm(arch.number))).ok_or_else(wrong)
    }
}

impl Driver {
    pub fn arch(&self) -> Arch {
        self.capability.0
    }

    fn initialise(&mut self) -> Result<(), String> {
        is_on("GPUC_LOG")?;
        self.capability = Capability::from_environment(self.capability)?;
        self.inspector = Inspector::from_environment()?.into();
        self.checker = self.inspector.checks().then(crate::check::Checker::from_environment).transpose()?;
        crate::exit::prepare();
        self.is_initialised = true;
        Ok(())
    }
}

pub fn check(device: i32) -> Outcome {
    if device == 0 { Ok(()) } else { Err(Status::InvalidDevice) }
}

/// Returns a `CUdevice_attribute`. Any feature that is not listed here is reported as absent.
fn attribute(arch: Arch, number: i32) -> Outcome<u32> {
    let target = arch.target();
    Ok(match number {
        1 => target.block_threads,
        2..=4 => target.block_shape[number as usize - 2],
        5..=7 => target.grid_shape[number as usize - 5],
        8 => target.static_shared_bytes,
        9 => target.constant_bytes,
        // The warp's size.
        10 => 32,
        // The greatest pitch.
        11 | 72 => i32::MAX as u32,
        12 => target.block_registers,
        // The clocks of the processor and of memory, in kHz.
        13 | 36 => 1_000_000,
        // Surfaces are aligned as textures are.
        14 | 30 => target.texture_alignment,
        16 => MULTIPROCESSORS,
        // Mapped host memory, unified addresses, gathers, managed memory and its concurrent use, and registered host
        // memory.
        19 | 41 | 44 | 83 | 89 | 99 => 1,
        // Copies beside kernels, concurrent kernels, streams' priorities, pools on the device and on the host, and
        // streams that wait for 64-bit words and for their complements.
        15 | 31 | 78 | 115 | 144 | 122 | 123 => 1,
        // The copy engines.
        40 => 2,
        // The extents of textures and surfaces.
        21..=29 | 42 | 43 | 45..=49 | 52..=68 | 70 | 71 | 73 | 74 | 77 => 1 << 15,
        // The memory bus's width.
        37 => 256,
        // The second-level cache.
        38 => 1 << 20,
        39 => 32 * target.multiprocessor_warps,
        51 => target.texture_pitch_alignment,
        // The texels of a texture in linear memory.
        69 => 1 << 28,
        75 => arch.number / 10,
        76 => arch.number % 10,
        81 => target.multiprocessor_shared_bytes,
        82 => target.multiprocessor_registers,
        // Single precision's speed over double's.
        87 => 2,
        95 => target.has_cooperative_launch.into(),
        97 => target.opt_in_shared_bytes,
        106 => target.multiprocessor_blocks,
        111 => target.reserved_shared_bytes,
        120 => (target.cluster_blocks > 1).into(),
        ..=0 | 162.. => return Err(Status::InvalidValue),
        _ => 0,
    })
}

calls! {
    fn cuInit(driver, flags: u32) {
        require(flags == 0)?;
        if !driver.is_initialised && let Err(problem) = driver.initialise() {
            report(format_args!("error: {problem}"));
            return Err(Status::InvalidValue);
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

    fn cuDeviceGetName(_, name: Out<u8>, capacity: i32, device: i32) {
        check(device)?;
        name.write(capacity.max(0) as usize, "gpuc emulator").map(drop)
    }

    fn cuDeviceGetPCIBusId(_, id: Out<u8>, capacity: i32, device: i32) {
        check(device)?;
        id.write(capacity.max(0) as usize, BUS_ID).map(drop)
    }

    /// The PCI domain and function may be left out of the identifier.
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

    fn cuDeviceGetAttribute(driver, value: Out<u32>, number: i32, device: i32) {
        check(device).and_then(|()| value.set(attribute(driver.arch(), number)?))
    }

    fn cuDeviceComputeCapability(driver, major: Out<u32>, minor: Out<u32>, device: i32) {
        check(device)?;
        major.set(driver.arch().number / 10).and(minor.set(driver.arch().number % 10))
    }

    fn cuDeviceGetProperties(driver, properties: Out<u32>, device: i32) {
        check(device)?;
        (1..=14).try_for_each(|number| properties.at(number as usize - 1).set(attribute(driver.arch(), number)?))
    }

    fn cuDeviceCanAccessPeer(_, can: Out<i32>, device: i32, peer: i32) {
        check(device).and(check(peer)).and_then(|()| can.set(0))
    }

    fn cuProfilerStart | cuProfilerStop(driver) {
        driver.context().map(drop)
    }
}
