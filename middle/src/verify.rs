//! The verifier: every value is defined before its uses, and every operation has the types that it needs.

use std::fmt;

use crate::analysis::{Cfg, Dominators};
use crate::*;

/// A fault of the compiler, never of the user's program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyError {
    pub function: String,
    pub block: Block,
    /// `None` is the terminator.
    pub inst: Option<Value>,
    pub fault: Fault,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    DefinedTwice,
    NotDominated {
        used: Value,
    },
    /// The types of the operands, and of the result.
    Types(Vec<Type>, Type),
    EdgeArguments {
        to: Block,
    },
    EdgeToEntry,
    StrayExtract,
    EntryParameters,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Fault::DefinedTwice => write!(f, "the value is defined twice"),
            Fault::NotDominated { used } => write!(f, "the definition of v{} does not dominate this use", index(*used)),
            Fault::Types(operands, result) => {
                write!(f, "this form of the operation does not take {operands:?} to {result:?}")
            }
            Fault::EdgeArguments { to } => write!(f, "the arguments do not fit the parameters of b{}", index(*to)),
            Fault::EdgeToEntry => write!(f, "an edge leads to the entry block"),
            Fault::StrayExtract => write!(f, "the extract does not directly follow its tuple"),
            Fault::EntryParameters => write!(f, "the entry block's parameters do not fit the signature"),
        }
    }
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "in `{}`, b{}, ", self.function, index(self.block))?;
        match self.inst {
            Some(value) => write!(f, "v{}: {}", index(value), self.fault),
            None => write!(f, "its terminator: {}", self.fault),
        }
    }
}

/// Whether every stage's result is verified: in debug builds, and where `GPUC_VERIFY` is set to anything but 0.
pub fn verifies() -> bool {
    static ASKED: std::sync::LazyLock<bool> =
        std::sync::LazyLock::new(|| std::env::var_os("GPUC_VERIFY").is_some_and(|value| value != "0"));
    cfg!(debug_assertions) || *ASKED
}

pub fn verify(module: &Module) -> Result<(), VerifyError> {
    module.functions.values().try_for_each(|function| verify_function(function, Some(module)))
}

/// Without the module, direct calls and the addresses of variables are taken on trust.
pub fn verify_function(function: &Function, module: Option<&Module>) -> Result<(), VerifyError> {
    if !function.has_body() {
        return Ok(());
    }
    let cfg = Cfg::new(function);
    let mut verifier =
        Verifier { function, module, dominators: Dominators::new(&cfg), defined_in: vec![None; function.insts.len()] };
    for &block in cfg.order() {
        verifier.block(block).map_err(|(inst, fault)| VerifyError {
            function: function.name.clone(),
            block,
            inst,
            fault,
        })?;
    }
    Ok(())
}

struct Verifier<'a> {
    function: &'a Function,
    module: Option<&'a Module>,
    dominators: Dominators,
    defined_in: Vec<Option<Block>>,
}

