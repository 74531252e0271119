// The polynomials of the maths library. Each is a least-squares fit at Chebyshev nodes, on the range that its comment
// gives. The first four coefficients were rounded one at a time, with the rest fitted again after each.

// (e^x - 1 - x) / x^2; x from -0.3467 to 0.3467
float __gpuc_exp_fit32(float x)
{
    float p = __builtin_fma(__builtin_fma(1.3930865e-3f, x, 8.363258e-3f), x, 4.1666508e-2f);
    return __builtin_fma(__builtin_fma(p, x, 1.6666576e-1f), x, 5.0e-1f);
}
double __gpuc_exp_fit64(double x)
{
    double p = __builtin_fma(__builtin_fma(2.510543980898316e-8, x, 2.76202388080011e-7), x, 2.7557254760771975e-6);
    p = __builtin_fma(__builtin_fma(p, x, 2.4801520909605634e-5), x, 0.00019841269875453662);
    p = __builtin_fma(__builtin_fma(p, x, 0.0013888888917543629), x, 0.008333333333325888);
    p = __builtin_fma(__builtin_fma(p, x, 0.04166666666662309), x, 0.1666666666666667);
    return __builtin_fma(p, x, 0.5000000000000001);
}

// (log(1 + x) - x) / x^2; x from -0.3333 to 0.3333
float __gpuc_log_fit32(float x)
{
    float p = __builtin_fma(__builtin_fma(-1.2666264e-1f, x, 1.3755238e-1f), x, -1.2236584e-1f);
    p = __builtin_fma(__builtin_fma(p, x, 1.4054497e-1f), x, -1.667668e-1f);
    p = __builtin_fma(__builtin_fma(p, x, 2.0007303e-1f), x, -2.4999882e-1f);
    return __builtin_fma(__builtin_fma(p, x, 3.3333272e-1f), x, -5.0e-1f);
}

// (2 atanh(s) - 2s - 2s^3 / 3) / s^5, for x = s^2; x from 0 to 0.02948
float __gpuc_atanh_fit32(float x)
{
    return __builtin_fma(__builtin_fma(2.3051314e-1f, x, 2.8562146e-1f), x, 4.0000015e-1f);
}
double __gpuc_atanh_fit64(double x)
{
    double p = __builtin_fma(__builtin_fma(0.12917066648016062, x, 0.13285656288015749), x, 0.1538558478398812);
    p = __builtin_fma(__builtin_fma(p, x, 0.1818180809123003), x, 0.2222222227226293);
    return __builtin_fma(__builtin_fma(p, x, 0.2857142857133495), x, 0.4000000000000003);
}

// (sin(r) - r) / r^3, for x = r^2; x from 0 to 0.63
float __gpuc_sin_fit32(float x)
{
    return __builtin_fma(__builtin_fma(-1.9579782e-4f, x, 8.332701e-3f), x, -1.6666664e-1f);
}
double __gpuc_sin_fit64(double x)
{
    double p = __builtin_fma(__builtin_fma(1.5913847393446092e-10, x, -2.5051067511429767e-8), x, 2.7557315758026624e-6);
    p = __builtin_fma(__builtin_fma(p, x, -0.00019841269835973012), x, 0.008333333333330245);
    return __builtin_fma(p, x, -0.16666666666666663);
}

// (cos(r) - 1 + r^2 / 2) / r^4, for x = r^2; x from 0 to 0.63
float __gpuc_cos_fit32(float x)
{
    return __builtin_fma(__builtin_fma(2.4539777e-5f, x, -1.3888256e-3f), x, 4.1666664e-2f);
}
double __gpuc_cos_fit64(double x)
{
    double p = __builtin_fma(__builtin_fma(-1.137995167126021e-11, x, 2.0876105990910114e-9), x, -2.755731705603922e-7);
    p = __builtin_fma(__builtin_fma(p, x, 2.4801587298273963e-5), x, -0.0013888888888886957);
    return __builtin_fma(p, x, 0.041666666666666664);
}

