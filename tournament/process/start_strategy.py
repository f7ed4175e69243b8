"""The interface of start strategies: the ways to obtain the process that runs a launch."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

from tournament.process.launcher import LaunchOutcome
from tournament.process.program_context import ProgramContext
from tournament.process.supervised_launch import LaunchSpec, run_supervised_launch

# After the initial budget of server starts, one more is allowed per this many warm launches.
_INITIAL_START_BUDGET = 3
_WARM_LAUNCHES_PER_EXTRA_START = 5


class WarmStartError(Exception):
    """The program can't start warm: this launch and all later ones run cold. The text says why."""


class UnsupportedLaunchError(Exception):
    """One launch must run cold, and later ones may still be warm. The text says why."""


class StartStrategy(ABC):
    def __init__(self, context: ProgramContext) -> None:
        self._context = context

    @abstractmethod
    def launch(self, spec: LaunchSpec) -> LaunchOutcome:
        """Run `spec` from a clean workspace, and return the outcome."""


class ColdStrategy(StartStrategy):
    """Starts a new process for each launch. It runs any command, and defines correct outcomes."""

    def launch(self, spec: LaunchSpec) -> LaunchOutcome:
        self._context.prepare_cold_launch()
        return run_supervised_launch(self._context, spec, self._context.ensure_clean_workspace())


class WarmStrategy(StartStrategy):
    """Serves one program's launches from a server process that has already started.

    Where its outcome could differ from a cold one, `launch` raises `UnsupportedLaunchError` or
    `WarmStartError`, even after running the case. The caller then launches cold.
    """

    server_start_count = _warm_launch_count = 0
    _start_budget = _INITIAL_START_BUDGET

    @classmethod
    @abstractmethod
    def create_if_applicable(cls, context: ProgramContext, argv: Sequence[str]) -> Self | None:
        """Return a strategy for the command `argv`, or None if it starts another runtime."""

    @abstractmethod
    def enable(self) -> None:
        """Prepare the workspace, or raise `WarmStartError` if the program is ineligible."""

    def prepare_launch(self, cold_launch_count: int) -> None:
        """Update start-up caches. Called before each launch, even after a `WarmStartError`."""

    @abstractmethod
    def stop_servers(self) -> None:
        """Stop all server processes. Called whenever the sandbox closes; `launch` restarts them."""

    def _count_server_start(self, reason: str) -> None:
        """Count a start, or raise `UnsupportedLaunchError(reason)` if the budget is used up."""
        extra_start_count = self._warm_launch_count // _WARM_LAUNCHES_PER_EXTRA_START
        if self.server_start_count >= self._start_budget + extra_start_count:
            raise UnsupportedLaunchError(reason)
        self.server_start_count += 1
