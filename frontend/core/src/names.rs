//! Interned spellings. Keywords and punctuation have fixed numbers, in a table that is built when gpuc is.

use bumpalo::Bump;

/// The spelling of any token. Equal spellings have equal names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(pub u32);

impl Name {
    /// Whether the name lies between `first` and `last`, inclusive, in the list of known names.
    #[inline]
    pub fn is_among(self, first: Name, last: Name) -> bool {
        (first..=last).contains(&self)
    }

    /// Whether this keyword is part of a basic type's name, as `int`, `unsigned` and `bool` are.
    #[inline]
    pub fn is_type_word(self) -> bool {
        self.is_among(n::VOID, n::UNSIGNED)
            || self.is_among(n::BOOL, n::CHAR32_T)
            || matches!(self, n::CHAR8_T | n::INT128)
    }
}

macro_rules! known_names {
    ($($constant:ident $text:literal)*) => {
        /// The names that the front ends match on. Some are used only as part of a range.
        pub mod n {
            #[allow(non_camel_case_types, clippy::upper_case_acronyms, dead_code)]
            enum Position { $($constant,)* }
            $(#[allow(dead_code)] pub const $constant: super::Name = super::Name(Position::$constant as u32);)*
        }
        const KNOWN: &[&str] = &[$($text),*];
    };
}

known_names! {
    EMPTY ""
    LPAREN "(" RPAREN ")" LBRACKET "[" RBRACKET "]" LBRACE "{" RBRACE "}" COMMA "," SEMICOLON ";" COLON ":"
    QUESTION "?" DOT "." ELLIPSIS "..." ARROW "->" SCOPE "::" HASH "#" HASH_HASH "##" AT "@" DOT_DOT ".."
    BECOMES ":=" DIFFERS "<>" STAR_STAR "**" SYMMETRIC_DIFFERENCE "><" SPACESHIP "<=>" DOT_STAR ".*"
    ARROW_STAR "->*"
    PLUS "+" MINUS "-" STAR "*" SLASH "/" PERCENT "%" AMP "&" PIPE "|" CARET "^" TILDE "~" BANG "!" SHL "<<" SHR ">>"
    LT "<" GT ">" LE "<=" GE ">=" EQ_EQ "==" NE "!=" AMP_AMP "&&" PIPE_PIPE "||" PLUS_PLUS "++" MINUS_MINUS "--"
    EQ "=" PLUS_EQ "+=" MINUS_EQ "-=" STAR_EQ "*=" SLASH_EQ "/=" PERCENT_EQ "%=" AMP_EQ "&=" PIPE_EQ "|="
    CARET_EQ "^=" SHL_EQ "<<=" SHR_EQ ">>="

    // Keywords of both C and C++, from `VOID` to `PRAGMA_OPERATOR`. Those up to `GNU_EXTENSION` start declarations.
    VOID "void" CHAR "char" SHORT "short" INT "int" LONG "long" FLOAT "float" DOUBLE "double" SIGNED "signed"
    UNSIGNED "unsigned" C_BOOL "_Bool" COMPLEX "_Complex" INT128 "__int128" GNU_SIGNED "__signed__" STRUCT "struct"
    UNION "union" ENUM "enum" TYPEOF "typeof" GNU_TYPEOF "__typeof__" GNU_TYPEOF_SHORT "__typeof"
    AUTO_TYPE "__auto_type" CONST "const" GNU_CONST "__const" VOLATILE "volatile" GNU_VOLATILE "__volatile__"
    GNU_RESTRICT "__restrict__" GNU_RESTRICT_SHORT "__restrict" ATOMIC "_Atomic" AUTO "auto" TYPEDEF "typedef"
    EXTERN "extern" STATIC "static" REGISTER "register" INLINE "inline" GNU_INLINE "__inline__"
    GNU_INLINE_SHORT "__inline" NORETURN "_Noreturn" C_THREAD_LOCAL "_Thread_local" C_ALIGNAS "_Alignas"
    GLOBAL "__global__" DEVICE "__device__" HOST "__host__" SHARED "__shared__" CONSTANT "__constant__"
    MANAGED "__managed__" GRID_CONSTANT "__grid_constant__" FORCEINLINE "__forceinline__" NOINLINE "__noinline__"
    LAUNCH_BOUNDS "__launch_bounds__" MAXNREG "__maxnreg__" CLUSTER_DIMS "__cluster_dims__" ALIGN "__align__"
    ATTRIBUTE "__attribute__" DECLSPEC "__declspec" BUILTIN_VALUE "__builtin_value" GNU_EXTENSION "__extension__"
    IF "if" ELSE "else" WHILE "while" DO "do" FOR "for" SWITCH "switch" CASE "case" DEFAULT "default" BREAK "break"
    CONTINUE "continue" RETURN "return" GOTO "goto" SIZEOF "sizeof" C_ALIGNOF "_Alignof" GNU_ALIGNOF "__alignof__"
    GNU_ALIGNOF_SHORT "__alignof" GENERIC "_Generic" C_STATIC_ASSERT "_Static_assert" ASM "asm" GNU_ASM "__asm__"
    GNU_ASM_SHORT "__asm" PRAGMA_OPERATOR "_Pragma"

    // Keywords of C++ alone, from `BOOL` to `XOR_EQ_WORD`. Those up to `THREAD_LOCAL` start declarations.
    BOOL "bool" WCHAR_T "wchar_t" CHAR16_T "char16_t" CHAR32_T "char32_t" CLASS "class" TYPENAME "typename"
    DECLTYPE "decltype" CONSTEXPR "constexpr" CONSTEVAL "consteval" EXPLICIT "explicit" FRIEND "friend"
    MUTABLE "mutable" VIRTUAL "virtual" ALIGNAS "alignas" THREAD_LOCAL "thread_local" ALIGNOF "alignof"
    NAMESPACE "namespace" USING "using" TEMPLATE "template" OPERATOR "operator" THIS "this" TRUE "true" FALSE "false"
    NULLPTR "nullptr" NEW "new" DELETE "delete" PUBLIC "public" PROTECTED "protected" PRIVATE "private"
    STATIC_ASSERT "static_assert" STATIC_CAST "static_cast" CONST_CAST "const_cast"
    REINTERPRET_CAST "reinterpret_cast" DYNAMIC_CAST "dynamic_cast" TYPEID "typeid" NOEXCEPT "noexcept" THROW "throw"
    TRY "try" CATCH "catch" AND_WORD "and" OR_WORD "or" NOT_WORD "not" XOR_WORD "xor" BITAND_WORD "bitand"
    BITOR_WORD "bitor" COMPL_WORD "compl" NOT_EQ_WORD "not_eq" AND_EQ_WORD "and_eq" OR_EQ_WORD "or_eq"
    XOR_EQ_WORD "xor_eq"

    // Keywords since C++20.
    CHAR8_T "char8_t" CONSTINIT "constinit" CONCEPT "concept" REQUIRES "requires"

    RESTRICT "restrict" FINAL "final" OVERRIDE "override" MAIN "main" STD "std" BEGIN "begin" END "end" X "x" Y "y"
    Z "z" THREAD_IDX "threadIdx" BLOCK_IDX "blockIdx" BLOCK_DIM "blockDim" GRID_DIM "gridDim" FUNC "__func__"
    FUNCTION "__FUNCTION__" PRETTY_FUNCTION "__PRETTY_FUNCTION__"

    // Names of members that no identifier spells.
    CONSTRUCTOR "(constructor)" DESTRUCTOR "(destructor)" CONVERSION "(conversion)" CAPTURED_THIS "(this)"
    CALL_OPERATOR "operator()" INDEX_OPERATOR "operator[]" ASSIGN_OPERATOR "operator="
    NEW_OPERATOR "operator new" NEW_ARRAY_OPERATOR "operator new[]" DELETE_OPERATOR "operator delete"
    DELETE_ARRAY_OPERATOR "operator delete[]" GUIDE "(deduction guide)" GET "get" VALUE "value" TYPE "type"
    INITIALIZER_LIST "initializer_list"

    DEFINE "define" UNDEF "undef" INCLUDE "include" INCLUDE_NEXT "include_next" IFDEF "ifdef" IFNDEF "ifndef"
    ELIF "elif" ELIFDEF "elifdef" ELIFNDEF "elifndef" ENDIF "endif" LINE "line" ERROR "error" WARNING "warning"
    PRAGMA "pragma" DEFINED "defined" ONCE "once" UNROLL "unroll" NOUNROLL "nounroll" PACK "pack"
    VA_ARGS "__VA_ARGS__" VA_OPT "__VA_OPT__" ZERO "0" ONE "1"
}

const FIRST_SLOTS: usize = 1024;
const FREE: u32 = u32::MAX;

static KNOWN_SLOTS: [u32; FIRST_SLOTS] = {
    let mut slots = [FREE; FIRST_SLOTS];
    let mut name = 0;
    while name < KNOWN.len() {
        let mut slot = hash(KNOWN[name].as_bytes()) % FIRST_SLOTS;
        while slots[slot] != FREE {
            slot = (slot + 1) % FIRST_SLOTS;
        }
        slots[slot] = name as u32;
        name += 1;
    }
    slots
};

#[inline]
const fn hash(mut bytes: &[u8]) -> usize {
    const MIXER: u64 = 0x517c_c1b7_2722_0a95;
    let mut state = bytes.len() as u64;
    while let Some((word, rest)) = bytes.split_first_chunk::<4>() {
        state = (state.rotate_left(29) ^ u32::from_le_bytes(*word) as u64).wrapping_mul(MIXER);
        bytes = rest;
    }
    if let [first, .., last] | [first @ last] = *bytes {
        let tail = first as u64 | (bytes[bytes.len() / 2] as u64) << 8 | (last as u64) << 16;
        state = (state.rotate_left(29) ^ tail).wrapping_mul(MIXER);
    }
    // A product's high bits are the best mixed, and the table takes the low ones.
    state.swap_bytes() as usize
}

pub struct Names<'a> {
    arena: &'a Bump,
    /// An open-addressed hash table, at most half full.
    slots: Vec<u32>,
    texts: Vec<&'a str>,
    lower_cases: Vec<Name>,
}

