#!/usr/bin/env python3
"""Runs programs from nvcc and clang on our runtime, holds its exports to NVIDIA's, and lints its C."""

import os
import subprocess
import tempfile
from pathlib import Path

from common import ROOT, arguments, from_nvidia, run

NVIDIA = from_nvidia("cu13")
RUNTIME = ROOT / "libs/cudart"
PROGRAMS = ROOT / "tests/suite/runtime"

# clang finds no toolkit here, so the program says what its headers would.
FOR_CLANG = r"""
#define __global__ __attribute__((global))
#include <stdio.h>
struct dim3 { unsigned x, y, z; dim3(unsigned x) : x(x), y(1), z(1) {} };
extern "C" int cudaConfigureCall(dim3, dim3, size_t = 0, void * = 0), cudaMallocManaged(void *, size_t, unsigned);
extern "C" int cudaDeviceSynchronize();
__global__ void add(char amount, long *sum) { *sum += amount; }
int main() {
    long *sum;
    cudaMallocManaged(&sum, 8, 1);
    *sum = 40;
    add<<<1, 1>>>(2, sum);
    int status = cudaDeviceSynchronize();
    printf("%d %ld", status, *sum);
}
"""

LACKING = """
#include <stdio.h>
int cudaGraphicsMapResources(void), cudaGetLastError(void);
int main(void) {
    printf("%d ", cudaGraphicsMapResources());
    printf("%d ", cudaGraphicsMapResources());
    printf("%d", cudaGetLastError());
}
"""


def exports(library: Path) -> set[str]:
    return {line.split()[-1] for line in run("nm", "-D", "--defined-only", library).splitlines()}


def attempt(*words: str | Path, **variables: str) -> tuple[int, str, str]:
    done = subprocess.run(words, env={**os.environ, **variables}, capture_output=True, text=True, timeout=120)
    return done.returncode, done.stdout, done.stderr


def check_nvcc(gpuc: Path, work: Path, libraries: Path) -> None:
    run(NVIDIA / "bin/nvcc", "-w", "-c", PROGRAMS / "calls.cu", "-o", work / "calls.o")
    run("g++", work / "calls.o", libraries / "libcudart_static.a", "-o", work / "static")
    run("g++", work / "calls.o", libraries / "libcudart.so.13", f"-Wl,-rpath,{libraries}", "-o", work / "shared")
    run("g++", work / "calls.o", NVIDIA / "lib/libcudart_static.a", "-o", work / "theirs")
    assert run(gpuc, "exec", "--", work / "static") == "right\n"
    found = attempt(work / "shared", PATH=str(gpuc.parent))
    assert found == (0, "right\n", "gpuc: there is no NVIDIA driver, so this program runs on the emulator\n"), found
    status, _, said = attempt(work / "static", PATH="")
    assert status == 1 and "no `gpuc` on PATH" in said, said
    status, _, said = attempt(gpuc, "exec", "--", work / "theirs")
    assert status == 1 and said.count("rebuild it with `gpuc nvcc`") == 1, said


def check_clang(gpuc: Path, work: Path, libraries: Path) -> None:
    (work / "add.cu").write_text(FOR_CLANG)
    clang = "clang++", "-w", "-nocudainc", "-nocudalib", "--cuda-path=none", "--cuda-gpu-arch=sm_75", "add.cu"
    run(*clang, "--cuda-device-only", "-S", "-o", "add.ptx", folder=work)
    run(NVIDIA / "bin/fatbinary", "--create=add.fatbin", "--image3=kind=ptx,sm=75,file=add.ptx", folder=work)
    run(*clang, "--cuda-host-only", "-c", "-Xclang", "-fcuda-include-gpubinary", "-Xclang", "add.fatbin", folder=work)
    run("clang++", "add.o", libraries / "libcudart_static.a", "-o", "add", folder=work)
    assert run(gpuc, "exec", "--", work / "add") == "0 42"


def check_exports(work: Path, libraries: Path) -> None:
    missing = exports(NVIDIA / "lib/libcudart.so.13") - exports(libraries / "libcudart.so.13")
    assert not missing, missing
    (work / "lacking.c").write_text(LACKING)
    run("cc", "lacking.c", libraries / "libcudart_static.a", "-lpthread", "-ldl", "-lrt", "-o", "lacking", folder=work)
    found = attempt(work / "lacking")
    assert found == (0, "801 801 801", "gpuc: error: this CUDA runtime has no `cudaGraphicsMapResources`\n"), found


def lint() -> None:
    sources = sorted(RUNTIME.glob("runtime/**/*.c"))
    flags = "-D_GNU_SOURCE", f"-I{RUNTIME / 'include'}"
    run("clang", "-std=c11", "-fsyntax-only", "-Wall", "-Wextra", "-Wshadow", "-Werror", *flags, *sources)
    # Reading CUDA's headers for each file would make this many times slower.
    run("cppcheck", "--quiet", "--std=c11", "--enable=warning,portability", "--error-exitcode=1", flags[0], *sources)


def main() -> None:
    gpuc = arguments(__doc__).parse_args().gpuc
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        run(gpuc, "toolkit", work / "toolkit")
        libraries = work / "toolkit/lib64"
        check_nvcc(gpuc, work, libraries)
        check_clang(gpuc, work, libraries)
        check_exports(work, libraries)
    lint()
    print("programs from nvcc and clang run on our runtime")


if __name__ == "__main__":
    main()
