"""Loads that take a size. Each checks that it works and returns its figures, which may grow only in proportion."""
import json
import os
import signal
import subprocess
import time
from collections.abc import Iterable, Iterator

from soak.bare_stomp import BareStomp, dial, frame
from soak.gauges import MIB, Figures, await_stillness, memory_mib, peak_mib, timed
from support.handlers import descriptor, serve
from support.home import SANITIZERS, Home, wait_for

PATIENCE = 1800  # seconds, for a whole load
BODY_BYTES = 256


def pour(home: Home, destination: str, lines: Iterable[str], *options: str) -> None:
    """Sends what is too much to hold in memory."""
    command = home.command("send", destination, "--lines", "-", *options)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as sender:
        sender.stdin.writelines(lines)
        complaint = sender.communicate()[1]
    assert sender.returncode == 0, complaint


def take(home: Home, queue: str, count: int, *options: str) -> Iterator[str]:
    """Yields all that the queue holds, which must be `count` messages."""
    command = home.command("receive", queue, "--count", count, "--timeout", "2m", *options)
    taken = 0
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as receiver:
        for taken, line in enumerate(receiver.stdout, 1):
            yield line
    assert (receiver.returncode, taken, home.depth(queue)) == (0, count, 0)


def numbered_lines(count: int, size: int = BODY_BYTES) -> Iterator[str]:
    padding = "." * (size - 10) + "\n"
    return (f"{number:010}{padding}" for number in range(count))


def check_holds_in_order(home: Home, queue: str, count: int) -> None:
    for found, wanted in zip(take(home, queue, count), numbered_lines(count), strict=True):
        assert found == wanted


def hold_relay(home: Home, keys: str = "", settings: str = "") -> None:
    serve(home, "relay", keys, settings)
    home.run("pause", "relay")


def drain(home: Home, count: int) -> None:
    """Lets the paused relay run. It asks for status seldom while far from the end, so as not to disturb it."""
    home.run("resume", "relay")
    deadline = time.monotonic() + PATIENCE
    while left := home.depth("in"):
        assert time.monotonic() < deadline, f"{left} of {count} messages are still waiting"
        time.sleep(max(left / 5e6, 0.01))


def backlog(home: Home, count: int) -> Figures:
    """Waiting messages, drained in order through a handler."""
    figures: Figures = {}
    hold_relay(home, "pool = 1")
    at_rest = memory_mib(home.process.pid)
    with timed(home, figures, "send"):
        pour(home, "in", numbered_lines(count))
    figures["memory MiB"] = memory_mib(home.process.pid)
    allowed = at_rest + (home.status()["memory"]["limit"] + 64 * count) / MIB
    if not SANITIZERS:  # their shadow memory and allocators would be measured too
        assert figures["memory MiB"] <= allowed, f"{figures['memory MiB']:.0f} MiB is over {allowed:.0f} MiB"
    with timed(home, figures, "drain"):
        drain(home, count)
    figures["peak MiB"] = peak_mib(home)
    check_holds_in_order(home, "out", count)
    return figures


def restart(home: Home, count: int) -> Figures:
    """From starting the process to the answer of `roost status`, on waiting messages."""
    figures: Figures = {}
    home.start()
    pour(home, "in", numbered_lines(count))
    for step, how in ("after kill -9", signal.SIGKILL), ("after a stop", signal.SIGTERM):
        home.stop(how)
        began = time.monotonic()
        home.start()
        figures[f"{step} s"] = time.monotonic() - began
        assert home.depth("in") == count
    check_holds_in_order(home, "in", count)
    return figures


def connections(home: Home, count: int) -> Figures:
    """Each consumes from one shared queue, sends to it, and is dealt one message."""
    figures: Figures = {}
    home.listen("stomp").start()
    with timed(home, figures, "connect"):
        clients = [BareStomp(home) for _ in range(count)]
        for client in clients:
            client.request("SUBSCRIBE", {"destination": "work", "id": 0, "ack": "client", "activemq.prefetchSize": 1})
    await_stillness(home, 1)
    with timed(home, figures, "exchange"):
        for number, client in enumerate(clients):
            client.write([frame("SEND", {"destination": "work"}, str(number))])
        dealt = [client.expect("MESSAGE") for client in clients]
        for client, message in zip(clients, dealt):
            client.request("ACK", {"id": message.headers["ack"]})
    assert sorted(int(message.body) for message in dealt) == list(range(count)) and home.depth("work") == 0
    with timed(home, figures, "close"):
        for client in clients:
            client.close()
        wait_for(lambda: home.status()["connections"] == 1, "the connections to end")
    return figures | {"peak MiB": peak_mib(home)}


