//! Replaces instructions by sequences of IR, which may have several blocks.

use gpuc_base::Span;
use gpuc_middle::*;

/// Calls `expand` in place of each instruction that passes `test`, with the extracts that follow that instruction.
/// Returns whether there was any.
pub fn expand_where(
    function: &mut Function,
    test: impl Fn(&Function, &Inst) -> bool,
    mut expand: impl FnMut(&mut Writer, Value, &[Value]),
) -> bool {
    let has_any = |&block: &Block| function[block].insts.iter().any(|&inst| test(function, &function[inst]));
    let blocks: Vec<Block> = analysis::Cfg::reachable(function).filter(has_any).collect();
    for &block in &blocks {
        let mut insts = std::mem::take(&mut function[block].insts).into_iter().peekable();
        let end = std::mem::take(&mut function[block].end);
        let end_span = function[block].end_span;
        let mut writer = Writer { function, block, span: end_span };
        while let Some(inst) = insts.next() {
            if !test(writer.function, &writer.function[inst]) {
                writer.function.blocks[writer.block].insts.push(inst);
                continue;
            }
            writer.span = writer.function[inst].span;
            let is_extract = |&next: &Value| matches!(writer.function[next].op, Op::Extract(_));
            let parts: Args = std::iter::from_fn(|| insts.next_if(is_extract)).collect();
            expand(&mut writer, inst, &parts);
        }
        writer.span = end_span;
        writer.end(end);
    }
    !blocks.is_empty()
}

/// Adds code at the end of a block.
pub struct Writer<'a> {
    pub function: &'a mut Function,
    pub block: Block,
    pub span: Span,
}

impl Writer<'_> {
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.function.insts.alloc(Inst::new(op, ty, args, self.span));
        self.function[self.block].insts.push(value);
        value
    }

    /// An operation whose result has the type of its first operand.
    pub fn int(&mut self, op: IntOp, a: Value, b: Value) -> Value {
        self.emit(Op::Int(op), self.function[a].ty, &[a, b])
    }

    pub fn int_with(&mut self, op: IntOp, a: Value, bits: u64) -> Value {
        let b = self.function.constant(if op.is_shift() { Type::I32 } else { self.function[a].ty }, bits);
        self.int(op, a, b)
    }

    pub fn bitcast(&mut self, value: Value, to: Type) -> Value {
        if self.function[value].ty == to { value } else { self.emit(Op::Bitcast, to, &[value]) }
    }

    pub fn choose(&mut self, cond: IntCond, compared: [Value; 2], [yes, no]: [Value; 2]) -> Value {
        let holds = self.emit(Op::Compare(cond), Type::Pred, &compared);
        self.emit(Op::Select, self.function[yes].ty, &[holds, yes, no])
    }

    /// Moves the last instruction into the place of `value`, so that the users of that need no change.
    pub fn end_as(&mut self, value: Value) {
        if let Some(last) = self.function[self.block].insts.pop() {
            self.function[value] = self.function[last].clone();
            self.function[self.block].insts.push(value);
        }
    }

    pub fn end(&mut self, end: Terminator) {
        let block = &mut self.function[self.block];
        block.end = end;
        block.end_span = self.span;
    }

    pub fn jump(&mut self, to: Block, args: &[Value]) {
        self.end(Terminator::Jump(Edge { to, args: Args::from_slice(args) }));
    }

    /// Branches on `condition`, and continues in the block for true. Returns the block for false.
    pub fn fork(&mut self, condition: Value) -> Block {
        let sides = [self.function.add_block(), self.function.add_block()];
        self.end(Terminator::Branch(condition, sides.map(Edge::new)));
        self.block = sides[0];
        sides[1]
    }

    /// A new block whose parameters take the place of `values`, so that their users need no change.
    pub fn join_as(&mut self, values: &[Value]) -> Block {
        let join = self.function.add_block();
        for &value in values {
            self.function[value] = Inst::new(Op::BlockParam, self.function[value].ty, &[], Span::NONE);
            self.function[join].params.push(value);
        }
        join
    }
}
