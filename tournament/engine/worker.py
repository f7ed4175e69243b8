"""The worker process: builds and launches programs, one at a time, until its pipe closes."""

import contextlib
import dataclasses
import os
import sys
import time
from multiprocessing.connection import Connection

from tournament.core.case import Input
from tournament.core.errors import Fault
from tournament.engine.interaction.messages import InteractiveInput
from tournament.engine.messages import (
    BuildResult,
    LaunchRequest,
    ProgramJob,
    RequestBatch,
    WorkerReport,
    Workload,
)
from tournament.process.first_use import is_compiled_on_first_use
from tournament.process.launcher import LaunchOutcome
from tournament.process.parent import prepare_process
from tournament.process.program_config import LaunchHints
from tournament.process.program_context import ProgramContext
from tournament.process.runner import ProgramRunner
from tournament.process.watchdog import WatchdogHooks
from tournament.process.workspace import open_workspace
lazy from tournament.engine.interaction.client import InteractiveStrategy, InteractorClient

# Fast launches are reported together, at this interval, so that an interruption loses little.
_REPORT_INTERVAL_SECONDS = 0.1
_BLOCKED_THRESHOLD_SECONDS = 0.1  # time without CPU use, after which a launch counts as blocked
_IDLE_TIMEOUT_SECONDS = 5  # time without a batch, after which a program's workspace is removed


