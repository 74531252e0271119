// The ways to name and launch a kernel, and the instances that host templates make.
#include "check.h"

namespace outer { inline namespace v2 {
template <class T, int N> struct Box { T values[N]; struct Inner { T value; }; };
enum class Mode : short { Low = -3, High = 4 };
__global__ void plain(int *out) { *out = 1; }
extern "C" __global__ void with_c_name(int *out) { *out = 2; }
} }
namespace { struct Hidden { int value; }; __global__ void unnamed(int *out, Hidden it) { *out = it.value; } }
static __global__ void __launch_bounds__(32) local(int *out, int = 9, float (*)(int) = nullptr, const outer::Box<int, 2> = {}) { *out = 4; }
__attribute__((global)) void by_attribute(int *out) { *out = 5; }
__global__ void overloaded(int *out, int) { *out = 6; }
__global__ void overloaded(int *out, unsigned long) { *out = 7; }
__global__ void by_reference(int &out) { out = 8; }
__global__ void nothing(void) {}

template <class T> __global__ void sized(int *out) { *out = sizeof(T); }
template <> __global__ void sized<Hidden>(int *out) { *out = -1; }
template <class T> __global__ void twin(int *out, T) { *out = 10; }
template <class T> __global__ void twin(int *out, T, T) { *out = 11; }
template <class... Ts> __global__ void sum(int *out, Ts... values) { *out = (0 + ... + values); }
template <outer::Mode mode, bool flag, char letter, long long wide> __global__ void valued(int *out) { *out = int(mode) + flag + letter + (wide >> 40); }
template <template <class, int> class Holder> __global__ void held(int *out) { *out = sizeof(Holder<short, 3>); }
__device__ int twice(int x) { return 2 * x; }
__device__ int table[3] = {7, 8, 9};
template <int (*function)(int)> __global__ void through(int *out) { *out = function(21); }
template <class T, class = decltype(T() + 1)> __global__ auto deduced(int *out, T value, typename outer::Box<T, 1>::Inner more) -> void { *out = value + more.value; }

template <int Depth, class T> int deep(int *out) {
    if constexpr (Depth == 0) {
        sized<T><<<1, 1>>>(out);
        return first(out);
    } else {
        return deep<Depth - 1, outer::Box<T, 2>>(out);
    }
}

struct Launcher {
    void (*kernel)(int *);
    int operator()(int *out) const { this->kernel<<<1, 1>>>(out); return first(out); }
};

__global__ void early_kernel(int *out) { *out = 12; }
int early = [] { Cells<int> out; early_kernel<<<1, 1>>>(out); return *out; }();

#define LAUNCHED(expected, ...) __VA_ARGS__; CHECK(*out == expected)

int main() {
    Cells<int> out;
    CHECK(early == 12);
    LAUNCHED(1, ::outer::plain<<<1, 1>>>(out));
    LAUNCHED(2, if (early) outer::with_c_name << <dim3(1, 1), 1, 0, 0 >> > (out));
    LAUNCHED(3, unnamed<<<1, 1>>>(out, {3}));
    LAUNCHED(4, local<<<1, 1>>>(out));
    LAUNCHED(5, for (int i = 0; i < 1; i++) (*&by_attribute)<<<1, 1>>>(out));
    LAUNCHED(6, overloaded<<<1, 1>>>(out, 0));
    LAUNCHED(7, overloaded<<<1, 1>>>(out, 0ul));
    LAUNCHED(8, by_reference<<<1, 1>>>(*out.values));
    LAUNCHED(8, nothing<<<1, 1>>>());
    LAUNCHED(-1, sized<Hidden><<<1, 1>>>(out));
    LAUNCHED(24, sized<const float *volatile[3]><<<1, 1>>>(out));
    LAUNCHED(8, sized<outer::Box<double, 9>::Inner><<<1, 1>>>(out));
    LAUNCHED(16, sized<int (Launcher::*)(int *) const><<<1, 1>>>(out));
    LAUNCHED(16, sized<float4><<<1, 1>>>(out));
    LAUNCHED(10, twin<<<1, 1>>>(out, 'a'));
    LAUNCHED(11, twin<<<1, 1>>>(out, 'a', 'b'));
    LAUNCHED(0, sum<<<1, 1>>>(out));
    LAUNCHED(106, sum<<<1, 1>>>(out, 1, 2.0, 'g'));
    LAUNCHED(93, valued<outer::Mode::Low, true, 'a', -(2ll << 40)><<<1, 1>>>(out));
    LAUNCHED(6, held<outer::Box><<<1, 1>>>(out));
    LAUNCHED(42, through<twice><<<1, 1>>>(out));
    LAUNCHED(5, deduced<<<1, 1>>>(out, 2, {3}));
    CHECK((deep<5, char>(out)) == 32);
    CHECK(Launcher{sized<short>}(out) == 2);

    int *address = out;
    void *arguments[] = {&address};
    LAUNCHED(1, cudaLaunchKernel(sized<bool>, 1, 1, arguments, 0, 0));
}
