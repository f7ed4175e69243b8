"""Measure the latency of `watch` after a push: python benchmarks/term.py [ENTRANTS] [SEED]"""

import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from classes import (
    format_entrant_name,
    measure_run,
    write_executable,
    write_python_entrant,
    write_suites,
)

import tournament
from tournament.course.course import load_course
from tournament.watch import Watcher

CASES_PER_SUITE = 20
PUSH_COUNT = 10


def run_git(directory, *args):
    identity_options = ["-c", "user.name=student", "-c", "user.email=student@example.edu"]
    subprocess.run(
        ["git", "-C", directory, *identity_options, *args], check=True, capture_output=True
    )


def commit_and_push(root, name):
    repository = root / "source/implementations" / name
    run_git(repository, "add", "-A")
    run_git(repository, "commit", "-qm", "Work")
    run_git(repository, "push", root / f"remotes/{name}.git", "HEAD:refs/heads/main")


def create_repositories(root, entrant_count, seed):
    """Create a bare repository per entrant, and `entrant_count` + 1 suites."""
    source, names = (
        root / "source",
        [format_entrant_name(number) for number in range(entrant_count)],
    )
    write_suites(source, entrant_count + 1, CASES_PER_SUITE, seed)
    for number, name in enumerate(names):
        write_python_entrant(source, number)
        shutil.copy(source / f"suites/{name}.in", source / f"implementations/{name}/tests.in")
        run_git(root, "init", "--bare", f"remotes/{name}.git")
        run_git(source / "implementations" / name, "init")
        commit_and_push(root, name)
    rows = "".join(f"{name},../remotes/{name}.git\n" for name in names)
    write_executable(root / "class/roster.csv", f"name,repo\n{rows}")
    write_executable(root / "class/tournament.toml", 'roster = "roster.csv"\n')


def get_size_mb(directory):
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file()) / 2**20


def main(root, entrant_count, seed):
    create_repositories(root, entrant_count, seed)
    directory, output_directory, launches = root / "class", root / "results", []

    def run_tournament():
        results = tournament.run(directory, out=output_directory)
        launches.append(results.launches)
        return results.complete

    watcher = Watcher(directory, output_directory, lambda: load_course(directory), run_tournament)

    def measure_pass(label):
        """Measure one watcher pass, from the start of the poll until the site is written."""
        launches.clear()
        start_time, cpu = time.perf_counter(), sum(psutil.Process().cpu_times()[:4])
        pass_result = watcher.run_iteration()
        elapsed_seconds = time.perf_counter() - start_time
        cpu = sum(psutil.Process().cpu_times()[:4]) - cpu
        assert not pass_result.has_failed, pass_result
        memory = psutil.Process().memory_info().rss / 2**20
        print(
            f"{label:18} {elapsed_seconds:6.2f} s, CPU {cpu:6.2f} s, "
            f"launches {sum(launches):4}, "
            f"memory {memory:4.0f} MB, results {get_size_mb(output_directory):5.1f} MB, "
            f"clones {get_size_mb(directory / 'collected'):5.2f} MB"
        )

    measure_pass("first pass")
    measure_pass("idle poll")
    repository = root / "source/implementations" / format_entrant_name(0)
    for number in range(PUSH_COUNT):
        script = repository / "run-stdin-test"
        script.write_text(re.sub(r"# .*\n\Z", f"# push {number}\n", script.read_text()))
        commit_and_push(root, format_entrant_name(0))
        measure_pass("a pushed program")
    shutil.copy(
        root / f"source/suites/{format_entrant_name(entrant_count)}.in", repository / "tests.in"
    )
    commit_and_push(root, format_entrant_name(0))
    measure_pass("a pushed suite")
    cold = measure_run(directory, root / "cold")
    print(f"{'a cold run':18} {cold.elapsed_seconds:6.2f} s, launches {cold.launch_count}")


if __name__ == "__main__":
    arguments = list(map(int, sys.argv[1:]))
    with tempfile.TemporaryDirectory() as root:
        main(Path(root), *arguments, *[100, 11][len(arguments) :])
