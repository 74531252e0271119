//! The operands of a PTX instruction, as registers of the program.

use gpuc_isa_ptx::syntax::{BinaryOp, Operand, OperandKind, UnaryOp};
use gpuc_isa_ptx::{StateSpace, Ty};
use smallvec::smallvec;

use super::data::{self, CONSTANT_BANK};
use super::instruction::Current;
use super::kernel::Decoder;
use super::scopes::{Register, Stored, Symbol, Words};
use super::unit::function_address;
use super::{Decoded, wrong};
use crate::engine::Kind;
use crate::numeric::bits::Int;
use crate::program::{Address, Cond, Pair, Reg, Space};

pub fn int(ty: Ty) -> Int {
    Int { width: ty.bits().min(64), signed: ty.is_signed() }
}

fn word_count(ty: Ty) -> usize {
    ty.bits().div_ceil(32) as usize
}

/// The two sides of `a|b`, or an operand alone.
pub fn sides<'a>(operand: &'a Operand<'a>) -> (&'a Operand<'a>, Option<&'a Operand<'a>>) {
    match operand.kind {
        OperandKind::Binary(BinaryOp::Or, [first, second]) => (first, Some(second)),
        _ => (operand, None),
    }
}

pub fn as_pair(words: &[Reg], missing: Reg) -> Pair {
    [words[0], words.get(1).copied().unwrap_or(missing)]
}

impl<'a> Decoder<'a> {
    /// The register that an operand names, or one element of a vector register.
    fn register(&mut self, operand: &'a Operand<'a>) -> Decoded<Option<Register>> {
        let (name, selector) = match operand.bare().kind {
            OperandKind::Name(name) => (name, None),
            OperandKind::Selected(&[name, selector]) => (name, Some(selector)),
            _ => return Ok(None),
        };
        let Some(Symbol::Register(mut register)) = self.find(name)? else { return Ok(None) };
        // Other selectors pick bytes and halves, which the instruction's own decoder handles.
        let element =
            selector.and_then(|text| ["x", "y", "z", "w", "r", "g", "b", "a"].iter().position(|&one| one == text));
        if let Some(element) = element {
            let Some(words) = register.words.chunks(word_count(register.ty)).nth(element % 4) else {
                return wrong(operand.span, format!("`{name}` has no such element"));
            };
            register.words = words.into();
        }
        Ok(Some(register))
    }

    fn sized_register(&mut self, operand: &'a Operand<'a>, ty: Ty) -> Decoded<Option<Words>> {
        match self.register(operand)? {
            Some(register)
                if (register.ty == Ty::Pred) != (ty == Ty::Pred) || register.words.len() < word_count(ty) =>
            {
                wrong(operand.span, format!("this register is .{}, but .{} is needed", register.ty.name(), ty.name()))
            }
            register => Ok(register.map(|register| register.words)),
        }
    }

    /// A value of this type. A wider register gives its low part.
    pub fn words(&mut self, operand: &'a Operand<'a>, ty: Ty) -> Decoded<Words> {
        let mut words = if let Some(words) = self.sized_register(operand, ty)? {
            words
        } else if let Some(constant) = operand.constant() {
            self.builder.constant_pair(data::literal(constant, ty)).into_iter().collect()
        } else {
            self.computed(operand)?.into_iter().collect()
        };
        words.resize(word_count(ty), Reg::ZERO);
        Ok(words)
    }

    /// A special register, or an address, with an offset.
    pub fn computed(&mut self, operand: &'a Operand<'a>) -> Decoded<Pair> {
        let (base, offset, _) = self.located(operand)?;
        Ok(self.offset_by(base, offset))
    }

    pub fn offset_by(&mut self, base: Pair, offset: i64) -> Pair {
        let known = self.builder.constant_value(base[0]).zip(self.builder.constant_value(base[1]));
        match known {
            _ if offset == 0 => base,
            Some((low, high)) => {
                self.builder.constant_pair((u64::from(high) << 32 | u64::from(low)).wrapping_add_signed(offset))
            }
            None => {
                let offset = self.builder.constant_pair(offset as u64);
                self.builder.compute_pair(Kind::Add64, [base, offset].as_flattened())
            }
        }
    }

