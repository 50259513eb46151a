"""Starting, restarting and standing idle."""
import signal
import subprocess
import time
from contextlib import ExitStack

import peers
from container import stopped_container
from processes import Dialogue, cpu_seconds, figures_of, program, resident_bytes
from report import Figure


def _seconds_to_first_message(url, start, *queues):
    """From calling `start`, with a client that is already trying to connect."""
    with Dialogue(program("bench_client", url, "first", *queues)) as client:
        assert client.hear() == "waiting"
        began = time.monotonic()
        start()
        seconds = float(client.hear()) - began
        client.finish()
    return seconds


def _spawn(home):
    """Unlike `Home.start`, does not wait."""
    with home.log_file.open("ab") as log:
        home.process = subprocess.Popen(home.command("run"), stdin=subprocess.DEVNULL, stdout=log, stderr=log)


def _idle_cpu(stage, pids):
    """CPU seconds a second, once what the last message set off has ended."""
    settling, span = (0.2, 0.3) if stage.quick else (2, 3)
    time.sleep(settling)
    before = cpu_seconds(*pids)
    time.sleep(span)
    return (cpu_seconds(*pids) - before) / span


def _activemq_footprint(stage):
    """With the JVM's default heap, which starts sooner and stays smaller than the one for throughput."""
    with stage.folder() as folder:
        command = peers.java_command(stage, "SpringRelay", folder, options=())
        began = time.monotonic()
        with Dialogue(command) as relay:
            relay.ask(1, 1)
            seconds = time.monotonic() - began
            assert relay.hear() == "verified"
            return seconds, resident_bytes(relay.pid)


def footprint(stage):
    def start(home):
        seconds = _seconds_to_first_message(home.url, lambda: _spawn(home), "out", "in")
        home.client("drain", "out", 1)
        return seconds

    def first_and_later_start():
        with stopped_container(stage) as home:
            home.install("relay")
            time.sleep(0.2)  # a library that has only just changed is taken to be still arriving
            first = start(home)
            assert home.stop() == 0
            return first, start(home)

    first, later = stage.median(first_and_later_start, runs=5)
    with stopped_container(stage) as home:
        home.install("relay")
        start(home)
        cpu = _idle_cpu(stage, home.pids())
        memory = resident_bytes(*home.pids())
    activemq_start, activemq_memory = stage.median(lambda: _activemq_footprint(stage))

    yield Figure("start to first message handled, new home", first, "ms", ("under", 0.050))
    yield Figure("start to first message handled, used home", later, "ms", ("under", 0.050))
    yield Figure("start to first message handled, new home", first, "ms", peer=("ActiveMQ embedded", activemq_start))
    yield Figure("idle memory, container and one worker", memory, "MiB", ("under", 25 * 2**20))
    yield Figure("idle memory, container and one worker", memory, "MiB", peer=("ActiveMQ embedded", activemq_memory))
    yield Figure("idle CPU each second", cpu, "µs", ("at most", 0))


def _activemq_restart(stage, count):
    url = peers.free_url()
    with stage.folder() as folder, ExitStack() as cleanup:
        brokers = []

        def start():
            brokers.append(cleanup.enter_context(peers.ActiveMq(stage, folder, url)))

        def seconds():
            brokers[-1].finish()
            result = _seconds_to_first_message(url, start, "deep")
            assert brokers[-1].depth("deep") == count
            return result

        start()
        assert brokers[-1].depth("deep") == 0
        figures_of("bench_client", url, "fill", "deep", count, "persistent", 0)
        return stage.median(seconds)


def restart(stage):
    count = stage.size(1_000_000)
    with stopped_container(stage) as home:
        def seconds_after(how):
            home.stop(how)
            result = _seconds_to_first_message(home.url, lambda: _spawn(home), "deep")
            assert home.depth("deep") == count
            return result

        home.start().client("fill", "deep", count, "persistent", 0)
        killed = stage.median(lambda: seconds_after(signal.SIGKILL))
        stopped = stage.median(lambda: seconds_after(signal.SIGTERM))
        home.client("drain", "deep", count)
    yield Figure(f"restart on {count:,} messages", stopped, "ms", ("under", 0.5),
                 ("ActiveMQ", _activemq_restart(stage, count)))
    yield Figure(f"restart on {count:,} messages after `kill -9`", killed, "ms", ("under", 2))
