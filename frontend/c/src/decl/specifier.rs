//! What stands before a declarator: the type, the storage class and the qualifiers.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::scope::Symbol;
use gpuc_frontend_core::tree::{Category, Expr};
use gpuc_frontend_core::types::{Type, TypeKind};
use gpuc_middle::Inline;

use super::Attributes;
use crate::HasState;
use crate::template::{Arg, Dependence, Form, Kind, Sort, TemplateParam};
use crate::{Parser, Symbol as Cpp};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StorageClass {
    #[default]
    None,
    Typedef,
    Extern,
    Static,
}

#[derive(Clone, Copy, Debug)]
pub struct Specifiers {
    pub ty: Type,
    /// A type was given. Constructors, destructors and conversion functions have none.
    pub has_type: bool,
    pub storage: StorageClass,
    pub is_inline: bool,
    pub is_constexpr: bool,
    pub is_consteval: bool,
    pub is_explicit: bool,
    /// The condition of `explicit(...)`, if it is dependent.
    pub explicit_if: Option<Type>,
    pub is_virtual: bool,
    pub dependence: Dependence,
    pub is_friend: bool,
    pub is_mutable: bool,
    pub is_builtin_value: bool,
    pub attributes: Attributes,
    pub span: Span,
}

impl Specifiers {
    pub fn of(ty: Type, span: Span) -> Specifiers {
        Specifiers {
            ty,
            has_type: false,
            storage: StorageClass::None,
            is_inline: false,
            is_constexpr: false,
            is_consteval: false,
            is_explicit: false,
            explicit_if: None,
            is_virtual: false,
            dependence: Dependence::None,
            is_friend: false,
            is_mutable: false,
            is_builtin_value: false,
            attributes: Attributes::default(),
            span,
        }
    }
}

/// The words that make an arithmetic type.
#[derive(Default)]
struct Words {
    base: Option<Type>,
    shorts: u32,
    longs: u32,
    is_signed: Option<bool>,
    is_wrong: bool,
}

impl Words {
    fn is_empty(&self) -> bool {
        self.base.is_none() && self.shorts + self.longs == 0 && self.is_signed.is_none()
    }

    fn set(&mut self, base: Type) {
        self.is_wrong |= self.base.replace(base).is_some();
    }

    fn ty(&self) -> Option<Type> {
        let by_sign = |signed, unsigned| if self.is_signed == Some(false) { unsigned } else { signed };
        Some(match (self.base.unwrap_or(Type::INT), self.shorts, self.longs, self.is_signed) {
            _ if self.is_wrong => return None,
            (ty, 0, 0, None) => ty,
            (Type::CHAR, 0, 0, _) => by_sign(Type::SCHAR, Type::UCHAR),
            (Type::INT, 1, 0, _) => by_sign(Type::SHORT, Type::USHORT),
            (Type::INT, 0, 0, _) => by_sign(Type::INT, Type::UINT),
            (Type::INT, 0, 1, _) => by_sign(Type::LONG, Type::ULONG),
            (Type::INT, 0, 2, _) => by_sign(Type::LONG_LONG, Type::ULONG_LONG),
            (Type::INT128, 0, 0, _) => by_sign(Type::INT128, Type::UINT128),
            (Type::DOUBLE, 0, 1, None) => Type::LONG_DOUBLE,
            _ => return None,
        })
    }
}

