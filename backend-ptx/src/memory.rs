//! Loads, stores, atomics and the conversion of addresses.

use gpuc_base::{Arch, Code, Diagnostic};
use gpuc_middle::*;

use crate::body::Body;
use crate::operands::{Operand, Typed};
use crate::select::Form;
use crate::text::{Offset, comma, put};

fn space_word(space: Space) -> &'static str {
    ["", ".global", ".shared", ".local", ".const", ".param"][space as usize]
}

impl Body<'_> {
    fn address(&mut self, address: Value, offset: i32) {
        match self.symbol(address) {
            Some(symbol) => put!(self.text, '[', symbol),
            None => put!(self.text, '[', self.in_register(address)),
        }
        put!(self.text, Offset(offset.into()), ']');
    }

    fn access_opcode(&mut self, mnemonic: &str, access: Access) {
        // No other thread sees the remaining spaces, and PTX has no `volatile` for them.
        let is_volatile = access.volatile && matches!(access.space, Space::Generic | Space::Global | Space::Shared);
        let is_cached = access.is_invariant() && access.space == Space::Global && self.unit.options.arch.number >= 32;
        put!(
            self.text,
            mnemonic,
            is_volatile.then_some(".volatile"),
            space_word(access.space),
            is_cached.then_some(".nc")
        );
        put!(self.text, ["", "", ".v2", "", ".v4"][usize::from(access.lanes)], '.', access.scalar.name(), ' ');
    }

    fn lanes(&mut self, operands: &[Operand]) {
        let braces = (operands.len() > 1).then_some(('{', '}'));
        put!(self.text, braces.map(|braces| braces.0));
        for (lane, &operand) in operands.iter().enumerate() {
            put!(self.text, comma(lane), operand);
        }
        put!(self.text, braces.map(|braces| braces.1));
    }

    pub fn load(&mut self, value: Value, access: Access, following: &[Value]) {
        let results = self.results(value, following, &[access.scalar.value_type(); 4][..access.lanes.into()]);
        self.access_opcode("\tld", access);
        self.lanes(&results);
        put!(self.text, ", ");
        self.address(self.function[value].args[0], access.offset);
        put!(self.text, ";\n");
    }

    pub fn store(&mut self, access: Access, args: &[Value]) {
        if matches!(access.space, Space::Const | Space::Param) {
            // Only undefined behaviour gets here, through a cast that dropped `const`.
            return put!(self.text, "\ttrap;\n");
        }
        let values: smallvec::SmallVec<[Operand; 4]> = args[1..].iter().map(|&value| self.operand(value)).collect();
        self.access_opcode("\tst", Access { read_only: false, ..access });
        self.address(args[0], access.offset);
        put!(self.text, ", ");
        self.lanes(&values);
        put!(self.text, ";\n");
    }

    pub fn atomic(&mut self, value: Value, op: AtomicOp, access: Access) {
        let Inst { ty, span, ref args, .. } = self.function[value];
        let letter = match op {
            AtomicOp::Add if ty.is_float() => 'f',
            AtomicOp::Min | AtomicOp::Max if access.scalar.is_signed() => 's',
            AtomicOp::Add | AtomicOp::Min | AtomicOp::Max | AtomicOp::Inc | AtomicOp::Dec => 'u',
            _ => 'b',
        };
        let least = match (op, ty) {
            (AtomicOp::Add, Type::F64) => 60,
            (_, Type::I16) => 70,
            (AtomicOp::Min | AtomicOp::Max | AtomicOp::And | AtomicOp::Or | AtomicOp::Xor, Type::I64) => 32,
            _ => 20,
        };
        self.needs.arch(self.unit.options, Arch::sm(least), "this atomic operation", span);
        self.needs.version(if ty == Type::I16 { 63 } else { 0 });
        if !matches!(access.space, Space::Generic | Space::Global | Space::Shared) {
            let message = format!("an atomic operation cannot work on {} memory", access.space.name());
            self.needs.errors.push(Diagnostic::error(Code::Type, span, message));
        }
        let is_reduction = self.selection.form(value) == Form::Reduction;
        let name = ["add", "min", "max", "inc", "dec", "and", "or", "xor", "exch", "cas"][op as usize];
        put!(self.text, if is_reduction { "\tred" } else { "\tatom" }, space_word(access.space), '.', name);
        put!(self.text, Typed(letter, ty), ' ');
        if !is_reduction {
            put!(self.text, self.register(value), ", ");
        }
        self.address(args[0], access.offset);
        for &arg in &args[1..] {
            // A float that is exchanged as bits has no literal of that type.
            put!(
                self.text,
                ", ",
                if letter == 'b' && ty.is_float() { self.in_register(arg) } else { self.operand(arg) }
            );
        }
        put!(self.text, ";\n");
    }

    fn check_conversion(&mut self, value: Value, space: Space) {
        if space == Space::Param {
            self.needs.version(77);
            self.needs.arch(self.unit.options, Arch::sm(70), "the address of a parameter", self.function[value].span);
        }
        self.needs.version(if space == Space::Const { 31 } else { 0 });
    }

    pub fn convert_to_generic(&mut self, value: Value, space: Space) {
        self.check_conversion(value, space);
        let Inst { ty, ref args, .. } = self.function[value];
        let result = self.register(value);
        let mut address = result;
        if let Some(symbol) = self.symbol(args[0]) {
            put!(self.text, "\tmov", Typed('u', ty), ' ', result, ", ", symbol, ";\n");
        } else if self.function[args[0]].ty != ty {
            put!(self.text, "\tcvt.u64.u32 ", result, ", ", self.operand(args[0]), ";\n");
        } else {
            address = self.in_register(args[0]);
        }
        put!(self.text, "\tcvta", space_word(space), Typed('u', ty), ' ', result, ", ", address, ";\n");
    }

    pub fn convert_from_generic(&mut self, value: Value, space: Space) {
        self.check_conversion(value, space);
        let generic = self.function[value].args[0];
        let (result, wide) = (self.register(value), self.function[generic].ty);
        let converted = if wide == self.function[value].ty { result } else { self.temporary(wide) };
        put!(self.text, "\tcvta.to", space_word(space), Typed('u', wide), ' ', converted);
        put!(self.text, ", ", self.in_register(generic), ";\n");
        if converted != result {
            put!(self.text, "\tcvt.u32.u64 ", result, ", ", converted, ";\n");
        }
    }
}
