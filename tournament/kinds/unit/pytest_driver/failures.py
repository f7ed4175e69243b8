"""Convert an exception to the fields of a failure event."""

from __future__ import annotations

import re
import traceback
import unittest

import pytest

from .compiler import SUITE_PREFIX
from .guards import Guards, InterfaceError
from .program import PROGRAM_PREFIX

_MAX_VALUE_LENGTH = 200
_MAX_FRAMES = 5
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_EQUALITY_METHOD = re.compile(r"assert(Equal|AlmostEqual|Is|(List|Tuple|Dict|Set|Count)Equal)")
_EXPECTED_BY_METHOD = {"assertTrue": "True", "assertFalse": "False", "assertIsNone": "None"}


def format_value(value: object) -> str:
    try:
        return _ADDRESS.sub("", repr(value)[:_MAX_VALUE_LENGTH])
    except Exception:
        return f"<{type(value).__name__}>"


def find_missing_name(error: BaseException, guards: Guards) -> str:
    """Return the name in the interface whose absence raised `error` in a test's code, or ""."""
    if isinstance(error, AttributeError) and not guards.is_program_object(
        getattr(error, "obj", None)
    ):
        return ""
    return (getattr(error, "name", "") or "") * isinstance(error, (AttributeError, NameError))


def describe_error(error: BaseException, guards: Guards) -> list[object]:
    """Return the fields of `protocol.FailureEvent`."""
    frames = list(traceback.walk_tb(error.__traceback__))
    test_frames, program_frames = (
        [
            (frame.f_code.co_filename[len(prefix) :], line, frame.f_code.co_name)
            for frame, line in frames
            if frame.f_code.co_filename.startswith(prefix)
        ]
        for prefix in (SUITE_PREFIX, PROGRAM_PREFIX)
    )
    path, line, _ = test_frames[-1] if test_frames else ("", 0, "")
    category, name, expected, actual = "exception", type(error).__name__, "", ""
    if isinstance(error, InterfaceError):
        category, name = error.category, error.name
    elif program_frames:
        pass
    elif isinstance(error, (unittest.SkipTest, pytest.skip.Exception, pytest.xfail.Exception)):
        category = "skipped"
    elif missing_name := find_missing_name(error, guards):
        category, name = "missing", missing_name
    elif isinstance(error, (AssertionError, pytest.fail.Exception)):
        category = "assertion"
        if guards.operands and guards.operands[0] == line:
            actual, expected = map(format_value, guards.operands[1:])
        for frame, _ in reversed(frames):
            method, code = frame.f_code.co_name, frame.f_code
            arguments = (frame.f_locals.get(variable) for variable in code.co_varnames[1:3])
            if _EQUALITY_METHOD.fullmatch(method) and "unittest" in code.co_filename:
                actual, expected = map(format_value, arguments)
            elif method in _EXPECTED_BY_METHOD:
                actual, expected = format_value(next(arguments)), _EXPECTED_BY_METHOD[method]
        if match := re.match(r"(\w+) not raised|DID NOT RAISE (?:<class ')?([\w.]+)", str(error)):
            expected, actual = match[1] or match[2], "no exception"
    try:
        message = _ADDRESS.sub("", str(error)[:_MAX_VALUE_LENGTH])
    except Exception:
        message = ""
    frame_lines = (f"{p}:{n} in {function}" for p, n, function in program_frames[-_MAX_FRAMES:])
    return [category, name, path, line, expected, actual, message, "\n".join(frame_lines)]
