"""The runs.csv of an experiment, and the comparison of its arms."""

import csv
import functools
import math
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lib.verdicts import Run, verdicts_of

Point = tuple[str, ...]


class Experiment:
    """The runs of a finished experiment, by point of the sweep and arm, in the file's order."""

    def __init__(self, path: Path, repeats: set[str] | None = None) -> None:
        self.name = path.stem
        with path.open(newline="") as file:
            reader = csv.DictReader(file)
            columns = list(reader.fieldnames or [])
            runs = [run for run in reader
                    if run["status"] == "ok" and (repeats is None or run["repeat"] in repeats)]
        self.swept = columns[columns.index("seed") + 1:columns.index("tps_full_size")]
        self.points: dict[Point, dict[str, list[Run]]] = {}
        for run in runs:
            point = tuple(run[key] for key in self.swept)
            self.points.setdefault(point, {}).setdefault(run["arm"], []).append(run)
        if gap := first_gap(self.points):
            raise ValueError(f"{path.name} is unfinished: {gap}")

    @functools.cache
    def verdicts(self, baseline: str, column: str) -> dict[tuple[int, str], dict[str, Any]]:
        points = [[run for runs in arms.values() for run in runs] for arms in self.points.values()]
        return verdicts_of(self.name, points, baseline, column)

    def compare(self, column: str, point: Point, baseline: str, arm: str) -> "Comparison | None":
        """None if orderfs gives no verdict."""
        verdict = self.verdicts(baseline, column)[list(self.points).index(point), arm]
        if verdict["change"]["reason"]:
            return None
        arms = self.points[point]
        return Comparison(change_of(verdict), mean_of(arms[baseline], column),
                          flags_of(arms[baseline] + arms[arm]))


def first_gap(points: dict[Point, dict[str, list[Run]]]) -> str | None:
    """Every arm must have the same number of runs at every point.

    >>> first_gap({("1GB",): {"a": [{}, {}], "b": [{}, {}]}})
    >>> first_gap({("1GB",): {"a": [{}, {}], "b": [{}]}})
    'b 1GB has 1 of 2 runs'
    >>> first_gap({("1GB",): {"a": [{}], "b": [{}]}, ("2GB",): {"a": [{}]}})
    'b 2GB has 0 of 1 runs'
    """
    names = dict.fromkeys(name for arms in points.values() for name in arms)
    counts = {(name, *point): len(arms.get(name, []))
              for point, arms in points.items() for name in names}
    most = max(counts.values())
    return next((f"{' '.join(arm)} has {count} of {most} runs"
                 for arm, count in counts.items() if count < most), None)


def label_of(key: str) -> str:
    """A swept key, without its table.

    >>> label_of("machine.controller.cache"), label_of("case")
    ('controller.cache', 'case')
    """
    return key.split(".", 1)[-1]


def full_size(run: Run, column: str) -> float:
    """A figure with shrinking undone. The latency of a shrunken run is not a number.

    >>> run = {"shrink_size": "30", "shrink_time": "2", "tps": "10", "latency_p99_ms": "300"}
    >>> full_size(run, "tps"), full_size(run, "latency_p99_ms")
    (150.0, nan)
    """
    size, time = float(run["shrink_size"]), float(run["shrink_time"])
    if column.endswith("_ms") and (size, time) != (1, 1):
        return math.nan
    return float(run[column]) * (size / time if column.endswith("tps") else 1)


def mean_of(runs: list[Run], column: str) -> float:
    return statistics.mean(full_size(run, column) for run in runs)


def has_assumptions(runs: list[Run]) -> bool:
    return any(key.startswith("assume.") for key in runs[0])


def flags_of(runs: list[Run]) -> list[str]:
    return list(dict.fromkeys(flag for run in runs for flag in run["flags"].split()))


@dataclass
class Change:
    """In shares of the baseline. The range is that over the assumed machines."""

    pairs: int
    mean: float
    interval: tuple[float, float] | None
    range: tuple[float, float]
    detected: bool

    def text(self) -> str:
        """
        >>> Change(5, 0.2, (0.1, 0.3), (0, 0.4), True).text()
        '**+20.0% (+10.0 to +30.0)**'
        >>> Change(5, 0, None, (0, 0), False).text()
        '+0.0% (identical)'
        """
        text = f"{self.mean:+z.1%} ({self.evidence()})"
        return f"**{text}**" if self.detected else text

    def evidence(self) -> str:
        if self.interval is None:
            return "identical" if self.pairs > 1 else "one pair"
        return span(self.interval)

    def range_text(self) -> str:
        return span(self.range) if self.interval else ""


def span(ends: tuple[float, float]) -> str:
    return f"{100 * ends[0]:+z.1f} to {100 * ends[1]:+z.1f}"


def change_of(verdict: dict[str, Any]) -> Change:
    """One of the `verdicts` of results.json."""
    change, spread = verdict["change"], verdict["spread"]
    mean = change["value"] / change["baseline"] - 1
    interval = (change["low"] / change["baseline"], change["high"] / change["baseline"])
    return Change(verdict["pairs"], mean,
                  interval if verdict["pairs"] > 1 and not change["identical"] else None,
                  (spread["lowest"], spread["highest"]) if spread["machines"] else (mean, mean),
                  verdict["pairs"] > 1 and change["verdict"] != "no detectable difference")


@dataclass
class Comparison:
    """An arm against its baseline, in one figure."""

    change: Change
    baseline: float  # the baseline's mean, at full size
    flags: list[str]
