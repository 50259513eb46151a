"""A STOMP 1.2 client that pipelines. stomp.py is too slow to keep a broker busy."""
import socket
from typing import Iterator

from support.home import PATIENCE


def frame(command: str, headers: dict[str, object], body: str = "") -> bytes:
    lines = "".join(f"{name}:{value}\n" for name, value in headers.items())
    return f"{command}\n{lines}\n{body}\0".encode()


def header(head: bytes, name: bytes) -> str:
    return head.partition(b"\n" + name + b":")[2].partition(b"\n")[0].decode()


class Stomp:
    """Bodies must be text. The end of a `with` block waits until all that was written is on disk."""

    def __init__(self, connection: socket.socket, client_id: str) -> None:
        connection.settimeout(PATIENCE)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.connection = connection
        self.frames = self._read()
        self.write("CONNECT", {"accept-version": "1.2", "host": "localhost", "client-id": client_id})
        next(self.frames)

    def __enter__(self) -> "Stomp":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        with self.connection:
            if not failure:
                self.write("DISCONNECT", {"receipt": "end"})
                assert next(self.frames)[0].startswith(b"RECEIPT"), "a message arrived that was not sent"

    def write(self, command: str, headers: dict[str, object]) -> None:
        self.connection.sendall(frame(command, headers))

    def _read(self) -> Iterator[tuple[bytes, bytes]]:
        rest = b""
        while chunk := self.connection.recv(2**20):
            *whole, rest = (rest + chunk).split(b"\0")
            for text in whole:
                head, _, body = text.lstrip(b"\n").partition(b"\n\n")
                assert not head.startswith(b"ERROR"), head
                yield head, body
