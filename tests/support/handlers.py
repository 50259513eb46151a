"""Deploying the plugins of tests/plugins, and reading what became of their messages."""
import json
import os
from pathlib import Path

from support.home import wait_for


def descriptor(handler, keys="", settings="", top=""):
    return f"{top}\n[handler.{handler}]\n{keys}\n[handler.{handler}.settings]\n{settings}\n"


def settle(home, library):
    """Waits until the library's files in deploy/ are serving or have failed, and returns its deployment."""
    home.run("deploy", home.deploy_folder / f"{library}.so", check=False)
    return deployment(home, library)


def deployment(home, library):
    return next((entry for entry in home.status()["deployments"] if entry["library"] == library), None)


def serve(home, plugin, keys="", settings="", top=""):
    """Deploys `relay`, `scripted` or a variant under the plain name, starting the container if need be."""
    name = plugin.split("_")[0]
    home.install(plugin, descriptor(name, keys, settings, top), library=name)
    if not home.process:
        home.start()
    found = settle(home, name)
    if found["state"] == "restarting":  # a waiting message has told the new worker to die
        found = wait_for(lambda: (again := deployment(home, name))["state"] != "restarting" and again, "a new worker")
    assert found["state"] == "running", found
    return found


def await_handler(home, name, **wanted):
    def matching():
        handler = home.handler(name)
        return handler if handler and all(handler[key] == value for key, value in wanted.items()) else None

    return wait_for(matching, f"{name} to have {wanted}")


def browse_json(home, queue):
    return [json.loads(line) for line in home.browse(queue, "--json")]


def outputs(home, count, queue="out", source="in"):
    """The bodies of all outputs, once the source is empty; there must be exactly `count`."""
    bodies = home.receive(queue, count)
    wait_for(lambda: home.depth(source) == 0, f"{source} to empty")
    assert len(bodies) == count and home.depth(queue) == 0
    return bodies


def dead_letters(home, count, queue="DLQ.in"):
    """As (body, attempts, reason)."""
    return [(letter["body"], letter["properties"]["roostDeadAttempts"], letter["properties"]["roostDeadReason"])
            for letter in home.receive_json(queue, count)]


def numbered(count, prefix="m"):
    return [f"{prefix}{number}" for number in range(count)]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def context_switches(pid):
    """Of all the process's threads. An idle process has none."""
    total = 0
    for thread in os.listdir(f"/proc/{pid}/task"):
        lines = Path(f"/proc/{pid}/task/{thread}/status").read_text().splitlines()
        total += sum(int(line.split()[1]) for line in lines if "ctxt_switches" in line)
    return total
