#!/usr/bin/env python3
"""Gives gpuc input past each of its limits, under a memory cap of 1 GB. Each must be refused with a message that
names that limit, while a small input of the same language compiles.

usage: limits.py GPUC [--seconds N] [NAME...]
"""

import argparse
import os
import re
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

DEEP = 200_000
KERNEL = "__global__ void k(int *p) { *p = 1; }"
ENTRY = ".version 6.0\n.target sm_50\n.address_size 64\n"


def nest(before: str, middle: str, after: str = "", times: int = DEEP) -> str:
    return before * times + middle + after * times


def chain(first: str, step: str, count: int) -> str:
    """`step` has {n} and {m}, for a number and the one before."""
    return first + "".join(step.replace("{n}", str(n)).replace("{m}", str(n - 1)) for n in range(1, count + 1))


def c_body(text: str) -> str:
    return "int f(int a, int *p) { " + text + " return a; }"


def pascal_body(text: str) -> str:
    return "function F(A: Integer; P: PInteger): Integer; begin " + text + " end;"


def ptx_body(text: str) -> str:
    return ENTRY + ".entry k() { .reg .u32 r; " + text + " }"


# A file's name, which says what it tries, and its text. Each must be refused.
SOURCES: dict[str, Callable[[], str]] = {
    "brackets.c": lambda: c_body("a = " + nest("(", "1", ")") + ";"),
    "open-brackets.cu": lambda: "__device__ " + c_body("a = " + nest("(", "1") + ";"),
    "blocks.c": lambda: c_body(nest("{", "", "}")),
    "ifs.c": lambda: c_body(nest("if (a) ", "a++;")),
    "loops.cu": lambda: "__device__ " + c_body(nest("for (;;) ", "a++;")),
    "unary.c": lambda: c_body("a = " + nest("- ", "a") + ";"),
    "casts.cu": lambda: "__device__ " + c_body("a = " + nest("(int)", "a") + ";"),
    "assignments.c": lambda: c_body(nest("a = ", "1") + ";"),
    "conditionals.c": lambda: c_body("a = " + nest("a ? 1 : ", "1") + ";"),
    "operators.c": lambda: c_body("a = " + nest("a + ", "1") + ";"),
    "commas.c": lambda: c_body(nest("a++, ", "1") + ";"),
    "indices.c": lambda: c_body("a = " + nest("p[", "0", "]") + ";"),
    "members.c": lambda: "struct S { struct S *n; }; void *f(struct S *s) { return s" + "->n" * DEEP + "; }",
    "calls.c": lambda: c_body("a = " + nest("abs(", "0", ")") + ";"),
    "sizeof.c": lambda: c_body("a = " + nest("sizeof ", "a") + ";"),
    "pointers.c": lambda: "int " + nest("*", "p;"),
    "dimensions.c": lambda: "int a" + "[1]" * DEEP + ";",
    "declarators.c": lambda: "int " + nest("(", "a", ")") + ";",
    "structs.c": lambda: nest("struct { ", "int a;", " } a;"),
    "initialisers.c": lambda: "int a[1] = " + nest("{", "1", "}") + ";",
    "namespaces.cu": lambda: nest("namespace n { ", KERNEL, " }"),
    "lambdas.cu": lambda: "__device__ " + c_body(nest("[&] { ", "a++;", " }();")),
    "condition.c": lambda: "#if " + nest("(", "1", ")") + "\n#endif\n",
    "switches.c": lambda: c_body(nest("\n#PASCAL\nbegin\n#C\n{", "", "}\n#PASCAL\nend;\n#C\n", 20_000)),
    "macro-doubling.c": lambda: chain("#define A0 1+\n", "#define A{n} A{m} A{m}\n", 60) + "int a = A60 1;",
    "macro-of-nothing.c": lambda: chain("#define A0\n", "#define A{n} A{m} A{m}\n", 60) + "A60",
    "macro-arguments.c": lambda: "#define D(x) x x\n" + nest("D(", "1", ")", 60),
    "macro-nesting.c": lambda: "#define I(x) x\nint a = " + nest("I(", "1", ")") + ";",
    "macro-pasting.c": lambda: "#define C(x) x##x\n#define D(x) C(x)\nint " + nest("D(", "a", ")", 60) + ";",
    "macro-quoting.c": lambda: "#define Q(x) #x\n#define S(x) Q(x)\nchar s[] = " + nest("S(", "a", ")", 60) + ";",
    "include-self.c": lambda: '#include "include-self.c"\n',
    "include-twice.c": lambda: '#include "include-twice.c"\n' * 2,
    "include-large.c": lambda: '#include "include-large.c"\n' * 2 + "int a;\n" * 300_000,
    "include-endless.c": lambda: '#include "/dev/zero"\n',
    "include-self.pas": lambda: "{$I include-self.pas}{$I include-self.pas}",
    "template-depth.cu": lambda: (
        "template <int N> struct S { static const int v = S<N + 1>::v; };__global__ void k(int *p) { *p = S<0>::v; }"
    ),
    "template-breadth.cu": lambda: (
        "template <int D, long N> __device__ int f() { if constexpr (D == 0) return N;"
        "else return f<D - 1, 2 * N>() + f<D - 1, 2 * N + 1>(); } __global__ void k(int *p) { *p = f<40, 0>(); }"
    ),
    "template-calls.cu": lambda: (
        "template <int N> __device__ int f() { return f<N + 1>(); }__global__ void k(int *p) { *p = f<0>(); }"
    ),
    "template-types.cu": lambda: (
        "template <class A, class B> struct P {}; template <class T> __device__ void f(T) "
        "{ f(P<T, T>()); } __global__ void k() { f(1); }"
    ),
    "template-packs.cu": lambda: (
        "template <class... T> __device__ void f(T... t) { f(t..., t...); }__global__ void k() { f(1); }"
    ),
    "template-arguments.cu": lambda: "template <class T> struct S {}; __device__ " + nest("S<", "int", ">") + " s;",
    "overloads.cu": lambda: chain("", "struct S{n} {}; __device__ void f(S{n}) {}", 20_000),
    "used-namespaces.cu": lambda: chain("", "namespace n{n} {} using namespace n{n};", 20_000),
    "constant-loop.cu": lambda: "constexpr int f() { for (;;); } __device__ int a[f()];",
    "constant-recursion.cu": lambda: "constexpr int f(int n) { return f(n) + f(n); } __device__ int a[f(1)];",
    "array.c": lambda: "char a[1ULL << 62];",
    "array-product.c": lambda: "char a[1 << 30][1 << 30][1 << 30];",
    "array-local.c": lambda: c_body("int b[1 << 28]; b[a] = 1; a = b[*p];"),
    "array-filled.c": lambda: "int a[] = {[0 ... 1 << 30] = 1};",
    "array-designated.c": lambda: "int a[] = {[1 << 30] = 1};",
    "struct-doubling.c": lambda: chain("struct s0 { int a; };", "struct s{n} { struct s{m} a, b; };", 70),
    "brackets.pas": lambda: pascal_body("A := " + nest("(", "1", ")") + ";"),
    "blocks.pas": lambda: pascal_body(nest("begin ", "", "end; ")),
    "ifs.pas": lambda: pascal_body(nest("if A > 0 then ", "A := 1;")),
    "unary.pas": lambda: pascal_body("A := " + nest("not ", "A") + ";"),
    "operators.pas": lambda: pascal_body("A := " + nest("A + ", "1") + ";"),
    "indices.pas": lambda: pascal_body("A := " + nest("P[", "0", "]") + ";"),
    "routines.pas": lambda: nest("procedure P; ", "", "begin end; "),
    "arrays.pas": lambda: "var A: " + nest("array[0..0] of ", "Byte;"),
    "records.pas": lambda: "var A: " + nest("record A: ", "Byte", " end") + ";",
    "array.pas": lambda: "var A: array[Int64] of Int64;",
    "strings.pas": lambda: chain("const S0 = 'ab';", "S{n} = S{m} + S{m};", 60),
    "empty-bases.cu": lambda: (
        chain("struct A0 {};", "struct B{n} : A{m} {}; struct A{n} : A{m}, B{n} {};", 60) + "__device__ A60 a;"
    ),
    "generics.pas": lambda: "type T<A> = record X: T<T<A>>; end; var V: T<Byte>;",
    "brackets.ptx": lambda: ptx_body("mov.u32 r, " + nest("(", "1", ")") + ";"),
    "unary.ptx": lambda: ptx_body("mov.u32 r, " + nest("~", "1") + ";"),
    "blocks.ptx": lambda: ptx_body(nest("{", "", "}")),
    "initialisers.ptx": lambda: ENTRY + ".global .u32 a[1] = " + nest("{", "1", "}") + ";",
    "array.ptx": lambda: ENTRY + ".global .u32 a[1 << 30][1 << 30][1 << 30];",
    "brackets.sass": lambda: "MOV R0, " + nest("(", "1", ")") + ";",
    "signs.sass": lambda: "MOV R0, " + nest("-|", "R1", "|") + ";",
}