// (atan(r) - r) / r^3, for x = r^2; x from 0 to 1
float __gpuc_atan_fit32(float x)
{
    float p = __builtin_fma(__builtin_fma(-2.4231218e-3f, x, 1.3648696e-2f), x, -3.609246e-2f);
    p = __builtin_fma(__builtin_fma(p, x, 6.267868e-2f), x, -8.664455e-2f);
    p = __builtin_fma(__builtin_fma(p, x, 1.1035383e-1f), x, -1.4278696e-1f);
    return __builtin_fma(__builtin_fma(p, x, 1.9999737e-1f), x, -3.333333e-1f);
}
double __gpuc_atan_fit64(double x)
{
    double p = __builtin_fma(__builtin_fma(-1.1780949658419367e-5, x, 0.00013627550788968524), x, -0.0007486661353945821);
    p = __builtin_fma(__builtin_fma(p, x, 0.002612612701687307), x, -0.006552550155278918);
    p = __builtin_fma(__builtin_fma(p, x, 0.012718646480593393), x, -0.020192897987440003);
    p = __builtin_fma(__builtin_fma(p, x, 0.027524971138789392), x, -0.033718779005928325);
    p = __builtin_fma(__builtin_fma(p, x, 0.03870850729770526), x, -0.04307320355301931);
    p = __builtin_fma(__builtin_fma(p, x, 0.047518086033498524), x, -0.05261191012272423);
    p = __builtin_fma(__builtin_fma(p, x, 0.058820596942296015), x, -0.06666634117399997);
    p = __builtin_fma(__builtin_fma(p, x, 0.07692305100933228), x, -0.09090908950442622);
    p = __builtin_fma(__builtin_fma(p, x, 0.11111111106309356), x, -0.14285714285622594);
    return __builtin_fma(__builtin_fma(p, x, 0.19999999999999213), x, -0.3333333333333333);
}

// (asin(r) - r) / r^3, for x = r^2; x from 0 to 0.36
float __gpuc_asin_fit32(float x)
{
    float p = __builtin_fma(__builtin_fma(4.7600567e-2f, x, 7.5094523e-3f), x, 3.343024e-2f);
    p = __builtin_fma(__builtin_fma(p, x, 4.4371825e-2f), x, 7.500855e-2f);
    return __builtin_fma(p, x, 1.6666663e-1f);
}
double __gpuc_asin_fit64(double x)
{
    double p = __builtin_fma(__builtin_fma(0.08234365159269698, x, -0.13377596420417634), x, 0.12760648678131087);
    p = __builtin_fma(__builtin_fma(p, x, -0.05928407886818415), x, 0.03110846970038082);
    p = __builtin_fma(__builtin_fma(p, x, 0.0023700964840287606), x, 0.010843794038119383);
    p = __builtin_fma(__builtin_fma(p, x, 0.01141348440198221), x, 0.01397725242272178);
    p = __builtin_fma(__builtin_fma(p, x, 0.0173520043836775), x, 0.022372189409358357);
    p = __builtin_fma(__builtin_fma(p, x, 0.030381943715730286), x, 0.044642857152082);
    return __builtin_fma(__builtin_fma(p, x, 0.07499999999995288), x, 0.1666666666666667);
}

// (sinh(r) - r) / r^3, for x = r^2; x from 0 to 1
float __gpuc_sinh_fit32(float x)
{
    return __builtin_fma(__builtin_fma(2.0261231e-4f, x, 8.331734e-3f), x, 1.6666676e-1f);
}
double __gpuc_sinh_fit64(double x)
{
    double p = __builtin_fma(__builtin_fma(7.716098048447919e-13, x, 1.605865745386863e-10), x, 2.5052105469442973e-8);
    p = __builtin_fma(__builtin_fma(p, x, 2.75573192647714e-6), x, 0.00019841269841110005);
    return __builtin_fma(__builtin_fma(p, x, 0.008333333333333567), x, 0.16666666666666666);
}

// (tanh(r) - r) / r^3, for x = r^2; x from 0 to 0.81
float __gpuc_tanh_fit32(float x)
{
    float p = __builtin_fma(__builtin_fma(-5.0647574e-4f, x, 2.7221413e-3f), x, -8.41289e-3f);
    p = __builtin_fma(__builtin_fma(p, x, 2.174063e-2f), x, -5.394936e-2f);
    return __builtin_fma(__builtin_fma(p, x, 1.3333215e-1f), x, -3.333333e-1f);
}
double __gpuc_tanh_fit64(double x)
{
    double p = __builtin_fma(__builtin_fma(-1.1481684794559116e-7, x, 9.862051345006909e-7), x, -4.372094647721589e-6);
    p = __builtin_fma(__builtin_fma(p, x, 1.3970955315629537e-5), x, -3.7935315255376195e-5);
    p = __builtin_fma(__builtin_fma(p, x, 9.623172229226068e-5), x, -0.00023887263339836783);
    p = __builtin_fma(__builtin_fma(p, x, 0.0005899571467669434), x, -0.0014558205548438662);
    p = __builtin_fma(__builtin_fma(p, x, 0.0035921261372859246), x, -0.008863235355805849);
    p = __builtin_fma(__builtin_fma(p, x, 0.021869488526211876), x, -0.053968253967937876);
    return __builtin_fma(__builtin_fma(p, x, 0.13333333333332878), x, -0.3333333333333333);
}

