#!/usr/bin/env python3
"""Damages the schedule of ptxas's code in one place at a time, and counts how often `gpuc check` objects.

The places are found in nvdisasm's text, without gpuc. A wait is needed if the instruction names a register that the
setter of that scoreboard writes, earlier in the same block. A stall is needed if the next instruction reads the result
and the writer has no scoreboard. ptxas also waits and stalls where nothing needs it, so those are counted apart.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from modern_samples import ARCHITECTURES, Instruction, code_sections, instructions, make

# The first three must be found nine times in ten.
KINDS = ["needed wait removed", "needed stall cut to 1", "needed stall cut by 1", "any wait removed"]
NO_RESULT = re.compile(r"ST|RED|BRA|BRX|BAR|CALL|RET|EXIT|BS|WARPSYNC|NANOSLEEP|SUST|SURED|UTMA|UBLK|CCTL|LDGSTS")
STALL, FIRST_WAIT = 0xF, 11


@dataclass
class Mutant:
    cubin: Path
    instruction: Instruction
    control: int


def operands(instruction: Instruction) -> tuple[set[str], set[str]]:
    """The register that an instruction writes first, and the others that it names."""
    guard, opcode, rest = re.fullmatch(r"(@\S+ +)?(\S+) *(.*)", instruction.text).groups("")  # type: ignore[union-attr]
    first, _, others = ("", "", rest) if NO_RESULT.match(opcode) or rest.startswith("[") else rest.partition(",")
    return set(re.findall(r"\bU?[RP]\d+", first)), set(re.findall(r"\bU?[RP]\d+", f"{guard} {others}"))


def is_wait_needed(code: list[Instruction], position: int, scoreboard: int) -> bool:
    named = set().union(*operands(code[position]))
    for index in range(position - 1, -1, -1):
        earlier = code[index]
        if code[index + 1].has_label or "CALL" in earlier.text or "DEPBAR" in earlier.text:
            return False
        if earlier.control >> 5 & 7 == scoreboard and operands(earlier)[0] & named:
            return True
        if earlier.control >> FIRST_WAIT + scoreboard & 1:
            return False
    return False


def mutants(cubin: Path) -> Iterator[tuple[str, Mutant]]:
    code = instructions(cubin)
    for position, (this, following) in enumerate(zip(code, code[1:], strict=False)):
        for scoreboard in (number for number in range(6) if this.control >> FIRST_WAIT + number & 1):
            mutant = Mutant(cubin, this, this.control & ~(1 << FIRST_WAIT + scoreboard))
            yield KINDS[3], mutant
            if is_wait_needed(code, position, scoreboard):
                yield KINDS[0], mutant
        # At -O0 every stall is the longest, whatever follows.
        is_tight = 1 < this.control & STALL < 15 and this.control >> 5 & 7 == 7
        if is_tight and operands(this)[0] & operands(following)[1]:
            yield KINDS[1], Mutant(cubin, this, this.control & ~STALL | 1)
            yield KINDS[2], Mutant(cubin, this, this.control - 1)


def is_found(gpuc: Path, mutant: Mutant, work: Path) -> bool:
    image = bytearray(mutant.cubin.read_bytes())
    at = code_sections(bytes(image))[f".text.{mutant.instruction.function}".encode()].start + mutant.instruction.address
    word = int.from_bytes(image[at : at + 16], "little") & ~(-1 << 105) | mutant.control << 105
    image[at : at + 16] = word.to_bytes(16, "little")
    (work / "mutant.cubin").write_bytes(image)
    done = subprocess.run([gpuc, "check", work / "mutant.cubin"], capture_output=True, text=True, check=False)
    return done.returncode == 1 and "error[hazard]" in done.stderr


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc", type=Path)
    parser.add_argument("cubins", type=Path, nargs="*", help="from ptxas; by default, those of a small program")
    parser.add_argument("--count", type=int, default=500, help="mutants of each kind")
    parser.add_argument("--verbose", action="store_true", help="list the mutants that are missed")
    options = parser.parse_intermixed_args()
    gpuc = options.gpuc.resolve()
    passed = True
    with tempfile.TemporaryDirectory() as folder:
        cubins = options.cubins or list(make(Path(folder), ARCHITECTURES[::2], [[]]))
        if subprocess.run([gpuc, "check", "-Werror", *cubins], check=False).returncode != 0:
            print("FAIL: the checker objects to ptxas's own code")
            return 1
        every = [pair for cubin in cubins for pair in mutants(cubin)]
        for kind in KINDS:
            pool = [mutant for its_kind, mutant in every if its_kind == kind]
            chosen = random.Random(1).sample(pool, min(options.count, len(pool)))
            missed = [mutant for mutant in chosen if not is_found(gpuc, mutant, Path(folder))]
            for mutant in missed if options.verbose else []:
                print(f"missed: {kind}: {mutant.cubin} {mutant.instruction.address:#x} {mutant.instruction.text}")
            print(f"{kind}: {len(chosen) - len(missed)} of {len(chosen)} found", flush=True)
            passed &= kind == KINDS[3] or (bool(chosen) and 10 * len(missed) <= len(chosen))
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
