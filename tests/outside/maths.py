#!/usr/bin/env python3
"""Holds the maths library to CUDA's documented error bounds, against mpmath.

The error is counted as CUDA counts it: in units in the last place, from the correctly rounded result.
"""

import argparse
import math
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import mpmath as mp
import numpy as np

Range = tuple[float, float]
WIDE: Range = (-300, 300)


@dataclass
class Routine:
    name: str
    bounds: tuple[int, int]  # for float and for double
    exact: Callable[..., Any]
    spans: tuple[Range, ...]  # for each argument, where half of the samples lie evenly
    powers: Range = WIDE  # the other half have a size of ten to one of these
    signed: bool = True


def erfcinv(y: Any) -> Any:
    if y > 0.01:
        return mp.erfinv(1 - y)
    return mp.findroot(lambda x: mp.log(mp.erfc(x) / y), mp.sqrt(-mp.log(y)))


def exact_remainder(nearest: bool) -> Callable[[Any, Any], float]:
    return lambda x, y: (math.remainder if nearest else math.fmod)(float(x), float(y))


def cbrt(x: Any) -> Any:
    return mp.sign(x) * mp.cbrt(abs(x))


# Beyond 8, CUDA bounds only the absolute error of J and Y.
BESSEL = [("j", (9, 7), mp.besselj, 8), ("y", (9, 7), mp.bessely, 8), ("cyl_bessel_i", (6, 6), mp.besseli, 80)]

ROUTINES = [
    Routine("exp", (2, 1), mp.exp, ((-110, 110),), (-20, 2.9)),
    Routine("exp2", (2, 1), lambda x: 2**x, ((-160, 160),), (-20, 3.1)),
    Routine("exp10", (2, 1), lambda x: 10**x, ((-50, 50),), (-20, 2.6)),
    Routine("expm1", (1, 1), mp.expm1, ((-2, 2),), (-20, 2.9)),
    Routine("log", (1, 1), mp.log, ((0.4, 2.5),), (-323, 308), False),
    Routine("log2", (1, 1), lambda x: mp.log(x, 2), ((0.4, 2.5),), (-323, 308), False),
    Routine("log10", (2, 1), mp.log10, ((0.4, 2.5),), (-323, 308), False),
    Routine("log1p", (1, 1), mp.log1p, ((-1, 2),), (-25, 25), False),
    Routine("pow", (4, 2), mp.power, ((0.6, 1.5), (-1500, 1500)), (-3, 2), False),
    Routine("sin", (2, 2), mp.sin, ((-50, 50),), (-9, 60)),
    Routine("cos", (2, 2), mp.cos, ((-50, 50),), (-9, 308)),
    Routine("tan", (4, 2), mp.tan, ((-50, 50),), (-9, 20)),
    Routine("sinpi", (1, 2), mp.sinpi, ((-3, 3),), (-9, 20)),
    Routine("cospi", (1, 2), mp.cospi, ((-3, 3),), (-9, 20)),
    Routine("asin", (2, 2), mp.asin, ((-1, 1),), (-9, 0)),
    Routine("acos", (2, 2), mp.acos, ((-1, 1),), (-9, 0)),
    Routine("atan", (2, 2), mp.atan, ((-3, 3),), (-20, 20)),
    Routine("atan2", (3, 2), mp.atan2, ((-3, 3), (-3, 3)), (-15, 15)),
    Routine("sinh", (3, 2), mp.sinh, ((-4, 4),), (-9, 2.86)),
    Routine("cosh", (2, 1), mp.cosh, ((-4, 4),), (-9, 2.86)),
    Routine("tanh", (2, 1), mp.tanh, ((-2, 2),), (-9, 3)),
    Routine("asinh", (3, 3), mp.asinh, ((-3, 3),), (-20, 30)),
    Routine("acosh", (4, 3), mp.acosh, ((1, 3),), (0, 30), False),
    Routine("atanh", (3, 2), mp.atanh, ((-1, 1),), (-20, 0)),
    Routine("sqrt", (0, 0), mp.sqrt, ((0, 4),), (-323, 308), False),
    Routine("rsqrt", (2, 1), lambda x: 1 / mp.sqrt(x), ((0, 4),), (-323, 308), False),
    Routine("cbrt", (1, 1), cbrt, ((-9, 9),), (-323, 308)),
    Routine("rcbrt", (1, 1), lambda x: 1 / cbrt(x), ((-9, 9),), (-323, 308)),
    Routine("hypot", (3, 2), mp.hypot, ((-3, 3), (-3, 3))),
    Routine("rhypot", (2, 1), lambda x, y: 1 / mp.hypot(x, y), ((-3, 3), (-3, 3))),
    Routine("erf", (2, 2), mp.erf, ((-4, 4),), (-20, 2)),
    Routine("erfc", (4, 5), mp.erfc, ((-3, 10),), (-5, 1.5)),
    Routine("erfcx", (4, 4), lambda x: mp.exp(x * x) * mp.erfc(x), ((-9, 9),), (-5, 12), False),
    Routine("erfinv", (2, 5), mp.erfinv, ((-1, 1),), (-20, 0)),
    Routine("erfcinv", (4, 6), erfcinv, ((0, 2),), (-300, 0), False),
    Routine("normcdf", (5, 5), mp.ncdf, ((-12, 5),), (-5, 1.6)),
    Routine("normcdfinv", (5, 8), lambda y: -mp.sqrt(2) * erfcinv(2 * y), ((0, 1),), (-300, 0), False),
    Routine("tgamma", (5, 10), mp.gamma, ((-12, 12),), (-9, 2.25)),
    Routine("lgamma", (6, 4), mp.loggamma, ((0, 10),), (-20, 30), False),
    *(
        Routine(f"{name}{order}", bounds, partial(exact, order), ((0, reach),), (-20, math.log10(reach)), False)
        for name, bounds, exact, reach in BESSEL
        for order in (0, 1)
    ),
    Routine("fmod", (0, 0), exact_remainder(False), ((-99, 99), (-9, 9)), (-323, 308)),
    Routine("remainder", (0, 0), exact_remainder(True), ((-99, 99), (-9, 9)), (-323, 308)),
    Routine("round", (0, 0), lambda x: mp.sign(x) * mp.floor(abs(x) + 0.5), ((-3, 3),), (-2, 18)),
    Routine("logb", (0, 0), lambda x: mp.frexp(x)[1] - 1, ((-3, 3),), (-323, 308)),
]

