#pragma aliases cfloat cuda/std/cfloat
#define FLT_RADIX 2
#define FLT_ROUNDS 1
#define FLT_EVAL_METHOD 0
#define DECIMAL_DIG 17
#define FLT_MANT_DIG 24
#define FLT_DIG 6
#define FLT_DECIMAL_DIG 9
#define FLT_MIN_EXP (-125)
#define FLT_MAX_EXP 128
#define FLT_MIN_10_EXP (-37)
#define FLT_MAX_10_EXP 38
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_TRUE_MIN 0x1p-149f
#define FLT_EPSILON 0x1p-23f
#for K, L in (DBL, ) (LDBL, L)
#define ${K}_MANT_DIG 53
#define ${K}_DIG 15
#define ${K}_DECIMAL_DIG 17
#define ${K}_MIN_EXP (-1021)
#define ${K}_MAX_EXP 1024
#define ${K}_MIN_10_EXP (-307)
#define ${K}_MAX_10_EXP 308
#define ${K}_MAX 0x1.fffffffffffffp1023$L
#define ${K}_MIN 0x1p-1022$L
#define ${K}_TRUE_MIN 0x1p-1074$L
#define ${K}_EPSILON 0x1p-52$L
#end
