#!/usr/bin/env python3
"""Holds the symbols of symbols.cu, and their linkage in relocatable code, to NVRTC's.

Then nvJitLink must link two files that have the same templates, inline functions and private names.
"""

import argparse
import ctypes
import re
import sys
import tempfile
from pathlib import Path

import suites

SOURCE = Path(__file__).with_name("symbols.cu")
OPTIONS = ["-std=c++20", "-arch=compute_80", "-dc", "-default-device", "-device-int128", "-w"]
REPEATED = """inline int next() { static int n; return ++n; }
template <class T> T total = 1;
static int own; const int fixed[] = {1, 2}; namespace { int hidden; }
template <class T> __global__ void fill(T *p) { *p = next() + total<T>++; }
template __global__ void fill(float *);
static __global__ void first(int *p) { *p = own++ + fixed[*p] + hidden++; }
namespace { __global__ void second(int *p) { *p = 2; } }
__global__ void USER(void **p) { p[0] = (void *)fill<int>; p[1] = (void *)first; p[2] = (void *)second; }"""
JIT_LINK_PTX = 2


def links(gpuc: Path) -> bool:
    api, handle = ctypes.CDLL(str(suites.from_nvidia("cu13/lib/libnvJitLink.so.13"))), ctypes.c_void_p()
    status = api.nvJitLinkCreate(ctypes.byref(handle), 1, (ctypes.c_char_p * 1)(b"-arch=sm_80"))
    with tempfile.TemporaryDirectory() as work:
        for name in "a", "b":
            (source := Path(work, f"{name}.cu")).write_text(REPEATED)
            done = suites.compile_with(gpuc, source, [*OPTIONS, f"-DUSER={name}"])
            ptx = done.stdout.encode()
            status |= done.returncode
            status |= api.nvJitLinkAddData(handle, JIT_LINK_PTX, ptx, ctypes.c_size_t(len(ptx) + 1), name.encode())
    status |= api.nvJitLinkComplete(handle)
    print("symbols: nvJitLink", "refuses" if status else "links", "two files with the same templates and private names")
    return not status


def symbols(ptx: str) -> set[str]:
    """Each definition's linkage, kind and name."""

    def is_counted(kind: str, name: str) -> bool:
        """NVRTC puts a hash in the names of what is private, and keeps constants that nothing uses."""
        return "_INTERNAL_" not in name and (kind != "global" or len(re.findall(rf"\b{name}\b", ptx)) > 1)

    found = re.findall(r"(?m)^(\.visible |\.weak )?\.(entry|func|global) +(?:\([^)]*\)|\.align \d+ \.\w+)? *(\w+)", ptx)
    return {f"{linkage}{kind} {name}" for linkage, kind, name in found if is_counted(kind, name)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc", type=Path)
    gpuc = parser.parse_args().gpuc
    ours = suites.compile_with(gpuc, SOURCE, OPTIONS)
    theirs = suites.compile_with_nvrtc(SOURCE, OPTIONS)
    if not theirs or theirs.returncode or ours.returncode:
        raise SystemExit(f"{theirs and theirs.stderr}{ours.stderr}")
    wanted, found = symbols(theirs.stdout), symbols(ours.stdout)
    for symbol in sorted(wanted ^ found, key=lambda symbol: symbol.split()[-1]):
        print("missing" if symbol in wanted else "extra  ", symbol)
    print(f"symbols: {len(wanted & found)} of {len(wanted)} are NVRTC's")
    return int(not links(gpuc) or not wanted or wanted != found)


if __name__ == "__main__":
    sys.exit(main())
