#!/usr/bin/env python3
"""Builds PyCUDA against `gpuc toolkit`, and runs its examples under `gpuc exec`.

It needs PyCUDA's unpacked sources, and is not part of CI:
pip install numpy setuptools pytools platformdirs mako; pip download --no-binary pycuda --no-deps pycuda==2026.1
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from common import arguments

# Several examples leave out the import that makes a context.
RUNNER = "import runpy, sys, pycuda.autoinit; runpy.run_path(sys.argv[1], run_name='__main__')"

# The examples that need nothing but PyCUDA without cuRAND, each with a text that it must print.
# Those without one compare their results by themselves.
EXAMPLES = {
    "hello_gpu.py": "0. 0. 0.]",
    "demo.py": "doubled with gpuarray",
    "demo_struct.py": "[2. 4. 6.]",
    "dump_properties.py": "gpuc emulator",
    "from-wiki/c++_function_templates.py": "incr(x)",
    "from-wiki/demo_complex.py": "",
    "from-wiki/matrixmul_simple.py": "CPU-GPU difference",
    "from-wiki/matrixmul_tiled.py": "L2 norm",
    "from-wiki/multiple_threads.py": "successful exit",
    "from-wiki/select_to_list.py": "",
    "from-wiki/threads_and_blocks.py": "I am 0th thread",
    "from-wiki/using_printf.py": "I am 3.3",
}


def build(gpuc: Path, sources: Path) -> None:
    toolkit = sources / "toolkit"
    subprocess.run([gpuc, "toolkit", toolkit], check=True)
    (sources / "siteconf.py").unlink(missing_ok=True)
    configure = "configure.py", f"--cuda-root={toolkit}", "--no-cuda-enable-curand", "--cxxflags=-O0,-g0,-w"
    for step in configure, ("setup.py", "build_ext", "--inplace"):
        subprocess.run([sys.executable, *step], cwd=sources, check=True, stdout=subprocess.DEVNULL)


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("sources", type=lambda text: Path(text).resolve())
    options = parser.parse_args()
    if not any(options.sources.glob("pycuda/_driver*.so")):
        build(options.gpuc, options.sources)
    passed = 0
    with tempfile.TemporaryDirectory() as cache:
        variables = {**os.environ, "PYTHONPATH": str(options.sources), "PYCUDA_CACHE_DIR": cache}
        for name, expected in EXAMPLES.items():
            command = [options.gpuc, "exec", "--", sys.executable, "-c", RUNNER, options.sources / "examples" / name]
            done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=300)
            if done.returncode == 0 and expected in done.stdout:
                passed += 1
            else:
                print(f"FAIL {name}\n{done.stdout[-300:]}{done.stderr[-1000:]}", flush=True)
    print(f"PyCUDA: {passed} of {len(EXAMPLES)} examples run")
    return int(passed < len(EXAMPLES))


if __name__ == "__main__":
    sys.exit(main())
