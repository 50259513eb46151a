"""A handler cannot take the container down, and a death costs only the guilty message."""
import os
import signal
import time
from contextlib import contextmanager

import pytest

from soak.gauges import cpu_seconds
from support.handlers import (await_handler, dead_letters, deployment, descriptor, is_alive, numbered, outputs, serve,
                              settle)
from support.home import plugin, wait_for
from support.stomp_client import StompClient

FAULTS = {
    "throw oops": ["oops"],
    "throw-int": ["int"],
    "segfault": ["SIGSEGV", "writeThroughNull", "Scripted::onMessage"],
    "segfault-elsewhere": ["SIGSEGV", "writeThroughNull"],
    "overflow": ["SIGSEGV", "recurse"],
    "abort": ["SIGABRT", "Scripted::onMessage"],
    "exit 0": ["exited with status 0", "Scripted::onMessage"],
    "sigkill": ["SIGKILL"],
    "loop": ["timeout of 1s", "Scripted::onMessage"],
    "block": ["timeout of 1s", "pause"],
    "leak-on": ["memory_limit"],
    "scribble 0": ["overwrote its shared memory"],
    "scribble 255": ["overwrote its shared memory"],
    "scribble-deliveries": ["SIGSEGV", "scribble"],
}
GOOD = [f"nap {number}" for number in range(3000)] + ["flood 20000", "fork"]


@contextmanager
def busy_bystanders(home):
    """Another library works for a client throughout, and neither may notice what happens to `scripted`."""
    home.listen("stomp")
    worker = serve(home, "relay", 'queue = "other"\nrate_limit = "1000/s"', 'to = "other.out"')["pid"]
    client = StompClient(home.ports["stomp"]).subscribe("/queue/other.out")
    bodies = numbered(700)
    yield lambda: home.send("other", bodies)
    client.send("/queue/other", "still here")
    assert sorted(client.bodies(len(bodies) + 1)) == sorted([*bodies, "still here"])
    assert deployment(home, "relay")["pid"] == worker and home.handler("relay")["failed"] == 0
    client.disconnect()


def reason_of_only_dead_letter(home, guilty):
    home.send("in", GOOD[:1500] + [guilty] + GOOD[1500:])
    assert sorted(outputs(home, len(GOOD))) == sorted(GOOD)
    [(body, attempts, reason)] = dead_letters(home, 1)
    assert (body, attempts, home.depth("DLQ.in")) == (guilty, 1, 0)
    return reason


def stop_promptly(home):
    """For a drain_timeout of under a second. The default is 30 s."""
    began = time.monotonic()
    assert home.stop() == 0 and time.monotonic() - began < 10


@pytest.mark.parametrize("fault", FAULTS)
def test_only_the_guilty_message_is_dead_lettered(home, fault):
    timeout = 'timeout = "1s"' if fault in ("loop", "block") else ""
    memory_limit = 'memory_limit = "96MiB"' if fault == "leak-on" else ""
    with busy_bystanders(home) as start_them:
        serve(home, "scripted", f"attempts = 1\npool = 8\n{timeout}", top=memory_limit)
        start_them()
        reason = reason_of_only_dead_letter(home, fault)
    assert [part for part in FAULTS[fault] if part not in reason] == [], reason


@pytest.mark.parametrize("part", ["constructor", "destructor"])
@pytest.mark.parametrize("fault", ["segfault", "block"])
def test_a_bad_constructor_or_destructor_in_a_busy_pool_costs_no_message_anything(home, part, fault):
    with busy_bystanders(home) as start_them:
        serve(home, "scripted", 'attempts = 1\npool = 8\nstart_timeout = "1s"', f'{part} = "once fuse {fault}"')
        (home.path / "fuse").touch()
        start_them()
        assert "oops" in reason_of_only_dead_letter(home, "throw oops")  # which ends its instance
        wait_for(lambda: any(f"{part} of scripted" in error["reason"] for error in home.handler("scripted")["errors"]))
    assert home.depth("DLQ.in") == 0


