#!/usr/bin/env python3
"""Compiles one file with a library that has NVRTC's interface. The gpuc command is such a library on x86-64 Linux.

usage: rtc.py LIBRARY FILE [OPTION]...

The PTX goes to standard output, and the log to standard error. `@FILE` stands for the options on that file's lines.
`--name=EXPRESSION` adds a name expression, whose symbol follows the PTX in a comment.
"""

import ctypes
import sys
from pathlib import Path


def main() -> int:
    if len(sys.argv) < 3:
        raise SystemExit(__doc__)
    library, source, *words = sys.argv[1:]
    words = [it for word in words for it in (Path(word[1:]).read_text().splitlines() if word[0] == "@" else [word])]
    names = [word.removeprefix("--name=") for word in words if word.startswith("--name=")]
    options = [word.encode() for word in words if not word.startswith("--name=")]
    for builtins in Path(library).parent.glob("libnvrtc-builtins.so.*"):
        ctypes.CDLL(str(builtins), ctypes.RTLD_GLOBAL)
    api = ctypes.CDLL(str(Path(library).resolve()))
    program = ctypes.c_void_p()

    def result(kind: str) -> str:
        size = ctypes.c_size_t()
        getattr(api, f"nvrtcGet{kind}Size")(program, ctypes.byref(size))
        text = ctypes.create_string_buffer(size.value + 1)
        getattr(api, f"nvrtcGet{kind}")(program, text)
        return text.value.decode(errors="replace")

    api.nvrtcCreateProgram(ctypes.byref(program), Path(source).read_bytes(), source.encode(), 0, None, None)
    for name in names:
        api.nvrtcAddNameExpression(program, name.encode())
    failed = api.nvrtcCompileProgram(program, len(options), (ctypes.c_char_p * len(options))(*options))
    sys.stderr.write(result("ProgramLog"))
    if failed:
        return 1
    print(result("PTX"))
    for name in names:
        symbol = ctypes.c_char_p()
        api.nvrtcGetLoweredName(program, name.encode(), ctypes.byref(symbol))
        print(f"// {name} is {(symbol.value or b'').decode()}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
