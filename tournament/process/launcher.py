"""Start one process, capture its output, and kill its descendants. Works on any POSIX system."""

import contextlib
import errno
import os
import re
import resource
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, Self
lazy import tempfile
lazy import tty

from tournament.core.case import Files
from tournament.core.errors import Fault
from tournament.core.observation import Observation, TerminationReason
from tournament.core.stderr.evidence import escape_evidence
from tournament.core.text import decode_output
from tournament.process import memory_checkers
lazy from tournament.process.sandbox.kernel import call_libc

POLL_INTERVAL_SECONDS = 0.05
# Bytes retained at each end of stderr: a crash report begins with its message, a traceback ends so.
STDERR_RETAINED_BYTES = 8192
# exec errors caused by the program's files. Any other is an infrastructure error.
_PROGRAM_EXEC_ERRORS = (
    "ENOENT EACCES ENOEXEC ENOTDIR EISDIR ELOOP E2BIG ELIBBAD EIO ENAMETOOLONG".split()
)
MAXRSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024
_MFD_CLOEXEC = 1
_PIDFD_OPEN = 434  # the system call's number, on every architecture


@dataclass(frozen=True)
class Launch:
    argv: Sequence[str]
    stdin: bytes = b""
    cwd: str | None = None
    env: Mapping[str, str] | None = None
    use_terminal: bool = False  # stdout on a pseudo-terminal, so that most runtimes flush each line
    timeout_seconds: float = 10  # wall-clock time
    max_output_bytes: int = 16 << 20
    max_output_lines: int | None = None  # applies to stdout and stderr separately
    executable: str | None = None  # resolved argv[0], to avoid a PATH search per launch


@dataclass(frozen=True)
class LaunchOutcome:
    """How a process terminated and what it printed. Correctness is judged elsewhere."""

    termination: TerminationReason
    status: int = 0  # negative for a signal; the errno if it did not start
    stdout: bytes = b""
    stderr: bytes = b""  # the middle is dropped if it is long
    duration_seconds: float = field(default=0, compare=False)  # max(wall-clock time, CPU time)
    files: Files = ()  # the output files that the case requested
    is_warm: bool = field(default=False, compare=False)  # served by a fork server or resident JVM
    # Warm, but perhaps little cheaper than cold, as when it loads its data after the fork point.
    is_costly: bool = field(default=False, compare=False)
    peak_memory_bytes: int = field(default=0, compare=False)  # of the largest process; not stored

    @property
    def ok(self) -> bool:
        return self.termination is TerminationReason.EXITED and self.status == 0

    def describe(self) -> str:
        return self.termination.describe(self.status)

    def to_observation(self) -> Observation:
        """Return this outcome as the observation of a launch that ran a single case."""
        stderr = decode_log(self.stderr)
        return Observation(
            decode_output(self.stdout), self.termination, self.status, stderr, self.files
        )


def decode_log(log: bytes) -> str:
    """Return `log` as text, without the line in which the JVM echoes JAVA_TOOL_OPTIONS."""
    if b"Picked up" in log:
        log = re.sub(rb"Picked up JAVA_TOOL_OPTIONS.*\n", b"", log)
    return log.decode(errors="replace")


class Supervisor:
    """Starts and monitors a launch. This base class only gives it a process group."""

    process_group_id: int | None = None  # None starts a new session instead
    uses_sanitizer = False  # if true, launches start without address randomization
    startup_cpu_seconds = 0.0  # used before `spawn`, and charged to the launch
    fork_server_pid: int | None = None  # launches are forked from it, and share its pages

    def spawn(
        self, launch: Launch, stdin: int, stdout: int, stderr: int
    ) -> subprocess.Popen[bytes]:
        with memory_checkers.guard_sanitizer(self.uses_sanitizer):
            return subprocess.Popen(
                launch.argv,
                executable=launch.executable,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=launch.cwd,
                env=launch.env,
                start_new_session=self.process_group_id is None,
                process_group=self.process_group_id,
            )

    def get_descriptor_callbacks(self) -> Mapping[int, Callable[[], None]]:
        """Return extra descriptors to monitor, each with a callback for when it is readable."""
        return {}

    def check_limits(self, pid: int, elapsed_seconds: float) -> TerminationReason | None:
        """Return the limit that the launch has exceeded, if any. Called at each poll interval."""
        return None

    def is_busy(self) -> bool:
        """Return whether the launch's remaining processes are running, and so may still print."""
        return False

    def finish_launch(self, usage: resource.struct_rusage) -> TerminationReason | None:
        """Return the limit that the launch exceeded, if any. Called after its group is killed."""
        return None

    def close(self) -> None:
        """Release resources. Called after the last `spawn`."""


