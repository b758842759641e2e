"""The runs.csv of an experiment, and the comparison of its arms."""

import csv
import json
import statistics
from dataclasses import dataclass
from pathlib import Path

from lib.program import orderfs

Run = dict[str, str]
Point = tuple[str, ...]

LEAST_PAIRS = 5


class Experiment:
    """The runs of a finished experiment, by point of the sweep and arm, in the file's order."""

    def __init__(self, path: Path) -> None:
        with path.open(newline="") as file:
            reader = csv.DictReader(file)
            columns = list(reader.fieldnames or [])
            runs = [run for run in reader if run["status"] == "ok"]
        self.swept = columns[columns.index("seed") + 1:columns.index("tps_full_size")]
        self.points: dict[Point, dict[str, list[Run]]] = {}
        for run in runs:
            point = tuple(run[key] for key in self.swept)
            self.points.setdefault(point, {}).setdefault(run["arm"], []).append(run)
        if gap := first_gap(self.points):
            raise ValueError(f"{path.name} is unfinished: {gap}")
        self.repeats = len({run["repeat"] for run in runs})
        self.points = {point: unflagged(arms) for point, arms in self.points.items()}


def unflagged(arms: dict[str, list[Run]]) -> dict[str, list[Run]]:
    """Leaves out each repeat that has a flagged run, unless too few would remain.

    >>> def kept(*flags):
    ...     a = [{"repeat": i, "flags": flag} for i, flag in enumerate(flags)]
    ...     b = [run | {"flags": ""} for run in a]
    ...     return [run["repeat"] for run in unflagged({"a": a, "b": b})["b"]]
    >>> kept("", "cpu-bound", "", "", "", ""), kept("", "cpu-bound", "", "", "")
    ([0, 2, 3, 4, 5], [0, 1, 2, 3, 4])
    """
    flagged = {run["repeat"] for runs in arms.values() for run in runs if run["flags"]}
    kept = {name: [run for run in runs if run["repeat"] not in flagged]
            for name, runs in arms.items()}
    return kept if all(len(runs) >= LEAST_PAIRS for runs in kept.values()) else arms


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
    """A figure with shrinking undone.

    >>> run = {"shrink_size": "30", "shrink_time": "2", "tps": "10", "latency_p99_ms": "300"}
    >>> full_size(run, "tps"), full_size(run, "latency_p99_ms")
    (150.0, 20.0)
    """
    slowdown = float(run["shrink_size"]) / float(run["shrink_time"])
    if column.endswith("tps"):
        return float(run[column]) * slowdown
    return float(run[column]) / (slowdown if column.endswith("_ms") else 1)


def mean_of(runs: list[Run], column: str) -> float:
    return statistics.mean(full_size(run, column) for run in runs)


def has_assumptions(runs: list[Run]) -> bool:
    return any(key.startswith("assume.") for key in runs[0])


def flags_of(runs: list[Run]) -> list[str]:
    return list(dict.fromkeys(flag for run in runs for flag in run["flags"].split()))


@dataclass
class Change:
    """In shares of the baseline. The range is that of the single pairs."""

    pairs: int
    mean: float
    interval: tuple[float, float] | None
    range: tuple[float, float]

    def detected(self) -> bool:
        return self.interval is not None and not self.interval[0] <= 0 <= self.interval[1]

    def text(self) -> str:
        """
        >>> Change(5, 0.2, (0.1, 0.3), (0, 0.4)).text()
        '**+20.0% (+10.0 to +30.0)**'
        >>> Change(5, 0.2, (-0.1, 0.5), (0, 0.4)).text()
        '+20.0% (-10.0 to +50.0)'
        """
        if self.interval is None:
            return f"{self.mean:+.1%} (one pair)"
        text = f"{self.mean:+z.1%} ({span(self.interval)})"
        return f"**{text}**" if self.detected() else text


def span(ends: tuple[float, float]) -> str:
    return f"{100 * ends[0]:+z.1f} to {100 * ends[1]:+z.1f}"


def change_of(column: str, baseline: list[Run], arm: list[Run]) -> Change:
    """As in a run's summary: by ratios for times, and for TPS over assumed machines."""
    first = {run["repeat"]: run[column] for run in baseline}
    pairs = [(first[run["repeat"]], run[column]) for run in arm if run["repeat"] in first]
    lists = [",".join(side) for side in zip(*pairs)]
    if column.endswith(("_ms", "_s")) or (column.endswith("tps") and has_assumptions(arm)):
        paired = json.loads(orderfs("interval", "--ratio", *lists))
        mean = paired["ratio"] - 1
        interval = paired["low"] and (paired["low"] - 1, paired["high"] - 1)
    else:
        paired = json.loads(orderfs("interval", *lists))
        mean = paired["difference"] / paired["baseline"]
        margin = None if paired["margin"] is None else paired["margin"] / paired["baseline"]
        interval = None if margin is None else (mean - margin, mean + margin)
    changes = [float(after) / float(before) - 1 for before, after in pairs]
    return Change(len(pairs), mean, interval, (min(changes), max(changes)))


@dataclass
class Comparison:
    """An arm against its baseline, in one figure."""

    change: Change
    baseline: float  # the baseline's mean, at full size
    flags: list[str]


def compare(column: str, baseline: list[Run], arm: list[Run]) -> Comparison:
    return Comparison(change_of(column, baseline, arm), mean_of(baseline, column),
                      flags_of(baseline + arm))
