"""What happens at each limit: producers are refused or wait, with the reason, and nothing is lost."""
import os

import pytest

from soak.bare_stomp import BareStomp, frame
from soak.gauges import peak_mib
from support.handlers import await_handler, dead_letters, numbered, outputs, serve
from support.home import wait_for

MIB = 1 << 20


def refusal(home, *arguments, **more):
    result = home.run(*arguments, check=False, **more)
    assert result.returncode == 1
    return os.fsdecode(result.stderr)


def fill(home, destination, body="x" * 100):
    """Sends until the broker refuses, and returns its reason."""
    return refusal(home, "send", destination, "--lines", "-", input=f"{body}\n" * 1000)


def test_the_largest_message_passes_a_handler_and_one_byte_more_is_refused(home):
    serve(home, "relay")
    body = os.urandom(64 * MIB)
    assert "limits.message_size" in refusal(home, "send", "in", "--file", "-", input=body + b"x", text=False)
    home.run("send", "in", "--file", "-", input=body, text=False)
    assert home.run("receive", "out", "--count", 1, text=False).stdout == body + b"\n"
    assert home.handler("relay")["committed"] == 1


def test_a_call_that_sends_too_large_a_message_is_dead_lettered(home):
    home.configure('[limits]\nmessage_size = "1KiB"')
    serve(home, "relay", "attempts = 1", 'prefix = "x"')
    home.send("in", ["y" * 1024, "y" * 1023])
    [(body, _, reason)] = dead_letters(home, 1)
    assert len(body) == 1024 and "limits.message_size" in reason
    assert outputs(home, 1) == ["x" + "y" * 1023]


def test_too_large_a_header_is_refused(home):
    home.configure('[limits]\nheader_size = "4KiB"')
    home.start().run("send", "q", "fits", "--property", "note=" + "x" * 3000)
    assert "limits.header_size" in refusal(home, "send", "q", "too large", "--property", "note=" + "x" * 5000)
    assert home.browse("q") == ["fits"]


def test_max_size_stops_the_producers_of_one_backlog_only(home):
    home.configure('[destination."small.*"]\nmax_size = "16KiB"\n[destination."topic://news"]\nmax_size = "16KiB"')
    home.start().run("receive", "topic://news", "--durable", "offline", "--timeout", "0")
    assert "queue://small.a has reached its max_size" in fill(home, "small.a")
    assert 'subscription "offline" to topic://news has reached its max_size' in fill(home, "topic://news")
    status = home.status()
    assert all(15_000 < backlog["bytes"] <= 16_384 for backlog in status["queues"] + status["subscriptions"])
    home.send("small.b", ["x" * 100])
    home.send("other", ["x" * 100] * 1000)
    assert "cannot hold this much" in refusal(home, "send", "small.c", "x" * 20_000)
    home.receive("small.a", 5)
    home.send("small.a", ["x" * 100])


def test_a_send_that_waits_for_no_answer_is_held_and_shown_until_there_is_room(home):
    home.listen("stomp", more='[destination.small]\nmax_size = "4KiB"').start()
    bodies = numbered(300)
    client = BareStomp(home)
    client.write(frame("SEND", {"destination": "small"}, body) for body in bodies)
    [held] = wait_for(lambda: home.status()["held_back"], "the producer to be held back")
    assert "max_size" in held["reason"]
    assert home.receive("small", len(bodies)) == bodies
    wait_for(lambda: not home.status()["held_back"], "the producer to go on")


def test_a_handler_that_sends_to_its_own_full_queue_goes_on(home):
    home.configure('[destination.in]\nmax_size = "16KiB"')
    serve(home, "scripted")
    home.run("pause", "scripted")
    assert "max_size" in fill(home, "in", "send in")
    count = home.depth("in")
    home.run("resume", "scripted")
    assert sorted(outputs(home, 2 * count)) == ["send in"] * count + ["sent"] * count
    assert home.handler("scripted")["failed"] == 0


def test_two_handlers_that_feed_each_others_full_queues_go_on(home):
    home.configure('[destination."*"]\nmax_size = "16KiB"')
    back = '[handler.back]\nuse = "relay"\nqueue = "out"\nsettings = { to = "in" }'
    serve(home, "relay", 'rate_limit = "2000/s"', top=back)
    for handler in ("relay", "back"):
        home.run("pause", handler)
    assert "max_size" in fill(home, "in") and "max_size" in fill(home, "out")
    count = home.status()["totals"]["depth"]
    for handler in ("relay", "back"):
        home.run("resume", handler)
    wait_for(lambda: home.handler("back")["committed"] > 5 * count, "the messages to go round")
    assert home.status()["totals"]["depth"] == count


