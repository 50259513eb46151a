"""Descriptors, `roost deploy` and its relatives, and homes and files as people make them."""
import json
import os
import shutil
import signal

import pytest

from support.home import wait_for
from support.tagging import BUILT, TAGGING, deploy, descriptor, echo, install


def deployment(home):
    return next(iter(home.status()["deployments"]), {})


def versions(home, library="tagging"):
    return json.loads(home.run("history", library, "--json").stdout)["versions"]


def test_editing_a_descriptor_redeploys_and_a_bad_one_changes_nothing(home):
    install(home, descriptor("-1"))
    home.start()
    assert echo(home) == "x-1"
    (home.deploy_folder / "tagging.toml").write_text(descriptor("-2"))
    wait_for(lambda: echo(home) == "x-2")

    (home.deploy_folder / "tagging.toml").write_text(descriptor("-3", "pools = 2"))
    reason = 'deploy/tagging.toml:2: unknown key "pools" (did you mean "pool"?)'
    wait_for(lambda: deployment(home)["error"] == reason)
    assert reason in home.run("status").stdout and reason in home.log()
    checked = home.run("status", "--check", check=False)
    assert checked.returncode == 1 and reason in checked.stderr
    assert echo(home) == "x-2"

    home.kill()
    home.start()
    assert echo(home) == "x-2"
    assert deployment(home)["error"] == reason

    (home.deploy_folder / "tagging.toml").unlink()
    wait_for(lambda: home.run("status", "--check", check=False).returncode == 0)
    wait_for(lambda: echo(home) == "x")


def test_descriptors_as_people_save_them_work_like_clean_ones(home):
    home.configure("\ufeff\r\n# 配置\r\n[limits]\r\n\r\nmemory = '32MiB'")
    home.start()
    assert home.status()["memory"]["limit"] == 32 << 20
    for tag, change in {"-crlf": lambda text: text.replace("\n", "\r\n"), "-bom": lambda text: "\ufeff" + text,
                        "-blank": lambda text: "\n \n" + text.replace("\n", "\n\n"), "-unended": str.rstrip,
                        "-订单": lambda text: "# 说明\n" + text}.items():
        deploy(home, change(descriptor(tag)))
        assert echo(home) == "x" + tag
    refused = deploy(home, descriptor("café").encode("latin-1"), check=False)
    assert refused.returncode == 1 and "tagging.toml:4: this line is not UTF-8" in refused.stderr
    assert echo(home) == "x-订单"


@pytest.mark.parametrize("name", ["my home: 家 $x", "/".join(["long" * 40] * 4)], ids=["spaces", "long"])
def test_an_odd_home_works(make_home, name):
    home = make_home(name).start()
    deploy(home, descriptor("!"))
    assert echo(home) == "x!"
    assert home.stop() == 0


def test_deploy_exits_with_the_reason_and_keeps_the_operators_descriptor(home):
    home.start()
    deploy(home, descriptor("-mine"))
    deploy(home)
    assert echo(home) == "x-mine"
    for keys, reason in {"selector = 'a ='": "column", "use = 'nobody'": 'no handler "nobody"'}.items():
        refused = deploy(home, descriptor("-new", keys), check=False)
        assert refused.returncode == 1 and reason in refused.stderr and "keeps serving" in refused.stderr
    missing = home.run("deploy", home.path / "absent.so", check=False)
    assert missing.returncode == 1 and "absent.so: No such file" in missing.stderr
    assert sorted(os.listdir(home.deploy_folder)) == ["tagging.so", "tagging.toml"]
    assert echo(home) == "x-mine"


def test_deploy_and_undeploy_work_with_no_container(home):
    assert "next start" in deploy(home, descriptor("-1")).stdout
    home.start()
    assert echo(home) == "x-1"
    home.stop()
    home.run("undeploy", "tagging.so")
    home.start()
    assert home.status()["handlers"] == []
    assert home.run("undeploy", "tagging", check=False).returncode == 1
    assert home.run("undeploy", "../tagging", check=False).returncode == 1


def release(home, flavour, text, **more):
    """Deploys a library, a dependency and a descriptor that all differ by flavour."""
    source = home.path / flavour
    shutil.copytree(BUILT / flavour, source / "flavoured.libs")
    (source / "flavoured.so").write_bytes((BUILT / "flavoured.so").read_bytes() + flavour.encode())
    if text:
        (source / "flavoured.toml").write_text(text)
    return home.run("deploy", source / "flavoured.so", **more)


