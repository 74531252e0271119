//! Reads a module from its text, and verifies it.
//!
//! A first scan numbers the symbols, so that they can be used before they are declared. Values and blocks keep the
//! numbers that the text gives them, and the unused numbers in between become dead entries of the arenas.

use std::fmt;
use std::str::FromStr;

use gpuc_base::{AddressSize, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::read_op::{operation, signature};
use super::scanner::{Result, Scanner, hexadecimal_bytes};
use crate::*;

/// The entries that a module's arenas may have, besides one for each byte of its text.
const MAX_ENTRIES: usize = 1 << 22;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadError {
    /// Counted from 1. For a fault that the verifier finds, it is the line of the function's heading.
    pub line: usize,
    pub message: String,
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for ReadError {}

impl FromStr for Module {
    type Err = ReadError;

    fn from_str(text: &str) -> std::result::Result<Module, ReadError> {
        let lines = (1..).zip(text.lines().map(Scanner::new)).filter(|(_, line)| !line.is_at_end());
        let lines: Vec<Line> = lines.collect();
        let mut reader = Reader { entries_left: MAX_ENTRIES + text.len(), ..Reader::default() };
        match reader.module(&lines) {
            Ok(()) => Ok(reader.module),
            Err(message) => Err(ReadError { line: reader.line_number, message }),
        }
    }
}

/// A line that is not empty, with its number.
type Line<'a> = (usize, Scanner<'a>);

/// A name, and the number after its `#`.
type SymbolName = (String, u32);

#[derive(Clone, Copy)]
enum Symbol {
    Function(FuncId),
    Global(GlobalId),
}

#[derive(Default)]
struct Reader {
    module: Module,
    symbols: FxHashMap<SymbolName, Symbol>,
    entries_left: usize,
    /// The line that an error is reported at.
    line_number: usize,
}

fn symbol_name(line: &mut Scanner) -> Result<SymbolName> {
    line.expect("@")?;
    let name = if line.starts_with("\"") { line.string()? } else { line.word().to_owned() };
    Ok((name, if line.eat("#") { line.integer()? } else { 0 }))
}

/// Reads `: 16 bytes, align 4`.
fn layout<T: FromStr>(line: &mut Scanner) -> Result<(T, u32)> {
    line.expect(":")?;
    let size = line.integer()?;
    for text in ["bytes", ",", "align"] {
        line.expect(text)?;
    }
    Ok((size, line.integer()?))
}

impl Reader {
    fn module(&mut self, mut lines: &[Line]) -> Result<()> {
        if let Some(&(number, mut first)) = lines.first()
            && first.eat("addresses")
        {
            self.line_number = number;
            self.module.address_size = first.require("32 or 64", |ahead| match ahead.word() {
                "32" => Some(AddressSize::Bits32),
                "64" => Some(AddressSize::Bits64),
                _ => None,
            })?;
            first.expect_end()?;
            lines = &lines[1..];
        }
        let mut globals = Vec::new();
        let mut bodies = Vec::new();
        while let Some((&(number, mut line), rest)) = lines.split_first() {
            self.line_number = number;
            lines = rest;
            match self.declare(&mut line)? {
                Symbol::Global(id) => globals.push((number, line, id)),
                Symbol::Function(id) if line.eat("{") => {
                    line.expect_end()?;
                    let length =
                        rest.iter().position(|(_, line)| line.starts_with("}")).ok_or("this `{` has no `}`")?;
                    bodies.push((number, &rest[..=length], id));
                    lines = &rest[length + 1..];
                }
                Symbol::Function(_) => line.expect_end()?,
            }
        }
        for (number, mut line, id) in globals {
            self.line_number = number;
            self.module.globals[id].addresses = self.addresses(&mut line)?;
        }
        for (number, lines, id) in bodies {
            let mut function = self.module.functions[id].clone();
            self.line_number = number;
            self.body(&mut function, lines)?;
            self.line_number = number;
            verify_function(&function, Some(&self.module)).map_err(|fault| format!("the IR is wrong {fault}"))?;
            self.module.functions[id] = function;
        }
        Ok(())
    }

    /// Reads the heading of a function or a variable, up to the first part that can name another symbol.
    fn declare(&mut self, line: &mut Scanner) -> Result<Symbol> {
        let linkage = line.spelled()?;
        let is_kernel = line.eat("kernel");
        let space = if is_kernel || line.eat("function") { None } else { Some(line.spelled()?) };
        let name = symbol_name(line)?;
        let symbol = if let Some(space) = space {
            let (size, align) = layout(line)?;
            let mut global = Global { linkage, ..Global::new(&name.0, space, size, align) };
            global_attributes(line, &mut global)?;
            Symbol::Global(self.module.globals.alloc(global))
        } else {
            let mut function = Function::new(&name.0, signature(line)?, self.module.address_size);
            function.linkage = linkage;
            function.is_kernel = is_kernel;
            function_attributes(line, &mut function)?;
            Symbol::Function(self.module.functions.alloc(function))
        };
        match self.symbols.insert(name.clone(), symbol) {
            None => Ok(symbol),
            Some(_) => Err(format!("`@{}` is declared twice", name.0)),
        }
    }

    fn symbol(&self, line: &mut Scanner) -> Result<Symbol> {
        let name = symbol_name(line)?;
        self.symbols.get(&name).copied().ok_or_else(|| format!("`@{}` is not declared", name.0))
    }

    /// Reads the addresses in a variable's initial value, which end its line.
    fn addresses(&self, line: &mut Scanner) -> Result<Vec<AddressInit>> {
        let mut addresses = Vec::new();
        while line.eat("at") {
            let offset = line.integer()?;
            line.expect("=")?;
            let is_generic = line.eat("generic");
            let target = match self.symbol(line)? {
                Symbol::Global(id) if is_generic => AddressTarget::Generic(id),
                Symbol::Global(id) => AddressTarget::InSpace(id),
                Symbol::Function(_) if is_generic => return Err("a function has no generic address".into()),
                Symbol::Function(id) => AddressTarget::Function(id),
            };
            addresses.push(AddressInit { offset, target, addend: line.integer()? });
        }
        line.expect_end()?;
        Ok(addresses)
    }

    /// Makes the arenas long enough for every value and block that the lines define.
    fn reserve(&mut self, function: &mut Function, lines: &[Line]) -> Result<()> {
        let mut values = 0;
        let mut blocks = 0;
        for &(_, mut line) in lines {
            if let Some(number) = line.numbered("v") {
                values = values.max(number as usize + 1);
            } else if let Some(number) = line.numbered("b") {
                blocks = blocks.max(number as usize + 1);
                // An error in the parameters is reported when the label is read in earnest.
                for (number, _) in line.list(definition).unwrap_or_default() {
                    values = values.max(number as usize + 1);
                }
            }
        }
        let entries_left = self.entries_left.checked_sub(values + blocks);
        self.entries_left = entries_left.ok_or("the numbers of this function's values or blocks are too large")?;
        function.insts.alloc_many((0..values).map(|_| Inst::new(Op::BlockParam, Type::Void, &[], Span::NONE)));
        function.blocks.alloc_many((0..blocks).map(|_| BlockData::default()));
        Ok(())
    }

    /// `lines` end with that of the closing brace.
    fn body(&mut self, function: &mut Function, lines: &[Line]) -> Result<()> {
        self.reserve(function, lines)?;
        let mut body =
            Body { value_count: function.insts.len(), function, defined_blocks: FxHashSet::default(), open: None };
        let mut edges = Vec::new();
        for &(number, mut line) in lines {
            self.line_number = number;
            if let Some(block) = body.open {
                match self.terminator(&mut line, &mut body)? {
                    Some(end) => {
                        edges.extend(end.edges().iter().map(|edge| (number, edge.to)));
                        body.function[block].end = end;
                        body.open = None;
                    }
                    None => {
                        let inst = self.instruction(&mut line, &mut body)?;
                        body.function[block].insts.push(inst);
                    }
                }
            } else if body.defined_blocks.is_empty() || !line.eat("}") {
                body.declaration_or_label(&mut line)?;
            }
            line.expect_end()?;
        }
        match edges.into_iter().find(|(_, to)| !body.defined_blocks.contains(to)) {
            None => Ok(()),
            Some((number, to)) => {
                self.line_number = number;
                Err(format!("`b{}` is not defined", index(to)))
            }
        }
    }

    fn instruction(&self, line: &mut Scanner, body: &mut Body) -> Result<Value> {
        let result = if line.starts_with("v") { Some(definition(line)?) } else { None };
        if result.is_some() {
            line.expect("=")?;
        }
        let ty = result.map_or(Type::Void, |(_, ty)| ty);
        let op = if line.eat("call") {
            let Symbol::Function(callee) = self.symbol(line)? else { return Err("a variable cannot be called".into()) };
            Op::Call(callee)
        } else {
            operation(line, body.function, ty)?
        };
        let no_overflow = line.eat(".nsw");
        let inst = Inst { no_overflow, ..Inst::new(op, ty, &self.values(line, body)?, Span::NONE) };
        match result {
            Some((number, _)) => body.define(number, inst),
            None => Ok(body.function.insts.alloc(inst)),
        }
    }

    fn terminator(&self, line: &mut Scanner, body: &mut Body) -> Result<Option<Terminator>> {
        let start = *line;
        Ok(Some(match line.word() {
            "jump" => Terminator::Jump(self.edge(line, body)?),
            "branch" => {
                let condition = self.value(line, body)?;
                let mut edge = || line.expect(",").and_then(|()| self.edge(line, body));
                Terminator::Branch(condition, [edge()?, edge()?])
            }
            "return" => Terminator::Return(self.values(line, body)?),
            "exit" => Terminator::Exit,
            "trap" => Terminator::Trap,
            "unreachable" => Terminator::Unreachable,
            _ => {
                *line = start;
                return Ok(None);
            }
        }))
    }

    fn edge(&self, line: &mut Scanner, body: &mut Body) -> Result<Edge> {
        let to = id(line.require("a block", |ahead| ahead.numbered("b"))? as usize);
        let args = if line.starts_with("(") { line.list(|line| self.value(line, body))? } else { Vec::new() };
        Ok(Edge { to, args: args.into() })
    }

    /// Reads values up to the end of the line.
    fn values(&self, line: &mut Scanner, body: &mut Body) -> Result<Args> {
        let mut values = Args::new();
        while !line.is_at_end() {
            if !values.is_empty() {
                line.expect(",")?;
            }
            values.push(self.value(line, body)?);
        }
        Ok(values)
    }

    fn value(&self, line: &mut Scanner, body: &mut Body) -> Result<Value> {
        if let Some(number) = line.numbered("v") {
            return body.numbered_value(number);
        }
        let function = &mut *body.function;
        let (op, ty) = if let Some(number) = line.numbered("slot") {
            if number as usize >= function.slots.len() {
                return Err(format!("`slot{number}` is not declared"));
            }
            (Op::SlotAddr(id(number as usize)), Type::I32)
        } else if let Some(position) = line.numbered("param") {
            (Op::ParamAddr(position), Type::I32)
        } else if line.starts_with("@") {
            match self.symbol(line)? {
                Symbol::Function(id) => (Op::FuncAddr(id), function.address_type(Space::Generic)),
                Symbol::Global(id) => (Op::GlobalAddr(id), function.address_type(self.module.globals[id].space)),
            }
        } else {
            line.require("a value", literal)?
        };
        Ok(function.floating(op, ty))
    }
}

/// A function whose body is being read.
struct Body<'a> {
    function: &'a mut Function,
    /// One more than the greatest number that the text gives to a value.
    value_count: usize,
    defined_blocks: FxHashSet<Block>,
    /// The block that has its label, and not yet its terminator.
    open: Option<Block>,
}

