"""Collect the observations of a course program: a reference, the validator or the checker."""

import os
from collections.abc import Sequence

from tournament.core.case import Case
from tournament.core.entrant import ENTRY_POINT
from tournament.core.errors import Fault, UsageError
from tournament.core.observation import Observation, TerminationReason
from tournament.core.stderr.parser import parse_stderr
from tournament.core.stderr.symptom import StderrSymptom
from tournament.engine.engine import ProgramRun
from tournament.engine.probes import PROBE_COUNT
from tournament.grading.judging import infrastructure
from tournament.process.execution_config import ExecutionConfig
from tournament.process.infrastructure_errors import EXEC_FAILURE_STATUSES


def require_observations(
    program_label: str, run: ProgramRun, cases: Sequence[Case], execution_config: ExecutionConfig
) -> list[Observation]:
    """Return one observation per case.

    Raises Fault or UsageError, naming `program_label`, if the program is unusable, because the
    tournament cannot continue without it.
    """
    if run.fault:
        raise Fault(f"{program_label} could not be run: {run.fault}")
    infrastructure.raise_on_infrastructure_error(program_label, run, cases, execution_config)
    observations = [observed for _, observed in sorted(dict(run.iter_observations()).items())]
    if observations and all(
        observation.termination is TerminationReason.NOT_BUILT for observation in observations
    ):
        raise UsageError(f"{program_label} does not build:\n{run.build_log}")
    if observations and all(map(_has_failed_to_start, observations, cases, strict=True)):
        first, program_config = observations[0], run.program.program_config
        cause = first.stderr.strip()[-300:] or os.strerror(first.status)
        command, directory = (
            program_config.run_command or f"./{ENTRY_POINT}",
            program_config.working_directory or "its root directory",
        )
        raise UsageError(
            f"{program_label} could not be started by `{command}` in {directory}: {cause}"
        )
    # If all cases come from one suite, they may all time out, and only that author loses points.
    has_timed_out = run.global_failure and all(
        observation.termination is TerminationReason.TIME for observation in observations
    )
    if has_timed_out and len({case.suite for case in cases}) > 1:
        raise UsageError(
            f"{program_label} timed out on each of {PROBE_COUNT} cases, from several suites"
        )
    return observations


def _has_failed_to_start(observed: Observation, case: Case) -> bool:
    """Return whether the launch failed to start. Status 127 is no proof: a case may expect it.

    Nor is a message that echoes `case`, which for the checker holds a student's output.
    """
    if observed.termination is TerminationReason.NOT_STARTED:
        return True
    if observed.output or not observed.stderr or not observed.status:
        return False
    return observed.status in EXEC_FAILURE_STATUSES or parse_stderr(
        observed.stderr, case
    ).has_symptom(StderrSymptom.MISSING_PROGRAM)
