"""Times one kernel as gpuc's PTX, as its machine code and as NVRTC's PTX. Its argument describes the launch.

This file goes into the bundle, so it uses only Python's own library.
"""

from __future__ import annotations

import ctypes
import json
import subprocess
import sys
from ctypes import byref, c_float, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from cases import NATIVE, Check
from compare import differences

DRIVER = ctypes.CDLL("libcuda.so.1")
COMPARED_BYTES = 1 << 14


def call(name: str, *arguments: object) -> None:
    status = getattr(DRIVER, name)(*arguments)
    if status:
        sys.exit(f"{name} gave error {status}")


def made(name: str, *arguments: object) -> c_void_p:
    handle = c_void_p()
    call(name, byref(handle), *arguments)
    return handle


def upload(argument: dict[str, Any]) -> c_uint64:
    """A buffer that repeats the bytes of a short file."""
    pattern, size, address = Path(argument["pattern"]).read_bytes(), argument["bytes"], c_uint64()
    call("cuMemAlloc_v2", byref(address), c_size_t(size))
    call("cuMemcpyHtoD_v2", address, pattern * (size // len(pattern) + 1), c_size_t(size))
    return address


def measure(launch: dict[str, Any], image: bytes) -> tuple[float, bytes]:
    """The least time in milliseconds, and the start of the first launch's result."""
    module = made("cuModuleLoadData", image + b"\0")
    kernel = made("cuModuleGetFunction", module, launch["symbol"].encode())
    values: list[Any] = [
        upload(it) if "pattern" in it else ctypes.create_string_buffer(bytes.fromhex(it["value"]))
        for it in launch["arguments"]
    ]
    pointers = (c_void_p * len(values))(*map(ctypes.addressof, values))
    start, end, times = made("cuEventCreate", 0), made("cuEventCreate", 0), []
    result = ctypes.create_string_buffer(min(COMPARED_BYTES, launch["arguments"][launch["result"]]["bytes"]))
    for attempt in range(launch["runs"]):
        milliseconds = c_float()
        call("cuEventRecord", start, None)
        call("cuLaunchKernel", kernel, *launch["grid"], *launch["block"], launch["shared"], None, pointers, None)
        call("cuEventRecord", end, None)
        call("cuCtxSynchronize")
        call("cuEventElapsedTime", byref(milliseconds), start, end)
        times.append(milliseconds.value)
        if attempt == 0:
            call("cuMemcpyDtoH_v2", result, values[launch["result"]], c_size_t(len(result)))
    return min(times), result.raw


def card() -> int:
    major, minor = c_int(), c_int()
    call("cuDeviceGetAttribute", byref(major), 75, 0)
    call("cuDeviceGetAttribute", byref(minor), 76, 0)
    return 10 * major.value + minor.value


def main() -> None:
    launch = json.loads(Path(sys.argv[1]).read_text())
    call("cuInit", 0)
    call("cuCtxSetCurrent", made("cuDevicePrimaryCtxRetain", 0))
    images = {"PTX": Path(launch["gpuc"]).read_bytes()}
    if card() in NATIVE:
        command = ["./gpuc", f"suite/{launch['name']}", "--emit", "cubin", "-arch", f"sm_{card()}", "-o", "-"]
        images["machine code"] = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    theirs, want = measure(launch, Path(launch["nvrtc"]).read_bytes())
    for kind, image in images.items():
        ours, got = measure(launch, image)
        for difference in differences(Check(**launch["check"]), got, want):
            sys.exit(f"the result of gpuc's {kind} is not NVRTC's: {difference}")
        print(f"{launch['name']}: gpuc's {kind} {ours:.4f} ms, NVRTC {theirs:.4f} ms, ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
