"""What the comparisons that need the driver's calls share."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from cuda.bindings import driver

# Takes the options, the architecture, the level and a folder. Gives each kernel's fault, or an empty text.
Comparison = Callable[[argparse.Namespace, str, str, Path], Iterator[str]]


def checked(returned: tuple[Any, ...]) -> Any:
    if int(returned[0]):
        raise RuntimeError(repr(returned[0]))
    return returned[-1]


def compare_on_each_device(name: str, options: argparse.Namespace, faults: Comparison) -> int:
    """Starts the script again under `gpuc exec` for each architecture, since a process has one device."""
    if "libcuda" not in os.environ.get("LD_PRELOAD", ""):
        command = [options.gpuc, "exec", "--driver-only", "--", sys.executable, *sys.argv, "--arch"]
        devices = ((arch, {**os.environ, "GPUC_ARCH": arch.rstrip("af")}) for arch in options.arch)
        return max(subprocess.run([*command, arch], env=variables).returncode != 0 for arch, variables in devices)
    checked(driver.cuInit(0))
    checked(driver.cuCtxSetCurrent(checked(driver.cuDevicePrimaryCtxRetain(0))))
    arch, passed, failed = options.arch[0], 0, 0
    with tempfile.TemporaryDirectory() as folder:
        for level in options.levels:
            for fault in faults(options, arch, level, Path(folder)):
                if fault:
                    print(f"FAIL [{arch} -O{level}] {fault}", flush=True)
                passed += not fault
                failed += bool(fault)
    print(f"{name} on {arch}: {passed} passed, {failed} failed")
    return int(failed > 0 or passed == 0)