impl<'a> Names<'a> {
    pub fn new(arena: &'a Bump) -> Names<'a> {
        let mut texts = Vec::with_capacity(FIRST_SLOTS / 2);
        texts.extend_from_slice(KNOWN);
        Names { arena, slots: KNOWN_SLOTS.to_vec(), texts, lower_cases: Vec::new() }
    }

    #[inline]
    pub fn text(&self, name: Name) -> &'a str {
        self.texts[name.0 as usize]
    }

    pub fn intern(&mut self, text: &str) -> Name {
        self.probe(text).unwrap_or_else(|slot| self.insert(slot, self.arena.alloc_str(text)))
    }

    pub fn find(&self, text: &str) -> Option<Name> {
        self.probe(text).ok()
    }

    /// As [`Self::intern`], for text that need not be copied.
    #[inline]
    pub fn intern_kept(&mut self, text: &'a str) -> Name {
        self.probe(text).unwrap_or_else(|slot| self.insert(slot, text))
    }

    /// The name in lower case.
    pub fn folded(&mut self, name: Name) -> Name {
        let at = name.0 as usize;
        if self.lower_cases.len() <= at {
            self.lower_cases.resize(self.texts.len(), n::EMPTY);
        }
        if self.lower_cases[at] == n::EMPTY {
            let text = self.text(name);
            let is_lower = !text.bytes().any(|byte| byte.is_ascii_uppercase());
            self.lower_cases[at] = if is_lower { name } else { self.intern(&text.to_ascii_lowercase()) };
        }
        self.lower_cases[at]
    }

    /// Finds the name, or else the free slot where it belongs.
    #[inline]
    fn probe(&self, text: &str) -> Result<Name, usize> {
        let mask = self.slots.len() - 1;
        let mut slot = hash(text.as_bytes()) & mask;
        loop {
            match self.slots[slot] {
                FREE => return Err(slot),
                name if self.texts[name as usize] == text => return Ok(Name(name)),
                _ => slot = (slot + 1) & mask,
            }
        }
    }

    fn insert(&mut self, slot: usize, text: &'a str) -> Name {
        let name = self.texts.len() as u32;
        self.texts.push(text);
        self.slots[slot] = name;
        if self.texts.len() * 2 > self.slots.len() {
            self.slots = vec![FREE; self.slots.len() * 4];
            for name in 0..self.texts.len() {
                if let Err(slot) = self.probe(self.texts[name]) {
                    self.slots[slot] = name as u32;
                }
            }
        }
        Name(name)
    }
}

pub fn is_c_keyword(word: &str) -> bool {
    KNOWN[n::VOID.0 as usize..=n::PRAGMA_OPERATOR.0 as usize].contains(&word)
}
