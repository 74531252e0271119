"""Lets CuPy run on gpuc's driver, by standing in for the CUDA runtime that CuPy links statically.

CuPy's modules reach the runtime through the table of C functions that one Cython module exports. `install` replaces
the entries that everyday calls use, so it must run before CuPy is imported.
"""

import ctypes
import re
from collections.abc import Callable

from cupy_backends.cuda.api import runtime

DRIVER = ctypes.CDLL("libcuda.so.1")
# The capsules point to these callbacks and names.
KEPT: list[object] = []


def driver(name: str, *arguments: object) -> None:
    words = [ctypes.c_size_t(argument) if isinstance(argument, int) else argument for argument in arguments]
    if status := getattr(DRIVER, name)(*words):
        raise RuntimeError(f"{name} gave {status}")


def asked(name: str, *arguments: int) -> int:
    """Calls a function of the driver that answers through its first parameter."""
    answer = ctypes.c_size_t()
    driver(name, ctypes.byref(answer), *arguments)
    return answer.value


def replace(name: str, function: Callable[..., object]) -> None:
    python = ctypes.pythonapi
    python.PyCapsule_GetName.restype = ctypes.c_char_p
    python.PyCapsule_New.restype = ctypes.py_object
    signature = python.PyCapsule_GetName(ctypes.py_object(runtime.__pyx_capi__[name]))
    result, *params = re.split(r"[(,] *", signature.decode().rstrip(")"))
    types = [ctypes.c_int if "int" in param.split() else ctypes.c_size_t for param in params]
    callback = ctypes.PYFUNCTYPE(ctypes.py_object if "PyObject" in result else ctypes.c_size_t, *types)(function)
    KEPT.extend([callback, signature])
    runtime.__pyx_capi__[name] = python.PyCapsule_New(callback, signature, None)
    setattr(runtime, name, function)


def install() -> None:
    driver("cuInit", 0)
    context = asked("cuDevicePrimaryCtxRetain", 0)
    driver("cuCtxSetCurrent", context)
    functions: dict[str, Callable[..., object]] = {
        "getDeviceCount": lambda *_: 1,
        "driverGetVersion": lambda *_: asked("cuDriverGetVersion"),
        "deviceGetAttribute": lambda attribute, *_: asked("cuDeviceGetAttribute", attribute, 0),
        "getDeviceProperties": lambda *_: {"name": b"gpuc", "warpSize": 32},
        "malloc": lambda size, *_: asked("cuMemAlloc_v2", size),
        "free": lambda address, *_: driver("cuMemFree_v2", address),
        "hostAlloc": lambda size, *_: asked("cuMemAllocHost_v2", size),
        "freeHost": lambda address, *_: driver("cuMemFreeHost", address),
    }
    for name in ("memcpy", "memcpyAsync"):
        functions[name] = lambda to, source, size, kind, *_: driver(
            {1: "cuMemcpyHtoD_v2", 2: "cuMemcpyDtoH_v2"}.get(kind, "cuMemcpy"), to, source, size
        )
    for name in ("memset", "memsetAsync"):
        functions[name] = lambda to, byte, size, *_: driver("cuMemsetD8_v2", to, byte, size)
    # There is one device, and all work is on its default stream, which each copy waits for.
    for name in ("getDevice", "pointerGetMemoryType", "streamIsCapturing", "eventCreateWithFlags", "eventQuery"):
        functions[name] = lambda *_: 0
    for name in "setDevice _ensure_context eventRecord eventDestroy streamSynchronize deviceSynchronize".split():
        functions[name] = lambda *_: None
    for name, function in functions.items():
        replace(name, function)
