//! Instruction selection by tree matching: finds the trees of operations for which PTX has one instruction.
//!
//! The root of such a tree takes the leaves as its arguments and gets a [`Form`], so afterwards the function is no
//! longer valid IR. Bit casts are dropped too, because a PTX register has only a width.

use gpuc_base::Options;
use gpuc_middle::passes::Aliases;
use gpuc_middle::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    /// What the operation says.
    #[default]
    Plain,
    /// `(a, b, c)`
    MulAdd,
    /// `(a, amount)`
    RotateLeft,
    /// `(a, first bit, length)`
    BitField,
    /// `(a, b, predicate)` on a comparison, whose result is combined with the predicate.
    Combined(IntOp),
    /// `(a)`
    Reciprocal,
    /// An atomic operation whose result is unused, which becomes `red`.
    Reduction,
}

pub struct Selection {
    forms: Vec<Form>,
    pub uses: Vec<u32>,
    /// The type that each instruction's last operand had before the bit casts were dropped.
    source_types: Vec<Type>,
}

impl Selection {
    pub fn source_type(&self, inst: Value) -> Type {
        self.source_types[index(inst)]
    }

    pub fn form(&self, value: Value) -> Form {
        self.forms.get(index(value)).copied().unwrap_or_default()
    }
}

pub fn select(function: &mut Function, blocks: &[Block], options: &Options) -> Selection {
    let source_type = |inst: &Inst| inst.args.last().map_or(Type::Void, |&arg| function[arg].ty);
    let source_types = function.insts.values().map(source_type).collect();
    drop_bit_casts(function, blocks);
    let count = function.insts.len();
    let mut selector = Selector {
        selection: Selection { forms: vec![Form::Plain; count], uses: function.use_counts(blocks), source_types },
        in_block: vec![false; count],
        function,
        has_funnel_shift: options.arch.target().has_funnel_shift,
    };
    if options.opt_level > 0 {
        for &block in blocks.iter().rev() {
            selector.block(block);
        }
    }
    selector.selection
}

fn drop_bit_casts(function: &mut Function, blocks: &[Block]) {
    let mut aliases = None;
    for &block in blocks {
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.retain(|&inst| {
            // A literal's spelling depends on its type, so a constant keeps its cast.
            let is_free = function[inst].op == Op::Bitcast && !function[function[inst].args[0]].op.is_floating();
            if is_free {
                aliases.get_or_insert_with(|| Aliases::new(function)).set(inst, function[inst].args[0]);
            }
            !is_free
        });
        function[block].insts = insts;
    }
    if let Some(mut aliases) = aliases {
        aliases.apply(function, blocks.iter().copied());
    }
}

struct Selector<'a> {
    function: &'a mut Function,
    selection: Selection,
    in_block: Vec<bool>,
    has_funnel_shift: bool,
}

