"""The handlers of handlers.md, deployed; their descriptors; and what the pages show of their failures."""
import json
import re
import shutil

import pytest

from docs.manual import covers
from docs.shell import follow
from support.handlers import serve
from support.home import wait_for


@pytest.fixture
def deployed(home, billing):
    home.start().run("deploy", billing)
    return home


@covers("handlers.md", source="class Billing", build="g++")
def test_billing_sends_an_invoice_or_rejects_the_order(deployed, source, build):
    deployed.run("send", "orders", "a teapot")
    deployed.run("send", "orders", "")
    [invoice] = deployed.receive_json("invoices", 1)
    assert (invoice["body"], invoice["properties"]) == ("a teapot", {"currency": "EUR"})
    assert deployed.receive_json("DLQ.orders", 1)[0]["properties"]["roostDeadReason"] == "empty order"


@covers("handlers.md", source="class Quotes")
def test_quotes_replies_and_publishes(deployed, source):
    deployed.run("receive", "topic://quotes.given", "--durable", "test", "--timeout", "0")
    reply = deployed.run("request", "quote.requests", "lamp", "--property", "region=EU", "--property", "quantity=3")
    assert json.loads(reply.stdout) == {"item": "lamp", "total": 7.5}
    [copy] = deployed.receive_json("topic://quotes.given", 1, "--durable", "test")
    assert (copy["body"], copy["priority"]) == ("lamp", 2)


@covers("handlers.md", source="class Carts")
def test_carts_counts_items_and_reminds(deployed, source):
    deployed.send("cart.items", ["a", "b"], "--property", "customer=ada")
    wait_for(lambda: deployed.handler("carts")["committed"] == 2)
    assert deployed.handler("carts")["timers"] == 1
    deployed.run("send", "cart.items", "", "--group", "ada", "--type", "idle")  # what the timer sends in an hour
    assert json.loads(deployed.receive("reminders", 1)[0]) == {"customer": "ada", "items": 2}


@covers("handlers.md", source="class Reports", descriptor="[handler.reports.settings]")
def test_reports_uses_its_context(deployed, source, descriptor):
    deployed.run("send", "report.requests", "sales")
    assert deployed.receive("reports.done", 1) == ["sales"]
    wait_for(lambda: "sent 5 bytes to queue://reports.done" in deployed.log(), "the log line")
    wait_for(lambda: deployed.handler("reports")["counters"] == {"reports_written": 1}, "the counter")


@covers("configuration.md", descriptor="[handler.billing-us]")
def test_a_descriptor_overrides_and_binds_a_class_twice(home, billing, descriptor):
    (home.path / "secrets").mkdir()
    (home.path / "secrets/billing").write_text("secret")
    shutil.copy(billing, home.path)
    (home.path / "billing.toml").write_text(descriptor.text + billing.with_suffix(".toml").read_text())
    home.start().run("deploy", home.path / "billing.so")
    home.run("send", "orders", "passed over")
    home.run("send", "orders", "first", "--property", "region=EU")
    home.run("send", "orders.us", "second")
    invoices = {invoice["body"]: invoice["properties"]["currency"] for invoice in home.receive_json("invoices", 2)}
    assert invoices == {"first": "USD", "second": "EUR"} and home.browse("orders") == ["passed over"]


@covers("configuration.md", shown="did you mean")
def test_an_unknown_key_is_reported_as_shown(home, billing, shown):
    shutil.copy(billing, home.deploy_folder)
    (home.deploy_folder / "billing.toml").write_text("\n\n[handler.billing]\npools = 2\n")
    assert shown.text in home.run("check", check=False).stderr


@covers("workers.md", shown="SIGSEGV")
def test_a_crash_is_reported_as_shown(home, shown):
    serve(home, "scripted", 'attempts = 1\nqueue = "in"')
    home.send("in", ["segfault"])
    reason = home.receive_json("DLQ.in", 1)[0]["properties"]["roostDeadReason"]
    for text in (shown.text, reason):
        assert text.splitlines()[0] == shown.text.splitlines()[0]
        assert re.search(r"^  at .*::onMessage\(roost::Message const&, roost::Session&\)", text, re.M), text


@covers("workers.md", command="roost debug")
def test_debug_serves_in_the_foreground(home, billing, tmp_path, command):
    shutil.copytree(billing.parent, tmp_path / "build")
    script = command.adapted({"gdb --args ": "", "\n": " &\n"})
    use = "roost send orders lamp\nroost receive invoices --count 1 --timeout 60s\nkill $!"
    assert "lamp" in follow(script + use, tmp_path, home.start())


@covers("operating.md", steps="roost rollback")
def test_an_upgrade_and_its_rollback(deployed, billing, tmp_path, steps):
    first = deployed.handler("billing")["version"]
    (tmp_path / "billing.so").write_bytes(billing.read_bytes() + b"changed")
    printed = follow(steps.text, tmp_path, deployed)
    deploying, *_, rolling_back = printed.splitlines()
    assert first not in deploying and first in rolling_back
    assert deployed.handler("billing")["version"] == first


@covers("operating.md", steps="apt install")
def test_an_operators_first_deployment(home, billing, steps):
    """tests/e2e/test_packages.py does the part that needs root."""
    script = re.sub(r"^sudo .*\n", "", steps.adapted({"/var/lib/roost": home.start().path}), flags=re.M)
    assert re.search(r"^billing +billing +running", follow(script, billing.parent), re.M)
