#!/usr/bin/env python3
"""Runs libcu++'s own tests, each `main` as a kernel, compiled through NVRTC's interface.

FOLDER is a copy of NVIDIA/cccl at 571f2fc3bc. A test counts if NVRTC compiles it and its PTX passes on the emulator.
None may be wrong, and 95% must be right.
"""

import argparse
import re
import shlex
import sys
import tempfile
from pathlib import Path

import suites
from suites import RIGHT, SKIPPED, WRONG, Outcome

KERNEL = """__host__ __device__ int test_main(int, char **);
#define main test_main
extern "C" __global__ void test_kernel() { if (test_main(0, nullptr)) __trap(); }
"""
WORK = Path(tempfile.gettempdir(), "gpuc-libcudacxx")


def write_options(root: Path, standard: str) -> Path:
    """Writes the options that every test has."""
    WORK.mkdir(exist_ok=True)
    (WORK / "kernel.h").write_text(KERNEL)
    folders = [root / "include", root / "test/support", suites.from_nvidia("cuda_runtime/include")]
    words = [f"-std=c++{standard}", "-arch=compute_80", "-device-int128", "-w", "-DCCCL_ENABLE_ASSERTIONS"]
    words += [f"--pre-include={WORK}/kernel.h", *(f"-I{folder}" for folder in folders)]
    (path := WORK / f"c++{standard}").write_text("\n".join(words))
    return path


def judge(options: argparse.Namespace, common: Path, test: Path) -> Outcome:
    text = test.read_text(errors="replace")
    lacking = {it.strip() for line in re.findall(r"// (?:UNSUPPORTED|XFAIL):(.*)", text) for it in line.split(",")}
    if lacking & {"nvrtc", "true", "*", f"c++{options.std}"} or "REQUIRES: long_tests" in text:
        return Outcome(SKIPPED)
    defined = " ".join(re.findall(r"// ADDITIONAL_COMPILE_DEFINITIONS:(.*)", text)).replace(",", " ").split()
    flags = [f"@{common}", *(f"-D{name}" for name in defined)]
    launch = ["test_kernel", "--block", next(iter(re.findall(r"cuda_thread_count = (\d+)", text)), "1")]

    def fails_with_nvrtc() -> bool:
        theirs = suites.compile_with_nvrtc(test, flags, only_cached=options.nvrtc == "cached")
        return theirs is not None and bool(
            theirs.returncode or suites.emulated(options, theirs.stdout, launch).returncode
        )

    if options.nvrtc == "always" and fails_with_nvrtc():
        return Outcome(SKIPPED)
    ours = suites.compile_with(options.gpuc, test, flags)
    if ours.returncode:
        outcome = suites.failure(ours)
    elif (ran := suites.emulated(options, ours.stdout, launch)).returncode:
        again = f"{shlex.join(ours.args)} >k.ptx && {options.gpuc} run k.ptx {' '.join(launch)}"
        outcome = Outcome(WRONG, suites.failure(ran).reason, again)
    else:
        return Outcome(RIGHT)
    return Outcome(SKIPPED) if fails_with_nvrtc() else outcome


def main() -> int:
    parser = suites.arguments(__doc__)
    parser.add_argument("--std", choices=["17", "20"], default="17")
    parser.add_argument(
        "--nvrtc",
        choices=["always", "failures", "cached"],
        default="failures",
        help="the tests for which NVRTC is asked whether they count; `cached` uses only its earlier answers",
    )
    options = parser.parse_args()
    root = options.folder / "libcudacxx"
    common = write_options(root, options.std)
    tests = list((root / "test/libcudacxx/std").rglob("*.pass.cpp"))
    verdicts = suites.judge_all(options, tests, lambda test: judge(options, common, test))
    counted = verdicts.total() - verdicts[SKIPPED]
    return int(counted == 0 or verdicts[WRONG] > 0 or verdicts[RIGHT] < 0.95 * counted)


if __name__ == "__main__":
    sys.exit(main())
