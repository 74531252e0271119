//! The types of C, C++ and Pascal, interned in one table, with their sizes.

use std::cell::RefCell;

use gpuc_base::{Abi, Code, Options, Span};
use la_arena::Idx;
use rustc_hash::FxHashMap;

use crate::context::{Context, Result};
use crate::names::Name;
use crate::scope::ScopeId;
use crate::{cpp, limits};

/// An index into the table of types, with three bits of qualifiers below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type(u32);

pub type RecordId<'a> = Idx<Record<'a>>;
pub type EnumId = Idx<Enum>;

macro_rules! basic_types {
    ($($constant:ident $text:literal $repr:expr,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Position { $($constant,)* }
        impl Type {
            $(pub const $constant: Type = Type((Position::$constant as u32) << 3);)*
        }
        const BASIC: &[(&str, Repr)] = &[$(($text, $repr)),*];
    };
}

const fn int(bytes: u8, signed: bool) -> Repr {
    Repr::Int { bytes, signed }
}

// Integers are in order of rank, each signed one before its unsigned twin. `TypeTable::new` sets the sizes that vary.
basic_types! {
    ERROR "<error>" int(4, true),
    VOID "void" Repr::Void,
    BOOL "bool" Repr::Bool,
    CHAR "char" int(1, true),
    SCHAR "signed char" int(1, true),
    UCHAR "unsigned char" int(1, false),
    CHAR8 "char8_t" int(1, false),
    SHORT "short" int(2, true),
    USHORT "unsigned short" int(2, false),
    CHAR16 "char16_t" int(2, false),
    WCHAR "wchar_t" int(4, true),
    CHAR32 "char32_t" int(4, false),
    INT "int" int(4, true),
    UINT "unsigned int" int(4, false),
    LONG "long" int(8, true),
    ULONG "unsigned long" int(8, false),
    LONG_LONG "long long" int(8, true),
    ULONG_LONG "unsigned long long" int(8, false),
    INT128 "__int128" int(16, true),
    UINT128 "unsigned __int128" int(16, false),
    FLOAT "float" Repr::Float { bytes: 4 },
    DOUBLE "double" Repr::Float { bytes: 8 },
    LONG_DOUBLE "long double" Repr::Float { bytes: 8 },
    NULLPTR "nullptr_t" int(8, false),
    AUTO "auto" Repr::Void,
    DECLTYPE_AUTO "decltype(auto)" Repr::Void,
    UNTYPED "<braces or overloads>" Repr::Void,
}

impl Type {
    pub const CONST: u32 = 1;
    pub const VOLATILE: u32 = 2;
    pub const RESTRICT: u32 = 4;

    pub fn qualifiers(self) -> u32 {
        self.0 & 7
    }

    /// Adds qualifiers. An array's qualifiers are kept on the array type, and [`Context::element`] passes them to its
    /// elements.
    pub fn with(self, qualifiers: u32) -> Type {
        Type(self.0 | qualifiers)
    }

    pub fn unqualified(self) -> Type {
        Type(self.0 & !7)
    }

    pub fn is_const(self) -> bool {
        self.0 & Type::CONST != 0
    }

    pub fn is_volatile(self) -> bool {
        self.0 & Type::VOLATILE != 0
    }

    pub fn is_void(self) -> bool {
        self.unqualified() == Type::VOID
    }

    pub fn is_error(self) -> bool {
        self.unqualified() == Type::ERROR
    }

    /// Whether this is a basic integer type or `bool`.
    #[inline]
    pub fn is_integer(self) -> bool {
        (Type::BOOL.0..Type::FLOAT.0).contains(&self.0)
    }

    #[inline]
    pub fn is_float(self) -> bool {
        (Type::FLOAT.0..Type::NULLPTR.0).contains(&self.0)
    }

    #[inline]
    pub fn is_arithmetic(self) -> bool {
        self.is_integer() || self.is_float()
    }

    /// The type's index in the table. For the basic types it follows their rank.
    pub fn position(self) -> usize {
        (self.0 >> 3) as usize
    }

    pub(crate) fn basic_name(self) -> Option<&'static str> {
        BASIC.get(self.position()).map(|basic| basic.0)
    }

    /// The integer of 1, 2, 4, 8 or 16 bytes.
    pub fn integer(bytes: u64, signed: bool) -> Type {
        let pair = match bytes {
            1 => [Type::UCHAR, Type::SCHAR],
            2 => [Type::USHORT, Type::SHORT],
            4 => [Type::UINT, Type::INT],
            16 => [Type::UINT128, Type::INT128],
            _ => [Type::ULONG_LONG, Type::LONG_LONG],
        };
        pair[usize::from(signed)]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind<'a> {
    /// One of the constants of [`Type`].
    Basic,
    Pointer(Type),
    /// An lvalue reference, or a Pascal `var` parameter. It is held as a pointer.
    Reference(Type),
    RvalueReference(Type),
    /// `index` is the ordinal type of a Pascal array's indices, of which `low` is the first. C has `INT` and 0.
    Array {
        element: Type,
        length: Option<u64>,
        low: i64,
        index: Type,
    },
    Function(FunctionType<'a>),
    Record(RecordId<'a>),
    Enum(EnumId),
    /// Values of `base`, held as the integer `storage`.
    Subrange {
        base: Type,
        storage: Type,
        low: i64,
        high: i64,
    },
    /// A Pascal set, held as `storage`: an unsigned integer or an array of them. Bit 0 is the member `first`.
    Set {
        element: Type,
        storage: Type,
        first: i64,
    },
    /// `(class, member)`. A pointer to a data member is its offset, and null is -1. One to a method is the function's
    /// address and the distance from the object to the function's class.
    MemberPointer(Type, Type),
    /// A type, an expression or a template that depends on a template's parameters.
    Dependent(cpp::Form, &'a [cpp::Arg<'a>]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType<'a> {
    pub result: Type,
    /// The parameters' types. A method's first parameter is `this`.
    pub params: &'a [Type],
    pub variadic: bool,
    /// `const` and `volatile` as in [`Type`], and the constants below. A function's own type has none.
    pub qualifiers: u32,
}

impl FunctionType<'_> {
    pub const LVALUE: u32 = 8;
    pub const RVALUE: u32 = 16;
    pub const NOEXCEPT: u32 = 32;
}

/// A type's representation: how its values are held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repr {
    Void,
    Bool,
    /// Integers, enumerations, subranges, small sets, pointers and references.
    Int {
        bytes: u8,
        signed: bool,
    },
    Float {
        bytes: u8,
    },
    /// Records, arrays and large sets, which live in memory.
    Aggregate,
}

impl Repr {
    pub fn is_signed(self) -> bool {
        matches!(self, Repr::Int { signed: true, .. })
    }

    /// Whether this is an integer of 128 bits.
    pub fn is_wide(self) -> bool {
        matches!(self, Repr::Int { bytes: 16, .. })
    }

    /// Truncates `bits` to this representation, and extends it to 64 bits according to its sign.
    pub fn wrap(self, bits: u64) -> u64 {
        match self {
            Repr::Bool => u64::from(bits != 0),
            Repr::Int { bytes, signed } => extend(bits, u32::from(bytes) * 8, signed),
            _ => bits,
        }
    }
}

/// The low `width` bits, extended to 64.
pub fn extend(bits: u64, width: u32, signed: bool) -> u64 {
    let unused = 64 - width.min(64);
    if signed { ((bits << unused) as i64 >> unused) as u64 } else { bits << unused >> unused }
}

/// Where a bit-field lies, counted from the byte at its field's offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    pub shift: u8,
    pub width: u8,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// The name is empty for an anonymous struct or union, whose fields count as the record's.
    pub name: Name,
    pub ty: Type,
    pub offset: u64,
    pub bits: Option<Bits>,
    pub span: Span,
}

