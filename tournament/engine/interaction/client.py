"""A worker's side of an interactive launch: start the program, connected to the interactor."""

import contextlib
import functools
import os
import socket
import subprocess
import sys
from collections.abc import Callable, Mapping
from multiprocessing.connection import Connection
from multiprocessing.reduction import send_handle
from typing import Any

import psutil

from tournament.core.errors import Fault
from tournament.core.observation import TerminationReason
from tournament.engine.interaction.messages import (
    InteractionResult,
    InteractiveInput,
    InteractorStatus,
    merge_outcomes,
)
from tournament.engine.interaction.pipe_watchdog import PipeWatchdog
from tournament.engine.messages import ProgramJob
from tournament.process import watchdog
from tournament.process.execution_config import ExecutionConfig
from tournament.process.launcher import LaunchOutcome
from tournament.process.program_context import ProgramContext
from tournament.process.start_strategy import ColdStrategy, StartStrategy
from tournament.process.supervised_launch import LaunchSpec


class InteractorClient:
    """Owns the process that launches one interactor, which serves one program after another."""

    def __init__(self, job: ProgramJob, execution_config: ExecutionConfig, machine: str) -> None:
        self.status = InteractorStatus.BUSY
        self._setup_message: object = job, execution_config, machine
        own_socket, child_socket = socket.socketpair()
        with child_socket:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "tournament.engine.interaction.interactor_worker"],
                stdin=child_socket.fileno(),
                stdout=subprocess.DEVNULL,
            )
        self.connection = Connection(own_socket.detach())
        watchdog.HELPER_PIDS.add(self._process.pid)

    def launch_program(self, context: ProgramContext, spec: LaunchSpec) -> LaunchOutcome:
        """Run `spec`, whose input is an `InteractiveInput`, against the interactor."""
        case_input = spec.case_input
        assert isinstance(case_input, InteractiveInput)
        if self._setup_message:
            self.connection.send(self._setup_message)
            self._setup_message = None
            self.receive_message()  # the interactor is built
        self.status = InteractorStatus.BUSY
        self.connection.send(
            (case_input.interactor_input, case_input.accept_status, spec.limits.output_bytes)
        )
        # Holding the program's ends open delays EOF until it exits, even if it closes stdout.
        with contextlib.ExitStack() as program_descriptors:
            (stdin_read, stdin_write), (stdout_read, stdout_write) = os.pipe(), os.pipe()
            for descriptor in (stdin_read, stdout_write):
                program_descriptors.callback(os.close, descriptor)
            for descriptor in (stdin_write, stdout_read):
                send_handle(self.connection, descriptor, self._process.pid)
                os.close(descriptor)
            outcome = ColdStrategy(context).launch(
                spec._replace(
                    watchdog_type=functools.partial(
                        _ProgramWatchdog, self, (stdin_read, stdout_write)
                    )
                )
            )
        self.connection.send(outcome.ok)
        while not (result := self.receive_message()):
            pass
        return merge_outcomes(outcome, result, case_input.accept_status)

    def receive_message(self) -> InteractionResult | None:
        """Wait for one message. Return it if it is a result, and otherwise update `status`."""
        try:
            message = self.connection.recv()
        except EOFError:
            raise Fault("the process that launches the interactor died") from None
        if isinstance(message, Fault):
            raise message
        if isinstance(message, InteractorStatus):
            self.status = message
        return message if isinstance(message, InteractionResult) else None

    def is_busy(self) -> bool:
        """Return whether the interactor or the relay is running or waiting for a core."""
        return self.status is InteractorStatus.BUSY or watchdog.is_runnable(
            psutil.Process(self._process.pid)
        )

    def close(self) -> None:
        self.connection.close()
        self._process.terminate()  # it kills the interactor and removes its workspace
        self._process.wait()
        watchdog.HELPER_PIDS.discard(self._process.pid)


class InteractiveStrategy(StartStrategy):
    """Starts each launch cold, connected to the interactor of `client`."""

    def __init__(self, context: ProgramContext, client: InteractorClient) -> None:
        super().__init__(context)
        self._client = client

    def launch(self, spec: LaunchSpec) -> LaunchOutcome:
        return self._client.launch_program(self._context, spec)


class _ProgramWatchdog(PipeWatchdog):
    """Does not charge the program for waiting for the interactor, and stops it once rejected."""

    def __init__(self, client: InteractorClient, *args: Any) -> None:
        super().__init__(*args)
        self._client = client

    def get_descriptor_callbacks(self) -> Mapping[int, Callable[[], None]]:
        def update_status() -> None:
            self._client.receive_message()

        descriptor = self._client.connection.fileno()
        return {**super().get_descriptor_callbacks(), descriptor: update_status}

    def check_limits(self, pid: int, elapsed_seconds: float) -> TerminationReason | None:
        if self._client.status is InteractorStatus.STOP_PROGRAM:
            return TerminationReason.TIME  # `merge_outcomes` ignores the reason
        if self._client.is_busy():
            self.exclude_idle_time(elapsed_seconds)
        return super().check_limits(pid, elapsed_seconds)