# These may compile, at worst with an optimisation given up. They too must end soon, within the cap.
BUDGETS: dict[str, Callable[[], str]] = {
    "unrolling.c": lambda: c_body("\n#pragma unroll\nfor (int i = 0; i < 2000000000; i++) p[i] += a;"),
    "unrolling-nested.c": lambda: c_body(nest("\n#pragma unroll\nfor (int i = 0; i < 40; i++)", "p[a++] ^= i;", "", 8)),
    "inlining.c": lambda: chain(
        "static int f0(int a) { return a * a + 1; }",
        "static __forceinline__ int f{n}(int a) { return f{m}(f{m}(a)); }", 60,
    ) + "__global__ void k(int *p) { *p = f60(*p); }",
    "registers.ptx": lambda: ptx_body(".reg .u32 q<2000000000>; mov.u32 q1999999999, 1;"),
    "typedefs.cu": lambda: chain("typedef int t0;", "typedef t{m} *t{n};", DEEP) + f"__global__ void k(t{DEEP} p) {{}}",
    "empty-chain.cu": lambda: chain(
        "struct A0 {};", "struct E{n} {}; struct A{n} : A{m}, E{n} {};", DEEP
    ) + f"__device__ A{DEEP} a;",
    "array-filled.ptx": lambda: ENTRY + ".visible .global .u32 a[1 << 32] = {1};",
    "struct-copy.c": lambda: "struct S { char a[1 << 24]; }; __global__ void k(struct S *p) { p[0] = p[1]; }",
    "case-range.c": lambda: c_body("switch (a) { case 0 ... 2000000000: a = 1; }"),
    "errors.c": lambda: "int a = b;\n" * DEEP,
    "warnings.c": lambda: "#warning w\n" * DEEP,
    "strays.c": lambda: "`" * (4 * DEEP),
}  # fmt: skip

