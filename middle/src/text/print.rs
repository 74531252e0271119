//! Prints the IR. Only instructions and terminators are indented by four spaces.

use std::fmt::{self, Display, Formatter, Write};

use gpuc_isa_ptx::Need;
use rustc_hash::FxHashMap;

use super::spelling::Spelled;
use crate::analysis::Cfg;
use crate::*;

fn joined<T>(items: impl IntoIterator<Item = T>, show: impl FnMut(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(", ")
}

/// Each word whose flag is set, with `separator` in front of it.
fn flags(separator: &str, flags: &[(bool, &str)]) -> String {
    flags.iter().filter(|(is_set, _)| *is_set).flat_map(|&(_, word)| [separator, word]).collect()
}

/// The text in quotes. Anything but printable ASCII becomes `\` and two hexadecimal digits for each byte.
fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:02x}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

/// A distinct name, with its `@`, for each function and variable of a module.
pub struct SymbolNames {
    functions: Vec<String>,
    globals: Vec<String>,
}

impl SymbolNames {
    pub fn new(module: &Module) -> SymbolNames {
        let mut counts: FxHashMap<String, u32> = FxHashMap::default();
        let mut distinct = |name: &str| {
            let is_plain =
                !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$".contains(&byte));
            let text = if is_plain { format!("@{name}") } else { format!("@{}", quoted(name)) };
            match *counts.entry(text.clone()).and_modify(|count| *count += 1).or_default() {
                0 => text,
                count => format!("{text}#{count}"),
            }
        };
        let functions = module.functions.values().map(|function| distinct(&function.name)).collect();
        let globals = module.globals.values().map(|global| distinct(&global.name)).collect();
        SymbolNames { functions, globals }
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let symbols = &SymbolNames::new(self);
        writeln!(f, "addresses {}", 8 * self.address_size.bytes())?;
        for (global, name) in self.globals.values().zip(&symbols.globals) {
            write_global(f, global, name, symbols)?;
        }
        self.functions.iter().try_for_each(|(id, function)| FunctionText { symbols, function }.whole(id).fmt(f))
    }
}

fn write_global(f: &mut Formatter<'_>, global: &Global, name: &str, symbols: &SymbolNames) -> fmt::Result {
    write!(
        f,
        "{} {} {name}: {} bytes, align {}",
        global.linkage.word(),
        global.space.word(),
        global.size,
        global.align
    )?;
    let set = [
        (global.is_file_local, "file_local"),
        (global.is_merged, "merged"),
        (global.immutable, "immutable"),
        (global.managed, "managed"),
    ];
    f.write_str(&flags(" ", &set))?;
    if let Some(Handle { kind, fields }) = &global.handle {
        let fields = joined(fields, |(field, value)| format!("{} = {}", quoted(field), quoted(value)));
        write!(f, " handle {}({fields})", kind.word())?;
    }
    if !global.bytes.is_empty() {
        f.write_str(" data ")?;
        global.bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
    }
    for &AddressInit { offset, target, addend } in &global.addresses {
        let (kind, name) = match target {
            AddressTarget::Generic(id) => ("generic ", &symbols.globals[index(id)]),
            AddressTarget::InSpace(id) => ("", &symbols.globals[index(id)]),
            AddressTarget::Function(id) => ("", &symbols.functions[index(id)]),
        };
        write!(f, " at {offset} = {kind}{name} {addend:+}")?;
    }
    writeln!(f)
}

/// Prints a function or its parts.
pub struct FunctionText<'a> {
    pub symbols: &'a SymbolNames,
    pub function: &'a Function,
}

