"""STOMP through stompit, a client from npm."""
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.home import PATIENCE


@pytest.mark.external
def test_stompit(roost, tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("node"), tmp_path / "node")
    subprocess.run(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=folder, check=True)
    subprocess.run(["node", "stompit_test.js"], cwd=folder, check=True, timeout=PATIENCE,
                   env={**os.environ, "STOMP_PORT": str(roost.ports["stomp"])})
