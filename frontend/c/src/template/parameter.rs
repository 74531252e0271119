//! Parses a template's header: its parameters and its `requires` clause.

use gpuc_base::{Code, Span};
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::cpp::Site;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::scope::ScopeKind;
use gpuc_frontend_core::types::Type;

use super::{Arg, Dependence, Form, Header, Sort, TemplateParam};
use crate::{HasState, Parser};

/// The parameters of the template that is being declared, so far.
#[derive(Default)]
pub struct OpenHeader<'a> {
    pub params: Vec<TemplateParam<'a>>,
    pub constraint: Option<Arg<'a>>,
}

impl<'a> TemplateParam<'a> {
    pub fn unnamed(sort: Sort, is_pack: bool, span: Span) -> Self {
        TemplateParam {
            name: n::EMPTY,
            span,
            sort,
            is_pack,
            ty: Type::VOID,
            params: &[],
            default: None,
            dependence: Dependence::Type,
        }
    }
}

impl<'a> Parser<'_, 'a> {
    /// Parses `<...>` and a `requires` clause, and runs `read` on what follows, in the scope of the parameters.
    pub(crate) fn with_header<T>(&mut self, read: impl FnOnce(&mut Self, Header<'a>) -> Result<T>) -> Result<T> {
        let outer_scope = self.scope;
        let scope = self.cx.new_scope(ScopeKind::Template, outer_scope);
        let outer = std::mem::take(&mut self.header);
        let mark = self.c().packs.mentions.len();
        let result = self.within(scope, |this| {
            this.header_parameters()?;
            this.check_expanded(mark)?;
            let params = this.list(&this.header.params);
            this.cx.c_mut().templates.headers.insert(scope, params);
            let header =
                Header { params, constraint: this.header.constraint, site: Site { scope: outer_scope, ..this.site() } };
            this.nested(|this| read(this, header))
        });
        self.header = outer;
        self.cx.c_mut().packs.mentions.truncate(mark);
        result
    }

    /// Adds the parameters and the `requires` clause here to the open header.
    pub(super) fn header_parameters(&mut self) -> Result<()> {
        if self.is(n::LT) {
            self.nested(Self::template_parameters)?;
        }
        if self.is_keyword(n::REQUIRES) {
            let clause = self.requires_clause()?;
            self.header.constraint = self.conjunction(self.header.constraint, Some(clause));
        }
        Ok(())
    }

    fn template_parameters(&mut self) -> Result<()> {
        self.expect(n::LT)?;
        let outer = std::mem::replace(&mut self.in_angles, true);
        let result = (|| {
            while !self.at_closing_angle() {
                self.template_parameter()?;
                if !self.eat(n::COMMA) {
                    break;
                }
            }
            Ok(())
        })();
        self.in_angles = outer;
        result.and_then(|()| self.close_angle())
    }

    fn at_type_parameter(&self) -> bool {
        let after_dots = 1 + usize::from(self.peek(1) == n::ELLIPSIS);
        let end = after_dots + usize::from(self.is_name(self.token_at(self.at + after_dots)));
        matches!(self.token.name, n::CLASS | n::TYPENAME) && matches!(self.peek(end), n::COMMA | n::EQ | n::GT | n::SHR)
    }

    fn template_parameter(&mut self) -> Result<()> {
        let start = self.position();
        let mark = self.c().packs.mentions.len();
        let mut param = TemplateParam::unnamed(Sort::Type, false, self.token.span);
        let mut concept = None;
        if self.eat(n::TEMPLATE) {
            param.sort = Sort::Template;
            param.params = self.inner_parameters()?;
            if !self.eat(n::CLASS) {
                self.expect(n::TYPENAME)?;
            }
        } else if self.at_type_parameter() {
            self.bump();
        } else if let Some(found) = self.type_constraint(false)? {
            concept = Some(found);
        } else {
            param = self.value_parameter()?;
            // `T... values` declares one parameter for each member of a known pack `T`.
            let declare_one = |this: &mut Self| {
                this.value_parameter().map(|it| this.header.params.push(TemplateParam { is_pack: false, ..it }))
            };
            if param.is_pack
                && param.name == n::EMPTY
                && self.c().packs.mentions.len() > mark
                && self.repeat(start, mark, declare_one)?
            {
                return Ok(());
            }
            if param.is_pack {
                self.cx.c_mut().packs.mentions.truncate(mark);
            }
        }
        if param.sort != Sort::Value {
            param.is_pack = self.eat(n::ELLIPSIS);
            if self.is_name(self.token) {
                let token = self.bump();
                param.name = token.name;
                param.span = token.span;
            }
        }
        if self.eat(n::EQ) {
            param.default =
                Some(if param.sort == Sort::Type { Arg::Type(self.type_name()?) } else { self.template_argument()? });
        }
        let arg = self.add_parameter(param, concept)?;
        if param.name == n::EMPTY {
            return Ok(());
        }
        let symbol = self.symbol_of(arg, param.span);
        self.cx.declare(param.name, symbol, param.span)?;
        self.cx.set_dependence(self.scope, param.name, param.dependence);
        Ok(())
    }

    fn value_parameter(&mut self) -> Result<TemplateParam<'a>> {
        let outer = std::mem::replace(&mut self.invents_params, false);
        let declarator = self.param_declarator();
        self.invents_params = outer;
        let declarator = declarator?;
        if declarator.ty.is_void() {
            return self.fail(Code::Type, declarator.id.span, "a template's parameter cannot be `void`");
        }
        let param = TemplateParam::unnamed(Sort::Value, declarator.is_pack, declarator.id.span);
        let dependence =
            if self.has_auto(declarator.ty) { Dependence::Type } else { declarator.dependence.max(Dependence::Value) };
        Ok(TemplateParam { dependence, name: declarator.id.name, ty: declarator.ty.unqualified(), ..param })
    }

    /// Parses a template template parameter's own parameters. They are numbered after those before it.
    fn inner_parameters(&mut self) -> Result<&'a [TemplateParam<'a>]> {
        let outer = (self.header.params.len(), self.header.constraint);
        let result = self.in_new_scope(|this| this.nested(Self::template_parameters));
        let inner = self.header.params.split_off(outer.0);
        self.header.constraint = outer.1;
        result.map(|()| self.list(&inner))
    }

    /// Adds a parameter to the open header, and returns the node that stands for it.
    pub(crate) fn add_parameter(
        &mut self,
        param: TemplateParam<'a>,
        concept: Option<&'a [Arg<'a>]>,
    ) -> Result<Arg<'a>> {
        let arg = self.param_arg(&param, self.header.params.len());
        self.header.params.push(param);
        self.cx.c_mut().has_packs |= param.is_pack;
        if let Some(concept) = concept {
            let one = self.concept_on(concept, arg);
            let all = if param.is_pack {
                Arg::Term(self.node(Form::Fold { sign: n::AMP_AMP, is_left: true }, &[one]))
            } else {
                one
            };
            self.header.constraint = self.conjunction(self.header.constraint, Some(all));
        }
        Ok(arg)
    }

    /// Whether two headers declare the same parameters and constraints. `is_loose` compares canonical forms.
    pub(super) fn are_same_params(
        &mut self,
        own: &[TemplateParam<'a>],
        other: &[TemplateParam<'a>],
        is_loose: bool,
    ) -> bool {
        own.len() == other.len()
            && own.iter().zip(other).all(|(a, b)| {
                (a.sort, a.is_pack) == (b.sort, b.is_pack)
                    && self.is_same_arg(Some(Arg::Type(a.ty)), Some(Arg::Type(b.ty)), is_loose)
                    && self.are_same_params(a.params, b.params, is_loose)
            })
    }

    pub(crate) fn is_same_arg(&mut self, own: Option<Arg<'a>>, other: Option<Arg<'a>>, is_loose: bool) -> bool {
        own == other || is_loose && own.zip(other).is_some_and(|(a, b)| self.canonical_arg(a) == self.canonical_arg(b))
    }

    /// Gives a template the defaults of a later declaration.
    pub(super) fn merge_header(&mut self, template: super::TemplateId, header: &Header<'a>) {
        let known = self.template(template).header.params;
        if header.params.iter().any(|param| param.default.is_some()) {
            let merged = known
                .iter()
                .zip(header.params)
                .map(|(old, new)| TemplateParam { default: old.default.or(new.default), ..*old });
            self.template_mut(template).header.params = self.arena.alloc_slice_fill_iter(merged);
        }
    }
}
