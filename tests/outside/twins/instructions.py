#!/usr/bin/env python3
"""Runs samples of each row of the PTX table on edge values, as PTX and as ptxas's machine code, and compares them.

The emulator decodes the two separately, so each judges the other, with ptxas as the witness that they mean the same.
"""

import argparse
import json
import random
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from cubins import Fault, arguments, assemble, assemble_own, launch, number_of

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "ptx"))
import samples  # noqa: E402

THREADS = 96
# Each thread has this many 64-bit slots for each sample: its cell of memory, and then its registers.
SLOTS, CELL_SLOTS = 24, 4
BATCH = 60
KINDS = {"h": "b16", "r": "b32", "l": "b64", "f": "f32", "d": "f64", "b": "b8", "p": "pred", "q": "b128"}
REGISTER = re.compile(r"(?<![\w.])([hrlfdbpq])(\d+)\b")
# These need more than registers and a cell of memory, or give what only the emulator decides. features.py has them.
ELSEWHERE = re.compile(
    r"^(bar|barrier|mbarrier|cp|mapa|getctarank|cvta|isspacep|alloca|stack\w+|createpolicy|trap|exit|ret|brkpt|tensormap"
    r"|multimem|tcgen05|clusterlaunchcontrol|istypep|setmaxnreg|wgmma|\w+matrix|addc|subc|madc|discard|fabric)\b"
    r"|\.(const|param|async|bulk|nc)\b|\[r0\]|p0\|p0"
)
# ptxas expands these into code that departs from the manual at the edges: `vadd.sat` does not saturate upwards,
# and a conversion to 16 bits loses its `.ftz`.
DEPARTING = re.compile(r"^v(add|sub|absdiff|min|max|shl|shr|mad|set)\.|^cvt\.r[mp]\.ftz\.(sat\.)?b?f16")
APPROXIMATE = re.compile(r"\.(approx|full)\b")
FLOATS = {"f64": np.float64, "f32": np.float32, "tf32": np.float32, "f32x2": np.float32, "f16": np.float16}
FLOATS |= {"f16x2": np.float16}


def pools(rng: np.random.Generator) -> np.ndarray:
    """For each kind of register and each of its sixteen numbers, a value for each thread."""
    with np.errstate(all="ignore"):
        edges = [
            0.0,
            -0.0,
            1,
            -1,
            0.5,
            1.5,
            2.5,
            -2.5,
            np.inf,
            -np.inf,
            np.nan,
            255.5,
            65504,
            65520,
            2.0**31,
            -(2.0**31),
        ]
        edges += [2.0**32, 2.0**63, 2.0**64, 1e-40, -1e-40, 3e-8, 6e-5, 1e-310, 3e38, 1e308, 2.0**-126, 448, 6, 1 / 3]
        reals = np.concatenate(
            [edges, rng.normal(size=30) * 4, rng.normal(size=15) * 10.0 ** rng.integers(-30, 30, 15)]
        )
        halves = np.concatenate(
            [reals.astype(np.float16).view(np.uint16), reals.astype(np.float32).view(np.uint32) >> 16]
        )
        singles, doubles = reals.astype(np.float32).view(np.uint32), reals.view(np.uint64)
    powers = [(1 << bits) + step for bits in (7, 8, 15, 16, 24, 31, 32, 53, 63) for step in (-1, 0, 1)]
    small = [*range(9), 15, 16, 31, 32, 33, 63, 64, 65, 0x0404, 0x1C1F, 0x5410, *(2**64 - n for n in (1, 1, 2, 7))]
    whole = np.concatenate([np.array(powers + small * 2, np.uint64), rng.integers(0, 2**64, 40, np.uint64)])
    pairs = rng.choice(halves, 90).astype(np.uint64) << np.uint64(16) | rng.choice(halves, 90).astype(np.uint64)
    parts = {"h": [halves, whole], "r": [whole, pairs], "f": [singles], "d": [doubles]}
    every = [np.concatenate([part.astype(np.uint64) for part in parts.get(kind, [whole])]) for kind in KINDS]
    return np.stack([rng.choice(values, (16, THREADS)) for values in every])


def instructions(seed: int, each: int) -> list[str]:
    rng, made = random.Random(seed), []
    for mnemonic, groups, patterns in samples.rows():
        if any(pattern[0] in "tlx" or "any" in pattern.split("?")[0] or "*" in pattern for pattern in patterns):
            continue
        for _ in range(each):
            words = [
                rng.choice(group.strip("[]").split("/")) for group in groups if group[0] != "[" or rng.random() < 0.4
            ]
            operands = [text for text in (samples.operand(pattern, words, rng) for pattern in patterns) if text]
            if "sync" in words and operands:
                operands[-1] = "-1"
            made.append(f"{'.'.join([mnemonic, *words])} {', '.join(operands)};")
    return [text for text in dict.fromkeys(made) if not ELSEWHERE.search(text) and not DEPARTING.search(text)]


def registers(text: str) -> list[tuple[str, int]]:
    return [(kind, int(number)) for kind, number in dict.fromkeys(REGISTER.findall(text))]


