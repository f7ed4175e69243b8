"""Classify the failure of a unit test by exception, assertion and the program's own frame."""

import re

from tournament.core.observation import Observation
from tournament.core.unit_test import ASSERTION_SUMMARY, UnitFailure

_CALLED_NAME = re.compile(r"(\w+)\s*\(")
_STRING = re.compile(r""""[^"]*"|'[^']*'""")
_FRAMEWORK_NAME = re.compile(r"assert|approx$|raises$|is[A-Z]\w*To$|is(True|False|Null)$|len$")


def classify_unit_failure(observed: Observation) -> tuple[str, str]:
    """Return text that completes "It ...", and the program's innermost frame or ""."""
    if not observed.output:
        return f"was {observed.describe()}", ""
    failure = UnitFailure.parse_output(observed.output)
    if failure.summary != ASSERTION_SUMMARY:
        _, *frames = observed.stderr.rstrip("\n").split("\n")
        return failure.summary, frames[-1] if frames else ""
    if failure.actual == "no exception":
        return f"does not raise {failure.expected}", ""
    # Assertions on the same calls are grouped, whatever their values.
    names = _CALLED_NAME.findall(_STRING.sub("", failure.assertion))
    calls = sorted({f"{name}()" for name in names if not _FRAMEWORK_NAME.match(name)})
    return f"{failure.summary} on {', '.join(calls)}" if calls else failure.summary, ""
