//! Deduces template arguments, after [temp.deduct] in the C++ standard.
//!
//! Deduction matches a *pattern*, whose parameters are the unknowns, with an *actual* type. In partial ordering the
//! actual type has parameters too. They are never looked at, so they act as the standard's unique types.

use gpuc_base::{Code, Span, with_stack};
use gpuc_frontend_core::context::{Failed, Result};
use gpuc_frontend_core::tree::{Category, Expr};
use gpuc_frontend_core::types::{FunctionType, Type, TypeKind};
use smallvec::SmallVec;

use super::{Arg, Args, Env, Form, Kind, Rejection, Sort, TemplateId, TemplateParam, node_of};
use crate::{HasState, Parser};

const CV: u32 = Type::CONST | Type::VOLATILE;

#[derive(Clone)]
pub struct Deduction<'a> {
    pub params: &'a [TemplateParam<'a>],
    pub slots: SmallVec<[Option<Arg<'a>>; 8]>,
    /// How many leading parameters have explicit arguments.
    pub given: usize,
    /// The explicit first members of the pack that follows those.
    pub prefix: &'a [Arg<'a>],
    /// A part of a pattern was passed over, so the result must be compared with the actual type.
    pub has_gaps: bool,
}

impl<'a> Deduction<'a> {
    pub fn new(params: &'a [TemplateParam<'a>]) -> Self {
        Deduction { params, slots: smallvec::smallvec![None; params.len()], given: 0, prefix: &[], has_gaps: false }
    }
}

/// How an actual type may differ from its pattern.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Slack {
    /// The pattern may have more qualifiers, or a function that may throw where the actual one does not.
    pub qualifiers: bool,
    /// The actual class may derive from the pattern's.
    pub bases: bool,
}

