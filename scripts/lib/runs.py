"""The runs.csv of an experiment, and the comparison of its arms."""

import csv
import math
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

Run = dict[str, str]
Point = tuple[str, ...]

STUDENT = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262)


def student(freedom: int) -> float:
    """The 97.5% quantile. Past the table, the expansion is within 0.1%.

    >>> round(student(10), 2), round(student(30), 2)
    (2.23, 2.04)
    """
    if freedom <= len(STUDENT):
        return STUDENT[freedom - 1]
    return 1.960 + 2.372 / freedom + 3.1 / freedom**2


@dataclass
class Change:
    """Against the baseline's mean, as a share of it. One pair has no margin."""

    share: float
    margin: Optional[float]

    def __str__(self) -> str:
        if self.margin is None:
            return f"{self.share:+.1%} (one pair)"
        low, high = self.share - self.margin, self.share + self.margin
        text = f"{self.share:+.1%} ({100 * low:+.1f} to {100 * high:+.1f})"
        return f"**{text}**" if low > 0 or high < 0 else text


def paired_change(pairs: list[tuple[float, float]]) -> Change:
    """Student's 95% interval for the mean of (baseline, arm) differences.

    These differ by 10, 20 and 30, so the margin is 4.303 x 10 / sqrt(3) = 24.8:

    >>> print(paired_change([(90, 100), (100, 120), (110, 140)]))
    +20.0% (-4.8 to +44.8)
    """
    differences = [arm - baseline for baseline, arm in pairs]
    scale = statistics.mean(baseline for baseline, _ in pairs)
    share = statistics.mean(differences) / scale
    if len(pairs) == 1:
        return Change(share, None)
    error = statistics.stdev(differences) / math.sqrt(len(pairs))
    return Change(share, student(len(pairs) - 1) * error / scale)


class Experiment:
    """The runs that succeeded, by point of the sweep and arm, in the file's order."""

    def __init__(self, path: Path) -> None:
        with path.open(newline="") as file:
            reader = csv.DictReader(file)
            columns = list(reader.fieldnames or [])
            runs = [run for run in reader if run["status"] == "ok"]
        self.swept = columns[columns.index("seed") + 1:columns.index("tps_full_size")]
        self.points: dict[Point, dict[str, list[Run]]] = {}
        for run in runs:
            if "cpu-bound" in run["flags"].split():
                raise ValueError(f"{path.name}: {run['run']} is CPU-bound, and says nothing")
            point = tuple(run[key] for key in self.swept)
            self.points.setdefault(point, {}).setdefault(run["arm"], []).append(run)


def change_of(column: str, baseline: list[Run], arm: list[Run]) -> Change:
    first = {run["repeat"]: float(run[column]) for run in baseline}
    return paired_change(
        [(first[run["repeat"]], float(run[column])) for run in arm if run["repeat"] in first])
