// Atomic operations. The plain ones are operations of the IR; those with a scope are PTX.

#for T in (int) (unsigned) (unsigned long long)
#for NAME, OP in (Add, add) (Exch, exch) (Min, min) (Max, max) (And, and) (Or, or) (Xor, xor)
$T atomic$NAME($T *address, $T value) { return __builtin_atomic_$OP(address, value); }
#end
$T atomicCAS($T *address, $T compare, $T value) { return __builtin_atomic_cas(address, compare, value); }
#end
#for NAME, OP in (Min, min) (Max, max) (And, and) (Or, or) (Xor, xor)
long long atomic$NAME(long long *address, long long value) { return __builtin_atomic_$OP(address, value); }
#end
int atomicSub(int *address, int value) { return __builtin_atomic_add(address, -value); }
unsigned atomicSub(unsigned *address, unsigned value) { return __builtin_atomic_add(address, -value); }
unsigned atomicInc(unsigned *address, unsigned limit) { return __builtin_atomic_inc(address, limit); }
unsigned atomicDec(unsigned *address, unsigned limit) { return __builtin_atomic_dec(address, limit); }
float atomicAdd(float *address, float value) { return __builtin_atomic_add(address, value); }

float atomicExch(float *address, float value)
{
    return __builtin_bit_cast(float, __builtin_atomic_exch((unsigned *)address, __builtin_bit_cast(unsigned, value)));
}

double atomicAdd(double *address, double value)
{
#if __CUDA_ARCH__ >= 600
    return __builtin_atomic_add(address, value);
#else
    unsigned long long *cell = (unsigned long long *)address, seen = *(volatile unsigned long long *)cell, assumed;
    do {
        assumed = seen;
        double sum = __builtin_bit_cast(double, assumed) + value;
        seen = __builtin_atomic_cas(cell, assumed, __builtin_bit_cast(unsigned long long, sum));
    } while (seen != assumed);
    return __builtin_bit_cast(double, seen);
#endif
}

unsigned short atomicCAS(unsigned short *address, unsigned short compare, unsigned short value)
{
    unsigned short old;
    asm volatile("atom.cas.b16 %0, [%1], %2, %3;" : "=h"(old) : __GPUC_POINTER__(address), "h"(compare), "h"(value) : "memory");
    return old;
}

#for SUFFIX, SCOPE in (block, cta) (system, sys)
#for NAME, OP, T, C in (Add, add.s32, int, r) (Add, add.u32, unsigned, r) (Add, add.u64, unsigned long long, l) \
    (Add, add.f32, float, f) (Add, add.f64, double, d) (Exch, exch.b32, int, r) (Exch, exch.b32, unsigned, r) \
    (Exch, exch.b64, unsigned long long, l) (Exch, exch.b32, float, f) (Min, min.s32, int, r) \
    (Min, min.u32, unsigned, r) (Min, min.s64, long long, l) (Min, min.u64, unsigned long long, l) \
    (Max, max.s32, int, r) (Max, max.u32, unsigned, r) (Max, max.s64, long long, l) \
    (Max, max.u64, unsigned long long, l) (And, and.b32, int, r) (And, and.b32, unsigned, r) \
    (And, and.b64, unsigned long long, l) (Or, or.b32, int, r) (Or, or.b32, unsigned, r) \
    (Or, or.b64, unsigned long long, l) (Xor, xor.b32, int, r) (Xor, xor.b32, unsigned, r) \
    (Xor, xor.b64, unsigned long long, l) (Inc, inc.u32, unsigned, r) (Dec, dec.u32, unsigned, r)
$T atomic${NAME}_$SUFFIX($T *address, $T value)
{
    $T old;
    asm volatile("atom.$SCOPE.$OP %0, [%1], %2;" : "=$C"(old) : __GPUC_POINTER__(address), "$C"(value) : "memory");
    return old;
}
#end
#for T, B, C in (int, b32, r) (unsigned, b32, r) (unsigned long long, b64, l)
$T atomicCAS_$SUFFIX($T *address, $T compare, $T value)
{
    $T old;
    asm volatile("atom.$SCOPE.cas.$B %0, [%1], %2, %3;"
                 : "=$C"(old) : __GPUC_POINTER__(address), "$C"(compare), "$C"(value) : "memory");
    return old;
}
#end
#for T in int unsigned
$T atomicSub_$SUFFIX($T *address, $T value) { return atomicAdd_$SUFFIX(address, -value); }
#end
#end
