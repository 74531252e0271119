//! Declares PTX's variables in the shared scopes, and finds names there.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::{Context, Result};
use gpuc_frontend_core::entity::{Label, Storage, VariableId};
use gpuc_frontend_core::limits;
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{ScopeId, ScopeKind, Symbol};
use gpuc_frontend_core::types::Type;
use gpuc_isa_ptx::syntax::{self, Linkage};
use gpuc_isa_ptx::{StateSpace, Ty};
use gpuc_middle::{self as ir, Space};

use super::checked::Role;
use super::{initial, operand};
use crate::HasState;

/// What PTX knows of its own variables, beyond their types in the shared table.
#[derive(Clone, Copy, Debug)]
pub struct Declared {
    pub space: StateSpace,
    pub ty: Ty,
    pub lanes: u8,
    pub role: Role,
}

/// A name that only PTX can use.
#[derive(Clone, Copy, Debug)]
pub enum Entity<'a> {
    /// `%r<100>`, bound as `%r<`. Its registers are made when they are first used.
    Range(&'a syntax::Variable<'a>),
    /// A `.local` or `.reg` outside functions. Each kernel that names it gets its own.
    PerThread(&'a syntax::Variable<'a>),
    /// A label inside braces.
    Label(Label),
    /// The function type of a `.callprototype` or of `.calltargets`.
    Prototype(Type),
    BranchTargets(&'a [syntax::Name<'a>]),
}

/// Ranges of this many plain names are made at once, so that the other languages see them.
const EAGER_RANGE: u32 = 64;

pub fn bind_entity<'a>(cx: &mut Context<'a>, name: syntax::Name<'a>, entity: Entity<'a>) -> Result<()> {
    let interned = cx.names.intern_kept(name.text);
    cx.ptx_mut().entities.push(entity);
    cx.declare(interned, Symbol::Ptx(cx.ptx().entities.len() as u32 - 1), name.span)
}

pub fn find_entity<'a>(cx: &mut Context<'a>, text: &'a str) -> Option<Entity<'a>> {
    let name = cx.names.intern_kept(text);
    cx.scope_chain(cx.scope).find_map(|scope| match cx.bound_in(scope, name)?.symbol {
        Symbol::Ptx(number) => Some(cx.ptx().entities[number as usize]),
        _ => None,
    })
}

/// The innermost meaning of a name.
pub fn find<'a>(cx: &mut Context<'a>, text: &'a str) -> Option<Symbol<'a>> {
    let name = cx.names.intern_kept(text);
    let mut next = Some(cx.scope);
    while let Some(scope) = next {
        if scope == cx.scopes.library && text.starts_with(['%', '$']) {
            return None;
        }
        if let Some(binding) = cx.find_in(scope, name) {
            return Some(own_copy(cx, binding.symbol, name).unwrap_or(binding.symbol));
        }
        if let Some(found) = find_in_range(cx, scope, name) {
            return Some(found);
        }
        next = cx.scopes.all[scope].parent;
    }
    None
}

fn own_copy<'a>(cx: &mut Context<'a>, symbol: Symbol<'a>, name: Name) -> Option<Symbol<'a>> {
    let Symbol::Ptx(entity) = symbol else { return None };
    let Entity::PerThread(source) = cx.ptx().entities[entity as usize] else { return None };
    let outermost =
        cx.scope_chain(cx.scope).take_while(|&scope| cx.scopes.all[scope].kind == ScopeKind::Block).last()?;
    let copy = match cx.frame.function.filter(|&function| cx.functions[function].is_kernel) {
        Some(_) => make(cx, source, name, Role::Plain),
        None => {
            let message = format!(
                "only kernels can use a `.{}` variable that is declared outside functions",
                source.space.name()
            );
            cx.fail(Code::Unsupported, source.name.span, message)
        }
    };
    let copy = copy.map_or(Symbol::Error, Symbol::Variable);
    cx.bind(outermost, name, copy, source.name.span);
    Some(copy)
}

fn range_key(cx: &mut Context, prefix: &str) -> Name {
    let mut key = smallvec::SmallVec::<[u8; 32]>::from_slice(prefix.as_bytes());
    key.push(b'<');
    cx.names.intern(str::from_utf8(&key).unwrap_or_default())
}

fn find_in_range<'a>(cx: &mut Context<'a>, scope: ScopeId, name: Name) -> Option<Symbol<'a>> {
    let text = cx.text(name);
    let digits = text.bytes().rev().take_while(u8::is_ascii_digit).take(10).count();
    (text.len() - digits..text.len()).find_map(|split| {
        let key = range_key(cx, &text[..split]);
        let Symbol::Ptx(entity) = cx.bound_in(scope, key)?.symbol else { return None };
        let Entity::Range(source) = cx.ptx().entities[entity as usize] else { return None };
        let number: u32 = text[split..].parse().ok()?;
        if Some(number) >= source.count || text[split..].starts_with('0') && split + 1 < text.len() {
            return None;
        }
        let symbol = make(cx, source, name, Role::Plain).map_or(Symbol::Error, Symbol::Variable);
        cx.bind(scope, name, symbol, source.name.span);
        Some(symbol)
    })
}

