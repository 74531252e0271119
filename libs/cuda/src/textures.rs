//! Texture and surface objects, and the references that modules declare.

use std::sync::atomic::{AtomicU32, Ordering};

use gpuc_emulator::limits::TEXTURE_HANDLES;
use gpuc_emulator::{Addressing, Texture};

use crate::driver::{Driver, Handle};
use crate::memory::arrays::{Format, Plane};
use crate::pointer::{In, Out, Text};
use crate::status::{Outcome, Status, require, supported};

/// `CUDA_RESOURCE_DESC`, laid out as its longest variant. The other variants start with the same fields.
#[derive(Clone, Copy)]
#[repr(C)]
struct Resource {
    kind: u32,
    /// An address or an array.
    memory: u64,
    format: Format,
    /// For linear memory, this starts with the size in bytes.
    width: usize,
    height: usize,
    pitch: usize,
}

/// `CUDA_TEXTURE_DESC`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Sampling {
    addressing: [u32; 3],
    filter: u32,
    flags: u32,
    levels_of_detail: [u32; 5],
    border: [f32; 4],
}

fn addressing(mode: u32) -> Outcome<Addressing> {
    [Addressing::Wrap, Addressing::Clamp, Addressing::Mirror, Addressing::Border]
        .get(mode as usize)
        .copied()
        .ok_or(Status::InvalidValue)
}

fn set_flags(texture: &mut Texture, flags: u32) -> Outcome {
    const READ_AS_INTEGER: u32 = 1;
    const NORMALIZED_COORDINATES: u32 = 2;
    const SRGB_OR_SEAMLESS_CUBE: u32 = 0x10 | 0x40;
    // This flag concerns mipmaps, which no texture has here.
    const EXACT_TRILINEAR: u32 = 0x20;
    require(flags & !(READ_AS_INTEGER | NORMALIZED_COORDINATES | SRGB_OR_SEAMLESS_CUBE | EXACT_TRILINEAR) == 0)?;
    supported(flags & SRGB_OR_SEAMLESS_CUBE == 0)?;
    texture.normalised_values = flags & READ_AS_INTEGER == 0;
    texture.normalised_coordinates = flags & NORMALIZED_COORDINATES != 0;
    Ok(())
}

/// Binds a texture reference to other memory, and keeps its settings for sampling.
fn rebind(reference: &mut Texture, Texture { address, extent, pitch, channel, channels, .. }: Texture) {
    *reference = Texture { address, extent, pitch, channel, channels, ..*reference };
}

impl Driver {
    fn resource(&self, Resource { kind, memory, format, width, height, pitch }: Resource) -> Outcome<Texture> {
        match kind {
            0 => self.arrays.get(Handle(memory as usize)).map(|array| array.texture),
            1 => Err(Status::NotSupported),
            2 => require(self.misalignment(memory)? == 0).and(format.line(memory, width)),
            3 => self.pitched(Plane([width, height], format), memory, pitch),
            _ => Err(Status::InvalidValue),
        }
    }

    /// How far an address in the device's memory lies past the last one at which a texture may start.
    fn misalignment(&self, address: u64) -> Outcome<u64> {
        require(self.memory.extent(address).is_some())?;
        Ok(address % u64::from(self.arch().target().texture_alignment))
    }

    fn pitched(&self, Plane([width, height], format): Plane, address: u64, pitch: usize) -> Outcome<Texture> {
        let texture = format.texture(address, [width, height, 1], Some(pitch))?;
        require(self.misalignment(address)? == 0 && width * texture.texel_bytes() as usize <= pitch)?;
        require(pitch.is_multiple_of(self.arch().target().texture_pitch_alignment as usize)).map(|()| texture)
    }

    fn add_object(&mut self, object: Out<u64>, texture: Texture) -> Outcome {
        // Handles are taken in turn, so that one which was destroyed stays invalid for long.
        static NEXT: AtomicU32 = AtomicU32::new(0);
        self.context()?;
        let count = TEXTURE_HANDLES - 1;
        let mut handles = (0..count).map(|_| u64::from(1 + NEXT.fetch_add(1, Ordering::Relaxed) % count));
        let handle = handles.find(|handle| !self.memory.textures.contains_key(handle)).ok_or(Status::OutOfMemory)?;
        object.set(handle).map(|()| _ = self.memory.textures.insert(handle, texture))
    }

    fn reference(&mut self, reference: u64) -> Outcome<&mut Texture> {
        self.memory.textures.get_mut(&reference).ok_or(Status::InvalidHandle)
    }

