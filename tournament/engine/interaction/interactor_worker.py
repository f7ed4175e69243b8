"""The process that launches a worker's interactor.

A process can supervise only one sandbox at a time, so the interactor needs a second one.
"""

import functools
import os
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from typing import Any

from tournament.core.case import Input
from tournament.core.errors import Fault
from tournament.core.observation import TerminationReason
from tournament.engine.interaction.messages import InteractionResult, InteractorStatus
from tournament.engine.interaction.pipe_watchdog import PipeWatchdog
from tournament.engine.interaction.relay import Relay
from tournament.engine.messages import Workload
from tournament.engine.worker import Worker
from tournament.process.parent import prepare_process
from tournament.process.program_context import ProgramContext
from tournament.process.start_strategy import ColdStrategy
from tournament.process.supervised_launch import LaunchSpec
from tournament.process.watchdog import WatchdogHooks


class _Interaction:
    """One launch of the interactor."""

    def __init__(self, connection: Connection, max_output_bytes: int) -> None:
        program_pipes = recv_handle(connection), recv_handle(connection)
        (stdin_read, stdin_write), (stdout_read, stdout_write) = os.pipe(), os.pipe()
        self.relay = Relay(program_pipes, (stdin_write, stdout_read), max_output_bytes, connection)
        self.is_abandoned = False
        self._pipes = stdin_read, stdout_write
        self._connection = connection
        self._status = InteractorStatus.BUSY

    def launch_interactor(
        self, context: ProgramContext, interactor_input: Input, accept_status: int
    ) -> InteractionResult:
        spec = LaunchSpec(
            context.build_argv(interactor_input.args),
            context.execution_config.run_limits,
            interactor_input,
            watchdog_type=functools.partial(_InteractorWatchdog, self, self._pipes),
        )
        self.relay.start()
        try:
            outcome = ColdStrategy(context).launch(spec)
        finally:
            for descriptor in self._pipes:
                os.close(descriptor)
        is_accepted = outcome.status == accept_status
        self.send_status(InteractorStatus.WAITING if is_accepted else InteractorStatus.STOP_PROGRAM)
        self.relay.join()
        was_stopped = self.is_abandoned and outcome.termination is TerminationReason.TIME
        return InteractionResult(
            None if was_stopped else outcome,
            self.relay.transcript.format_lines(),
            self.relay.is_over_output_limit,
        )

    def send_status(self, status: InteractorStatus) -> None:
        if status is not self._status:
            self._status = status
            self._connection.send(status)


class _InteractorWatchdog(PipeWatchdog):
    """Reports whether the interactor is busy, and stops it if it waits for a failed program."""

    def __init__(self, interaction: _Interaction, *args: Any) -> None:
        super().__init__(*args)
        self._interaction = interaction
        self._reply_bytes = 0

    def check_limits(self, pid: int, elapsed_seconds: float) -> TerminationReason | None:
        interaction, relay = self._interaction, self._interaction.relay
        if relay.has_program_succeeded is None:
            self.exclude_idle_time(elapsed_seconds)
        is_failure_delivered = relay.is_failure_delivered  # must be read before the sample
        if is_failure_delivered:
            self.require_sample()
        if limit := super().check_limits(pid, elapsed_seconds):
            return limit
        is_busy = self.is_busy() or relay.reply_bytes > self._reply_bytes
        self._reply_bytes = relay.reply_bytes
        interaction.send_status(InteractorStatus.BUSY if is_busy else InteractorStatus.WAITING)
        interaction.is_abandoned = is_failure_delivered and not is_busy
        return TerminationReason.TIME if interaction.is_abandoned else None


class InteractorWorker(Worker):
    def serve(self) -> None:
        """Receive the interactor, then serve one launch per message until the pipe closes."""
        connection = self._batch_pipe
        try:
            self._job, execution_config, self._machine = connection.recv()
            self._workload = Workload(execution_config, ())
            runner = self._open_program()
            assert runner  # a job that has a build raises Fault instead
            runner.context.hooks = WatchdogHooks()  # the relay reads the connection
            connection.send(None)
            while True:
                interactor_input, accept_status, max_output_bytes = connection.recv()
                interaction = _Interaction(connection, max_output_bytes)
                connection.send(
                    interaction.launch_interactor(runner.context, interactor_input, accept_status)
                )
        except EOFError, ConnectionError:  # the worker has closed the connection
            return
        except (Fault, OSError) as error:
            connection.send(Fault(f"the interactor could not be run: {error}"))
        finally:
            self._close_program()


if __name__ == "__main__":
    prepare_process()
    worker_connection = Connection(0)
    InteractorWorker(worker_connection, worker_connection).serve()
