"""Cases in which templates take part or drop out, and cases that the compiler must evaluate."""

from collections.abc import Callable
from random import Random

HEAD = """template <bool, class T = int> struct If {}; template <class T> struct If<true, T> { using type = T; };
template <class...> using Void = void; template <class T> D T &&any() noexcept;
template <class, class> constexpr bool same = false; template <class T> constexpr bool same<T, T> = true;
template <int N> struct Number { static constexpr int value = N; };
struct Typed { using type = int; static constexpr int value = 2; int a; D int f(int) const noexcept; };
struct Secret { private: using type = int; int a; D Secret(const Secret &); D int f(int); };
struct Gone { Gone(const Gone &) = delete; D int f(int) = delete; D void operator+(int) = delete; };
struct Pure { D virtual int f(int) = 0; }; struct Later; union Both { int a; float b; };
struct Moved { D Moved(Moved &&) noexcept; D int f(int) &&; D Moved &operator++(); D explicit operator int(); };
"""
SUBJECTS = """int,const int,char,bool,float,int *,void *,const char *,int &,int &&,int[2],int[],void,int(int),E,S,A,B,
const A,A &,X,Y,ToInt,Truth,Typed,const Typed,Typed *,Secret,Gone,Pure,Both,Moved,Moved &,int A::*,Number<0>,
decltype(nullptr)""".replace("\n", "").split(",")
# Types and expressions that some of the subjects make invalid.
TYPES = "typename T::type;T *;T &;T[2];T(int);void(T);int T::*;Number<T::value>;char[T::value];W<T &&>;T (*)()".split(
    ";"
)
EXPRESSIONS = """any<T>() + 1;*any<T>();any<T>().a;any<T>().f(1);any<T>()->a;++any<T &>();any<T>()[0];any<T>()(1);
T();T{1};T(any<T>());sizeof(T);!any<T>();any<T &>() = any<T>();(int)any<T>();new T;
static_cast<A *>(any<T *>());int{any<T>()};any<T>() < any<T>();&T::a;any<T &>().~T();any<A>().*any<T>();
true ? any<T>() : 0;any<T>() % 2""".replace("\n", "").split(";")
CONDITIONS = "same<T, int>;same<T, const T>;(sizeof(T) > 2);T::value;same<T &, T>;__is_class(T);__is_enum(T)".split(";")


def condition(chance: Random) -> str:
    expression = chance.choice(EXPRESSIONS)
    own = [f"noexcept({expression})", f"same<decltype({expression}), {chance.choice(['int', 'int &', 'bool', 'T'])}>"]
    return chance.choice(["", "", "!"]) + chance.choice(CONDITIONS + own * 3)


def obstacle(chance: Random) -> str:
    """A type that names `T`, and that may fail to exist."""
    kinds = [
        chance.choice(TYPES),
        f"decltype({chance.choice(EXPRESSIONS)})",
        f"decltype({chance.choice(EXPRESSIONS)})",
        f"typename If<({condition(chance)})>::type",
    ]
    return f"Void<{chance.choice(kinds)}>"


def substitution(chance: Random) -> str:
    """A function or a partial specialisation that drops out for some types, in each place where it can say so."""
    test = obstacle(chance)
    declarations = chance.choice(
        [
            f"template <class T> D {test} f(int) {{ note(1); }}",
            f"template <class T> D auto f(int) -> {test} {{ note(1); }}",
            f"template <class T> D void f(int, {test} * = nullptr) {{ note(1); }}",
            f"template <class T, class = {test}> D void f(int) {{ note(1); }}",
            f"template <class T, {test} * = nullptr> D void f(int) {{ note(1); }}",
            f"template <class T> using Alias = {test}; template <class... T> D Void<Alias<T>...> f(int) {{ note(1); }}",
            f"template <class, class = void> struct H : Number<3> {{}}; template <class T> struct H<T, {test}> : "
            "Number<4> {}; template <class T> D void f(int) { note(H<T>::value); }",
        ]
    )
    calls = " ".join(f"f<{it}>(0);" for it in chance.sample(SUBJECTS, 6))
    return f"{declarations} template <class T> D void f(...) {{ note(2); }} D void run() {{ {calls} }}"


def requirement(chance: Random) -> str:
    expression = chance.choice(EXPRESSIONS)
    return chance.choice(
        [
            f"{expression};",
            f"typename W<{chance.choice(TYPES)}>;",
            f"{{ {expression} }} noexcept;",
            f"{{ {expression} }} -> Same<{chance.choice(['int', 'int &', 'bool', 'T'])}>;",
            f"requires bool({condition(chance)});",
        ]
    )


def constraint(chance: Random, concepts: int, depth: int) -> str:
    if depth == 0 or chance.random() < 0.3:
        atoms = [f"requires {{ {requirement(chance)} }}", f"(bool({condition(chance)}))", "true"]
        return chance.choice(atoms + [f"C{n}<T>" for n in range(concepts)] * 4)
    sign = chance.choice(["&&", "&&", "||"])
    return f"({constraint(chance, concepts, depth - 1)} {sign} {constraint(chance, concepts, depth - 1)})"


