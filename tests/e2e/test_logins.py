"""Users, logins, rights over HTTP, and TLS on the listeners."""
import json
import signal
import ssl
import time

import pytest

from support.admin_api import Api, add_user, basic, connect, read_to_end
from support.certificates import make_certificate
from support.handlers import serve
from support.home import free_port, wait_for


@pytest.fixture
def guarded(home):
    return home.listen("stomp", "http", anonymous=False).start()


def stomp_login(connection, user, password):
    connection.sendall(f"CONNECT\naccept-version:1.2\nhost:h\nlogin:{user}\npasscode:{password}\n\n\0".encode())
    return connection.recv(1000).split(b"\n")[0].decode()


def test_users_are_kept_whether_or_not_the_container_runs(home):
    home.listen("http")
    ada = add_user(home, "ada", "--all", password="pass: wörd")
    home.start()
    add_user(home, "shop", "--send", "orders", "--send", "topic://p.>")
    assert ada.get("/api/status").status == 200
    assert "exists already" in home.run("user", "add", "ada", input="x\n", check=False).stderr
    assert "password is empty" in home.run("user", "add", "eve", check=False).stderr
    assert "no space or colon" in home.run("user", "add", "e:ve", input="x\n", check=False).stderr
    home.stop()
    home.run("user", "remove", "ada")
    [shop] = json.loads(home.run("user", "list", "--json").stdout)["users"]
    assert shop["send"] == ["orders", "topic://p.>"] and "password_hash" not in shop
    kept = (home.path / "data" / "users.jsonl").read_text()
    assert "$argon2id$" in kept and "secret" not in kept and "argon2" not in home.log()


def test_only_health_and_the_consoles_files_need_no_login(home):
    stranger = Api(home.listen("http", anonymous=True).start(), "")
    assert (stranger.get("/healthz").text, stranger.get("/").status) == ("ok\n", 200)
    for path in ("/api/status", "/metrics", "/api/users", "/api/nothing", "/../data/users.jsonl"):
        assert stranger.get(path).status == 401
    assert stranger.post("/api/purge", destination="q").status == 401
    for authorization in ("Basic !!!", "Bearer ", "Bearer 00", basic("", ""), basic("nobody", "x")):
        assert Api(home, authorization).get("/api/status").status == 401


def test_failed_logins_are_slowed_and_logged(guarded):
    ada = add_user(guarded, "ada")
    start = time.monotonic()
    assert Api(guarded, basic("ada", "wrong")).get("/api/status").status == 401
    assert stomp_login(connect(guarded, "stomp"), "ada", "wrong") == "ERROR"
    assert time.monotonic() - start >= 0.75
    assert guarded.log().count("login from 127.0.0.1 failed: wrong password user=ada") == 2
    assert ada.get("/api/status").status == 200


def test_many_clients_log_in_at_once(guarded):
    add_user(guarded, "ada")
    clients = [connect(guarded, "stomp") for _ in range(300)]
    for client in clients:
        client.sendall(b"CONNECT\nlogin:ada\npasscode:secret\n\n\0")
    assert all(client.recv(1000).startswith(b"CONNECTED") for client in clients)


@pytest.mark.parametrize("change", ["passwd", "remove"])
def test_a_changed_login_ends_connections_and_sessions(guarded, change):
    ada = add_user(guarded, "ada")
    session = Api(guarded, "Bearer " + ada.post("/api/login").json()["token"])
    client = connect(guarded, "stomp")
    assert stomp_login(client, "ada", "secret") == "CONNECTED" and session.get("/api/status").status == 200
    guarded.run("user", change, "ada", input="another\n")
    assert b"login has changed" in read_to_end(client)
    assert (session.get("/api/status").status, ada.get("/api/status").status) == (401, 401)


