"""Running the benchmark's programs, and measuring processes."""
import os
import subprocess
import time
from pathlib import Path

from support.home import BUILD, PATIENCE


def numbers(line):
    return [float(word) for word in line.split()]


def program(name, *arguments):
    return [str(BUILD / "bin" / name), *map(str, arguments)]


def figures_of(name, *arguments):
    """Runs a built program, and returns the numbers that it prints."""
    result = subprocess.run(program(name, *arguments), stdout=subprocess.PIPE, text=True, check=True,
                            timeout=5 * PATIENCE)
    return numbers(result.stdout)


class Dialogue:
    """A process that answers lines with lines. It is killed at the end of the `with` block."""

    def __init__(self, command):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.pid = self.process.pid

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def ask(self, *words):
        print(*words, file=self.process.stdin, flush=True)
        return self.hear()

    def hear(self):
        line = self.process.stdout.readline()
        assert line, f"{self.process.args[0]} ended with {self.process.wait()}"
        return line.strip()

    def finish(self):
        """Ends its input, and waits for it to end well."""
        self.process.stdin.close()
        assert self.process.wait(PATIENCE) == 0


def cpu_seconds(*pids):
    """Of all their threads, to the nanosecond. The clock's id is the one that clock_getcpuclockid(3) gives."""
    return sum(time.clock_gettime(~pid << 3 | 2) for pid in pids)


def _field(pid, file, name):
    lines = Path(f"/proc/{pid}/{file}").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{name}:"))


def resident_bytes(*pids):
    """Pages that the processes share are counted once for each."""
    return sum(1024 * _field(pid, "status", "VmRSS") for pid in pids)


def stolen_seconds():
    """How long a virtual machine's average core has wanted to run and not been let."""
    steal = int(Path("/proc/stat").read_text().split()[8])
    return steal / os.sysconf("SC_CLK_TCK") / os.cpu_count()


def written_bytes(pid):
    return _field(pid, "io", "write_bytes")
