//! The attributes and built-in functions of gcc that gpuc knows. The preprocessor answers `__has_attribute` and
//! `__has_builtin` from these lists, and C's parser obeys them.

pub const HONOURED: &str = "packed aligned ms_struct gcc_struct always_inline noinline unused optimize global device host \
    shared constant managed grid_constant launch_bounds maxnreg cluster_dims";

/// Attributes that gpuc may ignore: promises that it need not use, hints, requests for diagnostics, and those that
/// concern only the host's compiler and linker.
pub const HARMLESS: &str = "access alloc_align alloc_size artificial assume assume_aligned cold const counted_by deprecated \
    designated_init externally_visible fallthrough flag_enum flatten format format_arg gnu_inline hot leaf malloc \
    may_alias musttail no_icf no_instrument_function no_reorder no_sanitize no_sanitize_address no_sanitize_thread \
    no_sanitize_undefined no_split_stack no_stack_protector noclone noipa nonnull nonstring noplt noreturn nothrow pure \
    retain returns_nonnull section sentinel simd stack_protect target tls_model used visibility warn_unused \
    warn_unused_result warning common nocommon cdecl stdcall fastcall regparm ms_abi sysv_abi dllexport dllimport \
    noalias novtable nodebug optnone lifetimebound annotate convergent nv_inline_hint nv_pure device_builtin \
    cudart_builtin safebuffers restrict";

/// Attributes that change a result, a layout, a symbol or overload resolution in ways that gpuc does not support.
pub const REFUSED: &str = "vector_size ext_vector_type matrix_type mode cleanup alias weak weakref ifunc symver \
    transparent_union no_unique_address scalar_storage_order constructor destructor init_priority abi_tag copy naked \
    error unavailable target_clones returns_twice noinit persistent overloadable enable_if address_space trivial_abi \
    pass_object_size randomize_layout empty_bases layout_version selectany thread property block_size local_maxnreg";

/// The built-ins that C++ libraries call to ask about types and about constant evaluation.
pub const TRAITS: &str = "__is_same __is_same_as __is_class __is_union __is_enum __is_function __is_base_of __is_empty __is_final \
    __is_abstract __is_polymorphic __is_aggregate __is_pod __is_literal_type __is_standard_layout __is_trivial \
    __is_trivially_copyable __is_constructible __is_trivially_constructible __is_nothrow_constructible __is_assignable \
    __is_trivially_assignable __is_nothrow_assignable __is_destructible __is_trivially_destructible \
    __is_nothrow_destructible __is_convertible_to __has_virtual_destructor __has_trivial_destructor \
    __has_trivial_constructor __has_trivial_copy __has_trivial_assign __has_nothrow_constructor __has_nothrow_copy \
    __has_nothrow_assign __has_unique_object_representations __underlying_type __make_integer_seq __type_pack_element \
    __builtin_addressof __builtin_is_constant_evaluated __builtin_launder __builtin_bit_cast __builtin_LINE \
    __builtin_COLUMN __builtin_FILE __builtin_FUNCTION";

/// The standard's attributes, with the dates that `__has_cpp_attribute` gives.
pub const STANDARD: [(&str, u32); 9] = [
    ("noreturn", 200809),
    ("carries_dependency", 200809),
    ("deprecated", 201309),
    ("fallthrough", 201603),
    ("maybe_unused", 201603),
    ("nodiscard", 201907),
    ("likely", 201803),
    ("unlikely", 201803),
    ("no_unique_address", 201803),
];

/// Whether `word` is in `list`, whose words are separated by single spaces.
pub fn is_listed(list: &str, word: &str) -> bool {
    // The quick search rules out nearly every word.
    list.contains(word) && list.split(' ').any(|known| known == word)
}

/// Strips the underscores that gcc allows around an attribute's name, as in `__packed__`.
pub fn without_underscores(word: &str) -> &str {
    word.strip_prefix("__").and_then(|rest| rest.strip_suffix("__")).unwrap_or(word)
}

/// Answers `__has_attribute`. A refused attribute counts as known. Otherwise the source would leave it out for gpuc,
/// keep it for the host's compiler, and so get two different results in silence.
pub(crate) fn is_known_attribute(word: &str) -> bool {
    const ONLY_CLANG: &str = "ext_vector_type matrix_type overloadable enable_if address_space trivial_abi \
        pass_object_size randomize_layout empty_bases layout_version selectany thread property";
    let word = without_underscores(word.strip_prefix("gnu::").unwrap_or(word));
    [HONOURED, HARMLESS, REFUSED].iter().any(|list| is_listed(list, word)) && !is_listed(ONLY_CLANG, word)
}

/// Answers `__has_cpp_attribute`.
pub(crate) fn bracketed_attribute_version(name: &str) -> u32 {
    match name.split_once("::") {
        Some((scope, word)) => (without_underscores(scope) == "gnu" && is_known_attribute(word)).into(),
        None => STANDARD.iter().find(|known| known.0 == without_underscores(name)).map_or(0, |known| known.1),
    }
}

/// Whether this token, among the arguments of gcc's `optimize`, leaves every result as it is.
pub fn only_tunes_speed(token: &str) -> bool {
    const OPTIONS: &str = "O O0 O1 O2 O3 Os Og Oz Ofast 0 1 2 3 s fast fast-math inline inline-functions unroll-loops \
        unroll-all-loops peel-loops tree-vectorize tree-loop-distribute-patterns omit-frame-pointer stack-protector \
        strict-aliasing math-errno trapping-math";
    let is_harmless = |option: &str| {
        let option = option.trim().trim_start_matches('-');
        [option, option.strip_prefix('f').unwrap_or(option)].iter().any(|option| {
            is_listed(OPTIONS, option.strip_prefix("no-").filter(|&rest| rest != "fast-math").unwrap_or(option))
        })
    };
    matches!(token, "(" | ")" | ",") || token.trim_matches('"').split(',').all(is_harmless)
}

/// Answers `__has_builtin`. NVRTC admits to few of gcc's functions, and libraries are tested only with those answers.
pub(crate) fn is_known_builtin(name: &str, is_nvrtc: bool) -> bool {
    const OWN: &str = "offsetof types_compatible_p inf inff huge_val huge_valf nan nanf expect \
        expect_with_probability assume_aligned assume prefetch constant_p choose_expr trap unreachable";
    const IN_NVRTC: &str = "assume assume_aligned expect unreachable copysign isfinite isinf isnan";
    let is_in_library = |name| gpuc_stdlib::items(name).next().is_some();
    let is_function = |bare| match is_nvrtc {
        true => is_listed(IN_NVRTC, bare),
        false => is_listed(OWN, bare) || is_in_library(name) || is_in_library(bare),
    };
    is_listed(TRAITS, name) || name.strip_prefix("__builtin_").is_some_and(is_function)
}
