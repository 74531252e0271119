#!/usr/bin/env python3
"""Compares gpuc with Free Pascal, on random programs and on the checks in tests/suite/pascal/programs."""

import argparse
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from programs import Unit

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import routes  # noqa: E402

ROUTES = ["-O0", "-O3", "-arch sm_20 -O0", "-arch sm_20 -O3"]
THREADS, BATCH = 4, 50
SUITE = Path(__file__).resolve().parents[2] / "suite" / "pascal"


class Refused(Exception):
    pass


def free_pascal(text: str, work: Path) -> list[str]:
    """The words that a program prints."""
    (work / "host.pas").write_text(text)
    built = subprocess.run(
        ["fpc", "-O-", "-v0", "-ve", "host.pas"], cwd=work, capture_output=True, text=True, check=False
    )
    if built.returncode:
        raise Refused(f"Free Pascal refuses a program in {work}:\n{built.stdout}")
    return subprocess.run([work / "host"], capture_output=True, text=True, check=True, timeout=60).stdout.split()


def checksums(names: list[str], work: Path) -> dict[str, list[int]]:
    """Leaves out the units on which Free Pascal itself breaks down."""
    calls = "".join(f"for I := 0 to {THREADS - 1} do WriteLn({name}.Run(I * 7919));\n" for name in names)
    try:
        words = iter(free_pascal(f"uses {', '.join(['Math', *names])};\nvar I: LongInt;\nbegin\n{calls}end.\n", work))
    except Refused as refusal:
        crash = re.search(r"(\w+)\.pas\S* Fatal: Internal error", str(refusal))
        if not crash or crash[1] not in names:
            raise
        return checksums([name for name in names if name != crash[1]], work)
    return {name: [int(next(words)) for _ in range(THREADS)] for name in names}


def fault(gpuc: Path, name: str, route: str, expected: list[int], work: Path) -> str | None:
    kernel = "procedure Main(R: PUInt64); kernel; begin R[ThreadIdx.X] := Run(ThreadIdx.X * 7919) end;"
    (work / "main.pas").write_text(f"uses {name};\n{kernel}\n")
    flags = f"--block {THREADS} u64x{THREADS} --device cpu --threads 1 --out out --fmad=false -w --error-format short"
    try:
        command = [str(gpuc), "run", "main.pas", *flags.split(), *routes.flags(route, int(name[1:]))]
        variables = routes.environment(route)
        done = subprocess.run(command, cwd=work, capture_output=True, text=True, timeout=60, check=False, env=variables)
    except subprocess.TimeoutExpired:
        return "no answer in 60 s"
    if done.returncode:
        return f"refused: {done.stderr.strip()[:300]}"
    got = struct.unpack(f"<{THREADS}Q", (work / "out" / "arg0.npy").read_bytes()[-8 * THREADS :])
    return None if list(got) == expected else "wrong checksum"


def failed_checks(work: Path) -> int:
    """gpuc's own tests hold it to these programs' checks. This holds the checks to Free Pascal."""
    failures = 0
    for program in sorted((SUITE / "programs").glob("*.pas")):
        head = "{$mode delphi}{$goto on}{$coperators on} uses Math;\n" + (SUITE / "harness.inc").read_text()
        [first] = free_pascal(head + program.read_text() + "begin Run; WriteLn(FirstFailure) end.\n", work)
        if first != "0":
            print(f"FAIL {program.name}: Free Pascal fails check {first}")
            failures += 1
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc", type=Path)
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1, help="of the first program")
    routes.add_option(parser, ROUTES)
    parser.add_argument("--keep", type=Path, help="a folder for the programs that fail")
    options = parser.parse_args()
    work, wrong = Path(tempfile.mkdtemp()), set()
    failures = failed_checks(work)
    judged, next_seed = 0, options.seed
    while judged < options.count:
        batch = range(next_seed, next_seed + min(BATCH, options.count - judged))
        next_seed = batch.stop
        for seed in batch:
            (work / f"p{seed}.pas").write_text(Unit(seed).text(f"p{seed}"))
        for name, expected in checksums([f"p{seed}" for seed in batch], work).items():
            judged += 1
            for route in options.routes:
                if problem := fault(options.gpuc.resolve(), name, route, expected, work):
                    print(f"FAIL {name} [{route}] {problem}", flush=True)
                    wrong.add(name)
            if name in wrong and options.keep:
                options.keep.mkdir(parents=True, exist_ok=True)
                shutil.copy(work / f"{name}.pas", options.keep)
    shutil.rmtree(work)
    print(f"{options.count - len(wrong)} of {options.count} programs give Free Pascal's result on every route")
    print(f"Free Pascal broke down on {next_seed - options.seed - judged} more")
    return 1 if wrong or failures else 0


if __name__ == "__main__":
    sys.exit(main())