def run_launch(launch: Launch, supervisor: Supervisor | None = None) -> LaunchOutcome:
    """Run `launch` to completion and return its outcome. Thread-safe if `supervisor` is None."""
    supervisor = supervisor or Supervisor()
    start_time = time.monotonic()
    stdout = _OutputBuffer(launch.max_output_bytes, launch.max_output_lines)
    stderr = _OutputBuffer(None, launch.max_output_lines)
    with _DescriptorList() as parent_descriptors:
        # A file, as with `< input`: a program may read it late, in part or never.
        with create_anonymous_file(launch.stdin) as stdin, _DescriptorList() as child_descriptors:
            for use_terminal in (launch.use_terminal, False):
                reader, writer = open_output_channel(use_terminal)
                parent_descriptors.append(reader)
                child_descriptors.append(writer)
            try:
                process = supervisor.spawn(launch, stdin.fileno(), *child_descriptors)
            except OSError as error:
                if errno.errorcode.get(error.errno or 0) not in _PROGRAM_EXEC_ERRORS:
                    raise Fault(f"this machine could not start a process: {error}") from error
                return LaunchOutcome(TerminationReason.NOT_STARTED, error.errno or 0)
        buffers = dict(zip(parent_descriptors, (stdout, stderr), strict=True))
        try:
            limit_while_running = _monitor_process(process.pid, buffers, launch, supervisor)
        finally:
            # The leader is not yet reaped, so its pid can't have been reused.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(supervisor.process_group_id or process.pid, signal.SIGKILL)
            _, wait_status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(wait_status)
            limit_at_exit = supervisor.finish_launch(usage)
    termination = limit_at_exit or limit_while_running or TerminationReason.EXITED
    status = process.returncode if termination is TerminationReason.EXITED else 0
    duration_seconds = max(time.monotonic() - start_time, usage.ru_utime + usage.ru_stime)
    duration_seconds += supervisor.startup_cpu_seconds
    error_output = escape_evidence(bytes(stderr.content))
    error_output += memory_checkers.pop_log_evidence(launch.env)
    output = bytes(stdout.content)
    if java_options := (launch.env or {}).get("JAVA_TOOL_OPTIONS"):
        # Under 2>&1, javac or a JVM that was started without our wrapper echoes the variable.
        output = output.replace(os.fsencode(f"Picked up JAVA_TOOL_OPTIONS: {java_options}\n"), b"")
    return LaunchOutcome(
        termination,
        status,
        output,
        error_output,
        duration_seconds,
        peak_memory_bytes=usage.ru_maxrss * MAXRSS_UNIT_BYTES,
    )


