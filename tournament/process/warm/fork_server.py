"""A program, started in its sandbox and permanently stopped, from which each launch is forked.

The fork server never resumes and never sees a case: the worker makes it fork through ptrace. Each
fork is the worker's child, so the kernel reports its exit status and resource usage. Nothing
depends on what the program reports.
"""

import contextlib
import os
import resource
import select
import signal
import socket
import struct
import subprocess
import time
from collections.abc import Callable, Iterator

import psutil

from tournament.process import launcher, wrappers
from tournament.process.launcher import POLL_INTERVAL_SECONDS, Launch, Supervisor
from tournament.process.sandbox.syscalls import get_syscall_number
from tournament.process.start_strategy import WarmStartError
from tournament.process.warm.fork_point import (
    STANDARD_STREAMS,
    check_no_shared_state,
    read_process_status,
    run_to_fork_point,
)
from tournament.process.warm.tracee import Tracee
from tournament.process.watchdog import Watchdog

# What sitecustomize.py writes on stderr: the second if it has preloaded `random`.
_HANDSHAKE, _SEEDED_HANDSHAKE = b"\0", b"\1"
_SERVER_SOCKET_DESCRIPTOR = (
    3  # the server's only descriptor: a socket on which each fork gets its streams
)
_SCRATCH_OFFSET = 512  # bytes below the stack pointer, beyond the red zone
_FORK_TIMEOUT_SECONDS = 10


class SharedSeedError(WarmStartError):
    """`random` was preloaded, and sitecustomize.py would not reseed it in each fork."""


