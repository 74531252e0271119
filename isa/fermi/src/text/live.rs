//! The registers that hold a value which may still be read, before each instruction of a listing.

use super::Piece;
use crate::{Guard, Mod, Opcode, Operand, Value, abi};

/// An entry of the warp's stack: what pushed it, the piece that it leads to, and the entry below.
type Entry = (Opcode, usize, Option<usize>);

/// Where each piece may go on to. The stack is followed along one path to each, since all must agree on it.
fn successors(pieces: &[Piece]) -> Vec<Vec<usize>> {
    let position_of = |address| pieces.binary_search_by_key(&address, |piece| piece.address).ok();
    let (mut found, mut seen) = (vec![Vec::new(); pieces.len()], vec![false; pieces.len()]);
    let (mut entries, mut work): (Vec<Entry>, Vec<(usize, Option<usize>)>) = (Vec::new(), vec![(0, None)]);
    while let Some((position, mut top)) = work.pop() {
        if seen.get_mut(position).is_none_or(|seen| std::mem::replace(seen, true)) {
            continue;
        }
        let (mut next, mut falls) = (Vec::new(), true);
        if let Some((inst, _)) = &pieces[position].decoded {
            let target = inst.target().and_then(position_of);
            let is_certain = inst.guard == Guard::ALWAYS
                && inst.operands.first().is_none_or(|test| {
                    !matches!(test.value, Value::Name(_)) || *test == Operand::new(Value::Name(Mod::T))
                });
            let nearest = |kind| {
                std::iter::successors(top, |&entry| entries[entry].2)
                    .take(64)
                    .map(|entry| entries[entry])
                    .find(|entry| entry.0 == kind)
            };
            let popped = match inst.opcode {
                Opcode::Brk => Some(Opcode::Pbk),
                Opcode::Cont => Some(Opcode::Pcnt),
                Opcode::Longjmp => Some(Opcode::Plongjmp),
                Opcode::Ret => Some(Opcode::Cal),
                _ => inst.has(Mod::S).then_some(Opcode::Ssy),
            };
            next.extend(popped.and_then(nearest).map(|(_, to, below)| (to, below)));
            falls = !is_certain
                || inst.has(Mod::U)
                || (popped.is_none() && !matches!(inst.opcode, Opcode::Bra | Opcode::Exit));
            match (inst.opcode, target) {
                (Opcode::Bra, Some(target)) => next.push((target, top)),
                (Opcode::Cal, Some(target)) => {
                    entries.push((Opcode::Cal, position + 1, top));
                    next.push((target, Some(entries.len() - 1)));
                }
                (Opcode::Ssy | Opcode::Pbk | Opcode::Pcnt | Opcode::Plongjmp, Some(target)) => {
                    entries.push((inst.opcode, target, top));
                    top = Some(entries.len() - 1);
                }
                _ => {}
            }
        }
        next.extend(falls.then_some((position + 1, top)));
        found[position] = next.iter().map(|&(to, _)| to).filter(|&to| to < pieces.len()).collect();
        work.extend(next);
    }
    found
}

/// A bit for each register, and from bit 64 for each predicate.
pub fn live_registers(pieces: &[Piece]) -> Vec<u128> {
    const ARGUMENTS: u128 = (2 << abi::LAST_ARGUMENT) - (1 << abi::FIRST_ARGUMENT);
    let effects = pieces.iter().map(|piece| {
        let Some((inst, _)) = &piece.decoded else { return (0, 0) };
        let (usage, join) =
            (inst.usage(), |registers: u64, predicates: u8| u128::from(registers) | u128::from(predicates) << 64);
        let read = join(usage.read, usage.predicates_read) | if inst.opcode == Opcode::Jcal { ARGUMENTS } else { 0 };
        (read, if inst.guard == Guard::ALWAYS { join(usage.written, usage.predicates_written) } else { 0 })
    });
    let (effects, onward): (Vec<(u128, u128)>, _) = (effects.collect(), successors(pieces));
    let (mut live, mut changed) = (vec![0; pieces.len()], true);
    while std::mem::take(&mut changed) {
        for (position, &(read, written)) in effects.iter().enumerate().rev() {
            let before = read | (onward[position].iter().fold(0, |after, &next| after | live[next]) & !written);
            changed |= std::mem::replace(&mut live[position], before) != before;
        }
    }
    live
}
