"""Runs the C++ client's cases (tests/client/cases.cpp) against Roost and against ActiveMQ."""
import os
import subprocess

import pytest

from support.activemq import activemq, broker  # noqa: F401
from support.home import BUILD


@pytest.mark.parametrize("suite", ["Client", "Restart"])
def test_cases(broker, suite):  # noqa: F811
    command = [BUILD / "bin" / "client_cases", f"--gtest_filter={suite}.*"]
    with subprocess.Popen(command, env={**os.environ, "ROOST_TEST_URL": broker.url}, text=True, errors="replace",
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as cases:
        try:
            for line in cases.stdout:
                print(line, end="")
                if line == "restart the broker\n":
                    broker.kill()
                    broker.start()
                    print(file=cases.stdin, flush=True)
            assert cases.wait() == 0
        finally:
            cases.kill()
