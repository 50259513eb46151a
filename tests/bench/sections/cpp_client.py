"""The C++ client over TCP: latency, throughput, and what it sees of a redeploy."""
import time
from concurrent.futures import ThreadPoolExecutor

import peers
from container import running_container
from processes import stolen_seconds, written_bytes
from report import Figure
from support.handlers import settle
from support.home import wait_for

STEADY_RATE = 100_000


def round_trip(stage):
    with running_container(stage) as home, peers.activemq(stage) as activemq, peers.StockClient(stage) as java:
        home.serve("relay")
        for name, mode, count in (("non-persistent", "memory", 12_000), ("persistent", "persistent", 3_000)):
            count = stage.size(count)
            ours, theirs = stage.medians(lambda: home.client("round-trip", count, mode),
                                         lambda: java.run(activemq.url, activemq.pid, "request", mode, count),
                                         warm_ups=2)
            for percentile, value, their_value in zip(("p50", "p99"), ours, theirs):
                yield Figure(f"C++ to handler and back, {name}, {percentile}", value, "µs", ("at most", 0.5),
                             ("ActiveMQ, Java", their_value))


def steady(stage):
    parked = 10_000
    with running_container(stage) as home:
        home.serve("relay")
        # Messages that nobody takes, which compaction must copy forward to free their segment.
        home.client("fill", "parked", parked, "persistent", 0)
        began, stolen = time.monotonic(), stolen_seconds()
        median, tail, *_ = home.client("steady", stage.size(15 * STEADY_RATE), STEADY_RATE)
        withheld = (stolen_seconds() - stolen) / (time.monotonic() - began)
        compacted = home.status()["disk"]["used"] < written_bytes(home.process.pid) / 2
        assert compacted or stage.quick, "the journal was not compacted during the run"
        home.client("drain", "parked", parked)
    yield Figure(f"steady {STEADY_RATE:,} durable a second, p50", median, "ms")
    yield Figure(f"steady {STEADY_RATE:,} durable a second, p99", tail, "ms", ("under", 0.005))
    yield Figure("steady: time the hypervisor stops a core each second", withheld, "ms")


def stream(stage):
    with running_container(stage) as home, peers.nats(stage) as nats:
        for receivers, count in ((1, 1_000_000), (10, 200_000)):
            count = stage.size(count)
            ours, theirs = stage.medians(lambda: home.client("stream", count, receivers)[0],
                                         lambda: nats("stream", count, receivers))
            yield Figure(f"C++, non-persistent, 1 to {receivers}", ours, "/s", ("over", 1), ("core NATS", theirs))


def redeploy(stage):
    versions = ["relay_v2"] if stage.quick else ["relay_v2", "relay", "relay_v2", "relay", "relay_v2"]
    with running_container(stage) as home, ThreadPoolExecutor(1) as thread:
        home.serve("relay")
        load = thread.submit(home.client, "steady", (len(versions) + 1) * STEADY_RATE, STEADY_RATE)
        wait_for(lambda: home.handler("relay")["committed"], "the load to start")
        for version in versions:
            time.sleep(0.5)
            home.install(version, library="relay")
            assert not settle(home, "relay")["error"]
        *_, longest_gap, changes = load.result()
    assert changes == len(versions), f"the outputs changed version {changes:.0f} times"
    yield Figure(f"longest pause over {len(versions)} redeploys at {STEADY_RATE:,}/s", longest_gap, "ms",
                 ("under", 0.050))
