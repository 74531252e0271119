//! Lowers statements, and the clean-ups that run when control leaves them.
//!
//! Clean-ups are duplicated on each exit. `guards` is a stack with one entry for each open `Guarded` statement, and
//! each label records its own depth in that stack. A jump or a return emits the entries above its target's depth,
//! innermost first. The front ends must have refused any jump into a `Guarded` statement.
//!
//! A temporary may be constructed on only some paths, so it gets a flag. The end of the full expression tests the flags
//! in reverse order, and runs the destructors. The resulting IR has only ordinary calls and branches.

use gpuc_base::{Span, with_stack};
use gpuc_middle::{self as ir, Args, Block, Inst, Op, index};

use super::Lowering;
use super::lvalue::Lvalue;
use crate::entity::{Label, VariableId};
use crate::lint::{Region, Test};
use crate::tree::{Expr, Loop, Stmt, Switch};
use crate::types::Repr;

impl<'a> Lowering<'_, 'a> {
    pub fn statements(&mut self, statements: &'a [Stmt<'a>]) {
        with_stack(|| {
            for statement in statements {
                self.statement(statement);
            }
        });
    }

    /// Lowers statements that are part of an expression. Their temporaries live until that expression ends.
    pub(super) fn steps(&mut self, statements: &'a [Stmt<'a>]) {
        with_stack(|| {
            for statement in statements {
                self.step(statement);
            }
        });
    }

    fn step(&mut self, statement: &'a Stmt<'a>) {
        let (lvalue, value) = match *statement {
            Stmt::Expr(expr) => return self.discard(expr),
            Stmt::Init(id, value) => (self.variable_lvalue(id), value),
            Stmt::Build(lvalue, value) => (self.lvalue(lvalue), value),
            _ => return self.statement(statement),
        };
        self.builder.span = value.span;
        self.initialise(lvalue, value);
    }

    fn statement(&mut self, statement: &'a Stmt<'a>) {
        match *statement {
            Stmt::Expr(_) | Stmt::Init(..) | Stmt::Build(..) => self.full_expression(|this| this.step(statement)),
            Stmt::Declare(id) => self.mark_declaration(id),
            Stmt::Block(statements) => self.statements(statements),
            Stmt::If(condition, yes, no) => self.if_statement(condition, yes, no),
            Stmt::Loop(repeated) => self.loop_statement(repeated),
            Stmt::Switch(switch) => self.switch(switch),
            Stmt::Label(label) => {
                let block = self.block_of(label);
                self.builder.fall_into(block);
            }
            Stmt::Goto(label, span) => self.goto(label, span),
            Stmt::Return(value, span) => self.leave(value, span),
            Stmt::Guarded(statements, cleanup) => {
                self.guards.push(cleanup);
                self.statements(statements);
                self.clean_up_to(self.guards.len() - 1, None);
                self.guards.pop();
            }
            Stmt::Ptx(inline) => self.full_expression(|this| inline.lower(this)),
        }
    }

    /// Leaves the mark that `gpuc_middle::prepare_for_checking` looks for.
    fn mark_declaration(&mut self, id: VariableId<'a>) {
        self.builder.span = self.cx.variables[id].span;
        match self.variable_lvalue(id) {
            Lvalue::Register(register) => {
                let unset = self.builder.undef(self.builder.function.variables[register].ty);
                self.builder.emit(Op::Set(register), ir::Type::Void, &[unset]);
            }
            Lvalue::Memory(memory) => {
                self.builder.emit(Op::Clear { size: 0, align: 1, space: memory.space }, ir::Type::Void, &[memory.base]);
            }
        }
    }

    pub fn goto(&mut self, label: Label, span: Span) {
        self.clean_up_to(self.cx.labels[label].guards as usize, None);
        let block = self.block_of(label);
        self.builder.span = span;
        self.builder.jump(block);
    }

    fn clean_up_to(&mut self, kept: usize, skipped: Option<Expr<'a>>) {
        for at in (kept..self.guards.len()).rev() {
            if self.builder.is_open() && skipped.is_none_or(|skipped| !std::ptr::eq(skipped, self.guards[at])) {
                self.discard(self.guards[at]);
            }
        }
    }

    /// Returns from the function.
    pub(crate) fn leave(&mut self, value: Option<Expr<'a>>, span: Span) {
        if let Some(named) = self.cx.functions[self.function].cpp.named_result {
            self.clean_up_to(0, named.cleanup);
            self.builder.span = span;
            return self.builder.ret(&[]);
        }
        let ty = self.cx.signature(self.function).result;
        let value = value.or_else(|| {
            let id = self.cx.functions[self.function].result?;
            Some(self.cx.expr(crate::tree::ExprKind::Variable(id), self.cx.variables[id].ty, span))
        });
        let mut returned = Args::new();
        self.full_expression(|this| match (value, this.cx.lowered_repr(ty), this.result_address) {
            (Some(value), _, Some(address)) => this.initialise(this.pointed_to(address, ty), value),
            (Some(value), Repr::Void, _) => this.discard(value),
            (Some(value), ..) => returned.push(this.passed(value)),
            (None, Repr::Void | Repr::Aggregate, _) => {}
            (None, repr, _) => returned.push(this.builder.undef(super::symbols::scalar_of(repr).value_type())),
        });
        self.clean_up_to(0, None);
        self.builder.span = span;
        self.builder.ret(&returned);
    }

    #[inline]
    fn full_expression<R>(&mut self, evaluate: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.temporaries.len();
        let result = evaluate(self);
        while self.temporaries.len() > outer
            && let Some((was_made, cleanup)) = self.temporaries.pop()
        {
            let [destroy, join] = [(); 2].map(|()| self.builder.new_block());
            let truth = self.builder.get(was_made);
            self.builder.branch(truth, destroy, join);
            self.builder.switch_to(destroy);
            self.discard(cleanup);
            self.builder.fall_into(join);
            let no = self.builder.constant(ir::Type::Pred, 0);
            self.builder.set(was_made, no);
        }
        result
    }

    /// Records that a temporary has been constructed on this path, so that the end of the full expression destroys it.
    pub(super) fn destroy_later(&mut self, cleanup: Expr<'a>) {
        let was_made = self.builder.new_variable(ir::Type::Pred);
        let [no, yes] = [0, 1].map(|bits| self.builder.constant(ir::Type::Pred, bits));
        let function = &mut self.builder.function;
        let entry = function.entry();
        let reset = function.insts.alloc(Inst::new(Op::Set(was_made), ir::Type::Void, &[no], Span::NONE));
        function[entry].insts.insert(0, reset);
        self.builder.set(was_made, yes);
        self.temporaries.push((was_made, cleanup));
    }

    /// Lowers a branch on `condition`, and returns the blocks that make the decision.
    fn test(&mut self, condition: Expr<'a>, yes: Block, no: Block) -> Test {
        let start = self.builder.current_block();
        let blocks = self.builder.function.blocks.len();
        if self.cx.lowering.destroys_temporaries {
            let truth = self.full_expression(|this| this.condition(condition));
            self.builder.branch(truth, yes, no);
        } else {
            self.branch(condition, yes, no);
        }
        Test { start, further: blocks..self.builder.function.blocks.len(), span: condition.span }
    }

    /// Records, for the barrier warning, that `test` controls the instructions from position `first` onwards.
    fn end_region(&mut self, test: Test, first: usize) {
        if !self.is_library {
            let function = self.cx.function_id(self.function);
            self.cx.note_region(Region { function, test, body: first..self.builder.function.insts.len() });
        }
    }

    fn if_statement(&mut self, condition: Expr<'a>, yes: &'a [Stmt<'a>], no: &'a [Stmt<'a>]) {
        let [then, otherwise] = [(); 2].map(|()| self.builder.new_block());
        let join = if no.is_empty() { otherwise } else { self.builder.new_block() };
        let test = self.test(condition, then, otherwise);
        let first = self.builder.function.insts.len();
        self.builder.switch_to(then);
        self.statements(yes);
        if !no.is_empty() {
            self.builder.jump(join);
            self.builder.switch_to(otherwise);
            self.statements(no);
        }
        self.end_region(test, first);
        self.builder.fall_into(join);
    }

    /// The block of a loop's label, if something has jumped to it. The label is then free for use again.
    fn take_block(&mut self, label: Label) -> Option<Block> {
        let (function, block) = self.cx.lowering.blocks.get_mut(index(label))?.take()?;
        (function == self.function).then_some(block)
    }

    fn loop_statement(&mut self, repeated: &'a Loop<'a>) {
        let head = self.builder.new_block();
        self.builder.function[head].unroll = repeated.unroll;
        self.builder.span = repeated.span;
        self.builder.fall_into(head);
        let body = repeated.before.map(|_| self.builder.new_block());
        let exit = self.block_of(repeated.labels.exit);
        let first = self.builder.function.insts.len();
        let mut test = None;
        if let (Some(condition), Some(body)) = (repeated.before, body) {
            test = Some(self.test(condition, body, exit));
            self.builder.switch_to(body);
        }
        self.statements(repeated.body);
        if let Some(next) = self.take_block(repeated.labels.next) {
            self.builder.fall_into(next);
        }
        if let Some(step) = repeated.step {
            self.full_expression(|this| this.discard(step));
        }
        self.builder.span = repeated.span;
        match repeated.after {
            Some(condition) => test = Some(self.test(condition, head, exit)),
            None => self.builder.jump(head),
        }
        if let Some(test) = test {
            self.end_region(test, first);
        }
        self.take_block(repeated.labels.exit);
        self.builder.switch_to(exit);
    }

    fn switch(&mut self, switch: &'a Switch<'a>) {
        let value = if self.is_wide(switch.value.ty) {
            let halves = self.full_expression(|this| this.wide(switch.value));
            let default = self.block_of(switch.default);
            self.switched_half(halves, self.cx.is_signed(switch.value.ty), default)
        } else {
            self.full_expression(|this| this.passed(switch.value))
        };
        let mut cases: Vec<_> =
            switch.cases.iter().map(|&(first, last, label)| (first, last, self.block_of(label))).collect();
        let default = self.block_of(switch.default);
        self.builder.span = switch.value.span;
        self.builder.switch(value, self.cx.is_signed(switch.value.ty), &mut cases, default);
    }
}
