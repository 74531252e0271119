"""Random expressions. None has an effect, a trap or a value that depends on the width of intermediates."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from model import BOOLEAN, INTEGER, INTEGERS, NARROW, REALS, Array, Integer, Ordinal, Real, Record, Set, Subrange, Type


@dataclass
class Variable:
    name: str
    type: Type
    writable: bool = True


@dataclass
class Routine:
    name: str
    # Each has its mode: "", "const", "var", or "open" for an open array of that array's elements.
    params: list[tuple[str, Type]]
    result: Type | None
    has_default: bool = False
    # Roughly how many statements a call runs.
    cost: int = 0


@dataclass
class Scope:
    variables: list[Variable] = field(default_factory=list)
    routines: list[Routine] = field(default_factory=list)


Path = tuple[Callable[[], str], Type]


class Expressions:
    def __init__(self, rng: random.Random, scope: Scope) -> None:
        self.rng, self.scope = rng, scope
        self.cost, self.repeats = 0, 1

    def paths(self, text: Callable[[], str], of: Type, depth: int) -> Iterator[Path]:
        """A value and all its parts. Indices are drawn only for the one that is chosen."""
        yield text, of
        if isinstance(of, Array):
            yield from self.paths(lambda: f"{text()}[{self.value(of.index, depth - 1)}]", of.element, depth)
        elif isinstance(of, Record):
            for name, part in of.fields:
                yield from self.paths(self.selector(text, name), part, depth)

    @staticmethod
    def selector(whole: Callable[[], str], name: str) -> Callable[[], str]:
        return lambda: f"{whole()}.{name}"

    def place(self, fits: Callable[[Type], bool], depth: int, writable: bool = False) -> tuple[str, Type] | None:
        for variable in self.rng.sample(self.scope.variables, len(self.scope.variables)):
            if variable.writable or not writable:
                found = [path for path in self.paths(variable.name.__str__, variable.type, depth) if fits(path[1])]
                if found:
                    text, of = self.rng.choice(found)
                    return text(), of
        return None

    def literal(self, of: Type) -> str:
        if isinstance(of, Integer | Subrange):
            near = (of.low, of.high, 0, 1, 2, -1, self.rng.randint(-20, 300), self.rng.randint(of.low, of.high))
            value = self.rng.choice([it for it in near if of.low <= it <= of.high and it != -1 << 63])
            return f"({value})" if value < 0 else str(value)
        if isinstance(of, Ordinal):
            return f"{of.name}({self.rng.randint(of.low, of.high)})"
        if isinstance(of, Set):
            return "[" + ", ".join({self.literal(of.element): 0 for _ in range(self.rng.randint(0, 4))}) + "]"
        return f"({self.rng.randint(-400, 400) / 8})"

    def call(self, result: Type | None, depth: int) -> str | None:
        choices = [it for it in self.scope.routines if it.result is result and it.cost * self.repeats < 400]
        if not choices:
            return None
        routine, arguments = self.rng.choice(choices), []
        for mode, of in routine.params[: -1 if routine.has_default and self.rng.random() < 0.5 else None]:
            argument = self.argument(mode, of, depth - 1)
            if argument is None:
                return None
            arguments.append(argument)
        self.cost += routine.cost * self.repeats
        return f"{routine.name}({', '.join(arguments)})"

    def argument(self, mode: str, of: Type, depth: int) -> str | None:
        if mode == "var":
            # Only whole variables, since a part of a packed record travels through a copy, which aliasing would show.
            whole = [it.name for it in self.scope.variables if it.type is of and it.writable and it.name[0] == "V"]
            return self.rng.choice(whole) if whole else None
        if mode == "open" and isinstance(of, Array) and self.rng.random() < 0.5:
            return "[" + ", ".join(self.value(of.element, depth) for _ in range(self.rng.randint(0, 3))) + "]"
        return self.value(of, depth)

    def value(self, of: Type, depth: int) -> str:
        draw = self.rng.random()
        if depth > 0 and draw < 0.2 and (call := self.call(of, depth)):
            return call
        is_aggregate = isinstance(of, Array | Record)
        if (
            (is_aggregate or depth <= 0 or draw < 0.35)
            and depth > -2
            and (found := self.place(lambda it: it is of, depth))
        ):
            return found[0]
        if is_aggregate:
            return f"K{of.name}"
        if depth < 0:
            return self.literal(of)
        if isinstance(of, Integer):
            return f"{of.name}({self.integer(of, depth)})"
        if of is BOOLEAN:
            return f"({self.condition(depth)})"
        if isinstance(of, Ordinal):
            return f"{of.name}(Integer(Word({self.narrow(depth - 1)}) mod {of.high - of.low + 1}) + ({of.low}))"
        if isinstance(of, Set):
            return f"({self.set(of, depth)})"
        return f"Tame{of.name}({self.real(of, depth)})"

    def narrow(self, depth: int) -> str:
        """An integer of 32 bits at most that is no constant, since Free Pascal checks those for overflow."""
        if depth > 0:
            of = self.rng.choice(NARROW)
            return f"{of.name}({self.integer(of, depth)})"
        found = self.place(lambda it: it in NARROW or isinstance(it, Subrange), depth) if depth > -2 else None
        return found[0] if found else "Seed"

    def integer(self, of: Integer, depth: int) -> str:
        """Its low bits are those of `of`."""
        rng, inner = self.rng, depth - 1

        def operand() -> str:
            if not of.is_wide:
                return self.narrow(inner)
            found = self.place(lambda it: it in INTEGERS, inner) if rng.random() < 0.5 else None
            return f"{of.name}({found[0] if found else self.integer(of, inner) if inner > 0 else self.narrow(0)})"

        def other() -> str:
            return rng.choice((operand, lambda: f"{of.name}({self.value(of, inner)})"))()

        def divisor() -> str:
            varying = rng.random() < 0.5
            size = (
                f"(Word({self.narrow(inner)}) + 2)" if varying else str(rng.choice((2, 3, 7, 8, 10, 641, 4096, 65537)))
            )
            text = f"(-{size})" if of.name != "UInt64" and rng.random() < 0.3 else size
            return f"{of.name}({text})" if of.is_wide else f"Integer({text})"

        def shift() -> str:
            amount = rng.choice((f"({self.narrow(inner)} and {63 if of.is_wide else 31})", rng.randrange(32)))
            whole = operand() if of.is_wide else f"{rng.choice(('Integer', 'Cardinal'))}({operand()})"
            return f"{whole} {rng.choice(('shl', 'shr'))} {amount}"

        def from_real() -> str:
            whole = rng.choice(("Round", "Trunc", "Floor"))
            return f"{whole}(TameDouble({self.value(rng.choice(REALS), inner)}) * 16) + {operand()}"

        def ordinal() -> str:
            found = self.place(lambda it: isinstance(it, Ordinal), inner)
            return f"{of.name}(Ord({found[0] if found else 'Seed'})) xor {of.name}(Ord({self.condition(inner)}))"

        forms: list[Callable[[], str]] = [
            *[lambda: f"{operand()} {rng.choice(('+', '-', '*', 'and', 'or', 'xor', '+', 'xor'))} {other()}"] * 5,
            lambda: f"{operand()} {rng.choice(('div', 'mod'))} {divisor()}",
            lambda: f"{rng.choice(('-', 'not '))}{(of if of.is_wide else rng.choice(NARROW)).name}({operand()})",
            lambda: f"{rng.choice(('Min', 'Max'))}(Int64({operand()}), Int64({other()}))",
            lambda: f"{rng.choice(('Abs', 'Sqr'))}(SmallInt({operand()}))",
            lambda: f"Choose<{of.name}>({self.condition(inner)}, {of.name}({operand()}), {self.value(of, inner)})",
            shift,
            from_real,
            ordinal,
        ]
        return rng.choice(forms)()

    def condition(self, depth: int) -> str:
        rng, inner = self.rng, depth - 1
        relation, draw = rng.choice(("=", "<>", "<", "<=", ">", ">=")), rng.random()
        if depth > 0 and draw < 0.25:
            return f"({self.condition(inner)}) {rng.choice(('and', 'or', 'xor', 'and not'))} ({self.condition(inner)})"
        found = (
            self.place(lambda it: isinstance(it, Ordinal | Real | Set), inner) if depth >= 0 and draw < 0.7 else None
        )
        if not found:
            return f"{self.narrow(inner)} {relation} {self.narrow(inner)}"
        text, of = found
        if not isinstance(of, Set):
            return f"{text} {relation} {self.value(of, inner)}"
        if rng.random() < 0.6:
            return f"{self.value(of.element, depth)} in {rng.choice((text, f'({text} + {self.value(of, inner)})'))}"
        return f"{text} {rng.choice(('=', '<>', '<=', '>='))} {self.value(of, inner)}"

    def set(self, of: Set, depth: int) -> str:
        rng = self.rng
        if depth > 0 and rng.random() < 0.6:
            return f"{self.value(of, depth - 1)} {rng.choice(('+', '+', '-', '*', '><'))} {self.value(of, depth - 1)}"
        ends = [f"Same<{of.element.name}>({self.value(of.element, depth - 1)})" for _ in range(2)]
        return f"[{rng.choice((', ', '..')).join(ends)}]"

    def real(self, of: Type, depth: int) -> str:
        a, b = f"Tame{of.name}({self.value(of, depth - 1)})", self.value(of, depth - 1)
        return self.rng.choice((
            f"{a} {self.rng.choice('+-*')} {b}",
            f"{b} / (Abs({a}) + 1)",
            f"Sqrt(Abs({a})) - {b}",
            f"SmallInt({self.narrow(depth - 1)})",
            f"TameDouble({self.value(REALS[1], depth - 1)}) * Byte({self.value(INTEGER, depth - 1)})",
        ))  # fmt: skip
