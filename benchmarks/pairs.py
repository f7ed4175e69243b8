"""Measure launches per second, on 100 C programs and 500 cases: python benchmarks/pairs.py"""

import csv
import random
import tempfile
from pathlib import Path

from classes import format_entrant_name, measure_run, write_executable

ENTRANT_COUNT, CASES_PER_SUITE, JOBS = 100, 5, 2
CONFIG = """kind = "pairs"
reference = "instructor"
build = "gcc main.c -o main"
run = "./main"
"""
# Adds two numbers, and is off by one when the first is a multiple of the entrant's modulus.
SOURCE = """#include <stdio.h>
int main(void) {{ int a, b; scanf("%d %d", &a, &b); printf("%d\\n", a + b + (a % {} == 0)); }}
"""


def main(root):
    directory = root / "class"
    first_operands = iter(random.Random(1).sample(range(1, 10**6), ENTRANT_COUNT * CASES_PER_SUITE))
    suites = {
        format_entrant_name(n): [next(first_operands) for _ in range(CASES_PER_SUITE)]
        for n in range(ENTRANT_COUNT)
    }
    moduli = {format_entrant_name(n): n + 2 for n in range(ENTRANT_COUNT)}
    write_executable(directory / "tournament.toml", CONFIG)
    for name, modulus in (moduli | {"instructor": 10**7}).items():
        write_executable(directory / "implementations" / name / "main.c", SOURCE.format(modulus))
    for name, cases in suites.items():
        for first in cases:
            write_executable(directory / "suites" / name / f"{first}.in", f"{first} 3\n")

    expected_scores = {
        name: (
            sum(a % moduli[name] != 0 for other in suites if other != name for a in suites[other]),
            sum(a % moduli[other] == 0 for other in suites if other != name for a in suites[name]),
        )
        for name in suites
    }
    launch_seconds = {}
    for title, options in (("sandboxed", ()), ("plain", ("--no-sandbox",))):
        metrics = measure_run(directory, root / title, "-j", JOBS, *options)
        with open(root / title / "scores.csv", encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))
        assert {
            row["entrant"]: (int(row["passed"]), int(row["broke"])) for row in rows
        } == expected_scores
        launch_seconds[title] = metrics.elapsed_seconds * JOBS / metrics.launch_count
        print(
            f"{title}: {metrics.launch_count} launches in {metrics.elapsed_seconds:.1f} s, "
            "builds and reports "
            f"included: {metrics.launch_count / metrics.elapsed_seconds:.0f} a second; "
            "standings as worked out"
        )
    print(
        "the sandbox adds "
        f"{(launch_seconds['sandboxed'] - launch_seconds['plain']) * 1000:.2f} ms to a launch"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as root:
        main(Path(root))
