"""The durable relay: against its peers, while watched and on a slow disk; and the commands that fill and empty it."""
import filecmp
import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import peers
from container import DEFAULT_POOL, durable_relay, running_container, shuttle
from report import Figure
from support.admin_api import add_user
from support.home import PATIENCE


def relay(stage):
    activemq, activemq_pool = peers.activemq_relay(stage)
    against_activemq = (f"ActiveMQ, pool of {activemq_pool}", activemq)
    for pool in peers.POOLS:
        rate = durable_relay(stage, pool)[0]
        stage.report.bars.append((f"Roost, pool of {pool}", rate, True))
        yield Figure(f"durable relay, pool of {pool}", rate, "/s", ("at least", 50), against_activemq)

    rate, cpu, written = max(durable_relay(stage, pool) for pool in peers.POOLS)
    jetstream, jetstream_pool = peers.jetstream_relay(stage)
    stage.report.bars += [("NATS JetStream (not synced, not atomic)", jetstream, False),
                          ("ActiveMQ, embedded and tuned", activemq, False)]
    best = "durable relay, best pool"
    yield Figure(best, rate, "/s", ("at least", 100), against_activemq)
    yield Figure(best, rate, "/s", ("at least", 10), (f"JetStream, pool of {jetstream_pool}", jetstream))
    yield Figure(f"{best}: journal writes", rate * written, "MiB/s",
                 peer=("the disk, synced", peers.synced_bandwidth(stage)))
    yield Figure(f"{best}: CPU a message", cpu, "µs")


def commands(stage):
    count = stage.size(1_000_000)
    with running_container(stage) as home:
        sent, received = home.path / "sent.txt", home.path / "received.txt"
        with sent.open("w") as file:
            file.writelines(f"{number:x>256}\n" for number in range(count))
            file.flush()
            os.fsync(file.fileno())  # so that writing it back does not fall within a run

        def rate(*arguments, **streams):
            start = time.monotonic()
            subprocess.run(home.command(*arguments), check=True, stderr=subprocess.DEVNULL, **streams)
            return count / (time.monotonic() - start)

        def there_and_back():
            sending = rate("send", "lines", "--lines", sent)
            with received.open("w") as file:
                receiving = rate("receive", "lines", "--count", count, "--timeout", f"{PATIENCE}s", stdout=file)
            filecmp.clear_cache()
            assert filecmp.cmp(sent, received, shallow=False) and home.depth("lines") == 0
            return sending, receiving

        rates = stage.median(there_and_back)
    against = ("ActiveMQ's relay", peers.activemq_relay(stage)[0])
    for name, value in zip(("`roost send --lines`", "`roost receive` into a file"), rates):
        yield Figure(name, value, "/s", ("at least", 20), against)


def _watch(api, done):
    """Asks once a second for what Prometheus and an open console ask for."""
    while True:
        assert api.get("/metrics").status == 200
        api.get("/api/status", limit=20).json()
        if done.wait(1):
            return


def watched(stage):
    with shuttle(stage) as backlog, ThreadPoolExecutor(1) as thread:
        api = add_user(backlog.home, "watcher", "--all", password=os.urandom(12).hex())

        def watching(measure):
            done = threading.Event()
            watcher = thread.submit(_watch, api, done)
            try:
                return measure()
            finally:
                done.set()
                watcher.result()

        def both_ways():
            return 2 / (1 / backlog.rate() + 1 / backlog.rate())

        watching(backlog.rate)  # the first login hashes the password, and the first run makes the segments
        plain, observed = stage.medians(both_ways, lambda: watching(both_ways))
    yield Figure("durable relay, metrics and status read each second", observed, "/s", ("over", 0.97),
                 ("unwatched", plain))


def slow_disk(stage):
    shim = stage.build / "tests" / "bench" / "slow_sync.so"
    with shuttle(stage, env={**os.environ, "LD_PRELOAD": str(shim)}) as backlog:
        rate = stage.median(backlog.rate)
        syncs = backlog.home.status()["disk"]["sync_seconds"]
        assert syncs["sum"] / syncs["count"] >= 0.005, "the syncs were not slowed"
    yield Figure("durable relay, 5 ms added to each sync", rate, "/s", ("at least", 0.5),
                 ("plain relay", durable_relay(stage, DEFAULT_POOL)[0]))