/// Declares a variable, or a range of them, in the current scope.
pub fn declare<'a>(cx: &mut Context<'a>, source: &'a syntax::Variable<'a>) -> Result<()> {
    let syntax::Name { text, span } = source.name;
    match source.count {
        None if cx.frame.function.is_none() && matches!(source.space, StateSpace::Local | StateSpace::Reg) => {
            bind_entity(cx, source.name, Entity::PerThread(source))
        }
        None => declare_as(cx, source, Role::Plain).map(drop),
        Some(count) if count <= EAGER_RANGE && !text.starts_with(['%', '$']) => (0..count).try_for_each(|number| {
            let name = cx.names.intern(&format!("{text}{number}"));
            let variable = make(cx, source, name, Role::Plain)?;
            cx.declare(name, Symbol::Variable(variable), span)
        }),
        Some(_) => {
            let key = range_key(cx, text);
            bind_entity(cx, syntax::Name { text: cx.text(key), span }, Entity::Range(source))
        }
    }
}

pub fn declare_as<'a>(cx: &mut Context<'a>, source: &'a syntax::Variable<'a>, role: Role) -> Result<VariableId<'a>> {
    let name = cx.names.intern_kept(source.name.text);
    let span = source.name.span;
    let earlier = match cx.bound_in(cx.scope, name).map(|binding| binding.symbol) {
        Some(Symbol::Variable(earlier)) if cx.ptx().declared.contains_key(&earlier) => Some(earlier),
        _ => None,
    };
    let is_imported = |cx: &Context<'a>, it: VariableId<'a>| cx.variables[it].linkage == ir::Linkage::Imported;
    let variable = match earlier {
        Some(earlier) if source.linkage == Linkage::Extern && cx.frame.function.is_none() => return Ok(earlier),
        Some(earlier) if is_imported(cx, earlier) && cx.ptx().declared[&earlier].space == source.space => {
            define_imported(cx, earlier, source)?
        }
        _ => {
            let made = make(cx, source, name, role);
            cx.declare(name, made.map_or(Symbol::Error, Symbol::Variable), span)?;
            made?
        }
    };
    if let Storage::Static(_) = cx.variables[variable].storage {
        initial::define(cx, variable, source)?;
    }
    Ok(variable)
}

fn define_imported<'a>(
    cx: &mut Context<'a>,
    id: VariableId<'a>,
    source: &'a syntax::Variable<'a>,
) -> Result<VariableId<'a>> {
    let ty = type_of(cx, source)?;
    let linkage = linkage(cx, source);
    cx.variables[id].ty = ty;
    cx.variables[id].linkage = linkage;
    let global = cx.global_id(id);
    cx.module.globals[global].size = cx.size_of(ty);
    cx.module.globals[global].linkage = linkage;
    Ok(id)
}

fn make<'a>(cx: &mut Context<'a>, source: &'a syntax::Variable<'a>, name: Name, role: Role) -> Result<VariableId<'a>> {
    let span = source.name.span;
    if let Some(fault) = fault(cx, source) {
        return cx.fail(Code::Declaration, span, format!("`{}` {fault}", source.name.text));
    }
    let is_handle = source.ty.is_handle() || source.space == StateSpace::Tex;
    let storage = match source.space {
        StateSpace::Global | StateSpace::Tex => Storage::Static(Space::Global),
        StateSpace::Const => Storage::Static(Space::Const),
        StateSpace::Shared => Storage::Static(Space::Shared),
        _ if is_handle => return cx.fail(Code::Unsupported, span, "a texture or surface reference must be `.global`"),
        _ if cx.frame.function.is_none() => {
            let message = format!("a `.{}` variable must be declared inside a function", source.space.name());
            return cx.fail(Code::Unsupported, span, message);
        }
        _ => Storage::Local(cx.frame.function),
    };
    let ty = type_of(cx, source)?;
    if matches!(storage, Storage::Local(_)) && cx.size_of(ty) > limits::VALUE_BYTES {
        return cx.fail(Code::Limit, span, format!("this variable is larger than {} bytes", limits::VALUE_BYTES));
    }
    let id = cx.new_variable(name, ty, storage, span);
    let linkage = linkage(cx, source);
    let symbol = cx.text(name);
    let variable = &mut cx.variables[id];
    variable.linkage = linkage;
    variable.symbol = Some(symbol);
    variable.is_managed = source.managed;
    variable.is_file_local = source.linkage == Linkage::Internal;
    if !matches!(source.space, StateSpace::Reg | StateSpace::Param) {
        variable.align = source.align.unwrap_or(0).max(source.element_bytes());
        variable.in_memory.set(true);
    }
    let role = if is_handle { Role::Handle } else { role };
    cx.ptx_mut().declared.insert(id, Declared { space: source.space, ty: source.ty, lanes: source.lanes, role });
    Ok(id)
}