def cut_a_deploy_short(home, rename):
    release(home, "one", "handler.flavoured.settings.tag = '-1'")
    dying = {**os.environ, "LD_PRELOAD": str(BUILT / "libdying_rename.so"), "DIE_AT_RENAME": str(rename),
             "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}
    killed = release(home, "two", "handler.flavoured.settings.tag = '-2'", env=dying, check=False)
    assert killed.returncode == -signal.SIGKILL


@pytest.mark.parametrize("rename, flavour, tag", [(1, "one", "-1"), *((rename, "two", "-2") for rename in (2, 3, 4))])
def test_a_deploy_that_is_cut_short_installs_all_of_its_files_or_none(home, rename, flavour, tag):
    cut_a_deploy_short(home, rename)
    assert echo(home.start()) == flavour + tag
    assert (home.deploy_folder / "flavoured.so").read_bytes().endswith(flavour.encode())


def test_a_running_container_finishes_a_deploy_that_was_cut_short(home):
    cut_a_deploy_short(home.start(), 3)
    wait_for(lambda: echo(home) == "two-2")
    assert len(versions(home, "flavoured")) == 2


def test_a_deploy_that_was_cut_short_does_not_undo_a_later_undeploy(home):
    cut_a_deploy_short(home, 2)
    home.run("undeploy", "flavoured")
    assert os.listdir(home.deploy_folder) == []


def test_rollback_restores_library_dependencies_and_descriptor_together(home):
    home.start()
    release(home, "one", None)
    assert "no earlier version" in home.run("rollback", "flavoured", check=False).stderr
    release(home, "two", "handler.flavoured.settings.tag = '-2'")
    assert echo(home) == "two-2"
    second, first = versions(home, "flavoured")
    assert second["current"] and not first["current"]

    assert first["version"] in home.run("rollback", "flavoured").stdout
    assert echo(home) == "one"
    assert (home.deploy_folder / "flavoured.so").read_bytes().endswith(b"one")
    home.kill()
    home.start()
    assert echo(home) == "one"

    home.run("undeploy", "flavoured")
    assert home.status()["handlers"] == [] and os.listdir(home.deploy_folder) == []
    home.run("rollback", "flavoured", "--to", second["version"][:6])
    assert echo(home) == "two-2"


def test_rollback_after_a_failure_puts_the_serving_version_back(home):
    home.start()
    deploy(home, descriptor("-1"))
    deploy(home, descriptor("-2"))
    (home.deploy_folder / "tagging.so").write_bytes(TAGGING.read_bytes()[:5000])
    wait_for(lambda: "cut short" in deployment(home)["error"])
    home.run("rollback", "tagging")
    home.run("status", "--check")
    assert echo(home) == "x-2"


def test_secrets_reach_the_handler_and_nothing_else(home):
    (home.path / "secret").write_text("from-the-file\r\n")
    home.start(env={**os.environ, "TAG": "from-the-environment"})
    for source, value in {"file = 'secret'": "from-the-file", "env = 'TAG'": "from-the-environment"}.items():
        deploy(home, f"handler.tagger.settings.tag = {{ {source} }}")
        assert echo(home) == "x" + value
    refused = deploy(home, "handler.tagger.settings.tag = { env = 'UNSET' }", check=False)
    assert "UNSET is not set" in refused.stderr
    kept = b"".join(file.read_bytes() for file in (home.path / "data" / "deployments").rglob("*") if file.is_file())
    shown = home.log() + home.run("status", "--json").stdout + json.dumps(versions(home))
    assert b"from-the-" not in kept and "from-the-" not in shown


def test_a_library_that_was_refused_a_name_does_not_win_it_at_a_restart(home):
    home.start()
    deploy(home, descriptor("-owner"))
    shutil.copy(TAGGING, home.deploy_folder / "a-twin.so")
    for _ in range(3):
        wait_for(lambda: deployment(home).get("library") == "a-twin" and deployment(home)["state"] == "failed")
        assert echo(home) == "x-owner"
        home.stop()
        home.start()
    home.run("undeploy", "tagging")
    assert echo(home) == "x"
