"""Measures Roost and its peers in one run, and prints each figure beside its target. See docs/benchmarks.md."""
import argparse
import importlib
import os
import sys
import time
import traceback
from pathlib import Path

# Each section is the function of that name in a module of sections/.
SECTIONS = {
    "relay": "durable", "commands": "durable", "footprint": "starting",
    "java": "java_client", "deep": "java_client",
    "state": "handlers", "sql": "handlers",
    "watched": "durable",
    "memory": "handlers", "pools": "handlers",
    "round-trip": "cpp_client", "steady": "cpp_client", "stream": "cpp_client", "redeploy": "cpp_client",
    "restart": "starting", "slow-disk": "durable",
}
ON_REQUEST = ["providers", "width"]  # each a module with run(build)


def parse_arguments():
    known = [*SECTIONS, *ON_REQUEST]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder in which the target `bench` is built")
    parser.add_argument("sections", nargs="*", metavar="SECTION",
                        help=f"of {', '.join(known)}; by default all but {', '.join(ON_REQUEST)}")
    parser.add_argument("--quick", action="store_true",
                        help="one small run of each: checks the benchmark, and its figures mean little")
    arguments = parser.parse_intermixed_args()
    for name in arguments.sections:
        if name not in known:
            parser.error(f"no section is named {name}; choose from {', '.join(known)}")
    return arguments


def run_section(name, stage):
    if name in ON_REQUEST:
        importlib.import_module(name).run(stage.build)
        return
    module = importlib.import_module(f"sections.{SECTIONS[name]}")
    for figure in getattr(module, name.replace("-", "_"))(stage):
        stage.report.add(figure)


def main():
    arguments = parse_arguments()
    # tests/support reads the build folder as it is imported.
    os.environ["ROOST_BUILD"] = str(arguments.build)
    sys.path.append(str(Path(__file__).resolve().parents[1]))
    from stage import Stage

    failed = []
    with Stage(arguments.quick) as stage:
        for name in arguments.sections or SECTIONS:
            print(f"\n{name}", flush=True)
            start = time.monotonic()
            try:
                run_section(name, stage)
            except Exception:  # the other sections' figures are still worth having
                traceback.print_exc()
                failed.append(name)
            print(f"  ({time.monotonic() - start:.0f} s)", flush=True)
        stage.report.finish(stage.results)
    return f"these sections failed: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main())
