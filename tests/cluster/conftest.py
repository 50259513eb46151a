import shutil
import uuid

import pytest

from support.activemq import ActiveMqPair
from support.handlers import await_handler, serve
from support.home import Home
from support.providers import OpenWireClient, client_of, provider_section
from support.rabbitmq import RabbitMqCluster


class OtherRoost(Home):
    """A second container, serving as the external broker."""

    def __init__(self, path):
        super().__init__(path)
        self.listen("openwire")
        self.url = f"tcp://127.0.0.1:{self.ports['openwire']}"


class Site:
    """One test's containers and the broker that they use, with `source` as a queue of the test's own."""

    def __init__(self, make_home, kind, cluster):
        self.make_home = make_home
        self.kind = kind
        self.cluster = cluster
        self.home = self.container()
        self.client = client_of(cluster.url, self.home) if cluster else OpenWireClient(self.home)
        self.source = f"in-{uuid.uuid4().hex[:8]}"

    def container(self, more=""):
        home = self.make_home()
        home.configure(provider_section(self.cluster.url, more) if self.cluster else more)
        return home

    def keys(self, more="", source=None):
        provider = "cluster" if self.cluster else "embedded"
        return f'provider = "{provider}"\n' + (source or f'queue = "{self.source}"') + f"\n{more}"

    def serve(self, plugin, keys="", settings="", source=None, home=None):
        home = home or self.home
        serve(home, plugin, self.keys(keys, source), settings)
        await_handler(home, plugin.split("_")[0], state="running")
        return home

    def dead_letters(self, count):
        """As (body, attempts, reason)."""
        return [(letter["body"], letter["properties"]["roostDeadAttempts"], letter["properties"]["roostDeadReason"])
                for letter in self.client.receive(f"DLQ.{self.source}", count)]

    def assert_nothing_is_left(self):
        if self.cluster:
            assert self.home.stop() == 0
        assert self.client.drain(self.source) == self.client.drain("out") == []


def running(make, folder):
    cluster = make(folder)
    try:
        yield cluster.start()
    finally:
        cluster.close()
        shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="session")
def activemq_pair(tmp_path_factory):
    yield from running(ActiveMqPair, tmp_path_factory.mktemp("activemq"))


@pytest.fixture(scope="session")
def rabbitmq_cluster(tmp_path_factory):
    yield from running(RabbitMqCluster, tmp_path_factory.mktemp("rabbitmq"))


@pytest.fixture
def other_roost(tmp_path):
    yield from running(OtherRoost, tmp_path / "other")


CLUSTERS = {"embedded": None, "roost": "other_roost", "activemq": "activemq_pair", "rabbitmq": "rabbitmq_cluster"}


def pytest_generate_tests(metafunc):
    """A test that takes `site` runs on the brokers that its mark `brokers` names, or else on all."""
    if "site" in metafunc.fixturenames:
        mark = metafunc.definition.get_closest_marker("brokers")
        kinds = [pytest.param(kind, marks=[pytest.mark.external] if kind.endswith("mq") else [])
                 for kind in (mark.args if mark else CLUSTERS)]
        metafunc.parametrize("site", kinds, indirect=True)


@pytest.fixture
def site(request, make_home):
    fixture = CLUSTERS[request.param]
    made = Site(make_home, request.param, fixture and request.getfixturevalue(fixture))
    if request.param.endswith("mq"):
        made.client.drain("out")  # which the test plugins share
    return made
