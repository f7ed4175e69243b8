"""Measure the cost of hanging programs at the default limits: python benchmarks/hangs.py"""

import random
import tempfile
from pathlib import Path

from classes import measure_run, write_executable, write_python_entrant, write_suites

JOBS = 2
# Both commands exit by themselves after 60 seconds.
SLEEP_COMMAND, BUSY_LOOP_COMMAND = "sleep 60", "exec timeout 60 sh -c 'while :; do :; done'"


def write_pairs_class(directory, case_count, script):
    for number in range(case_count):
        for suffix in (".in", ".out"):
            write_executable(directory / "suites/instructor" / f"{number}{suffix}", f"{number}\n")
    write_executable(directory / "tournament.toml", 'kind = "pairs"\n')
    write_executable(
        directory / "implementations/hangs/run-stdin-test",
        f"#!/bin/sh\nread n\n{script}\necho $n\n",
    )


def write_scrabble_class(directory, hang_count):
    """Write 400 cases, and a Python checker that blocks on `hang_count` of them."""
    write_suites(directory, 20, 20, seed=5)
    write_python_entrant(directory, 0)
    cases = [
        case
        for path in sorted(directory.glob("suites/*"))
        for case in path.read_text().split("\n\n")
    ]
    hanging_cases = random.Random(1).sample(
        ["".join(case.split()) for case in cases if case], hang_count
    )
    (script,) = directory.glob("implementations/*/run-stdin-test")
    block = f'    if "".join((board + play).split()) in {set(hanging_cases)}:\n'
    block += '        __import__("time").sleep(60)\n'
    script.write_text(
        script.read_text().replace("    points = score(", f"{block}    points = score(")
    )


CLASSES = {
    "Scrabble, blocks on 120 of 400": lambda directory: write_scrabble_class(directory, 120),
    "Scrabble, blocks on 11 of 400": lambda directory: write_scrabble_class(directory, 11),
    "pairs, blocks on 120 of 400": lambda directory: write_pairs_class(
        directory, 400, f"[ $((n % 10)) -gt 2 ] || {SLEEP_COMMAND}"
    ),
    "pairs, blocks on all 2,000": lambda directory: write_pairs_class(
        directory, 2000, SLEEP_COMMAND
    ),
    "pairs, spins on all 2,000": lambda directory: write_pairs_class(
        directory, 2000, BUSY_LOOP_COMMAND
    ),
}

if __name__ == "__main__":
    for title, write_class in CLASSES.items():
        with tempfile.TemporaryDirectory() as root:
            write_class(Path(root, "class"))
            metrics = measure_run(Path(root, "class"), Path(root, "out"), "-j", JOBS)
            timeouts = Path(root, "out/failures.csv").read_text().count(",timeout,")
        print(
            f"{title}: {metrics.elapsed_seconds:.0f} s, {metrics.launch_count} launches, "
            f"{timeouts} timeouts, "
            f"harness {metrics.peak_mb:.0f} MB",
            flush=True,
        )
