// C++'s overloads for float. This file's name puts it after those with the doubles, which so win every tie.

#for NAME in fabs sqrt rsqrt cbrt rcbrt rint nearbyint trunc floor ceil round logb exp exp2 exp10 expm1 log log2 log10 \
    log1p sin cos tan sinpi cospi asin acos atan sinh cosh tanh asinh acosh atanh erf erfc erfcx erfinv erfcinv \
    normcdf normcdfinv tgamma lgamma
float $NAME(float x) { return ${NAME}f(x); }
#end

#for NAME in fmin fmax fdim copysign nextafter fmod remainder pow atan2 hypot rhypot
float $NAME(float x, float y) { return ${NAME}f(x, y); }
#end

#for NAME, RESULT in (ilogb, int) (lrint, long) (llrint, long long) (lround, long) (llround, long long)
$RESULT $NAME(float x) { return ${NAME}f(x); }
#end

#for NAME, OTHER in (ldexp, int) (scalbn, int) (scalbln, long) (frexp, int *) (modf, float *)
float $NAME(float x, $OTHER other) { return ${NAME}f(x, other); }
#end

#for NAME in sincos sincospi
void $NAME(float x, float *sine, float *cosine) { ${NAME}f(x, sine, cosine); }
#end

float fma(float x, float y, float z) { return fmaf(x, y, z); }
float remquo(float x, float y, int *quotient) { return remquof(x, y, quotient); }
