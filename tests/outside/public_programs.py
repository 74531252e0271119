#!/usr/bin/env python3
"""Builds public CUDA programs with their own build files, unchanged, and runs those that check themselves.

FOLDER is a copy, which the builds write into, of one of these repositories:
  samples    NVIDIA/cuda-samples c94ff366. Those that use a library beyond the runtime, Thrust and CUB are left out.
  polybench  sgrauerg/polybenchGpu 5584aaa
  rodinia    yuhc/gpu-rodinia 9c10d3e. It has no inputs, so its programs are only built. Its cfd needs the samples'
             Common folder: put that in NVCC_APPEND_FLAGS with -I.
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

OTHER_LIBRARIES = re.compile(
    r"CUDA::(?!cudart)|CUDA_cuda_|find_package\((?!CUDAToolkit|OpenMP|Threads)"
    r"|(?i:vulkan|egl|d3d|nvsci|nvrtc|cudla|nvvm|nvjitlink|DynlinkJIT)"
)

# PolyBench takes its sizes from macros, and its own suit a card. Some of its grids need a multiple of 256.
POLYBENCH_SIZES = "N NI NJ NK NL NM NX NY M"
Result = tuple[str, str, str]


def call(words: list[str], folder: Path, seconds: int, **variables: str) -> tuple[int, str]:
    """The limit is on processor time, so that other work on the machine changes no verdict."""
    try:
        done = subprocess.run(
            ["prlimit", f"--cpu={seconds}:{seconds + 5}", "--core=0", *words],
            cwd=folder,
            env={**os.environ, **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=10 * seconds,
        )
    except subprocess.TimeoutExpired:
        return 124, ""
    return 124 if done.returncode == -signal.SIGXCPU else done.returncode, (done.stdout + done.stderr).decode(
        errors="replace"
    )


def first_error(said: str) -> str:
    lines = said.splitlines() or [""]
    found = (at for at, line in enumerate(lines) if re.search(r"error|undefined|cannot find|\*\*\*|FAIL", line))
    at = next(found, len(lines) - 1)
    return " ".join(" ".join(lines[at : at + 2]).split())[:260]


def chosen(options: argparse.Namespace, folders: Iterator[Path]) -> list[Path]:
    return [folder for folder in sorted(folders) if re.search(options.only, str(folder))]


def samples(options: argparse.Namespace, _: Path) -> Iterator[Result]:
    def rules(folder: Path) -> str:
        return (folder / "CMakeLists.txt").read_text()

    folders = chosen(options, (path.parent for path in options.folder.glob("Samples/[0-6]*/*/CMakeLists.txt")))
    folders = [folder for folder in folders if not OTHER_LIBRARIES.search(rules(folder) + folder.name)]
    # One project around the chosen samples lets CMake examine the compiler only once.
    build = options.folder / "build"
    build.mkdir(exist_ok=True)
    lines = ["cmake_minimum_required(VERSION 3.20)", "project(chosen C CXX CUDA)", "find_package(CUDAToolkit)"]
    lines += [f'add_subdirectory("{folder}" {folder.name})' for folder in folders]
    (build / "CMakeLists.txt").write_text("\n".join(lines))
    status, said = call(["cmake", ".", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release"], build, 1200)
    if status:
        raise SystemExit(said[-2000:])
    for folder in folders:
        programs = re.findall(r"add_executable\((\w+)", rules(folder))
        status, said = call(["ninja", "-j1", f"{folder.name}/all"], build, 1200)
        if status:
            yield folder.name, "not built", first_error(said.replace("FAILED", ""))
            continue
        status, said = call([str(build / folder.name / programs[0])], folder, options.seconds, GPUC_ARCH=options.arch)
        verdict = {0: "right", 2: "waived", 124: "too slow"}.get(status, "FAILED")
        yield folder.name, verdict, "" if verdict in ("right", "too slow") else first_error(said)


def polybench(options: argparse.Namespace, _: Path) -> Iterator[Result]:
    sizes = " ".join(f"-D{name}={options.size}" for name in POLYBENCH_SIZES.split()) + " -DTSTEPS=4 -DTMAX=4"
    for folder in chosen(options, (path.parent for path in options.folder.glob("CUDA/*/Makefile"))):
        status, said = call(["make"], folder, 600, NVCC_APPEND_FLAGS=sizes)
        if status:
            yield folder.name, "not built", first_error(said)
            continue
        status, said = call([str(next(folder.glob("*.exe")))], folder, options.seconds)
        misses = re.search(r"(?:Percent|misses): (\d+)", said)
        is_right = status == 0 and misses and misses[1] == "0"
        verdict = "right" if is_right else "too slow" if status == 124 else "FAILED"
        yield folder.name, verdict, misses[0] if misses and not is_right else ""


def rodinia(options: argparse.Namespace, toolkit: Path) -> Iterator[Result]:
    for folder in chosen(options, (path.parent for path in options.folder.glob("cuda/*/[Mm]akefile"))):
        status, said = call([str(options.gpuc), "exec", "--", "make", f"CUDA_DIR={toolkit}"], folder, 600)
        yield folder.name, "not built" if status else "built", first_error(said) if status else ""


def main() -> int:
    suites = {suite.__name__: suite for suite in (samples, polybench, rodinia)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gpuc", type=lambda text: Path(text).resolve())
    parser.add_argument("suite", choices=suites)
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("--only", default="", help="a pattern that the programs' folders must have")
    parser.add_argument("--seconds", type=int, default=600, help="the processor time that a program may take")
    parser.add_argument("--size", type=int, default=256, help="each dimension of PolyBench's arrays")
    parser.add_argument("--arch", default="sm_90", help="the emulated card of the samples")
    options = parser.parse_args()
    # CMake keeps the compiler's path, so the toolkit stays in one place from run to run.
    toolkit = Path(tempfile.gettempdir(), "gpuc-public-toolkit")
    subprocess.run([options.gpuc, "toolkit", toolkit], check=True)
    os.environ["PATH"] = os.pathsep.join([str(toolkit / "bin"), str(options.gpuc.parent), os.environ["PATH"]])
    verdicts = Counter[str]()
    for name, verdict, reason in suites[options.suite](options, toolkit):
        verdicts[verdict] += 1
        print(f"{verdict}: {name} {reason}".strip(), flush=True)
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()))
    return int(set(verdicts) - {"right", "built"} != set() or not verdicts)


if __name__ == "__main__":
    sys.exit(main())
