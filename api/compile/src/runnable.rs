//! Turns an input into an image that a device loads. A plain function gets a kernel that calls it.

use gpuc_base::{Arch, Code, Diagnostic, Span};
use gpuc_middle::*;

use crate::job::Job;
use crate::{Emit, Image, Kind, Messages, Settings, Source, compile, entries, foreign, machine, source_name};

/// What the source says about the chosen kernel and the image does not record.
#[derive(Clone, Debug)]
pub struct KernelSource {
    pub symbol: String,
    pub name: String,
    pub params: Vec<(ParamKind, SourceParam)>,
    /// The results of a plain function. The kernel that calls it takes one more pointer for each result, and thread N
    /// of the launch stores its result at position N.
    pub results: Vec<ParamKind>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Runnable {
    pub image: Image,
    /// This is `None` if the input was an image already. The kernel is then chosen when the image is loaded.
    pub kernel: Option<KernelSource>,
    /// The report of each kernel's resources. It is empty unless `-v` was given.
    pub report: String,
}

/// Compiles one kernel for a run. If no `kernel` is named, the source must have just one. Source lines are always
/// recorded, so that faults can name them.
///
/// `card` is the architecture of the GPU that will run the kernel. It applies unless the settings name one.
pub fn compile_to_run(
    source: &Source,
    kernel: Option<&str>,
    settings: &Settings,
    card: Option<Arch>,
) -> (Option<Runnable>, Messages) {
    let mut settings = settings.clone();
    settings.options.line_info = true;
    let kernel = kernel.or(settings.entries.first().map(String::as_str)).map(str::to_owned);
    settings.entries.clear();
    // The front end instantiates a template for a name like this.
    settings.name_expressions = kernel.iter().filter(|name| name.contains('<')).cloned().collect();
    let named_arch = settings.arch;
    if source.kind.language().is_some() {
        settings.default_to_card(card);
    }
    let mut job = Job::new(&settings, Arch::default_for(source.kind == Kind::Sass));
    let kernel = kernel.as_deref();
    if settings.check {
        machine::check_image(&mut job, source);
    }
    let built = match source.kind {
        Kind::Cubin => Some((Image::Cubin(source.bytes.clone()), None)),
        Kind::Fatbin => from_fatbin(&mut job, source, kernel, card).map(|image| (image, None)),
        Kind::Sass => {
            compile::build(&mut job, std::slice::from_ref(source), Emit::Cubin).map(|bytes| (Image::Cubin(bytes), None))
        }
        Kind::Ptx
            if !settings.targets_machine_code()
                && !settings.changes_ptx()
                && loads_as_it_is(&source.text(), kernel, named_arch) =>
        {
            Some((Image::Ptx(source.text().into_owned()), None))
        }
        _ => from_source(&mut job, source, kernel),
    };
    let report = std::mem::take(&mut job.report);
    let messages = job.finish();
    (built.filter(|_| !messages.has_errors()).map(|(image, kernel)| Runnable { image, kernel, report }), messages)
}

/// Whether PTX can go to a device without being compiled. It must be modern PTX with no macros and no other language in
/// it, it must have the kernel as an entry, and its target must be the architecture that the user named, if any.
fn loads_as_it_is(ptx: &str, kernel: Option<&str>, arch: Option<Arch>) -> bool {
    // The driver and the emulator read only what compilers write.
    let is_plain = |line: &str| line.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\t'));
    ptx.contains(".address_size")
        && arch.is_none_or(|arch| foreign::target_of(ptx).is_none_or(|target| target == arch))
        && ptx.lines().all(is_plain)
        && !ptx.lines().any(|line| line.trim_start().starts_with('#'))
        && entry_names(ptx)
            .any(|entry| kernel.is_none_or(|name| entry == name || source_name(entry).as_deref() == Some(name)))
}

/// The names of the kernels in PTX that a compiler wrote.
pub(crate) fn entry_names(ptx: &str) -> impl Iterator<Item = &str> {
    ptx.split(".entry").skip(1).filter_map(|rest| rest.split(['(', '{']).next()).map(str::trim)
}

/// A driver chooses the entry for its own card, so the entry for `-arch` is taken out first. The emulator chooses by
/// `-arch` itself.
fn from_fatbin(job: &mut Job, source: &Source, kernel: Option<&str>, card: Option<Arch>) -> Option<Image> {
    let part = kernel.and_then(|kernel| machine::fatbin_with_kernel(&source.bytes, kernel));
    let image = Image::Fatbin(part.unwrap_or(&source.bytes).to_vec());
    let Some(arch) = job.settings.arch.filter(|_| card.is_some()) else { return Some(image) };
    match image.code_for_card(&source.name, arch) {
        Ok(code) => Some(code.into_owned()),
        Err(message) => job.fail(Diagnostic::error(Code::Architecture, Span::NONE, message)),
    }
}

fn from_source(job: &mut Job, source: &Source, name: Option<&str>) -> Option<(Image, Option<KernelSource>)> {
    let mut module = job.read(std::slice::from_ref(source))?;
    let symbol = job.symbols.first().cloned().flatten();
    let chosen = match choose(&module, symbol.as_deref().or(name), &source.name) {
        Ok(chosen) => chosen,
        Err(error) => return job.fail(error),
    };
    let function = &module.functions[chosen];
    let described = function.source_params.iter().cloned().chain(std::iter::repeat_with(SourceParam::default));
    let name = entries::shown_name(function).to_owned();
    let results = function.signature.results.clone();
    let params = function.signature.params.iter().copied().zip(described).collect();
    let kernel = if function.is_kernel { chosen } else { module.functions.alloc(calling_kernel(chosen, function)) };
    for (id, function) in module.functions.iter_mut().filter(|(_, function)| function.has_body()) {
        function.linkage = if id == kernel { Linkage::Exported } else { Linkage::Internal };
    }
    let kernel = KernelSource { symbol: module.functions[kernel].name.clone(), name, params, results };
    let prepared = |job: &Job, mut module: Module, machine| {
        if job.settings.check {
            prepare_for_checking(&mut module, &job.sources, machine);
        }
        module
    };
    let as_cubin = |job: &mut Job| {
        let module = prepared(job, module.clone(), Some(job.options.arch.target()));
        machine::build(job, Some(module), &[], Emit::Cubin)
    };
    let image = match machine::unless_ptx_will_do(job, as_cubin)? {
        Some(cubin) => Image::Cubin(cubin),
        None => {
            let module = job.optimise(prepared(job, module, None))?;
            Image::Ptx(job.ptx(module)?)
        }
    };
    Some((image, Some(kernel)))
}

fn choose(module: &Module, name: Option<&str>, file: &str) -> Result<FuncId, Diagnostic> {
    if let Some(name) = name {
        return entries::find(module, name);
    }
    match &entries::selectable(module)[..] {
        [] => Err(Diagnostic::error(Code::UnknownName, Span::NONE, format!("`{file}` has no kernel and no function"))),
        [only] => Ok(*only),
        several => {
            let error =
                Diagnostic::error(Code::AmbiguousName, Span::NONE, format!("`{file}` has more than one thing to run"));
            Err(error
                .help(format!("after the file, name one of {}", entries::listed(module, several, entries::shown_name))))
        }
    }
}

fn calling_kernel(id: FuncId, callee: &Function) -> Function {
    let Signature { params, results } = &callee.signature;
    let pointers = results.iter().map(|_| ParamKind::Pointer { restrict: false });
    let signature = Signature { params: params.iter().copied().chain(pointers).collect(), results: Vec::new() };
    let mut kernel = Function::new("__gpuc_call", signature, callee.address_size);
    kernel.is_kernel = true;
    kernel.span = callee.span;
    let mut b = Builder::new(kernel);
    let thread = thread_number(&mut b);
    let places = results.iter().enumerate().map(|(position, &kind)| {
        let first = b.param(params.len() + position);
        let offset = b.int_with(IntOp::Mul, thread, kind.layout(callee.address_size).0.into());
        (kind, b.ptr_add(first, offset))
    });
    let (records, scalars): (Vec<_>, Vec<_>) = places.partition(|(kind, _)| matches!(kind, ParamKind::Bytes { .. }));
    let args: Vec<Value> =
        records.iter().map(|record| record.1).chain((0..params.len()).map(|at| b.param(at))).collect();
    for (mut value, (kind, place)) in b.call(id, &callee.signature, &args).into_iter().zip(scalars) {
        let scalar = if let ParamKind::Scalar(scalar) = kind { scalar } else { Scalar::holding(b.ty(value)) };
        if kind == ParamKind::Pred {
            value = b.pred_to_int(value, Type::I32);
        }
        b.store(Access::new(Space::Generic, scalar), place, value);
    }
    b.ret(&[]);
    b.finish()
}

/// The thread's position in the whole launch, as wide as an address.
fn thread_number(b: &mut Builder) -> Value {
    let ty = b.address_type(Space::Generic);
    let mut number = b.constant(ty, 0);
    let blocks = [Axis::Z, Axis::Y, Axis::X].map(|axis| [Special::GridDim(axis), Special::BlockIdx(axis)]);
    let threads = [Axis::Z, Axis::Y, Axis::X].map(|axis| [Special::BlockDim(axis), Special::ThreadIdx(axis)]);
    for specials in blocks.into_iter().chain(threads) {
        for (op, special) in [IntOp::Mul, IntOp::Add].into_iter().zip(specials) {
            let value = b.special(special);
            let value = b.resize(value, ty, false);
            number = b.int(op, number, value);
        }
    }
    number
}
