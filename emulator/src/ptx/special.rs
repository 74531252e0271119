//! PTX's special registers. The emulated chip has one multiprocessor.

use gpuc_base::Span;
use gpuc_isa_ptx::syntax::{Linkage, Name, Variable};
use gpuc_isa_ptx::{SpecialRegister, StateSpace, Ty};

use super::kernel::Decoder;
use super::{Decoded, wrong};
use crate::emit::special::LANE_MASKS;
use crate::engine::Kind;
use crate::program::{Pair, Preset, Reg};

impl Decoder<'_> {
    /// An offset in the kilobyte of shared memory that the system reserves, where NVIDIA's cooperative groups keep the
    /// barriers of large tiles. Only a kernel that asks gets that memory, as one more variable.
    fn reserved_offset(&mut self, part: &str, span: Span) -> Decoded<u32> {
        const BYTES: u32 = 1024;
        let reserved = Variable {
            name: Name { text: "reserved shared memory", span },
            linkage: Linkage::Internal,
            space: StateSpace::Shared,
            ty: Ty::B64,
            lanes: (BYTES / 8) as u8,
            align: None,
            managed: false,
            count: None,
            dimensions: &[],
            initial: None,
        };
        let start = self.builder.facts.reserved_shared.map_or_else(|| self.place_shared(&reserved), Ok)?;
        self.builder.facts.reserved_shared = Some(start);
        Ok(match part {
            "cap" => BYTES,
            "end" => start + BYTES,
            "1" => start + BYTES / 2,
            _ => start,
        })
    }

    pub fn special(&mut self, name: &str, axis: Option<&str>, span: Span) -> Decoded<Pair> {
        let Some(register) = SpecialRegister::parse(name) else {
            return wrong(span, format!("`{name}` is not declared"));
        };
        let axis = match axis.and_then(|axis| ["x", "y", "z", "w"].iter().position(|&one| one == axis)) {
            Some(3) => return Ok([Reg::ZERO; 2]),
            None if register.has_axes => return wrong(span, format!("`{name}` is read through .x, .y or .z")),
            axis => axis.unwrap_or(0) as u8,
        };
        if let Some(part) = name.strip_prefix("%reserved_smem_offset_") {
            let offset = self.reserved_offset(part, span)?;
            return Ok([self.builder.preset(Preset::Constant(offset)), Reg::ZERO]);
        }
        let builder = &mut self.builder;
        if let Some(which) = LANE_MASKS.iter().position(|&relation| name.strip_prefix("%lanemask_") == Some(relation)) {
            return Ok([builder.lane_mask(which), Reg::ZERO]);
        }
        let preset = match &name[1..] {
            "tid" => Preset::Thread(axis),
            "ntid" => Preset::BlockShape(axis),
            "ctaid" => Preset::Block(axis),
            "nctaid" => Preset::GridShape(axis),
            "cluster_nctaid" => Preset::ClusterShape(axis),
            "clusterid" => return Ok([builder.per_cluster(Kind::DivUnsigned, Preset::Block, axis), Reg::ZERO]),
            "nclusterid" => return Ok([builder.per_cluster(Kind::DivUnsigned, Preset::GridShape, axis), Reg::ZERO]),
            "cluster_ctaid" => return Ok([builder.per_cluster(Kind::RemUnsigned, Preset::Block, axis), Reg::ZERO]),
            "cluster_ctarank" => Preset::RankInCluster,
            "cluster_nctarank" => return Ok([builder.cluster_blocks(), Reg::ZERO]),
            "envreg1" => Preset::Workspace(1),
            "envreg2" => Preset::Workspace(0),
            "laneid" => Preset::Lane,
            "warpid" => Preset::Warp,
            "nwarpid" => Preset::Constant(32),
            "nsmid" | "gridid" => Preset::Constant(1),
            "dynamic_smem_size" => Preset::DynamicShared,
            "total_smem_size" | "aggr_smem_size" => {
                let parts = [Preset::StaticShared, Preset::DynamicShared].map(|part| builder.preset(part));
                return Ok([builder.compute(Kind::Add, &parts), Reg::ZERO]);
            }
            "clock" | "clock64" | "globaltimer" | "globaltimer_lo" => return Ok(builder.clock()),
            "clock_hi" | "globaltimer_hi" => return Ok([builder.clock()[1], Reg::ZERO]),
            _ => Preset::Constant(0),
        };
        Ok([builder.preset(preset), Reg::ZERO])
    }
}
