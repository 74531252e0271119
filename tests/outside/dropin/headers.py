#!/usr/bin/env python3
"""Holds our CUDA headers to NVIDIA's of CUDA 13: every value, layout, type and symbol that ours declare."""

import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from common import ROOT, from_nvidia, run

OURS = [ROOT / "libs/cudart/include"]
# NVRTC's header comes from CUDA 12, whose interface our library has.
THEIRS = [from_nvidia("cu13/include"), from_nvidia("cuda_nvrtc/include")]
INCLUDES = "#include <cuda_runtime.h>\n#include <cuda.h>\n#include <cudaTypedefs.h>\n#include <nvrtc.h>\n"
IS_CUDAS = re.compile(
    r"cu[A-Zdu]|CU|nvrtc|library|PFN_|dim3|u?(char|short|int|long|longlong|float|double)[1-4](_\d+a)?$"
)

# What CUDA 13 removed, and our headers still have.
REMOVED = re.compile(
    r"cudaThread(Synchronize|Exit|[GS]etLimit|[GS]etCacheConfig)|cudaDevAttrCooperativeMultiDeviceLaunch"
    r"|clockRate|memoryClockRate|computeMode|deviceOverlap|kernelExecTimeoutEnabled|maxTexture1DLinear"
    r"|singleToDoublePrecisionPerfRatio|cooperativeMultiDeviceLaunch"
)
# These grow with each minor release.
GROWING = re.compile(r"CUDA_VERSION|CUDART_VERSION|CU_FUNC_ATTRIBUTE_MAX")

Node = dict[str, Any]


def flags(folders: list[Path]) -> list[str]:
    return [f"-I{folder}" for folder in folders]


def members(record: Node) -> Iterator[str]:
    """The paths of a record's members, and of theirs where their type has no name."""
    inner: list[str] = []
    for node in record.get("inner", []):
        if node["kind"] == "RecordDecl":
            inner = list(members(node))
        elif node["kind"] == "FieldDecl" and "name" not in node:
            yield from inner
        elif node["kind"] == "FieldDecl" and not re.match("reserved", node["name"]):
            if "unnamed" in node["type"]["qualType"]:
                yield from (f"{node['name']}.{path}" for path in inner)
            elif not REMOVED.fullmatch(node["name"]):
                yield node["name"]


def facts(source: Path) -> Iterator[str]:
    """C++ expressions whose values the two sets of headers must agree on."""
    tree = json.loads(run("clang", "-xc", *flags(OURS), "-fsyntax-only", "-Xclang", "-ast-dump=json", source))
    for node in tree["inner"]:
        name = node.get("name", "")
        if not IS_CUDAS.match(name):
            continue
        if node["kind"] == "EnumDecl":
            constants = (constant["name"] for constant in node["inner"])
            yield from (f"(long){it}" for it in constants if not REMOVED.fullmatch(it) and not GROWING.fullmatch(it))
        elif node["kind"] == "RecordDecl" and node.get("completeDefinition"):
            yield from (f"sizeof({name})", f"alignof({name})")
            for path in members(node):
                yield from (f"offsetof({name}, {path})", f"sizeof((({name} *)0)->{path})")
        elif node["kind"] == "TypedefDecl":
            yield f"typeid({name} *).name()"
    plain = run("gcc", "-xc", *flags(OURS), "-E", "-dM", source)
    for name, value in re.findall(r"^#define ((?:cuda|CU)\w+) (.+)", plain, re.MULTILINE):
        if re.fullmatch(r"(\(\(.*\))?-?\d\w*\)?", value) and not GROWING.fullmatch(name):
            yield f"(long){name}"


def calls() -> set[str]:
    texts = "".join(
        path.read_text() for path in OURS[0].rglob("*.h") if not re.search("prof|host_run", str(path), re.I)
    )
    return set(re.findall(r"^(?:cudaError_t|CUresult|nvrtcResult|const char \*) ?(\w+)\(", texts, re.MULTILINE))


def values(work: Path, folders: list[Path], includes: str, expressions: list[str], *more: str) -> list[str]:
    lines = "\n".join(f"show({expression});" for expression in expressions)
    (work / "facts.cpp").write_text(
        f"{includes}#include <stddef.h>\n#include <stdio.h>\n#include <typeinfo>\n"
        "#define TEXT(name) #name\n#define SYMBOL(name) TEXT(name)\n"
        'void show(long value) { printf("%ld\\n", value); }\nvoid show(size_t value) { show((long)value); }\n'
        f"void show(const char *text) {{ puts(text); }}\nint main() {{\n{lines}\n}}\n"
    )
    run("clang++", "-w", "-ferror-limit=0", *flags(folders), *more, "facts.cpp", "-o", "facts", folder=work)
    return run(work / "facts").split()


def compare(work: Path, includes: str, expressions: list[str], *more: str) -> int:
    ours, theirs = (values(work, folders, includes, expressions, *more) for folders in (OURS, THEIRS))
    differences = [row for row in zip(expressions, ours, theirs, strict=True) if row[1] != row[2]]
    assert not differences, "\n".join(map(str, differences))
    return len(expressions)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        (work / "all.c").write_text(INCLUDES)
        for compiler in ("gcc", "-std=c99"), ("g++", "-xc++", "-std=c++98"), ("clang++", "-xc++", "-std=c++20"):
            run(*compiler, *flags(OURS), "-Wall", "-Wextra", "-fsyntax-only", work / "all.c")
        count = compare(work, INCLUDES, sorted(set(facts(work / "all.c"))))
        # Without cuda_runtime.h, no call is overloaded.
        plain = INCLUDES.replace("cuda_runtime.h", "cuda_runtime_api.h")
        signatures = [fact for name in calls() for fact in (f"SYMBOL({name})", f"typeid(decltype({name})).name()")]
        count += compare(work, plain, signatures)
        count += compare(work, plain, signatures[::2], "-DCUDA_API_PER_THREAD_DEFAULT_STREAM")
        assert count > 4000, count
        print(f"{count} facts of our headers agree with NVIDIA's")


if __name__ == "__main__":
    main()
