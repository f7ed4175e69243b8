"""Build one program and launch it, each time from the same clean state."""

import dataclasses
from collections.abc import Sequence

from tournament.core.case import Input
from tournament.process import builder, relaunch
from tournament.process.fault_detector import FaultDetector
from tournament.process.jvm.strategy import ResidentJvmStrategy
from tournament.process.launcher import LaunchOutcome
from tournament.process.program_config import LaunchHints, LaunchOptions
from tournament.process.program_context import ProgramContext
from tournament.process.start_strategy import StartStrategy, WarmStrategy
from tournament.process.strategy_selector import StrategySelector
from tournament.process.supervised_launch import LaunchSpec
from tournament.process.warm.python_strategy import PythonForkStrategy

WARM_STRATEGY_TYPES: tuple[type[WarmStrategy], ...] = (PythonForkStrategy, ResidentJvmStrategy)
_DEFAULT_OPTIONS = LaunchOptions()
_DEFAULT_HINTS = LaunchHints()


class ProgramRunner:
    """A worker's interface to one program. Only `launch` may start warm; builds are cold."""

    def __init__(
        self,
        context: ProgramContext,
        warm_strategy_types: Sequence[type[WarmStrategy]] = WARM_STRATEGY_TYPES,
    ) -> None:
        self.context = context
        self.strategy_selector = StrategySelector(context, warm_strategy_types)
        self._fault_detector = FaultDetector(context)
        self._are_toolchains_checked = False

    def build(self, build_command: str | None) -> tuple[bool, str]:
        """Run `build_command` if there is one, then compile on first use. Return (succeeded, log).

        On success, `context.files` includes the built files.
        """
        self._fault_detector.require_toolchains()
        succeeded, log = True, ""
        if build_command:
            succeeded, log = builder.run_build_command(
                self.context, self._fault_detector, build_command
            )
        if succeeded:
            self._fault_detector.require_toolchains()  # the build may have generated a script
            if failure_log := builder.compile_on_first_use(self.context):
                return False, log + failure_log
        return succeeded, log

    def launch(
        self,
        case_input: Input,
        options: LaunchOptions = _DEFAULT_OPTIONS,
        hints: LaunchHints = _DEFAULT_HINTS,
        strategy: StartStrategy | None = None,
    ) -> LaunchOutcome:
        """Launch the program on `case_input` from a clean workspace, and return the outcome."""
        if not self._are_toolchains_checked:
            self._fault_detector.require_toolchains()
            self._are_toolchains_checked = True
        limits = self.context.execution_config.run_limits
        if options.extra_seconds:
            limits = dataclasses.replace(
                limits, cpu_seconds=limits.cpu_seconds + options.extra_seconds
            )
        spec = LaunchSpec(
            self.context.build_argv(case_input.args), limits, case_input, options, hints=hints
        )
        outcome = relaunch.launch_with_retries(
            self.context, strategy or self.strategy_selector, spec
        )
        if outcome.stderr or not outcome.ok:
            evidence = self._fault_detector.prober.collect_evidence(spec, outcome)
            outcome = dataclasses.replace(outcome, stderr=outcome.stderr + evidence)
            self._fault_detector.check_failure(outcome.to_observation())
        return outcome

    def close(self) -> None:
        self.context.close_sandbox()
