//! Members that are defined outside their class template.
//!
//! Such a definition is kept under the template and the member's name. When an instance needs a member of that name,
//! the definition is read with the instance's arguments, as an ordinary definition of one of its members.

use gpuc_base::Span;
use gpuc_frontend_core::context::Result;
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::Symbol;
use gpuc_frontend_core::token::TokenKind;
use gpuc_frontend_core::types::{RecordId, TypeKind};

use super::deduce::Deduction;
use super::{Arg, Args, Form, Header, OuterMember, TemplateId, flattened};
use crate::{HasState, Parser};

/// Where a declaration's name lies among its tokens.
pub(crate) struct DeclaredName {
    /// The first token of the qualified name.
    pub start: usize,
    /// The first token of its last component.
    pub last: usize,
    pub is_function: bool,
}

impl<'a> Parser<'_, 'a> {
    /// Finds the name that the declaration at `from` declares, by its shape alone.
    pub(crate) fn declared_name(&self, from: usize) -> Option<DeclaredName> {
        let mut found = None::<DeclaredName>;
        let mut at = from;
        let mut follows_name = false;
        loop {
            let token = self.token_at(at);
            let is_continued =
                at > from && matches!(self.token_before(at).name, n::SCOPE | n::TEMPLATE) && follows_name;
            let start = found.as_ref().filter(|_| is_continued).map_or(at, |it| it.start);
            match token.name {
                n::OPERATOR | n::TILDE => return Some(DeclaredName { start, last: at, is_function: true }),
                n::SEMICOLON | n::EQ | n::LBRACE | n::COLON | n::RBRACE | n::EMPTY => return found,
                n::LBRACKET if follows_name && self.token_at(at + 1).name != n::LBRACKET => return found,
                n::LPAREN if follows_name && !matches!(self.token_at(at + 1).name, n::STAR | n::AMP) => {
                    let first = self.token_at(at + 1);
                    let is_value = first.name == n::MINUS
                        || matches!(first.kind, TokenKind::Number | TokenKind::String | TokenKind::Character);
                    return found.map(|it| DeclaredName { is_function: !is_value, ..it });
                }
                n::LPAREN
                    if matches!(self.token_at(at + 1).name, n::STAR | n::AMP)
                        && self.token_before(at).name != n::DECLTYPE =>
                {
                    at += 1;
                    follows_name = false;
                    continue;
                }
                n::RPAREN => return found,
                n::LT => {
                    at = self.angles_end(at);
                    continue;
                }
                n::SCOPE | n::TEMPLATE => {}
                n::FINAL if follows_name => {}
                _ if self.is_name(token) && token.kind == TokenKind::Identifier => {
                    found = Some(DeclaredName { start, last: at, is_function: false });
                    follows_name = true;
                }
                _ => follows_name = false,
            }
            at = self.group_end(at);
        }
    }

    /// The class template and its dependent arguments, if the declaration here names a member of one.
    pub(super) fn dependent_owner(&mut self) -> Result<Option<(TemplateId, &'a [Arg<'a>], Name)>> {
        let mut from = self.at;
        while self.token_at(from).name == n::TEMPLATE {
            from = self.angles_end(from + 1);
        }
        let Some(name) = self.declared_name(from).filter(|it| it.start < it.last) else { return Ok(None) };
        if !(name.start..name.last).any(|at| self.tokens[at].name == n::LT) {
            return Ok(None);
        }
        self.looking_ahead(|this| {
            this.seek(name.start - usize::from(this.token_before(name.start).name == n::SCOPE));
            let mut scope = this.eat(n::SCOPE).then_some(this.scopes.file);
            while this.at < name.last {
                let id = this.id_part(scope)?;
                if let Some(Symbol::Type(ty)) = id.symbol
                    && let TypeKind::Dependent(Form::Instance, &[Arg::Template(template), ref args @ ..]) =
                        this.kind(ty)
                {
                    return Ok(Some((template, args, this.member_key(name.last))));
                }
                scope = Some(this.scope_of(&id)?);
                this.expect(n::SCOPE)?;
            }
            Ok(None)
        })
    }

    /// The name under which the definition of the member whose name starts at `at` is kept. All operators share one.
    fn member_key(&self, at: usize) -> Name {
        let mut owner = at.saturating_sub(2);
        let mut depth = 0;
        while owner > 0 && (depth > 0 || matches!(self.tokens[owner].name, n::GT | n::SHR)) {
            depth += match self.tokens[owner].name {
                n::GT => 1,
                n::SHR => 2,
                n::LT => -1,
                _ => 0,
            };
            owner -= 1;
        }
        match self.tokens[at].name {
            n::TILDE => n::DESTRUCTOR,
            name if name == self.tokens[owner].name => n::CONSTRUCTOR,
            name => name,
        }
    }

    pub(super) fn keep_outer_member(
        &mut self,
        header: Header<'a>,
        (template, args, name): (TemplateId, &'a [Arg<'a>], Name),
    ) {
        self.cx.c_mut().templates.outer_members.entry((template, name)).or_default().push(OuterMember { header, args });
        self.seek(self.statement_end(self.at));
    }

    /// Reads the definitions of members of this name that the templates around a class have, and that it has not had.
    pub(crate) fn read_outer_members(&mut self, class: RecordId<'a>, name: Name) -> Result<()> {
        if self.c().templates.outer_members.is_empty() {
            return Ok(());
        }
        let name = if name == n::CONVERSION || self.is_operator_name(name) { n::OPERATOR } else { name };
        if let Some(outer) = self.class_of_scope(self.records[class].home) {
            self.read_outer_members(outer, name)?;
        }
        let Some(((template, args), (pattern, _))) =
            self.records[class].class.instance.zip(self.records[class].class.pattern)
        else {
            return Ok(());
        };
        let mut next = 0;
        while let Some(&member) = self.c().templates.outer_members.get(&(template, name)).and_then(|all| all.get(next))
        {
            next += 1;
            if !self.cx.c_mut().templates.read_members.insert((class, name, next)) || !self.belongs_to(&member, pattern)
            {
                continue;
            }
            let mut found = Deduction::new(member.header.params);
            self.unify_lists(member.args, args, &mut found);
            let own: Args = found.slots.iter().map(|slot| slot.unwrap_or(Arg::Pack(&[]))).collect();
            let site = self.definition_site(&member.header, &own);
            let read = |this: &mut Self| {
                this.visit_outside(site, |this| {
                    this.cx.c_mut().reads_outer_member = true;
                    if this.has_host() && this.is_for_host_alone() { Ok(()) } else { this.declaration() }
                })
            };
            let outer = std::mem::replace(&mut self.cx.c_mut().templates.outer_params, member.header.params);
            let result = self.instantiating(Span::NONE, |_| None, read);
            self.cx.c_mut().templates.outer_params = outer;
            result.map_err(|_| gpuc_frontend_core::context::Failed)?;
        }
        Ok(())
    }

    /// Whether a definition is for the members of this template or partial specialisation.
    fn belongs_to(&mut self, member: &OuterMember<'a>, pattern: TemplateId) -> bool {
        let header = self.template(pattern).header;
        let own = self
            .template(pattern)
            .target
            .unwrap_or_else(|| Arg::Pack(self.list(&flattened(&self.own_arguments(header.params, 0)))));
        self.is_same_arg(Some(own), Some(Arg::Pack(member.args)), true)
            && self.is_same_arg(header.constraint, member.header.constraint, true)
    }
}
