// Arithmetic and conversions with a chosen rounding, and casts of bits.

#for R in rn rz rd ru
#for P, T, NAME in (f, float, float) (d, double, double)
#for OP in add sub mul div
$T __$P${OP}_$R($T x, $T y) { return __builtin_${OP}_$R(x, y); }
#end
$T __${P}rcp_$R($T x) { return __builtin_div_$R(($T)1, x); }
$T __${P}sqrt_$R($T x) { return __builtin_sqrt_$R(x); }
#for SHORT, WHOLE in (int, int) (uint, unsigned) (ll, long long) (ull, unsigned long long)
$WHOLE __${NAME}2${SHORT}_$R($T x) { return __builtin_convert_$R($WHOLE, x); }
$T __${SHORT}2${NAME}_$R($WHOLE x) { return __builtin_convert_$R($T, x); }
#end
#end
float __fmaf_$R(float x, float y, float z) { return __builtin_fma_$R(x, y, z); }
double __fma_$R(double x, double y, double z) { return __builtin_fma_$R(x, y, z); }
float __double2float_$R(double x) { return __builtin_convert_$R(float, x); }
#end

#for NAME, TO, FROM in (int_as_float, float, int) (float_as_int, int, float) (uint_as_float, float, unsigned) \
    (float_as_uint, unsigned, float) (longlong_as_double, double, long long) (double_as_longlong, long long, double)
$TO __$NAME($FROM x) { return __builtin_bit_cast($TO, x); }
#end

int __double2hiint(double x) { return (int)(__builtin_bit_cast(long long, x) >> 32); }
int __double2loint(double x) { return (int)__builtin_bit_cast(long long, x); }

double __hiloint2double(int high, int low)
{
    return __builtin_bit_cast(double, (unsigned long long)(unsigned)high << 32 | (unsigned)low);
}

// These keep denormals, even under -ftz.
#for R, MODE in (rn, rn) (rz, rz) (rd, rm) (ru, rp)
float __fmaf_ieee_$R(float x, float y, float z)
{
    asm("fma.$MODE.f32 %0, %0, %1, %2;" : "+f"(x) : "f"(y), "f"(z));
    return x;
}
#end
