#!/usr/bin/env python3
"""Runs kernels that use calls, barriers, clusters, copies and tensor cores, as PTX and as ptxas's machine code.

Both must leave the same buffer, and with --check the checker must find nothing in either.
"""

import argparse
import itertools
import json
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from cubins import Fault, arguments, assemble, assemble_own, launch, number_of, vendor

SOURCE = Path(__file__).with_name("features.cu")
WORDS = 8192
REFUSED = "refused: "
BITS = {"f64": 64, "f32": 32, "tf32": 32, "s32": 32, "f16": 16, "bf16": 16, "s4": 4, "u4": 4, "b1": 1}
# Each is a shape, the types of the sum and the factors, and further modifiers.
PRODUCTS = """
    m16n8k8 f16 f16 f16, m16n8k8 f32 f16 f16, m16n8k16 f16 f16 f16, m16n8k16 f32 f16 f16, m16n8k8 f32 bf16 bf16,
    m16n8k16 f32 bf16 bf16, m16n8k4 f32 tf32 tf32, m16n8k8 f32 tf32 tf32, m8n8k4 f64 f64 f64, m16n8k4 f64 f64 f64,
    m16n8k8 f64 f64 f64, m16n8k16 f64 f64 f64, m16n8k32 f32 e4m3 e5m2, m16n8k16 f16 e5m2 e4m3, m8n8k16 s32 s8 u8,
    m16n8k16 s32 u8 s8, m16n8k32 s32 s8 s8 satfinite, m8n8k32 s32 s4 u4, m16n8k32 s32 u4 u4, m16n8k64 s32 s4 s4,
    m8n8k128 s32 b1 b1 xor.popc, m16n8k128 s32 b1 b1 and.popc, m16n8k256 s32 b1 b1 xor.popc,
    m16n8k32 f32 e2m1 e3m2 kind::f8f6f4, m16n8k32 f32 e2m3 e4m3 kind::f8f6f4
"""
TILES = """
    m16n16k16 f32 f16, m32n8k16 f16 f16, m8n32k16 f32 f16, m16n16k16 f32 bf16, m16n16k8 f32 tf32, m16n16k16 s32 s8,
    m8n8k4 f64 f64
"""
GROUP_PRODUCTS = """
    m64n16k16 f32 f16 f16 1,-1,0,1; m64n24k16 f16 f16 f16 -1,1,1,0; m64n64k16 f32 bf16 bf16 1,1,1,1;
    m64n8k8 f32 tf32 tf32 -1,-1; m64n16k32 f32 e4m3 e5m2 1,1; m64n32k32 s32 s8 u8; m64n8k256 s32 b1 b1
"""


def small_numbers(ty: str, rng: np.random.Generator) -> np.ndarray:
    """Words of values so small that no order of summing rounds."""
    values = rng.integers(-3, 4, 4 * WORDS).astype(np.float32)
    if ty in ("f16", "f32", "f64", "tf32"):
        return values.astype({"f16": np.float16, "f64": np.float64}.get(ty, np.float32)).view(np.uint32)[:WORDS]
    if ty == "bf16":
        return (values.view(np.uint32) >> 16).astype(np.uint16).view(np.uint32)[:WORDS]
    codes = {"e4m3": [0, 0x38, 0xC0, 0x44], "e5m2": [0, 0x3C, 0xC0, 0x42], "e2m1": [0, 8, 0x30, 0x14]}
    codes |= {"e3m2": [0, 0xC, 0x30, 0x12], "e2m3": [0, 8, 0x30, 0x14]}
    return rng.choice(codes.get(ty, range(256)), 4 * WORDS).astype(np.uint8).view(np.uint32)