def queues(home: Home, count: int) -> Figures:
    """Each gets two messages, which outlast a crash. Its own consumer takes one, and a wildcard consumer the other."""
    figures: Figures = {}
    home.listen("stomp").start()
    client = BareStomp(home)
    with timed(home, figures, "send"):
        client.write(frame("SEND", {"destination": f"q.{number}", "for": taker}, str(number))
                     for taker in ("own", "wildcard") for number in range(count))
        client.request("DISCONNECT", {})
    home.kill()
    home.start()
    with timed(home, figures, "status"):
        assert [queue["depth"] for queue in home.status()["queues"]] == [2] * count
    client = BareStomp(home)
    with timed(home, figures, "receive"):
        for number in range(count):
            client.write([frame("SUBSCRIBE", {"destination": f"q.{number}", "id": number, "selector": "for = 'own'"})])
            assert client.expect("MESSAGE").body == str(number)
        assert sorted(map(int, home.receive("q.>", count))) == list(range(count))
    await_stillness(home, 1)
    return figures | {"peak MiB": peak_mib(home)}


def subscribers(home: Home, count: int, messages: int = 200) -> Figures:
    """Durable subscribers to one topic, each on its own connection, get every message in order."""
    figures: Figures = {}
    home.listen("stomp").start()
    clients = [BareStomp(home, {"client-id": number}) for number in range(count)]
    for client in clients:
        client.request("SUBSCRIBE", {"destination": "/topic/news", "id": 0, "activemq.subscriptionName": "news"})
    await_stillness(home, 1)
    with timed(home, figures, "deliver"):
        pour(home, "topic://news", numbered_lines(messages))
        for client in clients:
            assert [int(client.expect("MESSAGE").body[:10]) for _ in range(messages)] == list(range(messages))
        wait_for(lambda: home.status()["totals"]["depth"] == 0, "the subscriptions to empty")
    return figures | {"peak MiB": peak_mib(home)}


def libraries(home: Home, count: int, messages: int = 1000) -> Figures:
    """A chain of libraries, each with a worker, passes messages from end to end."""
    figures: Figures = {}
    for number in range(count):
        link = descriptor(f"link{number}", f'use = "relay"\nqueue = "q{number}"\npool = 1', f'to = "q{number + 1}"')
        home.install("relay", "[handler.relay]\nenabled = false\n" + link, library=f"link{number}")
    began = time.monotonic()
    home.start()
    wait_for(lambda: [entry["state"] for entry in home.status()["deployments"]] == ["running"] * count, "them all")
    figures["start s"] = time.monotonic() - began
    with timed(home, figures, "relay"):
        pour(home, "q0", numbered_lines(messages))
        check_holds_in_order(home, f"q{count}", messages)
    await_stillness(home, 1)
    figures["peak MiB"] = peak_mib(home)
    assert home.stop() == 0
    return figures


def groups(home: Home, count: int) -> Figures:
    """Each group has two messages, all waiting at once, and a counter in a handler's state."""
    figures: Figures = {}
    hold_relay(home, settings="count = true")
    with timed(home, figures, "send"):
        pour(home, "in", (f'{{"group":"g{group}","body":"{turn}"}}\n' for turn in (1, 2) for group in range(count)),
             "--json")
    with timed(home, figures, "handle"):
        drain(home, 2 * count)
    assert home.handler("relay")["state_groups"] == count
    with timed(home, figures, "receive"):
        for message in map(json.loads, take(home, "out", 2 * count, "--json")):
            assert message["properties"]["count"] == int(message["body"])
    await_stillness(home, 1)
    return figures | {"peak MiB": peak_mib(home)}


