// Constants of the maths library, for each width. A high part and a low one add up to twice the precision.

#define LN2_HIGH_32 6.931472e-1f
#define LN2_LOW_32 -1.9046542e-9f
#define LN10_HIGH_32 2.3025851f
#define LN10_LOW_32 -3.1975436e-8f
#define LOG2E_HIGH_32 1.442695f
#define LOG2E_LOW_32 1.925963e-8f
#define LOG10E_HIGH_32 4.342945e-1f
#define LOG10E_LOW_32 -1.010305e-8f
#define PI_HIGH_32 3.1415927f
#define PI_LOW_32 -8.742278e-8f
#define TWO_THIRDS_HIGH_32 6.666667e-1f
#define TWO_THIRDS_LOW_32 -1.9868216e-8f
// An exponent times the short part is exact.
#define LN2_SHORT_32 6.9311523e-1f
#define LN2_REST_32 3.1946183e-5f
#define HALF_PI_HIGH_32 1.5707964f
#define HALF_PI_LOW_32 -4.371139e-8f
#define HALF_PI_LOWEST_32 -1.7151245e-15f
#define TWO_OVER_PI_32 6.3661975e-1f
#define LOG2_10_32 3.321928f
// Adding this rounds to a whole number, and leaves that in the low bits.
#define ROUNDER_32 0x1.8p23f
#define FRACTION_BITS_32 23
#define BIAS_32 127
#define LEAST_NORMAL_32 0x1p-126f
#define INFINITY_32 __builtin_inff()
#define NAN_32 __builtin_nanf("")

#define LN2_HIGH_64 0.6931471805599453
#define LN2_LOW_64 2.3190468138462996e-17
#define LN10_HIGH_64 2.302585092994046
#define LN10_LOW_64 -2.1707562233822494e-16
#define LOG2E_HIGH_64 1.4426950408889634
#define LOG2E_LOW_64 2.0355273740931033e-17
#define LOG10E_HIGH_64 0.4342944819032518
#define LOG10E_LOW_64 1.098319650216765e-17
#define PI_HIGH_64 3.141592653589793
#define PI_LOW_64 1.2246467991473532e-16
#define TWO_THIRDS_HIGH_64 0.6666666666666666
#define TWO_THIRDS_LOW_64 3.700743415417188e-17
// An exponent times the short part is exact.
#define LN2_SHORT_64 0.693147180559663
#define LN2_REST_64 2.8235290563031577e-13
#define HALF_PI_HIGH_64 1.5707963267948966
#define HALF_PI_LOW_64 6.123233995736766e-17
#define HALF_PI_LOWEST_64 -1.4973849048591698e-33
#define TWO_OVER_PI_64 0.6366197723675814
#define LOG2_10_64 3.321928094887362
// Adding this rounds to a whole number, and leaves that in the low bits.
#define ROUNDER_64 0x1.8p52
#define FRACTION_BITS_64 52
#define BIAS_64 1023
#define LEAST_NORMAL_64 0x1p-1022
#define INFINITY_64 __builtin_inf()
#define NAN_64 __builtin_nan("")
