#!/usr/bin/env python3
"""Runs everyday calls of CuPy 14.3 on the emulator, and compares their results with numpy's.

It needs `pip install cupy-cuda12x==14.3.0`, and no GPU. Each source that CuPy generates is left in FOLDER with its
options, for generated.py. With --nvrtc, NVIDIA's NVRTC compiles them, which shows that a failure is gpuc's.
"""

import argparse
import hashlib
import os
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy
import suites
from suites import RIGHT, WRONG, Outcome

# In each call, `xp` is CuPy or numpy. The other names are the arrays of `inputs`.
CALLS = """f + g; f * 2 - g; d / (d + 3); i // (j + 1); i % (j + 1); i << (j & 3); ~u; f > g; xp.logical_and(b, i)
xp.sqrt(abs(f)); xp.exp(f); xp.log1p(abs(d)); xp.sin(d); xp.tanh(f); xp.arctan2(f, g); xp.power(abs(f), g); i ** 2
xp.floor(f); xp.rint(d); xp.round(f, 1); xp.sign(i); xp.maximum(f, g); xp.fmin(d, 0.5); xp.clip(i, 3, 9)
xp.where(b, f, g); xp.isnan(f); xp.isclose(f, g); xp.nan_to_num(d); xp.gcd(i, j); xp.frexp(f)[1]; xp.hypot(d, d)
f.astype('i4'); i.astype('f8'); u.astype(bool); m.T.copy(); xp.arange(3, 50, 4); xp.linspace(0, 1, 9); xp.eye(5)
xp.full(7, 2.5); xp.tri(4); m + f[:8]; xp.concatenate([f, g]); xp.tile(i, 2); xp.repeat(i, 2); xp.roll(f, 3)
f.sum(); i.sum(); m.sum(axis=0); m.sum(axis=1); d.prod(); f.max(); i.min(); m.argmax(axis=1); f.argmin(); d.mean()
f.var(); m.std(axis=0); b.any(); b.all(); xp.count_nonzero(i); xp.nansum(f); xp.nanmax(d); xp.linalg.norm(d)
f.cumsum(); i.cumsum(); m.cumsum(axis=1); d.cumprod(); xp.diff(i); xp.nonzero(b)[0]; xp.bincount(j); xp.flatnonzero(i)
xp.searchsorted(xp.arange(20), i); xp.digitize(f, xp.arange(3.0)); xp.interp(d, xp.arange(3.0), d[:3])
f[xp.argpartition(xp.tile(f, 32), 3)[3] % 64]; i[xp.argpartition(xp.tile(i, 32), 9)[9] % 64]
xp.searchsorted(xp.arange(20.0), d, 'right'); xp.argwhere(b); xp.nanargmax(f); xp.nanargmin(d)
f[j]; m[j % 8, j % 5]; f[b]; m[:, j % 8]; xp.take(m, j % 8, axis=0); xp.choose(j % 2, xp.stack([f, g])); xp.tril(m)
xp.diag(m).copy(); xp.packbits(b); stored(f, b, 1); stored(i, xp.arange(5), j[:5]); added(xp, f, j); xp.pad(f, 2)
h + h; h * 2; xp.sqrt(abs(h)); xp.exp(h); h.sum(); h.max(); h.astype('f4'); f.astype('f2'); h > 0; h.cumsum()
c + c; c * c; c / (c + 3); abs(c); xp.exp(c); xp.sqrt(z); xp.log(z); xp.sin(c); z ** 2; c.conj(); xp.angle(z); c.sum()
z.mean(); c.cumsum(); c == c; c.astype('c16'); xp.tanh(z); xp.arcsin(c)"""


class Refusal(Exception):
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


def inputs() -> dict[str, numpy.ndarray]:
    chance = numpy.random.default_rng(1)
    f, g, d, h = (chance.normal(size=64).astype(kind) for kind in ("f4", "f4", "f8", "f2"))
    i, j, u = (chance.integers(0, 16, 64).astype(kind) for kind in ("i4", "i8", "u1"))
    complexes = {"c": (f + 1j * g).astype("c8"), "z": d + 1j * f}
    return {"f": f, "g": g, "d": d, "h": h, "i": i, "j": j, "u": u, "b": i > 7, "m": g.reshape(8, 8), **complexes}


