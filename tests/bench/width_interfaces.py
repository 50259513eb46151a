"""How each interface carries out a case of the width benchmark.

A column is a function of the rig, a case and an unused destination name. It times its work with `rig.timed`, verifies
it, and leaves no message behind."""
import http.client
import itertools
import json
import resource
import socket
import ssl
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Callable, Iterator
from urllib.parse import urlencode

from container import Container
from processes import Dialogue, cpu_seconds
from support.admin_api import basic
from support.handlers import descriptor
from support.home import PATIENCE, wait_for
from width_cases import SELECTOR, Case
from width_stomp import Stomp, frame, header

STOMP_HEADERS = {"group": "JMSXGroupID", "priority": "priority", "dedup_id": "roostDedupId"}
USER = ("width", "secret")


@dataclass
class Cost:
    """In seconds, for one delivery."""
    time: float
    broker: float
    client: float


@dataclass
class Rig:
    home: Container
    certificate: Path
    cpp: Dialogue
    java: Dialogue
    costs: list[Cost] = field(default_factory=list)

    @contextmanager
    def timed(self, case: Case, *broker_pids: int) -> Iterator[None]:
        pids = broker_pids or self.home.pids()

        def clocks() -> tuple[float, float, float]:
            commands = resource.getrusage(resource.RUSAGE_CHILDREN)
            clients = cpu_seconds(self.cpp.pid, self.java.pid) + commands.ru_utime + commands.ru_stime
            return time.monotonic(), cpu_seconds(*pids), clients

        before = clocks()
        yield
        self.costs.append(Cost(*((end - start) / case.deliveries for start, end in zip(before, clocks()))))

    def prepare(self, case: Case, verb: str, place: str) -> None:
        """Has the C++ driver do what is not being timed."""
        assert self.cpp.ask(*case.job(self.home.url, verb, place)) == "done"

    def port(self, protocol: str, case: Case) -> int:
        return self.home.ports[f"{protocol}-tls" if case.feature == "tls" else protocol]

    def url(self, case: Case) -> str:
        return f"{'ssl' if case.feature == 'tls' else 'tcp'}://127.0.0.1:{self.port('openwire', case)}"

    def connect(self, protocol: str, case: Case) -> socket.socket:
        connection = socket.create_connection(("127.0.0.1", self.port(protocol, case)), PATIENCE)
        if case.feature != "tls":
            return connection
        return ssl.create_default_context(cafile=self.certificate).wrap_socket(connection, server_hostname="127.0.0.1")


def through_driver(rig: Rig, case: Case, place: str, driver: Dialogue, url: str, *broker_pids: int) -> None:
    def do(verb: str) -> None:
        assert driver.ask(*case.job(url, verb, place)) == "done"

    if case.subscribers:
        do("subscribe")
    if case.feature == "browse":
        do("send")
        with rig.timed(case, *broker_pids):
            do("browse")
        do("take")
        return
    with rig.timed(case, *broker_pids):
        do("send")
        do("take")


def handler_binding(case: Case, place: str) -> str:
    selector = SELECTOR if case.feature == "selectors" else ""
    feature = {"replay": "reject", "state-export": "state"}.get(case.feature, case.feature)
    output = f"{'topic' if case.subscribers else 'queue'}://{place}.out"
    return descriptor(f'"{place}"', f'use = "featured"\nqueue = "{place}"\nselector = "{selector}"',
                      f'feature = "{feature}"\nto = "{output}"')


def _fill_for_handler(rig: Rig, case: Case, place: str) -> None:
    rig.home.pause(place)
    read_by_handler = case.feature in ("selectors", "priorities")
    rig.prepare(replace(case, feature=case.feature if read_by_handler else "plain", subscribers=0), "send", place)


def handler(rig: Rig, case: Case, place: str) -> None:
    _fill_for_handler(rig, case, place)
    if case.subscribers:
        rig.prepare(case, "subscribe", f"{place}.out")
    with rig.timed(case):
        rig.home.seconds_to_handle(place, place, case.count)
        if case.feature == "timers":
            rig.home.api.post("/api/handlers/resume", handler=place).json()
            wait_for(lambda: rig.home.depth(f"{place}.out") == case.count, "the timers")
    rig.prepare(replace(case, feature="plain"), "take", f"{place}.out")


