import shutil

import pytest

from support.home import Home


@pytest.fixture
def make_home(tmp_path):
    """Makes homes, not yet started. A failing test shows their logs."""
    homes = []

    def make(name=None):
        homes.append(Home(tmp_path / (name or f"home{len(homes)}")))
        return homes[-1]

    yield make
    for made in homes:
        made.close()
        print(made.log()[-6000:])
        shutil.rmtree(made.path / "data", ignore_errors=True)


@pytest.fixture
def home(make_home):
    return make_home()
