"""Calls to a home's admin API, over its Unix socket or its http listener."""
import base64
import http.client
import json
import socket
from dataclasses import dataclass
from urllib.parse import urlencode

from support.home import PATIENCE


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    text: str

    def json(self):
        assert self.status == 200, self.text
        return json.loads(self.text)

    @property
    def error(self):
        return self.status, json.loads(self.text)["error"]


def connect_locally(home):
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(PATIENCE)
    connection.connect(str(home.path / "roost.sock"))
    return connection


def connect(home, protocol):
    return socket.create_connection(("127.0.0.1", home.ports[protocol]), PATIENCE)


def read_to_end(connection):
    with connection, connection.makefile("rb") as stream:
        return stream.read()


def basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


class Api:
    """Without `authorization` it uses the Unix socket; an empty one is a stranger's on the listener."""

    def __init__(self, home, authorization=None, tls=None):
        self.home = home
        self.authorization = authorization
        self.tls = tls

    def request(self, method, target, body=None, headers=None):
        connection = http.client.HTTPConnection("localhost")
        connection.sock = connect_locally(self.home) if self.authorization is None else connect(self.home, "http")
        if self.tls:
            connection.sock = self.tls.wrap_socket(connection.sock, server_hostname="localhost")
        login = {"Authorization": self.authorization} if self.authorization else {}
        try:
            connection.request(method, target, body, {**login, **(headers or {})})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read().decode())
        finally:
            connection.close()

    def get(self, path, **parameters):
        return self.request("GET", f"{path}?{urlencode(parameters, doseq=True)}")

    def post(self, path, headers=None, **parameters):
        return self.request("POST", path, json.dumps(parameters),
                            {"Content-Type": "application/json", **(headers or {})})


def add_user(home, name, *rights, password="secret"):
    """Returns that user's way to the API."""
    home.run("user", "add", name, *rights, input=f"{password}\n")
    return Api(home, basic(name, password))
