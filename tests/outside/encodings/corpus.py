#!/usr/bin/env python3
"""Makes a corpus of ptxas's cubins, each with nvdisasm's text, in FOLDER/sm_NN. What is there already is kept."""

import argparse
import itertools
import random
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import snippets

TESTS = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(TESTS / "outside"), str(TESTS / "acceptance" / "suite")]
import vendor  # noqa: E402
from kernels import Writer  # noqa: E402
from maths import ROUTINES  # noqa: E402

ARCHITECTURES = ("sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120")
KINDS = ("suite", "nvrtc", "idioms", "snippets", "arithmetic", "kernel", "csmith", "maths", "public")

# The flags of NVRTC and of ptxas.
BUILDS = {"whole": ([], []), "relocatable": (["-rdc=true"], ["-c"]), "debug": (["-G"], ["-g"])}


@dataclass(frozen=True)
class Assembler:
    release: int
    level: int

    def run(self, arch: str, source: Path, cubin: Path, *flags: str) -> subprocess.CompletedProcess[str]:
        ptxas = vendor.ptxas() if self.release == 12 else vendor.toolkit("bin/ptxas")
        command: list[str | Path] = [ptxas, "-w", f"-O{self.level}", "-arch", arch, *flags, source, "-o", cubin]
        return subprocess.run(command, capture_output=True, text=True)

    def __str__(self) -> str:
        return f"{self.release}-O{self.level}"


ASSEMBLERS = (
    Assembler(13, 3),
    Assembler(12, 3),
    Assembler(13, 0),
    Assembler(12, 3),
    Assembler(13, 3),
    Assembler(12, 0),
)


class Corpus:
    def __init__(self, gpuc: str, folder: Path, architectures: list[str]) -> None:
        self.gpuc, self.folder, self.architectures = gpuc, folder, architectures
        self.turns = itertools.cycle(ASSEMBLERS)
        for name in ("ptx", *architectures):
            (folder / name).mkdir(parents=True, exist_ok=True)

    def source(self, name: str, text: str) -> Path:
        path = self.folder / "ptx" / name
        path.write_text(text)
        return path

    def compile(self, name: str, source: Path, *flags: str) -> Path:
        ptx = self.folder / "ptx" / f"{name}.ptx"
        if not ptx.exists():
            subprocess.run([self.gpuc, source, "-w", "-arch", "sm_75", *flags, "-o", ptx], capture_output=True)
        return ptx

    def compile_with_nvrtc(self, name: str, text: str, *flags: str, arch: str = "sm_75") -> Path:
        ptx = self.folder / "ptx" / f"{name}.ptx"
        if not ptx.exists():
            ptx.write_bytes(vendor.nvrtc(text, *flags, arch=arch.replace("sm", "compute")))
        return ptx

    def assemble(self, ptx: Path, architectures: list[str]) -> None:
        """The releases and levels take turns."""
        for arch in architectures:
            assembler = next(self.turns)
            if not any((self.folder / arch).glob(f"{ptx.stem}-1?-O?.txt")):
                self.assemble_with(assembler, ptx, arch)

    def assemble_with(self, assembler: Assembler, ptx: Path, arch: str, *flags: str) -> None:
        """A source that does not compile for the architecture adds nothing."""
        cubin = self.folder / arch / f"{ptx.stem}-{assembler}.cubin"
        if not cubin.with_suffix(".txt").exists() and assembler.run(arch, ptx, cubin, *flags).returncode == 0:
            disassemble(cubin)

    def in_turn(self, seed: int) -> list[str]:
        return [self.architectures[seed % len(self.architectures)]]

    def assemble_snippets(
        self, arch: str, assembler: Assembler, name: str, texts: list[str], uniform_share: float
    ) -> None:
        target = arch + "a" * (int(arch[3:]) >= 90)
        version = "8.8" if assembler.release == 12 else "9.4"
        head = f".version {version}\n.target {target}\n.address_size 64\n{snippets.VARIABLES}"
        rng = random.Random(f"{arch} {assembler}")
        lines = [snippets.in_context(text, uniform_share, rng) for text in texts]
        for start in range(0, len(lines), 1500):
            cubin = self.folder / arch / f"{name}{start}-{assembler}.cubin"
            if cubin.with_suffix(".txt").exists():
                continue
            ptx = self.folder / "ptx" / f"{arch}-{cubin.stem}.ptx"
            for part, made in enumerate(assemble_valid(assembler, target, head, lines[start : start + 1500], ptx)):
                disassemble(made.rename(cubin.with_stem(f"{cubin.stem}-{part}") if part else cubin))


