"""What a handler can rely on, whichever broker feeds it."""
import time

import pytest

from support.handlers import await_handler, descriptor, numbered, settle
from support.home import free_port, wait_for
from support.providers import bodies, provider_section

EXTERNAL = pytest.mark.brokers("roost", "activemq", "rabbitmq")
QUICK = 'retry_delay = "10ms"\nretry_delay_max = "50ms"\n'


def test_a_pool_handles_each_message_once(site):
    site.serve("relay", "pool = 4")
    site.client.send(site.source, numbered(1000), region="EU")
    outputs = site.client.receive("out", 1000)
    assert sorted(bodies(outputs)) == sorted(numbered(1000))
    assert len({output["id"] for output in outputs}) == 1000
    assert {output["properties"]["region"] for output in outputs} == {"EU"}
    await_handler(site.home, "relay", committed=1000, failed=0)
    site.assert_nothing_is_left()


def test_instances_run_at_once(site):
    site.serve("scripted", "pool = 12")
    site.client.send(site.source, ["meet 12"] * 12)
    assert len(site.client.receive("out", 12)) == 12


def test_a_failure_charges_only_its_own_message(site):
    site.serve("scripted", QUICK + "attempts = 3")
    site.client.send(site.source, [*numbered(100, "a"), "throw no stock", "reject no price", *numbered(100, "b")])
    assert sorted(site.dead_letters(2)) == [("reject no price", 1, "no price"), ("throw no stock", 3, "no stock")]
    outputs = site.client.receive("out", 200)
    assert sorted(bodies(outputs)) == sorted(numbered(100, "a") + numbered(100, "b"))
    assert {output["properties"]["delivery"] for output in outputs} == {1}
    await_handler(site.home, "scripted", committed=200, failed=4, dead_lettered=2)
    site.assert_nothing_is_left()


def test_retries_back_off(site):
    site.serve("scripted", 'retry_delay = "200ms"')
    started = time.monotonic()
    site.client.send(site.source, ["throw not yet"], until=3)
    assert site.client.receive("out", 1)[0]["properties"]["delivery"] == 3
    assert time.monotonic() - started >= 0.6


def test_waiting_retries_do_not_hold_up_other_messages(site):
    site.serve("scripted", "pool = 2")
    site.client.send(site.source, ["retry-after 1h"] * 300 + ["last"])
    assert bodies(site.client.receive("out", 1)) == ["last"]


def test_a_dead_letter_keeps_its_properties_and_names_its_origin(site):
    site.serve("scripted")
    site.client.send(site.source, ["reject why"], region="EU")
    properties = site.client.receive(f"DLQ.{site.source}", 1)[0]["properties"]
    assert (properties["region"], properties["roostDeadHandler"]) == ("EU", "scripted")
    assert properties["roostDeadOrigin"] == f"queue://{site.source}"


@pytest.mark.brokers("embedded", "roost", "rabbitmq")  # ActiveMQ has its own queue for these
def test_an_expired_message_is_dead_lettered(site):
    if not site.cluster:
        site.home.start()
    site.client.send(site.source, ["stale"], expired=True)
    site.serve("scripted")
    assert site.dead_letters(1) == [("stale", 0, "expired")]


def test_a_crash_costs_only_its_own_message(site):
    site.serve("scripted", QUICK + "attempts = 2")
    site.client.send(site.source, [*numbered(30, "a"), "segfault", *numbered(30, "b")])
    [(body, attempts, reason)] = site.dead_letters(1)
    assert (body, attempts) == ("segfault", 2) and "SIGSEGV" in reason
    assert sorted(bodies(site.client.receive("out", 60))) == sorted(numbered(30, "a") + numbered(30, "b"))
    site.assert_nothing_is_left()


def test_an_outage_suspends_at_no_cost(site):
    site.serve("scripted", QUICK + "attempts = 1")
    (site.home.path / "down").touch()
    site.client.send(site.source, ["unavailable-if down"] * 20)
    await_handler(site.home, "scripted", state="suspended", reason="the database is down")
    (site.home.path / "down").unlink()
    assert len(site.client.receive("out", 20)) == 20
    await_handler(site.home, "scripted", state="running", dead_lettered=0)


@pytest.mark.parametrize("keys, group", [("ordered = true", None), ("pool = 4", "g")], ids=["ordered", "group"])
def test_order_holds_through_a_retry(site, keys, group):
    site.serve("scripted", QUICK + keys)
    sent = [*numbered(50, "a"), "throw once", *numbered(50, "b")]
    site.client.send(site.source, sent, group=group, until=2)
    assert bodies(site.client.receive("out", len(sent))) == sent


def test_pause_and_resume(site):
    site.serve("relay")
    site.home.run("pause", "relay")
    site.client.send(site.source, numbered(10))
    assert site.client.drain("out") == []
    site.home.run("resume", "relay")
    assert sorted(bodies(site.client.receive("out", 10))) == numbered(10)


def test_a_redeploy_under_load_loses_and_repeats_nothing(site):
    site.serve("relay", "pool = 2", 'sleep = "4ms"')
    site.client.send(site.source, numbered(1000))
    site.serve("relay_v2", "pool = 8\nattempts = 2", 'sleep = "1ms"')
    site.client.send(site.source, ["last"])
    outputs = bodies(site.client.receive("out", 1001))
    assert sorted(output.removeprefix("v2:") for output in outputs) == sorted([*numbered(1000), "last"])
    assert "v2:last" in outputs
    site.assert_nothing_is_left()


