//! The allocator's state during its walk, and its choice of a register to take or to free.

use smallvec::SmallVec;

use super::hints::Hints;
use super::{Location, Move, Snapshot, Step};
use crate::liveness::Liveness;
use crate::machine::*;
use crate::registers::{FileKind, PhysReg, RegSet};

pub struct Allocator<'a, F: Family> {
    pub liveness: &'a Liveness,
    pub hints: Hints,
    pub regs: Vec<RegInfo<F>>,
    /// For each class, the registers that its values may have.
    allocatable: SmallVec<[RegSet; 6]>,
    /// For each class, the registers that a value which is live across a call should avoid.
    caller_saved: SmallVec<[RegSet; 6]>,
    /// How many registers the general file offers.
    pub general_count: u32,
    /// The value in each register. An entry means nothing unless the register is in `occupied`.
    holders: [Reg; PhysReg::COUNT],
    pub occupied: RegSet,
    /// The register that each value had last. It still has it only if `holders` agrees.
    homes: Vec<PhysReg>,
    /// The registers that the current instruction reads, which no move before it may overwrite.
    pub pinned: RegSet,
    /// Free registers that are set aside for the other lanes of a vector.
    pub promised: RegSet,
    /// The sources of the instructions that read late, among the last few and among those before them.
    pub cooling: [RegSet; 2],
    pub innermost_loop: Option<Loop>,
    pub position: u32,
    /// The steps of the current block so far.
    pub steps: Vec<Step>,
}

impl<'a, F: Family> Allocator<'a, F> {
    pub fn new(body: &Body<F>, liveness: &'a Liveness, limit: u32) -> Self {
        let allocatable: SmallVec<[RegSet; 6]> = F::FILES.iter().map(|file| file.allocatable(limit)).collect();
        let general = F::FILES.iter().position(|file| file.kind == FileKind::General);
        let clobbered = body.clobbered_by_calls();
        // If calls may change a whole file, no register of it is better than another.
        let caller_saved = |&file: &RegSet| if (file - clobbered).is_empty() { RegSet::EMPTY } else { clobbered };
        Allocator {
            liveness,
            hints: Hints::new(body),
            regs: body.regs.clone(),
            caller_saved: allocatable.iter().map(caller_saved).collect(),
            general_count: allocatable[general.expect("a family has a general file")].count(),
            allocatable,
            holders: [Reg(0); _],
            occupied: RegSet::EMPTY,
            homes: vec![PhysReg(0); body.regs.len()],
            pinned: RegSet::EMPTY,
            promised: RegSet::EMPTY,
            cooling: [RegSet::EMPTY; 2],
            innermost_loop: None,
            position: 0,
            steps: Vec::new(),
        }
    }

    pub fn snapshot(&self) -> Snapshot {
        let mut snapshot = Vec::with_capacity(self.occupied.count() as usize);
        snapshot.extend(self.occupied.iter().map(|phys| (phys, self.holder(phys))));
        snapshot
    }

    pub fn holder(&self, phys: PhysReg) -> Reg {
        self.holders[phys.index()]
    }

    pub fn home(&self, reg: Reg) -> Option<PhysReg> {
        let home = self.homes[reg.index()];
        (self.occupied.contains(home) && self.holder(home) == reg).then_some(home)
    }

    pub fn bind(&mut self, reg: Reg, phys: PhysReg) {
        self.holders[phys.index()] = reg;
        self.homes[reg.index()] = phys;
        self.occupied.insert(phys);
        self.promised.remove(phys);
    }

    /// Frees a register. If its value is needed later, it is reloaded then.
    pub fn release(&mut self, phys: PhysReg) {
        self.occupied.remove(phys);
    }