def test_a_kill_from_outside_in_a_busy_pool_costs_no_message_anything(home):
    sent = ["await go"] * 2 + GOOD  # so that no call is running alone, which would be charged
    with busy_bystanders(home) as start_them:
        worker = serve(home, "scripted", "attempts = 1\npool = 8")["pid"]
        start_them()
        home.send("in", sent)
        wait_for(lambda: home.depth("out") > 0)
        os.kill(worker, signal.SIGKILL)
        wait_for(lambda: deployment(home, "scripted")["restarts"] == 1)
        (home.path / "go").touch()
        assert sorted(outputs(home, len(sent))) == sorted(sent)
    assert home.depth("DLQ.in") == 0


def test_each_death_costs_one_attempt_and_keeps_the_order(home):
    serve(home, "scripted", 'pool = 1\nattempts = 3\nretry_delay = "1ms"', "count = true")
    bodies = numbered(1000) + ["sigkill"] + numbered(1000, "n")
    home.send("in", bodies, "--property", "until=3")
    received = home.receive_json("out", len(bodies))
    assert [(output["body"], output["properties"]["count"]) for output in received] == list(zip(bodies, range(1, 2002)))
    assert [output["properties"]["delivery"] for output in received] == [1] * 1000 + [3] + [1] * 1000


def test_a_kill_from_outside_with_several_calls_running_charges_none(home):
    worker = serve(home, "scripted", "attempts = 1\npool = 4")["pid"]
    home.send("in", ["await go"] * 4)
    await_handler(home, "scripted", busy=4)
    os.kill(worker, signal.SIGKILL)
    wait_for(lambda: deployment(home, "scripted")["restarts"] == 1)
    (home.path / "go").touch()
    assert [output["properties"]["delivery"] for output in home.receive_json("out", 4)] == [2] * 4
    assert home.depth("DLQ.in") == 0


def test_a_crash_is_not_charged_to_another_handler_of_the_library(home):
    serve(home, "scripted", 'attempts = 1\n[handler.twin]\nuse = "scripted"\nqueue = "twin"\nattempts = 1')
    home.send("twin", ["await go"], "--property", "until=2")
    await_handler(home, "twin", busy=1)
    home.send("in", ["sigkill"])
    assert dead_letters(home, 1)[0][:2] == ("sigkill", 1)
    assert outputs(home, 1, source="twin") == ["await go"]


def test_a_crash_left_behind_by_a_finished_call_is_not_charged_to_the_running_one(home):
    serve(home, "scripted", "attempts = 1\npool = 1")
    home.send("in", ["segfault-when fuse", "await go"], "--property", "until=2")
    await_handler(home, "scripted", committed=1, busy=1)
    (home.path / "fuse").touch()
    assert outputs(home, 2) == ["segfault-when fuse", "await go"]


def test_a_slow_leak_replaces_the_worker_at_no_cost(home):
    serve(home, "scripted", "attempts = 1\npool = 2", top='memory_limit = "128MiB"')
    home.send("in", ["leak 8"] * 20)
    wait_for(lambda: deployment(home, "scripted")["restarts"] >= 1)
    outputs(home, 20)
    assert home.depth("DLQ.in") == 0


def test_a_forked_child_commits_nothing_and_ends_with_the_worker(home):
    serve(home, "scripted", "attempts = 1")
    home.send("in", ["fork", "fork-linger child"])
    assert sorted(outputs(home, 2)) == ["fork", "fork-linger child"]
    processes = [int((home.path / "child").read_text()), deployment(home, "scripted")["pid"]]
    assert all(map(is_alive, processes))
    home.kill()
    wait_for(lambda: not any(map(is_alive, processes)), "the worker and its child to end")


@pytest.mark.parametrize("command, reason", [("segfault", "in the constructor of scripted"),
                                             ("block", "constructor of scripted did not return within 300ms")])
