//! Special registers, most of which the driver puts in the launch bank.

use gpuc_isa_ptx::SpecialName;
use gpuc_middle::{Axis, FloatMode, FloatOp, IntCond, Special, Type};

use super::Selector;
use crate::modern::abi;
use crate::modern::draft::Arg;
use crate::modern::family::{Order, Role};
use crate::modern::word::*;

/// From sm_100 on, the launch bank has some figures once for each size of cluster, this many bytes apart.
const CLUSTER_COPY_STEP: i32 = -0xa0;

impl Selector<'_, '_> {
    pub fn read_special(&mut self, name: &'static str) -> Word {
        self.produce(&["S2R"], 1, &[Arg::Name(name)])[0]
    }

    pub fn select_special(&mut self, special: Special) -> Word {
        let header = abi::header(self.setting.arch);
        self.code.reads_block_z |= special == Special::BlockIdx(Axis::Z);
        match special {
            Special::ThreadIdx(axis) => self.read_special(["SR_TID.X", "SR_TID.Y", "SR_TID.Z"][axis as usize]),
            Special::BlockIdx(axis) => self.read_special(["SR_CTAID.X", "SR_CTAID.Y", "SR_CTAID.Z"][axis as usize]),
            Special::LaneId => self.read_special("SR_LANEID"),
            Special::BlockDim(axis) => self.launch_word(header.block_shape + 4 * axis as i32),
            Special::GridDim(axis) => self.launch_word(header.grid_shape + 4 * axis as i32),
        }
    }

    /// Nothing moves across a reading of the time.
    fn read_counter(&mut self, name: &'static str) -> Words {
        let words = self.produce(&["CS2R"], 2, &[Arg::Name(name)]);
        let inst = self.last();
        (inst.role, inst.machine.order) = (Role::Effect, Order::Wall);
        words
    }

    /// A word of the launch bank that depends on the size of the cluster.
    fn cluster_word(&mut self, offset: i32) -> Word {
        if self.arch < 100 {
            return self.launch_word(offset);
        }
        let size = self.read_special("SR_CgaSize");
        let copy = self.multiply_add(size, Word::number(CLUSTER_COPY_STEP as u32), Word::ZERO);
        self.produce(&["LDC"], 1, &[Arg::Bank(abi::LAUNCH_BANK, Some(copy), offset)])[0]
    }

    fn cluster_index(&mut self, axis: Axis) -> Word {
        let block = self.select_special(Special::BlockIdx(axis));
        let block = self.op(&["I2FP.F32.U32"], &[block]);
        let reciprocal = self.cluster_word(abi::header(self.setting.arch).cluster_reciprocals + 4 * axis as i32);
        let product = self.arithmetic(FloatOp::Mul, FloatMode::PLAIN, Type::F32, &[block, reciprocal].map(narrow));
        self.op(&["F2I.U32.TRUNC.NTZ"], &product[..1])
    }

    fn field_of_special(&mut self, name: &'static str, bits: u32) -> Word {
        let whole = self.read_special(name);
        let moved = self.shift_right(whole, Word::number(8), false);
        self.extend_low(moved, bits, false)
    }

    pub fn expand_special(&mut self, name: SpecialName, axis: Option<Axis>) -> Option<Words> {
        use SpecialName::*;
        let header = abi::header(self.setting.arch);
        let axis = axis.unwrap_or(Axis::X);
        let along = 4 * axis as i32;
        Some(narrow(match name {
            Clock64 => return Some(self.read_counter("SR_CLOCKLO")),
            GlobalTimer => return Some(self.read_counter("SR_GLOBALTIMERLO")),
            GridId => return Some(self.constant_words(abi::LAUNCH_BANK, header.grid_id, 2)),
            Clock | ClockHi => self.read_counter("SR_CLOCKLO")[usize::from(name == ClockHi)],
            GlobalTimerLo | GlobalTimerHi => self.read_counter("SR_GLOBALTIMERLO")[usize::from(name == GlobalTimerHi)],
            LaneMaskEq => self.read_special("SR_EQMASK"),
            LaneMaskLt => self.read_special("SR_LTMASK"),
            LaneMaskLe => self.read_special("SR_LEMASK"),
            LaneMaskGt => self.read_special("SR_GTMASK"),
            LaneMaskGe => self.read_special("SR_GEMASK"),
            WarpId => self.field_of_special("SR_VIRTID", 7),
            NWarpId if self.arch >= 90 => self.field_of_special("SR_VIRTCFG", 8),
            NWarpId => Word::number(self.setting.arch.target().multiprocessor_warps),
            SmId => self.read_special("SR_VIRTUALSMID"),
            NSmId => self.launch_word(header.multiprocessors),
            DynamicSmemSize => self.launch_word(header.dynamic_shared),
            TotalSmemSize => {
                let all = self.read_special("SR_SMEMSZ");
                let reserved = if self.arch >= 80 { self.launch_word(header.reserved_shared) } else { Word::ZERO };
                self.subtract(all, reserved)
            }
            EnvReg(number @ ..16) => self.cluster_word(header.environment[0] + 4 * i32::from(number)),
            EnvReg(number) => self.launch_word(header.environment[1] + 4 * i32::from(number - 16)),
            IsExplicitCluster => {
                let flag = self.launch_word(header.is_explicit_cluster);
                self.compare(IntCond::Eq, flag, Word::number(1))
            }
            ClusterCtaRank => self.read_special("SR_CgaCtaId"),
            ClusterNctaRank => self.cluster_word(header.cluster_blocks),
            ClusterNctaid => self.cluster_word(header.cluster_shape + along),
            NClusterId => self.cluster_word(header.cluster_counts + along),
            ClusterId => self.cluster_index(axis),
            ClusterCtaid => {
                let (cluster, extent) = (self.cluster_index(axis), self.cluster_word(header.cluster_shape + along));
                let first = self.multiply_add(cluster, extent, Word::ZERO);
                let block = self.select_special(Special::BlockIdx(axis));
                self.subtract(block, first)
            }
            _ => return None,
        }))
    }
}
