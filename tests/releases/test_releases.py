"""What each release stored, and a plugin written for it, work in this one. record.py adds a release."""
import json
import tarfile
from pathlib import Path

import pytest

from releases.record import deploy_tally

RELEASES = sorted(archive.parent for archive in Path(__file__).parent.glob("*/data.tar.xz"))


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_releases_data_opens_whole_and_its_plugin_carries_on(home, release):
    with tarfile.open(release / "data.tar.xz") as archive:
        archive.extractall(home.path)
    home.start()

    recorded = [json.loads(line) for line in (release / "orders.jsonl").read_text().splitlines()]
    browsed = [json.loads(line) for line in home.browse("orders", "--json")]
    assert len(browsed) == len(recorded) == 3
    assert all(old.items() <= new.items() for old, new in zip(recorded, browsed))
    assert home.depth("later") == 1 and home.browse("later") == []
    assert home.browse("DLQ.payments.tally") == ["bad"]
    assert "ada" in home.run("user", "list").stdout

    deploy_tally(home, release)
    tally = home.handler("tally")
    assert (tally["state"], tally["timers"]) == ("paused", 1)
    home.run("resume", "tally")
    assert home.receive("totals", 2) == ["5 EUR", "12 EUR"]
