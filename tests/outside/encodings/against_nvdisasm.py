#!/usr/bin/env python3
"""Holds the instruction table for sm_75 to sm_120 to nvdisasm, on a folder that corpus.py has made.

text       every word of the corpus has nvdisasm's text, and encodes back both directly and through that text
samples    so do words of every form with arbitrary fields, most of which ptxas never emits
registers  the registers that each instruction reads and writes are those of nvdisasm's life ranges
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from corpus import ARCHITECTURES, vendor

CHECKS = ("text", "samples", "registers")
LISTED = re.compile(r"/\*([0-9a-f]{4,})\*/\s+(.*?)\s*;\s*/\* 0x(\w+) \*/.*\s+/\* 0x(\w+)(.*)")
SYMBOL = re.compile(r"\+?(?:`|\d+@\w+)\(.*\)")
NOP = 0x000FC000000000000000000000007918


@dataclass(frozen=True)
class Listed:
    """An instruction as nvdisasm shows it."""

    address: int
    word: int
    text: str
    comment: str = ""

    @property
    def mnemonic(self) -> str:
        return self.text.split()[self.text.startswith("@")].split(".")[0]


@dataclass(frozen=True)
class Reading:
    """What the table makes of a word. `row` is a number, `unknown` or `lossy`."""

    row: str
    text: str
    registers: frozenset[str]


def instructions(listing: str) -> list[Listed]:
    found = LISTED.findall(listing)
    return [Listed(int(address, 16), int(high + low, 16), text, rest) for address, text, low, high, rest in found]


def read(words: Path, arch: str, listed: Iterable[Listed]) -> list[Reading]:
    lines = "".join(f"{item.address:x} {item.word:x}\n" for item in listed)
    output = subprocess.run([words, arch], input=lines, check=True, capture_output=True, text=True).stdout
    parts = ((*line.partition("\t")[0].partition(" "), line.partition("\t")[2]) for line in output.splitlines())
    return [Reading(row, text, frozenset(registers.split())) for row, _, text, registers in parts]


def agrees(ours: Reading, theirs: str) -> bool:
    """Spaces do not count, nor do nvdisasm's remarks. Any number may stand where it has a label or a relocation."""
    text, wanted = "".join(ours.text.split(";")[0].split()), "".join(re.sub(r"\(\*.*\*\)", "", theirs).split())
    if "(" in wanted:
        # A relocation gives a constant's bank too, and nvdisasm then shows none.
        text = re.sub(r"c\[\w+\]\[", "c[", text) if "c[" in wanted and "][" not in wanted else text
        pattern = r"(\+?-?0x\w+|RZ)?".join(map(re.escape, SYMBOL.split(wanted)))
        return ours.row.isdigit() and bool(re.fullmatch(pattern, text))
    return ours.row.isdigit() and text == wanted


def text_faults(listed: list[Listed], readings: list[Reading]) -> Iterator[str]:
    for item, ours in zip(listed, readings, strict=True):
        if not agrees(ours, item.text):
            yield f"{item.word:#034x} is `{item.text}`, but we have {ours.row} `{ours.text}`"


