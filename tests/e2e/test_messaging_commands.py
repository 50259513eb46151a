"""roost send, receive, browse and request."""
import json
import os
import signal
import socket
import subprocess
import threading

import pytest

from support.activemq import activemq, broker  # noqa: F401
from support.home import PATIENCE, free_port

EVERY_KIND = [
    {"kind": "text", "body": "line\nbreak \0 🐔", "correlation_id": "c", "reply_to": "topic://answers", "type": "t",
     "group": "g", "group_sequence": 2, "dedup_id": "d", "priority": 4, "expiration": 4_000_000_000_000,
     "id": "ID:elsewhere-1:1:1:1:9", "timestamp": 1_700_000_000_000,
     "properties": {"n": 1, "big": 2 ** 62 + 1, "f": 0.1, "d": 0.30000000000000004, "yes": True, "s": "鸡"},
     "property_types": {"n": "short", "f": "float", "d": "double"}},
    {"kind": "text", "body": None},
    {"kind": "bytes", "body": "AP8K"},
    {"kind": "map", "body": {"c": "é", "raw": "AA==", "in": {"list": [1, "a", None]}},
     "body_types": {"c": "char", "raw": "bytes", "in": {"list": ["int", None, None]}}},
    {"kind": "stream", "body": ["NaN", -5], "body_types": ["double", "byte"]},
    {"kind": "object", "body": "rO0=", "object_type": "Order"},
    {"kind": "empty", "body": None},
]


@pytest.fixture
def running(home):
    return home.start()


def refusal(home, *arguments, **more):
    result = home.run(*arguments, check=False, **more)
    assert result.returncode == 1
    return result.stderr


def test_json_carries_every_header_property_and_kind_through_two_moves(home, broker):  # noqa: F811
    url = ("--url", broker.url)
    home.run("send", "json.first", "--json", *url, input="".join(json.dumps(entry) + "\n" for entry in EVERY_KIND))
    exported = home.receive("json.first", len(EVERY_KIND), "--json", *url)
    home.send("json.second", exported, "--json", *url)
    moved = home.receive_json("json.second", len(EVERY_KIND), *url)
    for given, first, second in zip(EVERY_KIND, map(json.loads, exported), moved, strict=True):
        assert {key: first[key] for key in given} == given
        assert second == {**first, "destination": "queue://json.second"}


def test_receive_leaves_the_rest_unmarked_and_browse_takes_nothing(home, broker):  # noqa: F811
    url = ("--url", broker.url)
    home.send("rest", range(10), *url)
    assert home.browse("rest", "--count", 2, *url) == ["0", "1"]
    assert home.receive("rest", 3, *url) == ["0", "1", "2"]
    rest = home.receive_json("rest", 7, *url)
    assert [(entry["body"], entry["redelivered"]) for entry in rest] == [(str(n), False) for n in range(3, 10)]


def test_options_become_headers(running):
    running.run("send", "q", "x", "--property", "a=b=c", "--property", "n:int=5", "--group", "g", "--priority", 9,
                "--ttl", "1h", "--non-persistent", "--type", "t", "--correlation-id", "c", "--reply-to", "r")
    assert running.browse("q", "--selector", "n < 5") == []
    [message] = running.receive_json("q", 1, "--selector", "n > 4")
    expected = {"properties": {"a": "b=c", "n": 5}, "group": "g", "priority": 9, "persistent": False, "type": "t",
                "correlation_id": "c", "reply_to": "queue://r", "expiration": message["timestamp"] + 3_600_000}
    assert {key: message[key] for key in expected} == expected


def test_options_override_json(running):
    running.run("send", "q", "--json", '{"id": "old", "body": {"a": 1}, "priority": 1, "properties": {"k": 1, "l": 2}}',
                "--priority", 8, "--property", "k=new", "--new-ids")
    [message] = running.receive_json("q", 1)
    assert (message["kind"], message["priority"], message["properties"]) == ("map", 8, {"k": "new", "l": 2})
    assert message["id"] != "old"


def test_sending_a_file_again_with_its_dedup_id_adds_only_the_new_lines(running):
    running.send("q", "ab", "--dedup-id", "batch")
    running.send("q", "abc", "--dedup-id", "batch")
    assert running.browse("q") == ["a", "b", "c"]


def test_lines_as_editors_save_them(running, tmp_path):
    (tmp_path / "lines").write_bytes(f"\ufeffone\r\n\r\n \t\n 订单 \r\n{'x' * 300_000}\nlast".encode())
    running.run("send", "q", "--lines", tmp_path / "lines")
    assert running.browse("q") == ["one", " 订单 ", "x" * 300_000, "last"]


def test_a_bad_line_stops_a_file_before_it_starts_and_a_pipe_where_it_is(running, tmp_path):
    lines = b"a\n\nb\ncaf\xe9\nd\n"
    (tmp_path / "lines").write_bytes(lines)
    from_file = refusal(running, "send", "q", "--lines", tmp_path / "lines")
    assert "lines:4: the line is not UTF-8; nothing was sent" in from_file
    from_pipe = refusal(running, "send", "q", "--lines", "-", input=lines, text=False)
    assert b":4: the line is not UTF-8; sent the 2 messages before it" in from_pipe
    assert running.browse("q") == ["a", "b"]


