//! Lays out variables in global, constant and shared memory, and gives textures and surfaces their slots.

use gpuc_base::{Code, Diagnostic};
use gpuc_isa_cubin::{self as cubin, Binding, Cubin, Relocation, Segment, Symbol, segment_mut};
use gpuc_isa_fermi::{abi, limits};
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

/// The layout of a module's global and constant memory.
pub struct ModuleMemory<'a> {
    module: &'a Module,
    names: &'a Names,
    segments: Vec<Segment>,
    offsets: Vec<u64>,
    /// What each entry of the address bank points to: a variable or, with none, the constant bank.
    addresses: IndexSet<Option<GlobalId>>,
}

fn space_of(global: &Global) -> Option<cubin::Space> {
    match global.space {
        _ if global.handle.is_some() => None,
        Space::Const => Some(cubin::Space::Constant(abi::USER_BANK)),
        Space::Global if global.bytes.iter().all(|&byte| byte == 0) && global.addresses.is_empty() => {
            Some(cubin::Space::Global)
        }
        Space::Global => Some(cubin::Space::GlobalInit),
        _ => None,
    }
}

fn symbol(global: &Global, name: &str, offset: u64) -> Symbol {
    let binding = match global.linkage {
        Linkage::Internal => Binding::Local,
        _ if global.is_merged => Binding::Weak,
        _ => Binding::Global,
    };
    Symbol { name: name.into(), offset, size: global.size, binding }
}

