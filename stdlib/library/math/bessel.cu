// Bessel functions. Up to 25 they are power series, summed in twice the precision, which also survives the cancellation
// at their zeros. Beyond that they are Hankel's expansions. This is accurate but slow.

struct __gpuc_pair { double high, low; };

__gpuc_pair __gpuc_pair_of(double large, double small)
{
    double high = large + small;
    return {high, large - high + small};
}

__gpuc_pair __gpuc_pair_sum(__gpuc_pair a, __gpuc_pair b)
{
    double high = a.high + b.high, from_b = high - a.high;
    return __gpuc_pair_of(high, a.high - (high - from_b) + (b.high - from_b) + (a.low + b.low));
}

__gpuc_pair __gpuc_pair_product(__gpuc_pair a, __gpuc_pair b)
{
    double high = a.high * b.high;
    return __gpuc_pair_of(high, fma(a.high, b.low, fma(a.low, b.high, fma(a.high, b.high, -high))));
}

__gpuc_pair __gpuc_pair_quotient(__gpuc_pair a, __gpuc_pair b)
{
    double high = a.high / b.high;
    return __gpuc_pair_of(high, fma(-high, b.low, fma(-high, b.high, a.high) + a.low) / b.high);
}

// log(x / 2) plus Euler's constant
__gpuc_pair __gpuc_bessel_log(double x)
{
    int exponent;
    double m = frexp(x, &exponent);
    __gpuc_pair power = __gpuc_pair_quotient({m - 1, 0}, __gpuc_pair_of(1, m));
    __gpuc_pair square = __gpuc_pair_product(power, power);
    __gpuc_pair sum = __gpuc_pair_product({0.6931471805599453, 2.3190468138462996e-17}, {(double)exponent, 0});
#pragma unroll 1
    for (double k = 0.5; k < 34; k++) {
        sum = __gpuc_pair_sum(sum, __gpuc_pair_quotient(power, {k, 0}));
        power = __gpuc_pair_product(power, square);
    }
    return __gpuc_pair_sum(sum, {-0.11593151565841245, -3.7780767526472776e-19});
}

enum __gpuc_bessel_kind { __gpuc_bessel_j, __gpuc_bessel_y, __gpuc_bessel_i };

double __gpuc_bessel_series(__gpuc_bessel_kind kind, int order, double x)
{
    __gpuc_pair step = __gpuc_pair_product({x, 0}, {kind == __gpuc_bessel_i ? 0.25 * x : -0.25 * x, 0});
    __gpuc_pair term = {order ? 0.5 * x : 1, 0}, weight = {1, 0}, sum = {0, 0};
    if (kind == __gpuc_bessel_y)
        weight = __gpuc_pair_sum(__gpuc_bessel_log(x), {-0.5 * order, 0});
    for (double k = 1; k < 24 + 2 * x; k++) {
        __gpuc_pair divisor = {k * (k + order), 0};
        sum = __gpuc_pair_sum(sum, __gpuc_pair_product(term, weight));
        term = __gpuc_pair_quotient(__gpuc_pair_product(term, step), divisor);
        if (kind == __gpuc_bessel_y)
            weight = __gpuc_pair_sum(weight, __gpuc_pair_quotient({-k - 0.5 * order, 0}, divisor));
    }
    if (kind != __gpuc_bessel_y)
        return sum.high;
    if (order && x < 0x1p-500)
        return -0.6366197723675814 / x;
    sum = __gpuc_pair_sum(sum, __gpuc_pair_quotient({(double)-order, 0}, {x, 0}));
    return __gpuc_pair_product(sum, {0.6366197723675814, -3.935735335036497e-17}).high;
}

double __gpuc_bessel_expansion(__gpuc_bessel_kind kind, int order, double x)
{
    // The terms after the first, by their number modulo 4.
    double term = 1, sums[4] = {}, scale = 0.3989422804014327 * rsqrt(x), sine, cosine;
    for (int k = 1; k <= 24; k++)
        sums[k & 3] += term *= (4 * order - (2 * k - 1) * (2 * k - 1)) / (8 * k * x);
    if (kind == __gpuc_bessel_i)
        return __gpuc_exp64(x, 0, -8) * (256 * scale) * (1 + (sums[0] + sums[2] - sums[3] - sums[1]));
    sincos(x, &sine, &cosine);
    double along = order ? sine - cosine : sine + cosine, across = order ? -sine - cosine : sine - cosine;
    double even = 1 + (sums[0] - sums[2]), odd = sums[1] - sums[3];
    return 1.4142135623730951 * scale * (kind == __gpuc_bessel_j ? even * along - odd * across : even * across + odd * along);
}

// Of order 0 or 1.
__noinline__ double __gpuc_bessel(__gpuc_bessel_kind kind, int order, double x)
{
    if (kind == __gpuc_bessel_y && !(x > 0))
        return x == 0 ? -INFINITY_64 : NAN_64;
    double size = fabs(x), found = kind == __gpuc_bessel_i ? size : 0;
    if (size != INFINITY_64)
        found = size < 25 ? __gpuc_bessel_series(kind, order, size) : __gpuc_bessel_expansion(kind, order, size);
    return order && signbit(x) ? -found : found;
}

// The recurrence upwards from orders 0 and 1, which is stable for Y, and for J while the order is below x.
double __gpuc_bessel_upwards(__gpuc_bessel_kind kind, int order, double x)
{
    double below = __gpuc_bessel(kind, 0, x), here = order ? __gpuc_bessel(kind, 1, x) : below;
    for (int k = 1; k < order && isfinite(here); k++) {
        double above = fma(2.0 * k / x, here, -below);
        below = here, here = above;
    }
    return here;
}

double yn(int order, double x) { return order < 0 ? NAN_64 : __gpuc_bessel_upwards(__gpuc_bessel_y, order, x); }

// Above x, the ratios of neighbouring orders come from a continued fraction.
double jn(int order, double x)
{
    if (order < 0)
        return NAN_64;
    int stable = (int)fmin(fabs(x), order);
    double found = __gpuc_bessel_upwards(__gpuc_bessel_j, stable, x), ratio = 0;
    for (double k = order + 30 + rint(sqrt(40.0 * order)); k > stable && stable < order; k--) {
        ratio = x / fma(-x, ratio, 2 * k);
        found *= k <= order ? ratio : 1;
    }
    return found;
}

#for NAME, KIND in (j, j) (y, y) (cyl_bessel_i, i)
#for ORDER in 0 1
double ${NAME}$ORDER(double x) { return __gpuc_bessel(__gpuc_bessel_$KIND, $ORDER, x); }
float ${NAME}${ORDER}f(float x) { return (float)${NAME}$ORDER(x); }
#end
#end
float jnf(int order, float x) { return (float)jn(order, x); }
float ynf(int order, float x) { return (float)yn(order, x); }