    /// A base, an offset, and the variable that they point into, if one is named.
    fn located(&mut self, operand: &'a Operand<'a>) -> Decoded<(Pair, i64, Option<Stored<'a>>)> {
        let (Some(base), offset) = operand.split_offset() else {
            return Ok(([Reg::ZERO; 2], operand.split_offset().1, None));
        };
        if let Some(register) = self.register(base)? {
            let low = self.builder.field(register.words[0], 0, Int { width: register.ty.bits(), signed: false });
            return Ok(([low, as_pair(&register.words, Reg::ZERO)[1]], offset, None));
        }
        let (name, index) = match base.kind {
            OperandKind::Name(name) => (name, None),
            OperandKind::Selected(&[name, axis]) => {
                return Ok((self.special(name, Some(axis), base.span)?, offset, None));
            }
            OperandKind::Index([array, index]) => (array.name().unwrap_or_default(), Some(index)),
            _ => return wrong(operand.span, "this operand cannot stand here"),
        };
        match self.find(name)? {
            None => Ok((self.special(name, None, base.span)?, offset, None)),
            Some(Symbol::Function(index)) => {
                Ok((self.builder.constant_pair(function_address(index).into()), offset, None))
            }
            Some(Symbol::Stored(stored)) => {
                let (base, more) = index.map_or(Ok((stored.base, 0)), |index| self.indexed(&stored, index))?;
                Ok((base, offset.wrapping_add(stored.offset.into()).wrapping_add(more), Some(stored)))
            }
            Some(_) => wrong(base.span, format!("`{name}` has no value")),
        }
    }

    fn indexed(&mut self, array: &Stored<'a>, index: &'a Operand<'a>) -> Decoded<(Pair, i64)> {
        let stride = array.variable.element_bytes();
        let (variable, fixed) = index.split_offset();
        let mut base = array.base;
        if let Some(variable) = variable {
            let reads = [self.words(variable, Ty::S32)?[0], self.builder.constant(stride), base[0], base[1]];
            base = self.builder.compute_pair(Kind::MulAddWideSigned, &reads);
        }
        Ok((base, fixed.wrapping_mul(stride.into())))
    }

    pub fn space(&self, space: Option<StateSpace>) -> Space {
        match space {
            None => Space::Generic,
            Some(StateSpace::Shared) => Space::Shared,
            Some(StateSpace::Const) => Space::Bank(CONSTANT_BANK),
            Some(StateSpace::Param) if self.epilogue.is_none() => Space::Bank(0),
            Some(StateSpace::Local | StateSpace::Param) => Space::Local,
            Some(_) => Space::Global,
        }
    }

    pub fn address(&mut self, operand: &'a Operand<'a>, space: Option<StateSpace>) -> Decoded<Address> {
        let inner = match operand.kind {
            OperandKind::Address([inner]) => inner,
            OperandKind::Index(_) => operand,
            _ => return wrong(operand.span, "an address in square brackets is needed here"),
        };
        let (mut base, offset, named) = self.located(inner)?;
        // A 32-bit register can hold only the low word of a generic address, which is enough for shared memory.
        let register = inner.split_offset().0.map(|base| self.register(base)).transpose()?.flatten();
        let is_low_word = space.is_none() && register.is_some_and(|it| it.ty.bytes() < self.unit.address_size.bytes());
        if is_low_word {
            base[0] = self.builder.compute_with(Kind::And, base[0], crate::memory::WINDOW_BYTES - 1);
        }
        let space = if is_low_word { Some(StateSpace::Shared) } else { space };
        let space = named.map_or(self.space(space), |stored| stored.space);
        // Room is left for the later parts of a long vector.
        let near = i32::try_from(offset).ok().filter(|offset| offset.unsigned_abs() < 1 << 30);
        if near.is_none() {
            base = self.offset_by(base, offset);
            if self.unit.address_size.bytes() == 4 {
                base[1] = Reg::ZERO;
            }
        }
        Ok(Address { space, base, offset: near.unwrap_or(0) })
    }

    /// The address in an operand, in the space that the instruction names.
    pub fn accessed(&mut self, it: &Current<'a>, position: usize) -> Decoded<Address> {
        let address = self.address(it.operand(position), it.opcode.space())?;
        Ok(if it.has("shared::cluster") { self.builder.in_cluster(address) } else { address })
    }

