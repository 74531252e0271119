"""What the checks of the drop-in libraries share."""

import argparse
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("gpuc", type=lambda text: Path(text).resolve())
    return parser


def from_nvidia(relative: str) -> Path:
    spec = importlib.util.find_spec("nvidia")
    if not spec or not spec.submodule_search_locations:
        raise SystemExit("NVIDIA's tools are missing: pip install -r .ci/requirements.txt")
    return Path(next(iter(spec.submodule_search_locations)), relative)


def run(*words: str | Path, folder: Path | None = None, **variables: str) -> str:
    """The output of a command that must succeed and have nothing to complain of."""
    done = subprocess.run(words, cwd=folder, env={**os.environ, **variables}, capture_output=True, text=True)
    if done.returncode or done.stderr:
        raise SystemExit(f"{' '.join(map(str, words))}: status {done.returncode}\n{done.stdout}{done.stderr}")
    return done.stdout


def restart_under(gpuc: Path, *flags: str) -> None:
    """Starts this script again under `gpuc exec`, unless it is there already."""
    if "libnvrtc" not in os.environ.get("LD_PRELOAD", ""):
        os.execv(gpuc, [str(gpuc), "exec", *flags, "--", sys.executable, *sys.argv])


def assert_only_ours_are_loaded() -> None:
    """Both of our libraries are in this process, and nobody else's. The cache's folder is named after gpuc."""
    paths = {Path(line.split(maxsplit=5)[-1]) for line in Path("/proc/self/maps").read_text().splitlines()}
    loaded = sorted(
        (path.name, path.parents[1].name) for path in paths if path.name.startswith(("libcuda.", "libnvrtc"))
    )
    assert loaded == [("libcuda.so.1", "gpuc"), ("libnvrtc.so.12", "gpuc")], loaded
