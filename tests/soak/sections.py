"""The soak's sections: the size of each load, and the targets that its figures must meet."""
import resource
import shutil
import subprocess
import tempfile
import time
import traceback
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from os import sched_getaffinity

from soak import endurance, scale
from soak.gauges import MIB, Figures
from support.home import BUILD, Home

Load = Callable[..., Figures]


def measure(load: Load, *arguments: float) -> Figures:
    """Runs a load in a new home, which is kept if it fails. That is under the build folder, as /tmp may be memory."""
    home = Home(tempfile.mkdtemp(prefix=f"soak-{load.__name__}-", dir=BUILD))
    try:
        figures = load(home, *arguments)
    except Exception:
        print(f"  its home, with the log, is {home.path}")
        raise
    finally:
        home.close()
    shutil.rmtree(home.path)
    shown = (f"{name} {value:,}" if isinstance(value, int) else f"{name} {value:,.2f}"
             for name, value in figures.items())
    print(f"  {arguments[0]:,}: {', '.join(shown)}", flush=True)
    return figures


def linear(load: Load, size: int) -> Figures:
    """Ten times the size may cost twenty times the CPU or memory: caches make even linear work dearer as it grows."""
    tenth, full = measure(load, size // 10), measure(load, size)
    for name, value in full.items():
        if name.endswith(("CPU s", "MiB")):
            assert value <= 20 * max(tenth[name], 0.02), f"{name} grew from {tenth[name]:.2f} to {value:.2f}"
    return full


def backlog(_: Namespace) -> None:
    small_size, size = 300_000, 10_000_000  # the small one and its output fit in limits.memory
    small_rate = small_size / measure(scale.backlog, small_size)["drain s"]
    rate = size / linear(scale.backlog, size)["drain s"]
    print(f"  drains {rate:,.0f} a second, {rate / small_rate:.0%} of the small backlog's {small_rate:,.0f}")
    assert rate >= 0.8 * small_rate, "a large backlog drains at under 80% of the small one's rate"


def restart(_: Namespace) -> None:
    assert linear(scale.restart, 1_000_000)["after kill -9 s"] < 2, "a restart took 2 s or more"


def needle(_: Namespace) -> None:
    figures = linear(scale.needle, 500_000)
    assert max(figures["priority s"], figures["selector s"]) < 1, "it took a second or more to arrive"


def simulation(options: Namespace) -> None:
    """Shares the seeds out over the cores."""
    share = -(-options.seeds // len(sched_getaffinity(0)))
    end = options.seed + options.seeds

    def simulate(first: int) -> int:
        return subprocess.call([next(BUILD.rglob("simulate")), str(min(share, end - first)), str(first)])

    with ThreadPoolExecutor(len(sched_getaffinity(0))) as pool:
        assert not any(list(pool.map(simulate, range(options.seed, end, share)))), "`simulate 1 SEED` replays a seed"


SECTIONS: dict[str, Callable[[Namespace], object]] = {
    "backlog": backlog,
    "restart": restart,
    "connections": lambda _: linear(scale.connections, 10_000),
    "queues": lambda _: linear(scale.queues, 10_000),
    "subscribers": lambda _: linear(scale.subscribers, 1_000),
    "libraries": lambda _: linear(scale.libraries, 100),
    "groups": lambda _: linear(scale.groups, 1_000_000),
    "delayed": lambda _: linear(scale.delayed, 1_000_000),
    "needle": needle,
    "expiry": lambda _: linear(scale.expiry, 1_000_000),
    "large": lambda _: linear(scale.large, 64 * MIB),
    "stuck-clients": lambda _: linear(scale.stuck_clients, 1_000),
    "nacks": lambda _: measure(endurance.nacks, 7),
    "redeploys": lambda _: measure(endurance.redeploys, 1_000),
    "mixed": lambda options: measure(endurance.mixed, options.minutes, options.seed, 500, options.pace),
    "simulation": simulation,
}


def run(names: list[str], options: Namespace) -> bool:
    most_descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_descriptors, most_descriptors))
    failed = []
    for name in names:
        print(name, flush=True)
        began = time.monotonic()
        try:
            SECTIONS[name](options)
        except Exception:
            print(traceback.format_exc(limit=-3))
            failed.append(name)
        print(f"  {'FAILED' if name in failed else 'passed'} in {time.monotonic() - began:.0f} s", flush=True)
    print(f"failed: {', '.join(failed)}" if failed else "all passed")
    return not failed
