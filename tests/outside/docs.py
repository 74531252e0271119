#!/usr/bin/env python3
"""Runs every `sh` block of the manual from the repository's root, and follows every link between its pages.

usage: docs.py GPUC
"""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SERVES = re.compile(r"\bgpuc ide\b|--watch\b")


def as_script(block: str) -> str:
    """Building and testing gpuc take minutes, and .ci/run does each once by itself."""
    in_ci = {line.strip().removeprefix("step ") for line in (ROOT / ".ci/run").read_text().splitlines()}
    lines = [line for line in block.splitlines() if not (line.startswith("cargo ") and line in in_ci)]
    script = "\n".join(lines).replace("cargo run --release --", "gpuc")
    return re.sub(r"^(.*?)\s+# status (\d+)$", r'status=0; \1 || status=$?; test "$status" = \2', script, flags=re.M)


def fault_of(block: str, environment: dict[str, str]) -> str | None:
    with tempfile.TemporaryFile("w+") as said:
        process = subprocess.Popen(
            ["bash", "-ec", as_script(block)],
            cwd=ROOT,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=said,
            stderr=said,
            start_new_session=True,
        )
        if SERVES.search(block):
            time.sleep(1)
            is_right = process.poll() is None
            if is_right:
                os.killpg(process.pid, signal.SIGTERM)
        else:
            is_right = process.wait() == 0
        said.seek(0)
        return None if is_right else said.read()[-2000:]


def broken_links(page: Path) -> list[str]:
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.S)
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", prose)
    return [target for target in targets if not (page.parent / target).exists()]


def main() -> int:
    (ROOT / "target/docs").mkdir(parents=True, exist_ok=True)
    path = f"{Path(sys.argv[1]).resolve().parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "BROWSER": "true", "XDG_CACHE_HOME": str(ROOT / "target/cache")}
    blocks = failures = 0
    for page in [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]:
        for target in broken_links(page):
            failures += 1
            print(f"{page.name}: there is no {target}")
        for block in re.findall(r"^```sh\n(.*?)^```", page.read_text(), flags=re.S | re.M):
            blocks += 1
            if (fault := fault_of(block, environment)) is not None:
                failures += 1
                print(f"{page.name}:\n{block}{fault}")
    print(f"{blocks} blocks of commands, {failures} failures")
    return 1 if failures or not blocks else 0


if __name__ == "__main__":
    sys.exit(main())
