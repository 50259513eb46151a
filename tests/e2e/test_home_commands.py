"""The command line itself, and `init`, `check` and `backup`."""
import json
import os
import re
import shutil
import subprocess
import threading

from support.home import PATIENCE, ROOST, ROOT, wait_for
from support.tagging import TAGGING, deploy, descriptor, echo, install


def roost(*arguments, **more):
    return subprocess.run([ROOST, *arguments], capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=60,
                          **more)


def commands(*group):
    """Each command that runs, with its help."""
    text = roost(*group, "--help").stdout
    children = re.findall(r"^  (\S+)", text.partition("Commands:\n")[2].partition("\n\n")[0], re.M)
    if not children:
        yield " ".join(group), text
    for child in children:
        yield from commands(*group, child)


def test_every_command_has_examples_and_is_documented():
    found = dict(commands())
    assert {"run", "send", "dead replay", "state export"} <= set(found)
    page, manual = (ROOT / "docs" / "commands.md").read_text(), roost("manual").stdout
    for name, text in found.items():
        assert f"roost {name}" in text.partition("Examples:")[2], name
        assert f"`roost {name}" in page and f"roost {name}" in manual, name


def test_completion_offers_commands_and_their_options():
    def complete(*words):
        script = ('source <("$0" completion); COMP_WORDS=(roost "$@"); COMP_CWORD=$#; _roost; echo "${COMPREPLY[@]}"')
        return subprocess.run(["bash", "-c", script, ROOST, *words], capture_output=True, text=True).stdout.split()

    assert complete("de") == ["dead", "debug", "deploy"]
    assert complete("--home", "x", "dead", "") == ["list", "purge", "replay"]
    assert complete("dead", "replay", "DLQ.x", "--dr") == ["--dry-run"]


def test_a_wrong_command_line_exits_with_2():
    for arguments in ([], ["dead"], ["nonsense"], ["pause"], ["status", "--nonsense"], ["pause", "a", "status"]):
        result = roost(*arguments)
        assert result.returncode == 2 and result.stderr and not result.stdout, arguments


def test_a_mistyped_command_gets_the_nearest_one():
    assert 'no command "sned" (did you mean "send"?)' in roost("--home", ".", "sned", "orders", "x").stderr
    assert 'no command "repaly" (did you mean "replay"?)' in roost("dead", "repaly", "DLQ.orders").stderr


def test_the_home_comes_from_the_option_the_environment_or_the_current_folder(home, tmp_path):
    home.start()
    environment = {name: value for name, value in os.environ.items() if name != "ROOST_HOME"}
    elsewhere = {**environment, "ROOST_HOME": str(tmp_path)}
    assert roost("status", "--home", home.path, env=elsewhere).returncode == 0
    assert roost("dead", "--home", home.path, "list", env=elsewhere).returncode == 0
    assert roost("status", env={**environment, "ROOST_HOME": str(home.path)}).returncode == 0
    assert roost("status", cwd=home.path, env=environment).returncode == 0
    absent = roost("status", cwd=home.path, env=elsewhere)
    assert absent.returncode == 1 and f"no container is running in {tmp_path}" in absent.stderr


def test_init_makes_a_home_and_overwrites_nothing(tmp_path):
    path = tmp_path / "new" / "home"
    assert "roost init" in roost("run", "--home", tmp_path).stderr
    assert roost("init", path, umask=0).returncode == 0
    assert (path / "data").stat().st_mode & 0o077 == 0
    file = path / "roost.toml"
    file.write_text(re.sub(r"^# (\w+ = )", r"\1", file.read_text(), flags=re.M))
    edited = file.read_text()
    assert roost("check", "--home", path).returncode == 0
    assert roost("init", "--home", path).returncode == 0 and file.read_text() == edited
    (path / "deploy").chmod(0o777)
    for command in ("run", "check"):
        assert "world-writable" in roost(command, "--home", path).stderr


