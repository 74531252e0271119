#!/usr/bin/env python3
"""Makes the bundle for the hardware check: all that run.py needs on a machine that has only Python and a driver."""

import argparse
import importlib
import json
import re
import runpy
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import forms
import numpy as np
from cases import NATIVE, Case, Check

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.path.append(str(ROOT / "tests" / "outside"))
import kernels  # noqa: E402
import maths  # noqa: E402

MOST_BYTES = 64 << 20
FORMS_IN_A_KERNEL = 100
ROUTINES_IN_A_KERNEL = 10
RANDOM_KERNELS = 60
# Each form goes into a kernel for the first of these that takes it.
FORM_ARCHITECTURES = "sm_75", "sm_90", "sm_100a", "sm_120a"


def suite_modules(folder: Path) -> dict[str, Any]:
    """The suite's own Python, whose `run` is not the one beside this file."""
    sys.path.insert(0, str(folder))
    modules = {name: importlib.import_module(name) for name in ("vendor", "launch", "run", "bench")}
    runpy.run_path(str(folder / "cases.py"))
    return modules


def element_of(array: np.ndarray) -> str:
    return f"f{8 * array.itemsize}" if array.dtype.kind == "f" else "bits"


def as_native(case: Case) -> Case:
    return replace(case, name=f"native-{case.name}", is_native=True)


