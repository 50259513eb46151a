"""What each way of ending a call does to its message."""
import time

import pytest

from support.handlers import await_handler, dead_letters, numbered, outputs, serve
from support.home import wait_for

QUICK = 'retry_delay = "5ms"\nretry_delay_max = "20ms"\n'


def test_a_throw_rolls_back_and_retries_on_a_fresh_instance(home):
    serve(home, "scripted", QUICK + "pool = 1")
    home.send("in", ["first", "throw oops"], "--property", "until=3")
    first, retried = home.receive_json("out", 2)
    assert (retried["body"], retried["properties"]["delivery"]) == ("throw oops", 3)
    assert retried["properties"]["instance"] == first["properties"]["instance"] + 2
    assert home.depth("out") == 0
    handler = home.handler("scripted")
    assert (handler["committed"], handler["failed"], handler["counters"]) == (2, 2, {"calls": 4})
    assert handler["call_seconds"]["count"] == 4
    assert "oops" in handler["errors"][0]["reason"] and handler["errors"][0]["message_id"]


def test_rollback_and_retry_after_keep_the_instance(home):
    serve(home, "scripted", QUICK + "pool = 1")
    home.send("in", ["rollback", "retry-after 300ms"], "--property", "until=2")
    first, second = home.receive_json("out", 2)
    assert first["properties"] == second["properties"] == {"instance": 1, "delivery": 2}
    assert second["timestamp"] - first["timestamp"] >= 299


def test_a_message_is_dead_lettered_when_rejected_or_out_of_attempts(home):
    serve(home, "scripted", QUICK + "attempts = 3")
    home.send("in", ["throw 坏了", "throw-int", "rollback", "reject no such account", "fine"])
    letters = {body: (attempts, reason) for body, attempts, reason in dead_letters(home, 4)}
    assert {body: attempts for body, (attempts, _) in letters.items()} == {
        "throw 坏了": 3, "throw-int": 3, "rollback": 3, "reject no such account": 1}
    assert "坏了" in letters["throw 坏了"][1]
    assert "int" in letters["throw-int"][1]
    assert letters["reject no such account"][1] == "no such account"
    assert outputs(home, 1) == ["fine"]


def test_a_commit_that_the_broker_refuses_is_dead_lettered_with_its_state_undone(home):
    serve(home, "scripted", "pool = 1", "count = true")
    home.send("in", numbered(200) + ["send queue://bad.*"] + numbered(200, "n"))
    assert [output["properties"]["count"] for output in home.receive_json("out", 400)] == list(range(1, 401))
    [(body, _, reason)] = dead_letters(home, 1)
    assert body == "send queue://bad.*" and "bad.*" in reason


def test_a_retry_holds_back_an_ordered_handler_and_steps_aside_otherwise(home):
    bodies = numbered(500) + ["retry-after 500ms"] + numbered(500, "n")
    serve(home, "scripted", "ordered = true")
    home.send("in", bodies, "--property", "until=2")
    received = home.receive_json("out", len(bodies))
    assert [output["body"] for output in received] == bodies
    assert [output["body"] for output in received if output["properties"]["delivery"] > 1] == ["retry-after 500ms"]

    serve(home, "scripted", "pool = 1\nordered = false")
    home.send("in", ["retry-after 1h", "next"])
    assert home.receive("out", 1) == ["next"]


def test_unavailable_suspends_at_no_cost_and_probes_until_a_call_succeeds(home):
    (home.path / "down").touch()
    serve(home, "scripted", QUICK + "attempts = 1")
    home.send("in", ["unavailable-if down"] * 300)
    assert "the database is down" in await_handler(home, "scripted", state="suspended")["reason"]
    calls = home.handler("scripted")["counters"]["calls"]
    wait_for(lambda: home.handler("scripted")["counters"]["calls"] >= calls + 5, "probes")
    assert home.depth("in") == 300
    (home.path / "down").unlink()
    outputs(home, 300)
    assert home.depth("DLQ.in") == 0 and home.handler("scripted")["state"] == "running"


def test_suspend_after_takes_failures_in_a_row_for_an_outage(home):
    (home.path / "down").touch()
    serve(home, "scripted", QUICK + "attempts = 1\nsuspend_after = 3\npool = 1\nordered = false")
    home.send("in", ["throw-if down"] * 100)
    assert "3 messages in a row" in await_handler(home, "scripted", state="suspended")["reason"]
    (home.path / "down").unlink()
    outputs(home, 98)
    assert home.depth("DLQ.in") == 2


def test_suspend_after_gets_past_a_run_of_bad_messages(home):
    serve(home, "scripted", QUICK + "attempts = 1\nsuspend_after = 2\npool = 1\nordered = false")
    home.send("in", ["throw bad"] * 5 + ["good"])
    assert home.receive("out", 1) == ["good"]


def test_a_constructor_that_fails_later_is_retried_at_no_cost(home):
    (home.path / "cured").touch()
    serve(home, "scripted", "attempts = 1\npool = 1", 'constructor = "throw no connection"')
    (home.path / "cured").unlink()
    home.send("in", ["throw first", "second"])
    assert "no connection" in await_handler(home, "scripted", state="suspended")["reason"]
    (home.path / "cured").touch()
    assert outputs(home, 1) == ["second"]
    assert [body for body, _, _ in dead_letters(home, 1)] == ["throw first"]


def test_a_constructor_that_is_unavailable_deploys_suspended(home):
    serve(home, "scripted", settings='constructor = "unavailable not yet"')
    home.send("in", ["waiting"])
    assert "not yet" in await_handler(home, "scripted", state="suspended")["reason"]
    (home.path / "cured").touch()
    assert outputs(home, 1) == ["waiting"]


def test_rate_limit_spaces_the_calls(home):
    serve(home, "scripted", 'rate_limit = "50/s"')
    started = time.monotonic()
    home.send("in", numbered(26))
    outputs(home, 26)
    assert time.monotonic() - started >= 0.5


@pytest.mark.parametrize("command", ["log hello", "reject hello"])
def test_log_lines_carry_the_message_and_its_trace(home, command):
    trace = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
    serve(home, "scripted")
    home.send("in", [command], "--property", f"traceparent={trace}")
    line = wait_for(lambda: next((line for line in home.log().splitlines() if "hello" in line), None))
    assert trace in line and "scripted" in line and "ID:" in line


def test_a_commit_that_does_not_fit_waits_in_order_and_says_so(home):
    home.configure('[destination.out]\nmax_size = "16KiB"')
    serve(home, "relay", "pool = 1\nattempts = 1")
    bodies = numbered(3000)
    home.send("in", bodies)
    assert "out" in await_handler(home, "relay", state="blocked")["reason"]
    serve(home, "relay", "pool = 1\nattempts = 2")
    await_handler(home, "relay", state="blocked")
    assert outputs(home, len(bodies)) == bodies
    assert home.handler("relay")["failed"] == 0 and "drain_timeout" not in home.log()
