//! Instructions that pass through the IR unchanged, apart from their registers.

use gpuc_middle::*;

use crate::body::Body;
use crate::operands::Operand;
use crate::text::{Offset, comma, put};

struct Values<'a> {
    results: &'a [Operand],
    args: &'a [Value],
}

impl Body<'_> {
    pub fn opaque(&mut self, value: Value, opaque: &Opaque, following: &[Value]) {
        if opaque.opcode.is_empty() {
            return;
        }
        let inst = &self.function[value];
        self.needs.version(opaque.least_version.0);
        if opaque.least_arch.number > 20 {
            self.needs.arch(self.unit.options, opaque.least_arch, &format!("`{}`", opaque.opcode), inst.span);
        }
        let results = self.results(value, following, &opaque.results);
        put!(self.text, '\t', &*opaque.opcode, (!opaque.operands.is_empty()).then_some(' '));
        self.opaque_operands(&opaque.operands, &Values { results: &results, args: &inst.args });
        put!(self.text, ";\n");
    }

    fn opaque_operands(&mut self, operands: &[OpaqueOperand], values: &Values) {
        for (position, operand) in operands.iter().enumerate() {
            put!(self.text, comma(position));
            self.opaque_operand(operand, values);
        }
    }

    fn opaque_operand(&mut self, operand: &OpaqueOperand, values: &Values) {
        match operand {
            OpaqueOperand::Result(position) => put!(self.text, values.results[*position as usize]),
            OpaqueOperand::Arg(position) => {
                let arg = values.args[*position as usize];
                match self.function[arg].op {
                    Op::GlobalAddr(global) if self.unit.module.globals[global].handle.is_some() => {
                        put!(self.text, self.unit.names.global(global));
                    }
                    _ => put!(self.text, self.in_register(arg)),
                }
            }
            OpaqueOperand::ArgOrConst(position) => put!(self.text, self.operand(values.args[*position as usize])),
            OpaqueOperand::Pinned(variable) => put!(self.text, self.pinned(*variable)),
            OpaqueOperand::Text(text) => put!(self.text, &**text),
            OpaqueOperand::Not(inner) | OpaqueOperand::Minus(inner) => {
                put!(self.text, if matches!(operand, OpaqueOperand::Not(_)) { '!' } else { '-' });
                self.opaque_operand(inner, values);
            }
            OpaqueOperand::Selected(inner, selector) => {
                self.opaque_operand(inner, values);
                put!(self.text, &**selector);
            }
            OpaqueOperand::Pair(parts) => {
                self.opaque_operand(&parts[0], values);
                put!(self.text, '|');
                self.opaque_operand(&parts[1], values);
            }
            OpaqueOperand::Vector(parts) => {
                put!(self.text, '{');
                self.opaque_operands(parts, values);
                put!(self.text, '}');
            }
            OpaqueOperand::Address(parts, offset) => {
                put!(self.text, '[');
                self.opaque_operands(parts, values);
                put!(self.text, Offset(*offset), ']');
            }
        }
    }
}
