"""Cubins from NVIDIA's tools for the checks of listings and hazards, and nvdisasm's view of them."""

import importlib
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "acceptance/suite"))
vendor = importlib.import_module("vendor")
code_sections = importlib.import_module("modern").code_sections

ARCHITECTURES = ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120"]

# Everything that holds an offset in the code: calls, recursion, pointers to functions, jump tables and driver calls.
SOURCE = r"""
__device__ int calls, *counter = &calls;
__constant__ int weights[4] = {3, 5, 7, 11};
__noinline__ __device__ int scale(int x) { return x * weights[x & 3]; }
__noinline__ __device__ int fibonacci(int x) { return x < 2 ? 1 : fibonacci(x - 1) + fibonacci(x - 2); }
__device__ int (*routines[2])(int) = {scale, fibonacci};
extern "C" __global__ void tour(int *p) {
    __shared__ int s[32];
    int t = threadIdx.x, v = p[t];
    s[t] = routines[t & 1](t % 7);
    __syncthreads();
    switch (v % 9) {
    case 0: v = s[31 - t]; break;
    case 1: v = (int)(1000.0f / (float)(v + 2)); break;
    case 2: v *= scale(v); break;
    case 3: v = (int)sqrt(v * 99.0); break;
    case 4: v = fibonacci(v % 5) << 3; break;
    case 5: v -= s[3] / (t + 1); break;
    case 6: atomicAdd(counter, 1); break;
    case 7: v ^= s[t ^ 1]; break;
    }
    p[t] = v + __shfl_xor_sync(~0u, v, 1);
    if (t == 5) printf("%d\n", v);
}
"""
LAUNCH = ["tour", "--block", "32", "i32x32=iota", "--device", "cpu"]


def run(*words: str | Path) -> str:
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(map(str, words))}\n{done.stdout}{done.stderr}")
    return done.stdout


def make(work: Path, architectures: list[str], variants: list[list[str]]) -> Iterator[Path]:
    """The cubins of both releases of ptxas for SOURCE. Each variant is a list of their flags."""
    for flags in variants:
        ptx = work / "tour.ptx"
        ptx.write_bytes(vendor.nvrtc(SOURCE, "-G" if "-g" in flags else "-lineinfo"))
        for arch in architectures:
            for release, ptxas in (("12", vendor.ptxas()), ("13", vendor.toolkit("bin/ptxas"))):
                cubin = work / f"{arch}-{release}{''.join(flags)}.cubin"
                run(ptxas, *flags, "-arch", arch, ptx, "-o", cubin)
                yield cubin


def tool(name: str, *words: str | Path) -> str:
    return run(vendor.toolkit(f"bin/{name}"), *words)


@dataclass
class Instruction:
    function: str
    address: int
    text: str
    has_label: bool
    # The bits of the word from 105 on.
    control: int


def instructions(cubin: Path) -> list[Instruction]:
    found = []
    for section in re.split(r"\.section\s+\.text\.", tool("nvdisasm", "-c", "-hex", cubin))[1:]:
        pattern = r"(:\n)?\s*/\*([0-9a-f]{4,})\*/\s+(.*?);\s*/\* 0x\w+ \*/\s*/\* (0x\w+)"
        for label, address, text, high in re.findall(pattern, section):
            name = section.split(",")[0]
            found.append(Instruction(name, int(address, 16), text.strip(), bool(label), int(high, 16) >> 41))
    return found
