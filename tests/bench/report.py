"""Figures, their targets, and how they are shown."""
import operator
from dataclasses import dataclass
from typing import Optional

import chart

COMPARISONS = {"at least": operator.ge, "over": operator.gt, "at most": operator.le, "under": operator.lt}
UNITS = {"/s": 1, "ms": 1e-3, "µs": 1e-6, "MiB": 2**20, "MiB/s": 2**20}


@dataclass
class Figure:
    """Values are in seconds and bytes, whatever unit shows them. With a peer, the target bounds the ratio to it."""
    measure: str
    value: float
    unit: str
    target: Optional[tuple[str, float]] = None
    peer: Optional[tuple[str, float]] = None

    def ratio(self):
        return self.value / self.peer[1]

    def missed(self):
        if not self.target:
            return False
        comparison, bound = self.target
        return not COMPARISONS[comparison](self.ratio() if self.peer else self.value, bound)

    def cells(self):
        peer = ratio = target = verdict = ""
        if self.peer:
            peer, ratio = f"{self.peer[0]}: {self._show(self.peer[1])}", f"{rounded(self.ratio())}×"
        if self.target:
            comparison, bound = self.target
            target = f"{comparison} {f'{bound:g}×' if self.peer else self._show(bound)}"
            verdict = "MISSED" if self.missed() else "met"
        return [self.measure, self._show(self.value), peer, ratio, target, verdict]

    def _show(self, value):
        return rounded(value / UNITS[self.unit]) + ("" if self.unit == "/s" else " ") + self.unit


def rounded(number):
    """To three digits, which is more than one run repeats of another."""
    return f"{float(f'{number:.3g}'):,.6f}".rstrip("0").rstrip(".")


class Report:
    def __init__(self):
        self.figures = []
        self.bars = []  # of the chart

    def add(self, figure):
        self.figures.append(figure)
        print("  {:<52} {:>12}  {:<40} {:>7}  {:<19} {}".format(*figure.cells()).rstrip(), flush=True)

    def finish(self, folder):
        if not self.figures:
            return
        rows = [["Measure", "Roost", "Against", "Ratio", "Target", ""], ["---", "--:", "---", "--:", "---", "---"],
                *(figure.cells() for figure in self.figures)]
        (folder / "figures.md").write_text("".join(f"| {' | '.join(row)} |\n" for row in rows), encoding="utf-8")
        if self.bars:
            bars = [(label, value, rounded(value), ours) for label, value, ours in self.bars]
            (folder / "relay.svg").write_text(chart.draw("Durable relay, messages a second", bars), encoding="utf-8")
        targets = [figure for figure in self.figures if figure.target]
        met = sum(not figure.missed() for figure in targets)
        print(f"\n{met} of {len(targets)} targets met. The figures are also in {folder}.")
