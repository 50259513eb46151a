"""Logins, rights and TLS, from the Java client and over STOMP."""
import subprocess

import pytest

from support.certificates import make_certificate
from support.home import Home, free_port
from support.java import cases
from support.stomp_client import Refused, StompClient


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("guarded"))
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem", "-out",
                    "certificate.pem"], cwd=home.path, check=True, capture_output=True)
    home.ports = {"openwire": free_port(), "stomp": free_port()}
    home.configure("""
        [listen]
        openwire = {{ address = "127.0.0.1:{openwire}", certificate = "certificate.pem", key = "key.pem" }}
        stomp = "127.0.0.1:{stomp}"
        """.format(**home.ports))
    try:
        home.start()
        home.run("user", "add", "shop", "--send", "orders.>", "--receive", "topic://prices.>", input="SHOP PASSWORD\n")
        home.run("user", "add", "office", input="OFFICE PASSWORD\n")
        yield home
    finally:
        home.close()


@pytest.mark.parametrize("case", cases("AccessCases"))
def test_java(jvm, guarded, case):
    jvm.run(case, f"ssl://127.0.0.1:{guarded.ports['openwire']}", certificate=lambda: guarded.path / "certificate.pem")


def test_stomp(guarded):
    def log_in(password):
        return StompClient(guarded.ports["stomp"], headers={"login": "shop", "passcode": password})

    with pytest.raises(Refused, match="password is wrong"):
        log_in("OFFICE PASSWORD")
    shop = log_in("SHOP PASSWORD")
    shop.send("/queue/orders.stomp", "allowed")
    with pytest.raises(Refused, match="may not receive"):
        shop.subscribe("/queue/orders.stomp")
    assert guarded.browse("orders.stomp") == ["allowed"]


def test_stomp_over_tls_carries_small_and_large_messages(home):
    certificate = make_certificate(home.path, "server", "IP:127.0.0.1")
    port = free_port()
    home.configure(f"""
        [listen]
        stomp = {{ address = "127.0.0.1:{port}", certificate = "server.pem", key = "server.key" }}
        anonymous = true
        """)
    home.start()
    client = StompClient(port, ca_file=certificate).subscribe("/queue/q")
    bodies = ["北京", "x" * 1_000_000, "last"]
    client.send("/queue/q", *bodies)
    assert client.bodies(3) == bodies
    client.disconnect()
