#!/usr/bin/env python3
"""Random C++ in which each function notes that it ran, so that a wrong overload, copy or destructor shows.

A case counts if g++ and clang both take it, and leave the same notes. gpuc must then leave those too.
"""

import argparse
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import choices
import constraints
import lifetimes
import numpy

# Each gives one line: declarations, and a function `run`.
KINDS: dict[str, Callable[[random.Random], str]] = {**choices.KINDS, **constraints.KINDS, **lifetimes.KINDS}
CASES, NOTES = 200, 256
HEAD = f"""#ifndef __CUDACC__
#define __device__
#define __global__
#define __noinline__
#endif
#define D __device__
D int *notes;
D inline void note(int what) {{ if (++notes[0] < {NOTES}) notes[notes[0]] = what; }}
{choices.HEAD}"""
# The kinds that need C++20. The others are C++17.
IN_CPP20 = ["concepts", "constants", "variants"]
HOST_MAIN = f"""extern "C" long write(int, void *, unsigned long);
int all[{CASES * NOTES}]; int main() {{ k(all); write(1, all, sizeof all); }}"""
# Copies that the standard lets a compiler leave out are left in, as in gpuc.
JUDGES = [["g++", "-fmax-errors=0"], ["clang", "-ferror-limit=0", "--driver-mode=g++"]]
STRICT = ["-xc++", "-fno-rtti", "-pedantic-errors", "-fno-exceptions", "-fno-elide-constructors"]


def source(kind: str, cases: dict[int, str]) -> str:
    """Case N is on line 1000 + N."""
    lines = "".join(f"#line {1000 + n}\nnamespace c{n} {{ {text} }}\n" for n, text in cases.items())
    calls = "".join(f"notes = all + {n * NOTES}; c{n}::run();" for n in cases)
    head = HEAD + constraints.HEAD * (kind in constraints.KINDS)
    return f'{head}{lines}#line 1\nextern "C" __global__ void k(int *all) {{ {calls} }}\n'


def standard(kind: str) -> str:
    return "-std=c++20" if kind in IN_CPP20 else "-std=c++17"


def notes_of(numbers: numpy.ndarray) -> list[list[int]]:
    return [row[1 : row[0] + 1].tolist() for row in numbers.reshape(CASES, NOTES)]


def judged(kind: str, cases: dict[int, str], work: Path) -> dict[int, list[int]]:
    """The notes of each case on which the judges agree."""
    cases, results = dict(cases), []
    for judge in JUDGES:
        command = [*judge, *STRICT, standard(kind), "-", "-o", str(work / "host")]
        while (
            built := subprocess.run(command, input=source(kind, cases) + HOST_MAIN, capture_output=True, text=True)
        ).returncode:
            faulty = {
                int(it) - 1000 for it in re.findall(r":(1\d\d\d):\d+: +(?:error|internal|required from)", built.stderr)
            }
            assert faulty, built.stderr
            cases = {n: text for n, text in cases.items() if n not in faulty}
        results.append(notes_of(numpy.frombuffer(subprocess.check_output([work / "host"]), numpy.int32)))
    return {n: results[0][n] for n in cases if results[0][n] == results[1][n]}


def on_emulator(gpuc: str, kind: str, cases: dict[int, str], work: Path) -> dict[int, list[int] | str]:
    """Each case's notes, or the reason why it is refused."""
    cases, outcomes = dict(cases), dict[int, list[int] | str]()
    words = [
        gpuc,
        "run",
        "k.cu",
        "-w",
        standard(kind),
        "--error-format",
        "short",
        "--device",
        "cpu",
        f"i32x{CASES * NOTES}",
    ]
    while True:
        (work / "k.cu").write_text(text := source(kind, cases))
        done = subprocess.run([*words, "--out", "."], cwd=work, capture_output=True, text=True)
        if done.returncode == 0 and (work / "arg0.npy").exists():
            notes = notes_of(numpy.load(work / "arg0.npy"))
            return outcomes | {n: notes[n] for n in cases}
        lines, errors = text.splitlines(), re.findall(r"^k.cu:(\d+):\d+: (.*)", done.stderr, re.MULTILINE)
        owners = ((re.match(r"namespace c(\d+)", lines[int(line) - 1]), message) for line, message in reversed(errors))
        refused = {int(owner[1]): message for owner, message in owners if owner}
        if not refused or "internal" in done.stderr:
            raise SystemExit(f"gpuc ended with status {done.returncode}, no results and no case named: {done.stderr}")
        outcomes |= refused
        cases = {n: text for n, text in cases.items() if n not in refused}


def verdict_on(outcome: list[int] | str, expected: list[int]) -> str:
    if isinstance(outcome, str):
        return "refused"
    return "right" if outcome == expected else "wrong"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("kinds", nargs="*", default=list(KINDS), help=f"of {', '.join(KINDS)}")
    parser.add_argument("--count", type=int, default=50, help="files of each kind")
    parser.add_argument("--cases", type=int, default=CASES, help=f"in each file, {CASES} at most")
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    options, is_right = parser.parse_args(), True
    # The functions do not read their parameters, so only the IR's verifier sees a wrong argument.
    os.environ["GPUC_VERIFY"] = "1"
    for kind in options.kinds:
        verdicts = Counter[str]()
        for seed in range(options.first, options.first + options.count):
            chance = random.Random(seed)
            cases = {n: KINDS[kind](chance) for n in range(min(options.cases, CASES))}
            with tempfile.TemporaryDirectory() as work:
                expected = judged(kind, cases, Path(work))
                found = on_emulator(options.gpuc, kind, {n: cases[n] for n in expected}, Path(work))
            for n, outcome in found.items():
                verdict = verdict_on(outcome, expected[n])
                verdicts[verdict] += 1
                if verdict != "right":
                    print(f"{verdict.upper()} seed {seed}: {outcome}, not {expected[n]}: {cases[n]}", flush=True)
        print(f"{kind}:", ", ".join(f"{verdicts[it]} {it}" for it in ("right", "refused", "wrong")))
        is_right &= verdicts["wrong"] == verdicts["refused"] == 0 and verdicts["right"] > 0
    return int(not is_right)


if __name__ == "__main__":
    sys.exit(main())