impl Body<'_> {
    fn numbered_value(&self, number: u32) -> Result<Value> {
        if (number as usize) < self.value_count {
            Ok(id(number as usize))
        } else {
            Err(format!("`v{number}` is not defined"))
        }
    }

    fn define(&mut self, number: u32, inst: Inst) -> Result<Value> {
        let value = self.numbered_value(number)?;
        if self.function[value].ty != Type::Void {
            return Err(format!("`v{number}` is defined twice"));
        }
        self.function[value] = inst;
        Ok(value)
    }

    fn declaration_or_label(&mut self, line: &mut Scanner) -> Result<()> {
        let function = &mut *self.function;
        if line.eat(&format!("slot{}", function.slots.len())) {
            let (size, align) = layout(line)?;
            function.slots.alloc(Slot { size, align, declared: Span::NONE });
        } else if line.eat(&format!("var{}", function.variables.len())) {
            line.expect(":")?;
            function.variables.alloc(VariableData {
                ty: line.spelled()?,
                pinned: line.eat("pinned"),
                declared: Span::NONE,
            });
        } else {
            self.label(line)?;
        }
        Ok(())
    }

    fn label(&mut self, line: &mut Scanner) -> Result<()> {
        let number = line.require("a label, or the next slot or variable", |ahead| ahead.numbered("b"))?;
        let block = id(number as usize);
        if self.defined_blocks.is_empty() && number != 0 {
            return Err("the first block must be `b0`".into());
        }
        if !self.defined_blocks.insert(block) {
            return Err(format!("`b{number}` is defined twice"));
        }
        if line.starts_with("(") {
            for (number, ty) in line.list(definition)? {
                let param = self.define(number, Inst::new(Op::BlockParam, ty, &[], Span::NONE))?;
                self.function[block].params.push(param);
            }
        }
        self.function[block].unroll = if line.eat("unroll never") {
            Unroll::Never
        } else if line.eat("unroll full") {
            Unroll::Full
        } else if line.eat("unroll") {
            Unroll::Times(line.integer()?)
        } else {
            Unroll::Auto
        };
        if line.eat("last") {
            self.function.last_block = Some(block);
        }
        self.open = Some(block);
        line.expect(":")
    }
}

