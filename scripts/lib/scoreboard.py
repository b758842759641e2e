"""Every published result beside ours, and how many agree."""

import csv
import statistics
from dataclasses import dataclass
from pathlib import Path

from lib.verdicts import Experiment, Verdict

LEAST_PAIRS = 5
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
    ours: Verdict
    rounding: float = 0  # the most by which `change` may have been rounded

    def inside(self) -> bool:
        """
        >>> ours = Verdict(90, 99, 5, None, (0.05, 0.2), True)
        >>> [Line("", (), 100, change, True, ours).inside() for change in (0.04, 0.2, 0.21)]
        [False, True, False]
        >>> [Line("", (), 100, change, True, ours, 0.005).inside() for change in (0.204, 0.21)]
        [True, False]
        """
        low, high = self.ours.range
        return low - self.rounding <= self.change <= high + self.rounding

    def right_sign(self) -> bool:
        """A change that cannot be told from none has no sign.

        >>> [Line("", (), 100, 0.2, True, Verdict(90, value, 5, None, (0, 0), found)).right_sign()
        ...  for value, found in ((93, True), (93, False), (87, True))]
        [True, False, False]
        """
        return self.ours.detected and self.ours.change() * self.change > 0

    def cells(self) -> list[str]:
        return [self.result, f"{self.change:+z.0%}", self.ours.text(), self.ours.range_text(),
                "yes" if self.inside() else "**no**", f"{self.baseline:.0f}",
                f"{self.ours.baseline:.0f}", ", ".join([str(self.ours.pairs), *self.ours.flags])]


def line_of(experiment: Experiment, published: dict[str, str]) -> Line | None:
    """None if our runs cannot judge the published figure."""
    point, baseline = tuple(published["point"].split()), published["baseline"]
    if not experiment.assumptions:
        raise ValueError(f"{experiment.name}.csv assumes no machines, so it predicts no range")
    ours = experiment.verdict(published["metric"], point, baseline, published["arm"])
    if ours.withheld:
        return None
    decimals = len(published["change_percent"].partition(".")[2])
    return Line(published["result"], (experiment.name, published["point"], baseline),
                float(published["baseline_figure"]), float(published["change_percent"]) / 100,
                published["limit"] == "device", ours, 0.005 / 10.0 ** decimals)


def read_lines(data: Path) -> list[Line]:
    with (data / "published.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    experiments = {row["results"]: Experiment(data / f"{row['results']}.csv") for row in rows}
    return [line for row in rows if (line := line_of(experiments[row["results"]], row))]


def board(lines: list[Line]) -> list[list[str]]:
    return [["Result", "Published", "Ours (95% interval)", "Our range", "Inside",
             "Published baseline", "Ours", "Pairs, flags"], *(line.cells() for line in lines)]


def tally(lines: list[Line]) -> list[list[str]]:
    def count(met: list[bool]) -> str:
        return f"{sum(met)} of {len(met)}"

    widths = [high - low for low, high in (line.ours.range for line in lines)]
    errors = {line.baseline_name: line.ours.baseline / line.baseline - 1
              for line in lines if line.device_bound}
    return [
        ["Test", "Aim", "Met"],
        [f"Ours has {LEAST_PAIRS} pairs or more, and no flag", "all",
         count([line.ours.pairs >= LEAST_PAIRS and not line.ours.flags for line in lines])],
        [f"The right sign, where the published change is over {LEAST_SIGNED:.0%}", "all",
         count([line.right_sign() for line in lines if abs(line.change) > LEAST_SIGNED])],
        ["The published change lies inside our range", "80%",
         count([line.inside() for line in lines])],
        ["The median width of our ranges", "under 20 points",
         f"{100 * statistics.median(widths):.0f} points"],
        [f"The baseline's TPS is within {TPS_TOLERANCE:.0%}, where the device is the limit", "all",
         count([abs(error) <= TPS_TOLERANCE for error in errors.values()])],
    ]
