"""Three containers on one queue, while they and the broker's nodes are killed in turn."""
from collections import Counter
from dataclasses import dataclass

from support.handlers import await_handler, numbered, serve
from support.home import PATIENCE, wait_for
from support.providers import bodies, client_of, collect, provider_section

BATCH = 2000


@dataclass
class Tally:
    sent: int
    repeated: int
    distinct_ids: int


def committed(home):
    handler = home.handler("relay")
    return handler["committed"] if handler else 0


def await_progress(homes):
    """Waits until each container has committed some more calls."""
    for home in homes:
        before = committed(home)
        wait_for(lambda: committed(home) > before + 20, f"{home.path.name} to make progress", 2 * PATIENCE)


def feed(client, homes, queue, sent):
    """Sends a batch with the containers paused, so that all of it is still to do when they go on."""
    for home in homes:
        home.run("pause", "relay")
    batch = numbered(BATCH, f"{len(sent)}-")
    client.send(queue, batch)
    sent += batch
    for home in homes:
        home.run("resume", "relay")


def upheave(cluster, homes, queue, rounds, say=lambda line: None):
    """Fails if a message is lost."""
    client = client_of(cluster.url, homes[0])
    for home in homes:
        home.configure(provider_section(cluster.url))
        serve(home, "relay", f'provider = "cluster"\nqueue = "{queue}"\npool = 2',
              f'sleep = "15ms"\nto = "{queue}.out"')
        await_handler(home, "relay", state="running")
    say(f"{len(homes)} containers relay from one queue")

    sent = []
    for number in range(rounds):
        feed(client, homes, queue, sent)
        await_progress(homes)
        victim = homes[number % len(homes)]
        victim.kill()
        victim.start()
        say(f"killed {victim.path.name} and started it again")
        cluster.kill_a_node()
        say("killed a broker node")
        await_progress([victim])
        cluster.heal()

    outputs = collect(client, f"{queue}.out", sent)
    for home in homes:
        assert home.stop() == 0
    unconsumed = client.drain(queue)  # each would be handled again
    outputs += client.drain(f"{queue}.out")
    repeats = sum(count - 1 for count in Counter(bodies(outputs)).values())
    return Tally(len(sent), repeats + len(unconsumed), len({output["id"] for output in outputs}))
