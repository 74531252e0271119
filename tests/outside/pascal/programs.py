"""Random Pascal units. Each has `function Run(Seed: Integer): UInt64`, a checksum of all that it computed.

There are no global variables, so that threads can run it side by side with different seeds.
"""

import random
from collections.abc import Callable

from expressions import Expressions, Routine, Scope, Variable
from model import INTEGER, Array, Integer, Ordinal, Real, Record, Set, Subrange, Type, Types

HELPERS = """
procedure Mix(var H: UInt64; X: Int64); begin H := (H xor UInt64(X)) * 1099511628211 + H shr 29 end;
function TameDouble(X: Double): Double;
begin if (Abs(X) < 1024 * 1024) and (Abs(X) * 1024 > 1) then Result := X else Result := 1.5 end;
function TameSingle(X: Single): Single; begin Result := TameDouble(X) end;
function Choose<T>(B: Boolean; Yes, No: T): T; begin if B then Result := Yes else Result := No end;
function Same<T>(X: T): T; begin Result := X end;
"""
LOOP_DEPTH = 2


def mix(text: str, of: Type, depth: int = 0) -> str:
    """Statements that add a value to the checksum `H`."""
    if isinstance(of, Real):
        return f"Mix(H, Trunc({text} * 1024));"
    if isinstance(of, Set):
        return f"for M := {of.element.low} to {of.element.high} do if {of.element.name}(M) in {text} then Mix(H, M);"
    if isinstance(of, Array):
        element = mix(f"{text}[{of.index.name}(N{depth})]", of.element, depth + 1)
        return f"for N{depth} := {of.index.low} to {of.index.high} do begin {element} end;"
    if isinstance(of, Record):
        return " ".join(mix(f"{text}.{name}", part, depth) for name, part in of.fields)
    return f"Mix(H, Int64(Ord({text})));"


def constant(of: Type, expressions: Expressions) -> str:
    """A typed constant's value. A variant part is left as zeros."""
    if isinstance(of, Array):
        return "(" + ", ".join(constant(of.element, expressions) for _ in range(of.index.low, of.index.high + 1)) + ")"
    if isinstance(of, Record):
        fields = of.fields[: of.fixed]
        return "(" + "; ".join(f"{name}: {constant(part, expressions)}" for name, part in fields) + ")"
    return expressions.literal(of)


