"""The routes by which the random programs are compiled. A route is a list of flags."""

import argparse
import os

# The seeds take the architectures in turn, in place of the star.
MODERN = ["-arch sm_* -O3", "-arch sm_* -O0", "-arch sm_* -maxrregcount 24"]
ARCHITECTURES = [75, 80, 86, 89, 90, 100, 120]


def add_option(parser: argparse.ArgumentParser, others: list[str]) -> None:
    def listed(text: str) -> list[str]:
        return MODERN if text == "modern" else text.split(",")

    parser.add_argument("--routes", type=listed, default=others + MODERN, help="with commas, or `modern`")


def flags(route: str, seed: int) -> list[str]:
    return route.replace("*", str(ARCHITECTURES[seed % len(ARCHITECTURES)])).split()


def environment(route: str) -> dict[str, str]:
    """With GPUC_VERIFY, the compiler checks its IR, its allocations and its machine code's hazards."""
    return {**os.environ, "GPUC_VERIFY": "1", "GPUC_NATIVE": "1" if "*" in route else ""}
