//! The lanes that a shuffle, a vote or a barrier names may come to it from different places in the code, but the
//! instruction takes only those that run it together. So where the warp may be apart, and the module has the operation
//! in several places, the code tests for that. Lanes that are apart then meet in one routine that they all call.

use gpuc_base::Span;
use gpuc_isa_ptx::{Mnemonic, Modifier, TypedOpcode};
use gpuc_middle::analysis::{Cfg, defining_blocks};
use gpuc_middle::*;
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Marks, flow};
use crate::legalise::{Writer, expand_where};
use crate::modern::convergence::{self, Summary};
use crate::modern::graph::Graph;
use crate::modern::library;

fn meets_others(opaque: &Opaque) -> bool {
    use Mnemonic::*;
    match opaque.opcode.mnemonic {
        Shfl | Vote | Match | Redux | Elect => opaque.opcode.has(Modifier::Sync),
        Barrier => !opaque.opcode.has(Modifier::Aligned) && !opaque.opcode.has(Modifier::Cluster),
        _ => false,
    }
}

fn collective<'f>(function: &'f Function, inst: &Inst) -> Option<&'f Opaque> {
    let Op::Opaque(id) = inst.op else { return None };
    Some(function.opaque(id)).filter(|opaque| meets_others(opaque))
}

pub fn gather_at_routines(module: &mut Module, marks: &mut [Marks]) {
    let has_any =
        |function: &Function| function.has_body() && function.opaques.iter().any(|opaque| meets_others(opaque));
    let users: Vec<FuncId> =
        module.functions.iter().filter(|(_, function)| has_any(function)).map(|(id, _)| id).collect();
    let mut places: FxHashMap<TypedOpcode, u32> = FxHashMap::default();
    for function in users.iter().map(|&id| &module.functions[id]) {
        let insts = Cfg::reachable(function).flat_map(|block| &function[block].insts);
        for opaque in insts.filter_map(|&inst| collective(function, &function[inst])) {
            *places.entry(opaque.opcode.clone()).or_default() += 1;
        }
    }
    let is_in_library: Vec<bool> = module.functions.values().map(library::is_routine).collect();
    let summary_of = |callee: FuncId| if is_in_library[index(callee)] { Summary::default() } else { Summary::UNKNOWN };
    let first_routine = module.functions.len();
    let mut routines: IndexSet<(Opaque, Vec<Type>)> = IndexSet::new();
    for user in users {
        let function = &mut module.functions[user];
        let graph = Graph::new(function);
        let plan = convergence::plan(function, &graph, &summary_of);
        let homes = defining_blocks(function, &graph.cfg);
        let is_shared =
            |function: &Function, inst: &Inst| collective(function, inst).is_some_and(|it| places[&it.opcode] > 1);
        let is_apart = |&(value, _): &(Value, &Inst)| !plan.blocks[graph.position(homes[index(value)])].is_together;
        let apart: FxHashSet<Value> =
            function.insts.iter().filter(|it| is_shared(function, it.1)).filter(is_apart).map(|it| it.0).collect();
        if apart.is_empty() {
            continue;
        }
        expand_where(function, is_shared, |writer, value, parts| {
            if apart.contains(&value) {
                let mut routine_for = |key| id(first_routine + routines.insert_full(key).0);
                writer.test_and_call(value, parts, &mut routine_for, &mut marks[index(user)]);
            } else {
                writer.function.blocks[writer.block].insts.extend([value].iter().chain(parts));
            }
        });
        flow::normalise(function);
    }
    for (opaque, types) in routines {
        module.functions.alloc(routine(opaque, &types, module.address_size));
    }
}

