#!/usr/bin/env python3
"""Holds the symbols of symbols.cu, and their linkage in relocatable code, to NVRTC's."""

import argparse
import re
import sys
from pathlib import Path

import suites

SOURCE = Path(__file__).with_name("symbols.cu")
OPTIONS = ["-std=c++20", "-arch=compute_80", "-dc", "-default-device", "-device-int128", "-w"]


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
    ours = suites.compile_with(parser.parse_args().gpuc, SOURCE, OPTIONS)
    theirs = suites.compile_with_nvrtc(SOURCE, OPTIONS)
    if not theirs or theirs.returncode or ours.returncode:
        raise SystemExit(f"{theirs and theirs.stderr}{ours.stderr}")
    wanted, found = symbols(theirs.stdout), symbols(ours.stdout)
    for symbol in sorted(wanted ^ found, key=lambda symbol: symbol.split()[-1]):
        print("missing" if symbol in wanted else "extra  ", symbol)
    print(f"symbols: {len(wanted & found)} of {len(wanted)} are NVRTC's")
    return int(not wanted or wanted != found)


if __name__ == "__main__":
    sys.exit(main())
