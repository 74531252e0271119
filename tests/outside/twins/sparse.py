#!/usr/bin/env python3
"""Runs sparse and block-scaled matrix products, and `mma.m8n8k4`, as PTX and as ptxas's machine code.

Where a chip lacks a product, ptxas builds it from others and rearranges the metadata, so its code also judges how the
emulator reads that.
"""

import itertools
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from cubins import arguments, assemble
from features import REFUSED, differs, fragment, product_kernel, small_numbers, stores

# Each is a shape, the types of the sum and the factors, and the number of selectors.
SPARSE = """
    m16n8k16 f16 f16 f16 4, m16n8k32 f32 f16 f16 2, m16n8k16 f32 bf16 bf16 4, m16n8k8 f32 tf32 tf32 4,
    m16n8k16 f32 tf32 tf32 2, m16n8k32 s32 s8 u8 2, m16n8k64 s32 u8 s8 1, m16n8k64 s32 s4 u4 2, m16n8k128 s32 u4 s4 1,
    m16n8k64 f32 e4m3 e5m2 1
"""
GROUP = "m64n16k32 f32 f16 f16 2, m64n8k16 f32 tf32 tf32 2, m64n24k64 f32 e4m3 e5m2 1, m64n16k64 s32 s8 u8 1"
SCALED = "kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e4m3.e5m2.f32.ue8m0"


def metadata(ty: str, seed: int) -> str:
    """Code that gives each thread one of seven words of valid metadata in `e`, and scales near 1 in `u` and `v`."""
    rng = np.random.default_rng(seed)
    nibbles = (4, 14) if ty == "tf32" else (4, 8, 9, 12, 13, 14)
    words = [sum(int(nibble) << 4 * at for at, nibble in enumerate(rng.choice(nibbles, 8))) for _ in range(7)]
    text = ".reg .b32 e, u, v; .reg .pred q; mov.u32 v, %tid.x; rem.u32 u, v, 7; mov.b32 e, 0; "
    text += "".join(f"setp.eq.u32 q, u, {at}; selp.b32 e, {word}, e, q; " for at, word in enumerate(words))
    return text + "mad.lo.u32 u, u, 0x01000100, 0x7c7e7d7f; rem.u32 v, v, 3; mad.lo.u32 v, v, 0x00010201, 0x7f7d7e7c; "


def product(name: str, types: list[str], counts: list[int], rest: str = "") -> tuple[str, int, list[str], str]:
    c, a, b = (fragment(*part) for part in zip("cab", types, counts, strict=True))
    body = "".join(part[0] + part[2] for part in (c, a, b)) + metadata(types[1], len(name))
    return (
        name + rest,
        32,
        types,
        product_kernel(64, f"{body}{name} {c[1]}, {a[1]}, {b[1]}, {c[1]}{rest}; {stores(c[2])}"),
    )


def products() -> Iterator[tuple[str, int, list[str], str]]:
    """The name, the threads, the three types and the kernel of each product."""
    sparse = "mma.sp::ordered_metadata.sync.aligned"
    for shape, total, left, right, selectors in map(str.split, SPARSE.split(",")):
        k, name = int(shape.split("k")[1]), f"{sparse}.{shape}.row.col.{total}.{left}.{right}.{total}"
        for selector in {0, int(selectors) - 1}:
            yield product(name, [total, left, right], [4, k // 4, k // 4], f", e, {selector}")
    for scales in ", u, {0, 0}, v, {0, 0}", ", u, {2, 1}, v, {1, 3}":
        yield product(f"mma.sync.aligned.m16n8k32.row.col.{SCALED}", ["f32", "e4m3", "e5m2"], [4, 16, 8], scales)
        yield product(f"{sparse}.m16n8k64.row.col.{SCALED}", ["f32", "e4m3", "e5m2"], [4, 16, 16], f", e, 0{scales}")
    for layout, total in itertools.product(("row.col", "col.row", "row.row"), ("f16", "f32")):
        yield product(f"mma.sync.aligned.m8n8k4.{layout}.{total}.f16.f16.{total}", [total, "f16", "f16"], [8, 4, 4])
    for row, source in itertools.product(GROUP.split(","), ("x", "{a0,a1,a2,a3}")):
        shape, total, left, right, selectors = row.split()
        c, a = fragment("c", total, int(re.findall(r"\d+", shape)[1]) // 2), fragment("a", "f32", 4)
        name = f"wgmma.mma_async.sp.sync.aligned.{shape}.{total}.{left}.{right}"
        options = ["1", "1"] * (total != "s32") + ["0"] * (left == "f16") * (2 if source == "x" else 1)
        body = ".shared .align 1024 .b8 tile[16384]; .reg .b64 x, y; .reg .b32 s, w; "
        body += "mov.u32 s, tile; mad.lo.u32 t, t, 64, s;"
        for (pointer, start), at in itertools.product((("a", 0), ("b", 8192)), range(0, 64, 4)):
            body += f"ld.global.b32 w, [{pointer}+{at}]; st.shared.b32 [t+{start + at}], w; "
        body += f"{c[0]}{a[0]}{c[2]}{a[2]}{metadata(left, 1)} fence.proxy.async; bar.sync 0; shr.u32 s, s, 4; "
        body += f"cvt.u64.u32 x, s; or.b64 x, x, {32 << 32 | 8 << 16}; add.u64 y, x, 512; wgmma.fence.sync.aligned; "
        body += f"{name} {', '.join([c[1], source, 'y', 'e', str(int(selectors) - 1), '1', *options])}; "
        body += "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; "
        yield f"{name} {source}", 128, [total, left, right], product_kernel(128, body + stores(c[2]))


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--check", action="store_true")
    options, rng, passed, failed = parser.parse_args(), np.random.default_rng(1), 0, 0
    with tempfile.TemporaryDirectory() as folder:
        source, buffers = Path(folder, "k.ptx"), [Path(folder, f"{position}.npy") for position in range(3)]
        for arch, level, (name, threads, types, kernel) in itertools.product(options.arch, options.levels, products()):
            source.write_text(f".version 8.8 .target {arch} .address_size 64\n{kernel}")
            # ptxas refuses what the architecture lacks.
            if assemble(options.ptxas, source, arch, f"-O{level}"):
                continue
            for path, ty in zip(buffers, types, strict=True):
                np.save(path, small_numbers(ty, rng))
            if problem := differs(options, source, [arch, f"-O{level}"], "--block", str(threads), *buffers):
                if problem.startswith(REFUSED):
                    continue
                print(f"FAIL [{arch} -O{level}] {name}: {problem}", flush=True)
            passed += not problem
            failed += bool(problem)
    print(f"sparse: {passed} passed, {failed} failed")
    return int(failed > 0 or passed == 0)


if __name__ == "__main__":
    sys.exit(main())