impl Writer<'_> {
    fn test_and_call(
        &mut self,
        value: Value,
        parts: &[Value],
        routine_for: &mut dyn FnMut((Opaque, Vec<Type>)) -> FuncId,
        marks: &mut Marks,
    ) {
        let has_partial_mask = convergence::parts_lanes(self.function, &self.function[value]);
        let (inst, picks, join) = self.take_apart(value, parts);
        let Some(opaque) = collective(self.function, &inst).cloned() else { return };
        if !has_partial_mask {
            let has_diverged = self.emit(Op::HasDiverged, Type::Pred, &[]);
            let together = self.fork(has_diverged);
            let apart = std::mem::replace(&mut self.block, together);
            let (copy, results) = self.copy_with_parts(&inst, &picks);
            marks.checked.insert(copy);
            self.jump(join, &results);
            marks.cold.insert(apart);
            self.block = apart;
        }
        let (general, args) = self.generalise(opaque, &inst.args);
        let wanted = |&(op, _): &(Op, Type)| if let Op::Extract(position) = op { position } else { 0 };
        let positions: Vec<u32> = if picks.is_empty() && inst.ty != Type::Void && inst.ty != Type::Tuple {
            vec![0]
        } else {
            picks.iter().map(wanted).collect()
        };
        let types = general.results.clone();
        let callee = routine_for((general, args.iter().map(|&arg| self.function[arg].ty).collect()));
        let call = self.emit(Op::Call(callee), type_of(&types), &args);
        let pick = |position: u32| {
            if types.len() > 1 { self.emit(Op::Extract(position), types[position as usize], &[call]) } else { call }
        };
        let results: Args = positions.into_iter().map(pick).collect();
        self.jump(join, &results);
        self.block = join;
    }

    /// The operation in a form that all its places share: every source is an argument, but for a barrier's constants.
    fn generalise(&mut self, mut opaque: Opaque, given: &[Value]) -> (Opaque, Args) {
        let mut args = Args::new();
        let keeps_constants = opaque.opcode.mnemonic == Mnemonic::Barrier;
        for operand in &mut opaque.operands {
            let Some(value) = self.source_value(operand, given) else { continue };
            *operand = match self
                .function
                .as_constant(value)
                .filter(|_| keeps_constants && self.function[value].ty != Type::Pred)
            {
                Some(number) => OpaqueOperand::Int(number.into()),
                None => {
                    args.push(value);
                    OpaqueOperand::Arg(args.len() as u32 - 1)
                }
            };
        }
        if opaque.opcode.mnemonic == Mnemonic::Shfl && opaque.operands[0] == OpaqueOperand::Result(0) {
            opaque.operands[0] = OpaqueOperand::Pair(Box::new([0, 1].map(OpaqueOperand::Result)));
            opaque.results.push(Type::Pred);
        }
        if opaque.opcode.mnemonic == Mnemonic::Shfl {
            // Floats and integers are shuffled alike.
            opaque.results[0] = opaque.results[0].as_int();
            args[0] = self.bitcast(args[0], Type::I32);
        }
        (opaque, args)
    }

    fn source_value(&mut self, operand: &OpaqueOperand, args: &[Value]) -> Option<Value> {
        Some(match *operand {
            OpaqueOperand::Arg(at) | OpaqueOperand::ArgOrConst(at) => args[at as usize],
            OpaqueOperand::Int(number) => self
                .function
                .constant(if i32::try_from(number >> 1).is_ok() { Type::I32 } else { Type::I64 }, number as u64),
            OpaqueOperand::Single(bits) => self.function.constant(Type::I32, bits.into()),
            OpaqueOperand::Not(ref inner) => {
                let inner = self.source_value(inner, args)?;
                self.emit(Op::IntUnary(IntUnary::Not), Type::Pred, &[inner])
            }
            _ => return None,
        })
    }
}

fn type_of(results: &[Type]) -> Type {
    match *results {
        [] => Type::Void,
        [only] => only,
        _ => Type::Tuple,
    }
}

/// A function that does nothing but the operation. Selection gathers the lanes there.
fn routine(opaque: Opaque, types: &[Type], size: gpuc_base::AddressSize) -> Function {
    let kind = |&ty: &Type| if ty == Type::Pred { ParamKind::Pred } else { ParamKind::Scalar(Scalar::holding(ty)) };
    let signature =
        Signature { params: types.iter().map(kind).collect(), results: opaque.results.iter().map(kind).collect() };
    let mut builder = Builder::new(Function::new(format!("__gpuc_{}", opaque.opcode), signature, size));
    builder.span = Span::NONE;
    let args: Args = (0..types.len()).map(|position| builder.param(position)).collect();
    let results = builder.opaque(opaque, &args);
    builder.ret(&results);
    builder.finish()
}
