//! The table of operations that have a handler of their own. A row says what one lane computes.
//!
//! Results are PTX's: shifts clamp their distance, conversions saturate, and a single-precision NaN is canonical.

use super::access::{AtomicAdd, Load, Store};
use super::op::{Handler, Op, Vectorised, handler, scalar_handler};
use super::simd::{Level, Simd};
use super::{Row, Warp, each_lane, frames, locks, spaces, uniform};
use crate::fault::Flow;
use crate::program::Space;

/// A 64-bit integer as its halves, for operations that are quicker on those.
#[derive(Clone, Copy)]
struct Halves(u32, u32);

/// A type that one lane's operand or result may have.
trait Lane: Copy {
    const ROWS: usize;
    fn join(low: u32, high: u32) -> Self;
    fn split(self) -> (u32, u32);

    #[inline(always)]
    fn write<S: Simd>(warp: &mut Warp<'_>, op: &Op, low: &Row, high: &Row) {
        warp.write(op, 0, S::of(low));
        if Self::ROWS == 2 {
            warp.write(op, 1, S::of(high));
        }
    }
}

macro_rules! lane_types {
    ($($type:ty, $rows:literal, |$low:pat_param, $high:pat_param| $join:expr, |$value:ident| $split:expr;)*) => {$(
        impl Lane for $type {
            const ROWS: usize = $rows;

            #[inline(always)]
            fn join($low: u32, $high: u32) -> Self {
                $join
            }

            #[inline(always)]
            fn split(self) -> (u32, u32) {
                let $value = self;
                $split
            }
        }
    )*};
}

lane_types! {
    u32, 1, |low, _| low, |value| (value, 0);
    i32, 1, |low, _| low as i32, |value| (value as u32, 0);
    f32, 1, |low, _| f32::from_bits(low), |value| (if value.is_nan() { 0x7fff_ffff } else { value.to_bits() }, 0);
    u64, 2, |low, high| low as u64 | (high as u64) << 32, |value| (value as u32, (value >> 32) as u32);
    i64, 2, |low, high| u64::join(low, high) as i64, |value| (value as u64).split();
    f64, 2, |low, high| f64::from_bits(u64::join(low, high)), |value| value.to_bits().split();
    Halves, 2, |low, high| Halves(low, high), |value| (value.0, value.1);
}

/// A `bool` is a comparison's result, which the operation's immediate may invert.
impl Lane for bool {
    const ROWS: usize = 1;

    fn join(low: u32, _: u32) -> bool {
        low != 0
    }

    #[inline(always)]
    fn split(self) -> (u32, u32) {
        (if self { !0 } else { 0 }, 0)
    }

    #[inline(always)]
    fn write<S: Simd>(warp: &mut Warp<'_>, op: &Op, low: &Row, _: &Row) {
        warp.write_predicate(op, S::of(low).signs() ^ op.immediate);
    }
}

/// The rows of the next operand.
#[inline(always)]
fn operand<'a, T: Lane>(warp: &'a Warp<'_>, op: &Op, position: &mut usize) -> (&'a Row, &'a Row) {
    *position += T::ROWS;
    (warp.operand(op, *position - T::ROWS), warp.operand(op, *position - 1))
}

/// The handler that calls a function.
macro_rules! scalar {
    ($function:path) => {{
        struct Scalar;

        impl Vectorised for Scalar {
            fn run<S: Simd>(_: &mut Warp<'_>, _: &Op) -> bool {
                false
            }

            #[inline(always)]
            fn otherwise<S: Simd>(warp: &mut Warp<'_>, op: &Op) -> Flow {
                $function(warp, op)
            }
        }
        scalar_handler::<Scalar>()
    }};
}

