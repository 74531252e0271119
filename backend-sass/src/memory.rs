//! Lays out variables in global, constant and shared memory.

use gpuc_base::{Arch, Code, Diagnostic, Options};
use gpuc_isa_cubin::layout::Unplaced;
use gpuc_isa_cubin::{self as cubin, Binding, Cubin, Relocation, Segment, Symbol, segment_mut};
use gpuc_middle::*;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

/// A unique name for each function and variable, which a listing can spell.
pub struct Names {
    pub functions: Vec<String>,
    pub globals: Vec<String>,
}

impl Names {
    pub fn new(module: &Module) -> Names {
        let all = || {
            let functions = module.functions.values().map(|function| (&function.name, function.linkage));
            functions.chain(module.globals.values().map(|global| (&global.name, global.linkage)))
        };
        let mut taken: FxHashSet<String> =
            all().filter(|it| it.1 != Linkage::Internal).map(|it| it.0.clone()).collect();
        let names = all().enumerate().map(|(number, (name, linkage))| match linkage {
            Linkage::Internal => {
                let mut name = name.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '$', "_");
                while name.is_empty() || !taken.insert(name.clone()) {
                    name += &format!("${number}");
                }
                name
            }
            _ => name.clone(),
        });
        let mut functions: Vec<String> = names.collect();
        Names { globals: functions.split_off(module.functions.len()), functions }
    }
}

/// The value of a pointer to a function. It is not an address: an indirect call compares it with each candidate's.
pub fn function_number(function: FuncId) -> u32 {
    8 * (index(function) as u32 + 1)
}

/// The size of the initial values of all global variables. The cubin holds them in full.
const DATA_BYTES: u64 = 512 << 20;
const BANK_BYTES: u32 = 64 << 10;

/// The constant banks of a module's own variables, and of the addresses that its code needs.
#[derive(Clone, Copy)]
pub struct Banks {
    pub user: u8,
    pub addresses: u8,
}

/// What an entry of the address bank points to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Pointee {
    Variable(GlobalId),
    Routine(FuncId),
    UserBank,
}

/// The layout of a module's global and constant memory.
pub struct ModuleMemory<'a> {
    module: &'a Module,
    names: &'a Names,
    segments: Vec<Segment>,
    offsets: Vec<u64>,
    banks: Banks,
    /// From sm_75 on, a relocation holds its addend. Fermi's leave that in the data.
    is_modern: bool,
    /// A linker is yet to move the variables, and to find those of other files.
    pub is_object: bool,
    addresses: IndexSet<Pointee>,
}

fn space_of(global: &Global, banks: Banks) -> Option<cubin::Space> {
    match global.space {
        _ if global.handle.is_some() => None,
        Space::Const => Some(cubin::Space::Constant(banks.user)),
        Space::Global if global.bytes.iter().all(|&byte| byte == 0) && global.addresses.is_empty() => {
            Some(cubin::Space::Global)
        }
        Space::Global => Some(cubin::Space::GlobalInit),
        _ => None,
    }
}

fn symbol(global: &Global, name: &str, offset: u64, is_object: bool) -> Symbol {
    let binding = match global.linkage {
        Linkage::Internal => Binding::Local,
        _ if is_object && global.is_file_local => Binding::Local,
        _ if global.is_merged => Binding::Weak,
        _ => Binding::Global,
    };
    Symbol { name: name.into(), offset, size: global.size, binding }
}

