// C++'s <type_traits>.

namespace std {

typedef decltype(nullptr) nullptr_t;

template <class T, T Value> struct integral_constant {
    static constexpr T value = Value;
    typedef T value_type;
    typedef integral_constant type;
    constexpr operator T() const noexcept { return Value; }
    constexpr T operator()() const noexcept { return Value; }
};

template <bool Value> using bool_constant = integral_constant<bool, Value>;
typedef integral_constant<bool, true> true_type;
typedef integral_constant<bool, false> false_type;
template <class...> using void_t = void;
constexpr bool is_constant_evaluated() noexcept { return __builtin_is_constant_evaluated(); }

// Questions that the compiler answers.
#for NAME in is_integral is_floating_point is_signed is_unsigned is_enum is_class is_union is_empty is_function \
    is_final is_abstract is_polymorphic is_aggregate is_standard_layout is_trivial is_trivially_copyable is_pod \
    is_destructible is_trivially_destructible is_nothrow_destructible has_virtual_destructor \
    has_unique_object_representations
template <class T> struct $NAME : bool_constant<__builtin_type_trait($NAME, T)> {};
template <class T> constexpr bool ${NAME}_v = $NAME<T>::value;
#end
#for NAME in is_same is_base_of is_convertible is_assignable is_trivially_assignable is_nothrow_assignable
template <class A, class B> struct $NAME : bool_constant<__builtin_type_trait($NAME, A, B)> {};
template <class A, class B> constexpr bool ${NAME}_v = $NAME<A, B>::value;
#end
#for HOW in is is_trivially is_nothrow
template <class T, class... Args> struct ${HOW}_constructible : bool_constant<__${HOW}_constructible(T, Args...)> {};
template <class T, class... Args> constexpr bool ${HOW}_constructible_v = ${HOW}_constructible<T, Args...>::value;
template <class T> struct ${HOW}_default_constructible : ${HOW}_constructible<T> {};
#for KIND, SOURCE in (copy, add_lvalue_reference_t<const T>) (move, add_rvalue_reference_t<T>)
template <class T> struct ${HOW}_${KIND}_constructible : ${HOW}_constructible<T, $SOURCE> {};
template <class T> struct ${HOW}_${KIND}_assignable : ${HOW}_assignable<add_lvalue_reference_t<T>, $SOURCE> {};
#end
#for WHAT in default_constructible copy_constructible move_constructible copy_assignable move_assignable
template <class T> constexpr bool ${HOW}_${WHAT}_v = ${HOW}_$WHAT<T>::value;
#end
#end

// Questions about a type's form.
#for NAME in is_const is_volatile is_array is_lvalue_reference is_rvalue_reference
template <class T> struct $NAME : false_type {};
template <class T> constexpr bool ${NAME}_v = $NAME<T>::value;
#end
#for NAME, PATTERN in (is_const, const T) (is_volatile, volatile T) (is_array, T[]) (is_lvalue_reference, T &) \
    (is_rvalue_reference, T &&)
template <class T> struct $NAME<$PATTERN> : true_type {};
#end
template <class T, size_t Length> struct is_array<T[Length]> : true_type {};
template <class T> struct __gpuc_member { typedef void type; };
template <class T, class Class> struct __gpuc_member<T Class::*> { typedef T type; };
#define MEMBER_OF(T) typename __gpuc_member<remove_cv_t<T>>::type
#for NAME, TEST in (is_void, (is_same_v<remove_cv_t<T>, void>)) (is_null_pointer, (is_same_v<remove_cv_t<T>, nullptr_t>)) \
    (is_pointer, (!is_same_v<remove_pointer_t<T>, T>)) (is_member_pointer, !is_void_v<MEMBER_OF(T)>) \
    (is_member_function_pointer, is_function_v<MEMBER_OF(T)>) \
    (is_member_object_pointer, is_member_pointer_v<T> && !is_member_function_pointer_v<T>) \
    (is_reference, is_lvalue_reference_v<T> || is_rvalue_reference_v<T>) \
    (is_arithmetic, is_integral_v<T> || is_floating_point_v<T>) \
    (is_fundamental, is_arithmetic_v<T> || is_void_v<T> || is_null_pointer_v<T>) (is_compound, !is_fundamental_v<T>) \
    (is_object, !is_function_v<T> && !is_reference_v<T> && !is_void_v<T>) \
    (is_scalar, is_object_v<T> && !is_array_v<T> && !is_class_v<T> && !is_union_v<T>)
template <class T> struct $NAME : bool_constant<$TEST> {};
template <class T> constexpr bool ${NAME}_v = $NAME<T>::value;
#end

template <class T> struct alignment_of : integral_constant<size_t, alignof(T)> {};
template <class T> struct rank : integral_constant<size_t, 0> {};
template <class T> struct rank<T[]> : integral_constant<size_t, 1 + rank<T>::value> {};
template <class T, size_t Length> struct rank<T[Length]> : integral_constant<size_t, 1 + rank<T>::value> {};
template <class T, unsigned Axis = 0> struct extent : integral_constant<size_t, 0> {};
template <class T, unsigned Axis> struct extent<T[], Axis> : integral_constant<size_t, Axis ? extent<T, Axis - 1>::value : 0> {};
template <class T, size_t Length, unsigned Axis>
struct extent<T[Length], Axis> : integral_constant<size_t, Axis ? extent<T, Axis - 1>::value : Length> {};
template <class T> constexpr size_t alignment_of_v = alignof(T);
template <class T> constexpr size_t rank_v = rank<T>::value;
template <class T, unsigned Axis = 0> constexpr size_t extent_v = extent<T, Axis>::value;

// Choices and logic.
template <bool Test, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { typedef T type; };
template <bool Test, class T = void> using enable_if_t = typename enable_if<Test, T>::type;
template <bool Test, class A, class B> struct conditional { typedef A type; };
template <class A, class B> struct conditional<false, A, B> { typedef B type; };
template <bool Test, class A, class B> using conditional_t = typename conditional<Test, A, B>::type;
template <class T> struct negation : bool_constant<!bool(T::value)> {};
template <class T> constexpr bool negation_v = negation<T>::value;
#for NAME, NEUTRAL in (conjunction, true) (disjunction, false)
template <class...> struct $NAME : bool_constant<$NEUTRAL> {};
template <class T> struct $NAME<T> : T {};
template <class T, class... Rest> struct $NAME<T, Rest...> : conditional_t<bool(T::value) == $NEUTRAL, $NAME<Rest...>, T> {};
template <class... T> constexpr bool ${NAME}_v = $NAME<T...>::value;
#end

// Transformations.
#for NAME in type_identity remove_reference remove_const remove_volatile remove_pointer remove_extent remove_all_extents
template <class T> struct $NAME { typedef T type; };
#end
#for NAME, PATTERN in (remove_reference, T &) (remove_reference, T &&) (remove_const, const T) \
    (remove_volatile, volatile T) (remove_pointer, T *) (remove_pointer, T *const) (remove_pointer, T *volatile) \
    (remove_pointer, T *const volatile) (remove_extent, T[])
template <class T> struct $NAME<$PATTERN> { typedef T type; };
#end
template <class T, size_t Length> struct remove_extent<T[Length]> { typedef T type; };
template <class T> struct remove_all_extents<T[]> : remove_all_extents<T> {};
template <class T, size_t Length> struct remove_all_extents<T[Length]> : remove_all_extents<T> {};
template <class T> struct remove_cv : remove_const<remove_volatile_t<T>> {};
template <class T> struct remove_cvref : remove_cv<remove_reference_t<T>> {};
#for NAME, ADDED in (add_const, const T) (add_volatile, volatile T) (add_cv, const volatile T)
template <class T> struct $NAME { typedef $ADDED type; };
#end
#for NAME, ADDED in (add_lvalue_reference, T &) (add_rvalue_reference, T &&) (add_pointer, remove_reference_t<T> *)
template <class T, class = void> struct __gpuc_$NAME { typedef T type; };
template <class T> struct __gpuc_$NAME<T, void_t<$ADDED>> { typedef $ADDED type; };
template <class T> struct $NAME : __gpuc_$NAME<T> {};
#end

template <class T> struct decay {
    typedef conditional_t<is_array_v<remove_reference_t<T>> || is_function_v<remove_reference_t<T>>,
                          add_pointer_t<remove_extent_t<remove_reference_t<T>>>, remove_cvref_t<T>> type;
};

template <class T, bool = is_enum_v<T>> struct __gpuc_underlying {};
template <class T> struct __gpuc_underlying<T, true> { typedef __underlying_type(T) type; };
template <class T> struct underlying_type : __gpuc_underlying<T> {};

// A type takes the least rank that has its size, except that `long` and `long long` keep their own.
#for SIGN in signed unsigned
template <class T> struct make_$SIGN {
    static_assert((is_integral_v<T> || is_enum_v<T>) && !is_same_v<T, bool>, "make_$SIGN needs an integer or an enumeration");
    typedef conditional_t<is_same_v<T, long> || is_same_v<T, unsigned long>, $SIGN long,
            conditional_t<is_same_v<T, long long> || is_same_v<T, unsigned long long>, $SIGN long long,
            conditional_t<sizeof(T) == 1, $SIGN char, conditional_t<sizeof(T) == 2, $SIGN short,
            conditional_t<sizeof(T) == 4, $SIGN int, conditional_t<sizeof(T) == sizeof(long), $SIGN long,
            conditional_t<sizeof(T) == 8, $SIGN long long, $SIGN __int128>>>>>>> type;
};
#for QUALIFIERS in (const) (volatile) (const volatile)
template <class T> struct make_$SIGN<$QUALIFIERS T> { typedef $QUALIFIERS make_${SIGN}_t<T> type; };
#end
#end

#for NAME in type_identity remove_reference remove_const remove_volatile remove_pointer remove_cv remove_cvref \
    remove_extent remove_all_extents add_const add_volatile add_cv add_lvalue_reference add_rvalue_reference \
    add_pointer decay underlying_type make_signed make_unsigned
template <class T> using ${NAME}_t = typename $NAME<T>::type;
#end

template <class, class A, class B> struct __gpuc_common {};
template <class A, class B> struct __gpuc_common<void_t<decltype(true ? declval<A>() : declval<B>())>, A, B>
    : decay<decltype(true ? declval<A>() : declval<B>())> {};
template <class, class...> struct __gpuc_common_of_many {};
template <class A, class B, class... Rest> struct __gpuc_common_of_many<void_t<common_type_t<A, B>>, A, B, Rest...>
    : common_type<common_type_t<A, B>, Rest...> {};
template <class... T> struct common_type : __gpuc_common_of_many<void, T...> {};
template <class T> struct common_type<T> : common_type<T, T> {};
template <class A, class B> struct common_type<A, B>
    : conditional_t<is_same_v<A, decay_t<A>> && is_same_v<B, decay_t<B>>, __gpuc_common<void, A, B>, common_type<decay_t<A>, decay_t<B>>> {};
template <class... T> using common_type_t = typename common_type<T...>::type;

// What a call gives. A pointer to a member takes an object, or a pointer to one, as its first argument.
template <class F, class... Args> auto __gpuc_invoke(F &&f, Args &&...args) -> decltype(declval<F>()(declval<Args>()...));
#for OBJECT in (declval<T>()) (*declval<T>())
template <class F, class Class, class T, class... Args, enable_if_t<is_function_v<F>, int> = 0>
auto __gpuc_invoke(F Class::*f, T &&, Args &&...) -> decltype((($OBJECT).*f)(declval<Args>()...));
template <class F, class Class, class T, enable_if_t<!is_function_v<F>, int> = 0>
auto __gpuc_invoke(F Class::*f, T &&) -> decltype(($OBJECT).*f);
#end
template <class, class...> struct __gpuc_invoked : false_type {};
template <class... Parts> struct __gpuc_invoked<void_t<decltype(std::__gpuc_invoke(declval<Parts>()...))>, Parts...> : true_type {
    typedef decltype(std::__gpuc_invoke(declval<Parts>()...)) result;
};
template <class Call, bool = Call::value> struct __gpuc_result {};
template <class Call> struct __gpuc_result<Call, true> { typedef typename Call::result type; };
template <class F, class... Args> struct invoke_result : __gpuc_result<__gpuc_invoked<void, F, Args...>> {};
template <class F, class... Args> using invoke_result_t = typename invoke_result<F, Args...>::type;
template <class F, class... Args> struct is_invocable : bool_constant<__gpuc_invoked<void, F, Args...>::value> {};
template <class F, class... Args> constexpr bool is_invocable_v = is_invocable<F, Args...>::value;

}
