//! Clusters of blocks: a block's place in its cluster, the cluster's barrier, and addresses in its shared memory.

use crate::engine::{Kind, lanes_of, resolve, row};
use crate::memory::CLUSTER_WINDOW;
use crate::program::{Address, Builder, Cond, Exit, Mark, Pair, Preset, Reg, Space, wide};

impl Builder {
    /// Divides a count of blocks along an axis by the cluster's extent there.
    pub fn per_cluster(&mut self, division: Kind, blocks: fn(u8) -> Preset, axis: u8) -> Reg {
        let reads = [self.preset(blocks(axis)), self.preset(Preset::ClusterShape(axis))];
        self.compute(division, &reads)
    }

    pub fn cluster_blocks(&mut self) -> Reg {
        let [width, height, depth] = [0, 1, 2].map(|axis| self.preset(Preset::ClusterShape(axis)));
        let layer = self.compute(Kind::Mul, &[width, height]);
        self.compute(Kind::Mul, &[layer, depth])
    }

    pub fn arrive_in_cluster(&mut self) {
        self.custom(&[], &[], |warp, _, _| {
            warp.arrive_in_cluster();
            Ok(())
        });
        self.mark_last(Mark::ClusterArrive);
    }

    /// Emits a loop that waits for the cluster's barrier. The guard must have been turned into a branch.
    pub fn wait_for_cluster(&mut self) {
        let retry = self.label();
        self.bind(retry);
        let is_waiting = self.scratch();
        self.custom(&[is_waiting], &[], |warp, _, outputs| {
            let waiting = warp.waiting_in_cluster();
            outputs[0] = row!(lane => waiting >> lane & 1);
            Ok(())
        });
        self.mark_last(Mark::ClusterWait);
        self.mark_polling();
        self.guard = self.is_nonzero(is_waiting);
        self.exit(Exit::Jump(retry));
        self.guard = Cond::ALWAYS;
    }

    /// The generic form of a shared address that may lie in any block of the cluster.
    pub fn in_cluster(&mut self, address: Address) -> Address {
        match address.space {
            Space::Shared => {
                Address { space: Space::Generic, base: [address.base[0], self.constant(CLUSTER_WINDOW)], ..address }
            }
            _ => address,
        }
    }

    /// Sets a predicate from the space that a generic address lies in, and its offset there.
    pub fn test_space(&mut self, to: Reg, address: Pair, test: impl Fn(Space, u64) -> bool + Send + Sync + 'static) {
        let holds = self.scratch();
        self.custom(&[holds], &address, move |warp, inputs, outputs| {
            for lane in lanes_of(warp.mask) {
                let (space, offset) = resolve(Space::Generic, wide(inputs, 0, lane), warp.tags);
                outputs[0][lane] = test(space, offset).into();
            }
            Ok(())
        });
        self.compare(Kind::Equal, true, to, &[holds, Reg::ZERO]);
    }
}
