"""Runs a page's shell commands as a reader would paste them."""
import contextlib
import os
import re
import signal
import subprocess
import tempfile

from support.home import ROOST

# A test replaces these with folders and listeners of its own.
THE_MACHINES_OWN = re.compile(r"\b(sudo|apt|systemctl|systemd-\w+)\b|/(etc|var/lib|var/backups)/|:(8161|6161\d)\b")


def follow(script, folder, home=None, path=f"{ROOST.parent}:{os.environ['PATH']}"):
    """Returns what it printed. Each command must succeed, and each `# prints: TEXT` come out, in that order."""
    assert not (found := THE_MACHINES_OWN.search(script)), f"adapt {found[0]!r} before running:\n{script}"
    environment = {name: value for name, value in os.environ.items()
                   if not name.startswith("ROOST_") and not name.lower().endswith("_proxy")}
    environment |= {"HOME": str(folder), "PATH": path, **({"ROOST_HOME": str(home.path)} if home else {})}
    strict = script.replace(" && ", "\n") + "\nwait"  # -e overlooks a failure on the left of &&
    with tempfile.TemporaryFile("w+") as output:
        with subprocess.Popen(["bash", "-euxo", "pipefail", "-c", strict], cwd=folder, env=environment, stdout=output,
                              stdin=subprocess.DEVNULL, start_new_session=True) as shell:
            try:
                shell.wait()
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(shell.pid, signal.SIGKILL)
        output.seek(0)
        printed = rest = output.read()
    assert shell.returncode == 0, printed
    for shown in re.findall(r"# prints: (.*)", script):
        assert shown in rest, f"{shown!r} is not printed:\n{printed}"
        rest = rest.partition(shown)[2]
    return printed
