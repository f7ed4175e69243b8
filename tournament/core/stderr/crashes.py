"""Classify crashes by the stderr output of a runtime or a memory checker."""

import re
from functools import lru_cache
from typing import NamedTuple

from tournament.core.languages.language import join_patterns
from tournament.core.languages.registry import LANGUAGES
from tournament.core.stderr.memory_reports import parse_memory_report


class CrashSignature(NamedTuple):
    error: str  # public: only the name of an exception or of a type of memory error
    location: str  # private: file and line in the program's source


# Keyed by a substring of the report's headline. The headline contains addresses, and is private.
_MEMORY_ERRORS = {
    "leak": "a memory leak",
    " lost": "a memory leak",
    "heap-buffer-overflow": "an access outside a block on the heap",
    "buffer-": "an access outside an array",
    "out of bounds": "an access outside an array",
    "use-after": "a use of memory after its end of life",
    "free": "a bad call of free",
    "stack-overflow": "a stack overflow",
    "nitiali": "a use of an uninitialised value",
    "Invalid read": "an invalid read",
    "Invalid write": "an invalid write",
    "integer overflow": "an integer overflow",
    "runtime error": "undefined behaviour",
    "": "a memory error",
}
_EXCEPTION = re.compile(
    join_patterns(
        [
            r"\b(?:[A-Z][A-Za-z]{0,40})?(?:Error|Exception)\b|panic\b|panicked|Assertion",
            *(language.exception_pattern for language in LANGUAGES),
        ]
    )
)
_TRACEBACK_FRAMES = [
    re.compile(language.traceback_frame_pattern, re.MULTILINE)
    for language in LANGUAGES
    if language.traceback_frame_pattern
]
# Java, JavaScript, Ruby, Rust, Go, assert() and the sanitizers all write FILE:LINE.
_FRAME = re.compile(r"(?<![\w./+-])([\w./+-]{1,300}\.[a-z]{1,5}):(\d+)")
_LIBRARY = re.compile(
    join_patterns([r"^/usr/", *(language.library_path_pattern for language in LANGUAGES)])
)
_LIBRARY_FRAME_START = join_patterns(language.library_frame_pattern for language in LANGUAGES)
_LIBRARY_FRAME = re.compile(rf"^\s*(?:{_LIBRARY_FRAME_START}).*", re.MULTILINE)


@lru_cache(maxsize=1024)
def parse_crash(stderr: str) -> CrashSignature:
    """Return the error name and source location in `stderr`. Either is empty if absent."""
    tracebacks = (list(pattern.finditer(stderr)) for pattern in _TRACEBACK_FRAMES)
    if frames := next(filter(None, tracebacks), None):
        exception_line = re.search(
            r"^\S.*", stderr[frames[-1].end() :].partition("\n")[2], re.MULTILINE
        )
        return CrashSignature(
            _parse_exception_name(exception_line[0] if exception_line else ""),
            _find_source_location(frames[::-1]),
        )
    if report := parse_memory_report(stderr):
        name = next(name for phrase, name in _MEMORY_ERRORS.items() if phrase in report.headline)
        frames = list(_FRAME.finditer("\n".join([report.headline, *report.stack])))
        return CrashSignature(name, _find_source_location(frames))
    if error := _parse_exception_name(stderr):
        return CrashSignature(
            error, _find_source_location(list(_FRAME.finditer(_LIBRARY_FRAME.sub("", stderr))))
        )
    return CrashSignature("", "")


def _parse_exception_name(text: str) -> str:
    """Return the name or description of the first exception in `text`, or "" if none."""
    names = _EXCEPTION.findall(text)
    # Java's report begins "Exception in thread", and names the exception after that.
    name = next((name for name in names if name not in ("Error", "Exception")), "")
    return {"panic": "a panic", "panicked": "a panic", "Assertion": "a failed assertion"}.get(
        name, name or ("an exception" if names and _FRAME.search(text) else "")
    )


def _find_source_location(frames: list[re.Match[str]]) -> str:
    """Return "FILE, line N" for the first non-library frame, or "". `frames` is innermost first."""
    program_frame = next((frame for frame in frames if not _LIBRARY.search(frame[1])), None)
    return (
        f"{program_frame[1].rpartition('/')[2]}, line {program_frame[2]}" if program_frame else ""
    )
