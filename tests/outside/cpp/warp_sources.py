#!/usr/bin/env python3
"""Writes the CUDA sources that Warp 1.20 generates for its examples, with its options, for generated.py.

It needs `pip install warp-lang==1.20.1`, and no GPU. An example that imports a missing package is named and left out.

The `fem` examples make most of their kernels while they run. With --run, each example is also run with launches that do
nothing, until it ends or fails for want of their results, and the source of every module that it launched is written.
"""

import argparse
import hashlib
import importlib
import re
import runpy
import sys
import tempfile
from pathlib import Path

import warp
import warp._src.build
import warp._src.context

PACKAGE = Path(warp.__file__).parent
OPTIONS = """--gpu-architecture=compute_80 --std=c++17 --define-macro=NDEBUG --undefine-macro=WP_VERIFY_FP --fmad=true
--define-macro=WP_ENABLE_MATHDX=0 --device-as-default-execution-space --extra-device-vectorization --restrict
--diag-suppress=177,550"""
KINDS = ["core", "distributed", "fem", "geometry", "interop", "optim", "tile"]


class Generated(Exception):
    """Ends Warp's build as soon as it has written the source."""


def stop_at_source(path: str, *_arguments: object, **_options: object) -> None:
    raise Generated(Path(path).read_text())


def write_source(module: object, folder: Path, name: str) -> None:
    """The file's name has a hash of the source, so that a module which several examples launch is written once."""
    try:
        warp.compile_aot_module(module, arch=80, module_dir=warp.config.kernel_cache_dir, use_ptx=True)
    except Generated as source:
        digest = hashlib.sha256(str(source).encode()).hexdigest()[:8]
        if not any(folder.glob(f"*-{digest}.cu")):
            (folder / f"{name}-{digest}.cu").write_text(str(source))
            words = [*OPTIONS.split(), f"--include-path={PACKAGE / 'native'}"]
            (folder / f"{name}-{digest}.options").write_text("\n".join(words))


def launched_modules(path: Path) -> list[object]:
    modules = dict[object, None]()
    warp._src.context.Module.load = lambda module, *_, **__: modules.setdefault(module)
    sys.argv = [str(path), "--headless", "--device", "cpu", "--num-frames", "1", "--quiet"]
    try:
        runpy.run_path(str(path), run_name="__main__")
    except (Exception, SystemExit) as error:
        print(f"{path.stem} stops early: {error!r:.200}")
    return list(modules)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="", help="a pattern that the examples' paths must have")
    parser.add_argument("--run", action="store_true")
    options = parser.parse_args()
    options.folder.mkdir(exist_ok=True)
    warp._src.build.build_cuda = stop_at_source
    paths = [path for kind in KINDS for path in sorted((PACKAGE / "examples" / kind).glob("example_*.py"))]
    with tempfile.TemporaryDirectory() as work:
        warp.config.kernel_cache_dir = work
        # These replace calls of NVIDIA's MathDx, which comes only in NVIDIA's own intermediate language.
        for switch in dir(warp.config):
            if switch.startswith("enable_mathdx"):
                setattr(warp.config, switch, False)
        for path in (path for path in paths if re.search(options.only, str(path))):
            try:
                example = importlib.import_module(f"warp.examples.{path.parent.name}.{path.stem}")
                for module in launched_modules(path) if options.run else [example]:
                    write_source(module, options.folder, path.stem)
            except (Exception, SystemExit) as error:
                print(f"{path.stem} is left out: {error!s:.200}")


if __name__ == "__main__":
    main()
