"""Compare sequences of JSON values, ignoring key order and whitespace."""

import json
import math
import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import zip_longest
from typing import Any, NoReturn

from tournament.core.comparison.numbers import format_error_note, is_within_tolerance
from tournament.core.comparison.text import CONTEXT_LENGTH, format_inline, quote_text

_WHITESPACE = re.compile(r"[ \t\r\n]*")
_UNSEPARATED_TOKENS = re.compile(r"[\w.+-]{2}")
_MAX_PATH_SEGMENTS = 12
_ABSENT = object()

# A linked list: the path of a value's parent, and the value's key or index.
_JsonPath = tuple["_JsonPath | None", str | int]


class _InvalidJsonError(ValueError):
    pass


def get_parse_error(text: str) -> str:
    """Return why `text` is not a sequence of JSON values, or "" if it parses."""
    try:
        _parse_values(text)
    except _InvalidJsonError as error:
        return str(error)
    return ""


def describe_difference(expected: str, output: str, tolerance: float | None) -> list[str]:
    """Return one line that describes the first difference, or [] if the values are equal."""
    expected_values = _parse_values(expected)
    try:
        actual_values = _parse_values(output)
    except _InvalidJsonError as error:
        return [f"the output is {error}"]
    # Use an explicit stack: the parser accepts nesting deeper than Python's recursion limit.
    stack = [_iter_child_pairs(None, expected_values, actual_values)]
    while stack:
        for path, expected_value, actual_value in stack[-1]:
            if type(expected_value) is type(actual_value) and isinstance(
                expected_value, list | dict
            ):
                stack.append(_iter_child_pairs(path, expected_value, actual_value))
                break
            if type(expected_value) is not type(actual_value) or not (
                is_within_tolerance(expected_value, actual_value, tolerance)
                if isinstance(expected_value, Decimal)
                else expected_value == actual_value
            ):
                location = _format_path(
                    path, has_multiple_values=max(len(expected_values), len(actual_values)) > 1
                )
                note = format_error_note(
                    _as_number(expected_value), _as_number(actual_value), tolerance
                )
                return [
                    f"at {location}: expected {_format_value(expected_value)}, got "
                    f"{_format_value(actual_value)}{note}"
                ]
        else:
            stack.pop()
    return []


def _iter_child_pairs(
    path: _JsonPath | None, expected: Any, actual: Any
) -> Iterator[tuple[_JsonPath, Any, Any]]:
    """Yield (path, expected, actual) for each key or index. A missing value is `_ABSENT`."""
    if isinstance(expected, dict):
        return (
            ((path, k), expected.get(k, _ABSENT), actual.get(k, _ABSENT)) for k in expected | actual
        )
    pairs = enumerate(zip_longest(expected, actual, fillvalue=_ABSENT))
    return (
        ((path, index), expected_item, actual_item) for index, (expected_item, actual_item) in pairs
    )


def _reject_number(token: str) -> NoReturn:
    raise _InvalidJsonError(f"not JSON: {quote_text(token)} is no number that JSON can hold")


def _parse_float(token: str) -> Decimal:
    """Parse `token` at double precision, as JSON parsers do: 0.10000000000000001 equals 0.1."""
    return Decimal(str(float(token))) if math.isfinite(float(token)) else _reject_number(token)


_DECODER = json.JSONDecoder(
    parse_float=_parse_float, parse_int=Decimal, parse_constant=_reject_number
)


@lru_cache(maxsize=2)  # an answer is parsed once for validation, and again for comparison
def _parse_values(text: str) -> list[Any]:
    values, offset = [], 0
    try:
        while (offset := _skip_whitespace(text, offset)) < len(text):
            value, offset = _DECODER.raw_decode(text, offset)
            if _UNSEPARATED_TOKENS.match(
                text, offset - 1
            ):  # otherwise 007 would parse as three values
                raise json.JSONDecodeError("Expecting a space between values", text, offset)
            values.append(value)
    except json.JSONDecodeError as error:
        location = f"line {error.lineno}, column {error.colno}"
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise _InvalidJsonError(f"not JSON at {location}: {cause[0].lower()}{cause[1:]}") from error
    except RecursionError as error:
        raise _InvalidJsonError("JSON that is nested too deeply to read") from error
    return values


def _skip_whitespace(text: str, offset: int) -> int:
    match = _WHITESPACE.match(text, offset)
    return match.end() if match else offset


def _as_number(value: object) -> Decimal | None:
    return value if isinstance(value, Decimal) else None


def _format_path(path: _JsonPath, has_multiple_values: bool) -> str:
    """Format `path` as in $.a[1], with the top-level value's number if there are several."""
    segments = []
    while path[0] is not None:
        path, key = path[0], path[1]
        is_name = isinstance(key, str) and key.isidentifier() and len(key) <= CONTEXT_LENGTH
        segments.append(f".{key}" if is_name else f"[{_format_value(key)}]")
    if len(segments) > _MAX_PATH_SEGMENTS:
        segments[_MAX_PATH_SEGMENTS // 2 : -_MAX_PATH_SEGMENTS // 2] = ["..."]
    formatted = "$" + "".join(reversed(segments))
    if not has_multiple_values:
        return formatted
    return f"{formatted} of value {int(path[1]) + 1}" if segments else f"value {int(path[1]) + 1}"


def _format_value(value: object) -> str:
    if value is _ABSENT:
        return "nothing"
    if isinstance(value, list | dict):
        return "an array" if isinstance(value, list) else "an object"
    text = str(value) if isinstance(value, Decimal) else json.dumps(value, ensure_ascii=False)
    return format_inline(text)
