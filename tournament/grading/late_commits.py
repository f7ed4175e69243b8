"""Grade a late commit only if its program does better, after the penalty, than the on-time one."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tournament.core.case import Case
from tournament.core.entrant import Entrant
from tournament.core.verdict import Verdict
from tournament.course.course import Course
from tournament.course.intake.entrants import Submissions
from tournament.engine.engine import Engine
from tournament.grading.judging.programs import run_programs
from tournament.grading.pipeline import run_tournament
from tournament.grading.results import ProgramResult, Results
from tournament.grading.vetting.copies import PublicationHistory

_MAX_ITERATIONS = 3  # one student's choice can change the full score, and so another's choice


class _Version(NamedTuple):
    """One of an entrant's commits, with its program's result on the on-time cases."""

    entrant: Entrant
    program_result: ProgramResult | None


def run_with_late_commits(
    course: Course, submissions: Submissions, engine: Engine, history: PublicationHistory
) -> Results:
    """Run the tournament on the on-time commits and, if a late one does better, again with it."""
    results = run_tournament(course, submissions, engine, history=history)
    versions_by_name = _run_versions(course, submissions.entrants, results, engine)
    selected = {name: versions[0] for name, versions in versions_by_name.items()}
    for _ in range(_MAX_ITERATIONS):
        previous_commits = [version.entrant.commit for version in selected.values()]
        for name, versions in versions_by_name.items():
            selected[name] = _select_version(results, selected, versions)
        if previous_commits == [version.entrant.commit for version in selected.values()]:
            break
    notes = {
        name: _describe_selection(selected[name], versions, len(results.cases))
        for name, versions in versions_by_name.items()
    }
    if any(selected[name] is not versions[0] for name, versions in versions_by_name.items()):
        entrants = tuple(
            selected[entrant.name].entrant if entrant.name in selected else entrant
            for entrant in submissions.entrants
        )
        submissions = replace(submissions, entrants=entrants)
        results = run_tournament(course, submissions, engine, history=history)
    annotated_entrants = [
        replace(entrant, problems=(notes[entrant.name], *entrant.problems))
        if entrant.name in notes
        else entrant
        for entrant in results.entrants
    ]
    return replace(results, entrants=annotated_entrants) if notes else results


def run_other_programs(
    course: Course,
    entrants: Sequence[Entrant],
    cases: Sequence[Case],
    results: Results,
    engine: Engine,
) -> dict[str, ProgramResult]:
    """Run `entrants`, which are other versions of those in `results`, on some of its `cases`."""
    names = {entrant.name for entrant in entrants}
    authors = [
        replace(author, program=None) for author in results.entrants if author.name not in names
    ]
    return run_programs(course, [*entrants, *authors], cases, engine)


def _run_versions(
    course: Course, entrants: Sequence[Entrant], results: Results, engine: Engine
) -> dict[str, list[_Version]]:
    """Return the versions of each entrant that has late ones, by name. The first is the default."""
    late_entrants = [entrant for entrant in entrants if entrant.late_versions]
    versions_by_name = {
        entrant.name: [_Version(entrant, results.program_results.get(entrant.name))]
        for entrant in late_entrants
    }
    # Commands are configured by name, so a batch has at most one version of each entrant.
    for row in itertools.zip_longest(*(entrant.late_versions for entrant in late_entrants)):
        batch = [
            version
            for version in row
            if version
            and course.settings.scoring.can_earn_grade(version.days_late - version.free_late_days)
        ]
        program_results = run_other_programs(course, batch, results.cases, results, engine)
        for version in batch:
            versions_by_name[version.name].append(
                _Version(version, program_results.get(version.name))
            )
    return versions_by_name


def _select_version(
    results: Results, selected: Mapping[str, _Version], versions: Sequence[_Version]
) -> _Version:
    """Return the first of `versions` with the best grade, given the others' `selected` versions."""
    default, *late_versions = versions
    name, case_count = default.entrant.name, len(results.cases)
    default_passes = _get_pass_mask(default, case_count)
    improved_versions = [
        version
        for version in late_versions
        if (_get_pass_mask(version, case_count) & ~default_passes).any()
    ]
    if not improved_versions:
        if default_passes.any() or any(case.suite == name for case in results.cases):
            return default
        # The default version earns nothing, but a late one's tests may.
        return next((version for version in late_versions if version.entrant.suite_files), default)

    def compute_sort_key(version: _Version) -> tuple[float, float]:
        row = _replace_versions(results, {**selected, name: version}).standings.loc[name].to_dict()
        # The pass count decides if the grades are equal, as when only unscored staff cases differ.
        return row["grade"], _get_pass_mask(version, case_count).sum() * (1 - row["penalty"])

    return max([default, *improved_versions], key=compute_sort_key)


def _get_pass_mask(version: _Version, case_count: int) -> NDArray[np.bool_]:
    """Return which cases `version` may pass, including unjudged ones.

    A version that an infrastructure error affects is then selected, and reported, if it might win.
    """
    if not version.program_result:
        return np.zeros(case_count, dtype=bool)
    return version.program_result.verdicts < Verdict.WRONG


def _replace_versions(results: Results, versions: Mapping[str, _Version]) -> Results:
    """Return `results` with the programs and the lateness of `versions`, and the same cases."""
    program_results = {
        name: result for name, result in results.program_results.items() if name not in versions
    }
    for name, version in versions.items():
        if result := version.program_result:
            verdicts = result.verdicts.copy()
            verdicts[_get_pass_mask(version, len(verdicts))] = Verdict.PASS
            program_results[name] = replace(result, verdicts=verdicts, fault="")
    entrants = [
        versions[entrant.name].entrant if entrant.name in versions else entrant
        for entrant in results.entrants
    ]
    return replace(results, entrants=entrants, program_results=program_results)


def _describe_selection(selected: _Version, versions: Sequence[_Version], case_count: int) -> str:
    """Return a note that says which commit is graded, and why."""
    default = versions[0]
    selected_id, default_id = selected.entrant.commit[:7], default.entrant.commit[:7]
    if selected is default:
        summary = f"commit {default_id} is graded" if default_id else "nothing is graded"
        if len(versions) == 1:
            return f"{summary}, because what came later is too late to earn a grade"
        return f"{summary}, because no later commit's program does better after the late penalty"
    selected_count, default_count = (
        _get_pass_mask(version, case_count).sum() for version in (selected, default)
    )
    if not (default_id and selected_count):
        return f"the late commit {selected_id} is graded, because earlier work earns nothing"
    return (
        f"the late commit {selected_id} is graded, because its program does better than that of "
        f"commit {default_id} even after the late penalty: it passes {selected_count:,} of the "
        f"{case_count:,} cases compared, against {default_count:,}"
    )
