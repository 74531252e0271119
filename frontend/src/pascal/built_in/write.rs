//! `Write`, `WriteLn` and `Assert`. Each becomes one `printf`, so that threads do not mix their lines.

use gpuc_base::Span;
use gpuc_middle::{IntOp, Space};

use super::Sources;
use crate::context::Result;
use crate::entity::Storage;
use crate::pascal::Checker;
use crate::pascal::syntax::{self, ExprKind as Syntax};
use crate::pascal::types::Class;
use crate::tree::{BinaryOp, Expr, ExprKind, Intrinsic, Part, Stmt};
use crate::types::{EnumId, Type, TypeKind};

/// A device's `printf` takes no more.
const MOST_VALUES: usize = 32;

#[derive(Default)]
struct Line<'a> {
    format: Vec<u8>,
    values: Vec<Expr<'a>>,
    statements: Vec<Stmt<'a>>,
}

impl<'a> Checker<'_, 'a> {
    pub(super) fn write(&mut self, sources: Sources<'a>, ends_line: bool, span: Span) -> Result<Expr<'a>> {
        let mut line = Line::default();
        for source in sources {
            if line.values.len() + 3 > MOST_VALUES {
                self.flush(&mut line, span)?;
            }
            self.write_one(source, &mut line)?;
        }
        line.format.extend(ends_line.then_some(b'\n'));
        self.flush(&mut line, span)?;
        Ok(self.effects(&line.statements, span))
    }

    fn flush(&mut self, line: &mut Line<'a>, span: Span) -> Result<()> {
        line.values.insert(0, self.cx.string(&std::mem::take(&mut line.format), span));
        let call = self.call_library("printf", &std::mem::take(&mut line.values), span)?;
        line.statements.push(Stmt::Expr(call));
        Ok(())
    }

    fn write_one(&mut self, source: &'a syntax::Expr<'a>, line: &mut Line<'a>) -> Result<()> {
        let (source, width, decimals) = match source.kind {
            Syntax::Formatted(value, width, decimals) => (value, Some(width), decimals),
            _ => (source, None, None),
        };
        let value = self.value(source)?;
        if let Some(text) = self.known_text(value).filter(|text| width.is_none() && !text.contains(&0)) {
            text.iter().for_each(|&byte| line.format.extend(std::iter::repeat_n(byte, 1 + usize::from(byte == b'%'))));
            return Ok(());
        }
        let (is_real, is_single) = (self.class(value.ty) == Class::Real, value.ty.unqualified() == Type::FLOAT);
        if decimals.is_some() && !is_real {
            return self.expected("a real number, since decimals are given", value);
        }
        line.format.extend(if is_real && decimals.is_none() { &b"% "[..] } else { b"%" });
        self.write_count(width, line)?;
        if decimals.is_some() {
            line.format.push(b'.');
            self.write_count(decimals, line)?;
        }
        let (conversion, value) = match () {
            _ if decimals.is_some() => ("f".into(), self.cx.convert(value, Type::DOUBLE)),
            _ if is_real => (if is_single { ".9E" } else { ".16E" }.into(), self.cx.convert(value, Type::DOUBLE)),
            _ => self.conversion(value)?,
        };
        line.format.extend(conversion.bytes());
        line.values.push(value);
        Ok(())
    }

    fn write_count(&mut self, source: Option<&'a syntax::Expr<'a>>, line: &mut Line<'a>) -> Result<()> {
        let Some(source) = source else { return Ok(()) };
        let count = self.value_as(source, Type::INT)?;
        match self.known(count).filter(|&known| known > 0) {
            Some(known) => line.format.extend(known.to_string().bytes()),
            None => {
                line.format.push(b'*');
                line.values.push(count);
            }
        }
        Ok(())
    }

    fn text_pointer(&self, text: &[u8], span: Span) -> Expr<'a> {
        self.cx.convert(self.cx.address_of(self.cx.string(text, span)), self.cx.pointer_to(Type::CHAR))
    }

    /// What `printf` is told of anything but a real number, and what it is given.
    fn conversion(&mut self, value: Expr<'a>) -> Result<(String, Expr<'a>)> {
        let (span, text) = (value.span, self.cx.pointer_to(Type::CHAR));
        let is_char = |ty: Type| self.same_type(ty, self.char_type());
        let (conversion, value) = match (self.class(value.ty), self.cx.kind(value.ty)) {
            (Class::Integer, _) => {
                let ty = self.common_integer(value, value);
                (
                    [["u", "d"], ["llu", "lld"]][usize::from(self.cx.size_of(ty) == 8)]
                        [usize::from(self.cx.is_signed(ty))],
                    self.cx.convert(value, ty),
                )
            }
            (Class::Char, _) => ("c", self.cx.convert(value, Type::INT)),
            (Class::Boolean, _) => (
                "s",
                self.cx.expr(
                    ExprKind::Conditional(value, self.text_pointer(b"TRUE", span), self.text_pointer(b"FALSE", span)),
                    text,
                    span,
                ),
            ),
            (Class::Enum(id), _) => match self.enumerator_name(id, value)? {
                Some(name) => ("s", name),
                None => ("d", self.cx.convert(value, Type::INT)),
            },
            (_, TypeKind::Pointer(target)) if is_char(target) => ("s", self.cx.convert(value, text)),
            (_, TypeKind::Array { element, length: Some(length), .. }) if is_char(element) => {
                return Ok((format!(".{length}s"), self.cx.convert(self.cx.address_of(value), text)));
            }
            _ => return self.expected("a number, a Boolean, an enumerator or text", value),
        };
        Ok((conversion.into(), value))
    }

    /// An enumeration of C, or one whose values lie far apart, has no table of names.
    fn enumerator_name(&mut self, id: EnumId, value: Expr<'a>) -> Result<Option<Expr<'a>>> {
        let (span, text, low) = (value.span, self.cx.pointer_to(Type::CHAR), self.cx.enums[id].low);
        let count = self.cx.enums[id].high.abs_diff(low).saturating_add(1);
        let Some(names) = self.cx.pascal.enumerators.get(&id).filter(|_| count <= 1 << 16) else { return Ok(None) };
        if !self.cx.pascal.name_tables.contains_key(&id) {
            let mut texts = vec!["?"; count as usize];
            names.iter().rev().for_each(|&(name, number)| texts[(number - low) as usize] = self.cx.text(name));
            let part = |at: usize| Part {
                offset: at as u64 * self.cx.size_of(text),
                bits: None,
                value: self.text_pointer(texts[at].as_bytes(), span),
            };
            let ty = self.cx.array_of(text, Some(count), span)?;
            let all =
                self.cx.expr(ExprKind::Aggregate(self.cx.arena.alloc_slice_fill_with(texts.len(), part)), ty, span);
            let table = self.cx.new_variable(self.cx.enums[id].name, ty, Storage::Static(Space::Global), span);
            (self.cx.variables[table].image, self.cx.variables[table].is_constant) = (Some(self.cx.image(all)?), true);
            self.cx.pascal.name_tables.insert(id, table);
        }
        let [first, last] = [low as u64, count - 1].map(|bits| self.cx.int(bits, Type::UINT, span));
        let position = self.node(BinaryOp::Sub, self.cx.convert(value, Type::UINT), first, span);
        let position = self.cx.intrinsic(Intrinsic::Int(IntOp::UMin), &[position, last], Type::UINT, span);
        let table = self.cx.variable(self.cx.pascal.name_tables[&id], span);
        Ok(Some(self.cx.expr(ExprKind::Index(table, position), text, span)))
    }

    pub(super) fn assert(&mut self, sources: Sources<'a>, span: Span) -> Result<Expr<'a>> {
        self.expect_count(sources, 1, 2, span)?;
        let holds = self.value_as(sources[0], Type::BOOL)?;
        let message = match sources.get(1) {
            Some(message) => self.value_as(message, self.cx.pointer_to(Type::CHAR))?,
            None => self.text_pointer(self.cx.sources.text(sources[0].span).as_bytes(), span),
        };
        let (file, line) =
            self.cx.sources.line(span).map_or(("", 0), |(file, line)| (&*self.cx.sources.file(file).name, line));
        let routine = self.cx.frame.function.map_or("", |function| self.cx.text(self.cx.functions[function].name));
        let [file, routine] = [file, routine].map(|text| self.text_pointer(text.as_bytes(), span));
        let args = [
            message,
            file,
            self.cx.int(line.into(), Type::UINT, span),
            routine,
            self.cx.int(1, self.cx.size_type(), span),
        ];
        let failure = [
            self.call_library("__assertfail", &args, span)?,
            self.cx.intrinsic(Intrinsic::Trap, &[], Type::VOID, span),
        ];
        Ok(self.effects(&[Stmt::If(holds, &[], self.cx.list(&failure.map(Stmt::Expr)))], span))
    }
}
