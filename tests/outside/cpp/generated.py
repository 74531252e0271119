#!/usr/bin/env python3
"""Compiles the sources that a client library has generated, through NVRTC's interface. Every one must compile.

FOLDER holds pairs of files, NAME.cu and NAME.options, as cupy_calls.py and warp_sources.py write them.
"""

import argparse
import sys
from pathlib import Path

import suites
from suites import RIGHT, Outcome


def judge(options: argparse.Namespace, source: Path) -> Outcome:
    ours = suites.compile_with(options.gpuc, source, [f"@{source.with_suffix('.options')}"], 600)
    if ours.returncode:
        return suites.failure(ours)
    return suites.assembled(ours.stdout, ours) if options.ptxas else Outcome(RIGHT)


def main() -> int:
    parser = suites.arguments(__doc__)
    parser.add_argument("--ptxas", action="store_true", help="ptxas must accept the PTX")
    options = parser.parse_args()
    verdicts = suites.judge_all(options, list(options.folder.glob("*.cu")), lambda source: judge(options, source))
    return int(not 0 < verdicts[RIGHT] == verdicts.total())


if __name__ == "__main__":
    sys.exit(main())