impl FunctionText<'_> {
    /// The heading and the body. `id` is the function's own.
    pub fn whole(&self, id: FuncId) -> impl Display {
        fmt::from_fn(move |f| {
            let function = self.function;
            self.write_heading(f, id)?;
            if !function.has_body() {
                return writeln!(f);
            }
            writeln!(f, " {{")?;
            for (id, slot) in function.slots.iter() {
                writeln!(f, "  slot{}: {} bytes, align {}", index(id), slot.size, slot.align)?;
            }
            for (id, variable) in function.variables.iter() {
                writeln!(
                    f,
                    "  var{}: {}{}",
                    index(id),
                    variable.ty.word(),
                    flags(" ", &[(variable.pinned, "pinned")])
                )?;
            }
            Cfg::new(function).order().iter().try_for_each(|&block| f.write_str(&self.block(block)))?;
            writeln!(f, "}}")
        })
    }

    fn write_heading(&self, f: &mut Formatter<'_>, id: FuncId) -> fmt::Result {
        let Function { linkage, signature, bounds, .. } = self.function;
        let kind = if self.function.is_kernel { "kernel" } else { "function" };
        write!(f, "{} {kind} {}{}", linkage.word(), self.symbols.functions[index(id)], signature_text(signature))?;
        f.write_str(&flags(
            " ",
            &[
                (self.function.is_file_local, "file_local"),
                (self.function.is_merged, "merged"),
                (self.function.built_in, "built_in"),
                (bounds.explicit_cluster, "explicit_cluster"),
            ],
        ))?;
        if self.function.inline != Inline::Auto {
            write!(f, " inline {}", self.function.inline.word())?;
        }
        for (word, shape) in [
            ("max_threads", bounds.max_threads),
            ("required_threads", bounds.required_threads),
            ("cluster_shape", bounds.cluster_shape),
        ] {
            shape.map_or(Ok(()), |[x, y, z]| write!(f, " {word} {x} {y} {z}"))?;
        }
        for (word, number) in [
            ("min_blocks", bounds.min_blocks),
            ("max_registers", bounds.max_registers),
            ("max_cluster_blocks", bounds.max_cluster_blocks),
        ] {
            number.map_or(Ok(()), |number| write!(f, " {word} {number}"))?;
        }
        if let Some(name) = &self.function.source_name {
            write!(f, " source_name {}", quoted(name))?;
        }
        if !self.function.source_params.is_empty() {
            let params = joined(&self.function.source_params, |param| {
                let pointee = param.pointee.map(|scalar| format!(" to {}", scalar.word())).unwrap_or_default();
                format!("{} {}{pointee}", quoted(&param.type_text), quoted(&param.name))
            });
            write!(f, " source_params({params})")?;
        }
        Ok(())
    }

    /// The label, the instructions and the terminator, on a line each.
    pub fn block(&self, block: Block) -> String {
        let data = &self.function[block];
        let mut text = format!("b{}", index(block));
        if !data.params.is_empty() {
            let params =
                joined(&data.params, |&param| format!("v{}: {}", index(param), self.function[param].ty.word()));
            let _ = write!(text, "({params})");
        }
        match data.unroll {
            Unroll::Auto => {}
            Unroll::Never => text += " unroll never",
            Unroll::Full => text += " unroll full",
            Unroll::Times(times) => text += &format!(" unroll {times}"),
        }
        text += if self.function.last_block == Some(block) { " last:\n" } else { ":\n" };
        for line in data.insts.iter().map(|&inst| self.inst(inst)).chain([self.end(&data.end)]) {
            let _ = writeln!(text, "    {}", line.trim_end());
        }
        text
    }

    pub fn value(&self, value: Value) -> String {
        let Inst { op, ty, .. } = self.function[value];
        match op {
            Op::Const(bits) => literal(ty, bits),
            Op::Undef => format!("undef:{}", ty.word()),
            Op::GlobalAddr(global) => self.symbols.globals[index(global)].clone(),
            Op::FuncAddr(function) => self.symbols.functions[index(function)].clone(),
            Op::SlotAddr(slot) => format!("slot{}", index(slot)),
            Op::ParamAddr(position) => format!("param{position}"),
            _ => format!("v{}", index(value)),
        }
    }

    fn values(&self, values: &[Value]) -> String {
        joined(values, |&value| self.value(value))
    }

    pub fn inst(&self, value: Value) -> String {
        let inst = &self.function[value];
        let text = format!("{}{} {}", self.op(inst), flags(".", &[(inst.no_overflow, "nsw")]), self.values(&inst.args));
        match inst.ty {
            Type::Void => text,
            ty => format!("v{}: {} = {text}", index(value), ty.word()),
        }
    }

    fn op(&self, inst: &Inst) -> String {
        let sign = |signed| if signed { "s" } else { "u" };
        match inst.op {
            Op::Extract(position) => format!("extract.{position}"),
            Op::Get(variable) => format!("get.{}", index(variable)),
            Op::Set(variable) => format!("set.{}", index(variable)),
            Op::Int(op) => op.word().into(),
            Op::IntUnary(op) => op.word().into(),
            Op::PtrAdd => "ptradd".into(),
            Op::MulWide { signed } => format!("{}mulwide", sign(signed)),
            Op::AddCarry => "addcarry".into(),
            Op::SubBorrow => "subborrow".into(),
            Op::Compare(cond) => format!("compare.{}", cond.word()),
            Op::Float(op, mode) => format!("{}{}", op.word(), mode_text(mode)),
            Op::FloatCompare { cond, ftz } => format!("fcompare.{}{}", cond.word(), flags(".", &[(ftz, "ftz")])),
            Op::Select => "select".into(),
            Op::Extend { signed } => format!("{}extend", sign(signed)),
            Op::Truncate => "truncate".into(),
            Op::SignExtendLow(bits) => format!("sextendlow.{bits}"),
            Op::Pack => "pack".into(),
            Op::High => "high".into(),
            Op::Bitcast => "bitcast".into(),
            Op::IntToFloat { signed, mode } => format!("{}tofloat{}", sign(signed), mode_text(mode)),
            Op::FloatToInt { signed, mode } => format!("floatto{}{}", sign(signed), mode_text(mode)),
            Op::FloatResize(mode) => format!("fresize{}", mode_text(mode)),
            Op::ToGeneric(space) => format!("togeneric.{}", space.word()),
            Op::FromGeneric(space) => format!("fromgeneric.{}", space.word()),
            Op::Load(access) => format!("load{}", access_text(access)),
            Op::Store(access) => format!("store{}", access_text(access)),
            Op::Atomic(op, access) => format!("atomic.{}{}", op.word(), access_text(access)),
            Op::Fence(order, scope) => format!("fence.{}.{}", order.word(), scope.word()),
            Op::CompilerFence => "compilerfence".into(),
            Op::IsHardQuotient => "ishardquotient".into(),
            Op::HasDiverged => "hasdiverged".into(),
            Op::LoadAndLock(scalar) => format!("loadandlock.{}", scalar.word()),
            Op::StoreAndUnlock => "storeandunlock".into(),
            Op::Copy { size, align, to, from } => format!("copy.{}.{}<{size}, {align}>", to.word(), from.word()),
            Op::Clear { size, align, space } => format!("clear.{}<{size}, {align}>", space.word()),
            Op::Special(Special::ThreadIdx(axis)) => format!("threadidx.{}", axis.word()),
            Op::Special(Special::BlockDim(axis)) => format!("blockdim.{}", axis.word()),
            Op::Special(Special::BlockIdx(axis)) => format!("blockidx.{}", axis.word()),
            Op::Special(Special::GridDim(axis)) => format!("griddim.{}", axis.word()),
            Op::Special(Special::LaneId) => "laneid".into(),
            Op::Barrier => "barrier".into(),
            Op::Call(callee) => format!("call {}", self.symbols.functions[index(callee)]),
            Op::CallIndirect(id) => format!("callindirect{}", signature_text(self.function.indirect_signature(id))),
            Op::Opaque(id) => opaque_text(self.function.opaque(id)),
            // These stand in no block, so they are only seen here in IR that the verifier refuses.
            Op::Const(_)
            | Op::Undef
            | Op::GlobalAddr(_)
            | Op::FuncAddr(_)
            | Op::SlotAddr(_)
            | Op::ParamAddr(_)
            | Op::BlockParam => format!("{:?}", inst.op),
        }
    }

    pub fn end(&self, end: &Terminator) -> String {
        let edge = |edge: &Edge| match edge.args[..] {
            [] => format!("b{}", index(edge.to)),
            _ => format!("b{}({})", index(edge.to), self.values(&edge.args)),
        };
        match end {
            Terminator::Jump(to) => format!("jump {}", edge(to)),
            Terminator::Branch(condition, edges) => {
                format!("branch {}, {}", self.value(*condition), joined(edges, edge))
            }
            Terminator::Return(values) => format!("return {}", self.values(values)),
            Terminator::Exit => "exit".into(),
            Terminator::Trap => "trap".into(),
            Terminator::Unreachable => "unreachable".into(),
        }
    }
}

