//! What the names in a PTX function stand for.

use gpuc_base::Span;
use gpuc_isa_ptx::syntax::{Linkage, Name, Variable};
use gpuc_isa_ptx::{StateSpace, Ty};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::data::{self, CONSTANT_BANK};
use super::kernel::Decoder;
use super::{Decoded, wrong};
use crate::limits;
use crate::program::{BlockId, Pair, Preset, Reg, Space};

pub type Words = SmallVec<[Reg; 4]>;

#[derive(Clone)]
pub struct Register {
    pub ty: Ty,
    /// The register's words, element by element for a vector. Bits above the type's width mean nothing.
    pub words: Words,
}

/// A variable in memory, at `offset` from `base`.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub variable: &'a Variable<'a>,
    pub space: Space,
    pub base: Pair,
    pub offset: u32,
}

#[derive(Clone)]
pub enum Symbol<'a> {
    Register(Register),
    Stored(Stored<'a>),
    Label(BlockId),
    Function(usize),
    Targets(&'a [Name<'a>]),
}

#[derive(Default)]
pub struct Scope<'a> {
    pub symbols: FxHashMap<&'a str, Symbol<'a>>,
    /// Families of registers such as `%r<9>`, by their prefix. Each register is made when it is first named.
    families: FxHashMap<&'a str, &'a Variable<'a>>,
}

impl<'a> Scope<'a> {
    fn family_of(&self, name: &str) -> Option<&'a Variable<'a>> {
        let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit()).len();
        (stem..name.len()).find_map(|split| {
            let family = self.families.get(&name[..split])?;
            (name[split..].parse::<u32>().ok()? < family.count?).then_some(*family)
        })
    }
}

impl<'a> Decoder<'a> {
    pub fn define(&mut self, name: Name<'a>, symbol: Symbol<'a>) -> Decoded {
        match self.scopes.last_mut().and_then(|scope| scope.symbols.insert(name.text, symbol)) {
            Some(_) => wrong(name.span, format!("`{}` is declared twice", name.text)),
            None => Ok(()),
        }
    }

    pub fn declare(&mut self, variable: &'a Variable<'a>) -> Decoded {
        if variable.count.is_some() {
            self.scopes.last_mut().and_then(|scope| scope.families.insert(variable.name.text, variable));
            return Ok(());
        }
        let symbol = self.make(variable, variable.name.text)?;
        self.define(variable.name, symbol)
    }

    /// Makes the symbol for a variable. `name` is the variable's own, or that of one register of its family.
    fn make(&mut self, variable: &'a Variable<'a>, name: &str) -> Decoded<Symbol<'a>> {
        let stored = |space, base, offset| Ok(Symbol::Stored(Stored { variable, space, base, offset }));
        match variable.space {
            StateSpace::Reg if !variable.dimensions.is_empty() => {
                wrong(variable.name.span, "registers cannot form an array")
            }
            StateSpace::Reg => {
                let count = variable.ty.bits().div_ceil(32) * u32::from(variable.lanes);
                let mut word =
                    || if variable.ty == Ty::Pred { self.builder.predicate() } else { self.builder.variable() };
                let words: Words = (0..count).map(|_| word()).collect();
                for &word in words.iter() {
                    self.builder.name_register(word, name);
                }
                Ok(Symbol::Register(Register { ty: variable.ty, words }))
            }
            StateSpace::Local if self.builder.is_checked() => {
                let (offset, gap) = self.frame.add_apart(variable)?;
                self.locals.push(data::declared(variable, Space::Local, offset.into(), gap)?);
                stored(Space::Local, [self.frame.base, Reg::ZERO], offset)
            }
            StateSpace::Local | StateSpace::Param => {
                stored(Space::Local, [self.frame.base, Reg::ZERO], self.frame.add(variable)?)
            }
            StateSpace::Shared if variable.linkage == Linkage::Extern || matches!(variable.dimensions, [None]) => {
                self.dynamic_alignment = self.dynamic_alignment.max(data::alignment(variable));
                stored(Space::Shared, [self.builder.preset(Preset::StaticShared), Reg::ZERO], 0)
            }
            StateSpace::Shared => stored(Space::Shared, [Reg::ZERO; 2], self.place_shared(variable)?),
            StateSpace::Const => {
                stored(Space::Bank(CONSTANT_BANK), [Reg::ZERO; 2], data::address(self.unit, variable)? as u32)
            }
            StateSpace::Global | StateSpace::Tex => {
                stored(Space::Global, self.builder.constant_pair(data::address(self.unit, variable)?), 0)
            }
        }
    }

    /// Allocates a shared variable. Under the checker, gaps separate the variables, so that an overrun of one does not
    /// reach the next.
    pub(super) fn place_shared(&mut self, variable: &Variable) -> Decoded<u32> {
        const ALL_GAPS: u32 = 1 << 20;
        if !self.builder.is_checked() {
            return data::append(&mut self.shared_bytes, variable, limits::SHARED_BYTES);
        }
        let facts = &mut self.builder.facts;
        let mut end = self.shared_bytes - facts.shared_gaps;
        let offset = data::append(&mut end, variable, limits::SHARED_BYTES)?;
        let gap = if facts.shared_gaps < ALL_GAPS { (end - offset).next_multiple_of(128).clamp(1024, 4096) } else { 0 };
        let before = facts.shared_gaps.next_multiple_of(data::alignment(variable));
        facts.variables.push(data::declared(variable, Space::Shared, (before + offset).into(), gap)?);
        facts.shared_gaps = before + gap;
        self.shared_bytes = end + facts.shared_gaps;
        Ok(before + offset)
    }

    pub fn find(&mut self, name: &'a str) -> Decoded<Option<Symbol<'a>>> {
        for depth in (0..self.scopes.len()).rev() {
            if let Some(symbol) = self.scopes[depth].symbols.get(name) {
                return Ok(Some(symbol.clone()));
            }
            if let Some(family) = self.scopes[depth].family_of(name) {
                let symbol = self.make(family, name)?;
                self.scopes[depth].symbols.insert(name, symbol.clone());
                return Ok(Some(symbol));
            }
        }
        // The outermost scope lasts for the whole kernel, and holds the module's variables that it uses.
        let Some(&variable) = self.unit.variables.get(name) else {
            return Ok(self.unit.function_names.get(name).map(|&index| Symbol::Function(index)));
        };
        let symbol = self.make_for_module(variable)?;
        self.scopes[0].symbols.insert(name, symbol.clone());
        Ok(Some(symbol))
    }

    fn make_for_module(&mut self, variable: &'a Variable<'a>) -> Decoded<Symbol<'a>> {
        let mut symbol = match variable.space {
            StateSpace::Local | StateSpace::Param => {
                let offset = self.kernel_frame.add(variable)?;
                Symbol::Stored(Stored { variable, space: Space::Local, base: [Reg::ZERO; 2], offset })
            }
            _ => self.make(variable, variable.name.text)?,
        };
        if let Symbol::Register(register) = &mut symbol {
            for word in &mut register.words {
                *word = self.builder.global();
            }
        }
        Ok(symbol)
    }

    pub fn lookup(&mut self, name: &'a str, span: Span) -> Decoded<Symbol<'a>> {
        self.find(name)?.map_or_else(|| wrong(span, format!("`{name}` is not declared")), Ok)
    }

    pub fn label(&mut self, name: &'a str, span: Span) -> Decoded<BlockId> {
        match self.lookup(name, span)? {
            Symbol::Label(block) => Ok(block),
            _ => wrong(span, format!("`{name}` is not a label")),
        }
    }
}