impl Selector<'_> {
    fn block(&mut self, block: Block) {
        let mut insts = std::mem::take(&mut self.function[block].insts);
        for &inst in insts.iter() {
            self.in_block[index(inst)] = true;
        }
        for &inst in insts.iter().rev() {
            if self.selection.uses[index(inst)] == 0 && self.function.effects(self.function[inst].op).is_pure() {
                self.set_args(inst, &[]);
                self.in_block[index(inst)] = false;
            } else if let Some((form, args)) = self.find(inst) {
                self.selection.forms[index(inst)] = form;
                self.set_args(inst, &args);
            }
        }
        insts.retain(|&inst| std::mem::take(&mut self.in_block[index(inst)]));
        self.function[block].insts = insts;
    }

    fn set_args(&mut self, inst: Value, args: &[Value]) {
        let uses = &mut self.selection.uses;
        uses.resize(self.function.insts.len(), 0);
        for &arg in args.iter() {
            uses[index(arg)] += 1;
        }
        let old = std::mem::replace(&mut self.function[inst].args, Args::from_slice(args));
        for &arg in old.iter() {
            uses[index(arg)] -= 1;
        }
    }

    /// The instruction, if it is in this block and has just one user, which can therefore absorb it.
    fn absorbable(&self, value: Value) -> Option<&Inst> {
        let is_alone = self.in_block.get(index(value)) == Some(&true) && self.selection.uses[index(value)] == 1;
        is_alone.then(|| &self.function[value])
    }

    fn find(&mut self, value: Value) -> Option<(Form, Args)> {
        let inst = &self.function[value];
        let op = inst.op;
        let ty = inst.ty;
        match (op, &inst.args[..]) {
            (Op::Int(IntOp::Add) | Op::PtrAdd, &[a, b]) => self.mul_add(b, a).or_else(|| self.mul_add(a, b)),
            (Op::Int(op @ (IntOp::And | IntOp::Or | IntOp::Xor)), &[a, b]) if ty == Type::Pred => {
                self.combine(value, op, b, a).or_else(|| self.combine(value, op, a, b))
            }
            (Op::Int(IntOp::Or | IntOp::Xor), &[a, b]) if ty == Type::I32 && self.has_funnel_shift => {
                self.rotate(a, b).or_else(|| self.rotate(b, a))
            }
            (Op::Int(IntOp::And), &[a, mask]) if ty == Type::I32 => self.bit_field(a, mask),
            (Op::Float(FloatOp::Div, _), &[one, b]) => {
                let bits = if ty == Type::F32 { 1f32.to_bits().into() } else { 1f64.to_bits() };
                (self.function.as_constant(one) == Some(bits)).then(|| (Form::Reciprocal, Args::from_slice(&[b])))
            }
            // A reduction does not read, so it cannot acquire.
            (Op::Atomic(op, Access { order: Order::Relaxed | Order::Release, .. }), args)
                if !matches!(op, AtomicOp::Exchange | AtomicOp::CompareSwap) =>
            {
                (self.selection.uses[index(value)] == 0).then(|| (Form::Reduction, Args::from_slice(args)))
            }
            _ => None,
        }
    }

    /// Matches a multiply-add. A wide one stays two instructions: ptxas makes one of those, and three or more of
    /// `mad.wide`.
    fn mul_add(&mut self, product: Value, addend: Value) -> Option<(Form, Args)> {
        let Inst { op, ty, ref args, .. } = self.function[product];
        let (form, a, b) = match (op, &args[..]) {
            (Op::Int(IntOp::Mul), &[a, b]) if self.absorbable(product).is_some() => (Form::MulAdd, a, b),
            (Op::Int(IntOp::Shl), &[a, amount]) if ty == Type::I32 && self.absorbable(product).is_some() => {
                let factor = 1u32.checked_shl(self.function.as_constant(amount)? as u32)?;
                (Form::MulAdd, a, self.function.constant(ty, factor.into()))
            }
            _ => return None,
        };
        Some((form, Args::from_slice(&[a, b, addend])))
    }

    fn combine(&mut self, root: Value, op: IntOp, comparison: Value, other: Value) -> Option<(Form, Args)> {
        let inst =
            self.absorbable(comparison).filter(|inst| matches!(inst.op, Op::Compare(_) | Op::FloatCompare { .. }))?;
        let args = Args::from_slice(&[inst.args[0], inst.args[1], other]);
        self.function[root].op = self.function[comparison].op;
        self.selection.source_types[index(root)] = self.selection.source_type(comparison);
        Some((Form::Combined(op), args))
    }

    fn constant_shift(&self, value: Value, op: IntOp) -> Option<(Value, u64)> {
        let inst = self.absorbable(value).filter(|inst| inst.op == Op::Int(op))?;
        Some((inst.args[0], self.function.as_constant(inst.args[1]).filter(|&amount| amount < 32)?))
    }

    fn rotate(&mut self, left: Value, right: Value) -> Option<(Form, Args)> {
        let (a, up) = self.constant_shift(left, IntOp::Shl)?;
        let (b, down) = self.constant_shift(right, IntOp::UShr)?;
        (a == b && up + down == 32).then(|| (Form::RotateLeft, Args::from_slice(&[a, self.function[left].args[1]])))
    }

    fn bit_field(&mut self, shifted: Value, mask: Value) -> Option<(Form, Args)> {
        let (a, _) = self.constant_shift(shifted, IntOp::UShr)?;
        let mask = self.function.as_constant(mask).filter(|mask| (mask + 1).is_power_of_two())?;
        let length = self.function.constant(Type::I32, mask.count_ones().into());
        Some((Form::BitField, Args::from_slice(&[a, self.function[shifted].args[1], length])))
    }
}
