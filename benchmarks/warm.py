"""Pairs classes of six styles against a parallel shell loop: python benchmarks/warm.py

The assignment is to print the sum of a JSON list. Each entrant submits 10 cases, and is off by one
on lists whose first number is a multiple of its modulus.
"""

import argparse
import csv
import random
import tempfile
from pathlib import Path
from typing import NamedTuple

from classes import format_entrant_name, get_style_name, write_executable
from pairs_styles import C_STYLES, JAVA_STYLES, PYTHON_STYLES
from shell_loop import MixedClass

CASES_PER_SUITE = 10
REFERENCE_MODULUS = 10**7


class LanguageBenchmark(NamedTuple):
    styles: dict
    target_speedup: float
    changed_programs_per_style: int  # enough to measure


LANGUAGES = {
    "python": LanguageBenchmark(PYTHON_STYLES, 4, 2),
    "c": LanguageBenchmark(C_STYLES, 1.1, 5),
    "java": LanguageBenchmark(JAVA_STYLES, 10, 1),
}


def write_class(directory, styles, entrant_count):
    """Write the class, and return each entrant's expected (passed, broke) counts."""
    generator = random.Random(1)
    first_numbers = iter(generator.sample(range(1, 10**6), entrant_count * CASES_PER_SUITE))
    suites = {
        format_entrant_name(n): [next(first_numbers) for _ in range(CASES_PER_SUITE)]
        for n in range(entrant_count)
    }
    moduli = {format_entrant_name(n): n + 2 for n in range(entrant_count)}
    write_executable(directory / "tournament.toml", 'kind = "pairs"\nreference = "instructor"\n')
    for number, (name, modulus) in enumerate((moduli | {"instructor": REFERENCE_MODULUS}).items()):
        for file, source in styles[get_style_name(styles, number % entrant_count)].items():
            write_executable(
                directory / "implementations" / name / file, source.replace("MODULUS", str(modulus))
            )
    for name, cases in suites.items():
        for first in cases:
            numbers = [first, *generator.sample(range(1000), 20)]
            write_executable(directory / "suites" / name / f"{first}.in", f"{numbers}\n")
    return {
        name: (
            sum(n % moduli[name] != 0 for other in suites if other != name for n in suites[other]),
            sum(n % moduli[other] == 0 for other in suites if other != name for n in suites[name]),
        )
        for name in suites
    }


def compare_with_shell_loop(root, name, entrant_count):
    language, directory, output_directory = LANGUAGES[name], root / name, root / f"{name}-results"
    expected_scores = write_class(directory, language.styles, entrant_count)
    mixed_class = MixedClass(directory, language.styles, entrant_count, "suites/*/*.in")
    times = mixed_class.report_run(name, output_directory, language.target_speedup)
    with open(output_directory / "scores.csv", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert {
        row["entrant"]: (int(row["passed"]), int(row["broke"])) for row in rows
    } == expected_scores
    mixed_class.report_styles(output_directory, times, language.changed_programs_per_style)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entrants", type=int, default=30)
    parser.add_argument("languages", nargs="*", choices=LANGUAGES)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        for name in options.languages or LANGUAGES:
            compare_with_shell_loop(Path(root), name, options.entrants)
