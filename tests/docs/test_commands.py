"""The shell, HTTP, JSON, selector and Java examples, on containers of the test's own."""
import json
import re
import subprocess

from docs.manual import covers
from docs.shell import follow
from support.admin_api import add_user
from support.home import BUILD, PATIENCE, free_port, wait_for
from support.java import CLASS_PATH, QUICK_START


@covers("sending-and-receiving.md", steps="roost request quotes")
def test_sending_and_receiving(home, tmp_path, steps):
    (tmp_path / "orders.txt").write_text("a lamp\na desk\n")
    home.install("quotes")
    assert follow(steps.text, tmp_path, home.start()).count("a lamp\na desk\n") == 2
    assert home.depth("orders") == 0


@covers("sending-and-receiving.md", steps="old-broker")
def test_moving_a_queue_from_another_broker(make_home, tmp_path, steps):
    old, new = make_home().listen("openwire").start(), make_home().start()
    old.send("orders", ["a", "b"])
    follow(steps.adapted({"old-broker:61616": f"127.0.0.1:{old.ports['openwire']}", "5s": "0"}), tmp_path, new)
    assert (old.depth("orders"), new.browse("orders")) == (0, ["a", "b"])


@covers("sending-and-receiving.md", steps="orders.copy", message='"property_types"')
def test_the_json_form_survives_a_copy(home, tmp_path, steps, message):
    home.start().run("send", "orders", "--json", input=message.text)
    assert home.browse("orders", "--json") == message.text.splitlines()
    follow(steps.text, tmp_path, home)
    assert home.receive_json("orders.copy", 1) == [{**json.loads(message.text), "destination": "queue://orders.copy"}]


@covers("messaging.md", selector="region IN")
def test_the_selector_selects(home, selector):
    def order(body, priority=4, **changes):
        properties = {"region": "EU", "amount": 900, "sku": "TESTED", **changes}
        return json.dumps({"body": body, "priority": priority, "properties": properties})

    orders = [order("urgent", 7, amount=1), order("large"), order("small", amount=800), order("far", region="US"),
              order("test", sku="TEST_1")]
    home.start().send("orders", orders, "--json")
    assert home.browse("orders", "--selector", selector.text) == ["urgent", "large"]


@covers("security.md", steps="roost user grant")
def test_managing_users(home, tmp_path, steps):
    (tmp_path / "password.txt").write_text("secret\n")
    typed = {asks: f"{asks} < password.txt" for asks in ("ada --all", "prometheus --monitor", "passwd shop")}
    follow(steps.adapted(typed), tmp_path, home)
    assert [user["name"] for user in json.loads(home.run("user", "list", "--json").stdout)["users"]] == [
        "ada", "prometheus"]


@covers("security.md", listeners="[listen]", steps="openssl req")
def test_trying_tls(home, listeners, steps):
    port = free_port()
    line = re.search("^openwire.*", listeners.adapted({"0.0.0.0:61617": f"127.0.0.1:{port}"}), re.M)[0]
    home.configure(f"[listen]\n{line}")
    (home.path / "password.txt").write_text("secret\n")
    follow(steps.adapted({"61617": port}), home.path)


@covers("operating.md", steps="roost user add shop")
def test_adding_a_user_to_the_service(home, tmp_path, steps):
    as_this_user = {"sudo -u roost ": "", " && sudo systemctl restart roost": "", "/var/lib/roost": home.path,
                    "roost user": "echo secret | roost user"}
    assert "No faults" in follow(steps.adapted(as_this_user), tmp_path, home)
    assert "topic://prices.>" in home.run("user", "list").stdout


@covers("api.md", calls="curl")
@covers("monitoring.md", logged="audit   purge")
def test_curl_calls_the_api_and_is_audited(home, calls, logged):
    add_user(home.listen("http"), "ada", "--all")
    printed = follow(calls.adapted({"8161": home.start().ports["http"], "-u ada": "-u ada:secret"}), home.path)
    assert json.JSONDecoder().raw_decode(printed)[0]["pid"] == home.process.pid
    shape = re.sub(r"\d+", r"\\d+", re.escape(logged.text))
    wait_for(lambda: re.search(shape, home.log()), "the audit line")


@covers("operating.md", backing_up="roost backup", restoring="mv /var/lib/roost")
def test_a_backup_is_restored(home, tmp_path, backing_up, restoring):
    """tests/e2e/test_packages.py does the same with the service's users and permissions."""
    (home.path / "secrets").mkdir()
    (home.path / "secrets/key").write_text("kept")
    home.start().send("orders", ["before"])
    follow(backing_up.adapted({"/var/backups/roost": "backups"}), tmp_path, home)
    home.send("orders", ["after"])
    home.stop()
    [backup] = (tmp_path / "backups").iterdir()
    script = restoring.adapted({"/var/backups/roost/2027-01-02": backup, "/var/lib/roost": home.path})
    follow(re.sub(r"^system.*\n", "", script, flags=re.M), tmp_path)
    assert home.start().browse("orders") == ["before"] and (home.path / "secrets/key").read_text() == "kept"


@covers("journal.md", command="roost repair")
def test_repair_salvages_around_a_damaged_body(make_home, tmp_path, command):
    home = make_home().start()
    home.send("orders", ["first", "the damaged one", "last"])
    home.stop()
    segment = min((home.path / "data/journal").glob("*.segment"))
    segment.write_bytes(segment.read_bytes().replace(b"the damaged one", b"the DAMAGED one"))
    assert segment.name in home.run("run", check=False).stderr
    follow(command.adapted({"/var/lib/roost": home.path, "/var/backups/roost": tmp_path}), tmp_path)
    assert make_home("repaired").start().browse("orders") == ["first", "last"]


@covers("journal.md", commands="simulate")
def test_the_simulation_runs_and_replays_a_seed(tmp_path, commands):
    (tmp_path / "build").symlink_to(BUILD)
    assert follow(commands.adapted({"100000": "2"}), tmp_path)


@covers("compatibility.md", fragment="ActiveMQConnectionFactory")
def test_the_java_client_logs_in(home, tmp_path, fragment):
    add_user(home.listen("openwire", anonymous=False), "ann")
    (tmp_path / "Example.java").write_text(f"""
        import javax.jms.*;
        import org.apache.activemq.ActiveMQConnectionFactory;
        public class Example {{
          public static void main(String[] arguments) throws JMSException {{
            String password = "secret";
            {fragment.adapted({"61616": home.ports["openwire"]})}
            Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
            session.createProducer(session.createQueue("orders")).send(session.createTextMessage("from Java"));
            connection.close();
          }}
        }}""")
    home.start()
    subprocess.run(["java", *QUICK_START, "-cp", CLASS_PATH, tmp_path / "Example.java"], check=True, timeout=PATIENCE)
    assert home.receive_json("orders", 1)[0]["user"] == "ann"
