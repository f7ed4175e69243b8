"""Decide from its first run whether a test can count, and tell its author why not."""

from collections.abc import Mapping

from tournament.core.case import Case, Status
from tournament.core.observation import Observation, TerminationReason
from tournament.grading.vetting.references import mark_unanswered
from tournament.grading.vetting.suites import exclude_case
from tournament.kinds.unit.delivery import MAX_DISCOVERY_ABORTS
from tournament.kinds.unit.kind import UnitTestKind
from tournament.kinds.unit.observations import build_observation
from tournament.kinds.unit.protocol import (
    MAX_TESTS,
    TOO_MANY_TESTS,
    FailureEvent,
    Transcript,
)

# A student's test gets this share of the timeout on the reference. One that needed nearly all of
# it would fail any program that is slightly slower.
REFERENCE_TIME_SHARE = 0.25
_TOO_MANY_TESTS_MESSAGE = f"a suite may have {MAX_TESTS:,} tests, counting each parameter"


def apply_discovery_result(
    case: Case,
    failure: FailureEvent | Observation | None,
    files: Mapping[str, bytes],
    kind: UnitTestKind,
    is_on_reference: bool,
    is_staff: bool,
) -> Case:
    """Return `case`, excluded if `failure` shows that it can't be scored. `files` is its suite."""
    if isinstance(failure, Observation) and failure.output == TOO_MANY_TESTS:
        return exclude_case(case, Status.SURPLUS, _TOO_MANY_TESTS_MESSAGE)
    category = failure.category if isinstance(failure, FailureEvent) else ""
    if isinstance(failure, FailureEvent) and (
        category in ("forbidden", "skipped", "uncompiled")
        or (category == "missing" and is_on_reference)
    ):
        return exclude_case(case, Status.UNFAIR, describe_error(failure))
    if not (failure and is_on_reference):
        return case
    observed = build_observation(failure, files)
    if observed.termination is TerminationReason.TIME and not is_staff:
        reason = f"it needs over {REFERENCE_TIME_SHARE:.0%} of the time limit on the reference"
        return mark_unanswered(case, reason)
    reason = f"the reference {kind.describe_reference_failure(observed)}"
    return mark_unanswered(case, reason, "; ".join(observed.output.split("\n")[1:]))


def describe_error(failure: FailureEvent) -> str:
    """Return what the author of a test is told about `failure`."""
    match failure.category:
        case "missing":
            return f"it uses {failure.name}, which is not in the interface"
        case "forbidden":
            return f"it uses {failure.name}, which can tell programs apart without testing them"
        case "uncompiled":
            return f"it does not compile against the reference: {failure.name}"
        case "skipped":
            return "it is skipped, or expected to fail"
    # A message that the reference raised could reveal its source.
    return f"{failure.name}: {failure.message}" if not failure.frames else failure.name


def describe_abort(transcript: Transcript) -> str:
    assert transcript.abort
    if transcript.abort.output == TOO_MANY_TESTS:
        return _TOO_MANY_TESTS_MESSAGE
    if transcript.results:
        return f"over {MAX_DISCOVERY_ABORTS} tests exceed a limit or end the process"
    if transcript.abort.termination is TerminationReason.TIME:
        return "stopped at the time limit before the first test; is there an endless loop?"
    return f"the process ended ({transcript.abort.describe()})"
