"""What ordinary AMQP clients see."""
import pytest

from support.home import wait_for
from support.providers import bodies

pytestmark = pytest.mark.brokers("rabbitmq")


def test_a_client_gets_its_reply_on_its_own_queue(site):
    site.serve("relay", settings="reply = true")
    headers = {"count": 3, "nested": {"list": [1, "two"]}}
    with site.client.connect() as connection:
        channel = connection.channel()
        mine = channel.queue_declare("", exclusive=True).method.queue
        channel.basic_publish("", site.source, b'{"a": 1}', site.client.pika.BasicProperties(
            reply_to=mine, correlation_id="c1", type="quote", content_type="application/json", headers=headers))
        _, properties, body = next(channel.consume(mine, inactivity_timeout=60))
    assert (body, properties.content_type) == (b'{"a": 1}', "application/json")
    assert (properties.correlation_id, properties.type) == ("c1", "quote")
    assert headers.items() <= properties.headers.items()


def test_a_repeated_input_gives_outputs_with_the_same_ids(site):
    site.serve("relay", "ordered = true", "copies = 2")
    with site.client.connect() as connection:
        channel = connection.channel()
        for identity in "aab":
            channel.basic_publish("", site.source, b"\xff", site.client.pika.BasicProperties(message_id=identity))
    ids = [output["id"] for output in site.client.receive("out", 6)]
    assert ids[:2] == ids[2:4] and len(set(ids)) == 4


def test_a_topic_with_no_subscriber_fails_the_call(site):
    site.serve("relay", "attempts = 1", f'to = "topic://{site.source}"')
    site.client.send(site.source, ["hello"])
    assert "could not route" in site.dead_letters(1)[0][2]


def test_a_queue_of_another_type_is_used_as_it_is(site):
    with site.client.connect() as connection:
        channel = connection.channel()
        channel.queue_declare(site.source, durable=True)
        channel.basic_publish("", site.source, b"classic")
    site.serve("relay")
    assert bodies(site.client.receive("out", 1)) == ["classic"]


def test_a_dead_letter_waits_for_room(site):
    dead = f"DLQ.{site.source}"
    site.serve("scripted", "ordered = true")
    with site.client.connect() as connection:
        channel = connection.channel()
        channel.queue_declare(dead, durable=True, arguments={"x-max-length": 1, "x-overflow": "reject-publish"})
        site.client.send(site.source, ["reject a", "reject b"])
        wait_for(lambda: "cannot dead-letter it" in site.home.log())
        letters = channel.consume(dead, auto_ack=True, inactivity_timeout=60)
        assert [next(letters)[2], next(letters)[2]] == [b"reject a", b"reject b"]
