"""The package format's default output validator, which compares tokens."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Self

from tournament.core.comparison import quote_text
from tournament.core.text import decode_output, encode_output

_FLOAT = re.compile(rb"[+-]?(\d++\.?\d*+|\.\d++)([Ee][+-]?\d++)?")
_TOKEN = re.compile(rb"\S+")
_TOKEN_OR_WHITESPACE = re.compile(rb"\S+|\s+")
_FIELD_BY_FLAG = {
    "case_sensitive": "is_case_sensitive",
    "space_change_sensitive": "is_space_sensitive",
}
_FIELDS_BY_TOLERANCE = {
    "float_absolute_tolerance": ["absolute_tolerance"],
    "float_relative_tolerance": ["relative_tolerance"],
    "float_tolerance": ["absolute_tolerance", "relative_tolerance"],
}


@dataclass(frozen=True)
class DefaultValidator:
    is_case_sensitive: bool = False
    is_space_sensitive: bool = False
    absolute_tolerance: float | None = None
    relative_tolerance: float | None = None

    @classmethod
    def parse_args(cls, args: Sequence[str]) -> Self:
        """Return the validator that `args` configure. Raise ValueError if they are invalid."""
        fields: dict[str, Any] = {}
        remaining_args = iter(args)
        for name in remaining_args:
            if name in _FIELD_BY_FLAG:
                fields[_FIELD_BY_FLAG[name]] = True
            elif name in _FIELDS_BY_TOLERANCE:
                text = next(remaining_args, "")
                tolerance = _parse_float(encode_output(text))
                if tolerance is None or tolerance < 0:
                    raise ValueError(f"{name} must be followed by a number >= 0, got {text!r}")
                fields |= dict.fromkeys(_FIELDS_BY_TOLERANCE[name], tolerance)
            else:
                raise ValueError(f"the default output validator has no option {name!r}")
        return cls(**fields)

    def accepts(self, expected: str, output: str) -> bool:
        if expected == output:
            return True
        expected_tokens, actual_tokens = map(self._split_tokens, (expected, output))
        return len(expected_tokens) == len(actual_tokens) and (
            expected_tokens == actual_tokens
            or all(map(self._accepts_token, expected_tokens, actual_tokens, strict=True))
        )

    def describe_difference(self, expected: str, output: str) -> list[str]:
        """Return a line that locates the first wrong token of `output`, or [] if there is none."""
        pattern = _TOKEN_OR_WHITESPACE if self.is_space_sensitive else _TOKEN
        content = encode_output(output)
        for expected_match, actual_match in zip_longest(
            pattern.finditer(encode_output(expected)), pattern.finditer(content)
        ):
            if not (
                expected_match
                and actual_match
                and self._accepts_token(expected_match[0], actual_match[0])
            ):
                offset = actual_match.start() if actual_match else len(content.rstrip())
                line_number = content.count(b"\n", 0, offset) + 1
                expected_text, actual_text = (
                    quote_text(decode_output(match[0])) if match else "the end of the output"
                    for match in (expected_match, actual_match)
                )
                return [f"line {line_number}: expected {expected_text}, got {actual_text}"]
        return []

    def _split_tokens(self, text: str) -> list[bytes]:
        """Split as bytes, for which only ASCII characters are whitespace or have a case."""
        content = encode_output(text)
        return _TOKEN_OR_WHITESPACE.findall(content) if self.is_space_sensitive else content.split()

    def _accepts_token(self, expected: bytes, actual: bytes) -> bool:
        if expected == actual:
            return True
        has_tolerance = (self.absolute_tolerance, self.relative_tolerance) != (None, None)
        if has_tolerance and (expected_value := _parse_float(expected)) is not None:
            actual_value = _parse_float(actual)
            return actual_value is not None and abs(actual_value - expected_value) <= max(
                self.absolute_tolerance or 0, (self.relative_tolerance or 0) * abs(expected_value)
            )
        return not self.is_case_sensitive and expected.lower() == actual.lower()


def _parse_float(token: bytes) -> float | None:
    """Return the value of `token` if it is a finite decimal number, or else None."""
    return value if _FLOAT.fullmatch(token) and math.isfinite(value := float(token)) else None
