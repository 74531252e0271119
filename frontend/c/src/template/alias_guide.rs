//! Deduces the arguments of an alias template, after [over.match.class.deduct] in the C++ standard.
//!
//! Each guide of the class that the alias names gives one for the alias. The guide's parameters are replaced by what the
//! alias's type says of them, and those of which it says nothing stay.

use gpuc_base::Span;
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::cpp::Item;
use gpuc_frontend_core::names::n;
use gpuc_frontend_core::scope::Callable;
use gpuc_frontend_core::types::Type;

use super::deduce::{Deduction, Slack};
use super::{Arg, Args, Env, Form, Kind, TemplateId, TemplateParam};
use crate::decl::{Declarator, Specifiers};
use crate::name::Id;
use crate::{HasState, Parser};

impl<'a> Parser<'_, 'a> {
    pub(super) fn alias_guides(
        &mut self,
        alias: TemplateId,
        items: &[Item<'a>],
        elides: bool,
        span: Span,
    ) -> Result<Vec<Callable<'a>>> {
        let Some(Arg::Type(target)) = self.template(alias).target else { return Err(Failed) };
        let target = self.without_alias(target);
        let class = match self.form_of(Arg::Type(target)) {
            Some((Form::Instance, &[Arg::Template(class), ..])) if self.template(class).kind == Kind::Class => class,
            _ => {
                return self.unsupported(
                    span,
                    "deducing the arguments of an alias that names no class template is not supported",
                );
            }
        };
        let mut guides = Vec::new();
        for callable in self.guides_for(class, items, elides, span)? {
            guides.extend(match callable {
                Callable::Template(guide) => self.alias_guide(alias, target, guide, span).map(Callable::Template),
                unreadable => Some(unreadable),
            });
        }
        Ok(guides)
    }

    fn alias_guide(&mut self, alias: TemplateId, target: Type, guide: TemplateId, span: Span) -> Option<TemplateId> {
        let function = self.template(guide).function?;
        let header = self.template(guide).header;
        let mut found = Deduction::new(header.params);
        if !self.unify(self.as_function(function.ty)?.result, target, Slack::default(), &mut found) {
            found = Deduction::new(header.params);
        }
        // The alias's parameters keep their positions. One that the guide does not use gets an argument that is ignored.
        let mut params = self.template(alias).header.params.to_vec();
        let own_count = params.len();
        let mut is_used = vec![false; own_count];
        for &slot in found.slots.iter().flatten() {
            self.each_param(slot, &mut |at| is_used[at] = true);
        }
        for (param, _) in params.iter_mut().zip(&is_used).filter(|(param, is_used)| !**is_used && !param.is_pack) {
            *param = TemplateParam {
                default: Some(Arg::Type(Type::VOID)),
                ..TemplateParam::unnamed(super::Sort::Type, false, span)
            };
        }
        let made = self.substitution(|this| {
            this.at_declaration(header.site, None, |this| {
                let mut args = Args::new();
                for (param, slot) in header.params.iter().zip(&found.slots) {
                    let env = Env::of(&args, span);
                    let arg = slot.unwrap_or_else(|| this.own_arguments(&[*param], params.len())[0]);
                    if slot.is_none() {
                        let default = param.default.map(|default| this.substitute(default, env)).transpose()?;
                        params.push(TemplateParam { ty: this.substitute_type(param.ty, env)?, default, ..*param });
                    }
                    args.push(arg);
                }
                let env = Env::of(&args, span);
                let constraint = this.constraint_of(guide).map(|it| this.replaced(it, env)).transpose()?;
                let declared = this.instance_params(this.functions[function.pattern].cpp.params, env)?.0;
                let explicit_if = function.explicit_if.map(|it| this.replaced(Arg::Term(it), env)).transpose()?;
                Ok((
                    this.substitute_type(function.ty, env)?,
                    declared,
                    constraint,
                    explicit_if.and_then(super::node_of),
                ))
            })
        });
        let (ty, declared, constraint, explicit_if) = made?;
        let is_explicit = self.functions[function.pattern].cpp.is_explicit;
        let specifiers = Specifiers { is_explicit, explicit_if, ..Specifiers::of(ty, span) };
        let made = self.visit_outside(header.site, |this| {
            this.header = super::OpenHeader { params, constraint };
            let id = Id::plain(n::GUIDE, this.template(guide).span);
            this.new_guide(&specifiers, &Declarator { id, params: declared, ..this.blank_declarator(&specifiers) })
        });
        let state = self.cx.c_mut();
        state.templates.guide_origins.insert(made, guide);
        if state.guide_params.contains_key(&guide) {
            state.guide_params.insert(made, own_count);
        }
        Some(made)
    }

    /// Whether some arguments make the alias stand for this class.
    pub(super) fn is_instance_of_alias(&mut self, class: Type, alias: TemplateId) -> bool {
        let Some(Arg::Type(target)) = self.template(alias).target else { return false };
        let mut found = Deduction::new(self.template(alias).header.params);
        self.unify(target, class, Slack::default(), &mut found)
            && self.deduced_arguments(alias, &found, Span::NONE).is_some_and(|args| {
                let made = self.substitution(|this| this.instance(alias, &super::flattened(&args), Span::NONE));
                matches!(made, Some(gpuc_frontend_core::scope::Symbol::Type(ty)) if ty == class)
            })
    }
}
