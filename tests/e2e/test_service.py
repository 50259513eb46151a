"""The container as a service: starting, signals, systemd, the log, and the bounds on connections."""
import grp
import json
import os
import signal
import socket
import stat
import time

import pytest

from support.admin_api import Api, connect, read_to_end
from support.handlers import await_handler, context_switches, serve
from support.home import PATIENCE, wait_for
from support.sanitizers import CAN_BE_IDLE, NEVER_IDLE

STOMP_CONNECT = b"CONNECT\naccept-version:1.2\nhost:h\n\n\0"


def refusal(home):
    result = home.run("run", check=False)
    assert result.returncode == 1
    return result.stderr


def reload(home, expected):
    seen = home.log().count(expected)
    home.process.send_signal(signal.SIGHUP)
    wait_for(lambda: home.log().count(expected) > seen, expected)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_exits_zero_and_keeps_the_messages(home, how):
    home.start().send("q", ["kept"])
    assert home.stop(how) == 0
    assert not (home.path / "roost.sock").exists()
    assert home.start().browse("q") == ["kept"]
    assert "did not stop cleanly" not in home.log()


def test_a_stop_waits_for_a_running_call_and_a_second_signal_does_not(home):
    serve(home, "scripted")
    home.send("in", ["await never"])
    await_handler(home, "scripted", busy=1)
    home.process.terminate()
    wait_for(lambda: Api(home).get("/healthz").status == 503)
    assert home.status()["stopping"]
    assert home.stop() == 0
    assert "stopping now" in home.log()
    (home.path / "never").touch()
    assert home.start().receive("out", 1) == ["await never"]


def test_a_home_in_use_is_refused_and_goes_on_serving(home):
    home.start()
    assert "already in use" in refusal(home)
    assert home.status()["pid"] == home.process.pid


def test_a_folder_that_is_no_home_is_left_untouched(home):
    home.deploy_folder.rmdir()
    assert "deploy" in refusal(home)
    assert list(home.path.iterdir()) == []


def test_a_port_in_use_is_named(make_home):
    first, second = make_home().listen("stomp").start(), make_home()
    second.configure((first.path / "roost.toml").read_text())
    assert f"cannot listen on 127.0.0.1:{first.ports['stomp']}: Address already in use" in refusal(second)


def test_by_default_only_the_owner_can_get_in(home):
    (home.path / "data").mkdir(mode=0o777)
    home.start(umask=0)
    assert (mode(home.path / "data"), mode(home.path / "roost.sock")) == (0o700, 0o600)
    assert home.status()["listeners"] == []


def test_the_socket_can_be_shared_with_a_group(home):
    home.configure(f'[listen]\nsocket_group = "{grp.getgrgid(os.getgid()).gr_name}"')
    home.start()
    assert mode(home.path / "roost.sock") == 0o660
    home.stop()
    home.configure('[listen]\nsocket_group = "no-such-group"')
    assert 'there is no group "no-such-group"' in refusal(home)


def test_reload_applies_what_it_can_and_names_the_rest(home):
    home.start()
    home.listen("stomp", more='[limits]\nmessage_size = "1KiB"')
    reload(home, "reloaded the configuration")
    assert "applied limits.message_size" in home.log() and "needs a restart: listen.stomp" in home.log()
    assert home.run("send", "q", "x" * 2000, check=False).returncode == 1
    assert home.status()["listeners"] == []

    home.configure('[limits]\nmessage_sise = "1MiB"')
    reload(home, "the old configuration stays in force")
    assert "roost.toml:2" in home.log()
    assert home.run("send", "q", "x" * 2000, check=False).returncode == 1


def test_systemd_hears_of_readiness_reload_watchdog_and_stop(home):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(home.path / "notify"))
        manager.settimeout(PATIENCE)

        def hear(wanted):
            assert any(manager.recv(200).startswith(wanted) for _ in range(200))

        home.start(env={**os.environ, "NOTIFY_SOCKET": str(home.path / "notify"), "WATCHDOG_USEC": "900000"})
        hear(b"READY=1")
        hear(b"WATCHDOG=1")
        home.process.send_signal(signal.SIGHUP)
        hear(b"RELOADING=1\nMONOTONIC_USEC=")
        hear(b"READY=1")
        home.process.terminate()
        hear(b"STOPPING=1")


