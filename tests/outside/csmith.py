#!/usr/bin/env python3
"""Runs Csmith's random C programs through PTX and machine code, at -O0 and -O3, and compares with gcc's checksum."""

import argparse
import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

import routes

HEADERS = "-I/usr/include/csmith"
ROUTES = ["-O3", "-O0", "-arch sm_20 -O3", "-arch sm_20 -O0"]
# Some of Csmith's programs never end. One that takes gcc's code this long is passed over.
NATIVE_SECONDS = 0.25


def checksum_by_gcc(seed: int, folder: Path, *flags: str) -> str | None:
    """Leaves the program in `folder`, with the answer beside it for the next run."""
    source, answer, program = (folder / f"{seed}.{kind}" for kind in ("c", "answer", "native"))
    if not answer.exists():
        subprocess.run(["csmith", "--seed", str(seed), "--no-argc", *flags, "-o", source], check=True, cwd=folder)
        subprocess.run(["gcc", "-w", "-O0", HEADERS, source, "-o", program], check=True)
        try:
            answer.write_bytes(subprocess.run([program], capture_output=True, timeout=NATIVE_SECONDS).stdout)
        except subprocess.TimeoutExpired:
            answer.write_text("")
        program.unlink()
    return answer.read_text().strip() or None


def fault_of(gpuc: str, source: Path, route: str, seed: int, expected: str) -> str | None:
    command = [gpuc, "run", str(source), "main", HEADERS, "-w", "--device", "cpu", "--error-format", "short"]
    command += ["--timeout", "300", *routes.flags(route, seed)]
    done = subprocess.run(command, capture_output=True, text=True, env=routes.environment(route))
    if done.returncode:
        return " ".join(done.stderr.split())[:300]
    return None if expected in done.stdout.splitlines() else f"gave {done.stdout.split()}, not {expected}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc")
    parser.add_argument("--count", type=int, default=1000, help="how many programs that end")
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the programs between runs")
    routes.add_option(parser, ROUTES)
    options = parser.parse_args()
    failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(exist_ok=True)
        answers = ((seed, checksum_by_gcc(seed, folder)) for seed in itertools.count(options.first))
        for seed, expected in itertools.islice(((seed, sum) for seed, sum in answers if sum), options.count):
            source = folder / f"{seed}.c"
            faults = {route: fault_of(options.gpuc, source, route, seed, expected) for route in options.routes}
            for route, fault in faults.items():
                if fault:
                    print(f"FAIL seed {seed} [{route}] {fault}", flush=True)
            failed += any(faults.values())
    print(f"csmith: {options.count - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
