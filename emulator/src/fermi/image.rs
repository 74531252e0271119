//! Links the code of a Fermi cubin, and gives it the constants that the driver would.

use gpuc_isa_cubin::{Cubin, Function, Handle, Record, Space};
use gpuc_isa_fermi::abi;

use super::kernel::{self, Code};
use super::textures::Slots;
use crate::image::{Loader, Symbols};
use crate::memory::{CODE_WINDOW, LOCAL_WINDOW, SHARED_WINDOW, WINDOW_BYTES};
use crate::{Error, Kernel, Launch, Settings};

/// The address of the driver's routines, which are 8 bytes apart. Other functions follow them, and a kernel's code
/// starts at 0.
pub const ROUTINES: u32 = CODE_WINDOW;

/// The stack pointer starts this far below the top of the local window.
pub const STACK_RESERVE: u32 = 16;

/// What precedes the parameters in the launch bank.
pub fn launch_header(launch: &Launch<'_>) -> Vec<u8> {
    [SHARED_WINDOW, LOCAL_WINDOW]
        .iter()
        .chain(&launch.block)
        .chain(&launch.grid)
        .flat_map(|word| word.to_le_bytes())
        .collect()
}

pub fn load(loader: &mut Loader<'_>, cubin: &Cubin, settings: &Settings) -> Result<(), Error> {
    loader.symbols = code_symbols(cubin);
    let mut banks = loader.place_module(cubin)?;
    banks.push((Space::Constant(abi::DRIVER_BANK), loader.driver_bank()?));
    let functions = cubin.functions.iter().filter(|function| !function.is_kernel);
    let library =
        functions.map(|function| loader.code(function, &Symbols::default())).collect::<Result<Vec<Code>, Error>>()?;
    for function in cubin.kernels() {
        let kernel = loader.kernel(cubin, function, &library, &banks, settings)?;
        loader.module.kernels.push(kernel);
    }
    Ok(())
}

fn code_symbols(cubin: &Cubin) -> Symbols {
    let mut symbols = Symbols::default();
    let mut next = u64::from(ROUTINES);
    for name in abi::DRIVER_ROUTINES {
        symbols.insert(name.to_owned(), [next; 2]);
        next += 8;
    }
    for function in &cubin.functions {
        let start = if function.is_kernel { 0 } else { next };
        next += if function.is_kernel { 0 } else { (function.code.len() as u64).next_multiple_of(8) };
        symbols.insert(function.name.clone(), [start; 2]);
        for routine in &function.routines {
            symbols.entry(routine.name.clone()).or_insert([start.wrapping_add(routine.offset); 2]);
        }
    }
    symbols
}

impl Loader<'_> {
    /// Assigns handles to a kernel's slots, in the order of the symbols unless the kernel's records say otherwise.
    fn slots(&self, cubin: &Cubin, function: &Function) -> Slots {
        let of_kind = |kind: u8| {
            let handles = cubin.handles.iter().filter(|handle| handle.kind == kind);
            let mut slots: Vec<u64> = handles.clone().map(|handle| self.symbols[&handle.name][1]).collect();
            slots.resize(256, 0);
            for (name, slot) in function.records.iter().filter_map(Record::as_slot).take(512) {
                if let (true, Some(place)) =
                    (handles.clone().any(|handle| handle.name == name), slots.get_mut(slot as usize))
                {
                    *place = self.symbols[name][1];
                }
            }
            slots
        };
        Slots { textures: of_kind(Handle::TEXTURE), surfaces: of_kind(Handle::SURFACE) }
    }

    fn driver_bank(&mut self) -> Result<u64, Error> {
        let address = self.module.allocate(self.memory, "the driver's constants", abi::STACK_TOP as u64 + 4)?;
        self.memory
            .bytes(address + abi::STACK_TOP as u64, 4)?
            .copy_from_slice(&(WINDOW_BYTES - STACK_RESERVE).to_le_bytes());
        Ok(address)
    }

    fn code<'f>(&self, function: &'f Function, own: &Symbols) -> Result<Code<'f>, Error> {
        let mut bytes = function.code.clone();
        self.relocate(&mut bytes, &function.relocations, own)?;
        Ok(Code::read(function, if function.is_kernel { 0 } else { self.symbols[&function.name][0] as u32 }, &bytes))
    }

    fn kernel(
        &mut self,
        cubin: &Cubin,
        function: &Function,
        library: &[Code],
        shared_banks: &[(Space, u64)],
        settings: &Settings,
    ) -> Result<Kernel, Error> {
        let mut own: Symbols =
            function.routines.iter().map(|routine| (routine.name.clone(), [routine.offset; 2])).collect();
        let places = self.place(&function.segments, &mut own)?;
        self.fill(&function.segments, &own, &places)?;
        let program =
            kernel::decode(cubin, &self.code(function, &own)?, library, &self.slots(cubin, function), settings)?;
        self.describe(cubin, function, program, &[shared_banks, &places].concat())
    }
}
