//! Mangles dependent types and expressions.

use gpuc_base::with_stack;
use gpuc_frontend_core::entity::VariableId;
use gpuc_frontend_core::eval::{Address, Base, ConstantData};
use gpuc_frontend_core::names::{Name, n};
use gpuc_frontend_core::scope::{Callable, ScopeId, ScopeKind};
use gpuc_frontend_core::tree::{Expr, ExprKind};
use gpuc_frontend_core::types::{Bits, Type, TypeKind};

use super::{Mangler, Seen, operator_code, param};
use crate::HasState;
use crate::template::{Arg, Form, Kind, TemplateId};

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
                let outer = std::mem::replace(&mut self.is_in_decltype, true);
                self.expression(operand);
                self.is_in_decltype = outer;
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

    pub(super) fn form_of(&self, arg: Arg<'a>) -> Option<(Form, &'a [Arg<'a>])> {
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

    /// The names of the namespaces that a qualified name needs to reach `home`.
    fn namespace_levels(&self, home: ScopeId) -> String {
        let cx = self.cx;
        let written = cx
            .scope_chain(home)
            .map(|scope| &cx.scopes.all[scope])
            .filter(|it| it.kind == ScopeKind::Namespace && !it.is_inline);
        let names = written.map(|scope| cx.text(scope.name)).filter(|name| !name.is_empty());
        names.fold(String::new(), |inner, name| format!("{}{name}{inner}", name.len()))
    }

    /// Writes what stands before the last `::` of a dependent name in an expression. A class template has its full name, as
    /// NVIDIA's compilers write it.
    fn qualifier(&mut self, owner: Arg<'a>) {
        if let Arg::Type(class) = owner
            && let Some(record) = self.cx.as_record(class)
        {
            let record = &self.cx.records[record];
            self.source_name(record.name);
            if let Some((template, args)) = record.class.instance {
                self.instance_arguments(template, args);
            }
            return self.out.push('E');
        }
        let mut members = Vec::new();
        let mut first = owner;
        while let Some((Form::Member(name), &[outer, ref rest @ ..])) = self.form_of(first) {
            members.push((name, rest.first()));
            first = outer;
        }
        let is_template = if let Some((Form::Instance, &[Arg::Template(template), ref args @ ..])) = self.form_of(first)
        {
            let data = &self.cx.c().templates[template];
            self.out += &self.namespace_levels(data.home);
            self.source_name(data.name);
            self.arguments("I", args);
            true
        } else {
            self.operation(if members.is_empty() { "" } else { "N" }, &[first], "");
            false
        };
        for &(name, args) in members.iter().rev() {
            self.name_with_arguments(name, args);
        }
        self.out += if is_template || !members.is_empty() { "E" } else { "" };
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
            Type::NULLPTR => "E".to_owned(),
            Type::FLOAT => format!("{:08x}E", (f64::from_bits(bits) as f32).to_bits()),
            _ if ty.is_float() => format!("{bits:016x}E"),
            _ if self.cx.is_signed(ty) && (bits as i64) < 0 => format!("n{}E", bits.wrapping_neg()),
            _ => format!("{bits}E"),
        };
    }

    /// Whether a template argument's object is written as a literal: a reference, or an integer of 128 bits.
    pub(super) fn is_literal(&self, holder: VariableId<'a>) -> bool {
        let ty = self.cx.variables[holder].ty;
        self.cx.referent(ty).is_some() || self.cx.repr(ty).is_wide()
    }

    fn object(&mut self, holder: VariableId<'a>) {
        if let Some(data) = self.cx.variables[holder].constant_data {
            self.constant(self.cx.variables[holder].ty.unqualified(), data, 0, None);
        }
    }

    /// Writes the value that lies at an offset in constant data. A list leaves out the zeros at its end.
    fn constant(&mut self, ty: Type, data: &ConstantData<'a>, offset: u64, bits: Option<Bits>) {
        let size = self.cx.size_of(ty);
        let address = data.addresses.iter().find(|it| it.0 == offset).map(|it| it.1);
        let parts: Vec<(Type, u64, Option<Bits>)> = match (self.cx.kind(ty), address) {
            (TypeKind::Record(id), _) => {
                let record = &self.cx.records[id];
                let bases = record.class.bases.iter().map(|base| (base.0, base.1, None));
                bases.chain(record.fields.iter().map(|field| (field.ty, field.offset, field.bits))).collect()
            }
            (TypeKind::Array { element, length, .. }, _) => {
                let stride = self.cx.size_of(element).max(1);
                let written = (data.bytes.len() as u64).saturating_sub(offset).div_ceil(stride);
                (0..length.unwrap_or(0).min(written)).map(|at| (element, at * stride, None)).collect()
            }
            (_, Some(address)) => return self.address(ty, address),
            _ => {
                return self.number(
                    ty,
                    data.bits_at(offset, bits.unwrap_or(Bits { shift: 0, width: 8 * size as u8 })),
                    bits,
                );
            }
        };
        let is_zero = |&(ty, at, _): &(Type, u64, Option<Bits>)| {
            let range = offset + at..offset + at + self.cx.size_of(ty);
            let mut bytes = data.bytes.iter().take(range.end as usize).skip(range.start as usize);
            bytes.all(|&byte| byte == 0) && !data.addresses.iter().any(|it| range.contains(&it.0))
        };
        let written = parts.iter().rposition(|part| !is_zero(part)).map_or(0, |last| last + 1);
        self.wrapped("tl", ty);
        for &(ty, at, bits) in &parts[..written] {
            with_stack(|| self.constant(ty.unqualified(), data, offset + at, bits));
        }
        self.out.push('E');
    }

    fn number(&mut self, ty: Type, value: u128, bits: Option<Bits>) {
        let width = bits.map_or(8 * self.cx.size_of(ty) as u32, |bits| bits.width.into()).clamp(1, 128);
        self.wrapped("L", ty);
        self.out += &match (value << (128 - width)) as i128 >> (128 - width) {
            _ if ty.is_float() => format!("{value:0digits$x}E", digits = width as usize / 4),
            signed @ ..0 if self.cx.is_signed(ty) => format!("n{}E", signed.unsigned_abs()),
            _ => format!("{value}E"),
        };
    }

    fn address(&mut self, ty: Type, address: Address<'a>) {
        self.out += if self.cx.referent(ty).is_some() { "L_Z" } else { "adL_Z" };
        match address.base {
            Base::Function(function) => self.function(function),
            Base::Variable(variable) => self.variable(variable),
            _ => self.is_private = true,
        }
        // The ABI's form for a part of an object needs its path, which a constant does not keep.
        if address.offset != 0 {
            self.out += &format!("_{}", address.offset);
        }
        self.out.push('E');
    }

    pub(super) fn expression(&mut self, arg: Arg<'a>) {
        let (form, parts) = match (arg, self.form_of(arg)) {
            (_, Some(node)) => node,
            (Arg::Value(bits, ty), _) => return self.literal(bits, ty),
            (Arg::Object(holder), _) => return self.object(holder),
            (Arg::Variable(variable), _) => return self.variable_operand(variable),
            (Arg::Expr(checked), _) => return self.checked_operand(checked.0),
            _ => return,
        };
        with_stack(|| self.dependent_expression(form, parts));
    }

    /// NVIDIA's compilers leave out the arguments of a variable template, but not those of a concept.
    fn template_operand(&mut self, template: TemplateId, args: &[Arg<'a>]) {
        let data = &self.cx.c().templates[template];
        self.out += "L_Z";
        self.nested(data.home, 0, |this| {
            if data.kind == Kind::Concept {
                return this.instance_path(template, args);
            }
            this.prefix(data.home);
            this.source_name(data.name);
        });
        self.out.push('E');
    }

    /// A constant is written as its value, except in `decltype`, which does not read it.
    fn variable_operand(&mut self, id: VariableId<'a>) {
        let variable = &self.cx.variables[id];
        if let Some(&(template, args)) = self.cx.c().templates.variable_instances.get(&id) {
            return self.template_operand(template, args);
        }
        let value = self.cx.simplified(self.cx.expr(ExprKind::Variable(id), variable.ty, variable.span));
        if matches!(value.kind, ExprKind::Int(_) | ExprKind::Float(_)) && !self.is_in_decltype {
            self.checked_operand(value);
        } else if self.cx.c().static_homes.contains_key(&id) {
            self.out += "L_Z";
            self.variable(id);
            self.out.push('E');
        } else {
            self.source_name(variable.name);
        }
    }

    /// Writes an operand that depends on no parameter, from its checked form.
    fn checked_operand(&mut self, operand: Expr<'a>) {
        let field_at = |whole: Expr<'a>, offset: u64| {
            let fields = &self.cx.records[self.cx.as_record(whole.ty)?].fields;
            Some(fields.iter().find(|field| field.offset == offset)?.name)
        };
        match operand.kind {
            ExprKind::Int(bits) => self.literal(bits, operand.ty.unqualified()),
            ExprKind::Float(value) => self.literal(value.to_bits(), operand.ty.unqualified()),
            ExprKind::Variable(id) => self.variable_operand(id),
            ExprKind::String(_) => {
                self.wrapped("L", operand.ty);
                self.out.push('E');
            }
            ExprKind::Field(whole, offset) if let Some(name) = field_at(whole, offset) => {
                self.out += "dt";
                with_stack(|| self.checked_operand(whole));
                self.source_name(name);
            }
            ExprKind::Call(callee, args) if let ExprKind::Function(id) = callee.kind => {
                self.out += "cl";
                let function = &self.cx.functions[id];
                self.name_with_arguments(function.name, function.cpp.instance.map(|it| Arg::Pack(it.1)).as_ref());
                for &arg in args {
                    with_stack(|| self.checked_operand(arg));
                }
                self.out.push('E');
            }
            ExprKind::Convert(inner) | ExprKind::Deref(inner) => with_stack(|| self.checked_operand(inner)),
            _ => self.literal(0, operand.ty),
        }
    }

    fn dependent_expression(&mut self, form: Form, parts: &[Arg<'a>]) {
        let code = |sign, operands| operator_code(self.cx.text(sign), operands);
        match (form, parts) {
            (Form::Param(at) | Form::ParamPack(at), _) => self.out += &param(at),
            (Form::Argument(at), _) => {
                self.out += if self.is_in_params { "fL0p" } else { "fp" };
                self.out += &at.checked_sub(1).map_or("_".to_owned(), |number| format!("{number}_"));
            }
            (Form::Member(name) | Form::MemberAddress(name), &[owner, ref rest @ ..]) => {
                self.out += if form == Form::Member(name) { "sr" } else { "adsr" };
                self.qualifier(owner);
                self.name_with_arguments(name, rest.first());
            }
            (Form::Instance, &[Arg::Template(template), ref args @ ..]) => self.template_operand(template, args),
            (Form::Functions { name, is_qualified }, _) => {
                if let (true, Some(&Arg::Functions(&[first, ..]))) = (is_qualified, parts.first()) {
                    let home = match first {
                        Callable::Function(id) => self.cx.functions[id].home,
                        Callable::Template(template) => self.cx.c().templates[template].home,
                    };
                    match (self.cx.scopes.all[home].kind, self.namespace_levels(home)) {
                        (ScopeKind::Members(class), _) => {
                            self.out += "sr";
                            self.qualifier(Arg::Type(class));
                        }
                        (_, levels) if levels.is_empty() => self.out += "gs",
                        (_, levels) => self.out += &format!("sr{levels}E"),
                    }
                }
                self.name_with_arguments(name, parts.get(1));
            }
            (Form::Access { name, is_arrow }, _) => {
                self.operation(if is_arrow { "pt" } else { "dt" }, &parts[..1], "");
                match name {
                    n::DESTRUCTOR | n::TILDE => self.operation("dn", &parts[1..2], ""),
                    n::CONVERSION => self.operation("oncv", &parts[1..2], ""),
                    _ => {
                        if let Arg::Pack(&[class]) = parts[1] {
                            self.out += "sr";
                            self.qualifier(class);
                        }
                        self.name_with_arguments(name, parts.get(2));
                    }
                }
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
            (Form::New { is_global }, &[ty, placement, Arg::Pack(length), ref rest @ ..]) => {
                self.out += if is_global { "gs" } else { "" };
                self.operation(if length.is_empty() { "nw" } else { "na" }, &[placement], "_");
                match *length {
                    [] => {}
                    [Arg::Value(count, _)] => self.out += &format!("A{count}_"),
                    _ => self.operation("A", length, "_"),
                }
                self.operation("", &[ty], "");
                self.operation(if let [Arg::Pack(_)] = rest { "pi" } else { "" }, rest, "E");
            }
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
