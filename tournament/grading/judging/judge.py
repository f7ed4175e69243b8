"""The only source of verdicts, shared by a tournament, `check`, `testing` and `pvcheck`."""

import signal
from collections.abc import Iterator
from dataclasses import replace

from tournament.core.case import Case
from tournament.core.kind import ExitPolicy, Kind
from tournament.core.observation import Observation, TerminationReason
from tournament.core.stderr.symptom import StderrSymptom
from tournament.core.text import decode_output, is_binary
from tournament.core.verdict import Verdict
from tournament.engine.delivery import get_delivery_strategy
lazy from tournament.core.comparison import Comparison, quote_text
lazy from tournament.core.stderr.parser import parse_stderr
lazy from tournament.grading.judging.checker_protocol import parse_decision

_VERDICT_BY_TERMINATION = {
    TerminationReason.NOT_BUILT: Verdict.NOT_BUILT,
    TerminationReason.NOT_STARTED: Verdict.NOT_STARTED,
    TerminationReason.TIME: Verdict.TIMEOUT,
    TerminationReason.OUTPUT: Verdict.BAD_OUTPUT,
    TerminationReason.MEMORY: Verdict.OVER_LIMIT,
    TerminationReason.DISK: Verdict.OVER_LIMIT,
    TerminationReason.PROCESSES: Verdict.OVER_LIMIT,
}
# A wrapper script reports that a signal killed its child as exit status 128 + the signal number.
_SIGNAL_STATUSES = {
    128 + getattr(signal, f"SIG{name}") for name in "ILL TRAP ABRT BUS FPE KILL SEGV SYS".split()
}
_SHELL_START_FAILURE_STATUSES = (126, 127)
_MAX_REPORTED_FILES = 5


def judge_observation(
    kind: Kind, case: Case, observed: Observation, accepted: bool | None = None
) -> Verdict:
    """Return the verdict for `observed` on `case`.

    `accepted`, unless None, is a checker's decision, and replaces the kind's output comparison.
    """
    if failure := get_execution_failure(kind, case, observed):
        return failure
    if is_expected_error(kind, case.expected, observed):
        return Verdict.PASS
    if observed.interactor:
        accepted = parse_decision(observed.interactor).is_accepted
    elif accepted is None:
        accepted = kind.bind_case(case).accepts(case.expected or "", observed.output)
    is_correct = accepted and case.exit_status in (None, observed.status)
    if is_correct and not (case.expected_files and any(find_wrong_files(kind, case, observed))):
        return Verdict.PASS
    if case.exit_status is not None or kind.exit_policy is ExitPolicy.ANY:
        has_crashed = case.exit_status is not None and has_exited_by_exception(case, observed)
        return Verdict.CRASH if has_crashed else Verdict.WRONG
    return get_termination_verdict(observed) or Verdict.WRONG


def get_execution_failure(kind: Kind, case: Case, observed: Observation) -> Verdict | None:
    """Return the failure verdict that applies even to a correct answer, or None if none does."""
    failure = get_termination_verdict(observed)
    framing_verdict = get_delivery_strategy(kind).judge_framing(observed)
    if framing_verdict is Verdict.PASS:
        # A shared launch's stderr may refer to any of its cases, so it never invalidates an answer.
        return (
            None
            if not failure or _is_termination_tolerated(kind.exit_policy, observed)
            else failure
        )
    if observed.termination is not TerminationReason.EXITED and not _is_termination_tolerated(
        kind.exit_policy, observed
    ):
        return failure
    if (
        observed.stderr
        and (failure or framing_verdict is None)
        and parse_stderr(observed.stderr, case).memory_report
    ):
        return Verdict.MEMORY_ERROR
    if framing_verdict is not None:
        return failure or framing_verdict
    if (is_accepted_error := is_expected_error(kind, case.expected, observed)) is not None:
        return None if is_accepted_error else failure
    # A program that never ran must not pass a case that expects empty output or that exit status.
    if observed.stderr and not observed.output:
        if parse_stderr(observed.stderr, case).has_symptom(StderrSymptom.MISSING_PROGRAM):
            return Verdict.NOT_STARTED
        if parse_stderr(observed.stderr, case).has_symptom(StderrSymptom.LOAD_ERROR):
            return Verdict.CRASH
        if not case.exit_status and has_exited_by_exception(case, observed):
            return Verdict.CRASH
    if failure is None or observed.status == case.exit_status:
        return None
    policy = kind.exit_policy if case.exit_status is None else ExitPolicy.ANY_STATUS
    return None if _is_termination_tolerated(policy, observed) else failure


