//! Decides which definitions are one across files, and which belong to their own file alone.
//!
//! An inline function, an inline variable, a template's instance and their static locals are merged: each file that
//! uses one defines it, and the linker keeps one copy. That does not hold if the entity's symbol names something that
//! only this file has, such as a `static` function or a class in an unnamed namespace. The mangler finds that out.
//!
//! Symbols of templates are long. So one whose merging nobody could observe is made only if the code will be linked.

use gpuc_frontend_core::Language;
use gpuc_frontend_core::context::Context;
use gpuc_frontend_core::entity::{Body, FunctionId, Storage, VariableId};
use gpuc_frontend_core::front_end::{Sharing, Symbol};
use gpuc_frontend_core::scope::ScopeId;
use gpuc_frontend_core::token::Mode;
use gpuc_middle::{Linkage, Space};

use crate::print::source_name;
use crate::{HasState, mangle};

/// Where a static variable was declared.
#[derive(Clone, Copy)]
pub struct StaticHome {
    pub scope: ScopeId,
    /// The variable is inline, or comes from a template.
    pub is_repeated: bool,
    /// The variable has internal linkage.
    pub is_private: bool,
}

/// Whether each file that uses the function has its own definition of it.
pub fn is_repeated<'a>(cx: &Context<'a>, id: FunctionId<'a>) -> bool {
    let function = &cx.functions[id];
    cx.request.language == Language::Cuda
        && function.mode == Mode::C
        && !function.built_in
        && !matches!(function.body, Body::Missing)
        && (function.linkage == Linkage::Internal || function.cpp.is_instantiated || function.is_merged)
}

fn sharing(is_private: bool, is_repeated: bool) -> Sharing {
    match (is_private, is_repeated) {
        (true, _) => Sharing::FileLocal,
        (false, true) => Sharing::Merged,
        (false, false) => Sharing::Unique,
    }
}

pub fn function_symbol<'a>(cx: &Context<'a>, id: FunctionId<'a>) -> Symbol {
    let function = &cx.functions[id];
    let is_seen = function.is_kernel || function.linkage != Linkage::Internal || matches!(function.body, Body::Missing);
    let is_plain = !function.cpp.is_mangled || function.built_in || function.symbol.is_some();
    if is_plain || !is_seen && function.cpp.is_instantiated && !cx.request.is_linked {
        let name = function.symbol.unwrap_or(cx.text(function.name)).to_owned();
        return Symbol {
            name,
            source_name: None,
            sharing: sharing(function.is_file_local, function.is_merged && is_seen),
        };
    }
    let mangled = mangle::function(cx, id);
    let sharing = sharing(mangled.is_private, is_repeated(cx, id));
    Symbol { name: mangled.text, source_name: Some(source_name(cx, id)), sharing }
}

/// The symbol of a variable that files may share. Any other keeps the name that its declaration gave it.
pub fn variable_symbol<'a>(cx: &Context<'a>, id: VariableId<'a>) -> Option<Symbol> {
    let home = cx.c().static_homes.get(&id)?;
    let variable = &cx.variables[id];
    let is_repeated = mangle::function_around(cx, home.scope).map_or(home.is_repeated, |it| is_repeated(cx, it.1));
    let has_state = !variable.is_constant && variable.storage != Storage::Static(Space::Shared);
    let is_observable = has_state || cx.request.is_linked || variable.linkage == Linkage::Exported;
    if !is_repeated || !is_observable || variable.linkage == Linkage::Imported {
        return None;
    }
    let mangled = mangle::variable(cx, id);
    let name = variable.symbol.map_or(mangled.text, str::to_owned);
    Some(Symbol { name, source_name: None, sharing: sharing(mangled.is_private, true) })
}
