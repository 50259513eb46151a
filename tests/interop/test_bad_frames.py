"""Malformed, oversized and over-nested frames: each ends its own connection with a reason, and nothing else."""
import socket
import struct

import pytest

from support.home import PATIENCE


def exchange(port, data):
    """Returns all that the server writes before it closes."""
    with socket.create_connection(("127.0.0.1", port), timeout=PATIENCE) as connection:
        connection.sendall(data)
        return b"".join(iter(lambda: connection.recv(1 << 16), b""))


CONNECT = b"CONNECT\naccept-version:1.2\n\n\0"
SEND = CONNECT + b"SEND\ndestination:/queue/bad\n"

BAD_STOMP = {
    "CONNECT frame": b"GET / HTTP/1.1\r\nHost: x\r\n\r\n\0",
    "speaks STOMP 1.0": b"CONNECT\naccept-version:2.0\n\n\0",
    "heart-beat": b"CONNECT\naccept-version:1.2\nheart-beat:soon\n\n\0",
    "limit of 16384": b"CONNECT\nlogin:" + b"x" * 20_000,
    "not a command": CONNECT + b"FLY\n\n\0",
    "needs the header": CONNECT + b"SEND\n\n\0",
    "not name:value": SEND + b"colonless\n\n\0",
    "unknown escape": SEND + b"path:c\\temp\n\n\0",
    "headers are not UTF-8": SEND + b"a:\xff\n\n\0",
    "body is not UTF-8": SEND + b"\n\xff\0",
    "NUL before": SEND + b"\0",
    "content-length must be": SEND + b"content-length:-1\n\n\0",
    "longer than its content-length": SEND + b"content-length:1\n\nab\0",
    "body is larger": SEND + b"content-length:1048577\n\n",
    "body is larger than the limit": SEND + b"\n" + b"x" * 1_048_577,
    "headers are larger": SEND + b"a:" + b"x" * 1_048_576,
    "more than 1000 headers": SEND + b"a:b\n" * 2000 + b"\n\0",
    "priority must be": SEND + b"priority:10\n\n\0",
    "true or false": SEND + b"persistent:maybe\n\n\0",
    "no cron": SEND + b"AMQ_SCHEDULED_CRON:* * * * *\n\n\0",
    "deep": SEND + b"transformation:jms-map-json\n\n" + b'{"a":' * 100_000 + b"\0",
    "not open": SEND + b"transaction:t\n\n\0",
    "not a destination": CONNECT + b"SEND\ndestination:/exchange/x\n\n\0",
    "column 4": CONNECT + b"SUBSCRIBE\nid:0\ndestination:/queue/bad\nselector:a =\n\n\0",
    "nests more than": CONNECT + b"SUBSCRIBE\nid:0\ndestination:/queue/bad\nselector:" + b"(" * 50_000 + b"\n\n\0",
    "needs a client-id": CONNECT + b"SUBSCRIBE\nid:0\ndestination:/topic/bad\nactivemq.subscriptionName:s\n\n\0",
    "waiting to be acknowledged": CONNECT + b"ACK\nid:nothing\n\n\0",
}


@pytest.mark.parametrize("reason", BAD_STOMP)
def test_stomp(roost, reason):
    error = exchange(roost.ports["stomp"], BAD_STOMP[reason]).partition(b"ERROR\n")[2]
    assert reason in error.decode()
    assert roost.depth("bad") == 0


def test_frames_before_a_bad_one_are_answered_and_those_after_it_are_not(roost):
    good = b"SEND\r\ndestination:/queue/partly\r\nreceipt:%d\r\n\r\n%d\0\r\n"
    output = exchange(roost.ports["stomp"], CONNECT + good % (1, 1) + b"SEND\nreceipt:2\n\n\0" + good % (3, 3))
    _, receipt, error, _ = output.split(b"\0\n")
    assert receipt == b"RECEIPT\nreceipt-id:1\n\n"
    assert error.startswith(b"ERROR\n") and b"receipt-id:2\n" in error
    assert roost.browse("partly") == ["1"]


def frame(kind, fields):
    return struct.pack(">iB", len(fields) + 1, kind) + fields


def text(value):
    return struct.pack(">?H", True, len(value)) + value


def blob(value):
    return struct.pack(">?i", True, len(value)) + value


def offer(version=12, options=struct.pack(">i", 0)):
    return frame(1, b"ActiveMQ" + struct.pack(">i", version) + blob(options))


def nested_map(depth):
    return (struct.pack(">iH", 1, 1) + b"k\x0b") * depth + struct.pack(">i", 0)


def message(properties=b"\0", structure=b"\0"):
    """A persistent message to the queue "bad" that asks for an answer."""
    return frame(23, struct.pack(">i?", 2, True) + b"\0\1\x64" + text(b"bad") + bytes(9) + b"\0\1" + bytes(20) +
                 properties + structure + bytes(36))


def login(name):
    return offer() + frame(3, bytes(5) + b"\1\x78" + text(name) + bytes(10))


GOODBYE = frame(11, bytes(5))

BAD_OPENWIRE = {
    "must come first": frame(10, bytes(5)),
    "version": offer(version=2),
    "16384": offer() + struct.pack(">i", 20_000),
    "before ConnectionInfo": offer() + message(),
    "2147483647": login(b"huge") + struct.pack(">i", 2**31 - 1),
    "length": login(b"negative") + struct.pack(">i", -1),
    "type 200": login(b"unknown") + frame(200, b""),
    "a broker's": login(b"response") + frame(30, bytes(9)),
    "ends early": login(b"short") + message(properties=struct.pack(">?i", True, 2**31 - 1)),
    "nest": offer(options=nested_map(1000)),
    "deep": login(b"deep") + message(properties=blob(nested_map(50_000))) + GOODBYE,
}


@pytest.mark.parametrize("reason", BAD_OPENWIRE)
def test_openwire(roost, reason):
    error = exchange(roost.ports["openwire"], BAD_OPENWIRE[reason]).partition(b"Exception")[2]
    assert reason.encode() in error
    assert roost.depth("bad") == 0


def test_the_frames_that_those_are_made_from_are_good(home):
    home.listen("openwire").start()
    assert b"Exception" not in exchange(home.ports["openwire"], login(b"good") + message(blob(nested_map(3))) + GOODBYE)
    assert home.depth("bad") == 1
