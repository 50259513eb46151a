"""The C++ client's samples do what their opening comments say."""
import contextlib
import json
import subprocess

import pytest

from support.home import BUILD, PATIENCE, ROOT


@pytest.fixture
def url(home):
    return f"unix://{home.start().path}"


def run(program, *arguments):
    command = [BUILD / "bin" / program, *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=PATIENCE).stdout.splitlines()


@contextlib.contextmanager
def running(program, *arguments):
    """Gives a function that reads the program's next line, and presses Enter at the end."""
    with subprocess.Popen([BUILD / "bin" / program, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as process:
        try:
            yield lambda: process.stdout.readline().rstrip()
            process.communicate("\n", PATIENCE)
            assert process.returncode == 0
        finally:
            process.kill()


def test_a_sender_and_both_receivers(home, url):
    run("queue_sender", url, "Ada", "Alan")
    first = json.loads(home.browse("greetings", "--json")[0])
    assert first["expiration"] - first["timestamp"] == 60_000
    assert run("blocking_receiver", url) == ["Hello, Ada", "Hello, Alan"]
    with running("listening_receiver", url) as line:
        run("queue_sender", url, "Grace")
        assert line() == "Hello, Grace"
    assert home.depth("greetings") == 0


def test_a_transfer_in_transactions(home, url, tmp_path):
    names = tmp_path / "names.toml"
    names.write_text((ROOT / "samples/transacted/names.toml").read_text().replace("tcp://127.0.0.1:61616", url))
    run("transfer_sender", names, "ada", "alan", "250")
    assert run("transfer_receiver", names) == ["ada -250", "alan 250"]
    assert home.depth("bank.postings") == 0


def test_only_the_durable_subscriber_hears_of_weather_that_it_missed(url):
    with running("weather_subscriber", url, "farm") as durable:
        assert durable() == "subscribed"
    run("weather_publisher", url, "Oslo", "snow")
    with running("weather_subscriber", url) as live, running("weather_subscriber", url, "farm") as durable:
        assert [live(), durable()] == ["subscribed", "subscribed"]
        run("weather_publisher", url, "Rome", "sun")
        assert [live(), durable(), durable()] == ["Rome: sun", "Oslo: snow", "Rome: sun"]


def test_a_request_to_a_handler(home):
    home.install("quotes")
    home.start()
    assert run("quote_client", f"unix://{home.path}", "ACME") == ["ACME costs 400 cents"]
    assert json.loads(home.run("request", "quotes", "AB").stdout) == {"symbol": "AB", "cents": 200}
