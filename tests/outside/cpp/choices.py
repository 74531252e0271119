"""Cases in which the compiler chooses: among functions, constructors, operators and specialisations."""

import re
from collections.abc import Callable, Iterable
from random import Random

HEAD = """enum E { e0 }; enum F : char { f0 }; enum L : long { l0 }; enum class S { s0 };
struct A { int a; }; struct B : A {}; struct C : B {}; struct P { int x, y; }; struct Bits { unsigned b : 3; };
struct X { D X(int) { note(-1); } }; struct Z { D Z() {} D Z(int, int) { note(-2); } };
struct Y { D Y(const A &) { note(-3); } D explicit Y(double) { note(-4); } };
struct ToInt { D operator int() const { return note(-5), 1; } };
struct ToTwo { D operator float() { return note(-6), 1; } D operator short() const { return note(-7), 1; } };
struct ToB { D operator B *() const { return note(-8), nullptr; } };
struct ToAny { template <class T> D operator T *() const { return note(-9), nullptr; } };
struct Either { D operator A() const { return note(-11), A(); } D operator int() const { return note(-12), 1; } };
struct Truth { D explicit operator bool() const { return note(-10), true; } };
template <class T> struct W {}; template <class T> struct V : W<T> {}; template <class... T> struct Many {};
template <class T> D T &&moved(T &it) { return (T &&)it; }
template <class T> D void kind(T &&) { note(100 + sizeof(T) + 16 * ((T)0.5 == 0.5) + 32 * ((T)-1 < 0)); }
D inline void function(int) {}
D int i = 1, array[3], *p; D const int ci = 0, fixed[3] = {}, *cp; D volatile int vi; D float fl = 1;
D A a; D const A ca = {}; D B b; D C c; D Bits bits; D ToTwo two;
"""
NUMBERS = "bool,char,unsigned char,short,int,unsigned,long,unsigned long,long long,float,double".split(",")
POINTERS = "int *,const int *,void *,const void *,A *,B *,const A *,const char *,int *const *,const int *const *"
TYPES = [*NUMBERS, *"EFSABCXYZP", *POINTERS.split(","), "decltype(nullptr)", "W<int>"]
PATTERNS = "T,T &,const T &,T &&,T *,const T *,T *const &,volatile T &,W<T>,const W<T> &,T (&)[3],T (*)(int)".split(",")
ARRAYS_AND_FUNCTIONS = ["int (&)[3]", "const int (&)[3]", "void (*)(int)", "void (&)(int)"]
VALUES = """i ci vi array fixed a ca b c p cp &p &a &b &c &ca bits.b two fl 0 1 1u 1L 1.f 1.0 true 'a' "s" e0 f0 l0
    S::s0 nullptr function &function (short)1 +e0 i++ ++i (i,a) i?a:ca i?b:a i?i:fl i?p:cp moved(i) moved(b)
    moved(ca) A() B() ToInt() ToTwo() ToB() ToAny() Truth() V<int>() W<int>() X(1) u'a' L'a'""".split()
LISTS = "{} {1} {1,2} {a} {1.5f}".split()
REFERENCES = ["", "", "", " &", " const &", " &&", " const &&"]


def parameter(chance: Random, types: list[str] = TYPES) -> str:
    kind = chance.random()
    if kind < 0.3:
        return chance.choice(PATTERNS if kind < 0.25 else ARRAYS_AND_FUNCTIONS)
    return chance.choice(types) + chance.choice(REFERENCES)


def noting(heads: Iterable[str], first: int = 1) -> str:
    """Functions with these heads, each of which notes its number. One that names `T` is a template."""
    texts = []
    for number, head in enumerate(dict.fromkeys(heads), first):
        head, _, result = head.partition(" => ")
        template = "template <class T> " * bool(re.search(r"\bT\b", head))
        texts.append(f"{template}D {head} {{ note({number}); {result and f'return {result}; '}}}")
    return " ".join(texts)


def maybe_listed(chance: Random, value: str) -> str:
    return f"{{{value}}}" if chance.random() < 0.2 else value


def call(chance: Random) -> str:
    count = chance.choice([1, 1, 1, 2])

    def parameters() -> str:
        return ", ".join(
            [*(parameter(chance) for _ in range(count - 1)), "..." if chance.random() < 0.07 else parameter(chance)]
        )

    # The order of two arguments is open, so only the first may leave notes.
    quiet = [it for it in VALUES if not re.match(r"To|two|X|i\+|\+\+", it)]
    arguments = [maybe_listed(chance, chance.choice(VALUES + LISTS)), *(chance.choice(quiet) for _ in range(count - 1))]
    functions = noting(f"void f({parameters()})" for _ in range(chance.randint(2, 6 * count)))
    return f"{functions} D void run() {{ f({', '.join(arguments)}); }}"