def _stomp_take_twice(client: Stomp, case: Case) -> list[bytes]:
    bodies = []
    for head, body in itertools.islice(client.frames, 2 * case.count):
        again = header(head, b"redelivered") == "true"
        client.write("ACK" if again else "NACK", {"id": header(head, b"ack")})
        if again:
            bodies.append(body)
    return bodies


def _stomp_take(client: Stomp, case: Case, subscription: dict[str, object]) -> list[bytes]:
    selector = {"selector": SELECTOR} if case.feature == "selectors" else {}
    mode = "client-individual" if case.feature == "retries" else "client"
    client.write("SUBSCRIBE", {"ack": mode, "activemq.prefetchSize": 1000, **subscription, **selector})
    if case.feature == "retries":
        return _stomp_take_twice(client, case)
    bodies = []
    for head, body in itertools.islice(client.frames, case.count):
        bodies.append(body)
        if case.feature != "browse" and (len(bodies) % case.batch == 0 or len(bodies) == case.count):
            client.write("ACK", {"id": header(head, b"ack")})
    return bodies


def stomp(rig: Rig, case: Case, place: str) -> None:
    destination = {"destination": f"/{'topic' if case.subscribers else 'queue'}/{place}"}
    if case.feature == "browse":
        with _backlog(rig, case, place), rig.timed(case), Stomp(rig.connect("stomp", case), place) as client:
            bodies = _stomp_take(client, case, {**destination, "id": 0, "browser": "true", "ack": "auto"})
            assert header(next(client.frames)[0], b"browser") == "end"
        case.verify(bodies)
        return
    subscriptions = [{**destination, "id": index, "activemq.subscriptionName": f"s{index}"}
                     for index in range(case.subscribers)]
    with Stomp(rig.connect("stomp", case), place) as client:
        for subscription in subscriptions:
            client.write("SUBSCRIBE", subscription)
    delay = {"AMQ_SCHEDULED_DELAY": 20} if case.feature == "delays" else {}
    sends = b"".join(frame("SEND", {**destination, **delay, **properties,
                                    **{STOMP_HEADERS[name]: value for name, value in headers.items()}}, body)
                     for body, properties, headers in case.messages())
    with rig.timed(case):
        with Stomp(rig.connect("stomp", case), place) as client:
            client.connection.sendall(sends)
        with Stomp(rig.connect("stomp", case), place) as client:
            taken = [_stomp_take(client, case, each) for each in subscriptions or [{**destination, "id": 0}]]
    for bodies in taken:
        case.verify(bodies)


@contextmanager
def _backlog(rig: Rig, case: Case, place: str) -> Iterator[None]:
    rig.prepare(case, "send", place)
    yield
    rig.prepare(case, "take", place)


def _operate(rig: Rig, case: Case, place: str, call: Callable[[str], object]) -> None:
    """Times what `call` does: a purge or replay of a queue, an export of a handler's state, a backup into a folder."""
    if case.feature == "purge":
        rig.prepare(case, "send", place)
        with rig.timed(case):
            call(place)
    elif case.feature == "replay":
        _fill_for_handler(rig, case, place)
        rig.home.seconds_to_handle(place, place, case.count)
        with rig.timed(case):
            call(f"DLQ.{place}")
        rig.prepare(case, "take", place)
    elif case.feature == "state-export":
        _fill_for_handler(rig, case, place)
        rig.home.seconds_to_handle(place, place, case.count)
        with rig.timed(case):
            groups = call(place)
        assert groups == case.groups
        rig.prepare(replace(case, feature="plain"), "take", f"{place}.out")
    else:
        _back_up(rig, case, place, call)


def _back_up(rig: Rig, case: Case, place: str, call: Callable[[str], object]) -> None:
    folder = rig.home.path.parent / place
    with _backlog(rig, case, place), rig.timed(case):
        call(str(folder))
    with closing(Container(folder)) as copy:
        assert copy.start().depth(place) == case.count