def is_expected_error(kind: Kind, expected: str | None, observed: Observation) -> bool | None:
    """Return whether `observed` reports the `expected` error, or None if its stdout decides."""
    if observed.termination is not TerminationReason.EXITED or not observed.status:
        return None
    return kind.accepts_error(expected or "", observed)


def get_termination_verdict(observed: Observation) -> Verdict | None:
    """Return the verdict implied by the termination alone, or None for exit status 0."""
    if observed.termination is not TerminationReason.EXITED:
        return _VERDICT_BY_TERMINATION[observed.termination]
    if not observed.status:
        return None
    return Verdict.NOT_STARTED if _is_start_failure(observed) else Verdict.CRASH


def with_claimed_answer(case: Case) -> Case:
    """Return `case` with the author's claimed answer and files as the expected ones."""
    return replace(case, expected=case.claimed, expected_files=case.claimed_files)


def has_exited_by_exception(case: Case, observed: Observation) -> bool:
    """Return whether a nonzero exit status came from an uncaught exception."""
    return bool(observed.status) and parse_stderr(observed.stderr, case).has_symptom(
        StderrSymptom.UNCAUGHT_EXCEPTION
    )


def describe_differences(kind: Kind, case: Case, observed: Observation) -> list[str]:
    """Return lines that describe the wrong output, exit status and files to a program's author."""
    if observed.failure_details and observed.failure_details.differences is not None:
        return list(observed.failure_details.differences)
    expected, kind = case.expected or "", kind.bind_case(case)
    is_correct = kind.accepts(expected, observed.output)
    lines = [] if is_correct else kind.difference(expected, observed.output)
    return [*lines, *describe_status_and_file_differences(kind, case, observed)]


def describe_status_and_file_differences(
    kind: Kind, case: Case, observed: Observation
) -> Iterator[str]:
    """Yield lines that describe a wrong exit status and wrong files."""
    if (
        case.exit_status not in (None, observed.status)
        and observed.termination is TerminationReason.EXITED
    ):
        yield f"expected exit status {case.exit_status}, got {observed.describe()}"
    expected, written_files = dict(case.expected_files), dict(observed.files)
    for name in list(find_wrong_files(kind, case, observed))[:_MAX_REPORTED_FILES]:
        if name not in written_files:
            yield f"it did not write the file {quote_text(name)}"
            continue
        texts = decode_output(expected[name]), decode_output(written_files[name])
        if is_binary(expected[name]):
            lines = Comparison("exact").describe_difference(*texts)[:1]
        else:
            lines = kind.difference(*texts) or ["it differs"]
        yield from (f"in the file {quote_text(name)}: {lines[0]}", *lines[1:])


def find_wrong_files(kind: Kind, case: Case, observed: Observation) -> Iterator[str]:
    """Yield the names of the expected files that are missing or have the wrong content."""
    written_files = dict(observed.files)
    for name, content in case.expected_files:
        if content != written_files.get(name) and (
            name not in written_files
            or is_binary(content)
            or not kind.accepts(decode_output(content), decode_output(written_files[name]))
        ):
            yield name


def _is_start_failure(observed: Observation) -> bool:
    return not observed.output and (
        observed.status in _SHELL_START_FAILURE_STATUSES
        or parse_stderr(observed.stderr).has_symptom(StderrSymptom.MISSING_PROGRAM)
    )


def _is_termination_tolerated(policy: ExitPolicy, observed: Observation) -> bool:
    """Return whether `policy` lets a correct answer pass despite this abnormal termination."""
    if policy is ExitPolicy.ANY:
        return observed.termination in (TerminationReason.EXITED, TerminationReason.TIME)
    if policy is ExitPolicy.ZERO or observed.termination is not TerminationReason.EXITED:
        return False
    if observed.status < 0 or observed.status in _SIGNAL_STATUSES:
        return False
    return bool(observed.output) or observed.status not in _SHELL_START_FAILURE_STATUSES
