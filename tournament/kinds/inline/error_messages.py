"""Dragon-Runner's lenient comparison of error messages, which lets compilers word their own."""

import re

# A compiler may detect these at compile time or at run time, so their line is not compared.
_RUNTIME_ERROR_NAMES = ("SizeError", "IndexError", "MathError", "StrideError")
_ERROR_WITHOUT_LINE = "MainError"  # a missing main procedure has no line
_ERROR_NAME = re.compile(r"\b\w+Error", re.IGNORECASE)
_LINE_NUMBER = re.compile(r"on\s+line\s+(\d+)", re.IGNORECASE)


def is_same_error(expected: str, actual: str) -> bool:
    """Return whether the message `actual` reports the error that `expected` describes."""
    if any(name in actual for name in _RUNTIME_ERROR_NAMES):
        expected_name = next((name for name in _RUNTIME_ERROR_NAMES if name in expected), None)
        return expected_name is not None and expected_name in actual
    expected_match, actual_match = map(_ERROR_NAME.search, (expected, actual))
    if not (expected_match and actual_match):
        return False
    if expected_match[0] == actual_match[0] == _ERROR_WITHOUT_LINE:
        return True
    expected_line, actual_line = map(_LINE_NUMBER.search, (expected, actual))
    return bool(expected_line and actual_line and expected_line[1] == actual_line[1])