fn literal(ty: Type, bits: u64) -> String {
    let single = f32::from_bits(bits as u32);
    let double = f64::from_bits(bits);
    match ty {
        Type::Pred => (bits != 0).to_string(),
        Type::I32 => ty.signed(bits).to_string(),
        Type::I16 | Type::I64 => format!("{}:{}", ty.signed(bits), ty.word()),
        Type::F32 if single.is_finite() => format!("{single:?}"),
        Type::F64 if double.is_finite() => format!("{double:?}:f64"),
        _ => format!("{bits:#x}:{}", ty.word()),
    }
}

fn signature_text(signature: &Signature) -> String {
    let kinds = |kinds: &[ParamKind]| {
        joined(kinds, |kind| match kind {
            ParamKind::Scalar(scalar) => scalar.word().into(),
            ParamKind::Pointer { restrict: true } => "restrict pointer".into(),
            ParamKind::Pointer { restrict: false } => "pointer".into(),
            ParamKind::Pred => "pred".into(),
            ParamKind::Bytes { size, align } => format!("bytes<{size}, {align}>"),
        })
    };
    match signature.results[..] {
        [] => format!("({})", kinds(&signature.params)),
        _ => format!("({}) -> ({})", kinds(&signature.params), kinds(&signature.results)),
    }
}

