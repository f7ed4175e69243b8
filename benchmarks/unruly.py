"""Measure harness memory on programs that exceed each limit: python benchmarks/unruly.py"""

import tempfile
from pathlib import Path

from classes import measure_run, write_executable, write_suites

LIMITS = "[limits]\ntimeout = 0.7\nmemory_mb = 100\ndisk_mb = 5\nprocesses = 20\n"
# Each script terminates by itself, in case the harness fails to stop it.
SCRIPTS = {
    "floods": "head -c 200000000 /dev/zero",
    "floods-stderr": "head -c 200000000 /dev/zero >&2",
    "floods-with-lines": "seq 20000000",
    "hogs-memory": "python3 -c 'hoard = b\"x\" * 300_000_000'",
    "hogs-disk": "head -c 20000000 /dev/zero > hoard",
    "hogs-processes": "for i in $(seq 40); do sleep 20 & done; wait",
    "sleeps": "sleep 20",
    "spins": "timeout 20 sh -c 'while :; do :; done'",
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as root:
        class_directory = Path(root, "class")
        write_suites(class_directory, 2, 20, seed=4)
        write_executable(class_directory / "tournament.toml", LIMITS)
        for name, script in SCRIPTS.items():
            write_executable(
                class_directory / "implementations" / name / "run-stdin-test",
                f"#!/bin/sh\n{script}\n",
            )
        metrics = measure_run(class_directory, Path(root, "out"), "-j", 2)
    print(
        f"{len(SCRIPTS)} programs: {metrics.elapsed_seconds:.0f} s, "
        f"harness {metrics.peak_mb:.0f} MB"
    )
