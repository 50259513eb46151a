import pytest

from docs.manual import EXAMPLES, find
from docs.shell import follow
from support.home import ROOT


@pytest.fixture(scope="session")
def billing(tmp_path_factory):
    """billing.so with every handler of handlers.md, built by that page's command, and the page's descriptor."""
    folder = tmp_path_factory.mktemp("billing")
    sources = [example.text for example in EXAMPLES if (example.page, example.language) == ("handlers.md", "cpp")]
    (folder / "billing.cpp").write_text("\n".join(sources))
    (folder / "billing.toml").write_text(find("handlers.md", "[handler.reports.settings]").text)
    strictly = {"PREFIX": f"'{ROOT}/sdk'", "g++": "g++ -g -Wall -Wextra -Wpedantic -Werror"}
    follow(find("handlers.md", "g++").adapted(strictly), folder)
    return folder / "billing.so"
