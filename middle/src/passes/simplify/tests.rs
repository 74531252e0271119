//! Every rule must keep the value of random expressions, which are evaluated before and after.

use super::*;
use crate::testing::{Random, function_of, verified_text};

fn simplified(mut function: Function) -> Function {
    let cfg = Cfg::new(&function);
    simplify(&mut function, &Module::default(), &cfg, &Dominators::new(&cfg));
    crate::passes::remove_dead_code(&mut function, &cfg);
    function
}

/// The result of straight code, and the addresses that it loads from. Division by zero has neither.
fn interpret(function: &Function, inputs: &[u64]) -> Option<(u64, Vec<u64>)> {
    let mut values: Vec<u64> =
        function.insts.iter().map(|(value, _)| function.as_constant(value).unwrap_or(0)).collect();
    let (block, mut addresses) = (&function[function.entry()], Vec::new());
    block.params.iter().zip(inputs).for_each(|(&param, &input)| values[index(param)] = input);
    for &value in &block.insts {
        let inst = &function[value];
        let args = [0, 1, 2].map(|position| inst.args.get(position).map_or(0, |&arg| values[index(arg)]));
        let from = function[inst.args[0]].ty;
        if let Op::Load(access) = inst.op {
            addresses.push(args[0].wrapping_add_signed(access.offset.into()));
            continue;
        }
        values[index(value)] = evaluate(inst.op, inst.ty, from, args)?;
        let [x, y] = [args[0], args[1]].map(|bits| i128::from(from.signed(bits)));
        let exact = match inst.op {
            Op::Int(IntOp::Add) => x + y,
            Op::Int(IntOp::Sub) => x - y,
            Op::Int(IntOp::Mul) => x * y,
            _ => x << args[1].min(63),
        };
        if inst.no_overflow && exact != inst.ty.signed(values[index(value)]).into() {
            return None;
        }
    }
    Some((values[index(block.end.operands()[0])], addresses))
}

fn interesting(random: &mut Random) -> u64 {
    let power = 1u64 << random.pick(&[1, 2, 3, 7, 8, 15, 16, 31, 32, 63]);
    let choices =
        [random.below(40) as u64, random.below(9) as u64, power, power - 1, random.next() >> random.below(64)];
    let number = random.pick(&choices);
    if random.below(5) == 0 { number.wrapping_neg() } else { number }
}

fn expression(b: &mut Builder, random: &mut Random, made: &mut Vec<Value>, ty: Type, depth: u32) -> Value {
    use {IntCond::*, IntOp::*};
    let known: Vec<Value> = made.iter().copied().filter(|&value| b.ty(value) == ty).collect();
    if !known.is_empty() && (depth == 0 || random.below(6) == 0) {
        return random.pick(&known);
    }
    let (depth, word) = (depth.saturating_sub(1), random.pick(&[Type::I32, Type::I64]));
    let mut operand = |b: &mut Builder, random: &mut Random, ty, constant_odds| match random.below(10) < constant_odds {
        true => b.constant(ty, interesting(random)),
        false => expression(b, random, made, ty, depth),
    };
    let value = match (ty, random.below(12)) {
        (Type::Pred, 0..7) => {
            let (x, y) = (operand(b, random, word, 1), operand(b, random, word, 5));
            b.compare(random.pick(&[Eq, Ne, SLt, SLe, SGt, SGe, ULt, ULe, UGt, UGe]), x, y)
        }
        (Type::I16, _) | (Type::I32 | Type::I64, 0..3) => {
            let others: Vec<Type> =
                [Type::I16, Type::I32, Type::I64].into_iter().filter(|&other| other != ty).collect();
            let from = if depth == 0 && ty != Type::I32 { Type::I32 } else { random.pick(&others) };
            let x = operand(b, random, from, 0);
            b.resize(x, ty, random.below(2) == 0)
        }
        (_, 3 | 7) => {
            let (p, x, y) = (operand(b, random, Type::Pred, 0), operand(b, random, ty, 4), operand(b, random, ty, 4));
            b.select(p, x, y)
        }
        (Type::I32, 4) => {
            let x = operand(b, random, ty, 0);
            b.extend_low(x, random.pick(&[8, 16]), random.below(2) == 0)
        }
        (_, 8) => {
            let (x, ops) = (operand(b, random, ty, 0), [IntUnary::Not, IntUnary::Neg, IntUnary::Abs]);
            b.unary(random.pick(if ty == Type::Pred { &ops[..1] } else { &ops }), x)
        }
        _ => {
            let ops = [
                And, Or, Xor, Add, Add, Add, Sub, Mul, Mul, Shl, Shl, UShr, SShr, UDiv, SDiv, URem, SRem, UMin, SMax,
                UMulHi,
            ];
            let op = random.pick(if ty == Type::Pred { &ops[..3] } else { &ops });
            let (x, y) = (operand(b, random, ty, 1), operand(b, random, if op.is_shift() { Type::I32 } else { ty }, 6));
            if random.below(4) == 0 && !op.is_shift() { b.int_no_overflow(op, x, y) } else { b.int(op, x, y) }
        }
    };
    made.push(value);
    value
}

#[test]
fn random_expressions_keep_their_values_and_addresses() {
    let (mut random, mut compared) = (Random::new(7), 0);
    let count = std::env::var("GPUC_TEST_ROUNDS").map_or(4_000, |rounds| rounds.parse().unwrap());
    for _ in 0..count {
        let (mut b, mut made) = function_of(2);
        let [base, offset] = [0, 4].map(|depth| expression(&mut b, &mut random, &mut made, Type::I64, depth));
        let address = b.ptr_add(base, offset);
        b.load(Access { volatile: true, ..Access::new(Space::Global, Scalar::U8) }, address);
        let result = expression(&mut b, &mut random, &mut made, Type::I32, 4);
        b.ret(&[result]);
        let before = b.finish();
        let mut after = simplified(before.clone());
        verify_function(&after, None).unwrap();
        after.insts.values_mut().for_each(|inst| inst.no_overflow = false);
        for _ in 0..12 {
            let inputs = [0, 1].map(|_| interesting(&mut random) & Type::I32.mask());
            if let Some(expected) = interpret(&before, &inputs) {
                compared += 1;
                let texts = || verified_text(before.clone()) + &verified_text(after.clone());
                assert_eq!(interpret(&after, &inputs), Some(expected), "{inputs:?}\n{}", texts());
            }
        }
    }
    assert!(compared > 6 * count);
}

#[test]
fn only_an_unsigned_division_becomes_one_shift() {
    let (mut b, params) = function_of(1);
    let [unsigned, signed] = [IntOp::UDiv, IntOp::SDiv].map(|op| b.int_with(op, params[0], 8));
    let both = b.int(IntOp::Xor, unsigned, signed);
    b.ret(&[both]);
    insta::assert_snapshot!(verified_text(simplified(b.finish())), @r"
    internal function @f(u32) -> u32 {
    b0(v0: i32):
        v6: i32 = ushr v0, 3
        v8: i32 = sshr v0, 31
        v10: i32 = ushr v8, 29
        v11: i32 = add v0, v10
        v12: i32 = sshr v11, 3
        v4: i32 = xor v6, v12
        return v4
    }
    ");
}
