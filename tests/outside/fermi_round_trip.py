#!/usr/bin/env python3
"""Disassembles and assembles cubins that other tools wrote, and compares code, data and metadata.

The files are read here, with no help from gpuc. With --source, the cubin that gpuc compiles from that file must
instead have the same sections, symbols and kinds of record, and both sides' instructions and registers are shown.
"""

import argparse
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

Facts = dict[str, object]
WITH_SYMBOL = {0x02, 0x07, 0x0A, 0x11, 0x12, 0x23}
PARAM, OLD_PARAM_OFFSETS, SYNC_STACK, OLD_SYNC_STACK = 0x17, 0x0C, 0x1E, 0x0D


def records(data: bytes, symbols: list[str]) -> Iterator[tuple[int, str, bytes]]:
    """ABI 4 lists the parameters' offsets twice and has -1 where ABI 7 has 0. Neither says anything."""
    while data:
        form, attribute, size = struct.unpack_from("<BBH", data)
        value, data = (data[4 : 4 + size], data[4 + size :]) if form == 4 else (data[2:4], data[4:])
        symbol = symbols[struct.unpack_from("<I", value)[0]] if attribute in WITH_SYMBOL else ""
        if attribute != OLD_PARAM_OFFSETS:
            yield attribute, symbol, value[4:] if symbol or attribute == PARAM else value


def string(table: bytes, offset: int) -> str:
    return table[offset : table.index(0, offset)].decode()


def sections(elf: bytes) -> list[tuple[str, tuple[int, ...], bytes]]:
    """Each one's name, header and content."""
    wide = elf[4] == 2
    start = struct.unpack_from("<Q" if wide else "<I", elf, 40 if wide else 32)[0]
    size, count, names_at = struct.unpack_from("<3H", elf, 58 if wide else 46)
    headers = [struct.unpack_from("<IIQQQQII" if wide else "<8I", elf, start + size * at) for at in range(count)]
    contents = [b"" if header[1] == 8 else elf[header[4] : header[4] + header[5]] for header in headers]
    return [(string(contents[names_at], it[0]), it, content) for it, content in zip(headers, contents, strict=True)]


def facts(path: Path, shape_only: bool) -> Facts:
    elf = path.read_bytes()
    wide = elf[4] == 2
    names, headers, contents = zip(*sections(elf), strict=True)
    found: Facts = {"class and chip": (wide, elf[48 if wide else 36])}
    symbols, table = [], names.index(".symtab")
    for entry in struct.iter_unpack("<IBBHQQ" if wide else "<IIIBBH", contents[table]):
        at, info, other, section, value, length = entry if wide else (entry[0], *entry[3:], *entry[1:3])
        symbols.append(names[section] if info & 15 == 3 else string(contents[headers[table][6]], at))
        if info & 15 in (1, 2):
            found[f"symbol {symbols[-1]}"] = (info, other, names[section], value, 0 if shape_only else length)
    for section, header, content in zip(names, headers, contents, strict=True):
        if section.startswith(".nv.info"):
            listed = records(content, symbols)
            found[section] = sorted(it for it in listed if not (shape_only and it[0] in (SYNC_STACK, OLD_SYNC_STACK)))
        elif section.startswith(".text") and shape_only:
            found[section] = header[2]
            print(f"  {path.name} {section[6:]}: {header[5] // 8} instructions, {header[7] >> 24} registers")
        elif section.startswith((".text", ".nv.")):
            found[section] = (header[2], header[5], header[7] >> 24, content)
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc", type=Path)
    parser.add_argument("cubins", type=Path, nargs="+")
    parser.add_argument("--source", type=Path)
    options = parser.parse_args()
    wrong = 0
    for cubin in options.cubins:
        with tempfile.TemporaryDirectory() as work:
            source, ours = options.source or Path(work, "listing.sass"), Path(work, "gpuc.cubin")
            if not options.source:
                subprocess.run([options.gpuc, cubin, "--emit", "sass", "-o", source], check=True)
            subprocess.run([options.gpuc, source, "--emit", "cubin", "-o", ours], check=True)
            before, after = (facts(path, bool(options.source)) for path in (cubin, ours))
        differing = sorted(key for key in before | after if before.get(key) != after.get(key))
        print(f"{cubin.name}: {'differs in ' + ', '.join(differing) if differing else 'the same'}")
        wrong += bool(differing)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
