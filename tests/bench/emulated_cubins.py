#!/usr/bin/env python3
"""The emulator's time for NVRTC's cubins on one core, over that of plain loops built by gcc -O2.

The launches and the method are those of the acceptance suite's `bench.py emulate`.
"""

import argparse
import importlib
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean
from typing import Any


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc", type=Path)
    parser.add_argument("suite", type=Path, help="the folder of the suite's bench.py")
    parser.add_argument("--arch", default="sm_75,sm_90,sm_120", help="with commas")
    parser.add_argument("--runs", type=int, default=3, help="the least time of so many counts")
    options = parser.parse_args()
    sys.path.insert(0, str(options.suite.resolve()))
    suite: Any = importlib.import_module("bench")
    ratios: dict[str, list[float]] = {arch: [] for arch in options.arch.split(",")}
    print(f"{'':12}" + "".join(f"{arch:>9}" for arch in ratios))
    with tempfile.TemporaryDirectory() as work:
        bench = suite.Bench(options.gpuc.resolve(), [], None, Path(work))
        for source, kernel, result, launch in suite.heavy_launches():
            native = bench.native(kernel, result, launch)
            text, cubin = suite.vendor.device_text(suite.HERE / source), Path(work, "k.cubin")
            for arch, column in ratios.items():
                cubin.write_bytes(suite.vendor.nvrtc(text, arch=arch))
                runs = (
                    bench.run(cubin, kernel, launch, "--device", "cpu", "--threads", "1") for _ in range(options.runs)
                )
                column.append(min(run["seconds"] for run in runs) / native)
            print(f"{kernel:12}" + "".join(f"{column[-1]:9.2f}" for column in ratios.values()), flush=True)
    print(f"{'mean':12}" + "".join(f"{geometric_mean(column):9.2f}" for column in ratios.values()))


if __name__ == "__main__":
    main()
