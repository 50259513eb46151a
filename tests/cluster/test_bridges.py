import json

import pytest

from support.handlers import numbered
from support.home import wait_for
from support.providers import bodies, collect

pytestmark = pytest.mark.brokers("roost", "activemq", "rabbitmq")


def bridged(site, keys):
    return site.container(f"[bridge.edge]\n{keys}")


def await_bridge(home, **wanted):
    return wait_for(lambda: [entry for entry in home.status()["bridges"] if wanted.items() <= entry.items()],
                    f"the bridge to have {wanted}")[0]


def test_outward_keeps_order_and_ids(site):
    home = bridged(site, f'from = "readings"\nto = "{site.source}"\nto_provider = "cluster"').start()
    home.run("send", "readings", "--json", "--lines", "-", input=json.dumps({"id": "ID:mine:1:1:1", "body": "first"}))
    home.send("readings", numbered(2000))
    arrived = site.client.receive(site.source, 2001)
    assert bodies(arrived) == ["first", *numbered(2000)] and arrived[0]["id"] == "ID:mine:1:1:1"
    await_bridge(home, state="running", forwarded=2001)
    assert home.depth("readings") == 0 and "2,001" in home.run("status").stdout


def test_inward_loses_and_repeats_nothing_when_the_container_is_killed(site):
    site.client.send(site.source, numbered(2000))
    home = bridged(site, f'from = "{site.source}"\nto = "orders"\nfrom_provider = "cluster"')
    for _ in range(2):
        home.start()
        wait_for(lambda: home.depth("orders") > 0)
        home.kill()
    home.start()
    wait_for(lambda: home.depth("orders") >= 2000)
    site.client.send(site.source, ["last"])
    assert sorted(home.receive("orders", 2001)) == sorted([*numbered(2000), "last"])
    assert home.depth("orders") == 0


def test_inward_from_a_topic_keeps_each_destination(site):
    home = bridged(site, f'from = "topic://{site.source}.>"\nfrom_provider = "cluster"').start()
    home.run("receive", f"topic://{site.source}.eu", "--durable", "local", "--timeout", "0")
    await_bridge(home, state="running")
    site.client.send(f"topic://{site.source}.us", ["other"])
    site.client.send(f"topic://{site.source}.eu", ["wanted"])
    assert home.receive(f"topic://{site.source}.eu", 1, "--durable", "local") == ["wanted"]


@pytest.mark.brokers("roost")
def test_outward_stores_and_forwards_across_outages(site):
    site.cluster.stop()
    home = bridged(site, f'from = "topic://readings"\nto = "{site.source}"\nto_provider = "cluster"').start()
    home.send("topic://readings", numbered(20_000))
    assert site.cluster.url in wait_for(lambda: await_bridge(home, state="suspended")["reason"].partition("use")[2])
    assert "bridge edge is suspended" in home.run("status", "--check", check=False).stderr
    site.cluster.start()
    wait_for(lambda: site.cluster.depth(site.source) > 0)
    site.cluster.kill()
    site.cluster.start()
    await_bridge(home, forwarded=20_000)
    assert bodies(collect(site.client, site.source, numbered(20_000))) == numbered(20_000)
    assert site.cluster.depth(site.source) == 0


@pytest.mark.brokers("roost")
def test_inward_dead_letters_what_the_container_refuses(site):
    home = bridged(site, f'from = "{site.source}"\nfrom_provider = "cluster"\n[limits]\nmessage_size = "1KiB"').start()
    site.client.send(site.source, ["x" * 2000, "small"])
    assert home.receive(site.source, 1) == ["small"]
    assert "limits.message_size" in site.dead_letters(1)[0][2]


@pytest.mark.brokers("rabbitmq")
def test_every_kind_of_message_survives_amqp(site):
    home = bridged(site, f'from = "there"\nto = "{site.source}"\nto_provider = "cluster"\n'
                         f'[bridge.back]\nfrom = "{site.source}"\nto = "back"\nfrom_provider = "cluster"').start()
    sent = [{"kind": "text", "body": "häuser", "correlation_id": "c", "type": "t", "group": "g", "group_sequence": 2,
             "reply_to": "topic://answers", "expiration": 4_000_000_000_000, "dedup_id": "d",
             "properties": {"n": 1, "f": 0.5, "b": True, "contentType": "application/xml"},
             "property_types": {"n": "short", "f": "double"}},
            {"kind": "bytes", "body": "AP8="}, {"kind": "object", "body": "AP8=", "object_type": "Order"},
            {"kind": "map", "body": {"n": 1}, "body_types": {"n": "byte"}}, {"kind": "stream", "body": [1, "two"]},
            {"kind": "empty"}]
    lines = "".join(json.dumps(message) + "\n" for message in sent)
    for queue in ("there", "direct"):
        home.run("send", queue, "--json", "--lines", "-", input=lines)
    for direct, back in zip(home.receive_json("direct", 6), home.receive_json("back", 6), strict=True):
        same = direct.keys() - {"id", "timestamp", "destination"}
        assert {key: back.get(key) for key in same} == {key: direct[key] for key in same}