def test_a_constructor_that_crashes_or_hangs_fails_the_deployment(home, command, reason):
    home.start()
    home.install("scripted", descriptor("scripted", 'start_timeout = "300ms"' * (command == "block"),
                                        f'constructor = "{command}"'))
    failed = settle(home, "scripted")
    assert failed["state"] == "failed" and reason in failed["error"]


@pytest.mark.parametrize("command", ["abort", "block"])
def test_a_destructor_that_crashes_or_hangs_costs_no_message_anything(home, command):
    home.configure('[limits]\ndrain_timeout = "300ms"')
    serve(home, "scripted", 'attempts = 1\npool = 1\nstart_timeout = "1s"', f'destructor = "{command}"')
    home.send("in", ["throw once"] + numbered(100))
    assert outputs(home, 100) == numbered(100)
    assert home.depth("DLQ.in") == 1
    assert "destructor of scripted" in home.handler("scripted")["errors"][0]["reason"]
    stop_promptly(home)


def test_a_destructor_that_hangs_as_an_idle_instance_retires_is_noticed(home):
    serve(home, "scripted", 'pool = 2\nidle_timeout = "500ms"\nstart_timeout = "1s"', 'destructor = "once fuse loop"')
    (home.path / "fuse").touch()
    home.send("in", ["meet 2"] * 2)
    outputs(home, 2)
    [error] = wait_for(lambda: home.handler("scripted")["errors"])
    assert "destructor of scripted did not return" in error["reason"]


def test_output_is_logged_and_a_flood_is_cut_short(home):
    serve(home, "scripted", "pool = 1")
    home.send("in", ["print plain words", "flood 200000"])
    outputs(home, 2)
    assert home.stop() == 0
    log = home.log()
    assert "plain words" in log and "lines of output" in log
    assert log.count("flood line") < 20_000


def test_a_handler_that_always_fails_floods_neither_log_nor_processes(home):
    serve(home, "scripted", "attempts = 1")
    home.send("in", ["throw again"] * 3000)
    wait_for(lambda: home.depth("DLQ.in") == 3000)
    assert home.log().count("again") < 300
    home.send("in", ["sigkill"] * 1000)
    time.sleep(1)
    assert 1 <= wait_for(lambda: deployment(home, "scripted")["restarts"]) < 25


@pytest.mark.parametrize("fault", ["throw again", "unavailable", "sigkill"])
def test_a_handler_that_fails_for_ever_leaves_the_cpu_mostly_idle(home, fault):
    serve(home, "scripted", 'attempts = "unlimited"')
    home.send("in", [fault] * 20)
    wait_for(lambda: home.handler("scripted")["errors"])
    before = cpu_seconds(home)
    time.sleep(2)
    assert cpu_seconds(home) - before < 1 and home.depth("in") == 20


@pytest.mark.parametrize("frozen", [False, True])
def test_a_stop_ends_by_its_deadline_and_costs_no_attempt(home, frozen):
    home.configure('[limits]\ndrain_timeout = "200ms"')
    worker = serve(home, "scripted", "attempts = 1")["pid"]
    home.send("in", ["await go"])
    await_handler(home, "scripted", busy=1)
    if frozen:
        os.kill(worker, signal.SIGSTOP)
    stop_promptly(home)
    assert not is_alive(worker)
    (home.path / "go").touch()
    assert outputs(home.start(), 1) == ["await go"]


def test_a_plugin_built_with_asan_deploys_as_it_is(home, monkeypatch):
    try:
        plugin("scripted_asan")
    except FileNotFoundError:
        pytest.skip("a ThreadSanitizer build cannot hold it")
    monkeypatch.delenv("ASAN_OPTIONS", raising=False)  # this report is wanted, and in the log
    serve(home, "scripted_asan", "attempts = 1\npool = 1")
    home.send("in", ["before", "use-after-free", "after"])
    assert outputs(home, 2) == ["before", "after"]
    reason = dead_letters(home, 1)[0][2]
    assert "heap-use-after-free" in reason and "useAfterFree" in reason
    assert home.stop() == 0 and home.log().count("ERROR: AddressSanitizer") == 1
