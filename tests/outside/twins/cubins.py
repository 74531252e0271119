"""What the comparisons of ptxas's machine code with its PTX share."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "acceptance" / "suite"))
import vendor  # noqa: E402

ARCHITECTURES = "sm_75,sm_80,sm_86,sm_89,sm_90a,sm_100a,sm_120a"


class Fault(Exception):
    """A run that did not finish."""


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("gpuc")
    parser.add_argument("--arch", type=lambda text: text.split(","), default=ARCHITECTURES, help="with commas")
    parser.add_argument("--levels", type=lambda text: text.split(","), default="3,0", help="ptxas's -O, with commas")
    parser.add_argument("--ptxas", default=str(vendor.toolkit("bin/ptxas")))
    parser.add_argument("--own", action="store_true", help="judge gpuc's machine code for what ptxas accepts")
    return parser


def number_of(arch: str) -> int:
    return int(re.sub(r"\D", "", arch))


def assemble(ptxas: str, source: Path, arch: str, *flags: str) -> str:
    """Writes the cubin beside the source. Returns ptxas's complaints if it could not."""
    command = [ptxas, "-arch", arch, *flags, str(source), "-o", str(source.with_suffix(".cubin"))]
    done = subprocess.run(command, capture_output=True, text=True)
    return (done.stderr or "ptxas failed") if done.returncode else ""


def assemble_own(options: argparse.Namespace, source: Path, arch: str, *flags: str) -> str:
    """With --own, replaces ptxas's cubin by gpuc's. Returns what gpuc refuses by name, and fails on any other error."""
    if not options.own:
        return ""
    command = [options.gpuc, str(source), "--emit", "cubin", "-arch", arch, "-w", "--error-format", "json", *flags]
    command += ["-o", str(source.with_suffix(".cubin"))]
    done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "GPUC_VERIFY": "1"})
    if done.returncode and not all(
        re.search('"(unsupported|architecture)"', line) for line in done.stderr.splitlines()
    ):
        raise Fault(done.stderr[:600])
    return done.stderr if done.returncode else ""


def launch(gpuc: str, module: Path, *words: str | Path) -> np.ndarray:
    """Runs a module on the emulator, and returns the buffer that is its first argument."""
    command = [gpuc, "run", str(module), *map(str, words), "--device", "cpu", "--timeout", "120"]
    done = subprocess.run(
        [*command, "--out", str(module.parent), "--error-format", "short"], capture_output=True, text=True
    )
    if done.returncode:
        raise Fault(" ".join(done.stderr.split())[:400])
    return np.load(module.parent / "arg0.npy")
