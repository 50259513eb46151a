"""A STOMP client that is one socket and no thread, so that a test can hold thousands, or stop reading one."""
import socket
from collections.abc import Iterable
from typing import NamedTuple

from support.home import PATIENCE, Home

Headers = dict[str, object]


class Frame(NamedTuple):
    command: str
    headers: dict[str, str]  # as on the wire, still escaped
    body: str


def frame(command: str, headers: Headers, body: str = "") -> str:
    return "".join([command, "\n", *(f"{name}:{value}\n" for name, value in headers.items()), "\n", body, "\0"])


def dial(home: Home) -> socket.socket:
    return socket.create_connection(("127.0.0.1", home.ports["stomp"]), PATIENCE)


class BareStomp:
    """Bodies are text with no NUL."""

    def __init__(self, home: Home, headers: Headers | None = None) -> None:
        self.socket = dial(home)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.unread = bytearray()
        self.write([frame("CONNECT", {"accept-version": "1.2", **(headers or {})})])
        self.expect("CONNECTED")

    def write(self, frames: Iterable[str]) -> None:
        self.socket.sendall("".join(frames).encode())

    def read(self) -> Frame:
        while (end := self.unread.find(0)) < 0:
            more = self.socket.recv(1 << 16)
            if not more:
                raise ConnectionResetError("the container closed the connection")
            self.unread += more
        head, _, body = self.unread[:end].decode().lstrip("\n").partition("\n\n")
        del self.unread[:end + 1]
        command, *lines = head.split("\n")
        return Frame(command, dict(line.split(":", 1) for line in lines), body)

    def expect(self, command: str) -> Frame:
        found = self.read()
        assert found.command == command, found
        return found

    def request(self, command: str, headers: Headers, body: str = "") -> None:
        """Waits for the receipt, which must be the next frame to come."""
        self.write([frame(command, {**headers, "receipt": "r"}, body)])
        self.expect("RECEIPT")

    def close(self) -> None:
        self.socket.close()
