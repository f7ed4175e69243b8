"""Convert a memory checker's report to a description and a line of the program's source."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from tournament.core.observation import SourceError
from tournament.core.stderr.memory_reports import parse_memory_report, parse_signal_report
from tournament.core.text import as_plain_text, decode_output

_MAX_QUOTED_LENGTH = 160
# Each value completes "It ...". The first pattern that matches the report applies.
_DESCRIPTIONS = {
    r"\A.*nitiali[sz]ed": "uses a value that was never initialised",
    r"\A.*stack-overflow|Stack overflow in": "overflows the stack",
    r"\A.*use-after-free|\A.*Invalid (read|write)(?s:.*)free'd\n": "uses memory after freeing it",
    r"\A.*use-after-(scope|return)": "uses a local variable after its scope has ended",
    r"\A.*double-free": "frees memory twice",
    r"\A.*(attempting free|Invalid free)": "frees memory that is not an allocated block",
    r"\A.*(dealloc-mismatch|Mismatched free)": "frees memory with the wrong function or operator",
    r"\A.*overlap": "copies between overlapping memory regions",
    r"\A.*null pointer|points to the zero page|Address 0x0 ": "uses a null pointer",
    r"\A.*(-(over|under)flow|insufficient space).*\nWRITE": "writes outside an array or a block",
    r"\A.*-(over|under)flow.*\nREAD.*\n.*(printf|puts|strlen)": (
        "reads past the end of a string, which may lack its terminating '\\0'"
    ),
    r"\A.*-(over|under)flow.*\nREAD": "reads outside an array or a block",
    r"\A.*insufficient space": "accesses memory outside an array or a block",
    r"\A.*(division by zero|FPE)": "divides by zero",
    r"\A.*(SEGV|BUS|Invalid (read|write))": "accesses memory through an invalid pointer",
    r"\A.*ABRT": "aborts",
}
_UNDEFINED_BEHAVIOUR = re.compile(r"runtime error: (.*)")
_FRAME = re.compile(r"([^\s(:][^(:]*):(\d+)(?::\d+)?(?:\)?$|: runtime error)")
_FRAME_PREFIX = re.compile(r"\s*(?:#\d+ 0x\w+ in (?:.*\)(?: const)?|\S+) |(?:at|by) 0x\w+: .*\()")
# The heading of a further stack trace, and the label for its line.
_RELATED_LABELS = {
    r"freed by thread|free'd$": "freed at",
    r"allocated by thread|alloc'd|created by a heap allocation": "allocated at",
    r"created by a stack allocation": "a local variable of the function or block at",
}
# The values with which the sanitizer build fills uninitialised memory, as pointers or integers.
_FILL_VALUE = re.compile(r"0x(fe|be|aa){7}|-(16843|1094795|1431655|72340172838076)\d{3}\b")


def parse_source_error(stderr: str, paths: Mapping[str, Path]) -> SourceError | None:
    """Return the error that `stderr` reports, or None if none has a frame in the files `paths`."""
    report = parse_memory_report(stderr) or parse_signal_report(stderr)
    if not report or _FILL_VALUE.search(report.headline):
        return None  # the fill value is not the program's, so Valgrind must describe that error
    lines = [report.headline, *report.stack]
    if not (description := _describe_report("\n".join(lines))):
        return None
    locations = [
        f"{label} {location}"
        for label, trace in _split_traces(lines).items()
        if label and (location := _quote_first_frame(trace, paths))
    ]
    return SourceError(description, tuple(locations)) if locations else None


def _split_traces(lines: Sequence[str]) -> dict[str, list[str]]:
    """Return the lines of each stack trace by label: the error's own first, unknown ones as ""."""
    label, traces = "at", {"at": [lines[0]]}
    for previous_line, line in pairwise(lines):
        if _FRAME_PREFIX.match(line):
            traces.setdefault(label, []).append(line)
        elif label != "at" or _FRAME_PREFIX.match(previous_line):
            label = next((v for k, v in _RELATED_LABELS.items() if re.search(k, line)), "")
            if "alloc'd" in line and lines[0].startswith("Syscall param"):
                label = ""  # the block is stdio's buffer, and not the origin of the value
    return traces


def _describe_report(text: str) -> str:
    for pattern, description in _DESCRIPTIONS.items():
        if re.search(pattern, text):
            return description
    match = _UNDEFINED_BEHAVIOUR.search(text)
    return f"has undefined behaviour ({match[1][:_MAX_QUOTED_LENGTH]})" if match else ""


def _quote_first_frame(trace: Iterable[str], paths: Mapping[str, Path]) -> str:
    """Return "FILE, line N: CODE" for the innermost frame of `trace` in `paths`, or ""."""
    for line in trace:
        prefix = _FRAME_PREFIX.match(line)
        if not (frame := _FRAME.match(line, prefix.end() if prefix else 0)):
            continue
        # A frame's path is relative to the compiler's directory, which may be a subdirectory.
        frame_path, number = posixpath.normpath(frame[1]), int(frame[2])
        names = [name for name in paths if f"/{name}".endswith(f"/{frame_path}")]
        if frame_path in paths or len(names) == 1:
            name = frame_path if frame_path in paths else names[0]
            source_lines = decode_output(as_plain_text(paths[name].read_bytes())).split("\n")
            if 0 < number <= len(source_lines):
                code = source_lines[number - 1].strip()[:_MAX_QUOTED_LENGTH]
                return f"{name}, line {number}: {code}"
    return ""
