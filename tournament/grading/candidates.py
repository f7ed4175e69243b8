"""Evaluate generated inputs: validate them, get their expected answers, and run programs on them.

A search, such as shrinking, only proposes candidates. An evaluator does the rest, and memoises it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, override

from tournament.core.case import Case, Input
from tournament.core.entrant import Entrant
from tournament.core.observation import Observation
from tournament.core.verdict import Verdict
from tournament.course.course import Course
from tournament.engine.engine import Engine
from tournament.grading.judging.programs import run_programs
from tournament.grading.vetting.answers import assign_expected_answers


class CandidateEvaluator[Candidate: Hashable, Expected, Result](ABC):
    """Memoises both steps of an evaluation. Subclasses supply the oracle and the programs."""

    def __init__(self) -> None:
        self._expected: dict[Candidate, Expected | None] = {}  # None for an invalid candidate
        self.results: dict[Candidate, Result] = {}

    def select_valid_candidates(self, candidates: Iterable[Candidate]) -> dict[Candidate, Expected]:
        """Return what is expected for each valid one of `candidates`, in order. Run no program."""
        batch = dict.fromkeys(candidates)
        if unvetted := [candidate for candidate in batch if candidate not in self._expected]:
            self._expected.update(zip(unvetted, self._vet_candidates(unvetted), strict=True))
        return {c: expected for c in batch if (expected := self._expected[c]) is not None}

    def evaluate_candidates(self, candidates: Iterable[Candidate]) -> dict[Candidate, Result]:
        """Return the results of `candidates` in order, omitting invalid and undecided ones."""
        batch = self.select_valid_candidates(candidates)
        if pending := {c: expected for c, expected in batch.items() if c not in self.results}:
            self.results.update(self._run_candidates(pending))
        return {
            candidate: self.results[candidate] for candidate in batch if candidate in self.results
        }

    def find_first_match(
        self, candidates: Iterable[Candidate], predicate: Callable[[Result], bool]
    ) -> Candidate | None:
        """Return the first of `candidates` whose result satisfies `predicate`, or None."""
        results = self.evaluate_candidates(candidates)
        return next((candidate for candidate in results if predicate(results[candidate])), None)

    @abstractmethod
    def _vet_candidates(self, candidates: Sequence[Candidate]) -> Sequence[Expected | None]:
        """Return what is expected for each of `candidates`, or None for an invalid one."""

    @abstractmethod
    def _run_candidates(self, expected: Mapping[Candidate, Expected]) -> Mapping[Candidate, Result]:
        """Run the programs on the keys of `expected`. Omit a key to leave it undecided."""


class CaseEvaluation(NamedTuple):
    case: Case  # with its expected answer
    verdicts: Mapping[str, Verdict]  # by entrant name
    observations: Mapping[str, Observation]  # by entrant name; a pass may have its output removed


class CaseEvaluator(CandidateEvaluator[Case, Case, CaseEvaluation]):
    """Evaluates cases with the course's validator, references and checker, as a tournament does."""

    def __init__(
        self,
        course: Course,
        engine: Engine,
        references: Sequence[Entrant],
        entrants: Sequence[Entrant],
        isolate: bool = False,
    ) -> None:
        """`isolate` forbids pooled and warm launches of the programs of `entrants`."""
        super().__init__()
        self._course = course
        self._engine = engine
        self._references = references
        self._entrants = entrants
        self._isolate = isolate

    def select_programs(self, names: Container[str], isolate: bool = False) -> CaseEvaluator:
        """Return an evaluator that runs only the programs `names`, and shares vetted candidates."""
        # The other entrants remain, since judging depends on whether a case's author is staff.
        entrants = [e if e.name in names else replace(e, program=None) for e in self._entrants]
        evaluator = CaseEvaluator(self._course, self._engine, self._references, entrants, isolate)
        evaluator._expected = self._expected
        return evaluator

    @override
    def _vet_candidates(self, candidates: Sequence[Case]) -> list[Case | None]:
        # Vetting addresses a case by its suite and number, so each candidate needs a unique pair.
        suites: dict[str, list[Case]] = {}
        positions = []
        for candidate in candidates:
            suite = suites.setdefault(candidate.suite, [])
            positions.append((candidate.suite, len(suite)))
            suite.append(replace(candidate, number=len(suite) + 1))
        vetted_suites = assign_expected_answers(
            self._course, self._references, suites, self._engine, self_check=False
        )
        cases = (vetted_suites[name][index] for name, index in positions)
        return [case if case.counts else None for case in cases]

    @override
    def _run_candidates(self, expected: Mapping[Case, Case]) -> dict[Case, CaseEvaluation]:
        cases = list(expected.values())
        results = run_programs(self._course, self._entrants, cases, self._engine, self._isolate)
        return {
            candidate: CaseEvaluation(
                case,
                {name: Verdict(result.verdicts[index]) for name, result in results.items()},
                {name: result.observations[index] for name, result in results.items()},
            )
            for index, (candidate, case) in enumerate(expected.items())
        }


def derive_candidate(case: Case, case_input: Input) -> Case:
    """Return a copy of `case` with the input `case_input`, and the identity of that input."""
    return replace(case, input=case_input, identity=case_input.identity())
