import pytest

from support.activemq import activemq  # noqa: F401
from support.home import Home, wait_for
from support.java import Jvm
from support.stomp_client import StompClient

LIMITS = """
[limits]
message_size = "1MiB"
subscriber_backlog = "2MiB"

[destination."small.>"]
max_size = "64KiB"
"""

HANDLERS = """
[handler.relay]
pool = 1

[handler.answer]
use = "relay"
queue = "ask"
settings = { reply = true }
"""


@pytest.fixture(scope="session")
def roost(tmp_path_factory):
    """One container for many tests, so each uses destinations of its own. It relays in to out, and answers ask."""
    home = Home(tmp_path_factory.mktemp("roost")).listen("openwire", "stomp", more=LIMITS)
    home.install("relay", HANDLERS)
    try:
        home.start()
        wait_for(lambda: home.handler("answer"), "the handlers")
        yield home
        assert home.stop() == 0, home.log()
    finally:
        home.close()


@pytest.fixture(params=["roost", pytest.param("activemq", marks=pytest.mark.external)])
def either_broker(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def jvm(tmp_path_factory):
    machine = Jvm(tmp_path_factory.mktemp("classes"))
    yield machine
    machine.close()


@pytest.fixture
def connect(roost):
    """Makes STOMP clients."""
    clients = []

    def make(*arguments, **options):
        clients.append(StompClient(roost.ports["stomp"], *arguments, **options))
        return clients[-1]

    yield make
    for client in clients:
        client.drop()
