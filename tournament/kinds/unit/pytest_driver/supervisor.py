"""Configure pytest once, then fork a process for each suite and relay its events.

No submitted code runs in this process, and each suite gets a new working directory.
"""

from __future__ import annotations

import contextlib
import ctypes
import gc
import os
import select
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from .compiler import compile_suite
from .program import Program
from .records import Job, format_event, iter_jobs
from .suite_run import SuiteRunner

_FIXED_DIRECTORY = "/tmp/tests"  # in the sandbox's private /tmp
_POLL_SECONDS = 0.05
_IDLE_FACTOR = 2  # a test may be idle for this many times its CPU limit
_PR_SET_DUMPABLE, _PR_SET_CHILD_SUBREAPER = 4, 36
_UNUSED_PLUGINS = (
    "cacheprovider debugging doctest faulthandler junitxml legacypath pastebin setuponly setupplan "
    "stepwise terminal terminalprogress threadexception unraisableexception warnings"
).split()


class SuiteSupervisor:
    def __init__(
        self, program: Program, working_directory: str, shared_directories: list[str]
    ) -> None:
        """A change to `shared_directories`, where a suite can write, ends the launch."""
        self._program = program
        self._listings = {
            path: os.listdir(path) for path in filter(os.path.isdir, shared_directories)
        }
        self._working_directory = working_directory
        self._input, self._output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        self._nonce = os.urandom(6).hex().encode()
        self._output.write(self._nonce + b"\n")
        null_descriptor = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1):
            os.dup2(null_descriptor, descriptor)

    def pytest_addoption(self, parser: pytest.Parser) -> None:
        """Add the options that other plugins read from the `_UNUSED_PLUGINS`."""
        for name in ("usepdb", "trace", "verbose", "tbstyle", "fulltrace", "showlocals"):
            parser.addoption(f"--{name}", default=0)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        runner = SuiteRunner(session, self._program)
        gc.freeze()
        for job in iter_jobs(self._input):
            self._emit_event("begin")
            self._output.flush()
            self._run_job(job, runner)
            self._emit_event("end")
            self._output.flush()
            with contextlib.suppress(OSError):
                if self._clean_up():
                    continue
            break
        os._exit(0)

    def _emit_event(self, name: str, *fields: object) -> None:
        self._output.write(format_event(self._nonce, name, *fields))

    def _run_job(self, job: Job, runner: SuiteRunner) -> None:
        if job.command == "compile":
            for name in self._program.modules:
                self._emit_event("interface", name)
            job.files = {path: text for path, text in job.files.items() if path.endswith(".py")}
            self._run_forked(job, lambda emit: compile_suite(job, emit))
            return
        for name, content in {**self._program.data_files, **job.files}.items():
            with contextlib.suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
                path = Path(self._working_directory, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                if path.suffix != ".py":
                    path.write_bytes(content)
        self._run_forked(job, lambda emit: runner.run_suite(job, emit))

    def _run_forked(self, job: Job, run: Callable[[Callable[..., None]], None]) -> None:
        """Call `run` with an `emit` function in a child, within the time limits of `job`."""
        read_descriptor, write_descriptor = os.pipe()
        nonce = os.urandom(6).hex().encode()

        buffer = bytearray()

        def emit(name: str, *fields: object) -> None:
            buffer.extend(format_event(nonce, name, *fields))
            if name in ("start", "abort", "end"):  # each write wakes this process
                os.write(write_descriptor, buffer)
                buffer.clear()

        if not (pid := os.fork()):
            try:
                for descriptor in (read_descriptor, self._input.fileno(), self._output.fileno()):
                    os.close(descriptor)
                os.dup2(1, 2)
                os.chdir(self._working_directory)
                run(emit)
                emit("end")
            finally:
                os._exit(1)
        os.close(write_descriptor)
        outcome = self._copy_events(job, pid, read_descriptor, nonce)
        if outcome != "exited":
            os.kill(pid, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        os.close(read_descriptor)
        if outcome != "complete":
            self._emit_event("abort", outcome, status if outcome == "exited" else 0)

    def _copy_events(self, job: Job, pid: int, descriptor: int, nonce: bytes) -> str:
        """Copy the child's events to stdout. Return "complete", "exited" or "time"."""
        timeout_seconds, pending = job.import_timeout_seconds, b""
        usage = _iter_usage(pid)
        while True:
            if select.select([descriptor], (), (), _POLL_SECONDS)[0]:
                if not (chunk := os.read(descriptor, 1 << 16)):
                    os.kill(pid, signal.SIGKILL)  # it may only have closed the pipe
                    return "exited"
                *lines, pending = (pending + chunk).split(b"\n")
                events = [line[len(nonce) :] for line in lines if line.startswith(nonce)]
                for event in events:
                    if event == b" end":
                        return "complete"
                    if event.startswith(b" start"):
                        timeout_seconds, usage = job.test_timeout_seconds, _iter_usage(pid)
                    if not event.startswith((b" begin", b" end")):
                        self._output.write(self._nonce + event + b"\n")
                self._output.flush()
                if events:
                    continue
            cpu_seconds, idle_seconds = next(usage)
            if cpu_seconds > timeout_seconds or idle_seconds > timeout_seconds * _IDLE_FACTOR:
                return "time"

    def _clean_up(self) -> bool:
        """Empty the working directory. Return False if the suite left a process or a file."""
        with contextlib.suppress(ChildProcessError):
            os.waitpid(-1, os.WNOHANG)
            return False
        shutil.rmtree(self._working_directory)
        os.mkdir(self._working_directory)
        return all(os.listdir(path) == names for path, names in self._listings.items())


def _iter_usage(pid: int) -> Iterator[tuple[float, float]]:
    """Yield the CPU and idle seconds since the first poll. Waiting for a core counts as neither."""
    first_ticks, idle_seconds = None, 0.0
    while True:
        try:
            state, *fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
            ticks = sum(map(int, fields[10:14]))
        except OSError:  # not Linux, so all time counts as idle
            state, ticks = b"S", 0
        first_ticks = ticks if first_ticks is None else first_ticks
        idle_seconds += _POLL_SECONDS * (state not in (b"R", b"D"))
        yield (ticks - first_ticks) / os.sysconf("SC_CLK_TCK"), idle_seconds


def _find_base_directory(is_sandboxed: bool) -> str:
    """Return an empty directory, if possible one whose path is the same for every program."""
    if is_sandboxed:
        with contextlib.suppress(OSError):
            os.mkdir(_FIXED_DIRECTORY)
            return _FIXED_DIRECTORY
    return tempfile.mkdtemp()


def serve_jobs() -> None:
    """Run the jobs on stdin. The current directory holds the program."""
    if sys.platform == "linux":  # keep a child from this process's memory and descriptors
        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    program_directory = os.path.join(os.path.dirname(os.environ["TOURNAMENT_DRIVER"]), "program")
    is_sandboxed = os.environ.get("HOME") == os.environ["TMPDIR"]
    base_directory = _find_base_directory(is_sandboxed)
    shared_directories = [base_directory, program_directory, os.environ["TMPDIR"]]
    shared_directories += ["/tmp", "/dev/shm"] * (base_directory == _FIXED_DIRECTORY)
    working_directory = os.path.join(base_directory, "suite")
    os.mkdir(working_directory)
    program = Program(program_directory, working_directory)
    os.chdir(base_directory)
    tempfile.tempdir = working_directory
    os.environ.update(HOME=working_directory, TMPDIR=working_directory, PWD=working_directory)
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    sys.argv[:], sys.path[:] = ["pytest"], [p for p in sys.path if not p.endswith(".zip")]
    options = ["-s", "--assert=plain", "--noconftest", f"--rootdir={working_directory}"]
    options += ["-c", os.devnull, *(f"-pno:{name}" for name in _UNUSED_PLUGINS)]
    sys.exit(
        pytest.main(options, [SuiteSupervisor(program, working_directory, shared_directories)])
    )
