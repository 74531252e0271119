//! The IR as text, for people. Nothing reads it back.

use std::fmt::{self, Display, Formatter, Write};

use crate::analysis::Cfg;
use crate::*;

fn lower(value: impl fmt::Debug) -> String {
    format!("{value:?}").to_lowercase()
}

fn joined<T>(items: impl IntoIterator<Item = T>, show: impl FnMut(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(", ")
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for global in self.globals.values() {
            let Global { name, size, align, .. } = global;
            writeln!(f, "{} {} @{name}: {size} bytes, align {align}", lower(global.linkage), global.space.name())?;
        }
        self.functions.values().try_for_each(|function| FunctionText { module: self, function }.fmt(f))
    }
}

/// Shows a function or its parts. The module gives the names that it refers to.
pub struct FunctionText<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
}

impl Display for FunctionText<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let function = self.function;
        let kinds = |kinds: &[ParamKind]| {
            joined(kinds, |kind| match kind {
                ParamKind::Scalar(scalar) => scalar.name().into(),
                ParamKind::Pointer { restrict } => if *restrict { "restrict pointer" } else { "pointer" }.into(),
                ParamKind::Pred => "pred".into(),
                ParamKind::Bytes { size, align } => format!("bytes<{size}, {align}>"),
            })
        };
        let kind = if function.is_kernel { "kernel" } else { "function" };
        write!(f, "{} {kind} @{}({})", lower(function.linkage), function.name, kinds(&function.signature.params))?;
        if !function.signature.results.is_empty() {
            write!(f, " -> {}", kinds(&function.signature.results))?;
        }
        if !function.has_body() {
            return writeln!(f);
        }
        writeln!(f, " {{")?;
        Cfg::new(function).order().iter().try_for_each(|&block| f.write_str(&self.block(block)))?;
        writeln!(f, "}}")
    }
}

impl FunctionText<'_> {
    /// The label, the instructions and the terminator, a line each.
    pub fn block(&self, block: Block) -> String {
        let data = &self.function[block];
        let params = joined(&data.params, |&param| format!("v{}: {}", index(param), lower(self.function[param].ty)));
        let mut text = format!("b{}({params}):\n", index(block)).replace("()", "");
        for line in data.insts.iter().map(|&inst| self.inst(inst)).chain([self.end(&data.end)]) {
            let _ = writeln!(text, "    {}", line.trim_end());
        }
        text
    }

    pub fn value(&self, value: Value) -> String {
        let Inst { op, ty, .. } = self.function[value];
        match (op, ty) {
            (Op::Const(bits), Type::F32) => format!("{:?}", f32::from_bits(bits as u32)),
            (Op::Const(bits), Type::F64) => format!("{:?}", f64::from_bits(bits)),
            (Op::Const(bits), Type::Pred) => (bits != 0).to_string(),
            (Op::Const(bits), _) => ty.signed(bits).to_string(),
            (Op::Undef, _) => "undef".into(),
            (Op::GlobalAddr(global), _) => format!("@{}", self.module.globals[global].name),
            (Op::FuncAddr(function), _) => format!("@{}", self.module.functions[function].name),
            (Op::SlotAddr(slot), _) => format!("slot{}<{}>", index(slot), self.function.slots[slot].size),
            (Op::ParamAddr(position), _) => format!("param{position}"),
            _ => format!("v{}", index(value)),
        }
    }

    fn values(&self, values: &[Value]) -> String {
        joined(values, |&value| self.value(value))
    }

    pub fn inst(&self, value: Value) -> String {
        let inst = &self.function[value];
        let (name, args) = (self.op(inst.op), self.values(&inst.args));
        let flag = if inst.no_overflow { ".nsw" } else { "" };
        match inst.ty {
            Type::Void => format!("{name} {args}"),
            ty => format!("v{}: {} = {name}{flag} {args}", index(value), lower(ty)),
        }
    }

    fn op(&self, op: Op) -> String {
        let sign = |signed| if signed { "s" } else { "u" };
        match op {
            Op::Extract(position) => format!("extract.{position}"),
            Op::Get(variable) => format!("get.{}", index(variable)),
            Op::Set(variable) => format!("set.{}", index(variable)),
            Op::Int(op) => lower(op),
            Op::IntUnary(op) => lower(op),
            Op::MulWide { signed } => format!("{}mulwide", sign(signed)),
            Op::Compare(cond) => format!("compare.{}", lower(cond)),
            Op::Float(op, mode) => format!("f{}{}", lower(op), float_mode(mode)),
            Op::FloatCompare { cond, ftz } => format!("fcompare.{}{}", lower(cond), if ftz { ".ftz" } else { "" }),
            Op::Extend { signed } => format!("{}extend", sign(signed)),
            Op::SignExtendLow(bits) => format!("sextend.{bits}"),
            Op::IntToFloat { signed, mode } => format!("{}tofloat{}", sign(signed), float_mode(mode)),
            Op::FloatToInt { signed, mode } => format!("floatto{}{}", sign(signed), float_mode(mode)),
            Op::FloatResize(mode) => format!("fresize{}", float_mode(mode)),
            Op::ToGeneric(space) => format!("togeneric.{}", space.name()),
            Op::FromGeneric(space) => format!("fromgeneric.{}", space.name()),
            Op::Load(access) => format!("load{}", access_text(access)),
            Op::Store(access) => format!("store{}", access_text(access)),
            Op::Atomic(op, access) => format!("atomic.{}{}", lower(op), access_text(access)),
            Op::Copy { size, to, from, .. } => format!("copy.{}.{}<{size}>", to.name(), from.name()),
            Op::Clear { size, space, .. } => format!("clear.{}<{size}>", space.name()),
            Op::Special(special) => lower(special).replace('(', ".").replace(')', ""),
            Op::Call(callee) => format!("call @{}", self.module.functions[callee].name),
            Op::CallIndirect(_) => "call".into(),
            Op::Opaque(id) => format!("\"{}\"", self.function.opaque(id).opcode),
            other => lower(other),
        }
    }

    pub fn end(&self, end: &Terminator) -> String {
        let edge = |edge: &Edge| format!("b{}({})", index(edge.to), self.values(&edge.args)).replace("()", "");
        match end {
            Terminator::Jump(to) => format!("jump {}", edge(to)),
            Terminator::Branch(condition, edges) => {
                format!("branch {}, {}", self.value(*condition), joined(edges, edge))
            }
            Terminator::Return(values) => format!("return {}", self.values(values)),
            other => lower(other),
        }
    }
}

fn flags(flags: &[(bool, &str)]) -> String {
    flags.iter().filter(|(set, _)| *set).map(|(_, name)| format!(".{name}")).collect()
}

fn float_mode(mode: FloatMode) -> String {
    let rounding = (mode.rounding != Rounding::Nearest, &*lower(mode.rounding));
    flags(&[rounding, (mode.ftz, "ftz"), (mode.saturate, "sat"), (mode.fuse, "fuse")])
}

fn access_text(access: Access) -> String {
    let vector = (access.lanes > 1, &*format!("v{}", access.lanes));
    let flags = flags(&[(access.volatile, "volatile"), (access.read_only, "nc"), vector]);
    let offset = if access.offset == 0 { String::new() } else { format!("[{:+}]", access.offset) };
    format!(".{}{flags}.{}{offset}", access.space.name(), access.scalar.name())
}
