import shutil

import pytest

from support.home import SANITIZERS, Home
from support.sanitizers import Reports


def fail_on(reports):
    if text := reports.take():
        pytest.fail(f"a sanitizer reported:\n{text}", pytrace=False)


@pytest.fixture(scope="session", autouse=True)
def sanitizer_reports(tmp_path_factory):
    """Set up before any other fixture, so it also hears from the processes that tests share."""
    reports = Reports(tmp_path_factory.mktemp("sanitizers"))
    with pytest.MonkeyPatch.context() as patch:
        for name, value in reports.environment().items() if SANITIZERS else ():
            patch.setenv(name, value)
        yield reports
    fail_on(reports)


@pytest.fixture(autouse=True)
def no_sanitizer_report(sanitizer_reports):
    yield
    fail_on(sanitizer_reports)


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
