#!/usr/bin/env python3
"""Writes the CUDA sources that Warp 1.20 generates for its examples, with its options, for generated.py.

It needs `pip install warp-lang==1.20.1`, and no GPU. An example that imports a missing package is named and left out.
"""

import argparse
import importlib
import tempfile
from pathlib import Path

import warp
import warp._src.build

OPTIONS = """--gpu-architecture=compute_80 --std=c++17 --define-macro=NDEBUG --undefine-macro=WP_VERIFY_FP --fmad=true
--define-macro=WP_ENABLE_MATHDX=0 --device-as-default-execution-space --extra-device-vectorization --restrict
--diag-suppress=177,550"""
KINDS = ["core", "geometry", "optim", "tile"]


class Generated(Exception):
    """Ends Warp's build as soon as it has written the source."""


def stop_at_source(path: str, *_arguments: object, **_options: object) -> None:
    raise Generated(Path(path).read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(exist_ok=True)
    package = Path(warp.__file__).parent
    warp._src.build.build_cuda = stop_at_source
    with tempfile.TemporaryDirectory() as work:
        warp.config.kernel_cache_dir = work
        # These replace calls of NVIDIA's MathDx, which comes only in NVIDIA's own intermediate language.
        for switch in dir(warp.config):
            if switch.startswith("enable_mathdx"):
                setattr(warp.config, switch, False)
        for path in (path for kind in KINDS for path in sorted((package / "examples" / kind).glob("example_*.py"))):
            try:
                example = importlib.import_module(f"warp.examples.{path.parent.name}.{path.stem}")
                warp.compile_aot_module(example, arch=80, module_dir=work, use_ptx=True)
            except Generated as source:
                (folder / f"{path.stem}.cu").write_text(str(source))
                words = [*OPTIONS.split(), f"--include-path={package / 'native'}"]
                (folder / f"{path.stem}.options").write_text("\n".join(words))
            except Exception as error:
                print(f"{path.stem} is left out: {error}")


if __name__ == "__main__":
    main()
