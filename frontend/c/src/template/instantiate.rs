//! Instances of class templates, variable templates, aliases and concepts.

use gpuc_base::{Code, Diagnostic, Span};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::cpp::Site;
use gpuc_frontend_core::scope::Symbol;
use gpuc_frontend_core::types::{RecordId, Type, TypeKind};
use smallvec::SmallVec;

use super::deduce::Deduction;
use super::{Arg, Args, Env, Form, Header, Kind, TemplateId, flattened};
use crate::{HasState, Parser};

impl<'a> Parser<'_, 'a> {
    /// What `template<args>` means, where the template may be dependent.
    pub(crate) fn applied(&mut self, template: Arg<'a>, args: &[Arg<'a>], span: Span) -> Result<Symbol<'a>> {
        match template {
            Arg::Template(template) => self.instance(template, args, span),
            _ => Ok(Symbol::Type(self.node(Form::Instance, &[&[template], args].concat()))),
        }
    }

    /// The type, variable or value that a template gives for these arguments. A class is only declared by this.
    pub(crate) fn instance(&mut self, template: TemplateId, given: &[Arg<'a>], span: Span) -> Result<Symbol<'a>> {
        if let Some(diagnostics) = self.template(template).parse_errors {
            return Err(self.report_unreadable(self.text(self.template(template).name), diagnostics, span));
        }
        if let Some(&known) = self.template(template).instances.get(given) {
            return Ok(known);
        }
        let kind = self.template(template).kind;
        let is_open = self.any_open(given);
        let closures = self.c().templates.closures;
        let bound = if is_open && kind != Kind::Class { None } else { self.bind_arguments(template, given, span)? };
        let args = bound.as_ref().map_or_else(|| Args::from_slice(given), |bound| flattened(bound));
        let symbol = match bound {
            Some(_) if let Some(&known) = self.template(template).instances.get(&args[..]) => known,
            Some(bound) if !is_open => {
                let args = self.list(&args);
                let symbol = self.deeper(span, |this| this.new_instance(template, args, &bound, span))?;
                self.count_instance(args.len());
                *self.template_mut(template).instances.entry(args).or_insert(symbol)
            }
            _ => {
                let node = self.node(Form::Instance, &[&[Arg::Template(template)], &args[..]].concat());
                if matches!(kind, Kind::Class | Kind::Alias) {
                    Symbol::Type(node)
                } else {
                    Symbol::Value(self.open_expr(node, span))
                }
            }
        };
        // A lambda in a default argument gives another type at each use.
        if args[..] != *given
            && self.c().templates.closures == closures
            && !given.iter().any(|arg| matches!(arg, Arg::Expr(_)))
        {
            let given = self.list(given);
            self.template_mut(template).instances.insert(given, symbol);
        }
        Ok(symbol)
    }

    fn new_instance(
        &mut self,
        template: TemplateId,
        args: &'a [Arg<'a>],
        bound: &[Arg<'a>],
        span: Span,
    ) -> Result<Symbol<'a>> {
        let data = self.template(template);
        let (kind, name, home, site, target) = (data.kind, data.name, data.home, data.header.site, data.target);
        let is_met = self.meets_constraints(template, bound, span);
        match (kind, target) {
            (Kind::Concept, _) => Ok(Symbol::Value(self.int(is_met.into(), Type::BOOL, span))),
            _ if !is_met => self.fail(
                Code::Arguments,
                span,
                format!("these arguments do not meet the constraints of `{}`", self.text(name)),
            ),
            (Kind::Alias, Some(Arg::Type(ty))) => {
                self.at_declaration(site, None, |this| this.substitute_type(ty, Env::of(bound, span))).map(Symbol::Type)
            }
            (Kind::Variable, _) => self.variable_instance(template, args, bound, span),
            _ => {
                let (id, ty) = self.cx.new_record(name, self.template(template).span);
                let is_union = site.tokens[0].name == gpuc_frontend_core::names::n::UNION;
                let record = &mut self.cx.records[id];
                record.home = home;
                record.is_union = is_union;
                record.class.instance = Some((template, args));
                Ok(Symbol::Type(ty))
            }
        }
    }

    /// The arguments for which a partial specialisation has the arguments `args`.
    pub(super) fn match_partial(
        &mut self,
        partial: TemplateId,
        primary: TemplateId,
        args: &[Arg<'a>],
        span: Span,
    ) -> Option<Args<'a>> {
        let Some(Arg::Pack(patterns)) = self.template(partial).target else { return None };
        let header = self.template(partial).header;
        let mut found = Deduction::new(header.params);
        if !self.unify_lists(patterns, args, &mut found) {
            return None;
        }
        let deduced = self.deduced_arguments(partial, &found, span)?;
        let is_exact = !found.has_gaps || {
            let substitute = |this: &mut Self| {
                let made = this.substitute_list(patterns, Env::of(&deduced, span))?;
                this.bind_arguments(primary, &made, span)?.ok_or(Failed)
            };
            let made = self.substitution(|this| {
                this.deeper(span, |this| this.at_declaration(header.site, this.accessor_for(primary), substitute))
            })?;
            flattened(&made)[..] == *args
        };
        (is_exact && self.meets_constraints(partial, &deduced, span)).then_some(deduced)
    }

    /// The primary template or the most specialised partial specialisation that matches, with its own arguments.
    fn chosen_pattern(
        &mut self,
        template: TemplateId,
        args: &'a [Arg<'a>],
        span: Span,
    ) -> Result<(TemplateId, Args<'a>)> {
        let mut matches = SmallVec::<[(TemplateId, Args<'a>); 2]>::new();
        let mut next = 0;
        while let Some(&partial) = self.template(template).partials.get(next) {
            next += 1;
            matches.extend(self.match_partial(partial, template, args, span).map(|deduced| (partial, deduced)));
        }
        if matches.is_empty() {
            return Ok((template, self.grouped(template, args)));
        }
        let best = (1..matches.len())
            .fold(0, |best, at| if self.is_more_specialised(matches[at].0, matches[best].0, 0) { at } else { best });
        let (winner, deduced) = matches.swap_remove(best);
        if let Some(rival) = matches.iter().find(|rival| !self.is_more_specialised(winner, rival.0, 0)) {
            let message = format!(
                "two partial specialisations of `{}` fit equally well",
                self.text(self.template(template).name)
            );
            let diagnostic = Diagnostic::error(Code::AmbiguousName, span, message)
                .label(self.template(winner).span, "one is declared here")
                .label(self.template(rival.0).span, "and the other here");
            return Err(self.report(diagnostic));
        }
        Ok((winner, deduced))
    }

    /// A class's or a variable's arguments, with those of its pack gathered again.
    pub(crate) fn grouped(&self, template: TemplateId, args: &'a [Arg<'a>]) -> Args<'a> {
        let fixed =
            self.template(template).header.params.iter().position(|param| param.is_pack).filter(|&at| at <= args.len());
        fixed.map_or_else(
            || Args::from_slice(args),
            |at| args[..at].iter().copied().chain([Arg::Pack(&args[at..])]).collect(),
        )
    }

    pub(super) fn definition_site(&mut self, header: &Header<'a>, args: &[Arg<'a>]) -> Site<'a> {
        Site { scope: self.argument_scope(header.params, args, header.site.scope), ..header.site }
    }

    /// Reads the definition of a template's instance, or of a class inside one, if there is a definition.
    pub(crate) fn instantiate_class(&mut self, id: RecordId<'a>, span: Span) -> Result<()> {
        let class = &self.records[id].class;
        let is_member = self.class_of_scope(self.records[id].home).is_some();
        if class.is_open
            || class.is_specialised
            || class.parse_errors.is_some()
            || class.pattern.is_some()
            || class.instance.is_none() && !is_member
        {
            return Ok(());
        }
        let ty = self.intern_type(TypeKind::Record(id));
        let describe = |this: &Self| Some(format!("`{}` is instantiated here", this.type_text(ty)));
        let result = self.instantiating(span, describe, |this| {
            let Some(site) = this.class_definition(id, span)? else { return Ok(()) };
            this.visit_outside(site, |this| this.record_specifier(Some(id), false)).map(drop)
        });
        result.map_err(|diagnostics| {
            self.cx.records[id].class.parse_errors = Some(self.keep_diagnostics(diagnostics));
            Failed
        })
    }

    fn class_definition(&mut self, id: RecordId<'a>, span: Span) -> Result<Option<Site<'a>>> {
        if let Some(owner) = self.class_of_scope(self.records[id].home) {
            self.read_outer_members(owner, self.records[id].name)?;
        }
        let Some((template, args)) = self.records[id].class.instance else {
            return Ok(self.cx.records[id].class.definition.take());
        };
        let (pattern, args) = self.chosen_pattern(template, args, span)?;
        // Choosing may have needed this same class, and so have read it.
        let Some(header) = self.template(pattern).definition.filter(|_| self.records[id].class.pattern.is_none())
        else {
            return Ok(None);
        };
        self.cx.records[id].class.pattern = Some((pattern, self.list(&args)));
        self.cx.records[id].span = self.template(pattern).span;
        Ok(Some(self.definition_site(&header, &args)))
    }

    fn variable_instance(
        &mut self,
        template: TemplateId,
        args: &'a [Arg<'a>],
        bound: &[Arg<'a>],
        span: Span,
    ) -> Result<Symbol<'a>> {
        let describe = |this: &Self| {
            Some(format!("`{}` is instantiated here", crate::print::instance_text(this.cx, template, bound)))
        };
        let result = self.instantiating(span, describe, |this| {
            if let Some(owner) = this.class_of_scope(this.template(template).home) {
                this.read_outer_members(owner, this.template(template).name)?;
            }
            let (pattern, own) = this.chosen_pattern(template, args, span)?;
            let header = this.template(pattern).definition.unwrap_or(this.template(pattern).header);
            let site = this.definition_site(&header, &own);
            this.visit_outside(site, |this| this.variable_of_template(template, args, true))
        });
        result.map(Symbol::Variable).map_err(|_| Failed)
    }

    pub(crate) fn is_instantiated_class(&self, id: RecordId<'a>) -> bool {
        self.records[id].members.is_some_and(|members| self.is_templated(members))
    }
}
