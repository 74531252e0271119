// Kernels, functions and variables whose symbols and linkage symbols.py compares with NVRTC's.
#define D __device__ __noinline__

template <bool, class T = void> struct If {};
template <class T> struct If<true, T> { using type = T; };
template <class T> struct Box { using type = T; static constexpr int size = sizeof(T); template <class> struct Inner {}; };
template <int N> struct Number {};
template <class... T> struct Many {};
template <class T> constexpr bool big = sizeof(T) > 2;
template <class T> __device__ T &&any();
namespace outer { inline namespace v1 { struct Point { int x, y; __device__ int sum() const { return x + y; } }; enum Mode { on, off }; } }
namespace outer { template <class T> struct Trait { static constexpr bool value = true; }; template <class T> __device__ T id(T); }
using outer::Point;
__device__ int target, table[4];
D int twice(int x) { return 2 * x; }

#define KERNEL(name, arguments, ...) __global__ void name(__VA_ARGS__) {} __global__ void keep_##name(void **p) { *p = (void *)&name arguments; }
#define ARGUMENTS(...) <__VA_ARGS__>

__global__ void plain(const Point *, Point *, outer::Mode, int (*)[3], void (*)(int), __int128, char8_t, decltype(nullptr)) {}
__global__ void members(int Point::*, int (Point::*)() const, int (Point::*)() const, int (*)(), void (*)() noexcept) {}
template <class T> KERNEL(dependent, <int>, typename Box<T>::type, Box<T> *, typename Box<T>::template Inner<T>)
template <class T> KERNEL(sized, <int>, Number<sizeof(T) * 2 + alignof(T)>, Number<Box<T>::size>, Number<-Box<T>::size>)
template <class T> KERNEL(qualified, <int>, typename If<outer::Trait<T>::value>::type *, typename If<big<T> && !big<T *> == 0>::type *)
template <class T> KERNEL(typed, <int>, T a, decltype(a + 1), decltype(a), decltype((T)1.5f), decltype(T()), decltype(T{a}))
template <class T> KERNEL(called, <Point>, T *a, decltype(a->sum()), decltype((*a).x), decltype(outer::id(a)), decltype(any<T>().y))
template <class T> KERNEL(mixed, <int>, T a, decltype(a ? a++ : --a), decltype(static_cast<long>(a)), decltype(twice(a)), Number<noexcept(a)>)
template <class T> KERNEL(made, <Point>, T a, decltype(new T(a)), decltype(new T[2]), decltype(a.~T()) *, decltype(a.x + 1.5 + target))
template <class... T> KERNEL(packed, ARGUMENTS(int, char), Many<T...>, Number<sizeof...(T)>, Many<T *...>, T...)
template <int... N> KERNEL(folded, ARGUMENTS(1, -2), Number<(N + ...)>, Number<(1 * ... * N)>)
template <int N> KERNEL(array, <3>, int (*)[N], int (*)[N + 1])
template <template <class> class T, class U> KERNEL(nested, ARGUMENTS(Box, int), T<U>, T<int>)
template <outer::Mode, bool, char, unsigned long long> KERNEL(values, ARGUMENTS(outer::off, true, 'a', ~0ull))
template <int *, int &, int (*)(int), int *> KERNEL(addresses, ARGUMENTS(&target, target, twice, nullptr))
template <int (Point::*)() const> KERNEL(method, <&Point::sum>)
template <auto A, auto B> KERNEL(automatic, ARGUMENTS(5L, nullptr))
template <Point P> KERNEL(object, ARGUMENTS(Point{1, 2}))
template <class T, class = typename If<big<T>>::type> KERNEL(defaulted, <int>, T)
template <class T> requires big<T> KERNEL(constrained, <int>, T)

namespace outer {
template <class T> constexpr bool small = sizeof(T) < 8;
template <class T> KERNEL(inside, <int>, typename If<Trait<T>::value>::type *, typename If<small<T>>::type *)
}
template <class T> KERNEL(chained, <Box<Box<int>>>, Number<T::size>, Number<T::type::size>, Number<Box<T>::type::size>)

template <class T> concept Large = sizeof(T) > 2;
namespace outer { template <class T, class U> concept Larger = sizeof(T) > sizeof(U); constexpr int most = 9; }
struct Maker { int made; static const int count = 4; __device__ static int make(int); };
struct Derived : Maker {};
constexpr double ratio = 1.5;
template <class T> KERNEL(conceptual, <int>, typename If<Large<T>>::type *, typename If<outer::Larger<T, char> && Large<T *>>::type *)
template <class T> KERNEL(spelled, <int>, T a, decltype("abc" + a), decltype(L"abc"[a]))
template <int N> KERNEL(constant, <1>, Number<N + outer::most>, Number<N + Maker::count>, Number<int(N * ratio)>, Number<N + big<int>>)
template <class T> KERNEL(scoped, <int>, T a, decltype(Maker::make(a)), decltype(a + Maker::count), decltype(twice(1) + a))
template <class T> KERNEL(based, <Derived>, T a, decltype(a.Maker::made), decltype(a.T::made))

inline __device__ int shared_total = 4;
template <class T> __device__ T per_type = 5;
static __device__ int own_total = 6;
__device__ const int fixed = 7;
namespace outer { __device__ int named = 8; }

template <class F> D int apply(F f) { return f(1); }

inline D int counted()
{
    static int n;
    { static int n; n++; }
    struct Local { __device__ int operator()(int) { static int calls; return ++calls; } };
    int sum = apply([](int x) { static int seen; return seen += x; }) + apply([](int x) { return x + target; });
    return ++n + sum + apply([](auto x) { return x * target; }) + apply(Local());
}

template <class T> struct Counter {
    D Counter() { target++; }
    D ~Counter() { target--; }
    D T next() const & { static T n; return ++n; }
    template <class U> D operator U *() { return (U *)table + target; }
    D friend int operator-(const Counter &) { return target; }
};

template <class T> D T instantiated(T x) { return x; }
template __device__ float instantiated(float);
template <> D char instantiated(char x) { return x; }

static __global__ void own(int *p) { *p = own_total++; }
__global__ void keep_own(void **p) { *p = (void *)&own; }

__global__ void user(int *p, const int **q)
{
    Counter<int> counter;
    *q = &fixed;
    *p = counted() + counter.next() + -counter + *(int *)counter + shared_total++ + per_type<int>++ + outer::named;
}
