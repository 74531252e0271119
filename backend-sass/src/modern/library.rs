//! The routines of gpuc's library that stand for rare or slow operations. A process compiles each one once.

use std::sync::{Arc, LazyLock, Mutex};

use gpuc_base::{Arch, Code as Kind, Diagnostic, Options, Span};
use gpuc_isa_ptx::Mnemonic;
use gpuc_middle::analysis::Cfg;
use gpuc_middle::*;
use rustc_hash::FxHashMap;

use super::abi::{self, Entry};
use super::family::RegSet;
use super::function::{self, Code, Setting, Surroundings};
use super::module::BANKS;
use crate::legalise::routines::{PREFIX, routine};
use crate::memory::{KernelMemory, ModuleMemory, Names};

/// Reads the library's routine of this name, with all that it uses, into a module.
pub type Source<'a> = &'a mut dyn FnMut(&str, &Options) -> Option<Module>;

/// No routine gains from more registers, so all kernels that may have this many share its code.
const MOST_REGISTERS: u32 = 40;

/// An architecture, a limit on registers, and a routine's name.
type Key = (Arch, u32, String);

static FINISHED: LazyLock<Mutex<FxHashMap<Key, Arc<Code>>>> = LazyLock::new(Default::default);

pub fn is_routine(function: &Function) -> bool {
    !function.has_body() && function.name.starts_with(PREFIX)
}

/// The routine for an operation that selection has no code for.
fn needed(function: &Function, inst: &Inst) -> Option<String> {
    use Mnemonic::*;
    let is_selected = matches!(inst.op, Op::Opaque(id) if matches!(function.opaque(id).opcode.mnemonic, Mul24 | Mad24 | Bmsk | Szext | Mad));
    if is_selected { None } else { routine(function, inst) }
}

/// Turns those operations into calls of declared functions.
pub fn call_routines(module: &mut Module) {
    let mut declared: FxHashMap<String, FuncId> = FxHashMap::default();
    for caller in (0..module.functions.len()).map(id::<Function>) {
        let function = &module.functions[caller];
        let blocks = function.has_body().then(|| Cfg::reachable(function)).into_iter().flatten();
        let insts = blocks.flat_map(|block| &function[block].insts);
        let uses: Vec<(Value, String)> =
            insts.filter_map(|&inst| Some((inst, needed(function, &function[inst])?))).collect();
        for (inst, name) in uses {
            let callee = *declared.entry(name).or_insert_with_key(|name| {
                let mut declaration = Function::new(name.clone(), Signature::default(), module.address_size);
                declaration.linkage = Linkage::Imported;
                module.functions.alloc(declaration)
            });
            module.functions[caller][inst].op = Op::Call(callee);
        }
    }
}

/// The code of a routine, which calls no other.
pub fn code_of(name: &str, arch: Arch, limit: u32, source: Source) -> Result<Arc<Code>, Vec<Diagnostic>> {
    let limit = if limit < MOST_REGISTERS { abi::LEAST_REGISTERS } else { MOST_REGISTERS };
    let finished = || FINISHED.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    let key = (arch, limit, name.to_owned());
    if let Some(code) = finished().get(&key) {
        return Ok(code.clone());
    }
    let missing = || vec![Diagnostic::error(Kind::Internal, Span::NONE, format!("the library lacks `{name}`"))];
    let options = Options { arch, ..Options::default() };
    let mut module = source(name, &options).ok_or_else(missing)?;
    for function in module.functions.values_mut() {
        function.inline = Inline::Always;
    }
    optimise(&mut module, &options);
    let marks = super::prepare::prepare(&mut module, &options);
    let (root, function) = module.functions.iter().find(|(_, function)| function.name == name).ok_or_else(missing)?;
    let names = Names::new(&module);
    let mut memory = ModuleMemory::new(&module, &names, BANKS, &options).map_err(|error| vec![error])?;
    let setting = Setting {
        arch,
        entry: Entry::Inside,
        descriptor: abi::KERNEL_DESCRIPTOR,
        limit,
        optimises: true,
        has_copies: true,
        calls_outside: false,
        written_by_others: RegSet::EMPTY,
        callee: &|_| unreachable!("all that a routine of the library calls is inlined"),
    };
    let around = Surroundings { module: &module, memory: &mut memory, kernel: &KernelMemory::default() };
    let mut code = function::compile(function, &marks[index(root)], around, setting)?;
    for line in &mut code.lines {
        line.span = Span::NONE;
    }
    Ok(finished().entry(key).or_insert(Arc::new(code)).clone())
}
