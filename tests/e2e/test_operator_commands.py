"""Status, pause, purge, dead letters and state, through the commands."""
import json
import os
import pty
import subprocess

from support.home import wait_for
from support.tagging import deploy, descriptor, echo


def answering(home, answer, *arguments):
    """Runs a command with a terminal to ask on."""
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, answer.encode())
        return subprocess.run(home.command(*arguments), stdin=terminal, capture_output=True, text=True, timeout=60)
    finally:
        os.close(keyboard)
        os.close(terminal)


def test_a_pause_survives_a_restart(home):
    home.start()
    deploy(home)
    home.run("pause", "tagger")
    home.send("in", ["a"])
    home.kill()
    home.start()
    wait_for(lambda: (home.handler("tagger") or {}).get("state") == "paused")
    assert home.depth("in") == 1
    home.run("resume", "tagger")
    assert home.receive("out", 1) == ["a"]
    unknown = home.run("pause", "nobody", check=False)
    assert unknown.returncode == 1 and "nobody" in unknown.stderr


def test_purge_asks_first(home):
    home.start()
    home.send("q", ["a", "b"], "--property", "kind=test")
    home.send("q", ["c"])
    unasked = home.run("purge", "q", check=False)
    assert unasked.returncode == 1 and "--yes" in unasked.stderr
    declined = answering(home, "\n", "purge", "q")
    assert declined.returncode == 1 and "Delete 3 messages from q?" in declined.stderr
    assert "Would delete 3 messages" in home.run("purge", "q", "--dry-run").stdout
    assert home.depth("q") == 3
    assert answering(home, "y\n", "purge", "q", "--selector", "kind = 'test'").returncode == 0
    assert home.browse("q") == ["c"]
    assert json.loads(home.run("purge", "q", "--yes", "--json").stdout)["matched"] == 1


def test_dead_letters_are_grouped_replayed_and_purged(home):
    home.start()
    deploy(home, descriptor(settings="strict = true"))
    home.send("in", ["late:1", "late:2", "late:3", "odd\x1b[2J:4"])
    home.send("in", ["spam:5"], "--property", "kind=a&b c")
    wait_for(lambda: home.depth("DLQ.in") == 5)

    def groups(*options):
        return json.loads(home.run("dead", "list", "--json", *options).stdout)["groups"]

    late = next(group for group in groups() if "late" in group["reason"])
    assert sorted(group["count"] for group in groups()) == [1, 1, 3]
    assert [group["count"] for group in groups("DLQ.in", "--selector", "kind = 'a&b c'")] == [1]
    shown = home.run("dead", "list", "--details").stdout
    assert "\x1b" not in shown and "odd\\x1b[2J" in shown and late["ids"][0] in shown

    deploy(home, descriptor())
    assert "Would replay 5 messages" in home.run("dead", "replay", "DLQ.in", "--dry-run").stdout
    home.run("dead", "replay", "DLQ.in", "--id", late["ids"][1])
    home.run("dead", "replay", "DLQ.in", "--reason", late["reason"])
    assert home.receive("out", 3) == ["late:2", "late:1", "late:3"]
    assert home.run("dead", "purge", "DLQ.in", check=False).returncode == 1
    assert "Deleted 2 messages" in home.run("dead", "purge", "DLQ.in", "--yes").stdout
    assert home.run("dead", "list").stdout == "No dead letters.\n"


def test_state_is_inspected_and_repaired(home):
    def get(*arguments):
        return home.run("state", "get", "tagger", *arguments, "--group", "甲 &", check=False)

    home.start()
    deploy(home)
    home.send("in", ["a", "b"], "--group", "甲 &")
    home.receive("out", 2)
    assert get("count").stdout == "2\n"
    for arguments in (["count", "-41"], ["zip", "10115", "--string"], ["name", "Ada L."], ["open", "true"]):
        home.run("state", "set", "tagger", *arguments, "--group", "甲 &")
    home.send("in", ["c"], "--group", "甲 &")
    home.send("in", ["d"], "--group", "other")
    home.receive("out", 2)
    expected = {"count": -40, "zip": "10115", "name": "Ada L.", "open": True}
    assert json.loads(get("--json").stdout) == expected
    exported = map(json.loads, home.run("state", "export", "tagger").stdout.splitlines())
    assert {line["group"]: line["state"] for line in exported} == {"甲 &": expected, "other": {"count": 1}}

    home.run("state", "delete", "tagger", "zip", "--group", "甲 &", "--yes")
    assert get("zip").returncode == 1 and "Ada L." in get().stdout
    home.run("state", "delete", "tagger", "--group", "甲 &", "--yes")
    assert get().stdout == "No state.\n"


def test_an_orphan_is_listed_until_it_is_unsubscribed_and_forgotten(home):
    home.start()
    deploy(home, descriptor(keys="topic = 'news'"))
    home.send("topic://news", ["a"], "--group", "g")
    home.receive("out", 1)
    assert home.run("unsubscribe", "tagger", "--yes", check=False).returncode == 1
    home.run("undeploy", "tagging")
    assert "ORPHANED" in home.run("status").stdout
    home.run("unsubscribe", "tagger", "--yes")
    assert home.status()["subscriptions"] == [] and home.status()["orphans"][0]["state_groups"] == 1
    home.run("forget", "tagger", "--yes")
    assert home.status()["orphans"] == []


def test_status_shows_rates_and_fails_a_check_on_a_suspended_handler(home):
    home.start()
    deploy(home)
    echo(home)
    with subprocess.Popen(home.command("status", "--watch", "--interval", "50ms"), stdout=subprocess.PIPE,
                          text=True) as watch:
        try:
            assert any("COMMITS/S" in watch.stdout.readline() for _ in range(200))
        finally:
            watch.kill()
    home.run("status", "--check")
    home.send("in", ["outage"])
    wait_for(lambda: "tagger is suspended" in home.run("status", "--check", check=False).stderr)
    assert "the database is down" in home.run("status").stdout