def test_a_json_file_sends_what_a_pipe_does_or_else_nothing(running, tmp_path):
    lines = ['{"id": "a", "timestamp": 5, "body": {"n": 1}, "priority": 0, "group": "g", "group_sequence": 2}',
             '{"id": "b", "timestamp": 6, "kind": "text", "body": null, "persistent": false, "reply_to": "r"}',
             '{"id": "c", "timestamp": 7, "body": "x", "properties": {"k": 1.5}, "expiration": 9000000000000}']
    file = tmp_path / "lines"
    file.write_text("\n".join([*lines, '{"bodies": 1}']))
    assert "lines:4" in refusal(running, "send", "q", "--json", "--lines", file)
    file.write_text("\n".join(lines))
    running.run("send", "q", "--json", "--lines", file)
    from_file = running.browse("q", "--json")
    running.run("purge", "q", "--yes")
    running.send("q", lines, "--json")
    assert len(from_file) == 3 and from_file == running.browse("q", "--json")
    running.run("send", "brief", "--json", "--lines", file, "--new-ids", "--ttl", "1h")
    assert {sent["expiration"] - sent["timestamp"] for sent in running.receive_json("brief", 3)} == {3_600_000}


def test_a_file_keeps_its_bytes(running):
    running.run("send", "q", "--file", "-", input=b"\xff\r\n", text=False)
    running.run("send", "q", "--file", "-", input=b"a\r\n\n", text=False)
    assert [(entry["kind"], entry["body"]) for entry in running.receive_json("q", 2)] == [("bytes", "/w0K"),
                                                                                          ("text", "a\r\n\n")]


@pytest.mark.parametrize("arguments, complaint", [
    (["send", "q"], "nothing to send"),
    (["send", "q", "x", "--lines", "-"], "only one of"),
    (["send", "q", "x", "--property", "n:int=five"], "--property n:int=five"),
    (["send", "q", "--json", '{"bodies": 1}'], '"bodies": a message has no such key'),
    (["send", "q", "x", "--url", "localhost"], "not a broker URL"),
    (["receive", "q", "--selector", "a >"], "column"),
    (["browse", "topic://t"], "only a queue"),
    (["request", "q", "x", "--timeout", "50ms"], "no reply from queue://q within 50 ms: nothing consumes it"),
])
def test_mistakes_are_explained(running, arguments, complaint):
    assert complaint in refusal(running, *arguments)


def test_with_no_container(home):
    assert "no container answers" in refusal(home, "send", "q", "x")


def test_a_message_over_the_limit_is_refused_with_an_account_of_the_rest(home):
    home.configure('[limits]\nmessage_size = "1KiB"')
    home.start()
    complaint = refusal(home, "send", "q", "--lines", "-", input=f"a\n{'x' * 2000}\n")
    assert "of the first 2 messages, 1 confirmed, 1 refused, the first being number 2" in complaint
    assert home.browse("q") == ["a"]


def test_send_says_when_nothing_consumes(running):
    assert "nothing consumes queue://q" in running.run("send", "q", "x").stderr
    assert "nothing consumes topic://t" in running.run("send", "topic://t", "x").stderr
    running.run("receive", "topic://t", "--durable", "mine", "--timeout", "0")
    assert running.run("send", "topic://t", "kept").stderr == ""
    assert running.receive("topic://t", 1, "--durable", "mine") == ["kept"]


def test_what_cannot_be_written_is_not_acknowledged(running):
    running.send("q", "abc")
    with open("/dev/full", "wb") as full:
        assert subprocess.run(running.command("receive", "q"), stdout=full, timeout=PATIENCE).returncode == 1
    assert running.receive("q", 3) == ["a", "b", "c"]


def test_receiving_into_a_file_takes_exactly_the_count(running, tmp_path):
    running.send("q", range(30_000))
    with open(tmp_path / "taken", "wb") as file:
        subprocess.run(running.command("receive", "q", "--count", 29_999), stdout=file, check=True, timeout=PATIENCE)
    assert (tmp_path / "taken").read_text().split() == list(map(str, range(29_999)))
    assert [(entry["body"], entry["redelivered"]) for entry in running.receive_json("q", 1)] == [("29999", False)]


def test_a_slow_pipe_is_passed_on_at_once_and_an_interrupt_repeats_nothing(running):
    with subprocess.Popen(running.command("receive", "q"), stdout=subprocess.PIPE) as receiver, \
            subprocess.Popen(running.command("send", "q", "--lines", "-"), stdin=subprocess.PIPE) as sender:
        try:
            os.write(sender.stdin.fileno(), b"a\nb\n")
            assert [receiver.stdout.readline(), receiver.stdout.readline()] == [b"a\n", b"b\n"]
        finally:
            receiver.send_signal(signal.SIGINT)
    assert (receiver.returncode, sender.returncode, running.depth("q")) == (0, 0, 0)


def test_failover_sends_each_line_once_across_a_crash(home):
    home.listen("openwire").start()
    url = f"failover:(tcp://127.0.0.1:{free_port()},tcp://127.0.0.1:{home.ports['openwire']})?maxReconnectDelay=50"
    lines = [str(number) for number in range(200_000)]
    with subprocess.Popen(home.command("send", "q", "--lines", "-", "--url", url), stdin=subprocess.PIPE,
                          text=True) as sender:
        try:
            print(*lines[:100_000], sep="\n", file=sender.stdin, flush=True)
            home.kill()
            home.start()
            sender.communicate("\n".join(lines[100_000:]), PATIENCE)
        finally:
            sender.kill()
    assert sender.returncode == 0
    assert home.browse("q") == lines


@pytest.mark.parametrize("answer", [b"", b"HTTP/1.1 400 Bad Request\r\n\r\n", b"\0\0\0\2\x63\0"])
def test_a_port_that_speaks_something_else(home, answer):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        def serve():
            with listener.accept()[0] as peer:
                peer.recv(4096)
                peer.sendall(answer)

        threading.Thread(target=serve, daemon=True).start()
        url = f"tcp://127.0.0.1:{listener.getsockname()[1]}"
        assert "is it an OpenWire port" in refusal(home, "send", "q", "x", "--url", url)
