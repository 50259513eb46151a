"""Roost's side of the benchmark: a home with default settings, and backlogs timed through its handlers."""
import functools
import shutil
import time
from contextlib import contextmanager

from processes import cpu_seconds, figures_of, written_bytes
from support.admin_api import Api
from support.handlers import descriptor, settle
from support.home import BUILD, PATIENCE, Home

BACKLOG = 2_000_000
DEFAULT_POOL = 8


class Container(Home):
    """Asks the admin API directly, since starting `roost status` would take a core from what is being timed."""

    def __init__(self, path):
        super().__init__(path)
        self.listen("openwire", "http")
        self.url = f"tcp://127.0.0.1:{self.ports['openwire']}"
        self.api = Api(self)

    def status(self):
        return self.api.get("/api/status").json()

    def pids(self):
        return [self.process.pid, *(entry["pid"] for entry in self.status()["deployments"])]

    def serve(self, plugin, text="", folder="plugins"):
        (self.deploy_folder / f"{plugin}.toml").write_text(text)
        shutil.copy(BUILD / "tests" / folder / f"{plugin}.so", self.deploy_folder)
        found = settle(self, plugin)
        assert found["state"] == "running", found

    def client(self, *arguments):
        return figures_of("bench_client", self.url, *arguments)

    def pause(self, handler):
        self.api.post("/api/handlers/pause", handler=handler).json()

    def seconds_to_handle(self, handler, queue, count):
        """Resumes a paused handler until its queue is empty and the last commit is on disk."""
        assert self.depth(queue) == count
        start = time.monotonic()
        self.api.post("/api/handlers/resume", handler=handler).json()
        left = count
        while left:
            elapsed = time.monotonic() - start
            assert elapsed < 5 * PATIENCE, f"{left} messages are still in {queue}"
            # Look seldom, and more often as the end nears.
            expected = elapsed * left / (count - left + 1)
            time.sleep(max(0.001, min(expected / 2, 2 * elapsed, 0.5)))
            left = self.depth(queue)
        self.pause(handler)  # answered once it is synced, and so is every commit before it
        return time.monotonic() - start


@contextmanager
def stopped_container(stage):
    with stage.folder() as folder:
        home = Container(folder)
        try:
            yield home
        finally:
            home.close()


@contextmanager
def running_container(stage, **popen):
    with stopped_container(stage) as home:
        yield home.start(**popen)


class Shuttle:
    """A backlog that two bindings of the relay move between two queues, so that one fill serves several runs."""

    def __init__(self, home, count):
        self.home = home
        self.count = count
        self.handlers = ["relay", "back"]
        self.queues = ["in", "out"]
        self.runs = 0

    def rate(self):
        seconds = self.home.seconds_to_handle(self.handlers[0], self.queues[0], self.count)
        self.handlers.reverse()
        self.queues.reverse()
        self.runs += 1
        assert self.home.depth(self.queues[0]) == self.count
        return self.count / seconds

    def rate_and_costs(self):
        """Also the CPU seconds and the bytes written for each message."""
        pids = self.home.pids()
        cpu, written = cpu_seconds(*pids), written_bytes(pids[0])
        rate = self.rate()
        return rate, (cpu_seconds(*pids) - cpu) / self.count, (written_bytes(pids[0]) - written) / self.count


@contextmanager
def shuttle(stage, count=BACKLOG, pool=DEFAULT_POOL, settings="", mode="persistent", groups=0, **popen):
    """Afterwards takes the backlog, and checks that each message is in it once."""
    with running_container(stage, **popen) as home:
        backlog = Shuttle(home, stage.size(count))
        home.serve("relay", descriptor("relay", f"pool = {pool}", settings)
                   + descriptor("back", f'use = "relay"\nqueue = "out"\npool = {pool}', f'to = "in"\n{settings}'))
        for handler in backlog.handlers:
            home.pause(handler)
        home.client("fill", "in", backlog.count, mode, groups)
        yield backlog
        home.client("drain", backlog.queues[0], backlog.count)
        assert home.status()["totals"]["depth"] == 0


@functools.cache
def durable_relay(stage, pool):
    """The medians of `Shuttle.rate_and_costs`, which several sections compare with."""
    with shuttle(stage, pool=pool) as backlog:
        return stage.median(backlog.rate_and_costs)
