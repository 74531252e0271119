"""Cases in which objects are made, copied, moved and destroyed along every way out of a block or an expression."""

from collections.abc import Callable
from random import Random

# Each member of the class is there or not, so the compiler must supply, or withhold, the others.
MEMBERS = [
    "D O(const O &it) : n(it.n + 1) { note(2000 + n); }",
    "D O(O &&it) : n(it.n + 2) { note(3000 + n); }",
    "D O &operator=(const O &it) { note(4000 + it.n); return *this; }",
    "D O &operator=(O &&it) { note(5000 + it.n); return *this; }",
]
HOLDERS = """struct Pair { O x, y; }; struct Row { O all[2]; };
struct Child : O { O more = 7; D Child(int n) : O(n) {} };
struct Late { O x, y; D Late(int n) : y(n), x(O(n + 1).n) { note(6); } D ~Late() { note(7); } };
D O make(int n) { return O(n); } D const O &same(const O &it) { return it; } D O copy(const O &it) { return it; }
D int given(const O &it = O(9)) { return it.n; } D O either(int n) { O x(n), y(n + 1); if (n & 1) return x; return y; }
""".replace("\n", " ")


class Writer:
    def __init__(self, chance: Random) -> None:
        self.chance, self.count = chance, 0

    def number(self) -> int:
        self.count += 1
        return 10 * self.count + self.chance.randrange(2)

    def test(self, names: list[str], depth: int) -> str:
        forms = [lambda: self.chance.choice(["i > 0", "i < 0"]), lambda: f"({self.value(names, depth)}).n & 1"]
        if depth > 0:
            sign = self.chance.choice(["&&", "||"])
            forms += [lambda: f"({self.test(names, depth - 1)}) {sign} ({self.test(names, depth - 1)})"]
        return self.chance.choice(forms)()

    def value(self, names: list[str], depth: int) -> str:
        """An expression of the class `O`, of any category."""
        pick = self.chance.choice
        if depth == 0:
            return pick([f"O({self.number()})", f"make({self.number()})", pick(names), f"moved({pick(names)})"])

        def inner() -> str:
            return self.value(names, depth - 1)

        forms = [
            inner,
            lambda: f"copy({inner()})",
            lambda: f"O({inner()})",
            lambda: f"O(same({inner()}).n)",
            lambda: f"(({self.test(names, depth - 1)}) ? {inner()} : {inner()})",
            lambda: f"({inner()}, {inner()})",
            lambda: f"Pair{{{inner()}, {inner()}}}.{pick('xy')}",
            lambda: f"Row{{{{{inner()}, {self.number()}}}}}.all[1]",
            lambda: pick(["Late({}).x", "Child({}).more"]).format(self.number()),
            lambda: f"static_cast<O>(Child({self.number()}))",
            lambda: f"O(given({pick(['', inner()])}))",
            lambda: f"either({self.number()})",
            lambda: f"[{pick(['&', '=', f'&, z = {inner()}'])}] {{ return O({pick(names)}.n); }}()",
        ]
        return pick(forms)()

    def block(self, names: list[str], depth: int, in_loop: bool) -> str:
        names = list(names)
        return f"{{ {' '.join(self.statement(names, depth, in_loop) for _ in range(self.chance.randint(1, 3)))} }}"

    def statement(self, names: list[str], depth: int, in_loop: bool) -> str:
        pick, name = self.chance.choice, f"v{self.number()}"

        def value() -> str:
            return self.value(names, pick([0, 1, 1, 2]))

        def declared() -> str:
            text = pick(["O # = @;", "O #{@};", "auto # = @;"]).replace("@", value())
            names.append(name)
            return text

        def block(is_loop: bool = in_loop) -> str:
            return self.block(names, depth - 1, is_loop)

        forms = [
            declared,
            lambda: f"{pick(['const O &', 'auto &&'])}# = {value()};",
            lambda: f"(void)({value()});",
            lambda: f"note(({value()}).n);",
            lambda: f"{pick(names)} = {self.value(names, 0)};",
            lambda: f"O #[3] = {{{value()}, {self.number()}, {value()}}};",
            lambda: f"Pair #{{{value()}, {value()}}}, #b = {pick(['#', 'moved(#)'])}; #b = {pick(['#', 'moved(#)'])};",
            lambda: f"{pick(['Late', 'Child'])} #({self.number()}), #b({pick(['#', 'moved(#)'])});",
            lambda: f"auto [#a, #b] = Pair{{{value()}, {self.number()}}};",
            lambda: f"if ({self.test(names, 1)}) {pick(['return;', 'goto out;', *['break;', 'continue;'] * in_loop])}",
        ]
        if depth > 0:
            forms += [
                lambda: f"if ({self.test(names, 1)}) {block()} else {block()}",
                lambda: f"if (O # = {value()}; #.n & 1) {block()}",
                lambda: f"for (O # = {value()}, #b(0); O(#b.n).n < 2; O(++#b.n)) {block(True)}",
                lambda: f"{{ int # = 2; while (O #b = #--) {block(True)} }}",
                lambda: f"{{ int # = 2; do {block(True)} while (O(--#)); }}",
                lambda: f"for ({pick(['O', 'auto &&'])} # : Row{{{{{value()}, {self.number()}}}}}.all) {block(True)}",
                lambda: f"switch (({value()}).n & 1) {{ case 0: {block()} default: {block()} }}",
            ]
        return pick(forms)().replace("#", name)


def lifetime(chance: Random) -> str:
    members = " ".join(it for it in MEMBERS if chance.random() < 0.8)
    own = f"struct O {{ int n; D O(int n) : n(n) {{ note(1000 + n); }} D ~O() {{ note(-n); }} {members} "
    own += "D explicit operator bool() const { return n; } };"
    return (
        f"{own} {HOLDERS} D __noinline__ void run() {{ O v(1); {Writer(chance).block(['v'], 2, False)} out: note(0); }}"
    )


KINDS: dict[str, Callable[[Random], str]] = {"lifetimes": lifetime}
