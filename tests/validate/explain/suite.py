#!/usr/bin/env python3
"""Plants stalls, and scores what `orderfs explain` says of them (docs/evidence/explain.md).

Usage: suite.py FOLDER SUITE [--advice | --plants] [--only PATTERN] [--work-dir DIR]

`orderfs` is taken from the PATH. Recordings stay in FOLDER and are made only once, so scoring a
change of the rules takes seconds. --advice also runs each case with its first piece of advice.
--plants asks `explain` nothing: it checks that each plant of `third` stalls its load.
"""
import argparse
import csv
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from cases import COMMON, SUITES, Keys, third_parts


def toml(keys: Keys) -> str:
    return "".join(f"{key} = {json.dumps(value)}\n"
                   for key, value in keys.items() if value is not None)


def record(folder: Path, cases: dict[str, Keys],
           work: str = "/var/tmp") -> dict[str, tuple[Path, float]]:
    """The folder and the worst latency of each case. One experiment makes all that are missing."""
    folder.mkdir(parents=True, exist_ok=True)

    def recorded() -> dict[str, tuple[Path, float]]:
        found = {}
        for table in sorted(folder.glob("*/runs.csv")):
            wanted = json.loads(table.parent.with_suffix(".json").read_text())
            names = list(wanted)
            for path in table.parent.glob("runs/*/run.json"):
                run = json.loads(path.read_text())
                name = names[run["point"]]
                if wanted[name] == cases.get(name) and not run["failure"]:
                    rows = {row["case"]: row for row in csv.DictReader(table.open())}
                    found[name] = (path.parent, float(rows[name]["latency_max_ms"]))
        return found

    done = recorded()
    missing = {name: keys for name, keys in cases.items() if name not in done}
    if missing:
        results = folder / f"{len(list(folder.glob('*.toml'))):03}"
        (seed,) = {keys.get("seed") for keys in missing.values()}  # an experiment has only one
        tables = [f"[cases.{name}]\n{toml(keys | {'seed': None})}"
                  for name, keys in missing.items()]
        results.with_suffix(".toml").write_text(
            "\n".join([toml(COMMON | {"seed": seed}), "[arms.only]", *tables]))
        results.with_suffix(".json").write_text(json.dumps(missing))
        subprocess.run(["orderfs", "run", results.with_suffix(".toml"), "-o", results,
                        "--parallel", "1", "--work-dir", work],
                       stdout=subprocess.DEVNULL, check=False)
    return recorded()


def check_plants(folder: Path, runs: dict[str, tuple[Path, float]], work: str) -> int:
    """How many plants hold a transaction for over 100 ms, and five times the p99 without them."""
    loads = {name: load for name, (load, _) in third_parts().items()}
    twins = {name: next(one for one in loads if loads[one] == loads[name]) for name in runs}
    unplanted = record(folder, {twin: loads[twin] for twin in twins.values()}, work)
    strong = 0
    for name, (_, worst) in runs.items():
        with (unplanted[twins[name]][0].parents[1] / "runs.csv").open() as table:
            row = next(row for row in csv.DictReader(table) if row["case"] == twins[name])
        p99 = float(row["latency_p99_ms"])
        stalls = worst > 100 and worst >= 5 * p99
        strong += stalls
        print(f"{name:32} {'' if stalls else 'WEAK':6} {worst:8.1f} ms; unplanted, p99 "
              f"{p99:6.1f} ms and at most {float(row['latency_max_ms']):6.1f} ms")
    return strong


def first_episode(*source: Any) -> dict[str, Any]:
    output = subprocess.check_output(["orderfs", "explain", "--json", *source])
    episodes = json.loads(output)["episodes"]
    return episodes[0] if episodes else {"cause": "calm", "advice": []}


def with_advice(keys: Keys, advice: str) -> Keys:
    key, value = advice.split("=", 1)
    if both := re.fullmatch(r"(.*device)\.(iops|throughput)", key):
        stem = "iops" if both[2] == "iops" else "rate"
        keys = keys | {f"{both[1]}.{way}_{stem}": None for way in ("read", "write")}
    return keys | {key: value}


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("--advice", action="store_true")
    parser.add_argument("--plants", action="store_true")
    parser.add_argument("--only", default="")
    parser.add_argument("--work-dir", default="/var/tmp")
    given = parser.parse_args()
    if given.plants and given.suite != "third":
        parser.error("only the suite third has its loads apart from its plants")
    cases = {name: keys for name, keys in SUITES[given.suite]().items()
             if re.search(given.only, name)}
    runs = record(given.folder / given.suite, cases, given.work_dir)
    if given.plants:
        strong = check_plants(given.folder / "third-unplanted", runs, given.work_dir)
        print(f"{strong} of {len(cases)} plants stall their load")
        return 0 if strong == len(cases) else 1
    episodes = {name: first_episode(runs[name][0]) for name in cases if name in runs}
    advised = {name: with_advice(cases[name], episode["advice"][0])
               for name, episode in episodes.items() if given.advice and episode["advice"]}
    reruns = record(given.folder / f"{given.suite}-advice", advised, given.work_dir)

    right = right_alone = halved = 0
    for name in cases:
        if name not in runs:
            print(f"{name:32} FAILED TO RUN")
            continue
        cause, worst = episodes[name]["cause"], runs[name][1]
        hit = cause == name.split("_")[0]
        right += hit
        alone = first_episode(runs[name][0] / "trace", "--from", "warm-up ends")["cause"]
        right_alone += alone == name.split("_")[0]
        line = f"{name:32} {'' if hit else 'MISSED':6} {cause:17} {worst:8.1f} ms"
        if name in reruns:
            halves = reruns[name][1] <= worst / 2
            halved += halves
            line += f" {reruns[name][1]:8.1f} ms {'' if halves else 'MISSED':6} "
            line += episodes[name]["advice"][0]
        print(line + f"  (from the trace alone: {alone})" * (alone != cause))
    print(f"{right} of {len(cases)} right, and {right_alone} from the trace alone" +
          (f"; the advice halved the worst latency in {halved} of {len(advised)}" * given.advice))
    wanted = 1 if given.suite == "calm" else 0.9
    return 0 if right >= wanted * len(cases) and halved >= 0.8 * len(advised) else 1


if __name__ == "__main__":
    sys.exit(main())
