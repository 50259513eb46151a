"""SqlHandler's promise, with the sample ledger, real databases and real crashes."""
import random
import sqlite3
import time
from collections import Counter
from contextlib import closing

import pytest

from support.home import wait_for
from support.postgres import Postgres


@pytest.fixture
def postgres():
    server = Postgres()
    try:
        yield server.start()
    finally:
        server.close()


def start(home):
    home.start()
    wait_for(lambda: home.handler("crashing-ledger"), "the ledger")


def start_ledger(home, address=None, pool=4, retention="10m", more=""):
    database = ""
    if address:
        (home.path / "address").write_text(address + "\n")
        database = 'database = { file = "address" }'
    home.install("crashing_ledger", f"""
[handler.ledger]
enabled = false
[handler.crashing-ledger]
pool = {pool}
retry_delay = "10ms"
retry_delay_max = "200ms"
[handler.crashing-ledger.settings]
{database}
record_retention = "{retention}"
{more}
""")
    start(home)


def sqlite_rows(home, query):
    with closing(sqlite3.connect(home.path / "crashing-ledger.sqlite", timeout=60)) as database:
        with database:
            return database.execute(query).fetchall()


def check_exact_through(faults, home, query, rounds):
    """Each round sends transfers, some of which kill the worker between the two commits, and strikes meanwhile."""
    chance = random.Random(5)
    expected, transfers = Counter(), []
    for number in range(rounds):
        batch = []
        for index in range(150):
            payer, payee = chance.sample("abcdef", 2)
            cents = chance.randint(1, 999)
            expected.update({payer: -cents, payee: cents})
            batch.append(f"{payer} {payee} {cents} #{number}.{index}" + ("!" if index == 100 else ""))
        transfers += batch
        done = home.depth("transfers.done")
        home.run("pause", "crashing-ledger")
        home.send("transfers", batch)
        home.run("resume", "crashing-ledger")
        wait_for(lambda: home.depth("transfers.done") > done, "progress")
        time.sleep(chance.uniform(0, 0.05))
        faults[number % len(faults)]()

    wait_for(lambda: home.depth("transfers") == 0, "the transfers to finish", patience=120)
    assert home.depth("DLQ.transfers") == 0
    assert sorted(home.receive("transfers.done", len(transfers))) == sorted(transfers)
    assert home.depth("transfers.done") == 0
    assert {name: int(cents) for name, cents in query("select name, cents from accounts")} == dict(expected)
    assert "SIGKILL" in home.log()


def restart(home):
    home.kill()
    start(home)


def check_cleans_up(home, query):
    home.send("transfers", ["a b 1"] * 300)
    home.receive("transfers.done", 300)

    def cleaned():
        home.send("transfers", ["a b 1"])
        return int(query("select count(*) from roost_calls")[0][0]) < 100

    wait_for(cleaned, "old records to go")


def check_deletes_leftovers_by_age(home, address, query):
    start_ledger(home, address, more='record_max_age = "30d"')
    for days in (29, 31):
        query(f"insert into roost_calls values ('left {days}', {int((time.time() - days * 86400) * 1000)}, '')")

    def left():
        home.send("transfers", ["a b 1"])
        return query("select call from roost_calls where call like 'left %'")

    wait_for(lambda: left() == [("left 29",)], "the older leftover to go")


def test_sqlite_leftovers_of_crashes_are_deleted_by_age_if_asked(home):
    check_deletes_leftovers_by_age(home, None, lambda text: sqlite_rows(home, text))


@pytest.mark.external
def test_postgresql_leftovers_of_crashes_are_deleted_by_age_if_asked(home, postgres):
    check_deletes_leftovers_by_age(home, postgres.url, postgres.query)


def test_sqlite_balances_are_exact_through_crashes(home):
    start_ledger(home)
    check_exact_through([lambda: restart(home), lambda: None], home, lambda text: sqlite_rows(home, text), rounds=6)


def test_sqlite_records_are_cleaned_up(home):
    start_ledger(home, pool=1, retention="0")
    check_cleans_up(home, lambda text: sqlite_rows(home, text))


def test_few_records_depend_on_receipts_that_a_crash_would_lose(home):
    start_ledger(home, pool=1)
    home.send("transfers", ["a b 1"] * 900)
    home.receive("transfers.done", 900)
    unsettled = "select call from roost_calls where call not in (select value from roost_settled, json_each(calls))"
    wait_for(lambda: len(sqlite_rows(home, unsettled)) < 64, "the receipts to be written")


@pytest.mark.external
def test_postgresql_balances_are_exact_through_crashes_of_worker_container_and_database(home, postgres):
    def crash_database():
        postgres.crash()
        postgres.start()

    start_ledger(home, postgres.url)
    check_exact_through([crash_database, lambda: restart(home), lambda: None], home, postgres.query, rounds=9)
    assert "s3cret" not in home.log()


@pytest.mark.external
def test_postgresql_being_down_suspends_the_handler_and_costs_nothing(home, postgres):
    postgres.crash()
    start_ledger(home, postgres.keywords, pool=1, retention="0")
    for _ in range(2):  # down from the start, then lost while connected
        home.send("transfers", ["a b 1"])
        wait_for(lambda: home.handler("crashing-ledger")["state"] == "suspended", "the suspension")
        postgres.start()
        assert home.receive("transfers.done", 1) == ["a b 1"]
        postgres.crash()
    postgres.start()
    check_cleans_up(home, postgres.query)
    assert home.depth("DLQ.transfers") == 0
