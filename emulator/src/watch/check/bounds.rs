//! Accesses outside their buffer or variable, misaligned ones, and those to freed memory.
//!
//! Allocations lie far apart. Variables that share a space have gaps between them, which the decoder or the compiler
//! has put there, and an access in a gap is blamed on the nearer variable.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::Checker;
use super::findings::{Spot, Subject, Text};
use crate::engine::{Warp, lanes_of};
use crate::fault::{FaultKind, Flow, Trap};
use crate::limits;
use crate::memory::{SHARED_WINDOW, at_offset};
use crate::program::{Declared, Space};
use crate::watch::piece::Piece;
use crate::watch::regions::{LOCAL, Region, Regions, SHARED};
use crate::watch::request::Request;

/// The buffer or variable that an address is in or near.
pub struct Owner {
    pub name: String,
    pub start: u64,
    pub bytes: u64,
}

impl Owner {
    pub fn describe(&self, address: u64) -> String {
        at_offset(address.wrapping_sub(self.start) as i64, &self.name, self.bytes)
    }
}

impl Declared {
    fn distance(&self, address: u64) -> u64 {
        match address.wrapping_sub(self.start) as i64 {
            before @ ..0 => before.unsigned_abs(),
            offset => (offset as u64 + 1).saturating_sub(self.bytes),
        }
    }

    fn owner(&self) -> Owner {
        let name = match gpuc_base::source_name(&self.name).as_deref().unwrap_or(&self.name) {
            "" => "a local variable".to_owned(),
            name => format!("`{name}`"),
        };
        Owner { name, start: self.start, bytes: self.bytes }
    }
}

pub fn number_of(name: &str) -> u64 {
    FxBuildHasher.hash_one(name)
}

/// An address just before shared memory, as an offset that has wrapped around.
fn before_shared(space: Space, address: u64) -> Option<u64> {
    let offset =
        if space == Space::Shared { address as i32 } else { (address as u32).wrapping_sub(SHARED_WINDOW) as i32 };
    let is_near = space == Space::Shared || (space == Space::Global && address >> 33 == 0 && offset > -(1 << 20));
    (offset < 0 && is_near).then_some(offset as u64)
}

