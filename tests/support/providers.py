"""The brokers that a handler can be bound to, as an ordinary client of each sees them.

A message is a dict with at least `id`, `body` and `properties`.
"""
import contextlib
import json
import time
import uuid

from support.home import PATIENCE


class OpenWireClient:
    """Uses the `roost` command of a home: on the broker at `url`, or else on that home's own."""

    shared_topic_prefix = "VirtualTopic."

    def __init__(self, home, url=None):
        self.home = home
        self.url = url
        self.options = ["--url", url] if url else []

    def send(self, destination, bodies, group=None, expired=False, **properties):
        options = [f"--property={name}={value}" for name, value in properties.items()]
        options += [*(["--group", group] if group else []), *(["--ttl", "1ms"] if expired else [])]
        self.home.send(destination, bodies, *options, *self.options)

    def receive(self, queue, count):
        return self.home.receive_json(queue, count, *self.options)

    def drain(self, queue):
        """Takes all that is there."""
        output = self.home.run("receive", queue, "--json", "--timeout", "200ms", *self.options).stdout
        return [json.loads(line) for line in output.splitlines()]


class AmqpClient:
    """Uses pika."""

    shared_topic_prefix = ""

    def __init__(self, url):
        import pika
        self.pika = pika
        self.url = url

    def connect(self):
        return self.pika.BlockingConnection([self.pika.URLParameters(node) for node in self.url.split(",")])

    @staticmethod
    def channel(connection, queue=None):
        channel = connection.channel()
        if queue:
            channel.queue_declare(queue, durable=True, arguments={"x-queue-type": "quorum"})
        return channel

    def send(self, destination, bodies, group=None, expired=False, **properties):
        headers = {**properties, **({"JMSXGroupID": group} if group else {}),
                   **({"roostExpiration": 1} if expired else {})}
        name = destination.removeprefix("topic://")
        is_queue = name == destination
        with self.connect() as connection:
            channel = self.channel(connection, name if is_queue else None)
            channel.tx_select()
            for body in bodies:
                channel.basic_publish("" if is_queue else "amq.topic", name, body, self.pika.BasicProperties(
                    content_type="text/plain", delivery_mode=2, message_id=str(uuid.uuid4()), headers=headers))
            channel.tx_commit()

    def receive(self, queue, count, patience=PATIENCE):
        # RabbitMQ 3.10 hangs up on a consumer of a quorum queue that another client is still declaring.
        for _ in range(20):
            with contextlib.suppress(self.pika.exceptions.ConnectionClosedByBroker):
                return self._receive(queue, count, patience)
            time.sleep(0.2)
        return self._receive(queue, count, patience)

    def _receive(self, queue, count, patience):
        messages = []
        with self.connect() as connection:
            channel = self.channel(connection, queue)
            channel.basic_qos(prefetch_count=min(count, 1000))
            for method, properties, body in channel.consume(queue, inactivity_timeout=patience):
                if method is None:
                    break
                messages.append({"id": properties.message_id, "body": body.decode(errors="surrogateescape"),
                                 "properties": properties.headers or {}})
                last = method.delivery_tag
                if len(messages) == count:
                    break
                if len(messages) % 250 == 0:
                    channel.basic_ack(last, multiple=True)
            if len(messages) % 250 != 0 or len(messages) == count:
                channel.basic_ack(last, multiple=True)
        return messages

    def drain(self, queue):
        """Takes all that is there."""
        return self.receive(queue, 10**9, patience=0.2)


def client_of(url, home):
    return AmqpClient(url) if url.startswith("amqp") else OpenWireClient(home, url)


def provider_section(url, more=""):
    return f'[provider.cluster]\nurl = "{url}"\n{more}\n'


def bodies(messages):
    return [message["body"] for message in messages]


def collect(client, queue, expected, patience=2 * PATIENCE):
    """Takes messages until each of the `expected` bodies has come, and returns them all, repeats included."""
    messages = client.receive(queue, len(expected))
    deadline = time.monotonic() + patience
    while missing := set(expected) - set(bodies(messages)):
        assert time.monotonic() < deadline, f"{len(missing)} messages are lost, such as {min(missing)}"
        messages += client.drain(queue)
    return messages
