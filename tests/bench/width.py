"""Times each feature through each interface that offers it. See docs/benchmarks-width.md.

WIDTH_CELLS, a regular expression, chooses cells by their names, such as "groups, deep: STOMP"."""
import os
import re
import subprocess
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Callable, Iterator

import peers
import width_interfaces as interfaces
from container import Container
from processes import Dialogue, program
from report import rounded
from stage import Stage
from support import java
from support.admin_api import add_user
from support.certificates import make_certificate
from support.home import BUILD, ROOT, free_port, wait_for
from width_cases import CASES, Case
from width_interfaces import Cost, Rig

EVERYWHERE = {"plain", "selectors", "delays", "fan-out"}
BY_MESSAGE = {"priorities", "groups", "dedup"}  # what differs from one message to the next
CLIENTS = EVERYWHERE | BY_MESSAGE | {"browse", "tls"}
PREPARED_BY_HANDLER = {"replay", "state-export"}
OPERATIONS = {"purge", "replay", "backup", "state-export"}
STORE_PASSWORD = "benchmark"


@dataclass
class Column:
    name: str
    features: set[str]
    measure: Callable[[Rig, Case, str], None]
    without: tuple[str, ...] = ()  # shapes


class ActiveMq(Dialogue):
    def __init__(self, java_command: list[object], folder: Path) -> None:
        self.urls = {scheme: f"{scheme}://127.0.0.1:{free_port()}" for scheme in ("tcp", "ssl")}
        super().__init__([*java_command, "WidthBroker", folder, *self.urls.values()])

    def measure(self, driver: str, rig: Rig, case: Case, place: str) -> None:
        self.ask(place)  # answered once it serves
        case = case.fewer(100 if case.feature == "delays" else 10)  # its scheduler syncs each message several times
        url = self.urls["ssl" if case.feature == "tls" else "tcp"]
        interfaces.through_driver(rig, case, place, getattr(rig, driver), url, self.pid)
        wait_for(lambda: self.ask(place) == "0", "ActiveMQ's queue to empty")


def _on_roost(driver: str, rig: Rig, case: Case, place: str) -> None:
    interfaces.through_driver(rig, case, place, getattr(rig, driver), rig.url(case))


def _columns(activemq: ActiveMq) -> list[Column]:
    jms = CLIENTS | {"retries"}
    peer = partial(Column, features=jms - {"dedup"}, without=("4 KiB, paged out",))
    return [Column("Handler", EVERYWHERE | BY_MESSAGE | {"retries", "state", "timers"}, interfaces.handler),
            Column("C++", jms, partial(_on_roost, "cpp")),
            peer("C++ on ActiveMQ", measure=partial(activemq.measure, "cpp")),
            Column("Java", jms, partial(_on_roost, "java")),
            peer("Java on ActiveMQ", measure=partial(activemq.measure, "java")),
            Column("STOMP", jms, interfaces.stomp),
            Column("CLI", (CLIENTS - BY_MESSAGE) | OPERATIONS, interfaces.cli),
            Column("CLI --json", CLIENTS, partial(interfaces.cli, as_json=True)),
            Column("HTTP", (CLIENTS - {"delays"}) | OPERATIONS, interfaces.web)]


def _java_command(folder: Path) -> list[object]:
    """Also makes the certificate that all servers show and all clients trust."""
    certificate, keys = make_certificate(folder, "server", "IP:127.0.0.1"), folder / "server.p12"
    subprocess.run(["openssl", "pkcs12", "-export", "-in", certificate, "-inkey", folder / "server.key", "-out", keys,
                    "-passout", f"pass:{STORE_PASSWORD}"], check=True)
    subprocess.run(["javac", *(f"-J{option}" for option in java.QUICK_START), "-proc:none", "-cp", peers.CLASS_PATH,
                    "-sourcepath", ROOT / "tests/bench/java", "-d", folder, *(ROOT / "tests/width").glob("*.java")],
                   check=True)
    stores = [f"-Djavax.net.ssl.{store}{setting}" for store in ("keyStore", "trustStore")
              for setting in (f"={keys}", f"Password={STORE_PASSWORD}")]
    return ["java", *peers.FOR_THROUGHPUT, *stores, "-cp", f"{folder}:{peers.CLASS_PATH}"]


