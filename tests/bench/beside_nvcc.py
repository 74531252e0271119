#!/usr/bin/env python3
"""Times whole builds by gpuc nvcc and by NVIDIA's nvcc, in turns, and says how much of gpuc's is the host compiler's.

Each figure is the least of the runs. The host compiler's share is of processor time, taken from a wrapper around it.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGETS = {"vector_add": 4.0, "thrust_basics": 2.5}

WRAPPER = """#!/bin/bash
TIMEFORMAT='%U %S'
{{ time {compiler} "$@" 2>&3; }} 3>&2 2>>{log}
"""


def timed(words: list[str], folder: Path) -> tuple[float, float]:
    """The seconds on the clock, and those of the processor."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(words, cwd=folder, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gpuc", type=lambda text: str(Path(text).resolve()))
    parser.add_argument("nvcc", type=lambda text: Path(text).resolve())
    parser.add_argument("programs", type=lambda text: Path(text).resolve(), help="the acceptance programs' folder")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    toolkit = options.nvcc.parent.parent
    os.environ["NVCC_APPEND_FLAGS"] = f"-I{toolkit / 'include/cccl'}"
    is_met = True
    for name, target in TARGETS.items():
        with tempfile.TemporaryDirectory() as text:
            work = Path(text)
            shutil.copy(options.programs / name / f"{name}.cu", work)
            flags = (options.programs / name / "build").read_text().split()[1:]
            ours, theirs = [options.gpuc, "nvcc", *flags], [str(options.nvcc), *flags, f"-L{toolkit / 'lib'}"]
            wrapper = work / "g++"
            wrapper.write_text(WRAPPER.format(compiler=shutil.which("g++"), log=work / "log"))
            wrapper.chmod(0o755)
            whole = timed([*ours, "-ccbin", str(wrapper)], work)[1]
            hosts = sum(map(float, (work / "log").read_text().split()))
            pairs = [(timed(ours, work)[0], timed(theirs, work)[0]) for _ in range(options.runs)]
        own, other = (min(times) for times in zip(*pairs, strict=True))
        print(f"{name}: gpuc {own:.2f} s, nvcc {other:.2f} s, {other / own:.1f} times as fast (target {target})")
        print(f"  {hosts / whole:.0%} of gpuc's is the host compiler's")
        is_met &= other / own >= target
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
