"""Run programs on generated cases: once each while searching, and thoroughly to confirm."""

import copy
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import override

from tournament.core.case import Case
from tournament.core.entrant import Entrant
from tournament.core.kind import AnswerSource, Delivery
from tournament.core.verdict import Verdict
from tournament.course.course import Course
from tournament.course.validators import list_validators
from tournament.engine.delivery.launch_per_case import PerCaseDelivery
from tournament.engine.delivery.strategy import LaunchPlan
from tournament.engine.engine import Engine
from tournament.engine.stage import Stage
from tournament.grading.candidates import CaseEvaluator
from tournament.grading.fuzzing.results import FuzzFailure, Trial


class _SingleAttemptDelivery(PerCaseDelivery):
    """Skips the checks for nondeterminism, which wait for the clock in every stage."""

    def __init__(self) -> None:
        super().__init__(may_vary=False)

    @override
    def create_reference_plan(self, stage: Stage, isolate: bool) -> LaunchPlan:
        return self.create_plan(stage, isolate)


class TrialRunner:
    def __init__(
        self, course: Course, engine: Engine, entrants: Sequence[Entrant], names: Collection[str]
    ) -> None:
        """`names` are those of the `entrants` whose programs are under test."""
        self.names = names
        self.is_validated = has_validator(course)
        self._has_streams = course.kind.delivery is Delivery.STREAM
        search_kind = copy.copy(course.kind)
        if search_kind.delivery is Delivery.LAUNCH_PER_CASE:
            search_kind.delivery = _SingleAttemptDelivery()
        search_course = replace(course, kind=search_kind)
        self._evaluator = CaseEvaluator(search_course, engine, entrants, entrants)
        self._strict_evaluator = CaseEvaluator(course, engine, entrants, entrants)

    def select_valid_cases(self, candidates: Sequence[Case]) -> dict[Case, Case]:
        """Return the valid `candidates`, each mapped to its copy with the expected answer."""
        return self._evaluator.select_valid_candidates(candidates)

    def run_trials(
        self, candidates: Sequence[Case], names: Collection[str], isolate: bool = False
    ) -> dict[Case, Trial]:
        """Return the trial of each valid one of `candidates` on the programs `names`."""
        return _run_trials(self._evaluator.select_programs(names, isolate), candidates)

    def confirm_cases(self, cases: Sequence[Case], names: Collection[str]) -> dict[Case, Trial]:
        """Vet `cases` again with repeated reference runs, and launch each one cold and alone."""
        candidates = {
            # Isolated streams have one launch for each suite.
            replace(case, suite=f"fuzz {index}") if self._has_streams else case: case
            for index, case in enumerate(cases)
        }
        trials = _run_trials(self._strict_evaluator.select_programs(names, True), list(candidates))
        return {candidates[candidate]: trial for candidate, trial in trials.items()}

    def is_probably_invalid(self, trial: Trial) -> bool:
        """Return whether nothing validated the input of `trial`, and most programs fail it."""
        if self.is_validated or len(self.names) < 2:
            return False
        return len(trial.failures) > len(trial.judged_names) / 2


def has_validator(course: Course) -> bool:
    return bool(list_validators(course)) or course.kind.answer_source is AnswerSource.REFEREE


def _run_trials(evaluator: CaseEvaluator, candidates: Sequence[Case]) -> dict[Case, Trial]:
    trials = {}
    name_sets: dict[frozenset[str], frozenset[str]] = {}  # interned, as most are equal
    for candidate, (case, verdicts, observations) in evaluator.evaluate_candidates(
        candidates
    ).items():
        failures = {
            name: FuzzFailure(verdict, observations[name])
            for name, verdict in verdicts.items()
            if verdict >= Verdict.WRONG
        }
        names = frozenset(name for name in verdicts if verdicts[name] is not Verdict.UNJUDGED)
        trials[candidate] = Trial(case, failures, name_sets.setdefault(names, names))
    return trials
