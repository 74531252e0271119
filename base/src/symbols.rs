//! Symbols: those that a driver defines, and the name in the source for a mangled one.

use std::fmt;

use cpp_demangle::{DemangleOptions, Symbol};

/// The functions that a driver links with every module.
pub const DRIVER_ROUTINES: [&str; 4] = ["vprintf", "__assertfail", "malloc", "free"];

/// Returns the name of a function or a variable, without its scopes and template arguments. It returns `None` if the
/// symbol is not mangled.
pub fn source_name(symbol: &str) -> Option<String> {
    if !symbol.starts_with("_Z") {
        return None;
    }
    let options = DemangleOptions::new().no_params().no_return_type();
    let mut qualified = QualifiedName { text: String::new(), is_local: symbol.starts_with("_ZZ") };
    // The writer fails on purpose once it has the name.
    _ = Symbol::new(symbol).ok()?.structured_demangle(&mut qualified, &options);
    qualified.text.rsplit("::").next().filter(|name| !name.is_empty()).map(str::to_owned)
}

/// The most text that is demangled. Template arguments can be exponentially longer than their symbol.
const LONGEST: usize = 1 << 16;

/// Collects demangled text up to the first template argument.
struct QualifiedName {
    text: String,
    /// The symbol is a function's static variable, whose name comes after the function's template arguments.
    is_local: bool,
}

impl fmt::Write for QualifiedName {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.text.len() > LONGEST {
            self.text.clear();
            return Err(fmt::Error);
        }
        if text.starts_with('<') && !self.is_local {
            return Err(fmt::Error);
        }
        self.text += text;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scopes_template_arguments_and_parameters_are_left_out() {
        let symbols =
            ["_Z5scalePf", "_ZL5scalePf", "_ZN1a1b5scaleE", "_ZN1n5scaleIfLi4EEEvPT_", "_ZN12_GLOBAL__N_15scaleEv"];
        for symbol in symbols.into_iter().chain(["_ZZ1kPfE5scale", "_ZZN1n1kILi4EEEvvE5scale_0"]) {
            assert_eq!(source_name(symbol).as_deref(), Some("scale"), "{symbol}");
        }
        for symbol in ["scale", "i", "_Z", "_Z9scale"] {
            assert_eq!(source_name(symbol), None, "{symbol}");
        }
    }
}
