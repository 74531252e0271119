"""What a case of the hardware check is. prepare.py writes the cases, and run.py reads them.

This file goes into the bundle, so it uses only Python's own library.
"""

from __future__ import annotations

from dataclasses import dataclass, field

# The cards that gpuc has machine code for.
NATIVE = 75, 80, 86, 89, 90, 100, 120


@dataclass
class Check:
    """How one stretch of one buffer is compared. With no tolerance it is bit for bit, but all NaNs are alike."""

    label: str
    argument: int
    element: str  # f16, bf16, f32 or f64, or "bits" for what must be equal
    start: int = 0  # in bytes
    end: int | None = None
    relative: float = 0.0
    absolute: float = 0.0
    ulps: list[int] = field(default_factory=list)  # repeated along the stretch


@dataclass
class Case:
    """A command that runs in the bundle's folder, where `gpuc` is the bundle's own."""

    name: str  # its first part is the group
    command: list[str]
    arch: str = "sm_75"  # a card that cannot run such PTX skips the case
    prints: str | None = None  # all of standard output
    checks: list[Check] = field(default_factory=list)  # for `gpuc run`, which is given --device and --out
    expected: str | None = None  # a folder of buffers
    reference: list[str] | None = None  # or a `gpuc run` for the emulator
    is_timed: bool = False  # it runs alone, and its output goes into the report
    is_native: bool = False  # its `gpuc run` gives the card gpuc's own machine code
