"""Time a unit-test tournament against a loop that starts the framework for each pair.

    python benchmarks/unit_tests.py [pytest|junit] [STUDENTS...]

The loop runs two pairs at a time on a random sample, and its time is scaled to all pairs.
"""

import csv
import itertools
import random
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from classes import measure_run, write_executable
from shell_loop import JOBS, time_action

TESTS_PER_SUITE = 10
SAMPLED_PAIRS = {"pytest": 20, "junit": 6}
BUGGY_SHARE = 3  # one program in this many mishandles negative numbers
JUNIT_JAR = "/usr/share/java/junit-platform-console-standalone.jar"

PYTHON_PROGRAM = "# {name}\ndef total(numbers):\n    return sum({term} for n in numbers)\n"
PYTHON_TEST = "def test_{index}():\n    assert total([{numbers}]) == {expected}\n"
PYTHON_SUITE = "from totals import total\n{tests}"
JAVA_PROGRAM = """// {name}
public class Totals {{
  public static int total(int... numbers) {{
    int sum = 0;
    for (int n : numbers) sum += {term};
    return sum;
  }}
}}
"""
JAVA_TEST = "@Test void test{index}() {{ assertEquals({expected}, Totals.total({numbers})); }}\n"
JAVA_SUITE = """import static org.junit.jupiter.api.Assertions.assertEquals;
import org.junit.jupiter.api.Test;
class TotalsTest {{
{tests}}}
"""
TEMPLATES = {
    "pytest": ("totals.py", PYTHON_PROGRAM, "test_totals.py", PYTHON_SUITE, PYTHON_TEST, "abs(n)"),
    "junit": ("Totals.java", JAVA_PROGRAM, "TotalsTest.java", JAVA_SUITE, JAVA_TEST, "Math.abs(n)"),
}
LOOP_COMMANDS = {
    "pytest": f"{sys.executable} -m pytest -q --disable-plugin-autoload",
    "junit": f"javac -cp {JUNIT_JAR} *.java && java -cp .:{JUNIT_JAR} "
    "org.junit.platform.console.ConsoleLauncher -c TotalsTest",
}


def write_class(directory, kind, student_count):
    """Write a class, and return the number of failures that it must have."""
    program_name, program, suite_name, suite, test, buggy_term = TEMPLATES[kind]
    rng, negative_test_count = random.Random(1), 0
    settings = f'kind = "{kind}"\nreference = "instructor"\n[scoring]\nmin_cases = 1\n'
    write_executable(directory / "tournament.toml", settings)
    write_executable(directory / "instructor" / program_name, program.format(name="", term="n"))
    for number in range(student_count):
        name, term = f"student-{number}", "n" if number % BUGGY_SHARE else buggy_term
        write_executable(directory / name / program_name, program.format(name=name, term=term))
        tests = []
        for index in range(TESTS_PER_SUITE):
            numbers = [rng.randrange(-100, 1000) for _ in range(3)]
            negative_test_count += min(numbers) < 0
            tests.append(
                test.format(index=index, numbers=str(numbers)[1:-1], expected=sum(numbers))
            )
        write_executable(directory / name / suite_name, suite.format(tests="".join(tests)))
    return negative_test_count * len(range(0, student_count, BUGGY_SHARE))


def run_pair(directory, kind, author, target):
    program_name, _, suite_name, *_ = TEMPLATES[kind]
    with tempfile.TemporaryDirectory() as pair_directory:
        shutil.copy(directory / f"student-{target}" / program_name, pair_directory)
        shutil.copy(directory / f"student-{author}" / suite_name, pair_directory)
        process = subprocess.run(
            LOOP_COMMANDS[kind], shell=True, cwd=pair_directory, capture_output=True, text=True
        )
    assert "passed" in process.stdout or "tests successful" in process.stdout, process


def compare_with_loop(root, kind, student_count):
    directory, output_directory = root / kind, root / f"{kind}-results"
    expected_failure_count = write_class(directory, kind, student_count)
    times, metrics = time_action(measure_run, directory, output_directory, "-j", JOBS)
    with open(output_directory / "failures.csv", encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == expected_failure_count

    pairs = list(itertools.product(range(student_count), repeat=2))
    sample = random.Random(1).sample(pairs, min(SAMPLED_PAIRS[kind], len(pairs)))
    with ThreadPoolExecutor(JOBS) as pool:
        sample_times, _ = time_action(
            lambda: list(pool.map(lambda pair: run_pair(directory, kind, *pair), sample))
        )
    print(f"{kind}, {student_count} students; the harness used {metrics.peak_mb:.0f} MB")
    for label, seconds, loop_seconds in zip(("elapsed", "CPU"), times, sample_times, strict=True):
        loop_ms, tournament_ms = loop_seconds / len(sample) * 1000, seconds / len(pairs) * 1000
        print(
            f"  {label}: {seconds:.1f} s, {tournament_ms:.1f} ms a pair; the loop takes "
            f"{loop_ms:.0f} ms a pair, {loop_ms / tournament_ms:.1f} times as long"
        )


if __name__ == "__main__":
    sizes = [int(argument) for argument in sys.argv[1:] if argument.isdecimal()] or [30]
    kinds = [argument for argument in sys.argv[1:] if argument in TEMPLATES] or list(TEMPLATES)
    for kind, student_count in itertools.product(kinds, sizes):
        with tempfile.TemporaryDirectory() as root:
            compare_with_loop(Path(root), kind, student_count)
