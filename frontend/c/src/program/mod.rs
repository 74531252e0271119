//! The device's half of a whole program, whose other half the host's compiler has compiled.
//!
//! That compiler has instantiated every host template, so the symbols in its output say exactly which kernels and
//! variables the program needs. Each symbol is parsed, and then looked up among this compile's declarations. The body of
//! a host function is read only if a kernel takes one of its `__device__` lambdas.

mod demangle;
mod expression;
mod host_body;
mod resolve;

use gpuc_base::{Code, Diagnostic, Span};
use gpuc_frontend_core::context::Context;
use gpuc_frontend_core::entity::{Body, FunctionId, Storage, VariableId};
use gpuc_frontend_core::request::{HostHalf, HostSymbol, LambdaCaptures};
use gpuc_frontend_core::token::Token;
use gpuc_frontend_core::types::Type;
use gpuc_middle::{Linkage, Space};
use rustc_hash::FxHashMap;

use crate::{HasState, Parser, linkage, mangle};
use resolve::Resolver;

/// A device lambda's closure type, or the errors that reading it gave.
type Closure = Result<Type, Vec<Diagnostic>>;

#[derive(Default)]
pub struct State<'a> {
    /// The device lambdas of each host function that has been read, in their order in the source.
    lambdas: FxHashMap<FunctionId<'a>, Vec<Closure>>,
    /// Those of the function that is being read, by their first token.
    closures: FxHashMap<*const Token, Closure>,
    captures: Vec<LambdaCaptures>,
    /// The names in the definitions of kernels that only an earlier declaration has marked `__global__`.
    pub unmarked_kernels: Vec<Span>,
}

/// What each device lambda that a kernel takes has captured.
pub fn lambda_captures(cx: &mut Context) -> Vec<LambdaCaptures> {
    std::mem::take(&mut cx.c_mut().program.captures)
}

impl<'a> Parser<'_, 'a> {
    /// The symbol in the module of each thing that the host's half names.
    pub(crate) fn device_symbols(&mut self, host: &HostHalf) -> Vec<Option<String>> {
        // The host's compiler has taken these for host functions, and a launch would call them.
        for &span in &self.c().program.unmarked_kernels {
            self.error(Code::Declaration, span, "this is a kernel, so its definition needs `__global__` too");
        }
        host.symbols.iter().map(|symbol| self.device_symbol(symbol)).collect()
    }

    /// Makes what the host's symbol names part of the module, and returns its symbol there. The symbol of a variable
    /// may turn out to be the host's own, and then there is none.
    fn device_symbol(&mut self, symbol: &HostSymbol) -> Option<String> {
        let is_by_clang = self.request.host.is_some_and(|host| host.is_clang);
        let parsed = demangle::parse(&symbol.name, is_by_clang);
        if !symbol.is_kernel {
            let (tree, root) = parsed?;
            let id = self.tentative(|this| Resolver::new(this, &tree).variable(root)).ok()?;
            return self.share_variable(id);
        }
        let Some((tree, root)) = parsed else {
            let message =
                format!("gpuc cannot read `{}`, the symbol that the host's compiler gave a kernel", symbol.name);
            return self.unsupported(Span::NONE, &message).ok();
        };
        let id = self.without_access(|this| Resolver::new(this, &tree).function(root)).ok()?;
        let is_defined = self.has_definition(id) || !matches!(self.functions[id].body, Body::Missing | Body::Deferred);
        if !self.functions[id].is_kernel || !is_defined {
            let message =
                format!("the host launches `{}`, but device code defines no such kernel", self.function_text(id));
            return self.fail(Code::Undefined, self.functions[id].span, message).ok();
        }
        self.cx.functions[id].linkage = Linkage::Exported;
        self.update_instance(id).ok()?;
        Some(linkage::function_symbol(self.cx, id).name)
    }

    fn share_variable(&mut self, id: VariableId<'a>) -> Option<String> {
        if !matches!(self.variables[id].storage, Storage::Static(Space::Global | Space::Const)) {
            return None;
        }
        self.require_value(id, Span::NONE).ok()?;
        self.export_variable(id);
        if self.variables[id].symbol.is_none() {
            let mangled = mangle::variable(self.cx, id);
            let is_plain = self.variables[id].linkage == Linkage::Imported || !self.variables[id].ty.is_const();
            self.cx.variables[id].is_file_local |= mangled.is_private;
            if !is_plain || self.c().static_homes.get(&id).is_some_and(|home| home.is_repeated) {
                self.cx.variables[id].symbol = Some(self.arena.alloc_str(&mangled.text));
            }
        }
        Some(self.variables[id].symbol.unwrap_or(self.text(self.variables[id].name)).to_owned())
    }
}