# A source, and the rest of `gpuc run`'s words.
RUNS: dict[str, tuple[str, str]] = {
    "block": (KERNEL, "--block 1025 i32x1"),
    "grid": (KERNEL, "--grid 4294967295,4294967295,4294967295 i32x1"),
    "shared": (KERNEL, "--shared 4000000000 i32x1"),
    "buffer": (KERNEL, "i32x99999999999999"),
    "buffer-past-the-cap": (KERNEL, "i32x500000000"),
    "buffer-copy-past-the-cap": (KERNEL, "i32x200000000=iota"),
    "array-shared": ("__global__ void k(int *p) { __shared__ int b[1 << 28]; *p = b[*p]; }", "i32x1"),
    "variable": ("char a[1ULL << 39]; __global__ void k(int *p) { a[*p] = 1; }", "i32x1"),
    "locals": ("__global__ void k(int *p) { int a[1 << 21]; a[*p] = 1; *p = a[p[1]]; }", "--block 1024 i32x2"),
    "recursion": ("int f(int *p) { return f(p) + *p; } __global__ void k(int *p) { *p = f(p); }", "--block 1024 i32x1"),
}


# The first pattern that matches a case's name gives what its first error must say.
MESSAGES = {
    r"operators\.|commas\.|members\.": r"more than \d+ operators in a row",
    r"macro-(pasting|quoting)": r"`#` and `##` make more than \d+ bytes",
    r"macro-": r"macros make more than \d+ tokens",
    r"include-large": r"more than \d+ files or \d+ bytes are included",
    r"include-endless": r"larger than the limit of \d+ MiB",
    r"include-": r"files include one another more than \d+ deep",
    r"template-(?!arguments)": r"templates need one another more than \d+ deep|nested more than \d+ deep",
    r"overloads\.": r"a name has \d+ overloads at most",
    r"used-namespaces": r"a scope uses \d+ namespaces at most",
    r"constant-|array-designated": r"this constant takes more than \d+ steps",
    r"array-local\.": r"a local variable or a copied value has \d+ bytes at most",
    r"array-filled\.c": r"this index is out of range",
    r"array(-product)?\.|struct-doubling": r"is larger than \d+ bytes",
    r"strings\.": r"joined strings have \d+ bytes at most",
    r"empty-(bases|chain)": r"more than \d+ parts overlap|nested more than \d+ deep",
    r".*\.sass": r"this cannot stand here",
    r"block$": r"a block of 1025,1,1 is not within",
    r"grid$": r"a grid of 4294967295,4294967295,4294967295 is not within",
    r"shared$": r"4000000000 bytes of shared memory",
    r"buffer$": r"a buffer may have at most",
    r"buffer-": r"the host has no memory for \d+ bytes",
    r"array-shared": r"\d+ bytes of static shared memory, and sm_75 allows 49152",
    r"variable$": r"`a` needs 549755813888 bytes",
    r"locals$": r"local variables take more than \d+ bytes",
    r"recursion$": r"the stack has outgrown",
    r"errors\.": r"`b`",
    r"strays\.": r"`",
    r"": r"nested more than \d+ deep",
}
# A case in BUDGETS may also be refused with any message that gives a limit.
ANY_LIMIT = r"more than \d+|\d+ .*at most|at most \d+|larger than \d+"

