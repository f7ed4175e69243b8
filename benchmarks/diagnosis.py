"""Evaluate diagnosis on bugs outside its catalogue: python benchmarks/diagnosis.py [SEED]

Each subject gets random one-line mutations, singly and in pairs. A mutant is diagnosed on one set
of cases, without other entrants or planted programs. `CauseValidator` then checks each reported
cause on a second, held-out set. Seed 1 was used to tune diagnosis; the default seed was not.
"""

import random
import statistics
import sys
import tempfile
from collections import Counter
from itertools import permutations
from pathlib import Path

import numpy as np
from mutants.cause_validation import CauseValidator
from mutants.mutation import MutantRunner, list_mutations
from mutants.subjects import SUBJECTS

from tournament.core.case import Case, Input
from tournament.engine.delivery import get_delivery_strategy
from tournament.grading.diagnosis.groups import add_failure_groups
from tournament.grading.judging.judge import judge_observation
from tournament.grading.results import ProgramResult

CASE_COUNT = 500  # in each of the two sets
MUTANT_COUNT = 100  # single mutants with at least MIN_FAILURES, and as many pairs
MIN_FAILURES = 5
HELD_OUT_SEED = 2027


def observe_mutants(subject, seed):
    """Return the cases of both sets, and each mutant's observations, keyed by its mutations."""
    rng, source = random.Random(seed), subject.path.read_text()
    inputs = subject.generate_inputs(rng, 2 * CASE_COUNT)
    with tempfile.TemporaryDirectory() as directory:
        runner = MutantRunner(
            source, inputs, Path(directory), subject.prepare_environment(Path(directory))
        )

        def run_mutant(*changes):
            observed = runner.run_mutant(*changes)
            if observed and get_delivery_strategy(subject.kind).has_one_line_answers:
                return [
                    observation._replace(output=observation.output.strip())
                    for observation in observed
                ]
            return observed

        answers = zip(inputs, run_mutant(), strict=True)
        cases = [
            Case("", 1, input=Input(stdin), expected=observation.output)
            for stdin, observation in answers
        ]
        mutants = {}

        def add_mutants(candidates, target_count):
            for changes in candidates:
                observed = run_mutant(*changes) if len(mutants) < target_count else None
                if (
                    observed
                    and len(
                        judge_observations(subject, cases[:CASE_COUNT], observed).failed_indexes
                    )
                    >= MIN_FAILURES
                ):
                    mutants[changes] = observed

        all_mutations = list_mutations(source)
        add_mutants(
            [(change,) for change in rng.sample(all_mutations, len(all_mutations))], MUTANT_COUNT
        )
        singles = [change for (change,) in mutants]
        failed = {
            c: set(judge_observations(subject, cases[:CASE_COUNT], mutants[c,]).failed_indexes)
            for c in singles
        }
        # Two bugs are distinguishable only if each fails cases that the other passes.
        pairs = [
            (a, b)
            for a, b in permutations(singles, 2)
            if a.line < b.line
            and min(len(failed[a] - failed[b]), len(failed[b] - failed[a])) >= MIN_FAILURES
        ]
        add_mutants(rng.sample(pairs, len(pairs)), len(singles) + MUTANT_COUNT)
    return cases, mutants


def judge_observations(subject, cases, observed):
    verdicts = [
        judge_observation(subject.kind, *pair) for pair in zip(cases, observed, strict=False)
    ]
    return ProgramResult(np.array(verdicts, dtype=np.uint8), observed, "")


def are_bugs_separated(groups, failed, first_failures, second_failures):
    """Return whether 80% of each bug's exclusive failures are in groups where they dominate.

    A failure is exclusive to a bug if only that bug's single mutant fails the case. Return None if
    either bug has fewer than MIN_FAILURES exclusive failures.
    """
    exclusive_sets = [
        failed & first_failures - second_failures,
        failed & second_failures - first_failures,
    ]
    if min(map(len, exclusive_sets)) < MIN_FAILURES:
        return None
    group_counts = [
        [len(exclusive.intersection(group.case_indexes)) for exclusive in exclusive_sets]
        for group in groups
    ]
    separated_counts = [
        sum(a for a, b in group_counts if a > b),
        sum(b for a, b in group_counts if b > a),
    ]
    return all(
        count >= 0.8 * len(exclusive)
        for count, exclusive in zip(separated_counts, exclusive_sets, strict=True)
    )


def evaluate_diagnosis(subject, cases, mutants, log=lambda *details: None):
    """Diagnose each of `mutants`, validate the reported causes, and print the totals."""
    diagnosed_cases, held_out_cases = cases[:CASE_COUNT], cases[CASE_COUNT:]
    diagnosed_results = {
        changes: judge_observations(subject, diagnosed_cases, observations)
        for changes, observations in mutants.items()
    }
    held_out_results = {
        changes: judge_observations(subject, held_out_cases, observations[CASE_COUNT:])
        for changes, observations in mutants.items()
    }
    validator, totals, group_counts = (
        CauseValidator(subject.kind, held_out_cases),
        Counter(),
        {1: [], 2: []},
    )
    for changes, program_result in diagnosed_results.items():
        groups = add_failure_groups(subject.kind, [], diagnosed_cases, {"": program_result})[
            ""
        ].groups
        causes = [group for group in groups if group.is_cause]
        program_results = [
            held_out_results[changes],
            *(held_out_results[change,] for change in changes),
        ]
        texts = [group.text for group in causes]
        checks = [validator.validate_cause(text, texts, changes, program_results) for text in texts]
        size, is_separated = len(changes), None
        group_counts[size].append(len(groups))
        totals["with a cause", size] += bool(causes)
        totals["failures"] += len(program_result.failed_indexes)
        totals["explained"] += sum(len(group.case_indexes) for group in causes)
        totals.update(is_true for _, is_true in checks)
        totals.update(category for category, _ in checks)
        if size == 2:
            single_failures = (
                set(diagnosed_results[change,].failed_indexes.tolist()) for change in changes
            )
            is_separated = are_bugs_separated(
                groups, set(program_result.failed_indexes.tolist()), *single_failures
            )
            totals["apart", is_separated] += 1
        log(changes, groups, checks, is_separated)
    categories = ", ".join(
        f"{totals[s]} {s}" for s in ("named bug", "form", "trait", "symptom", "fails all")
    )
    print(f"{subject.name}:")
    for size, name in ((1, "single mutants"), (2, "pairs")):
        counts = group_counts[size]
        print(
            f"  {name} with a cause: {format_ratio(totals['with a cause', size], len(counts))}; "
            f"groups: median {statistics.median(counts):g}, most {max(counts)}"
        )
    print(
        "  failures in a group with a cause: "
        f"{format_ratio(totals['explained'], totals['failures'])}"
    )
    separated_count = totals["apart", True]
    print(
        "  two bugs in separate groups: "
        f"{format_ratio(separated_count, separated_count + totals['apart', False])}"
    )
    print(f"  false causes: {format_ratio(totals[False], totals[False] + totals[True])}")
    print(f"  causes stated: {categories}; {totals[None]} could not be checked")


def format_ratio(part, total):
    return f"{part:,} of {total:,} ({part / max(total, 1):.1%})"


if __name__ == "__main__":
    for mutation_subject in SUBJECTS:
        evaluate_diagnosis(
            mutation_subject,
            *observe_mutants(mutation_subject, int(sys.argv[1]) if sys.argv[1:] else HELD_OUT_SEED),
        )
