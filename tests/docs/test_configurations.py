"""Every TOML example passes `roost check`, which connects to nothing. Some are also put to work."""
import grp
import os
import re
import shutil
import subprocess

import pytest

from docs.manual import covers, covers_each
from support.certificates import make_certificate
from support.home import plugin
from support.providers import provider_section


def supply_named_files(home, text):
    make_certificate(home.path, "made", "DNS:localhost")
    for key, name in re.findall(r'\b(file|key|certificate|ca_file) = "([^"]+)"', text):
        (home.path / name).parent.mkdir(exist_ok=True)
        shutil.copy(home.path / ("made.key" if key == "key" else "made.pem"), home.path / name)


@covers_each(lambda example: example.language == "toml" and "[factory." not in example.text)
def test_check_accepts_it(home, billing, example):
    text = example.text.replace("roost-operators", grp.getgrgid(os.getgid()).gr_name)
    supply_named_files(home, text)
    provider = "" if "[provider.cluster]" in text else provider_section("tcp://127.0.0.1:1")
    if "[handler." in text:
        name = (re.match(r"# deploy/(\w+)\.toml", text) or [None, "billing"])[1]
        shutil.copy(billing if name == "billing" else plugin(name), home.deploy_folder)
        (home.deploy_folder / f"{name}.toml").write_text(text)
        text = ""
    home.configure(text + provider)
    assert home.run("check").stderr == ""


@covers("providers.md", provider="[provider.cluster]", descriptor="[handler.billing]", bridges="[bridge.orders]")
def test_a_provider_feeds_a_handler_and_bridges(make_home, billing, provider, descriptor, bridges):
    cluster, home = make_home().listen("openwire", anonymous=False), make_home()
    cluster.run("user", "add", "roost", input="secret\n")
    (home.path / "secrets").mkdir()
    (home.path / "secrets/cluster").write_text("secret\n")
    settings = provider.adapted({f"{node}:61616": f"127.0.0.1:{cluster.ports['openwire']}" for node in "ab"})
    home.configure(settings + bridges.text)
    cluster.start().send("orders", ["european"], "--property", "region=EU")
    home.start().send("topic://readings", ["21 degrees"])
    assert home.receive("orders", 1) == ["european"]
    assert cluster.receive("plant7.readings", 1) == ["21 degrees"]

    (home.deploy_folder / "billing.toml").write_text(descriptor.text + billing.with_suffix(".toml").read_text())
    shutil.copy(billing, home.deploy_folder)
    cluster.send("orders", ["a teapot"])
    assert cluster.receive("invoices", 1) == ["a teapot"]
    assert re.search(r"^billing .* queue://orders on cluster ", home.run("status").stdout, re.M)


@pytest.mark.external
@covers("monitoring.md", scraping="scrape_configs")
def test_prometheus_accepts_the_scrape_configuration(tmp_path, scraping):
    (tmp_path / "roost-password").write_text("secret")
    (tmp_path / "prometheus.yml").write_text(scraping.adapted({"/etc/prometheus": tmp_path}))
    subprocess.run(["promtool", "check", "config", tmp_path / "prometheus.yml"], check=True)
