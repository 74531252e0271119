#!/usr/bin/env python3
"""Checks, profiles and traces a program through the driver library, and reads traces with pandas.

It also has numpy write arrays in every form of .npy, and watches progress on a terminal.
"""

import argparse
import ctypes
import itertools
import json
import os
import pty
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

SOURCE = """extern "C" __global__ void twice(const int *in, int *out) {
    out[threadIdx.x] = 2 * in[threadIdx.x];
}
extern "C" __global__ void unset(const int *in, int *out) {
    int sum;
    out[threadIdx.x] = sum + 1;
}
extern "C" __global__ void endless(const int *in, volatile int *out) {
    for (;;) out[threadIdx.x] += 1;
}"""


def read_trace() -> Any:
    # Here, so that the client starts quickly.
    import pandas

    return pandas.read_csv("trace.csv")


def client(scenario: str) -> int:
    """A program that knows nothing of gpuc. It gives the driver's status after its launches."""
    cuda, nvrtc = ctypes.CDLL("libcuda.so.1"), ctypes.CDLL("libnvrtc.so.12")
    program, context, module, kernel = (ctypes.c_void_p() for _ in range(4))
    ptx, buffers = ctypes.create_string_buffer(1 << 20), [ctypes.c_uint64() for _ in range(3)]
    assert not nvrtc.nvrtcCreateProgram(ctypes.byref(program), SOURCE.encode(), b"k.cu", 0, None, None)
    assert not nvrtc.nvrtcCompileProgram(program, 0, None) and not nvrtc.nvrtcGetPTX(program, ptx)
    if status := cuda.cuInit(0):
        return int(status)
    assert not cuda.cuCtxCreate_v2(ctypes.byref(context), 0, 0) and not cuda.cuModuleLoadData(ctypes.byref(module), ptx)
    name = scenario if scenario in ("unset", "endless") else "twice"
    assert not cuda.cuModuleGetFunction(ctypes.byref(kernel), module, name.encode())
    assert not any(cuda.cuMemAlloc_v2(ctypes.byref(buffer), ctypes.c_size_t(32)) for buffer in buffers)
    assert not cuda.cuMemcpyHtoD_v2(buffers[0], bytes(32), ctypes.c_size_t(16 if scenario == "half" else 32))
    # Reading a buffer is not writing it.
    assert not cuda.cuMemcpyDtoH_v2(ptx, buffers[0], ctypes.c_size_t(32))
    assert scenario != "freed" or not cuda.cuMemFree_v2(buffers[0])
    for pair in itertools.pairwise(buffers):
        cuda.cuLaunchKernel(
            kernel, 1, 1, 1, 8, 1, 1, 0, None, (ctypes.c_void_p * 2)(*map(ctypes.addressof, pair)), None
        )
    return int(cuda.cuCtxSynchronize())


def through_driver(gpuc: Path) -> None:
    def run(scenario: str, status: int, text: str, **variables: str) -> None:
        command = [str(gpuc), "exec", "--", sys.executable, __file__, "--client", scenario]
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=60)
        is_right = done.stdout == f"{status}\n" and (text in done.stderr if text else not done.stderr)
        assert is_right, f"{scenario} with {variables}: {done.stdout}{done.stderr}"

    run("half", 0, "")
    run("right", 0, "", GPUC_CHECK="1")
    run("half", 719, "k.cu:2: error: read of 4 bytes that nothing has written, at offset 16", GPUC_CHECK="1")
    run("freed", 700, "k.cu:2: error: use after free: read of 4 bytes", GPUC_CHECK="1")
    run("unset", 719, "k.cu:6: error: read of `sum`", GPUC_CHECK="1")
    run("endless", 719, "k.cu:9: note: 1 warp was running here", GPUC_TIMEOUT="0.1")
    run("right", 1, "GPUC_TRACE: expected", GPUC_TRACE="all")
    watching = {
        "GPUC_PROFILE": "1",
        "GPUC_PROFILE_DIR": "profiles",
        "GPUC_TRACE": "memory",
        "GPUC_TRACE_THREADS": "2-3",
    }
    run("right", 0, "profile of twice", **watching)
    assert json.loads(Path("profiles/1-twice.json").read_text())["total"]["memory"]["global"]["bytes"] == 64
    assert Path("profiles/0-twice.html").read_text().startswith("<!DOCTYPE html>")
    assert read_trace().groupby("launch").offset.apply(list).to_dict() == {0: [8, 12] * 2, 1: [8, 12] * 2}


def trace(gpuc: Path) -> None:
    name = 'odd, "name" #1.c'
    Path(name).write_text("__global__ void k(int *p) {\n for (int i = 0; i < threadIdx.x; i++)\n p[i] += 1;\n}")
    words = "--block 40 i32x40 -O1 --trace memory,branch,instruction --stats stats.json".split()
    subprocess.run([gpuc, "run", name, *words], check=True, capture_output=True)
    rows = read_trace()
    assert set(rows.version) == {1} and set(rows.file) == {name} and rows.step.is_monotonic_increasing
    assert sum(rows.event == "instruction") == json.loads(Path("stats.json").read_text())["thread_instructions"]
    stores = rows[rows.access == "store"]
    assert stores.groupby("offset").size().to_dict() == {4 * i: 39 - i for i in range(39)} and set(stores.line) == {3}
    assert set(rows[rows.event == "branch"].taken) == {0, 1}


def arrays(gpuc: Path) -> None:
    """Whatever the file's form, the kernel sees C's order and little-endian values."""
    import numpy as np

    Path("copy.c").write_text("__global__ void k(const char *in, char *out) { out[threadIdx.x] = in[threadIdx.x]; }")
    values = np.arange(24).reshape(2, 3, 4) % 5
    for dtype, version, order in itertools.product("? <f2 >f2 >i4 >f8 >c8".split(), (1, 2, 3), "CF"):
        array = np.array(values, dtype).copy(order="F" if order == "F" else "C")
        with open("in.npy", "wb") as file:
            np.lib.format.write_array(file, array, (version, 0))
        words = f"run copy.c --block {array.nbytes} in.npy u8x{array.nbytes} --out out --device cpu".split()
        subprocess.run([gpuc, *words], check=True, capture_output=True)
        assert np.load("out/arg1.npy").tobytes() == array.astype(array.dtype.newbyteorder("<")).tobytes("C")
        back = np.load("out/arg0.npy")
        assert back.dtype == array.dtype and np.array_equal(back, array), (dtype, version, order)


def progress(gpuc: Path) -> None:
    Path("k.cu").write_text(SOURCE)
    reader, terminal = pty.openpty()
    words = "run k.cu endless i32x1 i32x1 --grid 9 --threads 1 --device cpu --timeout 1.5".split()
    subprocess.run([gpuc, *words], stderr=terminal)
    shown = os.read(reader, 1 << 16).decode()
    assert " of 9 (" in shown and "%) after 1 s" in shown and " \rk.cu:9: error" in shown, shown


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc", type=Path, nargs="?")
    parser.add_argument("--client", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.client:
        return print(client(options.client))
    gpuc = options.gpuc.resolve()
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        for check in (through_driver, trace, arrays, progress):
            check(gpuc)
            print(f"{check.__name__}: right")


if __name__ == "__main__":
    main()
