"""Builds the packages and uses them as an operator would, outside the checkout."""
import os
import subprocess
import tarfile
from pathlib import Path

import pytest

from support.home import BUILD, ROOT, Home

pytestmark = pytest.mark.external


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    subprocess.run([ROOT / "container" / "packaging" / "package", BUILD, folder], check=True)
    return folder


def test_the_tarball_runs_from_where_it_is_unpacked(packages, tmp_path):
    with tarfile.open(next(packages.glob("*.tar.gz"))) as archive:
        archive.extractall(tmp_path / "opt")
    prefix, = (tmp_path / "opt").iterdir()
    subprocess.run(["g++", "-std=c++20", "-shared", "-fPIC", "-I", prefix / "include",
                    ROOT / "tests" / "deployment" / "tagging.cpp", "-o", tmp_path / "tagging.so"], check=True)
    home = Home(tmp_path / "home", prefix / "bin" / "roost")
    try:
        home.start().run("deploy", tmp_path / "tagging.so")
        home.send("in", ["hello"])
        assert home.receive("out", 1) == ["hello"]
    finally:
        home.close()


def test_the_debian_packages_serve_an_operator_and_keep_the_data(packages, tmp_path):
    """In private namespaces, on overlays that vanish with them, so that the machine stays as it was."""
    as_root = [] if os.geteuid() == 0 else ["sudo", "-n"]
    private = [*as_root, "unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if subprocess.run([*private, "true"]).returncode != 0:
        pytest.skip("needs root and mount namespaces")
    script = Path(__file__).parents[1] / "packaging" / "use_debian_packages"
    subprocess.run([*private, script, packages, tmp_path], check=True, timeout=600)