def assemble_valid(assembler: Assembler, target: str, head: str, lines: list[str], ptx: Path) -> Iterator[Path]:
    """Cubins for those lines that ptxas takes. Where it names no line for its refusal, each half is tried."""
    cubin = ptx.with_suffix(".cubin")
    while lines:
        # A kernel may not mix the two sizes of CTA group.
        runs = (list(run) for _, run in itertools.groupby(lines, lambda line: "cta_group::2" in line))
        bodies = [run[at : at + 12] for run in runs for at in range(0, len(run), 12)]
        text = head + "".join(snippets.kernel(f"k{index}", body) for index, body in enumerate(bodies))
        ptx.write_text(text)
        done = assembler.run(target, ptx, cubin)
        if done.returncode == 0:
            yield cubin
            return
        numbered = dict(enumerate(text.splitlines(), 1))
        refused = {numbered.get(int(number)) for number in re.findall(r"line (\d+); (?:error|fatal)", done.stderr)}
        if refused.isdisjoint(lines):
            for half in (lines[: len(lines) // 2], lines[len(lines) // 2 :]) * (len(lines) > 1):
                yield from assemble_valid(assembler, target, head, half, ptx)
            return
        lines = [line for line in lines if line not in refused]


def disassemble(cubin: Path) -> None:
    """For some odd snippets, ptxas 12 emits words that nvdisasm refuses. Such a cubin has no judge, and is dropped."""
    done = subprocess.run([vendor.toolkit("bin/nvdisasm"), "-c", "-hex", "-ndf", cubin], capture_output=True, text=True)
    if done.returncode:
        print(f"dropped {cubin}: {' '.join(done.stderr.split())[-100:]}", flush=True)
        cubin.unlink()
    else:
        cubin.with_suffix(".txt").write_text(re.sub(r"  +", " ", done.stdout))


def maths_kernels() -> str:
    kernels = []
    for routine, (ty, suffix) in itertools.product(ROUTINES, (("float", "f"), ("double", ""))):
        name = routine.name + suffix
        arguments = ", ".join(f"p[threadIdx.x + {32 * index}]" for index in range(len(routine.spans)))
        kernels.append(f'extern "C" __global__ void k_{name}({ty} *p) {{ p[threadIdx.x] = {name}({arguments}); }}\n')
    return "".join(kernels)


def make(corpus: Corpus, kind: str, options: argparse.Namespace) -> None:
    everywhere = corpus.architectures
    if kind == "suite":
        for source in sorted((TESTS / "acceptance" / "suite").glob("*/*.*")):
            if source.parent.name not in ("native", "__pycache__"):
                name = f"suite-{source.name.replace('.', '_')}"
                corpus.assemble(corpus.compile(name, source), everywhere)
    elif kind == "nvrtc":
        for source in sorted((TESTS / "acceptance" / "suite").glob("c*/*.c*")):
            corpus.assemble(corpus.compile_with_nvrtc(f"nvrtc-{source.stem}", vendor.device_text(source)), everywhere)
        corpus.assemble(corpus.compile_with_nvrtc("nvrtc-maths", maths_kernels()), everywhere)
    elif kind == "idioms":
        text, include = Path(__file__).with_name("idioms.cu").read_text(), f"-I{vendor.toolkit('include')}"
        for arch, (name, (flags, ptxas_flags)) in itertools.product(everywhere, BUILDS.items()):
            ptx = corpus.compile_with_nvrtc(f"idioms-{name}-{arch}", text, include, *flags, arch=arch)
            for release in (12, 13):
                corpus.assemble_with(Assembler(release, 0 if name == "debug" else 3), ptx, arch, *ptxas_flags)
    elif kind == "snippets":
        texts = snippets.all_snippets(vendor.toolkit("include"), options.each)
        for assembler, share in ((Assembler(13, 3), 1), (Assembler(12, 3), 3), (Assembler(13, 0), 12)):
            for arch in everywhere:
                corpus.assemble_snippets(
                    arch, assembler, "snippets", texts[ARCHITECTURES.index(arch) % share :: share], 0.3
                )
    elif kind == "arithmetic":
        for arch in everywhere:
            corpus.assemble_snippets(arch, Assembler(13, 3), "arithmetic", snippets.arithmetic(3 * options.each), 0.6)
    elif kind == "kernel":
        for seed in range(1, options.count + 1):
            ptx = corpus.compile(f"kernel{seed}", corpus.source(f"kernel{seed}.cu", Writer(seed).program()))
            corpus.assemble(ptx, corpus.in_turn(seed))
    elif kind == "csmith":
        for seed in range(1, options.count + 1):
            source = corpus.folder / "ptx" / f"csmith{seed}.c"
            if not source.exists():
                command = ["csmith", "--seed", str(seed), "--no-argc", "-o", source.name]
                subprocess.run(command, check=True, cwd=source.parent)
            ptx = corpus.compile(f"csmith{seed}", source, "-I/usr/include/csmith", "--entry", "main")
            corpus.assemble(ptx, corpus.in_turn(seed))
    elif kind == "maths":
        corpus.assemble(corpus.compile("maths", corpus.source("maths.cu", maths_kernels())), everywhere)
    else:
        for root in options.public:
            includes = [f"-I{folder}" for folder in root.glob("Common")]
            for index, source in enumerate(sorted([*root.rglob("*.cu"), *root.rglob("*.ptx")])):
                ptx = corpus.compile(f"public-{source.parent.name}-{source.stem}", source, *includes)
                corpus.assemble(ptx, corpus.in_turn(index))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuc")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--arch", default=",".join(ARCHITECTURES))
    parser.add_argument("--kinds", default=",".join(KINDS), help="which sources, with commas")
    parser.add_argument("--count", type=int, default=70, help="how many random programs of each kind")
    parser.add_argument("--each", type=int, default=8, help="how many snippets for each row of the PTX table")
    parser.add_argument("--public", type=Path, nargs="*", default=[], help="checkouts with .cu and .ptx files")
    options = parser.parse_args()
    if unknown := set(options.kinds.split(",")) - set(KINDS):
        parser.error(f"no such kind: {', '.join(unknown)}")
    corpus = Corpus(options.gpuc, options.folder.resolve(), options.arch.split(","))
    for kind in options.kinds.split(","):
        make(corpus, kind, options)
    return 0


if __name__ == "__main__":
    sys.exit(main())