class Worker:
    def __init__(self, batch_pipe: Connection, report_pipe: Connection) -> None:
        self._batch_pipe = batch_pipe
        self._report_pipe = report_pipe
        self._workload: Workload
        self._job: ProgramJob
        self._machine = ""
        self._exit_stack = contextlib.ExitStack()
        self._runner: ProgramRunner | None = None
        self._interactor: InteractorClient | None = None
        self._workspace_root = b""
        self._outcomes: list[LaunchOutcome] = []
        self._queued_requests: list[LaunchRequest] = []  # in reverse
        self._log_messages: list[str] = []  # sent with the next report
        self._is_launching = self._has_reported_blocked = False

    def serve(self) -> None:
        try:
            while True:
                if self._runner and not self._batch_pipe.poll(_IDLE_TIMEOUT_SECONDS):
                    self._close_program()
                batch = self._batch_pipe.recv()
                try:
                    self._run_batch(batch)
                except (Fault, OSError) as error:
                    self._close_interactor()  # it may be in the middle of a launch
                    self._close_program()
                    if log_messages := self._pop_log_messages():
                        self._report_pipe.send(
                            WorkerReport([], is_finished=False, log_messages=log_messages)
                        )
                    self._report_pipe.send(error if isinstance(error, Fault) else Fault(str(error)))
        except EOFError, OSError:  # the engine has closed the pipe
            return
        finally:
            self._close_interactor()
            self._close_program()

    def _run_batch(self, batch: RequestBatch) -> None:
        if batch.workload or batch.job:
            self._close_program()
        if batch.workload:
            self._close_interactor()
            self._workload, self._machine = batch.workload, batch.machine
        self._job = batch.job or self._job
        self._outcomes, self._queued_requests = [], batch.requests[::-1]
        self._is_launching = False
        runner = self._runner or self._open_program()
        deadline = time.monotonic() + _REPORT_INTERVAL_SECONDS
        while runner and self._queued_requests:
            request = self._queued_requests.pop()
            self._is_launching, self._has_reported_blocked = True, False
            case_input = self._workload.build_input(request.inputs)
            hints = LaunchHints(
                self._workload.has_hidden_input(request), len(self._queued_requests)
            )
            outcome = runner.launch(
                case_input, request.options, hints, self._select_strategy(runner, case_input)
            )
            self._outcomes.append(self._normalize_workspace_path(outcome))
            if time.monotonic() > deadline:
                break
        self._send_report(is_finished=True)

    def _select_strategy(
        self, runner: ProgramRunner, case_input: Input
    ) -> InteractiveStrategy | None:
        """Return the start strategy that `case_input` requires, or None if any will do."""
        if not isinstance(case_input, InteractiveInput):
            return None
        self._interactor = self._interactor or InteractorClient(
            case_input.interactor, self._workload.execution_config, self._machine
        )
        return InteractiveStrategy(runner.context, self._interactor)

    def _close_interactor(self) -> None:
        if self._interactor:
            self._interactor.close()
            self._interactor = None

    def _on_check(self, blocked_seconds: float) -> None:
        """During a long launch, report progress and return the queued requests to the engine."""
        is_blocked = (
            blocked_seconds >= _BLOCKED_THRESHOLD_SECONDS and not self._has_reported_blocked
        )
        if self._is_launching and (self._outcomes or self._queued_requests or is_blocked):
            self._send_report(is_finished=False, is_blocked=is_blocked)
            self._has_reported_blocked |= is_blocked

    def _send_report(self, is_finished: bool, is_blocked: bool = False) -> None:
        self._report_pipe.send(
            WorkerReport(
                self._outcomes,
                len(self._queued_requests),
                is_finished,
                is_blocked,
                log_messages=self._pop_log_messages(),
            )
        )
        self._outcomes, self._queued_requests = [], []

    def _pop_log_messages(self) -> tuple[str, ...]:
        log_messages = tuple(self._log_messages)
        self._log_messages.clear()
        return log_messages

    def _open_program(self) -> ProgramRunner | None:
        """Create a workspace and a runner, building if needed. Return None if the build fails."""
        job, execution_config = self._job, self._workload.execution_config
        if run_limits := job.program_config.run_limits:
            execution_config = dataclasses.replace(execution_config, run_limits=run_limits)
        workspace = self._exit_stack.enter_context(
            open_workspace(job.key[:20], execution_config.resources)
        )
        self._workspace_root = os.fsencode(workspace.root)
        cached_build = job.build
        if cached_build and (
            cached_build.machine != self._machine
            or cached_build.directory not in ("", workspace.root)
        ):
            cached_build = None
        # Nothing is sent during a batch, so a readable pipe means EOF.
        hooks = WatchdogHooks({self._batch_pipe.fileno(): sys.exit}, self._on_check)
        files = cached_build.files if cached_build and cached_build.files else job.files
        runner = ProgramRunner(
            ProgramContext(
                files,
                job.program_config,
                execution_config,
                workspace,
                hooks,
                self._log_messages.append,
            )
        )
        self._exit_stack.callback(runner.close)
        if cached_build is None:
            build = self._build_program(runner)
            if job.build is None or (build.files is None and job.program_config.is_at_fault):
                self._report_pipe.send(WorkerReport([], is_finished=False, build=build))
            elif build.files is None:
                raise Fault(
                    "it built once, and failed to build again. If its build is at fault, set "
                    "at_fault = true under its [entrants.NAME]"
                )
            self._job = dataclasses.replace(job, build=build)
            if build.files is None:
                self._close_program()
                return None
        self._runner = runner
        return runner

    def _build_program(self, runner: ProgramRunner) -> BuildResult:
        """Build the program and return the result, whose `files` is empty if no build is needed."""
        command, start_time = self._job.program_config.build_command, time.monotonic()
        if not command and not is_compiled_on_first_use(self._job.program_config, self._job.files):
            return BuildResult("", (), self._machine)
        succeeded, log = runner.build(command)
        if not succeeded:
            return BuildResult(log, None, self._machine)
        files = runner.context.files
        embeds_workspace_path = any(self._workspace_root in file.content for file in files)
        directory = os.fsdecode(self._workspace_root) if embeds_workspace_path else ""
        return BuildResult(log, files, self._machine, directory, time.monotonic() - start_time)

    def _normalize_workspace_path(self, outcome: LaunchOutcome) -> LaunchOutcome:
        """Return `outcome` with the workspace path normalized to be equal on all workers."""
        if (
            self._workspace_root not in outcome.stdout
            and self._workspace_root not in outcome.stderr
        ):
            return outcome
        canonical_root = self._workspace_root.rpartition(b"-")[0] + b"-000"
        stdout, stderr = (
            text.replace(self._workspace_root, canonical_root)
            for text in (outcome.stdout, outcome.stderr)
        )
        return dataclasses.replace(outcome, stdout=stdout, stderr=stderr)

    def _close_program(self) -> None:
        self._runner = None
        self._exit_stack.close()


if __name__ == "__main__":
    prepare_process()
    Worker(Connection(0, writable=False), Connection(1, readable=False)).serve()
