#!/usr/bin/env python3
"""Builds kernels that use the toolkit's headers with nvcc, in each way that leaves no PTX, and runs them.

The ways are plain, with source lines, for debugging, linked from relocatable code, and packed in each kind of fatbin.
Each must leave the buffer that nvcc's PTX does, and a cubin must make the round trip through a listing. The checker
must find nothing in optimised code.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from cubins import Fault, arguments, launch, vendor

SOURCE = Path(__file__).with_name("toolkit.cu")
KERNELS = re.findall(r"// (--.*)\nKERNEL\((\w+)", SOURCE.read_text())
BUFFERS = "u32x1024", "u32x1024=iota"
BUILDS = {"plain": [], "lines": ["-lineinfo"], "debug": ["-G"], "linked": ["-rdc=true"]}
PACKINGS = [[f"--compress-mode={mode}"] for mode in ("none", "speed", "balance", "size")] + [["--concat"]]


def made(product: Path, tool: str, *words: str | Path) -> Path:
    if not product.exists():
        subprocess.run([vendor.toolkit(f"bin/{tool}"), *words, "-w", "-o", product], check=True)
    return product


def differences(gpuc: str, ptx: Path, image: Path, *flags: str) -> Iterator[str]:
    for words, kernel in KERNELS:
        try:
            wanted = launch(gpuc, ptx, kernel, *words.split(), *BUFFERS)
            got = launch(gpuc, image, kernel, *words.split(), *BUFFERS, *flags)
            yield "" if wanted.any() and (wanted == got).all() else f"{image.name} {kernel}: the results differ"
        except Fault as fault:
            yield f"{image.name} {kernel}: {fault}"


def round_trip(gpuc: str, cubin: Path) -> str:
    listing, again = cubin.with_suffix(".sass"), cubin.with_suffix(".again")
    for words in [cubin, "--emit", "sass", "-o", listing], [listing, "-Werror", "--emit", "cubin", "-o", again]:
        if subprocess.run([gpuc, *map(str, words)]).returncode:
            return f"{cubin.name}: the round trip fails"
    return "" if again.read_bytes() == cubin.read_bytes() else f"{cubin.name}: the round trip gives another file"


def outcomes(options: argparse.Namespace, arch: str, work: Path) -> Iterator[str]:
    for name in options.builds:
        flags = [*BUILDS[name], f"-arch={arch}"]
        ptx = made(work / f"{name}.{arch}.ptx", "nvcc", SOURCE, "-ptx", *flags)
        cubin = made(ptx.with_suffix(".cubin"), "nvcc", ptx, "-cubin", *flags)
        if name == "linked":
            yield round_trip(options.gpuc, cubin)
            cubin = made(work / f"whole.{arch}.cubin", "nvlink", f"-arch={arch}", cubin)
        yield round_trip(options.gpuc, cubin)
        yield from differences(options.gpuc, ptx, cubin, *["--check"] * (name != "debug"))


def packed(options: argparse.Namespace, work: Path) -> Iterator[str]:
    """Each fatbin is of one kernel, and stands after another fatbin, as in a host program."""
    (work / "first.cu").write_text("__global__ void first() {}")
    (work / "second.cu").write_text("__global__ void second(unsigned *out) { out[threadIdx.x] = 3 * threadIdx.x; }")
    first = made(work / "first.fatbin", "nvcc", work / "first.cu", "-fatbin")
    ptx = made(work / "second.ptx", "nvcc", work / "second.cu", "-ptx")
    for number, packing in enumerate(PACKINGS):
        flags = ["-fatbin", "-gencode=arch=compute_75,code=[sm_80,sm_86,sm_90]", "-Xfatbin=-compress-all", *packing]
        second = made(work / f"second{number}.fatbin", "nvcc", ptx, *flags)
        (work / "both.fatbin").write_bytes(first.read_bytes() + second.read_bytes())
        result = launch(options.gpuc, work / "both.fatbin", "second", "--block", "4", "u32x4")
        yield "" if list(result) == [0, 3, 6, 9] else f"{packing}: the result is {result}"


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--builds", type=lambda text: text.split(","), default=",".join(BUILDS), help="with commas")
    parser.add_argument("--keep", type=Path, help="a folder that keeps what nvcc made between runs")
    options, faults = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        work = (options.keep or Path(scratch)).resolve()
        work.mkdir(exist_ok=True)
        for group in packed(options, work), *(outcomes(options, arch, work) for arch in options.arch):
            for fault in group:
                faults.append(fault)
                if fault:
                    print(f"FAIL {fault}", flush=True)
    print(f"toolkit: {faults.count('')} passed, {len(faults) - faults.count('')} failed")
    return int(any(faults))


if __name__ == "__main__":
    sys.exit(main())
