//! Loads a cubin as the driver does: gives memory to its segments, and addresses to its symbols.

use gpuc_base::InstructionSet;
use gpuc_isa_cubin::{Cubin, Field, Function, Handle, Param, Relocation, Segment, Space};
use rustc_hash::FxHashMap;

use crate::memory::{LOCAL_WINDOW, RESERVED_SHARED_BYTES, SHARED_WINDOW};
use crate::program::Program;
use crate::{Error, Kernel, Memory, Module, Parameter, ParameterKind, Settings, Variable, limits};

const BANK_BYTES: u64 = 1 << 16;

/// Each name's address in its own space, and its generic address.
pub type Symbols = FxHashMap<String, [u64; 2]>;

pub struct Loader<'a> {
    name: &'a str,
    is_fermi: bool,
    pub module: &'a mut Module,
    pub memory: &'a mut Memory,
    pub symbols: Symbols,
    /// The number of the constant bank at each generic address.
    banks: FxHashMap<u64, u8>,
}

pub fn load(
    module: &mut Module,
    name: &str,
    bytes: &[u8],
    memory: &mut Memory,
    settings: &Settings,
) -> Result<(), Error> {
    let unreadable = |error: &dyn std::fmt::Display| Error::Module(format!("cannot load `{name}`: {error}"));
    let is_modern = |cubin: &Cubin| cubin.arch.instruction_set() == Some(InstructionSet::Modern);
    let (cubin, is_fermi) = match Cubin::read(bytes).ok().filter(is_modern) {
        Some(cubin) => (crate::modern::prepare(cubin, bytes, settings).map_err(|error| unreadable(&error))?, false),
        None => (gpuc_isa_fermi::cubin::read(bytes).map_err(|error| unreadable(&error))?, true),
    };
    module.address_size = cubin.address_size;
    let mut loader =
        Loader { name, is_fermi, module, memory, symbols: Symbols::default(), banks: FxHashMap::default() };
    if is_fermi {
        crate::fermi::load(&mut loader, &cubin, settings)
    } else {
        crate::modern::load(&mut loader, &cubin, settings)
    }
}