impl<'a> Parser<'_, 'a> {
    /// Calls `visit` on each dependent node in `arg`, outermost first. It returns the parts that are to be searched too.
    pub(super) fn each_node(&self, arg: Arg<'a>, visit: &mut impl FnMut(Form, &'a [Arg<'a>]) -> &'a [Arg<'a>]) {
        if let Arg::Pack(members) = arg {
            return members.iter().for_each(|&member| self.each_node(member, visit));
        }
        let Some(node) = node_of(arg).filter(|&node| self.is_dependent(node)) else { return };
        let kind = self.kind(node);
        let parts = if let TypeKind::Dependent(form, parts) = kind { visit(form, parts) } else { &[] };
        let mut inner = |part| with_stack(|| self.each_node(part, visit));
        match kind {
            TypeKind::Pointer(to) | TypeKind::Reference(to) | TypeKind::RvalueReference(to) => inner(Arg::Type(to)),
            TypeKind::Array { element, .. } => inner(Arg::Type(element)),
            TypeKind::MemberPointer(class, member) => [class, member].into_iter().map(Arg::Type).for_each(inner),
            TypeKind::Function(it) => it.params.iter().chain([&it.result]).copied().map(Arg::Type).for_each(inner),
            _ => parts.iter().copied().for_each(inner),
        }
    }

    /// Calls `visit` with the position of each template parameter that `arg` names.
    pub(super) fn each_param(&self, arg: Arg<'a>, visit: &mut impl FnMut(usize)) {
        self.each_node(arg, &mut |form, parts| {
            if let Form::Param(at) | Form::ParamPack(at) = form {
                visit(at as usize);
            }
            parts
        });
    }

    /// Whether a parameter from position `first` on stands in a deduced context of `arg`.
    pub(super) fn can_deduce(&mut self, arg: Arg<'a>, first: usize) -> bool {
        let Some(node) = node_of(arg).filter(|&node| self.is_dependent(node)) else { return false };
        let plain = self.without_alias(node);
        let parts: Args = match self.kind(plain) {
            TypeKind::Pointer(to)
            | TypeKind::Reference(to)
            | TypeKind::RvalueReference(to)
            | TypeKind::Array { element: to, .. } => smallvec::smallvec![Arg::Type(to)],
            TypeKind::MemberPointer(class, member) => smallvec::smallvec![Arg::Type(class), Arg::Type(member)],
            TypeKind::Function(it) => it.params.iter().chain([&it.result]).copied().map(Arg::Type).collect(),
            TypeKind::Dependent(Form::Param(at) | Form::ParamPack(at), _) => return at as usize >= first,
            TypeKind::Dependent(Form::Instance, &[Arg::Template(template), ..])
                if self.template(template).kind != Kind::Class =>
            {
                return false;
            }
            TypeKind::Dependent(Form::Instance | Form::Array | Form::Expansion | Form::NoexceptIf, parts) => {
                Args::from_slice(parts)
            }
            _ => return false,
        };
        parts.into_iter().any(|part| with_stack(|| self.can_deduce(part, first)))
    }

    fn settle_slot(&mut self, at: usize, actual: Arg<'a>, found: &mut Deduction<'a>) -> bool {
        let Some(slot) = found.slots.get_mut(at) else { return false };
        let known = *slot.get_or_insert(actual);
        let agrees = match (known, actual) {
            (Arg::Value(a, _), Arg::Value(b, _)) if !self.has_auto(found.params[at].ty) => a == b,
            _ => known == actual,
        };
        agrees || self.reject(Rejection::Conflict(found.params[at].name, [known, actual])).unwrap_or(false)
    }

    pub(super) fn unify_arg(&mut self, pattern: Arg<'a>, actual: Arg<'a>, found: &mut Deduction<'a>) -> bool {
        match (pattern, actual, self.form_of(pattern)) {
            (Arg::Type(pattern), Arg::Type(actual), _) => self.unify(pattern, actual, Slack::default(), found),
            (Arg::Type(_), ..) | (_, Arg::Type(_), _) => false,
            (_, _, Some((Form::Param(at) | Form::ParamPack(at), _))) => {
                let Some(&param) = found.params.get(at as usize) else { return false };
                let suits = match (actual, self.type_of_value(actual)) {
                    (Arg::Template(template), _) => {
                        param.sort == Sort::Template && self.suits_template_param(template, param.params)
                    }
                    (_, Some(ty)) => self.has_auto(param.ty) || self.unify_value_type(param.ty, ty, found),
                    _ => true,
                };
                suits && self.settle_slot(at as usize, actual, found)
            }
            (_, _, Some(_)) => {
                found.has_gaps = true;
                true
            }
            (Arg::Value(a, own), Arg::Value(b, other), _) => {
                found.has_gaps |= own != other;
                a == b
            }
            (Arg::Variable(_) | Arg::Expr(_), ..) => {
                found.has_gaps = true;
                true
            }
            _ => pattern == actual,
        }
    }

    fn unify_value_type(&mut self, pattern: Type, actual: Type, found: &mut Deduction<'a>) -> bool {
        self.unify(self.decayed(pattern), actual, Slack::default(), found)
    }

    /// Matches two lists, of which the pattern may end in an expansion.
    pub(super) fn unify_lists(&mut self, patterns: &[Arg<'a>], actuals: &[Arg<'a>], found: &mut Deduction<'a>) -> bool {
        for (at, &pattern) in patterns.iter().enumerate() {
            if let Some(inner) = self.pattern_of(pattern) {
                if at + 1 < patterns.len() {
                    found.has_gaps = true;
                    return true;
                }
                let rest = &actuals[at..];
                return self.unify_expansion(inner, rest.len(), found, |this, index, found| {
                    let open = this.pattern_of(rest[index]);
                    this.unify_arg(inner, open.unwrap_or(rest[index]), found).then_some(open.is_some())
                });
            }
            match actuals.get(at) {
                Some(&actual) if self.pattern_of(actual).is_none() && self.unify_arg(pattern, actual, found) => {}
                _ => return false,
            }
        }
        // As in gcc and clang, a list without a pack does not cover one that goes on with a pack.
        actuals.len() == patterns.len()
    }

    /// Deduces the packs in `pattern` from `count` elements. `unify_one` matches one element, and says whether that is
    /// an expansion itself.
    pub(super) fn unify_expansion(
        &mut self,
        pattern: Arg<'a>,
        count: usize,
        found: &mut Deduction<'a>,
        mut unify_one: impl FnMut(&mut Self, usize, &mut Deduction<'a>) -> Option<bool>,
    ) -> bool {
        let mut packs = SmallVec::<[(usize, Option<Arg<'a>>, Option<Args<'a>>); 2]>::new();
        self.each_pack(pattern, &mut |form, _| {
            if let Form::ParamPack(at) = form
                && packs.iter().all(|pack| pack.0 != at as usize)
                && let Some(slot) = found.slots.get_mut(at as usize)
            {
                packs.push((at as usize, slot.take(), Some(Args::new())));
            }
        });
        let given = found.given;
        for index in 0..count {
            let explicit = found.prefix.get(index).filter(|_| packs.iter().any(|pack| pack.0 == given)).copied();
            if explicit.is_some() {
                found.slots[given] = explicit;
                found.given += 1;
            }
            let is_open = unify_one(self, index, found);
            found.given = given;
            let Some(is_open) = is_open else { return false };
            for (at, _, members) in &mut packs {
                match (found.slots[*at].take(), members.as_mut()) {
                    (Some(member), Some(members)) => {
                        members.push(if is_open { self.expansion_of(member) } else { member })
                    }
                    _ => *members = None,
                }
            }
        }
        packs.into_iter().all(|(at, earlier, members)| {
            found.slots[at] = earlier;
            let is_long_enough = at != given || count >= found.prefix.len();
            is_long_enough && members.is_none_or(|members| self.settle_slot(at, Arg::Pack(self.list(&members)), found))
        })
    }

    pub(super) fn unify(&mut self, pattern: Type, actual: Type, slack: Slack, found: &mut Deduction<'a>) -> bool {
        let written = pattern;
        let pattern = self.without_alias(pattern);
        found.has_gaps |= pattern != written;
        let own = pattern.qualifiers() & CV;
        let lacks_qualifiers = own & !actual.qualifiers() != 0 && !slack.qualifiers;
        match self.kind(pattern) {
            TypeKind::Dependent(Form::Param(at) | Form::ParamPack(at), _) => {
                let rest = actual.unqualified().with(actual.qualifiers() & !pattern.qualifiers());
                return !lacks_qualifiers && self.settle_slot(at as usize, Arg::Type(rest), found);
            }
            TypeKind::Array { element, length, .. } if self.is_dependent(element) => {
                let TypeKind::Array { length: other, .. } = self.kind(actual) else { return false };
                let inner = self.element(actual).unwrap_or(Type::ERROR);
                return length == other && self.unify(element.with(own), inner, Slack { bases: false, ..slack }, found);
            }
            TypeKind::Dependent(Form::Array, &[Arg::Type(element), length]) => {
                return self.unify_array(element.with(own), length, actual, slack, found);
            }
            TypeKind::Dependent(Form::Instance, &[Arg::Template(template), ..])
                if self.template(template).kind == Kind::Class => {}
            TypeKind::Dependent(Form::Instance, &[template, ..])
                if matches!(self.form_of(template), Some((Form::Param(_) | Form::ParamPack(_), _))) => {}
            TypeKind::Dependent(Form::NoexceptIf, _) => {}
            TypeKind::Dependent(..) => {
                found.has_gaps = true;
                return true;
            }
            _ => {}
        }
        if lacks_qualifiers || actual.qualifiers() & CV & !own != 0 {
            return false;
        }
        if !self.is_dependent(pattern) {
            return pattern.unqualified() == actual.unqualified();
        }
        with_stack(|| self.unify_parts(pattern, actual, slack, found))
    }

    fn unify_array(
        &mut self,
        element: Type,
        length: Arg<'a>,
        actual: Type,
        slack: Slack,
        found: &mut Deduction<'a>,
    ) -> bool {
        let (inner, count) = match self.kind(actual) {
            TypeKind::Array { element, length: Some(count), .. } => (element, Arg::Value(count, self.size_type())),
            TypeKind::Dependent(Form::Array, &[Arg::Type(element), count]) => (element, count),
            _ => return false,
        };
        self.unify(element, inner.with(actual.qualifiers()), Slack { bases: false, ..slack }, found)
            && self.unify_length(length, count, found)
    }

    /// An array's length suits a parameter of any integer type.
    fn unify_length(&mut self, pattern: Arg<'a>, count: Arg<'a>, found: &mut Deduction<'a>) -> bool {
        match self.form_of(pattern) {
            Some((Form::Param(at) | Form::ParamPack(at), _))
                if found.params.get(at as usize).is_some_and(|it| it.ty.is_integer()) =>
            {
                self.settle_slot(at as usize, count, found)
            }
            _ => self.unify_arg(pattern, count, found),
        }
    }

    fn unify_parts(&mut self, pattern: Type, actual: Type, slack: Slack, found: &mut Deduction<'a>) -> bool {
        let exact = Slack::default();
        match (self.kind(pattern), self.kind(actual)) {
            // No qualifier can be added to a function.
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) if a.qualifiers() != 0 && self.as_function(b).is_some() => {
                false
            }
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) => {
                self.unify(a, b, Slack { bases: slack.bases && self.pointee(a).is_none(), ..slack }, found)
            }
            (TypeKind::Reference(a), TypeKind::Reference(b))
            | (TypeKind::RvalueReference(a), TypeKind::RvalueReference(b)) => self.unify(a, b, exact, found),
            (TypeKind::MemberPointer(class, a), TypeKind::MemberPointer(other, b)) => {
                self.unify(class, other, exact, found) && self.unify(a, b, Slack { bases: false, ..slack }, found)
            }
            (TypeKind::Function(a), TypeKind::Function(b)) => {
                let dropped = if slack.qualifiers { FunctionType::NOEXCEPT } else { 0 };
                let [own, other] = [a, b].map(|it| it.params.iter().copied().map(Arg::Type).collect::<Args>());
                (a.variadic, a.qualifiers) == (b.variadic, b.qualifiers & !(dropped & !a.qualifiers))
                    && self.unify(a.result, b.result, exact, found)
                    && self.unify_lists(&own, &other, found)
            }
            (TypeKind::Dependent(Form::NoexceptIf, &[Arg::Type(function), condition]), TypeKind::Function(b)) => {
                let plain = self.intern_type(TypeKind::Function(FunctionType {
                    qualifiers: b.qualifiers & !FunctionType::NOEXCEPT,
                    ..b
                }));
                self.unify(function, plain, exact, found)
                    && self.unify_arg(condition, Arg::Value((plain != actual).into(), Type::BOOL), found)
            }
            (TypeKind::Dependent(Form::NoexceptIf, own), TypeKind::Dependent(Form::NoexceptIf, other)) => {
                self.unify_lists(own, other, found)
            }
            (TypeKind::Dependent(Form::Instance, own), TypeKind::Dependent(Form::Instance, other)) => {
                self.unify_lists(own, other, found)
            }
            (TypeKind::Dependent(Form::Instance, own), TypeKind::Record(_)) if !slack.bases => {
                self.unify_instance(own, actual, found)
            }
            (TypeKind::Dependent(Form::Instance, own), TypeKind::Record(_)) => {
                self.unify_with_bases(own, actual, found)
            }
            _ => false,
        }
    }

    fn unify_instance(&mut self, pattern: &[Arg<'a>], actual: Type, found: &mut Deduction<'a>) -> bool {
        let Some((template, args)) = self.as_record(actual).and_then(|id| self.records[id].class.instance) else {
            return false;
        };
        // A template template parameter may leave the last arguments to their defaults.
        let is_open =
            matches!(pattern[0], Arg::OpenTemplate(_)) && pattern.iter().all(|&it| self.pattern_of(it).is_none());
        let kept = if is_open { args.len().min(pattern.len() - 1) } else { args.len() };
        found.has_gaps |= kept < args.len();
        self.unify_arg(pattern[0], Arg::Template(template), found)
            && self.unify_lists(&pattern[1..], &args[..kept], found)
    }

    /// Matches the class, or else the one base that matches and is no base of another that does.
    fn unify_with_bases(&mut self, pattern: &[Arg<'a>], actual: Type, found: &mut Deduction<'a>) -> bool {
        let mut matches = SmallVec::<[(Type, Deduction<'a>); 1]>::new();
        let mut classes: SmallVec<[Type; 8]> = smallvec::smallvec![actual.unqualified()];
        let mut next = 0;
        while let Some(&class) = classes.get(next) {
            next += 1;
            let mut trial = found.clone();
            if self.unify_instance(pattern, class, &mut trial) {
                matches.push((class, trial));
            } else if let Some(id) = self.as_record(class) {
                let _ = self.complete(class, Span::NONE);
                for base in self.direct_bases(id) {
                    if !classes.contains(&base) {
                        classes.push(base);
                    }
                }
            }
        }
        let all: SmallVec<[Type; 2]> = matches.iter().map(|it| it.0).collect();
        matches.retain(|it| !all.iter().any(|&other| other != it.0 && self.is_kind_of(other, it.0)));
        matches.pop().filter(|_| matches.is_empty()).map(|only| *found = only.1).is_some()
    }

    /// Deduces from one argument of a call.
    pub(super) fn deduce_argument(&mut self, param: Type, arg: Expr<'a>, found: &mut Deduction<'a>) -> bool {
        if !self.can_deduce(Arg::Type(param), found.given) {
            return true;
        }
        let param = self.without_alias(param);
        let referent = self.referent(param);
        let pattern = referent.map_or(param.unqualified(), |target| self.without_alias(target));
        if let Some(items) = arg.braces() {
            let (element, length) = match self.kind(pattern) {
                TypeKind::Dependent(Form::Instance, &[Arg::Template(list), Arg::Type(element)])
                    if self.is_initializer_list(list) =>
                {
                    (element, None)
                }
                TypeKind::Dependent(Form::Array, &[Arg::Type(element), length]) => (element, Some(length)),
                TypeKind::Array { element, .. } => (element, None),
                _ => return true,
            };
            let count = Arg::Value(items.len() as u64, self.size_type());
            return items.iter().all(|item| with_stack(|| self.deduce_argument(element, item.value, found)))
                && (items.is_empty() || length.is_none_or(|length| self.unify_length(length, count, found)));
        }
        if let Some(overloads) = arg.overloads() {
            let mut successes = SmallVec::<[Deduction<'a>; 1]>::new();
            for value in self.overload_values(overloads, arg.span) {
                let mut trial = found.clone();
                successes.extend(self.deduce_argument(param, value, &mut trial).then_some(trial));
            }
            if let Some(only) = successes.pop().filter(|_| successes.is_empty()) {
                *found = only;
            }
            return true;
        }
        let is_forwarding = matches!(self.kind(param), TypeKind::RvalueReference(_))
            && pattern.qualifiers() == 0
            && matches!(self.kind(pattern), TypeKind::Dependent(Form::Param(at) | Form::ParamPack(at), _) if at as usize >= self.c().class_params);
        let actual = match referent {
            Some(_) if is_forwarding && arg.category == Category::Lvalue => self.reference_to(arg.ty),
            Some(_) => arg.ty,
            None => self.decayed(arg.ty),
        };
        if actual.is_void() {
            return false;
        }
        let has_gaps = std::mem::take(&mut found.has_gaps);
        let fits = self.unify(pattern, actual, Slack { qualifiers: true, bases: true }, found);
        found.has_gaps |= has_gaps;
        fits
    }

    /// Converts the deduced arguments, and fills in defaults and empty packs.
    pub(super) fn deduced_arguments(
        &mut self,
        template: TemplateId,
        found: &Deduction<'a>,
        span: Span,
    ) -> Option<Args<'a>> {
        let is_missing = |(param, slot): &(&TemplateParam, &Option<Arg>)| {
            slot.is_none() && !param.is_pack && param.default.is_none()
        };
        if let Some((param, _)) = found.params.iter().zip(&found.slots).find(is_missing) {
            return self.reject(Rejection::Undeduced(param.name));
        }
        let site = self.template(template).header.site;
        let convert = |this: &mut Self| {
            let mut args = Args::new();
            for (at, (param, &slot)) in found.params.iter().zip(&found.slots).enumerate() {
                let env = Env::of(&args, span);
                let arg = match slot {
                    Some(arg) if param.sort == Sort::Type => arg,
                    Some(Arg::Pack(members)) => this.converted_pack(members, param, env)?,
                    Some(arg) => this.converted_argument(arg, param, env)?,
                    None if param.is_pack => {
                        if param.sort == Sort::Value && !this.has_unexpanded(Arg::Type(param.ty)) {
                            this.substitute_type(param.ty, env)?;
                        }
                        Arg::Pack(if at == found.given { found.prefix } else { &[] })
                    }
                    None => this.default_argument(template, param, env)?.ok_or(Failed)?,
                };
                args.push(arg);
            }
            Ok(args)
        };
        if found.params.iter().zip(&found.slots).all(|(param, slot)| param.sort == Sort::Type && slot.is_some()) {
            return Some(found.slots.iter().flatten().copied().collect());
        }
        self.substitution(|this| {
            this.deeper(span, |this| this.at_declaration(site, this.accessor_for(template), convert))
        })
    }

    /// Replaces the placeholder in `declared` as the initialiser `value` says.
    pub(crate) fn deduce_auto(&mut self, declared: Type, value: Expr<'a>) -> Result<Type> {
        let Some(placeholder) = self.placeholder_in(declared) else { return Ok(declared) };
        if value.ty.is_error() {
            return Err(Failed);
        }
        let (constraint, plain) = match self.kind(placeholder) {
            TypeKind::Dependent(Form::ConstrainedAuto, &[constraint, Arg::Type(plain)]) => (Some(constraint), plain),
            TypeKind::Dependent(Form::DeducedClass, _) => {
                return self.deduce_class(declared, crate::decl::Initialiser::Copy(value), value.span);
            }
            _ => (None, placeholder),
        };
        if declared.unqualified() == Type::AUTO && value.ty != Type::UNTYPED {
            return Ok(self.decayed(value.ty).with(declared.qualifiers()));
        }
        let unknown = self.node(Form::Param(0), &[]);
        let mut pattern = self.with_placeholder(declared, unknown);
        let deduced = if plain == Type::DECLTYPE_AUTO {
            self.declared_type(value)?
        } else {
            let mut matched = pattern;
            if value.braces().is_some() {
                let list = self.initializer_list_of(unknown, value.span)?;
                pattern = self.with_placeholder(declared, list);
                matched = list;
            }
            let mut found = Deduction::new(self.list(&[TemplateParam::unnamed(Sort::Type, false, value.span)]));
            let outer = std::mem::take(&mut self.cx.c_mut().class_params);
            let fits = self.deduce_argument(matched, value, &mut found);
            self.cx.c_mut().class_params = outer;
            found.slots[0].and_then(node_of).filter(|_| fits).ok_or_else(|| {
                let message =
                    format!("`{}` cannot be deduced from `{}`", self.type_text(declared), self.argument_text(value));
                self.error(Code::Type, value.span, message)
            })?
        };
        let args = [Arg::Type(deduced)];
        if constraint.is_some_and(|constraint| !self.is_satisfied(constraint, Env::of(&args, value.span))) {
            return self.fail(
                Code::Type,
                value.span,
                format!("`{}` does not meet the constraint on `auto`", self.type_text(deduced)),
            );
        }
        self.substitute_type(pattern, Env::of(&args, value.span))
    }

    fn with_placeholder(&self, ty: Type, replacement: Type) -> Type {
        let inner = |inner| self.with_placeholder(inner, replacement);
        let bare = match self.kind(ty) {
            TypeKind::Pointer(to) => self.pointer_to(inner(to)),
            TypeKind::Reference(to) => self.reference_to(inner(to)),
            TypeKind::RvalueReference(to) => self.intern_type(TypeKind::RvalueReference(inner(to))),
            TypeKind::MemberPointer(class, to) => self.intern_type(TypeKind::MemberPointer(class, inner(to))),
            _ => replacement,
        };
        bare.with(ty.qualifiers())
    }
}
