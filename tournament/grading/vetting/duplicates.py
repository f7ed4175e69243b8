"""Reject cases that duplicate an earlier case of a student's suite, or that exceed `max_cases`."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator

from tournament.core.case import Case, Status
from tournament.grading.vetting.case_digests import (
    hash_case_answer,
    hash_input_ignoring_layout,
    hash_input_words,
)
from tournament.grading.vetting.suites import exclude_case


def reject_exact_duplicates(cases: Iterable[Case]) -> Iterator[Case]:
    """Yield, marked as repeated, the cases identical to an earlier one, which need not be run."""
    first_numbers: dict[Hashable, int] = {}
    for case in cases:
        number = first_numbers.setdefault((case.suite, case.identity, case.expected), case.number)
        if number != case.number:
            yield exclude_case(case, Status.REPEATED, f"it repeats case {number}")


def reject_equivalent_duplicates(
    cases: Iterable[tuple[Case, bytes]], self_check: bool = False
) -> Iterator[Case]:
    """Yield, marked as repeated, the cases with the words and failure pattern of an earlier one.

    A `self_check` has too few programs to distinguish cases, so there the answers must match too.
    """
    explanation = "the same programs fail both"
    if self_check:
        explanation = "counts only if some program fails just one of the two"
    first_numbers: dict[Hashable, int] = {}
    for case, pattern in cases:
        answer = hash_case_answer(case)
        words_key = (hash_input_words(case.comparable_input), answer if self_check else "")
        layout_key = (
            hash_input_ignoring_layout(case.comparable_input),
            answer,
            "respaced",
        )  # "[1, 2]" equals "[1,2]"
        numbers = (
            first_numbers.setdefault((case.suite, pattern, key), case.number)
            for key in (words_key, layout_key)
        )
        if (number := min(numbers)) != case.number:
            reason = f"it has the same words as case {number}, and {explanation}"
            yield exclude_case(case, Status.REPEATED, reason)


def reject_surplus_cases(
    cases: Iterable[Case], max_cases: int | None, may_have_duplicates: bool = False
) -> Iterator[Case]:
    """Yield, marked as surplus, the cases after the first `max_cases` of each suite.

    If `may_have_duplicates` is true, cases with the same words count once toward the limit.
    """
    if max_cases is None:
        return
    keys_by_suite = defaultdict[str, set[Hashable]](set)
    for case in cases:
        if len(keys_by_suite[case.suite]) >= max_cases:
            yield exclude_case(
                case, Status.SURPLUS, f"only the first {max_cases} cases of a suite count"
            )
        else:
            keys_by_suite[case.suite].add(
                hash_input_ignoring_layout(case.comparable_input)
                if may_have_duplicates
                else case.number
            )