    pub fn source(&mut self, it: &Current<'a>, position: usize) -> Decoded<Pair> {
        Ok(as_pair(&self.words(it.operand(position), it.operand_type(position))?, Reg::ZERO))
    }

    pub fn word(&mut self, it: &Current<'a>, position: usize) -> Decoded<Reg> {
        Ok(self.source(it, position)?[0])
    }

    /// The values of all operands after the first.
    pub fn sources(&mut self, it: &Current<'a>) -> Decoded<Vec<Pair>> {
        (1..it.syntax.operands.len()).map(|position| self.source(it, position)).collect()
    }

    /// An integer operand, with one of 8 or 16 bits extended to 32.
    pub fn extended(&mut self, it: &Current<'a>, position: usize) -> Decoded<Pair> {
        let [low, high] = self.source(it, position)?;
        Ok([self.builder.field(low, 0, int(it.operand_type(position))), high])
    }

    pub fn condition(&mut self, mut operand: &'a Operand<'a>) -> Decoded<Cond> {
        let mut negate = false;
        while let OperandKind::Unary(UnaryOp::Not, inner) = operand.bare().kind {
            operand = inner;
            negate = !negate;
        }
        match (operand.int(), self.sized_register(operand, Ty::Pred)?) {
            (Some(value), _) => Ok(Cond::NEVER.negated_if((value != 0) != negate)),
            (_, Some(words)) => Ok(Cond::of(words[0]).negated_if(negate)),
            _ => wrong(operand.span, "a predicate is needed here"),
        }
    }

    /// The words of a destination register, which may be wider than the type.
    pub fn target(&mut self, operand: &'a Operand<'a>, ty: Ty) -> Decoded<Words> {
        match self.sized_register(operand, ty)? {
            Some(words) => Ok(words),
            None if operand.name() == Some("_") => Ok(smallvec![Reg::SINK; word_count(ty)]),
            None => wrong(operand.span, "the result needs a declared register"),
        }
    }

    pub fn destination(&mut self, it: &Current<'a>) -> Decoded<Pair> {
        Ok(as_pair(&self.target(sides(it.operand(0)).0, it.operand_type(0))?, Reg::SINK))
    }

    /// The predicate after the bar in `d|p`.
    pub fn second_destination(&mut self, it: &Current<'a>) -> Decoded<Reg> {
        sides(it.operand(0)).1.map_or(Ok(Reg::SINK), |operand| Ok(self.target(operand, Ty::Pred)?[0]))
    }

    /// The elements of `{a, b}` or of a vector register, or a scalar alone. With no type, each has its own.
    pub fn elements(&mut self, operand: &'a Operand<'a>, ty: Option<Ty>, written: bool) -> Decoded<Vec<Words>> {
        let parts = match (operand.kind, self.register(operand)?) {
            (OperandKind::Vector(parts), _) => parts,
            (_, Some(Register { ty: own, words }))
                if words.len() > word_count(own) && ty.is_none_or(|ty| ty.bits() <= own.bits()) =>
            {
                return Ok(words.chunks(word_count(own)).map(Words::from).collect());
            }
            _ => std::slice::from_ref(operand),
        };
        let mut element = |part: &'a Operand<'a>| {
            let ty = ty.or(self.register(part)?.map(|register| register.ty)).unwrap_or(Ty::B32);
            if written { self.target(part, ty) } else { self.words(part, ty) }
        };
        parts.iter().map(&mut element).collect()
    }

    /// The elements of a vector operand, of which there must be as many as `.vN` says.
    pub fn vector(&mut self, it: &Current<'a>, position: usize, written: bool) -> Decoded<Vec<Words>> {
        let operand = it.operand(position);
        let elements = self.elements(sides(operand).0, Some(it.operand_type(position)), written)?;
        match elements.len() == usize::from(it.opcode.lanes()) {
            true => Ok(elements),
            false => wrong(operand.span, format!("`{}` needs {} values here", it.opcode.text, it.opcode.lanes())),
        }
    }

    /// How many elements a vector operand has.
    pub fn vector_length(&mut self, operand: &'a Operand<'a>) -> Decoded<usize> {
        Ok(match (operand.kind, self.register(operand)?) {
            (OperandKind::Vector(parts), _) => parts.len(),
            (_, Some(register)) => register.words.len() / word_count(register.ty),
            _ => 1,
        })
    }
}
