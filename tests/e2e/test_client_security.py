"""TLS and logins in the C++ client, through the commands built on it."""
import os
import subprocess

import pytest

from support.activemq import ActiveMq
from support.certificates import make_certificate
from support.home import free_port


def start_with_tls(home, subject):
    """Returns the port and the certificate."""
    port, certificate = free_port(), make_certificate(home.path, "broker", subject)
    home.configure(f'[listen]\nanonymous = true\n'
                   f'openwire = {{ address = "127.0.0.1:{port}", certificate = "broker.pem", key = "broker.key" }}')
    home.start()
    return port, certificate


def complaint(home, *options, **more):
    result = home.run("send", "q", "x", *options, check=False, **more)
    assert result.returncode == 1
    return result.stderr


@pytest.mark.parametrize("host, subject, other_host, mismatch", [
    ("localhost", "DNS:localhost", "127.0.0.1", "IP address mismatch"),
    ("127.0.0.1", "IP:127.0.0.1", "localhost", "hostname mismatch"),
])
def test_tls_carries_messages_to_the_named_host_only(home, host, subject, other_host, mismatch):
    port, certificate = start_with_tls(home, subject)
    options = ("--url", f"ssl://{host}:{port}", "--ca-file", certificate)
    lines = ["x" * 3_000_000, *map(str, range(20_000))]
    home.send("q", lines, *options)
    assert home.receive("q", len(lines), *options) == lines
    assert mismatch in complaint(home, "--url", f"ssl://{other_host}:{port}", "--ca-file", certificate)


def test_an_untrusted_certificate_is_refused_and_not_retried(home):
    port, _ = start_with_tls(home, "DNS:localhost")
    other = make_certificate(home.path, "other", "DNS:localhost")
    assert "certificate is not accepted" in complaint(home, "--url", f"failover:(ssl://localhost:{port})")
    assert "certificate is not accepted" in complaint(home, "--url", f"ssl://localhost:{port}", "--ca-file", other)
    assert "does it need ssl://" in complaint(home, "--url", f"tcp://127.0.0.1:{port}")
    assert home.depth("q") == 0


def test_a_password_comes_from_a_file_or_the_environment(home, tmp_path):
    home.listen("openwire", anonymous=False).start()
    (tmp_path / "password").write_bytes("\ufeffopen sésame\r\n".encode())
    home.run("user", "add", "ada", "--all", input="open sésame\n")
    login = ("--url", f"failover:(tcp://127.0.0.1:{home.ports['openwire']})", "--user", "ada")
    home.run("send", "q", "file", *login, "--password-file", tmp_path / "password")
    home.run("send", "q", "variable", *login, env={**os.environ, "ROOST_PASSWORD": "open sésame"})
    assert "password" in complaint(home, *login, "--password", "wrong")
    assert home.browse("q") == ["file", "variable"]


@pytest.fixture
def demanding_activemq(tmp_path):
    """Serves TLS to the holder of client.pem alone. Gives the options that reach it."""
    for name in ("broker", "client", "stranger"):
        make_certificate(tmp_path, name, "DNS:localhost")
    for command in ("openssl pkcs12 -export -in broker.pem -inkey broker.key -out keys.p12 -passout pass:secret",
                    "keytool -importcert -noprompt -file client.pem -keystore trusted.p12 -storepass secret"):
        subprocess.run(command.split(), cwd=tmp_path, check=True)
    broker = ActiveMq(tmp_path / "activemq")
    broker.configuration = broker.configuration.replace("tcp://127.0.0.1:{openwire}",
                                                        "ssl://127.0.0.1:{openwire}?needClientAuth=true")
    for store, file in {"keyStore": "keys.p12", "trustStore": "trusted.p12"}.items():
        broker.java_options += (f"-Djavax.net.ssl.{store}={tmp_path / file}", f"-Djavax.net.ssl.{store}Password=secret")
    try:
        port = broker.start().ports["openwire"]
        yield "--url", f"failover:(ssl://localhost:{port})", "--ca-file", tmp_path / "broker.pem"
    finally:
        broker.kill()


@pytest.mark.external
def test_a_client_certificate_is_presented_and_a_refusal_is_not_retried(home, tmp_path, demanding_activemq):
    def holding(certificate, key):
        return *demanding_activemq, "--cert-file", tmp_path / certificate, "--key-file", tmp_path / key

    home.send("q", ["apart"], *holding("client.pem", "client.key"))
    (tmp_path / "both.pem").write_text((tmp_path / "client.pem").read_text() + (tmp_path / "client.key").read_text())
    home.send("q", ["together"], *demanding_activemq, "--cert-file", tmp_path / "both.pem")
    for options in (demanding_activemq, holding("stranger.pem", "stranger.key")):
        assert "it needs a client certificate that it trusts" in complaint(home, *options)
    assert "key values mismatch" in complaint(home, *holding("client.pem", "stranger.key"))
    assert home.browse("q", *holding("client.pem", "client.key")) == ["apart", "together"]
