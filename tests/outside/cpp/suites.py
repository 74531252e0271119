"""What the harnesses of outside C++ suites share: both compilers, a cache of NVRTC's work, and the report."""

import argparse
import hashlib
import json
import os
import random
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

RTC = Path(__file__).resolve().with_name("rtc.py")
CACHE = Path(tempfile.gettempdir(), "gpuc-nvrtc-results")
RIGHT, REFUSED, WRONG, SKIPPED = "right", "refused", "WRONG", "skipped"

Done = subprocess.CompletedProcess[str]


@dataclass
class Outcome:
    """What became of one case, why, and the command that shows it again."""

    verdict: str
    reason: str = ""
    command: str = ""


def from_nvidia(relative: str) -> Path:
    for folder in sys.path:
        if (path := Path(folder, "nvidia", relative)).exists():
            return path
    raise SystemExit(f"nvidia/{relative} is missing: pip install -r .ci/requirements.txt")


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gpuc", type=lambda text: Path(text).resolve())
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("--emulator", type=Path, help="another gpuc to run the PTX, such as a faster build")
    parser.add_argument("--only", default="", help="a pattern that the cases' paths must have")
    parser.add_argument("--sample", type=int, help="take this many cases; a larger sample holds a smaller one")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--examples", type=int, default=2, help="the commands to show for each kind of failure")
    return parser


def call(words: Sequence[object], seconds: float = 120) -> Done:
    command = [str(word) for word in words]
    try:
        return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=seconds)
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 124, "", f"error: no answer in {seconds} s")


def compile_with(library: Path, source: Path, options: Sequence[str], seconds: float = 120) -> Done:
    done = call([sys.executable, "-S", RTC, library, source, *options], seconds)
    done.args = done.args[2:]
    return done


def compile_with_nvrtc(source: Path, options: Sequence[str], only_cached: bool = False) -> Done | None:
    """NVRTC's result, which is kept for later runs. With `only_cached`, NVRTC is not started."""
    spelled = [Path(word[1:]).read_text() if word[0] == "@" else word for word in options]
    kept = CACHE / hashlib.sha256(source.read_bytes() + repr(spelled).encode()).hexdigest()
    if kept.exists():
        return subprocess.CompletedProcess([], *json.loads(kept.read_text()))
    if only_cached:
        return None
    done = compile_with(from_nvidia("cuda_nvrtc/lib/libnvrtc.so.12"), source, options, 600)
    CACHE.mkdir(exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=CACHE, delete=False) as partial:
        json.dump([done.returncode, done.stdout, done.stderr], partial)
    os.replace(partial.name, kept)
    return done


def failure(done: Done, verdict: str = REFUSED) -> Outcome:
    """The outcome of a command that failed. A crash is never a mere refusal."""
    error = re.search(r"(?m)^.*?(?:error|panicked|Assertion).*(?:\n\s*--> .*)?", done.stderr + done.stdout)
    reason = " ".join((error[0] if error else f"status {done.returncode} {done.stderr[:200]}").split())
    is_crash = done.returncode not in (1, 124) or "internal" in reason.partition(":")[0]
    return Outcome(WRONG if is_crash else verdict, reason, shlex.join(done.args))


def assembled(ptx: str, made_by: Done) -> Outcome:
    """Whether ptxas accepts the PTX."""
    target = re.findall(r"(?m)^\.target (\w+)", ptx)[0]
    with tempfile.TemporaryDirectory() as work:
        Path(work, "k.ptx").write_text(ptx)
        ptxas = from_nvidia("cuda_nvcc/bin/ptxas")
        done = call([ptxas, "-O0", "-c", "-arch", target, f"{work}/k.ptx", "-o", f"{work}/k.cubin"], 600)
    reason = "ptxas: " + re.sub(r"^.*?error\s*:", "", done.stderr.partition("\n")[0])
    return Outcome(WRONG, reason, shlex.join(made_by.args)) if done.returncode else Outcome(RIGHT)


def emulated(options: argparse.Namespace, ptx: str, launch: Sequence[str]) -> Done:
    gpuc = options.emulator or options.gpuc
    with tempfile.NamedTemporaryFile("w", suffix=".ptx") as file:
        file.write(ptx)
        file.flush()
        return call([gpuc, "run", file.name, *launch, "--device", "cpu", "--threads", "1", "--timeout", "30", "-w"])


def judge_all(options: argparse.Namespace, paths: Sequence[Path], judge: Callable[[Path], Outcome]) -> Counter[str]:
    """Judges the chosen cases, and prints the failures, grouped by their first message."""
    chosen = sorted(paths)
    if options.sample:
        random.Random(options.seed).shuffle(chosen)
    chosen = [path for path in chosen if re.search(options.only, str(path))][: options.sample]
    with ThreadPoolExecutor(options.jobs) as pool:
        outcomes = list(pool.map(judge, chosen))
    return report(outcomes, options.examples)


def report(outcomes: Sequence[Outcome], examples: int) -> Counter[str]:
    groups = defaultdict[tuple[str, str], list[Outcome]](list)
    for outcome in outcomes:
        if outcome.verdict in (REFUSED, WRONG):
            kind = re.sub(r"`[^`]{24,}`", "`...`", re.sub(r"\S*/\S*| --> .*", "", outcome.reason)).strip()
            groups[outcome.verdict, kind[:160]].append(outcome)
    for (verdict, kind), group in sorted(groups.items(), key=lambda item: (item[0][0], -len(item[1]))):
        print(f"{len(group)} {verdict}: {kind}")
        for outcome in group[:examples]:
            print(f"      {outcome.reason[:400]}\n      {outcome.command}")
    verdicts = Counter(outcome.verdict for outcome in outcomes)
    print(", ".join(f"{verdicts[verdict]} {verdict}" for verdict in (RIGHT, REFUSED, WRONG, SKIPPED)))
    return verdicts
