//! Runs statements in the constant evaluator, with the destructors that end them.
//!
//! A jump is run by skipping statements until its label is found.

use gpuc_base::{Span, with_stack};

use super::machine::{Home, Machine, Run, unknown};
use crate::entity::Label;
use crate::tree::{Expr, Loop, Stmt, Switch};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    Next,
    /// A jump is in progress: statements are skipped until this label is found.
    Seek(Label),
    Return,
}

impl<'a> Machine<'_, 'a> {
    /// Runs `evaluate`, and then destroys the temporaries that it made.
    #[inline]
    pub(super) fn full_expression<R>(&mut self, evaluate: impl FnOnce(&mut Self) -> Run<R>) -> Run<R> {
        let outer = self.temporaries.len();
        let result = evaluate(self)?;
        while self.temporaries.len() > outer
            && let Some((address, cleanup)) = self.temporaries.pop()
        {
            self.discard(cleanup)?;
            self.memory.end_lifetime(address);
        }
        Ok(result)
    }

    fn holds(&mut self, condition: Option<Expr<'a>>) -> Run<bool> {
        condition.map_or(Ok(true), |condition| self.full_expression(|this| this.truth(condition)))
    }

    /// Runs statements inside an expression, whose temporaries live until that expression ends. A jump out of them is
    /// not constant.
    pub(super) fn run_inside(&mut self, statements: &'a [Stmt<'a>], span: Span) -> Run<()> {
        if self.run_all(statements, Flow::Next, true)? == Flow::Next { Ok(()) } else { Err(unknown(span)) }
    }

    pub(super) fn run_list(&mut self, statements: &'a [Stmt<'a>], flow: Flow) -> Run<Flow> {
        with_stack(|| self.run_all(statements, flow, false))
    }

    /// If a jump's label is not in the rest of the list, the list is searched again from its start.
    fn run_all(&mut self, statements: &'a [Stmt<'a>], mut flow: Flow, is_in_expression: bool) -> Run<Flow> {
        loop {
            let mut has_run = flow == Flow::Next;
            for statement in statements {
                let before = flow;
                self.spend(1)?;
                flow = match statement {
                    Stmt::Expr(_) | Stmt::Init(..) | Stmt::Build(..) if flow != Flow::Next => flow,
                    Stmt::Expr(_) | Stmt::Init(..) | Stmt::Build(..) if !is_in_expression => {
                        self.full_expression(|this| this.run(statement, flow))?
                    }
                    _ => self.run(statement, flow)?,
                };
                has_run |= flow != before;
                if flow == Flow::Return {
                    return Ok(flow);
                }
            }
            if flow == Flow::Next || !has_run {
                return Ok(flow);
            }
        }
    }

    fn run(&mut self, statement: &'a Stmt<'a>, flow: Flow) -> Run<Flow> {
        match *statement {
            Stmt::Label(label) if flow == Flow::Seek(label) => return Ok(Flow::Next),
            Stmt::Block(statements) => return self.run_list(statements, flow),
            Stmt::Loop(repeated) => return self.run_loop(repeated, flow),
            Stmt::If(_, yes, no) if flow != Flow::Next => {
                let after = self.run_list(yes, flow)?;
                return if after == flow { self.run_list(no, flow) } else { Ok(after) };
            }
            _ if flow != Flow::Next => return Ok(flow),
            Stmt::If(condition, yes, no) => {
                return self.holds(Some(condition)).and_then(|truth| self.run_list(if truth { yes } else { no }, flow));
            }
            Stmt::Expr(expr) => self.discard(expr)?,
            Stmt::Init(id, value) => {
                let address = self.fresh(Home::of(id), self.cx.variables[id].ty);
                self.initialise(address, value)?;
            }
            Stmt::Build(target, value) => {
                let lvalue = self.lvalue(target)?;
                self.activate(lvalue.0, false, target.span)?;
                self.build(lvalue, value)?;
            }
            Stmt::Switch(switch) => return self.switch(switch).map(Flow::Seek),
            Stmt::Label(_) | Stmt::Declare(_) => {}
            Stmt::Goto(label, _) => return Ok(Flow::Seek(label)),
            Stmt::Return(value, span) => return self.leave(value, span).map(|()| Flow::Return),
            Stmt::Guarded(statements, cleanup) => {
                let after = self.run_list(statements, flow)?;
                let returned = self.returned;
                self.full_expression(|this| this.discard(cleanup))?;
                self.returned = returned;
                return Ok(after);
            }
            Stmt::Ptx(_) => return Err(unknown(Span::NONE)),
        }
        Ok(Flow::Next)
    }

    fn switch(&mut self, switch: &'a Switch<'a>) -> Run<Label> {
        let value = self.full_expression(|this| this.integer(switch.value))?;
        self.spend((switch.cases.len() / 8) as u32)?;
        let is_signed = self.cx.is_signed(switch.value.ty);
        let widened = |bound: u64| super::scalar::extend(bound.into(), 64, is_signed);
        let has_value = |&&(first, last, _): &&(u64, u64, Label)| {
            value.wrapping_sub(widened(first)) <= widened(last).wrapping_sub(widened(first))
        };
        Ok(switch.cases.iter().find(has_value).map_or(switch.default, |case| case.2))
    }

    fn run_loop(&mut self, repeated: &'a Loop<'a>, mut flow: Flow) -> Run<Flow> {
        loop {
            self.spend(1)?;
            if flow == Flow::Next && !self.holds(repeated.before)? {
                return Ok(Flow::Next);
            }
            match self.run_list(repeated.body, flow)? {
                Flow::Seek(label) if label == repeated.labels.exit => return Ok(Flow::Next),
                after if after == Flow::Next || after == Flow::Seek(repeated.labels.next) => flow = Flow::Next,
                after => return Ok(after),
            }
            if let Some(step) = repeated.step {
                self.full_expression(|this| this.discard(step))?;
            }
            if !self.holds(repeated.after)? {
                return Ok(Flow::Next);
            }
        }
    }
}