def cli(rig: Rig, case: Case, place: str, as_json: bool = False) -> None:
    run = rig.home.run
    operations = {"purge": lambda queue: run("purge", queue, "--yes"),
                  "replay": lambda queue: run("dead", "replay", queue), "backup": lambda folder: run("backup", folder),
                  "state-export": lambda name: run("state", "export", name).stdout.count("\n")}
    if case.feature in operations:
        return _operate(rig, case, place, operations[case.feature])
    form = ["--json"] if as_json else []
    remote = ["--url", rig.url(case), "--ca-file", rig.certificate] if case.feature == "tls" else []
    destination = f"topic://{place}" if case.subscribers else place
    durables = [["--durable", f"s{index}", "--client-id", place] for index in range(case.subscribers)]
    selector = ["--selector", SELECTOR] if case.feature == "selectors" else []

    def output_of(command: str, *options: object) -> str:
        return run(command, destination, *form, *remote, *options).stdout

    if case.feature == "browse":
        with _backlog(rig, case, place), rig.timed(case):
            outputs = [output_of("browse")]
    else:
        for durable in durables:
            output_of("receive", "--timeout", "0", *durable)
        lines = rig.home.path / "lines"
        options = _write_lines(case, lines, as_json)
        with rig.timed(case):
            output_of("send", "--lines", lines, *options)
            outputs = [output_of("receive", "--count", case.count, *selector, *durable) for durable in durables or [[]]]
    for output in outputs:
        case.verify([json.loads(line)["body"] if as_json else line for line in output.splitlines()])


def _write_lines(case: Case, path: Path, as_json: bool) -> list[str]:
    """Returns the options that say what the lines cannot."""
    with path.open("w") as file:
        for body, properties, headers in case.messages():
            print(json.dumps({"body": body, "properties": properties, **headers}) if as_json else body, file=file)
    options = ["--delay", "20ms"] if case.feature == "delays" else []
    if not as_json:
        properties = next(case.messages())[1]
        options += [f"--property={name}{':int' * isinstance(value, int)}={value}" for name, value in properties.items()]
    return options


def web(rig: Rig, case: Case, place: str) -> None:
    def post(path: str, **parameters: object) -> object:
        return rig.home.api.post(path, **parameters).json()

    def export(name: str) -> int:
        count, page = 0, {"next": 0}
        while page["next"] is not None:
            page = rig.home.api.get("/api/state/export", handler=name, position=page["next"]).json()
            count += len(page["groups"])
        return count

    operations = {"purge": lambda queue: post("/api/purge", destination=queue), "state-export": export,
                  "replay": lambda queue: post("/api/dead/replay", queue=queue),
                  "backup": lambda folder: post("/api/backup", folder=folder)}
    if case.feature in operations:
        return _operate(rig, case, place, operations[case.feature])
    with closing(http.client.HTTPConnection("127.0.0.1")) as connection:
        connection.sock = rig.connect("http", case)
        connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        headers = {"Authorization": basic(*USER), "Content-Type": "application/json"}

        def call(method: str, target: str, body: object = None) -> dict:
            connection.request(method, target, None if body is None else json.dumps(body).encode(), headers)
            answer = json.load(connection.getresponse())
            assert "error" not in answer, answer
            return answer

        headers["Authorization"] = "Bearer " + call("POST", "/api/login", {})["token"]
        (_browse_pages if case.feature in ("browse", "selectors") else _send_singly)(rig, case, place, call)


def _browse_pages(rig: Rig, case: Case, place: str, call: Callable[..., dict]) -> None:
    bodies, page = [], {"more": True}
    selector = {"selector": SELECTOR} if case.feature == "selectors" else {}
    with _backlog(rig, case, place), rig.timed(case):
        while page["more"]:
            start = {"from": page["next"]} if bodies else {}
            page = call("GET", "/api/browse?" + urlencode({"destination": place, "limit": 1000, **selector, **start}))
            bodies += [message["body"] for message in page["messages"]]
    case.verify(bodies)


def _send_singly(rig: Rig, case: Case, place: str, call: Callable[..., dict]) -> None:
    case = replace(case, count=min(case.count, 200))
    if case.subscribers:
        rig.prepare(case, "subscribe", place)
    with rig.timed(case):
        for body, properties, headers in case.messages():
            message = {"body": body, "properties": properties, **headers}
            call("POST", "/api/send", {"destination": f"topic://{place}" if case.subscribers else place,
                                       "message": message})
    rig.prepare(case, "take", place)