/// Reads `v3: i32`.
fn definition(line: &mut Scanner) -> Result<(u32, Type)> {
    let number = line.require("a value's name", |ahead| ahead.numbered("v"))?;
    line.expect(":")?;
    match line.spelled()? {
        Type::Void => Err("a value cannot be `void`".into()),
        ty => Ok((number, ty)),
    }
}

fn literal(line: &mut Scanner) -> Option<(Op, Type)> {
    let text = line.literal();
    let ty = match text {
        "true" | "false" => return Some((Op::Const((text == "true").into()), Type::Pred)),
        _ if line.eat(":") => line.spelled().ok()?,
        "undef" => return None,
        _ if text.contains(['.', 'e']) && !text.starts_with("0x") => Type::F32,
        _ => Type::I32,
    };
    let bits = match ty {
        _ if text == "undef" => return Some((Op::Undef, ty)),
        _ if let Some(digits) = text.strip_prefix("0x") => u64::from_str_radix(digits, 16).ok()?,
        Type::F32 => text.parse::<f32>().ok()?.to_bits().into(),
        Type::F64 => text.parse::<f64>().ok()?.to_bits(),
        _ if ty.is_int() => {
            let number = text.parse::<i64>().ok()?;
            Some(number as u64 & ty.mask()).filter(|&bits| ty.signed(bits) == number)?
        }
        _ => return None,
    };
    (bits & !ty.mask() == 0).then_some((Op::Const(bits), ty))
}

