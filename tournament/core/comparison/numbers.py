"""Compare numbers within a tolerance. Arithmetic is decimal, so 1.01 is within 0.01 of 1."""

import re
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal

_NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,9})?")
# A number inside a word. Digits in x1, ID-7, 1.2.3, 2027-01-09 and the 05 of 12:05 are text.
_EMBEDDED_NUMBER = re.compile(
    r"""(?<![\w.]) (
        [-+]? [0-9]*+ \. [0-9]++ (?:[eE][-+]?[0-9]{1,9})?+ (?![0-9]|\.[0-9])
        | (?<!\w-) [-+]? (?:0|[1-9][0-9]*+) (?:[eE][-+]?[0-9]{1,9})?+ (?!\w|[-.][0-9])
    )""",
    re.VERBOSE,
)
_ARITHMETIC = Context(prec=50, Emax=MAX_EMAX, Emin=MIN_EMIN, traps=[])


def split_numbers(word: str) -> tuple[tuple[str, ...], tuple[Decimal, ...]]:
    """Return the text around the numbers of `word`, and those numbers."""
    if _NUMBER.fullmatch(word):
        return ("", ""), (Decimal(word),)
    parts = _EMBEDDED_NUMBER.split(word)
    return tuple(parts[::2]), tuple(map(Decimal, parts[1::2]))


def compute_interval(expected: Decimal, tolerance: float | None) -> tuple[Decimal, Decimal]:
    """Return the range in which the absolute or the relative error is at most `tolerance`."""
    if not tolerance:
        return expected, expected
    max_error = _ARITHMETIC.multiply(Decimal(str(tolerance)), max(expected.copy_abs(), Decimal(1)))
    # `expected` may have more digits than the arithmetic's precision.
    return (
        min(expected, _ARITHMETIC.subtract(expected, max_error)),
        max(expected, _ARITHMETIC.add(expected, max_error)),
    )


def is_within_tolerance(expected: Decimal, actual: Decimal, tolerance: float | None) -> bool:
    if expected == actual:
        return True
    lower, upper = compute_interval(expected, tolerance)
    return lower <= actual <= upper


def format_error_note(
    expected: Decimal | None, actual: Decimal | None, tolerance: float | None
) -> str:
    """Return the error as a suffix for "expected X, got Y", or "" if an argument is None."""
    if expected is None or actual is None or tolerance is None:
        return ""
    error = _compute_absolute_error(expected, actual)
    relative = ""
    if expected.copy_abs() > 1:
        relative = f", or {float(_ARITHMETIC.divide(error, expected.copy_abs())):.3g} relative"
    return f": the error is {float(error):.3g}{relative}, and the tolerance {tolerance:g}"


def _compute_absolute_error(expected: Decimal, actual: Decimal) -> Decimal:
    return _ARITHMETIC.subtract(expected, actual).copy_abs()
