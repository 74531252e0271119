//! A loaded module: its kernels, decoded, and its variables, in memory.

use gpuc_base::{AddressSize, Arch};
pub use gpuc_isa_ptx::syntax::ParameterKind;

use crate::engine::Level;
use crate::program::Program;
use crate::{Error, Memory};

/// Whether a module's kernels are decoded for watching. Unless it is `Nothing`, they run on one host thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Watch {
    #[default]
    Nothing,
    /// A launch may be profiled, or followed by an analysis.
    Observe,
    /// As `Observe`, and every launch is also checked for faults.
    Check,
}

/// How modules are decoded.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// The address size for old PTX that does not reveal its own.
    pub address_size: AddressSize,
    /// Uses none of the host's optional vector instructions.
    pub portable: bool,
    /// Gives approximate instructions the hardware's error, in a way that this seed picks.
    pub disturb: Option<u64>,
    pub watch: Watch,
}

impl Settings {
    /// The default settings, with the switches for tests: `GPUC_TEST_PORTABLE=1`, and `GPUC_TEST_DISTURB` set to a
    /// seed.
    pub fn from_environment() -> Settings {
        Settings {
            address_size: AddressSize::default(),
            portable: std::env::var_os("GPUC_TEST_PORTABLE").is_some_and(|value| value != "0"),
            disturb: std::env::var("GPUC_TEST_DISTURB").ok().map(|seed| seed.parse().unwrap_or(0)),
            watch: Watch::Nothing,
        }
    }

    pub(crate) fn level(&self) -> Level {
        if self.portable { Level::PORTABLE } else { Level::best() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// The name is empty if the module gives none.
    pub name: String,
    pub kind: ParameterKind,
    pub offset: u32,
    pub bytes: u32,
}

pub struct Kernel {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub parameter_bytes: u32,
    pub static_shared_bytes: u32,
    /// The shared memory that machine code has for the system, beside its own.
    pub(crate) reserved_shared_bytes: u32,
    /// From `.maxntid`.
    pub most_threads: Option<u32>,
    /// From `.reqntid`.
    pub required_block: Option<[u32; 3]>,
    /// From `.reqnctapercluster`.
    pub required_cluster: Option<[u32; 3]>,
    /// From `.maxclusterrank`.
    pub most_cluster_blocks: Option<u32>,
    /// From `.explicitcluster`: the kernel or its launch must give a shape for clusters.
    pub needs_cluster: bool,
    /// The architecture that the module names.
    pub target: Arch,
    /// The registers of each thread, which only machine code states.
    pub registers: Option<u32>,
    /// The local memory that a thread needs, with its deepest chain of calls. Each recursive function counts once.
    pub local_bytes: u32,
    /// The kernel recurses or uses `alloca`, so it may need more than `local_bytes`.
    pub has_dynamic_stack: bool,
    /// The address of the workspace for a cooperative launch, if the kernel asks for one.
    pub(crate) workspace: Option<u64>,
    /// From `.blocksareclusters`.
    pub(crate) counts_clusters: bool,
    pub(crate) has_cluster_barrier: bool,
    pub(crate) program: Program,
    pub(crate) address_size: AddressSize,
    /// The banks of constants that the kernel sees, and their addresses in global memory.
    pub(crate) banks: Vec<(u8, u64)>,
}

/// A variable in global or constant memory. Both can be copied to and from at `address`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: String,
    pub address: u64,
    pub bytes: u64,
}

#[derive(Default)]
pub struct Module {
    pub address_size: AddressSize,
    pub kernels: Vec<Kernel>,
    pub variables: Vec<Variable>,
    allocations: Vec<u64>,
}

impl Module {
    /// Loads PTX text. Errors and faults use `name` as the file's name where the text has no `.loc`.
    pub fn from_ptx(name: &str, text: &str, memory: &mut Memory, settings: &Settings) -> Result<Module, Error> {
        Module::load(memory, |module, memory| crate::ptx::load(module, name, text, memory, settings))
    }

    pub fn from_cubin(name: &str, bytes: &[u8], memory: &mut Memory, settings: &Settings) -> Result<Module, Error> {
        Module::load(memory, |module, memory| crate::image::load(module, name, bytes, memory, settings))
    }

    fn load(
        memory: &mut Memory,
        fill: impl FnOnce(&mut Module, &mut Memory) -> Result<(), Error>,
    ) -> Result<Module, Error> {
        let mut module = Module::default();
        match fill(&mut module, memory) {
            Ok(()) => {
                crate::watch::check::read_notes(&mut module, memory);
                Ok(module)
            }
            Err(error) => {
                module.unload(memory);
                Err(error)
            }
        }
    }

    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }

    /// Frees the module's variables.
    pub fn unload(&self, memory: &mut Memory) {
        // The host may have freed one already, through its address.
        for &address in &self.allocations {
            let _ = memory.free(address);
        }
    }

    /// Allocates a managed variable. With 64-bit addresses, the host can use its address too.
    pub(crate) fn allocate_managed(&mut self, memory: &mut Memory, name: &str, bytes: u64) -> Result<u64, Error> {
        match self.address_size {
            AddressSize::Bits32 => self.allocate(memory, name, bytes),
            AddressSize::Bits64 => {
                memory.allocate_mapped(name, bytes).inspect(|&address| self.allocations.push(address))
            }
        }
    }

    pub(crate) fn allocate(&mut self, memory: &mut Memory, name: &str, bytes: u64) -> Result<u64, Error> {
        let address = memory.allocate(name, bytes, self.address_size)?;
        self.allocations.push(address);
        Ok(address)
    }
}
