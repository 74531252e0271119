typedef float2 cuComplex;
cuComplex make_cuComplex(float x, float y) { return make_float2(x, y); }
double2 cuComplexFloatToDouble(float2 a) { return make_double2(a.x, a.y); }
float2 cuComplexDoubleToFloat(double2 a) { return make_float2(a.x, a.y); }

#for C, T, F in (cuFloatComplex, float, f) (cuDoubleComplex, double, )
typedef ${T}2 $C;
$C make_$C($T x, $T y) { return {x, y}; }
$T cuCreal$F($C a) { return a.x; }
$T cuCimag$F($C a) { return a.y; }
$T cuCabs$F($C a) { return hypot$F(a.x, a.y); }
$C cuConj$F($C a) { return {a.x, -a.y}; }
$C cuCadd$F($C a, $C b) { return {a.x + b.x, a.y + b.y}; }
$C cuCsub$F($C a, $C b) { return {a.x - b.x, a.y - b.y}; }
$C cuCmul$F($C a, $C b) { return {fma$F(a.x, b.x, -a.y * b.y), fma$F(a.x, b.y, a.y * b.x)}; }
$C cuCfma$F($C a, $C b, $C c) { return cuCadd$F(cuCmul$F(a, b), c); }

// Scaled first, so that the square of the divisor cannot overflow.
$C cuCdiv$F($C a, $C b)
{
    $T scale = 1 / (fabs$F(b.x) + fabs$F(b.y));
    $C unit = {b.x * scale, b.y * scale}, top = cuCmul$F({a.x * scale, a.y * scale}, cuConj$F(unit));
    $T bottom = unit.x * unit.x + unit.y * unit.y;
    return {top.x / bottom, top.y / bottom};
}
#end
