"""TLS, logins, heart-beats, and connections that break at the worst moment."""
import contextlib
import os
import socket
import threading
import time

import pytest

from support.certificates import make_certificate
from support.handlers import await_handler, serve
from support.home import free_port, wait_for
from support.providers import bodies, provider_section

TRANSACTION_INFO, COMMIT = 7, 2


class CommitCutter:
    """An OpenWire relay that breaks its first connection at the first commit: before the broker has it, or after."""

    def __init__(self, port, broker_commits):
        self.port = port
        self.broker_commits = broker_commits
        self.has_cut = False
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"tcp://127.0.0.1:{self.listener.getsockname()[1]}"
        self.spawn(self.accept)

    @staticmethod
    def spawn(function, *arguments):
        def until_closed():
            with contextlib.suppress(OSError):
                function(*arguments)

        threading.Thread(target=until_closed, daemon=True).start()

    def accept(self):
        while True:
            client = self.listener.accept()[0]
            broker = socket.create_connection(("127.0.0.1", self.port))
            self.spawn(self.forward_commands, client, broker)
            self.spawn(self.forward_answers, broker, client)

    def forward_commands(self, client, broker):
        with client, client.makefile("rb") as stream:
            while size := stream.read(4):
                frame = stream.read(int.from_bytes(size, "big"))
                if (frame[0], frame[-1]) == (TRANSACTION_INFO, COMMIT) and not self.has_cut:
                    self.has_cut = True
                    client.shutdown(socket.SHUT_RDWR)
                    broker.sendall(size + frame if self.broker_commits else b"")
                    break
                broker.sendall(size + frame)
        if not self.broker_commits:
            broker.shutdown(socket.SHUT_RDWR)

    @staticmethod
    def forward_answers(broker, client):
        with broker:
            while data := broker.recv(65536):
                client.sendall(data)

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()


@pytest.mark.brokers("roost", "activemq")
@pytest.mark.parametrize("broker_commits", [True, False])
def test_a_commit_with_no_answer_takes_effect_once(site, broker_commits):
    node = site.cluster if site.kind == "roost" else site.cluster.serving()
    with contextlib.closing(CommitCutter(node.ports["openwire"], broker_commits)) as cutter:
        site.home.configure(provider_section(cutter.url))
        site.serve("scripted", "ordered = true")
        site.client.send(site.source, ["first"])
        wait_for(lambda: "lost the connection" in site.home.log())
        site.client.send(site.source, ["second"])
        outputs = site.client.receive("out", 2)
        assert bodies(outputs) == ["first", "second"]
        assert outputs[0]["properties"]["delivery"] == (1 if broker_commits else 2)
        site.assert_nothing_is_left()


def complaint(site, url, more=""):
    home = site.make_home()
    home.configure(provider_section(url, more))
    serve(home, "relay", site.keys())
    return await_handler(home, "relay", state="suspended")["reason"]


def relays(site, url, more):
    site.home.configure(provider_section(url, more))
    site.serve("relay")
    site.client.send(site.source, ["x" * 300_000])
    return bodies(site.client.receive("out", 1)) == ["x" * 300_000]


@pytest.mark.brokers("roost")
def test_openwire_over_tls_with_a_login(site):
    broker, port = site.cluster, free_port()
    broker.run("user", "add", "ada", "--all", input="sesame\n")
    broker.stop()
    certificate = make_certificate(broker.path, "broker", "DNS:localhost")
    broker.configure(f'[listen]\nopenwire = {{ address = "127.0.0.1:{port}", certificate = "broker.pem", '
                     'key = "broker.key" }')
    broker.start()
    site.client.home, site.client.options = broker, []
    url, login = f"ssl://localhost:{port}", f'ca_file = "{certificate}"\nuser = "ada"\n'
    assert "certificate" in complaint(site, url)
    assert "password" in complaint(site, url, login + 'password = "wrong"')
    (site.home.path / "secret").write_text("sesame\n")
    assert relays(site, url, login + 'password = { file = "secret" }')


@pytest.mark.brokers("rabbitmq")
def test_amqp_over_tls_with_a_login(site):
    port, trust = site.cluster.nodes[0].tls_port, f'ca_file = "{site.cluster.certificate}"\n'
    assert "verification failed" in complaint(site, f"amqps://127.0.0.1:{port}", trust)
    assert "SSL" in complaint(site, f"amqps://localhost:{port}")
    refusal = complaint(site, f"amqps://guest:hunter2@localhost:{port}", trust)
    assert "ACCESS_REFUSED" in refusal and "hunter2" not in refusal
    assert relays(site, f"amqps://localhost:{port}", trust + 'user = "guest"\npassword = "guest"')


@pytest.mark.brokers("activemq", "rabbitmq")
@pytest.mark.skipif("ROOST_CLUSTER_ROUNDS" not in os.environ, reason="takes over a minute; set ROOST_CLUSTER_ROUNDS")
def test_heart_beats_go_on_during_a_long_call(site):
    site.serve("scripted")
    site.client.send(site.source, ["await go"])
    await_handler(site.home, "scripted", busy=1)
    time.sleep(75)  # longer than either broker bears with silence
    (site.home.path / "go").touch()
    assert site.client.receive("out", 1)[0]["properties"]["delivery"] == 1
    assert "lost the connection" not in site.home.log()
