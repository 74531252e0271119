//! Prints types in C's syntax, for messages.

use gpuc_base::with_stack;

use crate::context::Context;
use crate::names::n;
use crate::types::{FunctionType, Type, TypeKind};

/// Text past this length is left out, since templates can make a name grow exponentially.
const LONGEST: usize = 1000;

const FUNCTION_QUALIFIERS: [(u32, &str); 5] = [
    (Type::CONST, " const"),
    (Type::VOLATILE, " volatile"),
    (FunctionType::LVALUE, " &"),
    (FunctionType::RVALUE, " &&"),
    (FunctionType::NOEXCEPT, " noexcept"),
];

impl<'a> Context<'a> {
    pub fn type_text(&self, ty: Type) -> String {
        let mut text = String::with_capacity(24);
        self.write_type(ty, &mut text);
        text
    }

    pub fn write_type(&self, ty: Type, out: &mut String) {
        if out.len() < LONGEST && !self.omits_types {
            with_stack(|| self.write_declaration(ty, String::new(), out));
        }
    }

    /// Writes a type in C's declarator syntax, around the text `inner`.
    fn write_declaration(&self, ty: Type, inner: String, out: &mut String) {
        let bracketed = |inner: String| {
            if inner.starts_with(['*', '&']) || inner.contains("::*") { format!("({inner})") } else { inner }
        };
        let qualifiers = ["", "const ", "volatile ", "const volatile "][ty.qualifiers() as usize & 3];
        match self.kind(ty) {
            _ if inner.len() > LONGEST => *out += "...",
            TypeKind::Pointer(to) => {
                let qualifiers = if inner.is_empty() { qualifiers.trim_end() } else { qualifiers };
                return self.write_declaration(to, ["*", qualifiers, &inner].concat(), out);
            }
            TypeKind::MemberPointer(class, member) => {
                return self.write_declaration(
                    member,
                    [&self.type_text(class), "::*", qualifiers, &inner].concat(),
                    out,
                );
            }
            TypeKind::Reference(to) => return self.write_declaration(to, ["&", &inner].concat(), out),
            TypeKind::RvalueReference(to) => return self.write_declaration(to, ["&&", &inner].concat(), out),
            TypeKind::Array { element, length, .. } => {
                let length = length.map_or(String::new(), |length| length.to_string());
                return self.write_declaration(
                    element.with(ty.qualifiers()),
                    format!("{}[{length}]", bracketed(inner)),
                    out,
                );
            }
            TypeKind::Function(function) => {
                let mut inner = bracketed(inner) + "(";
                for (at, &param) in function.params.iter().enumerate() {
                    inner += if at > 0 { ", " } else { "" };
                    self.write_type(param, &mut inner);
                }
                inner += if function.variadic { ", ...)" } else { ")" };
                for (bit, word) in FUNCTION_QUALIFIERS {
                    inner += if function.qualifiers & bit != 0 { word } else { "" };
                }
                return self.write_declaration(function.result, inner, out);
            }
            kind => {
                *out += qualifiers;
                self.write_named(ty, kind, out);
            }
        }
        if !inner.is_empty() {
            out.push(' ');
            *out += &inner;
        }
    }

    fn write_named(&self, ty: Type, kind: TypeKind<'a>, out: &mut String) {
        match kind {
            TypeKind::Record(id) if self.records[id].name == n::EMPTY => *out += "(unnamed struct)",
            TypeKind::Enum(id) if self.enums[id].name == n::EMPTY => *out += "(unnamed enum)",
            TypeKind::Record(_) | TypeKind::Enum(_) | TypeKind::Dependent(..) => {
                (self.front_ends.write_type_name)(self, ty, out)
            }
            TypeKind::Subrange { low, high, .. } => *out += &format!("{low}..{high}"),
            TypeKind::Set { element, .. } => {
                *out += "set of ";
                self.write_type(element, out);
            }
            _ => *out += ty.basic_name().unwrap_or(""),
        }
    }
}
