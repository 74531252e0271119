// The parts of C++'s <utility>, <algorithm> and <limits> that kernels use.

namespace std {

template <class T> constexpr remove_reference_t<T> &&move(T &&value) noexcept { return static_cast<remove_reference_t<T> &&>(value); }
template <class T> constexpr T &&forward(remove_reference_t<T> &value) noexcept { return static_cast<T &&>(value); }
template <class T> constexpr T &&forward(remove_reference_t<T> &&value) noexcept { return static_cast<T &&>(value); }
template <class T> constexpr conditional_t<!__is_nothrow_constructible(T, T &&) && __is_constructible(T, const T &), const T &, T &&>
move_if_noexcept(T &value) noexcept { return std::move(value); }
template <class T> constexpr const T &as_const(T &value) noexcept { return value; }
template <class T> constexpr T *addressof(T &object) noexcept { return __builtin_addressof(object); }
template <class T> add_rvalue_reference_t<T> declval() noexcept;

template <class T, class U = T> constexpr T exchange(T &held, U &&value)
{
    T old = std::move(held);
    held = std::forward<U>(value);
    return old;
}

template <class T, T... Values> struct integer_sequence {
    typedef T value_type;
    static constexpr size_t size() noexcept { return sizeof...(Values); }
};
template <size_t... Values> using index_sequence = integer_sequence<size_t, Values...>;
template <class T, T Length> using make_integer_sequence = __make_integer_seq<integer_sequence, T, Length>;
template <size_t Length> using make_index_sequence = make_integer_sequence<size_t, Length>;
template <class... T> using index_sequence_for = make_index_sequence<sizeof...(T)>;

template <class T> struct tuple_size;
template <size_t Index, class T> struct tuple_element;
template <class T> struct tuple_size<const T> : __gpuc_size_of<T> {};
template <size_t Index, class T> struct tuple_element<Index, const T> { typedef const tuple_element_t<Index, T> type; };
template <class T, class = void> struct __gpuc_size_of {};
template <class T> struct __gpuc_size_of<T, void_t<decltype(tuple_size<T>::value)>> : integral_constant<size_t, tuple_size<T>::value> {};
template <class T> constexpr size_t tuple_size_v = tuple_size<T>::value;
template <size_t Index, class T> using tuple_element_t = typename tuple_element<Index, T>::type;

// As in libstdc++, the assignment is written out, so a derived class may use the tail padding.
template <class A, class B> struct pair {
    typedef A first_type;
    typedef B second_type;
    A first;
    B second;
    constexpr pair() : first(), second() {}
    constexpr pair(const A &a, const B &b) : first(a), second(b) {}
    template <class C = A, class D = B, enable_if_t<is_constructible_v<A, C> && is_constructible_v<B, D>, int> = 0>
    constexpr pair(C &&a, D &&b) : first(std::forward<C>(a)), second(std::forward<D>(b)) {}
    template <class C, class D, enable_if_t<is_convertible_v<const C &, A> && is_convertible_v<const D &, B>, int> = 0>
    constexpr pair(const pair<C, D> &other) : first(other.first), second(other.second) {}
    pair(const pair &) = default;
    pair(pair &&) = default;
    constexpr pair &operator=(const pair &other) { return first = other.first, second = other.second, *this; }
    constexpr pair &operator=(pair &&other) { return first = std::forward<A>(other.first), second = std::forward<B>(other.second), *this; }
    friend constexpr bool operator==(const pair &a, const pair &b) { return a.first == b.first && a.second == b.second; }
    friend constexpr bool operator<(const pair &a, const pair &b) { return a.first < b.first || !(b.first < a.first) && a.second < b.second; }
#for OP, MEANING in (!=, !(a == b)) (>, b < a) (<=, !(b < a)) (>=, !(a < b))
    friend constexpr bool operator$OP(const pair &a, const pair &b) { return $MEANING; }
#end
};

template <class A, class B> constexpr pair<decay_t<A>, decay_t<B>> make_pair(A &&a, B &&b)
{
    return {std::forward<A>(a), std::forward<B>(b)};
}

template <class T> constexpr void swap(T &a, T &b)
{
    T held = std::move(a);
    a = std::move(b);
    b = std::move(held);
}

template <class T> constexpr const T &min(const T &a, const T &b) { return b < a ? b : a; }
template <class T> constexpr const T &max(const T &a, const T &b) { return a < b ? b : a; }

template <class T> constexpr const T &clamp(const T &x, const T &low, const T &high) { return x < low ? low : high < x ? high : x; }

template <class T> struct numeric_limits {
    static_assert(is_integral<T>::value, "numeric_limits needs an integer or a float");
    static constexpr bool is_signed = T(-1) < T(0), is_integer = true, has_infinity = false;
    static constexpr int digits = is_same<T, bool>::value ? 1 : 8 * sizeof(T) - is_signed;
    static constexpr T max() { return T(T(1) << (digits - 1)) - 1 | T(1) << (digits - 1); }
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
