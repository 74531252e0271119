#!/usr/bin/env python3
"""Random classes with bases, bit-fields, packing and alignment, whose every size and offset must be the host's.

A host program shares such records with its kernels, so a field that lies elsewhere is a wrong result.
The judge is g++, and for `-abi windows` it is clang, with Visual C++'s rules.
"""

import argparse
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy

RECORDS = 8
ROOM = 1 << 18
# With the most bits that a field of each has on any system.
INTEGERS = {"bool": 1, "char": 8, "short": 16, "wchar_t": 16, "unsigned": 32, "long": 32, "long long": 64, "Small": 8}
OTHERS = ["float", "double", "void *", "size_t", "float2", "int3", "long2"]
HEAD = f"""enum Small {{ ONE = 1 }};
__device__ __noinline__ int take_bit(char *room) {{
    for (int at = 0; at < {ROOM}; at++) if (int byte = room[at]) return room[at] = 0, 8 * at + __ffs(byte) - 1;
    return -1;
}}
// Assigns one object's base to another's, and gives a byte of the second. The room is left clear.
template <class Whole, class Base> __device__ int after_slice(char *room, int at) {{
    Whole *objects = (Whole *)room;
    for (int i = 0; i < sizeof(Whole); i++) room[sizeof(Whole) + i] = 1;
    (Base &)objects[0] = objects[1];
    int byte = room[at];
    for (int i = 0; i < 2 * sizeof(Whole); i++) room[i] = 0;
    return byte;
}}
"""
FOR_HOST = """extern "C" int printf(const char *, ...);
typedef __SIZE_TYPE__ size_t;
#define __device__
#define __global__
#define __noinline__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __ffs __builtin_ffs
struct __align__(8) float2 { float x, y; }; struct int3 { int x, y, z; };
struct __align__(2 * sizeof(long)) long2 { long x, y; };
"""


class Writer:
    def __init__(self, seed: int) -> None:
        self.random, self.text = random.Random(seed), HEAD
        self.questions: list[str] = []
        self.records: list[str] = []
        # For each record that can be a base, itself and all that it derives from, with repeats.
        self.ancestors: dict[str, list[str]] = {}
        for number in range(RECORDS):
            self.record(f"R{number}")

    def sometimes(self, chance: float, *texts: str) -> str:
        return self.random.choice(texts) if self.random.random() < chance else ""

    def packed(self, chance: float) -> str:
        return self.sometimes(chance, " __attribute__((packed))")

    def field(self, record: str, name: str, bit_chance: float) -> str:
        pick, place = self.random.choice, f"(({record} *)room)->{name}"
        if self.random.random() < bit_chance:
            kind, most = pick(list(INTEGERS.items()))
            if self.random.random() < 0.2:
                return f"{kind} : {pick([0, self.random.randint(1, most)])};"
            self.questions.append(f"({place} = ({kind})1, take_bit(room))")
            return f"{kind} {name} : {self.random.randint(1, most)}{self.packed(0.05)};"
        self.questions.append(f"(char *)&{place} - room")
        kind = pick(self.records if self.records and self.random.random() < 0.4 else [*INTEGERS, *OTHERS])
        aligned = self.sometimes(0.06, " __align__(2)", " __align__(16)")
        return f"{kind} {name}{self.sometimes(0.15, '[1]', '[3]')}{aligned}{self.packed(0.05)};"

    def record(self, name: str) -> None:
        pick, is_union = self.random.choice, self.random.random() < 0.12
        bases = (
            []
            if is_union
            else self.random.sample(list(self.ancestors), min(len(self.ancestors), pick([0, 0, 1, 1, 2, 3])))
        )
        ancestors = [name, *(it for base in bases for it in self.ancestors[base])]
        self.questions += [f"sizeof({name})", f"alignof({name})"]
        self.questions += [f"(char *)({it} *)({name} *)room - room" for it in bases if ancestors.count(it) == 1]
        bit_chance = pick([0, 0, 0.5, 0.9])
        members = [self.field(name, f"f{number}", bit_chance) for number in range(pick([0, 0, 0, 1, 2, 3, 5]))]
        if members and ":" not in members[0] and not members[0].startswith("R"):
            first = f"(char *)&(({name} *)room)->f0 - room"
            self.questions += [f"after_slice<{name}, {it}>(room, {first})" for it in bases if ancestors.count(it) == 1]
        special = [
            f"__device__ {name}() {{}}",
            f"__device__ ~{name}() {{}}",
            f"{name}() = default;",
            "private: char z;",
        ]
        members.append(self.sometimes(0.3, *special))
        template = self.sometimes(0.2, "template <int> ")
        head = f"{template}{'union' if is_union else 'struct'}{self.sometimes(0.1, ' __align__(4)', ' __align__(32)')}"
        body = f"{' : ' * bool(bases)}{', '.join(bases)} {{ {' '.join(members)} }}{self.packed(0.1)}"
        text, pack = f"{head} {name}{body};\n", self.sometimes(0.15, "1", "2", "4")
        if template:
            text = text.replace(name, f"Of{name}")
        self.text += f"#pragma pack(push, {pack})\n{text}#pragma pack(pop)\n" if pack else text
        self.text += f"typedef Of{name}<0> {name};\n" * bool(template)
        self.records.append(name)
        if not is_union:
            self.ancestors[name] = ancestors

    def source(self) -> str:
        answers = "".join(f"    *out++ = {question};\n" for question in self.questions)
        return f'{self.text}extern "C" __global__ void k(int *out, char *room) {{\n{answers}}}\n'


