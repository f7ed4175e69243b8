"""Decode and encode user-supplied files and program output."""

import os
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable

lazy from charset_normalizer import from_bytes  # workers use this module, and never decode

from tournament.core.errors import UsageError

MAX_FILE_BYTES = 32 << 20
_CONTROL = re.compile("[\x00-\x06\x0e-\x19]")
_NOT_TEXT = re.compile(f"{_CONTROL.pattern}|[\udc80-\udcff]")
UNICODE_ENCODINGS = ("utf_8", "utf_16", "utf_32")
# The others that editors use. Without this restriction, detection is unreliable on short files.
_LEGACY_ENCODINGS = ("cp1252", "latin_1")


def decode_text(content: bytes) -> str:
    """Decode `content` by its byte-order mark, or else the first valid encoding. Keep newlines."""
    return decode_with_encoding(content)[0]


def decode_with_encoding(content: bytes, legacy_encoding: str | None = None) -> tuple[str, str]:
    """Return (text, encoding), or ("", "") if `content` isn't Unicode or `legacy_encoding`."""
    if content.isascii() and b"\0" not in content:  # UTF-16 and UTF-32 would have a NUL
        return content.decode(), "utf_8"  # importing the detector takes longer than a pvcheck run
    encodings = [*UNICODE_ENCODINGS, *([legacy_encoding] if legacy_encoding else _LEGACY_ENCODINGS)]
    match = from_bytes(
        content, steps=1, chunk_size=0, cp_isolation=encodings, preemptive_behaviour=False
    ).best()
    return ("", "") if match is None else (str(match), match.encoding)


def read_text(path: str | os.PathLike[str]) -> str:
    with open(path, "rb") as file:
        return decode_text(file.read())


def normalize_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_bytes(path: str | os.PathLike[str], label: str) -> bytes:
    """Return the bytes of `path`. Raise UsageError, naming `label`, if unreadable or too large."""
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{label}: {error.strerror}") from error
    if len(content) > MAX_FILE_BYTES:
        raise UsageError(f"{label}: larger than the limit of {MAX_FILE_BYTES >> 20} MB")
    return content


def as_plain_text(content: bytes) -> bytes:
    """Convert text in any supported encoding to UTF-8 with LF. Return binary data unchanged."""
    if content.isascii() and b"\r" not in content:
        return content
    if b"\0" in content and not content.startswith((BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE)):
        return content
    text = decode_text(content)
    if _CONTROL.search(text):
        return content
    return text.replace("\r\n" if "\n" in text else "\r", "\n").encode()


def as_plain_data(content: bytes) -> bytes:
    """Apply `as_plain_text`, unless `content` looks binary or contains an intentional CR."""
    if is_binary(content) and not content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return content
    has_unpaired_newlines = content.count(b"\r") != content.count(b"\n")
    return content if has_unpaired_newlines and content.isascii() else as_plain_text(content)


def is_binary(content: bytes) -> bool:
    """Return whether `content` is not UTF-8 text, so that its whitespace may be significant."""
    return b"\0" in content or bool(_NOT_TEXT.search(decode_output(content)))


def decode_output(output: bytes) -> str:
    """Decode `output` as UTF-8. Invalid bytes become surrogates, which match no valid text."""
    return output.decode(errors="surrogateescape")


def split_answer_lines(output: bytes) -> list[str]:
    """Return the stripped, non-empty lines of a stream's `output`, one for each answer."""
    return list(filter(None, map(str.strip, decode_output(output).split("\n"))))


def encode_output(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def to_os_string(text: str) -> str:
    """Return `text` as an argument or file name that the OS receives as UTF-8 in any locale."""
    return os.fsdecode(encode_output(text))


def find_common_prefix(texts: Iterable[str]) -> str:
    """Return the longest common prefix of `texts`."""
    first, *others = sorted(texts) or [""]
    last, length = others[-1] if others else first, 0
    for step in (4096, 1):  # an output may be megabytes long
        while length < len(first) and first[length : length + step] == last[length : length + step]:
            length += step
    return first[:length]
