"""The staff page's lists of rulings: those that staff could make, and those that they have made."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from tournament.core.case import Case
from tournament.grading.results import Results, ReviewItem
from tournament.grading.review.ruling_effects import RulingEffect, RulingSimulator
from tournament.grading.vetting.rulings import find_failing_references


@dataclass(frozen=True)
class RulingOption:
    label: str
    line: str  # to paste under [rulings]
    effect: RulingEffect


@dataclass(frozen=True)
class AppliedRuling:
    case: Case
    instances: Sequence[Case]  # the case in every suite that has it
    effect: RulingEffect
    failing_references: Sequence[str]


def list_ruling_options(simulator: RulingSimulator, review_item: ReviewItem) -> list[RulingOption]:
    """Return the rulings that can be made on the case of `review_item`, the usual one first."""
    assert review_item.case
    candidates = (
        (
            "The course's answer stands",
            review_item.confirm_ruling,
            simulator.simulate_course_answer,
        ),
        ("Uphold its author", review_item.uphold_ruling, simulator.simulate_author_answer),
        ("Strike it", review_item.strike_ruling, simulator.simulate_strike),
    )
    return [
        RulingOption(label, line, simulate_ruling(review_item.case))
        for label, line, simulate_ruling in candidates
        if line
    ]


def list_applied_rulings(simulator: RulingSimulator, results: Results) -> list[AppliedRuling]:
    """Return the rulings that apply to some case, first those that a reference now fails."""
    cases_by_id = defaultdict(list)
    for case in chain(*results.suites.values()):
        if case.before_ruling:
            cases_by_id[case.id].append(case)
    failing_references = find_failing_references(
        results.settings, results.cases, results.program_results
    )
    applied_rulings = []
    for case_id, instances in cases_by_id.items():
        case = max(instances, key=lambda instance: (instance.counts, instance.disputed))
        effect = simulator.simulate_reversal(case)
        applied_rulings.append(
            AppliedRuling(case, instances, effect, failing_references.get(case_id, ()))
        )
    return sorted(applied_rulings, key=lambda ruling: not ruling.failing_references)
