#!/usr/bin/env python3
"""Checks answers against real servers on the wall clock. It needs root and an idle host.

Usage: real.py ORDERFS WORK recovery BIN      (BIN is a patched server's)
       real.py ORDERFS WORK host|loop BIN     (a stock server's; WORK must be on ext4)
"""
import contextlib
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

ORDERFS, WORK, CHECK, BIN = sys.argv[1], Path(sys.argv[2]), sys.argv[3], Path(sys.argv[4])
os.environ.update(PGHOST=str(WORK), PGUSER="postgres", PGDATABASE="postgres")


def call(*words, server=False):
    owner = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"] if server else []
    done = subprocess.run(
        [*owner, *map(str, words)], capture_output=True, text=True, cwd=WORK, timeout=3600
    )
    assert done.returncode in (0, 3), f"{words}: {done.stderr[-2000:]}"
    return done.stdout


def make_cluster(data, settings, scale):
    data.mkdir(mode=0o700)
    shutil.chown(data, "nobody")
    call(
        BIN / "initdb",
        "-NA",
        "trust",
        "-U",
        "postgres",
        "--no-locale",
        "--wal-segsize=1",
        data,
        server=True,
    )
    with open(data / "postgresql.conf", "a") as file:
        file.write(f"listen_addresses = ''\nunix_socket_directories = '{WORK}'\n{settings}")
    with running(data, "-c fsync=off"):
        call(BIN / "pgbench", "-iqs", scale)


@contextlib.contextmanager
def running(data, options="", wrapper=(), mode="fast"):
    call(
        *wrapper,
        BIN / "pg_ctl",
        "start",
        "-D",
        data,
        "-l",
        WORK / "log",
        "-o",
        options or "-c port=5432",
        server=True,
    )
    postmaster = int((data / "postmaster.pid").read_text().split()[0])
    try:
        yield
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.kill(postmaster, 2 if mode == "fast" else 3)
        while Path(f"/proc/{postmaster}").exists():
            time.sleep(0.1)


