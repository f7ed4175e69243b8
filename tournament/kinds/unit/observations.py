"""Convert a driver's results to observations."""

import re
from collections.abc import Mapping

from tournament.core.observation import Observation, TerminationReason
from tournament.core.unit_test import ASSERTION_SUMMARY, PASSED, UnitFailure, UnitSuite
from tournament.kinds.unit.protocol import FailureEvent, Transcript

PASSING_OBSERVATION = Observation(PASSED)
_MAX_TEXT_LENGTH = 200
_SUMMARY_BY_CATEGORY = {
    "assertion": ASSERTION_SUMMARY,
    "exception": "raises {name}",
    "missing": "lacks {name}, or has it with another signature",
    "forbidden": "makes the test use {name}",
    "skipped": "skips the test",
    "tampered": "changes the test framework",
    "absent": "keeps the test from being collected",
}
# Python has no fixed order of operands, so a literal on the left is taken as the expected value.
_STARTS_WITH_EXPECTED = re.compile(r"""(assert |self\.\w*Equal\()\s*([-\d"'[{]|exp|True|False)""")


def observe_suite(suite: UnitSuite, transcript: Transcript) -> dict[int | str, Observation]:
    """Return observations by test index, then by test file, then under "" for all other tests."""
    observations: dict[int | str, Observation] = {}
    is_confirmed = bool(transcript.list_fields("canary-failed"))
    tampered = build_observation(FailureEvent("tampered"), {})
    for result in transcript.results:
        observed = build_observation(result.failure, suite.files)
        observations[result.index] = observed if result.failure or is_confirmed else tampered
    for path, *fields in transcript.list_texts("load-error"):
        failure = FailureEvent(*fields[: len(FailureEvent._fields)] or ["absent"])
        observations[path] = build_observation(failure, suite.files)
        observations.setdefault("", observations[path])
    if transcript.abort:
        observations[""] = build_observation(transcript.abort, {})
    return {"": build_observation(FailureEvent("absent"), {})} | observations


def build_observation(
    failure: FailureEvent | Observation | None, files: Mapping[str, bytes]
) -> Observation:
    """Return the observation of a test. `files` has the sources that `failure` refers to."""
    if failure is None:
        return PASSING_OBSERVATION
    if isinstance(failure, Observation):
        if failure.termination is TerminationReason.EXITED:
            return Observation(f"ends the process ({failure.describe()})")
        return failure._replace(output="")
    template = _SUMMARY_BY_CATEGORY.get(failure.category, "fails")
    statement = _get_source_line(files.get(failure.path, b""), failure.line)
    values = [failure.expected, failure.actual]
    if failure.path.endswith(".py") and _STARTS_WITH_EXPECTED.match(statement):
        values.reverse()
    parts = (template.format(name=failure.name), statement, *values)
    public_failure = UnitFailure(*(part[:_MAX_TEXT_LENGTH] for part in parts))
    message = " ".join(failure.message.split())
    return Observation(public_failure.format_output(), stderr=f"{message}\n{failure.frames}")


def _get_source_line(content: bytes, line_text: str) -> str:
    line = int(line_text) if line_text.isdecimal() and len(line_text) < 10 else 0
    lines = content.split(b"\n", line)
    return lines[line - 1].decode(errors="replace").strip() if 0 < line <= len(lines) else ""
