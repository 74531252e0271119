#!/usr/bin/env python3
"""Runs the hardware check from the bundle that prepare.py made, and writes one report.

Each case has a process and a time limit of its own, so a fault or a hang costs only that case.
"""

from __future__ import annotations

import argparse
import itertools
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from cases import NATIVE, Case, Check
from compare import problems

BUNDLE = Path(__file__).resolve().parent
GPUC = BUNDLE / "gpuc"


class Failed(Exception):
    pass


@dataclass
class Result:
    case: Case
    verdict: str  # passed, FAILED, skipped (the card is too old for it) or UNREACHED (the time ran out)
    detail: str = ""


def execute(command: list[str], seconds: float, is_native: bool = False) -> tuple[str, str]:
    """Standard output and standard error of a command that must succeed in time."""
    program = {"gpuc": str(GPUC), "python": sys.executable}.get(command[0], command[0])
    # Files take the output, since a process that hangs in the driver would keep a pipe open.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        words, variables = [program, *command[1:]], {**os.environ, "GPUC_NATIVE": str(int(is_native))}
        process = subprocess.Popen(words, cwd=BUNDLE, env=variables, stdout=out, stderr=err, start_new_session=True)
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise Failed(f"no answer in {seconds:.1f} s") from None
        out.seek(0)
        err.seek(0)
        stdout, stderr = out.read().decode(errors="replace"), err.read().decode(errors="replace")
    if status:
        raise Failed(f"status {status}: {stderr.strip()[:2000]}")
    return stdout, stderr


def ask_card() -> tuple[str, int]:
    """The name and the architecture of the card that gpuc compiles for."""
    stdout, stderr = execute(["gpuc", "run", "programs/arch.cu"], 60)
    name = re.search(r"ran on (.*)", stderr)
    if not name or name[1] == "the emulator":
        raise Failed("there is no GPU; to try the check itself, run it under `gpuc exec`")
    return name[1], int(stdout) // 10


def runs_on(arch: str, card: int) -> bool:
    number = int(arch[3:].rstrip("a"))
    return number == card if arch.endswith("a") else number <= card


def spoil(path: Path, check: Check) -> None:
    """Changes the sign and the exponent of each value in the check's stretch."""
    npy = bytearray(path.read_bytes())
    start = 10 + int.from_bytes(npy[8:10], "little")
    for at in range(start + check.start, len(npy) if check.end is None else start + check.end):
        npy[at] ^= 0xC0
    path.write_bytes(npy)


class Session:
    def __init__(self, options: argparse.Namespace, card: int) -> None:
        self.options, self.card = options, card

    def time_left(self) -> float:
        return float(min(self.options.limit, self.options.deadline - time.monotonic()))

    def on_card(self, case: Case, *words: str) -> str:
        arch = ["-arch", case.arch if case.arch.endswith("a") else f"sm_{self.card}"] * case.is_native
        return execute([*case.command, *words, *arch], self.time_left(), case.is_native)[0]

    def judge_buffers(self, case: Case, is_spoiled: bool) -> None:
        with tempfile.TemporaryDirectory() as work:
            got, want = Path(work, "got"), BUNDLE / case.expected if case.expected else Path(work, "want")
            self.on_card(case, "--device", "gpu", "--out", str(got))
            if case.reference:
                execute([*case.reference, "--device", "cpu", "--out", str(want)], self.options.limit)
            if is_spoiled:
                spoil(got / f"arg{case.checks[-1].argument}.npy", case.checks[-1])
            found = problems(case.checks, got, want)
        if found:
            raise Failed("\n".join(found))

    def judge_output(self, case: Case, is_spoiled: bool) -> str:
        stdout = self.on_card(case) + "spoiled" * is_spoiled
        if case.prints is not None and stdout != case.prints:
            raise Failed(f"it printed {stdout[:500]!r} ({len(stdout)} characters), not {case.prints[:500]!r}")
        return stdout if case.is_timed else ""

    def run(self, case: Case) -> Result:
        if not runs_on(case.arch, self.card):
            return Result(case, "skipped", f"it needs {case.arch}")
        if case.is_native and self.card not in NATIVE:
            return Result(case, "skipped", "gpuc has no machine code for this card")
        if self.time_left() <= 0:
            return Result(case, "UNREACHED")
        is_spoiled = self.options.spoil is not None and re.search(self.options.spoil, case.name) is not None
        try:
            if not case.checks:
                return Result(case, "passed", self.judge_output(case, is_spoiled))
            self.judge_buffers(case, is_spoiled)
            return Result(case, "passed")
        except (Failed, OSError) as failure:
            return Result(case, "FAILED", str(failure))


