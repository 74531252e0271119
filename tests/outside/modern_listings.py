#!/usr/bin/env python3
"""Takes ptxas's cubins for sm_75 and later through a listing, unedited and edited.

An unedited listing must give the same file, in which `gpuc check` finds nothing. After an edit, nvdisasm must show
every label, record, relocation and source line at the instruction that had it before, the emulator must give the same
results, and nvlink must accept an object file. A listing without its layout must give the records that ptxas wrote.
"""

import argparse
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from modern_samples import ARCHITECTURES, LAUNCH, instructions, make, run, tool

VARIANTS: list[list[str]] = [[], ["-O0"], ["-g"], ["-c"]]
# It stands out in nvdisasm's text, and needs a register that no function here has.
INSERTED = "MOV R100, 0x7654321 ;"


def assemble(gpuc: Path, text: str, cubin: Path) -> Path:
    cubin.with_suffix(".sass").write_text(text)
    run(gpuc, cubin.with_suffix(".sass"), "-Werror", "--emit", "cubin", "-o", cubin)
    return cubin


def with_insertions(listing: str) -> str:
    """A new instruction after every third, except after a call, whose return address would then skip it."""
    lines = []
    for number, line in enumerate(listing.splitlines()):
        lines.append(line)
        if number % 3 == 0 and "[stall=" in line and not re.search(r"CALL|NOP ;", line):
            lines.append(INSERTED)
    return "\n".join(lines)


def structure(cubin: Path) -> list[str]:
    """nvdisasm's code and info records, with each label replaced by the number of the instruction that it marks."""
    text = tool("nvdisasm", "--print-line-info", "-ndf", cubin)
    places, lines, count, place = {}, [], 0, ""
    for section in re.split(r"\.section\s+", text):
        for line in section.splitlines() if section.startswith((".text.", ".nv.info.")) else []:
            content = " ".join(re.sub(r"/\*\w+\*/|\.reuse", "", line).split())
            if label := re.fullmatch(r"(\.L_x_\d+):", content):
                places[label[1]] = f"<{count}>"
            elif content.startswith("//## File"):
                place = re.sub(r" inlined at.*", "", content)
            elif content.endswith(";") and not content.startswith(("NOP", INSERTED)):
                count += 1
                # The runs judge the immediates that are offsets in the code.
                lines.append(re.sub(r"(MOV\S* R\d+,|BRX R\d+)(.*)0x\w+", r"\1\2", content) + place)
            elif "@srel" in content:
                lines.append(content)
        place = ""
    return [re.sub(r"\.L_x_\d+", lambda label: places[label[0]], line) for line in lines]


def records(cubin: Path) -> list[str]:
    """cuobjdump's info records of the kernel, without the numbers of symbols."""
    section = tool("cuobjdump", "-elf", cubin).split("\n.nv.info.tour\n")[1].split("\n.")[0]
    listed = [" ".join(record.split()) for record in re.split(r"<0x\w+>", section)]
    return sorted(re.sub(r"\(0x\w+\)|(?<=PARAM_CBANK Format: EIFMT_SVAL Value:) \w+", "", record) for record in listed)


def faults(gpuc: Path, cubin: Path, work: Path) -> Iterator[str]:
    listing = run(gpuc, cubin, "--emit", "sass", "-o", "-")
    if assemble(gpuc, listing, work / "same.cubin").read_bytes() != cubin.read_bytes():
        yield "the unedited listing gives another file"
    edited = assemble(gpuc, with_insertions(listing), work / "edited.cubin")
    run(gpuc, "check", "-Werror", cubin, edited)
    if not any(it.text == INSERTED[:-2] for it in instructions(edited)) or structure(edited) != structure(cubin):
        yield "nvdisasm finds something at another instruction after the edit"
    if not re.search(r"Function tour:\s+REG:103 ", tool("cuobjdump", "-res-usage", edited)):
        yield "the register count does not follow the edit"
    tool("cuobjdump", "-elf", edited)
    if cubin.stem.endswith("-c"):
        linked = work / "linked.cubin"
        tool("nvlink", "-arch", cubin.stem.split("-")[0], edited, "-o", linked)
        if assemble(gpuc, run(gpuc, linked, "--emit", "sass", "-o", "-"), edited).read_bytes() != linked.read_bytes():
            yield "the listing of nvlink's output gives another file"
        return
    fresh = assemble(gpuc, listing.split("\n.elf ")[0], work / "fresh.cubin")
    if "-12" in cubin.stem and records(fresh) != records(cubin):
        yield "a new layout has other records"
    automatic = assemble(gpuc, re.sub(r"\[stall=.*?]", "", listing), work / "automatic.cubin")
    results = [run(gpuc, "run", image, *LAUNCH) for image in (cubin, edited, fresh, automatic)]
    if len(set(results)) > 1:
        yield f"the results differ: {results}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc", type=Path)
    parser.add_argument("--arch", nargs="+", default=ARCHITECTURES)
    parser.add_argument("--quick", action="store_true", help="only optimised code")
    options = parser.parse_args()
    tried = wrong = 0
    with tempfile.TemporaryDirectory() as folder:
        for cubin in make(Path(folder), options.arch, VARIANTS[:1] if options.quick else VARIANTS):
            try:
                found = list(faults(options.gpuc.resolve(), cubin, Path(folder)))
            except RuntimeError as failure:
                found = [str(failure)]
            tried += 1
            wrong += bool(found)
            for fault in found:
                print(f"FAIL {cubin.name}: {fault}", flush=True)
    print(f"{tried - wrong} of {tried} cubins are right")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
