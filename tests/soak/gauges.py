"""What a container uses: time, memory, descriptors and disk."""
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from support.handlers import context_switches
from support.home import Home, wait_for
from support.sanitizers import CAN_BE_IDLE

MIB = 1 << 20
Figures = dict[str, float]


def processes(home: Home) -> list[int]:
    """The container, then its workers."""
    pid = home.process.pid
    return [pid, *map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())]


def cpu_seconds(home: Home) -> float:
    """Of the container and its workers, the ended ones too."""
    ticks = 0
    for pid in processes(home):
        with suppress(FileNotFoundError, ProcessLookupError):
            ticks += sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def memory_mib(pid: int, field: str = "VmRSS") -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:")) / 1024


def peak_mib(home: Home) -> float:
    return memory_mib(home.process.pid, "VmHWM")


def descriptors(pid: int) -> int:
    return len(os.listdir(f"/proc/{pid}/fd"))


def disk_mib(folder: Path) -> float:
    blocks = 0
    for parent, _, names in os.walk(folder):
        for name in [".", *names]:
            with suppress(FileNotFoundError):
                blocks += os.lstat(Path(parent, name)).st_blocks
    return blocks * 512 / MIB


@contextmanager
def timed(home: Home, figures: Figures, step: str) -> Iterator[None]:
    """Records the step's time by the clock, and the CPU time that Roost spent on it."""
    began, cpu = time.monotonic(), cpu_seconds(home)
    yield
    figures[f"{step} s"] = time.monotonic() - began
    figures[f"{step} CPU s"] = cpu_seconds(home) - cpu


def await_stillness(home: Home, seconds: float) -> None:
    """Returns once no thread of the container or its workers has run for that long."""
    def is_still() -> bool:
        try:
            before = sum(map(context_switches, processes(home))), cpu_seconds(home)
            time.sleep(seconds)
            return (sum(map(context_switches, processes(home))), cpu_seconds(home)) == before
        except (FileNotFoundError, ProcessLookupError):  # a thread has just ended
            return False

    if CAN_BE_IDLE:
        wait_for(is_still, f"{seconds} s without a wake-up")