impl Verifier<'_> {
    fn block(&mut self, block: Block) -> Result<(), (Option<Value>, Fault)> {
        let function = self.function;
        for &param in &function[block].params {
            self.define(param, block).map_err(|fault| (Some(param), fault))?;
        }
        let mut tuple = None;
        for &inst in &function[block].insts {
            self.inst(inst, block, tuple).map_err(|fault| (Some(inst), fault))?;
            if !matches!(function[inst].op, Op::Extract(_)) {
                tuple = Some(inst);
            }
        }
        self.end(block).map_err(|fault| (None, fault))
    }

    fn define(&mut self, value: Value, block: Block) -> Result<(), Fault> {
        self.defined_in[index(value)].replace(block).map_or(Ok(()), |_| Err(Fault::DefinedTwice))
    }

    fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.function[value].ty).collect()
    }

    fn operand(&self, used: Value, block: Block) -> Result<(), Fault> {
        let Inst { op, ty, .. } = self.function[used];
        if op.is_floating() {
            return if self.floating_fits(op, ty) { Ok(()) } else { Err(Fault::Types(vec![ty], ty)) };
        }
        let dominated = self.defined_in[index(used)].is_some_and(|at| self.dominators.dominates(at, block));
        if dominated { Ok(()) } else { Err(Fault::NotDominated { used }) }
    }

    fn floating_fits(&self, op: Op, ty: Type) -> bool {
        let address = |space| ty == self.function.address_type(space);
        match op {
            Op::Const(bits) => ty.bits() > 0 && bits & !ty.mask() == 0,
            Op::GlobalAddr(global) => self.module.is_none_or(|module| address(module.globals[global].space)),
            Op::FuncAddr(_) => address(Space::Generic),
            Op::SlotAddr(slot) => index(slot) < self.function.slots.len() && address(Space::Local),
            Op::ParamAddr(at) => self.function.is_kernel && (at as usize) < self.function.signature.params.len(),
            _ => ty.bits() > 0,
        }
    }

    fn inst(&mut self, value: Value, block: Block, previous: Option<Value>) -> Result<(), Fault> {
        let inst = &self.function[value];
        inst.args.iter().try_for_each(|&arg| self.operand(arg, block))?;
        if matches!(inst.op, Op::Extract(_)) && inst.args.first().copied() != previous {
            return Err(Fault::StrayExtract);
        }
        let args = self.types(&inst.args);
        if !self.fits(inst, &args) {
            return Err(Fault::Types(args, inst.ty));
        }
        self.define(value, block)
    }

    /// The types that an operation with several results gives, if they can be known.
    fn results(&self, inst: &Inst) -> Option<Vec<Type>> {
        let size = self.function.address_size;
        Some(match inst.op {
            Op::AddCarry | Op::SubBorrow => vec![self.function[*inst.args.first()?].ty, Type::Pred],
            Op::FloatCompare { .. } => vec![Type::Pred; 2],
            Op::LoadAndLock(scalar) => vec![scalar.value_type(), Type::Pred],
            Op::Load(access) => vec![access.scalar.value_type(); access.lanes.into()],
            Op::Call(callee) => self.module?.functions[callee].signature.returned_types(size).collect(),
            Op::CallIndirect(id) => self.function.indirect_signature(id).returned_types(size).collect(),
            Op::Opaque(id) => self.function.opaque(id).results.clone(),
            _ => Vec::new(),
        })
    }

    fn gives_its_results(&self, inst: &Inst) -> bool {
        self.results(inst).is_none_or(|results| match results[..] {
            [] => inst.ty == Type::Void,
            [only] => inst.ty == only,
            _ => inst.ty == Type::Tuple,
        })
    }

    fn fits(&self, inst: &Inst, args: &[Type]) -> bool {
        use Type::*;
        let ty = inst.ty;
        let word = |ty: Type| matches!(ty, I32 | I64);
        let scalar_float = |ty: Type| ty.is_float() && !ty.is_pair();
        let address = |space| self.function.address_type(space);
        let passes = |signature: &Signature, args: &[Type]| {
            signature.argument_types(self.function.address_size).eq(args.iter().copied())
        };
        let all_are = |values: &[Type], ty: Type| values.iter().all(|&value| value == ty);
        match (inst.op, args) {
            (Op::Extract(at), [Tuple]) => {
                self.results(&self.function[inst.args[0]]).is_none_or(|types| types.get(at as usize) == Some(&ty))
            }
            (Op::Get(variable), []) => ty == self.function.variables[variable].ty,
            (Op::Set(variable), &[a]) => a == self.function.variables[variable].ty,
            (Op::Int(op), &[a, b]) if op.is_shift() => word(a) && b == I32 && ty == a,
            (Op::Int(IntOp::And | IntOp::Or | IntOp::Xor), [Pred, Pred]) => ty == Pred,
            (Op::Int(_) | Op::PtrAdd, &[a, b]) => word(a) && a == b && ty == a,
            (Op::IntUnary(IntUnary::Not), [Pred]) => ty == Pred,
            (Op::IntUnary(IntUnary::PopCount | IntUnary::LeadingZeros), &[a]) => word(a) && ty == I32,
            (Op::IntUnary(_), &[a]) => word(a) && ty == a,
            (Op::MulWide { .. } | Op::Pack, [I32, I32]) => ty == I64,
            (Op::AddCarry | Op::SubBorrow, &[a, b, Pred]) => word(a) && a == b && ty == Tuple,
            (Op::Compare(_), &[a, b]) => word(a) && a == b && ty == Pred,
            (Op::Float(op, mode), _) => {
                ty.is_float()
                    && args.len() == op.arity()
                    && all_are(args, ty)
                    && (!ty.is_half() || half_has(op, mode, ty))
            }
            (Op::FloatCompare { .. }, &[a, b]) => {
                a.is_float() && a == b && ty == if a.is_pair() { Tuple } else { Pred }
            }
            (Op::Select, &[Pred, a, b]) => a == b && ty == a && ty.bits() > 0,
            (Op::Extend { .. }, &[a]) => a.is_int() && ty.is_int() && ty.bits() > a.bits(),
            (Op::Truncate, &[a]) => a.is_int() && ty.is_int() && ty.bits() < a.bits(),
            (Op::SignExtendLow(8 | 16), [I32]) | (Op::High, [I64]) | (Op::Special(_), []) => ty == I32,
            (Op::Bitcast, &[a]) => a != ty && a.as_int() == ty.as_int(),
            (Op::IntToFloat { .. }, &[a]) => word(a) && scalar_float(ty),
            (Op::FloatToInt { .. }, &[a]) => scalar_float(a) && word(ty),
            (Op::FloatResize(_), &[a]) => scalar_float(a) && scalar_float(ty) && a != ty,
            (Op::FloatResize(mode), [F32, F32]) => {
                ty.is_pair() && matches!(mode.rounding, Rounding::Nearest | Rounding::Zero)
            }
            (Op::ToGeneric(space), &[a]) => a == address(space) && ty == address(Space::Generic),
            (Op::FromGeneric(space), &[a]) => a == address(Space::Generic) && ty == address(space),
            (Op::Load(access), _) if !may_be_ordered(access, Order::Acquire) => false,
            (Op::Store(access), _) if !may_be_ordered(access, Order::Release) => false,
            (Op::Atomic(_, Access { order: Order::Weak | Order::Sequential, .. }), _) => false,
            (Op::Fence(order, _), []) => !matches!(order, Order::Weak | Order::Relaxed) && ty == Void,
            (Op::IsHardQuotient, [F32, F32]) | (Op::HasDiverged, []) => ty == Pred,
            (Op::LoadAndLock(_), [I32]) => ty == Tuple,
            (Op::StoreAndUnlock, [I32, _, Pred]) => ty == Void,
            (Op::Load(access), &[a]) => {
                a == address(access.space) && access.bytes() <= 16 && self.gives_its_results(inst)
            }
            (Op::Store(access), [a, values @ ..]) => {
                let fits = values.len() == usize::from(access.lanes) && all_are(values, access.scalar.value_type());
                *a == address(access.space) && access.bytes() <= 16 && fits
            }
            (Op::Atomic(op, access), [a, values @ ..]) => {
                let count = if op == AtomicOp::CompareSwap { 2 } else { 1 };
                let stored = if op == AtomicOp::Add && ty.is_half() { ty.as_int() } else { ty };
                let typed = stored == access.scalar.value_type() && all_are(values, ty);
                *a == address(access.space) && values.len() == count && typed
            }
            (Op::Copy { to, from, .. }, &[a, b]) => a == address(to) && b == address(from),
            (Op::Clear { space, .. }, &[a]) => a == address(space),
            (Op::Barrier | Op::CompilerFence, []) => ty == Void,
            (Op::Call(callee), _) => {
                self.module.is_none_or(|module| passes(&module.functions[callee].signature, args))
                    && self.gives_its_results(inst)
            }
            (Op::CallIndirect(id), [callee, args @ ..]) => {
                let typed = passes(self.function.indirect_signature(id), args) && self.gives_its_results(inst);
                *callee == address(Space::Generic) && typed
            }
            (Op::Opaque(id), _) => {
                args.iter().all(|arg| arg.bits() > 0)
                    && self.gives_its_results(inst)
                    && self.operands_exist(self.function.opaque(id), args.len())
            }
            _ => false,
        }
    }

    /// Whether every result, argument and variable that the operands name exists.
    fn operands_exist(&self, opaque: &Opaque, arguments: usize) -> bool {
        let mut exist = true;
        for operand in &opaque.operands {
            operand.for_each_leaf(&mut |leaf| {
                exist &= match *leaf {
                    OpaqueOperand::Result(position) => (position as usize) < opaque.results.len(),
                    OpaqueOperand::Arg(position) | OpaqueOperand::ArgOrConst(position) => {
                        (position as usize) < arguments
                    }
                    OpaqueOperand::Pinned(variable) => index(variable) < self.function.variables.len(),
                    _ => true,
                };
            });
        }
        exist
    }

    fn end(&self, block: Block) -> Result<(), Fault> {
        let function = self.function;
        let end = &function[block].end;
        let size = function.address_size;
        end.uses().try_for_each(|value| self.operand(value, block))?;
        let operands = self.types(end.operands());
        let typed = match end {
            Terminator::Branch(..) => operands == [Type::Pred],
            Terminator::Return(_) => function.signature.returned_types(size).eq(operands.iter().copied()),
            _ => true,
        };
        if !typed {
            return Err(Fault::Types(operands, Type::Void));
        }
        if block == function.entry() {
            let expected = function.signature.argument_types(size).filter(|_| !function.is_kernel);
            if !expected.eq(self.types(&function[block].params)) {
                return Err(Fault::EntryParameters);
            }
        }
        end.edges().iter().try_for_each(|edge| match edge.to {
            to if to == function.entry() => Err(Fault::EdgeToEntry),
            to if self.types(&edge.args) != self.types(&function[to].params) => Err(Fault::EdgeArguments { to }),
            _ => Ok(()),
        })
    }
}

