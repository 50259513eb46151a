"""State and timers commit with the call."""
import json
import random
from collections import defaultdict

import pytest

from support.handlers import dead_letters, descriptor, numbered, serve, settle
from support.home import wait_for


def counts(home, number):
    return [output["properties"]["count"] for output in home.receive_json("out", number)]


@pytest.mark.parametrize("ordered", ["false", "true"])
def test_a_counter_per_group_is_exact_through_failures_redeploys_and_kills(home, ordered):
    keys = f'ordered = {ordered}\nattempts = "unlimited"\nretry_delay = "1ms"\nretry_delay_max = "2ms"\n'
    serve(home, "scripted", keys, "count = true")
    choices = random.Random(2)
    sent = defaultdict(list)
    lines = []
    for number in range(8000):
        command = choices.choices(["nap", "plain", "throw", "rollback", "sigkill"], [200, 800, 5, 5, 1])[0]
        group = choices.choice(["hot", f"g{choices.randrange(40)}"])
        sent[group].append("ballast 5000" if number % 100 == 0 else f"{command} {number}")
        lines.append(json.dumps({"body": sent[group][-1], "group": group, "properties": {"until": 2}}))
    home.send("in", lines, "--json")
    for step in range(1, 5):
        wait_for(lambda: home.depth("out") > step * 1500)
        if step % 2:
            home.kill()
            home.start()
        else:
            serve(home, "scripted", keys + f"pool = {step + 2}", "count = true")

    received = defaultdict(list)
    for output in home.receive_json("out", len(lines)):
        received[output["group"]].append((output["properties"]["count"], output["body"]))
    assert received == {group: list(enumerate(bodies, 1)) for group, bodies in sent.items()}


def test_group_by_takes_the_group_from_a_property_and_no_group_means_no_state(home):
    serve(home, "scripted", 'group_by = "account"', "count = true")
    for account, expected in (("a", [1, 2]), ("b", [1, 2]), ("a", [3, 4])):
        home.send("in", numbered(2), "--property", f"account={account}")
        assert counts(home, 2) == expected
    home.send("in", ["stray"])
    assert "group" in dead_letters(home, 1)[0][2]


@pytest.mark.parametrize("pool", [1, 8])
def test_a_large_state_that_the_worker_keeps_follows_every_change(home, pool):
    serve(home, "scripted", f"attempts = 1\npool = {pool}", "count = true")
    for group in "ab":
        home.send("in", ["ballast 100000"], "--group", group)
        assert counts(home, 1) == [1]
    for count, group in ((2, "a"), (2, "b"), (3, "a"), (3, "b")):
        home.send("in", ["next", "reject no"], "--group", group)
        assert counts(home, 1) == [count]
    wait_for(lambda: home.depth("in") == 0)
    home.run("state", "set", "scripted", "count", "70", "--group", "a")
    home.send("in", ["next"], "--group", "a")
    assert counts(home, 1) == [71]


def test_a_timer_rings_in_its_group_after_a_restart_unless_cancelled(home):
    serve(home, "scripted", settings="count = true")
    home.run("pause", "scripted")
    home.send("in", ["schedule 1s"], "--group", "kept")
    home.send("in", ["schedule 700ms", "cancel"], "--group", "cancelled")
    home.run("resume", "scripted")
    assert len(home.receive("out", 3, "--selector", "count < 2 OR JMSXGroupID = 'cancelled'")) == 3
    home.kill()
    [rung] = home.start().receive_json("out", 1)
    assert (rung["body"], rung["group"], rung["properties"]["count"]) == ("rang", "kept", 2)
    assert home.handler("scripted")["timers"] == 0 and home.depth("out") == 0


def test_renamed_from_takes_over_state_and_backlog(home):
    serve(home, "relay", 'topic = "events"\npool = 1', "count = true")
    home.send("topic://events", numbered(2))
    assert counts(home, 2) == [1, 2]
    home.run("undeploy", "relay")
    home.send("topic://events", numbered(2))
    keys = 'use = "relay"\nrenamed_from = "relay"\ntopic = "events"\npool = 1'
    home.install("relay", "[handler.relay]\nenabled = false" + descriptor("successor", keys, "count = true"))
    assert settle(home, "relay")["state"] == "running"
    assert counts(home, 2) == [3, 4]
