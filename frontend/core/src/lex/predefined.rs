//! The predefined macros: either those of nvcc and the host's compiler, or those of NVRTC.
//!
//! The macros with fixed values are in the library's `headers/predefined`, and are read only when they are named.

use std::borrow::Cow;

use gpuc_base::{Abi, AddressSize};
use gpuc_stdlib::Headers;

use super::Preprocessor;
use crate::token::Mode;
use crate::{Language, Request};

/// The built-in headers that a source starts with.
pub(super) fn first_headers(request: &Request) -> Headers {
    let is_cuda = request.language == Language::Cuda;
    let is_wide = request.options.address_size == AddressSize::Bits64;
    let has_host_compiler = matches!(request.language, Language::C | Language::Cuda) && !request.is_nvrtc;
    // In a whole program, the macros and headers of the real host's compiler serve.
    let has_host_compiler = has_host_compiler && request.host.is_none();
    let is_gcc = has_host_compiler && request.options.abi == Abi::Linux;
    let is_msvc = has_host_compiler && request.options.abi == Abi::Windows;
    let standard = match request.standard {
        ..11 => "predefined/c++03.h",
        11..14 => "predefined/c++11.h",
        14..17 => "predefined/c++14.h",
        17..20 => "predefined/c++17.h",
        20.. => "predefined/c++20.h",
    };
    let choices = [
        ("compiler.h", true),
        ("predefined/sizes.h", !request.is_nvrtc),
        ("predefined/c.h", !is_cuda),
        (standard, is_cuda),
        ("predefined/cuda.h", is_cuda),
        ("cuda_runtime.h", is_cuda && request.host.is_none()),
        ("predefined/nvcc.h", is_cuda && has_host_compiler),
        ("predefined/nvrtc.h", is_cuda && request.is_nvrtc),
        ("predefined/gcc.h", is_gcc),
        ("predefined/g++.h", is_gcc && is_cuda),
        (if is_wide { "predefined/gcc-64.h" } else { "predefined/gcc-32.h" }, is_gcc),
        ("predefined/msvc.h", is_msvc),
        (if is_wide { "predefined/msvc-64.h" } else { "predefined/msvc-32.h" }, is_msvc),
    ];
    let chosen = choices.into_iter().filter(|choice| choice.1).filter_map(|choice| gpuc_stdlib::header(choice.0));
    without_foreign_headers(request, Headers(chosen.fold(0, |all, headers| all | headers.0)))
}

/// Drops the headers that only glibc's headers include, unless they stand in for the glibc of a host.
pub(super) fn without_foreign_headers(request: &Request, headers: Headers) -> Headers {
    if request.options.abi == Abi::Linux && !request.is_nvrtc && request.host.is_none() {
        return headers;
    }
    let foreign = ["features.h", "endian.h", "linux/limits.h"].into_iter().filter_map(gpuc_stdlib::header_alone);
    Headers(foreign.fold(headers.0, |kept, header| kept & !header.0))
}

impl Preprocessor<'_, '_> {
    /// The value of one of the conditions that `<nv/target>` names.
    fn target_condition(&self, name: &str) -> Option<bool> {
        let (test, target) = name.strip_prefix("__GPUC_")?.split_once('_')?;
        let wanted: u32 = target.trim_end_matches(['a', 'f']).parse().ok()?;
        let arch = self.cx.options.arch;
        let number = arch.number;
        match test {
            "PROVIDES" => Some(number >= wanted),
            "IS" => Some(number == wanted),
            "HAS" if target.ends_with('a') => Some(arch.suffix == Some('a') && number == wanted),
            "HAS" => Some(arch.suffix.is_some() && number / 10 == wanted / 10 && number >= wanted),
            _ => None,
        }
    }

    /// What follows the name in the definition of a macro whose value depends on the options.
    pub(super) fn predefined(&self, name: &str) -> Option<Cow<'static, str>> {
        let options = self.cx.options;
        let arch = self.cx.options.arch;
        let is_wide = options.address_size == AddressSize::Bits64;
        let by_width = |wide, narrow| if is_wide { wide } else { narrow };
        let is_linux = options.abi == Abi::Linux;
        let by_system = |linux, windows| if is_linux { linux } else { windows };
        let by_long = |wide, narrow| if is_wide && is_linux { wide } else { narrow };
        let by_size = |long, long_long| if options.long_holds_an_address() { long } else { long_long };
        let flag = |is_set| if is_set { " 1" } else { " 0" };
        let arch_number = || Some(format!(" {}0", arch.number).into());
        Some(Cow::Borrowed(match name {
            "__CUDA_ARCH__" | "__CUDA_ARCH_LIST__" => return arch_number(),
            "__CUDA_ARCH_SPECIFIC__" if arch.suffix == Some('a') => return arch_number(),
            "__CUDA_ARCH_FAMILY_SPECIFIC__" if arch.suffix.is_some() => return arch_number(),
            _ if arch.suffix == Some('a') && name == format!("__CUDA_ARCH_FEAT_SM{}_ALL", arch.number) => " 1",
            "__GPUC_SM__" => return Some(format!(" {}", arch.number).into()),
            _ if let Some(truth) = self.target_condition(name) => flag(truth),
            "_WIN64" if is_wide && !is_linux => " 1",
            "NULL" if self.cx.request.language == Language::Pascal && self.mode == Mode::Pascal => return None,
            "NULL" if self.is_cpp() => by_size(" 0L", " 0LL"),
            "NULL" => " ((void *)0)",
            "__LP64__" if is_wide && is_linux => " 1",
            "__SIZEOF_POINTER__" | "__SIZEOF_SIZE_T__" => by_width(" 8", " 4"),
            "__SIZEOF_LONG__" => by_long(" 8", " 4"),
            "__SIZE_TYPE__" => by_size(" unsigned long", " unsigned long long"),
            "__PTRDIFF_TYPE__" => by_size(" long", " long long"),
            "__PTRDIFF_MAX__" => by_size(" __LONG_MAX__", " 9223372036854775807LL"),
            "__SIZE_MAX__" => by_size(" (__LONG_MAX__ * 2UL + 1UL)", " 18446744073709551615ULL"),
            "__LONG_MAX__" => by_long(" 9223372036854775807L", " 2147483647L"),
            "__INT64_TYPE__" => by_long(" long", " long long"),
            "__INT64_C" => by_long("(x) x##L", "(x) x##LL"),
            "__UINT64_C" => by_long("(x) x##UL", "(x) x##ULL"),
            "__USE_FAST_MATH__" if options.fast_functions => " 1",
            "__GPUC_ADDRESS_BITS__" => by_width(" 64", " 32"),
            "__GPUC_CLOCKS_PER_SECOND__" => by_system(" 1000000L", " 1000L"),
            "__GPUC_WCHAR_MIN__" => by_system(" (-2147483647 - 1)", " 0"),
            "__GPUC_WCHAR_MAX__" => by_system(" 2147483647", " 65535"),
            "__GPUC_PRI_POINTER__" => by_size(" \"l\"", " \"ll\""),
            "__GPUC_POINTER__" => by_width(" \"l\"", " \"r\""),
            "__GPUC_FAST_FUNCTIONS__" => flag(options.fast_functions),
            "__GPUC_FTZ__" => flag(options.flush_denormals),
            "__GPUC_PREC_DIV__" => flag(options.precise_division),
            "__GPUC_PREC_SQRT__" => flag(options.precise_sqrt),
            "__GPUC_FTZ_TEXT__" if options.flush_denormals => " \".ftz\"",
            "__GPUC_FTZ_TEXT__" => " \"\"",
            _ => return None,
        }))
    }
}
