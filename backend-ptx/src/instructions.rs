//! Dispatches on each instruction, and prints arithmetic, comparisons and conversions.

use gpuc_middle::*;

use crate::body::Body;
use crate::operands::{Typed, axis_suffix};
use crate::select::Form;
use crate::text::put;

fn rounding(mode: FloatMode) -> &'static str {
    match mode.rounding {
        Rounding::Nearest => ".rn",
        Rounding::Zero => ".rz",
        Rounding::Down => ".rm",
        Rounding::Up => ".rp",
    }
}

fn flags(mode: FloatMode) -> &'static str {
    match (mode.ftz, mode.saturate) {
        (false, false) => "",
        (true, false) => ".ftz",
        (false, true) => ".sat",
        (true, true) => ".ftz.sat",
    }
}

/// The mnemonic, and the letter of its type.
fn int_opcode(op: IntOp) -> (&'static str, char) {
    match op {
        IntOp::Add => ("add", 's'),
        IntOp::Sub => ("sub", 's'),
        IntOp::Mul => ("mul.lo", 's'),
        IntOp::UMulHi => ("mul.hi", 'u'),
        IntOp::SMulHi => ("mul.hi", 's'),
        IntOp::UDiv => ("div", 'u'),
        IntOp::SDiv => ("div", 's'),
        IntOp::URem => ("rem", 'u'),
        IntOp::SRem => ("rem", 's'),
        IntOp::And => ("and", 'b'),
        IntOp::Or => ("or", 'b'),
        IntOp::Xor => ("xor", 'b'),
        IntOp::Shl => ("shl", 'b'),
        IntOp::UShr => ("shr", 'u'),
        IntOp::SShr => ("shr", 's'),
        IntOp::UMin => ("min", 'u'),
        IntOp::SMin => ("min", 's'),
        IntOp::UMax => ("max", 'u'),
        IntOp::SMax => ("max", 's'),
    }
}

fn unary_opcode(op: IntUnary) -> (&'static str, char) {
    match op {
        IntUnary::Neg => ("neg", 's'),
        IntUnary::Not => ("not", 'b'),
        IntUnary::Abs => ("abs", 's'),
        IntUnary::PopCount => ("popc", 'b'),
        IntUnary::LeadingZeros => ("clz", 'b'),
        IntUnary::Reverse => ("brev", 'b'),
    }
}

fn special_name(special: Special) -> (&'static str, &'static str) {
    let (name, axis) = match special {
        Special::ThreadIdx(axis) => ("%tid", axis),
        Special::BlockDim(axis) => ("%ntid", axis),
        Special::BlockIdx(axis) => ("%ctaid", axis),
        Special::GridDim(axis) => ("%nctaid", axis),
        Special::LaneId => return ("%laneid", ""),
    };
    (name, axis_suffix(axis))
}

fn int_test(cond: IntCond) -> &'static str {
    match cond {
        IntCond::Eq => "eq",
        IntCond::Ne => "ne",
        IntCond::SLt | IntCond::ULt => "lt",
        IntCond::SLe | IntCond::ULe => "le",
        IntCond::SGt | IntCond::UGt => "gt",
        IntCond::SGe | IntCond::UGe => "ge",
    }
}

fn float_test(cond: FloatCond) -> &'static str {
    match cond {
        FloatCond::Lt => "lt",
        FloatCond::Eq => "eq",
        FloatCond::Le => "le",
        FloatCond::Gt => "gt",
        FloatCond::Ne => "ne",
        FloatCond::Ge => "ge",
        FloatCond::Num => "num",
        FloatCond::Nan => "nan",
        FloatCond::Ltu => "ltu",
        FloatCond::Equ => "equ",
        FloatCond::Leu => "leu",
        FloatCond::Gtu => "gtu",
        FloatCond::Neu => "neu",
        FloatCond::Geu => "geu",
    }
}

