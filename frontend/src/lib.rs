//! Reads C, CUDA C++, Pascal and PTX, alone or mixed, and gives IR.
//!
//! This crate only joins the three languages' crates to their shared core, so that none of them depends on another.
//! It is internal to gpuc. Its interface may change in any release.

use bumpalo::Bump;
use gpuc_base::{Diagnostics, FileId, Options, SourceMap};
use gpuc_frontend_c as c;
use gpuc_frontend_core::context::Context;
use gpuc_frontend_core::front_end::FrontEnds;
use gpuc_frontend_core::lower;
pub use gpuc_frontend_core::request::{HostHalf, HostSymbol, LambdaCaptures};
use gpuc_frontend_core::token::Stretch;
pub use gpuc_frontend_core::{Files, Language, Request};
use gpuc_middle::Module;

static FRONT_ENDS: FrontEnds = FrontEnds {
    c: c::FRONT_END,
    pascal: gpuc_frontend_pascal::FRONT_END,
    ptx: gpuc_frontend_ptx::FRONT_END,
    load_from_library: c::load_from_library,
    function_symbol: c::function_symbol,
    variable_symbol: c::variable_symbol,
    write_type_name: c::write_type_name,
    call: c::call,
    asm: gpuc_frontend_ptx::asm,
};

pub struct Compiled {
    pub module: Module,
    /// The symbol of each requested entry, or of each of the host's symbols, that names a kernel or a variable here.
    pub symbols: Vec<Option<String>>,
    pub lambdas: Vec<LambdaCaptures>,
}

/// Compiles a file to IR, or returns `None` if there are errors.
pub fn compile(
    sources: &mut SourceMap,
    main: FileId,
    request: &Request,
    diagnostics: &mut Diagnostics,
) -> Option<Compiled> {
    in_context(sources, request, diagnostics, |cx| {
        let tokens = cx.tokenize_main(main).ok()?;
        cx.declarations(Stretch { mode: request.language.mode(), tokens });
        let symbols = c::finish(cx);
        let mut module = lower::module(cx)?;
        if request.describes_types {
            module.interfaces.push(lower::describe(cx, &module));
        }
        Some(Compiled { module, symbols, lambdas: c::lambda_captures(cx) })
    })
}

/// The text after preprocessing.
pub fn preprocess(sources: &mut SourceMap, main: FileId, request: &Request, diagnostics: &mut Diagnostics) -> String {
    in_context(sources, request, diagnostics, |cx| cx.preprocessed_text(main))
}

/// Compiles only the named library routines, and what they use. They become `Linkable` functions with unmangled names.
pub fn compile_library(
    names: &[&str],
    sources: &mut SourceMap,
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Option<Module> {
    in_context(sources, &Request::new(Language::C, *options), diagnostics, |cx| {
        names.iter().for_each(|name| c::export_from_library(cx, name));
        lower::module(cx)
    })
}

fn in_context<R>(
    sources: &mut SourceMap,
    request: &Request,
    diagnostics: &mut Diagnostics,
    work: impl for<'a> FnOnce(&mut Context<'a>) -> R,
) -> R {
    let arena = Bump::with_capacity(48 << 10);
    let mut cx = Context::new(&arena, sources, request, &FRONT_ENDS);
    let result = gpuc_base::with_stack(|| work(&mut cx));
    diagnostics.extend(cx.diagnostics.into_inner().into_vec());
    result
}