fn fault(cx: &Context, source: &syntax::Variable) -> Option<&'static str> {
    let space = source.space;
    let is_extern = source.linkage == Linkage::Extern;
    Some(match () {
        _ if source.ty == Ty::Pred && (space != StateSpace::Reg || source.lanes > 1) => {
            "is a predicate, so it must be a scalar `.reg`"
        }
        _ if space == StateSpace::Reg && !source.dimensions.is_empty() => "is a register, and cannot be an array",
        _ if source.element_bytes() > 16 => "is a vector of more than 128 bits",
        _ if u64::from(source.align.unwrap_or(0)) > limits::ALIGNMENT => "has too great an alignment",
        _ if source.initial.is_some() && is_extern => "is `.extern`, and cannot have an initial value",
        _ if source.initial.is_some() && !matches!(space, StateSpace::Global | StateSpace::Const) => {
            "cannot have an initial value: only `.global` and `.const` variables can"
        }
        _ if source.linkage != Linkage::Internal && !is_extern && cx.frame.function.is_some() => {
            "is inside a function, and cannot be seen from outside"
        }
        _ => return None,
    })
}

fn linkage(cx: &Context, source: &syntax::Variable) -> ir::Linkage {
    match source.linkage {
        Linkage::Extern => ir::Linkage::Imported,
        Linkage::Weak | Linkage::Common => ir::Linkage::Weak,
        _ if source.space == StateSpace::Shared || cx.frame.function.is_some() => ir::Linkage::Internal,
        // Compilers start their own names with `$`. The host can look up any other, visible or not.
        Linkage::Internal if source.name.text.starts_with('$') => ir::Linkage::Internal,
        Linkage::Internal | Linkage::Visible => ir::Linkage::Exported,
    }
}

/// The type that the other languages see.
pub fn scalar_type(ty: Ty) -> Type {
    match ty {
        Ty::Pred => Type::BOOL,
        Ty::F32 => Type::FLOAT,
        Ty::F64 => Type::DOUBLE,
        _ => Type::integer(ty.bytes().into(), ty.is_signed()),
    }
}

/// A record that has only a size and an alignment.
pub fn blob(cx: &mut Context, size: u64, align: u32, span: Span) -> Type {
    if let Some(&known) = cx.ptx().blobs.get(&(size, align)) {
        return known;
    }
    let (id, ty) = cx.new_record(n::EMPTY, span);
    let record = &mut cx.records[id];
    record.size = size;
    record.align = align;
    record.is_complete = true;
    cx.ptx_mut().blobs.insert((size, align), ty);
    ty
}

pub fn type_of<'a>(cx: &mut Context<'a>, source: &'a syntax::Variable<'a>) -> Result<Type> {
    let span = source.name.span;
    let mut ty = scalar_type(if source.ty == Ty::B128 { Ty::B64 } else { source.ty });
    let parts = u64::from(source.lanes) * if source.ty == Ty::B128 { 2 } else { 1 };
    if parts > 1 {
        ty = cx.array_of(ty, Some(parts), span)?;
    }
    for (position, dimension) in source.dimensions.iter().enumerate().rev() {
        let length = match (dimension, source.initial) {
            (Some(length), _) => Some(operand::integer(cx, length)?),
            (None, Some(initial)) if position == 0 => Some(initial::length(initial, source)),
            (None, None) if position == 0 && source.linkage == Linkage::Extern => None,
            (None, _) => return cx.fail(Code::Declaration, span, format!("`{}` needs a length", source.name.text)),
        };
        ty = cx.array_of(ty, length, span)?;
    }
    let is_aggregate = parts > 1 || !source.dimensions.is_empty();
    if is_aggregate && matches!(source.space, StateSpace::Reg | StateSpace::Param) {
        if cx.size_of(ty) > limits::VALUE_BYTES || u64::from(source.align.unwrap_or(0)) > limits::ALIGNMENT {
            return cx.fail(Code::Limit, span, "this parameter's size or alignment is too great");
        }
        return Ok(blob(cx, cx.size_of(ty), source.align.unwrap_or(0).max(source.element_bytes()), span));
    }
    Ok(ty)
}