macro_rules! operations {
    (
        lanewise { $($name:ident($($operand:ident: $type:ty),*) -> $result:ty = $value:expr;)* }
        special($space:ident, $level:ident) { $($special:ident($writes:literal, $reads:literal, $pure:literal) = $handler:expr;)* }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind {
            $($name,)*
            $($special,)*
        }

        impl Kind {
            /// How many registers the operation writes, and how many it reads.
            pub fn arity(self) -> (usize, usize) {
                match self {
                    $(Kind::$name => (<$result>::ROWS, 0 $(+ <$type>::ROWS)*),)*
                    $(Kind::$special => ($writes, $reads),)*
                }
            }

            /// Whether the operation has no effect but to write its results.
            pub fn is_pure(self) -> bool {
                match self {
                    $(Kind::$special => $pure,)*
                    _ => true,
                }
            }

            pub(super) fn handler(self, $space: Space, $level: Level) -> Handler {
                match self {
                    $(Kind::$name => handler::<$name>($level),)*
                    $(Kind::$special => $handler,)*
                }
            }
        }

        $(
            struct $name;

            impl Vectorised for $name {
                #[inline(always)]
                fn run<S: Simd>(warp: &mut Warp<'_>, op: &Op) -> bool {
                    let mut position = <$result>::ROWS;
                    $(let $operand = operand::<$type>(warp, op, &mut position);)*
                    let (mut low, mut high) = ([0; 32], [0; 32]);
                    each_lane!(lane => {
                        $(let $operand = <$type>::join($operand.0[lane], $operand.1[lane]);)*
                        (low[lane], high[lane]) = <$result>::split($value);
                    });
                    <$result>::write::<S>(warp, op, &low, &high);
                    true
                }
            }
        )*
    };
}