/// A struct, union, class or Pascal record. The front end that declares it lays it out. Fields may overlap, or be
/// misaligned.
#[derive(Debug)]
pub struct Record<'a> {
    pub name: Name,
    pub span: Span,
    pub is_union: bool,
    pub is_complete: bool,
    pub size: u64,
    pub align: u32,
    pub fields: Vec<Field>,
    /// The scope in which the record was declared.
    pub home: ScopeId,
    /// The scope of its methods and other members, if it has any.
    pub members: Option<ScopeId>,
    pub class: cpp::Class<'a>,
}

#[derive(Debug)]
pub struct Enum {
    pub name: Name,
    pub span: Span,
    /// The underlying integer type.
    pub storage: Type,
    /// The least value. `high` is the greatest.
    pub low: i64,
    pub high: i64,
    /// C++'s `enum class`.
    pub is_scoped: bool,
    /// An alignment above the underlying type's own, or 0. The size stays that type's.
    pub align: u32,
    /// The source states the underlying type.
    pub is_fixed: bool,
    /// C++ promotes the enumeration to `int`, although its underlying type is `unsigned`.
    pub fits_int: bool,
    pub home: ScopeId,
    pub members: Option<ScopeId>,
}

pub struct TypeTable<'a> {
    /// Each type, its representation, and whether it is dependent.
    entries: RefCell<Vec<(TypeKind<'a>, Repr, bool)>>,
    known: RefCell<FxHashMap<TypeKind<'a>, Type>>,
}

