//! The PTX decoder. `unit` reads what a module declares and `data` puts its variables in memory. Then `kernel`
//! decodes each kernel with the functions that it reaches, one `instruction` at a time.

mod bulk;
mod calls;
mod classes;
mod clusters;
mod conversions;
mod data;
mod floats;
mod halves;
mod instruction;
mod integers;
mod kernel;
mod logic;
mod matrices;
mod mbarrier;
mod memory;
mod operands;
mod scopes;
mod special;
mod textures;
mod unit;
mod video;
mod warps;

use gpuc_base::{Code, Diagnostic, Diagnostics, ErrorFormat, SourceMap, Span, render};
use gpuc_isa_ptx::{Bump, parse_module};

use crate::launch::WORKSPACE_BYTES;
use crate::program::Preset;
use crate::{Error, Memory, Module, Settings};

type Decoded<T = ()> = Result<T, Diagnostic>;

fn wrong<T>(span: Span, message: impl Into<String>) -> Decoded<T> {
    Err(Diagnostic::error(Code::Operand, span, message))
}

pub fn load(
    module: &mut Module,
    name: &str,
    text: &str,
    memory: &mut Memory,
    settings: &Settings,
) -> Result<(), Error> {
    let mut sources = SourceMap::default();
    let file = sources.add(name.to_owned(), text.to_owned());
    let file = sources.file(file.ok_or_else(|| Error::Module(format!("{name} is too large")))?);
    let report = |diagnostic: &Diagnostic| {
        let text = render(diagnostic, &sources, ErrorFormat::Short, false);
        Error::Module(text.trim_end().replacen(" error: ", " ", 1))
    };
    let bump = Bump::new();
    let mut diagnostics = Diagnostics::default();
    let items = parse_module(&bump, &file.text, file.start, &mut diagnostics);
    if diagnostics.has_errors() {
        return Err(report(&diagnostics.as_slice()[0]));
    }
    let mut decode = || {
        let mut unit = unit::Unit::read(items, file, &bump, settings)?;
        module.address_size = unit.address_size;
        data::place(&mut unit, module, memory)?;
        for (index, function) in unit.functions.iter().enumerate() {
            if function.syntax.is_kernel && function.syntax.body.is_some() {
                let mut kernel = kernel::decode(&unit, index)?;
                if kernel.program.presets.iter().any(|(_, preset)| matches!(preset, Preset::Workspace(_))) {
                    let workspace = module.allocate(memory, "the grid's workspace", WORKSPACE_BYTES.into());
                    let failure =
                        |error: Error| Diagnostic::error(Code::Limit, function.syntax.name.span, error.to_string());
                    kernel.workspace = Some(workspace.map_err(failure)?);
                }
                module.kernels.push(kernel);
            }
        }
        Ok(())
    };
    decode().map_err(|diagnostic| report(&diagnostic))
}
