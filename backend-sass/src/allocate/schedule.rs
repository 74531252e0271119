//! Moves each load up, so that other work hides its wait, for as long as registers are to be had for nothing.
//!
//! Loads keep their order, and pass only pure instructions.

use super::liveness::Liveness;
use crate::machine::*;

/// How far back it looks, which keeps it linear.
const WINDOW: usize = 24;
/// So many values leave room for the stack pointer and for aligning, within the 20 registers of full occupancy.
const FREE_PRESSURE: u32 = 16;

pub fn hoist_loads(body: &mut Body, limit: u32) {
    if !body.blocks.iter().flat_map(|block| &block.insts).any(|inst| inst.role == Role::Load) {
        return;
    }
    let liveness = Liveness::new(body);
    let budget = liveness.pressure.iter().copied().fold(FREE_PRESSURE, u32::max).min(limit - 4);
    for (number, block) in body.blocks.iter_mut().enumerate() {
        let is_general = |reg: Reg| body.regs[reg.index()].class == Class::General && !body.regs[reg.index()].floating;
        let at_start = liveness.live_in(number).iter().chain(&block.params).filter(|&&reg| is_general(reg)).count();
        let mut pressures = pressures(&block.insts, at_start as u32, is_general);
        for position in 0..block.insts.len() {
            hoist(&mut block.insts[..=position], &mut pressures[..=position], budget);
        }
    }
}

/// The values that are alive after each instruction.
fn pressures(insts: &[Inst], at_start: u32, is_general: impl Fn(Reg) -> bool) -> Vec<u32> {
    let after = insts.iter().scan(at_start, |alive, inst| {
        for (position, mention) in inst.mentions.iter().enumerate().filter(|(_, mention)| is_general(mention.reg)) {
            let is_repeat = inst.mentions[..position].iter().any(|earlier| earlier.reg == mention.reg);
            *alive = (*alive + u32::from(mention.is_def)).saturating_sub(u32::from(mention.is_last && !is_repeat));
        }
        Some(*alive)
    });
    after.collect()
}

/// Moves the last instruction, if it is a load.
fn hoist(insts: &mut [Inst], pressures: &mut [u32], budget: u32) {
    let Some((load, earlier)) = insts.split_last().filter(|(last, _)| last.role == Role::Load) else { return };
    let results = load.defs().count() as u32;
    let can_pass = |&(inst, &pressure): &(&Inst, &u32)| {
        inst.role == Role::Pure
            && pressure + results <= budget
            && !inst.defs().any(|def| load.uses().any(|used| used.reg == def.reg))
    };
    let first = earlier.len() - earlier.iter().zip(&*pressures).rev().take(WINDOW).take_while(can_pass).count();
    insts[first..].rotate_right(1);
    pressures[first..].rotate_right(1);
    pressures[first + 1..].iter_mut().for_each(|pressure| *pressure += results);
}
