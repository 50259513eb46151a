"""Stops, kills and redeploys under load lose and repeat nothing."""
import random
import shutil
import signal
import subprocess
from collections import Counter

import pytest

from support.handlers import await_handler, deployment, descriptor, is_alive, numbered, outputs, serve, settle
from support.home import PATIENCE, plugin, wait_for


def test_each_output_appears_once_through_kills_at_random_moments(home):
    serve(home, "relay", "attempts = 1\npool = 2", 'copies = 2\nsleep = "1ms"')
    home.run("pause", "relay")
    bodies = numbered(3000)
    home.send("in", bodies)
    home.run("resume", "relay")
    choices = random.Random(1)
    for _ in range(8):
        target = home.depth("out") + choices.randrange(1, 400)
        wait_for(lambda: home.depth("out") >= target or home.depth("in") == 0)
        home.kill()
        home.start()
    received = Counter((output["body"], output["properties"]["copy"]) for output in home.receive_json("out", 6000))
    assert received == Counter((body, copy) for body in bodies for copy in (0, 1))
    assert home.depth("in") == home.depth("out") == home.depth("DLQ.in") == 0


@pytest.mark.parametrize("source, keys", [("in", ""), ("topic://prices", 'topic = "prices"'),
                                          ("topic://prices", 'topic = "prices"\ndurable = false')])
def test_copying_over_a_live_library_loses_and_repeats_nothing(home, source, keys):
    first = serve(home, "relay", keys + "\nattempts = 1")["version"]
    sender = subprocess.Popen(home.command("send", source, "--lines", "-"), stdin=subprocess.PIPE, text=True)
    sent = 0

    def feed():
        nonlocal sent
        sender.stdin.write("".join(f"{number}\n" for number in range(sent, sent + 2000)))
        sender.stdin.flush()
        sent += 2000
        return True

    wait_for(lambda: feed() and home.depth("out"))
    subprocess.run(["cp", plugin("relay_v2"), home.deploy_folder / "relay.so"], check=True)
    wait_for(lambda: feed() and deployment(home, "relay")["version"] != first)
    feed()
    sender.stdin.close()
    assert sender.wait(PATIENCE) == 0

    bodies = outputs(home, sent)
    assert sorted(int(body.removeprefix("v2:")) for body in bodies) == list(range(sent))
    assert "0" in bodies and f"v2:{sent - 1}" in bodies


def test_sigterm_under_load_dead_letters_nothing(home):
    serve(home, "relay", "attempts = 1", 'sleep = "2ms"')
    bodies = numbered(4000)
    home.send("in", bodies)
    wait_for(lambda: home.depth("out"))
    assert home.stop() == 0
    assert sorted(outputs(home.start(), len(bodies))) == sorted(bodies)
    assert home.depth("DLQ.in") == 0


def test_a_redeploy_waits_for_running_calls_and_asks_them_to_stop(home):
    old = serve(home, "scripted", "attempts = 1")["pid"]
    home.send("in", ["await go", "heed-stop"], "--property", "until=2")
    await_handler(home, "scripted", busy=2)
    (home.deploy_folder / "scripted.toml").write_text(descriptor("scripted", "attempts = 1\npool = 2"))
    await_handler(home, "scripted", state="draining", busy=1)
    (home.path / "go").touch()
    received = {output["body"]: output["properties"]["delivery"] for output in home.receive_json("out", 2)}
    assert received == {"await go": 1, "heed-stop": 2}
    wait_for(lambda: not is_alive(old))
    assert home.depth("DLQ.in") == 0


def test_each_broken_library_gets_its_own_reason_and_the_last_good_one_serves(home):
    good = serve(home, "relay")
    whole = plugin("relay_v2").read_bytes()
    cases = {
        "cut short": whole[:len(whole) * 85 // 100],
        "ELF": b"#!/bin/sh\n" * 50,
        "64": whole[:18] + (183 if whole[18] != 183 else 62).to_bytes(2, "little") + whole[20:],
        "roost_test_defined_nowhere": plugin("broken_missing_symbol").read_bytes(),
        "ROOST_HANDLER": plugin("broken_no_entry").read_bytes(),
        "no handler": plugin("broken_no_handler").read_bytes(),
        "ABI": plugin("broken_future_abi").read_bytes(),
        "SIGABRT": plugin("broken_crashes_on_load").read_bytes(),
    }
    for reason, contents in cases.items():
        (home.deploy_folder / "relay.so").write_bytes(contents)
        failed = wait_for(lambda: (found := deployment(home, "relay")) and reason in found["error"] and found, reason)
        assert (failed["state"], failed["version"], failed["pid"]) == ("failed", good["version"], good["pid"])
        assert reason in home.log()

    home.install("relay_v2", descriptor("relay", settings='copies = "many"'), library="relay")
    assert "constructor of relay threw" in settle(home, "relay")["error"]
    for _ in range(2):
        home.send("in", ["served"])
        assert outputs(home, 1) == ["served"]
        assert home.stop() == 0
        home.start()


@pytest.mark.parametrize("keys, reason", [('selector = "a ="', "column"),
                                          ('provider = "cluster"', "no provider named")])
def test_a_binding_that_cannot_work_fails_the_deployment(home, keys, reason):
    serve(home, "relay")
    home.install("relay", descriptor("relay", keys))
    assert reason in settle(home, "relay")["error"]
    home.send("in", ["served"])
    assert outputs(home, 1) == ["served"]


def test_two_libraries_cannot_claim_one_name(home):
    serve(home, "relay")
    home.install("relay_v2")
    assert "already belongs to relay.so" in settle(home, "relay_v2")["error"]
    home.run("undeploy", "relay")
    await_handler(home, "relay", library="relay_v2", state="running")
    home.send("in", ["hello"])
    assert outputs(home, 1) == ["v2:hello"]


def debugger(home, library):
    session = subprocess.Popen(home.command("debug", library), stdin=subprocess.DEVNULL, stderr=subprocess.PIPE,
                               text=True)
    assert "Taking messages" in session.stderr.readline()
    return session


def test_debug_takes_a_library_over_and_hands_it_back(home, tmp_path):
    serve(home, "relay", 'timeout = "5s"', 'to = "debugged"')
    session = debugger(home, shutil.copyfile(plugin("relay_v2"), tmp_path / "relay.so"))
    try:
        await_handler(home, "relay", version="debug")
        home.send("in", ["one"])
        assert outputs(home, 1, "debugged") == ["v2:one"]
    finally:
        session.send_signal(signal.SIGINT)
        session.communicate()
    home.send("in", ["two"])
    assert outputs(home, 1, "debugged") == ["two"]


def test_a_debugged_call_has_no_timeout_and_its_death_costs_nothing(home, tmp_path):
    home.start()
    (tmp_path / "scripted.toml").write_text(descriptor("scripted", 'timeout = "1ms"\nattempts = 1'))
    session = debugger(home, shutil.copyfile(plugin("scripted"), tmp_path / "scripted.so"))
    try:
        home.send("in", ["await go"])
        await_handler(home, "scripted", busy=1)
        home.run("receive", "out", "--timeout", "200ms", check=False)
        (home.path / "go").touch()
        assert outputs(home, 1) == ["await go"]
        home.send("in", ["sigkill"])
        assert session.wait(PATIENCE) == -signal.SIGKILL
    finally:
        session.kill()
        session.communicate()
    wait_for(lambda: home.handler("scripted") is None)
    assert (home.depth("in"), home.depth("DLQ.in")) == (1, 0)
