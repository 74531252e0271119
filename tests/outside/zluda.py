#!/usr/bin/env python3
"""Runs ZLUDA's PTX tests on the emulator, and compares with the outputs that NVIDIA's hardware gave."""

import argparse
import ast
import math
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

TYPE = r"(?:[iu](?:8|16|32|64)|f(?:16|32|64))"


def dtype(name: str) -> np.dtype:
    return np.dtype(f"{name[0]}{int(name[1:]) // 8}")


def value(text: str, ty: np.dtype) -> object:
    """One Rust expression, of the few shapes that the list of tests uses."""
    text = text.removeprefix("half::").removeprefix("std::")
    if found := re.fullmatch(rf"{TYPE}::from_bits\((.*)\)", text):
        return np.array(value(found[1], np.dtype("u8")), f"u{ty.itemsize}").view(ty)
    if found := re.fullmatch(r"f16::from_f\d\d\((.*)\)", text):
        return value(found[1], ty)
    if found := re.match(rf"({TYPE})::.*(?=\.to_bits\(\)$)", text):
        return np.array(value(found[0], dtype(found[1])), dtype(found[1])).view(ty)
    if "/" in text:
        left, right = (np.array(value(part, ty), ty) for part in text.split("/"))
        return left / right
    if "::" in text:
        name = text.split("::")[-1]
        if ty.kind == "f":
            return {"NAN": math.nan, "INFINITY": math.inf, "NEG_INFINITY": -math.inf, "PI": math.pi}[name]
        return np.iinfo(ty).min if name == "MIN" else np.iinfo(ty).max
    bare = re.sub(r"_?[iu](8|16|32|64)$" if text.startswith("0x") else rf"_?{TYPE}$", "", text)
    return float(bare) if ty.kind == "f" else int(bare) if bare.isdigit() else ast.literal_eval(bare.replace("_", ""))


def array(text: str) -> np.ndarray:
    items, _, repeats = text.partition(";")
    parts = [part for part in items.split(",") if part]
    named = re.search(rf"(?:^|,|::)(?:(?!0x)[-\d._e]*?|0x[\dA-Fa-f_]+?(?=[iu])|0b[01_]+)({TYPE})(?![\d])", items)
    ty = dtype(named[1] if named else "f64" if "." in items else "i32")
    if ".to_bits()" in parts[0]:
        ty = np.dtype(f"u{ty.itemsize}")
    return np.array([np.array(value(part, ty), ty) for part in parts] * int(repeats or 1))


def tests(folder: Path) -> Iterator[tuple[Path, list[np.ndarray], int]]:
    """Each test's file, its input (if any) and expected output, and its number of threads."""
    text = re.sub(r"//.*", "", (folder / "mod.rs").read_text())
    for macro, body in re.findall(r"^(test_ptx\w*)!\((.*?)\);", text, re.MULTILINE | re.DOTALL):
        body = "".join(body.split())
        name, arrays = body.split(",")[0], [array(items) for items in re.findall(r"\[(.*?)\]", body)]
        if arrays:
            yield folder / f"{name}.ptx", arrays, 64 if macro.endswith("warp") else 1


def failure(gpuc: Path, source: Path, arrays: list[np.ndarray], threads: int, flags: list[str]) -> str:
    with tempfile.TemporaryDirectory() as work:
        files = [f"{work}/{position}.npy" for position in range(len(arrays))]
        for file, given in zip(files, [*arrays[:-1], np.zeros_like(arrays[-1])], strict=True):
            np.save(file, given)
        launch = ["--block", str(threads), "--shared", "1024", "--device", "cpu", "--timeout", "10", "--out", work]
        command = [str(gpuc), "run", str(source), source.stem, *launch, *flags, *files]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            return " ".join(done.stderr.split())[:240]
        got, wanted = np.load(f"{work}/arg{len(arrays) - 1}.npy"), arrays[-1]
    wrong = np.flatnonzero(got != wanted)
    return f"[{wrong[0]}] is {got[wrong[0]]}, not {wanted[wrong[0]]}" if wrong.size else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Further words go to `gpuc run`.")
    parser.add_argument("gpuc", type=Path)
    parser.add_argument("folder", type=Path, help="ptx/src/test/spirv_run, in a checkout of vosen/ZLUDA")
    options, flags = parser.parse_known_args()
    problems = [(test[0].stem, failure(options.gpuc, *test, flags)) for test in tests(options.folder)]
    for name, problem in problems:
        if problem:
            print(f"FAIL {name}: {problem}")
    right = sum(not problem for _, problem in problems)
    print(f"{right} of {len(problems)} right")
    return 0 if problems and right == len(problems) else 1


if __name__ == "__main__":
    sys.exit(main())
