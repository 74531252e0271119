//! Dead code elimination, by marking from the instructions that have effects.
//!
//! Selection leaves behind the operations that it folded into others, and the unused halves of 64-bit values. This
//! pass expects SSA form. It leaves no unused pure instruction, load, block parameter or scalar result.

use crate::machine::*;

#[derive(Clone, Copy)]
enum Definition {
    None,
    Inst { block: u32, position: u32 },
    Param { block: u32, position: u32 },
}

pub fn remove_dead_code<F: Family>(body: &mut Body<F>) {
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
        block.insts.retain(|inst| has_effect(inst.role) || inst.defs().any(|def| used[def.reg.index()]));
        for inst in &mut block.insts {
            if inst.defs().all(|def| used[def.reg.index()]) {
                continue;
            }
            inst.regs.retain(|operand| {
                let is_unused = operand.is_def && operand.width == 1 && !used[operand.reg.index()];
                if is_unused {
                    F::discard_result(&mut inst.machine, body.regs[operand.reg.index()].class);
                }
                !is_unused
            });
        }
    }
}

fn has_effect(role: Role) -> bool {
    !matches!(role, Role::Pure | Role::Load)
}

fn find_used<F: Family>(body: &Body<F>) -> Vec<bool> {
    let mut definitions = vec![Definition::None; body.regs.len()];
    let mut work = Vec::with_capacity(64);
    for (block, data) in (0..).zip(&body.blocks) {
        for (position, param) in (0..).zip(&data.params) {
            definitions[param.index()] = Definition::Param { block, position };
        }
        for (position, inst) in (0..).zip(&data.insts) {
            for def in inst.defs() {
                definitions[def.reg.index()] = Definition::Inst { block, position };
            }
            if has_effect(inst.role) {
                work.extend(inst.uses().map(|used| used.reg));
            }
        }
    }
    let mut used = vec![false; body.regs.len()];
    while let Some(reg) = work.pop() {
        if std::mem::replace(&mut used[reg.index()], true) {
            continue;
        }
        match definitions[reg.index()] {
            Definition::Inst { block, position } => {
                work.extend(body.blocks[block as usize].insts[position as usize].uses().map(|used| used.reg));
            }
            Definition::Param { block, position } => {
                let sources = body.blocks[block as usize].predecessors.iter();
                work.extend(sources.map(|&from| body.blocks[from].args[position as usize]));
            }
            Definition::None => {}
        }
    }
    used
}