def listed(chance: Random) -> str:
    """A value in braces, for overloads or for a reference. Notes say if that is bound to the object itself."""
    objects, types = chance.choice(
        [
            ("i ci vi fl 1 e0 bits.b ToInt() two moved(i)", "int,int,volatile int,long,float,bool,E,A,P,X"),
            ("a ca b c A() B() moved(b) moved(ca) Either()", "A,A,B,C,Y"),
            ("x X(1) moved(x) i ToInt()", "X,X,int,A"),
            ("p cp array fixed &b nullptr ToB()", "int *,const int *,void *,A *,bool"),
        ]
    )
    value = chance.choice(["{@}"] * 6 + ["{{@}}", "{@, 1}", "{}"]).replace("@", chance.choice(objects.split()))
    wanted = [chance.choice(types.split(",")) + chance.choice(REFERENCES[2:]) for _ in range(chance.randint(1, 4))]
    originals = ["i", "ci", "vi", "fl", "a", "ca", "b", "c", "x", "p", "cp"]
    where = "".join(f"if (at == &{it}) note({50 + n}); " for n, it in enumerate(originals))
    head = f"D X *px; D void where(const volatile void *at) {{ X &x = *px; {where}}}"
    functions = " ".join(f"D void f({it} r) {{ note({n}); where(&r); }}" for n, it in enumerate(dict.fromkeys(wanted)))
    uses = ["f(@);"] * 4 + ["R r@; where(&r);", "R r = @; where(&r);", "Held h; where(&h.r);", "Box h{@}; where(&h.r);"]
    use = chance.choice(uses)
    held = "struct Held { R r; D Held(X &x = *px) : r@ {} };" if "Held" in use else "struct Box { R r; };"
    text = f"{head} {functions} using R = {wanted[0]}; {held} D void run() {{ X x(0); px = &x; {use} }}"
    return text.replace("@", value)


def method(chance: Random) -> str:
    qualifiers = chance.choice([["", " const", " volatile"], [" &", " const &", " &&", " const &&"]])
    name, use = chance.choice(
        [("f", "{}.f({})"), ("operator()", "{}({})"), ("operator[]", "{}[{}]"), ("operator=", "{} = {}")]
    )

    def methods(first: int) -> str:
        heads = (
            f"void {name}({parameter(chance, [*NUMBERS, 'M', 'M', 'M'])}){chance.choice(qualifiers)}"
            for _ in range(chance.randint(1, 4))
        )
        return noting(heads, first)

    using = chance.choice(["", f"using M::{name};"])
    classes = f"struct M {{ {methods(1)} }}; struct N : M {{ {using} {methods(11)} }};"
    objects = ["m", "cm", "n", "cn", "M()", "N()", "moved(m)", "moved(cn)"]
    value = maybe_listed(chance, chance.choice([*objects, "i", "1", "1.f", "'a'", "p", "e0", "{}"]))
    statement = use.format(chance.choice(objects), value)
    return f"{classes} D void run() {{ M m; const M cm{{}}; N n; const N cn{{}}; {statement}; }}"


def construction(chance: Random) -> str:
    def explicit() -> str:
        return "explicit " * (chance.random() < 0.2)

    own = [
        "K &",
        "const K &",
        "const K &",
        "K &&",
        "K &&",
        "const J &",
        "J &",
        "const Q &",
        "Q &",
        "Q &&",
        "T &&",
        "const T &",
    ]
    heads = {
        chance.choice(own) if chance.random() < 0.6 else parameter(chance, NUMBERS) for _ in range(chance.randint(1, 4))
    }
    constructors = noting(f"{explicit()}K({it})" for it in sorted(heads))
    # With two ways to a `K`, the standard finds an assignment ambiguous, though the judges do not.
    results = dict(
        [chance.choice([("K", "K()"), ("const K &", "*kept"), ("K &", "*kept")]), ("int", "1"), ("float", "1")]
    )
    conversions = noting(
        (
            f"{explicit()}operator {it}(){chance.choice(['', ' const'])} => {results[it]}"
            for it in chance.sample(list(results), chance.randint(0, 2))
        ),
        11,
    )
    inherits = chance.choice(["", "using K::K;"])
    classes = f"struct J; struct Q; struct K {{ D K() {{}} {constructors} }}; D K *kept; "
    classes += f"struct J : K {{ {inherits} }}; struct Q {{ {conversions} }};"
    value = chance.choice(
        [*"k ck j cj q cq moved(k) moved(ck) moved(j) K() J() Q()".split() * 2, *"i 1 1.f 'a' p ToInt()".split()]
    )
    uses = (
        "K x((@));|K x = @;|K x{@};|K x = {@};|take(@);|look(@);|(void)(K)@;|(void)static_cast<K>(@);|K x[] = {@};|"
        "const K &x = @;|K &&x = @;|J x((@));|J x = @;|[&]() -> K { return @; }();|k = @;|Box x{@};|int x = @;|"
        "float x((@));"
    )
    helpers = "D void take(K) {} D void look(const K &) {} struct Box { K held; };"
    objects = "K k; const K ck; J j; const J cj; Q q; const Q cq{}; kept = &k;"
    statement = chance.choice(uses.split("|")).replace("@", maybe_listed(chance, value))
    return f"{classes} {helpers} D void run() {{ {objects} {statement} }}"


