#!/usr/bin/env python3
"""NVIDIA's tools judge the files that gpuc's back end writes.

Its object files must link with ptxas's, in every mix, through nvlink and nvJitLink, and then give the result of their
PTX. Its cubins must have the sections and the info records of ptxas's. clang must take `gpuc ptxas` for ptxas.
"""

import argparse
import ctypes
import itertools
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

SUITE = Path(__file__).resolve().parents[1] / "acceptance" / "suite"
sys.path.insert(0, str(SUITE))
import vendor  # noqa: E402

UNITS = {
    "caller": """extern __device__ int other, f(int, long, float); extern __constant__ int table[2];
        __device__ int own = 3, zeros[4], *third = &zeros[2]; __constant__ int steps[4] = {1, 2, 3, 4};
        extern __shared__ int sized_later[]; static __device__ volatile int hidden = 7;
        __device__ int g(int x) { __shared__ int t[32]; t[x] = x * 3; __syncthreads();
            return t[x ^ 1] + other + steps[x & 3] + table[x & 1]; }
        extern "C" __global__ void k(int *p) { int i = threadIdx.x; __shared__ int s[64];
            s[i] = i + 100; sized_later[i] = i * 7; *third = hidden; __syncthreads();
            p[i] = f(i, 1l << 40, 2.f) + own + zeros[2] + steps[1] + other + s[31 - i] + sized_later[i ^ 3];
            if (i == 0) printf("%d\\n", p[0]); }""",
    "callee": """__device__ int other = 1000; __constant__ int table[2] = {50, 60}; extern __device__ int g(int);
        static __device__ volatile int hidden = 2;
        __device__ int fib(int n) { return n < hidden ? n : fib(n - 1) + fib(n - 2); }
        __device__ int f(int a, long b, float c) { __shared__ int u[32]; u[a] = a; __syncthreads();
            return g(a) + (b >> 38) + int(7 / c) + u[31 - a] + fib(a % 7); }""",
}
LAUNCH = "k", "--block", "32", "--shared", "128", "i32x32", "--device", "cpu"
KERNELS = "c/saxpy.c", "c/reduce.c", "c/sha256.c", "cuda/sgemm.cu"
# Debuggers' sections, the second copy of the program, and the constants that ptxas keeps out of its instructions.
OPTIONAL_SECTIONS = re.compile(r"debug_frame|merc|\.nv\.constant2")
# These depend on the instructions that were chosen.
OPTIONAL_RECORDS = re.compile(r"CRS_STACK_SIZE|COOP_GROUP|WARP_WIDE|MERCURY|UNUSED_LOAD|LANGUAGE")


def call(*words: str | Path) -> str:
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    return done.stdout if done.returncode == 0 else f"status {done.returncode}: {done.stderr[:300]}"


def jit_link(arch: str, objects: list[Path]) -> bytes:
    api, handle, size = ctypes.CDLL(str(vendor.toolkit("lib/libnvJitLink.so.13"))), ctypes.c_void_p(), ctypes.c_size_t()
    api.nvJitLinkCreate(ctypes.byref(handle), 1, (ctypes.c_char_p * 1)(f"-arch={arch}".encode()))
    for data in (path.read_bytes() for path in objects):
        api.nvJitLinkAddData(handle, 1, data, ctypes.c_size_t(len(data)), b"input")
    api.nvJitLinkComplete(handle)
    api.nvJitLinkGetLinkedCubinSize(handle, ctypes.byref(size))
    image = ctypes.create_string_buffer(size.value)
    api.nvJitLinkGetLinkedCubin(handle, image)
    return image.raw


