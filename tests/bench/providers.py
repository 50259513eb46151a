"""Handlers on ActiveMQ and RabbitMQ, against each broker's own best client on the same broker.

Run it as `run.py BUILD providers`; docs/providers.md gives the method.
"""
import itertools
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from support.activemq import CONFIGURATION, ActiveMq
from support.admin_api import Api
from support.handlers import await_handler, serve
from support.home import PATIENCE, ROOT, Home
from support.java import CLASS_PATH
from support.providers import provider_section
from support.rabbitmq import RabbitMqCluster

RUNS = 3
RUN_SECONDS = 2
TRIAL_COUNT = 2000
SPRING_JARS = ["commons-logging", *(f"spring3-{part}" for part in
                                    ("core", "beans", "context", "aop", "expression", "transaction", "jms"))]


class TunedActiveMq(ActiveMq):
    java_options = ("-Xms1g", "-Xmx1g", "-XX:+UseParallelGC")
    configuration = (CONFIGURATION
                     .replace('schedulerSupport="true"', 'advisorySupport="false"')
                     .replace('prioritizedMessages="true"', 'optimizedDispatch="true" expireMessagesPeriod="0"')
                     .replace('journalMaxFileLength="8mb"', 'preallocationStrategy="zeros" indexCacheSize="100000"'))


class Contest:
    """One broker, and the peer's program, which also fills and checks the queues for Roost."""

    def __init__(self, folder: Path, url: str, command: Sequence[str | Path], linger: float = 0) -> None:
        """`linger` is how long a stopping container stays connected after its last commit is answered."""
        self.linger = linger
        self.folder = folder
        self.url = url
        self.queues = (f"bench{number}" for number in itertools.count())
        self.peer = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def close(self) -> None:
        self.peer.kill()
        self.peer.wait()

    def ask(self, *words: object) -> float:
        assert self.peer.stdin and self.peer.stdout
        print(*words, file=self.peer.stdin, flush=True)
        answer = self.peer.stdout.readline()
        if not answer:
            raise RuntimeError(f"the peer failed at {words}")
        return float(answer)

    def peer_rate(self, count: int, connections: int, prefetch: int) -> float:
        queue = next(self.queues)
        self.ask("fill", queue, count)
        seconds = self.ask("relay", queue, count, connections, prefetch)
        self.ask("verify", queue, count)
        return count / seconds

    def roost_rate(self, count: int, containers: int = 1, sleep: str = "0ms") -> float:
        """Timed until the containers have ended, which they do only once their last commits are answered."""
        queue = next(self.queues)
        with ExitStack() as stack:
            homes = [stack.enter_context(closing(Home(self.folder / f"{queue}-{n}"))) for n in range(containers)]
            for home in homes:
                home.configure(provider_section(self.url))
                serve(home, "relay", f'provider = "cluster"\nqueue = "{queue}"\npool = 8',
                      f'to = "{queue}.out"\nsleep = "{sleep}"')
                await_handler(home, "relay", state="running")
                home.run("pause", "relay")
            self.ask("fill", queue, count)
            start = time.monotonic()
            for home in homes:
                home.run("resume", "relay")
            await_commits(homes, count, start)
            for home in homes:
                home.process.send_signal(signal.SIGTERM)
            for home in homes:
                home.process.wait()
            seconds = time.monotonic() - start - self.linger
        self.ask("verify", queue, count)
        return count / seconds

    def compare(self, title: str, peer_settings: list[tuple[int, int]], target: float) -> None:
        """Short trials warm the broker, choose the peer's (connections, prefetch), and size each side's runs."""
        our_count = count_for(self.roost_rate(count_for(self.roost_rate(TRIAL_COUNT))))
        rate, best = max((self.peer_rate(count_for(self.peer_rate(TRIAL_COUNT, *settings)) // 2, *settings), settings)
                         for settings in peer_settings)
        show(f"{title} (connections: {best[0]}, prefetch: {best[1]})", target,
             lambda: self.roost_rate(our_count), lambda: self.peer_rate(count_for(rate), *best))

    def scale(self, title: str) -> None:
        show(f"{title}, a handler that waits 5 ms: three containers against one", 2.7,
             lambda: self.roost_rate(12_000, 3, "5ms"), lambda: self.roost_rate(4_000, 1, "5ms"))


def await_commits(homes: list[Home], count: int, start: float) -> None:
    """Looks seldom until the end is near, since looking takes the CPU that is being measured."""
    while (done := sum(Api(home).get("/api/status").json()["handlers"][0]["committed"] for home in homes)) < count:
        elapsed = time.monotonic() - start
        if elapsed > 10 * PATIENCE:
            raise TimeoutError(homes[0].log())
        time.sleep(min(0.25, elapsed, 0.005 + elapsed * (count - done) / max(done, 1) / 3))


def count_for(rate: float) -> int:
    return int(rate * RUN_SECONDS)


def show(title: str, target: float, ours: Callable[[], float], theirs: Callable[[], float]) -> None:
    """The two take turns, so that both meet the same noise."""
    rate, other = map(statistics.median, zip(*[(ours(), theirs()) for _ in range(RUNS)]))
    print(f"  {title}: {rate:,.0f}/s against {other:,.0f}/s, {rate / other:.2f} times (target {target})", flush=True)


def on_activemq(folder: Path) -> None:
    class_path = ":".join([CLASS_PATH, *(f"/usr/share/java/{jar}.jar" for jar in SPRING_JARS)])
    with ExitStack() as stack:
        broker = TunedActiveMq(folder / "activemq")
        stack.callback(broker.kill)
        broker.start()
        command = ["java", "-XX:+UseParallelGC", "-cp", class_path,
                   "-Dorg.apache.commons.logging.Log=org.apache.commons.logging.impl.SimpleLog",
                   str(ROOT / "tests" / "bench_providers" / "SpringPeer.java"), broker.url]
        contest = stack.enter_context(closing(Contest(broker.path, broker.url, command)))
        contest.compare("ActiveMQ: Roost against Spring", [(8, 100), (32, 100)], 2)
        contest.scale("ActiveMQ")


def on_rabbitmq(folder: Path, build: Path) -> None:
    with closing(RabbitMqCluster(folder / "rabbitmq", size=1)) as cluster:
        cluster.start()
        command = [str(build / "bin" / "bench_amqp_peer"), str(cluster.nodes[0].port)]
        with closing(Contest(cluster.path, cluster.url, command, linger=0.3)) as contest:
            contest.compare("RabbitMQ: Roost against the bare relay", [(1, 2000), (8, 250), (8, 1000)], 0.9)
            contest.scale("RabbitMQ")


def run(build: Path) -> None:
    subprocess.run(["cmake", "--build", build, "--target", "bench_amqp_peer"], check=True, stdout=subprocess.DEVNULL)
    # In the build folder, as a temporary folder may be in memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(prefix="providers-", dir=build) as folder:
        on_activemq(Path(folder))
        on_rabbitmq(Path(folder), build)
