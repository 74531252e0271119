//! Textures and surfaces: views of global memory that the host binds to handles.
//!
//! A texture object's handle is a number that the host picks, below `limits::TEXTURE_HANDLES`. A texture reference's is
//! the address of the module's variable of that name.

mod sample;
mod surface;

use crate::engine::Warp;
use crate::fault::{FaultKind, Flow, Trap};
pub(crate) use sample::{Coordinates, Fetch, Geometry};
pub(crate) use surface::{Outside, SurfaceAccess};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Channel {
    U8,
    U16,
    U32,
    S8,
    S16,
    S32,
    F16,
    #[default]
    F32,
}

impl Channel {
    pub fn bytes(self) -> u32 {
        match self {
            Channel::U8 | Channel::S8 => 1,
            Channel::U16 | Channel::S16 | Channel::F16 => 2,
            Channel::U32 | Channel::S32 | Channel::F32 => 4,
        }
    }
}

/// What a coordinate beyond the edge reads. Without normalised coordinates, `Wrap` and `Mirror` clamp.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Addressing {
    Wrap,
    Mirror,
    #[default]
    Clamp,
    Border,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Texture {
    pub address: u64,
    /// Texels in x, y and z, each at least 1. Layers, and the faces of a cube, are counted in z.
    pub extent: [u32; 3],
    /// Bytes from one row to the next.
    pub pitch: u64,
    pub channel: Channel,
    /// The number of channels: 1, 2 or 4.
    pub channels: u32,
    pub addressing: [Addressing; 3],
    pub border: [f32; 4],
    pub filters_linearly: bool,
    /// Coordinates run from 0 to 1.
    pub normalised_coordinates: bool,
    /// Integers of 8 and 16 bits are read as floats from 0 to 1, or from -1 to 1 if they are signed.
    pub normalised_values: bool,
}

impl Texture {
    pub fn texel_bytes(&self) -> u32 {
        self.channel.bytes() * self.channels
    }

    fn row_address(&self, y: u32, z: u32) -> u64 {
        self.address.wrapping_add((u64::from(z) * u64::from(self.extent[1]) + u64::from(y)).wrapping_mul(self.pitch))
    }

    pub(crate) fn bound_to(warp: &Warp<'_>, lane: usize, handle: u64) -> Flow<Texture> {
        let memory = warp.context().memory;
        memory.textures.get(&handle).copied().ok_or_else(|| {
            let name = memory.name_at(handle).map_or_else(|| format!("the handle {handle:#x}"), str::to_owned);
            Trap::new(FaultKind::OutOfBounds, lane, format!("no texture or surface is bound to {name}"))
        })
    }
}
