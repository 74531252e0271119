#!/usr/bin/env python3
"""Measures a gpuc binary beside its peers, in one run. Each figure is a ratio; the last line sums them up."""

import argparse
import ctypes
import json
import re
import runpy
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
import vendor
from launch import CASES, Case, Launch
from numpy import float32 as f32
from numpy import int32 as i32
from numpy import uint8 as u8
from numpy import uint32 as u32
from run import CUBIN, PTX, Wrong, applies, call, compare, launch_words

HERE = Path(__file__).resolve().parent


def least_time(work: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def compile_anew(text: str, library: ctypes.CDLL) -> None:
    """Each compile gets a new text, so that no cache can answer."""
    vendor.nvrtc(f"{text}\nenum {{ t{time.time_ns()} }};", library=library)


def heavy_launches() -> Iterator[tuple[str, str, int, Launch]]:
    """Launches long enough to time: the source, the kernel, the position of its result, and the launch."""
    rng = np.random.default_rng(1)
    x, y = rng.random((2, 1 << 23), f32)
    yield "c/saxpy.c", "saxpy", 3, Launch([i32(x.size), f32(2.5), x, y], {}, "1024", "256", rtol=1e-6)
    a, b = rng.random((2, 512, 512), f32)
    yield "c/matmul.c", "matmul", 5, Launch([*[i32(512)] * 3, a, b, np.zeros_like(a)], {}, "32,32", "16,16", rtol=1e-4)
    picture: list[Any] = [np.zeros((768, 1024), u8), i32(1024), i32(768), i32(255)]
    yield "c/mandelbrot.c", "mandelbrot", 0, Launch(picture, {}, "64,96", "16,8")
    bodies: list[Any] = [rng.random((4096, 4), f32), i32(4096), np.zeros((4096, 4), f32)]
    yield "cuda/nbody.cu", "nbody", 2, Launch(bodies, {}, "32", "128", rtol=1e-3, atol=0.1)
    data = rng.integers(0, 256, 1 << 24, u8)
    yield "c/histogram.c", "histogram", 2, Launch([data, u32(data.size), np.zeros(256, u32)], {}, "64", "256")


class Bench:
    def __init__(self, gpuc: Path, cases: list[Case], library: Path | None, work: Path) -> None:
        self.gpuc, self.cases, self.library, self.work = gpuc, cases, library, work
        call("gcc", "-O2", HERE / "native/measure.c", "-o", work / "measure")
        call("gcc", "-O2", "-shared", "-fPIC", HERE / "native/loops.c", "-lm", "-o", work / "loops.so")

    def process(self, runs: int, source: Path, flags: list[str]) -> tuple[float, float]:
        """Seconds and peak bytes of one compile, as a whole process."""
        command = [str(word) for word in (self.gpuc, source, *flags, "-w", "-o", self.work / "output")]
        call(*command)
        seconds, memory = subprocess.check_output([self.work / "measure", str(runs), *command]).split()
        return float(seconds), float(memory)

    def run(self, module: Path, kernel: str, launch: Launch, *flags: str) -> dict[str, float]:
        """The statistics of one launch, whose result must be right."""
        with tempfile.TemporaryDirectory() as folder:
            out, stats = Path(folder, "out"), Path(folder, "stats.json")
            words = launch_words(launch, Path(folder))
            call(self.gpuc, "run", module, kernel, *flags, "--out", out, "--stats", stats, *words)
            compare(launch, out)
            return json.loads(stats.read_text())

    def both_ptx(self, source: Path) -> tuple[Path, Path]:
        ours, theirs = self.work / "ours.ptx", self.work / "theirs.ptx"
        call(self.gpuc, source, *PTX, "-o", ours)
        theirs.write_bytes(vendor.nvrtc(vendor.device_text(source)))
        return ours, theirs

    def assembled(self, module: Path) -> tuple[int, int]:
        """Registers and spilled bytes after ptxas."""
        command = [str(vendor.ptxas()), "-v", "-arch", "sm_90", str(module), "-o", str(self.work / "output")]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        registers = max(map(int, re.findall(r"Used (\d+) registers", log)))
        return registers, sum(map(int, re.findall(r"(\d+) bytes spill stores", log)))

    def native(self, kernel: str, result: int, launch: Launch) -> float:
        """Seconds for the plain loops, whose result becomes the launch's expected one."""
        loop, times = getattr(ctypes.CDLL(str(self.work / "loops.so")), kernel), []
        for _ in range(3):
            values: list[Any] = [value.copy() for value in launch.args]
            args = [v.ctypes if v.ndim else np.ctypeslib.as_ctypes_type(v.dtype)(v.item()) for v in values]
            times.append(least_time(partial(loop, *args), 1))
            launch.expect[result] = np.asarray(values[result])
        return min(times)

    def compile(self) -> str:
        """source to PTX, beside NVRTC warm, in process and at its quickest full optimisation (--minimal)"""
        ratios, peak = [], 0.0
        library = ctypes.CDLL(str(self.library.resolve())) if self.library else None
        for case in self.cases:
            text = vendor.device_text(case.source)
            theirs = least_time(partial(vendor.nvrtc, text, "--minimal"), 4)
            ours, memory = self.process(20, case.source, PTX)
            if library:
                ours = least_time(partial(compile_anew, text, library), 20)
            ratios.append(theirs / ours)
            peak = max(peak, memory)
            print(f"{case.name:20} NVRTC {theirs * 1e3:7.1f} ms   gpuc {ours * 1e3:7.2f} ms   {ratios[-1]:6.1f}x")
        return f"speed {geometric_mean(ratios):.1f} x NVRTC, worst {min(ratios):.1f} x, peak {peak / 1e6:.0f} MB"

    def growth(self) -> str:
        """time and memory at ten times the source"""
        step = "if (p[{i}] > a) {{ a = a * {i} + b; p[i + {i}] = a; }} else b ^= a >> ({i} & 7);\n"
        head, tail = "__global__ void k{i}(int *p) {{ int i = threadIdx.x, a = p[i], b = i;\n", "p[i] = a + b; }}\n"
        shapes = {
            "many kernels": lambda n: "".join((head + step * 3 + tail).format(i=i) for i in range(n)),
            "one kernel": lambda n: head.format(i=0) + "".join(step.format(i=i) for i in range(n)) + tail.format(),
        }
        ratios = []
        for name, shape in shapes.items():
            for flags in (PTX, CUBIN):
                figures = []
                for size in (300, 3000):
                    (self.work / "grown.c").write_text(shape(size))
                    figures.append(self.process(3, self.work / "grown.c", flags))
                ratios.append(np.divide(figures[1], figures[0]))
                print(f"{name:13} {flags[1]:6} {figures[1][0]:7.3f} s   time and memory x {ratios[-1].round(1)}")
        return "ten times the source: time {:.1f} x, memory {:.1f} x".format(*np.max(ratios, axis=0))

    def code(self) -> str:
        """our PTX over NVRTC's: instructions executed, and registers and spills after ptxas for sm_90"""
        executed, registers, spilling = [], [], 0
        for case in self.cases:
            launch, modules = case.make(np.random.default_rng(1)), self.both_ptx(case.source)
            ours, theirs = (self.run(m, case.kernel, launch, "--device", "cpu")["warp_instructions"] for m in modules)
            (our_registers, our_spills), (their_registers, their_spills) = map(self.assembled, modules)
            executed.append(ours / theirs)
            registers.append(our_registers / their_registers)
            spilling += our_spills > their_spills
            print(f"{case.name:20} executed {executed[-1]:5.2f}x   registers {our_registers}/{their_registers}")
        means = geometric_mean(executed), geometric_mean(registers)
        return "executed {:.2f} x NVRTC's, registers {:.2f} x, {} spill more".format(*means, spilling)

    def emulate(self) -> str:
        """the emulator's time on one core, over that of plain loops built by gcc -O2"""
        ratios = []
        for source, kernel, result, launch in heavy_launches():
            native = self.native(kernel, result, launch)
            flags = "--device", "cpu", "--threads", "1", "-arch"
            cubin = self.work / "theirs.cubin"
            cubin.write_bytes(vendor.nvrtc(vendor.device_text(HERE / source), arch="sm_90"))
            ratios.append([
                min(self.run(module, kernel, launch, *flags, arch)["seconds"] for _ in range(2)) / native
                for module, arch in ((HERE / source, "sm_75"), (HERE / source, "sm_20"), (cubin, "sm_90"))
            ])
            row = "{:20} gcc {:6.1f} ms   PTX {:6.2f}x   Fermi {:6.2f}x   sm_90 {:6.2f}x"
            print(row.format(source, native * 1e3, *ratios[-1]))
        means = map(geometric_mean, zip(*ratios, strict=True))
        return "PTX {:.2f} x gcc's time, Fermi {:.2f} x, NVRTC's code for sm_90 {:.2f} x".format(*means)

    def gpu(self) -> str:
        """kernel time on a real GPU, our PTX over NVRTC's"""
        ratios = []
        for source, kernel, result, launch in heavy_launches():
            self.native(kernel, result, launch)
            ours, theirs = (
                min(self.run(module, kernel, launch, "--device", "gpu")["seconds"] for _ in range(5))
                for module in self.both_ptx(HERE / source)
            )
            ratios.append(ours / theirs)
            print(f"{source:20} NVRTC {theirs * 1e6:8.1f} us   gpuc {ours * 1e6:8.1f} us")
        return f"kernel time {geometric_mean(ratios):.2f} x NVRTC's"


def main() -> None:
    measures = ("compile", "growth", "code", "emulate", "gpu")
    table = "measures:\n" + "\n".join(f"  {name:8} {getattr(Bench, name).__doc__}" for name in measures)
    parser = argparse.ArgumentParser(description=__doc__, epilog=table, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("gpuc", type=Path)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--core", action="store_true", help="only the cases that need the core of the language")
    parser.add_argument("--cases", type=Path, default=HERE / "cases.py")
    parser.add_argument("--library", type=Path, help="time compiles through this libnvrtc, not as a process")
    options = parser.parse_args()
    runpy.run_path(str(options.cases))
    cases = [case for case in CASES if applies(case, "nvrtc") and (case.core or not options.core)]
    with tempfile.TemporaryDirectory() as work:
        try:
            print(getattr(Bench(options.gpuc.resolve(), cases, options.library, Path(work)), options.measure)())
        except Wrong as fault:
            raise SystemExit(f"not measured: {fault}") from None


if __name__ == "__main__":
    main()
