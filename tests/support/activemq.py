"""Debian's ActiveMQ on loopback, as a second broker for clients to be tested against."""
import socket
import subprocess
from pathlib import Path

import pytest

from support.home import PATIENCE, free_port, wait_for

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
    <persistenceAdapter><kahaDB directory="{data}/kahadb" journalMaxFileLength="8mb"/></persistenceAdapter>
    <transportConnectors>
      <transportConnector name="openwire" uri="tcp://127.0.0.1:{openwire}"/>
      <transportConnector name="stomp" uri="stomp://127.0.0.1:{stomp}"/>
    </transportConnectors>
  </broker>
</beans>
"""


class ActiveMq:
    """Keeps its ports and its data from one start to the next."""

    def __init__(self, path):
        self.path = Path(path)
        self.ports = {"openwire": free_port(), "stomp": free_port()}
        self.url = f"tcp://127.0.0.1:{self.ports['openwire']}"
        self.log_file = self.path / "activemq.log"
        self.process = None

    def start(self):
        configuration = self.path / "activemq.xml"
        configuration.write_text(CONFIGURATION.format(data=self.path / "data", **self.ports))
        command = ["java", "-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC",
                   f"-Dactivemq.home={INSTALLATION}", f"-Dactivemq.base={self.path}", f"-Dactivemq.conf={self.path}",
                   f"-Dactivemq.data={self.path / 'data'}", "-jar", INSTALLATION / "bin" / "activemq.jar", "start",
                   f"xbean:file:{configuration}"]
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(command, cwd=self.path, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        wait_for(self._listens, "ActiveMQ to listen", 3 * PATIENCE)
        return self

    def _listens(self):
        assert self.process.poll() is None, f"ActiveMQ ended:\n{self.log_file.read_text(errors='replace')}"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.ports["stomp"])) == 0  # the last to open

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None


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