@contextlib.contextmanager
def load(*words):
    with subprocess.Popen(
        [BIN / "pgbench", "-nN", "-M", "prepared", "-T", "3600", *words],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as pgbench:
        yield
        pgbench.kill()


def recovery():
    settings = {"shared_buffers": "128MB", "checkpoint_timeout": "20s", "min_wal_size": "200MB"}
    shim = shutil.copy(Path(ORDERFS).parent / "liborderfs-shim.so", WORK)
    print("| Machine | `recovery_s` | `orderfs crash` and a restart | Off by |\n|---|--:|--:|--:|")
    for profile in "hdd-15k", "cloud-gp3":
        file = WORK / f"{profile}.toml"
        file.write_text(
            f"""clock = "virtual"\ncpu.statement = "50us"\npg_bin = "{BIN}"
            machine.profile = "{profile}"\ndata = {{ scale = 5, wal_segment_size = "1MB" }}
            workload = {{ script = "simple-update", rate = 150 }}
            measure = {{ checkpoints = 1, recovery = true, metrics = ["recovery_s"] }}
            [arms.a]\n"""
            + "".join(f'server.{name} = "{value}"\n' for name, value in settings.items())
        )
        call(ORDERFS, "run", file, "-o", WORK / profile)
        figures = json.loads((WORK / profile / "results.json").read_text())["figures"]
        modelled = next(one["mean"] for one in figures if one["metric"] == "recovery_s")
        times = []
        for turn in range(2):
            data = WORK / "data"
            make_cluster(
                data, "".join(f"{name} = {value}\n" for name, value in settings.items()), 5
            )
            mount = (
                ORDERFS,
                "mount",
                data,
                "--profile",
                profile,
                "--set",
                "durability=backing-cache",
            )
            preload = ("env", f"LD_PRELOAD={shim}")
            call(*mount, "--trace", WORK / f"{profile}-{turn}.trace")
            with running(data, wrapper=preload, mode="immediate"), load("-c", "8", "-R", "150"):
                time.sleep(50)  # into the second checkpoint
                call(ORDERFS, "crash", data, "--at-checkpoint", "sync")
            call(
                *mount, "--trace", WORK / f"{profile}-{turn}-again.trace", "--set", "cache.size=1TB"
            )
            began = time.monotonic()
            with running(data, wrapper=preload, mode="immediate"):
                times.append(time.monotonic() - began)
            call(ORDERFS, "unmount", data)
            shutil.rmtree(data)
        real = statistics.mean(times)
        print(
            f"| `{profile}` | {modelled:.2f} s | {times[0]:.2f} and {times[1]:.2f} s | "
            f"{modelled / real - 1:+.0%} |"
        )


# Each has its clients, and its settings.
WHAT_IFS = {
    "today": (2, {}),
    "one-client": (1, {}),
    "six-clients": (6, {}),
    "commit-delay": (2, {"commit_delay": 2000, "commit_siblings": 0}),
    "no-full-pages": (2, {"full_page_writes": "off"}),
}


def predict(data):
    file = WORK / "observed.toml"
    with running(data):
        with load("-c", "2"):
            time.sleep(40)  # until the table is past its first update of each page
            call(ORDERFS, "observe", "-o", file, "--duration", "40s")
        call(BIN / "pg_basebackup", "-D", WORK / "backup", "--checkpoint=fast")
    text = re.sub(r"\nrate = .*", "", file.read_text()).replace("load.pgbench", "simple-update")
    text = text.replace("# workload.think_time", "workload.think_time")
    for arm, (clients, settings) in list(WHAT_IFS.items())[1:]:
        text += f"[arms.{arm}]\nworkload.clients = {clients}\n"
        text += "".join(f'server.{name} = "{value}"\n' for name, value in settings.items())
    file.write_text(text)


def measure(data):
    rates = {arm: [] for arm in WHAT_IFS}
    for _ in range(3):
        for arm, (clients, settings) in WHAT_IFS.items():
            with running(data, " ".join(f"-c {name}={value}" for name, value in settings.items())):
                said = call(BIN / "pgbench", "-nN", "-M", "prepared", "-T", 8, "-c", clients)
            rates[arm].append(float(re.search(r"tps = (\S+)", said)[1]))
    return rates


def system(top):
    data = top / "data"
    make_cluster(
        data,
        "max_wal_size = 24MB\nmin_wal_size = 24MB\ntrack_wal_io_timing = on\nautovacuum = off\n",
        2,
    )
    predict(data)
    print(call(ORDERFS, "run", WORK / "observed.toml", "-o", WORK / "predicted"), flush=True)
    predicted = json.loads((WORK / "predicted/results.json").read_text())["verdicts"]
    rates = measure(data)
    print("| What if | Predicted | Its range | Real | Real runs |\n|---|--:|--:|--:|--:|")
    for one in predicted:
        real = sorted(ours / theirs - 1 for ours, theirs in zip(rates[one["arm"]], rates["today"]))
        print(
            f"| {one['arm']} | {one['change']['value'] / one['change']['baseline'] - 1:+.0%} | "
            f"{one['spread']['lowest']:+.0%} to {one['spread']['highest']:+.0%} | "
            f"{statistics.mean(real):+.0%} | {real[0]:+.0%} to {real[-1]:+.0%} |"
        )


def loop():
    for name in "images", "device", "ext4":
        (WORK / name).mkdir()
    call("truncate", "-s", "1G", WORK / "images/disk")
    call("mkfs.ext4", "-qE", "lazy_itable_init=0,lazy_journal_init=0", WORK / "images/disk")
    with contextlib.ExitStack() as undo:
        call(
            ORDERFS,
            "mount",
            WORK / "images",
            WORK / "device",
            "--trace",
            WORK / "device.trace",
            "--profile",
            "sata-ssd",
            "--set",
            "device.slowdown=12",
            "--set",
            "durability=backing-cache",
        )
        undo.callback(call, ORDERFS, "unmount", WORK / "device")
        device = call("losetup", "--find", "--show", "--direct-io=on", WORK / "device/disk").strip()
        undo.callback(call, "losetup", "-d", device)
        call("mount", device, WORK / "ext4")
        undo.callback(call, "umount", WORK / "ext4")
        system(WORK / "ext4")


WORK.mkdir()
WORK.chmod(0o777)
{"recovery": recovery, "host": lambda: system(WORK), "loop": loop}[CHECK]()
