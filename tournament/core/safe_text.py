"""Escape untrusted text, from students or their programs, for terminals and spreadsheets."""

import re

# Control characters except tab and newline, bidirectional overrides, and undecodable bytes.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")


def escape_unprintable(text: str) -> str:
    """Return `text` with control characters escaped, for a terminal, a text file or a page."""
    return _UNPRINTABLE.sub(_escape_match, text)


def escape_csv_cell(text: str) -> str:
    """Return `text` escaped so that a spreadsheet never evaluates it as a formula."""
    text = escape_unprintable(text)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _escape_match(match: re.Match[str]) -> str:
    code = ord(match[0])
    if 0xDC80 <= code <= 0xDCFF:  # recover the byte that surrogateescape encoded
        code -= 0xDC00
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"