class ForkServer(Supervisor):
    """Starts launches as `sandbox` would. After a WarmStartError it must be closed."""

    process_group_id: int

    def __init__(self, sandbox: Supervisor) -> None:
        assert sandbox.process_group_id
        self.process_group_id = sandbox.process_group_id
        self.has_wrapper = False  # whether a shell was waiting for the program
        self.peak_memory_bytes = 0  # of the start-up
        self._is_seeded = False
        self._process: Tracee | None = None
        self._worker_socket, self._server_socket = socket.socketpair()
        self._message_address = 0  # of a struct msghdr in the fork server

    def start(self, launch: Launch, watchdog: Watchdog, max_memory_bytes: int) -> None:
        """Run the program up to its fork point, within the limits of `watchdog`."""
        self._worker_socket.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        initial_cpu_seconds = _get_children_cpu_seconds()
        reader, writer = launcher.open_output_channel(launch.use_terminal)
        with launcher.create_anonymous_file(b"\n") as stdin, open(reader, "rb"), open(writer, "wb"):
            descriptors = (stdin.fileno(), writer, self._server_socket.fileno())
            stream_stats = list(map(os.fstat, descriptors))
            with _convert_to_warm_start_error(), self._server_socket:
                leader = watchdog.spawn(launch, *descriptors)
            leader.returncode = 0  # the watchdog reaps it
            try:
                with (
                    _convert_to_warm_start_error(),
                    _call_periodically(self._make_limit_enforcer(leader.pid, watchdog)),
                ):
                    self.peak_memory_bytes = self._copy_at_fork_point(self._await_handshake())
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(self.process_group_id, signal.SIGKILL)
                watchdog.finish_launch(resource.struct_rusage([0] * 16))
            if stdin.tell() or select.select([reader], (), (), 0)[0]:
                raise WarmStartError("stdin or stdout was used before Python started")
        if watchdog.has_changed_files or self.peak_memory_bytes > max_memory_bytes:
            raise WarmStartError(
                f"start-up wrote files or used more than {max_memory_bytes} bytes of memory"
            )
        self.startup_cpu_seconds = max(
            _get_children_cpu_seconds() - initial_cpu_seconds, watchdog.cpu_seconds
        )
        with _convert_to_warm_start_error(), self._enforce_fork_timeout():
            self._detach_streams(stream_stats)

    def spawn(
        self, launch: Launch, stdin: int, stdout: int, stderr: int
    ) -> subprocess.Popen[bytes]:
        assert self._process
        with _convert_to_warm_start_error(), self._enforce_fork_timeout():
            child = self._process.fork()
            try:
                os.setpgid(child.pid, self.process_group_id)
                socket.send_fds(self._worker_socket, [b"\0"], [stdin, stdout, stderr])
                # They take the lowest free numbers, which are those of the standard streams.
                child.inject_syscall(
                    get_syscall_number("recvmsg"),
                    _SERVER_SOCKET_DESCRIPTOR,
                    self._message_address,
                    socket.MSG_DONTWAIT,
                )
                child.inject_syscall(get_syscall_number("close"), _SERVER_SOCKET_DESCRIPTOR)
                child.detach()
            except BaseException:
                child.kill_and_reap()
                raise
        return _ForkedProcess(child.pid)

    def close(self) -> None:
        if self._process:
            self._process.kill_and_reap()
        self._worker_socket.close()
        self._server_socket.close()

    def _await_handshake(self) -> Tracee:
        message, pid = wrappers.receive_handshake(self._worker_socket, self.process_group_id, 2)
        if message not in (_HANDSHAKE, _SEEDED_HANDSHAKE):
            raise WarmStartError("the process wrote to stderr before the handshake")
        self._is_seeded = message == _SEEDED_HANDSHAKE
        return Tracee(pid)

    def _copy_at_fork_point(self, program: Tracee) -> int:
        """Run `program` to its fork point and copy it. Return its peak memory in bytes.

        The end of each launch kills the whole group, and only a child that has not called exec can
        be moved out of it. So the fork server is a copy of the program.
        """
        program.attach()
        self._worker_socket.send(b"\0")
        run_to_fork_point(program)
        if self._is_seeded and program.resume_registers.rax != get_syscall_number("getppid"):
            raise SharedSeedError("the forks would share the state of `random`")
        status = read_process_status(program.pid)
        if int(status["Threads"]) != 1:
            raise WarmStartError("the process has more than one thread")
        self.has_wrapper = wrappers.kill_wrappers(program.pid, self.process_group_id)
        self._process = program.fork()
        self.fork_server_pid = self._process.pid
        os.setpgid(self.fork_server_pid, self.fork_server_pid)
        return int(status["VmHWM"].split()[0]) * 1024

    def _detach_streams(self, stream_stats: list[os.stat_result]) -> None:
        """Close the standard streams, and prepare to receive new ones on the former stderr."""
        process = self._process
        assert process
        process.prepare_injection()
        check_no_shared_state(process.pid, stream_stats)
        process.inject_syscall(get_syscall_number("dup2"), 2, _SERVER_SOCKET_DESCRIPTOR)
        for stream in STANDARD_STREAMS:
            process.inject_syscall(get_syscall_number("close"), stream)
        self._message_address = header_address = (
            process.resume_registers.rsp - _SCRATCH_OFFSET
        ) & ~15
        iovec_address, data_address, control_address = (
            header_address + 64,
            header_address + 80,
            header_address + 96,
        )
        control_size = socket.CMSG_SPACE(4 * len(STANDARD_STREAMS))
        process.write_memory(
            header_address,
            struct.pack(
                "10Q", 0, 0, iovec_address, 1, control_address, control_size, 0, 0, data_address, 1
            ),
        )

    def _make_limit_enforcer(self, pid: int, watchdog: Watchdog) -> Callable[[], None]:
        """Return a callback that kills the process group if `watchdog` finds a limit exceeded."""
        start_time = time.monotonic()

        def enforce_limits() -> None:
            callbacks = watchdog.get_descriptor_callbacks()
            for descriptor in select.select(list(callbacks), (), (), 0)[0]:
                callbacks[descriptor]()
            if watchdog.check_limits(pid, time.monotonic() - start_time):
                os.killpg(self.process_group_id, signal.SIGKILL)

        return enforce_limits

    def _enforce_fork_timeout(self) -> contextlib.AbstractContextManager[None]:
        """Return a context that kills the server on timeout, so waits raise WarmStartError."""
        assert self._process
        return _call_periodically(self._process.kill, _FORK_TIMEOUT_SECONDS)


class _ForkedProcess(subprocess.Popen[bytes]):
    """A Popen for a child that is already running. The launcher reaps it."""

    def __init__(self, pid: int) -> None:
        self.pid = pid


@contextlib.contextmanager
def _call_periodically(
    action: Callable[[], None], interval_seconds: float = POLL_INTERVAL_SECONDS
) -> Iterator[None]:
    """Call `action` every `interval_seconds` by SIGALRM, since waitpid has no timeout."""

    def handle_alarm(*_: object) -> None:
        action()
        signal.setitimer(signal.ITIMER_REAL, interval_seconds)

    previous_handler = signal.signal(signal.SIGALRM, handle_alarm)
    signal.setitimer(signal.ITIMER_REAL, interval_seconds)
    try:
        yield
    finally:
        signal.signal(signal.SIGALRM, lambda *_: None)  # or a last tick could set the timer again
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous_handler)


@contextlib.contextmanager
def _convert_to_warm_start_error() -> Iterator[None]:
    """Convert errors to WarmStartError: a cold start then either works or reports them properly."""
    try:
        yield
    except (OSError, OverflowError, KeyError, psutil.Error) as error:
        raise WarmStartError(str(error)) from error


def _get_children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