class Body(Expressions):
    """The statements of one routine."""

    def __init__(self, unit: "Unit", scope: Scope, has_checksum: bool) -> None:
        super().__init__(unit.rng, scope)
        self.unit, self.has_checksum = unit, has_checksum
        self.loops, self.may_exit = 0, True
        self.labels: list[str] = []
        self.extra: list[str] = []

    def block(self, depth: int, most: int = 3) -> str:
        return "begin\n" + "".join(self.statement(depth) + ";\n" for _ in range(self.rng.randint(1, most))) + "end"

    def statement(self, depth: int) -> str:
        self.cost += self.repeats
        forms: list[Callable[[int], str | None]] = [*[self.assignment] * 4, self.change, self.procedure, self.record]
        if depth > 0:
            forms += [self.conditional, self.conditional, self.case, self.with_, self.jump, self.leave, self.pointer]
        if depth > 0 and self.loops < LOOP_DEPTH:
            forms += [self.loop] * 3
        return self.rng.choice(forms)(depth) or self.assignment(depth)

    def assignment(self, _: int) -> str:
        found = self.place(lambda _: True, 1, writable=True)
        return f"{found[0]} := {self.value(found[1], self.rng.randint(1, 3))}" if found else ""

    def change(self, _: int) -> str | None:
        found = self.place(lambda it: isinstance(it, Integer | Set), 1, writable=True)
        if found and isinstance(found[1], Set):
            return f"{self.rng.choice(('Include', 'Exclude'))}({found[0]}, {self.value(found[1].element, 1)})"
        return f"{self.rng.choice(('Inc', 'Dec'))}({found[0]}, {found[1].name}({self.narrow(1)}))" if found else None

    def procedure(self, _: int) -> str | None:
        return self.call(None, 2) if self.has_checksum else None

    def record(self, _: int) -> str | None:
        return f"Mix(H, {self.narrow(2)})" if self.has_checksum else None

    def conditional(self, depth: int) -> str:
        otherwise = f" else {self.block(depth - 1)}" if self.rng.random() < 0.5 else ""
        return f"if {self.condition(2)} then {self.block(depth - 1)}{otherwise}"

    def case(self, depth: int) -> str:
        ends = sorted(self.rng.sample(range(-8, 9), self.rng.choice((2, 4, 8))))
        labels = [f"{a}{self.rng.choice(('..', ', '))}{b}" for a, b in zip(ends[::2], ends[1::2], strict=True)]
        branches = "".join(f"{label}: {self.block(depth - 1, 2)};\n" for label in labels)
        otherwise = f"else {self.block(depth - 1, 2)}\n" if self.rng.random() < 0.6 else ""
        return f"case {self.narrow(1)} mod 9 of\n{branches}{otherwise}end"

    def within(self, variables: list[Variable], work: Callable[[], str]) -> str:
        outer = self.scope
        self.scope = Scope(outer.variables + variables, outer.routines)
        text = work()
        self.scope = outer
        return text

    def with_(self, depth: int) -> str | None:
        found = self.place(lambda it: isinstance(it, Record), 1, writable=True)
        if not found or not isinstance(found[1], Record):
            return None
        fields = [Variable(name, of) for name, of in found[1].fields]
        return f"with {found[0]} do " + self.within(fields, lambda: self.block(depth - 1))

    def local(self, prefix: str, type_name: str) -> str:
        name = self.unit.name(prefix)
        self.extra.append(f"{name}: {type_name};")
        return name

    def pointer(self, depth: int) -> str | None:
        choices = [it for it in self.scope.variables if it.writable and it.name[0] == "V"]
        if not choices:
            return None
        first = self.rng.choice(choices)
        second = self.rng.choice([it for it in choices if it.type is first.type])
        name = self.local("P", "^" + first.type.name)
        aim = f"if {self.condition(1)} then {name} := @{first.name} else {name} := @{second.name}"
        return f"begin {aim}; {self.within([Variable(name + '^', first.type)] * 3, lambda: self.block(depth - 1))} end"

    def jump(self, depth: int) -> str:
        self.labels.append(label := self.unit.name("L"))
        return f"begin if {self.condition(1)} then goto {label}; {self.block(depth - 1)}; {label}: end"

    def leave(self, _: int) -> str | None:
        ways = ["Break", "Continue"] * self.loops + ["Exit"] * self.may_exit
        return f"if {self.condition(1)} then {self.rng.choice(ways)}" if ways else None

    def loop(self, depth: int) -> str:
        head, variable, tail = self.loop_head()
        self.loops, self.repeats = self.loops + 1, self.repeats * 4
        body = self.within([variable], lambda: self.block(depth - 1))
        self.loops, self.repeats = self.loops - 1, self.repeats // 4
        return head + body + tail

    def loop_head(self) -> tuple[str, Variable, str]:
        draw = self.rng.random()
        found = self.place(lambda it: isinstance(it, Array), 0) if draw < 0.25 else None
        if found and isinstance(found[1], Array):
            # The loop goes through a copy, since the body may change the array.
            copy, name = self.local("C", found[1].name), self.local("E", found[1].element.name)
            head = f"begin {copy} := {found[0]}; for {name} in {copy} do "
            return head, Variable(name, found[1].element, writable=False), " end"
        of: Ordinal = INTEGER if draw < 0.7 else self.rng.choice(self.unit.types.indices)
        counter = Variable(self.local("I", of.name), of, writable=False)
        name, limit = counter.name, f"({self.narrow(0)} and 3)"
        if draw < 0.4:
            return f"begin {name} := 0; while {name} <= {limit} do begin Inc({name}); ", counter, " end end"
        if draw < 0.5:
            return f"begin {name} := 0; repeat Inc({name}); ", counter, f" until {name} > {limit} end"
        low, high = (str(self.rng.randint(-1, 1)), limit) if of is INTEGER else (self.value(of, 0), f"High({of.name})")
        bounds = self.rng.choice((f"{low} to {high}", f"{high} downto {low}"))
        return f"for {name} := {bounds} do ", counter, ""