def group_of(case: Case) -> str:
    return case.name.split("/")[0]


def in_turns(cases: list[Case]) -> list[Case]:
    """One of each group in turn, so that every group is sampled if the time runs out."""
    groups = [list(group) for _, group in itertools.groupby(cases, group_of)]
    return [case for turn in itertools.zip_longest(*groups) for case in turn if case]


def report(heading: str, results: list[Result], notes: list[str]) -> str:
    lines = [heading, ""]
    for group in dict.fromkeys(group_of(result.case) for result in results):
        verdicts = [result.verdict for result in results if group_of(result.case) == group]
        lines.append(f"{group}: " + ", ".join(f"{verdicts.count(it)} {it}" for it in sorted(set(verdicts))))
    lines += ["", *(result.detail.strip() for result in results if result.case.is_timed and result.verdict == "passed")]
    for result in sorted(results, key=lambda result: (result.verdict, result.case.name)):
        if result.verdict in ("skipped", "UNREACHED"):
            lines.append(f"{result.verdict} {result.case.name} {result.detail}")
        elif result.verdict == "FAILED":
            lines += ["", f"{result.verdict} {result.case.name}: {' '.join(result.case.command)}"]
            lines += [f"    {line}" for line in result.detail.splitlines()]
    return "\n".join([*lines, "", *notes, ""])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="run the cases whose name matches this pattern")
    parser.add_argument("--report", type=Path, default=Path("hardware-report.txt"))
    parser.add_argument("--budget", type=float, default=510, help="seconds, after which no case starts")
    parser.add_argument("--limit", type=float, default=25, help="seconds for each case")
    parser.add_argument("--jobs", type=int, default=min(8, os.cpu_count() or 1))
    parser.add_argument("--spoil", metavar="PATTERN", help="spoil the results of these cases, to try the check itself")
    options = parser.parse_args()
    options.deadline = time.monotonic() + options.budget
    listed = json.loads((BUNDLE / "cases.json").read_text())
    cases = [Case(**{**case, "checks": [Check(**check) for check in case["checks"]]}) for case in listed["cases"]]
    cases = [case for case in cases if re.search(options.only, case.name)]
    # A copy may have lost its files' modes.
    for program in GPUC, *BUNDLE.glob("host/*"):
        program.chmod(0o755)
    try:
        name, card = ask_card()
    except Failed as failure:
        options.report.write_text(f"The card cannot be used: {failure}\n")
        print(options.report.read_text(), end="")
        return 2
    session, results = Session(options, card), []
    heading = f"{name}, sm_{card}; {listed['made_by']}"
    with ThreadPoolExecutor(options.jobs) as pool:
        for result in itertools.chain.from_iterable(
            run(session.run, in_turns([case for case in cases if case.is_timed == is_timed]))
            for run, is_timed in ((map, True), (pool.map, False))
        ):
            # The report is kept up to date, in case this process is ended from outside.
            results.append(result)
            text = report(f"{heading}; {len(results)} of {len(cases)} cases", results, listed["notes"])
            options.report.write_text(text)
    verdicts = {result.verdict for result in results}
    has_passed = "passed" in verdicts and verdicts <= {"passed", "skipped"}
    if has_passed and not options.only and card in NATIVE and not name.startswith("gpuc"):
        text = f"This run confirms gpuc's machine code for sm_{card}.\n{text}"
        options.report.write_text(text)
    if results:
        print("\n".join(line[:200] for line in text.splitlines()[:50]))
        print(f"The whole report is in {options.report}.")
    return 0 if has_passed else 1


if __name__ == "__main__":
    sys.exit(main())
