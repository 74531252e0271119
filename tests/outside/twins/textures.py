#!/usr/bin/env python3
"""Runs texture and surface instructions as PTX and as ptxas's machine code, through the driver, and compares them.

Each kernel is run with a reference, with an object that a warp shares, and with objects that differ by thread.
"""

import argparse
import ctypes
import itertools
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from cubins import arguments, assemble, assemble_own
from cuda.bindings import driver
from driven import checked, compare_on_each_device

THREADS, WORDS, WIDTH, DEPTH = 64, 64, 8, 12
SHAPES = {"1d": 1, "2d": 2, "3d": 3, "a1d": 1, "a2d": 2, "cube": 3, "acube": 3}
HANDLES = ("reference", "uniform", "varying")


def vector(names: list[str]) -> str:
    return "{" + ", ".join(names + names[-1:] * (len(names) == 3)) + "}"


def fetches(shape: str) -> Iterator[str]:
    """Each leaves its result in r0 to r3. The floats are in f, small integers in i, and offsets in o."""
    axes, layer = SHAPES[shape], ["i3"] * shape.startswith("a")
    floats, integers, offsets = ([f"{kind}{axis}" for axis in range(axes)] for kind in "fio")
    place, result = f"[H, {vector(layer + floats)}]", "{r0, r1, r2, r3}"
    for offset in ("", f", {vector(offsets)}")[: 1 if "cube" in shape else 2]:
        yield f"tex.{shape}.v4.f32.f32 {result}, {place}{offset};"
        yield f"tex.level.{shape}.v4.f32.f32 {result}, {place}, f3{offset};"
        yield f"tex.grad.{shape}.v4.f32.f32 {result}, {place}, {vector(floats)}, {vector(floats[::-1])}{offset};"
        if "cube" not in shape:
            yield f"tex.{shape}.v4.f32.s32 {result}, [H, {vector(layer + integers)}]{offset};"
        if shape.lstrip("a") in ("2d", "cube"):
            yield f"tld4.{'b' if offset else 'g'}.{shape}.v4.f32.f32 {result}, {place}{offset};"
    gradient = f"tex.grad.{shape}.v4.f32.f32 {result}, {place}, {vector(floats)}, {vector(floats)};"
    yield f"setp.lt.s32 p, o3, 0; @p bra skip; {gradient} skip:"
    yield f"tex.{shape}.v4.f32.f32 {result}|p, {place}; selp.b32 r0, 5, 6, p; mov.b32 r2, 0;"
    yield f"tex.{shape}.v2.f16x2.f32 {{r0, r1}}, {place};"
    yield "txq.width.b32 r0, [H]; txq.height.b32 r1, [H]; txq.depth.b32 r2, [H];"


def surface_accesses(shape: str) -> Iterator[str]:
    """Each thread has a texel of its own, at t0, t1 and t2, and also loads one that may be outside."""
    axes, layer = SHAPES[shape], ["t2"] * shape.startswith("a")
    own, other = (f"[H, {vector(layer + [first, 't1', 't2'][:axes])}]" for first in ("t0", "far"))
    load = f"suld.b.{shape}.v4.b32.trap {{r0, r1, r2, r3}}, {own};"
    yield f"suld.b.{shape}.v2.b32.clamp {{r0, r1}}, {other}; suld.b.{shape}.b16.zero h, {other}; cvt.u32.u16 r2, h;"
    store = f"@owns sust.b.{shape}.v2.b32.trap {own}, {{i0, o1}};"
    yield f"{store} @owns sust.b.{shape}.b8.zero {own}, h; bar.sync 0; {load}"
    for operation in ("add.$.u32", "min.$.s32", "or.$.b32") * (not layer):
        yield f"sured.b.{operation.replace('$', shape)}.trap {own}, o0; bar.sync 0; {load}"


def module(arch: str, shape: str, bodies: list[str], is_surface: bool) -> str:
    text = f".version 8.8 .target {arch} .address_size 64 .global .{'surfref' if is_surface else 'texref'} image;\n"
    texels = WIDTH if SHAPES[shape] == 1 else THREADS
    for number, (body, handle) in enumerate(itertools.product(bodies, HANDLES)):
        text += f""".entry k{number}(.param .u64 buffer, .param .u64 object) {{
            .reg .b32 r<4>, f<4>, i<4>, o<4>, t<4>, far; .reg .b64 at, handle; .reg .pred p, owns; .reg .b16 h;
            ld.param.u64 at, [buffer]; mov.u32 t3, %tid.x; mad.wide.u32 at, t3, {4 * WORDS}, at;
            {"ld.global.u64 handle, [at+48];" if handle == "varying" else "ld.param.u64 handle, [object];"}
            ld.global.v4.b32 {{f0, f1, f2, f3}}, [at]; ld.global.v4.b32 {{i0, i1, i2, i3}}, [at+16];
            ld.global.v4.b32 {{o0, o1, o2, o3}}, [at+32]; cvt.u16.u32 h, o2; setp.lt.u32 owns, t3, {texels};
            and.b32 t0, t3, 7; shl.b32 t0, t0, 4; shr.u32 t1, t3, 3; mov.b32 t2, 1; mad.lo.s32 far, o0, 16, t0;
            mov.b32 r0, 0; mov.b32 r1, 0; mov.b32 r2, 0; mov.b32 r3, 0;
            {body.replace("H", "image" if handle == "reference" else "handle")}
            st.global.v4.b32 [at+64], {{r0, r1, r2, r3}}; }}\n"""
    return text