impl Checker<'_> {
    /// The variable that an address in a region is nearest to, if the region has any.
    fn nearest_variable<'v>(&'v self, warp: &Warp<'_>, region: &'v Region, address: u64) -> Option<&'v Declared> {
        let locals = &self.blocks[warp.block_slot].warps[warp.index].locals;
        let variables = if region.space == Space::Local { locals } else { &region.variables };
        // The compiler's notes come later than the decoder's declarations, and know more.
        variables.iter().rev().min_by_key(|variable| (variable.name.starts_with('$'), variable.distance(address)))
    }

    /// What an address in a region belongs to, or overruns.
    pub(super) fn owner(&self, warp: &Warp<'_>, region: &Region, address: u64) -> Owner {
        let variable = self.nearest_variable(warp, region, address);
        let dynamic = self.context.launch.shared_bytes.into();
        let dynamic_start = region.len.saturating_sub(dynamic);
        let is_dynamic = |variable: &Declared| variable.distance(address) > dynamic_start.saturating_sub(address);
        if region.space == Space::Shared
            && dynamic > 0
            && variable.is_none_or(|one| address as i64 >= 0 && is_dynamic(one))
        {
            return Owner { name: "dynamic shared memory".to_owned(), start: dynamic_start, bytes: dynamic };
        }
        match (variable, self.context.memory.nearest(address).filter(|_| region.is_heap())) {
            // Local memory also holds arguments and spilled registers.
            (Some(variable), _) if region.space != Space::Local || variable.distance(address) < 1 << 16 => {
                variable.owner()
            }
            (_, Some((start, name, bytes))) => Owner { name: name.to_owned(), start, bytes },
            _ => Owner { name: region.name.to_owned(), start: region.start, bytes: region.len },
        }
    }

    /// A number that tells one owner from another, and is quicker to find.
    pub(super) fn owner_number(&self, warp: &Warp<'_>, region: &Region, address: u64) -> u64 {
        match self.nearest_variable(warp, region, address) {
            // A local variable moves with the depth of calls.
            Some(variable) if region.space == Space::Local => number_of(&variable.name),
            variable => variable.map_or(region.start, |variable| variable.start),
        }
    }

    #[inline]
    pub fn report_stray(&mut self, warp: &Warp<'_>, regions: &mut Regions, request: &Request<'_>, lanes: u32) -> Flow {
        if lanes == 0 {
            return Ok(());
        }
        std::hint::cold_path();
        for lane in lanes_of(lanes) {
            self.report_lane(warp, regions, request, lane);
        }
        self.state(warp).strays += 1;
        if self.state(warp).strays == limits::STRAY_ACCESSES {
            let message =
                format!("the kernel was ended here, after {} stray accesses by one warp", limits::STRAY_ACCESSES);
            return Err(Trap::new(FaultKind::Stopped, lanes.trailing_zeros() as usize, message).at(request.source));
        }
        Ok(())
    }

    fn report_lane(&mut self, warp: &Warp<'_>, regions: &mut Regions, request: &Request<'_>, lane: usize) {
        let (space, address) = request.address(lane);
        if warp.outgrows_stack(space, address) {
            return;
        }
        let located = request.locate(warp, regions, lane).map(|(region, _)| (region, address));
        let kind = if located.is_some() { FaultKind::Misaligned } else { FaultKind::OutOfBounds };
        let near = located.or(before_shared(space, address).map(|address| (SHARED, address))).or_else(|| match space {
            Space::Local => Some((LOCAL, address as i32 as u64)),
            Space::Global => {
                let region = regions.find_global(self.context.memory.nearest(address)?.0)?;
                (!regions[region].variables.is_empty()).then_some((region, address))
            }
            Space::Bank(0) => None,
            _ => Some((regions.find(request.source, space, address)?, address as i32 as u64)),
        });
        let has_name = |&(region, _): &(usize, u64)| region != LOCAL || !self.state(warp).locals.is_empty();
        match near.filter(has_name) {
            Some((region, address)) => self.report_near(warp, request, lane, kind, &regions[region], address),
            None => self.report_far(warp, request, lane, kind),
        }
    }

    fn report_near(
        &mut self,
        warp: &Warp<'_>,
        request: &Request<'_>,
        lane: usize,
        kind: FaultKind,
        region: &Region,
        address: u64,
    ) {
        let subject = Subject::Thing(self.owner_number(warp, region, address).wrapping_add(request.kind as u64));
        let spot = Spot::of(warp, lane, request.source);
        if !self.findings.repeat(kind, spot, subject, 1) {
            let place = self.owner(warp, region, address).describe(address);
            let message = format!("{} {} {place}", kind.name(), request.kind.of_bytes(request.bytes));
            self.findings.add(kind, spot, subject, 1, || Text { message, ..Text::default() });
        }
    }

    fn report_far(&mut self, warp: &Warp<'_>, request: &Request<'_>, lane: usize, kind: FaultKind) {
        let (space, address) = request.address(lane);
        let memory = self.context.memory;
        let freed = memory.freed_at(address).filter(|_| space == Space::Global);
        let freed = freed.as_ref().map(|(start, name, len)| (*start, name.as_str(), *len));
        let start = freed
            .or(memory.nearest(address))
            .filter(|found| found.1 != crate::memory::HEAP_PIECE)
            .map_or(0, |found| found.0);
        let (kind, problem) =
            if freed.is_some() { (FaultKind::UseAfterFree, "use after free:") } else { (kind, kind.name()) };
        let related = freed.and_then(|(start, ..)| self.frees.get(&start)).copied();
        let subject = Subject::Thing(start + request.kind as u64);
        self.findings.add(kind, Spot::of(warp, lane, request.source), subject, 1, || Text {
            message: format!(
                "{problem} {} {}",
                request.kind.of_bytes(request.bytes),
                warp.describe(space, lane, address)
            ),
            related: related.map(|spot| (spot, "it was freed here".to_owned())),
            help: None,
        });
    }

    /// Reports the lanes that are in a gap, and returns their mask.
    #[inline]
    pub(super) fn report_gaps(
        &mut self,
        warp: &Warp<'_>,
        regions: &Regions,
        request: &Request<'_>,
        piece: &Piece,
    ) -> u32 {
        let region = &regions[piece.region];
        let start = region.start + piece.base;
        let outside = match region.variable_before(start) {
            _ if piece.region == LOCAL => self.forbidden_local(warp, piece),
            Some(variable) if start + piece.extent() <= variable.start + variable.bytes => 0,
            _ if region.variables.is_empty() => 0,
            _ => lanes_in_gaps(region, piece),
        };
        for lane in lanes_of(outside) {
            self.report_near(warp, request, lane, FaultKind::OutOfBounds, region, region.start + piece.offset(lane));
        }
        outside
    }
}

fn lanes_in_gaps(region: &Region, piece: &Piece) -> u32 {
    let is_in_gap = |&lane: &usize| {
        let address = region.start + piece.offset(lane);
        region.variable_before(address).is_some_and(|variable| {
            let end = variable.start + variable.bytes;
            variable.gap > 0 && address + u64::from(piece.bytes) > end && address < end + u64::from(variable.gap)
        })
    };
    lanes_of(piece.lanes).filter(is_in_gap).map(|lane| 1 << lane).sum()
}
