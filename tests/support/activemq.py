"""Debian's ActiveMQ on loopback, as a second broker for clients to be tested against."""
import subprocess
from pathlib import Path

import pytest

from support.home import PATIENCE, free_port, is_listening, wait_for

INSTALLATION = Path("/usr/share/activemq")

CONFIGURATION = """<beans xmlns="http://www.springframework.org/schema/beans"
  xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
  xsi:schemaLocation="
    http://www.springframework.org/schema/beans http://www.springframework.org/schema/beans/spring-beans.xsd
    http://activemq.apache.org/schema/core http://activemq.apache.org/schema/core/activemq-core.xsd">
  <broker xmlns="http://activemq.apache.org/schema/core" brokerName="test" dataDirectory="{data}" useJmx="false"
          schedulerSupport="true">
    <destinationPolicy><policyMap><policyEntries>
      <policyEntry queue="&gt;" prioritizedMessages="true"/>
    </policyEntries></policyMap></destinationPolicy>
    <persistenceAdapter>
      <kahaDB directory="{data}/kahadb" journalMaxFileLength="8mb">
        <locker><shared-file-locker lockAcquireSleepInterval="200"/></locker>
      </kahaDB>
    </persistenceAdapter>
    <transportConnectors>
      <transportConnector name="openwire" uri="tcp://127.0.0.1:{openwire}"/>
      <transportConnector name="stomp" uri="stomp://127.0.0.1:{stomp}"/>
    </transportConnectors>
  </broker>
</beans>
"""


class ActiveMq:
    """Keeps its ports and its data from one start to the next."""

    configuration = CONFIGURATION
    java_options = ("-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")

    def __init__(self, path, data=None):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        self.data = data or self.path / "data"
        self.ports = {"openwire": free_port(), "stomp": free_port()}
        self.url = f"tcp://127.0.0.1:{self.ports['openwire']}"
        self.log_file = self.path / "activemq.log"
        self.process = None

    def launch(self):
        configuration = self.path / "activemq.xml"
        configuration.write_text(self.configuration.format(data=self.data, **self.ports))
        command = ["java", *self.java_options,
                   f"-Dactivemq.home={INSTALLATION}", f"-Dactivemq.base={self.path}", f"-Dactivemq.conf={self.path}",
                   f"-Dactivemq.data={self.path / 'data'}", "-jar", INSTALLATION / "bin" / "activemq.jar", "start",
                   f"xbean:file:{configuration}"]
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(command, cwd=self.path, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def start(self):
        self.launch()
        wait_for(self.listens, "ActiveMQ to listen", 3 * PATIENCE)
        return self

    def listens(self):
        assert self.process.poll() is None, f"ActiveMQ ended:\n{self.log_file.read_text(errors='replace')}"
        return is_listening(self.ports["stomp"])  # the last to open

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None


class ActiveMqPair:
    """Two brokers on one store. The one that has its lock serves, and the other waits for it."""

    def __init__(self, path):
        self.nodes = [ActiveMq(Path(path) / name, data=Path(path) / "store") for name in "ab"]
        self.url = f"failover:({','.join(node.url for node in self.nodes)})"

    def start(self):
        self.nodes[0].start()
        self.heal()
        return self

    def serving(self):
        return wait_for(lambda: next((node for node in self.nodes if node.process and node.listens()), None),
                        "a broker to serve", 3 * PATIENCE)

    def kill_a_node(self):
        self.heal()
        self.serving().kill()

    def heal(self):
        for node in self.nodes:
            if not node.process:
                node.launch()

    def close(self):
        for node in self.nodes:
            node.kill()


@pytest.fixture(scope="session")
def activemq(tmp_path_factory):
    """One broker for the whole test session, so each test uses destinations of its own."""
    broker = ActiveMq(tmp_path_factory.mktemp("activemq"))
    try:
        yield broker.start()
    finally:
        broker.kill()


@pytest.fixture(params=["roost", pytest.param("activemq", marks=pytest.mark.external)])
def broker(request, home):
    """Runs a test against each broker. Either has `url`, `kill()` and `start()`. Import `activemq` along with this."""
    if request.param == "activemq":
        return request.getfixturevalue("activemq")
    home.listen("openwire").start()
    home.url = f"tcp://127.0.0.1:{home.ports['openwire']}"
    return home
