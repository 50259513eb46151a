"""Commands given while the libraries are still loading, and what the log says of deployments."""
import subprocess

from support.handlers import descriptor, serve
from support.home import wait_for


def test_a_command_waits_for_a_handler_that_is_still_loading(home):
    home.install("scripted", descriptor("scripted", "pool = 1", 'constructor = "await ready"\ncount = true'))
    ready = home.path / "ready"

    def ask_while_loading(*arguments):
        ready.unlink(missing_ok=True)
        home.start()
        with subprocess.Popen(home.command(*arguments), stderr=subprocess.PIPE, text=True) as command:
            wait_for(lambda: home.status()["connections"] == 2 or command.poll() is not None, "the command to ask")
            ready.touch()
            return command.communicate()[1]

    assert ask_while_loading("pause", "scripted") == ""
    assert home.handler("scripted")["state"] == "paused"
    home.run("state", "set", "scripted", "count", "5")
    home.stop()
    assert "undeploy it first" in ask_while_loading("forget", "scripted", "--yes")
    assert home.run("state", "get", "scripted", "count").stdout == "5\n"
    assert "there is no handler" in home.run("pause", "absent", check=False).stderr


def test_the_log_tells_what_starts_and_stops_serving(home):
    version = serve(home, "relay")["version"]
    home.run("undeploy", "relay")
    assert home.log().count(f"relay is running version {version}") == 1
    assert home.log().count("relay has left deploy/") == 1
