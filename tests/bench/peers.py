"""Starting and measuring ActiveMQ, NATS and the bare disk. Every server listens on loopback."""
import functools
import mmap
import os
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

from processes import Dialogue, cpu_seconds, figures_of, numbers
from support import java
from support.home import free_port, wait_for

POOLS = (1, 8, 64)
BROKER_JARS = [*(f"activemq-{name}" for name in ("broker", "kahadb-store", "protobuf", "openwire-legacy")),
               *(f"jackson-{name}" for name in ("core", "databind", "annotations")), "commons-logging",
               *(f"spring3-{name}" for name in ("core", "beans", "context", "aop", "expression", "transaction", "jms"))]
CLASS_PATH = ":".join([java.CLASS_PATH, *(f"/usr/share/java/{jar}.jar" for jar in BROKER_JARS)])
FOR_THROUGHPUT = ("-Xms2g", "-Xmx2g", "-XX:+UseParallelGC")
SPRING_LOG = "-Dorg.apache.commons.logging.Log=org.apache.commons.logging.impl.Jdk14Logger"  # needs no set-up


@functools.cache
def _classes(stage):
    folder = stage.scratch / "classes"
    subprocess.run(["javac", *(f"-J{option}" for option in java.QUICK_START), "-proc:none", "-cp", CLASS_PATH,
                    "-d", folder, *(Path(__file__).parent / "java").glob("*.java")], check=True)
    return folder


def java_command(stage, main, *arguments, options=FOR_THROUGHPUT):
    return ["java", *options, SPRING_LOG, "-cp", f"{_classes(stage)}:{CLASS_PATH}", main, *arguments]


class StockClient(Dialogue):
    def __init__(self, stage):
        super().__init__(java_command(stage, "StockClient"))

    def run(self, url, pid, *words):
        """The figures of one run, and last the CPU seconds that the broker spent on it."""
        assert self.ask(url, *words) == "ready"
        before = cpu_seconds(pid)
        figures = numbers(self.ask())
        spent = cpu_seconds(pid) - before
        assert self.ask() == "closed"
        return [*figures, spent]


class ActiveMq(Dialogue):
    def __init__(self, stage, folder, url):
        self.url = url
        super().__init__(java_command(stage, "TunedBroker", folder, url))

    def depth(self, queue):
        return int(self.ask(queue))


def free_url():
    return f"tcp://127.0.0.1:{free_port()}"


@contextmanager
def activemq(stage):
    with stage.folder() as folder, ActiveMq(stage, folder, free_url()) as broker:
        broker.depth("in")  # answered once it serves
        yield broker


@functools.cache
def activemq_relay(stage):
    """The rate of its best pool size, and that size."""
    with stage.folder() as folder, Dialogue(java_command(stage, "SpringRelay", folder)) as relay:
        def rate(pool, count):
            result = float(relay.ask(pool, stage.size(count)))
            assert relay.hear() == "verified"
            return result

        for count in (40_000, 20_000):  # for the JIT compiler
            rate(8, count)
        return max((stage.median(lambda: rate(pool, 5_000 if pool == 1 else 20_000)), pool) for pool in POOLS)


@contextmanager
def nats(stage):
    """Yields a function that runs bench_nats against a new server."""
    port = free_port()

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with stage.folder() as folder, Dialogue(["/usr/sbin/nats-server", "--addr", "127.0.0.1", "--port", str(port),
                                             "--jetstream", "--store_dir", folder, "--log", folder / "log"]):
        wait_for(listens, "NATS to listen")
        yield lambda *arguments: figures_of("bench_nats", f"nats://127.0.0.1:{port}", *arguments)[0]


def jetstream_relay(stage):
    """The rate of its best pool size, and that size."""
    with nats(stage) as rate:
        return max((stage.median(lambda: rate("relay", stage.size(100_000), pool)), pool) for pool in POOLS)


def synced_bandwidth(stage):
    """The disk at its best, in bytes a second: large direct writes over written blocks, each synced."""
    total = 2**20 * (16 if stage.quick else 256)

    def bandwidth(descriptor, size):
        with mmap.mmap(-1, size) as block:  # aligned, as O_DIRECT needs
            block.write(os.urandom(size))
            start = time.monotonic()
            for offset in range(0, total, size):
                assert os.pwrite(descriptor, block, offset) == size
                os.fdatasync(descriptor)
            return total / (time.monotonic() - start)

    with stage.folder() as folder, open(os.open(folder / "blocks", os.O_CREAT | os.O_RDWR | os.O_DIRECT)) as file:
        measures = [functools.partial(bandwidth, file.fileno(), size) for size in (2**20, 2**23)]
        return max(stage.medians(*measures, warm_ups=1))
