"""Select the cases of the "Best cases" page, as indexes into `PublicResults.cases`."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from tournament.core.verdict import Verdict
from tournament.report.privacy.public import PublicResults


@dataclass(frozen=True)
class UniqueCase:
    case_index: int
    uniquely_broken_programs: tuple[str, ...] = ()  # programs that no other student's suite broke


def rank_cases_by_break_count(public_results: PublicResults) -> list[int]:
    """Return the cases that broke any program, by descending break count, without duplicates."""
    index_by_identity: dict[str | int, int] = {}
    for index in np.argsort(-public_results.break_counts, kind="stable").tolist():
        if public_results.break_counts[index]:
            index_by_identity.setdefault(public_results.cases[index].identity or index, index)
    return list(index_by_identity.values())


def find_unique_cases(public_results: PublicResults) -> list[UniqueCase]:
    """Return the cases that only one student's suite has an equivalent of.

    First come cases that broke a program which passed every other student's suite. Then, since
    nearly every input is unique, come cases whose *failure set* is: no other student has a case
    that the same set of programs fail.
    """
    suites = [suite for suite in public_results.suites if suite.case_range and not suite.staff]
    if len(suites) < 2:
        return []
    cases_by_program: dict[int, list[int]] = defaultdict(list)  # by program: a case from each suite
    cases_by_failure_set: dict[bytes, dict[str, int]] = defaultdict(
        dict
    )  # by failure set: a case per suite
    for suite in suites:
        break_mask = public_results.get_break_mask(suite)
        for row in np.flatnonzero(break_mask.any(axis=1)).tolist():
            if len(cases_by_program[row]) < 2:
                cases_by_program[row].append(suite.case_range[int(break_mask[row].argmax())])
        # Include the author's program, or the same case would have a different set in each suite.
        failure_mask = (
            public_results.verdicts[:, suite.case_range.start : suite.case_range.stop]
            >= Verdict.WRONG
        )
        for index, failure_set in zip(
            suite.case_range, np.packbits(failure_mask, axis=0).T, strict=True
        ):
            if public_results.break_counts[index]:
                cases_by_failure_set[failure_set.tobytes()].setdefault(suite.name, index)

    programs_by_case: dict[int, list[str]] = defaultdict(list)
    for row, cases in cases_by_program.items():
        if len(cases) == 1:
            programs_by_case[cases[0]].append(public_results.programs[row].name)
    unique_indexes = {
        index
        for cases in cases_by_failure_set.values()
        if len(cases) == 1
        for index in cases.values()
    }
    unique_cases = [
        UniqueCase(index, tuple(programs_by_case.get(index, ())))
        for index in unique_indexes | set(programs_by_case)
    ]
    return sorted(
        unique_cases,
        key=lambda unique_case: (
            -len(unique_case.uniquely_broken_programs),
            -public_results.break_counts[unique_case.case_index],
            unique_case.case_index,
        ),
    )
