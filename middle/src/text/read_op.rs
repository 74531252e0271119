//! Reads the operation of an instruction: all that stands between the `=` and the arguments.

use gpuc_base::{Arch, PtxVersion};
use gpuc_isa_ptx::{Need, Selector, SpecialName, TypedOpcode};

use super::scanner::{Result, Scanner};
use super::spelling::Spelled;
use crate::*;

/// How deeply the operands of a `ptx` instruction may nest.
const MAX_OPERAND_DEPTH: u32 = 16;

/// Reads any operation but a direct call. `ty` is the type of its result.
pub fn operation(line: &mut Scanner, function: &mut Function, ty: Type) -> Result<Op> {
    let start = *line;
    let word = line.word();
    let signed = word.starts_with('s');
    Ok(match word {
        _ if let Some(op) = IntOp::from_word(word) => Op::Int(op),
        _ if let Some(op) = IntUnary::from_word(word) => Op::IntUnary(op),
        _ if let Some(op) = FloatOp::from_word(word) => Op::Float(op, float_mode(line)),
        "extract" => Op::Extract(number_suffix(line)?),
        "get" => Op::Get(variable(line, function)?),
        "set" => Op::Set(variable(line, function)?),
        "ptradd" => Op::PtrAdd,
        "smulwide" | "umulwide" => Op::MulWide { signed },
        "addcarry" => Op::AddCarry,
        "subborrow" => Op::SubBorrow,
        "compare" => Op::Compare(line.suffix()?),
        "fcompare" => Op::FloatCompare { cond: line.suffix()?, ftz: line.eat(".ftz") },
        "select" => Op::Select,
        "sextend" | "uextend" => Op::Extend { signed },
        "truncate" => Op::Truncate,
        "sextendlow" => Op::SignExtendLow(number_suffix(line)?),
        "pack" => Op::Pack,
        "high" => Op::High,
        "bitcast" => Op::Bitcast,
        "stofloat" | "utofloat" => Op::IntToFloat { signed, mode: float_mode(line) },
        "floattos" | "floattou" => Op::FloatToInt { signed: word == "floattos", mode: float_mode(line) },
        "fresize" => Op::FloatResize(float_mode(line)),
        "togeneric" => Op::ToGeneric(line.suffix()?),
        "fromgeneric" => Op::FromGeneric(line.suffix()?),
        "load" => Op::Load(access(line)?),
        "store" => Op::Store(access(line)?),
        "atomic" => Op::Atomic(line.suffix()?, access(line)?),
        "fence" => Op::Fence(line.suffix()?, line.suffix()?),
        "compilerfence" => Op::CompilerFence,
        "ishardquotient" => Op::IsHardQuotient,
        "hasdiverged" => Op::HasDiverged,
        "loadandlock" => Op::LoadAndLock(line.suffix()?),
        "storeandunlock" => Op::StoreAndUnlock,
        "copy" => {
            let to = line.suffix()?;
            let from = line.suffix()?;
            let (size, align) = size_and_alignment(line)?;
            Op::Copy { size, align, to, from }
        }
        "clear" => {
            let space = line.suffix()?;
            let (size, align) = size_and_alignment(line)?;
            Op::Clear { size, align, space }
        }
        "threadidx" => Op::Special(Special::ThreadIdx(line.suffix()?)),
        "blockdim" => Op::Special(Special::BlockDim(line.suffix()?)),
        "blockidx" => Op::Special(Special::BlockIdx(line.suffix()?)),
        "griddim" => Op::Special(Special::GridDim(line.suffix()?)),
        "laneid" => Op::Special(Special::LaneId),
        "barrier" => Op::Barrier,
        "callindirect" => Op::CallIndirect(function.add_signature(signature(line)?)),
        "ptx" => Op::Opaque(function.add_opaque(opaque(line, ty)?)),
        _ => return start.expected("an operation"),
    })
}

fn number_suffix<T: std::str::FromStr>(line: &mut Scanner) -> Result<T> {
    line.expect(".")?;
    line.integer()
}

fn variable(line: &mut Scanner, function: &Function) -> Result<Variable> {
    match number_suffix(line)? {
        number if number < function.variables.len() => Ok(id(number)),
        number => Err(format!("`var{number}` is not declared")),
    }
}

fn float_mode(line: &mut Scanner) -> FloatMode {
    FloatMode {
        rounding: line.optional_suffix().unwrap_or_default(),
        ftz: line.eat(".ftz"),
        saturate: line.eat(".sat"),
        fuse: line.eat(".fuse"),
    }
}

fn access(line: &mut Scanner) -> Result<Access> {
    let mut access = Access::new(line.suffix()?, Scalar::U8);
    if let Some(order) = line.optional_suffix() {
        access.order = order;
        access.scope = line.suffix()?;
    }
    access.volatile = line.eat(".volatile");
    access.read_only = line.eat(".nc");
    if line.eat(".v2") {
        access.lanes = 2;
    } else if line.eat(".v4") {
        access.lanes = 4;
    }
    access.scalar = line.suffix()?;
    access.align = if line.eat(".align") { number_suffix(line)? } else { access.bytes() as u8 };
    access.offset = offset(line)?;
    Ok(access)
}

/// Reads `[+4]`, which may be left out.
fn offset<T: std::str::FromStr + Default>(line: &mut Scanner) -> Result<T> {
    if !line.eat("[") {
        return Ok(T::default());
    }
    let offset = line.integer()?;
    line.expect("]")?;
    Ok(offset)
}