def test_at_the_most_messages_producers_are_refused_and_handlers_go_on(home):
    home.configure("[limits]\nmessages = 100")
    serve(home, "relay")
    home.run("pause", "relay")
    assert "limits.messages" in fill(home, "in")
    count = home.depth("in")
    home.run("resume", "relay")
    assert count == 100 and len(outputs(home, count)) == count
    home.send("in", ["room again"])


def test_at_the_most_destinations_a_new_one_is_refused_until_an_idle_one_is_forgotten(home):
    home.configure('[limits]\ndestinations = 3\nidle_destination = "100ms"')
    home.start().run("send", "a,b,c", "x")
    assert "limits.destinations" in refusal(home, "send", "d", "x")
    home.run("send", "a", "x")
    home.receive("c", 1)
    wait_for(lambda: home.run("send", "d", "x", check=False).returncode == 0, "room for a queue")


def test_a_full_dedup_window_refuses_only_sends_with_an_id(home):
    home.configure("[limits]\ndedup_ids = 2")
    home.start().send("q", ["a", "b"], "--dedup-id", "first")
    assert "limits.dedup_ids" in refusal(home, "send", "q", "c", "--dedup-id", "second")
    home.run("send", "q", "d")
    assert home.browse("q") == ["a", "b", "d"]


@pytest.mark.parametrize("key", ["transaction_size", "open_transaction_size"])
def test_too_large_a_transaction_is_refused_whole(home, key):
    home.listen("stomp", more=f'[limits]\nmessage_size = "16KiB"\nheader_size = "4KiB"\n{key} = "64KiB"').start()
    client = BareStomp(home)
    client.write([frame("BEGIN", {"transaction": "t"}),
                  *[frame("SEND", {"destination": "q", "transaction": "t"}, "x" * 10_000)] * 8,
                  frame("COMMIT", {"transaction": "t", "receipt": "r"})])
    assert f"limits.{key}" in client.expect("ERROR").headers["message"]
    assert home.depth("q") == 0


def test_a_large_message_to_many_queues_is_refused_before_it_is_copied_for_all(home):
    queues = ",".join(f"q{number}" for number in range(256))
    assert "limits.transaction_size" in refusal(home.start(), "send", queues, "--file", "-", input="x" * (16 * MIB))
    assert home.status()["totals"]["depth"] == 0 and peak_mib(home) < 2048


def test_too_much_state_in_one_group_fails_the_call(home):
    home.configure('[limits]\ngroup_state_size = "4KiB"')
    serve(home, "scripted", "pool = 1\nattempts = 1")
    home.send("in", ["ballast 5000", "ballast 3000"])
    assert "limits.group_state_size" in dead_letters(home, 1)[0][2]
    assert outputs(home, 1) == ["ballast 3000"]


def test_too_much_state_in_all_blocks_the_handler_until_some_is_deleted(home):
    home.configure('[limits]\ngroup_state_size = "8KiB"\nstate_size = "8KiB"')
    serve(home, "scripted", "attempts = 1")
    home.run("send", "in", "ballast 5000", "--group", "a")
    outputs(home, 1)
    home.run("send", "in", "ballast 5000", "--group", "b")
    assert "limits.state_size" in await_handler(home, "scripted", state="blocked")["reason"]
    home.run("state", "delete", "scripted", "--group", "a", "--yes")
    assert outputs(home, 1) == ["ballast 5000"]


def test_no_limit_stops_a_dead_letter(home):
    serve(home, "scripted", "attempts = 1")
    home.run("pause", "scripted")
    home.send("in", ["reject " + "x" * 2000, "send new"])
    home.stop()
    home.configure('[limits]\ndestinations = 2\nmessages = 2\n[destination."DLQ.>"]\nmax_size = "1KiB"')
    home.start().run("resume", "scripted")
    reasons = sorted(reason for _, _, reason in dead_letters(home, 2))
    assert "limits.destinations" in reasons[0] and reasons[1] == "x" * 2000
