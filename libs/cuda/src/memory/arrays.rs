//! CUDA arrays, which hold textures and surfaces. Here they are stored as plain rows.

use gpuc_api_compile::AddressSize;
use gpuc_emulator::{Channel, Texture};

use crate::driver::{Driver, Handle};
use crate::pointer::{In, Out};
use crate::status::{Outcome, Status, require, supported};

/// A `CUarray_format`, and the number of channels.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Format(pub u32, pub u32);

impl Format {
    /// Describes a texture of this format at `address`. Its rows have no gaps between them, unless a pitch is given.
    pub fn texture(self, address: u64, extent: [usize; 3], pitch: Option<usize>) -> Outcome<Texture> {
        let channel = match self.0 {
            1 => Channel::U8,
            2 => Channel::U16,
            3 => Channel::U32,
            8 => Channel::S8,
            9 => Channel::S16,
            10 => Channel::S32,
            0x10 => Channel::F16,
            0x20 => Channel::F32,
            _ => return Err(Status::NotSupported),
        };
        require(matches!(self.1, 1 | 2 | 4) && extent.iter().all(|&extent| extent <= i32::MAX as usize))?;
        let pitch = pitch.unwrap_or(extent[0] * (channel.bytes() * self.1) as usize) as u64;
        Ok(Texture {
            address,
            extent: extent.map(|extent| extent.max(1) as u32),
            pitch,
            channel,
            channels: self.1,
            ..Texture::default()
        })
    }

    pub fn line(self, address: u64, bytes: usize) -> Outcome<Texture> {
        let texel = self.texture(address, [1; 3], None)?.texel_bytes() as usize;
        require(bytes >= texel).and(self.texture(address, [bytes / texel, 1, 1], None))
    }
}

/// `CUDA_ARRAY_DESCRIPTOR`
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Plane(pub [usize; 2], pub Format);

/// `CUDA_ARRAY3D_DESCRIPTOR`. Layers and a cube's faces are slices like any other.
#[derive(Clone, Copy)]
#[repr(C)]
struct Descriptor {
    extent: [usize; 3],
    format: Format,
    flags: u32,
}

pub struct Array {
    descriptor: Descriptor,
    /// The array's memory and format. The settings for sampling are not used.
    pub texture: Texture,
}

impl Driver {
    fn create_array(&mut self, array: Out<Handle>, descriptor: Descriptor) -> Outcome {
        let context = self.context()?;
        let mut texture = descriptor.format.texture(0, descriptor.extent, None)?;
        require(!array.is_null() && descriptor.extent[0] > 0 && descriptor.flags < 0x200)?;
        const SPARSE_DEFERRED_OR_VIDEO: u32 = 0x40 | 0x80 | 0x100;
        supported(descriptor.flags & SPARSE_DEFERRED_OR_VIDEO == 0).and_then(|()| self.refuse_unsafe_call())?;
        let bytes = texture.pitch.saturating_mul(u64::from(texture.extent[1]) * u64::from(texture.extent[2]));
        texture.address =
            self.memory.allocate("an array", bytes, AddressSize::Bits64).map_err(|_| Status::OutOfMemory)?;
        self.note_allocated(texture.address);
        array.set(self.arrays.add(context, Array { descriptor, texture }))
    }

    pub fn create_plane(&mut self, array: Out<Handle>, Plane([width, height], format): Plane) -> Outcome {
        self.create_array(array, Descriptor { extent: [width, height, 0], format, flags: 0 })
    }
}

calls! {
    fn cuArrayCreate_v2(driver, array: Out<Handle>, descriptor: In<Plane>) {
        driver.create_plane(array, descriptor.get()?)
    }

    fn cuArray3DCreate_v2(driver, array: Out<Handle>, descriptor: In<Descriptor>) {
        driver.create_array(array, descriptor.get()?)
    }

    fn cuArrayGetDescriptor_v2(driver, descriptor: Out<Plane>, array: Handle) {
        let Descriptor { extent: [width, height, depth], format, .. } = driver.arrays.get(array)?.descriptor;
        require(depth == 0).and_then(|()| descriptor.set(Plane([width, height], format)))
    }

    fn cuArray3DGetDescriptor_v2(driver, descriptor: Out<Descriptor>, array: Handle) {
        descriptor.set(driver.arrays.get(array)?.descriptor)
    }

    fn cuArrayDestroy(driver, array: Handle) {
        driver.refuse_unsafe_call()?;
        let context = driver.arrays.owner(array)?;
        let address = driver.arrays.remove(array)?.texture.address;
        driver.release(address);
        driver.when_idle(context, |_| Ok(()))
    }
}
