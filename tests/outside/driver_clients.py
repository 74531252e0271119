#!/usr/bin/env python3
"""Runs NVIDIA's cuda-bindings and tinygrad, unchanged, on our driver library. Both must be installed."""

import argparse
import ctypes
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

KERNELS = b"""
extern "C" __global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}
extern "C" __global__ void blend(cudaTextureObject_t image, float *y) {
    y[threadIdx.x] = tex2D<float>(image, threadIdx.x + 1.0f, 1.0f);
}"""


def checked(returned: tuple[Any, ...]) -> Any:
    if int(returned[0]):
        raise SystemExit(f"a call returned {returned[0]!r}")
    return returned[1] if len(returned) > 1 else None


def texture(image: np.ndarray) -> Any:
    from cuda.bindings import driver

    shape, copy = driver.CUDA_ARRAY_DESCRIPTOR(), driver.CUDA_MEMCPY2D()
    shape.Height, shape.Width = image.shape
    shape.Format, shape.NumChannels = driver.CUarray_format.CU_AD_FORMAT_FLOAT, 1
    array = checked(driver.cuArrayCreate(shape))
    copy.srcMemoryType, copy.srcHost = driver.CUmemorytype.CU_MEMORYTYPE_HOST, image.ctypes.data
    copy.dstMemoryType, copy.dstArray = driver.CUmemorytype.CU_MEMORYTYPE_ARRAY, array
    copy.srcPitch, copy.WidthInBytes, copy.Height = image.strides[0], image.strides[0], len(image)
    checked(driver.cuMemcpy2D(copy))
    resource, sampling = driver.CUDA_RESOURCE_DESC(), driver.CUDA_TEXTURE_DESC()
    resource.resType, resource.res.array.hArray = driver.CUresourcetype.CU_RESOURCE_TYPE_ARRAY, array
    sampling.filterMode = driver.CUfilter_mode.CU_TR_FILTER_MODE_LINEAR
    return checked(driver.cuTexObjectCreate(resource, sampling, None))


def bindings(ptx: Path) -> None:
    from cuda.bindings import driver

    checked(driver.cuInit(0))
    checked(driver.cuCtxSetCurrent(checked(driver.cuDevicePrimaryCtxRetain(0))))
    assert checked(driver.cuDeviceGetName(99, 0)).startswith(b"gpuc emulator")
    module, x = checked(driver.cuModuleLoad(bytes(ptx))), np.arange(1000, dtype=np.float32)
    buffers = [int(checked(driver.cuMemAlloc(x.nbytes))) for _ in range(2)]
    for buffer in buffers:
        checked(driver.cuMemcpyHtoD(buffer, x, x.nbytes))

    def launch(name: bytes, threads: int, values: tuple[Any, ...], types: tuple[Any, ...]) -> np.ndarray:
        function, y = checked(driver.cuModuleGetFunction(module, name)), np.zeros_like(x)
        checked(driver.cuLaunchKernel(function, 4, 1, 1, threads, 1, 1, 0, 0, (values, types), 0))
        checked(driver.cuMemcpyDtoH(y, buffers[1], y.nbytes))
        return y

    pointer = ctypes.c_void_p
    y = launch(b"saxpy", 256, (1000, 2.0, *buffers), (ctypes.c_int, ctypes.c_float, pointer, pointer))
    assert np.array_equal(y, 3 * x)
    y = launch(b"blend", 3, (int(texture(x[:8].reshape(2, 4))), buffers[1]), (ctypes.c_uint64, pointer))
    assert y[:3].tolist() == [2.5, 3.5, 4.5]
    print("cuda-bindings: right")


def loss_on(device: str) -> float:
    from tinygrad import Tensor, TinyJit, nn

    random = np.random.default_rng(1)
    shapes = (32, 8), (32, 2), (8, 16), (16, 2)
    x, y, *weights = (Tensor(random.normal(0, 0.5, shape).astype(np.float32), device=device) for shape in shapes)
    Tensor.realize(x, y, *weights)
    optimiser = nn.optim.SGD(weights, lr=0.05)

    def step() -> Tensor:
        optimiser.zero_grad()
        loss = ((x @ weights[0]).tanh() @ weights[1] - y).square().mean()
        loss.backward()
        return loss.realize(*optimiser.schedule_step())

    recorded = TinyJit(step)
    return [float(recorded().item()) for _ in range(6)][-1]


def tinygrad() -> None:
    from tinygrad import Context

    with Context(TRAINING=1):
        ours, theirs = loss_on("CUDA"), loss_on("PYTHON")
    assert abs(ours - theirs) < 1e-5 * theirs, (ours, theirs)
    print(f"tinygrad: loss {ours:.6f}, as on its own interpreter")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with gpuc, libcuda.so and libnvrtc.so")
    build = parser.parse_args().build.resolve()
    libraries = [str(build / name) for name in ("libcuda.so", "libnvrtc.so")]
    if os.environ.get("LD_PRELOAD") != libraries[0]:
        environment = {**os.environ, "LD_PRELOAD": libraries[0], "LD_LIBRARY_PATH": str(build), "CCACHE": "0"}
        os.execve(sys.executable, [sys.executable, *sys.argv], environment)
    with tempfile.TemporaryDirectory() as work:
        Path(work, "k.cu").write_bytes(KERNELS)
        subprocess.run([build / "gpuc", Path(work, "k.cu")], check=True)
        bindings(Path(work, "k.ptx"))
    tinygrad()
    loaded = {line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
    assert {path for path in loaded if "libcuda" in path or "libnvrtc" in path} == set(libraries)


if __name__ == "__main__":
    main()
