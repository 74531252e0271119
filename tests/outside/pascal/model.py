"""The types of random Pascal programs, and how they are declared."""

import random
from dataclasses import dataclass, field


@dataclass(eq=False)
class Type:
    name: str


@dataclass(eq=False)
class Ordinal(Type):
    low: int
    high: int


@dataclass(eq=False)
class Integer(Ordinal):
    """One of System's integers, to which a cast wraps."""

    @property
    def is_wide(self) -> bool:
        return self.high > 1 << 32


@dataclass(eq=False)
class Subrange(Ordinal):
    pass


@dataclass(eq=False)
class Enumeration(Ordinal):
    """Also Char and Boolean: its values are made by a cast."""


@dataclass(eq=False)
class Real(Type):
    pass


@dataclass(eq=False)
class Set(Type):
    element: Ordinal


@dataclass(eq=False)
class Array(Type):
    index: Ordinal
    element: Type


@dataclass(eq=False)
class Record(Type):
    fields: list[tuple[str, Type]] = field(default_factory=list)
    # How many fields stand before the variants.
    fixed: int = 0


def integer(name: str, bits: int, signed: bool) -> Integer:
    return Integer(name, -(signed << bits - 1), (1 << bits - signed) - 1)


NARROW = [
    integer(name, bits, signed)
    for bits, names in ((8, "Byte ShortInt"), (16, "Word SmallInt"), (32, "Cardinal Integer"))
    for signed, name in zip((False, True), names.split(), strict=True)
]
INTEGER = NARROW[-1]
INTEGERS = [*NARROW, INTEGER, integer("Int64", 64, True), integer("UInt64", 64, False)]
BOOLEAN, CHAR = Enumeration("Boolean", 0, 1), Enumeration("Char", 0, 255)
REALS = [Real("Single"), Real("Double")]


def cells(of: Type) -> int:
    """How many scalars a value has."""
    if isinstance(of, Array):
        return (of.index.high - of.index.low + 1) * cells(of.element)
    return sum(cells(part) for _, part in of.fields) if isinstance(of, Record) else 1


class Types:
    """A program's types, with the text that declares them."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.declared: list[Type] = []
        self.lines: list[str] = []
        self.indices: list[Ordinal] = [BOOLEAN]
        self.fields = 0
        for make in (self.enumeration, self.short_range, self.short_range, self.long_range, self.set, self.set):
            make()
        for _ in range(rng.randint(2, 5)):
            rng.choice((self.array, self.record, self.record))()

    def add(self, made: Type, text: str) -> None:
        self.declared.append(made)
        self.lines.append(f"  {made.name} = {text};")

    def next_name(self) -> str:
        return f"T{len(self.declared)}"

    def pick(self, most_cells: int = 24) -> Type:
        choices = [*INTEGERS, *REALS, BOOLEAN, CHAR, *self.declared, *self.declared[6:]]
        return self.rng.choice([choice for choice in choices if cells(choice) <= most_cells])

    def enumeration(self) -> None:
        made = Enumeration(self.next_name(), 0, self.rng.randint(1, 5))
        self.lines.append(f"{{$minenumsize {self.rng.choice((1, 1, 2, 4))}}}")
        self.add(made, "(" + ", ".join(f"{made.name}_{value}" for value in range(made.high + 1)) + ")")
        self.indices.append(made)

    def subrange(self, low: int, count: int) -> Subrange:
        made = Subrange(self.next_name(), low, low + count - 1)
        self.add(made, f"{made.low}..{made.high}")
        return made

    def short_range(self) -> None:
        low = self.rng.choice((0, 1, -2, 7, 126, 253, -130, 65534, -100000))
        self.indices.append(self.subrange(low, self.rng.randint(2, 5)))

    def long_range(self) -> None:
        low = self.rng.choice((0, self.rng.randrange(200)))
        self.subrange(low, self.rng.randint(2, min(self.rng.choice((20, 70, 256)), 256 - low)))

    def set(self) -> None:
        ordinals = [it for it in (*self.declared, self.declared[3], CHAR) if isinstance(it, Ordinal)]
        element = self.rng.choice([it for it in ordinals if it.low >= 0 and it.high <= 255])
        self.add(Set(self.next_name(), element), f"set of {element.name}")

    def array(self) -> None:
        index, element = self.rng.choice(self.indices), self.pick(5)
        self.add(Array(self.next_name(), index, element), f"array[{index.name}] of {element.name}")

    def field(self, record: Record, of: Type) -> str:
        self.fields += 1
        record.fields.append((f"F{self.fields}", of))
        return f"F{self.fields}: {of.name}"

    def variants(self, record: Record, depth: int) -> str:
        """Variants hold plain integers, so that any bytes are a value."""

        def variant() -> str:
            parts = [self.field(record, self.rng.choice(INTEGERS)) for _ in range(self.rng.randint(1, 2))]
            return "; ".join(parts + ([self.variants(record, 0)] if depth and self.rng.random() < 0.3 else []))

        return "case Byte of " + "; ".join(f"{tag}: ({variant()})" for tag in range(2))

    def record(self) -> None:
        made = Record(self.next_name())
        parts = [self.field(made, self.pick(6)) for _ in range(self.rng.randint(1, 4))]
        made.fixed = len(parts)
        if self.rng.random() < 0.35:
            parts.append(self.variants(made, 1))
        self.lines.append(f"{{$packrecords {self.rng.choice(('default', 'default', 'default', 1, 2, 4, 8))}}}")
        self.add(made, self.rng.choice(("", "", "packed ")) + "record " + "; ".join(parts) + " end")
