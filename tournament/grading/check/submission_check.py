"""Check whether one submission is ready, using the tournament's vetting and judging."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from tournament.core.case import Case, Status
from tournament.core.entrant import Entrant
from tournament.core.kind import TypicalBug
from tournament.core.observation import Observation
from tournament.core.verdict import Verdict
from tournament.course.course import Course
from tournament.engine.delivery import get_delivery_strategy
from tournament.engine.engine import Engine
from tournament.grading import pipeline
from tournament.grading.candidates import CaseEvaluator, derive_candidate
from tournament.grading.check.partial_course import StaffPrograms
from tournament.grading.diagnosis.debug_runs import ErrorLocator
from tournament.grading.diagnosis.groups import add_failure_groups
from tournament.grading.diagnosis.shrink import shrink_input
from tournament.grading.judging.programs import run_programs
from tournament.grading.results import ProgramResult
from tournament.grading.vetting.case_digests import hash_case_input
from tournament.grading.vetting.copies import PublicationHistory
from tournament.grading.vetting.references import mark_unanswered
from tournament.grading.vetting.suites import (
    find_answer_file_problems,
    get_scored_cases,
    replace_cases,
)
from tournament.grading.vetting.watermarks import find_watermark

_PENDING_NOTE = "it has no answer, so it was not run; the course's reference will supply one"
_MAX_SHRUNK_GROUPS = 3
_SHRINK_TIMEOUT_SECONDS = 10  # per failure group
_SHRINKABLE_VERDICTS = (Verdict.WRONG, Verdict.CRASH, Verdict.MEMORY_ERROR)


class ShrunkCase(NamedTuple):
    case: Case
    verdict: Verdict
    observed: Observation


@dataclass(frozen=True)
class CaseSetResult:
    """The result of running the entrant's program on one set of cases."""

    title: str
    cases: Sequence[Case]
    program_result: ProgramResult
    is_rearranged: bool
    shrunk_cases: Mapping[int, ShrunkCase]  # keyed by the index of the original case

    @property
    def has_passed(self) -> bool:
        program_result = self.program_result
        is_deterministic = not (
            program_result.is_order_dependent or program_result.is_nondeterministic
        )
        is_correct = not (program_result.verdicts.any() or program_result.global_failure)
        return bool(self.cases) and is_correct and is_deterministic


@dataclass(frozen=True)
class SubmissionCheckResult:
    entrant: Entrant
    cases: Sequence[Case]
    min_cases: int  # minimum number of scored cases
    suite_errors: Sequence[str]  # errors that belong to the suite, not to a single case
    case_set_results: Sequence[CaseSetResult]
    lacks_program: bool
    typical_bugs: Sequence[TypicalBug]
    planted_bugs: Sequence[TypicalBug]
    marked_case_count: int  # counting cases from the site's downloads, assumed to be the student's

    @property
    def scored_count(self) -> int:
        return sum(case.counts for case in self.cases)

    @property
    def invalid_cases(self) -> list[Case]:
        """The cases that need fixing. Copied starter cases and surplus cases are harmless."""
        harmless_statuses = (Status.COUNTS, Status.COPIED, Status.SURPLUS)
        return [
            case for case in self.cases if case.disputed or case.status not in harmless_statuses
        ]

    @property
    def is_ready(self) -> bool:
        suite_is_ready = self.scored_count >= self.min_cases and not (
            self.invalid_cases or self.suite_errors
        )
        program_is_ready = not self.lacks_program and all(
            result.has_passed for result in self.case_set_results
        )
        return (
            suite_is_ready and program_is_ready and bool(self.scored_count or self.case_set_results)
        )


def check_submission(
    course: Course,
    entrant: Entrant,
    engine: Engine,
    requires_program: bool,
    staff_programs: StaffPrograms,
    history: PublicationHistory,
) -> SubmissionCheckResult:
    """Vet `entrant`'s suite, run its program on each case set, and return the result."""
    staff = [*staff_programs.references, *staff_programs.public_suites]
    while entrant.name in {other.name for other in (*staff, *staff_programs.planted)}:
        entrant = replace(entrant, name=f"{entrant.name} (yours)")
    # Without a reference program, the author's claimed answers are trusted.
    self_check = not staff_programs.references
    suites = pipeline.vet_suites(course, [entrant, *staff], engine, self_check, history)
    # A case that only the absent reference can answer counts, but can't be run.
    pending_cases = [case for case in get_scored_cases(suites) if case.expected is None]
    suites = replace_cases(suites, (mark_unanswered(case, "") for case in pending_cases))
    executed_cases = get_scored_cases(suites)
    programs = [entrant, *staff_programs.planted, *staff_programs.public_suites]
    program_results = run_programs(course, programs, executed_cases, engine)
    suites = pipeline.vet_by_verdicts(
        course, [entrant, *staff], suites, program_results, self_check=True, history=history
    )
    suites = replace_cases(suites, (replace(case, doubt=_PENDING_NOTE) for case in pending_cases))
    cases = suites.get(entrant.name, [])
    scored_cases = [case for case in cases if case.counts]
    case_set_results: list[CaseSetResult] = []
    for title, case_set, is_rearranged in (
        _iter_case_sets(course, entrant.name, executed_cases) if entrant.program else ()
    ):
        # A pooled launch would mix rearranged cases with inputs in the default layout.
        undiagnosed_results = run_programs(
            course,
            [entrant, *staff_programs.public_suites],
            case_set,
            engine,
            isolate=is_rearranged,
        )
        program_result = add_failure_groups(course.kind, [entrant], case_set, undiagnosed_results)[
            entrant.name
        ]
        locator = ErrorLocator(course, engine, [entrant], case_set)
        program_result = locator.annotate_groups({entrant.name: program_result})[entrant.name]
        shrunk_cases = dict(
            _shrink_group_examples(
                course, entrant, engine, staff_programs, case_set, program_result
            )
        )
        case_set_results.append(
            CaseSetResult(title, case_set, program_result, is_rearranged, shrunk_cases)
        )
        if program_result.global_failure or program_result.fault:
            break
    return SubmissionCheckResult(
        entrant,
        cases,
        course.settings.scoring.min_cases,
        list(filter(None, [*find_answer_file_problems(entrant), course.kind.suite_mistake(cases)])),
        case_set_results,
        requires_program and not entrant.program,
        course.kind.typical_bugs(scored_cases),
        list(
            _evaluate_planted_bugs(
                staff_programs.planted, program_results, executed_cases, scored_cases
            )
        ),
        sum(
            history.trusts_watermarks
            and bool(find_watermark(case, hash_case_input(case, course.kind)))
            for case in scored_cases
        ),
    )


