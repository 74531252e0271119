// Barriers, fences, clocks, and what the lanes of a warp do together.

void __syncthreads() { __builtin_barrier(); }
void __barrier_sync(unsigned barrier) { asm volatile("barrier.sync %0;" :: "r"(barrier) : "memory"); }
void __barrier_sync_count(unsigned barrier, unsigned threads) { asm volatile("barrier.sync %0, %1;" :: "r"(barrier), "r"(threads) : "memory"); }
void __trap() { __builtin_trap(); }
void __brkpt() { asm volatile("brkpt;"); }
void __nanosleep(unsigned time) { asm volatile("nanosleep.u32 %0;" :: "r"(time)); }
void cudaGridDependencySynchronize() { asm volatile("griddepcontrol.wait;" ::: "memory"); }
void cudaTriggerProgrammaticLaunchCompletion() { asm volatile("griddepcontrol.launch_dependents;"); }
clock_t clock() { unsigned time; asm volatile("mov.u32 %0, %%clock;" : "=r"(time)); return time; }
long long clock64() { long long time; asm volatile("mov.u64 %0, %%clock64;" : "=l"(time)); return time; }

#for SUFFIX, LEVEL in (_block, cta) (, gl) (_system, sys)
void __threadfence$SUFFIX() { asm volatile("membar.$LEVEL;" ::: "memory"); }
#end

int __syncthreads_count(int vote)
{
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; bar.red.popc.u32 %0, 0, p; }" : "+r"(vote) :: "memory");
    return vote;
}

#for OP in and or
int __syncthreads_$OP(int vote)
{
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; bar.red.$OP.pred p, 0, p; selp.u32 %0, 1, 0, p; }"
                 : "+r"(vote) :: "memory");
    return vote;
}
#end

// Fermi's lanes run in step, so there a mask only says whose votes count.
void __syncwarp(unsigned mask = 0xffffffff)
{
#if __CUDA_ARCH__ >= 300
    asm volatile("bar.warp.sync %0;" :: "r"(mask) : "memory");
#else
    asm volatile("" ::: "memory");
#endif
}

unsigned __activemask()
{
    unsigned mask;
#if __CUDA_ARCH__ >= 300
    asm volatile("activemask.b32 %0;" : "=r"(mask));
#else
    mask = __ballot_sync(0xffffffff, 1);
#endif
    return mask;
}

unsigned __ballot_sync(unsigned mask, int vote)
{
#if __CUDA_ARCH__ >= 300
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; vote.sync.ballot.b32 %0, p, %1; }" : "+r"(vote) : "r"(mask));
    return vote;
#else
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; vote.ballot.b32 %0, p; }" : "+r"(vote));
    return vote & mask;
#endif
}

#for OP, ON_FERMI in (any, __ballot_sync(mask, vote) != 0) (all, __ballot_sync(mask, !vote) == 0) \
    (uni, __all_sync(mask, vote) | !__any_sync(mask, vote))
int __${OP}_sync(unsigned mask, int vote)
{
#if __CUDA_ARCH__ >= 300
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; vote.sync.$OP.pred p, p, %1; selp.u32 %0, 1, 0, p; }"
                 : "+r"(vote) : "r"(mask));
    return vote;
#else
    return $ON_FERMI;
#endif
}
#end

unsigned __ballot(int vote) { return __ballot_sync(__activemask(), vote); }
int __any(int vote) { return __any_sync(__activemask(), vote); }
int __all(int vote) { return __all_sync(__activemask(), vote); }

#for NAME, MODE, LAST in (shfl, idx, 31) (shfl_up, up, 0) (shfl_down, down, 31) (shfl_xor, bfly, 31)
#for T, C in (int, r) (unsigned, r) (float, f)
$T __${NAME}_sync(unsigned mask, $T value, int lane, int width = 32)
{
    asm volatile("shfl.sync.$MODE.b32 %0, %0, %1, %2, %3;"
                 : "+$C"(value) : "r"(lane), "r"((32 - width) << 8 | $LAST), "r"(mask));
    return value;
}
#end
#for T in (long long) (unsigned long long) (double)
$T __${NAME}_sync(unsigned mask, $T value, int lane, int width = 32)
{
    unsigned long long bits = __builtin_bit_cast(unsigned long long, value);
    unsigned low = __${NAME}_sync(mask, (unsigned)bits, lane, width);
    bits = __${NAME}_sync(mask, (unsigned)(bits >> 32), lane, width);
    return __builtin_bit_cast($T, bits << 32 | low);
}
#end
#for T in (long) (unsigned long)
$T __${NAME}_sync(unsigned mask, $T value, int lane, int width = 32)
{
    return __${NAME}_sync(mask, ($T long)value, lane, width);
}
#end
#for T in (int) (unsigned) (float) (long long) (unsigned long long) (double)
$T __$NAME($T value, int lane, int width = 32) { return __${NAME}_sync(__activemask(), value, lane, width); }
#end
#end

#for T, B, C in (int, b32, r) (unsigned, b32, r) (float, b32, f) (long long, b64, l) (unsigned long long, b64, l) \
    (double, b64, d)
unsigned __match_any_sync(unsigned mask, $T value)
{
    asm volatile("match.any.sync.$B %0, %1, %0;" : "+r"(mask) : "$C"(value));
    return mask;
}

unsigned __match_all_sync(unsigned mask, $T value, int *all)
{
    asm volatile("match.all.sync.$B %0, %1, %0;" : "+r"(mask) : "$C"(value));
    *all = mask != 0;
    return mask;
}
#end

#for OP, T, S in (add, int, s32) (add, unsigned, u32) (min, int, s32) (min, unsigned, u32) (max, int, s32) \
    (max, unsigned, u32) (and, unsigned, b32) (or, unsigned, b32) (xor, unsigned, b32)
$T __reduce_${OP}_sync(unsigned mask, $T value)
{
    asm volatile("redux.sync.$OP.$S %0, %0, %1;" : "+r"(value) : "r"(mask));
    return value;
}
#end