class _DescriptorList(list[int]):
    """A context that closes its descriptors. `ExitStack.enter_context` imports `inspect`."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for descriptor in self:
            os.close(descriptor)


class _OutputBuffer:
    """A bounded buffer for stdout or stderr. If `max_bytes` is None, it drops the middle."""

    def __init__(self, max_bytes: int | None, max_lines: int | None) -> None:
        self.content = bytearray()
        self._max_bytes = max_bytes
        self._remaining_lines = max_lines

    def append_chunk(self, chunk: bytes) -> bool:
        """Append `chunk`, truncated to the limits. Return False if a limit is exceeded."""
        is_within_limits = True
        if self._remaining_lines is not None:
            allowed_lines = self._remaining_lines
            self._remaining_lines -= chunk.count(b"\n")
            if self._remaining_lines < 0 or (
                self._remaining_lines == 0 and not chunk.endswith(b"\n")
            ):
                chunk = chunk[: len(chunk) - len(chunk.split(b"\n", allowed_lines)[-1])]
                is_within_limits = False
        self.content += chunk
        if self._max_bytes is None:
            del self.content[STDERR_RETAINED_BYTES:-STDERR_RETAINED_BYTES]
        elif len(self.content) > self._max_bytes:
            del self.content[self._max_bytes :]
            is_within_limits = False
        return is_within_limits


def _monitor_process(
    pid: int, buffers: dict[int, _OutputBuffer], launch: Launch, supervisor: Supervisor
) -> TerminationReason | None:
    """Read output until the program finishes. Return the exceeded limit if it must be killed."""
    callbacks = supervisor.get_descriptor_callbacks()
    start_time = time.monotonic()
    next_check_time = start_time + POLL_INTERVAL_SECONDS
    has_exited = is_draining = False
    with _open_exit_descriptor(pid) as exit_descriptor:
        while buffers or not has_exited:
            now = time.monotonic()
            if now >= start_time + launch.timeout_seconds:
                return None if has_exited else TerminationReason.TIME
            if now >= next_check_time:
                if limit := supervisor.check_limits(pid, now - start_time):
                    return None if has_exited and limit is TerminationReason.TIME else limit
                is_draining = has_exited and not supervisor.is_busy()
                next_check_time = time.monotonic() + POLL_INTERVAL_SECONDS
            select_timeout = (
                0
                if is_draining
                else min(next_check_time, start_time + launch.timeout_seconds) - now
            )
            descriptors = [*buffers, *callbacks, *(() if has_exited else [exit_descriptor])]
            ready_descriptors = select.select(descriptors, (), (), select_timeout)[0]
            if is_draining and not ready_descriptors:
                break
            for descriptor in ready_descriptors:
                if descriptor in callbacks:
                    callbacks[descriptor]()
                elif descriptor == exit_descriptor:
                    has_exited = True
                elif not (chunk := _read_chunk(descriptor)):
                    del buffers[descriptor]
                elif not buffers[descriptor].append_chunk(chunk):
                    return TerminationReason.OUTPUT
    return None


def _read_chunk(descriptor: int) -> bytes:
    try:
        return os.read(descriptor, 1 << 16)
    except OSError:  # a pseudo-terminal raises EIO when its other end is closed
        return b""


@contextlib.contextmanager
def _open_exit_descriptor(pid: int) -> Iterator[int]:
    """Yield a descriptor that becomes readable when process `pid` exits, without reaping it."""
    if sys.platform == "linux":
        descriptor = _open_pidfd(pid)
        try:
            yield descriptor
        finally:
            os.close(descriptor)
    else:
        with contextlib.closing(select.kqueue()) as queue:
            exit_event = select.kevent(pid, select.KQ_FILTER_PROC, fflags=select.KQ_NOTE_EXIT)
            try:
                queue.control([exit_event], 0)
            except ProcessLookupError:  # it has exited already: the null device is always ready
                with open(os.devnull, "rb") as null_device:
                    yield null_device.fileno()
            else:
                yield queue.fileno()


def _open_pidfd(pid: int) -> int:
    if hasattr(os, "pidfd_open"):
        return int(os.pidfd_open(pid))
    # A Python that was built against an old C library lacks the function, whatever the kernel.
    return call_libc("syscall", _PIDFD_OPEN, pid, 0)


def _create_memfd() -> int:
    if hasattr(os, "memfd_create"):
        return int(os.memfd_create("unnamed"))
    return call_libc("memfd_create", b"unnamed", _MFD_CLOEXEC)  # the runtime C library has it


def create_anonymous_file(content: bytes = b"") -> IO[bytes]:
    """Return an unnamed file that holds `content`.

    On Linux it is a memfd, since a sandboxed program can open no other kind as /dev/stdin.
    """
    if sys.platform == "linux":
        file: IO[bytes] = open(_create_memfd(), "w+b")  # noqa: SIM115
    else:
        file = tempfile.TemporaryFile()  # noqa: SIM115
    file.write(content)
    file.seek(0)
    return file


def open_output_channel(use_terminal: bool) -> tuple[int, int]:
    """Return the (read, write) descriptors of a pipe, or of a pseudo-terminal if `use_terminal`."""
    if not use_terminal:
        return os.pipe()
    reader, writer = os.openpty()
    tty.setraw(writer)
    return reader, writer
