"""Runs the long tests and prints their figures, which docs/limits.md explains. Exits with 1 if any section fails."""
import argparse
import importlib
import os
import sys
from pathlib import Path


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("sections", nargs="*", metavar="section", help="by default all; an unknown one lists them")
    parser.add_argument("--minutes", type=float, default=30, help="of mixed load (30)")
    parser.add_argument("--pace", type=float, default=1, help="seconds from one round of mixed load to the next (1)")
    parser.add_argument("--seed", type=int, default=1, help="of the mixed load, and the simulation's first (1)")
    parser.add_argument("--seeds", type=int, default=100_000, help="how many the simulation runs (100,000)")
    options = parser.parse_intermixed_args()

    # The support modules look for the build as they are imported.
    os.environ["ROOST_BUILD"] = str(options.build)
    sys.path[0] = str(Path(__file__).resolve().parents[1])
    sections = importlib.import_module("soak.sections")
    if unknown := [name for name in options.sections if name not in sections.SECTIONS]:
        parser.error(f"there is no section {unknown[0]}; choose from {', '.join(sections.SECTIONS)}")
    return 0 if sections.run(options.sections or list(sections.SECTIONS), options) else 1


if __name__ == "__main__":
    sys.exit(main())
