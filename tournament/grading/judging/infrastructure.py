"""Detect failures caused by the sandbox or the machine, which are not charged to any entrant."""

import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from tournament.core.case import Case
from tournament.core.entrant import Entrant
from tournament.core.errors import Fault
from tournament.core.observation import Observation
from tournament.core.verdict import Verdict
from tournament.course.course import Course
from tournament.course.programs import ProgramSource, get_entrant_program
from tournament.engine.engine import ProgramRun
from tournament.grading.results import ProgramResult
from tournament.process import infrastructure_errors
from tournament.process.execution_config import ExecutionConfig

_DOCTOR_HINT = "`tournament doctor` checks this machine"
_WRONG_ANSWER = Observation()


def mark_infrastructure_errors(
    entrant: Entrant,
    program_result: ProgramResult,
    cases: Sequence[Case],
    course: Course,
    execution_config: ExecutionConfig,
) -> ProgramResult:
    """Return `program_result` with failures caused by infrastructure errors marked as unjudged.

    Returns it unchanged if the instructor has set `at_fault` for `entrant`.
    """
    entrant_settings = course.settings.entrants.get(entrant.name)
    failed_indexes = program_result.failed_indexes.tolist()
    if not failed_indexes or (entrant_settings and entrant_settings.at_fault):
        return program_result
    passes_any_case = bool((program_result.verdicts == Verdict.PASS).any())
    program = get_entrant_program(entrant, course)
    diagnose_failure = _make_error_detector(
        program, program_result.build_log, passes_any_case, execution_config
    )
    errors_by_index = {
        i: error_message
        for i in failed_indexes
        if (error_message := diagnose_failure(program_result.observations[i], cases[i]))
    }
    if not errors_by_index:
        return program_result
    verdicts = np.array(program_result.verdicts)
    verdicts[list(errors_by_index)] = Verdict.UNJUDGED
    fault = (
        f"{next(iter(errors_by_index.values()))}. {_DOCTOR_HINT}. To rule that the program is to "
        f"blame, set "
        "at_fault = true under [entrants.NAME]"
    )
    program_result = replace(program_result, verdicts=verdicts, fault=program_result.fault or fault)
    if program_result.global_failure or len(errors_by_index) == len(
        failed_indexes
    ):  # the notes on its failures no longer apply
        return replace(program_result, global_failure="", notes=(), advice=())
    return program_result


def raise_on_infrastructure_error(
    program_label: str, run: ProgramRun, cases: Sequence[Case], execution_config: ExecutionConfig
) -> None:
    """Raise Fault if a course program, which grading requires, hit an infrastructure error."""
    diagnose_failure = _make_error_detector(run.program, run.build_log, False, execution_config)
    for index, observed in run.iter_observations():
        if not observed.ok and (error_message := diagnose_failure(observed, cases[index])):
            raise Fault(f"{program_label} could not be run: {error_message}. {_DOCTOR_HINT}")


def _make_error_detector(
    program: ProgramSource, build_log: str, passes_any_case: bool, execution_config: ExecutionConfig
) -> Callable[[Observation, Case], str | None]:
    """Return a function that describes a failure's infrastructure error, or returns None."""
    machine = execution_config.machine

    @functools.cache
    def matches_source(pattern: re.Pattern[bytes]) -> bool:
        return infrastructure_errors.search_program_source(
            program.program_config, program.build_bundle(), pattern
        )

    @functools.lru_cache(256)
    def diagnose_cached(observed: Observation, case: Case | None) -> str | None:
        failure = infrastructure_errors.FailureEvidence(
            observed, matches_source, build_log, passes_any_case, case
        )
        return (
            infrastructure_errors.diagnose_failure(failure, machine, execution_config)
            if machine
            else None
        )

    def diagnose_failure(observed: Observation, case: Case) -> str | None:
        if observed.ok and not observed.stderr:  # most failures: they share one cache entry
            return diagnose_cached(_WRONG_ANSWER, None)
        return diagnose_cached(observed, None) and diagnose_cached(observed, case)

    return diagnose_failure