impl<'a> ModuleMemory<'a> {
    pub fn new(
        module: &'a Module,
        names: &'a Names,
        banks: Banks,
        options: &Options,
    ) -> Result<ModuleMemory<'a>, Diagnostic> {
        let offsets = vec![0; module.globals.len()];
        let is_modern = !options.arch.is_fermi();
        let is_object = options.relocatable && is_modern;
        let mut memory = ModuleMemory {
            module,
            names,
            segments: Vec::new(),
            offsets,
            banks,
            is_modern,
            is_object,
            addresses: IndexSet::new(),
        };
        module.globals.iter().try_for_each(|(id, global)| memory.place(id, global))?;
        module.globals.iter().try_for_each(|(id, global)| memory.fill(id, global))?;
        Ok(memory)
    }

    fn place(&mut self, id: GlobalId, global: &Global) -> Result<(), Diagnostic> {
        let Some(space) = space_of(global, self.banks) else { return Ok(()) };
        if global.linkage == Linkage::Imported && self.is_object {
            return Ok(());
        } else if global.linkage == Linkage::Imported {
            return Err(Diagnostic::error(Code::Undefined, global.span, format!("`{}` is never defined", global.name)));
        }
        let segment = segment_mut(&mut self.segments, space);
        // Code that points into a packed struct may assume that its start is aligned, as an allocation's is.
        let align = if global.space == Space::Global { global.align.max(8) } else { global.align };
        let offset = segment.reserve(global.size.max(1), align);
        segment.variables.push(symbol(global, &self.names.globals[index(id)], offset, self.is_object));
        self.offsets[index(id)] = offset;
        let (most, what) = match space {
            cubin::Space::Global => (u32::MAX.into(), "global memory"),
            cubin::Space::GlobalInit => (DATA_BYTES, "global memory with first values"),
            _ => (BANK_BYTES.into(), "constant memory"),
        };
        if segment.size > most {
            let message = format!("with `{}`, the module needs more than {most} bytes of {what}", global.name);
            return Err(Diagnostic::error(Code::Resources, global.span, message));
        }
        Ok(())
    }

    fn fill(&mut self, id: GlobalId, global: &Global) -> Result<(), Diagnostic> {
        let Some(space) =
            space_of(global, self.banks).filter(|space| space.has_data() && global.linkage != Linkage::Imported)
        else {
            return Ok(());
        };
        let start = self.offsets[index(id)];
        let width = self.module.address_size.bytes() as usize;
        let segment = segment_mut(&mut self.segments, space);
        segment.fill(start, &global.bytes);
        for &AddressInit { offset, target, addend } in &global.addresses {
            let is_in_bank =
                matches!(target, AddressTarget::InSpace(to) if self.module.globals[to].space == Space::Const);
            let base = match target {
                AddressTarget::Function(function) => function_number(function).into(),
                AddressTarget::InSpace(to) if is_in_bank && !self.is_object => self.offsets[index(to)],
                AddressTarget::InSpace(to) | AddressTarget::Generic(to)
                    if space_of(&self.module.globals[to], self.banks).is_some() =>
                {
                    let kind = if is_in_bank { Relocation::ADDRESS_32 } else { Relocation::GENERIC_32 }
                        + u32::from(width == 8);
                    let relocation = Relocation::new(start + offset, kind, self.names.globals[index(to)].clone());
                    segment
                        .relocations
                        .push(Relocation { addend: if self.is_modern { addend } else { 0 }, ..relocation });
                    if self.is_modern { addend.wrapping_neg() as u64 } else { 0 }
                }
                _ => {
                    let message =
                        "in machine code, a first value cannot be the address of shared memory or of a texture";
                    return Err(Diagnostic::error(Code::Unsupported, global.span, message));
                }
            };
            segment.fill(start + offset, &base.wrapping_add_signed(addend).to_le_bytes()[..width]);
        }
        Ok(())
    }

    /// The offset of a variable in the constant bank.
    pub fn offset(&self, global: GlobalId) -> u32 {
        self.offsets[index(global)] as u32
    }

    /// Where the address bank holds this address.
    pub fn address_entry(&mut self, pointee: Pointee) -> Option<i32> {
        let offset = self.addresses.insert_full(pointee).0 as u32 * self.module.address_size.bytes();
        (offset < BANK_BYTES).then_some(offset as i32)
    }

    pub fn constant_bytes(&self) -> u32 {
        let bank = self.segments.iter().find(|segment| segment.space == cubin::Space::Constant(self.banks.user));
        bank.map_or(0, |segment| segment.size as u32)
    }

    /// The variables of an object file that have no place in its segments.
    pub fn unplaced(&self) -> Vec<Unplaced> {
        let unplaced = |(global, name): (&Global, &String)| {
            let is_imported = global.linkage == Linkage::Imported;
            let space = space_of(global, self.banks).filter(|_| is_imported);
            let space = space.or((global.space == Space::Shared).then_some(cubin::Space::Shared))?;
            let binding = (!is_imported).then(|| symbol(global, name, 0, true).binding);
            Some(Unplaced { name: name.clone(), space, size: global.size, align: global.align, binding })
        };
        self.module.globals.values().zip(&self.names.globals).filter_map(unplaced).collect()
    }

    pub fn finish(mut self, cubin: &mut Cubin) {
        let width = self.module.address_size.bytes();
        let user_bank = cubin::Space::Constant(self.banks.user);
        if self.addresses.contains(&Pointee::UserBank) {
            segment_mut(&mut self.segments, user_bank);
        }
        for &target in &self.addresses {
            let bank = segment_mut(&mut self.segments, cubin::Space::Constant(self.banks.addresses));
            let offset = bank.reserve(width.into(), width);
            let wide = u32::from(width == 8);
            let (kind, name) = match target {
                Pointee::Variable(id) => (Relocation::ADDRESS_32, self.names.globals[index(id)].clone()),
                Pointee::Routine(id) => (Relocation::ADDRESS_32, self.names.functions[index(id)].clone()),
                Pointee::UserBank => (Relocation::GENERIC_32, user_bank.section_name()),
            };
            bank.relocations.push(Relocation::new(offset, kind + wide, name));
        }
        cubin.segments = self.segments;
        let named = self.module.globals.values().zip(&self.names.globals);
        cubin.handles.extend(named.filter_map(|(global, name)| {
            Some(cubin::Handle { name: name.clone(), kind: handle_kind(global, self.is_modern)? })
        }));
    }
}

