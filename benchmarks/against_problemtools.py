"""Compare a Kattis class with problemtools, which judges the same submissions on the same cases.

    VERIFYPROBLEM=/path/to/verifyproblem python benchmarks/against_problemtools.py [COUNT [py|c]]

The class has COUNT students, alternately in Python and C unless one language is named.
Both use two cores and the same Python. Every submission is correct, so problemtools skips no case.
Our time includes the sandbox, input validation, repeated launches and all reports.
"""

import csv
import itertools
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from classes import format_entrant_name, write_executable

DEFAULT_STUDENT_COUNT, CASE_COUNT, JOBS, TARGET_SPEEDUP = 14, 100, "2", 2
TOURNAMENT = Path(sys.executable).with_name("tournament")
# Each sums a line of integers. The comment makes every submission distinct.
SOURCES = {
    "py": "# NAME\nprint(sum(map(int, input().split())))\n",
    "c": """// NAME
#include <stdio.h>
int main(void) {
    long sum = 0;
    for (long value; scanf("%ld", &value) == 1;) sum += value;
    printf("%ld\\n", sum);
}
""",
}
PYTHON_COMMANDS = {
    "compile": f"{sys.executable} -m py_compile {{files}}",
    "run": f"{sys.executable} {{mainfile}}",
}


def write_package(directory, extension):
    generator = random.Random(1)
    write_executable(directory / "problem.yaml", "name: Sum\n")
    write_executable(directory / "problem_statement/problem.en.tex", "\\problemname{Sum}\n")
    write_executable(directory / "input_validators/validate.py", "raise SystemExit(42)\n")
    write_executable(directory / f"submissions/accepted/jury.{extension}", SOURCES[extension])
    for index in range(CASE_COUNT):
        values = [generator.randrange(10**6) for _ in range(100)]
        stem = f"data/{'secret' if index else 'sample'}/{index:03}"
        write_executable(directory / f"{stem}.in", " ".join(map(str, values)) + "\n")
        write_executable(directory / f"{stem}.ans", f"{sum(values)}\n")


def measure_command(argv, env=None):
    """Run `argv`. Return its stdout, its elapsed seconds, and its CPU seconds with children's."""
    cpu_seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    start_time = time.perf_counter()
    process = subprocess.run(argv, env=env, capture_output=True, text=True)
    elapsed_seconds = time.perf_counter() - start_time
    if process.returncode:
        sys.exit(process.stdout + process.stderr)
    cpu_seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu_seconds
    return process.stdout, elapsed_seconds, cpu_seconds


def compare_speed(root, verifyproblem, extensions, student_count):
    """Print both times, and return whether the target is met."""
    class_directory, peer_package = root / "class", root / "sum"
    write_package(class_directory / "problem", extensions[-1])
    write_package(peer_package, extensions[-1])
    write_executable(class_directory / "tournament.toml", 'kind = "kattis"\nlimits.timeout = 5')
    names = [format_entrant_name(index) for index in range(student_count)]
    for name, extension in zip(names, itertools.cycle(extensions), strict=False):
        source = SOURCES[extension].replace("NAME", name)
        write_executable(class_directory / name / f"main.{extension}", source)
        write_executable(peer_package / f"submissions/accepted/{name}.{extension}", source)
    languages = json.dumps({"python3": PYTHON_COMMANDS})  # its default is PyPy
    write_executable(root / "problemtools/languages.yaml", languages)

    peer_output, peer_seconds, peer_cpu_seconds = measure_command(
        [verifyproblem, peer_package, "-p", "submissions", "-t", "5", "-j", JOBS],
        os.environ | {"XDG_CONFIG_HOME": str(root)},
    )
    assert peer_output.count("OK: AC") == student_count + 1, peer_output
    _, elapsed_seconds, cpu_seconds = measure_command(
        [TOURNAMENT, "run", class_directory, "--out", root / "out", "-j", JOBS]
    )
    with open(root / "out/gradebook.csv", encoding="utf-8-sig") as file:
        passed_counts = {row["name"]: row["staff_passed"] for row in csv.DictReader(file)}
    assert all(passed_counts[name] == str(CASE_COUNT) for name in names)
    print(
        f"{student_count} submissions ({', '.join(extensions)}), {CASE_COUNT} cases: "
        f"{peer_seconds:.1f} s, ours {elapsed_seconds:.1f} s: "
        f"{peer_seconds / elapsed_seconds:.1f}x (target {TARGET_SPEEDUP}x); "
        f"CPU {peer_cpu_seconds:.1f} s, ours {cpu_seconds:.1f} s: "
        f"{peer_cpu_seconds / cpu_seconds:.1f}x"
    )
    return peer_seconds / elapsed_seconds >= TARGET_SPEEDUP


def main():
    verifyproblem = os.environ.get("VERIFYPROBLEM") or sys.exit("set VERIFYPROBLEM to its path")
    student_count = int(sys.argv[1]) if len(sys.argv) > 1 else DEFAULT_STUDENT_COUNT
    extensions = sys.argv[2:] or list(SOURCES)
    with tempfile.TemporaryDirectory() as root:
        sys.exit(0 if compare_speed(Path(root), verifyproblem, extensions, student_count) else 1)


if __name__ == "__main__":
    main()
