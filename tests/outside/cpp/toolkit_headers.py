#!/usr/bin/env python3
"""Compiles kernels on NVIDIA's own library headers with gpuc and with NVRTC, and compares what they compute.

FOLDER takes the generated sources. The kernels call every function of cuda_fp16.h, cuda_bf16.h and cuda_fp8.h that
takes only values, and parts of cooperative_groups.h, of curand_kernel.h (from nvidia-curand-cu12) and of CUB.
"""

import argparse
import re
import shlex
import sys
from pathlib import Path

import numpy
import suites
from suites import RIGHT, WRONG, Outcome

THREADS = 128
HEAD = """template <class T> __device__ T input(const unsigned long long *in, int n) {
    T value; memcpy(&value, in + threadIdx.x + n, sizeof value); return value; }
template <class T> __device__ void output(unsigned long long *out, int n, T value) {
    memcpy(out + n * blockDim.x + threadIdx.x, &value, sizeof value < 8 ? sizeof value : 8); }
"""
ENUMERATORS = {
    "__nv_saturation_t": "__NV_SATFINITE",
    "__nv_fp8_interpretation_t": "__NV_E4M3",
    "enum cudaRoundMode": "cudaRoundZero",
}
GROUPS = """namespace cg = cooperative_groups; __shared__ cg::block_tile_memory<128> memory; __shared__ int copy[128];
auto block = cg::this_thread_block(memory); auto warp = cg::tiled_partition<32>(block);
auto eight = cg::tiled_partition<8>(warp); auto wide = cg::tiled_partition<64>(block); int x = input<int>(in, 0) % 999;
cg::memcpy_async(block, copy, (const int *)in, sizeof copy); cg::wait(block);
@copy[127 - block.thread_rank()] @eight.shfl_down(x, 3) @eight.ballot(x & 1) @eight.meta_group_rank() @wide.any(x > 990)
@cg::reduce(warp, x, cg::plus<int>()) @cg::reduce(wide, x, cg::greater<int>()) @cg::inclusive_scan(eight, x)
@cg::exclusive_scan(wide, x) @cg::labeled_partition(warp, x & 3).size() @cg::binary_partition(warp, x < 0).thread_rank()
@cg::this_grid().thread_rank() @warp.shfl(make_int2(x, -x), 5) @cg::invoke_one_broadcast(warp, [] { return 7; })"""
RANDOM = """curandState a; curand_init(7, threadIdx.x, 3, &a); curandStatePhilox4_32_10_t b;
curand_init(7, threadIdx.x, 3, &b); curandStateMRG32k3a c; curand_init(7, threadIdx.x, 3, &c);
@curand(&a) @curand_uniform(&a) @curand4(&b).w @curand_uniform_double(&b) @curand(&c) @int(100 * curand_normal(&b))"""
CUB = """int x = input<int>(in, 0) % 999, items[2] = {x, input<int>(in, 1) % 999}, sum;
using Scan = cub::BlockScan<int, 128>; using Sort = cub::BlockRadixSort<int, 128, 2>; using Warp = cub::WarpReduce<int>;
__shared__ Scan::TempStorage scan; __shared__ Sort::TempStorage sort; __shared__ Warp::TempStorage warps[4];
Scan(scan).ExclusiveSum(x, sum); Sort(sort).Sort(items); int total = Warp(warps[threadIdx.x / 32]).Sum(x);
@sum @items[0] @items[1] @threadIdx.x % 32 ? 0 : total"""
CASES = {
    "groups": (
        "cooperative_groups.h " + " ".join(f"cooperative_groups/{it}.h" for it in ("reduce", "scan", "memcpy_async")),
        GROUPS,
    ),
    "curand": ("curand_kernel.h", RANDOM),
    "cub": ("cub/block/block_scan.cuh cub/block/block_radix_sort.cuh cub/warp/warp_reduce.cuh", CUB),
}


def all_calls(header: Path) -> str:
    """Calls of each function that the header declares, except those on memory or on other lanes."""
    calls = []
    for name, params in re.findall(r"(?m)^__CUDA_\w+_DECL__\s+[\w ]+?\s+(\w+)\(([^)*&=]*)\);", header.read_text()):
        types = [" ".join(param.replace("const", "").split()[:-1]) for param in params.split(",")]
        arguments = (ENUMERATORS.get(kind, f"input<{kind}>(in, {2 * n})") for n, kind in enumerate(types))
        calls += [f"@{name}({', '.join(arguments)})"] * ("shfl" not in name)
    return " ".join(calls)


def write_source(source: Path, headers: str, body: str) -> None:
    """In `body`, each `@` starts an expression whose value is compared."""
    start, *values = body.split("@")
    outputs = "".join(f"output(out, {n}, {value.strip()});\n" for n, value in enumerate(values))
    includes = "".join(f"#include <{header}>\n" for header in headers.split())
    kernel = 'extern "C" __global__ void k(unsigned long long *out, const unsigned long long *in)'
    source.write_text(f"{includes}{HEAD}{kernel} {{\n{start}\n{outputs}}}\n")


def judge(options: argparse.Namespace, source: Path) -> Outcome:
    folders = ["cuda_runtime/include", "cu13/include/cccl", *["curand/include"] * (source.stem == "curand")]
    flags = [f"-arch=compute_{options.arch}", "-w", *(f"-I{suites.from_nvidia(folder)}" for folder in folders)]
    calls = re.findall(r"output\(out, \d+, (.*)\);", source.read_text())
    theirs = suites.compile_with_nvrtc(source, flags)
    assert theirs and not theirs.returncode, theirs
    by_library = suites.compile_with(options.gpuc, source, flags)
    by_command = suites.call([options.gpuc, source, *flags, "-o", "-"])
    launch = ["--block", str(THREADS), f"u64x{THREADS * len(calls)}", str(options.folder / "in.npy")]
    results = []
    for built in (theirs, by_library, by_command):
        if built.returncode:
            return suites.failure(built)
        if (ran := suites.emulated(options, built.stdout, [*launch, "--out", str(source.with_suffix(""))])).returncode:
            return Outcome(WRONG, suites.failure(ran).reason, shlex.join(built.args))
        results.append(numpy.load(source.with_suffix("") / "arg0.npy").reshape(-1, THREADS))
        if differing := [calls[n] for n in numpy.flatnonzero((results[0] != results[-1]).any(axis=1))]:
            return Outcome(WRONG, f"these differ: {' '.join(differing)}", shlex.join(built.args))
    return suites.assembled(by_library.stdout, by_library)


def main() -> int:
    parser = suites.arguments(__doc__)
    parser.add_argument("--arch", default="80")
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    # Each part of 16 bits is a finite number in every format, since the bits of a NaN are the device's own choice.
    parts = numpy.random.default_rng(1).integers(0, 1 << 16, 8 * THREADS, numpy.uint16) & 0xCFFF
    numpy.save(options.folder / "in.npy", parts.view(numpy.uint64))
    numbers = {name: suites.from_nvidia(f"cuda_runtime/include/cuda_{name}.h") for name in ("fp16", "bf16", "fp8")}
    cases = {name: (header.name, all_calls(header)) for name, header in numbers.items()} | CASES
    for name, (headers, body) in cases.items():
        write_source(options.folder / f"{name}.cu", headers, body)
    sources = [options.folder / f"{name}.cu" for name in cases]
    verdicts = suites.judge_all(options, sources, lambda source: judge(options, source))
    return int(not 0 < verdicts[RIGHT] == verdicts.total())


if __name__ == "__main__":
    sys.exit(main())