def disassemble_bare(arch: str, words: list[int]) -> list[Listed]:
    """nvdisasm prints nothing if any word is illegal, so those that it names are replaced and it is asked again."""
    name, illegal = arch.replace("sm_", "SM") + "a" * (int(arch[3:]) >= 90), set[int]()
    with tempfile.TemporaryDirectory() as folder:
        while True:
            image = (NOP if index in illegal else word for index, word in enumerate(words))
            Path(folder, "code").write_bytes(b"".join(word.to_bytes(16, "little") for word in image))
            command = [vendor.toolkit("bin/nvdisasm"), "-b", name, "-hex", "-ndf", Path(folder, "code")]
            done = subprocess.run(command, capture_output=True, text=True)
            named = {int(address, 16) // 16 for address in re.findall(r"at address 0x(\w+)", done.stderr)}
            if named <= illegal:
                break
            illegal |= named
    texts = {item.address // 16: item.text for item in instructions(done.stdout) if item.address // 16 not in illegal}
    return [Listed(16 * index, word, texts.get(index, "ILLEGAL")) for index, word in enumerate(words)]


def life_ranges(cubin: Path) -> Iterator[tuple[Listed, set[str]]]:
    """Each instruction with its registers. A column's heading is a register's number, written downwards."""
    command = [vendor.toolkit("bin/nvdisasm"), "-c", "-hex", "-plr", "-lrm", "narrow", cubin]
    listing = subprocess.run(command, capture_output=True, text=True).stdout
    for function in re.split(r"\n//-+ \.text", listing)[1:]:
        heading = re.search(r"// \+[-+]+\n(.*?)\n *// \+", function, re.S)
        if not heading:
            continue
        titles, *digits = ([cell for cell in line.split("|")[1:-1]] for line in heading[1].splitlines())
        files = [{"GPR": "R", "PRED": "P", "UGPR": "UR", "UPRED": "UP"}.get(title.strip()) for title in titles]
        for item in instructions(function):
            registers = set()
            for index, cell in enumerate(item.comment.split("|")[1:-1]):
                for mark in re.finditer(r"[v^x]", cell) if files[index] else ():
                    name = f"{files[index]}{int(''.join(row[index][mark.start()] for row in digits).replace(' ', ''))}"
                    registers |= {direction + name for direction in {"v": "<", "^": ">", "x": "<>"}[mark[0]]}
            yield item, registers


def is_comparable(item: Listed, arch: str) -> bool:
    """Whether nvdisasm's life ranges are those of the instruction itself.

    For a call they are the callee's. They leave out PR, UPR and UR79, and count the predicate of LDGSTS as written.
    From sm_100 on, they leave out registers that a texture fetch writes and the next instruction stores.
    """
    is_texture = item.mnemonic in ("TEX", "TLD", "TLD4", "TXD") and int(arch[3:]) >= 100
    return not is_texture and not re.search(r"\b(CALL|RET|U?PR|UR79)\b|LDGSTS.*P\d$", item.text)


def register_faults(words: Path, arch: str, cubins: list[Path]) -> Iterator[str]:
    theirs = {item.word: (item, registers) for cubin in cubins for item, registers in life_ranges(cubin)}
    if not theirs:
        yield "nvdisasm shows no life ranges"
    for (item, registers), reading in zip(
        theirs.values(), read(words, arch, (i for i, _ in theirs.values())), strict=True
    ):
        ours = {name for name in reading.registers if name[1] != "B"}
        if is_comparable(item, arch) and ours != registers:
            missing, extra = (" ".join(sorted(names)) or "none" for names in (registers - ours, ours - registers))
            yield f"`{item.text}` lacks {missing}, and has {extra} too many"


def examine(options: argparse.Namespace, arch: str, witnesses: dict[tuple[str, ...], str]) -> tuple[int, list[str]]:
    """How many instructions of the corpus were read, and the faults."""
    count, faults, checks = 0, [], options.checks.split(",")
    listings = sorted((options.corpus / arch).glob(f"{options.files}.txt"))
    if "text" in checks:
        every = [item for listing in listings for item in instructions(listing.read_text())]
        count, distinct = len(every), list({(item.word, item.text): item for item in every}.values())
        readings = read(options.words, arch, distinct)
        faults += [*text_faults(distinct, readings), *["the corpus is empty"] * (count == 0)]
        for item, ours in zip(distinct, readings, strict=True):
            line = f"{arch} {item.address:x} {item.word:032x} {ours.text}\n"
            witnesses.setdefault((ours.row.zfill(3), arch.zfill(6)), line)
    if "samples" in checks:
        command = [options.words, arch, "--sample", str(options.samples)]
        made = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        listed = disassemble_bare(arch, [int(word, 16) for word in made.split()])
        faults += text_faults(listed, read(options.words, arch, listed))
    if "registers" in checks:
        cubins = [listing.with_suffix(".cubin") for listing in listings]
        faults += register_faults(options.words, arch, cubins)
    return count, faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", type=Path, help="the example of that name in gpuc-isa-modern")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--arch", default=",".join(ARCHITECTURES))
    parser.add_argument("--checks", default=",".join(CHECKS))
    parser.add_argument("--samples", type=int, default=20, help="how many words of each form")
    parser.add_argument("--files", default="*", help="a pattern for the names of the cubins, without their suffix")
    parser.add_argument("--witnesses", type=Path, help="writes a word of each row that the corpus has")
    options = parser.parse_args()
    if unknown := set(options.checks.split(",")) - set(CHECKS):
        parser.error(f"no such check: {', '.join(unknown)}")
    witnesses: dict[tuple[str, ...], str] = {}
    total = wrong = 0
    for arch in options.arch.split(","):
        count, faults = examine(options, arch, witnesses)
        for fault in faults:
            print(f"FAIL {arch} {fault}")
        print(f"{arch}: {count} instructions, {len(faults)} faults", flush=True)
        total, wrong = total + count, wrong + len(faults)
    if options.witnesses and not wrong:
        options.witnesses.write_text("".join(line for _, line in sorted(witnesses.items())))
    print(f"encodings: {total} instructions from ptxas, {wrong} faults")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
