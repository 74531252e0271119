#!/usr/bin/env python3
"""Runs NVIDIA's machine code beside the PTX that it was made from, and compares the results.

Give it programs or libraries that CUDA 6 to 8 built. Code for sm_30 counts too: it has Fermi's encodings, once its
scheduling words are gone and its launch constants are moved. Kernels are chosen to cover the forms of instruction,
and get made-up arguments, so some race or leave their buffers. Those whose PTX faults are left out, and those
that agree only in one thread count as races.
"""

import argparse
import re
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import lz4.block
import numpy as np
from fermi_round_trip import sections

FATBIN, LZ4, NOP = b"\x50\xed\x55\xba\x01\x00\x10\x00", 0x2000, 0x4000000000001DE4
KERNELS_FOR_EACH_FORM, ELEMENTS = 4, 1 << 14
SPECIAL = [0, -0.0, np.inf, -np.inf, np.nan, 1, -1, 1e-40, 1e30, 1e-30, 6e4, 0.5, 2]
# Instructions that only sm_30 has, and what needs a host or a linker.
UNUSABLE = re.compile(r"\.word|LDU|TLD|JCAL|JMX|c\[0x4\]|CLOCK")


@dataclass
class Twins:
    name: str
    ptx: str
    listing: str


def fatbins(data: bytes) -> Iterator[tuple[int, bytes, str]]:
    """The chip, the cubin and the PTX of each fatbin that has both."""
    for found in re.finditer(re.escape(FATBIN), data):
        at, entries = found.end() + 8, {}
        end = min(at + struct.unpack_from("<Q", data, at - 8)[0], len(data))
        while at + 64 < end:
            kind, _, header, size, packed, chip, flags, unpacked = struct.unpack_from("<HHIQI8xI8xQ8xQ", data, at)
            if kind == 1 or chip <= 30:
                stored = data[at + header : at + header + (packed or size)]
                entries[kind] = chip, lz4.block.decompress(stored, unpacked) if flags & LZ4 else stored
            at += header + size
        if len(entries) == 2 and entries[2][0] >= 20:
            yield *entries[2], entries[1][1].decode("latin1").rstrip("\0")


def with_body(ptx: str, start: int) -> str:
    depth = 0
    for brace in re.compile(r"\};|[{};]").finditer(ptx, start):
        depth += brace[0].count("{") - brace[0].count("}")
        if depth == 0:
            return ptx[start : brace.end()] + "\n"
    return ""


def fermi_constant(found: re.Match[str]) -> str:
    offset = int(found[2], 16)
    moved = offset - (0x120 if offset >= 0x140 else 0x20)
    return "c[0x1][0x100]" if offset == 0x44 else f"c[0x0][{found[1] or ''}{moved:#x}]"


def disassemble(gpuc: Path, chip: int, code: bytes) -> list[str]:
    words = np.frombuffer(code, "<u8").copy()
    if chip == 30:
        words[::8] = NOP
    command = [str(gpuc), "-", "-x", "cubin", "--raw", "--emit", "sass"]
    text = subprocess.run(command, input=words.tobytes(), capture_output=True, check=True).stdout.decode()
    text = re.sub(r"c\[0x0\] ?\[(R\d+\+)?(0x\w+)\]", fermi_constant, text) if chip == 30 else text
    return [line.split(";")[0] for line in text.splitlines()]