/// Whether the half-precision type `ty` has this operation in this mode.
fn half_has(op: FloatOp, mode: FloatMode, ty: Type) -> bool {
    let has_flags = ty.element() == Type::F16 || !(mode.ftz || mode.saturate);
    match op {
        FloatOp::Div | FloatOp::Sqrt => false,
        FloatOp::Round | FloatOp::Clamp => has_flags && !ty.is_pair(),
        _ => has_flags && mode.rounding == Rounding::Nearest,
    }
}

/// Whether a load or a store may have the access's order. `strongest` is `Acquire` or `Release`.
fn may_be_ordered(access: Access, strongest: Order) -> bool {
    let is_visible = matches!(access.space, Space::Generic | Space::Global | Space::Shared);
    access.order == Order::Weak
        || ([Order::Relaxed, strongest].contains(&access.order) && access.volatile && is_visible)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::function_of;

    fn fault(builder: Builder) -> Fault {
        verify_function(&builder.finish(), None).unwrap_err().fault
    }

    #[test]
    fn operands_of_different_widths_are_a_fault() {
        let (mut b, params) = function_of(1);
        let wide = b.constant(Type::I64, 1);
        let sum = b.int(IntOp::Add, params[0], wide);
        b.ret(&[sum]);
        assert_eq!(fault(b), Fault::Types(vec![Type::I32, Type::I64], Type::I32));
    }

    #[test]
    fn a_value_from_one_arm_cannot_be_used_after_the_join() {
        let (mut b, params) = function_of(1);
        let arm = b.new_block();
        let join = b.new_block();
        let condition = b.is_nonzero(params[0]);
        b.branch(condition, arm, join);
        b.switch_to(arm);
        let used = b.unary(IntUnary::Neg, params[0]);
        b.fall_into(join);
        b.ret(&[used]);
        assert_eq!(fault(b), Fault::NotDominated { used });
    }
}
