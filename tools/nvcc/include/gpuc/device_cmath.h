/* What <cmath> gives to device code, whose mathematical functions are built in. */
#include <limits>
#include <type_traits>

namespace std {
#define __GPUC_BOTH(name) using ::name; using ::name##f;
__GPUC_BOTH(acos) __GPUC_BOTH(acosh) __GPUC_BOTH(asin) __GPUC_BOTH(asinh) __GPUC_BOTH(atan) __GPUC_BOTH(atan2)
__GPUC_BOTH(atanh) __GPUC_BOTH(cbrt) __GPUC_BOTH(ceil) __GPUC_BOTH(copysign) __GPUC_BOTH(cos) __GPUC_BOTH(cosh)
__GPUC_BOTH(erf) __GPUC_BOTH(erfc) __GPUC_BOTH(exp) __GPUC_BOTH(exp2) __GPUC_BOTH(expm1) __GPUC_BOTH(fabs)
__GPUC_BOTH(fdim) __GPUC_BOTH(floor) __GPUC_BOTH(fma) __GPUC_BOTH(fmax) __GPUC_BOTH(fmin) __GPUC_BOTH(fmod)
__GPUC_BOTH(frexp) __GPUC_BOTH(hypot) __GPUC_BOTH(ilogb) __GPUC_BOTH(ldexp) __GPUC_BOTH(lgamma) __GPUC_BOTH(llrint)
__GPUC_BOTH(llround) __GPUC_BOTH(log) __GPUC_BOTH(log10) __GPUC_BOTH(log1p) __GPUC_BOTH(log2) __GPUC_BOTH(logb)
__GPUC_BOTH(lrint) __GPUC_BOTH(lround) __GPUC_BOTH(modf) __GPUC_BOTH(nan) __GPUC_BOTH(nearbyint)
__GPUC_BOTH(nextafter) __GPUC_BOTH(pow) __GPUC_BOTH(remainder) __GPUC_BOTH(remquo) __GPUC_BOTH(rint)
__GPUC_BOTH(round) __GPUC_BOTH(scalbln) __GPUC_BOTH(scalbn) __GPUC_BOTH(sin) __GPUC_BOTH(sinh) __GPUC_BOTH(sqrt)
__GPUC_BOTH(tan) __GPUC_BOTH(tanh) __GPUC_BOTH(tgamma) __GPUC_BOTH(trunc)
#undef __GPUC_BOTH
using ::abs, ::fpclassify, ::isfinite, ::isinf, ::isnan, ::isnormal, ::signbit;
using ::isgreater, ::isgreaterequal, ::isless, ::islessequal, ::islessgreater, ::isunordered;
using ::double_t, ::float_t;
}
