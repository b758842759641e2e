"""Has orderfs judge the runs of a runs.csv, as it does those of a results folder."""

import functools
import json
import math
import re
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from lib.program import orderfs

Run = dict[str, str]

EXPERIMENTS = Path(__file__).resolve().parents[2] / "lab/experiments"
# Results that were made from another experiment's file, with --set.
MADE_FROM = {"2015-test2-size60": "2015-test2", "2016-released": "2016-clients"}
NUMBER = re.compile(r"[0-9.]+(e[-+][0-9]+)?")


def assumptions_of(name: str, run: Run) -> list[dict[str, Any]]:
    with (EXPERIMENTS / f"{MADE_FROM.get(name, name)}.toml").open("rb") as file:
        keys = tomllib.load(file)
    assumptions = []
    for column in (column for column in run if column.startswith("assume.")):
        listed = functools.reduce(dict.__getitem__, column.split("."), keys)
        values = [str(value) for value in listed]
        assumptions.append({"key": column.removeprefix("assume."), "values": values,
                            "range": len(values) == 2 and all(map(NUMBER.match, values))})
    return assumptions


def guess_of(assumption: dict[str, Any], value: str) -> dict[str, Any]:
    """A fit is the same for places that differ by a factor and a shift, so the ends are not needed.

    >>> guess_of({"range": True, "values": ["0.5ms", "2ms"]}, "1ms")
    {'value': '1ms', 'place': 0.0}
    """
    if not assumption["range"]:
        return {"value": value}
    low, number = (float(re.split("[^0-9.]", text)[0]) for text in (assumption["values"][0], value))
    return {"value": value, "place": math.log(number) if low > 0 else number}


def record_of(run: Run, point: int, assumptions: list[dict[str, Any]]) -> dict[str, Any]:
    figures = {column: float(text) for column, text in run.items() if NUMBER.fullmatch(text)}
    return {"version": 1, "arm": run["arm"], "point": point, "repeat": int(run["repeat"]),
            "shrink_size": figures["shrink_size"], "shrink_time": figures["shrink_time"],
            "groups": [{}], "figures": figures,
            "assumed": {one["key"]: guess_of(one, run["assume." + one["key"]])
                        for one in assumptions}}


def verdicts_of(name: str, points: list[list[Run]], baseline: str,
                metric: str) -> dict[tuple[int, str], dict[str, Any]]:
    """The `verdicts` of results.json, by point and arm."""
    assumptions = assumptions_of(name, points[0][0])
    manifest = {"version": 1, "swept": ["point"], "points": [[str(i)] for i in range(len(points))],
                "arms": list(dict.fromkeys([baseline, *(run["arm"] for run in points[0])])),
                "metrics": [metric], "assumptions": assumptions}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "results.json").write_text(json.dumps(manifest))
        (folder / "experiment.toml").touch()
        for point, runs in enumerate(points):
            for run in runs:
                record = folder / "runs" / run["run"] / "run.json"
                record.parent.mkdir(parents=True)
                record.write_text(json.dumps(record_of(run, point, assumptions)))
        orderfs("run", "--merge", folder, "-o", folder)
        verdicts = json.loads((folder / "results.json").read_text())["verdicts"]
    return {(one["point"], one["arm"]): one for one in verdicts}
