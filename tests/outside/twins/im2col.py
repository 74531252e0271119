#!/usr/bin/env python3
"""Runs im2col copies of 3 to 5 axes as PTX and as ptxas's machine code, with maps from the driver, and compares them.

Each of a cluster's two blocks loads a run of pixels, for itself, for the other block or for both, and stores it again.
"""

import argparse
import ctypes
import itertools
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from cubins import arguments, assemble
from cuda.bindings import driver
from driven import checked, compare_on_each_device

CHANNELS, PIXELS, WORDS = 4, 16, 4096
EXTENTS = {3: [5, 9], 4: [5, 3, 4], 5: [5, 3, 2, 4]}
# The rank of the block that receives, and what the instruction has for a multicast.
RECEIVERS = {"own": ("block", "", ""), "other": ("other", "", ""), "both": ("block", ".multicast::cluster", ", 3")}


def module(arch: str, rank: int, receiver: str) -> str:
    to, modifier, mask = RECEIVERS[receiver]
    corner = ", ".join(["0", "block", "-1", "0"][: rank - 1] + ["1"])
    offsets = ", ".join(["two", "one", "one"][: rank - 2])
    inside = ", ".join(["0"] * (rank - 1) + ["image"])
    return f""".version 8.8 .target {arch} .address_size 64
        .entry k(.param .u64 buffer) .reqnctapercluster 2 {{
        .shared .align 128 .b32 box[{CHANNELS * PIXELS}]; .shared .b64 gate;
        .reg .b64 maps, at; .reg .b32 t, block, other, image, to, signal, x; .reg .b16 one, two; .reg .pred first, p;
        ld.param.u64 maps, [buffer]; mov.u32 t, %tid.x; mov.u32 block, %ctaid.x; xor.b32 other, block, 1;
        mov.b16 one, 1; mov.b16 two, 2; setp.eq.u32 first, t, 0;
        @first mbarrier.init.shared.b64 [gate], 1;
        @first mbarrier.arrive.expect_tx.shared.b64 _, [gate], {4 * CHANNELS * PIXELS};
        barrier.cluster.arrive; barrier.cluster.wait;
        mov.u32 to, box; mov.u32 signal, gate;
        mapa.shared::cluster.u32 to, to, {to}; mapa.shared::cluster.u32 signal, signal, {to};
        setp.ne.and.u32 p, block, {1 if mask else 2}, first;
        @p cp.async.bulk.tensor.{rank}d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes{modifier}
            [to], [maps, {{{corner}}}], [signal], {{{offsets}}}{mask};
        again: mbarrier.test_wait.parity.shared.b64 p, [gate], 0; @!p bra again;
        mov.u32 x, box; mad.lo.u32 x, t, 4, x; ld.shared.u32 x, [x];
        mad.lo.u32 t, block, {CHANNELS * PIXELS}, t; mad.wide.u32 at, t, 4, maps; st.global.u32 [at+256], x;
        mul.lo.u32 image, block, {EXTENTS[rank][-1] // 2}; add.u64 at, maps, 128;
        @first cp.async.bulk.tensor.{rank}d.global.shared::cta.im2col_no_offs.bulk_group [at, {{{inside}}}], [box];
        cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; barrier.cluster.arrive; barrier.cluster.wait; }}"""


def tensor_map(address: int, rank: int, border: int) -> np.ndarray:
    extents = np.array([CHANNELS, *EXTENTS[rank]], np.uint64)
    corners, words = np.full(rank - 2, -border, np.int32), np.zeros(32, np.uint32)
    lists: list[np.ndarray] = [extents, 4 * np.cumprod(extents), corners, corners]
    array = 2, rank, ctypes.c_uint64(address), *(values.ctypes for values in lists)
    sampling = CHANNELS, PIXELS, np.ones(rank, np.uint32).ctypes, 0, 0, 0, 0
    assert ctypes.CDLL("libcuda.so.1").cuTensorMapEncodeIm2col(words.ctypes, *array, *sampling) == 0
    return words


def result(path: Path, rank: int) -> np.ndarray:
    """The buffer has two maps, the boxes that were loaded, the source at a quarter and the target at a half."""
    words = np.zeros(WORDS, np.uint32)
    buffer = int(checked(driver.cuMemAlloc(words.nbytes)))
    words[:64] = [*tensor_map(buffer + WORDS, rank, 1), *tensor_map(buffer + 2 * WORDS, rank, 0)]
    words[WORDS // 4 : WORDS // 2] = np.arange(1, WORDS // 4 + 1)
    checked(driver.cuMemcpyHtoD(buffer, words, words.nbytes))
    kernel = checked(driver.cuModuleGetFunction(checked(driver.cuModuleLoad(bytes(path))), b"k"))
    checked(driver.cuLaunchKernel(kernel, 2, 1, 1, CHANNELS * PIXELS, 1, 1, 0, 0, ((buffer,), (ctypes.c_void_p,)), 0))
    checked(driver.cuMemcpyDtoH(words, buffer, words.nbytes))
    return words[64:]


def faults(options: argparse.Namespace, arch: str, level: str, work: Path) -> Iterator[str]:
    source = work / "k.ptx"
    for rank, receiver in itertools.product(EXTENTS, RECEIVERS):
        source.write_text(module(arch, rank, receiver))
        if complaints := assemble(options.ptxas, source, arch, f"-O{level}"):
            raise SystemExit(complaints)
        wanted, got = (result(path, rank) for path in (source, source.with_suffix(".cubin")))
        is_right = wanted[WORDS // 2 :].any() and (wanted == got).all()
        yield "" if is_right else f"{rank} axes, to the {receiver} block: the results differ, or nothing is stored"


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.set_defaults(arch="sm_90a,sm_100a,sm_120a")
    sys.exit(compare_on_each_device("im2col", parser.parse_args(), faults))