    /// Binds a newly defined value, and sets the neighbouring registers aside for the other lanes of its vector.
    pub fn define(&mut self, reg: Reg, phys: PhysReg) {
        self.bind(reg, phys);
        self.hints.prefer(reg, phys);
        let Some((members, lane)) = self.hints.vector(reg).filter(|(members, lane)| phys.lane(members.len()) == *lane)
        else {
            return;
        };
        for (other_lane, member) in (0..).zip(smallvec::SmallVec::<[Reg; 4]>::from_slice(members)) {
            let neighbour = phys.minus(lane).plus(other_lane);
            if self.liveness.intervals[member.index()].end > self.position
                && self.home(member).is_none()
                && self.allocatable(member).contains(neighbour)
                && !self.occupied.contains(neighbour)
            {
                self.hints.prefer(member, neighbour);
                self.promised.insert(neighbour);
            }
        }
    }

    pub fn allocatable(&self, reg: Reg) -> &RegSet {
        &self.allocatable[usize::from(self.regs[reg.index()].class.0)]
    }

    /// The registers from which a call would evict this value.
    pub fn avoided(&self, reg: Reg) -> &RegSet {
        if self.liveness.crosses_call[reg.index()] {
            &self.caller_saved[usize::from(self.regs[reg.index()].class.0)]
        } else {
            &RegSet::EMPTY
        }
    }

    /// The best register for a value among those that are not `taken`, if there is any.
    pub fn choose(&self, reg: Reg, taken: RegSet) -> Option<PhysReg> {
        let free = *self.allocatable(reg) - taken;
        let callee_saved = free - *self.avoided(reg);
        let free = if callee_saved.is_empty() { free } else { callee_saved };
        let vector = self.hints.vector(reg);
        let beside_member = vector.and_then(|(members, lane)| {
            let (other, at) = (0..).zip(members).find_map(|(other, &member)| Some((other, self.home(member)?)))?;
            (at.lane(members.len()) == other).then(|| at.minus(other).plus(lane))
        });
        let mut hinted = [beside_member, self.hints.preferred(reg)].into_iter().flatten();
        if let Some(phys) = hinted.find(|&phys| free.contains(phys)) {
            return Some(phys);
        }
        let unpromised = free - self.promised - self.cooling[0] - self.cooling[1];
        let in_free_vector =
            vector.and_then(|(members, lane)| Some(unpromised.first_vector(members.len())?.plus(lane)));
        in_free_vector.or_else(|| unpromised.iter().next()).or_else(|| free.iter().next())
    }

    /// The value with the greatest distance is the best one to evict.
    pub fn distance(&self, reg: Reg) -> u64 {
        let distance = self.liveness.next_use_distance(reg, self.position, self.innermost_loop);
        // A constant needs no store, and one move brings it back.
        if self.regs[reg.index()].constant.is_some() { distance * 8 } else { distance }
    }

    /// The register of this value's file whose holder is the best one to evict.
    pub fn victim(&self, reg: Reg, spared: RegSet) -> Option<PhysReg> {
        ((*self.allocatable(reg) & self.occupied) - spared).iter().max_by_key(|&phys| self.distance(self.holder(phys)))
    }

    /// A free register for a value, outside `spared`. It evicts another value if it must.
    pub fn take(&mut self, reg: Reg, spared: RegSet) -> PhysReg {
        let phys = self
            .choose(reg, self.occupied | spared)
            .or_else(|| self.victim(reg, spared | self.pinned))
            .or_else(|| self.victim(reg, spared))
            .expect("no instruction needs every register of a file");
        self.release(phys);
        phys
    }

    /// Frees a register. Its value moves to a free one outside `wanted`, or is evicted if there is none.
    pub fn vacate(&mut self, phys: PhysReg, wanted: RegSet) {
        let reg = self.holder(phys);
        let other = self
            .choose(reg, self.occupied | self.pinned | wanted)
            .filter(|_| self.regs[reg.index()].constant.is_none());
        self.release(phys);
        if let Some(other) = other {
            self.add_move(other, Location::Register(phys));
            self.bind(reg, other);
        }
    }

    pub fn add_move(&mut self, to: PhysReg, from: Location) {
        self.steps.push(Step::Move(Move { to: Location::Register(to), from }));
    }
}