impl<'a> Parser<'_, 'a> {
    /// Parses specifiers that must include a type.
    pub(crate) fn specifiers(&mut self) -> Result<Specifiers> {
        let outer = std::mem::replace(&mut self.needs_type, true);
        let specifiers = self.declaration_specifiers();
        self.needs_type = outer;
        let specifiers = specifiers?;
        if specifiers.has_type { Ok(specifiers) } else { Err(self.missing_type()) }
    }

    pub(crate) fn missing_type(&mut self) -> gpuc_frontend_core::context::Failed {
        if !self.is_name(self.token) && !self.is(n::SCOPE) {
            return self.expected("a type");
        }
        match self.id() {
            Ok(id) if matches!(id.symbol, Some(Symbol::Variable(_) | Symbol::Functions(_) | Symbol::Value(_))) => {
                self.error(Code::Type, id.span, format!("`{}` is not a type", self.text(id.name)))
            }
            Ok(id) => self.unusable(&id),
            Err(failed) => failed,
        }
    }

    pub(crate) fn declaration_specifiers(&mut self) -> Result<Specifiers> {
        self.tracked(Dependence::of_type, Self::specifier_sequence)
    }

    fn specifier_sequence(&mut self) -> Result<Specifiers> {
        let mut found = Specifiers::of(Type::INT, self.token.span);
        let mut words = Words::default();
        let mut qualifiers = 0;
        loop {
            let keyword = self.keyword();
            match keyword {
                n::INT => words.set(Type::INT),
                n::FLOAT => words.set(Type::FLOAT),
                n::VOID => words.set(Type::VOID),
                n::CHAR => words.set(Type::CHAR),
                n::DOUBLE => words.set(Type::DOUBLE),
                n::BOOL | n::C_BOOL => words.set(Type::BOOL),
                n::WCHAR_T => words.set(Type::WCHAR),
                n::INT128 => words.set(Type::INT128),
                n::CHAR8_T => words.set(Type::CHAR8),
                n::CHAR16_T => words.set(Type::CHAR16),
                n::CHAR32_T => words.set(Type::CHAR32),
                n::SHORT => words.shorts += 1,
                n::LONG => words.longs += 1,
                n::SIGNED | n::GNU_SIGNED | n::UNSIGNED => {
                    words.is_wrong |= words.is_signed.replace(keyword != n::UNSIGNED).is_some()
                }
                n::AUTO if !self.cpp => {}
                n::AUTO | n::AUTO_TYPE => {
                    words.set(self.placeholder(None)?);
                    continue;
                }
                n::TYPEDEF => self.set_storage(&mut found, StorageClass::Typedef)?,
                n::EXTERN => self.set_storage(&mut found, StorageClass::Extern)?,
                n::STATIC => self.set_storage(&mut found, StorageClass::Static)?,
                n::REGISTER | n::NORETURN | n::CONSTINIT | n::GNU_EXTENSION => {}
                n::INLINE | n::GNU_INLINE | n::GNU_INLINE_SHORT => found.is_inline = true,
                n::CONSTEXPR => found.is_constexpr = true,
                n::CONSTEVAL => (found.is_constexpr, found.is_consteval) = (true, true),
                n::EXPLICIT => {
                    self.explicit_specifier(&mut found)?;
                    continue;
                }
                n::FRIEND => found.is_friend = true,
                n::MUTABLE => found.is_mutable = true,
                n::BUILTIN_VALUE => found.is_builtin_value = true,
                n::VIRTUAL => found.is_virtual = true,
                n::COMPLEX | n::ATOMIC | n::C_THREAD_LOCAL | n::THREAD_LOCAL => {
                    return self.unsupported(self.token.span, &format!("`{}` is not supported", self.text(keyword)));
                }
                _ if let Some(qualifier) = self.qualifier() => qualifiers |= qualifier,
                _ if self.independently(|this| this.attribute(&mut found.attributes))? => continue,
                _ if let Some(ty) = self.named_type(words.is_empty(), found.is_friend)? => {
                    words.set(ty);
                    continue;
                }
                _ => break,
            }
            self.bump();
        }
        found.has_type = !words.is_empty();
        found.span = self.since(found.span);
        found.is_inline |= found.attributes.inline == Inline::Always;
        let ty = words.ty().ok_or_else(|| {
            let diagnostic = gpuc_base::Diagnostic::error(Code::Type, found.span, "these words do not make a type");
            let has_body = self.sources.text(found.span).contains('}');
            self.report(if has_body { diagnostic.help("is a `;` missing after the `}`?") } else { diagnostic })
        })?;
        found.ty = self.qualified(ty, qualifiers);
        found.dependence = self.dependence.of_type();
        Ok(found)
    }

    /// Parses `explicit` or `explicit(condition)`.
    pub(crate) fn explicit_specifier(&mut self, found: &mut Specifiers) -> Result<()> {
        self.bump();
        let condition =
            self.is(n::LPAREN).then(|| self.parenthesised(|this| this.in_constant(Self::conditional))).transpose()?;
        match condition {
            Some(condition) if self.is_dependent(condition.ty) => found.explicit_if = Some(condition.ty),
            Some(condition) => found.is_explicit = self.constant_truth(condition)?,
            None => found.is_explicit = true,
        }
        Ok(())
    }

    fn set_storage(&self, found: &mut Specifiers, storage: StorageClass) -> Result<()> {
        match std::mem::replace(&mut found.storage, storage) {
            StorageClass::None => Ok(()),
            _ => self.fail(Code::Declaration, self.token.span, "a declaration has one storage class at most"),
        }
    }

    /// The current token as a qualifier's bit.
    #[inline]
    pub(crate) fn qualifier(&self) -> Option<u32> {
        match self.token.name {
            n::CONST | n::GNU_CONST => Some(Type::CONST),
            n::VOLATILE | n::GNU_VOLATILE => Some(Type::VOLATILE),
            n::GNU_RESTRICT | n::GNU_RESTRICT_SHORT => Some(Type::RESTRICT),
            n::RESTRICT if !self.cpp => Some(Type::RESTRICT),
            _ => None,
        }
    }

    /// Parses `auto` or `decltype(auto)`, which a concept may constrain. Among a function's parameters, `auto` is a new
    /// parameter of its template.
    fn placeholder(&mut self, concept: Option<&'a [Arg<'a>]>) -> Result<Type> {
        let span = self.token.span;
        let plain = if self.is(n::DECLTYPE) {
            self.type_of_operand()?
        } else {
            self.bump();
            Type::AUTO
        };
        if self.invents_params && plain == Type::AUTO {
            let is_pack = self.tokens[self.at..self.element_end(self.at)]
                .iter()
                .take_while(|it| it.name != n::EQ)
                .any(|it| it.name == n::ELLIPSIS);
            let param = self.add_parameter(TemplateParam::unnamed(Sort::Type, is_pack, span), concept)?;
            self.depend(Dependence::Type);
            return Ok(crate::template::node_of(param).unwrap_or(Type::ERROR));
        }
        let unknown = || Arg::Type(self.node(Form::Param(0), &[]));
        Ok(match concept {
            Some(concept) if self.any_open(concept) => {
                return self
                    .unsupported(span, "a dependent constraint on `auto` in a template's signature is not supported");
            }
            Some(concept) => self.node(Form::ConstrainedAuto, &[self.concept_on(concept, unknown()), Arg::Type(plain)]),
            None => plain,
        })
    }

    /// Parses a type that is not made of arithmetic keywords, if one starts here.
    fn named_type(&mut self, is_first: bool, is_friend: bool) -> Result<Option<Type>> {
        match self.keyword() {
            n::STRUCT | n::UNION | n::CLASS => self.nested(|this| this.record_specifier(None, is_friend)).map(Some),
            n::ENUM => self.nested(Self::enum_specifier).map(Some),
            n::TYPEOF | n::GNU_TYPEOF | n::GNU_TYPEOF_SHORT => self.nested(Self::type_of_operand).map(Some),
            n::TYPENAME => {
                self.bump();
                self.type_by_name(true)?.ok_or_else(|| self.missing_type()).map(Some)
            }
            n::EMPTY | n::SCOPE | n::DECLTYPE if is_first && !self.at_end() && !self.at_constructor() => {
                self.type_by_name(false)
            }
            _ => Ok(None),
        }
    }

    fn at_constructor(&self) -> bool {
        let after = if self.peek(1) == n::LT { self.angles_end(self.at + 1) } else { self.at + 1 };
        self.token_at(after).name == n::LPAREN
            && !self.needs_type
            && !matches!(self.token_at(after + 1).name, n::STAR | n::AMP)
            && self.member_pointer_star(after + 1).is_none()
            && self.class_of_scope(self.home_scope()).is_some_and(|class| self.records[class].name == self.token.name)
    }

    fn type_by_name(&mut self, has_typename: bool) -> Result<Option<Type>> {
        if self.at_builtin_type() {
            return self.parse_builtin_type().map(Some);
        }
        if let Some(concept) = self.type_constraint(true)? {
            return self.placeholder(Some(concept)).map(Some);
        }
        let start = self.position();
        let mark = self.c().packs.mentions.len();
        let id = self.id_after_typename(has_typename)?;
        match id.symbol {
            _ if matches!(id.name, n::CONSTRUCTOR | n::DESTRUCTOR | n::CONVERSION) => {}
            Some(Symbol::Type(ty) | Symbol::Cpp(Cpp::OpenMember(ty))) => return Ok(Some(ty)),
            Some(symbol) if let Some(ty) = self.deduced_class(symbol) => return Ok(Some(ty)),
            None if id.name == n::BOOL => return Ok(Some(Type::BOOL)),
            None if id.name == n::WCHAR_T => return Ok(Some(self.c_wide_character())),
            _ => {}
        }
        self.go_to(start);
        self.cx.c_mut().packs.mentions.truncate(mark);
        Ok(None)
    }

    /// The placeholder that a class template's name is, without arguments.
    pub(crate) fn deduced_class(&self, symbol: Symbol<'a>) -> Option<Type> {
        let template = match symbol {
            Symbol::Cpp(Cpp::Template(template))
                if matches!(self.template(template).kind, Kind::Class | Kind::Alias) =>
            {
                Arg::Template(template)
            }
            Symbol::Cpp(Cpp::OpenTemplate(node)) => Arg::OpenTemplate(node),
            _ => return None,
        };
        Some(self.node(Form::DeducedClass, &[template]))
    }

    /// Parses `typeof(...)` or `decltype(...)`.
    pub(crate) fn type_of_operand(&mut self) -> Result<Type> {
        let is_decltype = self.bump().name == n::DECLTYPE;
        self.parenthesised(|this| {
            if is_decltype && this.is(n::AUTO) && this.peek(1) == n::RPAREN {
                this.bump();
                return Ok(Type::DECLTYPE_AUTO);
            }
            if !is_decltype && this.starts_type()? {
                return this.type_name();
            }
            let operand = this.as_decltype_operand(|this| this.in_decltype(Self::expression))?;
            let ty = if is_decltype || this.is_dependent(operand.ty) {
                this.declared_type(operand)?
            } else {
                this.resolved(operand)?.ty
            };
            if is_decltype || !this.is_dependent(ty) {
                return Ok(ty);
            }
            let strip = this.cx.names.intern("__remove_reference_t");
            this.builtin_type(strip, &[Arg::Type(ty)], operand.span)
        })
    }

    pub(crate) fn in_decltype<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.cx.c_mut().body.is_in_decltype, true);
        let result = self.unevaluated(read);
        self.cx.c_mut().body.is_in_decltype = outer;
        result
    }

    /// The type that `decltype` gives for an expression that has just been checked.
    pub(crate) fn declared_type(&mut self, expr: Expr<'a>) -> Result<Type> {
        if self.is_dependent(expr.ty) {
            return Ok(self.node(Form::Decltype, &[self.arg_of(expr)]));
        }
        let named = self.c().last_named.filter(|named| std::ptr::eq(named.0, expr));
        let value = self.unevaluated(|this| this.resolved(expr))?;
        Ok(match (named, value.category) {
            _ if value.ty.is_error() => return Err(gpuc_frontend_core::context::Failed),
            (Some((_, Type::UNTYPED)), _) => value.ty,
            (Some((_, declared)), _) => declared,
            (_, Category::Prvalue) if self.class_of(value.ty).is_some() => value.ty,
            (_, Category::Prvalue) => value.ty.unqualified(),
            (_, Category::Lvalue) if value.ty.is_void() => value.ty,
            (_, Category::Lvalue) => self.reference_to(value.ty),
            (_, Category::Xvalue) => self.intern_type(TypeKind::RvalueReference(value.ty)),
        })
    }
}
