#!/usr/bin/env python3
"""Random kernels whose threads diverge, share memory and meet at barriers, which Csmith's programs never do.

The judge is NVRTC: its PTX and each of our routes must leave the same buffer in the emulator.
"""

import argparse
import ctypes
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import routes

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "bench"))
from beside_nvrtc import compile_with, load_nvrtc  # noqa: E402

ROUTES = ["-O3", "-O0", "-arch sm_20", "-arch sm_20 -O0", "-arch sm_20 -m32 -maxrregcount 16"]
NAMES = ["a", "b", "c", "d"]
HEAD = """typedef unsigned u; typedef unsigned long long w;
struct __align__(16) Quad { u x, y; unsigned short h[2]; unsigned char k[4]; };
union Mix { w whole; u half[2]; short part[4]; };
"""
LOCALS = """u t[8] = {a, b, 3}; Quad q = {b, a, {1, 2}}; Mix m = {a * 0x100000007ull}; u *p = mine;"""


class Writer:
    """Every program is free of undefined behaviour and of races, and ends."""

    def __init__(self, seed: int) -> None:
        self.random, self.functions, self.count = random.Random(seed), 0, 0
        self.counters: list[str] = []
        self.labels: list[str] = []

    def index(self, size: int) -> str:
        if self.counters and self.random.random() < 0.5:
            return f"({self.random.choice(self.counters)} + {self.random.randrange(3)}) % {size}"
        return self.random.choice([str(self.random.randrange(size)), f"{self.value(1)} % {size}"])

    def place(self) -> str:
        kind = self.random.choice([*NAMES * 3, "t", "t", "mine", "near", "p", "q.x", "q.y", "q.h", "q.k", "m.half"])
        size = {"t": 8, "mine": 8, "near": 4, "p": 2, "q.h": 2, "q.k": 4, "m.half": 2}.get(kind)
        return f"{kind}[{self.index(size)}]" if size else kind

    def value(self, depth: int) -> str:
        pick = self.random.choice
        if depth == 0 or self.random.random() < 0.15:
            return pick(
                [*NAMES, "n", f"{pick([0, 1, 2, 7, 255, 2**31, 2**32 - 1])}u", *(f"(u){i}" for i in self.counters)]
            )
        x, y = self.value(depth - 1), self.value(depth - 1)
        forms = [
            lambda: f"({x} {pick('+-*^&|+-')} {y})",
            lambda: f"({x} {pick('+-*^&|+-')} {y})",
            lambda: f"({x} {pick(['<<', '>>'])} ({y} & 31))",
            lambda: f"({x} {pick('/%')} {pick(['3u', '8u', '10u', f'({y} | 1)'])})",
            lambda: f"(u)((int){x} {pick(['/', '%', '>>'])} {pick([2, 7, 16])})",
            lambda: f"({self.test(depth - 1)} ? {x} : {y})",
            lambda: f"(u)({pick(['short', 'unsigned char', 'bool'])}){x}",
            lambda: f"(u)((w){x} * {y} + m.whole >> {pick([0, 13, 32, 40])})",
            lambda: f"(u)((float)({x} & 1023) * 0.5f + (float)({y} & 255))",
            lambda: f"(u)m.part[{self.index(4)}]",
            lambda: f"(u){self.place()}",
        ]
        return pick(forms)()

    def test(self, depth: int) -> str:
        pick = self.random.choice
        if depth and self.random.random() < 0.35:
            return f"{pick(['', '!'])}({self.test(depth - 1)} {pick(['&&', '||', '&', '^'])} {self.test(depth - 1)})"
        x, y = self.value(depth), self.value(depth)
        return pick([f"(({x} & 3) == 1)", f"({x} {pick(['<', '>=', '!='])} {y})", f"((int){x} <= (int){y})"])

    def fresh(self, prefix: str) -> str:
        self.count += 1
        return f"{prefix}{self.count}"

    def loop(self, depth: int) -> str:
        name, pick = self.fresh("i"), self.random.choice
        end = pick(["1", "3", "4", "8", "(int)n", f"(int)({self.value(1)} % 5)"])
        self.counters.append(name)
        body = self.block(depth - 1, jumps=["break", "continue"])
        self.counters.pop()
        return pick(
            [
                f"for (int {name} = 0; {name} < {end}; {name}++) {body}",
                f"for (int {name} = {end}; {name} > 0; {name} >>= 1) {body}",
                f"{{ int {name} = 0; do {body} while (++{name} < {end}); }}",
                f"{{ int {name} = 0; if {self.test(0)} goto in{name}; "
                f"while (++{name} < {end}) {{ a += b; in{name}: {body} }} }}",
            ]
        )

    def statement(self, depth: int, jumps: list[str]) -> str:
        pick, kind = self.random.choice, self.random.randrange(14 if depth else 7)
        if kind < 4:
            return f"{self.place()} {pick(['=', '+=', '^='])} {self.value(2)};"
        if kind == 4:
            pointer, x = f"p = {pick(['t + 2', 'mine + 5', 'near + 1'])};", self.value(1)
            return pick(
                [pointer, f"q = Quad{{{x}, q.x}};", "{ u e = a; a = b; b = c; c = e; }", f"atomicAdd(sum, {x});"]
            )
        if kind == 5 and self.functions:
            return (
                f"d = f{self.random.randrange(self.functions)}({self.value(1)}, {self.value(1)}, n, mine, near, sum);"
            )
        if kind < 7:
            jumps = jumps + [f"goto {label}" for label in self.labels]
            return f"if ({self.test(1)}) {pick(jumps)};" if jumps else "c++;"
        if kind < 10:
            other = f" else {self.block(depth - 1, jumps)}" if kind == 9 else ""
            return f"if ({self.test(2)}) {self.block(depth - 1, jumps)}{other}"
        if kind == 10:
            cases = "".join(f"case {n}: {self.block(depth - 1, jumps)} {pick(['break;', ''])} " for n in (0, 1, 3, 4))
            return f"switch ({self.value(1)} % 6) {{ {cases} }}"
        if kind == 11:
            self.labels.append(self.fresh("after"))
            return f"{self.block(depth - 1, jumps)} {self.labels.pop()}:;"
        return self.loop(depth)

    def block(self, depth: int, jumps: list[str]) -> str:
        return "{\n" + "\n".join(self.statement(depth, jumps) for _ in range(self.random.randint(1, 3))) + "\n}"

    def program(self) -> str:
        text, result = HEAD, "a ^ b * 3 ^ c * 5 ^ d * 7 ^ t[a % 8] ^ t[1] ^ q.x ^ q.h[1] ^ q.k[2] ^ m.half[1] ^ *p"
        for number in range(self.random.randrange(3)):
            text += f"__device__ {self.random.choice(['', '__noinline__'])} u f{number}"
            text += f"(u a, u b, u n, u *mine, u *near, u *sum) {{ u c = 1, d = 2; {LOCALS}\n"
            text += f"{self.block(2, ['return a + 1'])}\nreturn {result}; }}\n"
            self.functions += 1
        text += 'extern "C" __global__ void k(u *out, u n) { __shared__ u cells[80][4];\n'
        text += "int me = threadIdx.x; u *mine = out + 8 * me, *near = cells[me], *sum = out + 640;\n"
        text += f"u a = me, b = me * 2654435761u, c = n, d = me / 32; {LOCALS}\n"
        text += "for (int i = 0; i < 4; i++) near[i] = b >> i;\n"
        meet = "__syncthreads(); c += cells[(me + 37) % 80][1]; __syncthreads();"
        for _ in range(2):
            head = self.random.choice(
                ["", "for (u turn = 0; turn < n; turn++)", "if (n > 1)", "for (int turn = 0; turn < 2; turn++)"]
            )
            text += f"{head} {{ {self.block(3, [])} {meet} }}\n"
        return text + f"{self.block(2, ['return'])}\nmine[0] += {result}; }}\n"


