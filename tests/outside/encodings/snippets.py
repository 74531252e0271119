"""Single PTX instructions of every kind, and kernels that keep them alive, so that ptxas shows all its machine code.

A snippet names its registers by type: b0 has 8 bits, h0 16, r0, u0 and f0 32, l0 and d0 64, q0 128, and p0 is a
predicate. `[at]` is an address.
"""

import itertools
import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "ptx"))
from samples import samples  # noqa: E402

TYPES = {"b": "b8", "h": "b16", "r": "b32", "u": "u32", "f": "f32", "l": "b64", "d": "f64", "q": "b128", "p": "pred"}
REGISTER = re.compile(r"(?<![\w.:%])([bhrufldqp])(\d+)\b")
VARIABLES = """.global .align 16 .u32 g[8]; .shared .align 16 .u32 s[64]; .const .align 16 .u32 table[64];
.global .texref t; .global .surfref sf;
"""
BITS = {"f16": 16, "bf16": 16, "tf32": 32, "f32": 32, "s32": 32, "f64": 64, "s4": 4, "u4": 4, "b1": 1}
SMALL_FLOATS = ("e4m3", "e5m2", "e3m2", "e2m3", "e2m1")


class Registers:
    """Hands out registers that no other operand of the snippet has."""

    def __init__(self) -> None:
        self.numbers = itertools.count(20)

    def vector(self, kind: str, count: int) -> str:
        return "{" + ", ".join(f"{kind}{next(self.numbers)}" for _ in range(count)) + "}"

    def fragment(self, ty: str, elements: int, threads: int = 32) -> str:
        bits = elements * BITS.get(ty, 8) // threads
        return self.vector("d", bits // 64) if ty == "f64" else self.vector("f" if ty == "f32" else "r", bits // 32)


def matrix_products(rng: random.Random) -> Iterator[str]:
    """Most combinations are invalid on most architectures, and ptxas sorts them out."""
    inputs = [("f16", "f16", "f16"), ("f16", "f16", "f32"), ("bf16", "bf16", "f32"), ("tf32", "tf32", "f32")]
    inputs += [("f64", "f64", "f64"), ("b1", "b1", "s32")]
    inputs += [(a + size, b + size, "s32") for size in "48" for a in "su" for b in "su"]
    inputs += [(a, b, total) for a in SMALL_FLOATS for b in rng.sample(SMALL_FLOATS, 2) for total in ("f16", "f32")]
    inputs += [("e4m3", "e5m2", "f32"), ("e5m2", "e4m3", "f16"), ("e2m1", "e2m1", "f32")]
    for (a, b, total), sparse in itertools.product(inputs, (1, 2)):
        logic = rng.choice((".xor.popc", ".and.popc")) * (a == "b1")
        clamp = rng.choice(("", ".satfinite")) * (a[0] in "su")
        for m, row_bits in itertools.product((8, 16), (128, 256, 512, 1024)):
            k, names = row_bits * sparse // BITS.get(a, 8), Registers()
            parts = [(total, m * 8), (a, m * k // sparse), (b, k * 8), (total, m * 8)]
            operands = ", ".join(names.fragment(*part) for part in parts) + f", r0, {rng.randrange(2)}" * (sparse - 1)
            head = f"mma{'.sp::ordered_metadata' * (sparse - 1)}.sync.aligned.m{m}n8k{k}.row.col"
            types = f"{total}.{a}.{b}.{total}"
            yield f"{head}{clamp}.{types}{logic} {operands};"
            if a in SMALL_FLOATS and (m, row_bits) == (16, 256):
                scales = "r1, {0, 1}, r2, {0, 2}"
                yield f"{head}.kind::f8f6f4.{types} {operands};"
                yield f"{head}.kind::mxf8f6f4.block_scale.scale_vec::1X.{types}.ue8m0 {operands}, {scales};"
                for size, scale in (("2X", "ue8m0"), ("4X", "ue4m3")) * (a == b == "e2m1"):
                    wide = head.replace(f"k{k}", f"k{2 * k}")
                    yield f"{wide}.kind::mxf4nvf4.block_scale.scale_vec::{size}.{types}.{scale} {operands}, {scales};"
        for n, in_registers in ((8, True), (rng.choice((16, 24, 64, 128, 256)), False), (32, rng.random() < 0.5)):
            k, names = 256 * sparse // BITS.get(a, 8), Registers()
            signs = f", {rng.choice((1, -1))}, {rng.choice((1, -1))}" * (total != "s32")
            turns = f", {rng.randrange(2)}" * (BITS.get(a) == 16) * (1 if in_registers else 2)
            first = names.vector("r", 4) if in_registers else "l0"
            yield (
                f"wgmma.fence.sync.aligned; wgmma.mma_async{'.sp' * (sparse - 1)}.sync.aligned.m64n{n}k{k}{clamp}"
                f".{total}.{a}.{b}{'.and.popc' * (a == 'b1')} {names.fragment(total, 64 * n, 128)}, {first}, l1"
                f"{', r0, 0' * (sparse - 1)}, {rng.choice(('p0', '1', '0'))}{signs}{turns}; "
                "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
            )


def textures(rng: random.Random) -> Iterator[str]:
    shapes = {"1d": (0, 1), "2d": (0, 2), "3d": (0, 4), "a1d": (1, 1), "a2d": (1, 3), "cube": (0, 4), "acube": (1, 3)}
    for shape, (layers, count) in {**shapes, "2dms": (1, 3), "a2dms": (2, 2)}.items():
        for mode, kind, _ in itertools.product(("", ".level", ".grad", "gather"), "fr", range(3)):
            names = Registers()
            place = ", ".join([f"r{n}" for n in range(layers)] + [f"{kind}{n + 2}" for n in range(count)])
            axes = {"1": 1, "2": 2}.get(shape.lstrip("a")[0], 4)
            extra = {".level": f", {kind}9", ".grad": f", {names.vector('f', axes)}, {names.vector('f', axes)}"}
            rest = extra.get(mode, "") + f", {names.vector('r', axes)}" * (rng.random() < 0.3)
            rest += ", f10" * (rng.random() < 0.2)
            ty, result = rng.choice([("v4.f32", "f"), ("v4.u32", "r"), ("v4.f16", "h"), ("v2.f16x2", "r")])
            head = f"tld4.{rng.choice('rgba')}" if mode == "gather" else f"tex{mode}"
            yield (
                f"{head}.{shape}.{ty}.{'f32' if kind == 'f' else 's32'} {names.vector(result, int(ty[1]))}"
                f"{'|p0' * (rng.random() < 0.2)}, [{rng.choice(('t', 'l0', 'l0'))}, {{{place}}}]{rest};"
            )
        for data in ("b8", "b16", "b32", "b64", "v2.b32", "v4.b32", "v2.b64"):
            kind = {"8": "h", "6": "h", "2": "r", "4": "l"}[data[-1]]
            values = Registers().vector(kind, int(data[1]) if data[0] == "v" else 1)
            place = f"[{rng.choice(('sf', 'l0', 'l0'))}, {Registers().vector('u', layers + count)}]"
            edge = rng.choice(("trap", "clamp", "zero"))
            yield f"suld.b.{shape}{rng.choice(('', '.cg', '.cs', '.cv'))}.{data}.{edge} {values}, {place};"
            yield f"sust.{rng.choice('bbp')}.{shape}{rng.choice(('', '.cg', '.wt'))}.{data}.{edge} {place}, {values};"
            for operation in ("b.add.$.u32", "b.add.$.u64", "b.min.$.s32", "b.max.$.s64", "b.or.$.b32", "p.add.$.b32"):
                yield f"sured.{operation.replace('$', shape)}.{edge} {place}, {'l1' if '64' in operation else 'r1'};"
    for query in ("width", "depth", "channel_order", "normalized_coords", "array_size", "num_mipmap_levels"):
        yield from (f"{name}.{query}.b32 r0, [l0];" for name in ("txq", "suq"))
    yield "txq.num_samples.b32 r0, [l0];"


def from_libcudacxx(include: Path, rng: random.Random) -> Iterator[str]:
    """The inline assembly of `cuda::ptx`, which has the newest instructions with all their operands."""
    for header in sorted(include.glob("cccl/cuda/__ptx/instructions/generated/*.h")):
        statements = re.findall(r'\basm\s*(?:volatile)?\(\s*((?:"[^"]*"\s*)+)(.*?)\);', header.read_text(), re.S)
        for strings, operands in rng.sample(statements, min(len(statements), 70)):
            text = "".join(re.findall(r'"([^"]*)"', strings)).replace("\\n", " ").replace("\\t", "").split("//")[0]
            kinds = re.findall(r'"[=+]?(\w)"\s*\(', operands)
            constant = "128" if "tensormap" in text or "setmaxnreg" in text else "0"
            for index, kind in reversed(list(enumerate(kinds))):
                text = text.replace(f"%{index}", constant if kind == "n" else f"{kind}{index}")
            yield text.replace("%%", "%")


def spoils_its_module(snippet: str) -> bool:
    """ptxas names no line when it fails on a global address of 32 bits, or on a vector of eight small elements."""
    if re.search(r"^(ld|st)\..*\.v8\.[bsu](8|16)|^cvta.*u32|^mov.u32 r0, g", snippet):
        return True
    is_narrow = re.search(r"\[[ru]\d+[]+]", snippet)
    return bool(is_narrow) and (not re.search(r"shared|local|tcgen05", snippet) or "global" in snippet)


def arithmetic(each: int) -> list[str]:
    """More of the instructions that have several kinds of operand, and that ptxas does not expand into many."""
    others = r"\[|s2f6|^(mov|v[a-z]+[24]?\.|m?bar|setmax|fence|cvta|tcgen|alloca|stack|div|rem|sqrt|rcp)"
    return [snippet for snippet in samples(7, each) if not re.search(others, snippet)]


def all_snippets(include: Path, each: int) -> list[str]:
    rng = random.Random(1)
    masked = ["shfl.sync.bfly.b32 r0, r1, 1, 31, -1;", "shfl.sync.idx.b32 r0|p0, r1, r2, 31, -1;", "bar.sync 1, 64;"]
    indexed = [f"ld.const.{ty} {to}, [l1];" for ty, to in (("u8", "h0"), ("s16", "h0"), ("u32", "r0"), ("u64", "l0"))]
    prefetch = "cp.async.bulk.prefetch.tensor.3d.L2.global.im2col [l0, {r0, r1, r2}], {h0};"
    found = [*itertools.filterfalse(spoils_its_module, samples(1, each)), *masked, *indexed]
    found += [*matrix_products(rng), *textures(rng), *from_libcudacxx(include, rng), prefetch]
    return list(dict.fromkeys(found))


def definition(name: str, place: int, is_uniform: bool, is_arithmetic: bool, rng: random.Random) -> str:
    """Gives a register a value that varies by thread, a parameter, a uniform result or an immediate."""
    ty, origin = TYPES[name[0]], rng.choice(("param", "sum", "sum") if is_uniform else ("load",) * 5 + ("param", "sum"))
    load = f"ld.volatile.global.{{}} {{}}, [own+{16 * place}];" if origin == "load" else "ld.param.{} {}, [v+%d];"
    load = load.replace("%d", str(16 * rng.randrange(60)))
    if ty == "pred":
        return f"{load.format('b32', 'word')} setp.gt.s32 {name}, word, 3;"
    if ty == "b128":
        return f"{load.format('b64', 'long')} mov.b128 {name}, {{long, own}};"
    if ty == "b64" and is_arithmetic and rng.random() < 0.15:
        return f"mov.b64 {name}, 0x3e8000003e800000;"
    if ty != "b8" and ty != "b64" and rng.random() < 0.12:
        return f"mov.{ty} {name}, {rng.choice(('1.5', '-0.1', '3e20') if ty[0] == 'f' else ('1', '32', '15360'))};"
    text = load.format(ty, name)
    if ty[0] == "f":
        return text + rng.choice(("", "", "", f" neg.{ty} {name}, {name};", f" abs.{ty} {name}, {name};"))
    return text + f" add.s{ty[1:]} {name}, {name}, 64;" * (origin == "sum" and ty != "b8")


def in_context(snippet: str, uniform_share: float, rng: random.Random) -> str:
    """One line that sets the snippet's registers, runs it, and stores what it may have written."""
    names = list(dict.fromkeys(kind + number for kind, number in REGISTER.findall(snippet)))
    is_uniform = rng.random() < uniform_share
    lines = [f".reg .{TYPES[name[0]]} {name};" for name in names]
    lines += [definition(name, place, is_uniform, "[" not in snippet, rng) for place, name in enumerate(names)]
    lines.append(f"mov.b64 at, {'base' if is_uniform else rng.choice(('own', 'indexed'))}; {snippet}")
    first_operands = " ".join(re.findall(r"[a-z][\w.:]+ +(\{[^};]*\}[|\w]*|[\w|]+)", snippet))
    for name in dict.fromkeys(kind + number for kind, number in REGISTER.findall(first_operands)):
        stores = {"p": f"@{name} st.volatile.global.b32 [own], 1;", "q": f"st.global.b128 [own], {name};"}
        lines.append(stores.get(name[0], f"st.volatile.global.{TYPES[name[0]]} [own], {name};"))
    return "{ " + " ".join(lines) + " }"


def kernel(name: str, lines: list[str]) -> str:
    return (
        f".visible .entry {name}(.param .u64 a, .param .align 16 .b8 v[1024]) .maxntid 128 .minnctapersm 1 {{ "
        ".reg .b64 at, base, own, indexed, long; .reg .b32 word; ld.param.u64 base, [a]; mov.u32 word, %tid.x; "
        "mad.wide.u32 own, word, 16, base; cvt.u64.u32 long, word; add.u64 indexed, base, long;\n"
        + "".join(f"{line}\n" for line in lines)
        + "ret; }\n"
    )