def sample_code(text: str, position: int) -> str:
    """One line: unless the sample is switched off, it loads the registers and the cell, runs, and stores them."""
    load, store, slot = "", "", CELL_SLOTS
    start = 8 * position * THREADS * SLOTS
    for kind, number in registers(text):
        name, at = f"{kind}{number}", f"[out+{start + 8 * slot}]"
        source = f"[in+{8 * THREADS * (16 * list(KINDS).index(kind) + number)}]"
        if kind == "p":
            load += f"ld.global.u32 t, {source}; and.b32 t, t, 1; setp.ne.u32 {name}, t, 0; "
            store += f"selp.u32 t, 1, 0, {name}; st.global.u32 {at}, t; "
        elif kind == "q":
            load += f"ld.global.u64 x, {source}; mov.b128 {name}, {{x, x}}; "
            store += f"mov.b128 {{x, y}}, {name}; mad.lo.u64 x, y, 3, x; st.global.u64 {at}, x; "
        else:
            load += f"ld.global.{KINDS[kind]} {name}, {source}; "
            store += f"st.global.{KINDS[kind]} {at}, {name}; "
        slot += 1
    if "[at" in text:
        space = "shared" if ".shared" in text else "local" if ".local" in text else "global"
        load += {"shared": "mov.u64 at, own;", "local": "mov.u64 at, cell;", "global": f"add.u64 at, out, {start};"}[
            space
        ]
        kind = "d" if "f64" in text else "f" if "f32" in text else "r"
        for slot in range(CELL_SLOTS):
            source = f"[in+{8 * THREADS * (16 * list(KINDS).index(kind) + slot)}]"
            load += f"ld.global.u64 x, {source}; st.volatile.{space}.u64 [at+{8 * slot}], x; ".replace(
                "volatile.local", "local"
            )
            store += f"ld.{space}.u64 x, [at+{8 * slot}]; st.global.u64 [out+{start + 8 * slot}], x; "
    guard = f"ld.global.u32 t, [on+{4 * position}]; setp.eq.u32 off, t, 0; @off bra.uni end{position};"
    return f".loc 1 {position + 1} 0\n{guard} {load}{text.replace('at+16', 'at')} {store}end{position}:"


def kernel(texts: list[str], arch: str) -> str:
    declared = " ".join(f".reg .{ty} {kind}<16>;" for kind, ty in KINDS.items())
    head = (
        f'.version 9.2 .target {arch} .address_size 64 .file 1 "sample"\n'
        f".entry k(.param .u64 results, .param .u64 values, .param .u64 switches) {{ {declared} .reg .pred off; "
        f".reg .b32 t; .reg .b64 out, in, on, at, own, x, y; .shared .align 32 .b8 cells[{32 * THREADS}]; "
        ".local .align 32 .b8 cell[32]; ld.param.u64 out, [results]; ld.param.u64 in, [values]; "
        f"ld.param.u64 on, [switches]; mov.u32 t, %tid.x; mad.wide.u32 out, t, {8 * SLOTS}, out; "
        "mad.wide.u32 in, t, 8, in; mov.u64 own, cells; mad.wide.u32 own, t, 32, own;\n"
    )
    return head + "\n".join(sample_code(text, position) for position, text in enumerate(texts)) + "\nret; }\n"


