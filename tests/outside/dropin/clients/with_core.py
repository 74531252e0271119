"""First programs in cuda.core: a template kernel from NVRTC's cubin, and two files that nvJitLink links."""

import ctypes

import numpy as np
from cuda.core import (
    Device,
    LaunchConfig,
    LegacyPinnedMemoryResource,
    Linker,
    LinkerOptions,
    Program,
    ProgramOptions,
    launch,
)

AXPY = """template <class T> __global__ void axpy(T a, const T *x, T *y, size_t n) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) y[i] += a * x[i];
}"""
CALLER = """extern __device__ float twice(float);
extern "C" __global__ void apply(float *y) { y[threadIdx.x] = twice(y[threadIdx.x]); }"""
CALLEE = "__device__ float twice(float x) { return 2 * x; }"
COUNT = 5000


def main() -> None:
    device = Device()
    device.set_current()
    stream, arch = device.create_stream(), f"sm_{device.arch}"
    pinned = LegacyPinnedMemoryResource().allocate(4 * COUNT, stream=stream)
    host = np.ctypeslib.as_array((ctypes.c_float * COUNT).from_address(int(pinned.handle)))
    host[:] = values = np.arange(COUNT, dtype=np.float32)
    x, y = (device.allocate(4 * COUNT, stream=stream) for _ in range(2))
    for buffer in x, y:
        buffer.copy_from(pinned, stream=stream)

    module = Program(AXPY, "c++", ProgramOptions(arch=arch)).compile("cubin", name_expressions=("axpy<float>",))
    launch(
        stream, LaunchConfig(grid=4, block=256), module.get_kernel("axpy<float>"), np.float32(3), x, y, np.uint64(COUNT)
    )
    options = ProgramOptions(arch=arch, relocatable_device_code=True)
    objects = [Program(text, "c++", options).compile("ptx") for text in (CALLER, CALLEE)]
    linked = Linker(*objects, options=LinkerOptions(arch=arch)).link("cubin")
    launch(stream, LaunchConfig(grid=1, block=100), linked.get_kernel("apply"), y)

    y.copy_to(pinned, stream=stream)
    stream.sync()
    np.testing.assert_array_equal(host, 4 * values * np.where(values < 100, 2, 1))


if __name__ == "__main__":
    main()
