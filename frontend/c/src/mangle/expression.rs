//! Mangles dependent types and expressions.

use gpuc_base::with_stack;
use gpuc_frontend_core::eval::Base;
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::types::{Type, TypeKind};

use super::{Mangler, Seen, operator_code, param};
use crate::template::{Arg, Form};

impl<'a> Mangler<'_, 'a> {
    /// Writes a dependent type that is not a name, and returns whether it was one.
    pub(super) fn dependent_type(&mut self, form: Form, parts: &[Arg<'a>]) -> bool {
        match (form, parts) {
            (Form::Expansion, &[Arg::Type(pattern) | Arg::OpenTemplate(pattern)]) => self.wrapped("Dp", pattern),
            (Form::Held | Form::NoexceptIf, &[Arg::Type(inner), ..])
            | (Form::ConstrainedAuto, &[_, Arg::Type(inner)]) => self.ty(inner),
            (Form::Decltype, &[operand]) => {
                let is_name = matches!(
                    self.form_of(operand),
                    Some((Form::Argument(_) | Form::Param(_) | Form::Member(_) | Form::Access { .. }, _))
                );
                self.out += if is_name { "Dt" } else { "DT" };
                self.expression(operand);
                self.out.push('E');
            }
            (Form::Member(_), _) => {
                self.out.push('N');
                self.dependent_path(form, parts);
                self.out.push('E');
            }
            _ => return false,
        }
        true
    }

    fn form_of(&self, arg: Arg<'a>) -> Option<(Form, &'a [Arg<'a>])> {
        if let TypeKind::Dependent(form, parts) = self.cx.kind(crate::template::node_of(arg)?) {
            Some((form, parts))
        } else {
            None
        }
    }

    pub(super) fn dependent_path(&mut self, form: Form, parts: &[Arg<'a>]) {
        match (form, parts) {
            (Form::Param(at) | Form::ParamPack(at), _) => self.out += &param(at),
            (Form::Instance, &[Arg::Template(template), ref args @ ..]) => self.instance_path(template, args),
            (Form::Instance, &[Arg::OpenTemplate(template), ref args @ ..]) => {
                self.ty(template);
                self.arguments("I", args);
            }
            (Form::Member(name), &[Arg::Type(owner), ref rest @ ..]) => {
                self.once(Seen::Type(owner), |this| this.type_path(owner));
                self.name_with_arguments(name, rest.first());
            }
            (Form::Builtin(name), _) => {
                self.out.push('u');
                self.source_name(name);
                self.arguments("I", parts);
            }
            _ => {
                self.dependent_type(form, parts);
            }
        }
    }

    fn name_with_arguments(&mut self, name: Name, args: Option<&Arg<'a>>) {
        self.plain_name(name, 2);
        if let Some(Arg::Pack(args)) = args {
            self.arguments("I", args);
        }
    }

    /// Writes a code, and then each part as a type or as an expression.
    fn operation(&mut self, code: &str, parts: &[Arg<'a>], end: &str) {
        self.out += code;
        for &part in parts {
            match part {
                Arg::Type(ty) => self.ty(ty),
                Arg::Pack(members) => self.operation("", members, ""),
                _ => self.expression(part),
            }
        }
        self.out += end;
    }

    fn literal(&mut self, bits: u64, ty: Type) {
        self.wrapped("L", ty);
        self.out += &match ty {
            Type::FLOAT => format!("{:08x}E", (f64::from_bits(bits) as f32).to_bits()),
            _ if ty.is_float() => format!("{bits:016x}E"),
            _ if self.cx.is_signed(ty) && (bits as i64) < 0 => format!("n{}E", bits.wrapping_neg()),
            _ => format!("{bits}E"),
        };
    }

    fn object(&mut self, holder: gpuc_frontend_core::entity::VariableId<'a>) {
        let ty = self.cx.variables[holder].ty.unqualified();
        let Some(data) = self.cx.variables[holder].constant_data else { return };
        if self.cx.as_record(ty).is_some() || data.addresses.is_empty() {
            self.wrapped("tl", ty);
            for &byte in data.bytes {
                self.literal(byte.into(), Type::UCHAR);
            }
            self.out.push('E');
        }
        for (_, address) in data.addresses {
            self.out += if self.cx.referent(ty).is_some() { "L_Z" } else { "adL_Z" };
            match address.base {
                Base::Function(function) => self.function(function),
                Base::Variable(variable) => {
                    match self.cx.variables[variable].symbol.and_then(|symbol| symbol.strip_prefix("_Z")) {
                        Some(mangled) => self.out += mangled,
                        None => self.source_name(self.cx.variables[variable].name),
                    }
                }
                _ => {}
            }
            self.out.push('E');
        }
    }

    pub(super) fn expression(&mut self, arg: Arg<'a>) {
        let (form, parts) = match (arg, self.form_of(arg)) {
            (_, Some(node)) => node,
            (Arg::Value(bits, ty), _) => return self.literal(bits, ty),
            (Arg::Object(holder), _) => return self.object(holder),
            (Arg::Variable(variable), _) => return self.source_name(self.cx.variables[variable].name),
            (Arg::Expr(checked), _) => return self.literal(0, checked.0.ty),
            _ => return,
        };
        with_stack(|| self.dependent_expression(form, parts));
    }

    fn dependent_expression(&mut self, form: Form, parts: &[Arg<'a>]) {
        let code = |sign, operands| operator_code(self.cx.text(sign), operands);
        match (form, parts) {
            (Form::Param(at) | Form::ParamPack(at), _) => self.out += &param(at),
            (Form::Argument(at), _) => self.out += &if at == 0 { "fp_".to_owned() } else { format!("fp{}_", at - 1) },
            (Form::Member(name) | Form::MemberAddress(name), &[owner, ref rest @ ..]) => {
                self.operation(if form == Form::Member(name) { "sr" } else { "adsr" }, &[owner], "");
                self.name_with_arguments(name, rest.first());
            }
            (Form::Instance, &[Arg::Template(template), ref args @ ..]) => {
                self.source_name(crate::HasState::c(self.cx).templates[template].name);
                self.arguments("I", args);
            }
            (Form::Functions { name, .. }, _) => self.name_with_arguments(name, parts.get(1)),
            (Form::Access { name, is_arrow }, _) => {
                self.operation(if is_arrow { "pt" } else { "dt" }, &parts[..1], "");
                self.name_with_arguments(name, parts.get(2));
            }
            (Form::Operator(sign @ (n::PLUS_PLUS | n::MINUS_MINUS)), _) => {
                self.operation(&[code(sign, 1), "_"].concat(), parts, "")
            }
            (Form::Operator(sign) | Form::Postfix(sign), _) => self.operation(code(sign, parts.len()), parts, ""),
            (Form::Call, _) => self.operation("cl", parts, "E"),
            (Form::Cast(n::LBRACE), &[ty, list]) => {
                self.operation("tl", &[ty, self.form_of(list).map_or(Arg::Pack(&[]), |it| Arg::Pack(it.1))], "E")
            }
            (Form::Cast(n::STATIC_CAST), _) => self.operation("sc", parts, ""),
            (Form::Cast(n::CONST_CAST), _) => self.operation("cc", parts, ""),
            (Form::Cast(n::REINTERPRET_CAST), _) => self.operation("rc", parts, ""),
            (Form::Cast(_), _) | (Form::Construction, [_, _]) => self.operation("cv", parts, ""),
            (Form::Construction, _) => {
                self.operation("cv", &parts[..1], "_");
                self.operation("", &parts[1..], "E");
            }
            (Form::Braces, _) => self.operation("il", parts, "E"),
            (Form::Size(n::SIZEOF), &[part]) => {
                self.operation(if let Arg::Type(_) = part { "st" } else { "sz" }, parts, "")
            }
            (Form::Size(_), &[part]) => self.operation(if let Arg::Type(_) = part { "at" } else { "az" }, parts, ""),
            (Form::PackLength, &[pack]) => {
                self.out += "sZ";
                self.expression(pack);
            }
            (Form::Expansion, _) => self.operation("sp", parts, ""),
            (Form::Noexcept, _) => self.operation("nx", parts, ""),
            (Form::Fold { sign, is_left }, &[_]) => {
                self.operation(&[if is_left { "fl" } else { "fr" }, code(sign, 2)].concat(), parts, "")
            }
            (Form::Fold { sign, is_left: true }, &[pattern, initial]) => {
                self.operation(&["fL", code(sign, 2)].concat(), &[initial, pattern], "")
            }
            (Form::Fold { sign, .. }, _) => self.operation(&["fR", code(sign, 2)].concat(), parts, ""),
            (Form::New { .. }, _) => self.operation("nw_", parts, "E"),
            (Form::Delete { is_array, .. }, _) => self.operation(if is_array { "da" } else { "dl" }, parts, ""),
            (Form::Builtin(name), _) => {
                self.out.push('u');
                self.source_name(name);
                self.arguments("", parts);
            }
            _ => self.operation("", parts, ""),
        }
    }
}
