"""The console in Chromium. Each case of cases.js gets a container with traffic, dead letters and a user.

Set ROOST_SCREENSHOTS to a folder to keep the screenshots.
"""
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.admin_api import add_user
from support.handlers import serve
from support.home import wait_for

pytestmark = pytest.mark.external

HERE = Path(__file__).parent
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
SHOP = """
[handler.relay]
enabled = false
[handler.checkout]
use = "relay"
queue = "orders"
settings = { to = "topic://placed", sleep = "1ms" }
[handler.billing]
use = "relay"
topic = "placed"
pool = 4
settings = { to = "queue://invoices", sleep = "4ms" }
[handler.shipping]
use = "relay"
topic = "placed"
settings = { to = "queue://parcels" }
"""


@pytest.fixture(scope="module", autouse=True)
def playwright():
    if not (HERE / "node_modules").exists():
        subprocess.run(["npm", "ci", "--no-audit", "--no-fund"], cwd=HERE, check=True)


@pytest.fixture
def shop(home):
    home.listen("http").install("relay", SHOP)
    serve(home, "scripted", 'attempts = 1\nqueue = "refunds"')
    add_user(home, "ada", "--all", password="sésame")
    home.send("refunds", ["segfault"])
    wait_for(lambda: home.depth("DLQ.refunds") == 1)
    home.send("refunds", ["throw card expired"] * 3 + [f"throw {MARKUP}"])
    wait_for(lambda: home.depth("DLQ.refunds") == 5)
    return home


def drive(home, case):
    browser = os.environ.get("ROOST_CHROMIUM") or shutil.which("chromium")
    assert browser, "install chromium, or name it in ROOST_CHROMIUM"
    subprocess.run(["node", HERE / "run.js", case, home.run("console").stdout.strip()], check=True, timeout=240,
                   env={"ROOST_SCREENSHOTS": str(home.path), **os.environ, "ROOST_CHROMIUM": browser})


def test_the_overview_shows_the_flow_in_both_themes_and_in_a_narrow_window(shop):
    drive(shop, "overview")


def test_a_user_logs_in_and_pauses_a_handler_by_keyboard(shop):
    drive(shop, "keyboard")
    assert shop.handler("billing")["state"] == "paused"


def test_messages_are_sent_browsed_and_shown_as_text(shop):
    drive(shop, "messages")
    assert shop.browse("notes") == [MARKUP, "plain"]


def test_dead_letters_are_replayed_and_purged(shop):
    shop.run("pause", "scripted")
    drive(shop, "dead")
    assert shop.browse("refunds") == ["throw card expired"] * 2 and shop.depth("DLQ.refunds") == 0


def test_ten_thousand_queues_make_a_short_page(shop):
    for first in range(0, 10_000, 250):
        shop.send(",".join(f"tenant.{number}" for number in range(first, first + 250)), ["x"])
    drive(shop, "manyQueues")
