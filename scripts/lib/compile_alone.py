"""Has Clang check each of the given sources by itself, as a build without unity compiles them.

Usage: compile_alone.py FLAG... <FILES. Most of the time would go into the libraries' headers, so
the slowest are precompiled. A file gets only those that it includes, so a missing one still shows.
"""

import functools
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SLOW = {"chrono", "filesystem", "fmt/core.h", "fmt/format.h", "nlohmann/json.hpp", "string"}


@functools.cache
def slow_headers(file: str) -> frozenset[str]:
    text = Path(file).read_text()
    ours = re.findall(r'^#include "(.*)"', text, re.MULTILINE)
    theirs = re.findall(r"^#include <(.*)>", text, re.MULTILINE)
    return frozenset(SLOW.intersection(theirs)).union(*map(slow_headers, ours))


def clang(*arguments: str) -> bool:
    return subprocess.run(["clang++", "-w", *sys.argv[1:], *arguments]).returncode == 0


def check(headers: frozenset[str], files: list[str]) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        header, compiled = f"{scratch}/slow.h", f"{scratch}/slow.pch"
        Path(header).write_text("".join(f"#include <{name}>\n" for name in sorted(headers)))
        return (clang("-xc++-header", "-fpch-instantiate-templates", header, "-o", compiled)
                and clang("-fsyntax-only", "-include-pch", compiled, *files))


groups: dict[frozenset[str], list[str]] = {}
for source in sys.stdin.read().split():
    groups.setdefault(slow_headers(source), []).append(source)
with ThreadPoolExecutor(os.cpu_count()) as threads:
    sys.exit(not all(list(threads.map(check, groups, groups.values()))))
