#!/usr/bin/env python3
"""Checks that the public CUDA files which an earlier gpuc compiles still compile, and still have all their kernels.

FOLDER holds copies of these repositories, each under its own name:
  NVIDIA/cuda-samples c94ff366, yuhc/gpu-rodinia 9c10d3e, sgrauerg/polybenchGpu 5584aaa, karpathy/llm.c f1e2ace,
  siboehm/SGEMM_CUDA 60cba6f
"""

import argparse
import re
import shlex
import sys
from pathlib import Path

import suites
from suites import REFUSED, RIGHT, SKIPPED, WRONG, Outcome

INCLUDED = ["cuda-samples/Common", "SGEMM_CUDA/src"]


def kernels(ptx: str) -> set[str]:
    return set(re.findall(r"\.entry\s+([\w$]+)", ptx))


def includes(root: Path, source: Path) -> list[str]:
    folders = [root / name for name in INCLUDED] + [source.parent / "inc", source.parent.parent / "inc"]
    return [f"-I{folder}" for folder in folders if folder.is_dir()]


def judge(options: argparse.Namespace, source: Path) -> Outcome:
    flags = [source, "-arch", "sm_90", "-w", "-o", "-", *includes(options.folder, source)]
    earlier = suites.call([options.earlier, *flags])
    ours = suites.call([options.gpuc, *flags])
    if ours.returncode:
        outcome = suites.failure(ours)
        return Outcome(SKIPPED) if earlier.returncode and outcome.verdict == REFUSED else outcome
    if lost := kernels(earlier.stdout) - kernels(ours.stdout):
        return Outcome(WRONG, f"a kernel is gone: `{min(lost)}`", shlex.join(ours.args))
    return suites.assembled(ours.stdout, ours) if options.ptxas else Outcome(RIGHT)


def main() -> int:
    parser = suites.arguments(__doc__)
    parser.add_argument("earlier", type=Path, help="the earlier gpuc")
    parser.add_argument("--ptxas", action="store_true", help="ptxas must accept the PTX")
    options = parser.parse_args()
    verdicts = suites.judge_all(options, list(options.folder.rglob("*.cu")), lambda source: judge(options, source))
    return int(verdicts[WRONG] + verdicts[REFUSED] > 0 or verdicts[RIGHT] == 0)


if __name__ == "__main__":
    sys.exit(main())