/// Reads `<size, alignment>`.
fn size_and_alignment<T: std::str::FromStr>(line: &mut Scanner) -> Result<(u32, T)> {
    line.expect("<")?;
    let size = line.integer()?;
    line.expect(",")?;
    let align = line.integer()?;
    line.expect(">")?;
    Ok((size, align))
}

pub fn signature(line: &mut Scanner) -> Result<Signature> {
    let params = line.list(param_kind)?;
    let results = if line.eat("->") { line.list(param_kind)? } else { Vec::new() };
    Ok(Signature { params, results })
}

fn param_kind(line: &mut Scanner) -> Result<ParamKind> {
    Ok(if line.eat("restrict pointer") {
        ParamKind::Pointer { restrict: true }
    } else if line.eat("pointer") {
        ParamKind::Pointer { restrict: false }
    } else if line.eat("pred") {
        ParamKind::Pred
    } else if line.eat("bytes") {
        let (size, align) = size_and_alignment(line)?;
        ParamKind::Bytes { size, align }
    } else {
        ParamKind::Scalar(line.spelled()?)
    })
}

fn opaque(line: &mut Scanner, ty: Type) -> Result<Opaque> {
    let opcode = line.require("a PTX opcode", |ahead| TypedOpcode::parse(ahead.take_while(|letter| letter != '(')))?;
    let operands = line.list(|line| operand(line, MAX_OPERAND_DEPTH))?;
    let results = match ty {
        Type::Void => Vec::new(),
        Type::Tuple => line.expect("->").and_then(|()| line.list(Scanner::spelled))?,
        only => vec![only],
    };
    let effects = Effects {
        reads: line.eat("reads"),
        writes: line.eat("writes"),
        volatile: line.eat("volatile"),
        convergent: line.eat("convergent"),
    };
    let divergent = line.eat("divergent");
    let need = if line.eat("needs") { need(line)? } else { Need::BASELINE };
    Ok(Opaque { opcode, operands, results, effects, divergent, need })
}

/// Reads `(sm_90a, 8.0)`.
fn need(line: &mut Scanner) -> Result<Need> {
    line.expect("(")?;
    let arch = line.require("an architecture", |ahead| Arch::parse(ahead.word()))?;
    line.expect(",")?;
    let version = line.require("a PTX version", |ahead| {
        let (major, minor) = ahead.literal().split_once('.').filter(|(_, minor)| minor.len() == 1)?;
        [major, minor].concat().parse().ok().map(PtxVersion)
    })?;
    line.expect(")")?;
    Ok(Need { arch, version })
}

fn operand(line: &mut Scanner, depth: u32) -> Result<OpaqueOperand> {
    if let Some(leaf) = line.attempt(leaf_operand) {
        return Ok(leaf);
    }
    let depth = depth.checked_sub(1).ok_or("the operands are nested too deeply")?;
    let parts = |line: &mut Scanner| line.list(|line| operand(line, depth));
    let only = |line: &mut Scanner| exactly(parts(line)?).map(|[only]| Box::new(only));
    let start = *line;
    Ok(match line.word() {
        "not" => OpaqueOperand::Not(only(line)?),
        "minus" => OpaqueOperand::Minus(only(line)?),
        "staged" => OpaqueOperand::Staged(only(line)?),
        "part" => {
            line.expect(".")?;
            let selector = line.require("a selector", |ahead| Selector::parse(ahead.word()))?;
            OpaqueOperand::Selected(only(line)?, selector)
        }
        "pair" => OpaqueOperand::Pair(Box::new(exactly(parts(line)?)?)),
        "vector" => OpaqueOperand::Vector(parts(line)?),
        "address" => {
            let offset = offset(line)?;
            OpaqueOperand::Address(parts(line)?, offset)
        }
        _ => return start.expected("an operand"),
    })
}

fn exactly<const N: usize>(parts: Vec<OpaqueOperand>) -> Result<[OpaqueOperand; N]> {
    parts
        .try_into()
        .map_err(|parts: Vec<_>| format!("the parentheses hold {} operands, and must hold {N}", parts.len()))
}

fn leaf_operand(line: &mut Scanner) -> Option<OpaqueOperand> {
    if line.starts_with("%") {
        return Some(OpaqueOperand::Special(SpecialName::parse(line.word())?, line.optional_suffix()));
    }
    let word = line.literal();
    Some(match word {
        "_" => OpaqueOperand::Sink,
        _ if let Some(number) = word.strip_prefix("out") => OpaqueOperand::Result(number.parse().ok()?),
        _ if let Some(number) = word.strip_prefix("reg") => OpaqueOperand::Arg(number.parse().ok()?),
        _ if let Some(number) = word.strip_prefix("arg") => OpaqueOperand::ArgOrConst(number.parse().ok()?),
        _ if let Some(number) = word.strip_prefix("var") => {
            OpaqueOperand::Pinned(id(number.parse::<u32>().ok()? as usize))
        }
        _ if let Some(digits) = word.strip_prefix("0f") => OpaqueOperand::Single(u32::from_str_radix(digits, 16).ok()?),
        _ if let Some(digits) = word.strip_prefix("0d") => OpaqueOperand::Double(u64::from_str_radix(digits, 16).ok()?),
        _ => OpaqueOperand::Int(word.parse().ok()?),
    })
}
