//! Where a value had best go. A block's parameter and its arguments are one web, which shares its hints.

use petgraph::unionfind::UnionFind;
use smallvec::SmallVec;

use crate::machine::*;

pub struct Hints {
    webs: Vec<u32>,
    /// For each web, the place that it had last, or that a neighbour keeps for it.
    places: Vec<Option<Place>>,
    /// For each web, a group that it is in, and its lane there.
    memberships: Vec<Option<(u32, u8)>>,
    groups: Vec<SmallVec<[Reg; 4]>>,
}

impl Hints {
    pub fn new(body: &Body) -> Hints {
        let count = body.regs.len();
        let mut webs = UnionFind::new(count);
        for block in &body.blocks {
            if let End::Jump(to) = block.end {
                block.args.iter().zip(&body.blocks[to].params).for_each(|(arg, param)| _ = webs.union(arg.0, param.0));
            }
        }
        let mut hints = Hints {
            webs: webs.into_labeling(),
            places: vec![None; count],
            memberships: vec![None; count],
            groups: Vec::new(),
        };
        for inst in body.blocks.iter().flat_map(|block| &block.insts) {
            for (position, mention) in inst.mentions.iter().enumerate() {
                if mention.field == Field::Fixed && !mention.is_def && mention.is_last {
                    hints.prefer(mention.reg, mention.place);
                } else if mention.lane == 0 && mention.count > 1 {
                    hints.add_group(
                        inst.mentions[position..][..mention.count.into()].iter().map(|member| member.reg).collect(),
                    );
                }
            }
        }
        hints
    }

    /// A value keeps its first group, unless a later one is larger.
    fn add_group(&mut self, members: SmallVec<[Reg; 4]>) {
        for (lane, &member) in (0..).zip(&members) {
            let web = self.web(member);
            if self.memberships[web]
                .is_none_or(|(known, _)| self.groups.get(known as usize).is_some_and(|it| it.len() < members.len()))
            {
                self.memberships[web] = Some((self.groups.len() as u32, lane));
            }
        }
        self.groups.push(members);
    }

    fn web(&self, reg: Reg) -> usize {
        self.webs[reg.index()] as usize
    }

    pub fn place(&self, reg: Reg) -> Option<Place> {
        self.places[self.web(reg)]
    }

    pub fn prefer(&mut self, reg: Reg, place: Place) {
        let web = self.web(reg);
        self.places[web] = Some(place);
    }

    pub fn group(&self, reg: Reg) -> Option<(&SmallVec<[Reg; 4]>, u8)> {
        self.memberships[self.web(reg)].map(|(group, lane)| (&self.groups[group as usize], lane))
    }
}