// erf(r) / r - 1, for x = r^2; x from 0 to 1
float __gpuc_erf_fit32(float x)
{
    float p = __builtin_fma(__builtin_fma(7.919821e-5f, x, -8.030636e-4f), x, 5.1907245e-3f);
    p = __builtin_fma(__builtin_fma(p, x, -2.6855124e-2f), x, 1.1283618e-1f);
    return __builtin_fma(__builtin_fma(p, x, -3.761263e-1f), x, 1.2837917e-1f);
}
double __gpuc_erf_fit64(double x)
{
    double p = __builtin_fma(__builtin_fma(-7.783071541978582e-10, x, 1.3712628546197462e-8), x, -1.6206608295934612e-7);
    p = __builtin_fma(__builtin_fma(p, x, 1.6447154860430853e-6), x, -1.492471250893426e-5);
    p = __builtin_fma(__builtin_fma(p, x, 0.00012055293465187195), x, -0.0008548325919650351);
    p = __builtin_fma(__builtin_fma(p, x, 0.005223977605729017), x, -0.026866170643026575);
    p = __builtin_fma(__builtin_fma(p, x, 0.11283791670943219), x, -0.3761263890318347);
    return __builtin_fma(p, x, 0.12837916709551256);
}

// -log2(erfc(x + 1)); x from 0 to 3
float __gpuc_erf_tail_fit32(float x)
{
    float p = __builtin_fma(__builtin_fma(5.9972464e-8f, x, -3.1110546e-6f), x, 5.1351995e-5f);
    p = __builtin_fma(__builtin_fma(p, x, -4.7196503e-4f), x, 2.9777605e-3f);
    p = __builtin_fma(__builtin_fma(p, x, -1.45487785e-2f), x, 5.9982505e-2f);
    p = __builtin_fma(__builtin_fma(p, x, 1.2163446f), x, 3.807225f);
    return __builtin_fma(p, x, 2.6684167f);
}

// e^(a^2) erfc(a) (1 + 2a) - 1, for x = (a - 3) / (a + 3); x from -1 to 1
float __gpuc_erfcx_fit32(float x)
{
    float p = __builtin_fma(__builtin_fma(7.7367804e-5f, x, -9.360392e-5f), x, -7.2662375e-4f);
    p = __builtin_fma(__builtin_fma(p, x, 1.8779888e-3f), x, 2.499304e-3f);
    p = __builtin_fma(__builtin_fma(p, x, -2.3766484e-2f), x, 6.8316475e-2f);
    p = __builtin_fma(__builtin_fma(p, x, -1.19274005e-1f), x, 1.2964414e-1f);
    p = __builtin_fma(__builtin_fma(p, x, -4.7562383e-2f), x, -1.3562107e-1f);
    return __builtin_fma(p, x, 2.5300807e-1f);
}
double __gpuc_erfcx_fit64(double x)
{
    double p = __builtin_fma(__builtin_fma(-3.276525696753631e-11, x, 8.50179360425168e-10), x, 1.1906337719625661e-9);
    p = __builtin_fma(__builtin_fma(p, x, -8.285131378652824e-9), x, -1.3873666653043195e-8);
    p = __builtin_fma(__builtin_fma(p, x, 4.124973726927763e-8), x, 1.0272584298489759e-7);
    p = __builtin_fma(__builtin_fma(p, x, -1.4077201009864413e-7), x, -6.175036376226036e-7);
    p = __builtin_fma(__builtin_fma(p, x, 3.560616069970844e-7), x, 3.4729820925936874e-6);
    p = __builtin_fma(__builtin_fma(p, x, -7.310326476784772e-7), x, -2.0100822232534335e-5);
    p = __builtin_fma(__builtin_fma(p, x, 4.9492908265064755e-6), x, 0.00012509942851260476);
    p = __builtin_fma(__builtin_fma(p, x, -0.00010515974873376977), x, -0.0007798322868892044);
    p = __builtin_fma(__builtin_fma(p, x, 0.0018886903508931665), x, 0.002529391817818393);
    p = __builtin_fma(__builtin_fma(p, x, -0.023770514917908058), x, 0.06830802734386449);
    p = __builtin_fma(__builtin_fma(p, x, -0.11927366341533481), x, 0.1296451587027639);
    p = __builtin_fma(__builtin_fma(p, x, -0.04756229435345087), x, -0.1356211061245812);
    return __builtin_fma(p, x, 0.25300805826972966);
}

