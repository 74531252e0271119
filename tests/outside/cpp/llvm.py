#!/usr/bin/env python3
"""Runs the self-checking C and C++ programs of llvm-test-suite, each `main` as a kernel.

FOLDER is a copy of llvm/llvm-test-suite at 3c0a28f12. gpuc may refuse a program. One that it compiles must
end well and print the same, if it does so under both gcc and clang.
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
# A device's `long double` has the precision of a `double`, and its addresses are not the host's.
DIFFERENT = r"long\s+double|%p"
LEFT_OUT = {
    r"20001011-1": "it checks the name of `main`, which has been renamed",
    r"20021127-1": "it defines `llabs` and expects that not to be called",
    r"v?printf(-chk)?-1": "a device's `printf` returns the number of arguments",
    r"array|cppfield2": "it passes 64 bits for `%d` or `%x`, and a device reads the next argument from the rest",
    r"pr28982b": "it passes more bytes than PTX allows a call",
}


def output_on_host(compiler: list[str], program: Path) -> str | None:
    with tempfile.TemporaryDirectory() as work:
        built = suites.call([*compiler, "-w", program, "-o", f"{work}/host", "-lm"])
        ran = built if built.returncode else suites.call(["env", "-C", work, "./host"], 10)
    return None if ran.returncode else ran.stdout


def expected_output(program: Path) -> str | None:
    """What the program prints on the host, if it counts."""
    kept = WORK / f"{hashlib.sha256(program.read_bytes()).hexdigest()}.json"
    if not kept.exists():
        is_c = program.suffix == ".c"
        by_gcc = output_on_host(["gcc", "-std=gnu11"] if is_c else ["g++", "-std=gnu++17"], program)
        clang = ["clang", "-O1", *(["-std=gnu11"] if is_c else ["--driver-mode=g++", "-std=gnu++17"])]
        kept.write_text(json.dumps(by_gcc if by_gcc is not None and by_gcc == output_on_host(clang, program) else None))
    output: str | None = json.loads(kept.read_text())
    return output


def judge(options: argparse.Namespace, program: Path) -> Outcome:
    text = program.read_text("latin-1")
    start = re.search(r"(?m)^(\w[\w \t]*\s+)?main\s*\(([^)]*)\)", text)
    if not start or any(re.fullmatch(name, program.stem) for name in LEFT_OUT):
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
        return suites.failure(built)
    ran = suites.emulated(options, built.stdout, ["test_kernel"])
    again = f"{shlex.join(built.args)} >k.ptx && {options.gpuc} run k.ptx test_kernel"
    if not ran.returncode and not ran.stdout and "printf" not in text:
        return Outcome(RIGHT)
    expected = expected_output(program)
    if expected is None:
        return Outcome(SKIPPED)
    if not ran.returncode and ran.stdout == expected:
        return Outcome(RIGHT)
    reason = suites.failure(ran).reason if ran.returncode else "it prints something else"
    if re.search(DIFFERENT, text):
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