impl Body<'_> {
    /// `following` is the rest of the block.
    pub fn instruction(&mut self, value: Value, following: &[Value]) {
        let inst = &self.function[value];
        let ty = inst.ty;
        let args = &inst.args[..];
        let from = self.selection.source_type(value);
        if let Some(Requirement { need, feature }) = inst.op.requirement(ty, from) {
            self.needs.version(need.version.0);
            self.needs.arch(self.unit.options, need.arch, feature, inst.span);
        }
        match (self.selection.form(value), inst.op) {
            (Form::RotateLeft, _) => {
                put!(self.text, "\tshf.l.wrap.b32");
                self.operands(value, &[args[0], args[0], args[1]]);
            }
            (_, Op::Extract(_) | Op::CompilerFence) => {}
            (_, Op::Fence(order, scope)) => self.fence(order, scope),
            (form, Op::FloatCompare { .. }) if ty == Type::Tuple => {
                let results = self.results(value, following, &[Type::Pred; 2]);
                put!(self.text, '\t');
                self.opcode(inst, from, form);
                put!(self.text, ' ', results[0], '|', results[1]);
                put!(self.text, ", ", self.operand(args[0]), ", ", self.operand(args[1]), ";\n");
            }
            (_, Op::Get(variable)) => {
                let to = self.register(value);
                let from = self.pinned(variable);
                self.mov(ty, to, from);
            }
            (_, Op::Set(variable)) => {
                let to = self.pinned(variable);
                let from = self.operand(args[0]);
                self.mov(self.function[args[0]].ty, to, from);
            }
            (_, Op::Select) if ty == Type::Pred => self.select_predicate(value, args),
            (_, Op::Pack) => {
                put!(self.text, "\tmov.b64 ", self.register(value));
                put!(self.text, ", {", self.operand(args[0]), ", ", self.operand(args[1]), "};\n");
            }
            (_, Op::High) => {
                put!(self.text, "\tmov.b64 {", self.temporary(ty), ", ", self.register(value));
                put!(self.text, "}, ", self.in_register(args[0]), ";\n");
            }
            (_, Op::Special(special)) => {
                let (name, axis) = special_name(special);
                put!(self.text, "\tmov.u32 ", self.register(value), ", ", name, axis, ";\n");
            }
            (_, Op::Barrier) => put!(self.text, "\tbar.sync 0;\n"),
            (_, Op::AddCarry | Op::SubBorrow) => self.carry(value, following),
            (_, Op::ToGeneric(space)) => self.convert_to_generic(value, space),
            (_, Op::FromGeneric(space)) => self.convert_from_generic(value, space),
            (_, Op::Load(access)) => self.load(value, access, following),
            (_, Op::Store(access)) => self.store(access, args),
            (_, Op::Atomic(op, access)) => self.atomic(value, op, access),
            (_, Op::Call(_) | Op::CallIndirect(_)) => self.call(value, following),
            (_, Op::Opaque(id)) => self.opaque(value, self.function.opaque(id), following),
            (form, _) => {
                put!(self.text, '\t');
                self.opcode(inst, from, form);
                match inst.op {
                    Op::Select => self.operands(value, &[args[1], args[2], args[0]]),
                    _ => self.operands(value, args),
                }
            }
        }
    }

    /// The opcode of an instruction whose operands are its result and its arguments.
    fn opcode(&mut self, inst: &Inst, from: Type, form: Form) {
        let ty = inst.ty;
        let combined = if let Form::Combined(op) = form { Some(int_opcode(op).0) } else { None };
        let dot = combined.map(|_| '.');
        match (form, inst.op) {
            (Form::MulAdd, _) => put!(self.text, "mad.lo", Typed('s', ty)),
            (Form::BitField, _) => put!(self.text, "bfe.u32"),
            (_, Op::Int(op)) => put!(self.text, int_opcode(op).0, Typed(int_opcode(op).1, ty)),
            (_, Op::IntUnary(op)) => put!(self.text, unary_opcode(op).0, Typed(unary_opcode(op).1, from)),
            (_, Op::PtrAdd) => put!(self.text, "add", Typed('s', ty)),
            (_, Op::MulWide { signed }) => put!(self.text, "mul.wide", Typed::int(signed, Type::I32)),
            (_, Op::Compare(cond)) => {
                let signed = cond == cond.signed();
                put!(self.text, "setp.", int_test(cond), dot, combined, Typed::int(signed, from));
            }
            (_, Op::FloatCompare { cond, ftz }) => {
                put!(self.text, "setp.", float_test(cond), dot, combined, ftz.then_some(".ftz"), Typed('f', from));
            }
            (_, Op::Float(op, mode)) => self.float_opcode(op, mode, form, Typed('f', ty)),
            (_, Op::Select) => put!(self.text, "selp", Typed::plain(ty)),
            (_, Op::Extend { signed }) => put!(self.text, "cvt", Typed::int(signed, ty), Typed::int(signed, from)),
            (_, Op::Truncate) => put!(self.text, "cvt", Typed('u', ty), Typed('u', from)),
            (_, Op::SignExtendLow(bits)) => put!(self.text, "cvt.s32.s", bits),
            (_, Op::Bitcast) => put!(self.text, "mov", Typed('b', ty)),
            (_, Op::IntToFloat { signed, mode }) => {
                let flags = flags(FloatMode { ftz: false, ..mode });
                put!(self.text, "cvt", rounding(mode), flags, Typed('f', ty), Typed::int(signed, from));
            }
            (_, Op::FloatToInt { signed, mode }) => {
                let ftz = (mode.ftz && from == Type::F32).then_some(".ftz");
                put!(self.text, "cvt", rounding(mode), 'i', ftz, Typed::int(signed, ty), Typed('f', from));
            }
            (_, Op::FloatResize(mode)) => {
                let rounding = (ty.bits() <= from.bits()).then_some(rounding(mode));
                put!(self.text, "cvt", rounding, flags(mode), Typed('f', ty), Typed('f', from));
            }
            (_, op) => unreachable!("{op:?} does not reach a back end"),
        }
    }

    fn float_opcode(&mut self, op: FloatOp, mode: FloatMode, form: Form, ty: Typed) {
        let name = match op {
            FloatOp::Div if form == Form::Reciprocal => "rcp",
            FloatOp::Add => "add",
            FloatOp::Sub => "sub",
            FloatOp::Mul => "mul",
            FloatOp::Div => "div",
            FloatOp::Fma => "fma",
            FloatOp::Min => "min",
            FloatOp::Max => "max",
            FloatOp::Sqrt => "sqrt",
            FloatOp::Neg => "neg",
            FloatOp::Abs => "abs",
            FloatOp::Round | FloatOp::Clamp => "cvt",
        };
        let is_rounded = match op {
            // With no rounding written, ptxas may fuse.
            FloatOp::Add | FloatOp::Sub | FloatOp::Mul => !(mode.fuse && mode.rounding == Rounding::Nearest),
            FloatOp::Div | FloatOp::Fma | FloatOp::Sqrt | FloatOp::Round => true,
            FloatOp::Min | FloatOp::Max | FloatOp::Neg | FloatOp::Abs | FloatOp::Clamp => false,
        };
        put!(self.text, name, is_rounded.then_some(rounding(mode)), (op == FloatOp::Round).then_some('i'));
        put!(self.text, flags(mode), ty, matches!(op, FloatOp::Round | FloatOp::Clamp).then_some(ty));
    }

    fn select_predicate(&mut self, value: Value, args: &[Value]) {
        let [condition, if_true, if_false] = [0, 1, 2].map(|position| self.operand(args[position]));
        let [differs, flips] = [(); 2].map(|()| self.temporary(Type::Pred));
        put!(self.text, "\txor.pred ", differs, ", ", if_true, ", ", if_false, ";\n");
        put!(self.text, "\tand.pred ", flips, ", ", differs, ", ", condition, ";\n");
        put!(self.text, "\txor.pred ", self.register(value), ", ", flips, ", ", if_false, ";\n");
    }
}