def stored(array: Any, where: Any, value: Any) -> Any:
    copy = array.copy()
    copy[where] = value
    return copy


def added(xp: Any, array: Any, where: Any) -> Any:
    copy = array.copy()
    xp.add.at(copy, where, array)
    return copy


def compiler(options: argparse.Namespace) -> Callable[..., tuple[bytes, dict[str, str]]]:
    """A replacement for the function through which CuPy calls NVRTC."""

    def compile_source(
        text: str, flags: Sequence[str], arch: str, _file: str, names: Sequence[str] | None, *_: object
    ) -> tuple[bytes, dict[str, str]]:
        kernel = next(iter(re.findall(r"__global__\s+void\s+(\w+)", text)), "module")
        source = options.folder / f"{kernel[:60]}-{hashlib.sha256(text.encode()).hexdigest()[:6]}.cu"
        source.write_text(text)
        words = [*flags, f"-arch=compute_{arch}", "--device-as-default-execution-space"]
        source.with_suffix(".options").write_text("\n".join(words + [f"--name={name}" for name in names or ()]))
        listed = [f"@{source.with_suffix('.options')}"]
        done = suites.compile_with_nvrtc(source, listed) if options.nvrtc else None
        done = done or suites.compile_with(options.gpuc, source, listed)
        if done.returncode:
            raise Refusal(suites.failure(done))
        return done.stdout.encode(), dict(re.findall(r"(?m)^// (.*) is (\w+)$", done.stdout))

    return compile_source


def judge(cupy: Any, call: str) -> Outcome:
    results = []
    try:
        for xp in (numpy, cupy):
            arrays = {name: xp.asarray(array) for name, array in inputs().items()}
            results.append(cupy.asnumpy(eval(call, {"xp": xp, "stored": stored, "added": added, **arrays})))
    except Refusal as refusal:
        return refusal.outcome
    except Exception as error:
        return Outcome(WRONG, repr(error), call)
    wanted, found = results
    tolerance = 64 * numpy.finfo(wanted.dtype).eps if wanted.dtype.kind in "fc" else 0
    is_right = wanted.shape == found.shape and numpy.allclose(found, wanted, tolerance, tolerance)
    return Outcome(RIGHT) if is_right else Outcome(WRONG, "the result is not numpy's", call)


def main() -> int:
    parser = suites.arguments(__doc__)
    parser.add_argument("--nvrtc", action="store_true")
    options = parser.parse_args()
    if "libcuda" not in os.environ.get("LD_PRELOAD", ""):
        os.execv(options.gpuc, [options.gpuc, "exec", "--", sys.executable, *sys.argv])
    # The compilers run in processes of their own, where gpuc's libraries would hide NVIDIA's.
    del os.environ["LD_PRELOAD"]
    os.environ.pop("LD_LIBRARY_PATH", None)
    # The default accelerator is CUB's device-wide code, which is inside CuPy's own binary.
    os.environ |= {"CUPY_CACHE_IN_MEMORY": "1", "CUPY_ACCELERATORS": ""}
    import cupy_runtime

    cupy_runtime.install()
    import cupy

    cupy.cuda.compiler._compile_using_nvrtc_no_warning = compiler(options)
    cupy.cuda.compiler._preprocess = lambda *_: ""
    options.folder.mkdir(exist_ok=True)
    calls = [call for call in re.split(r"; |\n", CALLS) if re.search(options.only, call)][: options.sample]
    outcomes = [judge(cupy, call) for call in calls]
    # CuPy uses CUB's block-wide reductions too, in sources that it compiles.
    cupy._core.set_reduction_accelerators(["cub"])
    outcomes += [judge(cupy, call) for call in calls if re.fullmatch(r"\w\.(sum|max|argmin)\((axis=1)?\)", call)]
    verdicts = suites.report(outcomes, options.examples)
    return int(not 0 < verdicts[RIGHT] == verdicts.total())


if __name__ == "__main__":
    sys.exit(main())
