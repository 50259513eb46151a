"""How a pool shares out its work."""
import hashlib
import os
import time

import pytest

from support.handlers import await_handler, context_switches, dead_letters, deployment, numbered, outputs, serve
from support.home import wait_for
from support.sanitizers import CAN_BE_IDLE, NEVER_IDLE


def test_a_topic_pool_sees_each_message_once(home):
    serve(home, "relay", 'topic = "prices"\npool = 8', "spin_us = 20")
    bodies = numbered(3000)
    home.send("topic://prices", bodies)
    assert sorted(home.receive("out", len(bodies))) == sorted(bodies)
    await_handler(home, "relay", committed=len(bodies), busy=0)
    assert home.depth("out") == 0


def test_three_slow_messages_run_side_by_side_also_amid_quick_ones(home):
    serve(home, "scripted", "pool = 3")
    home.send("in", ["meet 3"] * 3)
    outputs(home, 3)
    home.send("in", numbered(5000) + ["meet 6"] * 3 + numbered(5000))
    outputs(home, 10_003)


def test_instances_are_made_on_demand_and_retire(home):
    serve(home, "scripted", 'pool = 6\nidle_timeout = "100ms"', 'destructor = "log"')
    assert home.handler("scripted")["instances"] == 1
    home.send("in", ["await go"] * 10)
    await_handler(home, "scripted", instances=6, busy=6)
    (home.path / "go").touch()
    outputs(home, 10)
    await_handler(home, "scripted", instances=1)
    home.send("in", ["meet 6"] * 6)
    outputs(home, 6)
    assert home.stop() == 0
    assert home.log().count("destroyed instance") >= 11


def test_slow_groups_hold_up_no_other(home):
    serve(home, "scripted", "pool = 4")
    for group in "ab":
        home.send("in", numbered(3000) + ["await go"] + numbered(3000), "--group", group)
    home.send("in", numbered(3000), "--group", "c")
    assert len(home.receive("out", 9000)) == 9000
    (home.path / "go").touch()
    outputs(home, 6002)


def test_read_ahead_is_taken_back_from_behind_a_slow_call(home):
    serve(home, "scripted", "pool = 1\nordered = false")
    home.send("in", numbered(5000) + ["await go"] + numbered(5000, "n"))
    home.receive("out", 5000)
    wait_for(lambda: next(queue for queue in home.status()["queues"] if queue["name"] == "in")["in_flight"] == 1)
    home.send("in", ["urgent"], "--priority", "9")
    (home.path / "go").touch()
    received = home.receive_json("out", 5002)
    assert [output["body"] for output in received if output["properties"]["delivery"] != 1] == []
    assert [output["body"] for output in received[:2]] == ["await go", "urgent"]


def test_a_pause_lets_no_more_calls_start(home):
    serve(home, "scripted", "pool = 1")
    home.send("in", numbered(2000) + ["await go"] + numbered(2000, "n"))
    home.receive("out", 2000)
    await_handler(home, "scripted", busy=1)
    home.run("pause", "scripted")
    (home.path / "go").touch()
    await_handler(home, "scripted", state="paused", committed=2001, busy=0)
    assert home.depth("in") == 2000
    home.run("resume", "scripted")
    assert outputs(home, 2001) == ["await go"] + numbered(2000, "n")


def test_a_message_that_expires_before_its_turn_is_not_handled(home):
    serve(home, "scripted", "pool = 1")
    home.send("in", ["await go"])
    await_handler(home, "scripted", busy=1)
    home.send("in", ["stale"], "--ttl", "20ms")
    assert dead_letters(home, 1)[0][0] == "stale"
    (home.path / "go").touch()
    assert outputs(home, 1) == ["await go"]


def test_messages_far_larger_than_a_ring_pass_whole(home, tmp_path):
    serve(home, "relay", "pool = 2")
    for size in (64 << 20, (1 << 20) - 40, 3 << 20):
        body = os.urandom(size // 2).hex()
        (tmp_path / "body").write_text(body)
        home.run("send", "in", "--file", tmp_path / "body")
        [received] = outputs(home, 1)
        assert hashlib.sha1(received.encode()).digest() == hashlib.sha1(body.encode()).digest()


@pytest.mark.skipif(not CAN_BE_IDLE, reason=NEVER_IDLE)
def test_an_idle_worker_never_wakes(home):
    serve(home, "relay")
    home.send("in", numbered(1000))
    outputs(home, 1000)
    worker = deployment(home, "relay")["pid"]

    def stays_asleep():
        before = context_switches(worker)
        time.sleep(0.3)
        return context_switches(worker) == before

    wait_for(stays_asleep, "the worker to stay asleep", patience=20)
