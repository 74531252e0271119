//! The PTX name of each function and variable. The back end's own names start with `$` or `%`.

use std::borrow::Cow;

use gpuc_base::{Code, Diagnostic, Span};
use gpuc_middle::{FuncId, GlobalId, Linkage, Module, index};
use rustc_hash::FxHashSet;

use crate::Needs;

pub struct Names<'a> {
    /// Functions, then variables.
    names: Vec<Cow<'a, str>>,
    first_global: usize,
}

const RESERVED: [&str; 6] = ["_", "WARP_SZ", "generic", "function_name", "inlined_at", "func_retval0"];

fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || matches!(first, '_' | '$' | '%'))
        && name[1..].bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$'))
        && !matches!(name, "_" | "$" | "%" | "WARP_SZ")
}

impl<'a> Names<'a> {
    pub fn new(module: &'a Module, needs: &mut Needs) -> Names<'a> {
        let symbols = || -> _ {
            let functions =
                module.functions.values().map(|f| (&*f.name, f.linkage != Linkage::Internal || f.is_kernel, f.span));
            functions.chain(module.globals.values().map(|g| (&*g.name, g.linkage != Linkage::Internal, g.span)))
        };
        let mut taken: FxHashSet<&str> = FxHashSet::default();
        for (name, _, span) in symbols().filter(|(_, is_fixed, _)| *is_fixed) {
            if !is_identifier(name) {
                needs.errors.push(unfit_name(name, span, "is not a name that PTX allows"));
            } else if !taken.insert(name) {
                needs.errors.push(unfit_name(name, span, "names two things in one module"));
            }
        }
        let names = symbols().enumerate().map(|(position, (name, is_fixed, _))| {
            let is_plain = || !name.contains(['$', '%']) && !name.contains("_param_") && !RESERVED.contains(&name);
            if is_fixed || (is_identifier(name) && is_plain() && taken.insert(name)) {
                return Cow::Borrowed(name);
            }
            let letters: String = name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
            Cow::Owned(format!("_{letters}${position}"))
        });
        Names { names: names.collect(), first_global: module.functions.len() }
    }

    pub fn function(&self, id: FuncId) -> &str {
        &self.names[index(id)]
    }

    pub fn global(&self, id: GlobalId) -> &str {
        &self.names[self.first_global + index(id)]
    }
}

fn unfit_name(name: &str, span: Span, fault: &str) -> Diagnostic {
    Diagnostic::error(Code::Declaration, span, format!("`{name}` {fault}")).help("rename it")
}
