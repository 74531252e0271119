#!/usr/bin/env python3
"""Times the emulator on one core and on two, and Oclgrind on one, with the acceptance suite's kernels in C."""

import argparse
import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

AS_OPENCL = """
#define __global__ kernel
#define __shared__ local
#define __syncthreads() barrier(CLK_LOCAL_MEM_FENCE)
#define atomicAdd atomic_add
#define AXES(get) ((uint2)(get(0), get(1)))
#define threadIdx AXES(get_local_id)
#define blockIdx AXES(get_group_id)
#define blockDim AXES(get_local_size)
#define gridDim AXES(get_num_groups)
"""
TYPES = {"f32": ("float", 4), "i32": ("int", 4), "u32": ("uint", 4), "u8": ("uchar", 1)}


def launches(size: int) -> dict[str, tuple[tuple[int, int], tuple[int, int], str]]:
    """Each kernel's grid, block and arguments. The work grows with `size`."""
    n, rows = size << 14, 16 * size
    return {
        "saxpy": ((2 * size, 1), (256, 1), f"i32:{n} f32:2.5 f32x{n}=1 f32x{n}=1"),
        "matmul": ((2, size), (16, 16), f"i32:{rows} i32:32 i32:64 f32x{rows * 64}=1 f32x2048=1 f32x{rows * 32}=0"),
        "mandelbrot": ((2, 2 * size), (16, 8), f"u8x{32 * rows}=0 i32:32 i32:{rows} i32:255"),
        "histogram": ((size, 1), (256, 1), f"u8x{n}=1 u32:{n} u32x256=0"),
    }


def ours(gpuc: Path, source: Path, size: int, threads: int) -> float:
    grid, block, arguments = launches(size)[source.stem]
    shape = ["--grid", f"{grid[0]},{grid[1]}", "--block", f"{block[0]},{block[1]}", "--threads", str(threads)]
    command = [str(gpuc), "run", str(source), *shape, "--device", "cpu", "--stats", "-", *arguments.split()]
    return min(float(json.loads(subprocess.check_output(command).splitlines()[-1])["seconds"]) for _ in range(5))


def simulated(argument: str) -> str:
    """An argument as Oclgrind's simulator files have it."""
    element, count, value = re.split("[x:=]", argument.replace(":", "x1="))
    name, size = TYPES[element]
    return f"<size={int(count) * size} {name} fill={value}>"


def oclgrind(source: Path, size: int) -> float:
    grid, block, arguments = launches(size)[source.stem]
    text = re.sub(r"\blocal\b", "counts", source.read_text()).replace("long long", "long")
    text = re.sub(r"(?<=[(,])(?=[\w ]+\*\w+[,)].*$(?<!;))", " global ", text, flags=re.MULTILINE)
    with tempfile.TemporaryDirectory() as work:
        Path(work, "k.cl").write_text(AS_OPENCL + text)
        shape = f"{grid[0] * block[0]} {grid[1] * block[1]} 1\n{block[0]} {block[1]} 1"
        Path(work, "k.sim").write_text("\n".join(["k.cl", source.stem, shape, *map(simulated, arguments.split()), ""]))
        start = time.perf_counter()
        done = subprocess.run(
            ["oclgrind-kernel", "--num-threads", "1", "k.sim"], cwd=work, capture_output=True, check=True
        )
        if done.stderr:
            raise SystemExit(done.stderr.decode()[:2000])
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc", type=Path)
    parser.add_argument("suite", type=Path, help="the folder of the acceptance suite")
    options = parser.parse_args()
    for kernel in launches(1):
        source = options.suite / "c" / f"{kernel}.c"
        one, two = (ours(options.gpuc, source, 1024, threads) for threads in (1, 2))
        # A difference of two sizes leaves out Oclgrind's compiling.
        theirs = oclgrind(source, 17) - oclgrind(source, 1)
        ratio = theirs / ours(options.gpuc, source, 16, 1)
        print(f"{kernel:12} two cores {one / two:4.2f} x as fast   Oclgrind takes {ratio:5.0f} x our time")


if __name__ == "__main__":
    main()
