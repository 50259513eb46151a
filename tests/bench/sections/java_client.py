"""ActiveMQ's own Java client, against Roost and against ActiveMQ."""
import functools

import peers
from container import running_container, stopped_container
from report import Figure

# name, least ratio to ActiveMQ, mode, producers, consumers, messages
STREAMS = [
    ("non-persistent queue", 1.5, "memory", 1, 1, 120_000),
    ("topic with 10 subscribers", 1.5, "memory", 1, 10, 24_000),
    ("16 persistent producers", 4, "persistent", 16, 1, 16_000),
    ("1 persistent producer", 2, "persistent", 1, 1, 6_000),
]


def java(stage):
    with running_container(stage) as home, peers.activemq(stage) as activemq, peers.StockClient(stage) as client:
        for name, least, *shape, count in STREAMS:
            count = stage.size(count)
            runs = [functools.partial(client.run, url, pid, "stream", *shape, count)
                    for url, pid in ((home.url, home.process.pid), (activemq.url, activemq.pid))]
            (rate, cpu), (their_rate, their_cpu) = stage.medians(*runs, warm_ups=2)
            assert home.depth("stream") == activemq.depth("stream") == 0
            yield Figure(f"Java, {name}", rate, "/s", ("at least", least), ("ActiveMQ", their_rate))
            yield Figure(f"Java, {name}: broker CPU", cpu / count, "µs", ("at most", 0.25),
                         ("ActiveMQ", their_cpu / count))


def deep(stage):
    paged_out, memory = stage.size(500_000), 8 * 2**20
    with stopped_container(stage) as home, peers.StockClient(stage) as client:
        with (home.path / "roost.toml").open("a") as file:
            file.write(f"\n[limits]\nmemory = {memory}\n")
        home.start().client("fill", "deep", paged_out + memory // 256, "persistent", 0)
        assert home.status()["memory"]["used"] < 1.25 * memory, "the backlog was not paged out"

        def seconds(options, *selector):
            home.run("send", "deep", "needle", *options)
            return client.run(home.url, home.process.pid, "find", "deep", "needle", *selector)[0]

        selected = stage.median(lambda: seconds(["--property", "wanted=yes"], "wanted = 'yes'"))
        urgent = stage.median(lambda: seconds(["--priority", 9]))
    yield Figure(f"selector match behind {paged_out:,} paged out", selected, "ms", ("under", 1))
    yield Figure(f"high priority behind {paged_out:,} paged out", urgent, "ms", ("under", 1))