@contextmanager
def _container(stage: Stage, keys: Path, case: Case, handlers: list[str]) -> Iterator[Container]:
    """A new one for each row, so that no row pays for another's compaction."""
    with stage.folder() as folder, closing(Container(folder / "home")) as home:
        lines = ["[listen]", "anonymous = true"]
        for protocol in ("openwire", "stomp", "http"):
            plain, secure = home.ports.setdefault(protocol, free_port()), free_port()
            home.ports[f"{protocol}-tls"] = secure
            lines.append(f'{protocol} = ["127.0.0.1:{plain}", {{ address = "127.0.0.1:{secure}", '
                         f'certificate = "{keys}/server.pem", key = "{keys}/server.key" }}]')
        home.configure("\n".join([*lines, '[limits]\nmemory = "2MiB"' if case.paged_out else ""]))
        add_user(home, interfaces.USER[0], "--all", password=interfaces.USER[1])
        home.start()
        if handlers:
            home.serve("width_handler", "".join(interfaces.handler_binding(case, name) for name in handlers), "width")
        yield home


def _measure_row(rig: Rig, case: Case, places: dict[str, Column]) -> dict[str, Cost]:
    costs = {}
    for place, column in places.items():
        column.measure(rig, case, place)
        totals = rig.home.status()["totals"]
        assert totals["depth"] + totals["dead_letters"] == 0, f"{column.name} left messages behind"
        cost = costs[column.name] = rig.costs.pop()
        print(f"  {_cell_name(case, column):<45} {rounded(1 / cost.time):>10}/s {_micro(cost.broker):>8} µs in the "
              f"broker {_micro(cost.client):>8} µs in the client", flush=True)
    return costs


def _cell_name(case: Case, column: Column) -> str:
    return f"{case.feature}, {case.shape}: {column.name}"


def _micro(seconds: float) -> str:
    return rounded(float(f"{seconds * 1e6:.2g}"))


def _table(columns: list[Column], rows: dict[Case, dict[str, Cost]]) -> str:
    lines = [["Feature", "Messages", *(column.name for column in columns)], ["---", "---", *["--:"] * len(columns)]]
    for case, costs in rows.items():
        cells = (_micro(costs[column.name].broker) if column.name in costs else "" for column in columns)
        lines.append([case.feature, case.shape, *cells])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _print_leads(rows: dict[Case, dict[str, Cost]]) -> None:
    """The rates by the clock, which the table of CPU times does not show."""
    leads = sorted((costs[f"{client} on ActiveMQ"].time / costs[client].time, f"{case.feature}, {case.shape}: {client}")
                   for case, costs in rows.items() for client in ("C++", "Java")
                   if {client, f"{client} on ActiveMQ"} <= costs.keys())
    if leads:
        print(f"  Roost's rate over ActiveMQ's has a median of {leads[len(leads) // 2][0]:.1f} in {len(leads)} cells, "
              f"and is least in: {'; '.join(f'{name} ({lead:.2f})' for lead, name in leads[:8])}")


def _warm_up(rig: Rig, columns: list[Column]) -> None:
    """For the JIT compilers."""
    for index, column in enumerate(columns):
        if "Java" in column.name or "ActiveMQ" in column.name:
            column.measure(rig, Case(count=150_000), f"warm.{index}")


def run(build: Path) -> None:
    assert build == BUILD, "tests/support takes the build folder from ROOST_BUILD"
    wanted = re.compile(os.environ.get("WIDTH_CELLS", ""))
    rows = {}
    with Stage(quick=False) as stage, stage.folder() as keys, ExitStack() as processes:
        java_command, certificate = _java_command(keys), keys / "server.pem"
        drivers = [processes.enter_context(Dialogue(command))
                   for command in (program("width_client", certificate), [*java_command, "WidthClient"])]
        columns = _columns(processes.enter_context(ActiveMq(java_command, keys / "activemq")))
        chosen = {case: [column for column in columns if case.feature in column.features
                         and case.shape not in column.without and wanted.search(_cell_name(case, column))]
                  for case in CASES}
        with _container(stage, keys, Case(), []) as home:
            _warm_up(Rig(home, certificate, *drivers),
                     [column for column in columns if any(column in row for row in chosen.values())])
        for number, (case, row) in enumerate(chosen.items()):
            places = {f"{case.feature}.{number}.{index}": column for index, column in enumerate(row)}
            handlers = [place for place, column in places.items()
                        if column.name == "Handler" or case.feature in PREPARED_BY_HANDLER]
            if places:
                with _container(stage, keys, case, handlers) as home:
                    rows[case] = _measure_row(Rig(home, certificate, *drivers), case, places)
    _print_leads(rows)
    table = stage.results / "width.md"
    table.write_text(_table(columns, rows), encoding="utf-8")
    print(f"  The broker's CPU times are also in {table}.")