def delayed(home: Home, count: int) -> Figures:
    """That many wait for an hour, through a crash, while as many again come due."""
    figures: Figures = {}
    home.start()
    with timed(home, figures, "send"):
        pour(home, "later", numbered_lines(count), "--delay", "1h")
    home.kill()
    home.start()
    await_stillness(home, 1)
    with timed(home, figures, "come due"):
        pour(home, "soon", numbered_lines(count), "--delay", "1s")
        check_holds_in_order(home, "soon", count)
    assert next(queue["delayed"] for queue in home.status()["queues"] if queue["name"] == "later") == count
    return figures | {"peak MiB": peak_mib(home)}


def needle(home: Home, count: int) -> Figures:
    """A selector's only match, and an urgent message, stand behind that many that are paged out."""
    figures: Figures = {}
    home.configure('[limits]\nmemory = "8MiB"')
    pour(home.start(), "hay", numbered_lines(count), "--property", "kind=hay")
    home.run("send", "hay", "wanted", "--property", "kind=needle")
    home.run("send", "hay", "urgent", "--priority", 9)
    with timed(home, figures, "priority"):
        assert home.receive("hay", 1) == ["urgent"]
    with timed(home, figures, "selector"):
        assert home.receive("hay", 1, "--selector", "kind = 'needle'") == ["wanted"]
    return figures


def expiry(home: Home, count: int) -> Figures:
    """That many expire with no consumer. Their dead letters are listed and browsed, half purged and half replayed."""
    figures: Figures = {}
    home.start()
    with timed(home, figures, "expire"):
        for half in ("purged", "replayed"):
            pour(home, "in", numbered_lines(count // 2), "--ttl", "1s", "--type", half)
        wait_for(lambda: home.depth("DLQ.in") == count, "them all to expire", PATIENCE)
    with timed(home, figures, "list"):
        assert "expired" in home.run("dead", "list").stdout
    with timed(home, figures, "browse"):
        assert len(home.browse("DLQ.in", "--selector", "JMSType = 'purged'")) == count // 2
    with timed(home, figures, "purge"):
        home.run("dead", "purge", "DLQ.in", "--selector", "JMSType = 'purged'", "--yes")
    with timed(home, figures, "replay"):
        home.run("dead", "replay", "DLQ.in")
    check_holds_in_order(home, "in", count // 2)
    return figures | {"peak MiB": peak_mib(home)}


def large(home: Home, size: int, messages: int = 8) -> Figures:
    """Messages of that many bytes pass through a handler, and are read back after a crash."""
    figures: Figures = {}
    body = os.urandom(size)
    hold_relay(home)
    with timed(home, figures, "send"):
        for _ in range(messages):
            home.run("send", "in", "--file", "-", "--bytes", input=body, text=False)
    with timed(home, figures, "relay"):
        drain(home, messages)
    figures["peak MiB"] = peak_mib(home)
    home.kill()
    home.start()
    for _ in range(messages):
        assert home.run("receive", "out", "--count", 1, text=False).stdout == body + b"\n"
    assert home.depth("out") == 0
    return figures


def stuck_clients(home: Home, count: int, messages: int = 20_000) -> Figures:
    """That many each never log in, never read, and never commit, while another client works."""
    figures: Figures = {}
    home.listen("stomp", more='[limits]\nsubscriber_backlog = "1MiB"\nhandshake_timeout = "3s"').start()
    silent = [dial(home) for _ in range(count)]
    deaf, undecided = [BareStomp(home) for _ in range(count)], [BareStomp(home) for _ in range(count)]
    for client in deaf:
        client.request("SUBSCRIBE", {"destination": "/topic/news", "id": 0, "ack": "client"})
    for client in undecided:
        client.request("BEGIN", {"transaction": "t"})
        client.request("SEND", {"destination": "work", "transaction": "t"}, "never committed")
    with timed(home, figures, "work"):
        pour(home, "topic://news,queue://work", numbered_lines(messages))
        check_holds_in_order(home, "work", messages)
    wait_for(lambda: not home.status()["subscriptions"], "the subscribers that fell behind to be dropped")
    for connection in silent:
        while connection.recv(1 << 16):
            pass
    return figures | {"peak MiB": peak_mib(home)}
