"""TLS and logins in the C++ client, through the commands built on it."""
import os

import pytest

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