def _iter_case_sets(
    course: Course, author: str, cases: Sequence[Case]
) -> Iterator[tuple[str, Sequence[Case], bool]]:
    """Yield (title, cases, whether their whitespace is rearranged) for each case set to run."""
    starters = course.kind.starters
    if starters:
        yield "the starter suite", starters, False
    starter_identities = {case.identity for case in starters}
    public_cases = [
        case for case in cases if case.suite != author and case.identity not in starter_identities
    ]
    if public_cases:
        yield "the course's public cases", public_cases, False
    author_cases = [case for case in cases if case.suite == author]
    if author_cases or not (starters or public_cases):
        yield "your own cases", author_cases, False
    layouts = [course.kind.other_layouts(case.input) for case in starters]
    for title in layouts[0] if layouts else ():
        pairs = zip(starters, layouts, strict=True)
        cases = [replace(case, input=inputs[title]) for case, inputs in pairs]
        yield f"the starter suite {title}", cases, True


def _evaluate_planted_bugs(
    planted: Sequence[Entrant],
    program_results: Mapping[str, ProgramResult],
    executed_cases: Sequence[Case],
    scored_cases: Sequence[Case],
) -> Iterator[TypicalBug]:
    """Yield each planted program's bug, and whether one of `scored_cases` catches it.

    A program that cannot be built or started here gives no evidence, and is skipped.
    """
    scored_keys = {(case.suite, case.number) for case in scored_cases}
    for entrant in planted:
        program_result = program_results[entrant.name]
        was_not_run = set(program_result.verdicts.tolist()) <= {
            Verdict.NOT_BUILT,
            Verdict.NOT_STARTED,
        }
        if not (program_result.fault or was_not_run):
            is_caught = any(
                (executed_cases[index].suite, executed_cases[index].number) in scored_keys
                for index in program_result.failed_indexes
            )
            yield TypicalBug(entrant.known_bug, "", is_caught)


def _shrink_group_examples(
    course: Course,
    entrant: Entrant,
    engine: Engine,
    staff_programs: StaffPrograms,
    cases: Sequence[Case],
    program_result: ProgramResult,
) -> Iterator[tuple[int, ShrunkCase]]:
    """Yield (case index, shrunk case) for the first case of each of the largest failure groups."""
    can_shrink = (
        staff_programs.references
        and staff_programs.may_shrink
        and not program_result.is_nondeterministic
    )
    if not can_shrink or not get_delivery_strategy(course.kind).supports_shrinking:
        return
    evaluator = CaseEvaluator(course, engine, staff_programs.references, [entrant])
    for group in program_result.groups[:_MAX_SHRUNK_GROUPS]:
        index = group.case_indexes[0]
        verdict = Verdict(program_result.verdicts[index])
        if verdict in _SHRINKABLE_VERDICTS and cases[index].input.stdin:
            shrunk_case = _shrink_case(evaluator, entrant.name, cases[index], verdict)
            yield from [(index, shrunk_case)] if shrunk_case else []


def _shrink_case(
    evaluator: CaseEvaluator, entrant_name: str, case: Case, verdict: Verdict
) -> ShrunkCase | None:
    """Return the smallest variant of `case` found to fail with `verdict`, or None."""

    def make_candidate(stdin: bytes) -> Case:
        return derive_candidate(case, replace(case.input, stdin=stdin))

    def find_first_failing(inputs: Sequence[bytes]) -> bytes | None:
        candidate = evaluator.find_first_match(
            map(make_candidate, inputs), lambda result: result.verdicts[entrant_name] is verdict
        )
        return candidate.input.stdin if candidate else None

    deadline = time.monotonic() + _SHRINK_TIMEOUT_SECONDS
    stdin = shrink_input(case.input.stdin, find_first_failing, lambda: time.monotonic() < deadline)
    if stdin == case.input.stdin:
        return None
    result = evaluator.results[make_candidate(stdin)]
    return ShrunkCase(result.case, verdict, result.observations[entrant_name])
