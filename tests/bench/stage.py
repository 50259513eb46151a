"""What the sections of one run share: its size, its scratch folders and its report."""
import shutil
import statistics
import tempfile
from contextlib import contextmanager
from pathlib import Path

from report import Report
from support.home import BUILD


class Stage:
    def __init__(self, quick):
        self.quick = quick
        self.build = BUILD
        self.results = BUILD / "bench-results"
        self.report = Report()

    def __enter__(self):
        self.results.mkdir(exist_ok=True)
        self.scratch = Path(tempfile.mkdtemp(dir=self.results))  # /tmp may be in memory, where a sync costs nothing
        return self

    def __exit__(self, *_):
        shutil.rmtree(self.scratch)

    @contextmanager
    def folder(self):
        with tempfile.TemporaryDirectory(dir=self.scratch) as name:
            yield Path(name)

    def size(self, count):
        return count // 20 if self.quick else count

    def medians(self, *measures, runs=3, warm_ups=0):
        """The median of each measure. They take turns, so that a slow spell of the machine falls on all alike.

        A measure returns a number, or several, each of which gets its own median."""
        if self.quick:
            runs, warm_ups = 1, 0
        rounds = [[measure() for measure in measures] for _ in range(warm_ups + runs)]
        return [_median(results) for results in zip(*rounds[warm_ups:])]

    def median(self, measure, **repeats):
        return self.medians(measure, **repeats)[0]


def _median(results):
    if isinstance(results[0], (list, tuple)):
        return [statistics.median(column) for column in zip(*results)]
    return statistics.median(results)