def concept(chance: Random) -> str:
    """Overloads or specialisations that differ only in their constraints. An ambiguous choice is noted too."""
    texts = ["template <class T, class U> concept Same = same<T, U>;"]
    texts += [f"template <class T> concept C{n} = {constraint(chance, n, min(n, 1))};" for n in range(4)]
    clauses = dict.fromkeys(constraint(chance, 4, chance.randint(0, 2)) for _ in range(chance.randint(1, 4)))
    form = chance.choice(["template <class T> requires @ D void f()", "template <class T> D void f() requires @"])
    if chance.random() < 0.3:
        members = " ".join(f"D static void f() requires {it} {{ note({n}); }}" for n, it in enumerate(clauses))
        texts.append(f"template <class T> struct H {{ {members} }};")
        use = "H<T>::f()"
    else:
        texts += [f"{form.replace('@', it)} {{ note({n}); }}" for n, it in enumerate(clauses)]
        texts += ["template <class T> D void f() { note(9); }"] * chance.randint(0, 1)
        use = "f<T>()"
    texts.append(f"template <class T> D void g() {{ if constexpr (requires {{ {use}; }}) {use}; else note(-1); }}")
    return f"{' '.join(texts)} D void run() {{ {' '.join(f'g<{it}>();' for it in chance.sample(SUBJECTS, 5))} }}"


def ordering(chance: Random) -> str:
    """Function templates with packs, values and non-deduced parts, ordered by a call that may be ambiguous."""
    parameters = "T;T;U;T *;const T *;T &;const T &;T &&;W<T>;V<T>;Many<T, U>;Many<T, R...>;Many<R...>;Number<N>;int;"
    parameters += "T (&)[N];T (*)(U);T (*)(R...);typename If<true, T>::type;T U::*"
    texts, count = [], chance.choice([1, 2])
    for number in range(chance.randint(3, 5 * count)):
        written = ", ".join(chance.choices(parameters.split(";") + ["T", "U", "const U &", "U &&"] * count, k=count))
        written += chance.choice(["", "", "", ", int = 0", ", Q...", ", Q *...", ", const Q &..."])
        words = written.replace("Number", "").replace("Many", "")
        names = [it for it in ("class T", "class U", "int N", "class... R", "class... Q") if it[-1] in words]
        head = f"template <{', '.join(names)}> " * bool(names)
        texts.append(f"{head}D void f({written}) {{ note({number}); }}")
    values = "i;i;ci;p;cp;array;function;&A::a;W<int>();V<int>();Many<int, int>();Many<int>();Number<3>();1".split(";")
    texts.append("template <class... T> D auto g(int, T &&...x) -> decltype(f((T &&)x...)) { f((T &&)x...); }")
    texts.append("template <class... T> D void g(long, T &&...) { note(-1); }")
    lists = [chance.choices(values, k=count + (chance.random() < 0.2)) for _ in range(8)]
    calls = " ".join(f"g(0, {', '.join(it)});" for it in lists)
    return f"{' '.join(dict.fromkeys(texts))} D void run() {{ {calls} }}"


def number(chance: Random, depth: int) -> str:
    if depth == 0:
        return chance.choice("n;n;x;y;1;2;7;-3;31;2147483647;a[1];*q;s.m;s.bits;s.get();Noisy(y, n).m".split(";"))
    left, right = number(chance, depth - 1), number(chance, chance.randrange(depth))
    forms = [f"({left} {sign} {right})" for sign in "+ + - * / % & ^ < == >>".split()]
    forms += [f"({left} ? {right} : n)", f"a[{left} & 7]", f"(short){left}", f"twice({left})", f"(int)({left} * 1e3)"]
    # The order of two operands is open, so only one may have an effect.
    return left if "Noisy" in left and "y" in right or "Noisy" in right and "y" in left else chance.choice(forms)


def statement(chance: Random, depth: int) -> str:
    value = number(chance, chance.randint(0, 2))
    simple = "x = @;|x += @;|a[n & 3] = @;|s.bits = @;|q = a + (@ & 7);|++q;|s = Base{@, 1};|{ Noisy t(y, @); }|"
    simple += "{ int *h = new int(@); x ^= *h; delete h; }|{ int *h = new int[2]{@}; x += h[n & 1]; delete[] h; }|"
    simple += "x = [=](int k) { return k - x; }(@);|if (@ > 5) return x;|{ int u; if (n) u = @; x = u; }"
    if depth == 0 or chance.random() < 0.5:
        return chance.choice(simple.split("|")).replace("@", value)
    inner, other = statement(chance, depth - 1), statement(chance, depth - 1)
    return chance.choice(
        [
            f"if ({value}) {{ {inner} }} else {{ {other} }}",
            f"for (int k = 0; k < 3; k++) {{ Noisy t(y, k); {inner} if ({value}) continue; {other} }}",
            f"switch ({value} & 3) {{ case 0: {inner} case 1: {other} break; default: x++; }}",
        ]
    )


