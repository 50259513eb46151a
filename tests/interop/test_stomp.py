"""STOMP through python3-stomp."""
import json
import time

import pytest

from support.home import wait_for
from support.stomp_client import Refused, StompClient

each_version = pytest.mark.parametrize("version", ["1.0", "1.1", "1.2"])


@pytest.fixture
def name(request):
    return request.node.name


@pytest.fixture
def queue(name):
    return f"/queue/{name}"


def assert_holds(connect, queue, *bodies):
    """The queue holds these and no more."""
    client = connect().subscribe(queue)
    client.send(queue, "end")
    assert client.bodies(len(bodies) + 1) == [*bodies, "end"]
    client.disconnect()


@each_version
def test_headers_and_bodies_survive(connect, queue, version):
    client = connect(version).subscribe(queue)
    assert client.greeting["version"] == version
    sent = {"correlation-id": "c", "type": "order", "priority": "7", "expires": "4102444800000", "城市": "北京",
            "reply-to": "/topic/replies", "JMSXGroupID": "g", "JMSXGroupSeq": "2", "content-type": "text/plain"}
    client.send(queue, "héllo 🐦", **sent, JMSXUserID="forged", redelivered="true")
    client.send(queue, b"\0\xff\0", **{"content-length": 3, "persistent": "false"})
    text, binary = client.take(), client.take()
    assert text.body.decode() == "héllo 🐦"
    assert text.headers.items() >= {**sent, "destination": queue, "persistent": "true", "subscription": "0"}.items()
    assert not {"content-length", "receipt", "JMSXUserID", "redelivered"} & text.headers.keys()
    assert binary.body == b"\0\xff\0" and "persistent" not in binary.headers
    assert text.headers["message-id"] != binary.headers["message-id"]


def test_a_header_cannot_break_out_of_its_line(connect, queue):
    value = "a:b\\c\nforged:yes"
    for version in ("1.2", "1.0"):
        connect().send(queue, "x", note=value)
        client = connect(version).subscribe(queue)
        headers = client.take().headers
        assert "forged" not in headers and (version == "1.0" or headers["note"] == value)
        client.disconnect()


@each_version
@pytest.mark.parametrize("mode, left", [("client", ["c"]), ("client-individual", ["a", "c"])])
def test_acknowledgement_modes(connect, queue, version, mode, left):
    client = connect(version).subscribe(queue, ack=mode)
    client.send(queue, "a", "b", "c")
    frames = [client.take() for _ in range(3)]
    client.acknowledge(frames[1])
    client.disconnect()
    assert_holds(connect, queue, *left)


def test_auto_mode_consumes_past_the_prefetch(connect, roost, name, queue):
    roost.send(name, range(3000))
    assert connect().subscribe(queue).bodies(3000) == [str(n) for n in range(3000)]
    wait_for(lambda: roost.depth(name) == 0, "the queue to empty")


def test_a_lost_connection_gives_back_its_prefetch(connect, queue):
    first = connect().subscribe(queue, ack="client", **{"activemq.prefetchSize": 1})
    first.send(queue, "a", "b")
    first.take()
    second = connect().subscribe(queue)
    assert "redelivered" not in second.take().headers
    first.drop()
    again = second.take()
    assert (again.body, again.headers["redelivered"]) == (b"a", "true")


def test_nack_retries_as_a_failed_attempt(connect, queue):
    client = connect().subscribe(queue, ack="client-individual")
    client.send(queue, "a")
    client.acknowledge(client.take(), "NACK")
    client.send(queue, "b")
    assert {frame.body: frame.headers.get("JMSXDeliveryCount") for frame in (client.take(), client.take())} == {
        b"a": "2", b"b": None}


def test_a_nack_in_a_transaction_counts_only_if_that_commits(connect, queue):
    client = connect().subscribe(queue, ack="client-individual")
    client.send(queue, "refused", "taken")
    refused, taken = client.take(), client.take()
    for ending in ("ABORT", "COMMIT"):
        client.request("BEGIN", {"transaction": "t"})
        client.acknowledge(refused, "NACK", transaction="t")
        client.acknowledge(taken, transaction="t")
        client.request(ending, {"transaction": "t"})
    again = client.take()
    assert (again.body, again.headers["JMSXDeliveryCount"]) == (b"refused", "2")
    client.acknowledge(again)
    client.disconnect()
    assert_holds(connect, queue)


@each_version
def test_transactions_cover_sends_and_acknowledgements(connect, queue, version):
    client = connect(version).subscribe(queue, ack="client")
    client.send(queue, "order")
    order = client.take()
    for ending in ("ABORT", "COMMIT"):
        client.request("BEGIN", {"transaction": "t"})
        client.acknowledge(order, transaction="t")
        client.send(f"{queue}.out", ending, transaction="t")
        assert_holds(connect, f"{queue}.out")
        client.request(ending, {"transaction": "t"})
    client.request("BEGIN", {"transaction": "left open"})
    client.send(f"{queue}.out", "lost", transaction="left open")
    client.disconnect()
    assert_holds(connect, f"{queue}.out", "COMMIT")
    assert_holds(connect, queue)