def operator(chance: Random) -> str:
    sign, types = (
        chance.choice(["+", "*", "==", "<", "&", "<<", "+="]),
        ["int", "float", "double", "H", "const H &", "const H &", "G", "T"],
    )
    members = [f"H({it})" for it in chance.sample(["int", "float", "double", "G"], chance.randint(0, 2))]
    members += [
        f"operator {it}(){chance.choice([' const', ' const', ''])} => 1"
        for it in chance.sample(NUMBERS, chance.choice([0, 1, 1, 1, 2]))
    ]
    members += [
        f"char operator{sign}({it}){chance.choice([' const', ''])} => 1"
        for it in chance.sample(types, chance.choice([0, 0, 1, 2]))
    ]
    pairs = ([chance.choice(["H", "const H &", "G"]), chance.choice(types)] for _ in range(chance.choice([0, 1, 1, 2])))
    free = noting((f"char operator{sign}({', '.join(chance.sample(it, 2))}) => 1" for it in pairs), 11)
    operands = chance.sample(
        [chance.choice(["h", "ch", "g0"]), chance.choice("h ch g0 n 1 1u 1.f 1.0 'a' true".split())], 2
    )
    expression = chance.choice(
        [f"{operands[0]} {sign} {operands[1]}"] * 5 + [f"n ? {operands[0]} : {operands[1]}", "-h", "!h", "~ch"]
    )
    objects = "H h; const H ch; int n = 1;"
    declarations = f"enum G {{ g0 }}; struct H {{ D H() {{}} {noting(members)} }}; {free}"
    return f"{declarations} D void run() {{ {objects} kind(+({expression})); }}"


def shape(chance: Random, leaves: list[str], depth: int) -> str:
    if depth == 0 or chance.random() < 0.3:
        return chance.choice(leaves)
    inner, other = shape(chance, leaves, depth - 1), shape(chance, leaves, depth - 1)
    return chance.choice(
        [f"{inner} *", f"{inner} *", f"{inner} const", f"W<{inner}>", f"Many<{inner}, {other}>", f"Many<{inner}>"]
    )


def template_head(text: str) -> str:
    names = [it for it in ("class T", "class U", "class... R") if re.search(rf"\b{it[-1]}\b", text)]
    return f"template <{', '.join(names)}>"


def specialisation(chance: Random) -> str:
    """Of a class or of a function, whose templates are ordered in the same way."""
    is_class, leaves = chance.random() < 0.5, ["T", "T", "T", "U", "U", "int", "Many<R...>", "Many<T, R...>"]
    texts = ["template <class, class> struct O { D O() { note(0); } };"] * is_class

    def pattern() -> str:
        return shape(chance, leaves, chance.choice([0, 1, 1, 2])) + chance.choice(
            [""] * (8 if is_class else 2) + [" &", " const &", " &&"]
        )

    for number in range(1, chance.randint(3, 9)):
        pair, body = f"{pattern()}, {pattern()}", f"{{ note({number}); }}"
        head = template_head(pair)
        texts.append(
            f"{head} struct O<{pair}> {{ D O() {body} }};"
            if is_class
            else f"{head.removeprefix('template <>')} D void f({pair}) {body}"
        )
    first = shape(chance, ["int", "int", "char"], 2)
    second = chance.choice([first, shape(chance, ["int", "int", "char"], 2)])
    use = (
        f"O<{first}{chance.choice(['', '', ' &'])}, {second}> o;"
        if is_class
        else f"{first} x{{}}; {second} y{{}}; f(x, {chance.choice(['y', 'moved(y)'])});"
    )
    return f"{' '.join(texts)} D void run() {{ {use} }}"


KINDS: dict[str, Callable[[Random], str]] = {
    "calls": call,
    "lists": listed,
    "methods": method,
    "constructions": construction,
    "operators": operator,
    "specialisations": specialisation,
}