operations! {
    lanewise {
        Move(a: u32) -> u32 = a;
        Add(a: u32, b: u32) -> u32 = a.wrapping_add(b);
        Add3(a: u32, b: u32, c: u32) -> u32 = a.wrapping_add(b).wrapping_add(c);
        Sub(a: u32, b: u32) -> u32 = a.wrapping_sub(b);
        Mul(a: u32, b: u32) -> u32 = a.wrapping_mul(b);
        MulAdd(a: u32, b: u32, c: u32) -> u32 = a.wrapping_mul(b).wrapping_add(c);
        MulHighUnsigned(a: u32, b: u32) -> u32 = unsigned_product(a, b).1;
        MulHighSigned(a: i32, b: i32) -> u32 = signed_product(a, b).1;
        And(a: u32, b: u32) -> u32 = a & b;
        Or(a: u32, b: u32) -> u32 = a | b;
        Xor(a: u32, b: u32) -> u32 = a ^ b;
        AndNot(a: u32, b: u32) -> u32 = a & !b;
        Xor3(a: u32, b: u32, c: u32) -> u32 = a ^ b ^ c;
        // Each bit of the first operand chooses between the other two.
        Choose(mask: u32, yes: u32, no: u32) -> u32 = no ^ (mask & (yes ^ no));
        Majority(a: u32, b: u32, c: u32) -> u32 = (a & b) | (c & (a | b));
        Permute(low: u32, high: u32, selector: u32) -> u32 = picked_byte(low, high, selector) | picked_byte(low, high, selector >> 4) << 8
            | picked_byte(low, high, selector >> 8) << 16 | picked_byte(low, high, selector >> 12) << 24;
        MinUnsigned(a: u32, b: u32) -> u32 = a.min(b);
        MaxUnsigned(a: u32, b: u32) -> u32 = a.max(b);
        MinSigned(a: i32, b: i32) -> i32 = a.min(b);
        MaxSigned(a: i32, b: i32) -> i32 = a.max(b);
        Abs(a: i32) -> i32 = a.wrapping_abs();
        ShiftLeft(a: u32, by: u32) -> u32 = a.unbounded_shl(by);
        ShiftAdd(a: u32, by: u32, c: u32) -> u32 = a.unbounded_shl(by).wrapping_add(c);
        ShiftRightUnsigned(a: u32, by: u32) -> u32 = a.unbounded_shr(by);
        ShiftRightSigned(a: i32, by: u32) -> i32 = a.unbounded_shr(by);
        // The low word of a 64-bit value shifted right by at most 32.
        Funnel(low: u32, high: u32, by: u32) -> u32 = low.unbounded_shr(by) | high.unbounded_shl(32u32.wrapping_sub(by));
        // Shifts left, then right.
        FieldUnsigned(a: u32, left: u32, right: u32) -> u32 = a.unbounded_shl(left).unbounded_shr(right);
        FieldSigned(a: i32, left: u32, right: u32) -> i32 = a.unbounded_shl(left).unbounded_shr(right);
        CountOnes(a: u32) -> u32 = a.count_ones();
        DivUnsigned(a: u32, b: u32) -> u32 = a.checked_div(b).unwrap_or(!0);
        DivSigned(a: i32, b: i32) -> i32 = if b == 0 { -1 } else { a.wrapping_div(b) };
        RemUnsigned(a: u32, b: u32) -> u32 = a.checked_rem(b).unwrap_or(!0);
        RemSigned(a: i32, b: i32) -> i32 = if b == 0 { -1 } else { a.wrapping_rem(b) };
        // The sum and its carry. The carry in is 0 or 1.
        AddCarry(a: u32, b: u32, carry: u32) -> Halves = add(add(Halves(a, 0), Halves(b, 0)), Halves(carry, 0));

        Add64(a: Halves, b: Halves) -> Halves = add(a, b);
        Sub64(a: Halves, b: Halves) -> Halves =
            Halves(a.0.wrapping_sub(b.0), a.1.wrapping_sub(b.1).wrapping_sub((a.0 < b.0) as u32));
        Mul64(a: Halves, b: Halves) -> Halves =
            add(unsigned_product(a.0, b.0), Halves(0, a.0.wrapping_mul(b.1).wrapping_add(a.1.wrapping_mul(b.0))));
        MulWideUnsigned(a: u32, b: u32) -> Halves = unsigned_product(a, b);
        MulWideSigned(a: i32, b: i32) -> Halves = signed_product(a, b);
        MulAddWideUnsigned(a: u32, b: u32, c: Halves) -> Halves = add(unsigned_product(a, b), c);
        MulAddWideSigned(a: i32, b: i32, c: Halves) -> Halves = add(signed_product(a, b), c);
        ShiftLeft64(a: u64, by: u32) -> u64 = a.unbounded_shl(by);
        ShiftRightUnsigned64(a: u64, by: u32) -> u64 = a.unbounded_shr(by);
        ShiftRightSigned64(a: i64, by: u32) -> i64 = a.unbounded_shr(by);

        Equal(a: u32, b: u32) -> bool = a == b;
        LessUnsigned(a: u32, b: u32) -> bool = a < b;
        LessSigned(a: i32, b: i32) -> bool = a < b;
        Equal64(a: Halves, b: Halves) -> bool = (a.0 == b.0) & (a.1 == b.1);
        LessUnsigned64(a: Halves, b: Halves) -> bool = (a.1 < b.1) | (a.1 == b.1) & (a.0 < b.0);
        LessSigned64(a: Halves, b: Halves) -> bool = ((a.1 as i32) < b.1 as i32) | (a.1 == b.1) & (a.0 < b.0);

        AddF32(a: f32, b: f32) -> f32 = a + b;
        SubF32(a: f32, b: f32) -> f32 = a - b;
        MulF32(a: f32, b: f32) -> f32 = a * b;
        FmaF32(a: f32, b: f32, c: f32) -> f32 = a.mul_add(b, c);
        NegatedFmaF32(a: f32, b: f32, c: f32) -> f32 = (-a).mul_add(b, c);
        DivF32(a: f32, b: f32) -> f32 = a / b;
        SqrtF32(a: f32) -> f32 = a.sqrt();
        RsqrtF32(a: f32) -> f32 = 1.0 / a.sqrt();
        // A NaN loses to a number, and -0 is less than +0.
        MinF32(a: f32, b: f32) -> f32 =
            if a == b { f32::from_bits(a.to_bits() | b.to_bits()) } else if (a < b) | b.is_nan() { a } else { b };
        MaxF32(a: f32, b: f32) -> f32 =
            if a == b { f32::from_bits(a.to_bits() & b.to_bits()) } else if (a > b) | b.is_nan() { a } else { b };
        FlushF32(a: u32) -> u32 = if a & 0x7f80_0000 == 0 { a & 0x8000_0000 } else { a };
        SaturateF32(a: f32) -> f32 = if a > 1.0 { 1.0 } else if a > 0.0 { a } else { 0.0 };
        NearestF32(a: f32) -> f32 = a.round_ties_even();
        TruncateF32(a: f32) -> f32 = a.trunc();
        FloorF32(a: f32) -> f32 = a.floor();
        CeilingF32(a: f32) -> f32 = a.ceil();
        EqualF32(a: f32, b: f32) -> bool = a == b;
        LessF32(a: f32, b: f32) -> bool = a < b;
        AtMostF32(a: f32, b: f32) -> bool = a <= b;
        UnorderedF32(a: f32, b: f32) -> bool = a.is_nan() | b.is_nan();
        IsHardQuotientF32(a: u32, b: u32) -> bool = is_hard_quotient(a, b);

        AddF64(a: f64, b: f64) -> f64 = a + b;
        SubF64(a: f64, b: f64) -> f64 = a - b;
        MulF64(a: f64, b: f64) -> f64 = a * b;
        FmaF64(a: f64, b: f64, c: f64) -> f64 = a.mul_add(b, c);
        DivF64(a: f64, b: f64) -> f64 = a / b;
        SqrtF64(a: f64) -> f64 = a.sqrt();
        EqualF64(a: f64, b: f64) -> bool = a == b;
        LessF64(a: f64, b: f64) -> bool = a < b;
        AtMostF64(a: f64, b: f64) -> bool = a <= b;
        UnorderedF64(a: f64, b: f64) -> bool = a.is_nan() | b.is_nan();

        SignedToF32(a: i32) -> f32 = a as f32;
        UnsignedToF32(a: u32) -> f32 = a as f32;
        SignedToF64(a: i32) -> f64 = a as f64;
        F32ToSigned(a: f32) -> i32 = a as i32;
        F32ToUnsigned(a: f32) -> u32 = a as u32;
        F32ToF64(a: f32) -> f64 = a as f64;
        F64ToF32(a: f64) -> f32 = a as f32;
    }
    special(space, level) {
        Select(1, 3, true) = handler::<Select>(level);
        Lookup(1, 3, true) = handler::<Lookup>(level);
        SetUniform(1, 1, false) = handler::<uniform::SetUniform>(level);
        SetUniformPredicate(1, 1, false) = scalar!(uniform::set_predicate);
        ActiveLanes(1, 0, true) = handler::<uniform::ActiveLanes>(level);
        HasDiverged(1, 1, true) = scalar!(uniform::has_diverged);
        Break(1, 0, false) = scalar!(uniform::leave_barrier);
        Logic(1, 3, true) = scalar!(logic);
        Unanimous(1, 1, true) = scalar!(unanimous);
        Load1(1, 2, false) = Load::<1, 1>::handler(space, level);
        Load2(1, 2, false) = Load::<2, 1>::handler(space, level);
        Load4(1, 2, false) = Load::<4, 1>::handler(space, level);
        Load8(2, 2, false) = Load::<8, 2>::handler(space, level);
        Load16(4, 2, false) = Load::<16, 4>::handler(space, level);
        Store1(0, 3, false) = Store::<1, 1>::handler(space, level);
        Store2(0, 3, false) = Store::<2, 1>::handler(space, level);
        Store4(0, 3, false) = Store::<4, 1>::handler(space, level);
        Store8(0, 4, false) = Store::<8, 2>::handler(space, level);
        Store16(0, 6, false) = Store::<16, 4>::handler(space, level);
        IndivisibleLoad8(2, 2, false) = scalar!(spaces::load_indivisibly::<8>);
        IndivisibleLoad16(4, 2, false) = scalar!(spaces::load_indivisibly::<16>);
        IndivisibleStore8(0, 4, false) = scalar!(spaces::store_indivisibly::<8>);
        IndivisibleStore16(0, 6, false) = scalar!(spaces::store_indivisibly::<16>);
        AtomicAdd(1, 3, false) = handler::<AtomicAdd>(level);
        Lock(1, 2, false) = scalar!(locks::lock);
        Unlock(0, 2, false) = scalar!(locks::unlock);
        Save(0, 0, false) = scalar!(frames::save);
        Restore(0, 0, false) = scalar!(frames::restore);
        Custom(0, 0, false) = scalar!(custom);
    }
}