impl Loader<'_> {
    /// Puts what all kernels share into memory, and returns the generic address of each segment.
    pub fn place_module(&mut self, cubin: &Cubin) -> Result<Vec<(Space, u64)>, Error> {
        self.place_handles(&cubin.handles)?;
        let mut symbols = Symbols::default();
        let places = self.place(&cubin.segments, &mut symbols)?;
        self.symbols.extend(symbols);
        self.fill(&cubin.segments, &Symbols::default(), &places)?;
        Ok(places)
    }

    /// The number of a symbol's constant bank, in its place above the offset, if the relocation's field has both.
    fn bank_bits(&self, relocation: &Relocation, [own, generic]: &[u64; 2]) -> u64 {
        let has_bank = Field::of_kind(relocation.kind).is_some_and(|field| field.name.starts_with("CONST_FIELD"));
        self.banks.get(&generic.wrapping_sub(*own)).filter(|_| has_bank).map_or(0, |&bank| u64::from(bank) << 16)
    }

    pub fn error(&self, problem: String) -> Error {
        Error::Module(format!("cannot load `{}`: {problem}", self.name))
    }

    /// Gives each texture or surface reference a handle, which is the address of a variable. In code, the reference's
    /// symbol stands for its slot.
    pub fn place_handles(&mut self, handles: &[Handle]) -> Result<(), Error> {
        let mut counts = FxHashMap::default();
        for Handle { name, kind } in handles {
            let address = self.module.allocate(self.memory, &format!("`{name}`"), 8)?;
            let slot = counts.entry(kind).or_insert(0);
            self.module.variables.push(Variable { name: name.clone(), address, bytes: 8 });
            self.symbols.insert(name.clone(), [*slot, address]);
            *slot += 1;
        }
        Ok(())
    }

    /// Allocates the segments, and returns the generic address of each.
    pub fn place(&mut self, segments: &[Segment], symbols: &mut Symbols) -> Result<Vec<(Space, u64)>, Error> {
        let mut places = Vec::new();
        for segment in segments {
            let (start, most) = match segment.space {
                Space::Shared => (
                    Some(SHARED_WINDOW),
                    if self.is_fermi {
                        limits::FERMI_SHARED_BYTES
                    } else {
                        limits::SHARED_BYTES + RESERVED_SHARED_BYTES
                    }
                    .into(),
                ),
                Space::Local => (Some(LOCAL_WINDOW), limits::LOCAL_BYTES.into()),
                Space::Constant(_) => (None, BANK_BYTES),
                Space::Global | Space::GlobalInit => (None, limits::GLOBAL_BYTES),
            };
            if segment.size > most {
                return Err(self.error(format!(
                    "{} has {} bytes, and may have {most}",
                    segment.space.section_name(),
                    segment.size
                )));
            }
            let name = match &segment.variables[..] {
                [only] if only.offset == 0 => format!("`{}`", only.name),
                _ => format!("the module's {}", segment.space.section_name()),
            };
            let generic = start
                .map_or_else(|| self.module.allocate(self.memory, &name, segment.size), |start| Ok(start.into()))?;
            let own = if matches!(segment.space, Space::Global | Space::GlobalInit) { generic } else { 0 };
            if let Space::Constant(bank) = segment.space {
                self.banks.insert(generic, bank);
            }
            symbols.insert(segment.space.section_name(), [own, generic]);
            for variable in &segment.variables {
                let [own, address] = [own, generic].map(|start| start.wrapping_add(variable.offset));
                symbols.insert(variable.name.clone(), [own, address]);
                if start.is_none() {
                    self.module.variables.push(Variable { name: variable.name.clone(), address, bytes: variable.size });
                }
            }
            places.push((segment.space, generic));
        }
        Ok(places)
    }

    pub fn fill(&mut self, segments: &[Segment], own: &Symbols, places: &[(Space, u64)]) -> Result<(), Error> {
        for (segment, &(_, address)) in segments.iter().zip(places).filter(|(segment, _)| segment.space.has_data()) {
            let mut data = segment.data.clone();
            let last =
                segment.relocations.iter().map(|relocation| relocation.offset.saturating_add(8)).max().unwrap_or(0);
            data.resize(last.max(data.len() as u64).min(segment.size) as usize, 0);
            self.relocate(&mut data, &segment.relocations, own)?;
            self.memory.bytes(address, data.len())?.copy_from_slice(&data);
        }
        Ok(())
    }

    pub fn relocate(&self, bytes: &mut [u8], relocations: &[Relocation], own: &Symbols) -> Result<(), Error> {
        // A relocation without a symbol only marks an instruction.
        for relocation in relocations.iter().filter(|relocation| self.is_fermi || !relocation.symbol.is_empty()) {
            let Relocation { symbol, kind, offset, .. } = relocation;
            let addresses = own.get(symbol).or_else(|| self.symbols.get(symbol));
            let addresses = addresses.ok_or_else(|| self.error(format!("`{symbol}` is used but not defined")))?;
            let address = addresses[usize::from(relocation.is_generic())];
            let is_applied = match self.is_fermi {
                true => gpuc_isa_fermi::cubin::relocate(relocation, bytes, address),
                false => relocation.apply(bytes, address + self.bank_bits(relocation, addresses)),
            };
            if !is_applied {
                return Err(self.error(format!("a relocation of kind {kind} at {offset:#x} cannot be applied")));
            }
        }
        Ok(())
    }

    /// Describes a kernel by what every cubin says of it. `places` has the segments that it sees.
    pub fn describe(
        &self,
        cubin: &Cubin,
        function: &Function,
        program: Program,
        places: &[(Space, u64)],
    ) -> Result<Kernel, Error> {
        let ends = function.params.iter().map(|param| param.offset.saturating_add(param.size));
        let parameter_bytes = ends.fold(function.param_bytes, u32::max);
        if parameter_bytes > limits::PARAMETER_BYTES {
            return Err(self.error(format!("`{}` has {parameter_bytes} bytes of parameters", function.name)));
        }
        let parameter = |param: &Param| Parameter {
            name: String::new(),
            kind: ParameterKind::Bits,
            offset: param.offset,
            bytes: param.size,
        };
        let bank = |&(space, address): &(Space, u64)| match space {
            Space::Constant(bank) if usize::from(bank) < crate::program::BANKS => Some((bank, address)),
            _ => None,
        };
        Ok(Kernel {
            name: function.name.clone(),
            parameters: function.params.iter().map(parameter).collect(),
            parameter_bytes,
            static_shared_bytes: function.bytes_of(Space::Shared) as u32,
            reserved_shared_bytes: 0,
            most_threads: function.max_threads.map(|extents| extents.into_iter().fold(1, u32::saturating_mul)),
            required_block: function.required_threads,
            required_cluster: None,
            most_cluster_blocks: None,
            needs_cluster: false,
            target: cubin.arch,
            registers: Some(function.registers),
            local_bytes: (function.bytes_of(Space::Local) as u32)
                .saturating_add(function.stack_bytes.unwrap_or(function.frame_bytes)),
            has_dynamic_stack: function.stack_bytes.is_none(),
            workspace: None,
            counts_clusters: false,
            has_cluster_barrier: false,
            program,
            address_size: cubin.address_size,
            banks: places.iter().filter_map(bank).collect(),
        })
    }
}
