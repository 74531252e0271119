#!/usr/bin/env python3
"""Compiles every PTX file under a folder, and has ptxas judge the result where it accepts the original.

The results go to the folder `--out`, so that tests/outside/zluda.py can run those of ZLUDA's tests.
"""

import argparse
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path


def complaint(*command: object) -> str:
    """The first error, or nothing on success."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    errors = [line for line in done.stderr.splitlines() if "warning" not in line]
    return (errors or ["failed"])[0] if done.returncode else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--ptxas", type=Path, default="ptxas")
    options = parser.parse_args()
    shutil.copytree(options.folder, options.out, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.ptx"))
    counts: Counter[str] = Counter()
    for source in sorted(options.folder.rglob("*.ptx")):
        output, target = (
            options.out / source.relative_to(options.folder),
            re.search(r"\.target\s+sm_(\d+)(\w?)", source.read_text(errors="replace")),
        )
        arch = f"sm_{target[1]}{target[2]}" if target and int(target[1]) > 75 else "sm_75"
        ptxas = (options.ptxas, "-O0", "-c", "-arch", arch, "-o", options.out / "judged.cubin")
        refusal = complaint(
            options.gpuc.resolve(), source, "-arch", arch, "-w", "--error-format", "short", "-o", output
        )
        rejection = "" if refusal or ".address_size 32" in output.read_text() else complaint(*ptxas, output)
        if refusal or rejection:
            fault = "refused, as by ptxas" if refusal else "output rejected, as the input is"
            kind = fault if complaint(*ptxas, source) else "REFUSED" if refusal else "OUTPUT REJECTED"
            print(f"{kind}: {refusal or rejection}", flush=True)
        else:
            kind = "compiled"
        counts[kind] += 1
    print(", ".join(f"{count} {kind}" for kind, count in counts.items()))
    return 1 if counts["REFUSED"] or counts["OUTPUT REJECTED"] else 0


if __name__ == "__main__":
    sys.exit(main())
