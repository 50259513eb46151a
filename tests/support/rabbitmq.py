"""Debian's RabbitMQ as a cluster on loopback, with a port mapper of its own."""
import os
import secrets
import signal
import subprocess
from pathlib import Path

from support.certificates import make_certificate
from support.home import PATIENCE, free_port, is_listening, wait_for

SERVER = "/usr/lib/rabbitmq/bin/rabbitmq-server"


class RabbitMqNode:
    """Keeps its ports and its data from one start to the next."""

    def __init__(self, cluster, number):
        self.cluster = cluster
        self.name = f"rabbit{number}@localhost"
        self.path = cluster.path / f"node{number}"
        self.path.mkdir(parents=True)
        self.port = free_port()
        self.tls_port = free_port()
        self.distribution_port = free_port()
        self.url = f"amqp://127.0.0.1:{self.port}"
        self.log_file = self.path / "rabbitmq.log"
        self.process = None

    def launch(self):
        peers = [f"cluster_formation.classic_config.nodes.{number} = {node.name}"
                 for number, node in enumerate(self.cluster.nodes, 1)]
        (self.path / "rabbitmq.conf").write_text("\n".join([
            f"listeners.tcp.1 = 127.0.0.1:{self.port}", "distribution.listener.interface = 127.0.0.1",
            "cluster_formation.peer_discovery_backend = classic_config", *peers, "raft.wal_max_size_bytes = 64000000",
            f"listeners.ssl.1 = 127.0.0.1:{self.tls_port}", f"ssl_options.certfile = {self.cluster.certificate}",
            f"ssl_options.keyfile = {self.cluster.certificate.with_suffix('.key')}", ""]))
        (self.path / "plugins").write_text("[].\n")
        settings = {"NODENAME": self.name, "DIST_PORT": self.distribution_port, "LOGS": "-",
                    "CONFIG_FILE": self.path / "rabbitmq.conf", "CONF_ENV_FILE": self.path / "none",
                    "ADVANCED_CONFIG_FILE": self.path / "none.config", "ENABLED_PLUGINS_FILE": self.path / "plugins",
                    "MNESIA_BASE": self.path / "data", "LOG_BASE": self.path}
        environment = {**self.cluster.environment, **{f"RABBITMQ_{key}": str(value) for key, value in settings.items()}}
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen([SERVER], env=environment, cwd=self.path, stdin=subprocess.DEVNULL,
                                            stdout=log, stderr=log, start_new_session=True)

    def await_ready(self):
        def listens():
            assert self.process.poll() is None, f"RabbitMQ ended:\n{self.log_file.read_text(errors='replace')}"
            return is_listening(self.port) and is_listening(self.tls_port)

        wait_for(listens, f"{self.name} to listen", 3 * PATIENCE)

    def kill(self):
        if self.process:
            if self.process.poll() is None:
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None


class RabbitMqCluster:
    def __init__(self, path, size=3):
        self.path = Path(path)
        self.nodes = [RabbitMqNode(self, number) for number in range(size)]
        self.url = ",".join(node.url for node in self.nodes)
        self.certificate = make_certificate(self.path, "broker", "DNS:localhost")
        self.mapper_port = free_port()
        self.mapper = None
        self.kills = 0
        cookie = self.path / ".erlang.cookie"
        cookie.write_text(secrets.token_hex(16))
        cookie.chmod(0o400)
        # ERL_AFLAGS also reaches the short-lived Erlang nodes that RabbitMQ starts.
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(self.path), "LANG": "C.UTF-8",
                            "ERL_EPMD_ADDRESS": "127.0.0.1", "ERL_EPMD_PORT": str(self.mapper_port),
                            "ERL_AFLAGS": "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}"}

    def start(self):
        self.mapper = subprocess.Popen(["epmd"], env=self.environment, stdin=subprocess.DEVNULL,
                                       stderr=subprocess.DEVNULL)
        wait_for(lambda: is_listening(self.mapper_port), "epmd to listen")
        self.nodes[0].launch()
        self.nodes[0].await_ready()
        self.heal()
        return self

    def kill_a_node(self):
        """Each in turn, beginning with the one that clients try first."""
        self.heal()
        self.nodes[self.kills % len(self.nodes)].kill()
        self.kills += 1

    def heal(self):
        missing = [node for node in self.nodes if not node.process]
        for node in missing:
            node.launch()
        for node in missing:
            node.await_ready()

    def close(self):
        for node in self.nodes:
            node.kill()
        if self.mapper:
            self.mapper.kill()
            self.mapper.wait()