#[inline(always)]
fn add(a: Halves, b: Halves) -> Halves {
    let low = a.0.wrapping_add(b.0);
    Halves(low, a.1.wrapping_add(b.1).wrapping_add((low < a.0) as u32))
}

#[inline(always)]
fn unsigned_product(a: u32, b: u32) -> Halves {
    Halves(a.wrapping_mul(b), ((a as u64 * b as u64) >> 32) as u32)
}

#[inline(always)]
fn signed_product(a: i32, b: i32) -> Halves {
    Halves(a.wrapping_mul(b) as u32, ((a as i64 * b as i64) >> 32) as u32)
}

/// The byte of eight that the low three bits of `selector` pick. With the fourth bit, it is filled with its sign.
#[inline(always)]
fn picked_byte(low: u32, high: u32, selector: u32) -> u32 {
    let top = (if selector & 4 != 0 { high } else { low }) << ((!selector & 3) * 8);
    (if selector & 8 != 0 { (top as i32 >> 31) as u32 } else { top }) >> 24
}

/// Whether the short sequence for a division might overflow, or lose bits to an underflow.
#[inline(always)]
fn is_hard_quotient(a: u32, b: u32) -> bool {
    let a = (a >> 23 & 0xff) as i32 - 127;
    let b = (b >> 23 & 0xff) as i32 - 127;
    (a <= -103) | (a >= 128) | (b <= -126) | (b >= 125) | (a - b <= -125) | (a - b >= 127)
}