def test_a_topic_handler_keeps_its_subscription_across_a_restart(site):
    source = f'topic = "{site.source}.*"'
    site.serve("scripted", source=source)
    site.client.send(f"topic://{site.source}.eu", ["reject why"])
    assert bodies(site.client.receive(f"DLQ.{site.source}.eu.scripted", 1)) == ["reject why"]
    site.home.run("pause", "scripted")
    site.client.send(f"topic://{site.source}.eu", numbered(5))
    site.home.stop()
    site.home.start()
    wait_for(lambda: site.home.handler("scripted"))
    site.home.run("resume", "scripted")
    assert sorted(bodies(site.client.receive("out", 5))) == numbered(5)


@pytest.mark.brokers("embedded", "roost", "activemq")
@pytest.mark.parametrize("kind", ["queue", "topic"])
def test_a_selector_chooses(site, kind):
    name = f"VirtualTopic.{site.source}" if kind == "topic" else site.source
    site.serve("relay", "selector = \"region = 'EU'\"", source=f'{kind} = "{name}"')
    site.client.send(f"{kind}://{name}", numbered(20), region="US")
    site.client.send(f"{kind}://{name}", ["wanted"], region="EU")
    assert bodies(site.client.receive("out", 1) + site.client.drain("out")) == ["wanted"]


@EXTERNAL
def test_containers_share_a_topic(site):
    topic = site.client.shared_topic_prefix + site.source
    homes = [site.serve("relay", source=f'topic = "{topic}"', settings='sleep = "2ms"', home=home)
             for home in (site.home, site.container())]
    site.client.send(f"topic://{topic}", numbered(500))
    assert sorted(bodies(site.client.receive("out", 500) + site.client.drain("out"))) == sorted(numbered(500))
    assert all(home.handler("relay")["committed"] > 0 for home in homes)


@EXTERNAL
def test_a_paused_container_hands_back_what_it_fetched(site):
    site.serve("scripted", "pool = 1\nordered = false")
    site.client.send(site.source, ["await go", *numbered(5)])
    await_handler(site.home, "scripted", busy=1)
    site.home.run("pause", "scripted")
    (site.home.path / "go").touch()
    site.serve("scripted", home=site.container())
    assert sorted(bodies(site.client.receive("out", 6))) == ["await go", *numbered(5)]


@EXTERNAL
def test_a_send_that_the_broker_refuses_charges_only_its_own_message(site):
    site.serve("scripted", QUICK + "attempts = 2")
    bad = "send temp-queue://gone" if site.kind.endswith("mq") else "send queue://a.>.b"
    site.client.send(site.source, [*numbered(50, "a"), bad, *numbered(50, "b")])
    [(body, _, reason)] = site.dead_letters(1)
    assert body == bad and reason.startswith("the commit was refused")
    await_handler(site.home, "scripted", dead_lettered=1)
    assert site.home.stop() == 0
    outputs = site.client.drain("out")
    assert sorted(set(bodies(outputs)) - {bad}) == sorted(numbered(50, "a") + numbered(50, "b"))
    of_the_failed_call = [output["id"] for output in outputs if output["body"] == bad]
    assert len(outputs) == 100 + len(of_the_failed_call)
    assert len(set(of_the_failed_call)) == (1 if site.kind == "rabbitmq" else 0)


@EXTERNAL
def test_state_and_timers_fail_the_call(site):
    site.serve("scripted")
    site.client.send(site.source, ["schedule 1s", "ballast 1"], group="g")
    assert all("keeps no state or timers" in reason for _, _, reason in site.dead_letters(2))


@pytest.mark.parametrize("url, keys, reason", [
    ("amqp", 'selector = "a = 1"', "RabbitMQ has no selectors"),
    ("amqp", 'queue = "orders.*"', "RabbitMQ has no wildcards for queues"),
    ("tcp", 'state_ttl = "1h"', "keeps no state"),
    ("tcp", 'topic = "prices"\ndurable = false', "durable = false needs the embedded broker"),
    ("tcp", 'queue = "a,b"', "one queue or one topic")])
def test_what_a_provider_cannot_do_fails_the_deployment(home, url, keys, reason):
    home.configure(provider_section(f"{url}://127.0.0.1:{free_port()}"))
    home.install("relay", descriptor("relay", f'provider = "cluster"\n{keys}'))
    home.start()
    found = settle(home, "relay")
    assert found["state"] == "failed" and reason in found["error"]


@pytest.mark.brokers("roost")
def test_a_container_starts_while_its_provider_is_down(site):
    site.cluster.stop()
    site.home.install("relay", descriptor("relay", site.keys()))
    site.home.start()
    assert site.cluster.url in await_handler(site.home, "relay", state="suspended")["reason"]
    assert site.home.run("status", "--check", check=False).returncode == 1
    site.cluster.start()
    site.client.send(site.source, ["hello"])
    assert bodies(site.client.receive("out", 1)) == ["hello"]
    await_handler(site.home, "relay", state="running")