def links(gpuc: str, arch: str, work: Path) -> Iterator[tuple[str, bool]]:
    makers = {"gpuc": [gpuc, "ptxas"], "ptxas": [str(vendor.toolkit("bin/ptxas"))]}
    for name, text in UNITS.items():
        (work / f"{name}.ptx").write_bytes(vendor.nvrtc(text, "-rdc=true"))
        for maker, command in makers.items():
            call(*command, "-c", "-arch", arch, work / f"{name}.ptx", "-o", work / f"{name}-{maker}.cubin")
    call(gpuc, *(work / f"{name}.ptx" for name in UNITS), "-o", work / "whole.ptx")
    wanted, linked = call(gpuc, "run", work / "whole.ptx", *LAUNCH), work / "linked.cubin"
    for mix in itertools.product(makers, repeat=2):
        objects = [work / f"{name}-{maker}.cubin" for name, maker in zip(UNITS, mix, strict=True)]
        linked.unlink(missing_ok=True)
        call(vendor.toolkit("bin/nvlink"), "-arch", arch, *objects, "-o", linked)
        yield f"nvlink on {mix}", "arg0" in wanted and call(gpuc, "run", linked, *LAUNCH) == wanted
        # From sm_100 on, nvJitLink takes only files with NVIDIA's second copy of the program.
        if int(arch[3:]) < 100:
            linked.write_bytes(jit_link(arch, objects))
            yield f"nvJitLink on {mix}", call(gpuc, "run", linked, *LAUNCH) == wanted


def contents(cubin: Path) -> set[str]:
    dump = call(vendor.toolkit("bin/cuobjdump"), "-elf", cubin)
    rows = re.findall(r"^(?: +[0-9a-f]+){2} +([0-9a-f]+)(?: +\w+){6} +(\.\S+)$", dump, re.M)
    sections = [name for size, name in rows if size != "0" or not name.startswith(".rel")]
    records = re.findall(r"Attribute:\s+EIATTR_(\w+)", dump)
    return {
        name for name in sections + records if not OPTIONAL_SECTIONS.search(name) and not OPTIONAL_RECORDS.search(name)
    }


def layouts(gpuc: str, arch: str, work: Path) -> Iterator[tuple[str, bool]]:
    for name in KERNELS:
        call(gpuc, SUITE / name, "-arch", arch, "-o", work / "k.ptx")
        call(vendor.ptxas(), "-arch", arch, work / "k.ptx", "-o", work / "theirs.cubin")
        call(gpuc, "ptxas", "-arch", arch, work / "k.ptx", "-o", work / "ours.cubin")
        ours, theirs = contents(work / "ours.cubin"), contents(work / "theirs.cubin")
        yield f"{name} differs in {sorted(ours ^ theirs)}", ours == theirs and ".symtab" in ours


def with_clang(gpuc: str, work: Path) -> Iterator[tuple[str, bool]]:
    call(gpuc, "toolkit", work / "toolkit")
    (work / "c.cu").write_text("__attribute__((global)) void k(int *p) { p[__nvvm_read_ptx_sreg_tid_x()] = 6; }")
    flags = "--cuda-device-only", "-nocudainc", "-nocudalib", "--cuda-gpu-arch=sm_80", "-O2", "-c"
    clang = shutil.which("clang") or "clang"
    said = call(clang, *flags, f"--ptxas-path={work}/toolkit/bin/ptxas", work / "c.cu", "-o", work / "c.cubin")
    yield f"clang {said}", "6 6" in call(gpuc, "run", work / "c.cubin", "--block", "2", "i32x2", "--device", "cpu")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc")
    parser.add_argument("--arch", default="sm_75,sm_80,sm_86,sm_89,sm_90,sm_100,sm_120", help="with commas")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        outcomes = list(with_clang(options.gpuc, Path(folder)))
        for arch, check in itertools.product(options.arch.split(","), (links, layouts)):
            outcomes += [(f"[{arch}] {name}", holds) for name, holds in check(options.gpuc, arch, Path(folder))]
    failed = [name for name, holds in outcomes if not holds]
    print(
        *(f"FAIL {name}" for name in failed),
        f"objects: {len(outcomes) - len(failed)} passed, {len(failed)} failed",
        sep="\n",
    )
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