class Bundle:
    def __init__(self, gpuc: Path, suite: Path, folder: Path, is_quick: bool) -> None:
        self.gpuc, self.suite, self.folder, self.is_quick = gpuc, suite, folder, is_quick
        self.modules = suite_modules(suite)
        self.notes: list[str] = []

    def path(self, name: str) -> Path:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def attempt(self, *words: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(words, cwd=self.folder, capture_output=True, text=True, check=False)

    def call(self, *words: str | Path) -> str:
        done = self.attempt(*words)
        if done.returncode:
            raise SystemExit(f"{' '.join(map(str, words))}: status {done.returncode}\n{done.stdout}{done.stderr}")
        return done.stdout

    def nvrtc(self, source: Path, name: str) -> str:
        vendor = self.modules["vendor"]
        self.path(name).write_bytes(vendor.nvrtc(vendor.device_text(source)))
        return name

    def suite_cases(self) -> Iterator[Case]:
        """Each case from its source and, to tell a wrong expectation from a fault of gpuc's, from NVRTC's PTX."""
        for folder in {case.source.parent for case in self.modules["launch"].CASES}:
            shutil.copytree(folder, self.folder / "suite" / folder.name)
        run = self.modules["run"]
        for number, case in enumerate(self.modules["launch"].CASES):
            if "gpu" in case.skip or (self.is_quick and number % 5):
                continue
            launch, home = case.make(np.random.default_rng(1)), f"suite/{number}"
            words = run.launch_words(launch, self.path(f"{home}/in").parent)
            words = [word.removeprefix(f"{self.folder}/") for word in words]
            checks = []
            for position, before in enumerate(launch.args):
                if isinstance(before, np.ndarray):
                    np.save(self.path(f"{home}/arg{position}.npy"), launch.expect.get(position, before))
                    check = Check(f"argument {position}", position, element_of(before))
                    if position in launch.ulps:
                        check.ulps = launch.ulps[position]
                    elif position in launch.expect:
                        # The least tolerance makes the two zeros equal, as they are for the suite.
                        check.relative, check.absolute = launch.rtol, launch.atol or 5e-324
                    checks.append(check)
            modules = {"gpuc": f"suite/{case.name}"}
            if run.applies(case, "nvrtc"):
                modules["nvrtc"] = self.nvrtc(case.source, f"{home}/nvrtc.ptx")
            for compiler, module in modules.items():
                command = ["gpuc", "run", module, case.kernel, *words]
                yield Case(f"suite/{case.name}/{case.kernel}/{compiler}", command, checks=checks, expected=home)

    def timing_cases(self) -> Iterator[Case]:
        for name, kernel, result, launch in self.modules["bench"].heavy_launches():
            if self.is_quick and kernel != "saxpy":
                continue
            home, arguments = f"times/{kernel}", []
            for position, value in enumerate(launch.args):
                if isinstance(value, np.ndarray):
                    self.path(f"{home}/{position}.bin").write_bytes(value.tobytes()[: 1 << 16])
                    arguments.append({"pattern": f"{home}/{position}.bin", "bytes": value.nbytes})
                else:
                    value = min(value, value.dtype.type(4096)) if self.is_quick else value
                    arguments.append({"value": value.tobytes().hex()})
            self.call(self.gpuc, self.suite / name, "-o", f"{home}/gpuc.ptx")
            symbols = re.findall(r"\.entry (\w+)", self.path(f"{home}/gpuc.ptx").read_text())
            grid, block = ([*map(int, shape.split(",")), 1, 1][:3] for shape in (launch.grid, launch.block))
            check = Check(kernel, result, element_of(launch.args[result]), relative=launch.rtol, absolute=launch.atol)
            described = {
                "name": name, "symbol": next(symbol for symbol in symbols if kernel in symbol), "arguments": arguments,
                "gpuc": f"{home}/gpuc.ptx", "nvrtc": self.nvrtc(self.suite / name, f"{home}/nvrtc.ptx"),
                "grid": grid, "block": block, "shared": launch.shared, "result": result, "check": asdict(check),
                "runs": 1 if self.is_quick else 30,
            }  # fmt: skip
            self.path(f"{home}/launch.json").write_text(json.dumps(described))
            yield Case(f"times/{kernel}", ["python", "timing.py", f"{home}/launch.json"], is_timed=True)

    def form_launch(self, module: str, chosen: list[forms.Form]) -> list[str]:
        columns = max(1, sum(len(form.results) for form in chosen))
        buffers = "forms/pools.npy", f"u64x{4 * forms.THREADS}", f"u64x{columns * forms.THREADS}"
        return ["run", module, "--block", str(forms.THREADS), *buffers]

    def accepted(self, chosen: list[forms.Form], arch: str, judge: str) -> list[forms.Form]:
        """The forms that ptxas assembles, that the emulator runs, or that gpuc compiles for a card such as `sm_90`.
        A judge names the lines that it refuses."""
        while chosen:
            self.path("forms/trial.ptx").write_text(forms.kernel(chosen, arch))
            if judge == "ptxas":
                ptxas = self.modules["vendor"].ptxas()
                done = self.attempt(ptxas, "-O0", "-arch", arch, "forms/trial.ptx", "-o", "/dev/null")
            elif judge.startswith("sm_"):
                flags = "--emit", "cubin", "-arch", judge, "--error-format", "short", "-o", "/dev/null"
                done = self.attempt(self.gpuc, "forms/trial.ptx", *flags)
            else:
                done = self.attempt(self.gpuc, *self.form_launch("forms/trial.ptx", chosen), "--device", "cpu")
            if not done.returncode:
                break
            errors = "".join(line for line in done.stderr.splitlines() if "warning" not in line)
            lines = {int(line) - 2 for line in re.findall(r"trial\.ptx(?:, line |:)(\d+)", errors)}
            kept = [form for position, form in enumerate(chosen) if position not in lines]
            if len(kept) == len(chosen):
                halves = chosen[: len(chosen) // 2], chosen[len(chosen) // 2 :]
                return [form for half in halves if len(chosen) > 1 for form in self.accepted(half, arch, judge)]
            chosen = kept
        return chosen

    def form_cases(self) -> Iterator[Case]:
        """The card runs each kernel as written, and as gpuc compiles it. The emulator runs it as written."""
        np.save(self.path("forms/pools.npy"), forms.pools())
        waiting, lacking, count = list(forms.forms(1 if self.is_quick else 64)), [], 0
        refused: list[str] = []
        for arch in FORM_ARCHITECTURES[: 1 if self.is_quick else None]:
            valid = [it for part in batches(waiting, 500) for it in self.accepted(part, arch, "ptxas")]
            taken = {id(form) for form in valid}
            waiting = [form for form in waiting if id(form) not in taken]
            for number, part in enumerate(batches(valid, FORMS_IN_A_KERNEL)):
                chosen, name = self.accepted(part, arch, "emulator"), f"forms/{arch}-{number}"
                lacking += [str(form).split()[0] for form in part if form not in chosen]
                count += len(chosen)
                if chosen:
                    yield from self.form_kernel_cases(chosen, arch, name)
                encoded = chosen
                for card in [arch] if arch.endswith("a") else [f"sm_{it}" for it in NATIVE if it >= int(arch[3:])]:
                    encoded = self.accepted(encoded, arch, card)
                refused += [str(form).split()[0] for form in chosen if form not in encoded]
                if encoded:
                    yield as_native(next(self.form_kernel_cases(encoded, arch, f"{name}-encoded")))
        self.path("forms/trial.ptx").unlink()
        self.notes += [
            f"The bundle has {count} PTX forms.",
            f"Forms that ptxas takes for none of the targets: {' '.join(str(form).split()[0] for form in waiting)}",
            f"Forms that the emulator cannot run: {' '.join(lacking) or 'none'}",
            f"Forms that gpuc cannot encode for some card: {' '.join(refused) or 'none'}",
            f"Instructions that have only the sequences of protocols.txt, or none: {' '.join(sorted(forms.STATEFUL))}",
        ]

    def form_kernel_cases(self, chosen: list[forms.Form], arch: str, name: str) -> Iterator[Case]:
        self.path(f"{name}.ptx").write_text(forms.kernel(chosen, arch))
        checks: list[Check] = []
        for form in chosen:
            checks.extend(form.checks(len(checks)))
        reference = ["gpuc", *self.form_launch(f"{name}.ptx", chosen)]
        for module in name, f"{name}-compiled":
            if module != name:
                self.call(self.gpuc, f"{name}.ptx", "-arch", arch, "-o", f"{module}.ptx")
            yield Case(
                module, ["gpuc", *self.form_launch(f"{module}.ptx", chosen)], arch, None, checks, None, reference
            )

    def maths_cases(self) -> Iterator[Case]:
        """A routine that uses no approximate instruction must give the emulator's bits. For the others, the card and
        the emulator may each be off by CUDA's bound."""
        count, routines = (128, maths.ROUTINES[::6]) if self.is_quick else (4096, maths.ROUTINES)
        for position, (dtype, ty, suffix) in enumerate([(np.float32, "float", "f"), (np.float64, "double", "")]):
            for number, part in enumerate(batches(routines, ROUTINES_IN_A_KERNEL)):
                name, statements, checks = f"maths/{ty}-{number}", [], []
                rows: list[np.ndarray] = []
                for routine in part:
                    inputs = maths.samples(routine, dtype, count)
                    edges = np.array(np.meshgrid(*[maths.EDGES] * len(inputs)), dtype).reshape(len(inputs), -1)
                    inputs[:, : edges.shape[1]] = edges
                    arguments = ", ".join(f"x[{(len(rows) + row) * count} + i]" for row in range(len(inputs)))
                    statements.append(f"x[{len(rows) * count} + i] = {routine.name}{suffix}({arguments});")
                    self.path(f"{name}.c").write_text(maths_kernel(ty, statements[-1:]))
                    is_approximate = re.search(r"\.(approx|full)\.", self.call(self.gpuc, f"{name}.c", "-o", "-"))
                    start, ulps = len(rows) * inputs[0].nbytes, [2 * routine.bounds[position]] * bool(is_approximate)
                    end = start + inputs[0].nbytes
                    checks.append(Check(routine.name + suffix, 0, element_of(inputs), start, end, ulps=ulps))
                    rows.extend(inputs)
                self.path(f"{name}.c").write_text(maths_kernel(ty, statements))
                np.save(self.path(f"{name}.npy"), np.array(rows))
                shape = "--grid", str(count // 128), "--block", "128"
                command = ["gpuc", "run", f"{name}.c", "-arch", "sm_75", *shape, f"{name}.npy"]
                yield Case(name, command, checks=checks, reference=command)

    def random_cases(self) -> Iterator[Case]:
        """Kernels whose threads diverge, against the emulator's run of their PTX."""
        for seed in range(3 if self.is_quick else RANDOM_KERNELS):
            self.path(f"random/{seed}.cu").write_text(kernels.Writer(seed).program())
            reference = ["gpuc", "run", f"random/{seed}.cu", "--block", "80", "u32x641=iota", "3", "-w"]
            command = reference + [[], ["-O0"], ["-maxrregcount", "24"]][seed % 3]
            yield Case(f"random/{seed}", command, checks=[Check("the buffer", 0, "bits")], reference=reference)

    def program_cases(self) -> Iterator[Case]:
        """Each program's first lines say how to run it, and what it prints."""
        for source in sorted((HERE / "programs").glob("*.cu")):
            text = source.read_text()
            for number, (words, prints) in enumerate(re.findall(r"^// run: (.*)\n// prints: (.*)", text, re.M)):
                arch = (re.findall(r"-arch (\w+)", words) or ["sm_60"])[0]
                command = ["gpuc", "run", f"programs/{source.name}", "--device", "gpu", *words.split()]
                yield Case(f"programs/{source.stem}-{number}", command, arch, prints + "\n")

    def fatbin_cases(self) -> Iterator[Case]:
        """Each kernel prints the architecture that its entry was compiled for."""
        for arch in "sm_20", "sm_52", "sm_75", "sm_90a":
            self.call(
                self.gpuc,
                "programs/arch.cu",
                "--emit",
                "fatbin",
                "-arch",
                arch,
                "-o",
                self.path(f"fatbins/{arch}.fatbin"),
            )
            command = ["gpuc", "run", f"fatbins/{arch}.fatbin", "--device", "gpu"]
            yield Case(f"fatbins/{arch}", command, arch, f"{arch[3:5]}0\n")
        shutil.copy(ROOT / "tests/suite/run/stored/sm_20.fatbin", self.path("fatbins/stored.fatbin"))
        command = ["gpuc", "run", "fatbins/stored.fatbin", "--device", "gpu", "i32x1"]
        yield Case("fatbins/stored", command, "sm_20", "arg0: i32x1 = 200\n")

    def host_cases(self) -> Iterator[Case]:
        """Programs in C and Pascal, each with its module as PTX and as a fatbin."""
        build, kernels = self.path("build/CudaDriver.pas").parent, HERE / "host" / "kernels.cu"
        self.call(self.gpuc, "driver-unit", "-o", build / "CudaDriver.pas")
        self.call(self.gpuc, kernels, "--emit", "fatbin", "-arch", "sm_60", "-o", build / "kernels.fatbin")
        for form, module in ("ptx", kernels), ("fatbin", build / "kernels.fatbin"):
            for emit, name in ("header", "kernels.h"), ("pascal", "Kernels.pas"):
                self.call(self.gpuc, module, "-arch", "sm_60", "--emit", emit, "-o", build / name)
            in_c, in_pascal = self.path(f"host/c-{form}"), self.path(f"host/pascal-{form}")
            self.call(self.gpuc, "exec", "--", "cc", f"-I{build}", HERE / "host/launch.c", "-lcuda", "-o", in_c)
            self.call("fpc", "-v0", "-B", f"-Fu{build}", f"-FU{build}", f"-o{in_pascal}", HERE / "host/launch.pas")
            for program in in_c, in_pascal:
                yield Case(f"host/{program.name}", [f"host/{program.name}"], "sm_60", "1 2 2 1, and 45150\n")
        shutil.rmtree(build)


def batches(items: list[Any], size: int) -> list[list[Any]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def maths_kernel(ty: str, statements: list[str]) -> str:
    return "\n".join([f"__global__ void k({ty} *x) {{", "int i = blockIdx.x * 128 + threadIdx.x;", *statements, "}\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc", type=Path, help="a release build, for the machine that has the card")
    parser.add_argument("suite", type=Path, help="the folder of the acceptance suite")
    parser.add_argument("--out", type=Path, default=ROOT / "target" / "hardware")
    parser.add_argument("--quick", action="store_true", help="a few cases of each group, for gpuc's own driver library")
    options = parser.parse_args()
    folder = options.out.resolve()
    if (folder / "run.py").exists() and (folder / "gpuc").exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    shutil.copy(options.gpuc, folder / "gpuc")
    for name in "run.py", "cases.py", "compare.py", "timing.py":
        shutil.copy(HERE / name, folder)
    shutil.copytree(HERE / "programs", folder / "programs")
    bundle = Bundle(folder / "gpuc", options.suite.resolve(), folder, options.quick)
    groups = (
        bundle.timing_cases, bundle.program_cases, bundle.fatbin_cases, bundle.host_cases, bundle.suite_cases,
        bundle.maths_cases, bundle.random_cases, bundle.form_cases,
    )  # fmt: skip
    made = [case for group in groups for case in group()]
    sources = [it for it in made if re.match(r"(programs|suite|maths|random)/", it.name) and "nvrtc" not in it.name]
    made = sorted([*made, *map(as_native, sources)], key=lambda case: case.name.split("/")[0])
    cases = [asdict(case) for case in made]
    made_by = bundle.call(bundle.gpuc, "--version").strip()
    (folder / "cases.json").write_text(json.dumps({"made_by": made_by, "notes": bundle.notes, "cases": cases}))
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    print(f"{folder}: {len(cases)} cases, {size >> 20} MiB")
    if size > MOST_BYTES and not options.quick:
        raise SystemExit(f"the bundle is larger than {MOST_BYTES >> 20} MiB: give it a release build")


if __name__ == "__main__":
    main()
