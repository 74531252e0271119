#!/usr/bin/env python3
"""Tries small inputs that are easy to get wrong. Each file's opening comments say how to run it and what is right.

// run: WORDS        gpuc run FILE WORDS, on the emulator, in the file's folder
// compile: WORDS    gpuc FILE WORDS, to PTX that ptxas must accept
// right: VALUES     what the run prints, without the buffers' names; `refused` if it must end in an error at a line
// matches: REGEX    in the PTX, where a dot also matches a line's end
// judge: TEXT       where the right answer came from
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "suite"))
import vendor  # noqa: E402


def call(*command: object, cwd: Path) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    try:
        return subprocess.run(words, capture_output=True, text=True, errors="replace", timeout=30, cwd=cwd)
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(words, 124, "", "no answer in 30 s")


def judge(gpuc: Path, source: Path, says: dict[str, str], work: Path) -> tuple[str, str]:
    """The verdict, which is right, refused or WRONG, and what was seen."""
    ptx, short = work / "out.ptx", ("--error-format", "short")
    if "run" in says:
        done = call(gpuc, "run", source.name, *says["run"].split(), "--device", "cpu", *short, cwd=source.parent)
    else:
        done = call(gpuc, source.name, *says["compile"].split(), "-o", ptx, *short, cwd=source.parent)
    if done.returncode:
        error = re.search(rf"{re.escape(source.name)}:\d+.*error.*", done.stderr)
        if done.returncode != 1 or not error or "internal" in error[0]:
            return "WRONG", f"exit {done.returncode}: {' '.join(done.stderr.split())[:160]}"
        if says.get("right") == "refused":
            return "right", ""
        failed_running = "run" in says and not re.search(r":\d+:\d+: error", error[0])
        return "WRONG" if failed_running else "refused", error[0][:160]
    if says.get("right") == "refused":
        return "WRONG", "no error"
    if "run" in says:
        values = re.sub(r"(?m)^\w+: \w+ = ", "", done.stdout).split()
        return "right" if values == says["right"].split() else "WRONG", f"{' '.join(values)}, not {says['right']}"
    text = ptx.read_text()
    if not re.search(says.get("matches", ""), text, re.S):
        return "WRONG", f"the PTX lacks {says['matches']}"
    target = re.findall(r"(?m)^\.target (\w+)", text)[0]
    assembled = call(vendor.toolkit("bin/ptxas"), "-arch", target, ptx, "-o", work / "out.cubin", cwd=work)
    return "WRONG" if assembled.returncode else "right", " ".join(assembled.stderr.split())[:160]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("gpuc", type=Path)
    parser.add_argument("folders", type=Path, nargs="*", default=[HERE])
    parser.add_argument("--allow-refusals", action="store_true", help="fail only on what is silently wrong")
    parser.add_argument("--cccl", action="store_true", help="put NVIDIA's CCCL on -I, as the cases in ../cccl need")
    options = parser.parse_intermixed_args()
    verdicts: Counter[str] = Counter()
    for source in sorted(path.resolve() for folder in options.folders for path in folder.rglob("*")):
        if source.suffix not in (".c", ".cu", ".pas", ".ptx"):
            continue
        says = dict(re.findall(r"(?m)^// (run|compile|right|matches): ?(.*)", source.read_text("latin-1")))
        if options.cccl and "run" in says:
            says["run"] += f" -I{vendor.toolkit('include/cccl')}"
        if "run" in says or "compile" in says:
            with tempfile.TemporaryDirectory() as work:
                verdict, seen = judge(options.gpuc.resolve(), source, says, Path(work))
            verdicts[verdict] += 1
            if verdict != "right":
                print(f"{verdict:8}{source.parent.name}/{source.name}: {seen}", flush=True)
    print(f"{verdicts['right']} right, {verdicts['refused']} refused, {verdicts['WRONG']} wrong")
    return 1 if not verdicts or verdicts["WRONG"] or (verdicts["refused"] and not options.allow_refusals) else 0


if __name__ == "__main__":
    sys.exit(main())
