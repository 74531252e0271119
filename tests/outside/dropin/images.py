#!/usr/bin/env python3
"""Gives every kind of image that gpuc writes to NVIDIA's cuobjdump, nvlink and nvJitLink."""

import ctypes
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from common import ROOT, arguments, from_nvidia, restart_under, run

SOURCE = 'static __device__ int n; extern "C" __global__ void answer(int *p) { *p = 42 + n++; }'
LIBRARY = "static __device__ int n; __device__ int next() { return ++n; }"
TOOLS = from_nvidia("cu13/bin")
JIT_LINK_CUBIN, JIT_LINK_FATBIN = 1, 4


def nvrtc(text: str, output: str, *flags: str) -> bytes:
    """One output of our NVRTC library: PTX or CUBIN."""
    api, program, size = ctypes.CDLL("libnvrtc.so.12"), ctypes.c_void_p(), ctypes.c_size_t()
    options = (ctypes.c_char_p * len(flags))(*(flag.encode() for flag in flags))
    assert api.nvrtcCreateProgram(ctypes.byref(program), text.encode(), b"k.cu", 0, None, None) == 0
    assert api.nvrtcCompileProgram(program, len(flags), options) == 0
    assert getattr(api, f"nvrtcGet{output}Size")(program, ctypes.byref(size)) == 0
    buffer = ctypes.create_string_buffer(size.value)
    assert getattr(api, f"nvrtcGet{output}")(program, buffer) == 0
    return buffer.raw


def images(gpuc: Path, work: Path) -> Iterator[tuple[str, str, bytes]]:
    """What made each fatbin, a card that can run it, and its bytes. Today's tools refuse all code for Fermi."""
    (work / "k.cu").write_text(SOURCE)
    for arch, card in ("sm_75", "sm_86"), ("sm_90a", "sm_90a"), ("sm_100f", "sm_103"), ("sm_50", "sm_75"):
        run(gpuc, "k.cu", "--emit", "fatbin", "-arch", arch, "-o", "k.fatbin", folder=work)
        yield f"--emit fatbin for {arch}", card, (work / "k.fatbin").read_bytes()
        rows = re.findall(r"  db ([\d,]+)$", run(gpuc, "k.fatbin", "--emit", "nasm", "-o", "-", folder=work), re.M)
        yield f"host code for {arch}", card, bytes(map(int, ",".join(rows).split(",")))
    for arch in "sm_75", "sm_90a":
        yield f"nvrtcGetCUBIN for {arch}", arch, nvrtc(SOURCE, "CUBIN", f"-arch={arch}")
    run(gpuc, ROOT / "tests/suite/run/stored/sm_90a.fatbin", "--emit", "fatbin", "-o", "k.fatbin", folder=work)
    yield "a repaired fatbin", "sm_90a", (work / "k.fatbin").read_bytes()


def jit_link(card: str, path: str) -> None:
    """Runs in a process of its own, since nvJitLink crashes on a malformed image."""
    api, handle = ctypes.CDLL(str(from_nvidia("cu13/lib/libnvJitLink.so.13"))), ctypes.c_void_p()
    image, options, size = Path(path).read_bytes(), (ctypes.c_char_p * 1)(f"-arch={card}".encode()), ctypes.c_size_t()
    assert api.nvJitLinkCreate(ctypes.byref(handle), 1, options) == 0
    kind = JIT_LINK_CUBIN if path.endswith(".cubin") else JIT_LINK_FATBIN
    assert api.nvJitLinkAddData(handle, kind, image, ctypes.c_size_t(len(image)), b"ours") == 0
    assert api.nvJitLinkComplete(handle) == 0
    assert api.nvJitLinkGetLinkedCubinSize(handle, ctypes.byref(size)) == 0
    cubin = ctypes.create_string_buffer(size.value)
    assert api.nvJitLinkGetLinkedCubin(handle, cubin) == 0
    assert b".text." in cubin.raw


def check_fatbin(card: str, image: bytes, work: Path) -> None:
    (work / "ours.fatbin").write_bytes(image)
    assert ".entry" in run(TOOLS / "cuobjdump", "-ptx", "ours.fatbin", folder=work)
    run(TOOLS / "nvlink", "-arch", card, "ours.fatbin", "-o", "linked.cubin", folder=work)
    assert b".text." in (work / "linked.cubin").read_bytes()
    run(sys.executable, __file__, "--jit-link", card, work / "ours.fatbin")


def check_relocatable_code(work: Path) -> None:
    """Two files that each have a static `n` link, whichever architecture they were compiled for."""
    for arch in "compute_20", "compute_30", "compute_75":
        for name, text in ("kernel", SOURCE), ("library", LIBRARY):
            (work / f"{name}.ptx").write_bytes(nvrtc(text, "PTX", f"-arch={arch}", "-rdc=true").rstrip(b"\0"))
            run(TOOLS / "ptxas", "-c", "-arch", "sm_75", f"{name}.ptx", "-o", f"{name}.cubin", folder=work)
        run(TOOLS / "nvlink", "-arch", "sm_75", "kernel.cubin", "library.cubin", "-o", "linked.cubin", folder=work)


def check_machine_code(work: Path) -> None:
    """When machine code is asked for, NVRTC's objects are ELF files that NVIDIA's linker takes."""
    for name, text in ("kernel", SOURCE), ("library", LIBRARY):
        (work / f"{name}.cubin").write_bytes(nvrtc(text, "CUBIN", "-arch=sm_90", "-rdc=true"))
    run(TOOLS / "nvlink", "-arch", "sm_90", "kernel.cubin", "library.cubin", "-o", "linked.cubin", folder=work)
    assert b".text.answer" in (work / "linked.cubin").read_bytes()
    run(sys.executable, __file__, "--jit-link", "sm_90", work / "kernel.cubin")


def main() -> None:
    if sys.argv[1:2] == ["--jit-link"]:
        return jit_link(*sys.argv[2:])
    gpuc = arguments(__doc__).parse_args().gpuc
    restart_under(gpuc, "--nvrtc-only")
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        if os.environ.get("GPUC_NATIVE") == "1":
            return check_machine_code(work)
        for maker, card, image in images(gpuc, work):
            print(f"images: {maker}", flush=True)
            check_fatbin(card, image, work)
        check_relocatable_code(work)
    print("images: NVIDIA's tools take them all")


if __name__ == "__main__":
    main()
