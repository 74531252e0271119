// The chip's own approximations, and the fast functions that are made of them.

#for OP in ex2 lg2 rcp rsqrt
float __gpuc_$OP(float x) { float y; asm("$OP.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x)); return y; }
#end

#for NAME, OP in (__sinf, sin) (__cosf, cos) (__log2f, lg2) (__exp2f, ex2) (rsqrtf, rsqrt)
float $NAME(float x) { float y; asm("$OP.approx" __GPUC_FTZ_TEXT__ ".f32 %0, %1;" : "=f"(y) : "f"(x)); return y; }
#end

float __fdividef(float x, float y)
{
    float quotient;
    asm("div.approx" __GPUC_FTZ_TEXT__ ".f32 %0, %1, %2;" : "=f"(quotient) : "f"(x), "f"(y));
    return quotient;
}

float __expf(float x) { return __exp2f(x * LOG2E_HIGH_32); }
float __exp10f(float x) { return __exp2f(x * LOG2_10_32); }
float __logf(float x) { return __log2f(x) * LN2_HIGH_32; }
float __log10f(float x) { return __log2f(x) * 0.30103f; }
float __powf(float x, float y) { return __exp2f(y * __log2f(x)); }
float __tanf(float x) { return __fdividef(__sinf(x), __cosf(x)); }
void __sincosf(float x, float *sine, float *cosine) { *sine = __sinf(x), *cosine = __cosf(x); }
float __saturatef(float x) { return __builtin_saturate(x); }
float __frsqrt_rn(float x) { return (float)rsqrt((double)x); }

float __tanhf(float x)
{
#if __CUDA_ARCH__ >= 750
    asm("tanh.approx.f32 %0, %0;" : "+f"(x));
    return x;
#else
    return tanhf(x);
#endif
}

// 1 / x to about an ulp, for x in the middle of the range.
float __gpuc_inverse32(float x) { return __gpuc_rcp(x); }
double __gpuc_inverse64(double x) { return 1 / x; }
