"""Long runs that must lose nothing, repeat nothing, and end using no more than they did once warm."""
import json
import os
import random
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress

from soak.bare_stomp import BareStomp
from soak.gauges import Figures, descriptors, disk_mib, memory_mib, processes
from support.handlers import dead_letters, deployment, descriptor, numbered, outputs, serve, settle
from support.home import SANITIZERS, Home, wait_for

# Caches and the journal's dead space fill up to their limits first, so these are small enough to be reached early.
LIMITS = '[limits]\nmemory = "8MiB"\ndisk = "64MiB"\ndedup_window = "20s"\n'
TOLERANCE = {"memory MiB": 8, "descriptors": 8, "processes": 1, "disk MiB": 8}


def usage(home: Home) -> Figures:
    pid = home.process.pid
    return {"memory MiB": memory_mib(pid), "descriptors": descriptors(pid), "processes": len(processes(home)),
            "disk MiB": disk_mib(home.path / "data")}


def check_level(samples: list[Figures]) -> Figures:
    """Compares the peaks of the second and last quarters of one process's life; the first is for warming up."""
    quarter = max(len(samples) // 4, 1)
    figures: Figures = {}
    for name, tolerance in TOLERANCE.items():
        early = figures[f"early {name}"] = max(sample[name] for sample in samples[quarter:2 * quarter])
        late = figures[f"late {name}"] = max(sample[name] for sample in samples[-quarter:])
        if name == "memory MiB" and SANITIZERS:  # which hold on to what is freed
            continue
        assert late <= early + tolerance, f"{name} grew from {early:.1f} to {late:.1f}"
    return figures


def redeploys(home: Home, count: int) -> Figures:
    """Each version differs from all before it, and is deployed just after a burst of slow messages."""
    home.configure(LIMITS)
    serve(home, "relay")
    samples = []
    for version in range(count):
        bodies = numbered(20, f"{version}.")
        home.send("in", bodies)
        serve(home, "relay_v2" if version % 2 else "relay", settings=f'prefix = "v{version}:"\nsleep = "2ms"')
        home.run("send", "in", "last")
        found = outputs(home, len(bodies) + 1)
        assert f"v{version}:last" in found
        assert sorted(body.rpartition(":")[2] for body in found) == sorted([*bodies, "last"])
        samples.append(usage(home))
    return check_level(samples)


def nacks(home: Home, attempts: int) -> Figures:
    """A STOMP consumer refuses a message through the whole of its back-off, until it is a dead letter."""
    client = BareStomp(home.listen("stomp").start())
    client.request("SUBSCRIBE", {"destination": "in", "id": 0, "ack": "client-individual"})
    home.run("send", "in", "poison")
    began = time.monotonic()
    for _ in range(attempts):
        client.request("NACK", {"id": client.expect("MESSAGE").headers["ack"]})
    assert dead_letters(home, 1) == [("poison", attempts, "the client refused it (NACK)")] and home.depth("in") == 0
    return {"back-off s": time.monotonic() - began}


class MixedLoad:
    """Rounds of grouped, published, delayed and failing messages. A fault strikes while each is under way."""

    GROUPS = 50
    RETRIES = 'retry_delay = "10ms"\nretry_delay_max = "100ms"'
    RELAYS = (descriptor("relay", f'queue = "in.orders"\n{RETRIES}', 'to = "counted"\ncount = true\nsleep = "1ms"')
              + descriptor("listener", f'use = "relay"\ntopic = "events"\n{RETRIES}', 'to = "heard"'))
    MISHAPS = ["throw once", "rollback", "segfault", "abort", "exit 3", "retry-after 20ms"]

    def __init__(self, home: Home, seed: int, size: int) -> None:
        self.home, self.size = home, size
        self.chance = random.Random(seed)
        self.counts: Counter[str] = Counter()
        self.faults: Counter[str] = Counter()
        self.round = 0
        home.listen("stomp", more=LIMITS)
        serve(home, "scripted", self.RETRIES)
        home.install("relay", self.RELAYS)
        assert settle(home, "relay")["state"] == "running"
        # Neither of these may pin the journal.
        home.run("send", "forgotten", "the oldest message")
        home.run("receive", "topic://rare", "--durable", "offline", "--timeout", "0")
        home.run("send", "topic://rare", "kept for an offline subscriber")

    def kill_container(self) -> None:
        self.home.kill()
        self.home.start()

    def stop_container(self) -> None:
        assert self.home.stop() == 0
        self.home.start()

    def kill_worker(self) -> None:
        pid = deployment(self.home, "relay")["pid"]
        if pid in processes(self.home)[1:]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    def redeploy(self) -> None:
        self.home.install("relay", f"# round {self.round}\n{self.RELAYS}")

    def deploy_half_a_library(self) -> None:
        library = self.home.deploy_folder / "relay.so"
        os.truncate(library, library.stat().st_size // 2)
        assert settle(self.home, "relay")["state"] == "failed"
        self.redeploy()

    def pause(self) -> None:
        self.home.run("pause", "relay")
        self.home.run("resume", "relay")

    def reload(self) -> None:
        self.home.process.send_signal(signal.SIGHUP)

    def drop_a_transaction(self) -> None:
        client = BareStomp(self.home)
        client.request("BEGIN", {"transaction": "t"})
        client.request("SEND", {"destination": "counted", "transaction": "t"}, "never committed")
        client.request("SUBSCRIBE", {"destination": "heard", "id": 0, "ack": "client"})
        client.close()

    def send_through_fault(self, sends: list[list[str]], with_restarts: bool) -> None:
        """A send that the fault cuts short is made again under the same de-duplication id."""
        commands = [self.home.command("send", *send, "--dedup-id", f"{self.round}.{index}")
                    for index, send in enumerate(sends)]
        senders = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for command in commands]
        restarts = [self.kill_container] * 4 + [self.stop_container]
        fault = self.chance.choice([self.kill_worker, self.redeploy, self.deploy_half_a_library, self.pause,
                                    self.reload, self.drop_a_transaction, *(restarts if with_restarts else [])])
        time.sleep(self.chance.uniform(0, 0.06))
        fault()
        self.faults[fault.__name__] += 1
        for command, sender in zip(commands, senders):
            if sender.wait() != 0:
                assert fault in restarts, f"{command} failed during {fault.__name__}"
                subprocess.run(command, check=True, capture_output=True)

    def play_round(self, with_restarts: bool) -> None:
        self.round += 1
        orders = [{"group": f"g{self.chance.randrange(self.GROUPS)}", "priority": self.chance.randrange(10),
                   "body": body.ljust(self.chance.randrange(2000), ".")}
                  for body in numbered(self.size, f"{self.round}.")]
        events = numbered(self.size, f"{self.round}:")
        mishap = self.chance.choice(self.MISHAPS)
        (self.home.path / "orders").write_text("\n".join(map(json.dumps, orders)))
        (self.home.path / "events").write_text("\n".join(events))
        self.send_through_fault([["in.orders", "--json", "--lines", self.home.path / "orders"],
                                 ["topic://events", "--lines", self.home.path / "events", "--delay", "30ms"],
                                 ["in", mishap, "--property", "until:int=2"], ["in", "reject unwanted"]], with_restarts)
        self.check_counted(orders)
        assert sorted(outputs(self.home, self.size, "heard")) == sorted(events)
        assert outputs(self.home, 1) == [mishap]
        assert [body for body, _, _ in dead_letters(self.home, 1)] == ["reject unwanted"]
        wait_for(lambda: self.home.status()["totals"]["depth"] == 2, "all but the two old messages to go")

    def check_counted(self, orders: list[dict]) -> None:
        """Each order came out once, with the count that its place in its group gives it."""
        wanted = {}
        for order in orders:
            self.counts[order["group"]] += 1
            wanted[order["body"]] = self.counts[order["group"]]
        found = self.home.receive_json("counted", len(orders))
        assert {message["body"]: message["properties"]["count"] for message in found} == wanted

    def check_old_messages(self) -> None:
        assert self.home.receive("forgotten", 1) == ["the oldest message"]
        assert self.home.receive("topic://rare", 1, "--durable", "offline") == ["kept for an offline subscriber"]


def mixed(home: Home, minutes: float, seed: int, size: int = 500, pace: float = 1) -> Figures:
    """A round starts each `pace` seconds. Restarts would hide growth, so the middle three fifths have none."""
    load = MixedLoad(home, seed, size)
    began = time.monotonic()
    samples = []
    while (part := ((round_began := time.monotonic()) - began) / (60 * minutes)) < 1:
        steady = 0.2 <= part < 0.8
        load.play_round(with_restarts=not steady)
        if steady:
            samples.append(usage(home))
        time.sleep(max(round_began + pace - time.monotonic(), 0))
    load.check_old_messages()
    return {"rounds": load.round, "messages": load.round * (2 * size + 2), **load.faults, **check_level(samples)}
