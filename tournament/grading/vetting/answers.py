"""Get expected answers from the course's programs, for kinds that have no referee."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace

from tournament.core.case import Case, Status
from tournament.core.entrant import Entrant
from tournament.core.errors import UsageError
from tournament.core.kind import AnswerSource
from tournament.core.observation import TerminationReason
from tournament.course.course import Course
from tournament.course.intake.files import iter_program_files
from tournament.course.package_kind import InputValidator
from tournament.course.programs import ProgramSource, get_entrant_program
from tournament.course.validators import list_validators
from tournament.engine.engine import Engine
from tournament.grading.judging import file_conflicts
from tournament.grading.judging.checker import create_checker
from tournament.grading.judging.course_runs import require_observations
from tournament.grading.results import ProgramResult
from tournament.grading.vetting.arguments import reject_undeliverable_arguments
from tournament.grading.vetting.input_files import mark_input_files
from tournament.grading.vetting.output_limits import update_output_limit
from tournament.grading.vetting.reference_consensus import ReferenceConsensus
from tournament.grading.vetting.references import ReferenceOracle, mark_unanswered
from tournament.grading.vetting.suites import Suites, get_scored_cases, replace_cases


def assign_expected_answers(
    course: Course, entrants: Sequence[Entrant], suites: Suites, engine: Engine, self_check: bool
) -> Suites:
    """Return `suites` with invalid cases excluded and expected answers assigned.

    If `self_check` is true there is no reference program, so the authors' answers are trusted.
    """
    settings, checker = course.settings, create_checker(course, engine)
    staff = {entrant.name for entrant in entrants if entrant.is_staff}
    provided = (
        dict(iter_program_files(course.base_directory / settings.provide))
        if settings.provide
        else {}
    )
    suites = replace_cases(
        suites, file_conflicts.reject_conflicting_cases(get_scored_cases(suites), staff, provided)
    )
    suites = replace_cases(
        suites, reject_undeliverable_arguments(settings, get_scored_cases(suites), staff)
    )
    for validator in list_validators(course):
        suites = replace_cases(
            suites, reject_invalid_cases(course, engine, validator, get_scored_cases(suites))
        )
    if course.kind.answer_source is AnswerSource.REFEREE:
        return suites
    limit_bytes = engine.execution_config.run_limits.output_bytes
    cases = [update_output_limit(case, limit_bytes) for case in get_scored_cases(suites)]
    data_file_names = file_conflicts.get_staff_data_file_names(cases, staff)
    reference = None
    if settings.reference and not self_check:
        programs = get_reference_programs(course, entrants, data_file_names)
        package_cases, other_cases = list[Case](), list[Case]()
        for case in cases:
            is_package_case = course.package and course.package.is_package_case(case)
            (package_cases if is_package_case else other_cases).append(case)
        oracle = ReferenceOracle(course.kind, engine, checker, staff)
        cases = [*package_cases, *oracle.assign_answers(programs, other_cases)]
        reference = next(iter(programs.values()))
    else:
        trusted = {entrant.name for entrant in entrants} if self_check else staff
        # In a self-check, a case that the absent reference would answer counts with no answer.
        unanswered = [case for case in cases if settings.reference and case.claimed is None]
        cases = [*assign_claimed_answers(cases, trusted), *unanswered]
    cases = [update_output_limit(case, limit_bytes) for case in cases]
    submissions = (
        get_entrant_program(entrant, course, data_file_names)
        for entrant in entrants
        if entrant.program
    )
    return replace_cases(suites, mark_input_files(engine, reference, cases, submissions))


def check_reference_consensus(
    course: Course,
    cases: Sequence[Case],
    program_results: Mapping[str, ProgramResult],
    entrants: Sequence[Entrant] = (),
) -> list[Case]:
    """Return the updated cases that need a ruling or a review, given all the programs' verdicts."""
    references = get_reference_programs(course, entrants) if entrants else {}
    return ReferenceConsensus(course, entrants, cases, program_results).compute_case_updates(
        list(references.values())
    )


def get_reference_programs(
    course: Course, entrants: Sequence[Entrant], data_file_names: frozenset[str] = frozenset()
) -> dict[str, ProgramSource]:
    """Return the programs that the setting `reference` names, keyed by name."""
    staff = {entrant.name: entrant for entrant in entrants if entrant.is_staff and entrant.program}
    for name in course.settings.reference:
        if name not in staff:
            raise UsageError(f"reference: the class has no staff program named {name}")
    return {
        n: get_entrant_program(staff[n], course, data_file_names) for n in course.settings.reference
    }


def reject_invalid_cases(
    course: Course, engine: Engine, validator: InputValidator, cases: Sequence[Case]
) -> Iterator[Case]:
    """Yield the cases that `validator` rejects, marked as unfair."""
    inputs = [replace(c, input=replace(c.input, args=validator.get_args(c))) for c in cases]
    run = engine.run_per_case("Validating", validator.program, inputs)
    observations = require_observations(validator.title, run, inputs, engine.execution_config)
    for case, observed in zip(cases, observations, strict=True):
        has_exited = observed.termination is TerminationReason.EXITED
        if not (has_exited and observed.status in validator.accept_statuses):
            # A traceback's last line gives the reason; earlier lines may quote the validator.
            stdout_lines, stderr_lines = (
                text.strip().splitlines() for text in (observed.output, observed.stderr)
            )
            # Checktestdata gives the reason first, then the input's line with a caret under it.
            has_caret = bool(stderr_lines) and not stderr_lines[-1].strip(" ^~")
            message_lines = stdout_lines[:1] or stderr_lines[0 if has_caret else -1 :]
            reason = message_lines[0][:200] if message_lines else "the validator rejects it"
            doubt = f"rejected by {validator.title} ({observed.describe()}): {reason}"
            if course.package and course.package.is_package_case(case):
                raise UsageError(f"the package's own case {case.file} is {doubt}")
            yield replace(case, status=Status.UNFAIR, reason=reason, doubt=doubt)


def assign_claimed_answers(
    cases: Sequence[Case], trusted_authors: Container[str]
) -> Iterator[Case]:
    """Yield each case with its claimed answer as the expected one, or marked as unanswered."""
    for case in cases:
        if case.suite not in trusted_authors:
            reason = "with no reference program, only the staff's answers can be trusted"
            yield replace(case, status=Status.UNANSWERED, reason=reason)
        elif case.claimed is None:
            yield mark_unanswered(case, "it has no expected output")
        else:
            yield replace(case, expected=case.claimed)