# At these, C fixes the result, and the host's library is the judge.
EDGES = [0.0, -0.0, 1.0, -1.0, 2.0, -3.0, 0.5, math.inf, -math.inf, math.nan]
HOST = {
    "asin": "arcsin",
    "acos": "arccos",
    "atan": "arctan",
    "atan2": "arctan2",
    "asinh": "arcsinh",
    "acosh": "arccosh",
    "atanh": "arctanh",
    "pow": "power",
} | {name: name for name in "exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh cbrt hypot fmod".split()}


def samples(routine: Routine, dtype: type, count: int) -> np.ndarray:
    rng, limit = np.random.default_rng(1), (-45, 38) if dtype is np.float32 else (-324, 309)
    rows = []
    for span in routine.spans:
        sizes = 10 ** rng.uniform(max(routine.powers[0], limit[0]), min(routine.powers[1], limit[1]), count // 2)
        signs = rng.choice([-1, 1], count // 2) if routine.signed else 1
        rows.append(np.concatenate([rng.uniform(*span, count // 2), sizes * signs]))
    return np.array(rows, dtype)


def emulate(command: list[str], name: str, inputs: np.ndarray, work: Path) -> np.ndarray:
    kind, count = "float" if inputs.dtype == np.float32 else "double", inputs.shape[1]
    call = f"{name}{'f' * (kind == 'float')}({', '.join(f'in[{row * count} + i]' for row in range(len(inputs)))})"
    (work / "k.c").write_text(f"__global__ void k({kind} *in) {{ int i = blockIdx.x; in[i] = {call}; }}")
    np.save(work / "in.npy", inputs)
    gpuc, arch, *ptxas = command
    module = work / "k.c"
    if ptxas:
        subprocess.run([gpuc, module, "-arch", arch, "-o", work / "k.ptx"], check=True)
        module = work / "k.cubin"
        subprocess.run([*ptxas, "-arch", arch, work / "k.ptx", "-o", module], check=True)
    launch = [str(module), str(work / "in.npy"), "--grid", str(count), "--block", "1", "--out", str(work)]
    subprocess.run([gpuc, "run", *launch, "--device", "cpu", "-arch", arch], check=True, stdout=subprocess.PIPE)
    return np.load(work / "arg0.npy")[0]


def distance(got: np.ndarray, want: np.ndarray) -> np.ndarray:
    """In units in the last place. A wrong NaN, or a zero of the wrong sign beside an exact one, is far."""
    with np.errstate(all="ignore"):
        apart = abs(np.float64(got) - want) / np.spacing(abs(want))
    apart[(got == want) | (np.isnan(got) & np.isnan(want))] = 0
    return np.nan_to_num(apart, nan=1e9, posinf=1e9)


def worst_error(command: list[str], routine: Routine, dtype: type, count: int, work: Path) -> tuple[float, object]:
    inputs = samples(routine, dtype, count)
    want: np.ndarray
    edges: np.ndarray = np.array(np.meshgrid(*[EDGES] * len(inputs)), dtype).reshape(len(inputs), -1)
    with np.errstate(all="ignore"):
        want = np.array([float(mp.re(routine.exact(*map(mp.mpf, row)))) for row in inputs.T.tolist()]).astype(dtype)
        if routine.name in HOST:
            at_edges = getattr(np, HOST[routine.name])(*edges.astype(np.longdouble)).astype(dtype)
            inputs, want = np.hstack([inputs, edges]), np.hstack([want, at_edges])
    got = emulate(command, routine.name, inputs, work)
    errors = distance(got, want)
    errors[count:][((want == 0) & (np.signbit(got) != np.signbit(want)))[count:]] = 1e9
    return float(errors.max()), inputs[:, errors.argmax()].tolist()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc")
    parser.add_argument("only", nargs="*", help="the routines to try")
    parser.add_argument("--samples", type=int, default=2000)
    parser.add_argument("--arch", default="sm_75")
    parser.add_argument("--ptxas", help="runs the cubin that this ptxas makes, and not the PTX")
    options = parser.parse_intermixed_args()
    command = [options.gpuc, options.arch, *filter(None, [options.ptxas])]
    mp.mp.dps, failed, tried = 40, 0, 0
    with tempfile.TemporaryDirectory() as work:
        for routine in (routine for routine in ROUTINES if not options.only or routine.name in options.only):
            line = f"{routine.name:11}"
            for dtype, bound in zip((np.float32, np.float64), routine.bounds, strict=True):
                error, at = worst_error(command, routine, dtype, options.samples, Path(work))
                tried, failed = tried + 1, failed + (error > bound)
                line += f"  {dtype.__name__} {error:.3g} of {bound}" + (f" FAIL at {at}" if error > bound else "")
            print(line, flush=True)
    print(f"maths: {tried - failed} passed, {failed} failed")
    return int(failed > 0 or tried == 0)


if __name__ == "__main__":
    sys.exit(main())
