"""A program's output and termination on one case, before it is judged."""

import os
import signal
from enum import StrEnum
from typing import NamedTuple

from tournament.core.case import Files


class TerminationReason(StrEnum):
    """Why a process terminated: it exited, never started, or exceeded a resource limit."""

    EXITED = "exited"  # exited, or killed by a signal that the launcher did not send: see `status`
    NOT_BUILT = "not built"
    NOT_STARTED = "not started"
    TIME = "time"
    OUTPUT = "output"
    MEMORY = "memory"
    DISK = "disk"
    PROCESSES = "processes"

    def describe(self, status: int) -> str:
        if self is TerminationReason.NOT_BUILT:
            return "the build failed"
        if self is TerminationReason.NOT_STARTED:
            return f"could not be started: {os.strerror(status)}"
        if self is not TerminationReason.EXITED:
            return f"stopped at the {self} limit"
        if status < 0:
            return f"killed by signal {-status} ({signal.strsignal(-status)})"
        return f"exit status {status}"


class SourceError(NamedTuple):
    """What a memory checker found when a failed case was repeated on a debug build. Private."""

    description: str  # completes "It ..."
    locations: tuple[str, ...]  # such as "at main.c, line 9: CODE", then "freed at ..."


class FailureDetails(NamedTuple):
    """Details of a failure, recorded while the full output and the checker are available."""

    differences: tuple[str, ...] | None = None  # for the author; None if the kept output has them
    staff_message: str = ""  # the checker's judgemessage.txt, or why there is no verdict
    matches_claimed_answer: bool = (
        False  # it would pass if the author of a disputed case were right
    )
    source_error: SourceError | None = None


class Observation(NamedTuple):
    output: str = ""  # stdout; in a stream, only this case's part
    termination: TerminationReason = TerminationReason.EXITED
    status: int = 0  # negative for a signal; the errno if it did not start
    stderr: str = ""  # private
    files: Files = ()  # the files in `Input.collect` that the program wrote
    failure_details: FailureDetails | None = (
        None  # set only in the copy that grading retains for reports
    )
    # How the interactor terminated, if the program ran against one. `output` is then a transcript.
    interactor: Observation | None = None

    @property
    def ok(self) -> bool:
        return self.termination is TerminationReason.EXITED and self.status == 0

    @property
    def source_error(self) -> SourceError | None:
        return self.failure_details.source_error if self.failure_details else None

    def describe(self) -> str:
        return self.termination.describe(self.status)
