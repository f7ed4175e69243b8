"""Time every report, including the site, for a synthetic Scrabble class.

python benchmarks/site_build.py --entrants 100
python benchmarks/site_build.py --entrants 1000 --browser
"""

import argparse
import random
import resource
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from rules.board import EMPTY, Placement, Position
from tournament.core.case import Case, Input, SuiteFile
from tournament.core.entrant import Entrant
from tournament.core.observation import Observation
from tournament.core.verdict import Verdict
from tournament.course.settings import Settings
from tournament.grading.results import FailureGroup, ProgramResult, Results
from tournament.kinds.scrabble.kind import Scrabble

GLOBAL_FAILURE_RATE = 0.01  # the fraction of programs that fail every case
BUG_COUNT = 30  # distinct bugs in the class


def generate_case(kind: Scrabble, suite: str, number: int, rng: random.Random) -> Case:
    """Return a starter case with two tiles changed to blanks and, sometimes, its play shifted."""
    board, play = kind.get_position(rng.choice(kind.starters[1:]))
    for square in rng.sample([i for i, tile in enumerate(board) if tile != EMPTY], 2):
        board = board[:square] + board[square].lower() + board[square + 1 :]
    if rng.random() < 0.3:
        row_offset, column_offset = rng.randint(-3, 3), rng.randint(-3, 3)
        play = tuple(
            Placement(row + row_offset, column + column_offset, tile) for row, column, tile in play
        )
    position = Position(board, play)
    return Case(
        file=f"{suite}.in",
        line=18 * number,
        title="Two blanks on the board",
        input=Input(position.to_canonical_text().encode()),
        identity=position.get_identity(),
        expected=kind.referee.judge(position).answer,
        suite=suite,
        number=number,
    )


def generate_program_result(difficulty: np.ndarray, rng: np.random.Generator) -> ProgramResult:
    fails_all = rng.random() < GLOBAL_FAILURE_RATE
    failed = fails_all | (rng.random(len(difficulty)) < difficulty * rng.exponential(0.075))
    crashed = failed & (rng.random(len(difficulty)) < 0.02)
    verdicts = np.select([crashed, failed], [Verdict.CRASH, Verdict.WRONG]).astype(np.uint8)
    crash = Observation(status=1, stderr="IndexError: list index out of range\n")
    observation_pool = [
        Observation(),
        crash,
        *(Observation(str(score)) for score in range(100, 300)),
    ]
    choices = np.select([crashed, failed], [1, rng.integers(2, len(observation_pool), len(failed))])
    bugs = rng.choice(BUG_COUNT, size=rng.integers(1, 5), replace=False)
    partitions = np.array_split(rng.permutation(np.flatnonzero(failed)), len(bugs))
    groups = [
        FailureGroup(f"bug-{bug}", f"It has made-up bug number {bug}.", partition.tolist())
        for bug, partition in zip(bugs, partitions, strict=True)
        if len(partition)
    ]
    observations = [observation_pool[choice] for choice in choices]
    return ProgramResult(verdicts, observations, "./run-stdin-test", groups=groups)


def generate_results(entrant_count: int, cases_per_suite: int) -> Results:
    kind, rng, numpy_rng = Scrabble(), random.Random(1), np.random.default_rng(1)
    entrants = [Entrant(f"entrant-{number:04}") for number in range(entrant_count)]
    suites = {
        e.name: [generate_case(kind, e.name, n + 1, rng) for n in range(cases_per_suite)]
        for e in entrants
    }
    cases = [case for suite in suites.values() for case in suite]
    difficulty = numpy_rng.exponential(1, len(cases)) * np.repeat(
        numpy_rng.gamma(3, 1 / 3, entrant_count), cases_per_suite
    )
    program_results = {e.name: generate_program_result(difficulty, numpy_rng) for e in entrants}
    entrants = [Entrant(e.name, suite_files=(SuiteFile(e.name, Path(e.name)),)) for e in entrants]
    return Results(Settings(title="Scrabble"), kind, entrants, suites, cases, program_results)


def time_page_load(page: Path) -> float:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        tab.goto(page.as_uri())
        tab.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        return time.perf_counter() - start


def get_peak_mb() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entrants", type=int, default=100)
    parser.add_argument("--cases", type=int, default=20, help="in each suite")
    parser.add_argument("--anonymous", action="store_true")
    parser.add_argument("--browser", action="store_true", help="also time opening the leaderboard")
    parser.add_argument("--out", type=Path, help="keep the reports in this directory")
    options = parser.parse_args()
    results = generate_results(options.entrants, options.cases)
    failures = sum(
        len(program_result.failed_indexes) for program_result in results.program_results.values()
    )
    print(f"{options.entrants:,} entrants, {len(results.cases):,} cases, {failures:,} failures")

    with tempfile.TemporaryDirectory() as temporary_directory:
        output_directory = (options.out or Path(temporary_directory)).absolute()
        initial_mb, wall, cpu = get_peak_mb(), time.perf_counter(), time.process_time()
        from tournament.report.write import write_reports  # here, to time matplotlib's import

        write_reports(results, output_directory, None, options.anonymous)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        size = sum(
            path.stat().st_size for path in (output_directory / "site").rglob("*") if path.is_file()
        )
        print(f"all reports: {wall:.2f} s, {cpu:.2f} s of CPU; site: {size / 1e6:.1f} MB")
        print(f"peak memory: {get_peak_mb():.0f} MB, of which the results: {initial_mb:.0f} MB")
        if options.browser:
            print(
                f"leaderboard opens in {time_page_load(output_directory / 'site/index.html'):.2f} s"
            )
            print(
                "staff's page opens in "
                f"{time_page_load(output_directory / 'staff/index.html'):.2f} s"
            )


if __name__ == "__main__":
    main()