/// One kernel's shared memory, and the slots of its textures and surfaces.
#[derive(Default)]
pub struct KernelMemory {
    pub offsets: FxHashMap<GlobalId, u32>,
    pub segment: Option<Segment>,
    pub slots: IndexMap<GlobalId, u32>,
}

impl KernelMemory {
    /// `used` are the shared variables and the handles that the kernel reaches.
    pub fn new(module: &Module, used: &IndexSet<GlobalId>, arch: Arch) -> Result<KernelMemory, Diagnostic> {
        // From sm_90 on, the part that the system keeps comes first.
        let kept = if arch.number >= 90 { arch.target().reserved_shared_bytes.into() } else { 0 };
        let mut segment = Segment { size: kept, ..Segment::new(cubin::Space::Shared) };
        let mut offsets = FxHashMap::default();
        let used: Vec<GlobalId> = used.iter().copied().filter(|&id| module.globals[id].handle.is_none()).collect();
        let (sized_at_launch, fixed): (Vec<GlobalId>, _) =
            used.iter().partition(|&&id| module.globals[id].linkage == Linkage::Imported);
        for id in fixed {
            let global = &module.globals[id];
            offsets.insert(id, segment.reserve(global.size, global.align) as u32);
            let (name, size, most) = (&global.name, segment.size - kept, arch.target().static_shared_bytes);
            if size > most.into() {
                let message =
                    format!("with `{name}`, a kernel needs {size} bytes of shared memory, and {arch} has {most}");
                return Err(Diagnostic::error(Code::Resources, global.span, message));
            }
        }
        if let Some(align) = sized_at_launch.iter().map(|&id| module.globals[id].align).max() {
            let end = segment.reserve(0, align.max(16)) as u32;
            offsets.extend(sized_at_launch.into_iter().map(|id| (id, end)));
        }
        Ok(KernelMemory { offsets, segment: (!used.is_empty()).then_some(segment), slots: IndexMap::new() })
    }
}

/// From sm_75 on, ptxas gives a surface the type of symbol that a sampler has on Fermi.
fn handle_kind(global: &Global, is_modern: bool) -> Option<u8> {
    global.handle.as_ref().map(|handle| match handle.kind {
        HandleKind::Surface if is_modern => cubin::Handle::SAMPLER,
        HandleKind::Surface => cubin::Handle::SURFACE,
        HandleKind::Sampler => cubin::Handle::SAMPLER,
        HandleKind::Texture => cubin::Handle::TEXTURE,
    })
}

/// Lists a kernel's parameters in its section.
pub fn set_params(function: &Function, made: &mut cubin::Function, arch: Arch) -> Result<(), Diagnostic> {
    let offsets = function.param_offsets();
    let (end, most) = (offsets[offsets.len() - 1], arch.target().parameter_bytes);
    if end > most.into() {
        let message = format!("the parameters of `{}` take {end} bytes, and {arch} allows {most}", function.name);
        return Err(Diagnostic::error(Code::Resources, function.span, message));
    }
    let sizes = function.signature.params.iter().map(|kind| kind.layout(function.address_size).0);
    made.params = sizes.zip(offsets).map(|(size, offset)| cubin::Param::new(offset as u32, size)).collect();
    made.param_bytes = end as u32;
    Ok(())
}