def parameters(entry: str) -> list[tuple[str, str, int]]:
    """Each one's type, name and size."""
    found = re.findall(r"\.param (?:\.align \d+ )?\.(\w+) (\w+)(?:\[(\d+)\])?", entry[: entry.index(")")])
    return [(kind, name, int(count or int(kind[1:]) // 8)) for kind, name, count in found]


def chosen_twins(gpuc: Path, data: bytes, seen: Counter[int]) -> Iterator[Twins]:
    for chip, cubin, ptx in fatbins(data):
        parts = {name: (header, content) for name, header, content in sections(cubin)}
        starts = re.finditer(r"^\.(?:version|target|address_size).*|^\.(?:const|global|extern|shared|func)", ptx, re.M)
        head = "".join(it[0] + "\n" if " " in it[0] else with_body(ptx, it.start()) for it in starts)
        for entry in re.finditer(r"^(?:\.\w+ )?\.entry (\w+)\([^)]*\)", ptx, re.M):
            name = entry[1]
            if f".text.{name}" not in parts or any(kind == "b8" and size > 4 for kind, _, size in parameters(entry[0])):
                continue
            if f".rel.text.{name}" in parts:
                continue
            code = parts[f".text.{name}"][1]
            # The bits of the opcode and of most modifiers.
            forms = set((np.frombuffer(code, "<u8") & np.uint64(0xFF81C000000003EF))[1:].tolist())
            forms = {form for form in forms if form & 15 not in (2, 7)}
            if all(seen[form] >= KERNELS_FOR_EACH_FORM for form in forms):
                continue
            lines = disassemble(gpuc, chip, code)
            if any(UNUSABLE.search(line) for line in lines):
                continue
            seen.update(forms)
            listing = [".address_size 64", ".kernel k", ".dynamic_shared"]
            listing += [f".param {size}" for _, _, size in parameters(entry[0])]
            for section, (header, content) in parts.items():
                if bank := re.fullmatch(rf"\.nv\.constant([1-9]\d*)(\.{name})?", section):
                    words = ", ".join(map(hex, np.frombuffer(content + bytes(-len(content) % 4), "<u4")))
                    listing += [f".constant {bank[1]}, {len(content)}", f".data 0, {words}"]
                elif section == f".nv.shared.{name}":
                    listing.append(f".shared {header[5]}")
            yield Twins(name, head + with_body(ptx, entry.start()), "\n".join(listing + lines))


def buffer(entry: str, number: int, random: np.random.Generator) -> np.ndarray:
    """Of the type that the kernel loads most."""
    loads = Counter(re.findall(r"ld\.global(?:\.nc)?\.([fsu]\d+)", entry) or ["u32"])
    kind = loads.most_common(1)[0][0].replace("u16", "f16" if "f16" in entry else "u16")
    size = int(kind[1:]) // 8
    if kind[0] != "f":
        values = random.integers(*((-90, 90) if number % 2 else (0, 6)), ELEMENTS).astype(f"i{size}")
        return values << random.integers(0, 55, ELEMENTS) if size == 8 and number % 2 else values
    values = random.standard_normal(ELEMENTS) * (3 if number % 2 else 0.6)
    if number % 3 == 0:
        values[:64:5] = SPECIAL
    with np.errstate(over="ignore"):
        return values.astype(f"f{size}")


def arguments(entry: str, number: int, work: Path) -> Iterator[str]:
    random = np.random.default_rng(number)
    for at, (kind, name, size) in enumerate(parameters(entry)):
        load = re.search(rf"ld\.param\.u64\s+(%\w+), \[{name}\]", entry)
        if kind == "u64" and (not load or re.search(rf"cvta\.to\.global\.u64\s+%\w+, {load[1]};", entry)):
            np.save(work / f"in{at}.npy", buffer(entry, number, random))
            yield f"in{at}.npy"
        elif kind == "b8":
            yield "raw:" + "0040".ljust(2 * size, "0")[: 2 * size]
        else:
            yield f"{kind}:{1.75 if kind[0] == 'f' else 64 if at == 0 else random.integers(1, 6)}"


def run(gpuc: Path, work: Path, file: str, words: list[str]) -> list[np.ndarray] | None:
    launch = "--device cpu --threads 1 --shared 4096 --out . -w".split()
    try:
        subprocess.run([gpuc, "run", file, *launch, *words], cwd=work, capture_output=True, check=True, timeout=5)
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired):
        return None
    return [np.load(work / f"arg{at}.npy") for at, word in enumerate(words) if word.endswith(".npy")]


def verdict(gpuc: Path, twins: Twins, number: int, work: Path) -> str:
    found = compare(gpuc, twins, number, work, 64)
    return "races" if found == "DIFFERS" and compare(gpuc, twins, number, work, 1) == "the same" else found


def compare(gpuc: Path, twins: Twins, number: int, work: Path, threads: int) -> str:
    (work / "k.ptx").write_text(twins.ptx)
    (work / "k.sass").write_text(twins.listing)
    words = [*arguments(twins.ptx[twins.ptx.index(".entry") :], number, work), f"--block={threads}"]
    if (wanted := run(gpuc, work, "k.ptx", words)) is None:
        return "left out"
    if (found := run(gpuc, work, "k.sass", words)) is None:
        return "FAULTS"
    pairs = list(zip(wanted, found, strict=True))
    if all(np.array_equal(a, b, equal_nan=True) for a, b in pairs):
        return "the same"
    # ptxas fuses multiplies and adds that the PTX leaves apart.
    close = all(np.allclose(a, b, 0 if a.dtype.kind == "i" else 64 * np.finfo(a.dtype).eps, 0, True) for a, b in pairs)
    return "close" if close else "DIFFERS"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc", type=Path)
    parser.add_argument("programs", type=Path, nargs="+")
    parser.add_argument("--keep", type=Path, help="a folder for the files of each kernel that disagrees")
    options = parser.parse_args()
    gpuc, seen, verdicts = options.gpuc.resolve(), Counter[int](), Counter[str]()
    every = (twins for program in options.programs for twins in chosen_twins(gpuc, program.read_bytes(), seen))
    for number, twins in enumerate(every):
        with tempfile.TemporaryDirectory(dir=options.keep) as work:
            verdicts[found := verdict(gpuc, twins, number, Path(work))] += 1
            if found.isupper():
                print(number, found, twins.name, flush=True)
                if options.keep:
                    Path(work).rename(options.keep / str(number))
    print(dict(verdicts))
    return 1 if any(found.isupper() for found in verdicts) else 0


if __name__ == "__main__":
    sys.exit(main())
