//! Initialises a class from a braced list, and makes a `std::initializer_list`.

use gpuc_base::{Code, Diagnostic, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::entity::FunctionId;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::scope::Symbol;
use gpuc_frontend_core::tree::{Expr, ExprKind, Part};
use gpuc_frontend_core::types::{RecordId, Type};

use crate::expr::{Candidates, Choice, Purpose};
use crate::template::{Arg, TemplateId};
use crate::{HasState, Parser, Symbol as Cpp};

impl<'a> Parser<'_, 'a> {
    pub(crate) fn is_initializer_list(&self, template: TemplateId) -> bool {
        let template = self.template(template);
        template.name == n::INITIALIZER_LIST
            && self
                .scope_chain(template.home)
                .find(|&it| !self.scopes.all[it].is_inline)
                .is_some_and(|it| self.scopes.all[it].name == n::STD)
    }

    /// The `E` of a `std::initializer_list<E>`.
    pub(crate) fn list_element(&self, ty: Type) -> Option<Type> {
        match self.records[self.as_record(ty)?].class.instance? {
            (template, &[Arg::Type(element)]) if self.is_initializer_list(template) => Some(element),
            _ => None,
        }
    }

    pub(crate) fn initializer_list_of(&mut self, element: Type, span: Span) -> Result<Type> {
        match self.standard_name("initializer_list") {
            Some(Symbol::Cpp(Cpp::Template(template)))
                if let Symbol::Type(ty) = self.instance(template, &[Arg::Type(element)], span)? =>
            {
                Ok(ty)
            }
            _ => self.fail(Code::UnknownName, span, "a list in braces needs `std::initializer_list` here"),
        }
    }

    /// The list points into a temporary array. The pointer is typed as a reference, so that a variable keeps it alive.
    pub(crate) fn initializer_list_value(&mut self, ty: Type, element: Type, list: Expr<'a>) -> Result<Expr<'a>> {
        let span = list.span;
        let items = list.braces().unwrap_or(&[]);
        self.require_complete(ty, span)?;
        if let [only] = items
            && only.value.ty.unqualified() == ty.unqualified()
            && self.rank(only.value, element, true).is_none()
        {
            return self.converted(only.value, ty);
        }
        let &[first, size] = &self.records[self.as_record(ty).ok_or(Failed)?].fields[..] else {
            return self
                .unsupported(span, "a `std::initializer_list` that is not a pointer and a length is not supported");
        };
        if items.is_empty() {
            return Ok(self.zero(ty.unqualified(), span));
        }
        self.require_complete(element, span)?;
        let mut parts = Vec::new();
        for (at, item) in items.iter().enumerate() {
            self.refuse_narrowing(item.value, element, false)?;
            parts.push(Part {
                offset: at as u64 * self.size_of(element),
                bits: None,
                value: self.converted(item.value, element)?,
            });
        }
        let array = self.array_of(element.with(Type::CONST), Some(items.len() as u64), span)?;
        let array = self.materialised(self.expr(ExprKind::Aggregate(self.list(&parts)), array, span))?;
        let pointer = self.expr(ExprKind::AddressOf(array), self.reference_to(array.ty), span);
        let fields = [(first, pointer), (size, self.int(items.len() as u64, size.ty, span))]
            .map(|(field, value)| Part { offset: field.offset, bits: None, value });
        Ok(self.expr(ExprKind::Aggregate(self.list(&fields)), ty.unqualified(), span))
    }

    /// Chooses the constructor for a list, after [over.match.list], and returns it with its arguments.
    pub(crate) fn list_constructor(&mut self, class: RecordId<'a>, list: Expr<'a>) -> (Choice<'a>, Vec<Expr<'a>>) {
        let args: Vec<Expr<'a>> = list.braces().unwrap_or(&[]).iter().map(|item| item.value).collect();
        if args.is_empty()
            && let default @ (Choice::One(_) | Choice::Ambiguous(_)) =
                self.choose_constructor(class, &[], Purpose::Call)
        {
            return (default, args);
        }
        let mut viable = Candidates::new();
        let may_take_list = |this: &Self, id| {
            this.declared_signature(id)
                .params
                .first()
                .is_some_and(|&ty| this.is_list_pattern(this.referent(ty).unwrap_or(ty)))
        };
        let mut constructors = self.constructors(class);
        let listed: Vec<_> = constructors
            .callables
            .iter()
            .copied()
            .filter(|&it| self.declaration_of(it).is_some_and(|id| may_take_list(self, id)))
            .collect();
        constructors.callables = self.list(&listed);
        self.add_candidates(&constructors, &[list], Purpose::Call, |_, _| true, &mut viable);
        if !viable.is_empty() {
            return (self.choice_of(&mut viable, None), vec![list]);
        }
        // In `{{...}}`, the inner list may not become the class itself, or each constructor would be reached twice.
        // An object of the class in that list needs no conversion, and so is allowed.
        let ty = self.record_type(class);
        let is_nested = matches!(args[..], [only] if self.without_braces(only, ty).braces().is_some());
        let is_wanted = |this: &mut Self, id: FunctionId<'a>| !is_nested || !this.is_transfer(id);
        let unreadable = self.add_constructors_where(class, &args, Purpose::Call, is_wanted, &mut viable);
        (self.choice_of(&mut viable, unreadable), args)
    }

    fn is_list_pattern(&self, ty: Type) -> bool {
        let is_open_list = matches!(self.form_of(Arg::Type(ty)), Some((crate::template::Form::Instance, &[Arg::Template(template), ..])) if self.is_initializer_list(template));
        is_open_list || self.list_element(ty).is_some()
    }

    pub(crate) fn construct_from_list(&mut self, ty: Type, list: Expr<'a>, is_direct: bool) -> Result<Expr<'a>> {
        let class = self.as_record(ty).ok_or(Failed)?;
        let whole = self.cx.c_mut().body.derived.take();
        let (choice, args) = self.list_constructor(class, list);
        let id = match (choice, &args[..]) {
            (_, &[only]) if only.ty.unqualified() == ty.unqualified() && !only.is_glvalue() => return Ok(only),
            (Choice::One(id), _) => id,
            _ => {
                self.cx.c_mut().body.derived = whole;
                return self.construct(ty, &args, true, list.span);
            }
        };
        if !is_direct && self.functions[id].cpp.is_explicit {
            let diagnostic = Diagnostic::error(
                Code::Type,
                list.span,
                format!("this list would call an explicit constructor of `{}`", self.type_text(ty)),
            );
            return Err(self.report(diagnostic.help("write the class's name before the braces")));
        }
        for (&arg, &param) in args.iter().zip(self.declared_signature(id).params) {
            self.refuse_narrowing(arg, param, false)?;
        }
        self.cx.c_mut().body.derived = whole;
        match args[..] {
            [] => self.empty_value(ty, list.span),
            [_] if self.is_transfer(id) => self.construct(ty, &args, true, list.span),
            _ => {
                self.cx.c_mut().body.derived = None;
                self.by_constructor(class, id, &args, whole, list.span)
            }
        }
    }
}
