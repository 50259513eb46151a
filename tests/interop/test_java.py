"""The stock Java client. The cases themselves are in java/."""
import json

import pytest

from support.java import cases


def url_of(broker):
    return f"tcp://127.0.0.1:{broker.ports['openwire']}"


@pytest.mark.parametrize("case", cases("MessageCases", "AcknowledgementCases", "DestinationCases", "ConnectionCases"))
def test_jms(jvm, either_broker, case):
    jvm.run(case, url_of(either_broker))


@pytest.mark.parametrize("case", cases("RoostCases"))
def test_roost_alone(jvm, roost, connect, case):
    def exchange_over_stomp(name):
        client = connect().subscribe(f"/queue/{name}")
        mapped, streamed, text = client.take(), client.take(), client.take()
        client.send(f"/queue/{name}.back", "🐦", n=5, priority=7)
        client.send(f"/queue/{name}.back", b"\0\xff\0", **{"content-length": 3})
        client.send(f"/queue/{name}.back", '{"n": 2}', transformation="jms-map-json")
        return ascii([[json.loads(frame.body), frame.headers.get("note")] for frame in (mapped, streamed)] +
                     [[text.body.decode(), text.headers["f"]]])

    jvm.run(case, url_of(roost), stomp=exchange_over_stomp)


@pytest.mark.parametrize("case", cases("FailoverCases"))
def test_failover(jvm, home, case):
    def restart(orderly=False):
        home.stop() if orderly else home.kill()
        home.start()

    jvm.run(case, url_of(home.listen("openwire").start()), restart=restart)
