"""Parse the report of a sanitizer or of Valgrind."""

import re
from typing import NamedTuple

from tournament.core.case import Case
from tournament.core.stderr.evidence import EvidenceType, parse_evidence
from tournament.core.stderr.patterns import find_unechoed_match

MAX_REPORT_LINES = 30
_UNDEFINED_BEHAVIOUR = (
    r"(un)?signed integer overflow|division (by zero|of)|negation of|shift exponent|left shift of"
    r"|index -?\d+ out of bounds|load of|store to|member (access|call)|reference binding to"
    r"|null pointer (passed|returned)|variable length array|execution reached|applying \S+ offset"
    r"|pointer index expression|passing zero to|downcast of address|\S+ is outside the range of"
)
_VALGRIND_FINDING = (
    r"Invalid (read|write|free)|Mismatched free|Conditional jump or move|Use of uninitialised"
    r"|Syscall param|Source and destination overlap|Jump to the invalid address"
    r"|Argument .* has a fishy"
    r"|.* are definitely lost|definitely lost: [1-9]|ERROR SUMMARY: [1-9]"
)
_HEADLINE = re.compile(
    r"(?:==\d+== ?(?:ERROR|WARNING)|^WARNING): \w+Sanitizer: (?!failed to)"
    r"|^SUMMARY: \w+Sanitizer: "
    rf"|:\d+:\d+: runtime error: (?:{_UNDEFINED_BEHAVIOUR})"
    rf"|==\d+== +(?:{_VALGRIND_FINDING})",
    re.MULTILINE,
)
# A tool's log holds none of the program's text, so any error in it counts, known or not.
_UBSAN_ERROR = r":\d+:\d+: runtime error: "
_LOG_HEADLINE = re.compile(
    rf"{_HEADLINE.pattern}|{_UBSAN_ERROR}"
    r"|(?<= BEGIN-ERROR\n)(?!.* (Thread \d|are (still reachable|(possibly|indirectly) lost))).",
    re.MULTILINE,
)
_PROCESS_ID = re.compile(r".*?==\d+== ?")
_WORKSPACE = re.compile(r"(?<![^\s(])/\S*?/program/")  # a path on the instructor's machine
_STACK_END_PREFIXES = (
    "[tournament]",
    "SUMMARY: ",
    "Shadow bytes",
    "HEAP SUMMARY",
    "For lists of",
    "Rerun with",
)


class MemoryReport(NamedTuple):
    headline: str
    stack: tuple[str, ...]  # the lines after the headline: the error and allocation stack traces


def parse_memory_report(stderr: str, case: Case | None = None) -> MemoryReport | None:
    """Return the first sanitizer or Valgrind report in `stderr`, without process ids, or None.

    The tools' log files, which `stderr` has as evidence records, come first. A tool writes to the
    program's own stderr only if a command overrides its options. There, a report that only echoes
    the input of `case` is ignored.
    """
    if "==" not in stderr and "runtime error" not in stderr and "Sanitizer" not in stderr:
        return None
    log = "\n".join(parse_evidence(stderr, EvidenceType.MEMORY_LOG))
    match = _LOG_HEADLINE.search(log)
    if match and match[0].startswith("SUMMARY: Undefined"):  # GCC prints the details on stderr
        match = re.search(_UBSAN_ERROR, stderr) or match
    if not (match := match or find_unechoed_match(_HEADLINE, stderr, case)):
        return None
    return _build_report(match)


def parse_signal_report(stderr: str) -> MemoryReport | None:
    """Return Valgrind's stack trace of a fatal signal, which is not a memory error, or None."""
    log = "\n".join(parse_evidence(stderr, EvidenceType.MEMORY_LOG))
    match = re.search("Process terminating with default action of signal", log)
    return _build_report(match) if match else None


def _build_report(match: re.Match[str]) -> MemoryReport:
    """Return the report whose headline contains `match`."""
    text = match.string
    lines = text[text.rfind("\n", 0, match.start()) + 1 :].splitlines()[:MAX_REPORT_LINES]
    headline, *following_lines = (_clean_report_line(line) for line in lines)
    end = next(
        (
            index
            for index, line in enumerate(following_lines)
            if line.startswith(_STACK_END_PREFIXES)
        ),
        len(following_lines),
    )
    return MemoryReport(headline.strip(), tuple(filter(None, following_lines[:end])))


def _clean_report_line(line: str) -> str:
    """Return `line` without its process id prefix, Valgrind's marker and workspace paths."""
    match = _PROCESS_ID.match(line := line.removesuffix("BEGIN-ERROR"))
    return _WORKSPACE.sub("", line[match.end() if match else 0 :]).rstrip()