/// Any function of three words' bits. The immediate is its truth table.
struct Lookup;

impl Vectorised for Lookup {
    #[inline(always)]
    fn run<S: Simd>(warp: &mut Warp<'_>, op: &Op) -> bool {
        let [a, b, c] = [warp.operand(op, 1), warp.operand(op, 2), warp.operand(op, 3)];
        let result = super::row!(lane => crate::numeric::bits::lookup(op.immediate, a[lane], b[lane], c[lane]));
        warp.write(op, 0, S::of(&result));
        true
    }
}

struct Select;

impl Vectorised for Select {
    #[inline(always)]
    fn run<S: Simd>(warp: &mut Warp<'_>, op: &Op) -> bool {
        let condition = warp.operand(op, 1)[0];
        let yes = warp.operand(op, 2);
        let no = warp.operand(op, 3);
        let chosen = S::of(yes).blend(condition, S::of(no));
        warp.write(op, 0, chosen);
        true
    }
}

/// Combines three predicates. The immediate is a truth table, as for PTX's `lop3`.
fn logic(warp: &mut Warp<'_>, op: &Op) -> Flow {
    let a = warp.operand(op, 1)[0];
    let b = warp.operand(op, 2)[0];
    let c = warp.operand(op, 3)[0];
    warp.write_predicate(op, crate::numeric::bits::lookup(op.immediate, a, b, c));
    Ok(())
}

/// Whether a predicate, inverted by the immediate, holds in all active lanes.
fn unanimous(warp: &mut Warp<'_>, op: &Op) -> Flow {
    let holds = (warp.operand(op, 1)[0] ^ op.immediate) & warp.mask == warp.mask;
    warp.write_predicate(op, if holds { !0 } else { 0 });
    Ok(())
}

fn custom(warp: &mut Warp<'_>, op: &Op) -> Flow {
    let custom = &warp.context.program.customs[op.immediate as usize];
    let mut inputs = std::mem::take(&mut warp.inputs);
    inputs.clear();
    inputs.extend(custom.reads.iter().map(|&reg| *warp.row(reg)));
    warp.participants = warp.mask;
    let flow = warp.apply(custom, &inputs);
    warp.inputs = inputs;
    flow
}