impl<'a> ModuleMemory<'a> {
    pub fn new(module: &'a Module, names: &'a Names) -> Result<ModuleMemory<'a>, Diagnostic> {
        let offsets = vec![0; module.globals.len()];
        let mut memory = ModuleMemory { module, names, segments: Vec::new(), offsets, addresses: IndexSet::new() };
        module.globals.iter().try_for_each(|(id, global)| memory.place(id, global))?;
        module.globals.iter().try_for_each(|(id, global)| memory.fill(id, global))?;
        Ok(memory)
    }

    fn place(&mut self, id: GlobalId, global: &Global) -> Result<(), Diagnostic> {
        let Some(space) = space_of(global) else { return Ok(()) };
        if global.linkage == Linkage::Imported {
            return Err(Diagnostic::error(Code::Undefined, global.span, format!("`{}` is never defined", global.name)));
        }
        let segment = segment_mut(&mut self.segments, space);
        // Code that points into a packed struct may assume that its start is aligned, as an allocation's is.
        let align = if global.space == Space::Global { global.align.max(8) } else { global.align };
        let offset = segment.reserve(global.size.max(1), align);
        segment.variables.push(symbol(global, &self.names.globals[index(id)], offset));
        self.offsets[index(id)] = offset;
        let (most, what) = match space {
            cubin::Space::Global => (u32::MAX.into(), "global memory"),
            cubin::Space::GlobalInit => (crate::fermi::limits::DATA_BYTES, "global memory with first values"),
            _ => (limits::BANK_BYTES.into(), "constant memory"),
        };
        if segment.size > most {
            let message = format!("with `{}`, the module needs more than {most} bytes of {what}", global.name);
            return Err(Diagnostic::error(Code::Resources, global.span, message));
        }
        Ok(())
    }

    fn fill(&mut self, id: GlobalId, global: &Global) -> Result<(), Diagnostic> {
        let Some(space) = space_of(global).filter(|space| space.has_data()) else { return Ok(()) };
        let start = self.offsets[index(id)];
        let width = self.module.address_size.bytes() as usize;
        let segment = segment_mut(&mut self.segments, space);
        segment.fill(start, &global.bytes);
        for &AddressInit { offset, target, addend } in &global.addresses {
            let base = match target {
                AddressTarget::Function(function) => function_number(function).into(),
                AddressTarget::InSpace(to) if self.module.globals[to].space == Space::Const => self.offsets[index(to)],
                AddressTarget::InSpace(to) | AddressTarget::Generic(to)
                    if space_of(&self.module.globals[to]).is_some() =>
                {
                    let kind = if width == 8 { Relocation::GENERIC_64 } else { Relocation::GENERIC_32 };
                    segment.relocations.push(Relocation::new(
                        start + offset,
                        kind,
                        self.names.globals[index(to)].clone(),
                    ));
                    0
                }
                _ => {
                    let message = "on Fermi, a first value cannot be the address of shared memory or of a texture";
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

    /// Where the address bank holds the generic address of a variable or, with none, of constant memory.
    pub fn address_entry(&mut self, global: Option<GlobalId>) -> Option<i32> {
        let offset = self.addresses.insert_full(global).0 as u32 * self.module.address_size.bytes();
        (offset < limits::BANK_BYTES).then_some(offset as i32)
    }

    pub fn constant_bytes(&self) -> u32 {
        let bank = self.segments.iter().find(|segment| segment.space == cubin::Space::Constant(abi::USER_BANK));
        bank.map_or(0, |segment| segment.size as u32)
    }

    pub fn finish(mut self, cubin: &mut Cubin) {
        let width = self.module.address_size.bytes();
        let user_bank = cubin::Space::Constant(abi::USER_BANK);
        if self.addresses.contains(&None) {
            segment_mut(&mut self.segments, user_bank);
        }
        for &target in &self.addresses {
            let bank = segment_mut(&mut self.segments, cubin::Space::Constant(abi::ADDRESS_BANK));
            let offset = bank.reserve(width.into(), width);
            let wide = u32::from(width == 8);
            bank.relocations.push(match target {
                Some(global) => {
                    Relocation::new(offset, Relocation::ADDRESS_32 + wide, self.names.globals[index(global)].clone())
                }
                None => Relocation::new(offset, Relocation::GENERIC_32 + wide, user_bank.section_name()),
            });
        }
        cubin.segments = self.segments;
        let named = self.module.globals.values().zip(&self.names.globals);
        cubin.handles.extend(
            named.filter_map(|(global, name)| Some(cubin::Handle { name: name.clone(), kind: handle_kind(global)? })),
        );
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
    pub fn new(module: &Module, used: &IndexSet<GlobalId>) -> Result<KernelMemory, Diagnostic> {
        let mut segment = Segment::new(cubin::Space::Shared);
        let mut offsets = FxHashMap::default();
        let (handles, used): (Vec<GlobalId>, Vec<GlobalId>) =
            used.iter().partition(|&&id| module.globals[id].handle.is_some());
        let (sized_at_launch, fixed): (Vec<GlobalId>, _) =
            used.iter().partition(|&&id| module.globals[id].linkage == Linkage::Imported);
        for id in fixed {
            let global = &module.globals[id];
            offsets.insert(id, segment.reserve(global.size, global.align) as u32);
            if segment.size > limits::SHARED_BYTES.into() {
                let name = &global.name;
                let most = limits::SHARED_BYTES;
                let message = format!(
                    "with `{name}`, a kernel needs {} bytes of shared memory, and Fermi has {most}",
                    segment.size
                );
                return Err(Diagnostic::error(Code::Resources, global.span, message));
            }
        }
        if let Some(align) = sized_at_launch.iter().map(|&id| module.globals[id].align).max() {
            let end = segment.reserve(0, align.max(16)) as u32;
            offsets.extend(sized_at_launch.into_iter().map(|id| (id, end)));
        }
        Ok(KernelMemory { offsets, segment: (!used.is_empty()).then_some(segment), slots: slots(module, &handles)? })
    }
}

fn handle_kind(global: &Global) -> Option<u8> {
    global.handle.as_ref().map(|handle| match handle.kind {
        HandleKind::Surface => cubin::Handle::SURFACE,
        HandleKind::Sampler => cubin::Handle::SAMPLER,
        HandleKind::Texture => cubin::Handle::TEXTURE,
    })
}

fn slots(module: &Module, handles: &[GlobalId]) -> Result<IndexMap<GlobalId, u32>, Diagnostic> {
    let mut textures = 0;
    let mut surfaces = 0;
    let slots = handles.iter().map(|&id| {
        let global = &module.globals[id];
        let (count, most, what) = match handle_kind(global) {
            Some(cubin::Handle::SURFACE) => (&mut surfaces, limits::SURFACES, "surfaces"),
            _ => (&mut textures, limits::TEXTURES, "textures"),
        };
        if *count == most {
            let message = format!("a Fermi kernel can use {most} {what}");
            return Err(Diagnostic::error(Code::Resources, global.span, message));
        }
        *count += 1;
        Ok((id, *count - 1))
    });
    slots.collect()
}
