"""The walk-throughs and CMake projects that start from an installed Roost."""
import contextlib
import os
import shutil
import sqlite3
import subprocess

import pytest

from docs.manual import covers, find
from docs.shell import follow
from support.admin_api import add_user
from support.certificates import make_certificate
from support.home import BUILD, PATIENCE, ROOT, free_port


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder], check=True)
    return folder


def build(folder, prefix, recipe, sources):
    """Returns the build folder."""
    (folder / "CMakeLists.txt").write_text(f"cmake_minimum_required(VERSION 4.4)\nproject(example CXX)\n{recipe.text}")
    for name, text in sources.items():
        (folder / name).write_text(text)
    follow(f"cmake -B build -G Ninja -DCMAKE_PREFIX_PATH='{prefix}' -DCMAKE_CXX_FLAGS='-Wall -Wextra -Werror'\n"
           "cmake --build build -j2", folder)
    return folder / "build"


def run(program, **more):
    return subprocess.run([program], check=True, stdout=subprocess.PIPE, text=True, timeout=PATIENCE, **more).stdout


@covers("README.md", source="class Billing", steps="roost init shop")
def test_the_readme_leads_from_a_build_to_an_invoice(tmp_path, source, steps):
    (tmp_path / "billing.cpp").write_text(source.text)
    script = steps.adapted({"./dev build && ": "", "--install build": f"--install '{BUILD}'"})
    assert "billing is running" in follow(script, tmp_path, path=os.environ["PATH"])


@covers("handlers.md", steps="roost new greeter")
def test_a_new_project_greets(home, prefix, tmp_path, steps):
    printed = follow(steps.text, tmp_path, home.start(), path=f"{prefix}/bin:{os.environ['PATH']}")
    assert "100% tests passed" in printed


@covers("testing.md", source="TEST(Saga", recipe="add_executable")
def test_the_saga_test_passes(prefix, tmp_path, source, recipe):
    shutil.copy(ROOT / "samples/saga/saga.cpp", tmp_path)
    assert "[  PASSED  ] 1 test." in run(build(tmp_path, prefix, recipe, {"saga_test.cpp": source.text}) / "saga_test")


@covers("sql.md", source="class Signups", recipe="roost_add_plugin")
def test_signups_inserts_and_sends(home, prefix, tmp_path, source, recipe):
    home.start().run("deploy", build(tmp_path, prefix, recipe, {"signups.cpp": source.text}) / "signups.so")
    home.send("signups", ["ada@example.org"])
    assert home.receive("welcome", 1) == ["ada@example.org"]
    with contextlib.closing(sqlite3.connect(home.path / "signups.sqlite", timeout=PATIENCE)) as database:
        assert database.execute("select email from members").fetchall() == [("ada@example.org",)]


@covers("client.md", source="int main", recipe="add_executable")
def test_the_client_sends_and_receives(home, prefix, tmp_path, source, recipe):
    program = build(tmp_path, prefix, recipe, {"shop.cpp": source.adapted({"/var/lib/roost": home.path})}) / "shop"
    home.start().run("send", "invoices", "paid")
    assert run(program) == "paid\n"
    assert home.browse("orders") == ["one book"]


@covers("client.md", names="[factory.default]", fragment="client::Directory")
def test_the_client_looks_up_a_connection_and_a_destination(home, prefix, tmp_path, names, fragment):
    port = free_port()
    shutil.copy(make_certificate(home.path, "broker", "IP:127.0.0.1"), tmp_path / "ca.pem")
    home.configure(f'[listen.openwire]\naddress = "127.0.0.1:{port}"\ncertificate = "broker.pem"\nkey = "broker.key"')
    add_user(home, "shop", "--send", "eu.orders")
    (tmp_path / "secrets").mkdir()
    (tmp_path / "secrets/shop").write_text("secret\n")
    (tmp_path / "names.toml").write_text(names.adapted({f"{node}.example:61617": f"127.0.0.1:{port}" for node in "ab"}))
    source = f"""#include <roost/client.hpp>
        int main() {{
          {fragment.adapted({"/etc/shop": tmp_path})}
          auto session = connection.createSession();
          session.createProducer(orders).send(roost::textMessage("looked up"));
        }}"""
    program = build(tmp_path, prefix, find("client.md", "add_executable"), {"shop.cpp": source}) / "shop"
    home.start()
    run(program, cwd=home.path)
    assert home.browse("eu.orders") == ["looked up"]