impl TypeTable<'_> {
    pub fn new(options: &Options) -> Self {
        let mut entries = Vec::with_capacity(96);
        entries.extend(BASIC.iter().map(|basic| (TypeKind::Basic, basic.1, false)));
        let long_bytes = options.abi.long_bytes(options.address_size) as u8;
        entries[Type::LONG.position()].1 = int(long_bytes, true);
        entries[Type::ULONG.position()].1 = int(long_bytes, false);
        entries[Type::NULLPTR.position()].1 = int(options.address_size.bytes() as u8, false);
        if options.abi == Abi::Windows {
            entries[Type::WCHAR.position()].1 = int(2, false);
        }
        let known = FxHashMap::with_capacity_and_hasher(28, Default::default());
        TypeTable { entries: RefCell::new(entries), known: RefCell::new(known) }
    }
}

impl<'a> Context<'a> {
    /// `size_t`
    pub fn size_type(&self) -> Type {
        if self.options.long_holds_an_address() { Type::ULONG } else { Type::ULONG_LONG }
    }

    /// `ptrdiff_t`
    pub fn difference_type(&self) -> Type {
        if self.options.long_holds_an_address() { Type::LONG } else { Type::LONG_LONG }
    }

    /// `wchar_t`, which in C is another name of an integer.
    pub fn c_wide_character(&self) -> Type {
        Type::integer(self.size_of(Type::WCHAR), self.is_signed(Type::WCHAR))
    }

    /// Interns a type. Make arrays with [`Self::array_of`], which checks their size.
    pub fn intern_type(&self, kind: TypeKind<'a>) -> Type {
        *self.types.known.borrow_mut().entry(kind).or_insert_with(|| {
            let repr = match kind {
                TypeKind::Pointer(_) | TypeKind::Reference(_) | TypeKind::RvalueReference(_) => {
                    self.repr(Type::NULLPTR)
                }
                TypeKind::Array { .. } | TypeKind::Record(_) => Repr::Aggregate,
                TypeKind::Enum(id) => self.repr(self.enums[id].storage),
                TypeKind::Subrange { storage, .. } | TypeKind::Set { storage, .. } => self.repr(storage),
                TypeKind::MemberPointer(_, member) if self.as_function(member).is_some() => Repr::Aggregate,
                TypeKind::MemberPointer(..) => self.repr(self.difference_type()),
                TypeKind::Basic | TypeKind::Function(_) | TypeKind::Dependent(..) => Repr::Void,
            };
            let is_dependent = self.has_dependent_part(kind);
            let mut entries = self.types.entries.borrow_mut();
            entries.push((kind, repr, is_dependent));
            Type((entries.len() as u32 - 1) << 3)
        })
    }

    fn has_dependent_part(&self, kind: TypeKind<'a>) -> bool {
        match kind {
            TypeKind::Pointer(inner)
            | TypeKind::Reference(inner)
            | TypeKind::RvalueReference(inner)
            | TypeKind::Array { element: inner, .. } => self.is_dependent(inner),
            TypeKind::Function(function) => {
                self.is_dependent(function.result) || function.params.iter().any(|&param| self.is_dependent(param))
            }
            TypeKind::MemberPointer(class, member) => self.is_dependent(class) || self.is_dependent(member),
            TypeKind::Dependent(cpp::Form::ConstrainedAuto, _) => false,
            TypeKind::Dependent(cpp::Form::DeducedClass, parts) => !matches!(parts, [cpp::Arg::Template(_)]),
            kind => matches!(kind, TypeKind::Dependent(..)),
        }
    }

    /// Whether the type depends on a template's parameters. An expression is dependent if its type is.
    #[inline]
    pub fn is_dependent(&self, ty: Type) -> bool {
        ty.position() > Type::UNTYPED.position() && self.types.entries.borrow()[ty.position()].2
    }