def test_json_log_lines_carry_the_handler_the_message_and_the_workers_output(home):
    home.configure('[log]\nformat = "json"')
    serve(home, "scripted", "attempts = 1")
    home.run("send", "in", 'throw two\n"lines" \x1b[31m 中')
    home.run("send", "in", "print from the worker")
    [letter] = home.receive_json("DLQ.in", 1)
    home.receive("out", 1)
    home.stop()
    lines = [json.loads(line) for line in home.log().split("\n")[:-1]]
    failure = next(line for line in lines if line.get("message_id") == letter["id"])
    assert failure["handler"] == "scripted" and "two" in failure["text"]
    assert any("from the worker" in line["text"] and line["library"] == "scripted" for line in lines)


def test_no_text_can_forge_a_log_line(home):
    serve(home, "scripted", "attempts = 1")
    home.run("send", "in", "throw \x1b[2J\r\u2028x\nforged")
    home.receive("DLQ.in", 1, "--json")
    assert all(line[:2] == "20" for line in home.log().splitlines()) and "\x1b" not in home.log()


@pytest.mark.skipif(not CAN_BE_IDLE, reason=NEVER_IDLE)
def test_idle_connections_cause_no_wake_ups(home):
    home.listen("stomp", more='[limits]\nhandshake_timeout = "1h"').start()
    clients = [connect(home, "stomp") for _ in range(200)]
    for client in clients:
        client.sendall(STOMP_CONNECT)
    assert all(client.recv(1000).startswith(b"CONNECTED") for client in clients)

    def sleeps():
        before = context_switches(home.process.pid)
        time.sleep(1.1)
        return context_switches(home.process.pid) == before

    wait_for(sleeps, "the container to sleep")


def test_a_client_that_never_finishes_its_handshake_is_closed(home):
    home.listen("openwire", "stomp", "http", more='[limits]\nhandshake_timeout = "1s"').start()
    clients = [connect(home, protocol) for protocol in home.ports]
    clients[-1].sendall(b"GET /healthz HTT")
    for client in clients:
        read_to_end(client)
    wait_for(lambda: home.status()["connections"] == 1)
    assert "its HTTP request took too long" in home.log()


def test_past_the_connection_limit_clients_are_refused_but_not_the_operator(home):
    home.listen("stomp", more='[limits]\nconnections = 2\nhandshake_timeout = "1h"').start()
    wait_for(lambda: home.status()["connections"] == 1)
    held = [connect(home, "stomp") for _ in range(2)]
    assert read_to_end(connect(home, "stomp")) == b""
    assert "limits.connections" in home.log()
    held.clear()
    wait_for(lambda: home.status()["connections"] == 1)


def test_an_acknowledgement_that_nobody_awaits_is_synced_too(home):
    home.listen("stomp").start().send("q", ["x"])
    client = connect(home, "stomp")
    client.sendall(STOMP_CONNECT + b"SUBSCRIBE\nid:0\ndestination:/queue/q\nack:client\n\n\0")
    with client.makefile("rb") as lines:
        acknowledgement = next(line for line in lines if line.startswith(b"ack:")).replace(b"ack:", b"id:")

    def syncs():
        return home.status()["disk"]["sync_seconds"]["count"]

    before = syncs()
    client.sendall(b"ACK\n" + acknowledgement + b"\n\0")
    wait_for(lambda: syncs() > before)
    home.kill()
    assert home.start().depth("q") == 0


def test_what_a_client_sent_before_closing_is_carried_out(home):
    home.listen("stomp").start()
    with connect(home, "stomp") as client:
        client.sendall(STOMP_CONNECT)
        client.recv(1000)
        client.sendall(b"SEND\ndestination:/queue/q\n\nbody\0" * 20_000)
    wait_for(lambda: home.depth("q") == 20_000)