class Image:
    """An array of random texels, with a texture object and a surface object on it."""

    def __init__(self, shape: str, seed: int) -> None:
        layout, resource = driver.CUDA_ARRAY3D_DESCRIPTOR(), driver.CUDA_RESOURCE_DESC()
        layout.Width, layout.Height = WIDTH, WIDTH * (SHAPES[shape] > 1)
        layout.Depth = {"1d": 0, "2d": 0, "cube": 6}.get(shape, DEPTH)
        layout.Format, layout.NumChannels = driver.CUarray_format.CU_AD_FORMAT_FLOAT, 4
        layout.Flags = shape.startswith("a") | 2 | 4 * ("cube" in shape)
        self.array = resource.res.array.hArray = checked(driver.cuArray3DCreate(layout))
        self.texels = np.random.default_rng(seed).random(
            (max(layout.Depth, 1), max(layout.Height, 1), 4 * WIDTH), np.float32
        )
        self.texture = int(checked(driver.cuTexObjectCreate(resource, driver.CUDA_TEXTURE_DESC(), None)))
        self.surface = int(checked(driver.cuSurfObjectCreate(resource)))

    def fill(self) -> None:
        copy = driver.CUDA_MEMCPY3D()
        copy.srcMemoryType, copy.srcHost = driver.CUmemorytype.CU_MEMORYTYPE_HOST, self.texels.ctypes.data
        copy.dstMemoryType, copy.dstArray = driver.CUmemorytype.CU_MEMORYTYPE_ARRAY, self.array
        copy.Depth, copy.Height, copy.WidthInBytes = *self.texels.shape[:2], 16 * WIDTH
        copy.srcHeight, copy.srcPitch = copy.Height, copy.WidthInBytes
        checked(driver.cuMemcpy3D(copy))


def inputs(shape: str, handles: list[int]) -> np.ndarray:
    rng, words = np.random.default_rng(1), np.zeros((THREADS, WORDS), np.int32)
    places = rng.normal(size=(THREADS, 4)) if "cube" in shape else rng.uniform(-1, WIDTH + 1, (THREADS, 4))
    words[:, :4] = places.astype(np.float32).view(np.int32)
    words[:, 4:8] = rng.integers(0, 2 if shape == "acube" else WIDTH, (THREADS, 4))
    words[:, 8:12] = rng.integers(-3, 4, (THREADS, 4))
    words[:, 12] = rng.choice(handles, THREADS)
    return words


def results(path: Path, shape: str, count: int, is_surface: bool) -> Iterator[np.ndarray]:
    loaded, images = checked(driver.cuModuleLoad(bytes(path))), [Image(shape, seed) for seed in (1, 2)]
    library, reference = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    kind = "Surf" if is_surface else "Tex"
    assert library[f"cuModuleGet{kind}Ref"](ctypes.byref(reference), ctypes.c_void_p(int(loaded)), b"image") == 0
    assert library[f"cu{kind}RefSetArray"](reference, ctypes.c_void_p(int(images[1].array)), int(not is_surface)) == 0
    handles = [image.surface if is_surface else image.texture for image in images]
    for number in range(count):
        words = inputs(shape, handles)
        buffer = int(checked(driver.cuMemAlloc(words.nbytes)))
        checked(driver.cuMemcpyHtoD(buffer, words, words.nbytes))
        for image in images:
            image.fill()
        kernel = checked(driver.cuModuleGetFunction(loaded, b"k%d" % number))
        parameters = (buffer, handles[0]), (ctypes.c_void_p, ctypes.c_uint64)
        checked(driver.cuLaunchKernel(kernel, 1, 1, 1, THREADS, 1, 1, 0, 0, parameters, 0))
        checked(driver.cuMemcpyDtoH(words, buffer, words.nbytes))
        yield words[:, 16:20]


def faults(options: argparse.Namespace, arch: str, level: str, work: Path) -> Iterator[str]:
    """For each kernel, what is wrong with it, or nothing."""
    for shape, is_surface in itertools.product(SHAPES, (False, True)):
        every = (surface_accesses if is_surface else fetches)(shape)
        bodies = [body for body in every if re.search(options.only, body)]
        # gpuc refuses the gradients that ptxas emulates, and those with offsets.
        lacking = r"grad\.(3d|a?cube)|grad.*o0" if options.own else "^$"
        bodies = [body for body in bodies if not re.search(lacking, body)]
        if not bodies or is_surface and "cube" in shape:
            continue
        source, names = work / "k.ptx", list(itertools.product(bodies, HANDLES))
        source.write_text(module(arch, shape, bodies, is_surface))
        if complaints := assemble(options.ptxas, source, arch, f"-O{level}"):
            raise SystemExit(complaints)
        if refusals := assemble_own(options, source, arch, f"-O{level}"):
            yield f"{shape}: {refusals[:300]}"
            continue
        twins = (results(path, shape, len(names), is_surface) for path in (source, source.with_suffix(".cubin")))
        for (body, handle), wanted, got in zip(names, *twins, strict=True):
            wrong = (wanted != got).any(axis=1).sum() if wanted.any() else THREADS
            yield f"{body} with a {handle} handle: {wrong} threads differ, or all are zero" if wrong else ""


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--only", default="", help="a pattern that the instruction must match")
    return compare_on_each_device("textures", parser.parse_args(), faults)


if __name__ == "__main__":
    sys.exit(main())