    /// The texture starts at the aligned address below the given one, and the kernel must add the offset that is
    /// returned. So a program that does not ask for the offset must give an aligned address.
    pub fn bind_line(&mut self, reference: u64, address: u64, bytes: usize, takes_offset: bool) -> Outcome<u64> {
        // A null address unbinds the reference.
        let offset = if address == 0 { 0 } else { self.misalignment(address)? };
        require(offset == 0 || takes_offset)?;
        let reference = self.reference(reference)?;
        let bytes = (bytes as u64).saturating_add(offset);
        let texels = u32::try_from(bytes / u64::from(reference.texel_bytes())).map_err(|_| Status::InvalidValue)?;
        reference.address = address - offset;
        reference.extent = [texels, 1, 1];
        reference.pitch = bytes;
        Ok(offset)
    }

    pub fn bind_plane(&mut self, reference: u64, plane: Plane, address: u64, pitch: usize) -> Outcome {
        let rows = self.pitched(plane, address, pitch)?;
        self.reference(reference).map(|reference| rebind(reference, rows))
    }
}

calls! {
    fn cuTexObjectCreate(driver, object: Out<u64>, resource: In<Resource>, sampling: In<Sampling>, view: In<u8>) {
        if !view.is_null() {
            return Err(Status::NotSupported);
        }
        let mut texture = driver.resource(resource.get()?)?;
        let sampling = sampling.get()?;
        let [x, y, z] = sampling.addressing.map(addressing);
        texture.addressing = [x?, y?, z?];
        texture.filters_linearly = sampling.filter == 1;
        texture.border = sampling.border;
        require(sampling.filter <= 1).and(set_flags(&mut texture, sampling.flags))?;
        driver.add_object(object, texture)
    }

    fn cuSurfObjectCreate(driver, object: Out<u64>, resource: In<Resource>) {
        require(resource.get()?.kind == 0)?;
        driver.add_object(object, driver.resource(resource.get()?)?)
    }

    fn cuTexObjectDestroy | cuSurfObjectDestroy(driver, object: u64) {
        require(object == 0 || driver.memory.textures.remove(&object).is_some())
    }

    fn cuModuleGetTexRef | cuModuleGetSurfRef(driver, reference: Out<u64>, module: Handle, name: Text) {
        let (address, _) = driver.variable(module, name)?;
        let unbound = Texture { extent: [1; 3], channels: 1, normalised_values: true, ..Texture::default() };
        driver.memory.textures.entry(address).or_insert(unbound);
        reference.set(address)
    }

    fn cuTexRefSetArray | cuSurfRefSetArray(driver, reference: u64, array: Handle) {
        let array = driver.arrays.get(array)?.texture;
        driver.reference(reference).map(|reference| rebind(reference, array))
    }

    fn cuTexRefSetAddress_v2(driver, offset: Out<usize>, reference: u64, address: u64, bytes: usize) {
        driver.bind_line(reference, address, bytes, !offset.is_null()).map(|bytes| offset.set_optional(bytes as usize))
    }

    fn cuTexRefSetAddress2D_v2 | cuTexRefSetAddress2D_v3(driver, reference: u64, plane: In<Plane>, address: u64, pitch: usize) {
        driver.bind_plane(reference, plane.get()?, address, pitch)
    }

    /// The format may be set after the memory is bound. The rows then keep their size in bytes.
    fn cuTexRefSetFormat(driver, reference: u64, format: u32, channels: u32) {
        let reference = driver.reference(reference)?;
        let new = Format(format, channels).texture(0, [1; 3], None)?;
        let row_bytes = u64::from(reference.extent[0]) * u64::from(reference.texel_bytes());
        reference.channel = new.channel;
        reference.channels = new.channels;
        reference.extent[0] = (row_bytes / u64::from(new.texel_bytes())) as u32;
        Ok(())
    }

    fn cuTexRefSetAddressMode(driver, reference: u64, axis: u32, mode: u32) {
        *driver.reference(reference)?.addressing.get_mut(axis as usize).ok_or(Status::InvalidValue)? = addressing(mode)?;
        Ok(())
    }

    fn cuTexRefSetFilterMode(driver, reference: u64, mode: u32) {
        require(mode <= 1).and(driver.reference(reference)).map(|reference| reference.filters_linearly = mode == 1)
    }

    fn cuTexRefSetFlags(driver, reference: u64, flags: u32) {
        set_flags(driver.reference(reference)?, flags)
    }

    fn cuTexRefSetBorderColor(driver, reference: u64, colour: In<[f32; 4]>) {
        driver.reference(reference)?.border = colour.get()?;
        Ok(())
    }
}
