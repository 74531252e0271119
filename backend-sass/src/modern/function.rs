//! The passes that turn one prepared function into code.

use gpuc_base::{Arch, Code as Kind, Diagnostic};
use gpuc_middle::{FuncId, Function, Module, verifies};

use super::abi::{self, Entry};
use super::convergence::{self, Summary};
use super::family::{Line, RegSet, Tag};
use super::graph::Graph;
use super::prepare::Marks;
use super::{finish, schedule, select};
use crate::Spills;
use crate::memory::{KernelMemory, ModuleMemory};

/// What the code of a function depends on, apart from the function itself.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub arch: Arch,
    pub entry: Entry,
    /// The uniform pair that has the cache policy of global memory in this section.
    pub descriptor: u8,
    /// The most registers that the kernel may have.
    pub limit: u32,
    pub optimises: bool,
    /// Nothing but asynchronous copies may use their scoreboard.
    pub has_copies: bool,
    /// The section calls code of other sections, which may change uniform registers.
    pub calls_outside: bool,
    /// The registers that the section's other functions write.
    pub written_by_others: RegSet,
    pub callee: &'a dyn Fn(FuncId) -> Callee,
}

/// What a caller knows of a function.
#[derive(Clone, Copy)]
pub struct Callee {
    pub entry: Entry,
    pub clobbers: RegSet,
    pub summary: Summary,
}

/// A function's finished instructions. The places that their tags name are in `labels`.
#[derive(Debug, Default)]
pub struct Code {
    pub lines: Vec<Line>,
    /// The position of the line that each label stands before.
    pub labels: Vec<u32>,
    pub registers: u32,
    /// The registers that it writes itself.
    pub written: RegSet,
    pub summary: Summary,
    pub frame_bytes: u32,
    pub block_barriers: u32,
    pub reads_block_z: bool,
    pub spills: Spills,
}

impl Code {
    pub fn callees(&self) -> impl Iterator<Item = FuncId> {
        self.lines.iter().filter_map(|line| if let Tag::Call(callee) = line.op.tag { Some(callee) } else { None })
    }
}

/// Where a function's variables are.
pub struct Surroundings<'a, 'm> {
    pub module: &'a Module,
    pub memory: &'a mut ModuleMemory<'m>,
    pub kernel: &'a KernelMemory,
}

pub fn compile(
    function: &Function,
    marks: &Marks,
    around: Surroundings,
    setting: Setting,
) -> Result<Code, Vec<Diagnostic>> {
    let graph = Graph::new(function);
    let plan = convergence::plan(function, &graph, &|callee| (setting.callee)(callee).summary);
    let mut code = Code { summary: plan.summary, ..Code::default() };
    let mut body = select::select(function, &graph, &plan, marks, around, setting, &mut code)?;
    crate::dead::remove_dead_code(&mut body);
    if setting.optimises {
        schedule::schedule(&mut body, setting.arch, setting.limit);
    }
    // The allocator counts one more register for its scratch, which is among the others here.
    let allocation = crate::allocate::allocate(&mut body, setting.limit - abi::HIDDEN_REGISTERS + 1);
    if let Some(Err(fault)) = verifies().then(|| allocation.check(&body)) {
        let message = format!("the registers of `{}` are allocated wrongly: {fault:?}", function.name);
        return Err(vec![Diagnostic::error(Kind::Internal, function.span, message)]);
    }
    let needed = u64::from(body.frame_bytes) + 4 * u64::from(allocation.slots.count);
    let most = setting.arch.target().local_bytes;
    if needed > most.into() {
        let message =
            format!("`{}` needs {needed} bytes of local memory, and {} allows {most}", function.name, setting.arch);
        return Err(vec![Diagnostic::error(Kind::Resources, function.span, message)]);
    }
    let is_cold: Vec<bool> = graph.layout.iter().map(|block| marks.cold.contains(block)).collect();
    finish::finish(body, &allocation, &plan, &is_cold, setting, &mut code);
    Ok(code)
}
