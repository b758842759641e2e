"""Every published result beside ours, and how many agree."""

import csv
import statistics
from dataclasses import dataclass
from pathlib import Path

from lib.runs import LEAST_PAIRS, Comparison, Experiment, compare, has_assumptions, span

# Of a smaller published change, not even the sign is asked.
LEAST_SIGNED = 0.05
TPS_TOLERANCE = 0.25


@dataclass
class Line:
    result: str
    baseline_name: tuple[str, ...]  # the results, the point and the arm
    baseline: float
    change: float
    device_bound: bool
    ours: Comparison
    repeats: int = LEAST_PAIRS  # those left out for a flag count too
    rounding: float = 0  # the most by which `change` may have been rounded

    def inside(self) -> bool:
        """
        >>> from lib.runs import Change
        >>> ours = Comparison(Change(5, 0.1, None, (0.05, 0.2)), 90, [])
        >>> [Line("", (), 100, change, True, ours).inside() for change in (0.04, 0.2, 0.21)]
        [False, True, False]
        >>> [Line("", (), 100, change, True, ours, 5, 0.005).inside() for change in (0.204, 0.21)]
        [True, False]
        """
        low, high = self.ours.change.range
        return low - self.rounding <= self.change <= high + self.rounding

    def right_sign(self) -> bool:
        """A change that cannot be told from none has no sign.

        >>> from lib.runs import Change
        >>> def sign(low, high):
        ...     change = Change(5, (low + high) / 2, (low, high), (0, 0))
        ...     return Line("", (), 100, 0.2, True, Comparison(change, 90, [])).right_sign()
        >>> sign(0.01, 0.05), sign(-0.01, 0.05), sign(-0.05, -0.01)
        (True, False, False)
        """
        return self.ours.change.detected() and self.ours.change.mean * self.change > 0

    def cells(self) -> list[str]:
        change = self.ours.change
        pairs = str(change.pairs) + (f" of {self.repeats}" if change.pairs < self.repeats else "")
        return [self.result, f"{self.change:+z.0%}", change.text(), span(change.range),
                "yes" if self.inside() else "**no**", f"{self.baseline:.0f}",
                f"{self.ours.baseline:.0f}", ", ".join([pairs, *self.ours.flags])]


def rounding_of(percent: str) -> float:
    """
    >>> rounding_of("-8"), rounding_of("3.3")
    (0.005, 0.0005)
    """
    return 0.005 / 10.0 ** len(percent.partition(".")[2])


def line_of(data: Path, published: dict[str, str]) -> Line:
    results, point, baseline = published["results"], published["point"], published["baseline"]
    experiment = Experiment(data / f"{results}.csv")
    arms = experiment.points[tuple(point.split())]
    if not has_assumptions(arms[baseline]):
        raise ValueError(f"{results}.csv assumes no range of machines, so it predicts no range")
    return Line(published["result"], (results, point, baseline),
                float(published["baseline_figure"]), float(published["change_percent"]) / 100,
                published["limit"] == "device",
                compare(published["metric"], arms[baseline], arms[published["arm"]]),
                experiment.repeats, rounding_of(published["change_percent"]))


def read_lines(data: Path) -> list[Line]:
    with (data / "published.csv").open(newline="") as file:
        return [line_of(data, published) for published in csv.DictReader(file)]


def board(lines: list[Line]) -> list[list[str]]:
    return [["Result", "Published", "Ours (95% interval)", "Our range", "Inside",
             "Published baseline", "Ours", "Pairs, flags"], *(line.cells() for line in lines)]


def tally(lines: list[Line]) -> list[list[str]]:
    def count(met: list[bool]) -> str:
        return f"{sum(met)} of {len(met)}"

    widths = [high - low for low, high in (line.ours.change.range for line in lines)]
    errors = {line.baseline_name: line.ours.baseline / line.baseline - 1
              for line in lines if line.device_bound}
    return [
        ["Test", "Aim", "Met"],
        [f"Ours has {LEAST_PAIRS} pairs or more, and no flag", "all",
         count([line.ours.change.pairs >= LEAST_PAIRS and not line.ours.flags for line in lines])],
        [f"The right sign, where the published change is over {LEAST_SIGNED:.0%}", "all",
         count([line.right_sign() for line in lines if abs(line.change) > LEAST_SIGNED])],
        ["The published change lies inside our range", "80%",
         count([line.inside() for line in lines])],
        ["The median width of our ranges", "under 20 points",
         f"{100 * statistics.median(widths):.0f} points"],
        [f"The baseline's TPS is within {TPS_TOLERANCE:.0%}, where the device is the limit", "all",
         count([abs(error) <= TPS_TOLERANCE for error in errors.values()])],
    ]