// (1 / gamma(1 + x) - 1) / x; x from -0.5 to 0.5
double __gpuc_inverse_gamma_fit64(double x)
{
    double p = __builtin_fma(__builtin_fma(4.860427992894333e-9, x, -2.0087718866594297e-7), x, 1.1335787418550756e-6);
    p = __builtin_fma(__builtin_fma(p, x, -1.2522902269914933e-6), x, -2.013498350204153e-5);
    p = __builtin_fma(__builtin_fma(p, x, 0.00012805062778304362), x, -0.00021524165698390992);
    p = __builtin_fma(__builtin_fma(p, x, -0.001165167627462739), x, 0.007218943245368153);
    p = __builtin_fma(__builtin_fma(p, x, -0.009621971525986617), x, -0.042197734555492354);
    p = __builtin_fma(__builtin_fma(p, x, 0.16653861138224688), x, -0.042002635034096174);
    return __builtin_fma(__builtin_fma(p, x, -0.6558780715202536), x, 0.5772156649015329);
}

// log(gamma(2 + x)) / x; x from -0.5 to 1
double __gpuc_log_gamma_fit64(double x)
{
    double p = __builtin_fma(__builtin_fma(-9.359020931735707e-10, x, 4.9495379437332735e-9), x, -7.617130602661834e-9);
    p = __builtin_fma(__builtin_fma(p, x, -8.138810841589134e-9), x, 5.3239311189155124e-8);
    p = __builtin_fma(__builtin_fma(p, x, -1.1967590818070188e-7), x, 2.216554161281663e-7);
    p = __builtin_fma(__builtin_fma(p, x, -4.4320111475099393e-7), x, 9.478657068553057e-7);
    p = __builtin_fma(__builtin_fma(p, x, -2.038932653856919e-6), x, 4.377078539878536e-6);
    p = __builtin_fma(__builtin_fma(p, x, -9.440083840065359e-6), x, 2.0506861145645792e-5);
    p = __builtin_fma(__builtin_fma(p, x, -4.492608058892856e-5), x, 9.94575423100659e-5);
    p = __builtin_fma(__builtin_fma(p, x, -0.00022315477865574458), x, 0.000509669523668329);
    p = __builtin_fma(__builtin_fma(p, x, -0.00119275391026311), x, 0.002890510330737262);
    p = __builtin_fma(__builtin_fma(p, x, -0.007385551028728682), x, 0.020580808427785677);
    p = __builtin_fma(__builtin_fma(p, x, -0.06735230105319714), x, 0.3224670334241132);
    return __builtin_fma(p, x, 0.42278433509846713);
}

// log(gamma(1 + x)) / x; x from -0.3 to 0.5
double __gpuc_log_gamma_near_one_fit64(double x)
{
    double p = __builtin_fma(__builtin_fma(0.0019620763108081753, x, -0.025358518116870253), x, 0.064712348124981);
    p = __builtin_fma(__builtin_fma(p, x, -0.07489347408574193), x, 0.05265024427684753);
    p = __builtin_fma(__builtin_fma(p, x, -0.03887493898414637), x, 0.044924594531535786);
    p = __builtin_fma(__builtin_fma(p, x, -0.05327678072571574), x, 0.05662433580224928);
    p = __builtin_fma(__builtin_fma(p, x, -0.058912326712640205), x, 0.06238317421748383);
    p = __builtin_fma(__builtin_fma(p, x, -0.06664630906631817), x, 0.07144057933602137);
    p = __builtin_fma(__builtin_fma(p, x, -0.07693463199229868), x, 0.08335354455418029);
    p = __builtin_fma(__builtin_fma(p, x, -0.09095390484299119), x, 0.1000994640283411);
    p = __builtin_fma(__builtin_fma(p, x, -0.11133426945912614), x, 0.12550966945790074);
    p = __builtin_fma(__builtin_fma(p, x, -0.1440498967007002), x, 0.16955717699743217);
    p = __builtin_fma(__builtin_fma(p, x, -0.20738555102938608), x, 0.27058080842778853);
    p = __builtin_fma(__builtin_fma(p, x, -0.400685634386528), x, 0.8224670334241132);
    return __builtin_fma(p, x, -0.5772156649015329);
}

// (log(gamma(a)) - (a - 1/2) log(a) + a - log(2 pi) / 2) a, for x = 1 / a^2; x from 0 to 0.01562
double __gpuc_stirling_fit64(double x)
{
    double p = __builtin_fma(__builtin_fma(0.004980233245826068, x, -0.0018860260562031338), x, 0.0008413848381460626);
    p = __builtin_fma(__builtin_fma(p, x, -0.0005952357835782891), x, 0.0007936507860923872);
    return __builtin_fma(__builtin_fma(p, x, -0.0027777777777668144), x, 0.08333333333333333);
}
