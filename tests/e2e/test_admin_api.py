"""The calls of docs/api.md, the HTTP that carries them, and the metrics."""
import json
import re
import shutil
import socket
import subprocess

import pytest

from support.admin_api import Api, connect_locally, read_to_end
from support.handlers import await_handler, numbered, serve
from support.home import wait_for


@pytest.fixture
def api(home):
    return Api(home.start())


def bodies(answer):
    return [message["body"] for message in answer.json()["messages"]]


def exchange(home, request):
    connection = connect_locally(home)
    connection.sendall(request)
    connection.shutdown(socket.SHUT_WR)
    return read_to_end(connection)


def test_a_sent_message_is_stored_and_can_be_browsed(home, api):
    message = {"body": {"item": "书"}, "properties": {"total": 2 ** 60 + 1}, "priority": 7}
    identifier = api.post("/api/send", destination="a b&c", message=message).json()["id"]
    home.kill()
    home.start()
    [found] = api.get("/api/browse", destination="a b&c", selector="total > 5").json()["messages"]
    assert found["id"] == identifier and {key: found[key] for key in message} == message


def test_browsing_pages_and_cuts_bodies_between_characters(home, api):
    home.send("q", ["中文", *numbered(3000)])
    page = api.get("/api/browse", destination="q", limit=1, body_limit=4)
    assert bodies(page) == ["中"] and page.json()["body_sizes"] == [6] and page.json()["more"]
    page = api.get("/api/browse", destination="q", offset=2999, limit=2)
    assert bodies(page) == ["m2998", "m2999"] and not page.json()["more"]


def test_the_next_page_follows_on_while_messages_come_and_go(home, api):
    for priority in (1, 4, 9):
        home.send("q.a", [f"a{priority}.{number}" for number in range(10)], "--priority", priority)
    home.send("q.b", numbered(10))
    everything = bodies(api.get("/api/browse", destination="q.*"))
    seen, start = [], {}
    while start is not None:
        page = api.get("/api/browse", destination="q.*", limit=7, **start).json()
        seen += [message["body"] for message in page["messages"]]
        start = {"from": page["next"]} if page["more"] else None
        api.post("/api/purge", destination="q.*", ids=[page["messages"][0]["id"], page["messages"][-1]["id"]]).json()
        if len(seen) == 14:
            home.send("q.a", ["late"], "--priority", 1)
    assert seen == [*everything[:30], "late", *everything[30:]] and page["next"] is None


def test_a_page_starts_where_its_first_message_was_if_that_has_gone(home, api):
    home.send("q", numbered(10))
    page = api.get("/api/browse", destination="q", limit=3).json()
    home.run("receive", "q", "--count", 5)
    assert bodies(api.get("/api/browse", destination="q", limit=2, **{"from": page["next"]})) == ["m5", "m6"]
    forged = f"0.{page['next'].split('.')[1]}.8.4000000000"
    assert bodies(api.get("/api/browse", destination="q", limit=1, **{"from": forged})) == ["m5"]
    assert api.get("/api/browse", destination="q", **{"from": "3"}).status == 400
    home.send("other", ["x"])
    assert "start again" in api.get("/api/browse", destination="other", **{"from": page["next"]}).text


def test_purge_takes_a_selector_ids_and_a_dry_run(home, api):
    home.send("q", numbered(20_000), "--property", "k=a")
    home.send("q", ["x", "y"])
    [first, _] = api.get("/api/browse", destination="q", selector="k IS NULL").json()["messages"]
    assert api.post("/api/purge", destination="q", dry_run=True).json() == {"matched": 20_002}
    assert api.post("/api/purge", destination="q", ids=[]).json() == {"matched": 0}
    assert api.post("/api/purge", destination="q", selector="k = 'a'").json() == {"matched": 20_000}
    assert api.post("/api/purge", destination="q", ids=[first["id"]]).json() == {"matched": 1}
    assert home.browse("q") == ["y"]
    assert re.search(r'audit +purge destination="q" selector="k = \'a\'" from pid \d+: done \{"matched":20000\} '
                     r'user=unix:', home.log())


def test_dead_letters_are_grouped_and_replayed_by_reason(home, api):
    serve(home, "scripted", "attempts = 1")
    home.send("in", ["throw red", "throw blue", "throw red"])
    wait_for(lambda: home.depth("DLQ.in") == 3)
    api.post("/api/handlers/pause", handler="scripted").json()
    blue, red = api.get("/api/dead").json()["groups"]
    assert (red["queue"], red["count"], red["handler"], red["origin"]) == ("DLQ.in", 2, "scripted", "queue://in")
    assert api.post("/api/dead/replay", queue="DLQ.in", reason=red["reason"]).json()["matched"] == 2
    assert api.post("/api/dead/purge", queue="DLQ.in", ids=blue["ids"]).json() == {"matched": 1}
    assert home.browse("in") == ["throw red"] * 2 and api.get("/api/dead").json() == {"groups": []}
    assert api.post("/api/dead/purge", queue="in").status == 400


