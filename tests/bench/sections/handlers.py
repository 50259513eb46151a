"""Handlers that keep state, write to a database, need no disk, compute or wait."""
import json
import os
import sqlite3
from contextlib import closing

from container import DEFAULT_POOL, durable_relay, running_container, shuttle
from processes import figures_of
from report import Figure
from support.handlers import descriptor
from support.postgres import Postgres


def _counted(home, handler):
    lines = home.run("state", "export", handler).stdout.splitlines()
    return sum(json.loads(line)["state"]["count"] for line in lines)


def state(stage):
    plain = ("plain relay", durable_relay(stage, DEFAULT_POOL)[0])
    for name, groups, least in (("10,000 groups", 10_000, 0.7), ("one hot group", 1, 0.5)):
        with shuttle(stage, settings="count = true", groups=groups) as backlog:
            rate = stage.median(backlog.rate)
            assert sum(_counted(backlog.home, handler) for handler in backlog.handlers) == backlog.runs * backlog.count
        yield Figure(f"stateful relay, {name}", rate, "/s", ("at least", least), plain)


def _inserts(stage, name, address, count_rows):
    count = stage.size(4_000)
    inserted = []

    def through_roost():
        home.client("fill", "sql.in", count, "persistent", 0)
        inserted.append(count)
        return count / home.seconds_to_handle("inserter", "sql.in", count)

    def bare():
        inserted.append(count)
        return figures_of("sql_bare_loop", address, count)[0]

    with running_container(stage) as home:
        home.serve("sql_inserter", descriptor("inserter", settings=f"database = {json.dumps(address)}"),
                   folder="bench_sql")
        home.pause("inserter")
        rate, bare_rate = stage.medians(through_roost, bare)
    assert count_rows("select count(*) from bench_rows") == sum(inserted)
    return Figure(f"`SqlHandler`, {name}", rate, "/s", ("at least", 0.5), ("bare loop", bare_rate))


def sql(stage):
    with stage.folder() as folder, closing(sqlite3.connect(folder / "rows.sqlite")) as database:
        yield _inserts(stage, "SQLite", f"sqlite3://{folder}/rows.sqlite",
                       lambda query: database.execute(query).fetchone()[0])
    with closing(Postgres()) as server:
        address = f"{server.start().keywords} options=-cclient_min_messages=warning"
        yield _inserts(stage, "PostgreSQL", address, lambda query: int(server.query(query)[0][0]))


def memory(stage):
    def roost(pool):
        with shuttle(stage, 400_000, pool, mode="memory") as backlog:  # a backlog that fits in limits.memory
            return stage.median(backlog.rate, runs=5)

    def caf(threads, relays):
        return stage.median(lambda: figures_of("bench_caf", threads, relays, stage.size(1_000_000))[0])

    pools = (1, DEFAULT_POOL)
    rate, pool = max((roost(pool), pool) for pool in pools)
    name = f"memory relay, pool of {pool}"
    yield Figure(name, rate, "/s", ("at least", 2), ("CAF, two threads", max(caf(2, relays) for relays in pools)))
    yield Figure(name, rate, "/s", peer=("CAF, one thread", caf(1, 1)))


def pools(stage):
    cores = len(os.sched_getaffinity(0))
    for name, settings, pool, bare, count in (
            ("computing for 100 µs", "spin_us = 100", max(cores, DEFAULT_POOL), ("compute", 100, cores), 20_000),
            ("waiting 10 ms, pool of 256", 'sleep = "10ms"', 256, ("wait", 10_000, 256), 40_960)):
        with shuttle(stage, count, pool, settings) as backlog:
            rate, bare_rate = stage.medians(backlog.rate, lambda: figures_of("bench_threads", *bare, backlog.count)[0])
        yield Figure(f"handlers {name}", rate, "/s", ("at least", 0.9), ("bare threads", bare_rate))
