"""The messages between the engine and its workers."""

from dataclasses import dataclass
from typing import NamedTuple

from tournament.core.case import Input
from tournament.process.bundle import Bundle
from tournament.process.execution_config import ExecutionConfig
from tournament.process.launcher import LaunchOutcome
from tournament.process.program_config import LaunchOptions, ProgramConfig


@dataclass(frozen=True, eq=False)
class Workload:
    """The data that all programs of one stage share. Requests refer to `inputs` by index."""

    execution_config: ExecutionConfig
    inputs: tuple[Input, ...]
    hidden_indexes: frozenset[int] = frozenset()  # the inputs that only hidden cases have

    def has_hidden_input(self, request: LaunchRequest) -> bool:
        return not self.hidden_indexes.isdisjoint(request.inputs)

    def build_input(self, input_indexes: tuple[int, ...]) -> Input:
        """Return the input at a single index, or the concatenated stdin of several."""
        if len(input_indexes) == 1:
            return self.inputs[input_indexes[0]]
        return Input(b"".join([self.inputs[input_index].stdin for input_index in input_indexes]))


class LaunchRequest(NamedTuple):
    """One launch: of one input, or of several as a stream."""

    inputs: tuple[int, ...]
    options: LaunchOptions = LaunchOptions()
    attempt: int = 1  # distinguishes the repeated launches that test for nondeterminism


@dataclass(frozen=True)
class BuildResult:
    log: str
    files: Bundle | None  # the files after the build, or None if it failed
    machine: str  # the fingerprint of the machine on which the build is valid
    directory: str = (
        ""  # the workspace path, if the built files embed it and so are not relocatable
    )
    duration_seconds: float = 0


@dataclass(frozen=True)
class ProgramJob:
    """One program. A worker builds it if `build` is None, or is invalid for that worker."""

    key: str
    program_config: ProgramConfig
    files: Bundle
    build: BuildResult | None = None


class RequestBatch(NamedTuple):
    """A worker retains its last `job` and `workload`, so they are None if unchanged."""

    requests: list[LaunchRequest]
    job: ProgramJob | None = None
    workload: Workload | None = None
    machine: str = ""  # used only if `workload` is set


class WorkerReport(NamedTuple):
    """A worker's progress on its current batch."""

    outcomes: list[LaunchOutcome]  # for the next requests of the batch, in order
    requeued_count: int = 0  # how many requests at the end of the batch it will not launch
    is_finished: bool = True  # False while a launch is still running
    is_blocked: bool = False  # the running launch uses no CPU, so its core is free
    build: BuildResult | None = None  # set if the job had no build
    log_messages: tuple[str, ...] = ()  # for the coordinator to log


class CompletedLaunches(NamedTuple):
    """Launches that an executor has completed, and the build if it is new."""

    machine: str
    outcomes: list[tuple[LaunchRequest, LaunchOutcome]]
    build: BuildResult | None = None
    log_messages: tuple[str, ...] = ()
