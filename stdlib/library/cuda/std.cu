// The parts of C++'s library that kernels use: type traits, moves and numeric limits.

namespace std {

typedef decltype(nullptr) nullptr_t;

template <class T, T Value> struct integral_constant {
    static constexpr T value = Value;
    typedef T value_type;
    typedef integral_constant type;
    constexpr operator T() const { return Value; }
    constexpr T operator()() const { return Value; }
};

template <bool Value> using bool_constant = integral_constant<bool, Value>;
typedef integral_constant<bool, true> true_type;
typedef integral_constant<bool, false> false_type;

template <class A, class B> struct is_same : false_type {};
template <class A> struct is_same<A, A> : true_type {};
template <class T> struct is_pointer : false_type {};
template <class T> struct is_pointer<T *> : true_type {};
template <class T> struct is_pointer<T *const> : true_type {};
template <class T> struct is_const : false_type {};
template <class T> struct is_const<const T> : true_type {};
template <class T> struct is_arithmetic : bool_constant<is_integral<T>::value || is_floating_point<T>::value> {};

#for NAME in is_integral is_floating_point is_signed is_unsigned is_enum is_class is_union is_empty is_function \
    is_trivially_copyable
template <class T> struct $NAME : bool_constant<__builtin_type_trait($NAME, T)> {};
template <class T> constexpr bool ${NAME}_v = $NAME<T>::value;
#end
#for NAME in is_pointer is_const is_arithmetic
template <class T> constexpr bool ${NAME}_v = $NAME<T>::value;
#end
#for NAME in is_base_of is_convertible
template <class A, class B> struct $NAME : bool_constant<__builtin_type_trait($NAME, A, B)> {};
#end
#for NAME in is_same is_base_of is_convertible
template <class A, class B> constexpr bool ${NAME}_v = $NAME<A, B>::value;
#end

template <bool Test, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { typedef T type; };
template <bool Test, class T = void> using enable_if_t = typename enable_if<Test, T>::type;
template <bool Test, class A, class B> struct conditional { typedef A type; };
template <class A, class B> struct conditional<false, A, B> { typedef B type; };
template <bool Test, class A, class B> using conditional_t = typename conditional<Test, A, B>::type;

#for NAME in remove_reference remove_const remove_volatile remove_pointer
template <class T> struct $NAME { typedef T type; };
#end
#for NAME, PATTERN in (remove_reference, T &) (remove_reference, T &&) (remove_const, const T) \
    (remove_volatile, volatile T) (remove_pointer, T *)
template <class T> struct $NAME<$PATTERN> { typedef T type; };
#end
template <class T> struct remove_cv : remove_const<remove_volatile_t<T>> {};
template <class T> struct remove_cvref : remove_cv<remove_reference_t<T>> {};
#for NAME in remove_reference remove_const remove_volatile remove_pointer remove_cv remove_cvref
template <class T> using ${NAME}_t = typename $NAME<T>::type;
#end

template <class T> constexpr remove_reference_t<T> &&move(T &&value) noexcept { return static_cast<remove_reference_t<T> &&>(value); }
template <class T> constexpr T &&forward(remove_reference_t<T> &value) noexcept { return static_cast<T &&>(value); }
template <class T> constexpr T &&forward(remove_reference_t<T> &&value) noexcept { return static_cast<T &&>(value); }
template <class T> constexpr conditional_t<!__is_nothrow_constructible(T, T &&) && __is_constructible(T, const T &), const T &, T &&>
move_if_noexcept(T &value) noexcept { return move(value); }
template <class T> constexpr const T &as_const(T &value) noexcept { return value; }
template <class T> constexpr T *addressof(T &object) noexcept { return __builtin_addressof(object); }
template <class T> T &&declval() noexcept;

template <class T> constexpr void swap(T &a, T &b)
{
    T held = move(a);
    a = move(b);
    b = move(held);
}

template <class T> constexpr const T &min(const T &a, const T &b) { return b < a ? b : a; }
template <class T> constexpr const T &max(const T &a, const T &b) { return a < b ? b : a; }

template <class T> struct numeric_limits {
    static_assert(is_integral<T>::value, "numeric_limits needs an integer or a float");
    static constexpr bool is_signed = T(-1) < T(0), is_integer = true, has_infinity = false;
    static constexpr int digits = is_same<T, bool>::value ? 1 : 8 * sizeof(T) - is_signed;
    static constexpr T max() { return T(~0ull >> (64 - digits)); }
    static constexpr T min() { return is_signed ? T(-max() - 1) : T(0); }
    static constexpr T lowest() { return min(); }
    static constexpr T epsilon() { return 0; }
    static constexpr T infinity() { return 0; }
};

#for T, BITS, LARGEST, STEP in (float, 32, 0x1.fffffep127f, 0x1p-23f) (double, 64, 0x1.fffffffffffffp1023, 0x1p-52)
template <> struct numeric_limits<$T> {
    static constexpr bool is_signed = true, is_integer = false, has_infinity = true;
    static constexpr int digits = FRACTION_BITS_$BITS + 1;
    static constexpr $T max() { return $LARGEST; }
    static constexpr $T min() { return LEAST_NORMAL_$BITS; }
    static constexpr $T lowest() { return -$LARGEST; }
    static constexpr $T epsilon() { return $STEP; }
    static constexpr $T infinity() { return INFINITY_$BITS; }
    static constexpr $T quiet_NaN() { return NAN_$BITS; }
};
#end

}
