"""A JVM in the program's sandbox that runs ResidentLauncher.java, and the protocol with it."""

import contextlib
import dataclasses
import os
import re
import resource
import select
import signal
import socket
import struct
import time
from pathlib import Path
from typing import NamedTuple

import psutil

from tournament.process import launcher, wrappers
from tournament.process.jvm import eligibility
from tournament.process.jvm.java_command import ClassPath, get_min_stack_bytes, parse_java_command
from tournament.process.launcher import POLL_INTERVAL_SECONDS, Launch
from tournament.process.program_context import ProgramContext
from tournament.process.start_strategy import UnsupportedLaunchError, WarmStartError
from tournament.process.toolchains import is_within
from tournament.process.watchdog import Watchdog, list_launch_processes, read_cpu_clock

UNSUPPORTED, USED_IDENTITY_HASH = -1, -2  # replies other than an exit status
_INT = struct.Struct(">i")
_CODE_LOADING_VARIABLE = re.compile(r"LD_.*|.*JAVA_.*OPTIONS")
_MIN_STACK_BYTES, _MAX_STACK_BYTES = 256 << 10, 4 << 20  # a deeper stack counts as memory
_MAX_OPEN_DESCRIPTORS = 200  # a launch may leave files open, and a cold one starts with none


class JvmReply(NamedTuple):
    status: int
    stdout: bytes
    stderr: bytes
    cpu_seconds: float


