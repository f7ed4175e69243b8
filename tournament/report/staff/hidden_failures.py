"""Which students fail each hidden case, and how."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tournament.core.case import Case
from tournament.core.verdict import Verdict
from tournament.grading.results import Results
from tournament.report.privacy.outputs import (
    DisplayedOutput,
    build_output_comparison,
    with_termination,
)

_MAX_OUTPUTS = 6  # per case; the remaining failures are grouped by verdict alone


@dataclass(frozen=True)
class SharedFailure:
    """The students who fail a case in the same way."""

    verdict: Verdict
    output: DisplayedOutput | None  # None if their outputs differ
    names: Sequence[str]


@dataclass(frozen=True)
class HiddenCase:
    case: Case
    failure_count: int
    failures: Sequence[SharedFailure]


def list_hidden_cases(results: Results, max_count: int) -> list[HiddenCase]:
    """Return up to `max_count` hidden cases, by descending number of students who fail them."""
    names_by_index: dict[int, list[str]] = {
        index: [] for index, case in enumerate(results.cases) if case.hidden
    }
    indexes = np.array(list(names_by_index), dtype=np.intp)
    for entrant in results.entrants:
        if not entrant.is_staff and (result := results.program_results.get(entrant.name)):
            for index in indexes[result.verdicts[indexes] >= Verdict.WRONG].tolist():
                names_by_index[index].append(entrant.name)
    return [
        HiddenCase(results.cases[index], len(names), _group_failures(results, index, names))
        for index, names in sorted(names_by_index.items(), key=lambda item: -len(item[1]))[
            :max_count
        ]
    ]


def _group_failures(results: Results, index: int, names: Sequence[str]) -> list[SharedFailure]:
    """Group the programs `names` by their result on the case at `index`, largest group first."""
    names_by_result = defaultdict(list)
    for name in names:
        result = results.program_results[name]
        observation = result.observations[index]._replace(stderr="")
        names_by_result[Verdict(result.verdicts[index]), observation].append(name)
    groups = sorted(names_by_result.items(), key=lambda item: -len(item[1]))
    failures = []
    for (verdict, _), group_names in groups[:_MAX_OUTPUTS]:
        observation = results.program_results[group_names[0]].observations[index]
        output = build_output_comparison(results.kind, results.cases[index], verdict, observation)
        failures.append(SharedFailure(verdict, with_termination(output, observation), group_names))
    names_by_verdict: dict[Verdict, list[str]] = defaultdict(list)
    for (verdict, _), group_names in groups[_MAX_OUTPUTS:]:
        names_by_verdict[verdict] += group_names
    return [
        *failures,
        *(SharedFailure(verdict, None, group) for verdict, group in names_by_verdict.items()),
    ]