def test_check_reports_every_fault_and_touches_nothing(home):
    install(home, descriptor())
    assert "1 library with 1 handler" in home.run("check").stdout
    home.configure("[listen]\nhttp = { address = '127.0.0.1:1', certificate = 'absent.pem', key = 'absent.pem' }")
    install(home, descriptor("", "selector = 'a ='\nprovider = 'far'", "password = { file = 'unwritten' }"))
    shutil.copy(TAGGING, home.deploy_folder / "twin.so")
    (home.deploy_folder / "short.so").write_bytes(TAGGING.read_bytes()[:999])
    (home.deploy_folder / "short.toml").write_text("one = 1\ntwo = 2")
    (home.deploy_folder / "stray.toml").write_text("")
    before = sorted(home.path.rglob("*"))

    result = home.run("check", check=False)
    expected = ["absent.pem", "cut short", "short.toml:1", "short.toml:2", "column", "unwritten", "[provider.far]",
                "also claimed by"]
    assert result.returncode == 1 and all(part in result.stderr for part in expected + ["stray.toml"]), result.stderr
    assert len(json.loads(home.run("check", "--json", check=False).stdout)["faults"]) == len(expected)
    assert sorted(home.path.rglob("*")) == before


def test_check_finds_what_a_provider_could_never_serve(home):
    home.configure("""
        provider.portless.url = "tcp://127.0.0.1"
        provider.garbled.url = "amqp://ada:hunter2@127.0.0.1:port"
        provider.rabbit.url = "amqp://127.0.0.1:1"
        bridge.picky = { from = "a", from_provider = "rabbit", selector = "n = 1" }
        bridge.vague = { from = "a", to = "b.*", to_provider = "rabbit" }
        bridge.sound = { from = "a", to_provider = "rabbit", selector = "n = 1" }""")
    install(home, descriptor("", "provider = 'rabbit'\nstate_ttl = '1h'"))
    faults = json.loads(home.run("check", "--json", check=False).stdout)["faults"]
    expected = ["provider garbled: write the url as", "needs a port", "bridge picky: RabbitMQ has no selectors",
                "bridge vague: `to` cannot have a wildcard", "state_ttl needs the embedded broker"]
    assert len(faults) == len(expected) and all(part in fault for part, fault in zip(expected, faults)), faults
    assert "hunter2" not in str(faults)


def test_status_waits_for_a_container_only_as_long_as_it_is_told(home):
    late = home.run("status", "--wait", "50ms", check=False)
    assert late.returncode == 1 and "no container is running" in late.stderr
    with subprocess.Popen(home.command("status", "--json", "--wait", f"{PATIENCE}s"), stdout=subprocess.PIPE) as early:
        home.start()
        assert json.load(early.stdout)["pid"] == home.process.pid


def test_a_backup_under_load_opens_as_a_home_with_no_transaction_half_there(make_home):
    home, copy = make_home(), make_home()
    home.configure("limits.memory = '8MiB'")
    home.start()
    deploy(home, descriptor("-old"))
    deploy(home, descriptor("", "rate_limit = 4000"))
    bodies = [str(number) for number in range(12000)]
    home.send("in", bodies, "--group", "g")
    wait_for(lambda: home.depth("out") > 0)
    sender = threading.Thread(target=home.send, args=("other", bodies))
    sender.start()
    copy.deploy_folder.rmdir()
    home.run("backup", copy.path)
    sender.join()
    assert "not empty" in home.run("backup", copy.path, check=False).stderr
    home.kill()

    install(copy, descriptor())
    copy.start()
    assert copy.status()["memory"]["limit"] == 8 << 20
    assert copy.receive("out", len(bodies)) == bodies
    assert copy.depth("in") == copy.depth("out") == 0
    assert copy.run("state", "get", "tagger", "count", "--group", "g").stdout == f"{len(bodies)}\n"
    other = copy.browse("other")
    assert other == bodies[:len(other)]
    oldest = json.loads(copy.run("history", "tagging", "--json").stdout)["versions"][-1]["version"]
    copy.run("rollback", "tagging", "--to", oldest)
    assert echo(copy) == "x-old"
