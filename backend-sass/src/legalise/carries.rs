//! Gives the IR's own operations to the instructions that use PTX's carry flag. They are still opaque where a chain
//! passes from one function to another, which inlining has joined by now.

use gpuc_isa_ptx::{Mnemonic, Modifier, Ty};
use gpuc_middle::analysis::Cfg;
use gpuc_middle::*;
use rustc_hash::FxHashMap;

use super::{Writer, expand_where};

fn reads_carry(opaque: &Opaque) -> bool {
    matches!(opaque.opcode.mnemonic, Mnemonic::Addc | Mnemonic::Subc | Mnemonic::Madc)
}

fn sets_carry(opaque: &Opaque) -> bool {
    opaque.opcode.has(Modifier::Cc)
}

/// Maps each link of a chain to the one whose carry it reads. A link is left out, and later refused, if a call or a
/// join comes between the two.
fn find_links(function: &Function) -> FxHashMap<Value, Option<Value>> {
    let cfg = Cfg::new(function);
    let mut links = FxHashMap::default();
    let mut last_in = vec![None; cfg.order().len()];
    for &block in cfg.order() {
        let mut before = cfg.predecessors(block);
        let mut last = before.next().filter(|_| before.len() == 0).and_then(|only| last_in[cfg.position(only)]);
        for &inst in &function[block].insts {
            match function[inst].op {
                Op::Call(_) | Op::CallIndirect(_) => last = None,
                Op::Opaque(id) => {
                    let (reads, sets) = (reads_carry(function.opaque(id)), sets_carry(function.opaque(id)));
                    let is_link = if reads { last.is_some() } else { sets };
                    if is_link {
                        links.insert(inst, last.filter(|_| reads));
                    }
                    if sets {
                        last = is_link.then_some(inst);
                    }
                }
                _ => {}
            }
        }
        last_in[cfg.position(block)] = last;
    }
    links
}

/// Returns whether there were any.
pub fn expand_carries(function: &mut Function) -> bool {
    if !function.opaques.iter().any(|opaque| sets_carry(opaque)) {
        return false;
    }
    let links = find_links(function);
    // A carry gets its value before its instruction, since blocks are rewritten in no particular order.
    let mut carries = FxHashMap::default();
    let mut in_order: Vec<Value> = links.keys().copied().collect();
    in_order.sort_unstable();
    for link in in_order {
        let span = function[link].span;
        carries.insert(link, function.insts.alloc(Inst::new(Op::Extract(1), Type::Pred, &[], span)));
    }
    let uses_flag = |function: &Function, inst: &Inst| matches!(inst.op, Op::Opaque(id) if reads_carry(function.opaque(id)) || sets_carry(function.opaque(id)));
    expand_where(function, uses_flag, |writer, link, _| match links.get(&link) {
        Some(source) => writer.expand_link(link, source.map(|source| carries[&source]), carries[&link]),
        None => writer.function.blocks[writer.block].insts.push(link),
    })
}

impl Writer<'_> {
    /// As in the hardware, a subtraction sets the flag when there is no borrow. So it adds the complement, and one.
    fn expand_link(&mut self, link: Value, carry_in: Option<Value>, carry_out: Value) {
        let Inst { op: Op::Opaque(id), ty, args, .. } = self.function[link].clone() else { return };
        let opaque = self.function.opaque(id).clone();
        let mut sources = Args::new();
        for operand in &opaque.operands[1..] {
            sources.push(match *operand {
                OpaqueOperand::Arg(at) | OpaqueOperand::ArgOrConst(at) => self.bitcast(args[at as usize], ty),
                OpaqueOperand::Int(number) if ty == Type::I64 => self.function.constant(ty, number as u64),
                OpaqueOperand::Int(number) => self.function.constant(ty, (number as u32).into()),
                _ => return self.function.blocks[self.block].insts.push(link),
            });
        }
        let subtracts = matches!(opaque.opcode.mnemonic, Mnemonic::Sub | Mnemonic::Subc);
        let (a, b) = match sources[..] {
            [a, b, c] => {
                let product = match opaque.opcode.types().next() {
                    _ if !opaque.opcode.has(Modifier::Hi) => IntOp::Mul,
                    Some(Ty::S32 | Ty::S64) => IntOp::SMulHi,
                    _ => IntOp::UMulHi,
                };
                (self.int(product, a, b), c)
            }
            _ if subtracts => (sources[0], self.emit(Op::IntUnary(IntUnary::Not), ty, &sources[1..])),
            _ => (sources[0], sources[1]),
        };
        let carry_in = carry_in.unwrap_or_else(|| self.function.constant(Type::Pred, subtracts.into()));
        let sum = self.emit(Op::AddCarry, Type::Tuple, &[a, b, carry_in]);
        for (index, (part, ty)) in (0..).zip([(link, ty), (carry_out, Type::Pred)]) {
            self.function[part] = Inst::new(Op::Extract(index), ty, &[sum], self.span);
            self.function.blocks[self.block].insts.push(part);
        }
    }
}
