"""The line protocol between the engine and a framework's driver.

Each line is a name followed by base64 fields. On stdin, records describe a suite, and a command
(`compile`, `discover` or `run`) ends it. On stdout, the first line is a nonce, and only lines that
start with it are events, so a program's own output is never taken for a result.
"""

import binascii
from base64 import b64decode, b64encode
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tournament.core.observation import Observation, TerminationReason

MAX_TESTS = 1000  # per suite; the drivers have the same limit
TOO_MANY_TESTS = "too many tests"
_TERMINATION_BY_ABORT_REASON = {"time": TerminationReason.TIME, "memory": TerminationReason.MEMORY}


class FailureEvent(NamedTuple):
    category: str  # assertion, exception, missing, forbidden, skipped or tampered
    name: str = ""  # the exception's type, or the name that is missing or forbidden
    path: str = ""  # of the innermost frame in the suite
    line: str = "0"
    expected: str = ""
    actual: str = ""
    message: str = ""
    frames: str = ""  # the program's own, one on each line, innermost last


class DiscoveredTest(NamedTuple):
    key: str = ""  # selects the test in a `run` command
    title: str = ""
    path: str = ""  # of the file that defines it
    definition: str = ""  # the qualified name of its function or method
    parameters: str = ""


@dataclass(slots=True)
class UnitTestResult:
    index: int  # what a `skip` record refers to
    test: DiscoveredTest
    # None for a pass. An `Observation` describes how the process ended during the test.
    failure: FailureEvent | Observation | None = FailureEvent("tampered")  # noqa: RUF009


@dataclass
class Transcript:
    """What a driver reported about one suite."""

    results: list[UnitTestResult] = field(default_factory=list)
    events: list[tuple[str, list[bytes]]] = field(default_factory=list)  # those about no one test
    abort: Observation | None = None  # how the process ended, if before the end of the suite
    is_closed: bool = False  # False if the whole launch ended during this suite

    def list_fields(self, event_name: str) -> list[list[bytes]]:
        return [fields for name, fields in self.events if name == event_name]

    def list_texts(self, event_name: str) -> list[list[str]]:
        return [_decode_fields(fields) for fields in self.list_fields(event_name)]


def format_record(name: str, *fields: object) -> bytes:
    values = (f if isinstance(f, bytes) else str(f).encode(errors="replace") for f in fields)
    return b" ".join([name.encode(), *map(b64encode, values)]) + b"\n"


def parse_transcripts(stdout: bytes) -> list[Transcript]:
    """Return a transcript for each suite that the driver began."""
    transcripts: list[Transcript] = []
    for name, fields in _iter_events(stdout):
        if name == "begin":
            transcripts.append(Transcript())
        elif transcripts:
            try:
                _apply_event(transcripts[-1], name, fields)
            except IndexError, TypeError, ValueError:  # forged by code that found the nonce
                transcripts[-1].abort = Observation(status=1)
    return transcripts


def _iter_events(stdout: bytes) -> Iterator[tuple[str, list[bytes]]]:
    nonce, *lines = stdout.split(b"\n")
    prefix = nonce + b" "
    for line in lines[:-1]:  # the last is empty, or was truncated
        if line.startswith(prefix):
            _, name, *fields = line.split(b" ")
            try:
                yield name.decode(errors="replace"), list(map(b64decode, fields))
            except binascii.Error:
                continue


def _apply_event(transcript: Transcript, name: str, fields: list[bytes]) -> None:
    match name:
        case "start":
            test = DiscoveredTest(*_decode_fields(fields[1:]))
            if not 0 <= (index := int(fields[0])) < MAX_TESTS:
                raise ValueError(f"test index must be in range({MAX_TESTS}), got {index}")
            if transcript.results and transcript.results[-1].failure == FailureEvent("tampered"):
                transcript.results.pop()  # it only announced the set-up of a class
            transcript.results.append(UnitTestResult(index, test))
        case "pass":
            transcript.results[-1].failure = None
        case "fail":
            transcript.results[-1].failure = FailureEvent(*_decode_fields(fields))
        case "abort":
            reason, status = _decode_fields(fields)
            termination = _TERMINATION_BY_ABORT_REASON.get(reason, TerminationReason.EXITED)
            transcript.abort = transcript.abort or Observation(reason, termination, int(status))
        case "end":
            transcript.is_closed = True
        case _:
            transcript.events.append((name, fields))


def _decode_fields(fields: list[bytes]) -> list[str]:
    return [value.decode(errors="replace") for value in fields]