def test_a_transaction_outlives_its_subscription(connect, queue):
    client = connect().subscribe(queue, ack="client-individual")
    client.send(queue, "a", "b")
    client.request("BEGIN", {"transaction": "t"})
    client.acknowledge(client.take(), transaction="t")
    client.request("UNSUBSCRIBE", {"id": "0"})
    client.request("COMMIT", {"transaction": "t"})
    assert_holds(connect, queue, "b")


def test_selectors_convert_strings(connect, queue):
    client = connect().subscribe(queue, selector="n > 3 AND region = 'EU'")
    for n in (3, 10):
        client.send(queue, str(n), n=n, region="EU")
    assert client.bodies(1) == ["10"]


def test_a_durable_subscription_keeps_its_backlog(connect, roost, name):
    durable = {"activemq.subscriptionName": "s"}
    connect(headers={"client-id": name}).subscribe(f"/topic/{name}", **durable).disconnect()
    connect().send(f"/topic/{name}", "offline")
    client = connect(headers={"client-id": name}).subscribe(f"/topic/{name}", **durable)
    assert client.bodies(1) == ["offline"]
    with pytest.raises(Refused, match="in use"):
        connect(headers={"client-id": name})
    client.request("UNSUBSCRIBE", {"id": "0", **durable})
    assert name not in json.dumps(roost.status()["subscriptions"])


def test_a_browser_takes_nothing(connect, queue):
    client = connect()
    client.send(queue, "a", "b")
    assert client.subscribe(queue, browser="true").bodies(2) == ["a", "b"]
    assert client.take().headers["browser"] == "end"
    assert_holds(connect, queue, "a", "b")


def test_replies_come_through_a_temporary_queue(connect, queue):
    asker, server = connect().subscribe("/temp-queue/replies"), connect().subscribe(queue)
    asker.send(queue, "ping", **{"reply-to": "/temp-queue/replies"})
    address = server.take().headers["reply-to"]
    assert address.startswith("/remote-temp-queue/")
    server.send(address, "pong")
    assert asker.take().headers["destination"] == "/temp-queue/replies"
    asker.send("/queue/ask", "to a handler", **{"reply-to": "/temp-queue/replies"})
    assert asker.bodies(1) == ["to a handler"]
    with pytest.raises(Refused, match="another connection"):
        server.subscribe(address, id="1")


def test_wildcards_and_composites(connect, name):
    client = connect().subscribe(f"/topic/{name}.>").subscribe(f"/queue/{name}.*", id="1")
    client.send(f"/queue/{name}.q,/topic/{name}.t.u", "copy")
    assert {client.take().headers["destination"] for _ in range(2)} == {f"/queue/{name}.q", f"/topic/{name}.t.u"}


def test_maps_travel_as_json(connect, roost, name, queue):
    client = connect()
    client.send(queue, '{"n": 1, "tags": ["a"]}', '{"n": 1, "tags": ["a"]}', transformation="jms-map-json")
    assert roost.receive_json(name, 1)[0]["kind"] == "map"
    frame = client.subscribe(queue).take()
    assert (json.loads(frame.body), frame.headers["content-type"]) == ({"n": 1, "tags": ["a"]}, "application/json")


def test_delays_and_dedup_ids(connect, queue):
    client = connect().subscribe(queue)
    start = time.time()
    client.send(queue, "later", "repeat", AMQ_SCHEDULED_DELAY=300, roostDedupId="once")
    client.send(queue, "last", AMQ_SCHEDULED_DELAY=350)
    assert client.bodies(2) == ["later", "last"]
    assert time.time() - start >= 0.3


def test_heart_beats_hold_an_idle_connection(connect, queue):
    client = connect(heartbeats=(1000, 1000), heart_beat_receive_scale=10)
    assert client.greeting["heart-beat"] == "1000,1000"
    beats = []
    client.on_heartbeat = lambda: beats.append(True)
    wait_for(lambda: len(beats) >= 4, "heart-beats")
    client.send(queue, "still here")


def test_sends_are_persistent_unless_they_say_not(home):
    client = StompClient(home.listen("stomp").start().ports["stomp"])
    client.send("/queue/q", "kept")
    client.send("/queue/q", "lost", persistent="false")
    home.kill()
    assert home.start().browse("q") == ["kept"]


def test_a_full_queue_refuses_a_send_with_a_receipt(connect):
    with pytest.raises(Refused, match="max_size"):
        connect().send("/queue/small.stomp", *["x" * 10_000] * 10)


def test_a_subscriber_that_falls_behind_is_told(connect, name):
    idle = connect().subscribe(f"/topic/{name}", ack="client", **{"activemq.prefetchSize": 1})
    connect().send(f"/topic/{name}", *["x" * 1_000_000] * 3)
    with pytest.raises(Refused, match="subscriber_backlog"):
        idle.answer()
