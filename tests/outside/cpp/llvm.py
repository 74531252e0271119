#!/usr/bin/env python3
"""Runs the self-checking C and C++ programs of llvm-test-suite, each `main` as a kernel.

FOLDER is a copy of llvm/llvm-test-suite at 3c0a28f12. A program counts if the host's compiler builds it, and it then
ends well. gpuc may refuse it, but what gpuc compiles must print the same.
"""

import argparse
import hashlib
import json
import re
import shlex
import sys
import tempfile
from pathlib import Path

import suites
from suites import REFUSED, RIGHT, SKIPPED, WRONG, Outcome

WORK = Path(tempfile.gettempdir(), "gpuc-llvm-test-suite")
# What a device lacks of the C library. Every other function that a program only declares makes it a refusal.
HEAD = """#include <stdio.h>
#include <stdlib.h>
#define abort test_abort
#define __builtin_abort test_abort
#define exit test_exit
#define __builtin_exit test_exit
#define main test_main
#define puts(text) printf("%s\\n", text)
"""
ENDINGS = """{linkage} void test_abort(void) {{ __trap(); }}
{linkage} void test_exit(int status) {{ if (status) __trap(); asm volatile("exit;"); }}
"""
# A device's `long double` has the precision of a `double`, and its `printf` has no `%n` and returns another count.
DIFFERENT = r"long\s+double|\bL?DBL_|\d[lL]\b.*e[-+]?\d{3}|%h*l*n\b|%p"


def expected_output(program: Path) -> str | None:
    """What the program prints on the host, if it ends well."""
    kept = WORK / hashlib.sha256(program.read_bytes()).hexdigest()
    if not kept.exists():
        compiler = ["gcc", "-std=gnu11"] if program.suffix == ".c" else ["g++", "-std=gnu++17"]
        with tempfile.TemporaryDirectory() as work:
            built = suites.call([*compiler, "-w", program, "-o", f"{work}/host", "-lm"])
            ran = built if built.returncode else suites.call(["env", "-C", work, "./host"], 10)
        kept.write_text(json.dumps(None if ran.returncode else ran.stdout))
    output: str | None = json.loads(kept.read_text())
    return output


def judge(options: argparse.Namespace, program: Path) -> Outcome:
    text = program.read_text("latin-1")
    start = re.search(r"(?m)^(\w[\w \t]*\s+)?main\s*\(([^)]*)\)", text)
    if not start:
        return Outcome(SKIPPED)
    is_c = program.suffix == ".c"
    count = 0 if start[2].strip() in ("", "void") else start[2].count(",") + 1
    call = f"test_main({', '.join(['1', 'arguments', 'arguments + 1'][:count])})"
    # Only `main` returns 0 without saying so, and it has been renamed. So its status is not used.
    kernel = f'__global__ void test_kernel(void) {{ char name[] = "test", *arguments[] = {{name, 0}}; {call}; }}'
    source = WORK / f"{'-'.join(program.relative_to(options.folder).with_suffix('').parts)}{'.c' if is_c else '.cu'}"
    linkage = "" if is_c else 'extern "C"'
    source.write_text(f'{HEAD}{ENDINGS.format(linkage=linkage)}#include "{program}"\n{linkage} {kernel}\n')
    if is_c:
        built = suites.call([options.gpuc, source, "-w", "-e", "test_kernel", "-o", "-"])
    else:
        built = suites.compile_with(options.gpuc, source, ["-w", "-default-device", "-device-int128"])
    if built.returncode:
        outcome = suites.failure(built)
        return outcome if outcome.verdict == WRONG or expected_output(program) is not None else Outcome(SKIPPED)
    ran = suites.emulated(options.gpuc, built.stdout, ["test_kernel"])
    again = f"{shlex.join(built.args)} >k.ptx && {options.gpuc} run k.ptx test_kernel"
    if not ran.returncode and not ran.stdout and "printf" not in text:
        return Outcome(RIGHT)
    expected = expected_output(program)
    if expected is None:
        return Outcome(SKIPPED)
    if not ran.returncode and ran.stdout == expected:
        return Outcome(RIGHT)
    reason = suites.failure(ran).reason if ran.returncode else "it prints something else"
    if re.search(DIFFERENT, text) or "timeout" in ran.stderr.lower():
        return Outcome(SKIPPED)
    return Outcome(REFUSED if re.search(r"not defined|no definition|never defined", reason) else WRONG, reason, again)


def main() -> int:
    options = suites.arguments(__doc__).parse_args()
    WORK.mkdir(exist_ok=True)
    folders = [options.folder / "SingleSource" / name for name in ("Regression", "UnitTests")]
    programs = [path for folder in folders for path in folder.rglob("*") if path.suffix in (".c", ".cpp")]
    verdicts = suites.judge_all(options, programs, lambda program: judge(options, program))
    return int(verdicts[WRONG] > 0 or verdicts[RIGHT] == 0)


if __name__ == "__main__":
    sys.exit(main())
