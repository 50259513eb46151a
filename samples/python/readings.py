"""Sends three readings over STOMP, and receives those that a selector chooses. In roost.toml:

    [listen]
    stomp = "127.0.0.1:61613"
    anonymous = true

With Debian's python3-stomp, or stomp.py from PyPI:

    python3 readings.py 127.0.0.1:61613
"""
import json
import queue
import sys

import stomp
from stomp.utils import Frame

DESTINATION = "/queue/samples.readings"


class Inbox(stomp.ConnectionListener):
    """Passes frames from the library's thread to ours."""

    def __init__(self) -> None:
        self.frames: queue.Queue[Frame] = queue.Queue()

    def on_message(self, frame: Frame) -> None:
        self.frames.put(frame)

    on_receipt = on_error = on_message

    def take(self) -> Frame:
        frame = self.frames.get(timeout=60)
        if frame.cmd == "ERROR":
            sys.exit(frame.headers["message"])
        return frame


def main(address: str = "127.0.0.1:61613") -> None:
    host, port = address.rsplit(":", 1)
    # Without a content-length a body is text, which Java receives as a TextMessage.
    connection = stomp.Connection12([(host, int(port))], auto_content_length=False)
    inbox = Inbox()
    connection.set_listener("inbox", inbox)
    connection.connect(wait=True)

    for city, degrees in (("Oslo", 4), ("Cairo", 34), ("Lima", 22)):
        connection.send(DESTINATION, json.dumps({"city": city, "degrees": degrees}), degrees=degrees, receipt=city)
        inbox.take()  # the receipt comes once the message is on disk
    print("sent 3 readings")

    connection.subscribe(DESTINATION, id="warm", ack="client-individual", selector="degrees > 20")
    for _ in range(2):
        message = inbox.take()
        print("{city}: {degrees} degrees".format(**json.loads(message.body)))
        connection.ack(message.headers["ack"])

    connection.disconnect(receipt="goodbye")
    inbox.take()


if __name__ == "__main__":
    main(*sys.argv[1:])