class Unit:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.types, self.names = Types(self.rng), 0

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def params(self, routine: Routine) -> tuple[list[str], list[Variable], list[str]]:
        """Their declarations, their variables, and the statements that use the open arrays."""
        texts, variables, prologue = [], [], []
        for _ in range(self.rng.randint(1, 3)):
            of, name = self.types.pick(), self.name("A")
            mode = self.rng.choice(("", "const" if routine.result else "var", "open" if routine.result else ""))
            if mode == "open" and isinstance(of, Array) and isinstance(of.element, Integer | Subrange):
                texts.append(f"const {name}: array of {of.element.name}")
                prologue.append(f"for M := 0 to High({name}) do Seed := Integer(Seed * 31 + Integer({name}[M]));")
            else:
                mode = "" if mode == "open" else mode
                texts.append(f"{mode} {name}: {of.name}")
                variables.append(Variable(name, of, writable=mode != "const"))
            routine.params.append((mode, of))
        routine.has_default = self.rng.random() < 0.3
        texts.append(f"Seed: Integer{f' = {self.rng.randrange(99)}' if routine.has_default else ''}")
        routine.params.append(("", INTEGER))
        return texts, variables, prologue

    def routine(self, outer: Scope, depth: int, may_be_procedure: bool) -> str:
        """A function changes nothing outside itself. A procedure is nested in `Run`, and adds to its checksum."""
        is_procedure = may_be_procedure and self.rng.random() < 0.6
        routine = Routine(self.name("R"), [], None if is_procedure else self.types.pick())
        texts, variables, prologue = self.params(routine)
        seen = [Variable(it.name, it.type, it.writable and is_procedure) for it in outer.variables]
        if routine.result:
            first = Expressions(self.rng, Scope(list(variables))).value(routine.result, 0)
            prologue.append(f"Result := {first};")
            variables.append(Variable("Result", routine.result))
        seen = [it for it in seen if it.name != "Result"]
        callable_ = [it for it in outer.routines if is_procedure or it.result]
        body, routine.cost = self.body(Scope(seen + variables, callable_), depth, is_procedure, prologue, None)
        outer.routines.append(routine)
        kind, result = ("procedure", "") if routine.result is None else ("function", f": {routine.result.name}")
        directive = self.rng.choice(("", "", " inline;")) if depth == 0 else ""
        return f"{kind} {routine.name}({'; '.join(texts)}){result};{directive}\n{body}"

    def body(
        self, scope: Scope, depth: int, has_checksum: bool, prologue: list[str], epilogue: str | None
    ) -> tuple[str, int]:
        """Only `Run` has an epilogue."""
        own = [
            Variable(self.name("V"), self.types.pick())
            for _ in range(self.rng.randint(*(5, 9) if epilogue else (1, 3)))
        ]
        for variable in own:
            start = Expressions(self.rng, Scope(list(scope.variables))).value(variable.type, 1)
            prologue.append(f"{variable.name} := {start};")
            scope.variables.append(variable)
        nested = "".join(
            self.routine(scope, depth - 1, has_checksum) for _ in range(self.rng.randint(0, depth) + bool(epilogue))
        )
        body = Body(self, scope, has_checksum)
        body.may_exit = epilogue is None
        statements = body.block(3, 10) if epilogue else body.block(2, 3)
        sums = "\n".join(mix(it.name, it.type) for it in own) if has_checksum else ""
        declared = [f"{it.name}: {it.type.name};" for it in own] + body.extra + ["M, N0, N1, N2, N3, N4: Integer;"]
        labels = f"label {', '.join(body.labels)};\n" if body.labels else ""
        start = "\n".join(prologue)
        text = (
            f"{labels}var {' '.join(declared)}\n{nested}begin\n{start}\n{statements};\n{sums}\n{epilogue or ''}\nend;\n"
        )
        return text, body.cost + len(own) * 4

    def layouts(self) -> str:
        sizes = [f"Mix(H, SizeOf({it.name}));" for it in self.types.declared]
        records = [it for it in self.types.declared if isinstance(it, Record)]
        offsets = [
            f"Mix(H, PByte(@K{it.name}.{name}) - PByte(@K{it.name}));" for it in records for name, _ in it.fields
        ]
        return "\n".join(sizes + offsets)

    def text(self, name: str) -> str:
        literals, scope = Expressions(self.rng, Scope()), Scope()
        aggregates = [it for it in self.types.declared if isinstance(it, Array | Record)]
        constants = "".join(f"  K{it.name}: {it.name} = {constant(it, literals)};\n" for it in aggregates)
        scope.variables += [Variable(f"K{it.name}", it, writable=False) for it in aggregates]
        functions = "".join(self.routine(scope, self.rng.randint(0, 1), False) for _ in range(self.rng.randint(1, 4)))
        body, _ = self.body(scope, 2, True, ["H := 0;"], self.layouts() + "\nResult := H;")
        types = "\n".join(self.types.lines)
        return (
            f"unit {name};\n{{$mode delphi}}{{$goto on}}\ninterface\nfunction Run(Seed: Integer): UInt64;\n"
            f"implementation\nuses Math;\ntype\n{types}\nconst\n{constants}{HELPERS}{functions}"
            f"function Run(Seed: Integer): UInt64;\nvar H: UInt64;\n{body}end.\n"
        )
