#!/usr/bin/env python3
"""Runs Triton, numba-cuda and cuda.core under `gpuc exec --driver-only`, against numpy.

They compile with NVIDIA's own tools, so the driver gets only machine code. They are not among CI's packages:
pip install triton==3.9.0 numba-cuda==0.30.4 cuda-core==1.3.1 nvidia-cuda-nvrtc nvidia-nvjitlink
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import arguments

CLIENTS = Path(__file__).with_name("clients")
QUIET = {
    "TRITON_DEFAULT_FP_FUSION": "1",
    "NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS": "0",
    "NUMBA_CUDA_WARN_ON_IMPLICIT_COPY": "0",
}


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("only", nargs="*", help="run the clients whose names contain one of these")
    parser.add_argument("--arch", default="sm_80,sm_90", help="with commas")
    parser.add_argument("--check", action="store_true", help="with the emulator's checker")
    options, passed, failed = parser.parse_intermixed_args(), 0, 0
    scripts = [
        path for path in sorted(CLIENTS.glob("with_*.py")) if any(part in path.stem for part in options.only or [""])
    ]
    with tempfile.TemporaryDirectory() as cache:
        for script in scripts:
            for arch in options.arch.split(","):
                variables = {**QUIET, **os.environ, "TRITON_CACHE_DIR": cache, "GPUC_ARCH": arch}
                variables |= {"GPUC_CHECK": "1"} if options.check else {}
                start = time.monotonic()
                command = [options.gpuc, "exec", "--driver-only", "--", sys.executable, script]
                is_right = subprocess.run(command, env=variables).returncode == 0
                print(
                    f"{'ok' if is_right else 'FAIL'} {script.stem} {arch} {time.monotonic() - start:.0f} s", flush=True
                )
                passed += is_right
                failed += not is_right
    print(f"machine code: {passed} passed, {failed} failed")
    return int(failed > 0 or passed == 0)


if __name__ == "__main__":
    sys.exit(main())