def on_emulator(gpuc: str, file: Path, count: int, abi: str) -> list[int] | None:
    """Nothing, if gpuc refuses one of the classes."""
    words = [gpuc, "run", str(file), "-w", "-abi", abi, "--device", "cpu", f"i32x{count}", f"u8x{ROOM}"]
    done = subprocess.run([*words, "--out", file.parent], capture_output=True, text=True)
    if "ends inside the padding of its base" in done.stderr:
        return None
    assert done.returncode == 0, done.stderr
    return list(numpy.load(file.with_name("arg0.npy")))


def on_host(file: Path, count: int, abi: str) -> list[int]:
    main = f"""alignas(64) char room[{ROOM}]; int out[{count}];
        int main() {{ k(out, room); for (int it : out) printf("%d ", it); }}"""
    text, command = FOR_HOST + file.read_text() + main, ["g++", "-Wno-packed-bitfield-compat", "-xc++"]
    if abi == "windows":
        # In LLVM's IR the layouts are settled, so it can be built for this system.
        words = ["clang", "--target=x86_64-pc-windows-msvc", "-w", "-xc++", "-S", "-emit-llvm", "-", "-o", "-"]
        text, command = subprocess.check_output(words, input=text, text=True), ["clang", "-xir"]
    subprocess.run([*command, "-w", "-", "-o", file.with_name("host")], input=text, text=True, check=True)
    return [int(word) for word in subprocess.check_output([file.with_name("host")]).split()]


def verdict(gpuc: str, seed: int, abi: str) -> str:
    writer = Writer(seed)
    with tempfile.TemporaryDirectory() as folder:
        source, count = Path(folder, "k.cu"), len(writer.questions)
        source.write_text(writer.source())
        ours, theirs = on_emulator(gpuc, source, count, abi), on_host(source, count, abi)
    if ours is None:
        return "refused"
    for question, found, right in zip(writer.questions, ours, theirs, strict=True):
        if found != right:
            print(f"FAIL seed {seed} on {abi}: {question} is {found}, not {right}\n{writer.text.removeprefix(HEAD)}")
            return "failed"
    return "passed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    options, is_right = parser.parse_args(), True
    for abi in "linux", "windows":
        verdicts = Counter(verdict(options.gpuc, options.first + it, abi) for it in range(options.count))
        print(f"layouts on {abi}:", ", ".join(f"{verdicts[it]} {it}" for it in ("passed", "refused", "failed")))
        is_right &= verdicts["failed"] == 0 and verdicts["passed"] > verdicts["refused"]
    return int(not is_right)


if __name__ == "__main__":
    sys.exit(main())