def fragment(name: str, ty: str, count: int) -> tuple[str, str, str]:
    """The declaration of a fragment, its list, and the loads of it from the pointer of the same name."""
    kind, size = ("f64", 8) if ty == "f64" else ("b32", 4)
    count = count * BITS.get(ty, 8) // (8 * size)
    loads = "".join(f"ld.global.{kind} {name}{at}, [{name}+{size * at}]; " for at in range(count))
    return f".reg .{kind} {name}<{count}>; ", "{" + ",".join(f"{name}{at}" for at in range(count)) + "}", loads


def stores(loads: str) -> str:
    return re.sub(r"ld(\.global\.\w+) (\w+), (\[.*?\])", r"st\1 \3, \2", loads)


def product_kernel(stride: int, body: str) -> str:
    pointers = "".join(f"ld.param.u64 {name}, [p{name}]; mad.wide.u32 {name}, t, {stride}, {name}; " for name in "cab")
    head = ".entry k(.param .u64 pc, .param .u64 pa, .param .u64 pb) { .reg .b64 a, b, c; .reg .b32 t;"
    return f"{head} mov.u32 t, %tid.x; {pointers}\n{body} }}"


def products() -> Iterator[tuple[str, int, list[str], str]]:
    """The name, the threads, the three types and the kernel of each product."""
    for row in PRODUCTS.split(","):
        shape, total, left, right, *more = row.split()
        m, n, k = map(int, re.findall(r"\d+", shape))
        parts = fragment("c", total, m * n // 32), fragment("a", left, m * k // 32), fragment("b", right, k * n // 32)
        name = ".".join(["mma.sync.aligned", shape, "row.col", total, left, right, total, *more])
        body = (
            "".join(part[0] + part[2] for part in parts)
            + f"{name} {', '.join(part[1] for part in (*parts, parts[0]))};"
        )
        yield name, 32, [total, left, right], product_kernel(64, body + stores(parts[0][2]))
    for row, layout in itertools.product(TILES.split(","), ("row.col", "col.row")):
        shape, total, factor = row.split()
        m, n, k = map(int, re.findall(r"\d+", shape))
        counts = [m * n // 32] + ([16, 16] if factor == "f16" else [m * k // 32, k * n // 32])
        c, a, b = (
            fragment(name, ty, count) for name, ty, count in zip("cab", (total, factor, factor), counts, strict=True)
        )
        types = f"{total}.{total}" if factor == "f16" else f"{total}.{factor}.{factor}.{total}"
        name, tile = f"wmma.mma.sync.aligned.{layout}.{shape}.{types}", f"sync.aligned.{shape}"
        body = c[0] + a[0] + b[0] + f"wmma.load.a.{tile}.{layout[:3]}.{factor} {a[1]}, [a], 32; "
        body += f"wmma.load.b.{tile}.{layout[4:]}.{factor} {b[1]}, [b]; wmma.load.c.{tile}.row.{total} {c[1]}, [c]; "
        body += f"{name} {c[1]}, {a[1]}, {b[1]}, {c[1]}; wmma.store.d.{tile}.col.{total} [c+4096], {c[1]};"
        yield name, 32, [total, factor, factor], product_kernel(0, body)
    for swizzle, (row, source) in enumerate(itertools.product(GROUP_PRODUCTS.split(";"), ("x", "{a0,a1,a2,a3}"))):
        shape, total, left, right, *options = row.split()
        c, a = fragment("c", total, int(re.findall(r"\d+", shape)[1]) // 2), fragment("a", "f32", 4)
        words = [word for option in options for word in option.split(",")]
        words = words if source == "x" else words[:2] + words[3:]
        name = f"wgmma.mma_async.sync.aligned.{shape}.{total}.{left}.{right}" + ".and.popc" * (left == "b1")
        body = ".shared .align 1024 .b8 tile[32768]; .reg .b64 x, y; .reg .b32 s, w; "
        body += "mov.u32 s, tile; mad.lo.u32 t, t, 128, s;"
        for pointer, start in ("a", 0), ("b", 16384):
            body += "".join(
                f"ld.global.b32 w, [{pointer}+{at}]; st.shared.b32 [t+{start + at}], w; " for at in range(0, 128, 4)
            )
        body += f"{c[0]}{a[0]}{c[2]}{a[2]} fence.proxy.async; bar.sync 0; shr.u32 s, s, 4; cvt.u64.u32 x, s; "
        body += f"or.b64 x, x, {swizzle // 3 % 4 << 62 | 64 << 32 | 8 << 16}; add.u64 y, x, 1024; "
        body += "wgmma.fence.sync.aligned; "
        body += f"{name} {', '.join([c[1], source, 'y', '1', *words])}; "
        body += "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; "
        yield f"{name} {source}", 128, [total, left, right], product_kernel(128, body + stores(c[2]))


def differs(options: argparse.Namespace, source: Path, own: list[str], *words: str | Path) -> str | None:
    """`own` has the architecture and the flags for gpuc's own code."""
    try:
        if refusals := assemble_own(options, source, *own):
            return REFUSED + json.loads(refusals.splitlines()[0])["message"]
    except Fault as fault:
        return str(fault)
    words += ("--check",) * options.check
    results = []
    for module in source, source.with_suffix(".cubin"):
        try:
            results.append(launch(options.gpuc, module, *words))
        except Fault as fault:
            return f"{module.suffix}: {fault}"
    if not results[0].any():
        return "the kernel leaves only zeros"
    wrong = np.flatnonzero(results[0] != results[1])
    if len(wrong):
        wanted, got = (result[wrong[0]] for result in results)
        return f"{len(wrong)} words differ; at {wrong[0]} PTX gives {wanted:#x}, not {got:#x}"
    return None


def outcomes(options: argparse.Namespace, arch: str, level: str, work: Path) -> Iterator[tuple[str, str | None]]:
    source, text = work / "k.ptx", SOURCE.read_text()
    flags = ["-g"] if level == "g" else [f"-O{level}"]
    own = [arch, f"-O{level.replace('g', '0')}"]
    source.write_bytes(vendor.nvrtc(text, "-G" if level == "g" else "-lineinfo", arch=arch.replace("sm_", "compute_")))
    if complaints := assemble(options.ptxas, source, arch, *flags):
        raise SystemExit(complaints)
    for first, launch_words, name in re.findall(r"// sm_(\d+) (.*)\nKERNEL(?:_IN_CLUSTER)?\((\w+)", text):
        if int(first) <= number_of(arch) and re.search(options.only, name):
            words = name, *launch_words.split(), f"u32x{WORDS}", f"u32x{WORDS}=iota"
            yield name, differs(options, source, [*own, "-e", name], *words)
    rng = np.random.default_rng(1)
    for name, threads, types, kernel in products():
        source.write_text(f".version 8.8 .target {arch} .address_size 64\n{kernel}")
        # ptxas refuses what the architecture lacks.
        if re.search(options.only, name) and level != "g" and not assemble(options.ptxas, source, arch, *flags):
            buffers = [work / f"{position}.npy" for position in range(3)]
            for path, ty in zip(buffers, types, strict=True):
                np.save(path, small_numbers(ty, rng))
            yield name, differs(options, source, own, "--block", str(threads), *buffers)


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--only", default="", help="a pattern that the kernel's name must match")
    options, passed, failed = parser.parse_args(), 0, 0
    with tempfile.TemporaryDirectory() as folder:
        for arch, level in itertools.product(options.arch, options.levels):
            for name, problem in outcomes(options, arch, level, Path(folder)):
                is_wrong = bool(problem and not problem.startswith(REFUSED))
                if problem:
                    print(f"{'FAIL ' * is_wrong}[{arch} -O{level}] {name}: {problem}", flush=True)
                passed += not problem
                failed += is_wrong
    print(f"features: {passed} passed, {failed} failed")
    return int(failed > 0 or passed == 0)


if __name__ == "__main__":
    sys.exit(main())
