"""Raise Fault for a worker's infrastructure errors that grading would attribute to the program.

Grading knows only the machine that it runs on, and a cluster's worker may lack features.
"""

import functools
import os
import sys

from tournament.core.errors import Fault, SandboxUnavailableError
from tournament.core.observation import Observation, TerminationReason
from tournament.process import infrastructure_errors, machine, relaunch, scripts
from tournament.process.execution_config import MachineInfo
from tournament.process.failure_probes import FailureProber
from tournament.process.program_context import ProgramContext
from tournament.process.start_strategy import ColdStrategy
from tournament.process.supervised_launch import LaunchSpec


class FaultDetector:
    def __init__(self, context: ProgramContext) -> None:
        self._context = context
        self._grading_machine = (
            None if context.program_config.is_at_fault else context.execution_config.machine
        )
        self._can_start_python = False
        self.prober = FailureProber(context)

    def require_toolchains(self) -> None:
        """Raise Fault if the program names a toolchain of the grading machine that is missing here.

        Call this before launching, since a script may suppress the error message.
        """
        context = self._context
        if self._grading_machine and (
            missing_toolchains := set(self._grading_machine.toolchains)
            - set(self._worker_machine.toolchains)
            - set(context.execution_config.unsupported_toolchains)
        ):
            for name in scripts.find_referenced_toolchains(context.program_config, context.files):
                if name in missing_toolchains:
                    raise _make_worker_fault(infrastructure_errors.format_missing_toolchain(name))

    def check_failure(self, observation: Observation, build_log: str = "") -> None:
        """Raise Fault if this worker, and not the program, explains the failed `observation`."""
        execution_config = self._context.execution_config
        if self._grading_machine and self._grading_machine != self._worker_machine:
            failure = infrastructure_errors.FailureEvidence(
                observation, self._context.search_source, build_log, passes_other_cases=True
            )
            diagnosis = infrastructure_errors.diagnose_failure(
                failure, self._worker_machine, execution_config
            )
            if diagnosis and not infrastructure_errors.diagnose_failure(
                failure, self._grading_machine, execution_config
            ):
                raise _make_worker_fault(diagnosis)
        failed_to_start = observation.status in (126, 127) and not observation.output
        if failed_to_start or observation.termination is TerminationReason.NOT_BUILT:
            self._require_working_sandbox()

    def _require_working_sandbox(self) -> None:
        """Raise SandboxUnavailableError unless our own Python starts in the program's sandbox."""
        if self._can_start_python:
            return
        context = self._context
        # -I: the working directory is the student's, and none of its files may be imported.
        argv = [sys.executable, "-I", "-c", "import linecache"]
        outcome = relaunch.launch_with_tmp_retry(
            context, ColdStrategy(context), LaunchSpec(argv, context.execution_config.build_limits)
        )
        if not outcome.ok:
            error_output = outcome.stderr.decode(errors="replace").strip()
            raise SandboxUnavailableError(
                f"Python fails to start in the sandbox ({outcome.describe()}) {error_output}"
            )
        self._can_start_python = True

    @functools.cached_property
    def _worker_machine(self) -> MachineInfo:
        return machine.probe_machine_in_worker(self._context.execution_config)


def _make_worker_fault(diagnosis: str) -> Fault:
    return Fault(f"on the worker {os.uname().nodename}, {diagnosis}")
