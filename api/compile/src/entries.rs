//! Finds kernels and functions by the names that users give them.

use gpuc_base::{Code, Diagnostic, Span};
use gpuc_middle::{FuncId, Function, Module};

pub fn shown_name(function: &Function) -> &str {
    function.source_name.as_deref().unwrap_or(&function.name)
}

fn candidates(module: &Module) -> impl Iterator<Item = (FuncId, &Function)> {
    module.functions.iter().filter(|(_, function)| function.has_body() && !function.built_in)
}

/// The kernels of the module. If it has no kernel, these are its functions.
pub fn selectable(module: &Module) -> Vec<FuncId> {
    let has_kernel = candidates(module).any(|(_, function)| function.is_kernel);
    candidates(module).filter(|(_, function)| function.is_kernel == has_kernel).map(|(id, _)| id).collect()
}

pub fn listed(module: &Module, functions: &[FuncId], name: fn(&Function) -> &str) -> String {
    const MOST: usize = 20;
    let names: Vec<String> =
        functions.iter().take(MOST).map(|&id| format!("`{}`", name(&module.functions[id]))).collect();
    names.join(", ") + if functions.len() > MOST { " and more" } else { "" }
}

/// Finds the one function that `name` means. It tries the symbol, then the name in the source, then that name without
/// its scopes and template arguments, and last the name in any letter case, as Pascal allows. A kernel
/// with the name in either form wins over any other function.
pub fn find(module: &Module, name: &str) -> Result<FuncId, Diagnostic> {
    let unspaced = |text: &str| text.replace(' ', "");
    let bare = |function: &Function| {
        let template = shown_name(function).split('<').next().unwrap_or_default();
        template == name || template.rsplit([':', '.']).next() == Some(name)
    };
    let whole = |function: &Function| unspaced(shown_name(function)) == unspaced(name);
    let rules: [&dyn Fn(&Function) -> bool; 6] = [
        &|function| function.name == name,
        &|function| function.is_kernel && whole(function),
        &|function| function.is_kernel && bare(function),
        &whole,
        &bare,
        &|function| shown_name(function).eq_ignore_ascii_case(name),
    ];
    for rule in rules {
        let found: Vec<FuncId> = candidates(module).filter(|(_, function)| rule(function)).map(|(id, _)| id).collect();
        match found[..] {
            [] => {}
            [only] => return Ok(only),
            _ => {
                let error = Diagnostic::error(
                    Code::AmbiguousName,
                    Span::NONE,
                    format!("`{name}` could mean several functions"),
                );
                return Err(error.help(format!("name one of {}", listed(module, &found, |function| &function.name))));
            }
        }
    }
    let error = Diagnostic::error(Code::UnknownName, Span::NONE, format!("there is no kernel or function `{name}`"));
    let others = selectable(module);
    Err(if others.is_empty() { error } else { error.help(format!("there is {}", listed(module, &others, shown_name))) })
}
