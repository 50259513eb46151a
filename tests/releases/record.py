"""Records the data folder that this build writes, for later releases to open.

Usage: PYTHONPATH=tests python3 tests/releases/record.py tests/releases/VERSION
"""
import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from support.home import ROOT, Home, wait_for

CENTURY = "36500d"


def deploy_tally(home: Home, release: Path) -> None:
    library = home.path / "tally.so"
    subprocess.run(["g++", "-std=c++20", "-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-I", ROOT / "sdk/include",
                    release / "tally.cpp", "-o", library], check=True)
    home.run("deploy", library)


def pay(home: Home, text: str, amount: int) -> None:
    home.run("send", "topic://payments", text, "--group", "ada", "--property", f"amount={amount}")


def fill(home: Home, release: Path) -> None:
    home.run("user", "add", "ada", input="correct horse\n")
    deploy_tally(home, release)
    pay(home, "first", 5)
    pay(home, "bad", 0)
    wait_for(lambda: home.depth("totals") == 1 and home.depth("DLQ.payments.tally") == 1)
    home.run("pause", "tally")
    pay(home, "waiting", 7)
    home.run("undeploy", "tally", "--yes")
    home.run("send", "orders", "订单", "--dedup-id", "once", "--property", "n:int=1", "--ttl", CENTURY)
    home.run("send", "orders", "urgent", "--priority", "9", "--group", "g")
    home.send("orders", [json.dumps({"kind": "map", "body": {"a": 1, "b": [True, 2.5]}})], "--json")
    home.run("send", "later", "not yet", "--delay", CENTURY)


def without_libraries(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """Kept versions are machine code for one architecture."""
    return None if "deployments" in member.name else member


def record(release: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        home = Home(folder).start()
        try:
            fill(home, release)
            (release / "orders.jsonl").write_text(home.run("browse", "orders", "--json").stdout)
        finally:
            home.stop()
        with tarfile.open(release / "data.tar.xz", "w:xz") as archive:
            archive.add(home.path / "data", "data", filter=without_libraries)


if __name__ == "__main__":
    record(Path(sys.argv[1]).resolve())
