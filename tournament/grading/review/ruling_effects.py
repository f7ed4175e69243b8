"""Compute how a ruling moves scores and ranks, by scoring the class again without any launch."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd

from tournament.core.case import Case, Status
from tournament.core.verdict import Verdict
from tournament.grading.results import Results
from tournament.grading.scoring.grades import get_graded_column

# Each scoring is linear in the number of verdicts, so a large class gets fewer.
_MAX_SCORING_COUNT = 100
_MAX_SCORED_VERDICTS = 100_000_000

_Column = Mapping[str, int]  # one case's verdicts, by program name


@dataclass(frozen=True)
class ScoreChange:
    name: str
    old_score: float
    new_score: float
    old_rank: int
    new_rank: int

    @property
    def difference(self) -> float:
        return round(self.new_score - self.old_score, 6)


@dataclass(frozen=True)
class RulingEffect:
    changes: Sequence[ScoreChange] = ()  # of the students whose score or rank moves, largest first
    caveat: str = ""  # what `changes` does not account for
    is_known: bool = True

    @property
    def moved_points(self) -> float:
        return round(sum(abs(change.difference) for change in self.changes), 6)

    @property
    def moved_rank_count(self) -> int:
        return sum(change.old_rank != change.new_rank for change in self.changes)


_NOT_RUN = RulingEffect(
    caveat="the programs are not run on a case that earns nothing", is_known=False
)
_OVER_LIMIT = RulingEffect(caveat="it is computed only for the first cases", is_known=False)


class RulingSimulator:
    """Computes effects, in order of request, until the limit on scorings is reached."""

    def __init__(self, results: Results) -> None:
        self._results = results
        self._indexes_by_identity: dict[str, list[int]] = defaultdict(list)
        for index, case in enumerate(results.cases):
            self._indexes_by_identity[case.identity].append(index)
        self._suspended_cases: dict[str, list[Case]] = defaultdict(list)
        self._authors_with_surplus = set()
        for case in chain(*results.suites.values()):
            if case.status is Status.UNANSWERED and case.key in results.suspended_verdicts:
                self._suspended_cases[case.identity].append(case)
            elif case.status is Status.SURPLUS:
                self._authors_with_surplus.add(case.suite)
        verdict_count = max(len(results.cases) * len(results.program_results), 1)
        self._max_scoring_count = min(_MAX_SCORING_COUNT, _MAX_SCORED_VERDICTS // verdict_count + 3)
        self._standings_cache: dict[object, pd.DataFrame] = {}

    def simulate_strike(self, case: Case) -> RulingEffect:
        return self._compute_effect(case, [])

    def simulate_course_answer(self, case: Case) -> RulingEffect:
        """Return the effect of confirming the expected answer, which ends any suspension."""
        if not (suspended_cases := self._suspended_cases[case.identity]):
            return RulingEffect()
        verdicts = self._results.suspended_verdicts
        added = [(suspended, verdicts[suspended.key]) for suspended in suspended_cases]
        return self._compute_effect(case, added, is_replacement=False)

    def simulate_author_answer(self, case: Case) -> RulingEffect:
        return self._replace_answer(case)

    def simulate_reversal(self, case: Case) -> RulingEffect:
        """Return the effect that the ruling on `case` has had, against its `before_ruling`."""
        assert case.before_ruling
        if case.status is Status.STRUCK:
            return _NOT_RUN if case.before_ruling.counts else RulingEffect()
        if not case.before_ruling.counts:
            reversal = self.simulate_strike(case)
        elif case.has_overruled_answer:
            reversal = self._replace_answer(case)
        else:
            return RulingEffect()
        changes = [
            ScoreChange(c.name, c.new_score, c.old_score, c.new_rank, c.old_rank)
            for c in reversal.changes
        ]
        return replace(reversal, changes=changes)

    def _replace_answer(self, case: Case) -> RulingEffect:
        """Return the effect of judging `case`, in every suite, by its alternative answer."""
        program_results = self._results.program_results
        if not any(case.key in result.alternative_verdicts for result in program_results.values()):
            return _NOT_RUN
        column = {
            name: result.alternative_verdicts.get(case.key, Verdict.UNJUDGED)
            for name, result in program_results.items()
        }
        scored_cases = (self._results.cases[i] for i in self._indexes_by_identity[case.identity])
        instances = (*scored_cases, *self._suspended_cases[case.identity])
        return self._compute_effect(case, [(instance, column) for instance in instances])

    def _compute_effect(
        self, case: Case, added: Sequence[tuple[Case, _Column]], is_replacement: bool = True
    ) -> RulingEffect:
        """Return the effect of scoring `added`, instead of `case` if `is_replacement` is true."""
        results = self._results
        removed_indexes = self._indexes_by_identity[case.identity] if is_replacement else []
        if not (removed_indexes or added):
            return RulingEffect()
        # Removing any case with the same author, weight and verdicts has the same effect.
        verdicts = results.verdict_matrix.to_numpy()
        cache_key = (
            tuple(
                (results.cases[i].suite, results.weights[i], verdicts[:, i].tobytes())
                for i in removed_indexes
            ),
            tuple((instance.key, bytes(column.values())) for instance, column in added),
        )
        if cache_key not in self._standings_cache:
            if len(self._standings_cache) >= self._max_scoring_count:
                return _OVER_LIMIT
            self._standings_cache[cache_key] = _compute_new_standings(
                results, removed_indexes, added
            )
        removed_authors = {results.cases[index].suite for index in removed_indexes}
        resized_authors = removed_authors ^ {instance.suite for instance, _ in added}
        caveat = (
            "a suite with surplus cases changes size, so another of its cases may start or stop "
            "counting"
        )
        return RulingEffect(
            _list_score_changes(results, self._standings_cache[cache_key]),
            caveat if resized_authors & self._authors_with_surplus else "",
        )


def _compute_new_standings(
    results: Results, removed_indexes: Sequence[int], added: Sequence[tuple[Case, _Column]]
) -> pd.DataFrame:
    """Return the standings without the cases at `removed_indexes`, and with those of `added`."""
    cases = [case for index, case in enumerate(results.cases) if index not in removed_indexes]
    program_results = {
        name: replace(
            result,
            verdicts=np.append(
                np.delete(result.verdicts, list(removed_indexes)),
                np.array([column[name] for _, column in added], dtype=np.uint8),
            ),
        )
        for name, result in results.program_results.items()
    }
    cases += [case for case, _ in added]
    return replace(results, cases=cases, program_results=program_results).standings


def _list_score_changes(results: Results, new_standings: pd.DataFrame) -> list[ScoreChange]:
    students = results.standings[~results.standings["staff"]]
    score_column, new_students = (
        get_graded_column(results.settings.scoring),
        new_standings.loc[students.index],
    )
    columns = (
        table[name].tolist()
        for name in (score_column, "rank")
        for table in (students, new_students)
    )
    changes = map(ScoreChange, students.index, *columns, strict=True)
    return sorted(
        (change for change in changes if change.difference or change.old_rank != change.new_rank),
        key=lambda change: (-abs(change.difference), -abs(change.new_rank - change.old_rank)),
    )
