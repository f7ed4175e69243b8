"""The input and outcome of an interactive launch, and the messages about one in progress."""

import dataclasses
import json
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from tournament.core.case import Input
from tournament.core.observation import Observation, TerminationReason
from tournament.engine.messages import ProgramJob
from tournament.process.launcher import LaunchOutcome, decode_log

_TERMINATION_FILE = ""  # no collected file has this name


@dataclass(frozen=True, kw_only=True)
class InteractiveInput(Input):
    """The program's arguments and files. Its stdin and stdout are connected to the interactor."""

    interactor_input: Input
    accept_status: int  # the exit status with which the interactor accepts
    interactor_key: str  # stands for `interactor` in comparisons and in the store
    interactor: ProgramJob = field(repr=False, compare=False)

    @property
    def size(self) -> int:
        return self.interactor_input.size


class InteractorStatus(Enum):
    """Sent to the worker while the program runs."""

    BUSY = auto()  # the program's waiting counts against no limit
    WAITING = auto()
    STOP_PROGRAM = auto()  # the verdict no longer depends on the program


class InteractionResult(NamedTuple):
    """The last message about a launch."""

    # None if the program failed while the interactor was waiting for it.
    interactor_outcome: LaunchOutcome | None
    transcript: bytes
    is_over_output_limit: bool  # the program's output


def merge_outcomes(
    program_outcome: LaunchOutcome, result: InteractionResult, accept_status: int
) -> LaunchOutcome:
    """Return one outcome for the store: its stdout is the transcript, its files the interactor's.

    An interactor gets no EOF from a program that fails. If it terminates without accepting, it
    has therefore decided on the program's output alone, and the program's failure is ignored.
    """
    outcome = dataclasses.replace(program_outcome, stdout=result.transcript)
    if result.is_over_output_limit:
        outcome = dataclasses.replace(outcome, termination=TerminationReason.OUTPUT, status=0)
    interactor = result.interactor_outcome or LaunchOutcome(TerminationReason.TIME)
    if result.interactor_outcome and interactor.status != accept_status:
        outcome = dataclasses.replace(outcome, termination=TerminationReason.EXITED, status=0)
    termination = [interactor.termination, interactor.status, decode_log(interactor.stderr)]
    files = ((_TERMINATION_FILE, json.dumps(termination).encode()), *interactor.files)
    return dataclasses.replace(outcome, files=files)


def parse_interactive_outcome(outcome: LaunchOutcome) -> Observation:
    """Return the observation of an `outcome` from `merge_outcomes`."""
    (_, encoded_termination), *files = outcome.files
    termination, status, stderr = json.loads(encoded_termination)
    interactor = Observation("", TerminationReason(termination), status, stderr, tuple(files))
    return outcome.to_observation()._replace(files=(), interactor=interactor)