class ResidentJvm:
    """After any exception it must be closed."""

    def __init__(self, context: ProgramContext) -> None:
        self.startup_cpu_seconds = 0.0
        self.uses_salted_collections = False
        self._context = context
        self._limits = context.execution_config.run_limits
        self._sandbox = context.ensure_clean_workspace()
        assert self._sandbox.process_group_id
        self._group_id = self._sandbox.process_group_id
        self._socket, self._jvm_socket = socket.socketpair()
        self._received = bytearray()  # not yet parsed
        self._process: psutil.Process
        self._watchdog = self._create_watchdog(self._limits.cpu_seconds)
        self._start_time = self._last_check_time = time.monotonic()

    def start(self, launch: Launch) -> None:
        """Run `launch`, whose JVM has the agent, and send it the program's classes."""
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        with launcher.create_anonymous_file() as stdout, open(os.devnull, "wb") as stderr:
            with self._jvm_socket:
                descriptors = self._jvm_socket.fileno(), stdout.fileno(), stderr.fileno()
                self._watchdog.spawn(launch, *descriptors).returncode = 0  # `close` reaps it
            self._wait_for_socket()
            _, pid = wrappers.receive_handshake(self._socket, self._group_id, 1)
            class_path = os.fsdecode(self._receive_bytes())
            if os.fstat(stdout.fileno()).st_size:
                raise WarmStartError("stdout was written before the program started")
        wrappers.kill_wrappers(pid, self._group_id)
        self._process = psutil.Process(pid)
        self._check_process(launch)
        self.startup_cpu_seconds = self._read_cpu_seconds()
        self._send_program(class_path)

    def run_main(self, stdin: bytes, timeout_cpu_seconds: float) -> JvmReply:
        """Run the program on `stdin`. Raise UnsupportedLaunchError if it exceeds any limit."""
        initial_cpu_seconds = self._read_cpu_seconds()
        self._watchdog = self._create_watchdog(initial_cpu_seconds + timeout_cpu_seconds)
        self._start_time = self._last_check_time = time.monotonic()
        self._send(_encode_bytes(stdin))
        status, stdout, stderr = self._receive_int(), self._receive_bytes(), self._receive_bytes()
        if (
            self._process.memory_info().rss > self._limits.memory_bytes
            or self._process.num_fds() > _MAX_OPEN_DESCRIPTORS
        ):
            raise UnsupportedLaunchError("the JVM has too much memory or too many open files")
        return JvmReply(status, stdout, stderr, self._read_cpu_seconds() - initial_cpu_seconds)

    def close(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._group_id, signal.SIGKILL)
        self._watchdog.finish_launch(resource.struct_rusage([0] * 16))
        self._socket.close()
        self._jvm_socket.close()

    def _check_process(self, launch: Launch) -> None:
        """Raise WarmStartError unless the group has only an installed JVM, with our options."""
        executable = self._process.exe()
        expected_env, actual_env = launch.env or {}, self._process.environ()
        if (
            Path(executable).name != "java"
            or is_within(executable, self._context.workspace.root)
            or list_launch_processes(0, self._group_id) != [self._process]
            or any(
                _CODE_LOADING_VARIABLE.fullmatch(name) and expected_env.get(name) != value
                for name, value in actual_env.items()
            )
        ):
            raise WarmStartError("the wrapper changes the JVM's options, or starts other code")

    def _send_program(self, class_path_text: str) -> None:
        context = self._context
        argv = self._process.cmdline()
        command = parse_java_command(argv)
        options = " ".join([*argv, context.env.get("JAVA_TOOL_OPTIONS", "")])
        # A quarter, so that recursion that may overflow in a cold launch overflows here.
        stack_bytes = min(get_min_stack_bytes(options) // 4, _MAX_STACK_BYTES)
        if stack_bytes < _MIN_STACK_BYTES:
            raise WarmStartError(f"the thread stack is smaller than {4 * _MIN_STACK_BYTES} bytes")
        class_path = ClassPath(
            class_path_text, self._process.cwd(), context.files, context.workspace.program_directory
        )
        main_class = (command.main_class or class_path.manifest_main_class).replace(".", "/")
        classes = eligibility.collect_classes(main_class, class_path.read_class)
        self.uses_salted_collections = eligibility.uses_salted_collections(classes.values())
        eligibility.check_strings(command.arguments)
        if not "".join([*command.arguments, *classes]).isascii():
            raise WarmStartError("an argument or a class name is not ASCII")
        parts = [struct.pack(">qq", self._limits.memory_bytes, stack_bytes)]
        parts += [_encode_class_name(main_class), _INT.pack(len(command.arguments))]
        parts += [_encode_bytes(argument.encode()) for argument in command.arguments]
        parts.append(_INT.pack(len(classes)))
        parts += [
            _encode_class_name(name) + _encode_bytes(content) for name, content in classes.items()
        ]
        self._send(b"".join(parts))

    def _create_watchdog(self, total_cpu_seconds: float) -> Watchdog:
        limits = dataclasses.replace(self._limits, cpu_seconds=total_cpu_seconds)
        return Watchdog(self._sandbox, limits, self._context.workspace, self._context.hooks)

    def _read_cpu_seconds(self) -> float:
        return read_cpu_clock(self._process.pid)

    def _send(self, content: bytes) -> None:
        remaining = memoryview(content)
        while remaining:
            self._wait_for_socket(is_sending=True)
            remaining = remaining[self._socket.send(remaining, socket.MSG_DONTWAIT) :]

    def _receive_int(self) -> int:
        return int(_INT.unpack(self._receive_exactly(_INT.size))[0])

    def _receive_bytes(self) -> bytes:
        size = self._receive_int()
        if size > self._limits.output_bytes:
            raise UnsupportedLaunchError("a launch exceeded the output limit")
        return self._receive_exactly(size)

    def _receive_exactly(self, size: int) -> bytes:
        while len(self._received) < size:
            self._wait_for_socket()
            if not (chunk := self._socket.recv(1 << 16)):
                raise UnsupportedLaunchError(
                    "the JVM exited, as it does on overflow of stack or heap"
                )
            self._received += chunk
        content = bytes(self._received[:size])
        del self._received[:size]
        return content

    def _wait_for_socket(self, is_sending: bool = False) -> None:
        """Wait until the socket is ready, and enforce the watchdog's limits meanwhile."""
        callbacks, own_descriptor = self._watchdog.get_descriptor_callbacks(), self._socket.fileno()
        while True:
            if time.monotonic() - self._last_check_time >= POLL_INTERVAL_SECONDS:
                if self._watchdog.check_limits(0, time.monotonic() - self._start_time):
                    raise UnsupportedLaunchError("a launch came close to a limit")
                self._last_check_time = time.monotonic()
            readable, writable, _ = select.select(
                [*callbacks, *[own_descriptor] * (not is_sending)],
                [own_descriptor] * is_sending,
                (),
                POLL_INTERVAL_SECONDS,
            )
            for descriptor in callbacks.keys() & readable:
                callbacks[descriptor]()
            if writable or own_descriptor in readable:
                return


def _encode_bytes(content: bytes) -> bytes:
    return _INT.pack(len(content)) + content


def _encode_class_name(name: str) -> bytes:
    return _encode_bytes(name.replace("/", ".").encode())