def test_rights_bound_what_a_user_sees_and_does(guarded):
    serve(guarded, "relay")
    guarded.send("shop.a,private,DLQ.private", ["x"])
    shop = add_user(guarded, "shop", "--admin", "shop.>", "--receive", "private")
    status = shop.get("/api/status").json()
    assert [queue["name"] for queue in status["queues"]] == ["shop.a"] and status["handlers"] == []
    assert "private" not in shop.get("/metrics").text and shop.get("/api/dead").json() == {"groups": []}
    assert shop.get("/api/browse", destination="private").status == 200
    for answer in [*(shop.post("/api/purge", destination=name) for name in ("private", ">", "shop.a,private")),
                   shop.post("/api/send", destination="shop.a", message={"body": "x"}),
                   shop.get("/api/browse", destination="DLQ.private"),
                   shop.get("/api/dead", queue="DLQ.private"),
                   shop.post("/api/dead/replay", queue="DLQ.private"),
                   shop.post("/api/handlers/pause", handler="relay"),
                   shop.get("/api/state", handler="relay")]:
        assert answer.status == 403, answer
    assert shop.post("/api/purge", destination="shop.a").json() == {"matched": 1}
    assert guarded.depth("private") == 1 and "user=shop" in guarded.log()

    guarded.run("user", "grant", "shop", "--monitor")
    assert "private" in shop.get("/metrics").text
    assert shop.get("/api/browse", destination="private").status == 403


def test_no_listener_can_change_code_files_or_users(guarded):
    ada = add_user(guarded, "ada", "--all")
    for path in ("deployments/await", "deployments/rollback", "backup", "users/add", "console/link"):
        assert ada.post(f"/api/{path}").error == (403, f"/api/{path} works on the Unix socket only")


def test_another_site_cannot_use_a_browsers_login(guarded):
    ada = add_user(guarded, "ada", "--all")
    guarded.send("q", ["kept"])
    for headers in ({"Origin": "http://example.test"}, {"Sec-Fetch-Site": "same-site"}, {"Content-Type": "text/plain"}):
        assert ada.post("/api/purge", headers, destination="q").status in (403, 415)
    assert guarded.depth("q") == 1


def test_a_console_link_works_once(guarded):
    address, token = guarded.run("console").stdout.strip().split("#login=")
    assert address == f"http://127.0.0.1:{guarded.ports['http']}/"
    link = Api(guarded, f"Bearer {token}")
    assert link.get("/api/status").status == 401
    session_token = link.post("/api/login").json()["token"]
    session = Api(guarded, f"Bearer {session_token}")
    assert (link.post("/api/login").status, session.get("/api/status").status) == (401, 200)
    session.post("/api/logout").json()
    assert session.get("/api/status").status == 401
    assert token not in guarded.log() and session_token not in guarded.log()


def secure(home):
    home.ports = {"stomp": free_port(), "http": free_port()}
    home.configure("[listen]\n" + "".join(
        f'{protocol} = {{ address = "127.0.0.1:{port}", certificate = "own.pem", key = "own.key" }}\n'
        for protocol, port in home.ports.items()))
    return ssl.create_default_context(cafile=make_certificate(home.path, "own", "DNS:localhost"))


def test_tls_serves_stomp_and_http_and_nothing_plain(home):
    trust = secure(home)
    add_user(home.start(), "ada", "--all")
    client = trust.wrap_socket(connect(home, "stomp"), server_hostname="localhost")
    assert stomp_login(client, "ada", "secret") == "CONNECTED"
    ada = Api(home, basic("ada", "secret"), trust)
    ada.post("/api/send", destination="q", message={"body": "x" * 5_000_000}).json()
    assert ada.get("/api/browse", destination="q").json()["messages"][0]["body"] == "x" * 5_000_000
    plain = connect(home, "http")
    plain.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
    assert b"HTTP" not in read_to_end(plain)
    wait_for(lambda: "TLS failed" in home.log())


def test_reload_renews_a_certificate_and_keeps_it_if_the_new_one_is_bad(home):
    secure(home)
    home.start()
    renewed = ssl.create_default_context(cafile=make_certificate(home.path, "own", "DNS:localhost"))
    home.process.send_signal(signal.SIGHUP)
    wait_for(lambda: "reloaded" in home.log())
    (home.path / "own.key").write_text("not a key")
    home.process.send_signal(signal.SIGHUP)
    wait_for(lambda: "reload failed" in home.log())
    assert Api(home, "", renewed).get("/healthz").status == 200
    home.stop()
    assert "own.key" in home.run("run", check=False).stderr