# A compiler that refuses everything must not pass.
CONTROLS = {
    "control.c": c_body(""),
    "control.cu": KERNEL,
    "control.pas": pascal_body("F := A;"),
    "control.ptx": ptx_body("ret;"),
    "control.sass": ".func f\nRET;",
}


def is_right(name: str, status: int, said: str) -> bool:
    if name in CONTROLS or (name in BUDGETS and status == 0):
        return status == 0 and name not in ("errors.c", "strays.c")
    wanted = next(message for pattern, message in MESSAGES.items() if re.match(pattern, name))
    wanted += f"|{ANY_LIMIT}" if name in BUDGETS else ""
    return status in (1, 2) and "error" in said and "internal" not in said and bool(re.search(wanted, said))


def attempt(command: list[str], folder: Path, seconds: int) -> tuple[int, float, str]:
    """The exit status, the processor time and the first line of standard error."""

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    with tempfile.TemporaryFile() as said:
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=said, preexec_fn=cap)
        _, status, usage = os.wait4(process.pid, 0)
        said.seek(0)
        text = said.read(1 << 20).decode(errors="replace")
    errors = [line for line in text.splitlines() if "error" in line] or text.splitlines() or [""]
    return os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, errors[0][:300]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("--seconds", type=int, default=20, help="the processor time that counts as a hang")
    parser.add_argument("names", nargs="*")
    options = parser.parse_args()
    failures, slowest = 0, (0.0, "")
    names = [*CONTROLS, *(options.names or [*SOURCES, *BUDGETS, *RUNS])]
    for name in names:
        with tempfile.TemporaryDirectory() as temporary:
            if name in RUNS:
                Path(temporary, "k.c").write_text(RUNS[name][0])
                words = ["run", "k.c", "--device", "cpu", *RUNS[name][1].split()]
            else:
                Path(temporary, name).write_text(CONTROLS.get(name) or (SOURCES | BUDGETS)[name]())
                words = ["check", name]
            command = [options.gpuc, *words, "--error-format", "short"]
            status, seconds, said = attempt(command, Path(temporary), options.seconds)
        passed = is_right(name, status, said)
        failures += not passed
        slowest = max(slowest, (seconds, name))
        if not passed or name in options.names or seconds > 1:
            print(f"{'ok' if passed else 'FAILED':7}{name:26} status {status:3} {seconds:5.2f} s  {said}", flush=True)
    print(f"{len(names) - failures} of {len(names)}; the slowest was {slowest[1]}, with {slowest[0]:.2f} s")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
