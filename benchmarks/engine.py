"""A Scrabble class of six styles against a parallel shell loop: python benchmarks/engine.py"""

import argparse
import tempfile
from pathlib import Path

from classes import write_python_entrant, write_suites
from scrabble_styles import SCRABBLE_STYLES
from shell_loop import MixedClass

CASES_PER_SUITE, CRASHING_SHARE = 20, 0.15
CHANGED_PROGRAMS_PER_STYLE = 8
# Programs with the same salt crash on the same cases.
CRASH_SALTS = {
    "unrelated": lambda number: 7 + number,
    "three-sets": lambda number: 7 + number % 3,
    "same": lambda number: 7,
}


def main(root, options):
    directory = root / "class"
    write_suites(directory, options.entrants, CASES_PER_SUITE, options.seed)
    for number in range(options.entrants):
        write_python_entrant(directory, number)
    mixed_class = MixedClass(directory, SCRABBLE_STYLES, options.entrants, "suites/*.in")
    times = mixed_class.report_run("right and wrong answers", root / "out", 25)
    mixed_class.report_styles(root / "out", times, CHANGED_PROGRAMS_PER_STYLE)
    crashing_count = round(options.entrants * CRASHING_SHARE)
    for name in options.crashes:
        for number in range(crashing_count):
            salt = CRASH_SALTS[name](number)
            write_python_entrant(directory, number, salt, number < crashing_count / 3)
        mixed_class.report_run(f"{crashing_count} crash on 1% of cases, {name}", root / name, 15)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entrants", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--crashes", nargs="*", choices=CRASH_SALTS, default=["unrelated"])
    with tempfile.TemporaryDirectory() as root:
        main(Path(root), parser.parse_args())
