#!/usr/bin/env python3
"""Gives the checker ptxas's code for the kernels of its catalogue, and for the acceptance suite.

No correct kernel may be reported. The faulty ones that are found are counted: a cubin has no gaps between variables
and no notes, and an optimiser may have removed the fault.
"""

import argparse
import itertools
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from cubins import arguments, assemble, vendor

SUITE = Path(vendor.__file__).parent
CATALOGUE = SUITE.parents[1] / "suite" / "check"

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
        return complaints
    (work / "k.ptx").unlink()
    command = [options.gpuc, "run", work / "k.cubin", *words, "--check", "--timeout", "20", "--error-format", "short"]
    done = subprocess.run(command, capture_output=True, text=True)
    return " ".join(done.stderr.split())[:400] if done.returncode else ""


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--missed", action="store_true", help="names the faulty kernels that are not reported")
    options = parser.parse_args()
    found: list[bool] = []
    clean: list[bool] = []
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        for arch, level in itertools.product(options.arch, options.levels):
            for kernel in itertools.chain(catalogued(work), accepted(work)):
                text, is_faulty = report(options, kernel, arch, level, work), kernel[2]
                (found if is_faulty else clean).append(bool(text) == is_faulty)
                if bool(text) != is_faulty and (options.missed or not is_faulty):
                    print(f"{'missed' if is_faulty else 'FAIL'} [{arch} -O{level}] {kernel[0].name} {text}", flush=True)
    print(f"checked: {sum(clean)} of {len(clean)} correct kernels pass")
    print(f"checked: {sum(found)} of {len(found)} faulty kernels are reported")
    return int(not all(clean) or not any(found))


if __name__ == "__main__":
    sys.exit(main())
