"""A blocking wrapper around python3-stomp."""
import itertools
import queue
import threading

import stomp

from support.home import PATIENCE

CONNECTIONS = {"1.0": stomp.Connection10, "1.1": stomp.Connection11, "1.2": stomp.Connection12}


class Refused(Exception):
    """An ERROR frame."""


class StompClient(stomp.ConnectionListener):
    """Each request asks for a receipt and waits for it. Bodies are bytes."""

    def __init__(self, port, version="1.2", headers=None, ca_file=None, **options):
        self.version = version
        self.messages = queue.Queue()
        self.answers = queue.Queue()
        self.receipts = itertools.count()
        self.connection = CONNECTIONS[version]([("127.0.0.1", port)], auto_decode=False, auto_content_length=False,
                                               **options)
        if ca_file:
            self.connection.set_ssl([("127.0.0.1", port)], ca_certs=str(ca_file))
        self.connection.set_listener("test", self)
        self.connection.transport.override_threading(self.make_reader)
        self.connection.connect(headers=headers)
        self.reader.start()
        self.greeting = self.answer().headers

    def make_reader(self, loop):
        """It starts only once CONNECT is sent. The library's threads share a TLS session with no lock, and a write is
        sometimes lost while the reader takes in the tickets of TLS 1.3."""
        self.reader = threading.Thread(target=loop, daemon=True)
        return self.reader

    def on_message(self, frame):
        self.messages.put(frame)

    def on_receipt(self, frame):
        self.answers.put(frame)

    on_connected = on_error = on_receipt

    def answer(self):
        frame = self.answers.get(timeout=PATIENCE)
        if frame.cmd == "ERROR":
            raise Refused(frame.headers["message"])
        return frame

    def request(self, command, headers, body=""):
        receipt = str(next(self.receipts))
        self.connection.send_frame(command, {**headers, "receipt": receipt}, body)
        assert self.answer().headers["receipt-id"] == receipt

    def send(self, destination, *bodies, **headers):
        for body in bodies:
            self.request("SEND", {"destination": destination, **headers}, body)

    def subscribe(self, destination, id="0", **headers):
        self.request("SUBSCRIBE", {"destination": destination, "id": id, **headers})
        return self

    def acknowledge(self, frame, command="ACK", **headers):
        if self.version == "1.2":
            headers["id"] = frame.headers["ack"]
        else:
            headers.update({name: frame.headers[name] for name in ("message-id", "subscription")})
        self.request(command, headers)

    def take(self):
        return self.messages.get(timeout=PATIENCE)

    def bodies(self, count):
        return [self.take().body.decode() for _ in range(count)]

    def disconnect(self):
        self.request("DISCONNECT", {})

    def drop(self):
        self.connection.transport.disconnect_socket()
