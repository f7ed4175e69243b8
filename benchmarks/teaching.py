"""Measure the accuracy and speed of the teaching tools: python benchmarks/teaching.py"""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from itertools import combinations, islice
from pathlib import Path

from rules.board import PREMIUM_NAMES, PREMIUMS, SQUARE_COUNT, Position, to_square_index
from rules.bugs import (
    BUG_CATALOGUE,
    PARTS_BY_COMPOUND_BUG,
    Bug,
    combine_bugs,
    make_misplaced_premium_bug,
)
from rules.fairness import Fair
from rules.games import generate_positions
from rules.grammar import ParsedCase, read_cases, read_position
from rules.referee import Referee
from rules.text import read_text
from tournament.core.case import Case, Input
from tournament.kinds.scrabble.kind import Scrabble

SUITES = Path(__file__).parent.parent / "suites"
KIND = Scrabble()
PROGRAM = """#!{python}
from rules.bugs import BUGS_BY_NAME
from rules.cli import main
raise SystemExit(main(referee=BUGS_BY_NAME[{name!r}]))
"""


class DiagnosisEvaluator:
    """Diagnoses programs with known bugs on one set of positions."""

    def __init__(self, positions: Sequence[Position]) -> None:
        self.positions = positions
        cases = [Case("", 1, input=Input(case.to_canonical_text().encode())) for case in positions]
        self.diagnoser = KIND.diagnoser(cases)
        self.expected_answers = [KIND.referee.judge(position).answer for position in positions]
        self.cpu_seconds = 0.0

    def diagnose_program(self, program: type[Referee]) -> list[str]:
        judge = program(KIND.lexicon).judge
        outputs = [judge(position).answer for position in self.positions]
        wrong_outputs = {
            case: output
            for case, output in enumerate(outputs)
            if output != self.expected_answers[case]
        }
        start_time = time.process_time()
        causes = self.diagnoser.explanations(
            wrong_outputs, set(range(len(outputs))) - wrong_outputs.keys()
        )
        self.cpu_seconds += time.process_time() - start_time
        return [cause.text for cause in causes]

    def is_diagnosed_exactly(self, *bugs: type[Bug]) -> bool:
        """Return whether the diagnosis of a program with `bugs` reports exactly those bugs."""
        causes = self.diagnose_program(combine_bugs(*bugs))
        bugs = next(((b,) for b, p in PARTS_BY_COMPOUND_BUG.items() if set(p) == set(bugs)), bugs)
        has_all_bugs = all(any(bug.description in cause for cause in causes) for bug in bugs)
        return has_all_bugs and len(causes) == len(bugs)


def load_sample_positions() -> list[Position]:
    cases = (case for path in sorted(SUITES.glob("*.in")) for case in read_cases(read_text(path)))
    positions = dict.fromkeys(case.position for case in cases if isinstance(case, ParsedCase))
    return [case for case in positions if isinstance(KIND.auditor.audit_position(case), Fair)]


def is_bug_detected(bug: type[Bug], position: Position) -> bool:
    return bug(KIND.lexicon).judge(position).answer != KIND.referee.judge(position).answer


def get_child_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def benchmark_failure_search(directory: Path) -> None:
    wall_seconds, cpu_seconds, sizes = [], [], []
    for bug in BUG_CATALOGUE:
        program = directory / bug.name
        program.write_text(PROGRAM.format(python=sys.executable, name=bug.name))
        program.chmod(0o755)
        command = [str(Path(sys.executable).with_name("tournament")), "generate", "--seed", "1"]
        start_time, start_cpu_seconds = time.monotonic(), get_child_cpu_seconds()
        process = subprocess.run([*command, "--against", program], capture_output=True, text=True)
        wall_seconds.append(time.monotonic() - start_time)
        cpu_seconds.append(get_child_cpu_seconds() - start_cpu_seconds)
        position = read_position(process.stdout) if process.stdout else None
        if (
            position
            and is_bug_detected(bug, position)
            and isinstance(KIND.auditor.audit_position(position), Fair)
        ):
            sizes.append(len(position.get_all_tiles()))
    print(
        f"generate --against: a fair failing case for {len(sizes)} of {len(BUG_CATALOGUE)} bugs; "
        f"slowest {max(wall_seconds):.1f} s ({max(cpu_seconds):.1f} s of CPU); "
        f"median {sorted(sizes)[len(sizes) // 2]} tiles, largest {max(sizes)}"
    )


def benchmark_diagnosis_accuracy(label: str, positions: Sequence[Position]) -> None:
    evaluator, rng = DiagnosisEvaluator(positions), random.Random(1)
    pairs = rng.sample(list(combinations(BUG_CATALOGUE, 2)), 200)
    misplaced = [
        make_misplaced_premium_bug(
            square, rng.choice(sorted(PREMIUM_NAMES.keys() - {PREMIUMS[square]}))
        )
        for square in range(SQUARE_COUNT)
        if square != to_square_index(8, 8)  # a wrong centre premium is already in the catalogue
    ]
    detected = [bug for bug in misplaced if any(is_bug_detected(bug, case) for case in positions)]
    print(
        f"diagnosis on {len(positions):,} {label} cases: "
        f"one bug {sum(map(evaluator.is_diagnosed_exactly, BUG_CATALOGUE))} "
        f"of {len(BUG_CATALOGUE)}; "
        f"two bugs {sum(evaluator.is_diagnosed_exactly(*pair) for pair in pairs)} of {len(pairs)}; "
        f"misplaced premium {sum(map(evaluator.is_diagnosed_exactly, detected))} "
        f"of {len(detected)} that a case catches; "
        f"causes for a correct program {len(evaluator.diagnose_program(Referee))}"
    )


def benchmark_diagnosis_time(positions: Sequence[Position]) -> None:
    evaluator, rng = DiagnosisEvaluator(positions), random.Random(2)
    for number in range(100):
        evaluator.diagnose_program(combine_bugs(*rng.sample(BUG_CATALOGUE, 1 + number % 2)))
    print(
        f"diagnosis of 100 programs, half with one bug and half with two, "
        f"on {len(positions):,} cases: {evaluator.cpu_seconds:.2f} s of CPU"
    )


def main() -> None:
    sample = load_sample_positions()
    detected_count = sum(
        any(is_bug_detected(bug, case) for case in sample) for bug in BUG_CATALOGUE
    )
    print(f"sample suites: catch {detected_count} of {len(BUG_CATALOGUE)} bugs")
    generated = list(islice(generate_positions(KIND.referee, 1), 2000))
    benchmark_diagnosis_time(generated)
    benchmark_diagnosis_accuracy("sample", sample)
    benchmark_diagnosis_accuracy("generated", generated)
    with tempfile.TemporaryDirectory() as directory:
        benchmark_failure_search(Path(directory))


if __name__ == "__main__":
    main()
