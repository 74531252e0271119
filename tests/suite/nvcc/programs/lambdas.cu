// `__device__` lambdas of host code: what they capture, and where they may stand.
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "check.h"

template <class F> __global__ void call(double *out, F body) { *out = body(); }
template <class F> struct Extended : F { char last; };
template <class F> __global__ void call_extended(double *out, Extended<F> body) { *out = body() + body.last; }

template <class F> double run(F body) {
    Cells<double> out;
    call<<<1, 1>>>(out, body);
    return *out;
}

struct Scaler {
    char tag = 1;
    double factor = 2;
    double by_copy(int x) const { return run([*this, x] __device__ { return factor * x + tag; }); }
    double operator()(int x) { auto own = factor; return run([=] __device__() -> double { return own * x; }); }
};

template <class T, int N, class = std::enable_if_t<(N > 0) && sizeof(T) != 3>>
auto in_template(const std::vector<T> &values, typename std::vector<T>::size_type at) -> decltype(values[at] + 0.0) {
    using Wide = decltype(T() + 1.0);
    constexpr int doubled = 2 * N;
    auto value = values.at(at);
    if constexpr (N > 100) return run([=] __device__ { return value.missing; });
    else return run([=] __device__ { return Wide(value) * doubled + sizeof(T); });
}

static double overloaded(int x) { return run([=] __device__ { return x + 1; }); }
static double overloaded(const std::string &text) { char letter = text[0]; return run([=] __device__ { return letter; }); }

int shadowed = 0;

int main() {
    char small = 1;
    double large = 2.5;
    short list[] = {3, 4};
    const int constant = 5;
    CHECK(run([=] __device__ { return small + large + list[1] + constant; }) == 12.5);
    CHECK(run([=] __device__ { return large + small; }) == 3.5);
    CHECK(run([=, more = small * 2] __device__() mutable { return ++more + large; }) == 5.5);
    CHECK(run([] __device__ { return (double)blockDim.x; }) == 1);

    auto both = [=] __host__ __device__(auto x) { return x * large; };
    CHECK(both(2) == 5 && run([=] __device__ { return both(4) + [&] { return small; }(); }) == 11);

    for (long small = 7; small < 8; small++) CHECK(run([=] __device__ { return small; }) == 7);
    CHECK(run([=] __device__ { return sizeof small + small; }) == 2);
    std::map<std::string, float> named{{"a", 1.5f}};
    for (const auto &[name, value] : named) { auto copy = value; CHECK(run([=] __device__ { return copy; }) == 1.5); }
    if (auto owned = std::make_unique<int>(6); owned) { auto shadowed = *owned; CHECK(run([=] __device__ { return shadowed; }) == 6); }
    try {
        throw 9;
    } catch (int thrown) {
        CHECK(run([=] __device__ { return thrown; }) == 9);
    }
    switch (small) {
    case 1: { float inner = 3; [&](int extra) { CHECK(run([=] __device__ { return inner + extra + large; }) == 9.5); }(4); }
    }

    CHECK(Scaler().by_copy(3) == 7 && Scaler()(4) == 8);
    CHECK((in_template<short, 3>({1, 2}, 1)) == 14 && (in_template<double, 1>({0.5}, 0)) == 9);
    CHECK(overloaded(1) == 2 && overloaded("a") == 97);

    Cells<double> out;
    auto padded = [large, small] __device__ { return large + small; };
    call_extended<<<1, 1>>>(out, Extended<decltype(padded)>{padded, 10});
    CHECK(*out == 13.5);
}
