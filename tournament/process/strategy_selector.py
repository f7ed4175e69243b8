"""Choose the start strategy of each launch, and fall back to a cold start."""

import dataclasses
from collections.abc import Sequence

from tournament.core.observation import TerminationReason
from tournament.process.execution_config import ResourceLimits
from tournament.process.launcher import LaunchOutcome
from tournament.process.program_context import ProgramContext
from tournament.process.start_strategy import (
    ColdStrategy,
    StartStrategy,
    UnsupportedLaunchError,
    WarmStartError,
    WarmStrategy,
)
from tournament.process.supervised_launch import LaunchSpec


class StrategySelector(StartStrategy):
    """Launches one command with the first of `warm_strategy_types` that applies, or else cold.

    It sets `is_warm` and obeys `force_cold` for every strategy. The engine needs only those two
    to check a sample of warm launches against cold ones.
    """

    def __init__(
        self, context: ProgramContext, warm_strategy_types: Sequence[type[WarmStrategy]]
    ) -> None:
        super().__init__(context)
        self.warm_strategy: WarmStrategy | None = None  # selected at the first launch
        self.cold_reason = ""  # set once all further launches are cold
        self._warm_strategy_types = warm_strategy_types
        self._cold_strategy = ColdStrategy(context)
        self._cold_launch_count = 0
        self._logged_reasons: set[str] = set()

    def launch(self, spec: LaunchSpec) -> LaunchOutcome:
        if not (self.warm_strategy or self.cold_reason):
            self._select_warm_strategy(spec.argv)
        if self.warm_strategy:
            self.warm_strategy.prepare_launch(self._cold_launch_count)
            if not (self.cold_reason or spec.options.force_cold):
                try:
                    outcome = self.warm_strategy.launch(spec)
                    _check_limit_margin(outcome, spec.limits)
                    return dataclasses.replace(outcome, is_warm=True)
                except UnsupportedLaunchError as error:
                    self._log_cold_launch(str(error))
                except WarmStartError as error:
                    self._disable_warm_starts(str(error))
                    self._context.close_sandbox()
        self._cold_launch_count += 1
        return self._cold_strategy.launch(spec)

    def _select_warm_strategy(self, argv: Sequence[str]) -> None:
        for strategy_type in self._warm_strategy_types:
            if strategy := strategy_type.create_if_applicable(self._context, argv):
                self.warm_strategy = strategy
                self._context.add_close_callback(strategy.stop_servers)
                try:
                    strategy.enable()
                except WarmStartError as error:
                    self._disable_warm_starts(str(error))
                return
        self._disable_warm_starts(
            "the command does not start a supported runtime, directly or through a simple wrapper"
        )

    def _disable_warm_starts(self, reason: str) -> None:
        self.cold_reason = reason
        self._context.log(f"warm start disabled: {reason}")

    def _log_cold_launch(self, reason: str) -> None:
        """Log `reason` only the first time, since it may apply to thousands of launches."""
        if reason not in self._logged_reasons:
            self._logged_reasons.add(reason)
            self._context.log(f"some launches start cold: {reason}")


def _check_limit_margin(outcome: LaunchOutcome, limits: ResourceLimits) -> None:
    """Raise `UnsupportedLaunchError` if the warm `outcome` used over half of a limit.

    A warm launch skips start-up and teardown, with which a cold one might exceed the limit.
    Timeouts are too costly to repeat, so the engine confirms only one for each program.
    """
    if outcome.termination is TerminationReason.TIME:
        return
    if outcome.duration_seconds > limits.cpu_seconds / 2:
        raise UnsupportedLaunchError("a warm launch used over half of the time limit")
    if outcome.peak_memory_bytes > limits.memory_bytes / 2:
        raise UnsupportedLaunchError("a warm launch used over half of the memory limit")
