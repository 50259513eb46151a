"""A Roost home for a test: runs the real binary in it, as an operator would."""
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ROOST_BUILD", ROOT / "build")).resolve()
ROOST = BUILD / "bin" / "roost"
PATIENCE = 60  # seconds; only a failing test waits this long


def sanitizers_of(build):
    cache = build / "CMakeCache.txt"
    found = cache.exists() and re.search(r"^ROOST_SANITIZE:\w+=(.+)$", cache.read_text(), re.MULTILINE)
    return found[1].split(",") if found else []


SANITIZERS = sanitizers_of(BUILD)


def wait_for(condition, what="the condition", patience=PATIENCE):
    """Polls until `condition` returns something true, and returns that."""
    deadline = time.monotonic() + patience
    pause = 0.005
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def plugin(name):
    """A plugin built from tests/plugins, plugins or samples."""
    for folder in ("tests/plugins", "plugins", "samples"):
        for path in (BUILD / folder).rglob(f"{name}.so"):
            return path
    raise FileNotFoundError(f"{name}.so is not built")


class Home:
    def __init__(self, path, roost=ROOST):
        self.path = Path(path)
        self.roost = roost
        self.deploy_folder = self.path / "deploy"
        self.deploy_folder.mkdir(parents=True, exist_ok=True)
        self.log_file = self.path / "roost.log"
        self.process = None
        self.ports = {}

    def configure(self, text):
        (self.path / "roost.toml").write_text(text)

    def listen(self, *protocols, anonymous=True, more=""):
        """Configures loopback listeners on free ports, kept in `ports`; `more` is appended to roost.toml."""
        self.ports = {protocol: free_port() for protocol in protocols}
        lines = [f'{protocol} = "127.0.0.1:{port}"' for protocol, port in self.ports.items()]
        self.configure("\n".join(["[listen]", *lines, f"anonymous = {str(anonymous).lower()}", more]))
        return self

    def command(self, *arguments):
        return [str(self.roost), "--home", str(self.path), *map(str, arguments)]

    def start(self, **popen):
        with self.log_file.open("ab") as log:
            self.process = subprocess.Popen(self.command("run"), stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                                            **popen)

        def answers():
            assert self.process.poll() is None, f"roost run ended with {self.process.returncode}:\n{self.log()}"
            return self.run("status", check=False).returncode == 0

        wait_for(answers, "the container to answer")
        return self

    def stop(self, how=signal.SIGTERM):
        """Returns the exit status."""
        process, self.process = self.process, None
        process.send_signal(how)
        try:
            return process.wait(PATIENCE)
        finally:
            process.kill()

    def kill(self):
        self.stop(signal.SIGKILL)

    def close(self):
        if not self.process:
            return
        if SANITIZERS:  # leaks are looked for only at an orderly exit, which a handler left blocked would hold up
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(10)
        self.kill()

    def run(self, *arguments, check=True, input=None, text=True, timeout=2 * PATIENCE, **more):
        result = subprocess.run(self.command(*arguments), input=input, capture_output=True, text=text, timeout=timeout,
                                stdin=subprocess.DEVNULL if input is None else None, **more)
        assert not check or result.returncode == 0, f"roost {arguments} ended with {result.returncode}: {result.stderr}"
        return result

    def log(self):
        return self.log_file.read_text(errors="replace") if self.log_file.exists() else ""

    def status(self):
        return json.loads(self.run("status", "--json").stdout)

    def handler(self, name):
        return next((entry for entry in self.status()["handlers"] if entry["name"] == name), None)

    def depth(self, queue):
        return next((entry["depth"] for entry in self.status()["queues"] if entry["name"] == queue), 0)

    def install(self, name, descriptor=None, library=None):
        """Copies a built plugin, and its descriptor, into deploy/ as `library`.so, without waiting."""
        target = self.deploy_folder / f"{library or name}.so"
        if descriptor is not None:
            target.with_suffix(".toml").write_text(descriptor)
        shutil.copyfile(plugin(name), target)
        return target

    def send(self, destination, bodies, *options):
        self.run("send", destination, "--lines", "-", *options, input="".join(f"{body}\n" for body in bodies))

    def receive(self, destination, count, *options):
        """Waits for `count` bodies."""
        output = self.run("receive", destination, "--count", count, "--timeout", f"{PATIENCE}s", *options).stdout
        return output.split("\n")[:-1]

    def receive_json(self, destination, count, *options):
        return [json.loads(line) for line in self.receive(destination, count, "--json", *options)]

    def browse(self, destination, *options):
        return self.run("browse", destination, *options).stdout.split("\n")[:-1]
