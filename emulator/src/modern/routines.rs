//! The routines that ptxas's code calls and that only NVIDIA's driver has.
//!
//! Besides `vprintf` and its like, they stand for PTX instructions that a chip lacks: gradients of volumes and cubes
//! from sm_90 on, and bulk copies to another block on sm_120. The places of their arguments are read off ptxas's calls.

use super::kernel::Decoder;
use super::textures::three;
use crate::FaultKind;
use crate::emit::bulk::{Completion, TensorBox, offset_bits};
use crate::engine::Kind;
use crate::numeric::float::Rounding;
use crate::program::{Address, Exit, Pair, Reg, Space};
use crate::runtime::Service;
use crate::texture::{Fetch, Geometry};

/// A call's arguments and its result start at this register. Pointers and sizes are in even pairs, and what does not
/// fit below `R16` is on the stack.
const FIRST_ARGUMENT: u8 = 4;
const RETURN_ADDRESS: u8 = 20;

impl Decoder<'_> {
    /// Runs a routine that the cubin does not define, and returns from it.
    pub fn call_driver(&mut self, name: &str) {
        let words: Vec<&str> = name.strip_prefix("__cuda_syscall_").unwrap_or_default().split('_').collect();
        let emitted = match words[..] {
            ["tex", "grad", "pred", ref form @ ..] | ["tex", "grad", ref form @ ..] => self.fetch_by_gradient(form),
            ["cp", "async", "bulk", spread] => self.copy_to_cluster(spread),
            ["cp", "async", "bulk", "tensor", rank, mode, spread] => self.copy_tensor_to_cluster(rank, mode, spread),
            _ => Service::named(name).map(|service| self.serve(service)),
        };
        match emitted {
            Some(()) => {
                self.builder.exit(Exit::Indirect { target: self.register(RETURN_ADDRESS, 0, Reg::ZERO), call: true })
            }
            None => {
                self.builder.trap(FaultKind::Unsupported, format!("the kernel calls `{name}`, which is not defined"))
            }
        }
    }

    /// `N` words of the arguments, from this position.
    fn arguments<const N: usize>(&self, first: usize) -> [Reg; N] {
        std::array::from_fn(|further| self.register(FIRST_ARGUMENT, first + further, Reg::ZERO))
    }

    fn stacked_argument(&mut self, offset: i32, bytes: u32) -> Reg {
        let word = self.builder.scratch();
        let address = Address { space: Space::Local, base: [self.stack_pointer(), Reg::ZERO], offset };
        self.builder.load(&[word], address, bytes, false);
        word
    }

    fn serve(&mut self, service: Service) {
        let count = match service {
            Service::Malloc | Service::Free => 1,
            Service::Printf => 2,
            Service::AssertFail => 4,
        };
        let arguments: Vec<Pair> = (0..count).map(|position| self.arguments(2 * position)).collect();
        let result = self.arguments(0);
        service.emit(&mut self.builder, result, &arguments);
    }

    /// The arguments are the handle, the coordinates, two gradients and perhaps the offsets. The result is a word that
    /// says that the texel has memory, and then the channels.
    fn fetch_by_gradient(&mut self, form: &[&str]) -> Option<()> {
        let [shape, _, channel_type, coordinate_type, ref options @ ..] = *form else { return None };
        let [handle] = self.arguments(0);
        let words: [Reg; 4] = self.arguments(4);
        let (geometry, layer, place) = match shape {
            "3d" => (Geometry::Flat(3), Reg::ZERO, three(&words)),
            "cube" => (Geometry::Cube, Reg::ZERO, three(&words)),
            "acube" => (Geometry::Cube, words[0], three(&words[1..])),
            _ => return None,
        };
        let offsets = match options {
            [] => [Reg::ZERO; 3],
            ["offset"] => [0x10, 0x14, 0x18].map(|offset| self.stacked_argument(offset, 4)),
            _ => return None,
        };
        let key = self.binding(handle);
        let fetch = Fetch { geometry, by_index: coordinate_type == "s32", gather: None };
        let mut channels = self.builder.fetch(fetch, key, layer, place, offsets).to_vec();
        if channel_type.starts_with("f16") {
            channels = self.packed_halves(&channels, Rounding::Nearest);
        }
        channels.insert(0, self.builder.constant(1));
        for (to, word) in self.arguments::<5>(0).into_iter().zip(channels) {
            self.builder.copy(to, word);
        }
        Some(())
    }

    /// How a copy signals its end, from the positions of its barrier and of a multicast's mask among the arguments.
    fn completion(&mut self, spread: &str, barrier: usize, mask: usize) -> Option<Completion> {
        let blocks = match spread {
            "unicast" => None,
            "multicast" => Some(self.arguments::<1>(mask)[0]),
            _ => return None,
        };
        let [barrier] = self.arguments(barrier);
        Some(Completion { barrier: self.in_cluster(barrier), blocks })
    }

    /// The arguments are the destination, the source, the size, the mask and the barrier.
    fn copy_to_cluster(&mut self, spread: &str) -> Option<()> {
        let completion = self.completion(spread, 6, 5)?;
        let [to, _, low, high, bytes] = self.arguments(0);
        let to = self.in_cluster(to);
        let from = Address { space: Space::Global, base: [low, high], offset: 0 };
        self.builder.copy_bulk(to, Some(from), bytes, None, Some(completion));
        Some(())
    }

    /// The arguments are the destination, the map, five coordinates, the mask, the barrier and im2col's offsets.
    fn copy_tensor_to_cluster(&mut self, rank: &str, mode: &str, spread: &str) -> Option<()> {
        let rank = ["1d", "2d", "3d", "4d", "5d"].iter().position(|&name| name == rank)? + 1;
        let completion = self.completion(spread, 10, 9)?;
        let offsets = match mode {
            "tile" => None,
            "im2col" => Some((0..rank.saturating_sub(2) as u32).fold(Reg::ZERO, |packed, axis| {
                let offset = self.stacked_argument(2 * axis as i32, 2);
                let shifted = self.builder.compute_with(Kind::ShiftLeft, offset, axis * offset_bits(rank));
                self.builder.compute(Kind::Or, &[packed, shifted])
            })),
            _ => return None,
        };
        let [to, _, low, high] = self.arguments(0);
        let map = Address { space: Space::Generic, base: [low, high], offset: 0 };
        let corner = self.arguments::<5>(4)[..rank].to_vec();
        let tensor = TensorBox { map, corner, shared: self.in_cluster(to), offsets };
        self.builder.load_tensor(tensor, completion);
        Some(())
    }
}
