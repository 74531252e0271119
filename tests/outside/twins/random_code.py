#!/usr/bin/env python3
"""Assembles Csmith's programs and random divergent kernels with ptxas, and compares each cubin's result with its PTX's.

The seeds take the architectures in turn. A program's PTX is gpuc's, and must also give gcc's checksum. A kernel's PTX
is NVRTC's.
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from cubins import Fault, arguments, assemble, launch, vendor

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import csmith  # noqa: E402
import kernels  # noqa: E402

# ptxas takes up to a minute over a program of Csmith's usual size.
SMALL = "--max-funcs", "3", "--max-block-depth", "3", "--max-array-len-per-dim", "4"
Case = tuple[Path, Callable[[Path], object], object]


def printed(gpuc: str, module: Path) -> str:
    command = [gpuc, "run", str(module), "k", "--device", "cpu", "--timeout", "300", "--error-format", "short"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise Fault(" ".join(done.stderr.split())[:400])
    return done.stdout.strip()


def program(gpuc: str, seed: int, folder: Path) -> Case | None:
    """The PTX, how to run it or its cubin, and what that must give."""
    checksum, source = csmith.checksum_by_gcc(seed, folder, *SMALL), folder / f"program{seed}.ptx"
    if checksum and not source.exists():
        wrapper = folder / "wrapper.c"
        wrapper.write_text(f'#define main program\n#include "{seed}.c"\n__global__ void k(void) {{ program(); }}\n')
        level = "-O0" if seed % 4 == 0 else "-O3"
        subprocess.run([gpuc, wrapper, csmith.HEADERS, "-w", level, "-arch", "sm_75", "-o", source], check=True)
    return (source, lambda module: printed(gpuc, module), checksum) if checksum else None


def kernel(gpuc: str, seed: int, folder: Path) -> Case:
    source = folder / f"kernel{seed}.ptx"
    if not source.exists():
        source.write_bytes(vendor.nvrtc(kernels.Writer(seed).program()))

    def result(module: Path) -> bytes:
        return launch(gpuc, module, "--block", "80", "u32x641=iota", "3").tobytes()

    return source, result, result(source)


def passes(options: argparse.Namespace, case: Case, arch: str) -> bool:
    source, result, expected = case
    problems = []
    for level in options.levels:
        cubin = source.with_suffix(f".{arch}.O{level}.cubin")
        if not cubin.exists():
            if complaints := assemble(options.ptxas, source, arch, f"-O{level}"):
                raise SystemExit(complaints)
            source.with_suffix(".cubin").rename(cubin)
        try:
            problems += [f"{cubin.name} differs"] * (result(cubin) != expected)
        except Fault as fault:
            problems.append(f"{cubin.name}: {fault}")
    for problem in problems:
        print(f"FAIL {problem}", flush=True)
    return not problems


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--programs", type=int, default=1000)
    parser.add_argument("--kernels", type=int, default=500)
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the PTX and the cubins between runs")
    options, failed = parser.parse_args(), 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(exist_ok=True)
        for name, make, count in ("kernels", kernel, options.kernels), ("programs", program, options.programs):
            cases = ((seed, make(options.gpuc, seed, folder)) for seed in itertools.count(options.first))
            usable = ((case, options.arch[seed % len(options.arch)]) for seed, case in cases if case)
            passed = sum(passes(options, case, arch) for case, arch in itertools.islice(usable, count))
            print(f"{name}: {passed} passed, {count - passed} failed", flush=True)
            failed += count - passed
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