fn mode_text(mode: FloatMode) -> String {
    let rounding = (mode.rounding != Rounding::Nearest, mode.rounding.word());
    flags(".", &[rounding, (mode.ftz, "ftz"), (mode.saturate, "sat"), (mode.fuse, "fuse")])
}

fn access_text(access: Access) -> String {
    let is_ordered = access.order != Order::Weak;
    let words = [
        (true, access.space.word()),
        (is_ordered, access.order.word()),
        (is_ordered, access.scope.word()),
        (access.volatile, "volatile"),
        (access.read_only, "nc"),
        (access.lanes == 2, "v2"),
        (access.lanes == 4, "v4"),
        (true, access.scalar.word()),
    ];
    let mut text = flags(".", &words);
    if u32::from(access.align) != access.bytes() {
        let _ = write!(text, ".align.{}", access.align);
    }
    if access.offset != 0 {
        let _ = write!(text, "[{:+}]", access.offset);
    }
    text
}

fn opaque_text(opaque: &Opaque) -> String {
    let Opaque { opcode, operands, results, effects, divergent, need } = opaque;
    let mut text = format!("ptx {opcode}({})", joined(operands, operand_text));
    if results.len() > 1 {
        let _ = write!(text, " -> ({})", joined(results, |ty| ty.word().into()));
    }
    let Effects { reads, writes, volatile, convergent } = *effects;
    let set = [
        (reads, "reads"),
        (writes, "writes"),
        (volatile, "volatile"),
        (convergent, "convergent"),
        (*divergent, "divergent"),
    ];
    text += &flags(" ", &set);
    if *need != Need::BASELINE {
        let _ = write!(text, " needs({}, {})", need.arch, need.version);
    }
    text
}

fn operand_text(operand: &OpaqueOperand) -> String {
    match operand {
        OpaqueOperand::Result(position) => format!("out{position}"),
        OpaqueOperand::Arg(position) => format!("reg{position}"),
        OpaqueOperand::ArgOrConst(position) => format!("arg{position}"),
        OpaqueOperand::Pinned(variable) => format!("var{}", index(*variable)),
        OpaqueOperand::Int(number) => number.to_string(),
        OpaqueOperand::Single(bits) => format!("0f{bits:08X}"),
        OpaqueOperand::Double(bits) => format!("0d{bits:016X}"),
        OpaqueOperand::Special(name, None) => name.to_string(),
        OpaqueOperand::Special(name, Some(axis)) => format!("{name}.{}", axis.word()),
        OpaqueOperand::Sink => "_".into(),
        OpaqueOperand::Not(inner) => format!("not({})", operand_text(inner)),
        OpaqueOperand::Minus(inner) => format!("minus({})", operand_text(inner)),
        OpaqueOperand::Selected(inner, selector) => format!("part.{selector}({})", operand_text(inner)),
        OpaqueOperand::Staged(inner) => format!("staged({})", operand_text(inner)),
        OpaqueOperand::Pair(parts) => format!("pair({})", joined(&**parts, operand_text)),
        OpaqueOperand::Vector(parts) => format!("vector({})", joined(parts, operand_text)),
        OpaqueOperand::Address(parts, 0) => format!("address({})", joined(parts, operand_text)),
        OpaqueOperand::Address(parts, offset) => format!("address[{offset:+}]({})", joined(parts, operand_text)),
    }
}
