"""The ready-made plugins, set up by descriptor alone."""
import json
import os
import re
import shutil
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from docs.manual import find
from support.home import free_port, plugin, wait_for


def documented(name):
    return find("plugins.md", f"# deploy/{name}.toml").text


def reasons(home, queue, count):
    return [letter["properties"]["roostDeadReason"] for letter in home.receive_json(f"DLQ.{queue}", count)]


def test_the_router_takes_the_first_matching_rule_or_the_default(home):
    home.install("router", documented("router"))
    home.start()
    home.send("orders", ["urgent"], "--property", "region=EU", "--priority", "9")
    home.send("orders", ["european"], "--property", "region=EU")
    home.send("orders", ["plain"])
    assert home.receive("orders.urgent", 1) == ["urgent"]
    assert home.receive_json("orders.eu", 1)[0]["properties"] == {"region": "EU"}
    assert home.receive("orders.other", 1) == ["plain"]


@pytest.mark.parametrize("name, settings, complaint", [
    ("router", 'rules = [{ selector = "a =", to = "b" }]', "rule 1: selector, column"),
    ("router", 'rules = [{ selector = "a = 1" }]', 'needs a "selector" and a "to"'),
    ("webhook", 'url = "file:///nothing"', "http:// or https://"),
    ("webhook", 'url = "http://127.0.0.1:1"\nheaders = { A = "b\\r\\nC: d" }', "does not allow"),
    ("archive", 'rotate = "1h"', 'unknown setting "rotate"'),
])
def test_bad_settings_fail_the_deployment(home, name, settings, complaint):
    library = shutil.copy(plugin(name), home.path)
    (home.path / f"{name}.toml").write_text(f'[handler.{name}]\nqueue = "in"\n[handler.{name}.settings]\n{settings}')
    result = home.start().run("deploy", library, check=False)
    assert result.returncode != 0 and complaint in result.stderr


class Receiver(ThreadingHTTPServer):
    """Answers a body such as "500 200" with those statuses in turn. "drop" closes the connection instead."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            earlier = len(self.server.posts_of(body))
            self.server.posts.append((body, self.headers, time.monotonic()))
            status, _, wait = (body.split()[earlier] if re.match(r"\d|drop", body) else "200").partition("+")
            if status == "drop":
                return
            self.send_response(int(status))
            if wait:
                self.send_header("Retry-After", wait)
            self.send_header("Content-Length", "4")
            self.end_headers()
            self.wfile.write(b"said")

        def log_message(self, *_):
            pass

    def posts_of(self, body):
        return [post for post in self.posts if post[0] == body]


@pytest.fixture
def serve():
    servers = []

    def start(port, tls=None):
        server = Receiver(("127.0.0.1", port), Receiver.Handler)
        server.posts = []
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for started in servers:
        started.shutdown()
        started.server_close()


def install_webhook(home, url, more=""):
    home.install("webhook", f"""
[handler.webhook]
queue = "hooks"
attempts = 2
retry_delay = "10ms"
[handler.webhook.settings]
url = "{url}/private-path"
headers = {{ Authorization = "Bearer t" }}
{more}
""")


def start_without_proxy(home):
    home.start(env={**os.environ, "no_proxy": "*"})


def wait_until_suspended(home, name):
    wait_for(lambda: (home.handler(name) or {}).get("state") == "suspended", "the suspension")


def test_the_webhook_turns_each_answer_into_an_outcome(home, serve):
    port = free_port()
    server = serve(port)
    install_webhook(home, f"http://127.0.0.1:{port}")
    start_without_proxy(home)
    delivered = ["201", "500 200", "408 200", "drop 200", "502+1 200", "429+1 503 200"]
    home.send("hooks", delivered + ["404", "301", "500 500"])
    assert sorted(reasons(home, "hooks", 3)) == [f"the webhook answered {status}: said" for status in (301, 404, 500)]
    wait_for(lambda: home.depth("hooks") == 0, "every post")

    assert home.depth("DLQ.hooks") == 0
    for body in delivered:
        posts = server.posts_of(body)
        assert len(posts) == len(body.split())
        assert len({headers["Idempotency-Key"] for _, headers, _ in posts}) == 1
        assert "+" not in body or posts[1][2] - posts[0][2] > 0.9


def test_the_webhook_waits_for_a_server_that_is_down_and_sends_the_messages_headers(home, serve):
    port = free_port()
    install_webhook(home, f"http://127.0.0.1:{port}")
    start_without_proxy(home)
    home.send("hooks", ["héllo"], "--property", "traceparent=00-a\r\nEvil: 1")
    message_id = json.loads(home.browse("hooks", "--json")[0])["id"]
    wait_until_suspended(home, "webhook")
    server = serve(port)
    [(body, headers, _)] = wait_for(lambda: server.posts, "the post")
    assert (body, headers["Idempotency-Key"], headers["Authorization"]) == ("héllo", message_id, "Bearer t")
    assert (headers["traceparent"], headers["Evil"]) == ("00-a%0D%0AEvil:%201", None)
    assert "private-path" not in home.log()


def test_the_webhook_verifies_certificates(home, serve):
    certificate, key = home.path / "certificate.pem", home.path / "key.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test", "-addext",
                    "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate],
                   check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    port = free_port()
    server = serve(port, tls)
    install_webhook(home, f"https://127.0.0.1:{port}")
    start_without_proxy(home)
    home.send("hooks", ["secret"])
    wait_until_suspended(home, "webhook")
    assert not server.posts and "certificate" in json.dumps(home.handler("webhook"))

    install_webhook(home, f"https://127.0.0.1:{port}", 'ca_file = "certificate.pem"')
    wait_for(lambda: server.posts_of("secret"), "the post")


def archived(folder):
    files = sorted(folder.glob("*.jsonl"))
    return [json.loads(line)["body"] for path in files for line in path.read_text().splitlines()]


def test_the_archive_rotates_keeps_order_and_mends_a_torn_line(home):
    folder = home.path / "archive" / "orders"
    folder.mkdir(parents=True)
    (folder / "archive-20200101T000000.000000Z.jsonl").write_text('{"body": "old"}\n{"body": "to' + "r" * 5000)
    home.install("archive", documented("archive").replace('"64MiB"', '"4KiB"'))
    bodies = [f"订单 \"{number}\"" for number in range(100)]
    home.start().send("orders.archive", bodies)
    wait_for(lambda: home.depth("orders.archive") == 0, "the archive")
    assert archived(folder) == ["old", *bodies]
    sizes = [path.stat().st_size for path in folder.iterdir()]
    assert len(sizes) > 3 and max(sizes) <= 4096


def test_the_archive_suspends_while_it_cannot_write(home):
    (home.path / "archive").write_text("in the way")
    home.install("archive", documented("archive"))
    home.start().send("orders.archive", ["kept"])
    wait_until_suspended(home, "archive")
    (home.path / "archive").unlink()
    wait_for(lambda: home.depth("orders.archive") == 0, "the archive")
    assert archived(home.path / "archive" / "orders") == ["kept"]
