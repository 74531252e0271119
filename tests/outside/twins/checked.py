#!/usr/bin/env python3
"""Gives the checker ptxas's code for the kernels of its catalogue, and for the acceptance suite.

No correct kernel may be reported, and each faulty one must be, unless machine code cannot show its fault.
"""

import argparse
import itertools
import runpy
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from cubins import arguments, assemble, vendor

SUITE = Path(vendor.__file__).parent
CATALOGUE = SUITE.parents[1] / "suite" / "check"

# The faults that optimised machine code may not show, by their cause.
HIDDEN = {
    "an optimiser removes the access": "unused.c fixed.c",
    "an optimiser gives the variable a value": "sum.c path.c flag.cu field.cu result.c printed.c total.pas result.pas",
    "nothing marks where a variable's life starts": "frame.c later_turn.c later_record.c later_array.c",
    "the neighbouring array starts where this one ends": "local.c local.pas shared.pas constant.cu",
    "there is no instruction that divides": "zero.c wide_remainder.c overflow.c wide_overflow.c",
    "going around the last barrier looks like a return": "to_the_end.c trips.cu",
    "a vote has no mask": "left_out.cu",
    "all threads have the same local addresses": "foreign.cu shuffled.cu",
}

# A source, the words of its launch, and whether it is faulty.
Kernel = tuple[Path, list[str], bool]


def catalogued(work: Path) -> Iterator[Kernel]:
    for path in sorted(CATALOGUE.glob("*.txt")):
        for case in path.read_text()[3:].split("\n== "):
            head, *lines = case.splitlines()
            command, *expected = head.removesuffix(" | PTX only").split(" | ")
            name, *words = command.split()
            if name.endswith(".ptx") or any(word in words for word in ("-arch", "-O0", "-m32")):
                continue
            for left_out in ["*-", "+"] if expected else ["*-"]:
                (work / name).write_text("".join(f"{'' if line[:1] in left_out else line[1:]}\n" for line in lines))
                yield work / name, words, left_out == "+"


def accepted(work: Path) -> Iterator[Kernel]:
    runpy.run_path(str(SUITE / "cases.py"))
    launch_words = runpy.run_path(str(SUITE / "run.py"))["launch_words"]
    for case in sys.modules["launch"].CASES:
        if "ptxas" not in case.skip:
            yield case.source, [case.kernel, *map(str, launch_words(case.make(np.random.default_rng(1)), work))], False


def report(options: argparse.Namespace, kernel: Kernel, arch: str, level: str, work: Path) -> str:
    source, words, _ = kernel
    subprocess.run([options.gpuc, source, "-w", "-lineinfo", "-arch", arch, "-o", work / "k.ptx"], check=True)
    if complaints := assemble(options.ptxas, work / "k.ptx", arch, f"-O{level}", "-lineinfo"):
        raise SystemExit(complaints)
    (work / "k.ptx").unlink()
    command = [options.gpuc, "run", work / "k.cubin", *words, "--check", "--timeout", "20", "--error-format", "short"]
    done = subprocess.run(command, capture_output=True, text=True)
    return " ".join(done.stderr.split())[:400] if done.returncode else ""


def main() -> int:
    options = arguments(__doc__).parse_args()
    causes = {name: cause for cause, names in HIDDEN.items() for name in names.split()}
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        for arch, level in itertools.product(options.arch, options.levels):
            for kernel in itertools.chain(catalogued(work), accepted(work)):
                name, is_faulty, text = kernel[0].name, kernel[2], report(options, kernel, arch, level, work)
                if bool(text) == is_faulty:
                    counts["faulty kernels are reported" if is_faulty else "correct kernels pass"] += 1
                elif is_faulty and name in causes:
                    counts[f"are missed, since {causes[name]}"] += 1
                else:
                    counts["fail"] += 1
                    print(f"FAIL [{arch} -O{level}] {name} {text or 'is not reported'}", flush=True)
    for outcome, count in counts.most_common():
        print(f"checked: {count} {outcome}")
    return int("fail" in counts or not counts)


if __name__ == "__main__":
    sys.exit(main())
