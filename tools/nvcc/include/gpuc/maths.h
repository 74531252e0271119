/* The functions that CUDA adds to the C library's, for the host. Each is a template, so that a C library which has one
   of them keeps its own. */
#pragma GCC system_header

#define __GPUC_EXTREMES(Result, First, Second) \
    static inline Result min(First a, Second b) { return (Result)a < (Result)b ? (Result)a : (Result)b; } \
    static inline Result max(First a, Second b) { return (Result)a > (Result)b ? (Result)a : (Result)b; }
#define __GPUC_INTEGER_EXTREMES(T) \
    __GPUC_EXTREMES(T, T, T) \
    __GPUC_EXTREMES(unsigned T, unsigned T, unsigned T) \
    __GPUC_EXTREMES(unsigned T, unsigned T, T) \
    __GPUC_EXTREMES(unsigned T, T, unsigned T)
#define __GPUC_FLOAT_EXTREMES(Result, First, Second) \
    static inline Result min(First a, Second b) { return (Result)__builtin_fmin(a, b); } \
    static inline Result max(First a, Second b) { return (Result)__builtin_fmax(a, b); }
#define __GPUC_NAMED_EXTREMES(prefix, T) \
    static inline T prefix##min(T a, T b) { return a < b ? a : b; } \
    static inline T prefix##max(T a, T b) { return a > b ? a : b; }

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max
__GPUC_INTEGER_EXTREMES(int)
__GPUC_INTEGER_EXTREMES(long)
__GPUC_INTEGER_EXTREMES(long long)
__GPUC_FLOAT_EXTREMES(float, float, float)
__GPUC_FLOAT_EXTREMES(double, double, double)
__GPUC_FLOAT_EXTREMES(double, float, double)
__GPUC_FLOAT_EXTREMES(double, double, float)
__GPUC_NAMED_EXTREMES(u, unsigned)
__GPUC_NAMED_EXTREMES(ll, long long)
__GPUC_NAMED_EXTREMES(ull, unsigned long long)
#pragma pop_macro("min")
#pragma pop_macro("max")

/* These work in `long double`, whose further bits leave a `double` nearly always rounded correctly. */
#define __GPUC_PI 3.14159265358979323846264338327950288L
#define __GPUC_ROOT_2 1.41421356237309504880168872420969808L

static inline long double __gpuc_sinpi(long double x) {
    long double turn = __builtin_remainderl(x, 2), size = __builtin_fabsl(turn);
    return size == 0 || size == 1 ? __builtin_copysignl(0, x)
                                  : __builtin_copysignl(__builtin_sinl(__GPUC_PI * (size > 0.5L ? 1 - size : size)), turn);
}

static inline long double __gpuc_cospi(long double x) {
    return __builtin_sinl(__GPUC_PI * (0.5L - __builtin_fabsl(__builtin_remainderl(x, 2))));
}

/* The y in 0..28 at which erf(y) is `value`, or erfc(y) is. Halving its interval needs no first guess. */
static inline long double __gpuc_erf_root(long double value, bool is_complement) {
    long double low = 0, high = is_complement ? 28 : 2 * value;
    for (int step = 0; step < 80; step++) {
        long double middle = (low + high) / 2;
        (is_complement ? __builtin_erfcl(middle) > value : __builtin_erfl(middle) < value) ? low = middle : high = middle;
    }
    return low;
}

static inline long double __gpuc_erfcinv(long double x) {
    if (!(x > 0 && x < 2)) return x == 0 ? __builtin_infl() : x == 2 ? -__builtin_infl() : __builtin_nanl("");
    long double tail = x < 1 ? x : 2 - x;
    return __builtin_copysignl(tail < 0.5L ? __gpuc_erf_root(tail, true) : __gpuc_erf_root(1 - tail, false), 1 - x);
}

static inline long double __gpuc_erfinv(long double x) {
    long double size = __builtin_fabsl(x);
    return __builtin_copysignl(size < 0.5L ? __gpuc_erf_root(size, false) : __gpuc_erfcinv(1 - size), x);
}

/* Past 100, where the product would overflow, the asymptotic series is exact enough. */
static inline long double __gpuc_erfcx(long double x) {
    if (!(x > 100)) return __builtin_expl(x * x) * __builtin_erfcl(x);
    long double t = 1 / (2 * x * x);
    return (1 - t * (1 - 3 * t * (1 - 5 * t * (1 - 7 * t)))) / (x * __builtin_sqrtl(__GPUC_PI));
}

#define __GPUC_FUNCTION(name, value) \
    template <class = void> inline double name(double x) { return (double)(value); } \
    template <class = void> inline float name##f(float x) { return (float)(value); } \
    template <class T> inline auto name(T x) -> decltype(__gpuc_float_only(x)) { return name##f(x); }
float __gpuc_float_only(float);
template <class T> void __gpuc_float_only(T) = delete;

__GPUC_FUNCTION(rsqrt, 1 / __builtin_sqrtl(x))
__GPUC_FUNCTION(rcbrt, 1 / __builtin_cbrtl(x))
__GPUC_FUNCTION(sinpi, __gpuc_sinpi(x))
__GPUC_FUNCTION(cospi, __gpuc_cospi(x))
__GPUC_FUNCTION(erfinv, __gpuc_erfinv(x))
__GPUC_FUNCTION(erfcinv, __gpuc_erfcinv(x))
__GPUC_FUNCTION(erfcx, __gpuc_erfcx(x))
__GPUC_FUNCTION(normcdf, __builtin_erfcl(-x / __GPUC_ROOT_2) / 2)
__GPUC_FUNCTION(normcdfinv, -__GPUC_ROOT_2 * __gpuc_erfcinv(2.0L * x))

template <class T> inline void sincospi(double x, T *sine, T *cosine) { *sine = (T)__gpuc_sinpi(x), *cosine = (T)__gpuc_cospi(x); }
template <class = void> inline void sincospif(float x, float *sine, float *cosine) { sincospi(x, sine, cosine); }
template <class = void> inline void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
template <class = void> inline float fdividef(float x, float y) { return x / y; }

/* Only the device has these. */
#define __GPUC_DEVICE_ONLY(name) \
    template <class... Args> inline double name(double, Args...) { ::__gpuc_device_only(); } \
    template <class... Args> inline float name##f(float, Args...) { ::__gpuc_device_only(); }
__GPUC_DEVICE_ONLY(rhypot)
__GPUC_DEVICE_ONLY(norm3d)
__GPUC_DEVICE_ONLY(rnorm3d)
__GPUC_DEVICE_ONLY(norm4d)
__GPUC_DEVICE_ONLY(rnorm4d)
__GPUC_DEVICE_ONLY(cyl_bessel_i0)
__GPUC_DEVICE_ONLY(cyl_bessel_i1)