def accepted(options: argparse.Namespace, texts: list[str], arch: str, source: Path, level: str) -> list[str]:
    """The samples that ptxas takes for this architecture. It leaves their cubin beside the source."""
    while texts:
        text = kernel(texts, arch)
        source.write_text(text.replace("9.2", "8.8", 1) if "cuda_nvcc" in options.ptxas else text)
        complaints = assemble(options.ptxas, source, arch, f"-O{level}", "-lineinfo")
        if not complaints:
            break
        lines = {int(line) for line in re.findall(r"line (\d+); (?:error|fatal)", complaints)}
        # A complaint without a line is about a feature of the whole module, so half of the samples are given up.
        kept = [text for position, text in enumerate(texts) if 2 * position + 4 not in lines]
        texts = kept if len(kept) < len(texts) else texts[: len(texts) // 2]
    return texts


def results(gpuc: str, module: Path, switches: np.ndarray) -> tuple[np.ndarray, dict[int, str]]:
    """Runs the samples that are switched on, and switches off each that faults."""
    faults: dict[int, str] = {}
    while True:
        np.save(module.parent / "on.npy", switches)
        buffers = f"u64x{len(switches) * THREADS * SLOTS}", module.parent / "in.npy", module.parent / "on.npy"
        try:
            return launch(gpuc, module, "--block", str(THREADS), *buffers).reshape(-1, THREADS, SLOTS), faults
        except Fault as fault:
            line = re.search(r"sample:(\d+)", str(fault))
            if not line:
                raise
            # Code that ptxas has moved, or that runs under a predicate, can fault though its sample is off.
            if not switches[int(line[1]) - 1]:
                switches[:] = 0
                return np.empty(0), faults | {int(line[1]) - 1: str(fault)}
            switches[int(line[1]) - 1] = 0
            faults[int(line[1]) - 1] = str(fault)


def agreement(text: str, wanted: np.ndarray, got: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """For each thread, whether the results agree, allowing for what PTX leaves open."""
    words = text.split()[0].split(".")
    ty = next((word for word in words if samples.TYPE.fullmatch(word)), "")
    same = (wanted == got).all(axis=1)
    with np.errstate(all="ignore"):
        if ty in FLOATS or ty.startswith("bf16"):
            halves = [side.view(np.uint16).astype(np.uint32) << 16 for side in (wanted, got)]
            a, b = (
                [side.view(FLOATS[ty]) for side in (wanted, got)]
                if ty in FLOATS
                else [h.view(np.float32) for h in halves]
            )
            close = (a == b) & (np.signbit(a) == np.signbit(b)) | np.isnan(a) & np.isnan(b)
            if APPROXIMATE.search(text):
                tolerance = 2e-2 if "16" in ty else 4e-6
                close |= np.isclose(a, b, rtol=tolerance, atol=1e-4 if words[0] in ("sin", "cos") else 2e-38)
            same |= close.all(axis=1)
        operands = [inputs[list(KINDS).index(kind), number] for kind, number in registers(text.partition(",")[2])]
        if words[0] in ("sin", "cos") and operands:
            same |= ~(abs(operands[0].astype(np.uint32).view(np.float32)) < 100)
        if words[0] in ("bfe", "bfi", "fns"):
            for kind, number in registers(",".join(text.split(",")[-2:])):
                same |= inputs[list(KINDS).index(kind), number].astype(np.uint32) > (31 if words[0] == "fns" else 255)
        if words[0] in ("div", "rem") and ty[0] in "su":
            is_constant = not REGISTER.search(text.rpartition(",")[2])
            same |= is_constant or operands[-1] << np.uint64(64 - int(ty[1:])) == 0
    return same


def compare(options: argparse.Namespace, texts: list[str], arch: str, level: str, work: Path) -> Counter[str]:
    source, counts = work / "k.ptx", Counter[str]()
    texts = accepted(options, texts, arch, source, level)
    while texts and (refusals := assemble_own(options, source, arch, f"-O{level}", "-lineinfo")):
        lines = {json.loads(refusal)["span"]["line"] for refusal in refusals.splitlines()}
        kept = [text for position, text in enumerate(texts) if 2 * position + 4 not in lines]
        if len(kept) == len(texts):
            raise Fault(refusals)
        for text in sorted(set(texts) - set(kept)):
            print(f"refused [{arch}] {text}")
        counts["refused"] += len(texts) - len(kept)
        source.write_text(kernel(texts := kept, arch))
    if not texts:
        return counts
    inputs, switches = np.load(work / "in.npy"), np.ones(len(texts), np.uint32)
    wanted, refused = results(options.gpuc, source, switches)
    got, faults = results(options.gpuc, source.with_suffix(".cubin"), switches)
    counts["not emulated as PTX"] = len(refused)
    for position, text in enumerate(texts):
        agrees = agreement(text, wanted[position], got[position], inputs) if switches[position] else np.ones(1, bool)
        wrong = np.flatnonzero(~agrees)
        if len(wrong):
            thread = wrong[0]
            given = [f"{inputs[list(KINDS).index(kind), number, thread]:x}" for kind, number in registers(text)]
            slots = np.flatnonzero(wanted[position, thread] != got[position, thread])
            sides = [" ".join(f"{side[position, thread, slot]:x}" for slot in slots) for side in (wanted, got)]
            faults[position] = (
                f"{len(wrong)} threads differ: from {' '.join(given)} PTX gives {sides[0]}, not {sides[1]}"
            )
        if position in faults:
            print(f"FAIL [{arch} -O{level}] {text} {faults[position]}", flush=True)
    counts["failed"] = len(faults)
    counts["passed"] = max(0, int(switches.sum()) - sum(switches[position] for position in faults))
    return counts


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--each", type=int, default=4, help="samples of each row")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="a pattern that the instruction must match")
    options, counts = parser.parse_args(), Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        for arch in options.arch:
            for level in options.levels:
                seed = options.seed + 1000 * number_of(arch) + 100 * int(level)
                np.save(Path(folder, "in.npy"), pools(np.random.default_rng(seed)))
                texts = [text for text in instructions(seed, options.each) if re.search(options.only, text)]
                for start in range(0, len(texts), BATCH):
                    try:
                        counts.update(compare(options, texts[start : start + BATCH], arch, level, Path(folder)))
                    except Fault as fault:
                        print(f"FAIL [{arch} -O{level}] the batch from `{texts[start]}`: {fault}", flush=True)
                        counts["failed"] += 1
    print("instructions:", ", ".join(f"{count} {name}" for name, count in sorted(counts.items(), reverse=True)))
    return int(counts["failed"] > 0 or counts["passed"] == 0)


if __name__ == "__main__":
    sys.exit(main())