def constant(chance: Random) -> str:
    """A function that is a constant for some arguments, and has undefined behaviour for others."""
    helpers = "struct Base { int m; int bits : 5; D constexpr int get() const { return m / 2; } }; "
    helpers += "struct Noisy { int &log, m; D constexpr Noisy(int &log, int m) : log(log), m(m) {} "
    helpers += "D constexpr ~Noisy() { log = (log * 3 + (m & 15)) % 1000; } }; "
    helpers += "D constexpr int twice(int k) { return k + k; } "
    body = " ".join(statement(chance, 2) for _ in range(chance.randint(1, 4)))
    start = "int x = n, y = 1, a[4] = {3, n}, *q = a; Base s{n, 2};"
    function = f"D constexpr int f(int n) {{ {start} {body} return (x & 0xffff) + y + (a[0] & 15) + s.bits; }}"
    tests = "template <int N, int Value = f(N)> D void g(int) { note(Value); volatile int n = N; note(f(n)); } "
    tests += "template <int N> D void g(...) { note(-1); }"
    calls = " ".join(f"g<{it}>(0);" for it in chance.sample([0, 1, 2, 3, 5, -1, 40, 1 << 30], 4))
    return f"{helpers}{function} {tests} D void run() {{ {calls} }}"


def variant(chance: Random) -> str:
    """Writes, copies and reads of the members of unions, which are constant only if each read is of the active one."""
    places = ["u.a", "u.b", "u.pair[0]", "u.pair[1]", "u.in.x", "u.in.y", "s.u.a", "s.u.in.y", "s.p", "s.q", "v.b"]
    steps = "@ = n;|@ = n;|@ = n;|x += @;|u = v;|v = u;|s.u = u;|u = s.u;|u.in = {.y = 2};|s = {.q = 3};|u = {.b = n};|"
    steps += "{ S t = s; s = t; }|u.in = s.u.in;|{ int &r = @; x += r; }"
    chosen = [chance.choice(steps.split("|")) for _ in range(chance.randint(1, 4))]
    likely = chance.sample(places, 2)
    body = " ".join(step.replace("@", chance.choice(likely)) for step in chosen)
    types = "union In { int x, y; }; union U { int a, b, pair[2]; In in; }; struct S { U u; union { int p, q; }; };"
    start = "int x = 0; U u{1}, v{.b = 2}; S s{{.in = {.y = 4}}};"
    function = f"D constexpr int f(int n) {{ {start} {body} return x + (n ? {chance.choice(likely)} : 0); }}"
    tests = (
        "template <int N, int Value = f(N)> D void g(int) { note(Value); } template <int> D void g(...) { note(-1); }"
    )
    return f"{types} {function} {tests} D void run() {{ g<0>(0); g<5>(0); }}"


def object_of(chance: Random, depth: int) -> str:
    """An expression of type `K`, which may depend on the template's parameters."""
    if depth == 0:
        return chance.choice(
            "K();T();Fixed();Open();fixed;open;this->fixed;this->open;k;t;local;Box<K>().it".split(";")
        )
    inner, count = object_of(chance, depth - 1), integer_of(chance, depth - 1)
    forms = f"(K){inner};static_cast<T>({inner});pass({inner});K{{{count}}};({count} ? {inner} : k);({count}, {inner});"
    forms += f"Box<decltype(pass({chance.choice(['k', 't', 'open', 'T()'])}))>().it;"
    forms += f"Sized<{chance.choice(['N', '1', 'sizeof(T)', 'sizeof(k)'])}>().it"
    return chance.choice(forms.split(";"))


def integer_of(chance: Random, depth: int) -> str:
    inner = object_of(chance, depth)
    return chance.choice(["0", "N", "size", f"(int)sizeof({inner})", f"{inner}.n", f"int({inner}.n)"])


def lookup(chance: Random) -> str:
    """Calls in a template, which find the overloads after it only if the type of an argument is dependent."""
    calls = [
        chance.choice(["f(@, #);", "@ + #;", "[&] { f(@, #); }();"])
        .replace("@", object_of(chance, chance.randint(0, 2)))
        .replace("#", f"({integer_of(chance, chance.randint(0, 1))})")
        for _ in range(4)
    ]
    local = f"{chance.choice(['auto', 'auto', 'K', 'T'])} local = {object_of(chance, 1).replace('local', 'k')};"
    types = "struct K { int n; }; template <class T> struct Box { T it; }; template <int> struct Sized { K it; };"
    overloads = "D void f(K, @) { note(#); } D void operator+(K, @) { note(#); }"
    members = "using Fixed = K; using Open = T; K fixed; T open;"
    method = f"D void g(K k, T t) {{ const int size = sizeof(T); {local} {' '.join(calls)} }}"
    early, late = (overloads.replace("@", it).replace("#", str(n)) for n, it in enumerate(["long", "int"]))
    template = f"template <class T, int N> struct H {{ {members} {method} }};"
    return (
        f"{types} D K pass(K k) {{ return k; }} {early} {template} {late} D void run() {{ H<K, 1>().g({{}}, {{}}); }}"
    )


KINDS: dict[str, Callable[[Random], str]] = {
    "substitutions": substitution,
    "concepts": concept,
    "orderings": ordering,
    "constants": constant,
    "variants": variant,
    "lookups": lookup,
}
