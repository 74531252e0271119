#!/usr/bin/env python3
"""Checks the assembler and the disassembler against words from NVIDIA's listings, in every .tsv file of a folder.

Each row must assemble to its word, and each row in the new layout must disassemble to its text. In two places one
text stands for two words: NVIDIA's tools fill the unused guard bits of SSY and CAL in two ways, and the oldest listings
leave .W out of SHR. There the bare text may differ in those bits alone. With its comment, as in a listing, it may not.
"""

import argparse
import csv
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

HIDDEN_BITS = {("SSY", "new"): 0x3C00, ("CAL", "new"): 0x3C00, ("SHR", "old"): 0x200}


def convert(gpuc: Path, content: bytes, kind: str, emit: str) -> bytes:
    with tempfile.TemporaryDirectory() as work:
        source = Path(work, f"rows.{kind}")
        source.write_bytes(content)
        command = [str(gpuc), str(source), "--raw", "--emit", emit, "-o", "-"]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def moved(row: dict[str, str], address: int) -> str:
    """The row's text if it stood at this address."""
    if not re.search(r"\b(BRA|SSY|PBK|PCNT|CAL)\b", row["text"]):
        return row["text"]
    shift = address - int(row["address"], 16)
    return re.sub(r"0x[0-9a-f]+$", lambda target: hex((int(target[0], 16) + shift) % 2**32), row["text"])


def as_listed(row: dict[str, str], text: str) -> str:
    word = row["word"]
    return f"/*0x{word[8:]}{word[:8]}*/ {text};" if row["layout"] == "old" else f"{text}; /* 0x{word} */"


def assemble(gpuc: Path, lines: list[str]) -> list[int]:
    return [word for (word,) in struct.iter_unpack("<Q", convert(gpuc, "\n".join(lines).encode(), "sass", "cubin"))]


def faults(gpuc: Path, rows: list[dict[str, str]]) -> list[str]:
    words = [int(row["word"], 16) for row in rows]
    texts = [moved(row, 8 * at) for at, row in enumerate(rows)]
    bare = assemble(gpuc, [f"{text};" for text in texts])
    listed = assemble(gpuc, [as_listed(row, text) for row, text in zip(rows, texts, strict=True)])
    printed = convert(gpuc, struct.pack(f"<{len(words)}Q", *words), "cubin", "sass").decode().splitlines()
    found = []
    for row, text, word, from_bare, from_listed, line in zip(rows, texts, words, bare, listed, printed, strict=True):
        if (from_bare ^ word) & ~HIDDEN_BITS.get((text.split()[0], row["layout"]), 0) or from_listed != word:
            found.append(f"{text} assembles to {from_bare:016x}, not {word:016x}")
        if row["layout"] == "new" and line.split(";")[0] != text:
            found.append(f"{word:016x} disassembles to {line}, not {text}")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    tables = sorted(options.folder.glob("*.tsv"))
    rows = [row for table in tables for row in csv.DictReader(table.read_text().splitlines(), delimiter="\t")]
    found = faults(options.gpuc, rows)
    print(*found, f"{len(rows)} rows, {len(found)} faults", sep="\n")
    return 0 if rows and not found else 1


if __name__ == "__main__":
    sys.exit(main())