    #[inline]
    pub fn kind(&self, ty: Type) -> TypeKind<'a> {
        self.types.entries.borrow()[ty.position()].0
    }

    #[inline]
    pub fn repr(&self, ty: Type) -> Repr {
        self.types.entries.borrow()[ty.position()].1
    }

    pub fn pointer_to(&self, ty: Type) -> Type {
        self.intern_type(TypeKind::Pointer(ty))
    }

    pub fn reference_to(&self, ty: Type) -> Type {
        self.intern_type(TypeKind::Reference(ty))
    }

    pub fn function_type(&self, result: Type, params: &[Type], variadic: bool) -> Type {
        self.intern_type(TypeKind::Function(FunctionType {
            result,
            params: self.list(params),
            variadic,
            qualifiers: 0,
        }))
    }

    /// An array whose indices, of type `index`, start at `low`.
    pub fn array_from(&self, element: Type, length: Option<u64>, low: i64, index: Type, span: Span) -> Result<Type> {
        if self.size_of(element).max(1).saturating_mul(length.unwrap_or(0)) > limits::TYPE_BYTES {
            return self.fail(Code::Limit, span, format!("this array is larger than {} bytes", limits::TYPE_BYTES));
        }
        let kind = TypeKind::Array { element: element.unqualified(), length, low, index };
        Ok(self.intern_type(kind).with(element.qualifiers()))
    }

    pub fn array_of(&self, element: Type, length: Option<u64>, span: Span) -> Result<Type> {
        self.array_from(element, length, 0, Type::INT, span)
    }

    /// Makes an incomplete record that belongs to the current scope.
    pub fn new_record(&mut self, name: Name, span: Span) -> (RecordId<'a>, Type) {
        let id = self.records.alloc(Record {
            name,
            span,
            is_union: false,
            is_complete: false,
            size: 0,
            align: 1,
            fields: Vec::new(),
            home: self.scope,
            members: None,
            class: cpp::Class::default(),
        });
        (id, self.intern_type(TypeKind::Record(id)))
    }

    pub fn new_enum(&mut self, name: Name, storage: Type, span: Span) -> (EnumId, Type) {
        let data = Enum {
            name,
            span,
            storage,
            low: 0,
            high: 0,
            is_scoped: false,
            align: 0,
            is_fixed: false,
            fits_int: false,
            home: self.scope,
            members: None,
        };
        let id = self.enums.alloc(data);
        (id, self.intern_type(TypeKind::Enum(id)))
    }

    pub fn set_enum_storage(&mut self, id: EnumId, storage: Type) {
        self.enums[id].storage = storage;
        let ty = self.intern_type(TypeKind::Enum(id));
        let repr = self.repr(storage);
        self.types.entries.get_mut()[ty.position()].1 = repr;
    }

    /// What a pointer points to.
    #[inline]
    pub fn pointee(&self, ty: Type) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Pointer(to) => Some(to),
            _ => None,
        }
    }

    /// What a reference of either kind refers to.
    #[inline]
    pub fn referent(&self, ty: Type) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Reference(to) | TypeKind::RvalueReference(to) => Some(to),
            _ => None,
        }
    }

    /// An array's element, with the array's qualifiers.
    #[inline]
    pub fn element(&self, ty: Type) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Array { element, .. } => Some(element.with(ty.qualifiers())),
            _ => None,
        }
    }

    #[inline]
    pub fn as_record(&self, ty: Type) -> Option<RecordId<'a>> {
        match self.kind(ty) {
            TypeKind::Record(id) => Some(id),
            _ => None,
        }
    }

    #[inline]
    pub fn as_function(&self, ty: Type) -> Option<FunctionType<'a>> {
        match self.kind(ty) {
            TypeKind::Function(function) => Some(function),
            _ => None,
        }
    }

    #[inline]
    pub fn is_signed(&self, ty: Type) -> bool {
        self.repr(ty).is_signed()
    }

    /// The size in bytes. It is 0 for an incomplete record or an array of unknown length, and 1 for `void`, as in GNU
    /// C.
    pub fn size_of(&self, mut ty: Type) -> u64 {
        let mut count = 1u64;
        loop {
            let size = match (self.repr(ty), self.kind(ty)) {
                (Repr::Float { .. }, _) if ty.unqualified() == Type::LONG_DOUBLE => self.long_double_layout().0.into(),
                (Repr::Int { bytes, .. } | Repr::Float { bytes }, _) => bytes.into(),
                (_, TypeKind::Array { element, length, .. }) => {
                    ty = element;
                    count = count.saturating_mul(length.unwrap_or(0));
                    continue;
                }
                (Repr::Aggregate, TypeKind::Set { storage, .. }) => self.size_of(storage),
                (_, TypeKind::Record(id)) => self.records[id].size,
                (_, TypeKind::MemberPointer(..)) => 2 * self.size_of(Type::NULLPTR),
                _ => 1,
            };
            return count.saturating_mul(size);
        }
    }

    pub fn align_of(&self, mut ty: Type) -> u32 {
        loop {
            match self.kind(ty) {
                TypeKind::Array { element: inner, .. } | TypeKind::Set { storage: inner, .. } => ty = inner,
                TypeKind::Record(id) => return self.records[id].align,
                TypeKind::MemberPointer(..) => ty = Type::NULLPTR,
                TypeKind::Enum(id) if self.enums[id].align > 0 => return self.enums[id].align,
                _ if ty.unqualified() == Type::LONG_DOUBLE => return self.long_double_layout().1,
                _ => return self.size_of(ty) as u32,
            }
        }
    }

    /// The size and alignment of the host's `long double`. As under nvcc, a device keeps a `double` in its first bytes.
    fn long_double_layout(&self) -> (u32, u32) {
        let is_x87 = self.options.abi == gpuc_base::Abi::Linux && self.request.language != crate::Language::Pascal;
        if is_x87 { (16, 16) } else { (8, 8) }
    }
}
