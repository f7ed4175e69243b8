"""Decode user-supplied files. All decoding in this package goes through this module."""

from os import PathLike

from charset_normalizer import from_bytes

# The encodings that editors write. Without this restriction, short files are often misdetected.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


def decode_text(content: bytes) -> str:
    """Decode `content` and strip its byte-order mark. Line endings are preserved."""
    # With chunk_size=0 the byte-order mark decides, or else the first encoding that decodes.
    # Statistical detection assumes prose, and would misdetect test files that are valid UTF-8.
    matches = from_bytes(
        content, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    return str(matches.best() or "")


def read_text(path: str | PathLike[str]) -> str:
    with open(path, "rb") as file:
        return decode_text(file.read())


def normalize_newlines(text: str) -> str:
    """Convert CRLF and CR line endings to LF."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
