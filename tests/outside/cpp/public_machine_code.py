#!/usr/bin/env python3
"""Compiles each CUDA file that gives PTX with a kernel to machine code too, with every check of the compiler on.

FOLDER is that of public_files.py. With --spills, a kernel must not spill where ptxas's code for the same PTX does not.
"""

import argparse
import os
import re
import shlex
import sys
import tempfile
from pathlib import Path

import suites
from public_files import includes, kernels
from suites import REFUSED, RIGHT, SKIPPED, WRONG, Outcome


def spilled(report: str) -> int:
    return sum(map(int, re.findall(r"(\d+) bytes (?:of )?spill stores", report)))


def judge(options: argparse.Namespace, source: Path, counts: list[tuple[int, bool]]) -> Outcome:
    flags = [source, "-arch", options.arch, "-w", *includes(options.folder, source)]
    ptx = suites.call([options.gpuc, *flags, "-o", "-"]).stdout
    if not kernels(ptx):
        return Outcome(SKIPPED)
    ours = suites.call([options.gpuc, *flags, "--emit", "cubin", "-v", "-o", os.devnull])
    counts.append((len(kernels(ptx)), ours.returncode == 0))
    if ours.returncode:
        return suites.failure(ours)
    if options.spills and spilled(ours.stderr):
        with tempfile.NamedTemporaryFile("w", suffix=".ptx") as file:
            print(ptx, file=file, flush=True)
            ptxas = suites.from_nvidia("cuda_nvcc/bin/ptxas")
            if not spilled(suites.call([ptxas, "-v", "-arch", options.arch, file.name, "-o", os.devnull]).stderr):
                return Outcome(WRONG, f"only gpuc spills: {spilled(ours.stderr)} bytes", shlex.join(ours.args))
    return Outcome(RIGHT)


def main() -> int:
    parser = suites.arguments(__doc__)
    parser.add_argument("--arch", default="sm_90")
    parser.add_argument("--spills", action="store_true")
    options = parser.parse_args()
    os.environ["GPUC_VERIFY"] = "1"
    counts: list[tuple[int, bool]] = []
    sources = list(options.folder.rglob("*.cu"))
    verdicts = suites.judge_all(options, sources, lambda source: judge(options, source, counts))
    compiled, total = sum(count for count, is_compiled in counts if is_compiled), sum(count for count, _ in counts)
    print(f"{compiled} of {total} kernels are in the files that compile; {verdicts[REFUSED]} files are refused")
    return int(verdicts[WRONG] > 0 or compiled == 0 or compiled < 0.95 * total)


if __name__ == "__main__":
    sys.exit(main())
