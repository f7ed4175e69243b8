"""Failures that several programs share. The staff page lists them; the terminal summarizes them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tournament.grading.diagnosis.shared_bugs import find_shared_bugs
from tournament.grading.results import FailureGroup, ProgramResult, Results


@dataclass(frozen=True)
class CommonBug:
    """Groups of failures that have the same cause in different students' programs."""

    groups: Sequence[tuple[str, FailureGroup]]  # (program name, group); all start with one case

    @property
    def largest_group(self) -> FailureGroup:
        return self.groups[0][1]

    @property
    def failure_count(self) -> int:
        return sum(len(group.case_indexes) for _, group in self.groups)


def find_common_bugs(results: Results) -> list[CommonBug]:
    """Return the students' bugs, by descending student count, then those with a cause first."""
    student_names = {entrant.name for entrant in results.entrants if not entrant.is_staff}
    program_results = {
        name: program_result
        for name, program_result in results.program_results.items()
        if name in student_names and not program_result.global_failure
    }
    bugs = map(CommonBug, find_shared_bugs(program_results))
    return sorted(
        bugs, key=lambda bug: (-len(bug.groups), not bug.largest_group.is_cause, -bug.failure_count)
    )


def group_unjudged_programs(results: Results) -> dict[str, list[str]]:
    """Return the names of the programs that could not be judged, by infrastructure error."""
    return _group_program_names(results, lambda program_result: program_result.fault)


def group_programs_failing_all_cases(results: Results) -> dict[str, list[str]]:
    """Return the names of the programs that fail every case, by reason."""

    def get_reason(program_result: ProgramResult) -> str:
        fails_all = len(program_result.failed_indexes) == len(results.cases) > 0
        return program_result.global_failure or ("the feedback says how" if fails_all else "")

    return _group_program_names(results, get_reason)


def _group_program_names(
    results: Results, get_key: Callable[[ProgramResult], str]
) -> dict[str, list[str]]:
    """Group program names by `get_key`, largest group first, omitting empty keys."""
    names_by_key = defaultdict(list)
    for name, program_result in results.program_results.items():
        if key := get_key(program_result):
            names_by_key[key].append(name)
    return dict(sorted(names_by_key.items(), key=lambda item: -len(item[1])))
