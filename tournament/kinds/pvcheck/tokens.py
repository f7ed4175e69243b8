"""Compare whitespace-separated tokens. The expected token determines the comparison rule."""

import re
from itertools import zip_longest

# A rule is TEXT, INTEGER, or a number of decimal places (>= 0).
TEXT = -2
INTEGER = -1

_INTEGER = re.compile(r"([+-]?)([0-9]+)")
_DECIMAL = re.compile(r"[+-]?[0-9]+\.([0-9]*)")
_NUMBER = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")

NormalizedToken = str | float | None


def infer_rule(expected: str) -> int:
    if decimal := _DECIMAL.fullmatch(expected):
        return len(decimal[1])
    return INTEGER if _INTEGER.fullmatch(expected) else TEXT


def normalize_token(token: str, rule: int) -> NormalizedToken:
    """Return `token` normalized under `rule`, or None if it is invalid under that rule."""
    if rule == TEXT:
        return token
    if rule != INTEGER:
        return round(float(token), rule) if _NUMBER.fullmatch(token) else None
    if integer := _INTEGER.fullmatch(token):  # not converted: `int` limits the digit count
        digits = integer[2].lstrip("0")
        return f"-{digits}" if digits and integer[1] == "-" else digits
    return None


def is_token_match(expected: str, actual: str) -> bool:
    if expected == actual:
        return True
    rule = infer_rule(expected)
    return normalize_token(expected, rule) == normalize_token(actual, rule)


def compute_line_difference(expected: str, actual: str) -> float:
    """Return the fraction of token positions at which `expected` and `actual` do not match."""
    if expected == actual:
        return 0.0
    pairs = list(zip_longest(expected.split(), actual.split(), fillvalue=""))
    return sum(not is_token_match(*pair) for pair in pairs) / len(pairs)
