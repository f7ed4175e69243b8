"""Divide each program's failures into bugs, and select few cases that catch them all."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace

import numpy as np

from tournament.core.case import Case
from tournament.core.entrant import Entrant
from tournament.core.kind import Kind
from tournament.core.observation import Observation
from tournament.core.verdict import Verdict
from tournament.grading.diagnosis.groups import FailureGrouper
from tournament.grading.fuzzing.results import Trial
from tournament.grading.results import ProgramResult

_MAX_BUGS_PER_PROGRAM = 5
_NO_OBSERVATION = Observation()


@dataclass(frozen=True)
class Baseline:
    """The class's own scored cases, and the results of its programs on them."""

    entrants: Sequence[Entrant]
    cases: Sequence[Case]
    program_results: Mapping[str, ProgramResult]

    def has_failures(self, name: str) -> bool:
        return bool(len(self.program_results[name].failed_indexes))


@dataclass(frozen=True, eq=False)
class SuspectedBug:
    name: str  # the entrant's
    is_new: bool
    trial_indexes: Sequence[int]


def find_bugs(
    kind: Kind, baseline: Baseline, trials: Sequence[Trial], names: Iterable[str]
) -> Iterator[SuspectedBug]:
    """Yield the bugs that `trials` show in the programs `names`, each program's new ones first.

    The failures of `baseline` and `trials` are diagnosed together. A bug is new if its group has no
    case of the class, and its cause or its verdict distinguishes it from the class's failures.
    """
    class_count = len(baseline.cases)
    # Only the partition is used, so hidden cases can take part without leaking.
    cases = [replace(c, hidden=False) for c in (*baseline.cases, *(t.case for t in trials))]
    program_results = {
        name: _append_trials(program_result, name, trials)
        for name, program_result in baseline.program_results.items()
    }
    grouper = FailureGrouper(kind, baseline.entrants, cases, program_results)
    for name in names:
        known_verdicts = set(baseline.program_results[name].verdicts.tolist())
        bugs, known_indexes = [], []
        for group in grouper.group_failures(name):
            indexes = [index - class_count for index in group.case_indexes if index >= class_count]
            if len(indexes) < len(group.case_indexes):
                bugs += [SuspectedBug(name, False, indexes)] if indexes else []
            elif group.is_cause or trials[indexes[0]].failures[name].verdict not in known_verdicts:
                bugs.append(SuspectedBug(name, True, indexes))
            else:
                known_indexes += indexes
        bugs += [SuspectedBug(name, False, known_indexes)] if known_indexes else []
        yield from sorted(bugs, key=lambda bug: not bug.is_new)[:_MAX_BUGS_PER_PROGRAM]


def _append_trials(result: ProgramResult, name: str, trials: Sequence[Trial]) -> ProgramResult:
    outcomes = [
        trial.failures.get(name)
        or (Verdict.PASS if name in trial.judged_names else Verdict.UNJUDGED, _NO_OBSERVATION)
        for trial in trials
    ]
    verdicts = np.array([verdict for verdict, _ in outcomes], dtype=np.uint8)
    observations = [*result.observations, *(observation for _, observation in outcomes)]
    return replace(
        result,
        verdicts=np.concatenate([result.verdicts, verdicts]),
        observations=observations,
        launch_cases={},
    )


def select_cover[Key, Item](
    items_by_key: Mapping[Key, Set[Item]], get_cost: Callable[[Key], float]
) -> dict[Key, Collection[Item]]:
    """Return a greedy weighted set cover: the chosen keys, each with the items that it added."""
    remaining = {key: set(items) for key, items in items_by_key.items() if items}
    costs = {key: get_cost(key) for key in remaining}
    cover: dict[Key, Collection[Item]] = {}
    while remaining:
        best_key = max(remaining, key=lambda key: len(remaining[key]) / costs[key])
        cover[best_key] = covered = remaining[best_key]
        remaining = {key: rest for key, items in remaining.items() if (rest := items - covered)}
    return cover