fn global_attributes(line: &mut Scanner, global: &mut Global) -> Result<()> {
    global.is_file_local = line.eat("file_local");
    global.is_merged = line.eat("merged");
    global.immutable = line.eat("immutable");
    global.managed = line.eat("managed");
    if line.eat("handle") {
        let field = |line: &mut Scanner| {
            let name = line.string()?;
            line.expect("=")?;
            Ok((name, line.string()?))
        };
        global.handle = Some(Handle { kind: line.spelled()?, fields: line.list(field)? });
    }
    if line.eat("data") {
        global.bytes = hexadecimal_bytes(line.word())?;
    }
    Ok(())
}

fn function_attributes(line: &mut Scanner, function: &mut Function) -> Result<()> {
    let shape = |line: &mut Scanner| Ok::<_, String>(Some([line.integer()?, line.integer()?, line.integer()?]));
    let source_param = |line: &mut Scanner| {
        let type_text = line.string()?;
        let name = line.string()?;
        Ok(SourceParam { name, type_text, pointee: if line.eat("to") { Some(line.spelled()?) } else { None } })
    };
    while !line.is_at_end() && !line.starts_with("{") {
        let start = *line;
        match line.word() {
            "file_local" => function.is_file_local = true,
            "merged" => function.is_merged = true,
            "built_in" => function.built_in = true,
            "inline" => function.inline = line.spelled()?,
            "explicit_cluster" => function.bounds.explicit_cluster = true,
            "max_threads" => function.bounds.max_threads = shape(line)?,
            "required_threads" => function.bounds.required_threads = shape(line)?,
            "cluster_shape" => function.bounds.cluster_shape = shape(line)?,
            "min_blocks" => function.bounds.min_blocks = Some(line.integer()?),
            "max_registers" => function.bounds.max_registers = Some(line.integer()?),
            "max_cluster_blocks" => function.bounds.max_cluster_blocks = Some(line.integer()?),
            "source_name" => function.source_name = Some(line.string()?),
            "source_params" => function.source_params = line.list(source_param)?,
            _ => return start.expected("an attribute of a function"),
        }
    }
    Ok(())
}
