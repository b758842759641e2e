#!/usr/bin/env python3
"""Checks searches and matches against answers that are known, and prints the evidence's tables.

Usage: check.py ORDERFS WORK grid|nothing|twins   (WORK keeps the results, so a check resumes)
"""
import csv
import json
import math
import random
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).parent
ORDERFS, WORK = sys.argv[1], Path(sys.argv[2])


def run(text, name, *sets):
    WORK.mkdir(exist_ok=True)
    file = WORK / f"{name}.toml"
    file.write_text(text)
    words = [word for one in sets for word in ("--set", one)]
    if not (WORK / f"{name}.done").exists():
        command = [ORDERFS, "run", file, "-o", WORK / name, *words]
        done = subprocess.run(command, capture_output=True)
        assert done.returncode in (0, 3), done.stderr.decode()[-2000:]
        (WORK / f"{name}.done").touch()
    return json.loads((WORK / name / "results.json").read_text())


def grid():
    print("| Problem | Grid's runs | Search's runs | Short of the grid's best, by seed |")
    print("|---|--:|--:|---|")
    for name in "grid-sqlite", "grid-commit":
        text = (HERE / f"{name}.toml").read_text()
        swept = re.sub(r", runs = \d+", "", text.replace("[search", "[sweep")) + "[arms.all]\n"
        whole = run(swept, name, "repeats=1", "seed=100")
        goal, sign = whole["goal"]["name"], 1 if whole["goal"]["maximise"] else -1
        column, bound = whole["require"][0].split(" < ")
        with open(WORK / name / "runs.csv") as file:
            rows = [row for row in csv.DictReader(file) if float(row[column]) < float(bound)]
        best = sign * max(sign * float(row[goal]) for row in rows)
        cells = []
        for seed in range(1, 11):
            found = run(text, f"{name}-{seed}", f"seed={seed}")
            chosen = found["search"]["candidate"]
            same = [row for row in rows if all(row[key] == chosen[key] for key in chosen)]
            cells.append(f"{abs(1 - float(same[0][goal]) / best):.0%}" if same else "unmet")
        runs = found["search"]["runs"] + 2 * found["repeats"]
        print(f"| {whole['title']} | {len(whole['points'])} | {runs} | {', '.join(cells)} |")


def nothing():
    text = (HERE / "nothing-matters.toml").read_text()
    verdicts = [
        run(text, f"nothing-{seed}", f"seed={seed}")["verdicts"][0]["change"]["verdict"]
        for seed in range(1, 11)
    ]
    print(f"A gain was claimed for {verdicts.count('faster')} of {len(verdicts)} seeds.")


def changes(results):
    return [
        (one["change"]["value"] / one["change"]["baseline"] - 1, one["spread"])
        for one in results["verdicts"]
        if one["metric"] == "tps"
    ]


def twins():
    text = (HERE / "twin.toml").read_text()
    figures = (
        "tps",
        "commit_mean_ms",
        "device_reads_per_transaction",
        "device_read_wait_ms",
        "cpu_busy_share",
    )
    blind = changes(run(text, "unobserved"))
    ranges = re.findall(r'(\S+) = \["([\d.]+)(\w+)", "([\d.]+)(\w+)"\]', text)
    draw = random.Random(1)
    inside, errors, blind_errors, times = [], [], [], []
    for twin in range(20):
        sets = []
        for key, low, unit, high, high_unit in ranges:
            top = float(high) * (1 if unit == high_unit else 1000)
            sets.append(
                f"{key}={math.exp(draw.uniform(math.log(float(low)), math.log(top))):.3f}{unit}"
            )
        truth = run(
            text,
            f"truth-{twin}",
            "repeats=2",
            "seed=500",
            "measure.metrics=" + ",".join(figures),
            *sets,
        )
        shown = [
            f"observed.{one['metric']}={one['mean']:f}"
            for one in truth["figures"]
            if one["arm"] == "today" and one["metric"] in figures
        ]
        began = time.monotonic()
        found = changes(run(text, f"twin-{twin}", f"seed={twin}", *shown))
        times.append(time.monotonic() - began)
        for arm, (true, _) in enumerate(changes(truth)):
            mean, spread = (
                found[arm] if arm < len(found) else (math.inf, {"lowest": 1, "highest": 0})
            )
            inside.append(spread["lowest"] <= true <= spread["highest"])
            errors.append(abs(mean - true))
            blind_errors.append(abs(blind[arm][0] - true))
            print(f"{twin} {arm}: true {true:+.1%}, predicted {mean:+.1%}", file=sys.stderr)
    print(
        f"In range: {sum(inside)} of {len(inside)}. Median error: "
        f"{100 * statistics.median(errors):.1f} points, and "
        f"{100 * statistics.median(blind_errors):.1f} without `observed`. "
        f"The longest took {max(times):.0f} s."
    )


{"grid": grid, "nothing": nothing, "twins": twins}[sys.argv[3]]()
