//! Removes what selection made and then did not use: operations folded into others, and unused halves.

use crate::machine::*;

#[derive(Clone, Copy)]
enum Origin {
    Nowhere,
    Inst(u32, u32),
    Param(u32, u32),
}

pub fn remove_dead_code(body: &mut Body) {
    let used = find_used(body);
    for block in 0..body.blocks.len() {
        if let End::Jump(to) = body.blocks[block].end {
            let mut args = std::mem::take(&mut body.blocks[block].args);
            let mut params = body.blocks[to].params.iter();
            args.retain(|_| params.next().is_some_and(|param| used[param.index()]));
            body.blocks[block].args = args;
        }
    }
    for block in &mut body.blocks {
        block.params.retain(|param| used[param.index()]);
        block.insts.retain(|inst| must_stay(inst) || inst.defs().any(|def| used[def.reg.index()]));
        for inst in &mut block.insts {
            drop_unused_results(inst, &used, &body.regs);
        }
    }
}

fn must_stay(inst: &Inst) -> bool {
    !matches!(inst.role, Role::Pure | Role::Load)
}

fn find_used(body: &Body) -> Vec<bool> {
    let (mut origins, mut work) = (vec![Origin::Nowhere; body.regs.len()], Vec::new());
    for (number, block) in (0..).zip(&body.blocks) {
        (0..).zip(&block.params).for_each(|(position, param)| origins[param.index()] = Origin::Param(number, position));
        for (position, inst) in (0..).zip(&block.insts) {
            inst.defs().for_each(|def| origins[def.reg.index()] = Origin::Inst(number, position));
            if must_stay(inst) {
                work.extend(inst.uses().map(|used| used.reg));
            }
        }
    }
    let mut used = vec![false; body.regs.len()];
    while let Some(reg) = work.pop() {
        match origins[reg.index()] {
            _ if std::mem::replace(&mut used[reg.index()], true) => {}
            Origin::Inst(block, position) => {
                work.extend(body.blocks[block as usize].insts[position as usize].uses().map(|used| used.reg));
            }
            Origin::Param(block, position) => {
                let sources = body.blocks[block as usize].predecessors.iter();
                work.extend(sources.map(|&from| body.blocks[from].args[position as usize]));
            }
            Origin::Nowhere => {}
        }
    }
    used
}

/// A single result that nothing reads goes to `RZ` or `PT`, which the template holds already.
fn drop_unused_results(inst: &mut Inst, used: &[bool], regs: &[RegInfo]) {
    let unused = |mention: &Mention| mention.is_def && mention.count == 1 && !used[mention.reg.index()];
    if inst.mentions.iter().any(|mention| unused(mention) && regs[mention.reg.index()].class == Class::Carry) {
        inst.machine.modifiers = inst.machine.modifiers.without(gpuc_isa_fermi::Mod::Cc);
    }
    inst.mentions.retain(|mention| !unused(mention));
}