def result(gpuc: str, module: Path, route: str, seed: int = 0) -> bytes | str:
    """The buffer's bytes, or what went wrong."""
    launch = ["--block", "80", "u32x641=iota", "3", "--device", "cpu", "--timeout", "60", "--out", str(module.parent)]
    command = [gpuc, "run", str(module), *launch, "-w", "--error-format", "short", *routes.flags(route, seed)]
    done = subprocess.run(command, capture_output=True, text=True, env=routes.environment(route))
    return " ".join(done.stderr.split())[:300] if done.returncode else (module.parent / "arg0.npy").read_bytes()


def faults(gpuc: str, nvrtc: ctypes.CDLL, seed: int, chosen: list[str], work: Path) -> list[str]:
    text = Writer(seed).program()
    (work / "k.cu").write_text(text)
    (work / "k.ptx").write_bytes(compile_with(nvrtc, text.encode())[1])
    expected = result(gpuc, work / "k.ptx", "")
    if isinstance(expected, str):
        return [f"[NVRTC] {expected}"]
    runs = [*(("k.cu", route) for route in chosen), ("k.ptx", "-arch sm_20"), ("k.ptx", "-arch sm_*")]
    found = ((f"[{name} {route}]", result(gpuc, work / name, route, seed)) for name, route in runs)
    return [f"{route} {got if isinstance(got, str) else 'differs'}" for route, got in found if got != expected]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc")
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--keep", type=Path, help="a folder for the kernels that fail")
    routes.add_option(parser, ROUTES)
    options, nvrtc, failed = parser.parse_args(), load_nvrtc(), 0
    with tempfile.TemporaryDirectory() as work:
        for seed in range(options.first, options.first + options.count):
            found = faults(options.gpuc, nvrtc, seed, options.routes, Path(work))
            for fault in found:
                print(f"FAIL seed {seed} {fault}", flush=True)
            if found and options.keep:
                (options.keep / f"{seed}.cu").write_text(Writer(seed).program())
            failed += bool(found)
    print(f"kernels: {options.count - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