def test_state_is_set_read_exported_and_deleted(home, api):
    serve(home, "relay", settings="count = true")
    place = {"handler": "relay", "group": "g"}
    state = {"count": 41, "ratio": 1.0, "on": False, "name": "中"}
    for key, value in state.items():
        api.post("/api/state/set", **place, key=key, value=value).json()
    found = api.get("/api/state", **place).json()["state"]
    assert found == state and isinstance(found["ratio"], float)
    assert api.get("/api/state/export", handler="relay").json() == {"groups": [{"group": "g", "state": state}],
                                                                    "next": None}
    api.post("/api/state/delete", **place, key="on").json()
    assert "on" not in api.get("/api/state", **place).json()["state"]
    assert api.post("/api/handlers/forget", handler="relay").status == 409
    home.run("undeploy", "relay")
    assert [orphan["name"] for orphan in home.status()["orphans"]] == ["relay"]
    api.post("/api/handlers/forget", handler="relay").json()
    assert home.status()["orphans"] == []


def test_status_can_be_cut_to_the_deepest_or_matching_queues(home, api):
    home.send("a,b,c,d", ["x"])
    home.send("c", ["y"])
    status = api.get("/api/status", limit=1).json()
    assert [queue["name"] for queue in status["queues"]] == ["c"]
    assert (status["totals"]["queues"], status["totals"]["depth"]) == (4, 5)
    assert [queue["name"] for queue in api.get("/api/status", match="d").json()["queues"]] == ["d"]


def test_a_wrong_call_is_told_why_and_changes_nothing(home, api):
    home.send("q", ["kept"])
    as_json = {"Content-Type": "application/json"}
    for answer, status, words in [
        (api.post("/api/purge", destination="q", dryrun=True), 400, '"dryrun" is unknown'),
        (api.post("/api/purge", destination="q", dry_run="yes"), 400, "true or false"),
        (api.post("/api/purge", destination="q", selector="a ="), 400, "column"),
        (api.post("/api/purge", destination="q", selector=5), 400, "must be one string"),
        (api.post("/api/purge?dry_run=true", destination="q"), 400, "in its body"),
        (api.post("/api/purge"), 400, '"destination" is missing'),
        (api.post("/api/purge", destination="ftp://q"), 400, "not a destination"),
        (api.post("/api/send", destination="q", message={"bodi": "x"}), 400, "bodi"),
        (api.post("/api/handlers/pause", handler="nobody"), 404, "no handler"),
        (api.post("/api/deployments/await", library="../x"), 400, "named as its file"),
        (api.post("/api/backup", folder=str(home.path / "data" / "copy")), 400, "inside data/"),
        (api.post("/api/console/link"), 409, "needs a listener"),
        (api.get("/api/purge", destination="q"), 405, "needs POST"),
        (api.get("/api/browse", destination="q", limit=-1), 400, "whole number"),
        (api.get("/api/nothing"), 404, "no call"),
        (api.request("POST", "/api/purge", '{"destination": "q"}'), 415, "Content-Type"),
        (api.request("POST", "/api/purge", "[" * 100_000, as_json), 400, "not JSON"),
        (api.request("POST", "/api/purge", None, {**as_json, "Content-Length": "99999999999"}), 413, "limit"),
        (api.request("GET", "/healthz", None, {"X": "x" * 100_000}), 431, "limit"),
    ]:
        assert answer.error[0] == status and words in answer.error[1], answer
    assert home.browse("q") == ["kept"]


def test_requests_may_be_pipelined_chunked_or_headers_only(home, api):
    body = json.dumps({"destination": "q", "message": {"body": "x"}}).encode()
    reply = exchange(home, b"POST /api/send HTTP/1.1\r\nContent-Type: application/json\r\nExpect: 100-continue\r\n"
                           b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
                           + b"HEAD /healthz HTTP/1.1\r\n\r\n" + b"GET /healthz HTTP/1.1\r\n\r\n" * 50 + b"\1\r\n\r\n")
    assert re.findall(rb"HTTP/1.1 (\d+)", reply) == [b"100", *[b"200"] * 52, b"400"]
    assert reply.count(b"ok\n") == 50 and home.browse("q") == ["x"]


def busy_metrics(home, api):
    serve(home, "scripted", "attempts = 1")
    home.send("in", ["fine", "fine", "throw no"])
    home.send('odd "name" \\ 中', ["x"])
    await_handler(home, "scripted", committed=2, dead_lettered=1)
    return api.get("/metrics").text


def test_metrics_count_what_happened(home, api):
    lines = busy_metrics(home, api).splitlines()
    for line in ['roost_handler_committed_total{handler="scripted"} 2',
                 'roost_handler_call_seconds_bucket{handler="scripted",le="+Inf"} 3',
                 'roost_backlog_depth{destination="queue://odd \\"name\\" \\\\ 中"} 1',
                 "roost_dead_letters 1"]:
        assert line in lines


@pytest.mark.external
def test_metrics_pass_promtool(home, api):
    result = subprocess.run([shutil.which("promtool"), "check", "metrics"], input=busy_metrics(home, api), text=True,
                            capture_output=True)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")
